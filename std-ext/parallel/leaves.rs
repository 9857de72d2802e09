//! Sharing out the elements of a few outputs.
//!
//! Runs are cut where the order of operations cuts them into leaves. Each leaf is then an output of
//! a larger reduction, which threads can share, and one thread joins the results in order.

use alloc::vec::Vec;
use core::mem::MaybeUninit;
use core::ptr;

use super::outputs::by_outputs;
use crate::nest::{self, Loop};
use crate::reduce::drive::levels::Levels;
use crate::reduce::drive::make_pass;
use crate::reduce::drive::table::{Outputs, Pass, Table};
use crate::reduce::{Plan, order};

/// The elements in a leaf, where the order leaves that open.
const FREE_LEAF: usize = 16 * 1024;
/// The most memory for the results of leaves. A broadcast view could ask for any amount.
const MOST_BYTES: usize = 256 << 20;

/// Makes a pass in up to `parts` parts.
///
/// # Safety
/// As for [`make_pass`], with a count above 0. Other threads must be allowed to read the elements.
pub unsafe fn by_leaves(pass: Pass<'_>, plan: &mut Plan<'_>, parts: usize) {
    let (table, needs) = (pass.table, pass.table.needs);
    let lanes = if plan.suits_lanes { order::LANES } else { 1 };
    let len = if needs.is_ordered() { order::LEAF_STEPS * lanes } else { FREE_LEAF };
    let (outputs, leaves) =
        (nest::count(plan.kept), plan.run.len.div_ceil(len) * nest::count(plan.outer));
    // For each leaf in turn, each output has a slot of its parts' totals, in the order of `kept`.
    let (slot, width) = (table.kernels.parts * table.total, outputs * table.kernels.parts);
    let row = outputs * slot;
    let (Some(mut slots), Some(mut storage)) =
        (room(leaves, row), room(width, Levels::bytes_for(table, leaves)))
    else {
        // SAFETY: passed on from the caller.
        return unsafe { make_pass(pass, plan) };
    };
    let slots = slots.as_mut_ptr().cast::<u8>();

    let mut needs = needs;
    needs.brief = None;
    let unfinished =
        Table { needs, brief: None, write_lanes: None, write_totals: keep_totals, ..*table };
    let unfinished = Pass { table: &unfinished, parameters: ptr::from_ref(table).cast(), ..pass };
    // SAFETY: the slots are the unfinished pass's outputs, and start with their centres, since no lane
    // is wider than a total. That pass fills them all. The levels have the storage to themselves, and
    // get at least one leaf. `kept` reaches the real outputs, in the order of the slots.
    unsafe {
        if needs.centred {
            let mut to = slots;
            nest::each(plan.kept, plan.first, |first| {
                pass.read_centres(first, Loop::ONCE, to);
                to = to.add(slot);
            });
            (1..leaves).for_each(|leaf| slots.copy_to_nonoverlapping(slots.add(leaf * row), row));
        }
        each_leaf(plan, len, (slots, slot), parts, &|part| make_pass(unfinished, part));
        if needs.searches() {
            place_candidates(plan, len, (slots, slot));
        }

        let mut levels = Levels::new(table, storage.as_mut_ptr().cast(), outputs, 1);
        levels.push_rows(table.join_totals, table.total, slots, leaves);
        let mut totals = levels.finish();
        nest::each(plan.kept, plan.first, |first| {
            let output = Outputs::row(first, Loop::ONCE, (totals, table.total));
            plan.doubtful |= pass.write(table.write_totals, output);
            totals = totals.add(slot);
        });
    }
}

/// The kernel for [`Outputs`] that are slots.
///
/// # Safety
/// As the job states, for the totals of the table that `table` points to.
unsafe fn keep_totals(table: *const (), job: &Outputs) -> bool {
    let Outputs { first, inner: (len, step), cross: (rows, pitch), from: (from, plane) } = *job;
    // SAFETY: passed on from the caller. A slot has room for each part.
    unsafe {
        let Table { total, kernels, .. } = *table.cast::<Table>();
        for (row, column) in (0..rows).flat_map(|row| (0..len).map(move |column| (row, column))) {
            let slot = first.offset(pitch * row.cast_signed() + step * column.cast_signed());
            for part in 0..kernels.parts {
                let from = from.add(part * plane + (row * len + column) * total);
                from.copy_to_nonoverlapping(slot.add(part * total), total);
            }
        }
    }
    false
}

/// Turns the steps that a search has found within each leaf into positions.
///
/// # Safety
/// The slots must hold that search's totals, each of which starts with its position.
unsafe fn place_candidates(plan: &mut Plan<'_>, len: usize, (mut slots, slot): (*mut u8, usize)) {
    let outputs = nest::count(plan.kept);
    nest::each(plan.outer, [plan.first[0], plan.origin], |start| {
        for (start, leaf) in plan.run.pieces(start, len) {
            for _ in 0..outputs {
                // SAFETY: this is one output's slot for this leaf.
                let position = unsafe { &mut *slots.cast::<usize>() };
                *position = leaf.moved(start, *position)[1].addr();
                slots = slots.wrapping_add(slot);
            }
        }
    });
}

/// Calls `work` with up to `parts` plans at a time, which together reduce each leaf of `len` elements
/// into its slot of `slot` bytes.
///
/// # Safety
/// There must be so many slots, and other threads must be allowed to read the elements.
unsafe fn each_leaf(
    plan: &Plan<'_>,
    len: usize,
    (slots, slot): (*mut u8, usize),
    parts: usize,
    work: &(dyn Fn(&mut Plan<'_>) + Sync),
) {
    let (run, stride) = (plan.run, plan.run.step[0]);
    let along = Loop::new(run.len.div_ceil(len), [stride.wrapping_mul(len.cast_signed()), 0]);
    let mut nest = [plan.kept, &[along][..], plan.outer].concat();
    let mut bytes = slot;
    for level in &mut nest {
        level.step[1] = bytes.cast_signed();
        bytes *= level.len;
    }
    // The whole leaves, and then those that end each run, which are dealt as it is however short.
    let (at, whole, suits_lanes) = (plan.kept.len(), run.len / len, plan.suits_lanes);
    for (skipped, leaves, count) in [(0, whole, len), (whole, 1, run.len % len)] {
        if leaves * count != 0 {
            let (mut kept, mut first) =
                (nest.clone(), nest[at].moved([plan.first[0], slots], skipped));
            kept[at].len = leaves;
            let kept = nest::simplify(&mut kept, &mut first);
            let run = Loop::new(count, [stride, 1]);
            let part = Plan { run, kept, count, suits_lanes, ..Plan::single(first, 0) };
            // SAFETY: the caller vouches for the elements, and the slots are plain numbers.
            unsafe { by_outputs(&part, parts, work) };
        }
    }
}

/// Spare capacity for `count` times `bytes`, aligned for any total.
fn room(count: usize, bytes: usize) -> Option<Vec<MaybeUninit<i128>>> {
    let (mut room, bytes) =
        (Vec::new(), count.checked_mul(bytes).filter(|&all| all <= MOST_BYTES)?);
    room.try_reserve_exact(bytes.div_ceil(size_of::<i128>())).ok()?;
    Some(room)
}
