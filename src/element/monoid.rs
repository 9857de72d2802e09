//! The ways to join two values.

use super::{Arith, Number};

/// A commutative way to join two values, with a value that changes nothing.
pub(crate) trait Monoid: Copy + Send + Sync + 'static {
    /// Whether the result is always one of the operands. Order and repeats then do not matter.
    const SELECTS: bool;
    /// Whether it is plain addition.
    const ADDS: bool = false;
    /// Whether a NaN element is left out.
    const SKIPS: bool = false;
    /// The leading running values that are minima, whatever the others are. With none, all are joined alike.
    const EXTREMES: usize = 0;

    fn identity<N: Number>() -> N;

    /// For a monoid that selects: whether it takes the lesser operand.
    #[inline(always)]
    fn descends() -> bool {
        Self::identity::<i8>() > 0
    }

    fn join<A: Arith>(a: A, b: A) -> A;

    /// What an element counts as.
    #[inline(always)]
    fn admit<N: Number, A: Arith>(element: A) -> A {
        element
    }

    /// The identity for one of several running values.
    #[inline(always)]
    fn identity_of<N: Number>(_part: usize) -> N {
        Self::identity()
    }

    /// The join for one of several running values.
    #[inline(always)]
    fn join_part<A: Arith>(_part: usize, a: A, b: A) -> A {
        Self::join(a, b)
    }
}

/// For running values of which the first two are minima, and the rest sums.
#[derive(Clone, Copy)]
pub struct LeastThenPlus;

impl Monoid for LeastThenPlus {
    const SELECTS: bool = false;
    const EXTREMES: usize = 2;

    #[inline(always)]
    fn identity<N: Number>() -> N {
        Plus::identity()
    }
    #[inline(always)]
    fn join<A: Arith>(a: A, b: A) -> A {
        a.plus(b)
    }
    #[inline(always)]
    fn identity_of<N: Number>(part: usize) -> N {
        if part < Self::EXTREMES { Least::identity() } else { Plus::identity() }
    }
    #[inline(always)]
    fn join_part<A: Arith>(part: usize, a: A, b: A) -> A {
        if part < Self::EXTREMES { a.lesser(b) } else { a.plus(b) }
    }
}

/// A monoid for which a NaN element counts as the identity.
#[derive(Clone, Copy)]
pub struct Skipping<M>(core::marker::PhantomData<M>);

impl<M: Monoid> Monoid for Skipping<M> {
    const SELECTS: bool = M::SELECTS;
    const SKIPS: bool = true;

    #[inline(always)]
    fn identity<N: Number>() -> N {
        M::identity()
    }
    #[inline(always)]
    fn join<A: Arith>(a: A, b: A) -> A {
        M::join(a, b)
    }
    #[inline(always)]
    fn admit<N: Number, A: Arith>(element: A) -> A {
        element.where_nan(element.filled(M::identity::<N>()), element)
    }
}

/// A faster form of a monoid that selects, for when NaN and the sign of zero do not matter.
#[derive(Clone, Copy)]
pub struct Loose<M>(core::marker::PhantomData<M>);

impl<M: Monoid> Monoid for Loose<M> {
    const SELECTS: bool = true;

    #[inline(always)]
    fn identity<N: Number>() -> N {
        M::identity()
    }
    #[inline(always)]
    fn join<A: Arith>(a: A, b: A) -> A {
        a.loose_extreme(b, M::descends())
    }
}

macro_rules! monoids {
    ($($name:ident: $join:ident, $identity:ident, $selects:literal, $adds:literal;)*) => {$(
        #[derive(Clone, Copy)]
        pub struct $name;

        impl Monoid for $name {
            const SELECTS: bool = $selects;
            const ADDS: bool = $adds;

            #[inline(always)]
            fn identity<N: Number>() -> N {
                N::$identity
            }
            #[inline(always)]
            fn join<A: Arith>(a: A, b: A) -> A {
                a.$join(b)
            }
        }
    )*};
}

monoids! {
    Plus: plus, PLUS_IDENTITY, false, true;
    Times: times_in_range, TIMES_IDENTITY, false, false;
    Least: lesser, GREATEST, true, false;
    Greatest: greater, LEAST, true, false;
}
