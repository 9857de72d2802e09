//! Reductions over any set of axes.
//!
//! Pass one of the types here to [`reduce`](ViewOf::reduce) or [`reduce_into`](ViewOf::reduce_into).
//! An extreme has the element's type, a position is a `usize`, and the others are an
//! [`Element::Sum`](crate::Element::Sum) or an [`Element::Real`](crate::Element::Real). Over no elements,
//! extremes and positions are an error. `docs/reductions.md`, in the package, has the full tables.
//!
//! [`SkipNan`], [`Last`], [`Initial`] and [`IndexAs`] wrap these to change them.
//!
//! # Range
//!
//! If the elements are finite and the exact result fits its type, a reduction gives it within the
//! error that it states. Nothing that overflows or vanishes on the way shows. The rare output where
//! that happens is read again and scaled, which is slower.
//!
//! # Same bits
//!
//! Within one release, the same values in the same source layout give the same bits on every
//! target and instruction set, at any address, on any number of threads and into any destination;
//! any NaN counts as the same as any other. The order of operations is otherwise unspecified, so
//! float results may differ in their last bits between layouts, and between releases.

// Each imports only from those above it.
pub(crate) mod order;

pub(crate) mod drive;

mod kernel;
mod ratio;
mod redo;

mod moments;

mod ops;

use core::mem::{MaybeUninit, needs_drop};

pub(crate) use drive::plan::{Kind, Plan};
pub(crate) use kernel::scan::outranks;
pub use kernel::search::IndexType;
pub use moments::{Running, Summary};
pub(crate) use ops::executor::Executor;
pub use ops::names::{
    All, Any, ArgMax, ArgMin, ArgMinMax, ExactSumSquares, L1, L2, LogSumExp, Max, Mean,
    MeanSquares, Min, MinMax, Prod, RoundedMean, Stats, Std, Sum, SumSquares, Var,
};
pub use ops::options::{IndexAs, Initial, Last, SkipNan};
pub use ops::reduction::Reduction;
pub(crate) use ops::summation::Summation;
pub(crate) use redo::tally::Walk;

use crate::Error;
use crate::layout::{Dims, Rank};
use crate::nest::Loop;
use crate::simd::CACHED;
use crate::view::{Destination, Target, ViewOf};

impl<T, R: Rank> ViewOf<'_, T, R> {
    /// Reduces all the elements to one value.
    ///
    /// # Errors
    /// [`Error::EmptyAxis`] if there are none and `op` needs one, [`Error::IndexOverflow`] if
    /// there are more than an [`IndexAs`] can count, [`Error::TooManyElements`] if there are more
    /// than [`ExactSumSquares`] can hold, and [`Error::AllNan`] if [`SkipNan`] leaves a search nothing
    /// to choose from.
    ///
    /// # Examples
    /// ```
    /// use stridekit::View;
    /// use stridekit::reduce::{ArgMax, Mean, Sum};
    ///
    /// let view = View::new(&[200u8, 100, 250, 50], [2, 2])?;
    /// assert_eq!(view.reduce(Sum)?, 600u64);
    /// assert_eq!(view.reduce(Mean)?, 150f32);
    /// assert_eq!(view.reduce(ArgMax)?, 2);
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    #[inline(always)]
    pub fn reduce<Op: Reduction<T>>(&self, op: Op) -> Result<Op::Output, Error> {
        // Where the compiler can see that this holds, firmware links nothing for other layouts.
        let dims = self.dims();
        if const { !CACHED } && dims.is_row_major(size_of::<T>()) {
            if let Some(axis) = dims.empty_axis().filter(|_| Op::KIND != Kind::Total) {
                return Err(Error::EmptyAxis { axis });
            }
            // SAFETY: the view's elements are adjacent, and there are some if `op` needs any.
            return unsafe { reduce_vector(self.as_ptr(), dims.count(), dims.rank() != 0, op) };
        }
        self.reduce_strided(op)
    }

    #[inline]
    fn reduce_strided<Op: Reduction<T>>(&self, op: Op) -> Result<Op::Output, Error> {
        let mut result = MaybeUninit::uninit();
        // SAFETY: `result` is a place for the one output, and after `Ok` that has been written.
        unsafe {
            self.reduce_to(
                Target::flat(core::slice::from_mut(&mut result)),
                op,
                None,
                |op, plan| op.make_passes(plan, Executor::SERIAL),
            )?;
            Ok(result.assume_init())
        }
    }

    /// Reduces along `axes`, and writes one result for each position of the other axes.
    ///
    /// `axes` is a set: its order does not matter, a repeat is an error, and with none each element
    /// is reduced by itself. A [`ViewMut`](crate::ViewMut) destination either drops the reduced
    /// axes or has length 1 there.
    ///
    /// # Errors
    /// - [`Error::AxisOutOfRange`] or [`Error::RepeatedAxis`], for `axes`.
    /// - [`Error::RankMismatch`], [`Error::ShapeMismatch`] or [`Error::LengthMismatch`], for `dst`.
    /// - Those of [`reduce`](Self::reduce), for the elements of one result.
    ///
    /// # Examples
    /// ```
    /// use stridekit::reduce::{Min, Sum};
    /// use stridekit::{View, ViewMut};
    ///
    /// let view = View::new(&[3.0, 1.0, 4.0, 1.5, 5.0, 9.0], [2, 3])?;
    /// let mut row_mins = [0f32; 2];
    /// view.reduce_into(&mut row_mins, Min, &[1])?;
    /// assert_eq!(row_mins, [1.0, 1.5]);
    ///
    /// let mut column_sums = [0f32; 3];
    /// view.reduce_into(&mut ViewMut::new(&mut column_sums, [1, 3])?, Sum, &[0])?;
    /// assert_eq!(column_sums, [4.5, 6.0, 13.0]);
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    #[inline]
    pub fn reduce_into<Op: Reduction<T>>(
        &self,
        dst: &mut (impl Destination<Op::Output> + ?Sized),
        op: Op,
        axes: &[usize],
    ) -> Result<(), Error> {
        // SAFETY: a destination's elements are `Op::Output`s.
        unsafe {
            self.reduce_to(dst.target(), op, Some(axes), |op, plan| {
                op.make_passes(plan, Executor::SERIAL)
            })
        }
    }

    /// # Safety
    /// `dst`'s elements must be places for an `Op::Output`. With no `axes` there is exactly one.
    /// `make_passes` must ask no more than the reduction's own does, and write every output.
    #[inline]
    pub(crate) unsafe fn reduce_to<Op: Reduction<T>>(
        &self,
        dst: Target<'_>,
        op: Op,
        axes: Option<&[usize]>,
        make_passes: impl Fn(Op, &mut Plan<'_>),
    ) -> Result<(), Error> {
        let source =
            Source { first: self.as_ptr().cast(), size: size_of::<T>(), dims: self.dims() };
        let mut body = |plan: &mut Plan<'_>| {
            // SAFETY: `rebuild` has checked that the plan reaches this view's elements and each of
            // `dst`'s, whose exclusive borrow keeps the two apart.
            unsafe { check::<T, Op>(plan) }?;
            make_passes(op, plan);
            Ok(())
        };
        if const { needs_drop::<R::Store<Loop<2>>>() } {
            // Loops that may be on the heap take much code, so one copy serves every reduction.
            source.with_shared_plan::<R>(&dst, axes, Op::KIND, &mut body)
        } else {
            source.with_plan::<R>(&dst, axes, Op::KIND, &mut body)
        }
    }
}

/// # Safety
/// The reduction contract, for elements of `T` and outputs of `Op`'s, with a plan of its kind.
#[inline(always)]
unsafe fn check<T, Op: Reduction<T>>(plan: &mut Plan<'_>) -> Result<(), Error> {
    if plan.count.saturating_sub(1) > Op::LAST_POSITION {
        return Err(Error::IndexOverflow { count: plan.count, max: Op::LAST_POSITION });
    }
    // SAFETY: passed on from the caller.
    unsafe { Op::check(plan) }
}

/// # Safety
/// `count` adjacent elements must be readable at `first`, and at least one unless `op` is a total.
#[inline]
unsafe fn reduce_vector<T, Op: Reduction<T>>(
    first: *const T,
    count: usize,
    reduces: bool,
    op: Op,
) -> Result<Op::Output, Error> {
    let mut result = MaybeUninit::<Op::Output>::uninit();
    let first = [first.cast_mut().cast(), result.as_mut_ptr().cast()];
    let plan = &mut Plan::vector(first, size_of::<T>(), count, reduces);
    // SAFETY: the plan reaches those elements and `result`, which the passes write.
    unsafe {
        check::<T, Op>(plan)?;
        op.passes(plan, Executor::for_vector());
        Ok(result.assume_init())
    }
}

/// A view of any type.
#[derive(Clone, Copy)]
struct Source<'a> {
    first: *const u8,
    size: usize,
    dims: Dims<'a>,
}

impl Source<'_> {
    /// Validates a reduction, and calls `body` with its plan if there are any outputs.
    #[inline(always)]
    fn with_plan<R: Rank>(
        self,
        dst: &Target<'_>,
        axes: Option<&[usize]>,
        kind: Kind,
        body: impl FnOnce(&mut Plan<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut nest = R::store(self.dims.rank(), Loop::ONCE);
        let mut plan = Plan::single([self.first.cast_mut(), dst.first], self.size);
        if plan.rebuild(nest.as_mut(), &dst.layout, self.dims, axes, kind)? != 0 {
            body(&mut plan)
        } else {
            Ok(())
        }
    }

    #[inline(never)]
    fn with_shared_plan<R: Rank>(
        self,
        dst: &Target<'_>,
        axes: Option<&[usize]>,
        kind: Kind,
        body: &mut dyn FnMut(&mut Plan<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.with_plan::<R>(dst, axes, kind, body)
    }
}
