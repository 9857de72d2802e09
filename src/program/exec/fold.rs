//! Reducing the elements of a chain as its blocks are made, with the bits that reducing them all at once gives.
//!
//! They wait in the **stream**, in row-major order. It has room for two leaves, or else for all of a step's elements.

use core::mem::MaybeUninit;
use core::ops::Range;

use super::chain::{Chain, Target};
use super::frame::{Frame, Part};
use super::results::{BATCH, Results};
use crate::Error;
use crate::layout::Dims;
use crate::nest::{Loop, Output};
use crate::program::capacity::Capacity;
use crate::program::compile::plan::{Value, long_axes};
use crate::program::float::{Constant, Float};
use crate::program::ir::{Id, inconsistent};
use crate::program::kernel::machine::Machine;
use crate::program::kernel::reducer::{Method, Piecewise};
use crate::program::kernel::sums::{LEAF, Leaves, Term, Total};
use crate::reduce::{Plan, Summation, Walk};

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
        let mut results = Results::<T, C>::default();
        results.begin(self.write(step, written), written)?;
        let reducer = Reducer { method, parameter: options.parameter };
        // SAFETY: passed on from the caller. Each way puts each output once, and reads only elements that wait.
        unsafe {
            if let Some(Piecewise::Sum(summation)) = method.piecewise {
                if self.dot((id, step), summation, (read, len), &mut results)? {
                    return Ok(());
                } else if len > LEAF {
                    return self.sum_long_rows((id, step), summation, (read, len), &mut results);
                }
            }
            let join = match method.piecewise.filter(|_| len > LEAF) {
                Some(Piecewise::Least) => T::lesser,
                Some(Piecewise::Greatest) => T::greater,
                Some(Piecewise::Sum(_)) | None => {
                    return self.in_instalments((id, step), read, |first, count| {
                        reducer.reduce_rows(first, [count / len, len], &mut results)?;
                        Ok(count - count % len)
                    });
                }
            };
            let (mut extreme, mut seen) = (T::ZERO, 0);
            self.in_instalments((id, step), read, |first, count| {
                let mut done = 0;
                while done < count {
                    let (now, mut piece) = ((count - done).min(len - seen), T::ZERO);
                    reducer.reduce(first.add(done), [1, now], &raw mut piece)?;
                    extreme = if seen == 0 { piece } else { join(extreme, piece) };
                    (done, seen) = (done + now, (seen + now) % len);
                    if seen == 0 {
                        results.put(&[extreme]);
                    }
                }
                Ok(count)
            })
        }
    }

    #[inline]
    fn stream(&self) -> *mut T {
        self.own.wrapping_add(self.plan.core.room.stream).cast()
    }

    /// Makes the elements of a part, and offers `take` those that wait: whenever they are more than a leaf, and
    /// after the last. It returns how many it has taken, and leaves at most a leaf.
    ///
    /// The chain is prepared anew each time, since the stack has no room for both it and a reduction.
    ///
    /// # Safety
    /// As for [`fold`](Self::fold), and the part is what the step reads.
    #[inline]
    unsafe fn in_instalments(
        &self,
        step: (Id, &'a Value),
        part: Part<'a>,
        mut take: impl FnMut(*mut T, usize) -> Result<usize, Error>,
    ) -> Result<(), Error> {
        // One machine throughout, so that the blocks are cut alike.
        let (first, count, machine) =
            (self.stream(), part.count(), Machine::for_count::<T>(part.count()));
        let (mut made, mut waiting) = (0, 0);
        while made < count {
            self.with_chain(machine, step, part, Target::Stream(0), &mut |chain| {
                chain.blocks.seek(made);
                loop {
                    // SAFETY: at most a leaf waits, and a block is at most another.
                    let block = unsafe { chain.make_block(first.add(waiting).cast()) };
                    (made, waiting) = (made + block, waiting + block);
                    if !chain.blocks.advance(chain.blocks.all()) || waiting > LEAF {
                        return Ok(());
                    }
                }
            })?;
            let taken = take(first, waiting)?;
            waiting -= taken;
            // SAFETY: these are the elements that still wait.
            unsafe { first.copy_from(first.add(taken), waiting) };
        }
        Ok(())
    }

    /// # Safety
    /// As for [`dot`](Self::dot), and `len` is more than a leaf.
    #[inline(never)]
    unsafe fn sum_long_rows(
        &self,
        step: (Id, &'a Value),
        summation: Summation,
        (part, len): (Part<'a>, usize),
        results: &mut Results<T, C>,
    ) -> Result<(), Error> {
        let mut axes = long_axes(self.plan.domain(step.1)).map(|(axis, ..)| axis);
        let fence = axes.find(|&axis| self.plan.options(step.1).reduces(axis)).unwrap_or(0);
        self.with_chain(
            Machine::for_count::<T>(len),
            step,
            part,
            Target::Stream(fence),
            &mut |chain| {
                let within =
                    chain.blocks.levels.iter().take_while(|level| level.axis >= fence).count();
                let outer = within..chain.blocks.levels.len();
                let mut row = Row { chain, levels: 0..within, stream: self.stream() };
                loop {
                    // SAFETY: passed on from the caller, and each output is put once.
                    unsafe { results.put(&[row.sum(summation, len)]) };
                    if !row.chain.blocks.advance(outer.clone()) {
                        return Ok(());
                    }
                }
            },
        )
    }
}

/// The elements of the current output of a chain. It is made only under the conditions of [`Frame::fold`].
struct Row<'r, 'a, 'b, T, C: Capacity> {
    chain: &'r mut Chain<'a, 'b, T, C>,
    /// Those within one output.
    levels: Range<usize>,
    stream: *mut T,
}

impl<T: Float, C: Capacity> Row<'_, '_, '_, T, C> {
    /// Makes the elements, and gives `take` each leaf of them.
    #[inline]
    fn each_leaf(&mut self, mut take: impl FnMut(&[T])) {
        let (mut waiting, mut is_last) = (0, false);
        // SAFETY: less than a leaf waits before each block, which is at most another. Only what waits is read.
        unsafe {
            while !is_last {
                waiting += self.chain.make_block(self.stream.add(waiting).cast());
                is_last = !self.chain.blocks.advance(self.levels.clone());
                while waiting >= if is_last { 1 } else { LEAF } {
                    let len = waiting.min(LEAF);
                    take(core::slice::from_raw_parts(self.stream, len));
                    waiting -= len;
                    self.stream.copy_from(self.stream.add(len), waiting);
                }
            }
        }
    }

    /// The output, which has `len` elements.
    fn sum(&mut self, summation: Summation, len: usize) -> T {
        let (mut total, mut zero, mut sum) = (Total::default(), T::ZERO, T::ZERO);
        let term = summation.square_factor::<T>().map_or(Term::First, Term::SquaredDifference);
        self.each_leaf(|leaf| {
            let first = [&raw mut sum, leaf.as_ptr().cast_mut(), &raw mut zero].map(<*mut T>::cast);
            // SAFETY: these are a place for the sum, one leaf, and one float.
            unsafe {
                Leaves { term, fixed: true, len: leaf.len(), first, leaves: Loop::ONCE }.sum()
            };
            total.add(sum);
        });
        let output = summation.finish(total.finish(), len);
        // SAFETY: walking the row visits its elements again.
        if output.is_bounded() { output } else { unsafe { summation.redo(output, len, self) } }
    }
}

impl<T: Float, C: Capacity> Walk for Row<'_, '_, '_, T, C> {
    fn skips(&self) -> bool {
        false
    }

    fn each(&mut self, mut visit: impl FnMut(*const u8)) {
        self.each_leaf(|leaf| {
            leaf.iter().for_each(|element| visit(core::ptr::from_ref(element).cast()))
        });
    }
}

/// A reduction of the rows of a dense matrix. Its methods need those to be `T`s, for which it was made.
struct Reducer {
    method: &'static Method,
    parameter: Constant,
}

impl Reducer {
    /// Into the next `results`.
    #[inline(never)] // Its buffer would lie under those of a chain.
    unsafe fn reduce_rows<T: Float, C: Capacity>(
        &self,
        first: *mut T,
        [rows, len]: [usize; 2],
        results: &mut Results<T, C>,
    ) -> Result<(), Error> {
        let mut outputs = MaybeUninit::<[T; BATCH]>::uninit();
        for start in (0..rows).step_by(BATCH) {
            let (rows, outputs) = (BATCH.min(rows - start), outputs.as_mut_ptr().cast());
            // SAFETY: passed on from the caller, and the buffer holds the outputs.
            unsafe {
                self.reduce(first.add(start * len), [rows, len], outputs)?;
                results.put(core::slice::from_raw_parts(outputs, rows));
            }
        }
        Ok(())
    }

    /// Into adjacent `outputs`.
    unsafe fn reduce<T>(
        &self,
        first: *mut T,
        shape @ [rows, len]: [usize; 2],
        outputs: *mut T,
    ) -> Result<(), Error> {
        let (size, mut nest) = (size_of::<T>(), [Loop::ONCE; 2]);
        let matrix = Dims { shape: &shape, strides: &[len * size, size].map(usize::cast_signed) };
        let mut plan = Plan::single([first.cast(), outputs.cast()], size);
        if plan.rebuild(
            &mut nest,
            &Output::Flat { len: rows, size },
            matrix,
            Some(&[1]),
            self.method.kind,
        )? != 0
        {
            // SAFETY: `rebuild` has checked that the plan reaches these, and the caller vouches for the type.
            unsafe { (self.method.run)(self.parameter, &mut plan, 0) };
        }
        Ok(())
    }
}
