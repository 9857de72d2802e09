//! The axes that a reduction's mask names.

use crate::region::Region;
use crate::status::{STRIDEKIT_ERR_AXIS, STRIDEKIT_ERR_SHAPE, Status, require};

/// Up to `N` axes, in rising order.
pub(crate) struct Axes<const N: usize> {
    axes: [usize; N],
    count: usize,
}

impl<const N: usize> Axes<N> {
    /// Reads `mask`. If the destination `to` has dropped those axes, it gets them back at length 1.
    pub fn of(
        mut mask: u64,
        [dst_rank, src_rank]: [usize; 2],
        to: &mut Region<N>,
    ) -> Result<Self, Status> {
        let mut found = Self { axes: [0; N], count: 0 };
        for axis in 0..src_rank {
            if let (1, Some(slot)) = (mask & 1, found.axes.get_mut(found.count)) {
                (*slot, found.count) = (axis, found.count.wrapping_add(1));
            }
            mask >>= 1;
        }
        require(mask == 0, STRIDEKIT_ERR_AXIS)?;
        if dst_rank != src_rank {
            require(dst_rank.checked_add(found.count) == Some(src_rank), STRIDEKIT_ERR_SHAPE)?;
            found.list().iter().for_each(|&axis| insert_axis(to, axis));
        }
        Ok(found)
    }

    pub fn list(&self) -> &[usize] {
        self.axes.get(..self.count).unwrap_or_default()
    }
}

/// Inserts an axis of length 1 and drops the last one, which is padding.
fn insert_axis<const N: usize>(region: &mut Region<N>, axis: usize) {
    let mut carried = (1, 0);
    for (len, stride) in region.shape.iter_mut().zip(&mut region.strides).skip(axis) {
        ((*len, *stride), carried) = (carried, (*len, *stride));
    }
}
