//! Covering a row with steps of one size. Where they do not fit, they overlap.
#![forbid(unsafe_code)]

/// Calls `step` with the number and the offset of each step of a row that has at least one. The last reaches back.
#[inline(always)]
pub fn each_step(len: usize, size: usize, step: impl FnMut(usize, usize)) {
    each_aligned_step(0, len, size, step);
}

/// The same for a row that starts at position `first`, with all steps but the outer two at multiples of
/// their size. That may take one step more.
#[inline(always)]
pub fn each_aligned_step(
    first: usize,
    len: usize,
    size: usize,
    mut step: impl FnMut(usize, usize),
) {
    let (skew, last) = (first % size, len - size);
    let (mut at, mut next) = (0, size - skew);
    for index in 0.. {
        step(index, at);
        if at == last {
            break;
        }
        (at, next) = (next.min(last), next + size);
    }
}
