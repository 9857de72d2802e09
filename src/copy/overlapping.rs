//! Copying from one part of a view to another.

use bytemuck::NoUninit;

use crate::Error;
use crate::layout::{Rank, Slice};
use crate::nest::{self, Loop, Pointers, bind};
use crate::view::ViewMutOf;

/// A shorter run is cheaper to move element by element than through a call to `memmove`.
const RUN_BYTES: usize = 16;

impl<T: NoUninit, R: Rank> ViewMutOf<'_, T, R> {
    /// Copies the part that `from` selects to the part of the same shape that starts at index
    /// `to`. The two may overlap, as when a picture scrolls.
    ///
    /// # Errors
    /// - Those of [`slice`](Self::slice), and [`Error::RankMismatch`] if `to` has another rank.
    /// - [`Error::SteppedSlice`] if a slice has a step other than 1.
    /// - [`Error::IndexOutOfRange`] if the part does not fit at `to`. It names the last position needed.
    ///
    /// # Examples
    /// ```
    /// use stridekit::{ViewMut, s};
    ///
    /// // Scroll up by one row.
    /// let mut screen = [1, 2, 3, 4, 5, 6];
    /// ViewMut::new(&mut screen, [3, 2])?.copy_within(s![1.., ..], [0, 0])?;
    /// assert_eq!(screen, [3, 4, 5, 6, 5, 6]);
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    #[inline]
    pub fn copy_within(
        &mut self,
        from: R::List<'_, Slice>,
        to: R::List<'_, usize>,
    ) -> Result<(), Error> {
        let mut nest = R::store(self.rank(), Loop::ONCE);
        if let Some(offsets) = bind::within(nest.as_mut(), self.dims(), from.as_ref(), to.as_ref())?
            && size_of::<T>() != 0
        {
            // SAFETY: `bind` has checked that the nest pairs elements of this view, which `&mut self`
            // lends, and that each side is a box with the view's strides.
            unsafe {
                shift::<T>(
                    nest.as_mut(),
                    offsets.map(|offset| self.address().wrapping_offset(offset)),
                )
            };
        }
        Ok(())
    }
}

/// # Safety
/// The nest steps `[destination, source]` alike through the `T`s of one mutable view, and no loop has
/// length 0.
unsafe fn shift<T>(nest: &mut [Loop<2>], mut first: Pointers<2>) {
    // A mutable view's strides each clear the shorter ones, so this walks up through memory.
    let nest = nest::simplify(nest, &mut first);
    if first[0] > first[1] {
        nest.iter_mut().for_each(|level| level.reverse(&mut first));
    }
    let (row, outer) = nest::split_inner(nest);
    let is_run = row.step[0].unsigned_abs() == size_of::<T>()
        && row.len.wrapping_mul(size_of::<T>()) >= RUN_BYTES;
    nest::each(outer, first, |first| {
        // SAFETY: these are the caller's elements, and a run's are adjacent. The walk goes away from the
        // destination, so an element is read before it is written, and `copy_from` allows overlap.
        unsafe {
            if is_run {
                let [dst, src] =
                    if row.step[0] < 0 { row.moved(first, row.len.wrapping_sub(1)) } else { first };
                return dst.cast::<T>().copy_from(src.cast(), row.len);
            }
            for i in 0..row.len {
                let [dst, src] = row.moved(first, i);
                dst.cast::<T>().copy_from(src.cast(), 1);
            }
        }
    });
}
