//! Folding many outputs at once, with a vector lane for each.

use core::marker::PhantomData;

use super::cascade::{self, Cascade};
use super::fold::{Fold, GROUP, Lanes, ORDER_LANES, Reader, halve};
use super::plan::Plan;
use super::strips::{self, Shape, Slots, Strip};
use crate::element::{Element, Monoid, Number, Registers, Scalar, Vector};
use crate::nest::{self, Loop, Pointers};

/// Returns `false`, with nothing written, if the scratch is too small for any strip.
///
/// # Safety
/// The reduction contract. The route is `Across` and `lanes` is 1, or it is `Interleaved` and
/// `lanes` is [`ORDER_LANES`] for an ordered fold and otherwise the vector's.
#[inline(always)]
pub unsafe fn run<T: Element, F: Fold<T, P>, S: Registers, const P: usize>(
    isa: S,
    fold: F,
    plan: &mut Plan<'_>,
    lanes: usize,
) -> bool {
    let leaf_len = F::leaf_len(lanes);
    let leaves = plan.run.len.div_ceil(leaf_len) * nest::count(plan.outer);
    let direct = lanes == 1 && (leaves == 1 || F::UNBOUNDED);
    let levels = if direct { 0 } else { cascade::levels(leaves, F::ORDERED) };
    let column_bytes = (P + usize::from(F::CENTRED)) * lanes * size_of::<F::Lane>()
        + levels * P * size_of::<F::Total>();
    let vector = Lanes::<T, F, S, P>::LANES;
    let Some(shape) = Shape::fit(plan, size_of::<T>(), vector, lanes, column_bytes) else {
        return false;
    };

    isa.enter(
        #[inline(always)]
        // SAFETY: the buffers taken are those counted in `column_bytes`, and with the stage they
        // are at most five, since no fold keeps more than two values.
        move || unsafe {
            const { assert!(P <= 2) };
            strips::walk::<T, _>(
                plan,
                shape,
                leaf_len,
                #[inline(always)]
                |buffers| {
                    let row = shape.columns * lanes;
                    let sums = core::array::from_fn(|_| buffers.take(row));
                    let centres = buffers.take(if F::CENTRED { row } else { 0 });
                    let levels = buffers.take(levels * P * shape.columns);
                    let cascade = Cascade::new(levels, 0, F::ORDERED);
                    Sums::<T, F, Lanes<T, F, S, P>, P> {
                        token: isa,
                        fold,
                        lanes,
                        direct,
                        sums,
                        centres,
                        levels,
                        cascade,
                        columns: 0,
                        vacant: true,
                        element: PhantomData,
                    }
                },
            );
        },
    );
    true
}

/// A fold's running values for a strip. Its methods need to be called as [`strips::walk`] does.
struct Sums<T: Element, F: Fold<T, P>, V: Vector, const P: usize> {
    token: V::Token,
    fold: F,
    lanes: usize,
    /// Whether `sums` takes all the elements, so that the cascade is not needed.
    direct: bool,
    /// For each part, the current leaf's row, in [`Slots`].
    sums: [*mut F::Lane; P],
    /// The centre of each element of a row.
    centres: *mut F::Lane,
    /// The cascade's storage. Its values are the parts of each column in turn.
    levels: *mut F::Total,
    cascade: Cascade<F::Total, F::Join>,
    columns: usize,
    /// Whether `sums` holds nothing yet.
    vacant: bool,
    element: PhantomData<T>,
}

impl<T: Element, F: Fold<T, P>, V: Vector<Lane = F::Lane>, const P: usize> Sums<T, F, V, P> {
    #[inline(always)]
    fn slots(&self) -> Slots {
        Slots::new(self.columns * self.lanes, V::LANES)
    }

    /// `pass`, for either one whole group or fewer rows.
    #[inline(always)]
    unsafe fn add<const WHOLE: bool>(&self, rows: *const u8, stride: isize, count: usize) {
        let Self { token, sums, centres, vacant, .. } = *self;
        let slots = self.slots();
        for slot in 0..slots.count {
            let start = slots.start(slot);
            // SAFETY: a vector from `start` lies within each row and within `centres`, which `begin`
            // has filled. The slot lies within `sums`, and is initialised unless that is vacant.
            unsafe {
                let centre = if F::CENTRED {
                    V::load_lanes(token, centres.add(start))
                } else {
                    V::splat(token, Number::PLUS_IDENTITY)
                };
                let reader = Reader::<T, F, V, P>::new(token, centre);
                let at = rows.add(start * size_of::<T>());
                let mut sum = if WHOLE { reader.group(at, stride) } else { reader.step(at) };
                if !vacant {
                    for part in 0..P {
                        sum[part] = F::Join::join(
                            V::load_lanes(token, sums[part].add(slot * V::LANES)),
                            sum[part],
                        );
                    }
                }
                for row in 1..if WHOLE { 0 } else { count.min(GROUP - 1) } {
                    sum = F::join(sum, reader.step(at.offset(stride * row.cast_signed())));
                }
                for part in 0..P {
                    sum[part].store_lanes(sums[part].add(slot * V::LANES));
                }
            }
        }
    }

    /// Makes `sums`, which must not be vacant, indexed by element.
    #[inline(always)]
    unsafe fn close(&self) {
        for sums in self.sums {
            // SAFETY: a pass has written every slot.
            unsafe { self.slots().close(sums) };
        }
    }

    /// One element of `sums`, which must be closed.
    #[inline(always)]
    unsafe fn element(sums: [*mut F::Lane; P], index: usize) -> [F::Total; P] {
        // SAFETY: the caller's index is within the row.
        F::widen(sums.map(|part| unsafe { part.add(index).read() }))
    }

    /// The total of one column of a leaf of interleaved channels.
    unsafe fn channel(&self, column: usize, first: *const u8, leaf: Loop<2>) -> [F::Total; P] {
        let mut lanes = [[F::Join::identity(); P]; ORDER_LANES];
        for lane in 0..if self.vacant { 0 } else { self.lanes } {
            // SAFETY: `sums` is closed, and has `lanes × columns` elements.
            let sum = unsafe { Self::element(self.sums, lane * self.columns + column) };
            lanes[lane % ORDER_LANES] = F::join(lanes[lane % ORDER_LANES], sum);
        }
        let mut total = halve::<T, F, F::Total, P>(&mut lanes, ORDER_LANES);
        // SAFETY: `begin` has filled `centres`, and the steps are the leaf's last ones.
        unsafe {
            let centre =
                if F::CENTRED { self.centres.add(column).read() } else { Number::PLUS_IDENTITY };
            let reader = Reader::<T, F, F::Lane, P>::new(Scalar, centre);
            for step in leaf.len & !(self.lanes - 1)..leaf.len {
                let at =
                    first.offset(leaf.step[0] * step.cast_signed()).add(column * size_of::<T>());
                total = F::join(total, F::widen(reader.step(at)));
            }
        }
        total
    }
}

impl<T: Element, F: Fold<T, P>, V: Vector<Lane = F::Lane>, const P: usize> Strip
    for Sums<T, F, V, P>
{
    #[inline(always)]
    unsafe fn begin(&mut self, first: Pointers<2>, columns: Loop<2>) {
        (self.columns, self.vacant) = (columns.len, true);
        // SAFETY: the buffers have room for the widest strip, and `columns` reaches outputs.
        unsafe {
            self.cascade = Cascade::new(self.levels, columns.len * P, F::ORDERED);
            for lane in 0..if F::CENTRED { self.lanes } else { 0 } {
                for column in 0..columns.len {
                    let [_, dst] = columns.moved(first, column);
                    self.centres.add(lane * columns.len + column).write(F::centre(dst));
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn pass(&mut self, rows: *const u8, stride: isize, count: usize, _: usize) {
        // SAFETY: passed on from the caller.
        unsafe {
            if count == GROUP {
                self.add::<true>(rows, stride, count)
            } else {
                self.add::<false>(rows, stride, count)
            }
        }
        self.vacant = false;
    }

    #[inline(always)]
    unsafe fn end_leaf(&mut self, first: Pointers<2>, leaf: Loop<2>) {
        if self.direct {
            return;
        }
        let sums = self.sums;
        // SAFETY: `sums` is closed before it is read. With one lane the leaf had a row, so it is
        // not vacant. The cascade asks only for the parts of this strip's columns.
        unsafe {
            if !self.vacant {
                self.close();
            }
            if self.lanes == 1 {
                self.cascade.push(|value| sums[value % P].add(value / P).read().cast_to());
            } else {
                let mut cascade = self.cascade;
                cascade.push(|value| self.channel(value / P, first[0], leaf)[value % P]);
                self.cascade = cascade;
            }
        }
        self.vacant = true;
    }

    #[inline(always)]
    unsafe fn end(&mut self, [_, dst]: Pointers<2>, columns: Loop<2>) {
        let Self { fold, sums, .. } = *self;
        // SAFETY: `columns` reaches outputs. Every one has elements, so `sums` is not vacant if it
        // took them all, and otherwise the cascade has had a leaf.
        unsafe {
            if self.direct {
                self.close();
                strips::write_outputs(dst, columns, |column| {
                    fold.finish(Self::element(sums, column))
                });
            } else {
                let totals = self.cascade.finish().cast::<[F::Total; P]>();
                strips::write_outputs(dst, columns, |column| {
                    fold.finish(totals.add(column).read())
                });
            }
        }
    }
}
