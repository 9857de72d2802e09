//! The reductions of `bool`, which stop once an element has decided them.
//!
//! A `bool` is a byte of 0 or 1, and so is the least or the greatest of several.

use core::marker::PhantomData;

use super::executor::Executor;
use super::extremes::select;
use super::names::{All, Any, Max, Min};
use super::options::Initial;
use super::reduction::reductions;
use crate::element::{Greatest, Least, Monoid};
use crate::nest::{self, Loop, Pointers};
use crate::reduce::drive::plan::{Plan, rewind};
use crate::reduce::kernel::fold::{Finish, Joined};
use crate::simd::{self, HOSTED};

reductions! {
    bool
    Min => Element, |_, plan, on| decide::<Least>(true, plan, on);
    Max => Element, |_, plan, on| decide::<Greatest>(false, plan, on);
    All => Total, |_, plan, on| decide::<Least>(true, plan, on);
    Any => Total, |_, plan, on| decide::<Greatest>(false, plan, on);
    Initial<Min, bool> => Total, |op, plan, on| decide::<Least>(op.1, plan, on);
    Initial<Max, bool> => Total, |op, plan, on| decide::<Greatest>(op.1, plan, on);
}

/// Outputs of fewer elements are read whole, which is faster than a branch.
const SHORT: usize = 64;
/// The elements that are read before the first look at the outputs, where several are read together.
const FIRST_STAGE: usize = 2048;
/// An output of so many gains from the streams and the threads of a pass.
const LONG: usize = 1 << 18;

/// # Safety
/// The reduction contract, for elements and outputs of `bool`.
#[inline(always)]
unsafe fn decide<M: Monoid>(initial: bool, plan: &mut Plan<'_>, on: Executor) {
    let (wanted, initial) = (u8::from(!M::descends()), u8::from(initial));
    let stride = plan.run.step[0].unsigned_abs();
    let finer = |level: &Loop<2>| level.step[0].unsigned_abs() < stride;
    // SAFETY: passed on from the caller, and a plan for one output is a part of the caller's.
    unsafe {
        if !HOSTED || initial == wanted || plan.count == 0 {
            one_by_one(wanted, initial, plan);
        } else if plan.count < SHORT {
            select::<u8, M, u8>(initial, plan, on);
        } else if plan.kept.iter().any(finer) || plan.run.len < SHORT / 2 || on.is_shared() {
            by_stages::<M>(plan, on);
        } else if plan.count < LONG || stride != 1 {
            one_by_one(wanted, initial, plan);
        } else {
            let kept = core::mem::take(&mut plan.kept);
            nest::each(kept, plan.first, |first| by_stages::<M>(&mut plan.part(first), on));
            plan.kept = kept;
        }
    }
}

/// Looks through the elements of each output for the `wanted` one.
///
/// # Safety
/// As for [`decide`].
#[inline(never)]
unsafe fn one_by_one(wanted: u8, initial: u8, plan: &mut Plan<'_>) {
    let Plan { run, first, ref mut outer, ref mut kept, .. } = *plan;
    let looks = initial != wanted && plan.count != 0;
    simd::widest(
        #[inline(always)]
        // SAFETY: `kept` reaches the outputs, and if there are any elements, the other loops reach those.
        |_| unsafe {
            let mut at = first;
            loop {
                let mut start = at;
                let found = loop {
                    let found = looks && holds(start, run, wanted);
                    if found || !looks || !nest::advance(outer, &mut start) {
                        break found;
                    }
                };
                rewind(outer);
                at[1].write(if found { wanted } else { initial });
                if !nest::advance(kept, &mut at) {
                    return;
                }
            }
        },
    );
}

/// Whether a run has the `wanted` element.
///
/// # Safety
/// Its elements must be readable.
#[inline(always)]
unsafe fn holds(start: Pointers<2>, run: Loop<2>, wanted: u8) -> bool {
    #[inline(always)]
    fn has<const N: usize>(chunk: &[u8; N], other: u8) -> bool {
        chunk.iter().fold(0, |all, byte| all | byte ^ other) != 0
    }
    if !HOSTED || run.step[0] != 1 || run.len < 32 {
        // SAFETY: these are the run's elements.
        return (0..run.len).any(|step| unsafe { run.moved(start, step)[0].read() } == wanted);
    }
    // SAFETY: the run's elements are adjacent, and nothing writes them.
    let (bytes, other) = (unsafe { core::slice::from_raw_parts(start[0], run.len) }, wanted ^ 1);
    // The first chunk is small, since it often settles the matter. The last reaches back.
    let (long, rest) = bytes[32..].as_chunks::<256>();
    bytes.first_chunk::<32>().is_some_and(|chunk| has(chunk, other))
        || long.iter().any(|chunk| has(chunk, other))
        || rest.as_chunks::<32>().0.iter().chain(bytes.last_chunk()).any(|chunk| has(chunk, other))
}

/// Makes passes that each double the elements that have been read, until every output is decided.
///
/// # Safety
/// As for [`decide`], with a count above 0.
#[inline(never)]
unsafe fn by_stages<M: Monoid>(plan: &mut Plan<'_>, on: Executor) {
    let (wanted, outputs) = (u8::from(!M::descends()), nest::count(plan.kept));
    let (mut inner, mut fresh) = (1, true);
    // Level 0 is the run. The loops within a level are whole, and those around it stay at their start.
    for level in 0..=plan.outer.len() {
        let whole = if level == 0 { plan.run } else { plan.outer[level - 1] };
        let mut done = level.min(1);
        while done < whole.len {
            let least = (FIRST_STAGE / outputs).max(8).div_ceil(inner);
            let piece = whole.with_len(done.max(least).min(whole.len - done));
            let first = [whole.moved(plan.first, done)[0], plan.first[1]];
            let mut part = Plan { count: inner * piece.len, ..plan.part(first) };
            part.outer = &mut core::mem::take(&mut part.outer)[..level];
            *part.outer.last_mut().unwrap_or(&mut part.run) = piece;
            // SAFETY: the part has the caller's outputs, and some of their elements. The first pass writes
            // every output.
            let decided = unsafe {
                if core::mem::take(&mut fresh) {
                    select::<u8, M, u8>(wanted ^ 1, &mut part, on);
                } else {
                    on.fold::<Joined<u8, M, u8, u8>, 1>(Again::<M>(PhantomData), &mut part);
                }
                are_all(wanted, &mut part)
            };
            part.outer.last_mut().into_iter().for_each(|last| *last = whole);
            if decided {
                return;
            }
            done += piece.len;
        }
        inner *= whole.len;
    }
}

/// # Safety
/// The outputs must be initialised bytes.
unsafe fn are_all(wanted: u8, plan: &mut Plan<'_>) -> bool {
    let (row, kept) = nest::split_inner(plan.kept);
    let (row, mut at) = (Loop::new(row.len, [row.step[1], 0]), plan.first);
    // SAFETY: `row` and `kept` reach the outputs.
    while !unsafe { holds([at[1]; 2], row, wanted ^ 1) } {
        if !nest::advance(kept, &mut at) {
            return true;
        }
    }
    rewind(kept);
    false
}

/// Joins an extreme onto the output.
#[derive(Clone, Copy)]
struct Again<M>(PhantomData<M>);

impl<M: Monoid> Finish<1> for Again<M> {
    type Total = u8;
    type Output = u8;
    type Prior = u8;

    #[inline(always)]
    fn finish(self, [extreme]: [u8; 1], prior: u8) -> u8 {
        M::join(extreme, prior)
    }
}
