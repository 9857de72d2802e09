//! Where elements lie in a buffer, worked out the slow way.

use stridekit::bytemuck::Pod;
use stridekit::{View, ViewMut};

use super::Rng;

/// Lower ranks reach the crate with trailing axes of length 1, so that each kernel is built once.
pub const RANK: usize = 6;

/// A layout and its place in a buffer, all in bytes.
#[derive(Clone, Debug)]
pub struct Geometry {
    pub size: usize,
    pub shape: Vec<usize>,
    pub strides: Vec<isize>,
    /// The bytes before the lowest element.
    pub lead: usize,
}

impl Geometry {
    /// Row-major elements of `size` bytes.
    pub fn dense(size: usize, shape: &[usize]) -> Self {
        Self::padded(size, shape, 0)
    }

    /// Row-major, with `pad` bytes after each position of axis 0.
    pub fn padded(size: usize, shape: &[usize], pad: usize) -> Self {
        let stride = |axis: usize| {
            size * shape[axis + 1..].iter().product::<usize>() + if axis == 0 { pad } else { 0 }
        };
        let strides = (0..shape.len()).map(|axis| stride(axis) as isize).collect();
        Self { size, shape: shape.to_vec(), strides, lead: 0 }
    }

    /// With `strides` counted in elements.
    pub fn strided(size: usize, shape: &[usize], strides: &[isize]) -> Self {
        let strides = strides.iter().map(|stride| stride * size as isize).collect();
        Self { size, shape: shape.to_vec(), strides, lead: 0 }
    }

    /// Disjoint elements, with the axes in a random order, and some reversed or spaced out.
    pub fn scattered(rng: &mut Rng, size: usize, shape: &[usize]) -> Self {
        let mut order: Vec<_> = (0..shape.len()).rev().collect();
        if rng.below(2) == 0 {
            (1..order.len()).for_each(|i| order.swap(i, rng.below(i + 1)));
        }
        let (mut strides, mut next) = (vec![0; shape.len()], 1);
        for axis in order {
            next += isize::from(rng.below(4) == 0);
            strides[axis] = if rng.below(4) == 0 { -next } else { next };
            next *= shape[axis].max(1) as isize;
        }
        Self::strided(size, shape, &strides)
    }

    pub fn permuted(&self, axes: &[usize]) -> Self {
        let shape = axes.iter().map(|&axis| self.shape[axis]).collect();
        let strides = axes.iter().map(|&axis| self.strides[axis]).collect();
        Self { shape, strides, ..*self }
    }

    pub fn flipped(mut self, axis: usize) -> Self {
        self.strides[axis] *= -1;
        self
    }

    pub fn after(self, lead: usize) -> Self {
        Self { lead, ..self }
    }

    pub fn count(&self) -> usize {
        self.shape.iter().product()
    }

    fn spans(&self) -> impl Iterator<Item = isize> {
        let axes = self.shape.iter().zip(&self.strides);
        axes.map(|(&len, stride)| len.saturating_sub(1) as isize * stride)
    }

    /// The offset of element `[0, 0, …]`.
    pub fn first(&self) -> usize {
        self.lead + self.spans().map(|span| span.min(0).unsigned_abs()).sum::<usize>()
    }

    /// The length of the shortest buffer that holds every element.
    pub fn end(&self) -> usize {
        self.lead + self.spans().map(isize::unsigned_abs).sum::<usize>() + self.size
    }

    /// The offset of each element, in row-major order.
    pub fn offsets(&self) -> Vec<usize> {
        let mut offsets = Vec::with_capacity(self.count());
        self.zip(self, |offset, _| offsets.push(offset));
        offsets
    }

    /// Visits the offsets that each index has here and in `other`, in row-major order.
    pub fn zip(&self, other: &Self, mut visit: impl FnMut(usize, usize)) {
        fn walk(axes: &[(usize, [isize; 2])], at: [isize; 2], f: &mut impl FnMut(usize, usize)) {
            let [(len, [a, b]), inner @ ..] = axes else {
                return f(at[0] as usize, at[1] as usize);
            };
            for i in 0..*len as isize {
                walk(inner, [at[0] + i * a, at[1] + i * b], f);
            }
        }
        assert_eq!(self.shape, other.shape);
        let axis = |i: usize| (self.shape[i], [self.strides[i], other.strides[i]]);
        let axes: Vec<_> = (0..self.shape.len()).map(axis).collect();
        walk(&axes, [self.first() as isize, other.first() as isize], &mut visit);
    }

    pub fn view<'a, T: Pod>(&self, bytes: &'a [u8]) -> View<'a, T, RANK> {
        self.view_of(bytes)
    }

    pub fn view_mut<'a, T: Pod>(&self, bytes: &'a mut [u8]) -> ViewMut<'a, T, RANK> {
        self.view_mut_of(bytes)
    }

    pub fn view_of<'a, T: Pod, const N: usize>(&self, bytes: &'a [u8]) -> View<'a, T, N> {
        assert_eq!(size_of::<T>(), self.size);
        View::from_bytes(bytes, padded(&self.shape, 1), padded(&self.strides, 0), self.first())
            .unwrap()
    }

    pub fn view_mut_of<'a, T: Pod, const N: usize>(
        &self,
        bytes: &'a mut [u8],
    ) -> ViewMut<'a, T, N> {
        assert_eq!(size_of::<T>(), self.size);
        ViewMut::from_bytes(bytes, padded(&self.shape, 1), padded(&self.strides, 0), self.first())
            .unwrap()
    }
}

pub fn extend<X: Copy>(values: &[X], filler: X) -> [X; RANK] {
    padded(values, filler)
}

fn padded<X: Copy, const N: usize>(values: &[X], filler: X) -> [X; N] {
    let mut all = [filler; N];
    all[..values.len()].copy_from_slice(values);
    all
}
