//! One elementwise operation on one block.

use core::marker::PhantomData;

use super::float::Float;
use crate::element::{Real, Registers, Scalar, Vector};
use crate::nest::{Block, Loop};
use crate::simd::{self, HAS_VECTORS, Kernel, Simd};

/// The vectors that are loaded before any is stored, which lets their arithmetic overlap.
const UNROLL: usize = 4;

/// An operation that means the same on a scalar and in each lane of a vector.
pub trait Lanewise {
    const NAME: &str;
    /// Whether the second operand matters.
    const BINARY: bool;

    fn apply<V: Real>(operands: [V; 2]) -> V;
}

/// Applies `F` at each iteration of a block that steps `[result, a, b]`.
///
/// # Safety
/// At each iteration, the operands that `F` has are readable `T`s and the result is a place for one.
/// A result is no other iteration's result or operand.
#[inline(never)] // One copy serves every instruction set.
pub unsafe fn scalars<T: Float, F: Lanewise>(block: &Block<3>) {
    let Block { first, inner, cross } = *block;
    for row in 0..cross.len {
        let mut at = cross.moved(first, row);
        for _ in 0..inner.len {
            let [result, a, b] = at;
            // SAFETY: these are the addresses of one iteration.
            unsafe {
                let a = T::Reals::<Scalar>::load_lanes::<T>(Scalar, a.cast());
                let b = if F::BINARY { Vector::load_lanes::<T>(Scalar, b.cast()) } else { a };
                F::apply([a, b]).store_lanes(result.cast());
            }
            // The compiler would add vector loops of its own, which only short rows would reach.
            at = inner.moved(at, if HAS_VECTORS { core::hint::black_box(1) } else { 1 });
        }
    }
}

/// Applies an operation along one row of `len` iterations, with the steps that it was selected for.
///
/// # Safety
/// As for [`scalars`], and `len` is not 0.
pub type Row = unsafe fn(result: *mut u8, a: *mut u8, b: *mut u8, len: usize);

/// The vector kernel for rows that step `[result, a, b]`. There is one if the results are adjacent,
/// and each operand is adjacent or, beside one that is, does not move.
pub fn select<T: Float, F: Lanewise>(steps: [isize; 3]) -> Option<Row> {
    let mut row = None;
    // SAFETY: selecting has no condition.
    unsafe { simd::dispatch(Select::<T, F> { steps, row: &mut row, types: PhantomData }) };
    row
}

struct Select<'a, T, F> {
    steps: [isize; 3],
    row: &'a mut Option<Row>,
    types: PhantomData<(T, F)>,
}

impl<T: Float, F: Lanewise> Kernel for Select<'_, T, F> {
    #[inline]
    unsafe fn scalar(self) {}

    #[inline]
    unsafe fn vector<S: Simd>(self, _: S) {
        let [result, a, b] =
            self.steps.map(|step| (step == size_of::<T>().cast_signed(), step == 0));
        *self.row = match (result, a, b) {
            ((false, _), ..) => None,
            (_, (true, _), (adjacent, _)) if adjacent || !F::BINARY => {
                Some(row::<T, F, S, false, false>)
            }
            (_, (true, _), (_, true)) if const { F::BINARY } => Some(row::<T, F, S, false, true>),
            (_, (_, true), (true, _)) if const { F::BINARY } => Some(row::<T, F, S, true, false>),
            _ => None,
        };
    }
}

/// A [`Row`], in which `A` or `B` says that an operand does not move.
///
/// # Safety
/// As a `Row` needs, and the CPU has `S`.
unsafe fn row<T: Float, F: Lanewise, S: Registers, const A: bool, const B: bool>(
    result: *mut u8,
    a: *mut u8,
    b: *mut u8,
    len: usize,
) {
    let lanes = T::Reals::<S>::LANES;
    let whole = len & !(lanes - 1);
    if whole != len {
        let inner = Loop::new(
            len - whole,
            [false, A, B].map(|fixed| if fixed { 0 } else { size_of::<T>().cast_signed() }),
        );
        let first = inner.moved([result, a, b], whole);
        // SAFETY: this is the end of the row.
        unsafe { scalars::<T, F>(&Block { first, inner, cross: Loop::ONCE }) };
    }

    const { assert!(size_of::<S>() == 0) };
    // SAFETY: a token has no bytes, and means only that the CPU has the instruction set.
    let simd: S = unsafe { core::mem::zeroed() };
    let (result, a, b) = (result.cast::<T>(), a.cast::<T>(), b.cast::<T>());
    simd.inside(
        #[inline(always)]
        // SAFETY: every vector lies within the row.
        move || unsafe {
            let fixed = T::Reals::<S>::splat(
                simd,
                if A {
                    *a
                } else if B {
                    *b
                } else {
                    T::zeroed()
                },
            );
            macro_rules! apply {
                ($at:expr) => {{
                    let a = if A { fixed } else { Vector::load_lanes(simd, a.add($at)) };
                    let moves = F::BINARY && !B;
                    F::apply([a, if moves { Vector::load_lanes(simd, b.add($at)) } else { fixed }])
                }};
            }
            let mut at = 0;
            while at + UNROLL * lanes <= whole {
                let results: [_; UNROLL] = [
                    apply!(at),
                    apply!(at + lanes),
                    apply!(at + 2 * lanes),
                    apply!(at + 3 * lanes),
                ];
                for vector in results {
                    vector.store_lanes(result.add(at));
                    at += lanes;
                }
            }
            while at < whole {
                apply!(at).store_lanes(result.add(at));
                at += lanes;
            }
        },
    );
}
