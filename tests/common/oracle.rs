//! What each reduction and each padding must give, straight from its documentation.

use std::cmp::Ordering::{self, Greater, Less};

use stridekit::Pad;

use super::numbers::{Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Min,
    Max,
    ArgMin,
    ArgMax,
    Sum,
    Prod,
    Mean,
    Var(usize),
}

/// A result, and how far from it an implementation may be. With no tolerance, zeros have signs.
#[derive(Clone, Copy, Debug)]
pub struct Expected {
    value: Value,
    tolerance: f64,
}

impl Expected {
    pub fn admits(self, actual: Value) -> bool {
        actual.is(self.value)
            || self.tolerance > 0.0
                && self.value.float().is_finite()
                && (actual.float() - self.value.float()).abs() <= self.tolerance
    }
}

impl Op {
    pub const SELECTIONS: [Self; 4] = [Self::Min, Self::Max, Self::ArgMin, Self::ArgMax];
    pub const ARITHMETIC: [Self; 4] = [Self::Sum, Self::Prod, Self::Mean, Self::Var(1)];

    pub fn all() -> Vec<Self> {
        [Self::SELECTIONS, Self::ARITHMETIC].concat()
    }

    pub fn output(self, element: Type) -> Type {
        match self {
            Self::Min | Self::Max => element,
            Self::ArgMin | Self::ArgMax if usize::BITS == 32 => Type::U32,
            Self::ArgMin | Self::ArgMax => Type::U64,
            _ if element.is_float() => element,
            Self::Sum | Self::Prod if element.is_signed() => Type::I64,
            Self::Sum | Self::Prod => Type::U64,
            Self::Mean | Self::Var(_) if element.size() <= 2 => Type::F32,
            Self::Mean | Self::Var(_) => Type::F64,
        }
    }

    /// The reduction of `values`, which are in row-major order. A selection needs at least one.
    pub fn expect(self, element: Type, values: &[Value]) -> Expected {
        let exactly = |value| Expected { value, tolerance: 0.0 };
        let about = |value, tolerance| Expected { value: Value::Float(value), tolerance };
        let (output, n) = (self.output(element), values.len() as f64);
        let (epsilon, sum_bound, var_bound) = match output {
            Type::F32 => (f32::EPSILON.into(), 1e-5, 1e-4),
            _ => (f64::EPSILON, 2e-14, 2e-13),
        };
        let floats = || values.iter().map(|x| x.float());
        let magnitude = || floats().map(f64::abs).sum::<f64>();
        let wrapped = |start, join: fn(u64, u64) -> u64| {
            let bits = values.iter().map(|x| x.int() as u64).fold(start, join);
            Value::Int(if element.is_signed() { (bits as i64).into() } else { bits.into() })
        };
        match self {
            Self::Min => exactly(values[first_extreme(values, Less, true)]),
            Self::Max => exactly(values[first_extreme(values, Greater, true)]),
            Self::ArgMin => exactly(Value::Int(first_extreme(values, Less, false) as i128)),
            Self::ArgMax => exactly(Value::Int(first_extreme(values, Greater, false) as i128)),
            Self::Sum if !element.is_float() => exactly(wrapped(0, u64::wrapping_add)),
            Self::Prod if !element.is_float() => exactly(wrapped(1, u64::wrapping_mul)),
            Self::Sum => {
                // Small whole numbers add up exactly in any order.
                let whole = floats().all(|x| x == f64::from(x as i32));
                let exact = whole && magnitude() * epsilon < 1.0;
                about(sum(floats()), if exact { 0.0 } else { sum_bound * magnitude() })
            }
            Self::Prod => {
                let product: f64 = floats().product();
                about(product, product.abs() * n * epsilon)
            }
            Self::Mean if !element.is_float() && element.size() <= 4 => {
                let mean = sum(floats()) / n;
                about(mean, mean.abs() * epsilon)
            }
            Self::Mean => about(sum(floats()) / n, (sum_bound + epsilon) * magnitude() / n),
            Self::Var(ddof) => {
                // Measured from the first element, equal ones have no rounding error at all.
                let offsets = || {
                    values.iter().map(|&x| match (x, values[0]) {
                        (Value::Int(x), Value::Int(first)) => (x - first) as f64,
                        (x, first) => x.float() - first.float(),
                    })
                };
                let mean = sum(offsets()) / n;
                let squares = sum(offsets().map(|x| (x - mean) * (x - mean)));
                let variance = squares / values.len().saturating_sub(ddof) as f64;
                about(variance, var_bound * variance)
            }
        }
    }
}

fn first_extreme(values: &[Value], toward: Ordering, signed_zeros: bool) -> usize {
    let mut best = 0;
    for (at, &value) in values.iter().enumerate() {
        let order = match (value, values[best]) {
            _ if value.is_nan() => return at,
            (Value::Float(a), Value::Float(b)) if signed_zeros => Some(a.total_cmp(&b)),
            (a, b) => a.partial_cmp(&b),
        };
        if order == Some(toward) {
            best = at;
        }
    }
    best
}

/// Neumaier's compensated sum, which is good to the last bit or two.
pub fn sum(values: impl Iterator<Item = f64>) -> f64 {
    let (mut total, mut lost) = (0f64, 0f64);
    for x in values {
        let next = total + x;
        lost += if total.abs() >= x.abs() { (total - next) + x } else { (x - next) + total };
        total = next;
    }
    if total.is_finite() { total + lost } else { total }
}

/// The position that `at`, which may lie outside `0..len`, takes its element from.
pub fn pad_origin<T>(mode: Pad<T>, at: isize, len: isize) -> Option<isize> {
    match mode {
        _ if (0..len).contains(&at) => Some(at),
        Pad::Edge => Some(at.clamp(0, len - 1)),
        Pad::Wrap => Some(at.rem_euclid(len)),
        Pad::Reflect if len == 1 => Some(0),
        Pad::Reflect => Some(len - 1 - (at.rem_euclid(2 * len - 2) - (len - 1)).abs()),
        _ => None,
    }
}
