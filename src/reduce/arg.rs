//! Finding the position of an extreme, one output at a time.

use core::marker::PhantomData;

use super::ops::Select;
use super::plan::{Plan, Route};
use super::scan::{beats, first_extreme};
use super::{along, arg_across};
use crate::element::{Element, Monoid, Registers, Scalar, Vector};
use crate::nest::{self, Loop};
use crate::simd::{self, HOSTED, Kernel, Simd};

/// The vectors in a chunk, at least and at most. Each chunk costs a join of lanes, and the best one
/// is read again.
const CHUNK_VECTORS: (usize, usize) = (32, 256);

/// An element and its position.
#[derive(Clone, Copy)]
pub struct Candidate<T> {
    pub value: T,
    pub position: usize,
}

impl<T: Element> Candidate<T> {
    /// The more extreme of the two, or the earlier if they tie.
    #[inline(always)]
    pub fn best<M: Monoid>(self, other: Self) -> Self {
        let (early, late) =
            if self.position < other.position { (self, other) } else { (other, self) };
        if beats::<T, M>(late.value, early.value) && !early.value.is_unordered() {
            late
        } else {
            early
        }
    }
}

/// Writes every output of `plan`.
///
/// # Safety
/// The reduction contract, for elements of `T`, outputs of `usize` and a count above 0.
#[inline]
pub unsafe fn run<T: Element, M: Monoid>(plan: &mut Plan<'_>) {
    // SAFETY: passed on from the caller.
    unsafe { simd::dispatch(Job::<T, M> { plan, kind: PhantomData }) }
}

/// Running it needs what [`run`] does.
struct Job<'a, 'b, T, M> {
    plan: &'a mut Plan<'b>,
    kind: PhantomData<(T, M)>,
}

impl<T: Element, M: Monoid> Job<'_, '_, T, M> {
    #[inline(always)]
    unsafe fn run<S: Registers>(self, isa: S) {
        let (plan, vector) = (self.plan, T::In::<S>::LANES);
        // SAFETY: the caller vouches for the plan, and `route` for what each kernel asks besides.
        unsafe {
            match plan.route(size_of::<T>(), vector, false) {
                Route::Along if vector > 1 || plan.run.step[0] > 0 => {
                    return isa.enter(
                        #[inline(always)]
                        move || outputs::<T, M, T::In<S>>(isa, plan, size_of::<T>().cast_signed()),
                    );
                }
                route @ (Route::Across | Route::Interleaved) if HOSTED => {
                    let lanes = if route == Route::Across { 1 } else { vector };
                    if arg_across::run::<T, M, S>(isa, plan, lanes) {
                        return;
                    }
                }
                _ => {}
            }
            strided::<T, M>(plan);
        }
    }
}

impl<T: Element, M: Monoid> Kernel for Job<'_, '_, T, M> {
    #[inline]
    unsafe fn scalar(self) {
        // SAFETY: passed on from the caller.
        unsafe { self.run(Scalar) }
    }

    #[inline]
    unsafe fn vector<S: Simd>(self, simd: S) {
        // SAFETY: passed on from the caller.
        unsafe { self.run(simd) }
    }
}

/// # Safety
/// As for [`run`].
#[inline(never)]
unsafe fn strided<T: Element, M: Monoid>(plan: &mut Plan<'_>) {
    // SAFETY: passed on from the caller; a scalar suits any run.
    unsafe { outputs::<T, M, T>(Scalar, plan, plan.run.step[0]) }
}

/// # Safety
/// As for [`run`]. If `V` is a scalar, `stride` is the run's; otherwise the route is `Along`.
#[inline(always)]
unsafe fn outputs<T: Element, M: Monoid, V: Vector<Lane = T>>(
    token: V::Token,
    plan: &mut Plan<'_>,
    stride: isize,
) {
    let (run, mut at) = (plan.run, plan.first);
    loop {
        let mut start = [at[0], plan.origin];
        let mut best = Candidate { value: M::identity(), position: usize::MAX };
        loop {
            // SAFETY: this is one of the output's runs, and `Along` has at least 32 elements.
            let (value, step) = unsafe {
                if V::LANES > 1 {
                    search::<T, M, V>(token, start[0], run)
                } else {
                    first_extreme::<T, M>(start[0].cast(), run.len, stride)
                }
            };
            best = best.best::<M>(Candidate { value, position: run.moved(start, step)[1].addr() });
            if !nest::advance(plan.outer, &mut start) {
                break;
            }
        }
        // SAFETY: `kept` reaches the outputs.
        unsafe { at[1].cast::<usize>().write(best.position) };
        if !nest::advance(plan.kept, &mut at) {
            return;
        }
    }
}

/// [`first_extreme`] with vectors: it finds the chunk that holds the extreme, then the extreme in that.
///
/// # Safety
/// `run` must reach at least `V::LANES` adjacent elements from `first`, upward or downward.
#[inline(always)]
unsafe fn search<T: Element, M: Monoid, V: Vector<Lane = T>>(
    token: V::Token,
    first: *const u8,
    run: Loop<2>,
) -> (T, usize) {
    let (first, forward) = (first.cast::<T>(), run.step[0] > 0);
    // The lowest address of `len` steps of the run.
    let base = |step: usize, len: usize| {
        if forward { first.wrapping_add(step) } else { first.wrapping_sub(step + len - 1) }
    };
    let chunk =
        (run.len / 8 / V::LANES).next_power_of_two().max(CHUNK_VECTORS.0).min(CHUNK_VECTORS.1)
            * V::LANES;
    let size = size_of::<T>().cast_signed();

    let (mut best, mut from, mut step) = (M::identity::<T>(), 0, 0);
    while step < run.len && !best.is_unordered() {
        let len = chunk.min(run.len - step);
        // SAFETY: these are `len` adjacent elements of the run.
        let [value] = unsafe {
            along::leaf::<T, Select<M>, V, 1>(
                token,
                best,
                base(step, len).cast(),
                len,
                size,
                V::LANES,
            )
        };
        (best, from) = core::hint::select_unpredictable(
            beats::<T, M>(value, best),
            (value, step),
            (best, from),
        );
        step += len;
    }

    let (wanted, last) = (V::splat(token, best), run.len - V::LANES);
    let all = u32::MAX >> (32 - V::LANES);
    loop {
        let step = from.min(last);
        // SAFETY: these are `V::LANES` adjacent elements of the run.
        let vector = unsafe { V::load_lanes(token, base(step, V::LANES)) };
        let found = if best.is_unordered() {
            vector.equal_lanes(vector) ^ all
        } else {
            vector.equal_lanes(wanted)
        };
        if found != 0 || step == last {
            let lane = if forward {
                found.trailing_zeros()
            } else {
                found.leading_zeros() - all.leading_zeros()
            };
            return (best, step + lane as usize);
        }
        from += V::LANES;
    }
}
