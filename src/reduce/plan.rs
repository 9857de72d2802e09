//! The loops of a reduction, and the route that suits them.

use crate::nest::{self, Loop, Pointers, bind::Split};
use crate::simd::{HOSTED, LINE};

/// A run at least this long pays for joining the lanes of a vector at its end.
pub const LONG_RUN: usize = 32;
/// A shorter run gives way to a long reduced axis, even a coarser one.
const TINY_RUN: usize = 8;

/// A validated reduction.
///
/// **The reduction contract**, which every kernel here relies on: walking `kept` from `first`
/// reaches each output once, as an aligned, writable place. From each such source address, walking
/// `outer` and then `run` reaches `count` aligned, readable elements, none of which is an output.
///
/// `run` and `outer` depend only on the source layout and the reduced axes. The order of float
/// operations derives from them alone.
pub struct Plan<'a> {
    /// The innermost reduced loop. It steps `[source, position]`.
    pub run: Loop<2>,
    /// The other reduced loops.
    pub outer: &'a mut [Loop<2>],
    /// Steps `[source, output]`, finest in the source first.
    pub kept: &'a mut [Loop<2>],
    pub first: Pointers<2>,
    /// The position of the first element visited, as an address.
    pub origin: *mut u8,
    /// The number of elements in each output.
    pub count: usize,
    /// Whether any axis is reduced at all.
    pub reduces: bool,
}

/// Which kernel runs a plan.
#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    /// One output at a time, with vectors along the run, whose elements are adjacent.
    Along,
    /// A strip of the outputs of `kept[0]` at a time, with a vector lane for each.
    Across,
    /// Like `Across`, where the whole of `kept[0]` is a few interleaved channels: several steps of
    /// the run then make one wide row.
    Interleaved,
    /// One output and one element at a time.
    Single,
}

impl<'a> Plan<'a> {
    /// There must be outputs. With `positions`, the run is in row-major order.
    #[inline]
    pub fn new(split: Split<'a>, [src, dst]: Pointers<2>, positions: bool) -> Self {
        let Split { reduced, kept, .. } = split;
        let (count, reduces) = (nest::count(reduced), !reduced.is_empty());
        if !positions {
            reduced.iter_mut().for_each(|level| level.step[1] = 0);
        }
        let mut start = [src, core::ptr::null_mut()];
        let reduced = nest::simplify(if count == 0 { &mut [] } else { reduced }, &mut start);
        if reduced.first().is_some_and(|run| run.len < TINY_RUN) {
            nest::bring_forward(reduced, |level| usize::from(level.len < LONG_RUN));
        }
        let (mut run, outer) = nest::split_inner(reduced);
        if run.step[1] < 0 {
            run.reverse(&mut start);
        }
        let mut first = [start[0], dst];
        let kept = nest::simplify(kept, &mut first);
        Self { run, outer, kept, first, origin: start[1], count, reduces }
    }

    /// What [`new`](Self::new) makes of all the axes of `count` adjacent elements, without the work.
    #[inline]
    pub fn contiguous(first: Pointers<2>, count: usize, size: usize) -> Self {
        let (run, origin) = (Loop::new(count, [size.cast_signed(), 1]), core::ptr::null_mut());
        Self { run, outer: &mut [], kept: &mut [], first, origin, count, reduces: true }
    }

    /// Whether the run is long and dense enough to be dealt out to lanes.
    #[inline]
    pub fn suits_lanes(&self) -> bool {
        self.run.len >= LONG_RUN && self.run.step[0].unsigned_abs() <= LINE
    }

    /// The route for elements of `size` bytes and vectors of `lanes`. A run that is `dealt` to
    /// lanes cannot go `Across`, which takes its elements in turn.
    #[inline]
    pub fn route(&mut self, size: usize, lanes: usize, dealt: bool) -> Route {
        let (step, long) = (self.run.step[0].unsigned_abs(), self.run.len >= LONG_RUN);
        if long && step == size {
            return Route::Along;
        }
        if !HOSTED {
            return Route::Single;
        }
        if let [channels, ..] = self.kept
            && channels.step[0].unsigned_abs() == size
            && self.run.step[0] == channels.len.wrapping_mul(size).cast_signed()
            && self.suits_lanes()
        {
            return Route::Interleaved;
        }
        nest::bring_forward(self.kept, |level| usize::from(level.len < lanes.max(4)));
        match self.kept {
            [columns, ..] if !dealt && columns.len >= lanes.max(4) => {
                let finer = columns.step[0].unsigned_abs() < step;
                if finer || !long { Route::Across } else { Route::Single }
            }
            _ => Route::Single,
        }
    }
}
