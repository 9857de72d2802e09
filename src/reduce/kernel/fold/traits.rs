//! What a pass joins.

use core::marker::PhantomData;

use crate::element::{Arith, Element, Monoid, Native, Number, Scalar, Vector};
use crate::reduce::order::{self, GROUP};
use crate::simd::packed::Measure;
use crate::simd::{array_of, each_of};

/// A way to join elements into `P` running values.
pub(crate) trait Fold<const P: usize> {
    type Element: Element;
    /// What the elements of a leaf are joined in.
    type Lane: Native;
    /// What the lanes of a leaf are joined in.
    type Subtotal: Number;
    type Join: Monoid;

    /// Whether `lift` needs a centre for each output. The output's place must then start with it,
    /// as a `Lane`, which is a float.
    const CENTRED: bool = false;
    /// Whether the centre is instead the output's first element. The output must then be one run of
    /// at most [`FEW`](order::FEW) elements.
    const ABOUT_FIRST: bool = false;
    /// Whether the parts are those of [`Powers`](super::powers::Powers), which has a kernel of its own.
    const POWERS: bool = false;
    /// The running values that it has, or that the fold has which it is a part of.
    const PARTS: usize = P;
    /// Whether the fold is just the join of the elements, and selects one of them.
    const SCANS: bool = false;
    /// Whether `lift` is a call on bare metal, so that nothing is gained by unrolling it.
    const CALLS: bool = false;
    /// Whether, for integers, its running values follow [from measures](Self::from_measures) of them.
    const MEASURED: bool = false;
    /// Whether the result depends on the order of the joins.
    const ORDERED: bool = <Self::Lane as Number>::IS_FLOAT && !<Self::Join as Monoid>::SELECTS;

    /// What one element contributes.
    fn lift<A: Arith>(element: A, centre: A) -> [A; P];

    /// The running values of some elements, given a way to `measure` them.
    #[inline(always)]
    fn from_measures(_measure: impl Fn(Measure) -> i64) -> [i64; P] {
        [0; P]
    }

    #[inline(always)]
    fn join<A: Arith>(mut a: [A; P], b: [A; P]) -> [A; P] {
        each_of::<P>(
            #[inline(always)]
            |part| a[part] = Self::Join::join_part(part, a[part], b[part]),
        );
        a
    }

    /// The running values of no elements.
    #[inline(always)]
    fn identities<V: Vector>(token: V::Token) -> [V; P] {
        array_of(
            #[inline(always)]
            |part| V::splat(token, Self::Join::identity_of(part)),
        )
    }

    /// The centre, if the fold has any, of the output at `place` whose first element is at `first`.
    ///
    /// # Safety
    /// The one of the two that the fold needs must be readable.
    #[inline(always)]
    unsafe fn centre(place: *const u8, first: *const u8) -> Self::Lane {
        // SAFETY: passed on from the caller.
        unsafe {
            if const { Self::CENTRED } {
                place.cast::<Self::Lane>().read()
            } else if const { Self::ABOUT_FIRST } {
                Self::Lane::load_lanes(Scalar, first.cast::<Self::Element>())
            } else {
                Number::PLUS_IDENTITY
            }
        }
    }
}

/// The most steps that a lane of `F` can take, where leaves are joined in `Total`.
pub const fn leaf_steps<F: Fold<P>, Total, const P: usize>() -> usize {
    if !F::ORDERED && size_of::<F::Lane>() == size_of::<Total>() {
        usize::MAX
    } else {
        order::LEAF_STEPS
    }
}

/// The lanes that `F` deals a run of adjacent elements to, with vectors `V`.
pub const fn dense_lanes<F: Fold<P>, V: Vector, const P: usize>() -> usize {
    if F::ORDERED { order::LANES } else { V::LANES }
}

#[inline(always)]
pub fn cast_each<From: Number, To: Number, const P: usize>(values: [From; P]) -> [To; P] {
    array_of(
        #[inline(always)]
        |part| values[part].cast_to(),
    )
}

/// The join of `T`s themselves.
pub struct Joined<T, M, Lane, Subtotal>(PhantomData<(T, M, Lane, Subtotal)>);

impl<T: Element, M: Monoid, Lane: Native, Subtotal: Number> Fold<1>
    for Joined<T, M, Lane, Subtotal>
{
    type Element = T;
    type Lane = Lane;
    type Subtotal = Subtotal;
    type Join = M;
    const SCANS: bool = M::SELECTS;
    const MEASURED: bool = M::SELECTS || M::ADDS;

    #[inline(always)]
    fn from_measures(measure: impl Fn(Measure) -> i64) -> [i64; 1] {
        [measure(Measure::joining::<M>())]
    }

    #[inline(always)]
    fn lift<A: Arith>(element: A, _: A) -> [A; 1] {
        [M::admit::<Lane, A>(element)]
    }
}

/// The vector that fold `F` accumulates in on instruction set `S`.
pub type Lanes<F, S, const P: usize> = <<F as Fold<P>>::Lane as Native>::In<S>;

/// What the elements at `at` contribute.
///
/// # Safety
/// `V::LANES` adjacent ones must be readable there.
#[inline(always)]
pub unsafe fn read_step<F: Fold<P>, V: Vector<Lane = F::Lane>, const P: usize>(
    token: V::Token,
    centre: V,
    at: *const u8,
) -> [V; P] {
    // SAFETY: passed on from the caller.
    F::lift(unsafe { V::load_lanes(token, at.cast::<F::Element>()) }, centre)
}

/// # Safety
/// As for [`read_step`], at [`GROUP`] addresses `stride` bytes apart.
#[inline(always)]
pub unsafe fn read_group<F: Fold<P>, V: Vector<Lane = F::Lane>, const P: usize>(
    token: V::Token,
    centre: V,
    mut at: *const u8,
    stride: isize,
) -> [V; P] {
    // SAFETY: these are the caller's `GROUP` addresses.
    unsafe {
        if const { !F::Join::SELECTS } {
            let mut joined = read_step::<F, V, P>(token, centre, at);
            for _ in 1..GROUP {
                at = at.wrapping_offset(stride);
                joined = F::join(joined, read_step::<F, V, P>(token, centre, at));
            }
            return joined;
        }
        // A float minimum is three instructions deep, which a chain would have to wait for.
        let mut steps = [[centre; P]; GROUP];
        for step in &mut steps {
            (*step, at) = (read_step::<F, V, P>(token, centre, at), at.wrapping_offset(stride));
        }
        halve::<F, V, P>(&mut steps, GROUP)
    }
}

/// Joins the first `count` values by halves.
#[inline(always)]
pub fn halve<F: Fold<P>, A: Arith, const P: usize>(
    values: &mut [[A; P]; order::LANES],
    count: usize,
) -> [A; P] {
    order::each_half(
        count,
        #[inline(always)]
        |half| {
            for low in 0..half {
                let (low, high) = (low % order::LANES, (low | half) % order::LANES);
                values[low] = F::join(values[low], values[high]);
            }
        },
    );
    values[0]
}
