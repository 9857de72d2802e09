//! A description of a source that every contender can turn into its own kind of view.

use ndarray::{ArrayView, ArrayViewMut, Dimension, IxDyn, ShapeBuilder};

/// A strided view of a buffer, counted in elements.
#[derive(Clone, Debug)]
pub struct Layout {
    pub shape: Vec<usize>,
    pub strides: Vec<isize>,
    /// Where the element at index zero lies.
    pub offset: usize,
    /// The length of the whole buffer.
    pub buffer_len: usize,
}

impl Layout {
    /// A row-major layout with no gaps.
    pub fn dense(shape: &[usize]) -> Self {
        let stride = |axis: usize| shape[axis + 1..].iter().product::<usize>() as isize;
        let strides = (0..shape.len()).map(stride).collect();
        Self { shape: shape.to_vec(), strides, offset: 0, buffer_len: shape.iter().product() }
    }

    pub fn permute(mut self, axes: &[usize]) -> Self {
        (self.shape, self.strides) = axes.iter().map(|&k| (self.shape[k], self.strides[k])).unzip();
        self
    }

    pub fn flip(mut self, axis: usize) -> Self {
        let last = (self.shape[axis] - 1) as isize * self.strides[axis];
        self.offset = self.offset.wrapping_add_signed(last);
        self.strides[axis] *= -1;
        self
    }

    /// Keeps every `step`th position of `axis`.
    pub fn step(mut self, axis: usize, step: usize) -> Self {
        self.shape[axis] = self.shape[axis].div_ceil(step);
        self.strides[axis] *= step as isize;
        self
    }

    /// Keeps the first `len` positions of `axis`.
    pub fn crop(mut self, axis: usize, len: usize) -> Self {
        self.shape[axis] = len;
        self
    }

    /// Repeats an axis of length 1.
    pub fn broadcast(mut self, axis: usize, len: usize) -> Self {
        (self.shape[axis], self.strides[axis]) = (len, 0);
        self
    }

    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    /// The number of elements in the view.
    pub fn count(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn is_dense(&self) -> bool {
        self.offset == 0 && self.strides == Self::dense(&self.shape).strides
    }

    /// The first `rank` axes alone.
    pub fn outer(&self, rank: usize) -> Self {
        let (shape, strides) = (self.shape[..rank].to_vec(), self.strides[..rank].to_vec());
        Self { shape, strides, ..*self }
    }

    /// The same elements in the same order, with neighbouring axes joined where they can be.
    pub fn merged(&self) -> Self {
        let mut axes: Vec<(usize, isize)> = Vec::new();
        for (&len, &stride) in self.shape.iter().zip(&self.strides).filter(|axis| *axis.0 != 1) {
            match axes.last_mut() {
                Some(outer) if outer.1 == stride * len as isize => *outer = (outer.0 * len, stride),
                _ => axes.push((len, stride)),
            }
        }
        let (shape, strides) = axes.into_iter().unzip();
        Self { shape, strides, ..*self }
    }

    /// The buffer position of each element, in row-major order.
    pub fn positions(&self) -> impl Iterator<Item = usize> + '_ {
        let mut index = vec![0; self.rank()];
        let mut next = self.offset as isize;
        (0..self.count()).map(move |_| {
            let position = next as usize;
            for axis in (0..index.len()).rev() {
                index[axis] += 1;
                next += self.strides[axis];
                if index[axis] < self.shape[axis] {
                    break;
                }
                index[axis] = 0;
                next -= self.strides[axis] * self.shape[axis] as isize;
            }
            position
        })
    }

    /// The bytes in the cache lines that hold the view's elements, of `size` bytes each.
    pub fn touched(&self, size: usize) -> usize {
        const LINE: usize = 64;
        let mut lines = vec![false; (self.buffer_len * size).div_ceil(LINE)];
        for at in self.positions() {
            lines[at * size / LINE..(at * size + size).div_ceil(LINE)].fill(true);
        }
        (lines.into_iter().filter(|&touched| touched).count() * LINE).min(self.buffer_len * size)
    }

    /// The lowest buffer position in the view.
    pub(crate) fn lowest(&self) -> usize {
        let reach = |(&len, &stride): (&usize, &isize)| (len - 1) as isize * stride.min(0);
        self.offset.wrapping_add_signed(self.shape.iter().zip(&self.strides).map(reach).sum())
    }

    pub(crate) fn ndarray<'a, T, D: Dimension>(&self, data: &'a [T]) -> ArrayView<'a, T, D> {
        // ndarray takes negative strides wrapped into `usize`.
        let strides: Vec<usize> = self.strides.iter().map(|&stride| stride as usize).collect();
        let shape = IxDyn(&self.shape).strides(IxDyn(&strides));
        ArrayView::from_shape(shape, &data[self.lowest()..]).unwrap().into_dimensionality().unwrap()
    }

    /// A row-major destination of this shape.
    pub(crate) fn ndarray_dst<'a, T, D: Dimension>(
        &self,
        dst: &'a mut [T],
    ) -> ArrayViewMut<'a, T, D> {
        ArrayViewMut::from_shape(&self.shape[..], dst).unwrap().into_dimensionality().unwrap()
    }

    #[cfg(feature = "all")]
    pub(crate) fn strided<'a, T>(&self, data: &'a [T]) -> strided_basic::StridedView<'a, T> {
        strided_basic::StridedView::new(data, &self.shape, &self.strides, self.offset as isize)
            .unwrap()
    }

    /// A row-major destination of this shape.
    #[cfg(feature = "all")]
    pub(crate) fn strided_dst<'a, T>(
        &self,
        dst: &'a mut [T],
    ) -> strided_basic::StridedViewMut<'a, T> {
        let strides = Self::dense(&self.shape).strides;
        strided_basic::StridedViewMut::new(dst, &self.shape, &strides, 0).unwrap()
    }
}
