//! Where the vectors of a block lie on the brief route, and the elements of each output.

use core::mem::MaybeUninit;

use super::access::{Access, MOST_PIECES, Reading, Source};
use super::plan::Plan;
use super::table::{Piece, Spot, Sweep};
use crate::nest::{self, Loop, Pointers};
use crate::reduce::order::{GROUP, Groups};
use crate::simd::LINE;

/// The fewest rows in a block whose destination is transposed. They also fill a cache line there.
const CROSSING: usize = 16;

/// The pieces of a plan on the brief route, and the stride within them.
#[inline(always)]
pub fn cut<'a>(
    plan: &mut Plan<'_>,
    ordered: bool,
    pieces: &'a mut [MaybeUninit<Piece>; MOST_PIECES],
) -> (&'a [Piece], isize) {
    let (run, mut count) = (plan.run, 0);
    let mut push = |[at, _]: Pointers<2>, len| {
        pieces[count].write(Piece { offset: at.addr().cast_signed(), len });
        count += 1;
    };
    let (start, groups) = ([core::ptr::null_mut(); 2], Groups::of(run.len, true));
    let spacing = if ordered && !plan.suits_lanes && groups.count > 1 {
        (0..groups.count).for_each(|group| push(run.moved(start, group * groups.advance), GROUP));
        (groups.count * GROUP..run.len).for_each(|step| push(run.moved(start, step), 1));
        groups.spacing
    } else {
        nest::each(plan.outer, start, |at| push(at, run.len));
        1
    };
    // SAFETY: so many have been written.
    let pieces = unsafe { crate::view::assume_init(&mut pieces[..count]) };
    (pieces, run.step[0].wrapping_mul(spacing.cast_signed()))
}

/// The vectors of a row of units. Unless they are [covered](Source::Covered), a unit is one output.
pub struct Grid {
    lanes: usize,
    /// The lanes in a unit, and those from one unit to the next among the places.
    pub unit: usize,
    pub pitch: usize,
    /// The fewest units that fill a vector.
    pub least: usize,
    /// The source bytes from one lane to the next, one vector to the next, and one unit to the next.
    steps: [isize; 3],
    /// The bytes in a lane's place.
    place: usize,
    in_flight: usize,
    overlaps: bool,
}

impl Grid {
    /// For units that are `spacing` bytes apart, of elements of `size` bytes.
    #[inline(always)]
    pub fn new(
        Reading { access, lanes, source }: Reading,
        spacing: isize,
        [size, place]: [usize; 2],
        in_flight: usize,
    ) -> Self {
        let in_flight =
            if matches!(access, Access::Adjacent | Access::HalfAdjacent) { in_flight } else { 1 };
        let Source::Covered { unit } = source else {
            let spacing = if source == Source::Staged { size.cast_signed() } else { spacing };
            let steps = [spacing, spacing.wrapping_mul(lanes.cast_signed()), spacing];
            return Self {
                lanes,
                unit: 1,
                pitch: 1,
                least: lanes,
                steps,
                place,
                in_flight,
                overlaps: false,
            };
        };
        // Units that are further apart get a vector each.
        let pitch = (spacing.cast_unsigned() / size).min(lanes);
        let steps = [size.cast_signed(), spacing.max((lanes * size).cast_signed()), spacing];
        Self {
            lanes,
            unit,
            pitch,
            least: (lanes - unit).div_ceil(pitch) + 1,
            steps,
            place,
            in_flight,
            overlaps: false,
        }
    }

    /// For a cover that is better read with a vector for each unit: the grid that stores those with no lanes
    /// between the units, and the units that must follow them in the row, for the last one to spoil.
    #[inline(always)]
    pub fn overlapping(&self) -> Option<(Self, usize)> {
        (self.pitch != self.unit && 2 * self.pitch >= self.lanes).then(|| {
            let grid = Self { pitch: self.unit, overlaps: true, ..*self };
            (grid, self.least.max(self.lanes.div_ceil(self.unit)))
        })
    }

    /// The most units in a row of a block, and the most rows, where there is `room` for so many lanes. That
    /// is at least four vectors. A block is `crossed` if the destination is dense from row to row.
    #[inline(always)]
    pub fn block(&self, [len, rows]: [usize; 2], room: usize, crossed: bool) -> [usize; 2] {
        debug_assert!(room >= 4 * self.lanes);
        // A small job would notice the divisions.
        if rows == 1 && len.saturating_mul(self.pitch) <= room {
            return [len, 1];
        }
        let most = (room
            / self.pitch
            / if crossed { CROSSING.max(LINE / self.place).min(rows) } else { 1 })
        .max(2 * self.least)
        .min(len);
        [most, (room / (most * self.pitch).next_multiple_of(self.lanes)).clamp(1, rows)]
    }

    /// Calls `read` with jobs for `rows` of `len` units, which step `[source, place]`. Each job is its start,
    /// its sweeps, and the distance between its vectors in flight.
    #[inline(always)]
    pub fn each_job(
        &self,
        len: usize,
        rows: Loop<2>,
        mut read: impl FnMut(Spot, [Sweep; 2], Spot),
    ) {
        let rows = Sweep::even(rows.len, rows.step);
        // The kernel's inner loop is the cheaper.
        let mut read = |start, [inner, outer]: [Sweep; 2], apart| {
            read(start, if inner.count == 1 { [outer, inner] } else { [inner, outer] }, apart)
        };
        let mut in_flight = |start, vectors: Sweep| {
            let waste = |sweep: &Sweep| sweep.count.wrapping_neg() & (self.in_flight - 1);
            if self.in_flight == 1 {
                read(start, [vectors, rows], [0; 2]);
            } else if let Some(groups) = self
                .grouped(vectors)
                .filter(|_| rows.count < self.in_flight || 8 * waste(&vectors) <= vectors.count)
            {
                read(start, [groups, rows], vectors.step);
            } else if let Some(groups) = self.grouped(rows) {
                read(start, [vectors, groups], rows.step);
            } else {
                read(start, [vectors, rows], [0; 2]);
            }
        };
        if self.overlaps {
            return in_flight(
                [0; 2],
                Sweep::even(len, [self.steps[2], (self.unit * self.place).cast_signed()]),
            );
        }
        let (last, back) =
            ((len - 1) * self.pitch + self.unit - self.lanes, self.lanes - self.unit);
        let end = [
            self.steps[2] * (len - 1).cast_signed() - self.steps[0] * back.cast_signed(),
            (last * self.place).cast_signed(),
        ];
        let step = [self.steps[1], (self.lanes * self.place).cast_signed()];
        // Only a partial vector is no power of two, and that is a row's only one.
        let before = (last + self.lanes - 1) >> self.lanes.next_power_of_two().trailing_zeros();
        if self.pitch < self.lanes || before == 0 || self.in_flight == 1 {
            in_flight([0; 2], Sweep { count: before + 1, step, last: end });
        } else {
            // With a vector for each unit, only the last one can reach back.
            in_flight([0; 2], Sweep::even(before, step));
            in_flight(end, Sweep::even(1, step));
        }
    }

    /// The first of each group of spots that are in flight together, if there are enough for one. The last
    /// group reaches back, so a step back from any spot must give one that is as good.
    #[inline(always)]
    fn grouped(&self, Sweep { count, step, last }: Sweep) -> Option<Sweep> {
        let others = self.in_flight.cast_signed() - 1;
        let (whole, last) = (
            step.map(|step| step.wrapping_mul(others + 1)),
            [0, 1].map(|i| last[i].wrapping_sub(step[i].wrapping_mul(others))),
        );
        let fits = count > self.in_flight || count == self.in_flight && last == [0; 2];
        fits.then(|| Sweep {
            count: (count + self.in_flight - 1) >> self.in_flight.trailing_zeros(),
            step: whole,
            last,
        })
    }
}
