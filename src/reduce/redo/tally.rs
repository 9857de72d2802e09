//! Reading the elements of doubtful outputs once more, at the speed of vectors.

use core::marker::PhantomData;

use crate::element::{Element, Ieee, Number, Real, Scalar, Vector, unflushed};
use crate::nest::{self, Loop};
use crate::reduce::drive::plan::{Plan, rewind};
use crate::reduce::order;
use crate::simd::{self, HOSTED, Kernel, Simd};

/// The lanes of a [`Tally`].
pub const LANES: usize = order::REDONE_LANES;
/// The most elements that a lane takes between two calls of [`Tally::settle`].
pub const UNSETTLED: usize = 64;

/// Running values in [`LANES`] lanes.
pub(crate) trait Tally<N>: Copy {
    /// Whether it matters which lane gets an element. If not, it needs no settling.
    const ORDERED: bool;
    const EMPTY: Self;

    /// Gives `elements` to the lanes from `lane`, which is a multiple of their number. With `skips`,
    /// a NaN changes nothing.
    fn take<V: Vector<Lane = N> + Real>(
        &mut self,
        token: V::Token,
        lane: usize,
        elements: V,
        skips: bool,
    );
    /// A value for each lane. Once that is NaN, so is the result, and no more need be read.
    fn values(&self) -> &[N];
    fn settle(&mut self) {}
    /// Joins the other lanes, which are settled, into lane 0.
    fn merge(&mut self);
}

/// Replaces the vector from `lane`, a multiple of its length that wraps around, with `change` of it.
#[inline(always)]
pub fn update<V: Vector, const N: usize>(
    token: V::Token,
    lanes: &mut [V::Lane; N],
    lane: usize,
    change: impl FnOnce(V) -> V,
) {
    if let Some(part) = lanes.get_mut(lane % N..).and_then(|rest| rest.get_mut(..V::LANES)) {
        // SAFETY: `part` is a vector's worth of lanes.
        unsafe { change(V::load_lanes(token, part.as_ptr())).store_lanes(part.as_mut_ptr()) }
    }
}

/// The lanes for a running value whose order of joins does not matter. Bare metal, which has neither
/// vectors nor stack to spare, makes do with one.
pub const FREE_LANES: usize = if HOSTED { LANES } else { 1 };

/// Which of the [`FREE_LANES`] stands for `lane`.
#[inline(always)]
pub fn free_lane(lane: usize) -> usize {
    if HOSTED { lane % LANES } else { 0 }
}

/// The elements of one output.
pub struct Elements<'a> {
    first: *mut u8,
    run: &'a Loop<2>,
    outer: &'a mut [Loop<2>],
    /// Whether those that are NaN are left out.
    pub skips: bool,
}

impl<'a> Elements<'a> {
    /// Those that a plan's reduced loops reach from `first`.
    #[inline(always)]
    pub fn new(first: *mut u8, run: &'a Loop<2>, outer: &'a mut [Loop<2>]) -> Self {
        Self { first, run, outer, skips: false }
    }
}

/// Elements that can be visited any number of times, always in the same order.
pub(crate) trait Walk {
    /// Whether those that are NaN are left out.
    fn skips(&self) -> bool;
    /// Calls `visit` with the address of each.
    fn each(&mut self, visit: impl FnMut(*const u8));
}

impl Walk for Elements<'_> {
    #[inline(always)]
    fn skips(&self) -> bool {
        self.skips
    }

    #[inline(always)]
    fn each(&mut self, mut visit: impl FnMut(*const u8)) {
        let run = self.run;
        nest::each(self.outer, [self.first; 2], |start| {
            (0..run.len).for_each(|step| visit(run.moved(start, step)[0]));
        });
    }
}

/// Replaces each output that is not finite with what `mend` makes of its lane of a settled tally,
/// its elements, and its old value.
///
/// # Safety
/// The reduction contract, with a count above 0, for elements of `T` and initialised outputs of
/// `T::Real`.
#[inline(always)]
pub unsafe fn each_doubtful<T: Element, S: Tally<T::Real>>(
    plan: &mut Plan<'_>,
    skips: bool,
    mend: impl Fn(&S, usize, &mut Elements<'_>, T::Real) -> T::Real,
) {
    let dealt = plan.suits_lanes;
    let (columns, kept) =
        if HOSTED { nest::split_inner(plan.kept) } else { (Loop::ONCE, &mut *plan.kept) };
    // Neighbours share their cache lines, so reading them too costs nothing.
    let side_by_side = !dealt && columns.step[0] == size_of::<T>().cast_signed();
    let mut elements = Elements { first: plan.first[0], run: &plan.run, outer: plan.outer, skips };
    nest::each(kept, plan.first, |row| {
        let place = |column: usize| columns.moved(row, column)[1].cast::<T::Real>();
        let mut column = 0;
        while column < columns.len {
            // SAFETY: `column` is below the length, so this is an output.
            if unsafe { place(column).read() }.is_bounded() {
                column = column.wrapping_add(1);
                continue;
            }
            let width = if side_by_side { columns.len.wrapping_sub(column).min(LANES) } else { 1 };
            elements.first = columns.moved(row, column)[0];
            let mut tally = S::EMPTY;
            // SAFETY: these are the elements of `width` outputs, which are adjacent if several.
            unsafe { fill::<T, S>(&mut tally, &mut elements, (!dealt).then_some(width)) };
            for lane in 0..width {
                elements.first = columns.moved(row, column)[0];
                // SAFETY: `width` was chosen so that this is an output too.
                let result = unsafe { &mut *place(column) };
                if !result.is_bounded() {
                    *result = mend(&tally, lane, &mut elements, *result);
                }
                column = column.wrapping_add(1);
            }
        }
    });
}

/// With a `width`, gives a lane to each of so many outputs. With none, deals the elements of one
/// out to all the lanes, and then merges those.
///
/// # Safety
/// The elements must be readable `T`s, and so must the `width` adjacent ones that start at each.
#[inline(never)]
unsafe fn fill<T: Element, S: Tally<T::Real>>(
    tally: &mut S,
    elements: &mut Elements<'_>,
    width: Option<usize>,
) {
    if const { !HOSTED && !S::ORDERED } {
        let skips = elements.skips;
        // Bare metal takes one output at a time. Unrolled, this would have a large frame.
        return elements.each(|at| {
            // SAFETY: the caller vouches for the elements.
            let element = unsafe { T::Real::load_lanes(Scalar, at.cast::<T>()) };
            tally.take(Scalar, 0, element, skips);
            simd::rolled();
        });
    }
    let job = Job::<T, S> { tally, elements, width, element: PhantomData };
    // SAFETY: passed on from the caller.
    unsafe { if HOSTED { simd::dispatch(job) } else { job.scalar() } }
    if width.is_none() {
        tally.merge();
    }
}

/// Running it needs what [`fill`] does.
struct Job<'a, 'b, T, S> {
    tally: &'a mut S,
    elements: &'a mut Elements<'b>,
    width: Option<usize>,
    element: PhantomData<T>,
}

impl<T: Element, S: Tally<T::Real>> Kernel for Job<'_, '_, T, S> {
    #[inline(always)]
    unsafe fn scalar(self) {
        // SAFETY: passed on from the caller.
        unsafe { self.take_all::<T::Real>(Scalar) }
    }

    #[inline(always)]
    unsafe fn vector<Isa: Simd>(self, isa: Isa) {
        isa.enter(
            #[inline(always)]
            // SAFETY: passed on from the caller.
            move || unsafe { self.take_all::<<T::Real as Ieee>::Reals<Isa>>(isa) },
        );
    }
}

impl<T: Element, S: Tally<T::Real>> Job<'_, '_, T, S> {
    /// # Safety
    /// As for [`fill`].
    #[inline(always)]
    unsafe fn take_all<V: Vector<Lane = T::Real> + Real>(self, token: V::Token) {
        let Self { tally, elements, width, .. } = self;
        let (run, skips, size) = (elements.run, elements.skips, size_of::<T>().cast_signed());
        // A row has an element for each lane: `steps` of the run, or one of each output.
        let (steps, spacing) = if width.is_some() { (1, size) } else { (LANES, run.step[0]) };
        let vectors = V::LANES > 1 && spacing == size && width.is_none_or(|width| width == LANES);
        let (mut start, mut done, mut unsettled) = ([elements.first; 2], 0, 0usize);
        loop {
            let at = |step: usize, lane: usize| {
                let row = run.moved(start, step)[0];
                row.wrapping_offset(spacing.wrapping_mul(lane.cast_signed())).cast::<T>()
            };
            let left = run.len.wrapping_sub(done);
            let rows = if vectors { (left / steps).min(UNSETTLED / 2) } else { 0 };
            if rows > 0 {
                // A copy can stay in registers.
                let mut own = *tally;
                for row in 0..rows {
                    for lane in (0..LANES / V::LANES).map(|vector| vector * V::LANES) {
                        // SAFETY: this is a part of a whole row, whose elements are adjacent.
                        let vector = unsafe { V::load_lanes(token, at(done + row * steps, lane)) };
                        own.take(token, lane, vector, skips);
                    }
                }
                *tally = own;
            } else {
                for lane in 0..width.unwrap_or(left.min(LANES)) {
                    // SAFETY: this is a step that is left, or one of the `width` elements at one.
                    let element = unsafe { T::Real::load_lanes(Scalar, at(done, lane)) };
                    tally.take(Scalar, lane, element, skips);
                }
            }
            done = done.wrapping_add(rows.max(1).wrapping_mul(steps));
            unsettled = unsettled.wrapping_add(rows.max(1));
            if done >= run.len {
                done = 0;
                if !nest::advance(elements.outer, &mut start) {
                    return tally.settle();
                }
            }
            if unsettled >= UNSETTLED / 2 {
                unsettled = 0;
                tally.settle();
                let nans = tally.values().iter().map(|&value| unflushed(value).is_unordered());
                if width.map_or_else(
                    || nans.clone().any(|nan| nan),
                    |width| nans.clone().take(width).all(|nan| nan),
                ) {
                    return rewind(elements.outer);
                }
            }
        }
    }
}
