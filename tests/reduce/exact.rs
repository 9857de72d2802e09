//! Sums, squares and products in big integers, which are rounded only to be compared.

use num_bigint::BigInt;

use crate::common::numbers::{Type, Value};

/// `fraction · 2^exponent`: an `f64` with no limit to its range.
#[derive(Clone, Copy, Debug)]
pub struct Wide {
    fraction: f64,
    exponent: i64,
}

impl Wide {
    fn new(int: &BigInt, exponent: i64) -> Self {
        let dropped = int.bits().saturating_sub(100);
        let fraction = i128::try_from(int >> dropped).unwrap() as f64;
        Self { fraction, exponent: exponent + dropped as i64 }
    }

    pub fn times(self, factor: f64) -> Self {
        Self { fraction: self.fraction * factor, ..self }
    }

    pub fn root(self) -> Self {
        let fraction = self.fraction * (1 + self.exponent.rem_euclid(2)) as f64;
        Self { fraction: fraction.sqrt(), exponent: self.exponent.div_euclid(2) }
    }

    /// In units of `2^unit`.
    fn to_f64(self, unit: i64) -> f64 {
        libm::scalbn(self.fraction, (self.exponent - unit).clamp(-5000, 5000) as i32)
    }

    /// Whether `actual`, of type `output`, is within `bound` and one subnormal step of this. Only a
    /// value within `rounding` of the largest number, relatively, or past it, may be infinite.
    pub fn admits(self, actual: f64, bound: Self, rounding: f64, output: Type) -> bool {
        let (most, step) = match output {
            Type::F32 => (f32::MAX.into(), f32::from_bits(1).into()),
            _ => (f64::MAX, f64::from_bits(1)),
        };
        if self.fraction.is_nan() {
            return actual.is_nan();
        } else if actual.is_infinite() {
            return self.to_f64(1) * actual.signum() >= most / 2.0 * (1.0 - rounding);
        }
        // In this unit nothing that matters overflows or is subnormal.
        let unit = if actual == 0.0 { -1000 } else { libm::ilogb(actual).into() };
        let scaled = |fraction| Self { fraction, exponent: 0 }.to_f64(unit);
        let excess = (scaled(actual) - self.to_f64(unit)).abs() - scaled(step);
        excess <= bound.to_f64(unit).abs() && (excess.is_finite() || self.within(bound))
    }

    fn within(self, bound: Self) -> bool {
        self.to_f64(bound.exponent).abs() <= bound.fraction.abs()
    }
}

/// What the elements of one output that are not NaN come to.
#[derive(Clone, Copy, Debug)]
pub struct Exact {
    pub count: f64,
    pub sum: Wide,
    pub magnitudes: Wide,
    pub squares: Wide,
    /// The squares of the deviations from the mean.
    pub spread: Wide,
    /// Good to 100 bits.
    pub product: Wide,
}

impl Exact {
    pub fn of(values: &[Value]) -> Self {
        let parts: Vec<_> = values.iter().filter(|x| !x.is_nan()).map(|&x| parts(x)).collect();
        let unit = parts.iter().map(|&(_, exponent)| exponent).min().unwrap_or(0);
        let [mut sum, mut magnitudes, mut squares] = [BigInt::ZERO; 3];
        let (mut product, mut product_unit) = (BigInt::from(1), 0);
        for &(int, exponent) in &parts {
            sum += BigInt::from(int) << (exponent - unit);
            magnitudes += BigInt::from(int.abs()) << (exponent - unit);
            squares += BigInt::from(int.unsigned_abs().pow(2)) << (2 * (exponent - unit));
            product *= int;
            let dropped = product.bits().saturating_sub(128);
            product >>= dropped;
            product_unit += exponent + dropped as i64;
        }
        let count = parts.len() as f64;
        Self {
            count,
            sum: Wide::new(&sum, unit),
            magnitudes: Wide::new(&magnitudes, unit),
            squares: Wide::new(&squares, 2 * unit),
            spread: Wide::new(&(squares * parts.len() - &sum * &sum), 2 * unit).times(1.0 / count),
            product: Wide::new(&product, product_unit),
        }
    }
}

/// `(m, n)` for `m · 2ⁿ`.
fn parts(value: Value) -> (i128, i64) {
    match value {
        Value::Int(int) => (int, 0),
        Value::Float(float) => {
            let (fraction, exponent) = libm::frexp(float);
            (libm::scalbn(fraction, 53) as i128, i64::from(exponent) - 53)
        }
    }
}
