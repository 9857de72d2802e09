//! The reductions that give an element: minima, maxima, and their forms for `bool`.

use core::marker::PhantomData;

use super::executor::Executor;
use super::names::{All, Any, Max, Min, MinMax};
use super::options::{Initial, SkipNan};
use super::reduction::reductions;
use crate::element::{Arith, Element, Greatest, Least, Monoid, Number, Skipping};
use crate::reduce::drive::plan::Plan;
use crate::reduce::kernel::fold::{Finish, Fold, Joined};

reductions! {
    Min => T, Element, |_, plan, on| select::<T, Least, T>(Least::identity(), plan, on);
    Max => T, Element, |_, plan, on| select::<T, Greatest, T>(Greatest::identity(), plan, on);
    Initial<Min, T> => T, Total, |op, plan, on| select::<T, Least, T>(op.1.to_wide(), plan, on);
    Initial<Max, T> => T, Total, |op, plan, on| select::<T, Greatest, T>(op.1.to_wide(), plan, on);
    MinMax => [T; 2], Element, |_, plan, on| extremes::<T, Least, Both>(plan, on);
}

reductions! {
    skipping
    SkipNan<Min> => T, Element, |_, plan, on| Min, extremes::<T, Skipping<Least>, Only<0>>(plan, on);
    SkipNan<Max> => T, Element, |_, plan, on| Max, extremes::<T, Skipping<Least>, Only<1>>(plan, on);
    SkipNan<MinMax> => [T; 2], Element, |_, plan, on| MinMax, extremes::<T, Skipping<Least>, Both>(plan, on);
    Initial<SkipNan<Min>, T> => T, Total, |op, plan, on| Initial(Min, op.1), {
        select::<T, Skipping<Least>, T>(op.1.to_wide(), plan, on)
    };
    Initial<SkipNan<Max>, T> => T, Total, |op, plan, on| Initial(Max, op.1), {
        select::<T, Skipping<Greatest>, T>(op.1.to_wide(), plan, on)
    };
}

// A `bool` is a byte of 0 or 1, and so is the least or the greatest of several.
reductions! {
    bool
    Min => Element, |_, plan, on| select::<u8, Least, u8>(1, plan, on);
    Max => Element, |_, plan, on| select::<u8, Greatest, u8>(0, plan, on);
    All => Total, |_, plan, on| select::<u8, Least, u8>(1, plan, on);
    Any => Total, |_, plan, on| select::<u8, Greatest, u8>(0, plan, on);
    Initial<Min, bool> => Total, |op, plan, on| select::<u8, Least, u8>(op.1.into(), plan, on);
    Initial<Max, bool> => Total, |op, plan, on| select::<u8, Greatest, u8>(op.1.into(), plan, on);
}

/// Writes the extreme of the elements and `initial`.
///
/// # Safety
/// The reduction contract, for elements of `T` and outputs of `O`.
#[inline(always)]
pub unsafe fn select<T: Element, M: Monoid, O: Element>(
    initial: T::Wide,
    plan: &mut Plan<'_>,
    on: Executor,
) {
    // SAFETY: passed on from the caller.
    unsafe {
        on.fold::<Joined<T, M, T::Wide, T::Wide>, 1>(Select::<_, M, O>(initial, PhantomData), plan)
    }
}

#[derive(Clone, Copy)]
struct Select<N, M, O>(N, PhantomData<(M, O)>);

impl<N: Number, M: Monoid, O: Element> Finish<1> for Select<N, M, O> {
    type Total = N;
    type Output = O;

    #[inline(always)]
    fn finish(self, [extreme]: [N; 1], _: N) -> O {
        O::from_wide(M::join(extreme, self.0).cast_to())
    }
}

/// # Safety
/// The reduction contract, for elements of `T` and outputs of what `K` keeps.
#[inline(always)]
unsafe fn extremes<T: Element, M: Monoid, K: Keep>(plan: &mut Plan<'_>, on: Executor) {
    // SAFETY: passed on from the caller.
    unsafe { on.fold::<Extremes<T, M>, 2>(Kept::<T, K>(PhantomData), plan) }
}

/// Both extremes: the least element, and the least in the reversed order. Keeping both also tells
/// when every element was skipped, since only then is the minimum above the maximum.
struct Extremes<T, M>(PhantomData<(T, M)>);

impl<T: Element, M: Monoid> Fold<2> for Extremes<T, M> {
    type Element = T;
    type Lane = T::Wide;
    type Subtotal = T::Wide;
    type Join = M;

    #[inline(always)]
    fn lift<A: Arith>(element: A, _: A) -> [A; 2] {
        [M::admit::<T::Wide, A>(element), M::admit::<T::Wide, A>(element.reversed())]
    }
}

#[derive(Clone, Copy)]
struct Kept<T, K>(PhantomData<(T, K)>);

impl<T: Element, K: Keep> Finish<2> for Kept<T, K> {
    type Total = T::Wide;
    type Output = K::Of<T>;

    #[inline(always)]
    fn finish(self, [least, reversed]: [T::Wide; 2], _: T::Wide) -> K::Of<T> {
        let mut both = [least, reversed.reversed()];
        if T::Wide::IS_FLOAT && both[0] > both[1] {
            both = [f32::NAN.cast_to(); 2];
        }
        K::keep([T::from_wide(both[0]), T::from_wide(both[1])])
    }
}

/// Which of a minimum and a maximum is wanted.
trait Keep: Copy + Send + Sync {
    type Of<T: Copy>: Copy;

    fn keep<T: Copy>(both: [T; 2]) -> Self::Of<T>;
}

#[derive(Clone, Copy)]
struct Both;

impl Keep for Both {
    type Of<T: Copy> = [T; 2];

    #[inline(always)]
    fn keep<T: Copy>(both: [T; 2]) -> [T; 2] {
        both
    }
}

#[derive(Clone, Copy)]
struct Only<const I: usize>;

impl<const I: usize> Keep for Only<I> {
    type Of<T: Copy> = T;

    #[inline(always)]
    fn keep<T: Copy>(both: [T; 2]) -> T {
        both[I]
    }
}
