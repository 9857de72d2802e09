//! Reductions of a dense array to one result, with a function for each type.

use stridekit::Element;
use stridekit::reduce::{
    ArgMax, ArgMin, ExactSumSquares, Max, Mean, Min, Reduction, RoundedMean, Stats, Std, Sum,
    SumSquares, Var,
};

use crate::array::Array;
use crate::pointer::check;
use crate::status::{Coded, Status, report};

/// Writes `finish` of the reduction's value.
///
/// # Safety
/// The rules at the top of `stridekit.h`.
#[inline(always)]
unsafe fn reduce<T: Element, Op: Reduction<T>, R>(
    src: *const T,
    count: usize,
    result: *mut R,
    op: Op,
    finish: impl FnOnce(Op::Output) -> R,
) -> Status {
    report(
        #[inline(always)]
        || {
            let src = Array::new(src, count)?;
            check(result)?;
            // SAFETY: the caller vouches for the elements, and nothing is written meanwhile.
            let value = unsafe { src.view() }?.reduce(op).coded()?;
            // SAFETY: it is aligned and not null, so the caller vouches for it. The view has ended.
            unsafe { result.write(finish(value)) };
            Ok(())
        },
    )
}

macro_rules! reductions {
    ($op:ident $(with $option:ident)?:) => {};
    ($op:ident $(with $option:ident)?: $name:ident($element:ty) -> $result:ty, $($rest:tt)*) => {
        #[doc = concat!("`", stringify!($op), "` of `count` elements.")]
        ///
        /// # Safety
        /// The rules at the top of `stridekit.h`.
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(
            src: *const $element,
            count: usize,
            result: *mut $result,
            $($option: usize)?
        ) -> Status {
            // SAFETY: passed on from the caller.
            unsafe { reduce(src, count, result, $op { $($option)? }, |value| value) }
        }

        reductions!($op $(with $option)?: $($rest)*);
    };
}

macro_rules! summaries {
    ($($name:ident($element:ty) -> $summary:ident($sum:ty, $real:ty),)*) => {$(
        /// The statistics of some elements. The variance is the population's.
        #[repr(C)]
        #[allow(missing_docs, reason = "the names say it all")]
        pub struct $summary {
            pub sum: $sum,
            pub mean: $real,
            pub var: $real,
            pub std: $real,
            pub min: $element,
            pub max: $element,
        }

        /// `Stats` of `count` elements.
        ///
        /// # Safety
        /// The rules at the top of `stridekit.h`.
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(
            src: *const $element,
            count: usize,
            result: *mut $summary,
        ) -> Status {
            // SAFETY: passed on from the caller.
            unsafe {
                reduce(src, count, result, Stats, |all| $summary {
                    sum: all.sum,
                    mean: all.mean,
                    var: all.variance,
                    std: all.std,
                    min: all.min,
                    max: all.max,
                })
            }
        }
    )*};
}

reductions! { Min:
    stridekit_min_i8(i8) -> i8, stridekit_min_u8(u8) -> u8,
    stridekit_min_i16(i16) -> i16, stridekit_min_u16(u16) -> u16,
    stridekit_min_i32(i32) -> i32, stridekit_min_f32(f32) -> f32,
}

reductions! { Max:
    stridekit_max_i8(i8) -> i8, stridekit_max_u8(u8) -> u8,
    stridekit_max_i16(i16) -> i16, stridekit_max_u16(u16) -> u16,
    stridekit_max_i32(i32) -> i32, stridekit_max_f32(f32) -> f32,
}

reductions! { ArgMin:
    stridekit_argmin_i8(i8) -> usize, stridekit_argmin_u8(u8) -> usize,
    stridekit_argmin_i16(i16) -> usize, stridekit_argmin_u16(u16) -> usize,
    stridekit_argmin_i32(i32) -> usize, stridekit_argmin_f32(f32) -> usize,
}

reductions! { ArgMax:
    stridekit_argmax_i8(i8) -> usize, stridekit_argmax_u8(u8) -> usize,
    stridekit_argmax_i16(i16) -> usize, stridekit_argmax_u16(u16) -> usize,
    stridekit_argmax_i32(i32) -> usize, stridekit_argmax_f32(f32) -> usize,
}

reductions! { Sum:
    stridekit_sum_i8(i8) -> i64, stridekit_sum_u8(u8) -> u64,
    stridekit_sum_i16(i16) -> i64, stridekit_sum_u16(u16) -> u64,
    stridekit_sum_i32(i32) -> i64, stridekit_sum_f32(f32) -> f32,
}

reductions! { Mean:
    stridekit_mean_i8(i8) -> f32, stridekit_mean_u8(u8) -> f32,
    stridekit_mean_i16(i16) -> f32, stridekit_mean_u16(u16) -> f32,
    stridekit_mean_i32(i32) -> f64, stridekit_mean_f32(f32) -> f32,
}

reductions! { RoundedMean:
    stridekit_rounded_mean_i8(i8) -> i8, stridekit_rounded_mean_u8(u8) -> u8,
    stridekit_rounded_mean_i16(i16) -> i16, stridekit_rounded_mean_u16(u16) -> u16,
    stridekit_rounded_mean_i32(i32) -> i32,
}

reductions! { Var with ddof:
    stridekit_var_i8(i8) -> f32, stridekit_var_u8(u8) -> f32,
    stridekit_var_i16(i16) -> f32, stridekit_var_u16(u16) -> f32,
    stridekit_var_i32(i32) -> f64, stridekit_var_f32(f32) -> f32,
}

reductions! { Std with ddof:
    stridekit_std_i8(i8) -> f32, stridekit_std_u8(u8) -> f32,
    stridekit_std_i16(i16) -> f32, stridekit_std_u16(u16) -> f32,
    stridekit_std_i32(i32) -> f64, stridekit_std_f32(f32) -> f32,
}

reductions! { ExactSumSquares:
    stridekit_sum_squares_i8(i8) -> u64, stridekit_sum_squares_u8(u8) -> u64,
    stridekit_sum_squares_i16(i16) -> u64, stridekit_sum_squares_u16(u16) -> u64,
}

reductions! { SumSquares:
    stridekit_sum_squares_i32(i32) -> f64, stridekit_sum_squares_f32(f32) -> f32,
}

summaries! {
    stridekit_stats_i8(i8) -> SummaryI8(i64, f32),
    stridekit_stats_u8(u8) -> SummaryU8(u64, f32),
    stridekit_stats_i16(i16) -> SummaryI16(i64, f32),
    stridekit_stats_u16(u16) -> SummaryU16(u64, f32),
    stridekit_stats_i32(i32) -> SummaryI32(i64, f64),
    stridekit_stats_f32(f32) -> SummaryF32(f32, f32),
}
