//! One running value of a fold, as a fold of its own.

use core::marker::PhantomData;

use super::traits::Fold;
use crate::element::{Arith, Monoid, Number};

/// How `M` joins running value `I`.
#[derive(Clone, Copy)]
pub struct JoinOf<M, const I: usize>(PhantomData<M>);

impl<M: Monoid, const I: usize> Monoid for JoinOf<M, I> {
    const SELECTS: bool = M::SELECTS;

    #[inline(always)]
    fn identity<N: Number>() -> N {
        M::identity_of(I)
    }
    #[inline(always)]
    fn join<A: Arith>(a: A, b: A) -> A {
        M::join_part(I, a, b)
    }
}

/// Running value `I` of the `P` that fold `F` keeps, as a fold of its own.
pub struct Part<F, const P: usize, const I: usize>(PhantomData<F>);

impl<F: Fold<P>, const P: usize, const I: usize> Fold<1> for Part<F, P, I> {
    type Element = F::Element;
    type Lane = F::Lane;
    type Subtotal = F::Subtotal;
    type Join = JoinOf<F::Join, I>;
    const ABOUT_FIRST: bool = F::ABOUT_FIRST;
    const CALLS: bool = F::CALLS;
    const PARTS: usize = P;

    #[inline(always)]
    fn lift<A: Arith>(element: A, centre: A) -> [A; 1] {
        [F::lift(element, centre)[I % P]]
    }
}
