//! Tensors as the inputs and results of programs, and scratch that callers need not provide.

use alloc::vec::Vec;

use crate::program::call::{Call, Rows, scratch_len};
use crate::program::input::{Address, Elements, layouts};
use crate::program::stored::Stored;
use crate::program::{Capacity, Float, Input, InputElement, Program};
use crate::{Error, Tensor};

layouts! {
    [T] Tensor<T>, |tensor| tensor.dims(), Stored::of::<T>();
}

impl<T: Float, U: InputElement<T>> Input<T> for Tensor<U> {}

impl<T: Float, U: InputElement<T>> Elements<T> for Tensor<U> {
    #[inline]
    fn first_element(&self) -> Address {
        Address::of_input(self.as_slice().as_ptr())
    }
}

/// An empty vector with room for `len` elements.
pub(crate) fn room_for<T>(len: usize) -> Result<Vec<T>, Error> {
    let (mut room, bytes) = (Vec::new(), len.saturating_mul(size_of::<T>()));
    room.try_reserve_exact(len).map_err(|_| Error::AllocationFailed { bytes })?;
    Ok(room)
}

impl<T: Float, C: Capacity> Program<T, C> {
    /// Like [`run`](Self::run), into a new tensor and with scratch of its own.
    ///
    /// # Errors
    /// Those of `run` for `inputs`, and [`Error::AllocationFailed`].
    pub fn run_to_tensor(&self, inputs: &[impl Input<T>]) -> Result<Tensor<T>, Error> {
        Call::into_uninit(inputs, &mut []).accepted_by(self.plan().core)?;
        // SAFETY: after `Ok`, all the places have been written.
        unsafe {
            Tensor::build(self.output_shape(), |places| {
                self.run_alone(&Call::into_uninit(inputs, places))
            })
        }
    }

    /// Runs with scratch of its own.
    pub(crate) fn run_alone(&self, call: &Call<'_, T, impl Input<T>>) -> Result<(), Error> {
        // SAFETY: there is no function to vouch for.
        unsafe { self.run_sharing(call, None) }
    }

    /// # Safety
    /// `rows` does as its type states.
    pub(crate) unsafe fn run_sharing(
        &self,
        call: &Call<'_, T, impl Input<T>>,
        rows: Option<Rows<'_, T, C>>,
    ) -> Result<(), Error> {
        call.accepted_by(self.plan().core)?;
        let held = call.held(self.plan());
        let mut room = room_for::<T>(scratch_len::<T, C>(self.plan(), held))?;
        let scratch = core::ptr::slice_from_raw_parts_mut(room.as_mut_ptr(), room.capacity());
        // SAFETY: the inputs are accepted and the scratch is new. The caller vouches for `rows`.
        unsafe { call.run_unchecked(self.plan(), held, scratch, rows) }
    }
}
