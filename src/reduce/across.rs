//! Folding many outputs at once, with a vector lane for each.

use core::marker::PhantomData;

use super::cascade::{self, Cascade};
use super::fold::{Fold, GROUP, Lanes, ORDER_LANES, Reader, halve};
use super::plan::Plan;
use super::strips::{self, Shape, Slots, Strip};
use crate::element::{Element, Monoid, Number, Registers, Scalar, Token, Vector};
use crate::nest::{self, Loop, Pointers};

/// The vectors that share one loop over fewer rows than a group.
const BLOCK: usize = 4;

/// Returns `false`, with nothing written, if the scratch is too small for any strip.
///
/// # Safety
/// The reduction contract. The route is `Across` with these `lanes`.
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

    let mut doubtful = false;
    let (flag, walked) = (&mut doubtful, &mut *plan);
    isa.enter(
        #[inline(always)]
        // SAFETY: the buffers taken are those counted in `column_bytes`, and with the stage they
        // are at most six, since no fold keeps more than three values.
        move || unsafe {
            const { assert!(P <= 3) };
            strips::walk::<T, _>(
                walked,
                shape,
                leaf_len,
                #[inline(always)]
                |buffers| {
                    let row = shape.columns * lanes;
                    let mut sums = [core::ptr::null_mut(); P];
                    sums.fill_with(|| buffers.take(row));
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
                        doubtful: flag,
                        element: PhantomData,
                    }
                },
            );
        },
    );
    plan.doubtful |= doubtful;
    true
}

/// A fold's running values for a strip. Its methods need to be called as [`strips::walk`] does.
struct Sums<'a, T: Element, F: Fold<T, P>, V: Vector, const P: usize> {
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
    /// Set if an output must be redone.
    doubtful: &'a mut bool,
    element: PhantomData<T>,
}

impl<T: Element, F: Fold<T, P>, V: Vector<Lane = F::Lane>, const P: usize> Sums<'_, T, F, V, P> {
    #[inline(always)]
    fn slots(&self) -> Slots {
        Slots::new(self.columns * self.lanes, V::LANES)
    }

    /// `pass` for `N` slots from `slot` on, which start at consecutive vectors from element `start`.
    /// The rows are one whole group, or else fewer.
    ///
    /// # Safety
    /// As for `pass`. The slots must be the row's, and the vectors must lie within it.
    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "the indices also place the vectors in memory")]
    unsafe fn add<const WHOLE: bool, const N: usize>(
        &self,
        slot: usize,
        start: usize,
        rows: *const u8,
        stride: isize,
        count: usize,
    ) {
        let Self { token, sums, centres, vacant, .. } = *self;
        let none = V::splat(token, F::Join::identity());
        let (mut centre, mut sum) = ([none; N], [[none; P]; N]);
        let at = |i: usize| rows.wrapping_add((start + i * V::LANES) * size_of::<T>());
        let place = |i: usize, part: usize| sums[part].wrapping_add((slot + i) * V::LANES);
        // SAFETY: the vectors from `start` lie within each row and within `centres`, which `begin`
        // has filled. The slots lie within `sums`, and are initialised unless that is vacant.
        unsafe {
            for i in 0..N {
                if F::CENTRED {
                    centre[i] = V::load_lanes(token, centres.add(start + i * V::LANES));
                }
                let reader = Reader::<T, F, V, P>::new(token, centre[i]);
                sum[i] = if WHOLE { reader.group(at(i), stride) } else { reader.step(at(i)) };
                for part in 0..if vacant { 0 } else { P } {
                    sum[i][part] =
                        F::Join::join(V::load_lanes(token, place(i, part)), sum[i][part]);
                }
            }
            for row in 1..if WHOLE { 0 } else { count.cast_signed() } {
                for i in 0..N {
                    sum[i] = F::join(
                        sum[i],
                        Reader::<T, F, V, P>::new(token, centre[i])
                            .step(at(i).offset(stride * row)),
                    );
                }
            }
            for i in 0..N {
                for part in 0..P {
                    sum[i][part].store_lanes(place(i, part));
                }
            }
        }
    }

    /// Makes `sums` indexed by element.
    ///
    /// # Safety
    /// It must not be vacant.
    #[inline(always)]
    unsafe fn close(&self) {
        for sums in self.sums {
            // SAFETY: a pass has written every slot.
            unsafe { self.slots().close(sums) };
        }
    }
}

/// One element of a row of running values.
///
/// # Safety
/// `sums` must be closed, and `index` within the row.
#[inline(always)]
unsafe fn element<T: Element, F: Fold<T, P>, const P: usize>(
    sums: [*mut F::Lane; P],
    index: usize,
) -> [F::Total; P] {
    let mut total = [F::Join::identity(); P];
    for part in 0..P {
        // SAFETY: passed on from the caller.
        total[part] = unsafe { *sums[part].add(index) }.cast_to();
    }
    total
}

/// Pushes a leaf of `columns` interleaved channels: for each, its `lanes` lanes joined, and then the
/// steps that filled no row.
///
/// # Safety
/// `leaf` must reach readable pixels from `first`. `sums`, if any row was passed, must be closed,
/// and a centred fold's `centres` filled.
#[inline(never)]
unsafe fn push_channels<T: Element, F: Fold<T, P>, const P: usize>(
    cascade: &mut Cascade<F::Total, F::Join>,
    (sums, centres): ([*mut F::Lane; P], *const F::Lane),
    (lanes, columns): (usize, usize),
    first: Pointers<2>,
    leaf: Loop<2>,
) {
    let passed = leaf.len & !(lanes - 1);
    // SAFETY: the cascade asks only for the parts of these columns, whose lanes lie within a row.
    // The steps are the leaf's last ones.
    cascade.push(|value| unsafe {
        let column = value / P;
        let mut joined = [[F::Join::identity(); P]; ORDER_LANES];
        for lane in 0..passed.min(lanes) {
            joined[lane % ORDER_LANES] = F::join(
                joined[lane % ORDER_LANES],
                element::<T, F, P>(sums, lane * columns + column),
            );
        }
        let mut total = halve::<T, F, F::Total, P>(&mut joined, ORDER_LANES);
        let centre = if F::CENTRED { *centres.add(column) } else { Number::PLUS_IDENTITY };
        let reader = Reader::<T, F, F::Lane, P>::new(Scalar, centre);
        for step in passed..leaf.len {
            total = F::join(
                total,
                F::widen(reader.step(leaf.moved(first, step)[0].add(column * size_of::<T>()))),
            );
        }
        total[value % P]
    });
}

impl<T: Element, F: Fold<T, P>, V: Vector<Lane = F::Lane>, const P: usize> Strip
    for Sums<'_, T, F, V, P>
{
    #[inline(always)]
    fn spreads(lanes: usize) -> bool {
        lanes == 1 || !F::ORDERED
    }

    #[inline(always)]
    unsafe fn begin(&mut self, first: Pointers<2>, columns: Loop<2>) {
        (self.columns, self.vacant) = (columns.len, true);
        // SAFETY: the buffers have room for the widest strip, and `columns` reaches outputs.
        unsafe {
            self.cascade = Cascade::new(self.levels, columns.len * P, F::ORDERED);
            for lane in 0..if F::CENTRED { self.lanes } else { 0 } {
                let row = self.centres.add(lane * columns.len);
                strips::each_output(first[1], columns, size_of::<F::Output>(), |column, dst| {
                    row.add(column).write(F::centre(dst));
                });
            }
        }
    }

    #[inline(always)]
    unsafe fn pass(&mut self, rows: *const u8, stride: isize, count: usize, _: usize) {
        let slots = self.slots();
        // SAFETY: passed on from the caller. All slots but the last are consecutive vectors.
        unsafe {
            if count == GROUP {
                for slot in 0..slots.count {
                    self.add::<true, 1>(slot, slots.start(slot), rows, stride, count);
                }
            } else {
                let mut blocked = 0;
                while const { <V::Token as Token>::FAVOURED } && blocked + BLOCK < slots.count {
                    self.add::<false, BLOCK>(blocked, blocked * V::LANES, rows, stride, count);
                    blocked += BLOCK;
                }
                for slot in blocked..slots.count {
                    self.add::<false, 1>(slot, slots.start(slot), rows, stride, count);
                }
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
                push_channels::<T, F, P>(
                    &mut self.cascade,
                    (sums, self.centres),
                    (self.lanes, self.columns),
                    first,
                    leaf,
                );
            }
        }
        self.vacant = true;
    }

    #[inline(always)]
    unsafe fn end(&mut self, [_, dst]: Pointers<2>, columns: Loop<2>) {
        let Self { fold, sums, .. } = *self;
        let mut peak = F::Lane::PLUS_IDENTITY;
        // SAFETY: `columns` reaches outputs. Every one has elements, so `sums` is not vacant if it
        // took them all, and otherwise the cascade has had a leaf.
        unsafe {
            if self.direct {
                self.close();
                strips::each_output(dst, columns, size_of::<F::Output>(), |column, dst| {
                    peak = peak.peak_with(fold.write(element::<T, F, P>(sums, column), dst));
                });
            } else {
                let totals = self.cascade.finish().cast::<[F::Total; P]>();
                strips::each_output(dst, columns, size_of::<F::Output>(), |column, dst| {
                    peak = peak.peak_with(fold.write(totals.add(column).read(), dst));
                });
            }
        }
        *self.doubtful |= !peak.is_bounded();
    }
}
