//! Finding the positions of extremes for many outputs at once, with a vector lane for each.

use core::marker::PhantomData;

use super::arg::{Candidate, countable};
use super::index::IndexType;
use super::plan::Plan;
use super::scan::read;
use super::strips::{self, Shape, Slots, Strip};
use crate::element::{Element, Monoid, Native, Number, Registers, Vector};
use crate::nest::{Loop, Pointers};

/// Returns `false`, with nothing written, if the scratch is too small for any strip.
///
/// # Safety
/// The reduction contract, with outputs of `I`. The route is `Across` with these `lanes`.
#[inline(always)]
pub unsafe fn run<T: Element, M: Monoid, I: IndexType, S: Registers>(
    isa: S,
    plan: &mut Plan<'_>,
    lanes: usize,
) -> bool {
    let leaf_len = countable::<T::Wide>() * lanes;
    let direct = lanes == 1 && plan.outer.is_empty() && plan.run.len <= leaf_len;
    let column_bytes =
        2 * lanes * size_of::<T::Wide>() + if direct { 0 } else { size_of::<Candidate<T::Wide>>() };
    let Some(shape) =
        Shape::fit(plan, size_of::<T>(), <T::Wide as Native>::In::<S>::LANES, lanes, column_bytes)
    else {
        return false;
    };

    isa.enter(
        #[inline(always)]
        // SAFETY: the three buffers taken are those counted in `column_bytes`.
        move || unsafe {
            strips::walk::<T, _>(
                plan,
                shape,
                leaf_len,
                #[inline(always)]
                |buffers| Leaders::<T, M, I, <T::Wide as Native>::In<S>> {
                    token: isa,
                    lanes,
                    direct,
                    values: buffers.take(shape.columns * lanes),
                    rows: buffers.take(shape.columns * lanes),
                    best: buffers.take(if direct { 0 } else { shape.columns }),
                    columns: 0,
                    rule: PhantomData,
                },
            );
        },
    );
    true
}

/// The extremes so far in a strip. Its methods need to be called as [`strips::walk`] does.
struct Leaders<T: Element, M, I, V: Vector> {
    token: V::Token,
    lanes: usize,
    /// Whether there is one leaf, whose row numbers are then the positions.
    direct: bool,
    /// The current leaf's extreme for each element of a row, in [`Slots`].
    values: *mut T::Wide,
    /// The first row in which each of those appeared.
    rows: *mut T::Wide,
    /// For each column, the best of the finished leaves.
    best: *mut Candidate<T::Wide>,
    columns: usize,
    rule: PhantomData<(M, I)>,
}

impl<T: Element, M: Monoid, I: IndexType, V: Vector<Lane = T::Wide>> Strip for Leaders<T, M, I, V> {
    #[inline(always)]
    fn spreads(_: usize) -> bool {
        false
    }

    #[inline(always)]
    unsafe fn begin(&mut self, _: Pointers<2>, columns: Loop<2>) {
        self.columns = columns.len;
        for column in 0..if self.direct { 0 } else { columns.len } {
            // SAFETY: `best` has room for the widest strip.
            unsafe {
                self.best
                    .add(column)
                    .write(Candidate { value: M::identity(), position: usize::MAX })
            };
        }
    }

    #[inline(always)]
    unsafe fn pass(&mut self, first: *const u8, stride: isize, count: usize, done: usize) {
        let Self { token, values, rows, .. } = *self;
        let slots = Slots::new(self.columns * self.lanes, V::LANES);
        let (one, start) =
            (V::splat(token, Number::TIMES_IDENTITY), V::splat(token, (done as i32).cast_to()));
        for slot in 0..slots.count {
            // SAFETY: a vector from the slot's start lies within each of the `count` rows. The slot
            // lies within both buffers, and an earlier pass has written it unless `done` is 0.
            unsafe {
                let (values, rows) = (values.add(slot * V::LANES), rows.add(slot * V::LANES));
                let (mut best, mut best_row) = match done {
                    0 => (V::splat(token, M::identity()), start),
                    _ => (V::load_lanes(token, values), V::load_lanes(token, rows)),
                };
                let (mut at, mut row) = (first.cast::<T>().add(slots.start(slot)), start);
                for _ in 0..count {
                    let new = M::admit::<T::Wide, V>(V::load_lanes(token, at));
                    [best, best_row] = V::leader::<M>([best, best_row], [new, row]);
                    (at, row) = (at.wrapping_byte_offset(stride), row.plus(one));
                }
                best.store_lanes(values);
                best_row.store_lanes(rows);
            }
        }
    }

    #[inline(always)]
    unsafe fn end_leaf(&mut self, first: Pointers<2>, leaf: Loop<2>) {
        let Self { lanes, columns, values, rows, .. } = *self;
        let passed = leaf.len & !(lanes - 1);
        let offer = |column: usize, value: T::Wide, step: usize| {
            let candidate = Candidate { value, position: leaf.moved(first, step)[1].addr() };
            // SAFETY: `begin` has initialised `best` for each column.
            unsafe { *self.best.add(column) = (*self.best.add(column)).best::<M>(candidate) };
        };
        // SAFETY: if any row was passed, both buffers are full, and once closed they are indexed
        // by element. Steps are left over only among interleaved channels, which are adjacent.
        unsafe {
            if passed != 0 {
                let slots = Slots::new(columns * lanes, V::LANES);
                slots.close(values);
                slots.close(rows);
            }
            for lane in 0..if self.direct || passed == 0 { 0 } else { lanes } {
                for column in 0..columns {
                    let index = lane * columns + column;
                    offer(
                        column,
                        values.add(index).read(),
                        rows.add(index).read().to_index() * lanes + lane,
                    );
                }
            }
            for step in passed..leaf.len {
                for column in 0..columns {
                    offer(
                        column,
                        read::<T, M>(leaf.moved(first, step)[0].cast::<T>().add(column)),
                        step,
                    );
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn end(&mut self, [_, dst]: Pointers<2>, columns: Loop<2>) {
        let Self { rows, best, .. } = *self;
        // SAFETY: `columns` reaches outputs, and `end_leaf` has left a result for each.
        unsafe {
            if self.direct {
                strips::each_output(dst, columns, size_of::<I>(), |column, dst| {
                    I::write(dst, rows.add(column).read().to_index())
                });
            } else {
                strips::each_output(dst, columns, size_of::<I>(), |column, dst| {
                    I::write(dst, (*best.add(column)).position)
                });
            }
        }
    }
}
