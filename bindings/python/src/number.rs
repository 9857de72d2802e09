//! One element, as a Python number.

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyComplex;
use stridekit::dlpack::DLDataType;

use crate::dtype::{self, BCOMPLEX, FIRST_SMALL_FLOAT};

/// How to read the elements of a type.
#[derive(Clone, Copy)]
pub enum Number {
    Bool,
    Signed { size: usize },
    Unsigned { size: usize },
    Real(Float),
    Complex(Float),
}

impl Number {
    /// A `TypeError` for a type that is not one number in a known format.
    pub fn of(dtype: DLDataType) -> PyResult<Self> {
        let DLDataType { code, bits, lanes } = dtype;
        let size = usize::from(bits / 8);
        let number = match (code, bits) {
            _ if lanes != 1 => None,
            (DLDataType::BOOL, 8) => Some(Self::Bool),
            (DLDataType::INT, 8 | 16 | 32 | 64) => Some(Self::Signed { size }),
            (DLDataType::UINT, 8 | 16 | 32 | 64) => Some(Self::Unsigned { size }),
            (DLDataType::COMPLEX, _) => Float::of(DLDataType::FLOAT, bits / 2).map(Self::Complex),
            (BCOMPLEX, _) => Float::of(DLDataType::BFLOAT, bits / 2).map(Self::Complex),
            _ => Float::of(code, bits).map(Self::Real),
        };
        number.ok_or_else(|| {
            PyTypeError::new_err(format!("cannot read {} as a number", dtype::name(dtype)))
        })
    }

    /// # Safety
    /// `element` must be readable for the size of the type that this is [of](Self::of).
    pub unsafe fn read(self, py: Python<'_>, element: *const u8) -> PyResult<Bound<'_, PyAny>> {
        // SAFETY: each call below stays within the element, and asks for 1, 2, 4 or 8 bytes.
        let bits = |offset, size| unsafe {
            let start = element.add(offset);
            match size {
                1 => start.read().into(),
                2 => start.cast::<u16>().read_unaligned().into(),
                4 => start.cast::<u32>().read_unaligned().into(),
                _ => start.cast::<u64>().read_unaligned(),
            }
        };
        let part = |float: Float, index| float.value(bits(index * float.size(), float.size()));
        match self {
            Self::Bool => (bits(0, 1) != 0).into_bound_py_any(py),
            Self::Signed { size } => {
                let spare = 64 - 8 * size;
                ((bits(0, size) << spare).cast_signed() >> spare).into_bound_py_any(py)
            }
            Self::Unsigned { size } => bits(0, size).into_bound_py_any(py),
            Self::Real(float) => part(float, 0).into_bound_py_any(py),
            Self::Complex(float) => {
                Ok(PyComplex::from_doubles(py, part(float, 0), part(float, 1)).into_any())
            }
        }
    }
}

/// A format whose every value is an `f64`.
#[derive(Clone, Copy)]
pub enum Float {
    Double,
    Single,
    /// A sign, and so many bits of exponent and of fraction.
    Small {
        exponent: u8,
        fraction: u8,
        bias: i32,
        specials: Specials,
    },
    /// `float8_e8m0fnu`, which is an exponent alone.
    PowerOfTwo,
}

/// Which patterns of bits are not finite.
#[derive(Clone, Copy)]
pub enum Specials {
    /// Those with the highest exponent.
    Ieee,
    /// The highest of each sign is NaN.
    Highest,
    /// What would be -0 is NaN.
    NegativeZero,
}

impl Float {
    fn of(code: u8, bits: u8) -> Option<Self> {
        use Specials::{Highest, Ieee, NegativeZero};
        let small =
            |exponent, fraction, bias, specials| Self::Small { exponent, fraction, bias, specials };
        // In the order of their codes.
        let bytes = [
            small(3, 4, 3, Ieee),
            small(4, 3, 7, Ieee),
            small(4, 3, 11, NegativeZero),
            small(4, 3, 7, Highest),
            small(4, 3, 8, NegativeZero),
            small(5, 2, 15, Ieee),
            small(5, 2, 16, NegativeZero),
            Self::PowerOfTwo,
        ];
        match (code, bits) {
            (DLDataType::FLOAT, 64) => Some(Self::Double),
            (DLDataType::FLOAT, 32) => Some(Self::Single),
            (DLDataType::FLOAT, 16) => Some(small(5, 10, 15, Ieee)),
            (DLDataType::BFLOAT, 16) => Some(small(8, 7, 127, Ieee)),
            (_, 8) => bytes.get(usize::from(code.wrapping_sub(FIRST_SMALL_FLOAT))).copied(),
            _ => None,
        }
    }

    fn size(self) -> usize {
        match self {
            Self::Double => 8,
            Self::Single => 4,
            Self::Small { exponent, fraction, .. } => usize::from(1 + exponent + fraction) / 8,
            Self::PowerOfTwo => 1,
        }
    }

    fn value(self, bits: u64) -> f64 {
        match self {
            Self::Double => f64::from_bits(bits),
            Self::Single => f32::from_bits(bits as u32).into(),
            Self::PowerOfTwo if bits == 255 => f64::NAN,
            Self::PowerOfTwo => power_of_two(bits as i32 - 127),
            Self::Small { exponent, fraction, bias, specials } => {
                let (sign, one) = (1 << (exponent + fraction), 1 << fraction);
                let (unsigned, infinity) = (bits % sign, sign - one);
                let (scale, digits) = match unsigned / one {
                    0 => (1, unsigned),
                    scale => (scale as i32, one + unsigned % one),
                };
                let magnitude = match specials {
                    Specials::Ieee if unsigned == infinity => f64::INFINITY,
                    Specials::Ieee if unsigned > infinity => f64::NAN,
                    Specials::Highest if unsigned == sign - 1 => f64::NAN,
                    Specials::NegativeZero if bits == sign => f64::NAN,
                    _ => digits as f64 * power_of_two(scale - bias - i32::from(fraction)),
                };
                if bits < sign { magnitude } else { -magnitude }
            }
        }
    }
}

/// Exact for a normal `f64`, which `powi` does not promise.
fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}
