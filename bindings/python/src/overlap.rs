//! Whether two strided views share memory.
//!
//! Comparing their ranges would refuse the two halves of an image, or two of its channels. Instead,
//! count the steps of one view up from its lowest byte, and those of the other down from its
//! highest. They meet if some such steps add up to the distance between those two bytes.
//!
//! `Descriptor::may_overlap` and the C interface do compare only ranges: they have no allocator, and
//! their callers can prove more for themselves. A Python caller has no way round a refusal.

use std::cmp::Reverse;

use crate::Array;

/// That is a knapsack problem, so the search gives up after so many tries.
/// Views that are cut from one array with the same steps take a few for each axis.
const MOST_TRIES: usize = 1 << 18;

/// Up to `most` steps of `stride` bytes.
#[derive(Clone, Copy)]
struct Steps {
    stride: usize,
    most: usize,
}

/// It errs only towards `true`, and only where the search gives up.
pub fn may_share_a_byte(a: &Array, b: &Array) -> bool {
    if a.handle.is_empty() || b.handle.is_empty() {
        return false;
    }
    let ([a_low, a_high], [b_low, b_high]) = (ends(a), ends(b));
    if a_high < b_low || b_high < a_low {
        return false;
    }
    let mut steps = Vec::new();
    for (shape, strides) in [a.layout_of_bytes(), b.layout_of_bytes()] {
        let axes = shape.iter().zip(&strides).filter(|(len, stride)| **len > 1 && **stride != 0);
        steps.extend(axes.map(|(len, step)| Steps { stride: step.unsigned_abs(), most: len - 1 }));
    }
    steps.sort_unstable_by_key(|steps| Reverse(steps.stride));
    steps.dedup_by(|next, kept| {
        let same = next.stride == kept.stride;
        kept.most += if same { next.most } else { 0 };
        same
    });
    may_add_up(&steps, b_high - a_low, &mut { MOST_TRIES })
}

/// The addresses of the lowest and the highest byte of an array that is not empty.
fn ends(array: &Array) -> [usize; 2] {
    let ((shape, strides), mut ends) =
        (array.layout_of_bytes(), [array.handle.data_ptr().addr(); 2]);
    for (len, &stride) in shape.iter().zip(&strides) {
        let end = &mut ends[usize::from(stride > 0)];
        *end = end.wrapping_add_signed(stride * (len - 1).cast_signed());
    }
    ends
}

/// `steps` has the longest stride first. Each view spans at most `isize::MAX`, so no sum overflows.
fn may_add_up(steps: &[Steps], distance: usize, tries: &mut usize) -> bool {
    let [Steps { stride, most }, rest @ ..] = steps else { return distance == 0 };
    if misses_by_remainder(steps, distance) {
        return false;
    }
    let fewest = distance.saturating_sub(span(rest)).div_ceil(*stride);
    (fewest..=(distance / stride).min(*most)).any(|count| {
        *tries = tries.saturating_sub(1);
        *tries == 0 || may_add_up(rest, distance - count * stride, tries)
    })
}

/// Whether the longer strides have a common divisor that leaves more of `distance` than the shorter
/// ones span. This tells even columns from odd ones at once.
fn misses_by_remainder(steps: &[Steps], distance: usize) -> bool {
    let (mut divisor, mut span) = (0, span(steps));
    steps.iter().any(|&Steps { stride, most }| {
        (divisor, span) = (gcd(divisor, stride), span - stride * most);
        distance % divisor > span
    })
}

fn span(steps: &[Steps]) -> usize {
    steps.iter().map(|steps| steps.stride * steps.most).sum()
}

fn gcd(a: usize, b: usize) -> usize {
    if b == 0 { a } else { gcd(b, a % b) }
}
