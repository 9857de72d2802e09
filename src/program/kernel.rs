//! One elementwise operation on one block.

use core::marker::PhantomData;

use super::float::Float;
use crate::element::{Real, Registers, Scalar, Vector};
use crate::nest::{Block, Pointers};
use crate::simd::{self, Kernel, Simd};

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
/// It uses vectors where the results are adjacent along a row, and each operand is adjacent or
/// does not move.
///
/// # Safety
/// At each iteration, the operands that `F` has are readable `T`s and the result is a place for one.
/// A result is no other iteration's result or operand.
pub unsafe fn run<T: Float, F: Lanewise>(block: &Block<3>) {
    // SAFETY: passed on from the caller.
    unsafe { simd::dispatch(Job::<T, F>(block, PhantomData)) }
}

/// Running it needs what [`run`] does.
struct Job<'a, T, F>(&'a Block<3>, PhantomData<(T, F)>);

impl<T: Float, F: Lanewise> Kernel for Job<'_, T, F> {
    #[inline]
    unsafe fn scalar(self) {
        // SAFETY: passed on from the caller.
        unsafe { scalars::<T, F>(self.0, 0) }
    }

    #[inline]
    unsafe fn vector<S: Simd>(self, simd: S) {
        let (block, size) = (self.0, size_of::<T>().cast_signed());
        let [result, a, b] = block.inner.step;
        let b = if F::BINARY { b } else { a };
        let suits = result == size && [[size, size], [size, 0], [0, size]].contains(&[a, b]);
        let whole = if suits { block.inner.len & !(T::Reals::<S>::LANES - 1) } else { 0 };
        // SAFETY: passed on from the caller. `vectors` gets the steps that it is told of.
        unsafe {
            if whole != 0 {
                simd.enter(
                    #[inline(always)]
                    move || match [a, b] {
                        [0, _] if F::BINARY => vectors::<T, F, S, true, false>(simd, block, whole),
                        [_, 0] if F::BINARY => vectors::<T, F, S, false, true>(simd, block, whole),
                        _ => vectors::<T, F, S, false, false>(simd, block, whole),
                    },
                );
            }
            if whole != block.inner.len {
                scalars::<T, F>(block, whole);
            }
        }
    }
}

/// Does each row from `start` on.
///
/// # Safety
/// As for [`run`].
#[inline(never)] // One copy serves every instruction set.
unsafe fn scalars<T: Float, F: Lanewise>(block: &Block<3>, start: usize) {
    let Block { first, inner, cross } = *block;
    for row in 0..cross.len {
        let mut at = inner.moved(cross.moved(first, row), start);
        for _ in start..inner.len {
            let [result, a, b] = at;
            // SAFETY: these are the addresses of one iteration.
            unsafe {
                let a = T::Reals::<Scalar>::load_lanes::<T>(Scalar, a.cast());
                let b = if F::BINARY { Vector::load_lanes::<T>(Scalar, b.cast()) } else { a };
                F::apply([a, b]).store_lanes(result.cast());
            }
            at = inner.moved(at, 1);
        }
    }
}

/// Does the first `len` iterations of each row.
///
/// # Safety
/// As for [`run`]. `len` is above 0, within a row, and a whole number of vectors. Along a row the
/// results are adjacent, and so is each operand unless `A` or `B` says that it does not move.
#[inline(always)]
unsafe fn vectors<T: Float, F: Lanewise, S: Registers, const A: bool, const B: bool>(
    simd: S,
    block: &Block<3>,
    len: usize,
) {
    let (Block { first, cross, .. }, lanes) = (*block, T::Reals::<S>::LANES);
    for row in 0..cross.len {
        let [result, a, b]: Pointers<3> = cross.moved(first, row);
        let (result, a, b) = (result.cast::<T>(), a.cast::<T>(), b.cast::<T>());
        // SAFETY: every vector lies within the first `len` iterations of the row.
        unsafe {
            let fixed = T::Reals::<S>::splat(simd, if B { b.read() } else { a.read() });
            macro_rules! apply {
                ($at:expr) => {{
                    let a = if A { fixed } else { Vector::load_lanes(simd, a.add($at)) };
                    let moves = F::BINARY && !B;
                    F::apply([a, if moves { Vector::load_lanes(simd, b.add($at)) } else { fixed }])
                }};
            }
            let mut at = 0;
            while at + UNROLL * lanes <= len {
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
            while at < len {
                apply!(at).store_lanes(result.add(at));
                at += lanes;
            }
        }
    }
}
