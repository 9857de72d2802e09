//! Sharing out the elements of a few outputs.
//!
//! Runs are cut where the order of operations cuts them into leaves. Each leaf is then an output of
//! a larger reduction, which threads can share, and one thread joins the results in order.

use alloc::vec::Vec;

use super::reduce::by_outputs;
use crate::element::{Arith, Element, Monoid, Number};
use crate::nest::{self, Loop};
use crate::reduce::arg::Candidate;
use crate::reduce::cascade::{self, Cascade};
use crate::reduce::fold::{Fold, ORDER_LANES};
use crate::reduce::index::IndexType;
use crate::reduce::plan::Plan;
use crate::reduce::run::{Executor, Serial};
use crate::reduce::{along, folding, scan};

/// The elements in a leaf, where the order leaves that open.
const FREE_LEAF: usize = 16 * 1024;
/// The most memory for the results of leaves. A broadcast view could ask for any amount.
const MOST_BYTES: usize = 256 << 20;

/// Runs each pass in up to `parts` parts. It is for plans whose elements other threads may read.
#[derive(Clone, Copy)]
pub struct ByLeaves {
    pub parts: usize,
}

impl Executor for ByLeaves {
    unsafe fn fold<T: Element, F: Fold<T, P>, const P: usize>(self, fold: F, plan: &mut Plan<'_>) {
        let dealt = folding::dealt::<T, F, P>(plan);
        let len =
            if F::ORDERED { F::leaf_len(if dealt { ORDER_LANES } else { 1 }) } else { FREE_LEAF };
        let (outputs, leaves) = (nest::count(plan.kept), leaves(plan, len));
        let values = cascade::levels(leaves, F::ORDERED) * outputs * P;
        let (Some(mut slots), Some(mut levels)) =
            (room(leaves * outputs), room::<F::Total>(values))
        else {
            // SAFETY: passed on from the caller.
            return unsafe { Serial.fold(fold, plan) };
        };
        nest::each(plan.kept, plan.first, |[_, dst]| {
            // SAFETY: this is an output.
            slots.push(Slot { centre: unsafe { F::centre(dst) }, total: [F::Join::identity(); P] });
        });
        (1..leaves).for_each(|_| slots.extend_from_within(..outputs));

        // SAFETY: the slots are `Unfinished`'s outputs, and start with their centres. The cascade
        // has the spare room of `levels` to itself, and gets at least one leaf.
        unsafe {
            self.each_leaf(plan, len, &mut slots, &|part| {
                if dealt && !folding::dealt::<T, F, P>(part) {
                    // The last leaf of a run is dealt as the run is, however short it is.
                    along::strided(Unfinished(fold), part, true);
                } else {
                    Serial.fold(Unfinished(fold), part);
                }
            });
            let mut cascade =
                Cascade::<_, F::Join>::new(levels.as_mut_ptr(), outputs * P, F::ORDERED);
            for leaf in slots.chunks_exact(outputs) {
                cascade.push(|value| leaf[value / P].total[value % P]);
            }
            let mut total = cascade.finish().cast::<[F::Total; P]>();
            nest::each(plan.kept, plan.first, |[_, dst]| {
                plan.doubtful |= !fold.write(total.read(), dst).is_bounded();
                total = total.add(1);
            });
        }
    }

    unsafe fn search<T: Element, M: Monoid, I: IndexType>(self, plan: &mut Plan<'_>) {
        let (outputs, leaves) = (nest::count(plan.kept), leaves(plan, FREE_LEAF));
        let Some(mut steps) = room::<usize>(leaves * outputs) else {
            // SAFETY: passed on from the caller.
            return unsafe { Serial.search::<T, M, I>(plan) };
        };
        steps.resize(leaves * outputs, 0);
        // SAFETY: there is a `usize` for each leaf of each output, which becomes one of that leaf's
        // steps, so the element there is readable. `kept` reaches the outputs, which are `I`s.
        unsafe {
            self.each_leaf(plan, FREE_LEAF, &mut steps, &|part| Serial.search::<T, M, usize>(part));
            let mut output = 0;
            nest::each(plan.kept, plan.first, |[src, dst]| {
                let mut best = Candidate { value: M::identity(), position: usize::MAX };
                let mut steps = steps[output..].iter().step_by(outputs);
                nest::each(plan.outer, [src, plan.origin], |start| {
                    for ((start, leaf), &step) in plan.run.pieces(start, FREE_LEAF).zip(&mut steps)
                    {
                        let [at, position] = leaf.moved(start, step);
                        let value = scan::read::<T, M>(at.cast());
                        best = best.best::<M>(Candidate { value, position: position.addr() });
                    }
                });
                I::write(dst, best.position);
                output += 1;
            });
        }
    }
}

impl ByLeaves {
    /// Calls `work` with plans that together reduce each leaf of `len` elements into a slot: for
    /// each leaf in turn, one for each output in the order of `kept`.
    ///
    /// # Safety
    /// There must be so many slots, and other threads must be allowed to read the elements.
    unsafe fn each_leaf<N: Send>(
        self,
        plan: &Plan<'_>,
        len: usize,
        slots: &mut [N],
        work: &(dyn Fn(&mut Plan<'_>) + Sync),
    ) {
        let (run, stride) = (plan.run, plan.run.step[0]);
        let along = Loop::new(run.len.div_ceil(len), [stride.wrapping_mul(len.cast_signed()), 0]);
        let mut nest = [plan.kept, &[along][..], plan.outer].concat();
        let mut bytes = size_of::<N>();
        for level in &mut nest {
            level.step[1] = bytes.cast_signed();
            bytes *= level.len;
        }
        // The whole leaves, and then those that end each run.
        let (at, whole) = (plan.kept.len(), run.len / len);
        let first = [plan.first[0], slots.as_mut_ptr().cast()];
        for (skipped, leaves, count) in [(0, whole, len), (whole, 1, run.len % len)] {
            if leaves * count != 0 {
                let (mut kept, mut first) = (nest.clone(), nest[at].moved(first, skipped));
                kept[at].len = leaves;
                let kept = nest::simplify(&mut kept, &mut first);
                let run = Loop::new(count, [stride, 1]);
                let part = Plan { run, kept, count, ..Plan::single(first, 0) };
                // SAFETY: the caller vouches for the elements, and the slots are `Send`.
                unsafe { by_outputs(&part, self.parts, work) };
            }
        }
    }
}

/// The leaves of `len` elements in each output.
fn leaves(plan: &Plan<'_>, len: usize) -> usize {
    plan.run.len.div_ceil(len) * nest::count(plan.outer)
}

fn room<N>(count: usize) -> Option<Vec<N>> {
    let mut room = Vec::new();
    (count <= MOST_BYTES / size_of::<N>() && room.try_reserve_exact(count).is_ok()).then_some(room)
}

/// A leaf's result. It starts with the centre, as the output of a centred fold must.
#[derive(Clone, Copy)]
#[repr(C)]
struct Slot<Lane, Total> {
    centre: Lane,
    total: Total,
}

/// A fold that stops at its running values.
#[derive(Clone, Copy)]
struct Unfinished<F>(F);

impl<T: Element, F: Fold<T, P>, const P: usize> Fold<T, P> for Unfinished<F> {
    type Lane = F::Lane;
    type Total = F::Total;
    type Output = Slot<F::Lane, [F::Total; P]>;
    type Join = F::Join;
    const CENTRED: bool = F::CENTRED;
    const SCANS: bool = F::SCANS;

    #[inline(always)]
    fn lift<A: Arith>(element: A, centre: A) -> [A; P] {
        F::lift(element, centre)
    }

    #[inline(always)]
    fn finish(self, total: [F::Total; P], centre: F::Lane) -> Self::Output {
        Slot { centre, total }
    }
}
