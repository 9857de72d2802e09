//! The third pass of compiling: finds the steps that can be done a few rows at a time.
//!
//! What a reduction reads has to be in memory. But in a softmax or a normalisation each row of the
//! result needs only the same row of those values. Taking a **slab** of rows through all the steps
//! keeps them small and in cache. It changes no bits, since the order of a reduction's operations
//! does not depend on the axes that it keeps.
#![forbid(unsafe_code)]
#![deny(clippy::arithmetic_side_effects, clippy::indexing_slicing)]

use super::plan::{Home, Slabs, Value, base_of, domain, row_axis};
use crate::Error;
use crate::layout::Dims;
use crate::program::capacity::Capacity;
use crate::program::ir::{Id, NONE, Op, at, at_mut};
use crate::simd::HOSTED;

/// The most bytes of a value in one slab, unless a single row has more.
const SLAB_BYTES: usize = if HOSTED { 64 * 1024 } else { 256 };

/// Sets `sliced`. Afterwards a sliced step is read only by others that are, and row `i` of such a
/// reader lies within its row `i`.
pub fn choose<C: Capacity>(
    values: &mut [Value<C>],
    output: Id,
    size: usize,
) -> Result<Slabs, Error> {
    let last = at(values, output)?;
    let (_, total, _) = row_axis(last.dims());
    let possible = last.home == Home::Output && total > 1;
    values.iter_mut().for_each(|value| value.sliced = possible && value.is_step());

    let mut widest = 0;
    for id in (0..values.len()).rev() {
        let step = at(values, id)?;
        let (dims, mut member) = (domain(values, step), step.first);
        let (rank, (axis, len, _)) = (dims.rank(), row_axis(dims));
        let sliced = step.sliced
            && len == total
            && dims.count() != 0
            && match step.expr.op {
                Op::Reduce(_, axes) => !axes.has(axis),
                Op::Map(_) => true,
                Op::Copy | Op::Input(_) | Op::Scalar(_) | Op::View(_) => false,
            }
            && step.reads(values).all(|read| keeps_rows_together(read.dims(), rank, axis));
        if sliced && id != output {
            // What a reduction reads is likely to be read again, so it should stay in cache too.
            let row = dims.count().checked_div(total).unwrap_or(0);
            widest = widest.max(row.saturating_mul(size));
        }
        at_mut(values, id)?.sliced = sliced;

        while member != NONE {
            let value = at(values, member)?;
            member = value.next;
            for operand in value.expr.operands {
                let Some(read) = values.get(operand) else { continue };
                let (_, stride) = read.dims().aligned_axis(rank, axis);
                let base = at_mut(values, base_of(values, operand))?;
                // As the read stays within the base for the first row and for the last, equal
                // strides and numbers of rows keep it within each row.
                base.sliced &= sliced && row_axis(base.dims()).2 == stride;
            }
        }
    }

    match SLAB_BYTES.checked_div(widest).map(|rows| rows.max(1)) {
        Some(rows) if rows < total => Ok(Slabs { total, rows }),
        _ => {
            values.iter_mut().for_each(|value| value.sliced = false);
            Ok(Slabs::NONE)
        }
    }
}

/// Whether a few rows are a few pieces of memory. If not, slabs would fetch each cache line often.
fn keeps_rows_together(read: Dims<'_>, rank: usize, axis: usize) -> bool {
    let pitch = read.aligned_axis(rank, axis).1.unsigned_abs();
    !HOSTED || pitch == 0 || read.strides.iter().all(|stride| stride.unsigned_abs() <= pitch)
}
