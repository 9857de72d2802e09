//! A second look at a lane whose running value has left the range of floats. That shows in its last result.

use super::steps::{Scanning, Value};
use crate::element::math::split;
use crate::element::{Arith, Element, Ieee, Number, Stored};
use crate::nest::{Loop, Pointers};

/// # Safety
/// `lane` steps `[results, elements]`, and the former have been written.
#[inline(always)]
pub unsafe fn if_doubtful<S: Scanning>(lane: Loop<2>, first: Pointers<2>) {
    if const { S::ROUNDS } {
        // SAFETY: passed on from the caller. A float that rounds is the real type of its elements.
        unsafe {
            let last: Value<S> =
                lane.moved(first, lane.len.wrapping_sub(1))[0].cast::<S::Output>().read().to_wide();
            if !last.is_bounded() {
                redo::<S::Element>(lane, first, S::multiplies());
            }
        }
    }
}

/// Replaces the results that are not finite. The others are right, and scaling could lose their last digits.
///
/// # Safety
/// As for [`if_doubtful`], with results of `T::Real`.
#[cold]
#[inline(never)]
unsafe fn redo<T: Element>(lane: Loop<2>, first: Pointers<2>, multiplies: bool) {
    // A sum of so many scaled elements stays in range.
    let room = (usize::BITS + 1).wrapping_sub(lane.len.leading_zeros()).cast_signed();
    let (mut value, mut lost) =
        (if multiplies { T::Real::ONE } else { T::Real::ZERO }, T::Real::ZERO);
    let mut exponent = i64::from(if multiplies { 0 } else { room });
    let mut previous = T::Real::NOT_A_NUMBER;
    for [dst, src] in (0..lane.len).map(|step| lane.moved(first, step)) {
        // SAFETY: these are one of the lane's results, and its element.
        let (result, element) = unsafe { (&mut *dst.cast::<T::Real>(), src.cast::<T>().read()) };
        let element = element.to_wide().cast_to::<T::Real>();
        if multiplies {
            let factor = normalised(element, &mut exponent);
            value = normalised(value.times(factor), &mut exponent);
        } else {
            [value, lost] =
                value.two_sum(element.times(T::Real::two_to(room.wrapping_neg())).plus(lost));
            lost = if value.is_bounded() { lost } else { Ieee::ZERO };
        }
        if !result.is_bounded() {
            *result = value.times_two_to(exponent);
            // The result before may have been rounded up, past this one.
            if !multiplies && element >= Ieee::ZERO && previous.is_bounded() {
                *result = result.greater(previous);
            }
        }
        previous = *result;
    }
}

/// `x` near 1 or -1, with the rest added to `exponent`. Zeros, infinities and NaN stay.
#[inline(never)]
fn normalised<R: Ieee>(x: R, exponent: &mut i64) -> R {
    let [mantissa, power] = split(x);
    *exponent = exponent.wrapping_add(power.cast_to::<i32>().into());
    mantissa
}
