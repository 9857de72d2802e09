//! The reductions that give an element: minima, maxima, and their forms for `bool`.

use core::marker::PhantomData;

use super::fold::Fold;
use super::ops::{All, Any, Max, Min, MinMax};
use super::options::{Initial, SkipNan};
use super::run::{Executor, reductions};
use crate::element::{Arith, Element, Greatest, Least, Monoid, Number, Skipping};

reductions! {
    Min => T, Element, |_, plan, on| on.fold(Select::<T, Least, T>::new(), plan);
    Max => T, Element, |_, plan, on| on.fold(Select::<T, Greatest, T>::new(), plan);
    Initial<Min, T> => T, Total, |op, plan, on| on.fold(Select::<T, Least, T>::from(op.1), plan);
    Initial<Max, T> => T, Total, |op, plan, on| on.fold(Select::<T, Greatest, T>::from(op.1), plan);
    MinMax => [T; 2], Element, |_, plan, on| on.fold::<T, _, 2>(Extremes::<Least, Both>(PhantomData), plan);
}

reductions! {
    skipping
    SkipNan<Min> => T, Element, |_, plan, on| Min, {
        on.fold::<T, _, 2>(Extremes::<Skipping<Least>, Only<0>>(PhantomData), plan)
    };
    SkipNan<Max> => T, Element, |_, plan, on| Max, {
        on.fold::<T, _, 2>(Extremes::<Skipping<Least>, Only<1>>(PhantomData), plan)
    };
    SkipNan<MinMax> => [T; 2], Element, |_, plan, on| MinMax, {
        on.fold::<T, _, 2>(Extremes::<Skipping<Least>, Both>(PhantomData), plan)
    };
    Initial<SkipNan<Min>, T> => T, Total, |op, plan, on| Initial(Min, op.1), {
        on.fold(Select::<T, Skipping<Least>, T>::from(op.1), plan)
    };
    Initial<SkipNan<Max>, T> => T, Total, |op, plan, on| Initial(Max, op.1), {
        on.fold(Select::<T, Skipping<Greatest>, T>::from(op.1), plan)
    };
}

// A `bool` is a byte of 0 or 1, and so is the least or the greatest of several.
reductions! {
    bool
    Min => Element, |_| Select::<u8, Least, u8>::from(1);
    Max => Element, |_| Select::<u8, Greatest, u8>::from(0);
    All => Total, |_| Select::<u8, Least, u8>::from(1);
    Any => Total, |_| Select::<u8, Greatest, u8>::from(0);
    Initial<Min, bool> => Total, |op| Select::<u8, Least, u8>::from(op.1.into());
    Initial<Max, bool> => Total, |op| Select::<u8, Greatest, u8>::from(op.1.into());
}

/// The extreme of the elements and an initial value, as an `O`.
#[derive(Clone, Copy)]
pub struct Select<T: Element, M, O>(T::Wide, PhantomData<(M, O)>);

impl<T: Element, M: Monoid, O> Select<T, M, O> {
    /// With no initial value.
    #[inline]
    pub fn new() -> Self {
        Self(M::identity(), PhantomData)
    }

    #[inline]
    fn from(initial: T) -> Self {
        Self(initial.to_wide(), PhantomData)
    }
}

impl<T: Element, M: Monoid, O: Element> Fold<T, 1> for Select<T, M, O> {
    type Lane = T::Wide;
    type Total = T::Wide;
    type Output = O;
    type Join = M;
    const SCANS: bool = true;

    #[inline(always)]
    fn finish(self, [extreme]: [T::Wide; 1], _: T::Wide) -> O {
        O::from_wide(M::join(extreme, self.0).cast_to())
    }
}

/// Both extremes: the least element, and the least in the reversed order. Keeping both also tells
/// when every element was skipped, since only then is the minimum above the maximum.
#[derive(Clone, Copy)]
struct Extremes<M, K>(PhantomData<(M, K)>);

impl<T: Element, M: Monoid, K: Keep> Fold<T, 2> for Extremes<M, K> {
    type Lane = T::Wide;
    type Total = T::Wide;
    type Output = K::Of<T>;
    type Join = M;

    #[inline(always)]
    fn lift<A: Arith>(element: A, _: A) -> [A; 2] {
        [M::admit::<T::Wide, A>(element), M::admit::<T::Wide, A>(element.reversed())]
    }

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
