//! Reducing the elements of a chain as its blocks are made, with the bits that reducing them all at once gives.

use core::mem::MaybeUninit;
use core::ops::Range;

use super::chain::{Chain, Target};
use super::frame::Frame;
use super::results::{BATCH, Results};
use crate::Error;
use crate::layout::Dims;
use crate::nest::{Loop, Output};
use crate::program::capacity::Capacity;
use crate::program::compile::plan::{Value, long_axes};
use crate::program::float::{Constant, Float};
use crate::program::ir::{Id, inconsistent};
use crate::program::kernel::reducer::{Method, Piecewise};
use crate::program::kernel::sums::{LEAF, Leaves, Term, Total};
use crate::reduce::{Plan, Summation, Walk};

/// A chain, and the place where its elements wait in row-major order.
///
/// Its methods need the frame contract, with the steps before this one made. There is room at `first` for
/// two leaves, or else for all of the step's elements.
struct Stream<'s, 'a, 'b, T, C: Capacity> {
    chain: &'s mut Chain<'a, 'b, T, C>,
    /// The levels that it walks: all, or those within one output.
    levels: Range<usize>,
    first: *mut T,
    method: &'static Method,
    parameter: Constant,
}

impl<'a, T: Float, C: Capacity> Frame<'a, T, C> {
    /// # Safety
    /// The frame contract. The step is a fold by `method` that is not empty, and those before it have been made.
    #[inline(never)] // Steps of other kinds should not pay for its frame.
    pub unsafe fn fold(
        &self,
        id: Id,
        step: &'a Value,
        method: &'static Method,
    ) -> Result<(), Error> {
        let (domain, options) = (self.plan.domain(step), self.plan.options(step));
        let (read, written) = (self.part(domain), self.part(self.plan.dims(step)));
        let len = options.trailing_run(domain).ok_or_else(inconsistent)?;
        let mut results = Results::<T, C>::new(self.write(step, written), written)?;
        if let Some(Piecewise::Sum(summation)) = method.piecewise
            // SAFETY: passed on from the caller.
            && unsafe { self.dot((id, step), summation, (read, len), &mut results) }?
        {
            return Ok(());
        }

        let reduced = long_axes(domain).map(|(axis, ..)| axis).find(|&axis| options.reduces(axis));
        let fence = reduced.filter(|_| len > LEAF).unwrap_or(0);
        self.with_chain(id, step, read, Target::Stream(fence), &mut |chain| {
            let within = chain.blocks.levels.iter().take_while(|level| level.axis >= fence).count();
            let (first, outer) = (
                self.own.wrapping_add(self.plan.core.room.stream).cast(),
                within..chain.blocks.levels.len(),
            );
            let mut stream =
                Stream { chain, levels: 0..within, first, method, parameter: options.parameter };
            // SAFETY: passed on from the caller. The stream has its room, and each output is put once.
            unsafe {
                let Some(piecewise) = method.piecewise.filter(|_| len > LEAF) else {
                    return stream.reduce_short_rows(len, &mut results);
                };
                loop {
                    results.put(&[match piecewise {
                        Piecewise::Sum(summation) => stream.sum(summation, len),
                        Piecewise::Least => stream.extreme(T::GREATEST, T::lesser)?,
                        Piecewise::Greatest => stream.extreme(T::LEAST, T::greater)?,
                    }]);
                    if !stream.chain.blocks.advance(outer.clone()) {
                        return Ok(());
                    }
                }
            }
        })
    }
}

impl<T: Float, C: Capacity> Stream<'_, '_, '_, T, C> {
    /// Makes the elements, and offers `take` those that wait: whenever they fill a leaf, and after the last.
    /// It returns how many it has taken, and leaves fewer than a leaf.
    #[inline]
    unsafe fn drain(
        &mut self,
        mut take: impl FnMut(&mut Self, usize, bool) -> Result<usize, Error>,
    ) -> Result<(), Error> {
        let mut waiting = 0;
        loop {
            // SAFETY: fewer than a leaf wait, and a block is at most another.
            waiting += unsafe { self.chain.make_block(self.first.add(waiting).cast()) };
            let is_last = !self.chain.blocks.advance(self.levels.clone());
            if is_last {
                return take(self, waiting, true).map(drop);
            } else if waiting >= LEAF {
                let taken = take(self, waiting, false)?;
                waiting -= taken;
                // SAFETY: these are the elements that still wait.
                unsafe { self.first.copy_from(self.first.add(taken), waiting) };
            }
        }
    }

    /// For outputs of `len` elements, at most a leaf, whose places are `results`.
    unsafe fn reduce_short_rows(
        &mut self,
        len: usize,
        results: &mut Results<T, C>,
    ) -> Result<(), Error> {
        let mut outputs = MaybeUninit::<[T; BATCH]>::uninit();
        // SAFETY: these are whole rows among the elements that wait, and the buffer holds their outputs.
        unsafe {
            self.drain(|stream, waiting, _| {
                for start in (0..waiting / len).step_by(BATCH) {
                    let (rows, outputs) =
                        (BATCH.min(waiting / len - start), outputs.as_mut_ptr().cast());
                    stream.reduce(start * len, [rows, len], outputs)?;
                    results.put(core::slice::from_raw_parts(outputs, rows));
                }
                Ok(waiting - waiting % len)
            })
        }
    }

    unsafe fn extreme(&mut self, mut extreme: T, join: fn(T, T) -> T) -> Result<T, Error> {
        // SAFETY: these are the elements that wait, and a place for one output.
        unsafe {
            self.drain(|stream, waiting, _| {
                let mut piece = extreme;
                stream.reduce(0, [1, waiting], &raw mut piece)?;
                extreme = join(extreme, piece);
                Ok(waiting)
            })?;
        }
        Ok(extreme)
    }

    /// For one output of `len` elements.
    unsafe fn sum(&mut self, summation: Summation, len: usize) -> T {
        let (mut total, mut zero, mut leaf) = (Total::default(), T::ZERO, T::ZERO);
        let term = summation.square_factor::<T>().map_or(Term::First, Term::SquaredDifference);
        // SAFETY: each leaf is of elements that wait, and walking the stream visits the output's again.
        unsafe {
            let drained = self.drain(|stream, waiting, is_last| {
                let taken = if is_last { waiting } else { LEAF };
                for start in (0..taken).step_by(LEAF) {
                    let first =
                        [&raw mut leaf, stream.first.add(start), &raw mut zero].map(<*mut T>::cast);
                    Leaves {
                        term,
                        fixed: true,
                        len: LEAF.min(taken - start),
                        first,
                        leaves: Loop::ONCE,
                    }
                    .sum();
                    total.add(leaf);
                }
                Ok(taken)
            });
            debug_assert!(drained.is_ok());
            let output = summation.finish(total.finish(), len);
            if output.is_bounded() { output } else { summation.redo(output, len, self) }
        }
    }

    /// Reduces the rows of a matrix that waits after `start` elements, into adjacent `outputs`.
    unsafe fn reduce(
        &self,
        start: usize,
        shape @ [rows, len]: [usize; 2],
        outputs: *mut T,
    ) -> Result<(), Error> {
        let (size, mut nest) = (size_of::<T>(), [Loop::ONCE; 2]);
        let matrix = Dims { shape: &shape, strides: &[len * size, size].map(usize::cast_signed) };
        let mut plan = Plan::single([self.first.wrapping_add(start).cast(), outputs.cast()], size);
        if plan.rebuild(
            &mut nest,
            &Output::Flat { len: rows, size },
            matrix,
            Some(&[1]),
            self.method.kind,
        )? {
            // SAFETY: `rebuild` has checked that the plan reaches these, and the method was made for `T`.
            unsafe { (self.method.run)(self.parameter, &mut plan, 0) };
        }
        Ok(())
    }
}

/// Only [`Stream::sum`] walks one, under the conditions of its methods.
impl<T: Float, C: Capacity> Walk for Stream<'_, '_, '_, T, C> {
    fn skips(&self) -> bool {
        false
    }

    fn each(&mut self, mut visit: impl FnMut(*const u8)) {
        // SAFETY: as the type states.
        let drained = unsafe {
            self.drain(|stream, waiting, _| {
                (0..waiting).for_each(|at| visit(stream.first.wrapping_add(at).cast()));
                Ok(waiting)
            })
        };
        debug_assert!(drained.is_ok());
    }
}
