//! The third pass of compiling: finds the steps that can be done a few rows at a time.
//!
//! What two steps read has to be in memory. But in a softmax or a normalisation each row of the
//! result needs only the same row of those values. Taking a **slab** of rows through all the steps
//! keeps them small and in cache. It changes no bits, since the order of a reduction's operations
//! does not depend on the axes that it keeps. Slabs are also what threads share out.

use super::plan::{Core, Home, Layout, Plan, SLAB_BYTES, Slabs, Value, long_axes, long_rank};
use crate::Error;
use crate::layout::Dims;
use crate::program::capacity::Capacity;
use crate::program::ir::{Id, Op, at, at_mut, ids};
use crate::program::kernel::job::NARROW;
use crate::simd::HOSTED;

/// So many rows are enough to share out among threads, where more would each fetch the same cache lines.
const SHARED_ROWS: usize = 16;

/// Sets the slabs, and `sliced`. Afterwards a sliced step is read only by others that are, and row
/// `i` of such a reader lies within its row `i`.
///
/// It cuts one more axis for as long as a row is too large, unless that would store more.
pub fn choose<C: Capacity>(
    core: &mut Core<C>,
    layouts: &[Layout<C>],
    size: usize,
) -> Result<(), Error> {
    let (mut best, mut least) = (0, usize::MAX);
    for depth in 1..long_rank(core.plan(layouts).output_dims()).saturating_add(1) {
        let widest = cut(core, layouts, depth, size)?;
        if !at(&core.values, core.output)?.sliced {
            break;
        }
        let plan = core.plan(layouts);
        let stored = plan.values().filter(|(_, step)| step.home == Home::Scratch);
        let bytes =
            stored.fold(0usize, |sum, (_, step)| sum.saturating_add(plan.stored_bytes(step, size)));
        if bytes <= least.max(SLAB_BYTES) {
            (best, least) = (depth, bytes);
        }
        let is_scattered = || !reads_rows_together(plan, core.output, plan.output_dims());
        if widest <= SLAB_BYTES
            || core.slabs.total(plan.output_dims()) >= SHARED_ROWS && is_scattered()
        {
            break;
        }
    }
    if best != core.slabs.depth {
        cut(core, layouts, best, size)?;
    }
    Ok(())
}

/// Slices all that can be cut in so many axes, and returns the most bytes that a step visits in a row.
fn cut<C: Capacity>(
    core: &mut Core<C>,
    layouts: &[Layout<C>],
    depth: usize,
    size: usize,
) -> Result<usize, Error> {
    let possible = depth != 0 && at(&core.values, core.output)?.home == Home::Output;
    core.values.iter_mut().for_each(|value| value.sliced = possible && value.is_step());
    core.slabs = Slabs { depth, rows: 0 };
    let (total, mut widest) = (core.slabs.total(core.plan(layouts).output_dims()), 0);

    for id in ids(&core.values).rev() {
        let (plan, step) = (core.plan(layouts), *at(&core.values, id)?);
        if !step.is_step() {
            continue;
        }
        let (domain, is_output) = (plan.domain(&step), id == core.output);
        let divides = step.sliced && divides(plan, &step);
        let together = divides && reads_rows_together(plan, id, domain);
        // By itself, the output is cut only for threads and in place.
        let sliced = together || divides && is_output;
        if sliced {
            widest =
                widest.max(domain.count().checked_div(total).unwrap_or(0).saturating_mul(size));
        }
        at_mut(&mut core.values, id)?.sliced = sliced;

        let mut member = id;
        loop {
            member = at(&core.values, member)?.next;
            for operand in at(&core.values, member)?.operands {
                let plan = core.plan(layouts);
                let base = plan.base_of(operand);
                if plan.get(base).is_some_and(|base| base.sliced) {
                    let kept = together && stays_in_its_row(plan, plan.domain(&step), operand)?;
                    at_mut(&mut core.values, base)?.sliced = kept;
                }
            }
            if member == id {
                break;
            }
        }
    }

    let along = long_axes(core.plan(layouts).output_dims()).nth(depth.wrapping_sub(1));
    let rows = SLAB_BYTES.checked_div(widest).unwrap_or(1).max(1);
    // The machine takes short rows in groups.
    let rows = if rows > NARROW { rows & !(NARROW - 1) } else { rows };
    core.slabs.rows = along.map_or(0, |(_, len, _)| rows.min(len));
    Ok(widest)
}

/// Whether the step has the output's rows, and makes each by itself.
fn divides<C: Capacity>(plan: Plan<'_, C>, step: &Value) -> bool {
    let lens = |dims| long_axes(dims).take(plan.core.slabs.depth).map(|(_, len, _)| len);
    plan.domain(step).count() != 0
        && lens(plan.domain(step)).eq(lens(plan.output_dims()))
        && match step.op {
            Op::Reduce(_) => {
                plan.options(step).axes.trailing_zeros() as usize
                    > last_cut(plan, plan.domain(step))
            }
            Op::Map(_) => true,
            Op::Copy | Op::Input(..) | Op::Scalar(_) | Op::View(..) => false,
        }
}

/// Whether each row of `domain` reads the same row of the computed value under `read`.
///
/// As the read stays within that value for the first row and for the last, equal strides and numbers
/// of rows keep it within each row.
fn stays_in_its_row<C: Capacity>(
    plan: Plan<'_, C>,
    domain: Dims<'_>,
    read: Id,
) -> Result<bool, Error> {
    let (values, depth) = (&plan.core.values, plan.core.slabs.depth);
    let (base, read) = (plan.dims(at(values, plan.base_of(read))?), plan.dims(at(values, read)?));
    let stepped =
        long_axes(domain).take(depth).map(|(axis, ..)| read.aligned_axis(domain.rank(), axis).1);
    Ok(stepped.eq(long_axes(base).take(depth).map(|(.., stride)| stride)))
}

/// Whether a few rows of what a step reads are a few pieces of memory. If not, slabs would fetch each cache line often.
fn reads_rows_together<C: Capacity>(plan: Plan<'_, C>, step: Id, domain: Dims<'_>) -> bool {
    let (rank, last) = (domain.rank(), last_cut(plan, domain));
    !HOSTED
        || plan.reads(step).all(|(_, read)| {
            let distance = |axis| plan.dims(read).aligned_axis(rank, axis).1.unsigned_abs();
            let finest =
                (last.wrapping_add(1)..rank).map(distance).filter(|&bytes| bytes != 0).min();
            distance(last) == 0 || finest.is_none_or(|finest| finest <= distance(last))
        })
}

fn last_cut<C: Capacity>(plan: Plan<'_, C>, domain: Dims<'_>) -> usize {
    long_axes(domain).nth(plan.core.slabs.depth.wrapping_sub(1)).map_or(0, |(axis, ..)| axis)
}
