//! The choice of loop for a chain of maps.
//!
//! `strided` can run any chain, and all three loops call the same row kernels. The other two exist
//! for what it costs where operands and result lie alike, with no gaps:
//!
//! - `flat` plans nothing, for a part of one block. There, planning loops and locating each operand
//!   in them doubles the instructions of a call.
//! - `pieces` works out kernels and addresses once, for a longer part. So it can afford pieces of a
//!   few cache lines, which keep all the inputs streaming at once, and a sum can make its own
//!   products. `strided` takes 1.7 to 1.9 times its instructions on 40,000 elements. Its list of
//!   calls is too much for a short part to fill, or for a small stack.

use super::frame::Frame;
use crate::Error;
use crate::program::capacity::Capacity;
use crate::program::compile::plan::{BLOCK_BYTES, Value};
use crate::program::float::Float;
use crate::simd::{HAS_VECTORS, HOSTED};

impl<T: Float, C: Capacity> Frame<'_, T, C> {
    /// # Safety
    /// The frame contract. The step is a map that is not empty, and those before it have been made.
    #[inline]
    pub unsafe fn make_chain(&self, step: &Value<C>) -> Result<(), Error> {
        let part = self.part(step.dims());
        let (first, dims) = self.destination(step, part);
        // SAFETY: passed on from the caller, and each loop's condition is tested before it.
        unsafe {
            if step.flat && dims.is_row_major(size_of::<T>()) {
                let len = part.shape().fold(1, usize::wrapping_mul);
                if len.wrapping_mul(size_of::<T>()) <= BLOCK_BYTES {
                    self.chain_at_once(step, part, first, len);
                    return Ok(());
                }
                if HOSTED && HAS_VECTORS && self.chain_in_pieces(step, part, first, len) {
                    return Ok(());
                }
            }
            self.chain_strided(step, part)
        }
    }
}
