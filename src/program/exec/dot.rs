//! Dot products and squared distances: folds whose sums read the chain's operands where they lie.

use core::mem::MaybeUninit;

use super::frame::{Frame, Part};
use super::results::{BATCH, Results};
use crate::Error;
use crate::nest::{self, Loop};
use crate::program::capacity::{AXES, Capacity, List};
use crate::program::compile::plan::Value;
use crate::program::float::Float;
use crate::program::ir::{Id, Op};
use crate::program::kernel::job::Code;
use crate::program::kernel::lanewise::Role;
use crate::program::kernel::sums::{LEAF, Leaves, Term, Total};
use crate::reduce::order::DEALT_RUN;
use crate::reduce::{Summation, Walk};

/// The elements of one output. Each is made of a `p` and a `q`, which `run` steps and which can be read.
#[derive(Clone, Copy)]
struct Pairs<T> {
    first: [*mut u8; 2],
    run: Loop<2>,
    element: fn(T, T) -> T,
}

impl<T: Float> Walk for Pairs<T> {
    fn skips(&self) -> bool {
        false
    }

    fn each(&mut self, mut visit: impl FnMut(*const u8)) {
        for at in 0..self.run.len {
            // SAFETY: the type vouches for these.
            let [p, q] = self.run.moved(self.first, at).map(|at| unsafe { at.cast::<T>().read() });
            visit(core::ptr::from_ref(&(self.element)(p, q)).cast());
        }
    }
}

impl<'a, T: Float, C: Capacity> Frame<'a, T, C> {
    /// Makes a fold and returns `true`, if it is of that kind and its operands suit.
    ///
    /// # Safety
    /// The frame contract. The step is a fold by `summation` whose outputs have `len` elements, and those
    /// before it have been made. `part` is what it reads in this slab, and `results` are its places.
    #[inline(never)]
    pub unsafe fn dot(
        &self,
        (id, step): (Id, &'a Value),
        summation: Summation,
        (part, len): (Part<'_>, usize),
        results: &mut Results<T, C>,
    ) -> Result<bool, Error> {
        let Some((term, element, [p, q])) = self.term(id, summation).filter(|_| len >= DEALT_RUN)
        else {
            return Ok(false);
        };
        let (p, q) = (self.read(p, part), self.read(q, part));
        let (mut run, mut rows) = (C::Local::<Loop<2>>::default(), C::Local::<Loop<2>>::default());
        for (axis, len) in part.shape().enumerate() {
            let level =
                Loop::new(len, [p, q].map(|each| each.dims.aligned_axis(part.rank(), axis).1));
            if self.plan.options(step).reduces(axis) { &mut run } else { &mut rows }
                .add(AXES, level)?;
        }
        run.reverse();
        rows.reverse();
        let (size, rows, mut first) =
            (size_of::<T>().cast_signed(), nest::join(&mut rows), [p.first, q.first]);
        let [mut run] = *nest::join(&mut run) else { return Ok(false) };
        if run.step[0] == 0 && term == Term::Product {
            first.reverse();
            rows.iter_mut().chain([&mut run]).for_each(|level| level.step.reverse());
        }
        if p.conversion.or(q.conversion).is_some()
            || run.step[0] != size
            || ![0, size].contains(&run.step[1])
        {
            return Ok(false);
        }

        let mut sums = MaybeUninit::<[T; BATCH]>::uninit();
        let sums = sums.as_mut_ptr().cast::<T>();
        // Sums `leaves` of so many terms, which are at most a batch, of at most a leaf.
        // SAFETY: each caller below passes leaves within the runs, and is done with the sums before the next call.
        let sum = |[p, q]: [*mut u8; 2], leaves: Loop<2>, len| unsafe {
            let (first, [a, b]) = ([sums.cast(), p, q], leaves.step);
            Leaves {
                term,
                fixed: run.step[1] == 0,
                len,
                first,
                leaves: Loop::new(leaves.len, [size, a, b]),
            }
            .sum();
            core::slice::from_raw_parts_mut(sums, leaves.len)
        };
        let finish = |first, sum| match summation.finish::<T>(sum, len) {
            output if output.is_bounded() => output,
            // SAFETY: these are the `len` elements of the output.
            output => unsafe { summation.redo(output, len, &mut Pairs { first, run, element }) },
        };
        let (row, outer) = nest::split_inner(rows);
        nest::each(outer, first, |first| {
            for (first, row) in row.pieces(first, if len <= LEAF { BATCH } else { 1 }) {
                let outputs = if len <= LEAF {
                    sum(first, row, len)
                } else {
                    let (mut total, whole) = (Total::default(), len / LEAF);
                    let leaves = Loop::new(whole, run.step.map(|step| step * LEAF.cast_signed()));
                    for (first, leaves) in leaves.pieces(first, BATCH) {
                        sum(first, leaves, LEAF).iter().for_each(|&leaf| total.add(leaf));
                    }
                    if len % LEAF != 0 {
                        total.add(sum(leaves.moved(first, whole), Loop::ONCE, len % LEAF)[0]);
                    }
                    &mut [total.finish()]
                };
                for (at, output) in outputs.iter_mut().enumerate() {
                    *output = finish(row.moved(first, at), *output);
                }
                // SAFETY: the rows come in row-major order, once each.
                unsafe { results.put(outputs) };
            }
        });
        Ok(true)
    }

    /// If the fold's chain is no more than one: its term, what it makes of two floats, and its two operands.
    #[expect(clippy::type_complexity, reason = "it has one caller")]
    fn term(
        &self,
        step: Id,
        summation: Summation,
    ) -> Option<(Term<T>, fn(T, T) -> T, [&'a Value; 2])> {
        let mut maps = self.members(step).map_while(|(id, map)| {
            let Op::Map(formula) = map.op else { return None };
            Some((id, formula.role, map.operands))
        });
        let (first, role, [p, q, _]) = maps.next()?;
        let (term, element): (_, fn(T, T) -> T) =
            match (role, maps.next(), summation.square_factor()) {
                (Role::Own(Code::Multiply), None, None) => (Term::Product, |p, q| p.times(q)),
                (Role::Own(Code::Subtract), None, Some(factor)) => {
                    (Term::SquaredDifference(factor), |p, q| p.minus(q))
                }
                (
                    Role::Own(Code::Subtract),
                    Some((_, Role::Own(Code::Multiply), [a, b, _])),
                    None,
                ) if [a, b] == [first; 2] && maps.next().is_none() => {
                    (Term::SquaredDifference(T::ONE), |p, q| p.minus(q).times(p.minus(q)))
                }
                _ => return None,
            };
        Some((term, element, [self.plan.get(p)?, self.plan.get(q)?]))
    }
}
