//! Square roots of finished outputs. The compiler does not vectorise them, so they are a step apart.

use core::marker::PhantomData;

use crate::element::{Ieee, Real, Vector};
use crate::nest;
use crate::reduce::drive::plan::Plan;
use crate::simd::{self, HOSTED, Kernel, Simd};

/// Replaces each output with its square root.
///
/// # Safety
/// The outputs must be initialised `R`s.
#[inline(never)] // One copy serves every reduction, and its frame does not lie under the kernels'.
pub unsafe fn take_roots<R: Ieee>(plan: &mut Plan<'_>) {
    let (row, kept) = nest::split_inner(plan.kept);
    let dense = HOSTED && row.step[1] == size_of::<R>().cast_signed();
    let whole = if dense { row.len - row.len % CHUNK } else { 0 };
    // SAFETY: `kept` and `row` reach the outputs, of which the first `whole` in a row are adjacent.
    nest::each(kept, plan.first, |first| unsafe {
        if whole != 0 {
            simd::dispatch(Roots::<R>(first[1], whole, PhantomData));
        }
        for index in whole..row.len {
            let output = row.moved(first, index)[1].cast::<R>();
            *output = (*output).root();
        }
    });
}

/// A whole number of any vector of floats.
const CHUNK: usize = 8;

/// Running it needs so many adjacent, initialised `R`s, which make whole chunks.
struct Roots<R>(*mut u8, usize, PhantomData<R>);

impl<R: Ieee> Roots<R> {
    /// # Safety
    /// As the type states.
    #[inline(always)]
    unsafe fn take<V: Vector<Lane = R> + Real>(self, token: V::Token) {
        const { assert!(CHUNK.is_multiple_of(V::LANES)) };
        debug_assert!(self.0.cast::<R>().is_aligned() && self.1.is_multiple_of(CHUNK));
        for vector in 0..self.1 / V::LANES {
            let at = self.0.cast::<R>().wrapping_add(vector * V::LANES);
            // SAFETY: this vector lies within the numbers.
            unsafe { V::load_lanes(token, at).root().store_lanes(at) };
        }
    }
}

impl<R: Ieee> Kernel for Roots<R> {
    #[inline(always)]
    unsafe fn scalar(self) {
        // SAFETY: passed on from the caller.
        unsafe { self.take::<R>(crate::element::Scalar) }
    }

    #[inline(always)]
    unsafe fn vector<S: Simd>(self, isa: S) {
        isa.inside(
            #[inline(always)]
            // SAFETY: passed on from the caller.
            move || unsafe { self.take::<R::Reals<S>>(isa) },
        );
    }
}
