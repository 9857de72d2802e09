//! What the peers reduce, and the search that several of them share.

use crate::Layout;

/// What to reduce.
#[derive(Clone, Copy)]
pub struct Input<'a, T> {
    pub data: &'a [T],
    pub layout: &'a Layout,
    pub axis: usize,
}

pub fn first_max<'a>(lane: impl IntoIterator<Item = &'a f32>) -> usize {
    let better =
        |best: (usize, f32), (at, &x): (usize, &f32)| if x > best.1 { (at, x) } else { best };
    lane.into_iter().enumerate().fold((0, f32::NEG_INFINITY), better).0
}
