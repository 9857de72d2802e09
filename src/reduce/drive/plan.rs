//! The loops of a reduction.
#![forbid(unsafe_code)]

use crate::Error;
use crate::layout::Dims;
use crate::nest::bind::{self, Split};
use crate::nest::{self, Loop, Output, Pointers};
use crate::reduce::order;
use crate::simd::CACHED;

/// Takes a nest whose walk was broken off back to its first iteration.
#[inline]
pub fn rewind(nest: &mut [Loop<2>]) {
    nest.iter_mut().for_each(|level| *level = level.with_len(level.len));
}

/// A validated reduction.
///
/// **The reduction contract**, which every kernel here relies on: walking `kept` from `first`
/// reaches each output once, as an aligned, writable place. From each such source address, walking
/// `outer` and then `run` reaches `count` aligned, readable elements, none of which is an output.
///
/// In a plan for positions with no `outer`, an element's position is its step of the run.
///
/// `run` and `outer` depend only on the source layout and the reduced axes. The order of float
/// operations derives from them alone.
pub struct Plan<'a> {
    /// The innermost reduced loop. It steps `[source, position]`. With no elements its length is 1.
    pub run: Loop<2>,
    /// The other reduced loops.
    pub outer: &'a mut [Loop<2>],
    /// Steps `[source, output]`, finest in the source first until a route puts its columns there.
    pub kept: &'a mut [Loop<2>],
    pub first: Pointers<2>,
    /// The position of the first element visited, as an address.
    pub origin: *mut u8,
    /// The number of elements in each output.
    pub count: usize,
    /// Whether any axis is reduced at all.
    pub reduces: bool,
    /// Whether the run [suits lanes](order::suits_lanes).
    pub suits_lanes: bool,
    /// Whether a pass has written an output that must be [redone](crate::reduce::redo).
    pub doubtful: bool,
}

/// What a reduction asks of its plan.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// It has a value for any number of elements.
    Total,
    /// It gives one of the elements, so there must be one.
    Element,
    /// It gives an element's position, so the run must also be in row-major order.
    Position,
}

impl<'a> Plan<'a> {
    /// The plan for one element of `size` bytes.
    #[inline]
    pub fn single(first: Pointers<2>, size: usize) -> Self {
        let (run, origin) = (Loop::new(1, [size.cast_signed(), 1]), core::ptr::null_mut());
        let (outer, kept) = (&mut [], &mut []);
        let (reduces, suits_lanes, doubtful) = (true, false, false);
        Self { run, outer, kept, first, origin, count: 1, reduces, suits_lanes, doubtful }
    }

    /// The plan for all of a row-major layout, with one output. It is the one that [`rebuild`](Self::rebuild) finds.
    #[inline(always)]
    pub fn vector(first: Pointers<2>, size: usize, count: usize, reduces: bool) -> Self {
        let mut plan = Self { count, reduces, ..Self::single(first, size) };
        plan.run.len = count.max(1);
        plan.suits_lanes = order::suits_lanes(&plan.run, false, size);
        plan
    }

    /// Validates a reduction, and turns a [`single`](Self::single) plan into one for it.
    ///
    /// `nest` has a slot for each axis, and with no `axes` there is exactly one output. Returns the
    /// number of outputs; with none, the plan must not be run.
    #[inline(never)] // Its frame is gone before a kernel's is needed.
    pub fn rebuild(
        &mut self,
        nest: &'a mut [Loop<2>],
        output: &Output<'_>,
        input: Dims<'_>,
        axes: Option<&[usize]>,
        kind: Kind,
    ) -> Result<usize, Error> {
        let (count, size) = (input.count(), self.run.step[0].cast_unsigned());
        if CACHED && axes.is_none() && count > 1 && input.is_row_major(size) {
            *self = Self::vector(self.first, size, count, true);
            return Ok(1);
        }
        let Split { reduced, kept, empty_axis } = bind::reduction(nest, *output, input, axes)?;
        if let Some(axis) = empty_axis.filter(|_| kind != Kind::Total) {
            return Err(Error::EmptyAxis { axis });
        }
        let outputs = nest::count(kept);
        if outputs == 0 {
            return Ok(0);
        }
        let ([src, dst], count, reduces) = (self.first, nest::count(reduced), !reduced.is_empty());
        if kind != Kind::Position {
            reduced.iter_mut().for_each(|level| level.step[1] = 0);
        }
        let mut start = [src, core::ptr::null_mut()];
        let reduced = nest::simplify(if count == 0 { &mut [] } else { reduced }, &mut start);
        order::choose_run(reduced);
        let (mut run, outer) = nest::split_inner(reduced);
        if run.step[1] < 0 {
            run.reverse(&mut start);
        }
        let mut first = [start[0], dst];
        let kept = nest::simplify(kept, &mut first);
        let (origin, suits_lanes) = (start[1], order::suits_lanes(&run, !outer.is_empty(), size));
        *self =
            Self { run, outer, kept, first, origin, count, reduces, suits_lanes, doubtful: false };
        Ok(outputs)
    }

    /// The same loops from another start.
    #[inline]
    pub fn part(&mut self, first: Pointers<2>) -> Plan<'_> {
        Plan { first, outer: &mut *self.outer, kept: &mut *self.kept, ..*self }
    }

    /// Gives each element the position that it has when counted from the last.
    pub fn count_positions_backwards(&mut self) {
        for level in self.outer.iter_mut().chain([&mut self.run]) {
            level.step[1] = level.step[1].wrapping_neg();
        }
        let origin = self.count.wrapping_sub(1).wrapping_sub(self.origin.addr());
        let mut start = [self.first[0], core::ptr::without_provenance_mut(origin)];
        self.run.reverse(&mut start);
        [self.first[0], self.origin] = start;
    }
}
