//! The reductions that give an element: minima and maxima.

use core::cell::Cell;
use core::marker::PhantomData;

use super::executor::Executor;
use super::names::{Max, Min, MinMax};
use super::options::{Initial, SkipNan};
use super::reduction::{reductions, update_outputs};
use crate::element::{
    Arith, Element, Greatest, Least, Monoid, Number, Registers, Skipping, Vector,
};
use crate::reduce::drive::plan::Plan;
use crate::reduce::kernel::fold::{Finish, Fold, Joined};
use crate::reduce::kernel::outputs::store_cast;
use crate::simd::HOSTED;
use crate::simd::packed::Measure;

reductions! {
    Min => T, Element, |_, plan, on| select::<T, Least, T>(Least::identity(), plan, on);
    Max => T, Element, |_, plan, on| select::<T, Greatest, T>(Greatest::identity(), plan, on);
    Initial<Min, T> => T, Total, |op, plan, on| select::<T, Least, T>(op.1.to_wide(), plan, on);
    Initial<Max, T> => T, Total, |op, plan, on| select::<T, Greatest, T>(op.1.to_wide(), plan, on);
    MinMax => [T; 2], Element, |_, plan, on| extremes::<T, Least, Both>(plan, on);
}

reductions! {
    skipping
    SkipNan<Min> => T, Element, |_, plan, on| Min, skipping::<T, Least, 0>(plan, on);
    SkipNan<Max> => T, Element, |_, plan, on| Max, skipping::<T, Greatest, 1>(plan, on);
    SkipNan<MinMax> => [T; 2], Element, |_, plan, on| MinMax, extremes::<T, Skipping<Least>, Both>(plan, on);
    Initial<SkipNan<Min>, T> => T, Total, |op, plan, on| Initial(Min, op.1), {
        select::<T, Skipping<Least>, T>(op.1.to_wide(), plan, on)
    };
    Initial<SkipNan<Max>, T> => T, Total, |op, plan, on| Initial(Max, op.1), {
        select::<T, Skipping<Greatest>, T>(op.1.to_wide(), plan, on)
    };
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
    type Prior = ();

    #[inline(always)]
    fn finish(self, [extreme]: [N; 1], (): ()) -> O {
        O::from_wide(M::join(extreme, self.0).cast_to())
    }

    #[inline(always)]
    fn changes_nothing(self) -> bool {
        size_of::<O>() == size_of::<N>() && !O::Wide::IS_FLOAT && self.0 == M::identity()
    }

    #[inline(always)]
    unsafe fn put<V: Vector<Token: Registers>>(
        self,
        _: V::Token,
        [extremes]: [V; 1],
        to: *mut O,
    ) -> V {
        // SAFETY: passed on from the caller.
        unsafe { store_cast(M::join(extremes, extremes.filled(self.0)), to) };
        extremes
    }
}

/// Writes the extreme of the elements that are not NaN, which is the `I`th of [`Extremes`].
///
/// One extreme is half the work of both, but cannot tell nothing but NaN from the losing infinity. Where there
/// is room for both passes, the second is made only if a result is that infinity.
///
/// # Safety
/// The reduction contract, for elements and outputs of `T`.
#[inline(always)]
unsafe fn skipping<T: Element, M: Monoid, const I: usize>(plan: &mut Plan<'_>, on: Executor) {
    let doubtful = Cell::new(!HOSTED);
    // SAFETY: passed on from the caller, and the first pass writes every output.
    unsafe {
        if const { HOSTED } {
            select::<T, Skipping<M>, T>(M::identity(), plan, on);
            update_outputs(plan, |extreme: T| {
                doubtful.set(doubtful.get() | (extreme.to_wide() == M::identity()));
                extreme
            });
        }
        if doubtful.get() {
            extremes::<T, Skipping<Least>, Only<I>>(plan, on);
        }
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
    const MEASURED: bool = true;

    #[inline(always)]
    fn from_measures(measure: impl Fn(Measure) -> i64) -> [i64; 2] {
        [measure(Measure::Least), !measure(Measure::Greatest)]
    }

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
    type Prior = ();

    #[inline(always)]
    fn finish(self, [least, reversed]: [T::Wide; 2], (): ()) -> K::Of<T> {
        let mut both = [least, reversed.reversed()];
        if T::Wide::IS_FLOAT && both[0] > both[1] {
            both = [f32::NAN.cast_to(); 2];
        }
        K::keep([T::from_wide(both[0]), T::from_wide(both[1])])
    }

    #[inline(always)]
    unsafe fn put<V: Vector<Token: Registers>>(
        self,
        _: V::Token,
        [least, reversed]: [V; 2],
        to: *mut K::Of<T>,
    ) -> V {
        let mut both = [least, reversed.reversed()];
        if T::Wide::IS_FLOAT {
            let [least, greatest] = both;
            both = both.map(|extreme| greatest.where_below(least, least.filled(f32::NAN), extreme));
        }
        // SAFETY: passed on from the caller.
        unsafe { K::store::<V, T>(both, to) };
        least
    }
}

/// Which of a minimum and a maximum is wanted.
trait Keep: Copy + Send + Sync {
    type Of<T: Copy>: Copy;

    fn keep<T: Copy>(both: [T; 2]) -> Self::Of<T>;

    /// # Safety
    /// `to` must be a vector's worth of places.
    unsafe fn store<V: Vector, T: Element>(both: [V; 2], to: *mut Self::Of<T>);
}

#[derive(Clone, Copy)]
struct Both;

impl Keep for Both {
    type Of<T: Copy> = [T; 2];

    #[inline(always)]
    fn keep<T: Copy>(both: [T; 2]) -> [T; 2] {
        both
    }

    #[inline(always)]
    unsafe fn store<V: Vector, T: Element>([least, greatest]: [V; 2], to: *mut [T; 2]) {
        for (half, pairs) in least.zip_lanes(greatest).into_iter().enumerate() {
            // SAFETY: the places are two vectors' worth of `T`s.
            unsafe { store_cast(pairs, to.cast::<T>().add(half * V::LANES)) };
        }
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

    #[inline(always)]
    unsafe fn store<V: Vector, T: Element>(both: [V; 2], to: *mut T) {
        // SAFETY: passed on from the caller.
        unsafe { store_cast(both[I], to) }
    }
}
