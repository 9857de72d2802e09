//! Tables of byte offsets, which flatten several loops into one side of a matrix.

use core::mem::MaybeUninit;
use core::ops::Range;

use super::route::MOST_LOOPS;
use crate::nest::Loop;

/// One operand's offsets over as many iterations as a table holds, of a nest of up to [`MOST_LOOPS`].
pub struct Offsets<'a> {
    nest: &'a [Loop<2>],
    operand: usize,
    /// The iterations that the start of `table` holds.
    range: Range<usize>,
    /// Not zeroed: it is kilobytes long, which would double the time of a 16×16 transposition.
    table: &'a mut [MaybeUninit<isize>],
}

impl<'a> Offsets<'a> {
    #[inline(always)]
    pub fn new(nest: &'a [Loop<2>], operand: usize, table: &'a mut [MaybeUninit<isize>]) -> Self {
        Self { nest, operand, range: 0..0, table }
    }

    /// The offsets of the iterations in `range`, which are within the nest and fit the table. Asking
    /// for the same range again costs nothing.
    #[inline]
    pub fn of(&mut self, range: Range<usize>) -> &[isize] {
        debug_assert!(range.len() <= self.table.len() && self.nest.len() <= MOST_LOOPS);
        let len = range.len().min(self.table.len());
        let table = &mut self.table[..len];
        if range != self.range {
            fill(table, self.nest, self.operand % 2, range.start);
            self.range = range;
        }
        // SAFETY: `fill` has written all of these, now or when the range was last set.
        unsafe { crate::view::assume_init(table) }
    }
}

fn fill(mut table: &mut [MaybeUninit<isize>], nest: &[Loop<2>], operand: usize, index: usize) {
    let (inner, outer) = nest.split_first().unwrap_or((&Loop::ONCE, &[]));
    let step = |level: &Loop<2>| level.step[operand % 2];
    let (mut rest, mut at) = if outer.is_empty() { (0, index) } else { divide(index, inner.len) };
    // The iteration of each outer loop, and their offset.
    let (mut iterations, mut base) = ([0; MOST_LOOPS], 0);
    for (level, iteration) in outer.iter().zip(&mut iterations) {
        (rest, *iteration) = divide(rest, level.len);
        base += step(level) * iteration.cast_signed();
    }
    while !table.is_empty() {
        let (run, later) = table.split_at_mut((inner.len - at).min(table.len()));
        let mut offset = base + step(inner) * at.cast_signed();
        for slot in run {
            slot.write(offset);
            offset = offset.wrapping_add(step(inner));
        }
        (table, at) = (later, 0);
        for (level, iteration) in outer.iter().zip(&mut iterations) {
            if *iteration + 1 < level.len {
                (*iteration, base) = (*iteration + 1, base + step(level));
                break;
            }
            (*iteration, base) = (0, base - step(level) * iteration.cast_signed());
        }
    }
}

#[inline(always)]
fn divide(index: usize, len: usize) -> (usize, usize) {
    (index / len.max(1), index % len.max(1))
}
