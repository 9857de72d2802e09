//! Joining views into a new tensor.

use core::mem::MaybeUninit;

use super::Tensor;
use super::cloning::clone_into;
use crate::Error;
use crate::assemble::{WORTHWHILE, concat_shape, join_channels};
use crate::copy::MOST_CHANNELS;
use crate::layout::{Rank, Storage, check};
use crate::stage;
use crate::std_ext::dynamic::{Dyn, DynViewMut};
use crate::view::ViewOf;

impl<T: Clone + 'static> Tensor<T> {
    /// Clones `views`, one after another along `axis`, as NumPy's `concatenate` does.
    ///
    /// There must be at least one view, and their other axes must agree. Elements are cloned as by
    /// [`to_tensor`](ViewOf::to_tensor).
    ///
    /// ```
    /// use stridekit::{Tensor, View};
    ///
    /// let (left, right) = (View::new(&[1, 2, 3, 4], [2, 2])?, View::new(&[8, 9], [2, 1])?);
    /// assert_eq!(Tensor::concat(&[left, right], 1)?.as_slice(), [1, 2, 8, 3, 4, 9]);
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    pub fn concat<R: Rank>(views: &[ViewOf<'_, T, R>], axis: usize) -> Result<Self, Error> {
        let shape = concat_shape(views, axis)?;
        let write = |places: &mut [MaybeUninit<T>]| {
            let mut rest = DynViewMut::new(places, shape.as_ref())?;
            let whole = (rest.address(), rest.dims());
            let is_plain = stage::ENABLED && stage::is_plain::<T>();
            // SAFETY: these are the places for the result, and a plain type is moved as integers.
            if is_plain && unsafe { join_channels(views, whole, axis) } {
                return Ok(());
            }
            for view in views {
                let mut part;
                (part, rest) = rest.split_at(axis, view.dims().axis(axis)?.0)?;
                clone_into(view, &mut part)?;
            }
            Ok(())
        };
        // SAFETY: `axis` is as long as the views' together, so the parts cover every place.
        unsafe { Self::build(shape.as_ref(), write) }
    }

    /// Clones `views` to the positions of a new axis, which becomes axis number `axis`, as NumPy's
    /// `stack` does. There must be at least one view, and all must have one shape.
    ///
    /// ```
    /// use stridekit::{Tensor, View};
    ///
    /// let (x, y) = (View::new(&[1, 2, 3], [3])?, View::new(&[7, 8, 9], [3])?);
    /// let points = Tensor::stack(&[x, y], 1)?;
    /// assert_eq!(points.shape(), [3, 2]);
    /// assert_eq!(points.as_slice(), [1, 7, 2, 8, 3, 9]);
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    pub fn stack<R: Rank>(views: &[ViewOf<'_, T, R>], axis: usize) -> Result<Self, Error> {
        let model = views.first().ok_or(Error::NoViews)?;
        for (index, view) in views.iter().enumerate() {
            check::same_shape(model.dims(), view.dims(), index, None)?;
        }
        let slot = model.clone().into_dyn().insert_axis(axis)?;
        if (2..=MOST_CHANNELS).contains(&views.len()) && model.len() >= WORTHWHILE {
            // So few may be channels, which `concat` merges in one pass.
            let mut planes: [_; MOST_CHANNELS] = core::array::from_fn(|_| slot.clone());
            for (plane, view) in planes.iter_mut().zip(views) {
                *plane = view.clone().into_dyn().insert_axis(axis)?;
            }
            return Self::concat(&planes[..views.len()], axis);
        }
        let mut shape = Dyn::store(slot.rank(), 0);
        for (stacked, (other, len, _)) in shape.as_mut().iter_mut().zip(slot.dims().axes()) {
            *stacked = if other == axis { views.len() } else { len };
        }
        let write = |places: &mut [MaybeUninit<T>]| {
            let mut whole = DynViewMut::new(places, shape.as_ref())?;
            views.iter().enumerate().try_for_each(|(index, view)| {
                clone_into(view, &mut whole.view_mut().index_axis(axis, index)?)
            })
        };
        // SAFETY: `axis` has a position for each view, so the parts cover every place.
        unsafe { Self::build(shape.as_ref(), write) }
    }
}
