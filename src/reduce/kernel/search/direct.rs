//! Searching on bare metal: one output at a time, in typed calls that link only what they use.

use core::marker::PhantomData;

use super::candidate::Candidate;
use super::index::IndexType;
use super::leaves::{least_dense, scan_leaf, search_leaves};
use crate::element::{Element, Monoid, Native, Number, Scalar, Token, Vector};
use crate::nest::{self, Loop, Pointers};
use crate::reduce::drive::plan::Plan;
use crate::reduce::drive::route::Direction;
use crate::reduce::kernel::scan::beats;
use crate::simd::packed::{self, Measure};
use crate::simd::{self, HAS_VECTORS, Kernel, Simd};

/// What [`make_pass`](crate::reduce::drive::make_pass) does for this search.
///
/// # Safety
/// As stated there.
#[inline]
pub unsafe fn walk_directly<T: Element, M: Monoid, I: IndexType>(plan: &mut Plan<'_>) {
    // SAFETY: passed on from the caller.
    unsafe { simd::dispatch(Walk::<T, M, I>(plan, PhantomData)) }
}

/// The same for a plan [for a vector](Plan::vector) whose run still goes upward.
///
/// # Safety
/// As for [`walk_directly`], with such a plan.
#[inline(always)]
pub unsafe fn walk_vector<T: Element, M: Monoid, I: IndexType>(plan: &mut Plan<'_>) {
    let [src, dst] = plan.first;
    // SAFETY: the run is all the elements, and `dst` the one output.
    unsafe { I::write(dst, scan_dense::<T, M>([src, plan.origin], plan.run).position) }
}

/// Where extremes are fast, they pick the one piece of the run that is searched.
///
/// # Safety
/// `run` must reach adjacent readable elements from `start`, upward.
#[inline(always)]
unsafe fn scan_dense<T: Element, M: Monoid>(
    start: Pointers<2>,
    run: Loop<2>,
) -> Candidate<T::Wide> {
    const PIECE: usize = 128;
    let size = size_of::<T>().cast_signed();
    // SAFETY: the pieces are parts of the run, and none is empty.
    unsafe {
        if const { packed::suits::<T>() } {
            let (mut value, mut chosen, mut done) = (M::identity::<T::Wide>(), 0, 0);
            while done != run.len {
                let len = run.len.wrapping_sub(done).min(PIECE);
                let extreme =
                    packed::along(Measure::joining::<M>(), start[0].cast::<T>().add(done), len)
                        .cast_to();
                if beats::<T::Wide, M>(extreme, value) {
                    (value, chosen) = (extreme, done);
                }
                done = done.wrapping_add(len);
            }
            // The extreme is there.
            while start[0].cast::<T>().add(chosen).read().to_wide() != value {
                chosen = chosen.wrapping_add(1);
            }
            return Candidate { value, position: run.moved(start, chosen)[1].addr() };
        }
        scan_leaf::<T, M>(start, run, size)
    }
}

/// Running it needs what [`walk_directly`] does.
struct Walk<'a, 'b, T, M, I>(&'a mut Plan<'b>, PhantomData<(T, M, I)>);

impl<T: Element, M: Monoid, I: IndexType> Kernel for Walk<'_, '_, T, M, I> {
    #[inline(always)]
    unsafe fn scalar(self) {
        let (plan, size) = (self.0, size_of::<T>().cast_signed());
        // SAFETY: passed on from the caller. The stride is the run's, and as a constant it is faster.
        unsafe {
            if !HAS_VECTORS && plan.run.step[0] == size && plan.run.len >= least_dense::<T::Wide>(1)
            {
                Scalar.enter(|| {
                    write_each::<T, M, I>(plan, |start, run| scan_dense::<T, M>(start, run))
                });
            } else {
                walk_strided::<T, M, I>(plan);
            }
        }
    }

    #[inline(always)]
    unsafe fn vector<S: Simd>(self, isa: S) {
        let (plan, lanes) = (self.0, <T::Wide as Native>::In::<S>::LANES);
        let dense = Direction::of(plan.run.step[0], size_of::<T>()).is_some();
        // SAFETY: passed on from the caller, and the vector kernel gets only the runs that it can take.
        unsafe {
            if !dense || plan.run.len < least_dense::<T::Wide>(lanes) {
                return walk_strided::<T, M, I>(plan);
            }
            isa.enter(
                #[inline(always)]
                move || {
                    write_each::<T, M, I>(
                        plan,
                        #[inline(always)]
                        |start, run| {
                            search_leaves::<T, M, <T::Wide as Native>::In<S>, 1>(isa, [start], run)
                                [0]
                        },
                    );
                },
            );
        }
    }
}

/// # Safety
/// As for [`walk_directly`].
#[inline(never)]
unsafe fn walk_strided<T: Element, M: Monoid, I: IndexType>(plan: &mut Plan<'_>) {
    // SAFETY: passed on from the caller.
    unsafe { write_each::<T, M, I>(plan, |start, run| scan_leaf::<T, M>(start, run, run.step[0])) }
}

/// # Safety
/// As for [`walk_directly`]. `search` is given each run.
#[inline(always)]
unsafe fn write_each<T: Element, M: Monoid, I: IndexType>(
    plan: &mut Plan<'_>,
    search: impl Fn(Pointers<2>, Loop<2>) -> Candidate<T::Wide>,
) {
    let (run, mut at) = (plan.run, plan.first);
    loop {
        let mut start = [at[0], plan.origin];
        let mut best = Candidate { value: M::identity(), position: usize::MAX };
        loop {
            best = best.best::<M>(search(start, run));
            if !nest::advance(plan.outer, &mut start) {
                break;
            }
        }
        // SAFETY: `kept` reaches the outputs.
        unsafe { I::write(at[1], best.position) };
        if !nest::advance(plan.kept, &mut at) {
            return;
        }
    }
}
