//! Tensors as the inputs and results of programs, and scratch that callers need not provide.

use alloc::vec::Vec;
use core::mem::MaybeUninit;

use crate::program::input::{Elements, layouts};
use crate::program::{Capacity, Float, Input, Program};
use crate::view::Target;
use crate::{Error, Tensor};

layouts! {
    [T] Tensor<T>, |tensor| tensor.dims();
}

impl<T> Input<T> for Tensor<T> {}

impl<T> Elements<T> for Tensor<T> {
    #[inline]
    fn first_element(&self) -> *const T {
        self.as_slice().as_ptr()
    }
}

impl<T: Float, C: Capacity> Program<T, C> {
    /// Like [`run`](Self::run), into a new tensor and with scratch of its own.
    ///
    /// # Errors
    /// Those of `run` for `inputs`, and [`Error::AllocationFailed`].
    pub fn run_to_tensor(&self, inputs: &[impl Input<T>]) -> Result<Tensor<T>, Error> {
        self.accepts(inputs)?;
        // SAFETY: the inputs are accepted, the places are new, and after `Ok` all are written.
        unsafe {
            Tensor::build(self.output_shape(), |places| {
                self.run_alone(inputs, Target::flat(places))
            })
        }
    }

    /// # Safety
    /// As for [`run_to`](Self::run_to), but for the scratch.
    unsafe fn run_alone(&self, inputs: &[impl Input<T>], dst: Target<'_>) -> Result<(), Error> {
        let (mut scratch, len) = (Vec::<T>::new(), self.scratch_len());
        let bytes = len.saturating_mul(size_of::<T>());
        scratch.try_reserve_exact(len).map_err(|_| Error::AllocationFailed { bytes })?;
        let scratch: *mut [MaybeUninit<T>] = scratch.spare_capacity_mut();
        // SAFETY: the scratch is new, and the caller vouches for the rest.
        unsafe { self.run_to(inputs, dst, scratch as *mut [T]) }
    }

    /// Like [`run`](Self::run), with scratch of its own.
    pub(super) fn run_allocating(
        &self,
        inputs: &[impl Input<T>],
        dst: &mut (impl crate::Destination<T> + ?Sized),
    ) -> Result<(), Error> {
        self.accepts(inputs)?;
        // SAFETY: the inputs are accepted, and a destination is an exclusive borrow of `T`s.
        unsafe { self.run_alone(inputs, dst.target()) }
    }
}
