//! Reductions by plain loops, on whole numbers.

use stridekit::Element;

/// An element that the tests keep to whole numbers.
pub trait Whole: Element {
    const LEAST: i32;
    const MOST: i32;
    fn new(value: i32) -> Self;
    fn get(self) -> i32;
    fn sum(sum: i64) -> Self::Sum;
    /// Whether `actual` is as near to the ratio as docs/reductions.md promises for a mean or a variance.
    fn is_ratio(actual: Self::Real, dividend: i128, divisor: u64) -> bool;
}

macro_rules! wholes {
    ($($element:ty: $least:expr, $most:expr, $is_ratio:expr;)*) => {$(
        impl Whole for $element {
            const LEAST: i32 = $least;
            const MOST: i32 = $most;
            fn new(value: i32) -> Self {
                value as _
            }
            fn get(self) -> i32 {
                self as _
            }
            fn sum(sum: i64) -> Self::Sum {
                sum as _
            }
            fn is_ratio(actual: Self::Real, dividend: i128, divisor: u64) -> bool {
                $is_ratio(actual, dividend, divisor)
            }
        }
    )*};
}

wholes! {
    i8: -128, 127, is_nearest_single;
    u8: 0, 255, is_nearest_single;
    i16: -32768, 32767, is_nearest_single;
    u16: 0, 65535, is_nearest_single;
    i32: i32::MIN, i32::MAX, is_nearest_double;
    // Numbers this small add exactly in any order.
    f32: -100, 100, is_close;
}

fn is_nearest_single(actual: f32, dividend: i128, divisor: u64) -> bool {
    if dividend.unsigned_abs() < 1 << 24 && divisor < 1 << 24 {
        return actual == dividend as i32 as f32 / divisor as u32 as f32;
    }
    let (digits, unit) = divide(dividend, divisor);
    f64::from(actual) == f64::from(digits as f32) * unit
}

fn is_nearest_double(actual: f64, dividend: i128, divisor: u64) -> bool {
    let (digits, unit) = divide(dividend, divisor);
    actual == digits as f64 * unit
}

fn is_close(actual: f32, dividend: i128, divisor: u64) -> bool {
    let ratio = dividend as i64 as f32 / divisor as f32;
    (actual - ratio).abs() <= 1e-4 * ratio.abs()
}

/// The quotient's first 60 bits or so, the last of them set if more follow, and what that one is worth.
fn divide(dividend: i128, divisor: u64) -> (u64, f64) {
    let (top, bottom) = (dividend.unsigned_abs(), u128::from(divisor));
    let shift = 60 + top.leading_zeros() as i32 - bottom.leading_zeros() as i32;
    let (top, bottom) = (top << shift.clamp(0, 127), bottom << (-shift).max(0));
    let unit = f64::from_bits(((1023 - shift) as u64) << 52);
    ((top / bottom) as u64 | u64::from(top % bottom != 0), if dividend < 0 { -unit } else { unit })
}

/// All that the reductions say about some elements.
#[derive(Clone, Copy, Debug)]
pub struct Facts {
    pub count: usize,
    pub min: i32,
    pub max: i32,
    pub arg_min: usize,
    pub arg_max: usize,
    pub sum: i64,
    pub squares: u128,
}

impl Facts {
    pub const EMPTY: Self =
        Self { count: 0, min: i32::MAX, max: i32::MIN, arg_min: 0, arg_max: 0, sum: 0, squares: 0 };

    pub fn add(&mut self, x: i32) {
        if x < self.min {
            (self.min, self.arg_min) = (x, self.count);
        }
        if x > self.max {
            (self.max, self.arg_max) = (x, self.count);
        }
        self.count += 1;
        self.sum += i64::from(x);
        self.squares += u128::from(u64::from(x.unsigned_abs()).pow(2));
    }

    pub fn rounded_mean(&self) -> i32 {
        let count = self.count as i64;
        ((2 * self.sum + self.sum.signum() * count) / (2 * count)) as i32
    }

    pub fn has_mean<T: Whole>(&self, actual: T::Real) -> bool {
        self.has_ratio::<T>(actual, self.sum.into(), self.count as u64)
    }

    pub fn has_variance<T: Whole>(&self, actual: T::Real, ddof: usize) -> bool {
        let spread = self.count as i128 * self.squares as i128 - i128::from(self.sum).pow(2);
        self.has_ratio::<T>(
            actual,
            spread,
            self.count as u64 * self.count.saturating_sub(ddof) as u64,
        )
    }

    fn has_ratio<T: Whole>(&self, actual: T::Real, dividend: i128, divisor: u64) -> bool {
        let is_nan = actual.partial_cmp(&actual).is_none();
        if divisor == 0 { is_nan } else { T::is_ratio(actual, dividend, divisor) }
    }
}
