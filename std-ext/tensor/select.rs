//! Taking, ranking and scanning, into new tensors.

use bytemuck::NoUninit;

use super::Tensor;
use crate::layout::{Rank, Storage};
use crate::reduce::IndexType;
use crate::scan::Scan;
use crate::select::{Indices, Ranking, check_indices};
use crate::std_ext::dynamic::Dyn;
use crate::view::{Target, ViewOf};
use crate::{Element, Error};

impl<T: NoUninit, R: Rank> ViewOf<'_, T, R> {
    /// [`take_into`](Self::take_into) a new tensor.
    ///
    /// ```
    /// use stridekit::View;
    ///
    /// let palette = View::new(&[0u8, 0, 0, 255, 128, 0], [2, 3])?;
    /// let image = palette.take(&View::new(&[1u32, 0, 0, 1], [2, 2])?, 0)?;
    /// assert_eq!((image.shape(), &image.as_slice()[..3]), (&[2, 2, 3][..], &[255, 128, 0][..]));
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    pub fn take<I: IndexType>(
        &self,
        indices: &(impl Indices<I> + ?Sized),
        axis: usize,
    ) -> Result<Tensor<T>, Error> {
        let (indices, own) = (indices.as_view()?, self.dims().shape);
        // The result may be large, and nothing should be allocated for a wrong index.
        check_indices(&indices, axis, self.dims().axis(axis)?.0)?;
        let mut shape = Dyn::store(own.len() + indices.rank() - 1, 0);
        let lens = own[..axis].iter().chain(indices.dims().shape).chain(&own[axis + 1..]);
        shape.as_mut().iter_mut().zip(lens).for_each(|(slot, &len)| *slot = len);
        // SAFETY: the places are for `T`s, and after `Ok` every one has been written.
        unsafe {
            Tensor::build(shape.as_ref(), |places| {
                self.take_to(Target::flat(places), &indices, axis)
            })
        }
    }

    /// [`take_along_into`](Self::take_along_into) a new tensor.
    pub fn take_along<I: IndexType>(
        &self,
        indices: &(impl Indices<I> + ?Sized),
        axis: usize,
    ) -> Result<Tensor<T>, Error> {
        let indices = indices.as_view()?;
        // SAFETY: the places are for `T`s, and after `Ok` every one has been written.
        unsafe {
            Tensor::build(indices.dims().shape, |places| {
                self.take_along_to(Target::flat(places), &indices, axis)
            })
        }
    }
}

impl<T: Element, R: Rank> ViewOf<'_, T, R> {
    /// [`top_k_into`](Self::top_k_into) two new tensors: the values, and their positions.
    ///
    /// ```
    /// use stridekit::{View, select::Smallest};
    ///
    /// let (distances, nearest) = View::new(&[0.9, 0.2, 0.7, 0.1], [4])?.top_k(2, Smallest, 0)?;
    /// assert_eq!((distances.as_slice(), nearest.as_slice()), (&[0.1, 0.2][..], &[3, 1][..]));
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    pub fn top_k(
        &self,
        k: usize,
        ranking: impl Ranking,
        axis: usize,
    ) -> Result<(Tensor<T>, Tensor<usize>), Error> {
        let (len, _) = self.dims().axis(axis)?;
        if k > len {
            return Err(Error::TooFewElements { axis, k, len });
        }
        let mut shape = Dyn::extended(self.dims().shape, self.rank(), 0);
        shape.as_mut()[axis] = k;
        let (mut values, mut positions) =
            (Tensor::zeros(shape.as_ref())?, Tensor::zeros(shape.as_ref())?);
        self.top_k_into(&mut values.view_mut(), &mut positions.view_mut(), ranking, axis)?;
        Ok((values, positions))
    }

    /// [`scan_into`](Self::scan_into) a new tensor.
    pub fn scan<Op: Scan<T>>(&self, op: Op, axis: usize) -> Result<Tensor<Op::Output>, Error> {
        self.dims().axis(axis)?;
        // SAFETY: the places are for `Op::Output`s, and after `Ok` every one has been written.
        unsafe {
            Tensor::build(self.dims().shape, |places| self.scan_to(Target::flat(places), op, axis))
        }
    }
}
