//! Sums and products.

use core::marker::PhantomData;

use super::fold::Fold;
use super::ops::{Prod, Sum};
use super::options::{Initial, SkipNan};
use super::plan::Plan;
use super::run::{Executor, reductions};
use crate::element::{Element, Monoid, Native, Number, Plus, Skipping, Times};

reductions! {
    Sum => T::Sum, Total, |_, plan, on| on.fold(sum::<T, Plus>(zero(plan)), plan);
    Prod => T::Sum, Total, |_, plan, on| on.fold(product::<T, Times>(Times::identity()), plan);
    Initial<Sum, T::Sum> => T::Sum, Total, |op, plan, on| on.fold(sum::<T, Plus>(op.1), plan);
    Initial<Prod, T::Sum> => T::Sum, Total, |op, plan, on| on.fold(product::<T, Times>(op.1), plan);
}

reductions! {
    skipping
    SkipNan<Sum> => T::Sum, Total, |_, plan, on| Sum, {
        on.fold(sum::<T, Skipping<Plus>>(0u8.cast_to()), plan)
    };
    SkipNan<Prod> => T::Sum, Total, |_, plan, on| Prod, {
        on.fold(product::<T, Skipping<Times>>(Times::identity()), plan)
    };
    Initial<SkipNan<Sum>, T::Sum> => T::Sum, Total, |op, plan, on| Initial(Sum, op.1), {
        on.fold(sum::<T, Skipping<Plus>>(op.1), plan)
    };
    Initial<SkipNan<Prod>, T::Sum> => T::Sum, Total, |op, plan, on| Initial(Prod, op.1), {
        on.fold(product::<T, Skipping<Times>>(op.1), plan)
    };
}

/// What a sum starts from: +0, unless no axis is reduced and each element is to be kept as it is.
#[inline]
pub fn zero<N: Number>(plan: &Plan<'_>) -> N {
    if plan.reduces { 0u8.cast_to() } else { N::PLUS_IDENTITY }
}

/// The join of the elements, by leaves in `Lane`, and then of an initial value.
#[derive(Clone, Copy)]
struct Total<T: Element, M, Lane>(T::Sum, PhantomData<(M, Lane)>);

#[inline]
fn sum<T: Element, M>(initial: T::Sum) -> Total<T, M, T::Partial> {
    Total(initial, PhantomData)
}

#[inline]
fn product<T: Element, M>(initial: T::Sum) -> Total<T, M, T::Sum> {
    Total(initial, PhantomData)
}

impl<T: Element, M: Monoid, Lane: Native> Fold<T, 1> for Total<T, M, Lane> {
    type Lane = Lane;
    type Total = T::Sum;
    type Output = T::Sum;
    type Join = M;

    #[inline(always)]
    fn finish(self, [total]: [T::Sum; 1], _: Lane) -> T::Sum {
        M::join(total, self.0)
    }
}
