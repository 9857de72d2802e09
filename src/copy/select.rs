//! Running the kernel that [`route`] chooses. Nothing here is generic over the element type, so the
//! kernels are compiled once, with the crate.

use core::array::from_fn;

use super::channels::{self, Channels};
use super::route::{self, Amount, MOST_CHANNELS, Route, Vectors};
use super::transpose::{self, Transposition};
use super::{groups, mirror, rows, stream};
use crate::nest::{self, Loop, Pointers};
use crate::simd::{self, Kernel, Simd};

/// Copies `size` bytes at each iteration of a nest that steps `[destination, source]`.
///
/// # Safety
/// The copy contract, for elements of `size` bytes, which is not 0.
pub unsafe fn copy(nest: &mut [Loop<2>], mut first: Pointers<2>, size: usize) {
    debug_assert!(size != 0 && nest::count(nest) != 0);
    let (nest, width) = route::widen(nest, &mut first, size);
    // SAFETY: this is the caller's copy, with a run that both sides share seen as one element.
    unsafe {
        match route::amount(nest, width) {
            Amount::One if !rows::stalls_memcpy(first, width) => {
                first[0].copy_from_nonoverlapping(first[1], width);
            }
            Amount::One | Amount::Few => rows::unplanned(nest, first, width),
            Amount::Many => simd::dispatch(Job { nest, first, width }),
        }
    }
}

/// Running it needs the copy contract, and a simplified nest.
struct Job<'a> {
    nest: &'a mut [Loop<2>],
    first: Pointers<2>,
    width: usize,
}

impl Kernel for Job<'_> {
    unsafe fn scalar(self) {
        // SAFETY: passed on from the caller.
        unsafe { rows::copy(self.nest, self.first, self.width) }
    }

    unsafe fn vector<S: Simd>(self, simd: S) {
        let Self { nest, mut first, width } = self;
        let route = route::choose(Vectors::of::<S>(), nest, &mut first, width);
        // SAFETY: `choose` has left the caller's nest, reordered or with loops reversed, and has
        // established the steps and sizes that its route's kernel relies on.
        unsafe {
            match route {
                Route::StreamedRuns => stream::runs(simd, nest, first, width),
                Route::Mirror => {
                    let (row, outer) = nest::split_inner(nest);
                    mirror::copy(simd, row.len, outer, first, width);
                }
                Route::Groups { loops, unit } => {
                    groups::copy(simd, [loops, unit], nest, first, width)
                }
                Route::Channels { merges } => {
                    let (down, rest) = nest::split_inner(nest);
                    let (across, outer) = nest::split_inner(rest);
                    let (channels, pixels) = if merges { (down, across) } else { (across, down) };
                    let planar = usize::from(merges);
                    let planes: [_; MOST_CHANNELS] = from_fn(|i| channels.moved(first, i)[planar]);
                    let planes = planes.get(..channels.len).unwrap_or_default();
                    channels::copy(
                        simd,
                        Channels { merges, planes, len: pixels.len, outer, first },
                        width,
                    );
                }
                Route::Transposition { sides, streamed } => {
                    let (rows, rest) = nest.split_at_mut(sides[0]);
                    let (columns, outer) = rest.split_at_mut(sides[1]);
                    let job = Transposition { rows, columns, outer, first, width };
                    if S::STREAMS && streamed {
                        transpose::streamed(simd, job);
                    } else {
                        transpose::copy(simd, job);
                    }
                }
                Route::Rows => {
                    let nest = nest::simplify(nest, &mut first);
                    rows::copy(nest, first, width);
                }
            }
        }
    }
}
