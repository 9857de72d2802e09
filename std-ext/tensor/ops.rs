//! Copy, map and reduce, into a new tensor.

use core::marker::PhantomData;
use core::mem::MaybeUninit;

use super::Tensor;
use super::cloning::clone_into;
use crate::Error;
use crate::layout::{Dims, Fixed, Rank, Storage, check};
use crate::map::initialise;
use crate::reduce::{Executor, Kind, Reduction};
use crate::std_ext::dynamic::Dyn;
use crate::view::{Target, ViewOf};

impl<T, R: Rank> ViewOf<'_, T, R> {
    /// Clones the elements into a new tensor of the same shape.
    ///
    /// Primitive numbers, `bool`, `char`, the 16-bit floats, and arrays of 1, 2, 3, 4, 6, 8, 12 or
    /// 16 bytes go through the kernels of [`copy_into`](Self::copy_into). Telling them apart takes
    /// `'static`; for elements that borrow, use [`map`](Self::map) with `T::clone`.
    pub fn to_tensor(&self) -> Result<Tensor<T>, Error>
    where
        T: Clone + 'static,
    {
        // SAFETY: after `Ok`, `clone_into` has written every place.
        unsafe { Tensor::build(self.dims().shape, |places| clone_into(self, places)) }
    }

    /// A new tensor of `f` of each element. The order of the calls is unspecified.
    ///
    /// ```
    /// let view = stridekit::View::new(&[1, 2, 3], [3])?;
    /// assert_eq!(view.map(|x| format!("#{x}"))?.as_slice(), ["#1", "#2", "#3"]);
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    pub fn map<U>(&self, f: impl FnMut(&T) -> U) -> Result<Tensor<U>, Error> {
        let write = |places: &mut [_]| self.map_into_uninit(places, f).map(drop);
        // SAFETY: after `Ok`, `map_into_uninit` has written every place.
        unsafe { Tensor::build(self.dims().shape, write) }
    }

    /// A new tensor of `f` of each pair of elements, with the two views broadcast against each
    /// other by NumPy's rules. The order of the calls is unspecified.
    ///
    /// ```
    /// use stridekit::View;
    ///
    /// let (column, row) = (View::new(&[10, 20], [2, 1])?, View::new(&[1, 2, 3], [3])?);
    /// let table = column.zip(&row, |a, b| a + b)?;
    /// assert_eq!(table.shape(), [2, 3]);
    /// assert_eq!(table.as_slice(), [11, 12, 13, 21, 22, 23]);
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    pub fn zip<B, Q: Rank, U>(
        &self,
        other: &ViewOf<'_, B, Q>,
        f: impl FnMut(&T, &B) -> U,
    ) -> Result<Tensor<U>, Error> {
        let shape = common_shape(&[self.dims(), other.dims()])?;
        // SAFETY: the places are for `U`s, and after `Ok` every one has been written.
        unsafe {
            Tensor::build(shape.as_ref(), |places| {
                self.zip_to(other, flat(places), f, initialise())
            })
        }
    }

    /// Like [`zip`](Self::zip), for three views.
    pub fn zip3<B, Q: Rank, C, P: Rank, U>(
        &self,
        second: &ViewOf<'_, B, Q>,
        third: &ViewOf<'_, C, P>,
        f: impl FnMut(&T, &B, &C) -> U,
    ) -> Result<Tensor<U>, Error> {
        let shape = common_shape(&[self.dims(), second.dims(), third.dims()])?;
        // SAFETY: the places are for `U`s, and after `Ok` every one has been written.
        unsafe {
            Tensor::build(shape.as_ref(), |places| {
                self.zip3_to(second, third, flat(places), f, initialise())
            })
        }
    }

    /// Reduces along `axes` into a new tensor that has only the other axes. The rules are those of
    /// [`reduce_into`](Self::reduce_into).
    ///
    /// ```
    /// use stridekit::{View, reduce::Min};
    ///
    /// let view = View::new(&[3, 1, 4, 2, 5, 9], [2, 3])?;
    /// assert_eq!(view.reduce_axes(Min, &[1])?.as_slice(), [1, 2]);
    /// assert_eq!(view.reduce_axes_keepdims(Min, &[1])?.shape(), [2, 1]);
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    pub fn reduce_axes<Op: Reduction<T>>(
        &self,
        op: Op,
        axes: &[usize],
    ) -> Result<Tensor<Op::Output>, Error> {
        self.reduce_to_tensor(op, axes, false)
    }

    /// Like [`reduce_axes`](Self::reduce_axes), but the reduced axes stay, with length 1. So the
    /// result broadcasts against this view.
    pub fn reduce_axes_keepdims<Op: Reduction<T>>(
        &self,
        op: Op,
        axes: &[usize],
    ) -> Result<Tensor<Op::Output>, Error> {
        self.reduce_to_tensor(op, axes, true)
    }

    fn reduce_to_tensor<Op: Reduction<T>>(
        &self,
        op: Op,
        axes: &[usize],
        keep: bool,
    ) -> Result<Tensor<Op::Output>, Error> {
        let shape = reduced_shape(self.dims(), axes, keep, Op::KIND)?;
        // SAFETY: the places are for `Op::Output`s, and after `Ok` every one has been written.
        unsafe {
            Tensor::build(shape.as_ref(), |places| {
                self.reduce_to(Target::flat(places), op, Some(axes), |op, plan| {
                    op.make_passes(plan, Executor::SERIAL)
                })
            })
        }
    }
}

/// The shape that `layouts` broadcast to.
fn common_shape(layouts: &[Dims<'_>]) -> Result<<Dyn as Storage>::Store<usize>, Error> {
    let rank = layouts.iter().map(|dims| dims.rank()).max().unwrap_or(0);
    let mut shape = Dyn::store(rank, 1);
    for (axis, len) in shape.as_mut().iter_mut().enumerate().rev() {
        *len = Dims::broadcast_len(layouts, rank, axis)?;
    }
    Ok(shape)
}

fn flat<U>(places: &mut [MaybeUninit<U>]) -> (Target<'_>, PhantomData<Fixed<0>>) {
    (Target::flat(places), PhantomData)
}

/// The shape of a reduction's results, with the reduced axes if it is to `keep` them.
fn reduced_shape(
    dims: Dims<'_>,
    axes: &[usize],
    keep: bool,
    kind: Kind,
) -> Result<<Dyn as Storage>::Store<usize>, Error> {
    check::distinct_axes(axes, dims.rank())?;
    let mut shape = Dyn::store(dims.rank() - if keep { 0 } else { axes.len() }, 1);
    let mut slots = shape.as_mut().iter_mut();
    for (axis, len, _) in dims.axes() {
        if !axes.contains(&axis) {
            slots.next().into_iter().for_each(|slot| *slot = len);
        } else if len == 0 && kind != Kind::Total {
            // The other axes may be long, and nothing should be allocated for them.
            return Err(Error::EmptyAxis { axis });
        } else if keep {
            slots.next();
        }
    }
    Ok(shape)
}
