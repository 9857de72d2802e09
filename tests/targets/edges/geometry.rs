//! Where the elements of a view lie in a buffer, worked out without the library.

use core::ops::Range;

use stridekit::{Error, View, ViewMut};

use crate::memory::SMALL;

/// How far a view is from one end of its buffer, in multiples of its element's alignment.
#[derive(Clone, Copy, Debug)]
pub enum Gap {
    Before(usize),
    After(usize),
}

impl Gap {
    pub const NONE: [Self; 2] = [Self::Before(0), Self::After(0)];

    /// Hard against each end, and then at every other misalignment of `T` within 16 bytes.
    pub fn all<T>() -> impl Iterator<Item = Self> {
        let most = if SMALL { 4 } else { 16 } / align_of::<T>();
        Self::NONE.into_iter().chain((1..most).map(Self::Before))
    }

    /// Hard against each end, and a little way from one.
    pub fn few(seed: usize) -> [Self; 3] {
        let near = [Self::Before, Self::After][seed % 2](1 + seed / 2 % 15);
        [Self::Before(0), Self::After(0), near]
    }
}

/// Strides are in elements.
#[derive(Clone, Copy, Debug)]
pub struct Geometry<const N: usize> {
    pub shape: [usize; N],
    pub strides: [isize; N],
    pub gap: Gap,
}

impl<const N: usize> Geometry<N> {
    /// Row-major, with elements `step` apart and `padding` more after each row.
    pub fn rows(shape: [usize; N], step: usize, padding: usize, gap: Gap) -> Self {
        let (mut strides, mut stride) = ([0; N], step);
        for axis in (0..N).rev() {
            strides[axis] = stride as isize;
            stride = stride * shape[axis].max(1) + if axis == N - 1 { padding } else { 0 };
        }
        Self { shape, strides, gap }
    }

    pub fn dense(shape: [usize; N], gap: Gap) -> Self {
        Self::rows(shape, 1, 0, gap)
    }

    /// With each axis reversed whose bit is set in `axes`.
    pub fn flipped(mut self, axes: usize) -> Self {
        (0..N).filter(|axis| axes >> axis & 1 == 1).for_each(|axis| self.strides[axis] *= -1);
        self
    }

    pub fn swapped(mut self, a: usize, b: usize) -> Self {
        self.shape.swap(a, b);
        self.strides.swap(a, b);
        self
    }

    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// The sum of the lengths in memory of the axes whose strides are `counted`.
    fn reach(&self, counted: fn(isize) -> bool) -> usize {
        let axes = self.shape.iter().zip(self.strides).filter(|&(_, stride)| counted(stride));
        let reach = axes.map(|(len, stride)| len.saturating_sub(1) * stride.unsigned_abs()).sum();
        if self.len() == 0 { 0 } else { reach }
    }

    /// The number of elements from the lowest to the highest.
    pub fn span(&self) -> usize {
        self.reach(|_| true) + usize::from(self.len() != 0)
    }

    /// The position in the span of the element whose indices are all 0.
    pub fn origin(&self) -> usize {
        self.reach(|stride| stride < 0)
    }

    /// The bytes of the span, in a buffer of `len` bytes.
    pub fn bytes<T>(&self, len: usize) -> Range<usize> {
        let (Gap::Before(gap) | Gap::After(gap)) = self.gap;
        let (gap, span) = (gap * align_of::<T>(), self.span() * size_of::<T>());
        assert!(gap + span <= len, "{self:?} does not fit");
        let start = if let Gap::Before(_) = self.gap { gap } else { len - span - gap };
        start..start + span
    }

    /// How far the element at `index` is from the origin. Further axes count as 0.
    pub fn distance(&self, index: &[usize]) -> isize {
        index.iter().zip(self.strides).map(|(&i, stride)| i as isize * stride).sum()
    }

    /// Calls `visit` with each index, in row-major order, and its position in the span.
    #[inline(never)]
    pub fn for_each(&self, visit: &mut dyn FnMut(&[usize; N], usize)) {
        let (mut index, mut at) = ([0; N], self.origin() as isize);
        for _ in 0..self.len() {
            visit(&index, at as usize);
            for axis in (0..N).rev() {
                index[axis] += 1;
                at += self.strides[axis];
                if index[axis] < self.shape[axis] {
                    break;
                }
                at -= self.strides[axis] * index[axis] as isize;
                index[axis] = 0;
            }
        }
    }

    pub fn view<'a, T>(&self, span: &'a [T]) -> Result<View<'a, T, N>, Error> {
        View::strided(span, self.shape, self.strides, self.origin())
    }

    pub fn view_mut<'a, T>(&self, span: &'a mut [T]) -> Result<ViewMut<'a, T, N>, Error> {
        ViewMut::strided(span, self.shape, self.strides, self.origin())
    }
}

/// Every length up to `dense`, and then some on either side of the sizes of blocks. A small board has
/// half as many, and none above 200.
pub fn lengths(dense: usize) -> impl Iterator<Item = usize> {
    let long = [127, 128, 129, 191, 255, 256, 257, 300, 511, 513, 600];
    let long = long.into_iter().filter(move |&len| len > dense && (!SMALL || len <= 200));
    (0..=if SMALL { dense / 2 } else { dense }).chain(long)
}
