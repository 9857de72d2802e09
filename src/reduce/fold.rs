//! Reductions that join their elements with one operation, and the order in which they do.
//!
//! Where rounding makes order matter, every kernel follows this one:
//!
//! 1. Each run is cut into **leaves** of [`LEAF_STEPS`] steps. A **step** is [`ORDER_LANES`]
//!    elements, one for each lane, if the plan suits lanes; otherwise one element.
//! 2. A lane joins the [`GROUP`] steps of each **group** in turn. It takes the groups' results in
//!    turn, and then the steps left over. With eight lanes a group's steps are consecutive. With
//!    one, and `n` groups in the leaf, they are `n` apart, so that each is a long memory stream.
//! 3. The lanes are joined by halves, and the elements that fill no step follow in turn.
//! 4. The leaves of all runs, in the plan's order, go through a [`Cascade`](super::cascade).
//!
//! No element passes through more than 7 + 38 + 3 + 7 + 96 = 151 roundings at any length, which
//! bounds a sum's error by 9.1e-6 · Σ|x| in `f32` and 1.7e-14 · Σ|x| in `f64`.

use core::marker::PhantomData;

use crate::element::{Arith, Element, Monoid, Native, Number, Vector};

pub const ORDER_LANES: usize = 8;
pub const GROUP: usize = 8;
/// Also the most bytes that can be summed in 16 bits.
pub const LEAF_STEPS: usize = 256;

/// A reduction of `T`s that keeps `P` running values.
pub(crate) trait Fold<T: Element, const P: usize>: Copy + Send + Sync {
    /// What the elements of a leaf are joined in.
    type Lane: Native;
    /// What leaves are joined in.
    type Total: Number;
    type Output: Copy;
    type Join: Monoid;

    /// Whether `lift` and `finish` need a centre for each output. The output's place must then
    /// start with it, as a `Lane`.
    const CENTRED: bool = false;
    /// Whether an output that is not finite must be [redone](super::redo). `Output` is then `Lane`.
    const CHECKED: bool = false;
    /// Whether the fold is just the join of the elements, and selects one of them.
    const SCANS: bool = false;
    /// Whether the result depends on the order of the joins.
    const ORDERED: bool = <Self::Lane as Number>::IS_FLOAT && !<Self::Join as Monoid>::SELECTS;
    /// Whether a leaf can be of any length.
    const UNBOUNDED: bool = !Self::ORDERED && size_of::<Self::Lane>() == size_of::<Self::Total>();

    /// What one element contributes.
    #[inline(always)]
    fn lift<A: Arith>(element: A, _centre: A) -> [A; P] {
        [Self::Join::admit::<Self::Lane, A>(element); P]
    }

    fn finish(self, total: [Self::Total; P], centre: Self::Lane) -> Self::Output;

    /// The centre of an output that holds `held`.
    #[inline(always)]
    fn centre_for(held: Self::Lane) -> Self::Lane {
        held
    }

    /// The output of a checked fold, and for any other a finite number.
    #[inline(always)]
    fn checked(output: Self::Output) -> Self::Lane {
        const { assert!(!Self::CHECKED || size_of::<Self::Output>() == size_of::<Self::Lane>()) };
        if Self::CHECKED {
            // SAFETY: the two have one size, and a checked fold's output is a number.
            unsafe { core::mem::transmute_copy(&output) }
        } else {
            Number::PLUS_IDENTITY
        }
    }

    /// Returns what is to be [`checked`](Self::checked).
    ///
    /// # Safety
    /// `output` must be one of a plan's outputs. A centred fold's must still hold its centre.
    #[inline(always)]
    #[must_use]
    unsafe fn write(self, total: [Self::Total; P], output: *mut u8) -> Self::Lane {
        // SAFETY: passed on from the caller.
        let result = self.finish(total, unsafe { Self::centre(output) });
        // SAFETY: passed on from the caller.
        unsafe { output.cast::<Self::Output>().write(result) };
        Self::checked(result)
    }

    #[inline(always)]
    fn join<A: Arith>(mut a: [A; P], b: [A; P]) -> [A; P] {
        for part in 0..P {
            a[part] = Self::Join::join(a[part], b[part]);
        }
        a
    }

    #[inline(always)]
    fn widen(lanes: [Self::Lane; P]) -> [Self::Total; P] {
        let mut total = [Self::Join::identity(); P];
        for part in 0..P {
            total[part] = lanes[part].cast_to();
        }
        total
    }

    /// The lanes that a run of adjacent elements is dealt to, with vectors `V`.
    #[inline(always)]
    fn lanes<V: Vector>() -> usize {
        if Self::ORDERED { ORDER_LANES } else { V::LANES }
    }

    /// The elements in a leaf of `lanes` lanes.
    #[inline(always)]
    fn leaf_len(lanes: usize) -> usize {
        if Self::UNBOUNDED { usize::MAX } else { LEAF_STEPS.wrapping_mul(lanes) }
    }

    /// The centre of the output at `output`.
    ///
    /// # Safety
    /// `output` must be one of a plan's outputs, and initialised if the fold is centred.
    #[inline(always)]
    unsafe fn centre(output: *const u8) -> Self::Lane {
        if Self::CENTRED {
            // SAFETY: the output is an aligned place, and a centred fold's start with a lane.
            Self::centre_for(unsafe { output.cast::<Self::Lane>().read() })
        } else {
            Number::PLUS_IDENTITY
        }
    }
}

/// Running value `I` of the `P` that fold `F` keeps, as a fold of its own.
#[derive(Clone, Copy)]
pub struct Part<F, const P: usize, const I: usize>(PhantomData<F>);

impl<T: Element, F: Fold<T, P>, const P: usize, const I: usize> Fold<T, 1> for Part<F, P, I> {
    type Lane = F::Lane;
    type Total = F::Total;
    type Output = F::Total;
    type Join = F::Join;
    const CENTRED: bool = F::CENTRED;

    #[inline(always)]
    fn lift<A: Arith>(element: A, centre: A) -> [A; 1] {
        [F::lift(element, centre)[I % P]]
    }

    fn finish(self, [total]: [F::Total; 1], _: F::Lane) -> F::Total {
        total
    }
}

/// The vector that fold `F` accumulates in on instruction set `S`.
pub type Lanes<T, F, S, const P: usize> = <<F as Fold<T, P>>::Lane as Native>::In<S>;

/// Reads elements as a fold's running values, a vector `V` at a time.
pub struct Reader<T, F, V: Vector, const P: usize> {
    token: V::Token,
    centre: V,
    fold: PhantomData<(T, F)>,
}

impl<T: Element, F: Fold<T, P>, V: Vector<Lane = F::Lane>, const P: usize> Reader<T, F, V, P> {
    #[inline(always)]
    pub fn new(token: V::Token, centre: V) -> Self {
        Self { token, centre, fold: PhantomData }
    }

    /// # Safety
    /// `V::LANES` adjacent elements must be readable at `at`.
    #[inline(always)]
    pub unsafe fn step(&self, at: *const u8) -> [V; P] {
        // SAFETY: passed on from the caller.
        F::lift(unsafe { V::load_lanes(self.token, at.cast::<T>()) }, self.centre)
    }

    /// # Safety
    /// As for `step`, at [`GROUP`] addresses `stride` bytes apart.
    #[inline(always)]
    pub unsafe fn group(&self, at: *const u8, stride: isize) -> [V; P] {
        let mut next = at;
        if !F::Join::SELECTS {
            // SAFETY: these are the caller's `GROUP` addresses.
            unsafe {
                let mut joined = self.step(next);
                for _ in 1..GROUP {
                    next = next.wrapping_offset(stride);
                    joined = F::join(joined, self.step(next));
                }
                return joined;
            }
        }
        // A float minimum is three instructions deep, which a chain would have to wait for.
        macro_rules! tree {
            () => {{
                let here = next;
                next = next.wrapping_offset(stride);
                // SAFETY: the tree has `GROUP` leaves, so this is one of the caller's addresses.
                unsafe { self.step(here) }
            }};
            ($_:tt $($levels:tt)*) => { F::join(tree!($($levels)*), tree!($($levels)*)) };
        }
        let joined = tree!(8 4 2);
        let _ = next;
        joined
    }
}

/// Joins the upper half of the first `count` values onto the lower half until one is left.
#[inline(always)]
pub fn halve<T: Element, F: Fold<T, P>, A: Arith, const P: usize>(
    values: &mut [[A; P]; ORDER_LANES],
    count: usize,
) -> [A; P] {
    let mut half = (count / 2).min(ORDER_LANES / 2);
    while half != 0 {
        for low in 0..half {
            values[low % ORDER_LANES] =
                F::join(values[low % ORDER_LANES], values[(low | half) % ORDER_LANES]);
        }
        half /= 2;
    }
    values[0]
}
