//! Finding the position of an extreme: a kernel for each route.

use core::marker::PhantomData;

use super::brief::{Batch, Brief, MOST_GATHERED, join_each};
use super::dispatch::{self, Kernels};
use super::index::IndexType;
use super::plan::{LONG_RUN, Plan};
use super::route::Needs;
use super::scan::{beats, first_extreme};
use super::{arg_across, arg_along};
use crate::element::{
    Element, Least, Loose, Monoid, Native, Number, Registers, Scalar, Token, Vector,
};
use crate::nest::{self, Loop};

/// A shorter run is faster to search beside others than by itself.
const LONG_SEARCH: usize = 128;

/// How many indices a lane of `T` can count exactly. Indices share the elements' lanes.
pub const fn countable<T>() -> usize {
    match size_of::<T>() {
        1 => 128,
        2 => 1 << 15,
        _ => 1 << 23,
    }
}

/// An element and its position.
#[derive(Clone, Copy)]
pub struct Candidate<T> {
    pub value: T,
    pub position: usize,
}

impl<T: Number> Candidate<T> {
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
/// The reduction contract, for elements of `T`, outputs of `I` and a count above 0.
#[inline]
pub unsafe fn run<T: Element, M: Monoid, I: IndexType>(plan: &mut Plan<'_>) {
    // SAFETY: passed on from the caller.
    unsafe { dispatch::run::<T>(Search::<M, I>(PhantomData), plan) }
}

#[derive(Clone, Copy)]
struct Search<M, I>(PhantomData<(M, I)>);

impl<T: Element, M: Monoid, I: IndexType> Kernels<T> for Search<M, I> {
    #[inline(always)]
    fn needs(plan: &Plan<'_>, lanes: usize) -> Needs {
        let brief = plan.outer.is_empty() && plan.run.len <= countable::<T::Wide>();
        let along = [arg_along::group_len::<T::Wide>(lanes).max(LONG_RUN), LONG_SEARCH];
        Needs { size: size_of::<T>(), lanes, ordered: false, along, brief }
    }

    #[inline(always)]
    unsafe fn along<S: Registers>(self, isa: S, plan: &mut Plan<'_>) {
        // SAFETY: passed on from the caller. The route gives adjacent elements, and `needs` has asked
        // for a group of them. So a run that goes upward has the stride of one element.
        unsafe {
            if const { <T::Wide as Native>::In::<S>::LANES > 1 } {
                arg_along::run::<T, M, I, <T::Wide as Native>::In<S>>(isa, plan);
            } else if plan.run.step[0] > 0 {
                Scalar.enter(|| scanned::<T, M, I>(plan, size_of::<T>().cast_signed()));
            } else {
                strided::<T, M, I>(plan);
            }
        }
    }

    #[inline(always)]
    unsafe fn across<S: Registers>(self, isa: S, plan: &mut Plan<'_>, lanes: usize) -> bool {
        // SAFETY: passed on from the caller.
        unsafe { arg_across::run::<T, M, I, S>(isa, plan, lanes) }
    }

    #[inline(always)]
    unsafe fn single(self, plan: &mut Plan<'_>) {
        // SAFETY: passed on from the caller.
        unsafe { strided::<T, M, I>(plan) }
    }
}

impl<T: Element, M: Monoid, I: IndexType> Brief<T> for Search<M, I> {
    type Lane = T::Wide;

    /// There is one run, so its steps are the positions.
    #[inline(always)]
    unsafe fn reduce<V: Vector<Lane = T::Wide>, const ADJACENT: bool>(
        self,
        batch: Batch<'_, T, V, ADJACENT>,
        run: Loop<2>,
        _: &mut [Loop<2>],
    ) -> V {
        // SAFETY: passed on from the caller, and the outputs are `I`s.
        unsafe {
            let dense = run.step[0] == size_of::<T>().cast_signed() && run.len >= V::LANES;
            let found = if !ADJACENT && dense {
                by_rows::<T, M, V, ADJACENT>(&batch, run.len)
            } else {
                None
            };
            let found = match found {
                Some(found) => found,
                None => by_steps::<T, M, V, ADJACENT>(&batch, run),
            };
            batch.each_output([found], size_of::<I>(), |[found], dst| {
                I::write(dst, found.to_index())
            });
            found
        }
    }
}

/// Searches the batch's runs with a lane for each.
///
/// # Safety
/// `run` must be the batch's, and [`countable`].
#[inline(always)]
unsafe fn by_steps<T: Element, M: Monoid, V: Vector<Lane = T::Wide>, const ADJACENT: bool>(
    batch: &Batch<'_, T, V, ADJACENT>,
    run: Loop<2>,
) -> V {
    let splat = |value| V::splat(batch.token, value);
    let (mut best, mut at) = (splat(M::identity()), batch.first[0]);
    let (mut found, mut position) = (splat(0u8.cast_to()), splat(0u8.cast_to()));
    for _ in 0..run.len {
        // SAFETY: the step is one of the run's.
        let new = M::admit::<T::Wide, V>(unsafe { batch.load(at) });
        [best, found] = V::leader::<M>([best, found], [new, position]);
        (position, at) =
            (position.plus(splat(Number::TIMES_IDENTITY)), at.wrapping_offset(run.step[0]));
    }
    found
}

/// Searches the batch's runs with vectors along them: for the extremes, and then for where those
/// are. Gives `None` if there is a NaN.
///
/// # Safety
/// The runs must be `len` adjacent elements upward, which is [`countable`] and fills a vector.
#[inline(always)]
unsafe fn by_rows<T: Element, M: Monoid, V: Vector<Lane = T::Wide>, const ADJACENT: bool>(
    batch: &Batch<'_, T, V, ADJACENT>,
    len: usize,
) -> Option<V> {
    let splat = |value| V::splat(batch.token, value);
    let steps = (0..len.div_ceil(V::LANES)).map(|vector| (vector * V::LANES).min(len - V::LANES));
    let at = |step: usize| batch.first[0].wrapping_add(step * size_of::<T>());
    // SAFETY: a vector from each of the steps lies within each run.
    let load = |lane, step| M::admit::<T::Wide, V>(unsafe { batch.load_along(lane, at(step)) });
    let (mut rows, mut poison) = ([splat(M::identity()); MOST_GATHERED], splat(0u8.cast_to()));
    for step in steps.clone() {
        for lane in (0..V::LANES / 2).map(|pair| 2 * pair % MOST_GATHERED) {
            let (a, b) = (load(lane, step), load(lane + 1, step));
            poison = poison.poisoned_by(a, b);
            rows[lane] = Loose::<M>::join(rows[lane], a);
            rows[lane + 1] = Loose::<M>::join(rows[lane + 1], b);
        }
    }
    if poison.has_nan() {
        return None;
    }
    let extremes = join_each::<V, Loose<M>>(rows).to_lanes();

    let mut rows = [splat(Number::GREATEST); MOST_GATHERED];
    let numbers = V::from_lanes(batch.token, |lane| (lane as i32).cast_to::<T::Wide>());
    for step in steps.rev() {
        let positions = numbers.plus(splat((step as i32).cast_to()));
        for lane in 0..V::LANES.min(MOST_GATHERED) {
            let elements = load(lane, step);
            rows[lane] = elements.where_passed::<M>(splat(extremes[lane]), rows[lane], positions);
        }
    }
    Some(join_each::<V, Loose<Least>>(rows))
}

/// # Safety
/// As for [`run`].
#[inline(never)]
unsafe fn strided<T: Element, M: Monoid, I: IndexType>(plan: &mut Plan<'_>) {
    // SAFETY: passed on from the caller.
    unsafe { scanned::<T, M, I>(plan, plan.run.step[0]) }
}

/// # Safety
/// As for [`run`], where `stride` is the run's.
#[inline(always)]
unsafe fn scanned<T: Element, M: Monoid, I: IndexType>(plan: &mut Plan<'_>, stride: isize) {
    let (run, mut at) = (plan.run, plan.first);
    loop {
        let mut start = [at[0], plan.origin];
        let mut best = Candidate { value: M::identity(), position: usize::MAX };
        loop {
            // SAFETY: this is one of the output's runs.
            let (value, step) = unsafe { first_extreme::<T, M>(start[0].cast(), run.len, stride) };
            best = best.best::<M>(Candidate { value, position: run.moved(start, step)[1].addr() });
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
