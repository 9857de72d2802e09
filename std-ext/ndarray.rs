//! Conversions to and from ndarray's views, with no copy.
//!
//! Any rank converts to any dimension type and back. One that does not fit is an error.

use core::ptr::NonNull;

use ndarray::{ArrayView, ArrayViewMut, Axis, Dimension, LayoutRef, ShapeBuilder, StrideShape};

use super::dynamic::Dyn;
use crate::Error;
use crate::layout::check::{self, Access};
use crate::layout::{Dims, LayoutOf, Rank};
use crate::view::{ViewMutOf, ViewOf};

/// Refuses another rank than `R`, a rank above 64, and a broadcast past `isize::MAX` bytes.
impl<'a, T, D: Dimension, R: Rank> TryFrom<ArrayView<'a, T, D>> for ViewOf<'a, T, R> {
    type Error = Error;

    fn try_from(array: ArrayView<'a, T, D>) -> Result<Self, Error> {
        let first = NonNull::new(array.as_ptr().cast_mut()).unwrap_or(NonNull::dangling());
        let layout = import::<T, R>(array.shape(), array.strides(), false)?;
        // SAFETY: ndarray keeps its pointer aligned, and lends these elements for `'a`.
        Ok(unsafe { Self::from_layout(first, layout) })
    }
}

/// Refuses another rank than `R`, and a rank above 64.
impl<'a, T, D: Dimension, R: Rank> TryFrom<ArrayViewMut<'a, T, D>> for ViewMutOf<'a, T, R> {
    type Error = Error;

    fn try_from(mut array: ArrayViewMut<'a, T, D>) -> Result<Self, Error> {
        let first = NonNull::new(array.as_mut_ptr()).unwrap_or(NonNull::dangling());
        let layout = import::<T, R>(array.shape(), array.strides(), true)?;
        // SAFETY: ndarray keeps its pointer aligned, and the view that was consumed had these
        // elements to itself for `'a`. `import` has checked that they are disjoint.
        Ok(unsafe { Self::from_layout(first, layout) })
    }
}

/// Refuses another rank than `D`, and a stride that is not a whole number of elements.
impl<'a, T, R: Rank, D: Dimension> TryFrom<ViewOf<'a, T, R>> for ArrayView<'a, T, D> {
    type Error = Error;

    fn try_from(view: ViewOf<'a, T, R>) -> Result<Self, Error> {
        let (shape, lowest) = export::<D>(view.dims(), size_of::<T>())?;
        // SAFETY: `lowest` is 0 or an element's offset, and from there `shape` meets ndarray's
        // conditions and reaches the view's elements, which are readable for `'a`.
        let mut array = unsafe { Self::from_shape_ptr(shape, view.as_ptr().byte_offset(lowest)) };
        restore_directions(array.as_mut(), view.dims());
        Ok(array)
    }
}

/// Refuses another rank than `D`, and a stride that is not a whole number of elements.
impl<'a, T, R: Rank, D: Dimension> TryFrom<ViewMutOf<'a, T, R>> for ArrayViewMut<'a, T, D> {
    type Error = Error;

    fn try_from(mut view: ViewMutOf<'a, T, R>) -> Result<Self, Error> {
        let (shape, lowest) = export::<D>(view.dims(), size_of::<T>())?;
        // SAFETY: as for a shared view. The elements are also disjoint, and the view that was
        // consumed had them to itself for `'a`.
        let mut array =
            unsafe { Self::from_shape_ptr(shape, view.as_mut_ptr().byte_offset(lowest)) };
        restore_directions(array.as_mut(), view.dims());
        Ok(array)
    }
}

/// The layout of `T`s with `strides` counted in elements.
fn import<T, R: Rank>(
    shape: &[usize],
    strides: &[isize],
    unique: bool,
) -> Result<LayoutOf<R>, Error> {
    let access = Access { size: size_of::<T>(), align: align_of::<T>(), in_bytes: false, unique };
    let (layout, _) = LayoutOf::<Dyn>::strided(shape, strides, access, None)?;
    // A fixed rank gives a store of its own length, whatever is asked for.
    check::same_rank(R::store(layout.rank(), ()).as_ref().len(), layout.rank())?;
    Ok(layout.with_rank())
}

/// The shape and strides for `from_shape_ptr`, and the byte offset of the lowest element.
///
/// That function needs strides that are not negative, and a count and an extent that fit `isize`,
/// as a layout's do. It may step along every axis even of an empty array, whose pointer may dangle.
fn export<D: Dimension>(dims: Dims<'_>, size: usize) -> Result<(StrideShape<D>, isize), Error> {
    check::same_rank(D::NDIM.unwrap_or(dims.rank()), dims.rank())?;
    let (mut shape, mut strides) = (D::zeros(dims.rank()), D::zeros(dims.rank()));
    dims.axes().for_each(|(axis, len, _)| shape[axis] = len);
    if size == 0 || dims.count() == 0 {
        // ndarray's own strides move the pointer by no bytes here, and pass its test for overlap.
        return Ok((shape.into(), 0));
    }
    let mut lowest = 0;
    for (axis, len, stride) in dims.axes() {
        if stride.unsigned_abs() % size != 0 {
            return Err(Error::FractionalStride { axis, stride, size });
        }
        strides[axis] = stride.unsigned_abs() / size;
        lowest += stride.min(0) * (len - 1).cast_signed();
    }
    Ok((shape.strides(strides), lowest))
}

/// Turns back the axes that [`export`] made run forwards.
fn restore_directions<T, D: Dimension>(array: &mut LayoutRef<T, D>, dims: Dims<'_>) {
    for (axis, _, stride) in dims.axes() {
        if stride < 0 {
            array.invert_axis(Axis(axis));
        }
    }
}
