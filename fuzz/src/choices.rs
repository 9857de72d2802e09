//! The fuzzer's bytes as a series of decisions. A zero, which is also what follows the last byte,
//! makes the plainest valid one.

use stridekit::simd::Isa;

use crate::common::geometry::Geometry;

pub struct Choices<'a>(std::slice::Iter<'a, u8>);

impl<'a> Choices<'a> {
    /// The first decision is the instruction set.
    pub fn new(bytes: &'a [u8]) -> Self {
        let mut choices = Self(bytes.iter());
        let isas: Vec<_> = Isa::available().rev().collect();
        assert!(choices.pick(&isas).force());
        choices
    }

    pub fn byte(&mut self) -> u8 {
        self.0.next().copied().unwrap_or(0)
    }

    /// Takes as few bytes as `limit` needs. A limit of 0 gives 0.
    pub fn below(&mut self, limit: usize) -> usize {
        let last = limit.saturating_sub(1);
        let bytes = (usize::BITS - last.leading_zeros()).div_ceil(8);
        (0..bytes).fold(0, |value, i| value | usize::from(self.byte()) << (8 * i)) % (last + 1)
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == odds - 1
    }

    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())]
    }

    /// A number near `value`, or near a power of two. Either may have wrapped.
    pub fn spoil(&mut self, value: usize) -> usize {
        let power = 1usize << self.pick(&[63, 62, 61, 60, 32, 31, 16, 3]);
        let near = self.pick(&[
            value,
            0,
            power,
            power.wrapping_neg(),
            value.wrapping_neg(),
            value.wrapping_add(power),
            isize::MAX as usize / value.max(1),
        ]);
        near.wrapping_add_signed(self.pick(&[1, -1, 0, 2, -2, 4, -8]))
    }

    /// `value`, but now and then a spoilt one.
    pub fn mostly(&mut self, value: usize) -> usize {
        if self.one_in(16) { self.spoil(value) } else { value }
    }

    /// Mostly a position below `len`.
    pub fn position(&mut self, len: usize) -> usize {
        if self.one_in(16) { self.spoil(len) } else { self.below(len) }
    }

    pub fn permutation(&mut self, len: usize) -> Vec<usize> {
        let mut order: Vec<_> = (0..len).collect();
        (0..len).for_each(|i| order.swap(i, i + self.below(len - i)));
        order
    }

    /// Distinct axes, in any order.
    pub fn axes(&mut self, rank: usize) -> Vec<usize> {
        let kept = self.below(rank + 1);
        self.permutation(rank).split_off(kept)
    }

    /// A shape of at most `most` elements that mixes short axes with ones that fill many vectors.
    pub fn shape(&mut self, most: usize) -> Vec<usize> {
        let rank = self.pick(&[2, 1, 2, 2, 3, 3, 3, 4, 4, 5, 6, 9, 0]);
        let mut room = most;
        let mut len = || {
            let len = match self.below(16) {
                0..=4 => 2 + self.below(7),
                5..=9 => 9 + self.below(64),
                10 | 11 => (16 << self.below(9)) + self.below(3) - 1,
                12 => 73 + self.below(256),
                13 => room - self.below(room / 2),
                14 => 1,
                _ => self.below(8),
            };
            let len = len.min(room);
            room /= len.max(1);
            len
        };
        let lens: Vec<_> = (0..rank).map(|_| len()).collect();
        self.permutation(rank).into_iter().map(|axis| lens[axis]).collect()
    }

    /// Disjoint, aligned elements: permuted, stepped, padded, flipped and offset.
    pub fn layout(&mut self, size: usize, align: usize, shape: &[usize]) -> Geometry {
        let (mut strides, mut span) = (vec![0; shape.len()], size);
        // Gaps at every level of a high rank would multiply.
        let mut left = shape.iter().map(|&len| len.max(1)).product::<usize>();
        let most = 16 * size * left;
        for axis in self.permutation(shape.len()).into_iter().rev() {
            let spaced = match self.below(16) {
                0..=10 => span,
                11 => span * (2 + self.below(3)),
                12 => span.next_multiple_of(self.pick(&[64, 1024, 2048, 4096])),
                _ => span + align * self.below(16),
            };
            // The axes that are left repeat this one's gaps.
            let fits = spaced * shape[axis].max(1) <= most && spaced * left <= most.max(1 << 20);
            let stride = if fits { spaced } else { span };
            left /= shape[axis].max(1);
            strides[axis] = if self.one_in(5) { -(stride as isize) } else { stride as isize };
            span = stride * shape[axis].max(1);
        }
        let lead = if self.one_in(2) { self.below(64) / align * align } else { 0 };
        Geometry { size, shape: shape.to_vec(), strides, lead }
    }

    /// A layout that may also repeat elements.
    pub fn source(&mut self, size: usize, align: usize, shape: &[usize]) -> Geometry {
        let mut geometry = self.layout(size, align, shape);
        if !shape.is_empty() && self.one_in(6) {
            let repeated = [0, size as isize, self.pick(&geometry.strides)];
            let (stride, axis) = (self.pick(&repeated), self.below(shape.len()));
            // A long axis with the longest stride would need gigabytes.
            if stride.unsigned_abs() * shape[axis] <= 16 * geometry.end() {
                geometry.strides[axis] = stride;
            }
        }
        geometry
    }
}
