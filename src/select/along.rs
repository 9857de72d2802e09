//! Taking and putting single elements, with an index for each.

use bytemuck::NoUninit;

use super::indices::{self, Axis, Indices};
use super::moves;
use crate::Error;
use crate::layout::{Dims, Rank};
use crate::nest::{self, Loop, Output, Pointers, bind};
use crate::reduce::IndexType;
use crate::view::{Destination, Target, ViewMutOf, ViewOf};

impl<T: NoUninit, R: Rank> ViewOf<'_, T, R> {
    /// Copies an element for each index, from that position along `axis` and the index's own on the other axes,
    /// as ONNX's GatherElements and PyTorch's `gather` do.
    ///
    /// `indices` has this view's rank, and its other axes are no longer than this view's. The result has its shape.
    ///
    /// # Errors
    /// - [`Error::RankMismatch`] or [`Error::ShapeMismatch`], if `indices` does not suit this view.
    /// - Those of [`take_into`](Self::take_into).
    ///
    /// # Examples
    /// ```
    /// use stridekit::View;
    ///
    /// let scores = View::new(&[0.1, 0.7, 0.2, 0.5, 0.4, 0.1], [2, 3])?;
    /// let mut of_labels = [0f32; 2];
    /// scores.take_along_into(&mut of_labels, &View::new(&[1u32, 0], [2, 1])?, 1)?;
    /// assert_eq!(of_labels, [0.7, 0.5]);
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    #[inline]
    pub fn take_along_into<I: IndexType>(
        &self,
        dst: &mut (impl Destination<T> + ?Sized),
        indices: &(impl Indices<I> + ?Sized),
        axis: usize,
    ) -> Result<(), Error> {
        // SAFETY: a destination's elements are places for a `T`.
        unsafe { self.take_along_to(dst.target(), &indices.as_view()?, axis) }
    }

    /// # Safety
    /// `dst`'s elements must be places for a `T`.
    #[inline]
    pub(crate) unsafe fn take_along_to<I: IndexType, Q: Rank>(
        &self,
        dst: Target<'_>,
        indices: &ViewOf<'_, I, Q>,
        axis: usize,
    ) -> Result<(), Error> {
        // SAFETY: the caller vouches for the places, and `dst`'s exclusive borrow keeps them apart.
        unsafe {
            pair::<T, I, Q, false>(
                [dst.first, self.address()],
                dst.layout,
                self.dims(),
                indices,
                axis,
            )
        }
    }
}

impl<T: NoUninit, R: Rank> ViewMutOf<'_, T, R> {
    /// Writes each of `values` where [`take_along_into`](ViewOf::take_along_into) would find it, as ONNX's
    /// ScatterElements and PyTorch's `scatter_` do. Of two for one element, the later in row-major order stays.
    ///
    /// `values` has the shape of `indices`. To write one value everywhere, [`broadcast`](ViewOf::broadcast) it.
    ///
    /// # Errors
    /// Those of [`take_along_into`](ViewOf::take_along_into), with `values` as the destination.
    ///
    /// # Examples
    /// ```
    /// use stridekit::{View, ViewMut};
    ///
    /// let mut one_hot = [0u8; 6];
    /// let (labels, ones) = (View::new(&[2, 0], [2, 1])?, View::new(&[1, 1], [2, 1])?);
    /// ViewMut::new(&mut one_hot, [2, 3])?.put_along(&labels, &ones, 1)?;
    /// assert_eq!(one_hot, [0, 0, 1, 1, 0, 0]);
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    #[inline]
    pub fn put_along<I: IndexType, Q: Rank>(
        &mut self,
        indices: &(impl Indices<I> + ?Sized),
        values: &ViewOf<'_, T, Q>,
        axis: usize,
    ) -> Result<(), Error> {
        let first = [self.address(), values.address()];
        // SAFETY: this view is borrowed exclusively, which keeps it apart from the other two.
        unsafe {
            pair::<T, I, _, true>(
                first,
                Output::Strided(values.dims()),
                self.dims(),
                &indices.as_view()?,
                axis,
            )
        }
    }
}

/// Moves an element for each index, between an operand of their shape and the one that they are `indexed` in.
/// That is the destination if it `PUTS`, and otherwise the source.
///
/// # Safety
/// `[destination, source]` must have those layouts, and meet the copy contract.
#[inline(always)]
unsafe fn pair<T: NoUninit, I: IndexType, Q: Rank, const PUTS: bool>(
    [dst, src]: Pointers<2>,
    plain: Output<'_>,
    indexed: Dims<'_>,
    indices: &ViewOf<'_, I, Q>,
    axis: usize,
) -> Result<(), Error> {
    let ((len, stride), mut nest) = (indexed.axis(axis)?, Q::store(indices.rank(), Loop::ONCE));
    let count = bind::along(nest.as_mut(), plain, [indexed, indices.dims()], axis)?;
    indices::check(indices, axis, len)?;
    if count != 0 && size_of::<T>() != 0 {
        let (row, outer) = order(nest.as_mut(), PUTS);
        // SAFETY: `bind` has checked that the nest pairs the elements. There is an index, so the axis has a position.
        unsafe {
            moves::run::<T, I, PUTS>(
                row,
                outer,
                [dst, src, indices.address()],
                Axis { len, stride },
                size_of::<T>(),
            )
        }
    }
    Ok(())
}

/// Follows the memory of the operand that has the indices' shape. Only writes along the axis can meet, and no
/// loop is reversed, so the later one stays.
#[inline(never)] // Its frame is gone before a kernel's is needed.
fn order(nest: &mut [Loop<3>], puts: bool) -> (Loop<3>, &mut [Loop<3>]) {
    nest::sort_by_key(nest, |level| nest::fineness(level, 0).min(nest::fineness(level, 2)));
    if puts {
        nest.iter_mut()
            .for_each(|Loop { step: [plain, indexed, _], .. }| core::mem::swap(plain, indexed));
    }
    nest::split_inner(nest::join(nest))
}
