//! The conversion of one number, in forms that the compiler can vectorise.
//!
//! Types are told apart in `const` blocks, so that a cast between integers holds no float code.

use crate::element::{Element, Number, Stored, is_f32};
use crate::simd::{SATURATING_CASTS, hidden};

/// A type that [`cast_into`](crate::ViewOf::cast_into) converts: an [`Element`], or `bool`. This trait
/// is sealed.
#[expect(private_bounds, reason = "so that only this crate can call its methods")]
pub trait Castable: Convert + Copy {}

impl<T: Element> Castable for T {}
impl Castable for bool {}

/// The private half of [`Castable`].
pub(crate) trait Convert: Copy {
    /// The number that it is read as, which has its layout.
    type Number: Element;

    /// By the rules of `cast_into`, or if it `WRAPS` of `wrapping_cast_into`.
    fn converted<T: Element, const WRAPS: bool>(x: T) -> Self;
}

impl<U: Element> Convert for U {
    type Number = U;

    #[inline(always)]
    fn converted<T: Element, const WRAPS: bool>(x: T) -> U {
        cast::<T, U, WRAPS>(x)
    }
}

impl Convert for bool {
    type Number = u8;

    #[inline(always)]
    fn converted<T: Element, const WRAPS: bool>(x: T) -> bool {
        let x = x.to_wide();
        // As bits that the compiler cannot trace to a float, since Helium would take a subnormal for zero.
        if const { is_f32::<T::Wide>() } {
            hidden(x.cast_to::<f32>().to_bits().cast_signed()) << 1 != 0
        } else {
            x != T::Wide::PLUS_IDENTITY
        }
    }
}

#[inline(always)]
fn cast<T: Element, U: Element, const WRAPS: bool>(x: T) -> U {
    if const { is_half::<T>() && is_half::<U>() && T::BINARY16 == U::BINARY16 } {
        return bytemuck::try_cast(x).unwrap_or(U::zeroed());
    }
    let x = x.to_wide();
    U::from_wide(if const { is_half::<U>() } {
        rounded_to_odd(x).cast_to()
    } else if const { U::Wide::IS_FLOAT } {
        x.cast_to()
    } else if const { T::Wide::IS_FLOAT } {
        truncated(x)
    } else if WRAPS {
        x.cast_to()
    } else {
        clamped(x)
    })
}

const fn is_half<T: Stored>() -> bool {
    size_of::<T>() < size_of::<T::Wide>()
}

/// The nearest `U` to an integer.
#[inline(always)]
fn clamped<N: Number, U: Number>(x: N) -> U {
    // Every least value fits `i64` and every greatest one `u64`.
    let least: N = N::LEAST.cast_to::<i64>().max(U::LEAST.cast_to()).cast_to();
    let greatest: N = N::GREATEST.cast_to::<u64>().min(U::GREATEST.cast_to()).cast_to();
    x.greater(least).lesser(greatest).cast_to()
}

/// `x as U`, from a float to an integer.
#[inline(always)]
fn truncated<F: Number, U: Number>(x: F) -> U {
    // No vector instruction of x86 before AVX-512 gives 64-bit integers.
    if const { SATURATING_CASTS || size_of::<U>() == 8 } {
        return x.cast_to();
    }
    let (zero, least, greatest) = (0.cast_to::<F>(), U::LEAST.cast_to(), U::GREATEST.cast_to());
    // `f32` rounds the greatest 32-bit integers up, to the first number that is out of range.
    let rounded = const { size_of::<F>() == size_of::<U>() };
    let number = if least < zero { x.where_nan(zero, x) } else { x };
    let raised = if number > least { number } else { least };
    let inside = match raised < greatest {
        true => raised,
        false if rounded => zero,
        false => greatest,
    };
    // SAFETY: a NaN fails `number > least`, so `inside` is a number in `U`'s range. That lies
    // within `i32`'s unless `U` is `u32`. Each cast to a float type is to the one that `F` is.
    let whole: U = unsafe {
        match (size_of::<F>(), size_of::<U>() == 4 && least == zero) {
            (4, false) => inside.cast_to::<f32>().to_int_unchecked::<i32>().cast_to(),
            (4, true) => inside.cast_to::<f32>().to_int_unchecked::<u32>().cast_to(),
            (_, false) => inside.cast_to::<f64>().to_int_unchecked::<i32>().cast_to(),
            (_, true) => inside.cast_to::<f64>().to_int_unchecked::<u32>().cast_to(),
        }
    };
    if rounded && x >= greatest { U::GREATEST } else { whole }
}

/// `x` if `f32` holds it, and otherwise the neighbour whose last bit is 1.
///
/// That is never halfway between two 16-bit floats, and is on the same side of halfway as `x`. So
/// rounding it again gives what rounding `x` once does. `half`'s own conversions do not: they drop
/// the low 32 bits of an `f64`, or round it to the nearest `f32` first.
#[inline(always)]
fn rounded_to_odd<N: Number>(x: N) -> f32 {
    if const { size_of::<N>() <= if N::IS_FLOAT { 4 } else { 2 } } {
        return x.cast_to();
    }
    let double: f64 = if const { N::IS_FLOAT || size_of::<N>() == 4 } {
        x.cast_to()
    } else {
        shortened(x).cast_to()
    };
    let nearest = double as f32;
    let back = f64::from(nearest);
    let towards_zero = nearest.to_bits().wrapping_sub(u32::from(back.abs() > double.abs()));
    f32::from_bits(towards_zero | u32::from(back != double))
}

/// A 64-bit integer that is too long for `f64`, rounded to odd at a bit that leaves it short enough.
#[inline(always)]
fn shortened<N: Number>(x: N) -> N {
    const LOW: u64 = (1 << (u64::BITS - f64::MANTISSA_DIGITS)) - 1;
    let bits = x.cast_to::<u64>();
    let magnitude = if x < N::PLUS_IDENTITY { bits.wrapping_neg() } else { bits };
    if magnitude >> f64::MANTISSA_DIGITS == 0 {
        return x;
    }
    // The sum carries into the next bit if any low one is set.
    ((bits | (bits & LOW).wrapping_add(LOW)) & !LOW).cast_to()
}
