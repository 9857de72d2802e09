//! Walking outputs that have few elements each, a block of them at a time.
//!
//! Unlike [`across`](super::across), this costs next to nothing to start on a row of outputs, takes
//! them at any stride, and blocks them for a destination whose order is not the source's.

use core::mem::MaybeUninit;

use super::plan::Plan;
use super::table::{Batches, MOST_PLANES, Outputs, Pass};
use crate::element::MOST_LANES;
use crate::nest::{self, Loop, Pointers};

/// The bytes of a block's lanes in one plane.
const BLOCK_BYTES: usize = 4096;

/// A block's lanes or centres, and room for a vector more.
#[repr(C, align(64))]
struct Plane([u8; BLOCK_BYTES], [u8; MOST_LANES]);

/// Writes every output of `plan`. Gives `None`, with nothing written, if the pass has no kernel for it.
///
/// # Safety
/// As for [`make_pass`](super::make_pass), on the brief route.
#[inline(never)] // Its buffers stay out of the other routes' frames.
pub unsafe fn walk_blocks(pass: Pass<'_>, plan: &mut Plan<'_>) -> Option<()> {
    let kernels = pass.table.kernels;
    let (read, write) = (kernels.brief?, pass.table.write_lanes?);
    let mut planes = MaybeUninit::<[Plane; 1 + MOST_PLANES]>::uninit();
    let centres = planes.as_mut_ptr().cast::<u8>();
    let most = BLOCK_BYTES >> kernels.lane.trailing_zeros();
    let mut job = Batches {
        first: core::ptr::null(),
        inner: (0, 0),
        cross: (0, 0),
        run: plan.run.with_len(plan.run.len),
        outer: plan.outer,
        suits_lanes: plan.suits_lanes,
        lanes: (centres.wrapping_add(size_of::<Plane>()), size_of::<Plane>()),
        centres,
    };
    // SAFETY: it is given only parts of `kept` with at most `most` outputs, which a plane holds with a
    // vector more. The kernel writes the lanes of each.
    let mut write_block = |first: Pointers<2>, inner: Loop<2>, cross: Loop<2>| unsafe {
        if kernels.centred {
            let row = |row: usize| centres.add(row * inner.len * kernels.lane);
            for index in 0..cross.len {
                pass.read_centres(cross.moved(first, index), inner, row(index));
            }
            row(cross.len).write_bytes(0, MOST_LANES);
        }
        (job.first, job.inner, job.cross) =
            (first[0], (inner.len, inner.step[0]), (cross.len, cross.step[0]));
        read(&mut job);
        let outputs = Outputs::row(first, inner, (job.lanes.0, job.lanes.1));
        plan.doubtful |= pass.write(write, outputs.repeated(cross.len, cross.step[1]));
    };

    // A small job would notice the planning of blocks.
    if let [row] = plan.kept
        && row.len <= most
    {
        write_block(plan.first, *row, Loop::ONCE);
        return Some(());
    }
    nest::each_block::<2, true>(plan.kept, plan.first, &mut |block| {
        let fits = block.inner.len * block.cross.len <= most;
        let rows = if fits { most } else { (most / block.inner.len).max(1) };
        for (first, cross) in block.cross.pieces(block.first, rows) {
            block
                .inner
                .pieces(first, most)
                .for_each(|(first, inner)| write_block(first, inner, cross));
        }
    });
    Some(())
}
