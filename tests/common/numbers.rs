//! The ten numeric types as values, so that one loop can test them all.

use stridekit::bytemuck::{bytes_of, pod_read_unaligned};

use super::Rng;

/// Any element or result, held exactly.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Value {
    Int(i128),
    Float(f64),
}

impl Value {
    pub fn int(self) -> i128 {
        match self {
            Self::Int(x) => x,
            Self::Float(x) => x as i128,
        }
    }

    pub fn float(self) -> f64 {
        match self {
            Self::Int(x) if x < 0 => x as i64 as f64,
            Self::Int(x) => x as u64 as f64,
            Self::Float(x) => x,
        }
    }

    pub fn is_nan(self) -> bool {
        matches!(self, Self::Float(x) if x.is_nan())
    }

    /// Equality that tells the zeros apart, and takes any NaN for any other.
    pub fn is(self, other: Self) -> bool {
        match (self, other) {
            (Self::Float(a), Self::Float(b)) => {
                a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan()
            }
            _ => self == other,
        }
    }
}

macro_rules! types {
    ($($name:ident: $t:ty, $class:ident, $get:ident, $least:ident, $greatest:ident;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Type {
            $($name),*
        }

        impl Type {
            pub const ALL: [Self; 10] = [$(Self::$name),*];

            pub fn size(self) -> usize {
                match self {
                    $(Self::$name => size_of::<$t>()),*
                }
            }

            /// The least and the greatest value.
            pub fn limits(self) -> [Value; 2] {
                match self {
                    $(Self::$name => [<$t>::$least, <$t>::$greatest].map(|x| Value::$class(x.into()))),*
                }
            }

            pub fn read(self, bytes: &[u8], at: usize) -> Value {
                let bytes = &bytes[at..at + self.size()];
                match self {
                    $(Self::$name => Value::$class(pod_read_unaligned::<$t>(bytes).into())),*
                }
            }

            /// Converts as `as` does.
            pub fn write(self, bytes: &mut [u8], at: usize, value: Value) {
                let bytes = &mut bytes[at..at + self.size()];
                match self {
                    $(Self::$name => bytes.copy_from_slice(bytes_of(&(value.$get() as $t)))),*
                }
            }
        }
    };
}

types! {
    I8: i8, Int, int, MIN, MAX;
    U8: u8, Int, int, MIN, MAX;
    I16: i16, Int, int, MIN, MAX;
    U16: u16, Int, int, MIN, MAX;
    I32: i32, Int, int, MIN, MAX;
    U32: u32, Int, int, MIN, MAX;
    I64: i64, Int, int, MIN, MAX;
    U64: u64, Int, int, MIN, MAX;
    F32: f32, Float, float, NEG_INFINITY, INFINITY;
    F64: f64, Float, float, NEG_INFINITY, INFINITY;
}

impl Type {
    pub const FLOATS: [Self; 2] = [Self::F32, Self::F64];

    pub fn is_float(self) -> bool {
        Self::FLOATS.contains(&self)
    }

    pub fn is_signed(self) -> bool {
        self.limits()[0].float() < 0.0
    }

    /// A value that keeps every reduction informative: integers are odd and floats near ±1, so
    /// that a long product neither vanishes nor overflows.
    pub fn factor(self, rng: &mut Rng) -> Value {
        if !self.is_float() {
            return Value::Int((rng.bits() | 1).into());
        }
        let sign = if rng.below(4) == 0 { -1.0 } else { 1.0 };
        Value::Float(sign * (1.0 + rng.signed_unit() / 128.0))
    }
}
