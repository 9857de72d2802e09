//! Joining views along an axis.

use bytemuck::NoUninit;

use super::{channels, moved, paste};
use crate::Error;
use crate::layout::{Dims, Rank, check};
use crate::nest::{Loop, bind};
use crate::stage;
use crate::view::{Destination, ViewOf};

/// Copies `views` to `dst`, one after another along `axis`, as NumPy's `concatenate` does.
///
/// There must be at least one view, and their other axes must agree. To stack views along a new
/// axis, give each one that axis with [`insert_axis`](ViewOf::insert_axis).
///
/// # Errors
/// - [`Error::NoViews`] if `views` is empty, and [`Error::AxisOutOfRange`] if they lack `axis`.
/// - [`Error::RankMismatch`] or [`Error::ShapeMismatch`] if they disagree on the other axes.
///   Its `view` is the first that differs from view 0.
/// - [`Error::Overflow`] if the result's size does not fit `isize`.
/// - Those of [`copy_into`](ViewOf::copy_into), if `dst` does not suit the result.
///
/// # Examples
/// ```
/// use stridekit::{View, concat_into};
///
/// let left = View::new(&[1, 2, 3, 4], [2, 2])?;
/// let right = View::new(&[8, 9], [2, 1])?;
/// let mut joined = [0; 6];
/// concat_into(&[left, right], &mut joined, 1)?;
/// assert_eq!(joined, [1, 2, 8, 3, 4, 9]);
/// # Ok::<(), stridekit::Error>(())
/// ```
pub fn concat_into<T: NoUninit, R: Rank>(
    views: &[ViewOf<'_, T, R>],
    dst: &mut (impl Destination<T> + ?Sized),
    axis: usize,
) -> Result<(), Error> {
    let (shape, dst) = (concat_shape(views, axis)?, dst.target());
    let rank = shape.as_ref().len();
    let (mut strides, mut nest) = (R::store(rank, 0), R::store(rank, Loop::ONCE));
    bind::strides(strides.as_mut(), dst.layout, shape.as_ref())?;
    let whole = Dims { shape: shape.as_ref(), strides: strides.as_ref() };
    // SAFETY: `dst` is borrowed exclusively and has that layout, and `T` has no padding.
    if stage::ENABLED && unsafe { join_channels(views, (dst.first, whole), axis) } {
        return Ok(());
    }

    let stride = strides.as_ref().get(axis).copied().unwrap_or(0);
    let mut first = dst.first;
    for view in views {
        // SAFETY: every view has the rank of `shape`, and `dst` has that shape, whose `axis` is as
        // long as theirs together. So these are elements of `dst`, which is borrowed exclusively.
        unsafe { paste(nest.as_mut(), first, strides.as_ref(), view) };
        first = moved(first, stride, view.dims().shape.get(axis).copied().unwrap_or(0));
    }
    Ok(())
}

/// Joins `views` and returns `true`, if `axis` is the channels of enough pixels.
///
/// # Safety
/// `whole` is places for a `T`, in the shape of the views joined, that nothing else uses. `T` may be
/// moved as integers.
#[inline]
pub(crate) unsafe fn join_channels<T, R: Rank>(
    views: &[ViewOf<'_, T, R>],
    whole: channels::Part<'_>,
    axis: usize,
) -> bool {
    let part = |index: usize| (views[index].address(), views[index].dims());
    // SAFETY: passed on from the caller.
    unsafe { channels::join(whole, &part, views.len(), axis, size_of::<T>()) }
}

/// The shape of `views` joined along `axis`. It is a valid one for elements of `T`.
#[inline(never)]
pub(crate) fn concat_shape<T, R: Rank>(
    views: &[ViewOf<'_, T, R>],
    axis: usize,
) -> Result<R::Store<usize>, Error> {
    let model = views.first().ok_or(Error::NoViews)?.dims();
    let mut total = 0usize;
    for (index, view) in (0..views.len()).zip(views) {
        check::same_shape(model, view.dims(), index, Some(axis))?;
        total = total.saturating_add(view.dims().axis(axis)?.0);
    }
    let mut shape = R::store(model.rank(), 0);
    for (joined, (other, len, _)) in shape.as_mut().iter_mut().zip(model.axes()) {
        *joined = if other == axis { total } else { len };
    }
    check::count(shape.as_ref(), size_of::<T>())?;
    Ok(shape)
}
