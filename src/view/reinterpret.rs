//! The same bytes as another type.

use core::marker::PhantomData;
use core::ptr::NonNull;

use bytemuck::{AnyBitPattern, NoUninit, Pod};

use super::{ViewMutOf, ViewOf};
use crate::Error;
use crate::layout::{LayoutOf, Rank, check, transform};

impl<'a, T: NoUninit, R: Rank> ViewOf<'a, T, R> {
    /// Views the same bytes as elements of `U`, as NumPy's `view` does. Nothing is converted.
    ///
    /// A type of the same size keeps the layout. For any other, the last axis must have adjacent
    /// elements, and its length changes to hold the same bytes.
    ///
    /// # Errors
    /// - [`Error::MisalignedAddress`] or [`Error::MisalignedStride`] if an element would not be aligned.
    /// - For another size, [`Error::NeedsCopy`] if the last axis has gaps or goes backwards,
    ///   [`Error::Indivisible`] if its bytes are not whole `U`s, and [`Error::AxisOutOfRange`] at rank 0.
    ///
    /// # Examples
    /// ```
    /// let floats = stridekit::View::new(&[1f32, -0.0], [1, 2])?;
    /// assert!(floats.reinterpret::<u32>()?.iter().eq(&[0x3f80_0000, 1 << 31]));
    /// assert_eq!(floats.reinterpret::<u8>()?.shape(), [1, 8]);
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    #[inline]
    pub fn reinterpret<U: AnyBitPattern>(&self) -> Result<ViewOf<'a, U, R>, Error> {
        // The bytes are initialised and do not change, and any bytes are a `U`.
        let (first, layout) = retyped(self.first, &self.layout)?;
        Ok(ViewOf { first, layout, borrow: PhantomData })
    }
}

impl<'a, T: Pod, R: Rank> ViewMutOf<'a, T, R> {
    /// Like [`ViewOf::reinterpret`], for writing.
    ///
    /// # Errors
    /// Those of [`ViewOf::reinterpret`].
    #[inline]
    pub fn reinterpret<U: Pod>(self) -> Result<ViewMutOf<'a, U, R>, Error> {
        // Neither type has padding, and any bytes are either.
        let (first, layout) = retyped(self.first, &self.layout)?;
        Ok(ViewMutOf { first, layout, borrow: PhantomData })
    }
}

/// Aligned `U`s that cover the bytes of these `T`s, each as often as they did.
#[inline]
fn retyped<T, U, R: Rank>(
    first: NonNull<T>,
    layout: &LayoutOf<R>,
) -> Result<(NonNull<U>, LayoutOf<R>), Error> {
    let sizes = [size_of::<T>(), size_of::<U>()];
    let (layout, _) =
        layout.derive::<R>(layout.rank(), |old, new| transform::retype(old, new, sizes))?;
    if layout.is_empty() {
        return Ok((NonNull::dangling(), layout));
    }
    let align = align_of::<U>();
    check::aligned(first.addr().get(), align)?;
    let misaligned =
        layout.dims().axes().find(|&(_, _, stride)| stride.cast_unsigned() % align_of::<U>() != 0);
    match misaligned {
        Some((axis, _, stride)) => Err(Error::MisalignedStride { axis, stride, align }),
        None => Ok((first.cast(), layout)),
    }
}
