//! Making a program's steps in turn.

use core::ops::Range;

use super::frame::{Array, Frame, Part, Slab, transfer};
use crate::Error;
use crate::element::{Scalar, Token};
use crate::layout::{Dims, check};
use crate::nest::Loop;
use crate::program::capacity::{AXES, Capacity, List};
use crate::program::compile::in_place::{Held, is_first_input};
use crate::program::compile::plan::{FOLDS, Home, Value, long_axes};
use crate::program::float::Float;
use crate::program::ir::{Id, NONE, Op, at, inconsistent};
use crate::program::kernel::lanewise::Role;
use crate::simd::HOSTED;
use crate::stage;

impl<'a, T: Float, C: Capacity> Frame<'a, T, C> {
    /// Makes every step, and leaves the output in the destination. If there are slabs, `make_rows` is given
    /// their number of rows, and must [make](Self::make_rows) each once.
    ///
    /// Errors are those that planning has ruled out.
    ///
    /// # Safety
    /// The frame contract, with no slab and nothing lodged.
    #[inline]
    pub unsafe fn make_all(
        &mut self,
        make_rows: impl FnOnce(&Self, usize) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (core, output) = (self.plan.core, at(&self.plan.core.values, self.plan.core.output)?);
        if stage::ENABLED
            && let Some(softmax @ (x, ..)) = self.find_softmax(output)
        {
            let is_remade = at(&core.values, x)?.home == Home::Remade;
            self.softmax = (!is_remade || self.lodge(x, output)?).then_some(softmax);
        }
        if let Some(&id) = core.remade.iter().take_while(|&&id| id != NONE).last()
            && self.softmax.is_none()
            && self
                .plan
                .members(id, 0)
                .any(|(_, map)| matches!(map.op, Op::Map(formula) if formula.role == Role::Heavy))
        {
            self.lodge(id, output)?;
        }
        // SAFETY: passed on from the caller, and this is the planned order.
        unsafe {
            self.make_steps(false)?;
            if output.sliced && self.softmax.is_none_or(|(_, sliced, _)| sliced) {
                make_rows(self, core.slabs.total(self.plan.dims(output)))?;
            }
            if output.home == Home::Output && self.held != Some(Held::All) {
                Ok(())
            } else {
                self.deliver(output)
            }
        }
    }

    /// Stores a value that would be remade in the destination, if the output then replaces it
    /// element by element. Returns whether it does.
    #[inline(never)]
    fn lodge(&mut self, id: Id, output: &Value) -> Result<bool, Error> {
        let (plan, value) = (self.plan, at(&self.plan.core.values, id)?);
        let bit = 1u8.wrapping_shl(value.place as u32);
        // In place, it takes the room of the first input. Nothing may read that afterwards, nor out of turn.
        let is_spared = |(step, other): (Id, &Value)| {
            let later =
                (other.is_step() || step == id) && (other.sliced, step) >= (value.sliced, id);
            let mut operands = plan.members(step, bit).flat_map(|(_, member)| member.operands);
            !later
                || operands.all(|read| {
                    !is_first_input(plan, read) || step == id && plan.base_of(read) == read
                })
        };
        if output.home == Home::Output
            && matches!(output.op, Op::Map(_))
            && plan.dims(value).shape == plan.dims(output).shape
            && self.destination.conversion.is_none()
            && self.destination.dims.is_row_major(size_of::<T>())
            && self.held.is_none_or(|held| held == Held::Nothing && plan.values().all(is_spared))
        {
            self.lodged = bit;
        }
        Ok(self.lodged != 0)
    }

    /// Takes these rows through the sliced steps, a slab at a time.
    ///
    /// # Safety
    /// The frame contract. The other steps have been made, and no other thread has these rows or `own`.
    #[inline(always)] // A small stack has no room for another frame.
    pub unsafe fn make_rows(&self, rows: Range<usize>) -> Result<(), Error> {
        let most = self.rows_in_a_slab();
        let (mut row, mut starts) = (rows.start, C::Local::default());
        while row < rows.end {
            let count = self.locate_slab(row..rows.end, most, &mut starts);
            // SAFETY: passed on from the caller. With no starts, no step that is made has only a slab's room.
            unsafe {
                Frame { slab: Slab { starts: &starts, rows: count }, ..*self }.make_steps(true)
            }?;
            row = row.wrapping_add(count);
        }
        Ok(())
    }

    /// There is no limit if the output is all that is sliced, and is not held.
    #[inline(never)]
    fn rows_in_a_slab(&self) -> usize {
        let mut made =
            self.plan.values().take_while(|&(id, _)| self.softmax.is_none_or(|(x, ..)| id <= x));
        let stores = made
            .any(|(_, step)| step.sliced && (step.home == Home::Scratch || self.is_lodged(step)));
        if stores || self.held == Some(Held::Slab) { self.plan.core.slabs.rows } else { usize::MAX }
    }

    /// Sets the starts of the first slab of these rows, and returns its rows. If it may be all there are, it has no starts.
    #[inline(never)] // Its frame would lie under the steps'.
    fn locate_slab(&self, rows: Range<usize>, most: usize, starts: &mut C::Local<usize>) -> usize {
        let (dims, slabs, mut row) = (self.plan.output_dims(), self.plan.core.slabs, rows.start);
        starts.keep(0);
        if most == usize::MAX && rows == (0..slabs.total(dims)) {
            return rows.end;
        }
        let has_room =
            starts.add_all(AXES, long_axes(dims).take(slabs.depth).map(|(_, len, _)| len));
        debug_assert!(has_room.is_ok());
        let last = starts.last().copied().unwrap_or(1);
        for len in starts.iter_mut().rev() {
            (*len, row) = (row.checked_rem(*len).unwrap_or(0), row.checked_div(*len).unwrap_or(0));
        }
        last.wrapping_sub(starts.last().copied().unwrap_or(0)).min(most).min(rows.len())
    }

    /// # Safety
    /// The frame contract. The results of this slab are held, and have been made.
    #[inline(never)] // As above.
    unsafe fn deliver_slab(&self) -> Result<(), Error> {
        let (dims, held) = (self.plan.output_dims(), self.after_room(self.own));
        // SAFETY: passed on from the caller.
        unsafe {
            copy::<T, C>(
                self.part(dims),
                self.final_places(self.part(dims)),
                Array::own(held, dims),
            )
        }
    }

    /// # Safety
    /// The frame contract. With `sliced` there is a slab, and the other steps have been made.
    #[inline]
    unsafe fn make_steps(&self, sliced: bool) -> Result<(), Error> {
        let last = self.softmax.filter(|_| stage::ENABLED).map_or(NONE, |(x, ..)| x);
        for (id, step) in self.plan.values().take_while(|&(id, _)| id <= last) {
            if (step.is_step() || self.is_lodged(step)) && step.sliced == sliced {
                // SAFETY: passed on from the caller, and this is the planned order.
                unsafe { self.make_step(id, step) }?;
            }
        }
        match self.softmax.filter(|softmax| stage::ENABLED && softmax.1 == sliced) {
            // SAFETY: passed on from the caller. The maximum is sliced only by whole rows.
            Some((x, _, kernel)) => unsafe { self.make_softmax(x, kernel) },
            // SAFETY: passed on from the caller, and the slab has been made.
            None if sliced && self.held == Some(Held::Slab) => unsafe { self.deliver_slab() },
            None => Ok(()),
        }
    }

    /// # Safety
    /// The frame contract, and the steps before this one have been made.
    #[inline]
    unsafe fn make_step(&self, id: Id, step: &'a Value) -> Result<(), Error> {
        if self.plan.dims(step).count() == 0 {
            return Ok(());
        }
        let source = at(&self.plan.core.values, step.operands[0])?;
        // SAFETY: passed on from the caller. A copy's room is that of all its elements.
        unsafe {
            match step.op {
                Op::Map(_) if HOSTED => self.make_chain(id, step),
                // Its frame would lie under a reduction's.
                Op::Map(_) => Scalar.enter(move || self.make_chain(id, step)),
                Op::Reduce(method) if FOLDS && self.in_chain(source) => self.fold(id, step, method),
                Op::Reduce(method) => self.reduce(step, method),
                Op::Input(..) | Op::Scalar(_) | Op::View(..) => Err(inconsistent()),
                Op::Copy => self.flatten(source, self.stored(step), false),
            }
        }
    }

    /// Copies an output that is not in the destination yet.
    ///
    /// # Safety
    /// The frame contract, with no slab, and every step has been made.
    #[inline(never)] // Most programs have none.
    unsafe fn deliver(&self, output: &'a Value) -> Result<(), Error> {
        let (part, held) = (self.part(self.plan.dims(output)), self.after_room(self.shared));
        // SAFETY: passed on from the caller. What is held is apart from both the input and the destination.
        unsafe {
            if self.held != Some(Held::All) {
                return copy::<T, C>(part, self.destination, self.read(output, part));
            } else if output.home != Home::Output {
                self.flatten(output, held, false)?;
            }
            self.flatten(output, held, true)
        }
    }

    /// Copies all of `value` to `flat` in row-major order, or `back` from there to the destination.
    ///
    /// # Safety
    /// The frame contract, with no slab. The value is not empty, and the side that is read has been made.
    /// `flat` has room for it, apart from the other side.
    #[inline(never)] // Steps of other kinds should not pay for its frame.
    unsafe fn flatten(&self, value: &'a Value, flat: *mut u8, back: bool) -> Result<(), Error> {
        let (dims, mut strides) = (self.plan.dims(value), C::Local::default());
        strides.add_all(AXES, dims.shape.iter().map(|_| 0))?;
        check::row_major(dims.shape, &mut strides, size_of::<T>(), dims.count())?;
        let (part, flat) = (self.part(dims), Array::own(flat, Dims { strides: &strides, ..dims }));
        let (to, from) =
            if back { (self.destination, flat) } else { (flat, self.read(value, part)) };
        // SAFETY: passed on from the caller.
        unsafe { copy::<T, C>(part, to, from) }
    }
}

/// # Safety
/// The copy contract, for the positions of `part` in two arrays of its rank, of which at most one has a conversion.
#[inline(never)]
unsafe fn copy<T: Float, C: Capacity>(
    part: Part<'_>,
    to: Array<'_>,
    from: Array<'_>,
) -> Result<(), Error> {
    let (mut nest, steps) = (C::Local::default(), to.dims.strides.iter().zip(from.dims.strides));
    nest.add_all(
        AXES,
        part.shape().zip(steps).map(|(len, (&to, &from))| Loop::new(len, [to, from])),
    )?;
    // SAFETY: passed on from the caller.
    unsafe { transfer::<T>(&mut nest, [to.first, from.first], to.conversion.or(from.conversion)) };
    Ok(())
}
