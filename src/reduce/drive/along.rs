//! Walking along runs, with a few leaves at a time.
//!
//! Where it can, it reads four leaves in step: of four outputs, or else of one long run.

use core::mem::MaybeUninit;

use super::levels::Levels;
use super::plan::Plan;
use super::table::{Along, Joining, Leaves, MOST_BYTES, Outputs, Parts, Pass, ReadLeaves, STREAMS};
use crate::nest::{self, Loop, Pointers};
use crate::reduce::order::{self, MOST_LEVELS};

/// Shorter leaves, in bytes, do not repay the setting up of streams. A search gains at any length.
const STREAMED_LEAF: usize = 512;
/// A run of so many bytes that may be cut anywhere is cut into streams.
const STREAMED_RUN: usize = 32 * 1024;
/// The most leaves in one call of a kernel.
const BATCH: usize = 128;

/// A run of up to so many elements is one leaf on every route.
const SHORT_RUN: usize = order::LEAF_STEPS;
/// So many short runs gain nothing from streams.
const FEW: usize = 8;

/// The subtotals of a batch, or the levels of the outputs that are read in step.
#[repr(C, align(16))]
struct Buffer<const BYTES: usize>([u8; BYTES]);
const _: () = assert!(MOST_LEVELS * STREAMS <= BATCH);

/// Writes the outputs of a fold over no elements.
///
/// # Safety
/// As for [`make_pass`](super::make_pass).
#[cold]
pub unsafe fn write_identities(pass: Pass<'_>, plan: &mut Plan<'_>) {
    let run = core::mem::replace(&mut plan.run, Loop::new(0, [0; 2]));
    // SAFETY: passed on from the caller. With no elements there are no other reduced loops.
    unsafe { walk_runs(pass, plan, None) };
    (plan.run, plan.doubtful) = (run, false);
}

/// Writes every output of `plan`, with `vectors` or else an element at a time.
///
/// # Safety
/// As for [`make_pass`](super::make_pass). `vectors` must be the pass's for the run's step, and
/// are given only on the route along.
#[inline(always)]
pub unsafe fn walk_runs(pass: Pass<'_>, plan: &mut Plan<'_>, vectors: Option<&Along>) {
    let one = vectors.map_or(pass.table.kernels.strided, |along| along.one);
    let short = plan.outer.is_empty() && plan.run.len <= SHORT_RUN;
    // SAFETY: passed on from the caller. A short run is one leaf.
    unsafe {
        match plan.kept {
            [] if short => plan.doubtful |= write_few(pass, plan, one, &Loop::ONCE),
            [row] if short && row.len <= FEW => {
                let row = *row;
                plan.doubtful |= write_few(pass, plan, one, &row);
            }
            _ => walk_rows(pass, plan, one, vectors),
        }
    }
}

/// A small job, which would notice the planning of streams and batches.
///
/// # Safety
/// As for [`walk_runs`], where `row` is all of `kept`, and has a [`FEW`] outputs of one leaf each.
#[inline(always)]
unsafe fn write_few(pass: Pass<'_>, plan: &Plan<'_>, one: ReadLeaves, row: &Loop<2>) -> bool {
    let [mut subtotals, mut totals] =
        [const { MaybeUninit::<Buffer<{ FEW * MOST_BYTES }>>::uninit() }; 2];
    let (subtotals, totals) = (subtotals.as_mut_ptr().cast(), totals.as_mut_ptr().cast());
    let (run, origin, dealt) =
        (plan.run.with_len(plan.run.len), plan.origin, pass.table.needs.deals(plan));
    let walker = Walker { pass, run, origin, dealt, one, streams: None, subtotals, totals };
    // SAFETY: passed on from the caller, and the buffers hold so many.
    unsafe { walker.write_single_leaves(plan.first, *row, None) }
}

/// # Safety
/// As for [`walk_runs`], whose kernel for one stream is `one`.
#[inline(never)] // Its buffers stay out of the other routes' frames.
unsafe fn walk_rows(pass: Pass<'_>, plan: &mut Plan<'_>, one: ReadLeaves, vectors: Option<&Along>) {
    let (needs, run) = (&pass.table.needs, plan.run);
    let dealt = needs.deals(plan);
    let leaf_len = match vectors {
        Some(along) => along.longest,
        None if needs.searches() => usize::MAX,
        None => needs.steps.saturating_mul(if dealt { order::LANES } else { 1 }),
    };
    let bytes = run.len.saturating_mul(needs.size);
    let streams = vectors
        .and_then(|along| along.streams)
        .filter(|_| bytes >= STREAMED_LEAF || needs.searches());
    let lone_leaf_len = match streams {
        Some(_) if leaf_len == usize::MAX && bytes >= STREAMED_RUN => {
            run.len / STREAMS / order::LEAF_STEPS * order::LEAF_STEPS
        }
        _ => leaf_len,
    };

    let [mut subtotals, mut totals] =
        [const { MaybeUninit::<Buffer<{ BATCH * MOST_BYTES }>>::uninit() }; 2];
    let (subtotals, totals) = (subtotals.as_mut_ptr().cast(), totals.as_mut_ptr().cast());
    let walker = Walker { pass, run, origin: plan.origin, dealt, one, streams, subtotals, totals };
    let (row, kept) = nest::split_inner(plan.kept);
    let share = if streams.is_some() { row.len / STREAMS } else { 0 };
    let apart = row.step.map(|step| step.wrapping_mul(share.cast_signed()));
    let (outer, mut doubtful) = (&mut *plan.outer, false);
    // SAFETY: the streams, and then the rest, reach each output of a row once.
    nest::each(kept, plan.first, |first| unsafe {
        if share != 0 {
            doubtful |= walker.write_row(first, row.with_len(share), Some(apart), outer, leaf_len);
        }
        if share * STREAMS != row.len {
            let (first, rest) = (row.moved(first, share * STREAMS), row.len - share * STREAMS);
            doubtful |= walker.write_row(first, row.with_len(rest), None, outer, lone_leaf_len);
        }
    });
    plan.doubtful |= doubtful;
}

/// The steps from one stream to the next, if there are several.
type Apart = Option<[isize; 2]>;

#[inline(always)]
fn count(apart: Apart) -> usize {
    if apart.is_some() { STREAMS } else { 1 }
}

/// Its methods need what [`walk_runs`] does, for outputs that have not been written. They are given
/// several streams only if it has a kernel for them, and return whether an output must be redone.
struct Walker<'a> {
    pass: Pass<'a>,
    run: Loop<2>,
    origin: *mut u8,
    dealt: bool,
    one: ReadLeaves,
    streams: Option<ReadLeaves>,
    /// Two [`Buffer`]s.
    subtotals: *mut u8,
    totals: *mut u8,
}

impl Walker<'_> {
    /// For the outputs of `row` in each stream, in leaves of `leaf_len`.
    #[inline(always)]
    unsafe fn write_row(
        &self,
        first: Pointers<2>,
        row: Loop<2>,
        apart: Apart,
        outer: &mut [Loop<2>],
        leaf_len: usize,
    ) -> bool {
        let mut doubtful = false;
        // SAFETY: passed on from the caller.
        unsafe {
            if outer.is_empty() && self.run.len <= leaf_len {
                for (first, row) in row.pieces(first, BATCH / count(apart)) {
                    doubtful |= self.write_single_leaves(first, row, apart);
                }
            } else {
                for index in 0..row.len {
                    doubtful |=
                        self.write_cascaded(row.moved(first, index), apart, outer, leaf_len);
                }
            }
        }
        doubtful
    }

    /// For the outputs of `row` in each stream: as many as a buffer holds, with one leaf each.
    #[inline(always)]
    unsafe fn write_single_leaves(&self, first: Pointers<2>, row: Loop<2>, apart: Apart) -> bool {
        let (table, [src, dst]) = (self.pass.table, apart.unwrap_or_default());
        let outputs = row.len * count(apart);
        let leaves = Leaves {
            first: [first[0], self.origin],
            leaf: self.run,
            next: Loop::new(row.len, [row.step[0], 0]),
            stream: [src, 0],
            dealt: self.dealt,
            centres: (first[1], [row.step[1], dst]),
            subtotals: (self.subtotals, [1, row.len, outputs]),
        };
        // SAFETY: passed on from the caller. A batch's subtotals fit one buffer, and its totals the other.
        unsafe {
            self.streams.filter(|_| apart.is_some()).unwrap_or(self.one)(&leaves);
            let mut from = self.subtotals;
            if table.total != table.kernels.subtotal {
                let (all, parts) = (
                    [1, outputs * table.kernels.parts],
                    Parts::in_turn(table.kernels.parts, outputs),
                );
                (table.join_subtotals)(&Joining::new(self.totals, true, from, all, parts));
                from = self.totals;
            }
            let row = Outputs::row(first, row, (from, outputs * table.total));
            let all = if apart.is_some() { row.repeated(STREAMS, dst) } else { row };
            self.pass.write(table.writer_for(outputs), all)
        }
    }

    /// For the output at `first` in each stream, in leaves of `leaf_len`.
    #[inline(never)]
    unsafe fn write_cascaded(
        &self,
        first: Pointers<2>,
        apart: Apart,
        outer: &mut [Loop<2>],
        leaf_len: usize,
    ) -> bool {
        let (table, run, streams) = (self.pass.table, self.run, count(apart));
        // SAFETY: passed on from the caller. The buffer holds every level of so many outputs, and the
        // leaves pushed are those of their runs, in order.
        unsafe {
            let mut levels = Levels::new(table, self.totals, streams, streams);
            let mut push =
                |start, leaf, next| self.push(&mut levels, first[1], apart, start, leaf, next);
            if run.len <= leaf_len {
                let (next, outer) = nest::split_inner(outer);
                nest::each(outer, [first[0], self.origin], |start| push(start, run, next));
            } else {
                let (whole, tail) = (run.len / leaf_len, run.with_len(run.len % leaf_len));
                let steps = run.step.map(|step| step.wrapping_mul(leaf_len.cast_signed()));
                let next = Loop::new(whole, steps);
                nest::each(outer, [first[0], self.origin], |start| {
                    push(start, run.with_len(leaf_len), next);
                    if tail.len != 0 {
                        push(next.moved(start, whole), tail, Loop::ONCE);
                    }
                });
            }
            let row = Loop::new(streams, apart.unwrap_or_default());
            let totals = (levels.finish(), streams * table.total);
            self.pass.write(table.write_totals, Outputs::row(first, row, totals))
        }
    }

    /// Pushes the leaves that `next` reaches from `start`, of the output at `dst` in each stream.
    #[inline(never)]
    unsafe fn push(
        &self,
        levels: &mut Levels<'_>,
        dst: *const u8,
        apart: Apart,
        mut start: Pointers<2>,
        leaf: Loop<2>,
        next: Loop<2>,
    ) {
        let (table, parts) = (self.pass.table, self.pass.table.kernels.parts);
        let mut left = next.len;
        while left != 0 {
            let mut leaves = Leaves {
                first: start,
                leaf,
                next: next.with_len(left.min(BATCH / count(apart))),
                stream: [0; 2],
                dealt: self.dealt,
                centres: (dst, [0; 2]),
                subtotals: (self.subtotals, [parts, 0, 1]),
            };
            let (mut done, mut kernel, mut calls) = (leaves.next.len, self.one, 1);
            if leaf.len < table.needs.least_along {
                (kernel, calls) = (table.kernels.strided, count(apart));
            } else if let Some(streams) =
                self.streams.filter(|_| apart.is_some() || done >= STREAMS)
            {
                kernel = streams;
                if apart.is_none() {
                    // Each stream takes its own stretch of one output's leaves.
                    let share = done / STREAMS;
                    (leaves.next.len, done) = (share, share * STREAMS);
                    leaves.stream = next.step.map(|step| step.wrapping_mul(share.cast_signed()));
                    leaves.subtotals.1 = [parts, share * parts, 1];
                }
            }
            if let Some([src, dst]) = apart {
                (leaves.stream, leaves.centres.1) = ([src, 0], [0, dst]);
                leaves.subtotals.1 = [STREAMS * parts, 1, STREAMS];
            }
            // SAFETY: passed on from the caller. These are at most a batch of the leaves, and their
            // subtotals lie leaf after leaf, each as the levels' totals do.
            unsafe {
                for _ in 0..calls {
                    kernel(&leaves);
                    leaves.first[0] = leaves.first[0].wrapping_offset(leaves.stream[0]);
                    leaves.centres.0 = leaves.centres.0.wrapping_offset(leaves.centres.1[1]);
                    leaves.subtotals.0 = leaves.subtotals.0.wrapping_add(table.kernels.subtotal);
                }
                levels.push_rows(
                    table.join_subtotals,
                    table.kernels.subtotal,
                    self.subtotals,
                    done,
                );
            }
            (start, left) = (next.moved(start, done), left - done);
        }
    }
}
