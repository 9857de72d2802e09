//! One elementwise operation on one block.

use crate::element::{Four, Real, Registers, Scalar, Vector};
use crate::nest::{Block, Loop};
use crate::program::float::Float;
use crate::simd::{self, HAS_VECTORS, LINE};

/// How far ahead long rows are prefetched. On a million elements in L3, it saves 12 to 18%.
pub const FETCH_AHEAD: usize = 3072;

/// An operation's part in a sum of [products](super::products).
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Sum,
    Product,
    Other,
}

/// An operation that means the same on a scalar and in each lane of a vector.
pub(crate) trait Lanewise {
    const NAME: &str;
    /// Whether the second operand matters.
    const BINARY: bool;
    const ROLE: Role;

    fn apply<V: Real>(operands: [V; 2]) -> V;
}

/// Whether `T`s may start at `first`.
#[inline]
pub fn holds_floats<T: Float>(first: *mut u8) -> bool {
    !first.is_null() && first.cast::<T>().is_aligned()
}

/// Whether none of `len` adjacent results is another iteration's operand. That is as many adjacent
/// elements if it `moves`, or else one.
#[inline]
pub fn same_or_apart<T>(result: *mut u8, len: usize, operand: *mut u8, moves: bool) -> bool {
    let end = |first: *mut u8, len| first.cast::<T>().wrapping_add(len).cast::<u8>();
    let read = if moves { len } else { 1 };
    (operand == result && read == len)
        || end(operand, read) <= result
        || end(result, len) <= operand
}

/// Applies `F` at each iteration of a block that steps `[result, a, b]`.
///
/// # Safety
/// At each iteration, the operands that `F` has are readable `T`s and the result is a place for one.
/// A result is no other iteration's result or operand.
#[inline(never)] // One copy serves every instruction set.
pub unsafe fn scalars<T: Float, F: Lanewise>(block: &Block<3>) {
    let Block { first, inner, cross } = *block;
    debug_assert!(first.iter().all(|&first| holds_floats::<T>(first)));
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

/// A [`Row`], in which `A` or `B` says that an operand does not move.
///
/// # Safety
/// As a `Row` needs, and the CPU has `S`.
pub unsafe fn row<T: Float, F: Lanewise, S: Registers, const A: bool, const B: bool>(
    result: *mut u8,
    a: *mut u8,
    b: *mut u8,
    len: usize,
) {
    /// Kept apart, so that a row of whole vectors saves no registers.
    ///
    /// # Safety
    /// As a `Row` needs, for the iterations from `whole` to `len`.
    #[cold]
    #[inline(never)]
    unsafe fn remainder<T: Float, F: Lanewise>(
        first: [*mut u8; 3],
        fixed: [bool; 3],
        whole: usize,
        len: usize,
    ) {
        let size = size_of::<T>().cast_signed();
        let inner = Loop::new(len - whole, fixed.map(|fixed| if fixed { 0 } else { size }));
        // SAFETY: passed on from `row`.
        unsafe {
            scalars::<T, F>(&Block { first: inner.moved(first, whole), inner, cross: Loop::ONCE })
        };
    }
    debug_assert!(len != 0 && [result, a, b].into_iter().all(holds_floats::<T>));
    debug_assert!(same_or_apart::<T>(result, len, a, !A));
    debug_assert!(!F::BINARY || same_or_apart::<T>(result, len, b, !B));
    let whole = len & !(T::Reals::<S>::LANES - 1);
    if whole != len {
        // SAFETY: these are the iterations of the row that fill no vector.
        unsafe { remainder::<T, F>([result, a, b], [false, A, B], whole, len) };
    }

    // SAFETY: the caller vouches for the CPU.
    let simd = unsafe { S::assume_available() };
    let (result, a, b) = (result.cast::<T>(), a.cast::<T>(), b.cast::<T>());
    simd.inside(
        #[inline(always)]
        // SAFETY: the two loops take `whole / lanes` vectors in all, so each lies within the row. An
        // operand that does not move is readable, since the row is not empty. Each vector of
        // operands is read before the results in the same place are written.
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
            let lanes = T::Reals::<S>::LANES;
            macro_rules! load {
                ($moves:expr, $from:ident, $at:expr) => {
                    if $moves { Vector::load_lanes(simd, $from.add($at)) } else { fixed }
                };
                ($moves:expr, $from:ident, $at:expr, $($vector:literal)+) => {
                    Four([$(load!($moves, $from, $at + $vector * lanes)),+])
                };
            }
            let (mut at, second) = (0, F::BINARY && !B);
            let long = whole * size_of::<T>() > 2 * FETCH_AHEAD;
            for _ in 0..whole / (4 * lanes) {
                for line in 0..if long { 4 * lanes * size_of::<T>() / LINE } else { 0 } {
                    let fetch = |from: *mut T| {
                        simd::prefetch(
                            from.add(at).wrapping_byte_add(FETCH_AHEAD + line * LINE).cast(),
                        );
                    };
                    fetch(result);
                    if !A {
                        fetch(a);
                    }
                    if second {
                        fetch(b);
                    }
                }
                let Four(results) =
                    F::apply([load!(!A, a, at, 0 1 2 3), load!(second, b, at, 0 1 2 3)]);
                for vector in results {
                    vector.store_lanes(result.add(at));
                    at += lanes;
                }
            }
            for _ in 0..whole / lanes % 4 {
                F::apply([load!(!A, a, at), load!(second, b, at)]).store_lanes(result.add(at));
                at += lanes;
            }
        },
    );
}
