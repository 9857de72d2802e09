//! Two kernels for callers whose work is not one nest: padding pixels, and merging separate planes.

use super::channels::{self, Channels};
use super::groups::{self, Pattern};
use super::route::Vectors;
use crate::nest::{self, Loop, Pointers};
use crate::simd::{self, Kernel, Simd};

/// Makes a group by `pattern` at each iteration of a nest. Returns `false`, having done nothing, if
/// there is no kernel for that. The nest is spoilt.
///
/// # Safety
/// The copy contract, for the groups' bytes.
pub unsafe fn rearrange(
    pattern: &mut Pattern,
    nest: &mut [Loop<2>],
    mut first: Pointers<2>,
) -> bool {
    let (nest, mut done) = (nest::simplify(nest, &mut first), false);
    // SAFETY: passed on from the caller.
    unsafe { simd::dispatch(Rearrangement { pattern, nest, first, done: &mut done }) };
    done
}

/// Running it needs what [`rearrange`] does.
struct Rearrangement<'a> {
    pattern: &'a mut Pattern,
    nest: &'a mut [Loop<2>],
    first: Pointers<2>,
    done: &'a mut bool,
}

impl Kernel for Rearrangement<'_> {
    unsafe fn scalar(self) {}

    unsafe fn vector<S: Simd>(self, simd: S) {
        let Self { pattern, nest, first, done } = self;
        if let [row, ..] = nest
            && let Some(unit) = Vectors::of::<S>().unit(pattern.sizes(), pattern.width(), row)
        {
            // SAFETY: passed on from the caller, and `unit` has checked the rest.
            unsafe { groups::rearrange(simd, pattern, unit, nest, first) };
            *done = true;
        }
    }
}

/// Makes `len` dense `pixels` of as many adjacent elements of each plane. Returns `false`, having done
/// nothing, if there is no kernel for that.
///
/// # Safety
/// The copy contract, for those elements of `width` bytes.
pub unsafe fn merge(planes: &[*mut u8], pixels: *mut u8, len: usize, width: usize) -> bool {
    let ([first, ..], mut done) = (planes, false) else { return false };
    let job = Channels { merges: true, planes, len, outer: &mut [], first: [pixels, *first] };
    // SAFETY: passed on from the caller.
    unsafe { simd::dispatch(Merger { job, width, done: &mut done }) };
    done
}

/// Running it needs what [`merge`] does.
struct Merger<'a> {
    job: Channels<'a>,
    width: usize,
    done: &'a mut bool,
}

impl Kernel for Merger<'_> {
    unsafe fn scalar(self) {}

    unsafe fn vector<S: Simd>(self, simd: S) {
        let Self { job, width, done } = self;
        *done = Vectors::of::<S>().interleave(width, job.planes.len(), job.len);
        if *done {
            // SAFETY: passed on from the caller, and `interleave` has checked the rest.
            unsafe { channels::copy(simd, job, width) };
        }
    }
}
