//! Quotients of exact sums, rounded once.
#![forbid(unsafe_code)]

use core::num::NonZeroU32;

use crate::element::{Ieee, Number};
use crate::simd::{HOSTED, SOFT_FLOAT};

/// The float nearest to `sum / count`.
#[inline]
pub fn mean<R: Ieee>(sum: i128, count: u64) -> R {
    let size: R = nearest(sum.unsigned_abs(), count);
    if sum < 0 { size.reversed() } else { size }
}

/// The same for the elements of one view. With addresses of 32 bits they are under 2³¹, and need no long numbers.
#[inline]
pub fn mean_of_view<R: Ieee>(sum: i128, count: usize) -> R {
    if const { HOSTED || usize::BITS > 32 } {
        return mean(sum, count as u64);
    }
    let size: R = short_nearest(sum.unsigned_abs() as u64, count as u32);
    if sum < 0 { size.reversed() } else { size }
}

/// The float nearest to the variance of `count` integers with that `sum` and those `squares`.
#[inline]
pub fn variance<R: Ieee>(sum: i128, squares: u128, count: u64, ddof: u64) -> R {
    let (size, freedom) = (sum.unsigned_abs(), count.saturating_sub(ddof));
    if HOSTED
        && let Some(scaled) = squares.checked_mul(count.into())
        && let Some(divisor) = count.checked_mul(freedom)
    {
        // The square of a sum is at most that.
        return nearest(scaled.wrapping_sub(size.wrapping_mul(size)), divisor);
    }
    // The squares of wider integers seldom fit.
    if const { !HOSTED && size_of::<R>() == size_of::<f32>() }
        && count < 1 << 15
        && squares < 1 << 49
    {
        let (size, squares, count) = (size as u64, squares as u64, count as u32);
        let spread = squares.wrapping_mul(count.into()).wrapping_sub(size.wrapping_mul(size));
        return short_nearest(spread, count.wrapping_mul(freedom as u32));
    }
    long_variance(size, squares, count, freedom)
}

#[inline(never)]
fn long_variance<R: Ieee>(size: u128, squares: u128, count: u64, freedom: u64) -> R {
    let mut spread = Natural::product(squares, count.into());
    spread.subtract(&Natural::product(size, size), LIMBS);
    spread.over(&mut Natural::product(count.into(), freedom.into()))
}

/// The float nearest to `dividend / divisor`. A divisor of 0 gives what it does for floats.
#[inline]
pub fn nearest<R: Ieee>(dividend: u128, divisor: u64) -> R {
    if HOSTED && dividend < 1 << f64::DIGITS && divisor < 1 << 28 {
        // Both are exact. For an `f32`, so small a divisor keeps the quotient too far from a tie for
        // the first rounding to make it one.
        return (dividend as i64 as f64 / divisor as i64 as f64).cast_to();
    }
    if !HOSTED && dividend >> 64 == 0 && divisor < 1 << 31 {
        return short_nearest(dividend as u64, divisor as u32);
    }
    long_nearest(dividend, divisor)
}

/// By long division, in digits as wide as a divisor of under 2³¹ leaves room for in 32 bits.
#[inline(never)]
fn short_nearest<R: Ieee>(dividend: u64, divisor: u32) -> R {
    let Some(divisor) = NonZeroU32::new(divisor) else {
        return if dividend == 0 { R::NOT_A_NUMBER } else { R::GREATEST };
    };
    let divides = const { !SOFT_FLOAT && size_of::<R>() == size_of::<f32>() };
    if divides && (dividend | u64::from(divisor.get())) >> R::DIGITS == 0 {
        // Both are exact.
        return (dividend as u32).cast_to::<R>().over(divisor.get().cast_to());
    } else if dividend == 0 {
        return R::ZERO;
    }
    let (lead, wanted) = (dividend.leading_zeros(), const { R::DIGITS + 2 });
    let (mut bits, mut exponent) = (dividend.wrapping_shl(lead), u64::BITS.wrapping_sub(lead));
    let (mut quotient, mut rest) = (0u64, 0u32);
    // One bit more than the float has decides its rounding, and the next shows whether any are left.
    loop {
        let missing = wanted.wrapping_sub(u64::BITS.wrapping_sub(quotient.leading_zeros()));
        let width = missing.min(divisor.leading_zeros()) % u32::BITS;
        if width == 0 {
            break;
        }
        let part = rest << width | ((bits >> 32) as u32).wrapping_shr(width.wrapping_neg());
        (quotient, rest) = (quotient << width | u64::from(part / divisor), part % divisor);
        (bits, exponent) = (bits << width, exponent.wrapping_sub(width));
    }
    scaled(quotient | u64::from(rest != 0 || bits != 0), exponent)
}

/// Rounds a `quotient` above 0, of at most three bits more than the float has, and multiplies it by two to the
/// power of a wrapped `exponent`. The result must be normal. That needs no soft-float multiplication.
#[inline(always)]
fn scaled<R: Ieee>(quotient: u64, exponent: u32) -> R {
    let rounded: R = if const { R::DIGITS + 3 <= u32::BITS } {
        (quotient as u32).cast_to()
    } else {
        quotient.cast_to()
    };
    rounded.map_bits(|bits| bits.wrapping_add(u64::from(exponent) << const { R::DIGITS - 1 }))
}

#[inline(never)]
fn long_nearest<R: Ieee>(dividend: u128, divisor: u64) -> R {
    if !HOSTED || dividend == 0 || divisor == 0 {
        return Natural::product(dividend, 1).over(&mut Natural::product(divisor.into(), 1));
    }
    // This leaves a quotient of 62 or 63 bits, which takes one division.
    let shift = 62 + divisor.ilog2().cast_signed() - dividend.ilog2().cast_signed();
    let (scaled, dropped) = match shift.unsigned_abs() {
        up if shift >= 0 => (dividend << up, false),
        down => (dividend >> down, dividend.trailing_zeros() < down),
    };
    let quotient = scaled / u128::from(divisor);
    let inexact = dropped || quotient * u128::from(divisor) != scaled;
    (quotient as i64 | i64::from(inexact)).cast_to::<R>().times(R::two_to(-shift))
}

/// `sum / count`, with halves away from zero, in integers alone. It must fit so many `bits`, but for its
/// sign, and `count` must not be 0.
#[inline]
pub fn rounded(sum: i128, count: usize, bits: u32) -> i128 {
    let size = sum.unsigned_abs().wrapping_add(count as u128 / 2);
    let quotient = match usize::try_from(size) {
        Ok(size) => size.checked_div(count).unwrap_or(0) as u64,
        Err(_) => long_quotient(size, count, bits),
    };
    if sum < 0 { i128::from(quotient).wrapping_neg() } else { quotient.into() }
}

/// A bit at a time, since a kernel has no helper for a wide division.
#[inline(never)]
fn long_quotient(mut dividend: u128, divisor: usize, bits: u32) -> u64 {
    let (mut part, mut quotient) = ((0..bits).fold(divisor as u128, |part, _| part << 1), 0);
    for _ in 0..bits {
        part >>= 1;
        let rest = dividend.checked_sub(part);
        (dividend, quotient) =
            (rest.unwrap_or(dividend), quotient << 1 | u64::from(rest.is_some()));
    }
    quotient
}

/// Enough for twice the product of 2⁶³ and as many squares of 32 bits.
const LIMBS: usize = 7;

/// A whole number, from its lowest limb up. Each step takes only the limbs that are in use, which is
/// what a small core can afford.
struct Natural([u32; LIMBS]);

impl Natural {
    /// The product must fit.
    #[inline(never)]
    fn product(mut a: u128, b: u128) -> Self {
        let mut product = Self([0; LIMBS]);
        for start in 0..LIMBS {
            let (factor, mut rest, mut carry) = (u64::from(a as u32), b, 0u64);
            for limb in product.0.iter_mut().skip(start) {
                if factor == 0 || rest == 0 && carry == 0 {
                    break;
                }
                let term = factor.wrapping_mul((rest as u32).into());
                carry = carry.wrapping_add(term).wrapping_add((*limb).into());
                (*limb, carry, rest) = (carry as u32, carry >> u32::BITS, rest >> u32::BITS);
            }
            a >>= u32::BITS;
        }
        product
    }

    fn bits(&self) -> u32 {
        let top = (0..LIMBS as u32).zip(&self.0).rfind(|(_, limb)| **limb != 0);
        top.map_or(0, |(at, limb)| (at << 5 | limb.checked_ilog2().unwrap_or(0)).wrapping_add(1))
    }

    /// Multiplies the lowest `limbs` by two to the power of `bits`, which is from 1 to 31.
    #[inline(always)]
    fn shift(&mut self, bits: u32, limbs: usize) {
        let mut carry = 0;
        for limb in self.0.iter_mut().take(limbs) {
            (*limb, carry) =
                (limb.wrapping_shl(bits) | carry, limb.wrapping_shr(bits.wrapping_neg()));
        }
    }

    #[inline(always)]
    fn subtract(&mut self, other: &Self, limbs: usize) {
        let mut borrow = 0;
        for (limb, &other) in self.0.iter_mut().zip(&other.0).take(limbs) {
            let difference = i64::from(*limb).wrapping_sub(other.into()).wrapping_add(borrow);
            (*limb, borrow) = (difference as u32, difference >> u32::BITS);
        }
    }

    #[inline(always)]
    fn is_below(&self, other: &Self, limbs: usize) -> bool {
        let mut pairs = self.0.iter().zip(&other.0).take(limbs);
        pairs.rfind(|(a, b)| a != b).is_some_and(|(a, b)| a < b)
    }

    /// The nearest float to the quotient, by long division. It spoils both numbers.
    #[inline(never)]
    fn over<R: Ieee>(&mut self, divisor: &mut Self) -> R {
        let (above, below) = match (self.bits(), divisor.bits()) {
            (0, 0) => return R::NOT_A_NUMBER,
            (0, _) => return R::ZERO,
            (_, 0) => return R::GREATEST,
            bits => bits,
        };
        let limbs = (above.max(below) / u32::BITS).wrapping_add(1) as usize;
        let (shorter, mut gap) =
            (if above < below { &mut *self } else { &mut *divisor }, above.abs_diff(below));
        while gap != 0 {
            shorter.shift(gap.min(31), limbs);
            gap = gap.saturating_sub(31);
        }
        // The first bit may be 0, and one more than the float has decides its rounding.
        let (steps, mut quotient) = (const { R::DIGITS + 2 }, 0u64);
        for _ in 0..steps {
            let fits = !self.is_below(divisor, limbs);
            if fits {
                self.subtract(divisor, limbs);
            }
            self.shift(1, limbs);
            quotient = (quotient | u64::from(fits)) << 1;
        }
        quotient |= u64::from(self.bits() != 0);
        scaled(quotient, above.wrapping_sub(below).wrapping_sub(steps))
    }
}
