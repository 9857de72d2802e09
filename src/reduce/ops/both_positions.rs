//! The positions of both extremes.
//!
//! Two searches would read the elements twice. So a long output is cut into **slabs**, one pass finds the
//! extremes of each, and only the two slabs that win are searched.

use core::mem::MaybeUninit;

use super::executor::Executor;
use super::names::{ArgMinMax, MinMax};
use super::reduction::{Passes, reductions};
use crate::element::{Element, Greatest, Least, Monoid};
use crate::nest::{self, Loop, Pointers};
use crate::reduce::drive::plan::Plan;
use crate::reduce::kernel::scan::outranks;
use crate::simd::HOSTED;

/// The bytes in a slab of one run, the fewest in any, and the fewest slabs that gain.
const SLAB: usize = 8192;
const LEAST_SLAB: usize = 256;
const FEWEST: usize = 16;
/// The slabs in one pass.
const BATCH: usize = 256;

reductions! {
    ArgMinMax => [usize; 2], Position, |_, plan, on| {
        match slabs::<T>(plan).filter(|_| HOSTED && !on.is_shared()) {
            Some(cut) => nest::each(plan.kept, plan.first, |first| by_slabs::<T>(first, cut)),
            None => {
                on.search::<T, Least, usize>(plan);
                plan.first[1] = plan.first[1].wrapping_add(size_of::<usize>());
                on.search::<T, Greatest, usize>(plan);
            }
        }
    };
}

/// An output's elements, as slabs of adjacent ones that are in the order of their positions.
#[derive(Clone, Copy)]
struct Cut {
    len: usize,
    /// The slabs, and the bytes from one to the next. The last may be short.
    count: usize,
    pitch: isize,
    elements: usize,
}

#[inline(always)]
fn slabs<T>(plan: &Plan<'_>) -> Option<Cut> {
    let (len, pitch) = match *plan.outer {
        _ if plan.run.step != [size_of::<T>().cast_signed(), 1] || !plan.origin.is_null() => {
            return None;
        }
        [] => (const { SLAB / size_of::<T>() }, SLAB.cast_signed()),
        [rows] if plan.run.len >= const { LEAST_SLAB / size_of::<T>() } => {
            (plan.run.len, rows.step[0])
        }
        _ => return None,
    };
    let count = plan.count.div_ceil(len.max(1));
    (count >= FEWEST).then_some(Cut { len, count, pitch, elements: plan.count })
}

/// # Safety
/// `[src, dst]` must be the first element of an output that has been `cut` so, and its place.
#[inline(never)]
unsafe fn by_slabs<T: Element>([src, dst]: Pointers<2>, cut: Cut) {
    let size = size_of::<T>();
    let part = |slab: usize, dst: *mut u8| {
        let mut plan =
            Plan::single([src.wrapping_offset(cut.pitch * slab.cast_signed()), dst], size);
        plan.count = cut.len.min(cut.elements - slab * cut.len);
        plan.run.len = plan.count;
        plan
    };
    // For each extreme, the best so far and its slab.
    let mut best = [(Least::identity::<T::Wide>(), 0), (Greatest::identity(), 0)];
    let (mut extremes, mut done) = ([MaybeUninit::<[T; 2]>::uninit(); BATCH], 0);
    // SAFETY: each plan reaches whole slabs, or the short one alone, and has a place for each result. A pass writes
    // them all. The positions of a slab follow those of the slabs before.
    unsafe {
        while done < cut.count {
            let count = (cut.elements / cut.len - done).clamp(1, BATCH);
            let kept = &mut [Loop::new(count, [cut.pitch, 2 * size.cast_signed()])];
            let mut plan = Plan { kept, ..part(done, extremes.as_mut_ptr().cast()) };
            Passes::<T>::make_passes(MinMax, &mut plan, Executor::SERIAL);
            for (slab, pair) in (done..).zip(&extremes[..count]) {
                let [min, max] = pair.assume_init().map(T::to_wide);
                if outranks::<_, Least>(min, best[0].0) {
                    best[0] = (min, slab);
                }
                if outranks::<_, Greatest>(max, best[1].0) {
                    best[1] = (max, slab);
                }
            }
            done += count;
        }
        let places = dst.cast::<usize>();
        Executor::SERIAL.search::<T, Least, usize>(&mut part(best[0].1, dst));
        Executor::SERIAL.search::<T, Greatest, usize>(&mut part(best[1].1, places.add(1).cast()));
        (0..2).for_each(|end| *places.add(end) += best[end].1 * cut.len);
    }
}
