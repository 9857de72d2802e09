//! The choice of kernel for a reduction. It affects only speed: every route gives the same bits.
#![forbid(unsafe_code)]

use super::fold::{GROUP, ORDER_LANES};
use super::plan::{LONG_RUN, LONG_STRIDED_RUN, Plan};
use crate::nest;
use crate::simd::{BLOCK, HOSTED};

/// So many source bytes stay in L1 while they are read column by column.
const TILE_BYTES: usize = 16 * 1024;
/// The hardware prefetches about this many rows at once.
const FOLLOWED_ROWS: usize = 16;
/// So many rows repay planning a transposition for them.
const STAGED_COLUMNS: usize = 128;

/// A strip of fewer vectors does not repay its setting up.
const SHORT_STRIP: usize = 4;

/// Which kernel runs a plan.
#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    /// One output at a time, with vectors along the run, whose elements are adjacent and number at
    /// least the first of [`Needs::along`].
    Along,
    /// A strip of the outputs of `kept[0]` at a time, with a vector lane for each.
    ///
    /// With `lanes` above 1, the whole of `kept[0]` is a few interleaved channels, and that many
    /// steps of the run make one wide row. A row fills a vector either way.
    Across { lanes: usize },
    /// A vector of outputs at a time, from start to end.
    Brief,
    /// One output and one element at a time.
    Single,
}

/// What a reduction's kernels ask of a plan.
#[derive(Clone, Copy)]
pub struct Needs {
    /// The bytes in an element.
    pub size: usize,
    /// The lanes in a vector.
    pub lanes: usize,
    /// Whether the order of the joins matters.
    pub ordered: bool,
    /// The shortest run that [`Route::Along`] can take, and the shortest that it takes in
    /// preference to [`Route::Brief`].
    pub along: [usize; 2],
    /// Whether an output has few enough elements for [`Route::Brief`].
    pub brief: bool,
}

impl Needs {
    /// Whether the order deals the run out to [`ORDER_LANES`], which one lane an output cannot do.
    #[inline]
    pub fn dealt(self, plan: &Plan<'_>) -> bool {
        self.ordered && plan.suits_lanes(self.size)
    }

    /// Chooses the route, and reorders `plan.kept` for it.
    #[inline]
    pub fn route(self, plan: &mut Plan<'_>) -> Route {
        let dense = plan.run.step[0].unsigned_abs() == self.size;
        let preferred = if HOSTED { self.along[1] } else { LONG_RUN };
        if dense && plan.run.len >= preferred.max(self.along[0]) {
            Route::Along
        } else if HOSTED {
            self.route_short(plan, dense)
        } else {
            Route::Single
        }
    }

    fn route_short(self, plan: &mut Plan<'_>, dense: bool) -> Route {
        let lone = plan.outer.is_empty() && nest::count(plan.kept) < STAGED_COLUMNS;
        let brief = self.brief && self.prefer_brief(plan);
        if dense && brief {
            Route::Brief
        } else if dense
            && plan.run.len >= self.along[0]
            && if self.ordered { self.dealt(plan) } else { lone || plan.run.len >= LONG_RUN }
        {
            Route::Along
        } else {
            self.route_across(plan, brief)
        }
    }

    fn route_across(self, plan: &mut Plan<'_>, brief: bool) -> Route {
        let Self { size, lanes, .. } = self;
        let (step, dealt) = (plan.run.step[0].unsigned_abs(), self.dealt(plan));
        let fewest = lanes.max(4);
        if let Some(&channels) = plan.kept.first()
            && channels.step[0].unsigned_abs() == size
            && plan.run.step[0] == channels.len.wrapping_mul(size).cast_signed()
        {
            let long = plan.suits_lanes(size)
                && (channels.len < fewest || plan.run.len >= LONG_STRIDED_RUN * lanes);
            // The fewest steps that fill a vector are the cheapest to join at the end.
            let enough = lanes.div_ceil(channels.len).next_power_of_two();
            if dealt || (long && !self.ordered) {
                return Route::Across { lanes: if dealt { ORDER_LANES } else { lanes } };
            } else if !self.ordered && channels.len * size < BLOCK && plan.run.len >= 8 * enough {
                return Route::Across { lanes: enough };
            }
        }
        if dealt {
            return Route::Single;
        }
        if brief {
            return Route::Brief;
        }
        nest::bring_forward(plan.kept, |level| usize::from(level.len < fewest));
        match plan.kept {
            [columns, ..]
                if columns.len >= fewest
                    && (columns.step[0].unsigned_abs() < step || plan.run.len < LONG_RUN) =>
            {
                Route::Across { lanes: 1 }
            }
            _ => Route::Single,
        }
    }

    fn prefer_brief(self, plan: &Plan<'_>) -> bool {
        let Some(columns) = plan.kept.first() else { return false };
        let (step, spacing) = (plan.run.step[0].unsigned_abs(), columns.step[0].unsigned_abs());
        let row_bytes = columns.len.saturating_mul(spacing);
        if plan.kept.iter().all(|level| level.len < 3) {
            false
        } else if spacing == self.size {
            columns.len < self.lanes * SHORT_STRIP
                && (columns.len < self.lanes || row_bytes.saturating_mul(plan.count) <= TILE_BYTES)
        } else if step == self.size && plan.outer.is_empty() && columns.len >= STAGED_COLUMNS {
            // The copy engine splits pixels faster than their channels can be gathered.
            let pixels = spacing == plan.run.len * step && plan.run.len <= GROUP;
            self.dealt(plan) || !pixels || plan.run.len * step >= 2 * BLOCK
        } else {
            step <= spacing
                || plan.count <= FOLLOWED_ROWS
                || row_bytes.saturating_mul(plan.count) <= TILE_BYTES
                || columns.len < self.lanes
        }
    }
}
