//! Finding the position of an extreme, one output at a time.

use core::marker::PhantomData;

use super::arg_across;
use super::fold::GROUP;
use super::plan::{Plan, Route};
use super::scan::{beats, first_extreme};
use crate::element::{Element, Least, Loose, Monoid, Number, Registers, Scalar, Vector};
use crate::nest::{self, Loop};
use crate::simd::{self, HAS_VECTORS, HOSTED, Kernel, LINE, Simd, prefetch};

/// A shorter run is faster to transpose than to search by itself.
const LONG_SEARCH: usize = 96;
/// How far ahead a search asks for memory. Half as far was a fifth slower from L3.
const LOOKAHEAD: usize = 4096;
/// Less than this is likely to be in L2, where asking ahead only costs.
const UNCACHED: usize = 512 * 1024;

/// How many indices a lane of `T` can count exactly. Indices share the elements' lanes.
pub const fn countable<T>() -> usize {
    match size_of::<T>() {
        1 => 128,
        2 => 1 << 15,
        _ => 1 << 24,
    }
}

/// An index from such a lane. It is small enough for the cast that vectorises best.
#[inline(always)]
pub fn to_index<T: Element>(lane: T) -> usize {
    lane.cast_to::<i32>() as usize
}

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
            match plan.route(size_of::<T>(), vector, false, LONG_SEARCH) {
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
        unsafe { if HAS_VECTORS { strided::<T, M>(self.plan) } else { self.run(Scalar) } }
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
    let ahead = if V::LANES > 1 { lookahead(plan, size_of::<T>()) } else { 0 };
    loop {
        let mut start = [at[0], plan.origin];
        let mut best = Candidate { value: M::identity(), position: usize::MAX };
        loop {
            // SAFETY: this is one of the output's runs, and `Along` has at least 32 elements.
            let (value, step) = unsafe {
                if V::LANES > 1 {
                    search::<T, M, V>(token, start[0].cast(), run, ahead)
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

/// The bytes from an element to one that a search will read about [`LOOKAHEAD`] bytes later, or 0.
#[inline(always)]
fn lookahead(plan: &Plan<'_>, size: usize) -> isize {
    let bytes = plan.run.len * size;
    match plan.outer.first().or(plan.kept.first()) {
        _ if plan.count * nest::count(plan.kept) * size < UNCACHED => 0,
        Some(next) if bytes < 4 * LOOKAHEAD => {
            next.step[0].wrapping_mul(LOOKAHEAD.div_ceil(bytes.max(1)).cast_signed())
        }
        _ => LOOKAHEAD.cast_signed() * plan.run.step[0].signum(),
    }
}

/// [`first_extreme`] with vectors. Each lane remembers the group of vectors in which it first met
/// its extreme, so only one group is read twice.
///
/// # Safety
/// `run` must reach at least `V::LANES` adjacent elements from `first`, upward or downward.
#[inline(always)]
unsafe fn search<T: Element, M: Monoid, V: Vector<Lane = T>>(
    token: V::Token,
    first: *const T,
    run: Loop<2>,
    ahead: isize,
) -> (T, usize) {
    let (forward, group) = (run.step[0] > 0, GROUP * V::LANES);
    // The lowest address of `len` steps of the run.
    let base = |step: usize, len: usize| {
        if forward { first.wrapping_add(step) } else { first.wrapping_sub(step + len - 1) }
    };
    let (zero, one, last) =
        (V::splat(token, 0u8.cast_to()), V::splat(token, T::TIMES_IDENTITY), run.len - V::LANES);

    // The extreme so far first appears in the group that starts at `from`.
    let (mut best, mut from) = (M::identity::<T>(), 0);
    let mut step = 0;
    while step < run.len {
        let start = step;
        let end = run.len.min(start.saturating_add((countable::<T>() - 1) * group));
        let (mut leaders, mut groups, mut number, mut poison) =
            (V::splat(token, M::identity()), zero, zero, zero);
        while step < end {
            let mut vectors = [zero; GROUP];
            // SAFETY: a whole group is loaded only if it lies within the run. In the last one, each
            // vector is moved back as far as it must be.
            unsafe {
                if step + group <= end {
                    let at = base(step, group);
                    for line in 0..if ahead == 0 { 0 } else { GROUP * size_of::<V>() / LINE } {
                        prefetch(
                            at.wrapping_byte_offset(ahead).wrapping_byte_add(line * LINE).cast(),
                        );
                    }
                    for (i, vector) in vectors.iter_mut().enumerate() {
                        *vector = V::load_lanes(token, at.add(i * V::LANES));
                    }
                } else {
                    for (i, vector) in vectors.iter_mut().enumerate() {
                        *vector =
                            V::load_lanes(token, base((step + i * V::LANES).min(last), V::LANES));
                    }
                }
            }
            for half in [4, 2, 1] {
                for low in 0..half {
                    if half == GROUP / 2 {
                        poison = poison.poisoned_by(vectors[low], vectors[low + half]);
                    }
                    vectors[low] = Loose::<M>::join(vectors[low], vectors[low + half]);
                }
            }
            let new = Loose::<M>::join(leaders, vectors[0]);
            (leaders, groups) = (new, leaders.where_replaced(new, number, groups));
            (number, step) = (number.plus(one), step + group);
        }
        if poison.equal_lanes(poison).count_ones() as usize != V::LANES {
            // SAFETY: these are the run's elements from `start` on. None before them is NaN.
            let (nan, index) =
                unsafe { first_extreme::<T, M>(base(start, 1), run.len - start, run.step[0]) };
            return (nan, start + index);
        }
        let value = leaders.fold_lanes::<Loose<M>>();
        if beats::<T, M>(value, best) {
            let candidates = leaders.where_replaced(
                V::splat(token, value),
                V::splat(token, T::GREATEST),
                groups,
            );
            (best, from) =
                (value, start + to_index(candidates.fold_lanes::<Loose<Least>>()) * group);
        }
    }

    loop {
        let step = from.min(last);
        // SAFETY: these are `V::LANES` adjacent elements of the run.
        let found = unsafe { V::load_lanes(token, base(step, V::LANES)) }
            .equal_lanes(V::splat(token, best));
        if found != 0 || step == last {
            let lane = if forward {
                found.trailing_zeros() as usize
            } else {
                found.leading_zeros() as usize + V::LANES - 32
            };
            return (best, step + lane);
        }
        from += V::LANES;
    }
}
