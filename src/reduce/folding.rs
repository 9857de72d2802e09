//! A [`Fold`]'s kernel for each route.

use super::brief::{Batch, Brief, MOST_GATHERED, join_each, lanes_of};
use super::cascade::RADIX;
use super::dispatch::{self, Kernels};
use super::fold::{Fold, GROUP, ORDER_LANES, halve};
use super::plan::{Plan, dealt_from};
use super::route::Needs;
use super::{across, along};
use crate::element::{Element, MOST_LANES, Monoid, Registers, Vector};
use crate::nest::{self, Loop};

/// A shorter run is faster to fold beside others than by itself.
const LONG_ROW: usize = 96;

/// Writes every output of `plan`.
///
/// # Safety
/// As for [`Executor::fold`](super::run::Executor::fold).
#[inline]
pub unsafe fn run<T: Element, F: Fold<T, P>, const P: usize>(fold: F, plan: &mut Plan<'_>) {
    // SAFETY: passed on from the caller.
    unsafe {
        if plan.count == 0 { of_nothing(fold, plan) } else { dispatch::run(Folding(fold), plan) }
    }
}

/// # Safety
/// As for [`run`].
#[cold]
#[inline(never)] // Its frame would lie under the kernels'.
unsafe fn of_nothing<T: Element, F: Fold<T, P>, const P: usize>(fold: F, plan: &mut Plan<'_>) {
    // SAFETY: `kept` reaches the outputs.
    nest::each(plan.kept, plan.first, |[_, dst]| unsafe {
        // With no elements there is nothing to redo.
        _ = fold.write([F::Join::identity(); P], dst);
    });
}

/// Whether `F`'s order deals the plan's runs out to [`ORDER_LANES`].
#[inline(always)]
pub fn dealt<T: Element, F: Fold<T, P>, const P: usize>(plan: &Plan<'_>) -> bool {
    <Folding<F, P> as Kernels<T>>::needs(plan, 1).dealt(plan)
}

#[derive(Clone, Copy)]
struct Folding<F, const P: usize>(F);

impl<T: Element, F: Fold<T, P>, const P: usize> Kernels<T> for Folding<F, P> {
    #[inline(always)]
    fn needs(plan: &Plan<'_>, lanes: usize) -> Needs {
        Needs {
            size: size_of::<T>(),
            lanes,
            ordered: F::ORDERED,
            along: [lanes.max(GROUP), if F::ORDERED { GROUP * ORDER_LANES } else { LONG_ROW }],
            // So few leaves stay on the cascade's first level, which joins them in turn.
            brief: if F::ORDERED {
                let dense = plan.run.step[0] == size_of::<T>().cast_signed();
                let most = if dense { GROUP * ORDER_LANES - 1 } else { F::leaf_len(1) };
                plan.run.len <= most
                    && (dense || !plan.suits_lanes(size_of::<T>()))
                    && nest::count(plan.outer) <= RADIX
            } else {
                plan.count <= F::leaf_len(1)
            },
        }
    }

    #[inline(always)]
    unsafe fn along<S: Registers>(self, isa: S, plan: &mut Plan<'_>) {
        // SAFETY: passed on from the caller.
        unsafe { along::adjacent(isa, self.0, plan) }
    }

    #[inline(always)]
    unsafe fn across<S: Registers>(self, isa: S, plan: &mut Plan<'_>, lanes: usize) -> bool {
        // SAFETY: passed on from the caller.
        unsafe { across::run(isa, self.0, plan, lanes) }
    }

    #[inline(always)]
    unsafe fn single(self, plan: &mut Plan<'_>) {
        let dealt = dealt::<T, F, P>(plan);
        // SAFETY: passed on from the caller.
        unsafe { along::strided(self.0, plan, dealt) }
    }
}

impl<T: Element, F: Fold<T, P>, const P: usize> Brief<T> for Folding<F, P> {
    type Lane = F::Lane;
    const CHECKED: bool = F::CHECKED;

    #[inline(always)]
    unsafe fn reduce<V: Vector<Lane = F::Lane>, const ADJACENT: bool>(
        self,
        batch: Batch<'_, T, V, ADJACENT>,
        run: Loop<2>,
        outer: &mut [Loop<2>],
    ) -> V {
        let splat = |value| V::splat(batch.token, value);
        let (none, lanes, stride) = (splat(F::Join::identity()), F::lanes::<V>(), run.step[0]);
        // SAFETY: every lane's is one of the plan's outputs, and an earlier pass has written them if
        // the fold is centred. One that is written already gives a centre that is not used.
        let centre = |lane| unsafe { F::centre(batch.output(lane)) };
        let centres = V::from_lanes(batch.token, centre);
        // SAFETY: each use is at a step of one of the runs.
        let step = |at: *const u8| F::lift(unsafe { batch.load(at) }, centres);
        let by_rows = !ADJACENT
            && stride == size_of::<T>().cast_signed()
            && if F::ORDERED { run.len >= dealt_from(outer) } else { run.len >= lanes };
        let groups = if F::ORDERED && !by_rows { run.len / GROUP } else { 0 };

        let (mut total, mut start) = ([none; P], batch.first);
        loop {
            let (mut leaf, mut done) = ([none; P], groups * GROUP);
            if by_rows {
                done = if F::Join::SELECTS { run.len } else { run.len - run.len % lanes };
                // SAFETY: the run has `done` adjacent elements, and at least a step's.
                leaf = unsafe { rows::<T, F, V, P, ADJACENT>(&batch, start[0], done, centre) };
            }
            for group in 0..groups {
                let mut at = run.moved(start, group)[0];
                let mut joined = step(at);
                for _ in 1..GROUP {
                    at = at.wrapping_offset(stride * groups.cast_signed());
                    joined = F::join(joined, step(at));
                }
                leaf = F::join(leaf, joined);
            }
            let mut at = run.moved(start, done)[0];
            for _ in done..run.len {
                (leaf, at) = (F::join(leaf, step(at)), at.wrapping_offset(stride));
            }
            total = F::join(total, leaf);
            if !nest::advance(outer, &mut start) {
                break;
            }
        }
        if const { !F::CHECKED } {
            // SAFETY: these outputs are the fold's, and have not been written.
            batch.each_output(total, size_of::<F::Output>(), |lanes, dst| unsafe {
                _ = self.0.write(F::widen(lanes), dst);
            });
            return none;
        }
        // The outputs make a vector, which is checked as one.
        let (totals, centres) = (lanes_of(total), centres.to_lanes());
        let outputs = V::from_lanes(
            batch.token,
            #[inline(always)]
            |lane| F::checked(self.0.finish(F::widen(totals(lane)), centres[lane % MOST_LANES])),
        );
        // SAFETY: these outputs are the fold's, which are lanes.
        batch.each_output([outputs], size_of::<F::Lane>(), |[output], dst| unsafe {
            dst.cast::<F::Lane>().write(output);
        });
        outputs
    }
}

/// For each lane of `batch`, folds `len` adjacent elements from `first` with vectors along them.
/// The last step reaches back if it must. An ordered fold's steps must make no whole group.
///
/// # Safety
/// They must be elements of the batch, and make at least a step.
#[inline(always)]
unsafe fn rows<
    T: Element,
    F: Fold<T, P>,
    V: Vector<Lane = F::Lane>,
    const P: usize,
    const ADJACENT: bool,
>(
    batch: &Batch<'_, T, V, ADJACENT>,
    first: *const u8,
    len: usize,
    centre: impl Fn(usize) -> F::Lane,
) -> [V; P] {
    let (none, lanes) = (V::splat(batch.token, F::Join::identity()), F::lanes::<V>());
    let (used, count) = (lanes / V::LANES, V::LANES.min(MOST_GATHERED));
    let mut sums = [[[none; P]; ORDER_LANES]; MOST_GATHERED];
    macro_rules! take {
        ($step:expr, |$sum:pat_param, $lifted:ident| $joined:expr) => {
            let at = first.wrapping_add($step * size_of::<T>());
            for lane in 0..count {
                for vector in 0..used {
                    let at = at.wrapping_add(vector * V::LANES * size_of::<T>());
                    // SAFETY: this is a part of a step that lies within the `len` elements.
                    let elements = unsafe { batch.load_along(lane, at) };
                    let $lifted = F::lift(elements, V::splat(batch.token, centre(lane)));
                    let $sum = sums[lane][vector];
                    sums[lane][vector] = $joined;
                }
            }
        };
    }
    // Joining the first step to the identity would be a third of the work of a short row.
    take!(0, |_, lifted| lifted);
    let mut step = lanes;
    while step < len {
        take!(step.min(len - lanes), |sum, lifted| F::join(sum, lifted));
        step += lanes;
    }
    let mut rows = [[none; MOST_GATHERED]; P];
    for lane in 0..count {
        let sum = halve::<T, F, V, P>(&mut sums[lane], used);
        (0..P).for_each(|part| rows[part][lane] = sum[part]);
    }
    let mut total = [none; P];
    for part in 0..P {
        total[part] = join_each::<V, F::Join>(rows[part]);
    }
    total
}
