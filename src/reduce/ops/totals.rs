//! Sums and products.

use super::executor::Executor;
use super::names::{Prod, Sum};
use super::options::{Initial, SkipNan};
use super::reduction::reductions;
use crate::element::{
    Arith, Element, Ieee, Monoid, Number, Plus, Real, Registers, Skipping, Times, Vector,
};
use crate::reduce::drive::plan::Plan;
use crate::reduce::kernel::fold::{Checked, Finish, Formula, Joined, put_by_lanes};
use crate::reduce::kernel::outputs::store_cast;
use crate::reduce::redo::product;
use crate::reduce::redo::scaled::{self, Scaled, Term};
use crate::reduce::redo::tally::Walk;
use crate::simd::{HOSTED, barrier};

reductions! {
    Sum => T::Sum, Total, |_, plan, on| sum::<T, Plus>(zero(plan), plan, on);
    Prod => T::Sum, Total, |_, plan, on| product::<T, Times>(Times::identity(), plan, on);
    Initial<Sum, T::Sum> => T::Sum, Total, |op, plan, on| sum::<T, Plus>(op.1, plan, on);
    Initial<Prod, T::Sum> => T::Sum, Total, |op, plan, on| product::<T, Times>(op.1, plan, on);
}

reductions! {
    skipping
    SkipNan<Sum> => T::Sum, Total, |_, plan, on| Sum, {
        sum::<T, Skipping<Plus>>(0u8.cast_to(), plan, on)
    };
    SkipNan<Prod> => T::Sum, Total, |_, plan, on| Prod, {
        product::<T, Skipping<Times>>(Times::identity(), plan, on)
    };
    Initial<SkipNan<Sum>, T::Sum> => T::Sum, Total, |op, plan, on| Initial(Sum, op.1), {
        sum::<T, Skipping<Plus>>(op.1, plan, on)
    };
    Initial<SkipNan<Prod>, T::Sum> => T::Sum, Total, |op, plan, on| Initial(Prod, op.1), {
        product::<T, Skipping<Times>>(op.1, plan, on)
    };
}

/// What a sum starts from: +0, unless no axis is reduced and each element is to be kept as it is.
#[inline]
pub fn zero<N: Number>(plan: &Plan<'_>) -> N {
    if plan.reduces { 0u8.cast_to() } else { N::PLUS_IDENTITY }
}

/// # Safety
/// As for [`Passes::make_passes`](super::reduction::Passes::make_passes), with outputs of `T::Sum`.
#[inline(always)]
unsafe fn sum<T: Element, M: Monoid>(initial: T::Sum, plan: &mut Plan<'_>, on: Executor) {
    // SAFETY: passed on from the caller. The fold writes the outputs, and a float's sum type is its
    // real type.
    unsafe {
        if const { T::Wide::IS_FLOAT && HOSTED } {
            on.fold::<Joined<T, M, T::Partial, T::Sum>, 1>(
                Share::<T::Real>::among(1, initial.cast_to()),
                plan,
            );
        } else {
            on.fold::<Joined<T, M, T::Partial, T::Sum>, 1>(Add(initial), plan);
        }
        if const { T::Wide::IS_FLOAT } && plan.doubtful {
            scaled::redo::<T>(plan, M::SKIPS, |elements| scaled_sum(elements, initial.cast_to()));
        }
    }
}

#[inline(always)]
pub fn scaled_sum<T: Element>(
    elements: &mut Scaled<'_, '_, T, impl Walk>,
    initial: T::Real,
) -> T::Real {
    elements.leave_room_for_a_sum();
    let sum = elements.sum(elements.scale(initial), Ieee::ZERO, Term::Itself);
    elements.restore(sum, 1)
}

/// # Safety
/// As for [`sum`].
#[inline(always)]
unsafe fn product<T: Element, M: Monoid>(initial: T::Sum, plan: &mut Plan<'_>, on: Executor) {
    // SAFETY: as in `sum`.
    unsafe {
        on.fold::<Joined<T, M, T::Sum, T::Sum>, 1>(Multiply(initial), plan);
        if const { T::Wide::IS_FLOAT } && plan.doubtful {
            product::redo::<T>(plan, initial.cast_to(), M::SKIPS);
        }
    }
}

/// Adds a value to a sum.
#[derive(Clone, Copy)]
pub struct Add<N>(pub N);

impl<N: Number> Finish<1> for Add<N> {
    type Total = N;
    type Output = N;
    type Prior = ();
    const CHECKED: bool = N::IS_FLOAT;

    #[inline(always)]
    fn finish(self, [sum]: [N; 1], (): ()) -> N {
        sum.plus(self.0)
    }

    #[inline(always)]
    unsafe fn put<V: Vector<Token: Registers>>(
        self,
        token: V::Token,
        [sums]: [V; 1],
        to: *mut N,
    ) -> V {
        // SAFETY: passed on from the caller.
        unsafe {
            if const { size_of::<V::Lane>() < size_of::<N>() } {
                return put_by_lanes(self, token, [sums], to);
            }
            let outputs = sums.plus(sums.filled(self.0));
            store_cast(outputs, to);
            outputs
        }
    }
}

/// Divides a float sum by a count, and adds a value. With one finish, sums and means share all their kernels.
#[derive(Clone, Copy)]
pub struct Share<R> {
    /// Whether `by` is the count. For a power of two it is the reciprocal, which is as exact and faster.
    divides: bool,
    by: R,
    initial: R,
}

impl<R: Ieee> Share<R> {
    #[inline(always)]
    pub fn among(count: usize, initial: R) -> Checked<Self> {
        let divides = !HOSTED || !count.is_power_of_two();
        let by = if divides { R::of_count(count) } else { R::two_to(-count.ilog2().cast_signed()) };
        Checked(Self { divides, by, initial })
    }
}

impl<R: Ieee> Formula<1> for Share<R> {
    type Real = R;

    #[inline(always)]
    fn of<A: Real>(self, [sum]: [A; 1]) -> A {
        let by = sum.filled(self.by);
        let share = if !HOSTED || self.divides {
            barrier();
            sum.over(by)
        } else {
            sum.times(by)
        };
        share.plus(sum.filled(self.initial))
    }
}

/// Multiplies a product by a value.
#[derive(Clone, Copy)]
struct Multiply<N>(N);

impl<N: Number> Multiply<N> {
    /// The last factor may take the result out of range, since none follows to bring it back. A lone
    /// subnormal element is redone on every route, as it is on those that start from 1.
    #[inline(always)]
    fn of<A: Arith>(self, product: A) -> A {
        product.times_in_range(product.filled(N::TIMES_IDENTITY)).times(product.filled(self.0))
    }
}

impl<N: Number> Finish<1> for Multiply<N> {
    type Total = N;
    type Output = N;
    type Prior = ();
    const CHECKED: bool = N::IS_FLOAT;

    #[inline(always)]
    fn finish(self, [product]: [N; 1], (): ()) -> N {
        self.of(product)
    }

    #[inline(always)]
    unsafe fn put<V: Vector<Token: Registers>>(
        self,
        _: V::Token,
        [products]: [V; 1],
        to: *mut N,
    ) -> V {
        // SAFETY: passed on from the caller.
        unsafe { store_cast(self.of(products), to) };
        self.of(products)
    }
}
