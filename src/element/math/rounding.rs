//! Rounding to whole numbers, and the sign.

use super::{by_width, times_sign_of};
use crate::element::Real;

/// [`round`] for `x` that is not negative.
#[inline(always)]
pub fn round_positive<V: Real>(x: V) -> V {
    // From here on the mantissa counts in ones.
    let whole = x.filled(by_width::<V::Float, _>(1u64 << 23, 1u64 << 52));
    x.where_below(whole, x.plus(whole).minus(whole), x)
}

/// Ties go to the even number.
#[inline(always)]
pub fn round<V: Real>(x: V) -> V {
    times_sign_of(round_positive(x.magnitude()), x)
}

#[inline(always)]
pub fn floor<V: Real>(x: V) -> V {
    let nearest = round(x);
    nearest.minus(x.where_below(nearest, x.filled(1.0), x.filled(0.0)))
}

/// Adding 1 to the nearest number would give +0 between -1 and -½, where the result is -0.
#[inline(always)]
pub fn ceil<V: Real>(x: V) -> V {
    floor(x.reversed()).reversed()
}

#[inline(always)]
pub fn sign<V: Real>(x: V) -> V {
    let (one, size) = (x.filled(1.0), x.magnitude());
    x.filled(0.0).where_below(size, times_sign_of(one, x), size)
}
