//! The choice of driver for a reduction. It affects only speed: every route gives the same bits.
#![forbid(unsafe_code)]

use super::access::{Access, Accesses, MOST_PIECES, Reading, STAGED_COLUMNS, Source};
use super::plan::Plan;
use crate::nest::{self, Loop};
use crate::reduce::order::{self, GROUP, RADIX};
use crate::simd::BLOCK;
use crate::stage;

/// So many source bytes stay in L1 while they are read column by column.
const TILE_BYTES: usize = 16 * 1024;
/// The hardware prefetches about this many rows at once.
const FOLLOWED_ROWS: usize = 16;
/// Rows that are a page apart evict each other from L1 if there are many more than this.
const CACHE_WAYS: usize = 8;
/// A strip of so few vectors does not repay its setting up.
const SHORT_STRIP: usize = 8;
/// Nor does one of so few source bytes.
const SMALL_STRIP_BYTES: usize = 1024;
/// A run at least this long pays for joining the lanes of a vector at its end.
pub const LONG_RUN: usize = 32;
/// So many rows of interleaved channels pay for joining their lanes one by one.
const MANY_ROWS: usize = 256;
/// So many pixels pay for that, and for being staged.
const COMPACTED_RUN: usize = 512;

/// Which driver walks a plan.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Route {
    /// One output at a time, with vectors along the run, whose elements are adjacent and number at
    /// least [`Needs::least_along`]. If the order is fixed, the run suits lanes.
    Along(Direction),
    /// A strip of the outputs of `kept[0]` at a time, with a vector lane for each.
    ///
    /// With `lanes` above 1, the whole of `kept[0]` is a few interleaved channels, and that many
    /// steps of the run make one wide row. A row fills a vector either way.
    Across { lanes: usize },
    /// The same for pixels that have a gap after so many `channels`, and so are staged without it. With one
    /// channel, no loop of `kept` is theirs.
    Compacted { lanes: usize, channels: usize },
    /// A vector of outputs at a time, from start to end.
    Brief(Reading),
    /// One output and one element at a time.
    Single,
}

/// Which way a run of adjacent elements goes through memory. A kernel is listed under those that it
/// can read, and found only through this.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    Up,
    Down,
}

impl Direction {
    /// That of a run with this `step`, if its elements of `size` bytes are adjacent.
    #[inline(always)]
    pub fn of(step: isize, size: usize) -> Option<Self> {
        (step.unsigned_abs() == size).then_some(if step < 0 { Self::Down } else { Self::Up })
    }
}

/// What the order of the joins means to a pass.
#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    /// It changes the bits, so it must be [the one laid down](order).
    Fixed,
    /// Nothing.
    Free,
    /// Nothing, but each element's position must be known.
    Search,
}

/// What a pass's kernels ask of a plan.
#[derive(Clone, Copy)]
pub struct Needs {
    /// The bytes in an element, and the lanes in a vector. Both are powers of two.
    pub size: usize,
    pub lanes: usize,
    pub order: Order,
    /// The most steps that a lane can take, or for a search count.
    pub steps: usize,
    /// The shortest run that [`Route::Along`] can take.
    pub least_along: usize,
    /// Whether each output has a centre, which is a lane.
    pub centred: bool,
    /// What the kernel for [`Route::Brief`] can do, if there is one.
    pub brief: Option<Accesses>,
    /// Whether [`Route::Across`] has a kernel.
    pub across: bool,
}

impl Needs {
    #[inline(always)]
    pub const fn is_ordered(&self) -> bool {
        matches!(self.order, Order::Fixed)
    }

    #[inline(always)]
    pub const fn searches(&self) -> bool {
        matches!(self.order, Order::Search)
    }

    /// Whether the order deals the run out to lanes, which one lane an output cannot do.
    #[inline]
    pub fn deals(&self, plan: &Plan<'_>) -> bool {
        self.is_ordered() && plan.suits_lanes
    }

    /// Chooses the route, and reorders `plan.kept` for it.
    #[inline]
    pub fn route(&self, plan: &mut Plan<'_>) -> Route {
        let (len, direction) = (plan.run.len, Direction::of(plan.run.step[0], self.size));
        // A shorter run is faster to take beside others than by itself.
        let long = match self.order {
            Order::Fixed => GROUP * order::LANES,
            Order::Free => 96,
            Order::Search => 128,
        };
        let has_lanes = len >= self.least_along && (plan.suits_lanes || !self.is_ordered());
        let along = direction.filter(|_| has_lanes).map(Route::Along);
        if let Some(along) = along.filter(|_| len >= long) {
            return along;
        }
        let brief = self.brief.filter(|_| self.allows_brief(plan));
        if let Some(kernel) = brief
            && let Some(reading) = kernel.by_vectors(plan, self.size, self.lanes)
            && !self.deals(plan)
            && self.suits(reading, plan)
        {
            return Route::Brief(reading);
        }
        let gathering = brief.filter(|_| self.prefers_gathering(plan));
        let lone = || plan.outer.is_empty() && nest::count(plan.kept) < STAGED_COLUMNS;
        match (along, gathering) {
            (_, Some(kernel)) if direction.is_some() => Route::Brief(kernel.by_gathering(plan)),
            (Some(along), _) if self.is_ordered() || len >= LONG_RUN || lone() => along,
            _ => self.route_across(plan, gathering),
        }
    }

    fn route_across(&self, plan: &mut Plan<'_>, gathering: Option<Accesses>) -> Route {
        let Self { size, lanes, .. } = *self;
        let (step, dealt) = (plan.run.step[0].unsigned_abs(), self.deals(plan));
        let fewest = lanes.max(4);
        if let Some(&channels) = plan.kept.first()
            && channels.step[0] == size.cast_signed()
            && plan.run.step[0] == channels.len.wrapping_mul(size).cast_signed()
        {
            if dealt {
                return Route::Across { lanes: order::LANES };
            } else if !self.is_ordered() {
                // The fewest steps that fill a vector are the cheapest to join at the end.
                let enough = lanes.div_ceil(channels.len).next_power_of_two();
                if plan.suits_lanes && (channels.len < fewest || plan.run.len >= MANY_ROWS * lanes)
                {
                    return Route::Across { lanes };
                } else if channels.len * size < BLOCK && plan.run.len >= 8 * enough {
                    return Route::Across { lanes: enough };
                }
            }
        }
        let adjacent = plan.kept.first().filter(|columns| columns.step[0].unsigned_abs() < step);
        if let Some(channels) = adjacent.map_or(Some(1), |columns| (columns.step[0] == size.cast_signed()).then_some(columns.len))
            // The copy engine has vectors for these.
            && matches!((channels, plan.run.step[0] >> size.trailing_zeros(), size), (1, 2..=4, ..=4) | (3, 4, ..=4))
            && stage::ENABLED
            && plan.run.len >= COMPACTED_RUN
            && (dealt || !self.is_ordered())
        {
            return Route::Compacted { lanes: if dealt { order::LANES } else { lanes }, channels };
        }
        if dealt {
            return Route::Single;
        }
        if let Some(kernel) = gathering {
            return Route::Brief(kernel.by_gathering(plan));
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

    /// Whether an output has few enough elements for one lane to take them all, in few enough pieces.
    fn allows_brief(&self, plan: &Plan<'_>) -> bool {
        let (len, runs) = (plan.run.len, nest::count(plan.outer));
        match self.order {
            Order::Free => plan.count <= self.steps && runs <= MOST_PIECES,
            Order::Search => {
                // The elements must come in the order of their positions.
                let next = |count: usize, level: &Loop<2>| {
                    (level.step[1] == count.cast_signed()).then_some(count * level.len)
                };
                let in_order = plan.outer.is_empty()
                    || plan.origin.is_null()
                        && [&plan.run].into_iter().chain(&*plan.outer).try_fold(1, next).is_some();
                plan.count <= self.steps && runs <= MOST_PIECES && in_order
            }
            // Dealt steps make no whole group, and the leaves stay on the cascade's first level.
            Order::Fixed if plan.suits_lanes => {
                plan.run.step[0] == self.size.cast_signed()
                    && len < GROUP * order::LANES
                    && runs <= RADIX
            }
            // The groups of one leaf are its pieces, and a lone group is as good as none.
            Order::Fixed => {
                if runs == 1 {
                    len <= self.steps
                } else {
                    len < 2 * GROUP && runs <= RADIX
                }
            }
        }
    }

    /// Whether whole vectors, read in this way, are the fastest for a plan.
    fn suits(&self, reading: Reading, plan: &Plan<'_>) -> bool {
        let Some(columns) = plan.kept.first() else { return false };
        match reading.access {
            _ if !self.across => true,
            Access::Split(_) | Access::HalfSplit => true,
            Access::Transposed => plan.run.len < 2 * GROUP,
            _ if reading.source == Source::Staged => true,
            // With so many elements, wide rows leave no lane idle.
            _ if reading.source != Source::InPlace => plan.count < MANY_ROWS / 2,
            _ => {
                let bytes = (columns.len * self.size).saturating_mul(plan.count);
                let is_short = columns.len <= self.lanes * SHORT_STRIP;
                let is_dense = plan.run.step[0] == (columns.len * self.size).cast_signed();
                if columns.len < self.lanes {
                    !is_dense || plan.count < MANY_ROWS / 2
                } else if plan.count <= FOLLOWED_ROWS && plan.run.len <= CACHE_WAYS + 1 {
                    true
                } else {
                    plan.count < MANY_ROWS / 2
                        && bytes <= if is_short { TILE_BYTES } else { SMALL_STRIP_BYTES }
                }
            }
        }
    }

    fn prefers_gathering(&self, plan: &Plan<'_>) -> bool {
        let Some(columns) = plan.kept.first() else { return false };
        let (step, spacing) = (plan.run.step[0].unsigned_abs(), columns.step[0].unsigned_abs());
        let row_bytes = columns.len.saturating_mul(spacing);
        if plan.kept.iter().all(|level| level.len < 3) {
            false
        } else if !self.across {
            true
        } else if spacing == self.size {
            columns.len < self.lanes
        } else if step == self.size && plan.outer.is_empty() && columns.len >= STAGED_COLUMNS {
            // The copy engine splits pixels faster than their channels can be gathered.
            let pixels = spacing == plan.run.len * step && plan.run.len <= GROUP;
            self.deals(plan) || !pixels || plan.run.len * step >= 2 * BLOCK
        } else {
            step <= spacing
                || plan.count <= FOLLOWED_ROWS
                || row_bytes.saturating_mul(plan.count) <= TILE_BYTES
                || columns.len < self.lanes
        }
    }
}
