//! Sums and products.

use core::marker::PhantomData;

use super::fold::Fold;
use super::ops::{Prod, Sum};
use super::options::{Initial, SkipNan};
use super::plan::Plan;
use super::run::{Executor, reductions};
use super::{product, scaled};
use crate::element::{Element, Ieee, Monoid, Native, Number, Plus, Skipping, Times};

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
/// As for [`Run::run`](super::run::Run::run), with outputs of `T::Sum`.
#[inline(always)]
unsafe fn sum<T: Element, M: Monoid>(initial: T::Sum, plan: &mut Plan<'_>, on: impl Executor) {
    // SAFETY: passed on from the caller. The fold writes the outputs, and a float's sum type is its
    // real type.
    unsafe {
        on.fold(Total::<T, M, T::Partial>(initial, PhantomData), plan);
        if const { T::Wide::IS_FLOAT } && plan.doubtful {
            scaled::redo::<T>(plan, M::SKIPS, &|elements| {
                elements.leave_room_for_a_sum();
                let sum = elements.sum(elements.scale(initial.cast_to()), Ieee::ZERO, &|x| x);
                elements.restore(sum, 1)
            });
        }
    }
}

/// # Safety
/// As for [`sum`].
#[inline(always)]
unsafe fn product<T: Element, M: Monoid>(initial: T::Sum, plan: &mut Plan<'_>, on: impl Executor) {
    // SAFETY: as in `sum`.
    unsafe {
        on.fold(Total::<T, M, T::Sum>(initial, PhantomData), plan);
        if const { T::Wide::IS_FLOAT } && plan.doubtful {
            product::redo::<T>(plan, initial.cast_to(), M::SKIPS);
        }
    }
}

/// The join of the elements, by leaves in `Lane`, and then of an initial value.
#[derive(Clone, Copy)]
struct Total<T: Element, M, Lane>(T::Sum, PhantomData<(M, Lane)>);

impl<T: Element, M: Monoid, Lane: Native> Fold<T, 1> for Total<T, M, Lane> {
    type Lane = Lane;
    type Total = T::Sum;
    type Output = T::Sum;
    type Join = M;
    const CHECKED: bool = T::Wide::IS_FLOAT;

    #[inline(always)]
    fn finish(self, [total]: [T::Sum; 1], _: Lane) -> T::Sum {
        M::join(total, self.0)
    }
}
