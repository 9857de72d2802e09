//! Numbers that claim to describe a view, and whether they do, in arithmetic that cannot wrap.

use stridekit::MAX_RANK;

use crate::Choices;
use crate::common::geometry::Geometry;

const LIMIT: i128 = isize::MAX as i128;

/// The number of elements, if a layout can have this shape.
pub fn count(shape: &[usize], size: usize) -> Option<usize> {
    let lens = shape.iter().map(|&len| len.max(1) as i128);
    let bytes = lens.fold(size.max(1) as i128, i128::saturating_mul);
    (shape.len() <= MAX_RANK && bytes <= LIMIT).then(|| shape.iter().product())
}

/// Whether the oracle can walk this shape, even with an empty axis reduced or padded.
pub fn is_small(shape: &[usize]) -> bool {
    count(shape, 1).is_some() && shape.iter().map(|&len| len.max(1)).product::<usize>() <= 40_000
}

#[derive(Clone, Debug)]
pub struct Claim {
    pub size: usize,
    pub shape: Vec<usize>,
    pub strides: Vec<isize>,
    pub offset: usize,
    /// Whether the strides and the offset count bytes rather than elements.
    pub in_bytes: bool,
}

impl Claim {
    pub fn of(geometry: &Geometry, in_bytes: bool) -> Self {
        let unit = if in_bytes { 1 } else { geometry.size.max(1) };
        let strides = geometry.strides.iter().map(|stride| stride / unit as isize).collect();
        let (size, shape) = (geometry.size, geometry.shape.clone());
        Self { size, shape, strides, offset: geometry.first() / unit, in_bytes }
    }

    /// Changes a few numbers, or more often none.
    pub fn spoil(&mut self, choices: &mut Choices<'_>) {
        while choices.one_in(5) {
            let (rank, axis) = (self.shape.len(), choices.below(self.shape.len()));
            match choices.below(6) {
                0 | 1 if rank != 0 => self.shape[axis] = choices.spoil(self.shape[axis]),
                2 | 3 if rank != 0 => {
                    self.strides[axis] = choices.spoil(self.strides[axis] as usize) as isize;
                }
                4 => {
                    let higher = choices.pick(&[rank + 1, 8, 9, MAX_RANK, MAX_RANK + 1]).max(rank);
                    self.shape.resize(higher, 1);
                    self.strides.resize(higher, choices.spoil(0) as isize);
                }
                _ => self.offset = choices.spoil(self.offset),
            }
        }
    }

    /// An element's size in the claim's unit, and that unit in bytes.
    fn units(&self) -> (i128, i128) {
        if self.in_bytes { (self.size as i128, 1) } else { (1, self.size as i128) }
    }

    /// The length and stride of each axis that can be stepped along.
    fn axes(&self) -> impl Iterator<Item = (i128, i128)> {
        let axes = self.shape.iter().zip(&self.strides).filter(|axis| *axis.0 > 1);
        axes.map(|(&len, &stride)| (len as i128, stride as i128))
    }

    pub fn is_empty(&self) -> bool {
        self.shape.contains(&0)
    }

    /// Where the elements start and end in the claim's unit, unless some size overflows.
    pub fn extent(&self) -> Option<(i128, i128)> {
        if count(&self.shape, self.size)? == 0 {
            return Some((0, 0));
        }
        let (item, unit) = self.units();
        let spans = || self.axes().map(|(len, stride)| (len - 1) * stride);
        let start = self.offset as i128 + spans().filter(|&span| span < 0).sum::<i128>();
        let total = item + spans().map(i128::abs).sum::<i128>();
        (total.saturating_mul(unit.max(1)) <= LIMIT).then_some((start, start + total))
    }

    /// Whether every element is aligned, in a buffer that is.
    pub fn is_aligned(&self, align: usize) -> bool {
        let mut steps = self.axes().map(|axis| axis.1).chain([self.offset as i128]);
        self.is_empty() || steps.all(|step| step * self.units().1 % align as i128 == 0)
    }

    /// Whether every element lies, aligned, in an aligned buffer of `len` units.
    pub fn fits(&self, len: usize, align: usize) -> bool {
        self.extent().is_some_and(|(start, end)| start >= 0 && end <= len as i128)
            && self.is_aligned(align)
    }

    /// The rule for a mutable view: each stride clears all that the others up to its length span.
    /// The claim must have an extent.
    pub fn is_disjoint(&self) -> bool {
        let mut axes: Vec<_> = self.axes().map(|(len, stride)| (stride.abs(), len)).collect();
        axes.sort_unstable();
        let clears = |span, &(stride, len): &(i128, i128)| {
            (stride >= span).then_some(span + stride * (len - 1))
        };
        self.is_empty() || axes.iter().try_fold(self.units().0, clears).is_some()
    }

    /// The elements of a claim that fits.
    pub fn geometry(&self) -> Geometry {
        let unit = self.units().1;
        let stride = |(&len, &stride): (&usize, &isize)| {
            if len == 1 || self.is_empty() { 0 } else { stride * unit as isize }
        };
        let strides = self.shape.iter().zip(&self.strides).map(stride).collect();
        let lead = (self.extent().unwrap().0 * unit) as usize;
        Geometry { size: self.size, shape: self.shape.clone(), strides, lead }
    }
}
