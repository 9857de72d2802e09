//! Choosing a kernel for the instruction set in use.

use core::marker::PhantomData;

use crate::element::{Floats, Registers, Scalar};
use crate::program::float::Float;
use crate::simd::{self, Isa, Kernel, Simd, WidestFloats};

/// Whether the target has vectors of `T` that are wider than those of [`simd::dispatch`]. Their kernels
/// are not generic, so that they are compiled once, with the crate.
pub const fn has_widest<T>() -> bool {
    WidestFloats::WIDTH > 1 && size_of::<T>() == size_of::<f32>()
}

/// Whether the CPU has those vectors, and they are in use.
#[inline(always)]
pub fn uses_widest<T>() -> bool {
    const { has_widest::<T>() }.then(Isa::active) == Some(Isa::Avx512)
}

/// A kernel that exists for each instruction set.
pub(crate) trait Family<T: Float> {
    type Member;

    /// The one that needs a CPU with `S`.
    fn member<S: Registers>() -> Self::Member;
}

/// The member for the instruction set in use, which the CPU has.
#[inline(always)]
pub fn active<T: Float, F: Family<T>>() -> F::Member {
    struct Select<'a, T: Float, F: Family<T>>(&'a mut F::Member, PhantomData<T>);

    impl<T: Float, F: Family<T>> Kernel for Select<'_, T, F> {
        #[inline(always)]
        unsafe fn scalar(self) {}

        #[inline(always)]
        unsafe fn vector<S: Simd>(self, _: S) {
            *self.0 = F::member::<S>();
        }
    }
    let mut found = F::member::<Scalar>();
    // SAFETY: selecting has no condition.
    unsafe { simd::dispatch(Select::<T, F>(&mut found, PhantomData)) };
    found
}
