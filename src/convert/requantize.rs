//! From one integer scale to another, with no float: the step after a quantised matrix product.
//!
//! Runtimes agree on the fixed-point [`Scale`] and differ on the rounding, so that is always named.
//!
//! | Rounding | 2.5 | -2.5 | 3.5 | As in |
//! |---|--:|--:|--:|---|
//! | [`HalfEven`] | 2 | -2 | 4 | ONNX |
//! | [`HalfUp`] | 3 | -2 | 4 | TensorFlow Lite and CMSIS-NN, built for single rounding |
//! | [`HalfAway`] | 3 | -3 | 4 | C's `round` |
//! | [`Twice`] | | | | gemmlowp; TensorFlow Lite and CMSIS-NN by default |
//!
//! ```
//! use stridekit::View;
//! use stridekit::requantize::{HalfEven, Scale};
//!
//! let sums = View::new(&[10, -10, 14, 9000], [4])?;
//! let mut codes = [0i8; 4];
//! sums.requantize_into(&mut codes, 0, Scale::nearest(0.25)?, 1, HalfEven)?;
//! assert_eq!(codes, [3, -1, 5, 127]);
//! # Ok::<(), stridekit::Error>(())
//! ```

use super::Quantized;
use super::affine::along_axis;
use crate::Error;
use crate::element::{Element, Number};
use crate::layout::Rank;
use crate::view::{Destination, ViewOf};

/// The factor `multiplier · 2^(shift − 31)`, as TensorFlow Lite and CMSIS-NN store it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct Scale {
    multiplier: i32,
    shift: i32,
}

impl Scale {
    /// The scale of a model's two numbers.
    ///
    /// # Errors
    /// [`Error::InvalidFixedScale`] if `multiplier` is negative, or `shift` is not from -31 to 30.
    #[inline]
    pub const fn new(multiplier: i32, shift: i32) -> Result<Self, Error> {
        match (multiplier, shift) {
            (0.., -31..=30) => Ok(Self { multiplier, shift }),
            _ => Err(Error::InvalidFixedScale { multiplier, shift }),
        }
    }

    /// The scale nearest to `factor`, with halves rounded up. Below 2⁻³² that is 0.
    ///
    /// # Errors
    /// [`Error::InvalidScale`] if `factor` is negative, infinite or NaN, and [`Error::InvalidFixedScale`]
    /// if it rounds to 2³⁰ or more.
    #[inline]
    pub const fn nearest(factor: f64) -> Result<Self, Error> {
        const FRACTION: u32 = f64::MANTISSA_DIGITS - 1;
        if !(factor >= 0.0 && factor.is_finite()) {
            // A negative number is named as one, however far outside the range of `f32`.
            let shown = if factor.is_finite() {
                (factor as f32).max(f32::MIN).min(-f32::from_bits(1))
            } else {
                factor as f32
            };
            return Err(Error::InvalidScale { index: 0, bits: shown.to_bits() });
        }
        let bits = factor.abs().to_bits();
        // The leading 31 bits, which rounding may carry into a 32nd.
        let rounded = ((bits & ((1 << FRACTION) - 1) | 1 << FRACTION) >> (FRACTION - 31))
            .wrapping_add(1)
            >> 1;
        let carry = (rounded >> 31) as i32;
        let shift = ((bits >> FRACTION) as i32).wrapping_sub(1022).wrapping_add(carry);
        if shift < -31 {
            Self::new(0, 0)
        } else {
            Self::new(rounded.wrapping_shr(carry as u32) as i32, shift)
        }
    }

    /// The first argument of [`new`](Self::new).
    #[inline]
    pub const fn multiplier(self) -> i32 {
        self.multiplier
    }

    /// The second argument of [`new`](Self::new).
    #[inline]
    pub const fn shift(self) -> i32 {
        self.shift
    }
}

/// A way to round a scaled integer. This trait is sealed.
#[expect(private_bounds, reason = "the seal")]
pub trait Rounding: Divide {}

/// The private half of [`Rounding`].
pub(crate) trait Divide: Copy {
    /// `value / 2^bits`, where `bits` is from 1 to 62 and `value` is above `i64::MIN`.
    fn divide(value: i64, bits: u32) -> i64;
}

/// `value / 2^bits` to the nearest integer, with a half rounded up if `up`, and otherwise down.
#[inline(always)]
fn nearest(value: i64, bits: u32, up: bool) -> i64 {
    // Adding the half first could overflow.
    value.wrapping_sub(i64::from(!up)).wrapping_shr(bits.wrapping_sub(1)).wrapping_add(1) >> 1
}

macro_rules! roundings {
    ($($(#[$doc:meta])* $name:ident: |$value:ident, $bits:ident| $quotient:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        #[cfg_attr(feature = "defmt", derive(defmt::Format))]
        pub struct $name;

        impl Rounding for $name {}

        impl Divide for $name {
            #[inline(always)]
            fn divide($value: i64, $bits: u32) -> i64 {
                $quotient
            }
        }
    )*};
}

roundings! {
    /// To the nearest integer, and a half to the even one.
    HalfEven: |value, bits| nearest(value, bits, value.wrapping_shr(bits) & 1 == 1);
    /// To the nearest integer, and a half towards plus infinity.
    HalfUp: |value, bits| nearest(value, bits, true);
    /// To the nearest integer, and a half away from zero.
    HalfAway: |value, bits| nearest(value, bits, value >= 0);
    /// [`HalfUp`] after the multiplication, and [`HalfAway`] after a shift to the right. The result
    /// may be the second nearest integer.
    Twice: |value, bits| {
        let high = HalfUp::divide(value, bits.min(31));
        if bits > 31 { HalfAway::divide(high, bits.wrapping_sub(31)) } else { high }
    };
}

/// A type that can be requantised: `i32`, or one that is [`Quantized`]. This trait is sealed.
#[expect(private_bounds, reason = "so that only this crate can call its methods")]
pub trait Accumulator: Element + Number {}

impl Accumulator for i32 {}
impl<Q: Quantized> Accumulator for Q {}

#[inline(always)]
fn requantize<T: Accumulator, Q: Quantized, M: Rounding>(x: T, from: T, scale: Scale, to: Q) -> Q {
    // The difference is below 2³² and the multiplier below 2³¹, so the product fits.
    let times = |x: T| x.cast_to::<i64>().wrapping_mul(scale.multiplier.into());
    let steps = M::divide(
        times(x).wrapping_sub(times(from)),
        31u32.wrapping_sub(scale.shift.cast_unsigned()),
    );
    steps.wrapping_add(to.cast_to()).max(Q::LEAST.cast_to()).min(Q::GREATEST.cast_to()).cast_to()
}

impl<T: Accumulator, R: Rank> ViewOf<'_, T, R> {
    /// Writes `round((x - from_zero) * scale) + to_zero` of each element to `dst`.
    ///
    /// Nothing overflows on the way, and the sum saturates. [The module](crate::requantize) has the
    /// roundings and an example.
    ///
    /// # Errors
    /// Those of [`copy_into`](Self::copy_into).
    #[inline]
    pub fn requantize_into<Q: Quantized, M: Rounding>(
        &self,
        dst: &mut (impl Destination<Q> + ?Sized),
        from_zero: T,
        scale: Scale,
        to_zero: Q,
        _rounding: M,
    ) -> Result<(), Error> {
        self.map_into(dst, move |&x| requantize::<T, Q, M>(x, from_zero, scale, to_zero))
    }

    /// Like [`requantize_into`](Self::requantize_into), with a scale for each position of `axis`.
    ///
    /// # Errors
    /// [`Error::AxisOutOfRange`] if there is no such axis, [`Error::ParameterCount`] if `scales` has
    /// another length than it, and those of [`copy_into`](Self::copy_into).
    #[inline]
    pub fn requantize_axis_into<Q: Quantized, M: Rounding>(
        &self,
        dst: &mut (impl Destination<Q> + ?Sized),
        axis: usize,
        from_zero: T,
        scales: &[Scale],
        to_zero: Q,
        _rounding: M,
    ) -> Result<(), Error> {
        // SAFETY: a `Scale` is two `i32`s, in order. As such the stage knows it for plain.
        let scales = unsafe {
            core::slice::from_raw_parts(scales.as_ptr().cast::<[i32; 2]>(), scales.len())
        };
        // SAFETY: any number of `()` lie at any aligned address.
        let units =
            unsafe { core::slice::from_raw_parts(core::ptr::dangling::<()>(), scales.len()) };
        along_axis(self, dst, axis, scales, units, move |x, [multiplier, shift], ()| {
            requantize::<T, Q, M>(x, from_zero, Scale { multiplier, shift }, to_zero)
        })
    }
}
