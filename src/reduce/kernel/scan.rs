//! Finding an extreme without vectors.
//!
//! A new extreme is rare in most data, so the fastest scalar loop only compares and branches: three
//! instructions an element. Sorted data, where every element is one, takes the slow loop throughout.

use crate::element::{Monoid, Number, Stored};
use crate::simd::SOFT_FLOAT;

/// Elements that are tested before the loop counts.
const BATCH: usize = 8;

/// Whether `new` is NaN or more extreme than `old`, in one comparison. `old` should not be NaN.
#[inline(always)]
#[expect(clippy::neg_cmp_op_on_partial_ord, reason = "a NaN has to pass")]
pub fn beats<T: Number, M: Monoid>(new: T, old: T) -> bool {
    let (low, high) = if M::descends() { (new, old) } else { (old, new) };
    if SOFT_FLOAT { low.below_by_bits(high) } else { !(low >= high) }
}

/// Whether `a` ranks before `b`, whatever their positions: NaN first, and then the more extreme.
#[inline(always)]
pub fn outranks<N: Number, M: Monoid>(a: N, b: N) -> bool {
    beats::<N, M>(a, b) & !b.is_unordered()
}

/// What the element at `at` counts as.
///
/// # Safety
/// It must be readable.
#[inline(always)]
pub unsafe fn read<T: Stored, M: Monoid>(at: *const T) -> T::Wide {
    // SAFETY: passed on from the caller.
    M::admit::<T::Wide, _>(unsafe { at.read() }.to_wide())
}

/// The first NaN or else the first extreme of `len` elements that are `stride` bytes apart, and its
/// index. The two zeros tie.
///
/// # Safety
/// The elements must be readable.
#[inline(always)]
pub unsafe fn first_extreme<T: Stored, M: Monoid>(
    first: *const T,
    len: usize,
    stride: isize,
) -> (T::Wide, usize) {
    let (mut best, mut index) = (M::identity::<T::Wide>(), 0);
    let (mut at, mut left) = (first, len);
    while left != 0 {
        macro_rules! any_beats {
            ($($i:literal)*) => {
                // SAFETY: a whole batch is left.
                unsafe { $(beats::<_, M>(read::<T, M>(at.byte_offset(stride.wrapping_mul($i))), best))||* }
            };
        }
        while left > BATCH && !any_beats!(0 1 2 3 4 5 6 7) {
            at = at.wrapping_byte_offset(stride.wrapping_mul(BATCH.cast_signed()));
            left = left.wrapping_sub(BATCH);
        }
        let stop = left.saturating_sub(BATCH);
        while left != stop {
            // SAFETY: an element is left.
            let value = unsafe { read::<T, M>(at) };
            if beats::<_, M>(value, best) {
                (best, index) = (value, len.wrapping_sub(left));
                if value.is_unordered() {
                    return (best, index);
                }
            }
            (at, left) = (at.wrapping_byte_offset(stride), left.wrapping_sub(1));
        }
    }
    (best, index)
}

/// The join of the same elements: like [`first_extreme`], but -0 is less than +0.
///
/// # Safety
/// The elements must be readable.
#[inline(always)]
pub unsafe fn extreme<T: Stored, M: Monoid>(first: *const T, len: usize, stride: isize) -> T::Wide {
    // SAFETY: passed on from the caller.
    let (mut best, index) = unsafe { first_extreme::<T, M>(first, len, stride) };
    if T::Wide::IS_FLOAT && best == Number::PLUS_IDENTITY {
        for i in index..len {
            // SAFETY: `i` is below `len`.
            let value =
                unsafe { read::<T, M>(first.byte_offset(stride.wrapping_mul(i.cast_signed()))) };
            if value == best {
                best = M::join(best, value);
            }
        }
    }
    best
}
