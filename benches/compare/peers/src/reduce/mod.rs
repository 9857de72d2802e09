//! Reductions along one axis, at ranks 2 to 4, and over [`short`] axes.
//!
//! The peers may take the cheapest reading of each operation: none has to propagate NaN, order the
//! two zeros or sum accurately.

mod arrays;
pub mod formulas;
mod input;
mod loops;
#[cfg(feature = "all")]
mod planned;
pub mod short;

use argminmax::{ArgMinMax, NaNArgMinMax};

use crate::Contender;
pub use input::Input;

macro_rules! float_reductions {
    ($($float:ty: $min:ident, $sum:ident;)*) => {$(
        #[inline(never)]
        pub fn $min(input: Input<'_, $float>) -> Vec<Contender<'_, $float>> {
            // One instruction on x86, unlike `min`, which has to skip NaN.
            let lesser = |a: $float, x: $float| if a < x { a } else { x };
            let mut all = arrays::folds(input, <$float>::INFINITY, lesser);
            all.extend(loops::fold(input, <$float>::INFINITY, lesser));
            all.extend(loops::each_row("argminmax", input, |row| row[row.argmin()]));
            all.extend(loops::each_row("argminmax NaN", input, |row| row[row.nanargmin()]));
            #[cfg(feature = "all")]
            all.extend(planned::min(input));
            all
        }

        #[inline(never)]
        pub fn $sum(input: Input<'_, $float>) -> Vec<Contender<'_, $float>> {
            let mut all = vec![arrays::sum(input)];
            all.extend(loops::fold(input, 0.0, |sum, x| sum + x));
            #[cfg(feature = "all")]
            all.extend(planned::sum(input));
            all
        }
    )*};
}

float_reductions! {
    f32: min_f32, sum_f32;
    f64: min_f64, sum_f64;
}

macro_rules! integer_reductions {
    ($($integer:ty: $max:ident;)*) => {$(
        #[inline(never)]
        pub fn $max(input: Input<'_, $integer>) -> Vec<Contender<'_, $integer>> {
            let mut all = arrays::folds(input, <$integer>::MIN, <$integer>::max);
            all.extend(loops::fold(input, <$integer>::MIN, <$integer>::max));
            all.extend(loops::each_row("argminmax", input, |row| row[row.argmax()]));
            #[cfg(feature = "all")]
            all.extend(planned::max(input));
            all
        }
    )*};
}

integer_reductions! {
    i8: max_i8;
    u8: max_u8;
    i16: max_i16;
}

#[inline(never)]
pub fn argmax_f32(input: Input<'_, f32>) -> Vec<Contender<'_, usize>> {
    let mut all = vec![arrays::argmax(input)];
    all.extend(loops::argmax(input));
    all.extend(loops::each_row("argminmax", input, |row| row.argmax()));
    all.extend(loops::each_row("argminmax NaN", input, |row| row.nanargmax()));
    #[cfg(feature = "all")]
    all.extend(planned::argmax(input));
    all
}
