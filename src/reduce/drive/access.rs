//! The ways in which the brief route can fill a vector with an element of each of several outputs.
#![forbid(unsafe_code)]

use super::plan::Plan;
use crate::copy::MOST_CHANNELS;
use crate::nest::{self, Loop};
use crate::reduce::order::{GROUP, LEAF_STEPS};
use crate::stage;

/// The most pieces in an output: the groups of a leaf, and the steps left over.
pub const MOST_PIECES: usize = LEAF_STEPS / GROUP + GROUP;

/// The most elements in an output that is staged, and the fewest outputs that repay planning a copy.
const MOST_STAGED: usize = 15;
pub const STAGED_COLUMNS: usize = 128;
/// The columns that are transposed at once.
pub const TRANSPOSED: usize = 4;

/// How the elements of neighbouring outputs lie.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Access {
    /// Side by side.
    Adjacent,
    /// The same for [`Accesses::fewest_lanes`], where that is less than a whole vector.
    HalfAdjacent,
    /// Side by side, in one or two pieces of 2, as for pooling by halves.
    Pairs,
    /// In dense rows of 2 to 4, each of which is a piece. Pieces of 3 may also start 2 apart, and there is
    /// only one piece of 4.
    Split(usize),
    /// The same for rows of 2, and [`Accesses::fewest_lanes`], where that is less than a whole vector.
    HalfSplit,
    /// At any distance, in pieces of one length: at least [`TRANSPOSED`] adjacent elements.
    Transposed,
    /// At any distance, for so many of [`Accesses::fewest_lanes`].
    Gathered { width: usize },
}

/// What a kernel offers besides [`Access::Adjacent`] and [`Access::Gathered`].
#[derive(Clone, Copy)]
pub struct Accesses {
    pub fewest_lanes: usize,
    /// The adjacent vectors, and the half ones, that share one loop over their elements.
    pub in_flight: usize,
    pub splits: bool,
    pub transposes: bool,
    /// Whether it makes outputs. If not, it leaves their lanes.
    pub finishes: bool,
}

/// How a plan is read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading {
    pub access: Access,
    /// The outputs in a vector.
    pub lanes: usize,
    pub source: Source,
}

/// Where the vectors lie.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    /// Along `kept[0]`, which fills one.
    InPlace,
    /// The same, in a copy that has a dense row for each element of the outputs.
    Staged,
    /// The outputs come in **units** of so many adjacent ones, as the channels of pooled pixels do. Those
    /// are `kept[0]`, unless there is only one. What lies between the units of the next loop is all elements
    /// too, so vectors cover it, and the lanes that have no output are dropped. The kernel must finish.
    Covered { unit: usize },
}

impl Accesses {
    /// The best way to read whole vectors of `lanes`, if there is any, for elements of `size` bytes.
    #[inline]
    pub fn by_vectors(self, plan: &Plan<'_>, size: usize, lanes: usize) -> Option<Reading> {
        let (columns, step) = (plan.kept.first()?, size.cast_signed());
        let (dense, len, spacing) = (plan.run.step[0] == step, plan.run.len, columns.step[0]);
        let adjacent = if len == 2 && plan.count <= 4 { Access::Pairs } else { Access::Adjacent };
        let along = |access, lanes| {
            (columns.len >= lanes).then_some(Reading { access, lanes, source: Source::InPlace })
        };
        let cover = |unit: usize, row: &Loop<2>| {
            let (bytes, pitch) = (unit * size, row.step[0].cast_unsigned());
            let fills = |level: &Loop<2>| {
                level.step[0] == bytes.cast_signed() && level.len >= pitch / bytes
            };
            let solid = pitch != 0
                && pitch.is_multiple_of(bytes)
                && (pitch == bytes || fills(&plan.run) || plan.outer.iter().any(fills));
            let reading = Reading { access: adjacent, lanes, source: Source::Covered { unit } };
            (solid && self.finishes && (row.len - 1) * pitch + bytes >= lanes * size)
                .then_some(reading)
        };
        if spacing == step {
            let half = || along(Access::HalfAdjacent, self.fewest_lanes);
            return along(adjacent, lanes)
                .or_else(half)
                .or_else(|| cover(columns.len, plan.kept.get(1).filter(|_| columns.len > 1)?));
        }
        let pitch = spacing >> size.trailing_zeros();
        let splits = match (pitch, len) {
            (2, 2 | 3) | (3, 3) => true,
            (4, 4) => plan.outer.is_empty(),
            _ => false,
        };
        if dense && self.splits && splits && spacing == pitch * step {
            let half = || along(Access::HalfSplit, self.fewest_lanes).filter(|_| pitch == 2);
            along(Access::Split(pitch.cast_unsigned()), lanes)
                .or_else(half)
                .or_else(|| cover(1, columns).filter(|_| !plan.outer.is_empty()))
        } else if dense && self.transposes && len >= TRANSPOSED {
            along(Access::Transposed, lanes)
        } else if plan.outer.is_empty() {
            // The copy engine splits pixels, and takes small steps, faster than lanes are gathered.
            let copies_fast = dense && pitch == len.cast_signed() && len <= MOST_CHANNELS
                || (2..=4).contains(&pitch) && len <= MOST_STAGED;
            let staged = Reading { access: adjacent, lanes, source: Source::Staged };
            (stage::ENABLED && copies_fast && columns.len >= STAGED_COLUMNS).then_some(staged)
        } else {
            cover(1, columns)
        }
    }

    /// Puts a loop first in `kept` that fills a vector, or comes nearest.
    #[inline]
    pub fn by_gathering(self, plan: &mut Plan<'_>) -> Reading {
        nest::bring_forward(plan.kept, |level| self.fewest_lanes.saturating_sub(level.len));
        let width = plan.kept.first().map_or(1, |columns| columns.len.min(self.fewest_lanes));
        Reading { access: Access::Gathered { width }, lanes: width, source: Source::InPlace }
    }
}
