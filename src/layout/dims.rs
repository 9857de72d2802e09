//! A layout with its rank erased, so that the code which works on it exists once.

use crate::Error;

/// The lengths and strides of a layout. Both slices have one entry for each axis.
#[derive(Clone, Copy)]
pub struct Dims<'a> {
    pub shape: &'a [usize],
    pub strides: &'a [isize],
}

impl<'a> Dims<'a> {
    #[inline]
    pub fn rank(self) -> usize {
        self.shape.len()
    }

    /// The number of elements, which a valid layout keeps within `isize`.
    #[inline]
    pub fn count(self) -> usize {
        self.shape.iter().fold(1, |count, &len| count.wrapping_mul(len))
    }

    /// The first axis of length 0.
    #[inline(always)]
    pub fn empty_axis(self) -> Option<usize> {
        self.shape.iter().position(|&len| len == 0)
    }

    /// Each axis's number, length and stride.
    #[inline]
    pub fn axes(self) -> impl DoubleEndedIterator<Item = (usize, usize, isize)> + use<'a> {
        let axes = (0..self.rank()).zip(self.shape).zip(self.strides);
        axes.map(|((axis, &len), &stride)| (axis, len, stride))
    }

    /// One axis's length and stride.
    #[inline]
    pub fn axis(self, axis: usize) -> Result<(usize, isize), Error> {
        match (self.shape.get(axis), self.strides.get(axis)) {
            (Some(&len), Some(&stride)) => Ok((len, stride)),
            _ => Err(Error::AxisOutOfRange { axis, rank: self.rank() }),
        }
    }

    /// The length and stride that line up with `axis` of `rank` axes when last axes are aligned.
    #[inline]
    pub fn aligned_axis(self, rank: usize, axis: usize) -> (usize, isize) {
        // An axis before the first wraps around, and so is out of range.
        self.axis(axis.wrapping_add(self.rank()).wrapping_sub(rank)).unwrap_or((1, 0))
    }

    /// The length that all of `layouts` must broadcast to along `axis` of `rank` axes.
    #[inline]
    pub fn common_len(layouts: &[Self], rank: usize, axis: usize) -> usize {
        layouts
            .iter()
            .map(|dims| dims.aligned_axis(rank, axis).0)
            .find(|&len| len != 1)
            .unwrap_or(1)
    }

    /// The length of `axis` of `rank` axes when `layouts` are broadcast together, if they can be.
    #[inline]
    pub fn broadcast_len(layouts: &[Self], rank: usize, axis: usize) -> Result<usize, Error> {
        let len = Self::common_len(layouts, rank, axis);
        layouts.iter().try_for_each(|dims| dims.broadcast_stride(rank, axis, len).map(drop))?;
        Ok(len)
    }

    /// The stride along `axis`, of length `to`, after broadcasting to `rank` axes.
    #[inline]
    pub fn broadcast_stride(self, rank: usize, axis: usize, to: usize) -> Result<isize, Error> {
        match self.aligned_axis(rank, axis) {
            // The stride of a length-1 axis is 0 already.
            (from, stride) if from == to || from == 1 => Ok(stride),
            (from, _) => Err(Error::Broadcast { axis, from, to }),
        }
    }

    /// The byte offset of the element at `index`, if there is one.
    #[inline]
    pub fn offset(self, index: &[usize]) -> Option<isize> {
        let mut offset = 0isize;
        for ((_, len, stride), &at) in self.axes().zip(index) {
            if at >= len {
                return None;
            }
            offset = offset.wrapping_add(stride.wrapping_mul(at.cast_signed()));
        }
        (index.len() == self.rank()).then_some(offset)
    }

    /// The first axis in which `other` differs, or that only one of the two has.
    #[inline]
    pub fn difference(self, other: Dims<'_>) -> Option<usize> {
        let shorter = (self.rank() != other.rank()).then(|| self.rank().min(other.rank()));
        self.axes().zip(other.axes()).position(|(own, other)| own != other).or(shorter)
    }

    /// Whether elements of `size` bytes follow each other in row-major order with no gaps.
    #[inline(always)]
    pub fn is_row_major(self, size: usize) -> bool {
        if let ([len], [stride]) = (self.shape, self.strides) {
            return *len <= 1 || *stride == size.cast_signed();
        }
        let mut next = size;
        let dense = self.axes().rev().all(|(_, len, stride)| {
            let fits = len == 1 || stride == next.cast_signed();
            next = next.wrapping_mul(len);
            fits
        });
        dense || self.count() == 0
    }
}

/// The lengths and strides of a layout that is being written.
pub struct DimsMut<'a> {
    pub shape: &'a mut [usize],
    pub strides: &'a mut [isize],
}

impl<'a> DimsMut<'a> {
    #[inline]
    pub fn axes(
        self,
    ) -> impl DoubleEndedIterator<Item = (&'a mut usize, &'a mut isize)> + ExactSizeIterator {
        self.shape.iter_mut().zip(self.strides)
    }

    /// Overwrites `axis`, which the caller knows to exist.
    #[inline]
    pub fn set(&mut self, axis: usize, len: usize, stride: isize) {
        if let (Some(old_len), Some(old_stride)) =
            (self.shape.get_mut(axis), self.strides.get_mut(axis))
        {
            (*old_len, *old_stride) = (len, stride);
        }
    }

    /// Copies the leading axes that both layouts have.
    #[cfg(feature = "alloc")]
    #[inline]
    pub fn copy_from(&mut self, old: Dims<'_>) {
        for (axis, len, stride) in old.axes() {
            self.set(axis, len, stride);
        }
    }
}
