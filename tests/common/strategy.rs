//! Random shapes and layouts.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::geometry::{Geometry, RANK};
use super::scale::scaled;

/// The same cases on every run, and no files left behind.
pub fn config(cases: u32) -> Config {
    let cases = scaled(cases, 2 + cases / 500);
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Shapes of at most `most` elements that mix short axes with ones long enough for vector kernels.
pub fn shape(most: usize) -> impl Strategy<Value = Vec<usize>> {
    let most = scaled(most, most.min(80));
    let len = prop_oneof![
        1 => Just(0usize),
        6 => Just(1),
        30 => 2..=5usize,
        10 => 6..=15usize,
        25 => 16..=70usize,
        15 => 71..=400usize,
    ];
    let rank = prop_oneof![1 => 0..=1usize, 6 => 2..=3usize, 4 => 4..=RANK];
    (prop::array::uniform6(len), rank).prop_map(move |(lens, rank)| fit(&lens[..rank], most))
}

/// Shrinks the third-longest axis first, so that two stay long even at a high rank.
fn fit(lens: &[usize], most: usize) -> Vec<usize> {
    let mut shape = lens.to_vec();
    while shape.iter().map(|&len| len.max(1) as u64).product::<u64>() > most as u64 {
        let mut order: Vec<_> = (0..shape.len()).collect();
        order.sort_by_key(|&axis| std::cmp::Reverse(shape[axis]));
        let axis = order.get(2).filter(|&&axis| shape[axis] > 3).unwrap_or(&order[0]);
        shape[*axis] = shape[*axis] * 2 / 3;
    }
    shape
}

#[derive(Clone, Copy, Debug)]
struct Axis {
    /// Axes with a lower depth lie further out in memory.
    depth: u8,
    step: usize,
    /// Padding after the whole axis, in units of the alignment.
    pad: usize,
    flipped: bool,
    broadcast: bool,
}

/// A way to lay out any shape: permuted, stepped, padded, flipped and offset.
#[derive(Clone, Debug)]
pub struct Recipe {
    axes: [Axis; RANK],
    permuted: bool,
    lead: usize,
}

pub fn recipe() -> impl Strategy<Value = Recipe> {
    let step = prop_oneof![10 => Just(1usize), 1 => 2..=4usize];
    let pad = prop_oneof![3 => Just(0usize), 1 => 1..=13usize];
    let axis =
        (any::<u8>(), step, pad, prop::bool::weighted(0.2), prop::bool::weighted(0.06)).prop_map(
            |(depth, step, pad, flipped, broadcast)| Axis { depth, step, pad, flipped, broadcast },
        );
    (prop::array::uniform6(axis), prop::bool::weighted(0.7), 0..64usize)
        .prop_map(|(axes, permuted, lead)| Recipe { axes, permuted, lead })
}

impl Recipe {
    /// A layout whose elements are all distinct.
    pub fn destination(&self, size: usize, align: usize, shape: &[usize]) -> Geometry {
        let mut order: Vec<_> = (0..shape.len()).collect();
        if self.permuted {
            order.sort_by_key(|&axis| self.axes[axis].depth);
        }
        let (mut strides, mut span) = (vec![0; shape.len()], size);
        for &axis in order.iter().rev() {
            let Axis { step, pad, flipped, .. } = self.axes[axis];
            strides[axis] = (span * step) as isize * if flipped { -1 } else { 1 };
            span = span * step * shape[axis].max(1) + pad * align;
        }
        Geometry { size, shape: shape.to_vec(), strides, lead: self.lead / align * align }
    }

    /// A layout that may also repeat elements.
    pub fn source(&self, size: usize, align: usize, shape: &[usize]) -> Geometry {
        let stored = |(&len, axis): (&usize, &Axis)| if axis.broadcast { 1 } else { len };
        let stored: Vec<_> = shape.iter().zip(&self.axes).map(stored).collect();
        let mut geometry = self.destination(size, align, &stored);
        for (stride, axis) in geometry.strides.iter_mut().zip(&self.axes) {
            *stride *= isize::from(!axis.broadcast);
        }
        Geometry { shape: shape.to_vec(), ..geometry }
    }
}
