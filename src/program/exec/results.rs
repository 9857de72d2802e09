//! Writing the outputs of a fold, which come in row-major order.

use core::marker::PhantomData;

use super::frame::{Array, Part};
use crate::Error;
use crate::nest::{self, Loop};
use crate::program::capacity::{AXES, Capacity, List};
use crate::program::float::Float;
use crate::program::stored::Conversion;

/// The outputs that are made at a time.
pub const BATCH: usize = 128;

/// The places that are still to be written.
pub struct Results<T, C: Capacity> {
    nest: C::Local<Loop<1>>,
    next: [*mut u8; 1],
    conversion: Option<Conversion>,
    element: PhantomData<T>,
}

impl<T: Float, C: Capacity> Results<T, C> {
    /// Gives it the places of a part. Filling it where it lies spares the stack a copy.
    #[inline]
    pub fn begin(&mut self, dst: Array<'_>, part: Part<'_>) -> Result<(), Error> {
        self.nest.add_all(
            AXES,
            part.shape().zip(dst.dims.strides).map(|(len, &step)| Loop::new(len, [step])),
        )?;
        self.nest.reverse();
        let used = nest::join(&mut self.nest).len();
        self.nest.keep(used);
        (self.next, self.conversion) = ([dst.first], dst.conversion);
        Ok(())
    }

    /// # Safety
    /// So many places are left, which can be written.
    #[inline]
    pub unsafe fn put(&mut self, mut outputs: &[T]) {
        while !outputs.is_empty() {
            let row = self.nest.first().copied().unwrap_or(Loop::ONCE);
            let (now, later) = outputs.split_at(outputs.len().min(row.len - row.done()));
            // SAFETY: these are the next places along a row.
            unsafe {
                if let Some(convert) = self.conversion {
                    let steps = [row.step[0], size_of::<T>().cast_signed()];
                    convert(
                        &mut [Loop::new(now.len(), steps)],
                        [self.next[0], now.as_ptr().cast_mut().cast()],
                    );
                } else {
                    for (at, &output) in now.iter().enumerate() {
                        row.moved(self.next, at)[0].cast::<T>().write(output);
                    }
                }
            }
            nest::skip(&mut self.nest, &mut self.next, now.len());
            outputs = later;
        }
    }
}

impl<T, C: Capacity> Default for Results<T, C> {
    #[inline(always)]
    fn default() -> Self {
        Self {
            nest: Default::default(),
            next: [core::ptr::null_mut()],
            conversion: None,
            element: PhantomData,
        }
    }
}
