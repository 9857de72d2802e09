//! The reductions that give a position, and their options.

use super::executor::Executor;
use super::names::{ArgMax, ArgMin};
use super::options::{IndexAs, Last, Search, SkipNan};
use super::reduction::{Passes, Reduction, update_outputs};
use crate::Error;
use crate::element::{Element, Number, Skipping};
use crate::nest::{self, Pointers};
use crate::reduce::drive::plan::{Kind, Plan, rewind};
use crate::reduce::kernel::search::{IndexType, Position};

macro_rules! searches {
    ($([$($generics:tt)*] $op:ty: $search:ty, $index:ty;)*) => {$(
        impl<T: Element, $($generics)*> Reduction<T> for $op {
            type Output = $index;
        }

        impl<T: Element, $($generics)*> Passes<T> for $op {
            const KIND: Kind = Kind::Position;
            const LAST_POSITION: usize = <$index as Position>::MOST;

            #[inline(always)]
            unsafe fn check(plan: &mut Plan<'_>) -> Result<(), Error> {
                // SAFETY: passed on from the caller; a plan for positions has elements.
                if const { <$search>::SKIPS && T::Wide::IS_FLOAT } && unsafe { lacks_numbers::<T>(plan) } {
                    return Err(Error::AllNan { count: plan.count });
                }
                Ok(())
            }

            #[inline(always)]
            unsafe fn passes(self, plan: &mut Plan<'_>, on: Executor) {
                // SAFETY: passed on from the caller.
                unsafe { find::<T, $search, $index>(plan, on) }
            }
        }
    )*};
}

searches! {
    [] ArgMin: Self, usize;
    [] ArgMax: Self, usize;
    [Op: Search] Last<Op>: Self, usize;
    [Op: Search] SkipNan<Op>: Self, usize;
    [Op: Search, I: IndexType] IndexAs<Op, I>: Op, I;
}

/// # Safety
/// As for [`Passes::make_passes`], with outputs of `I`.
#[inline(always)]
unsafe fn find<T: Element, Op: Search, I: IndexType>(plan: &mut Plan<'_>, on: Executor) {
    let last = plan.count.wrapping_sub(1);
    if Op::LAST {
        plan.count_positions_backwards();
    }
    // SAFETY: passed on from the caller. The outputs are read only after the search has written them.
    unsafe {
        if const { Op::SKIPS && T::Wide::IS_FLOAT } {
            on.search::<T, Skipping<Op::Join>, I>(plan);
            step_off_nans::<T, I>(plan);
        } else {
            on.search::<T, Op::Join, I>(plan);
        }
        if Op::LAST {
            update_outputs(plan, |index: I| I::from_position(last.wrapping_sub(index.position())));
        }
    }
}

/// Whether some output has nothing but NaN. Most are cleared by their first element.
///
/// # Safety
/// The reduction contract, for elements of `T` and a count above 0.
#[inline(never)]
unsafe fn lacks_numbers<T: Element>(plan: &mut Plan<'_>) -> bool {
    let Plan { run, ref mut outer, .. } = *plan;
    let (columns, kept) = nest::split_inner(plan.kept);
    // SAFETY: it is given only elements.
    let is_nan = |[src, _]: Pointers<2>| unsafe { src.cast::<T>().read() }.to_wide().is_unordered();
    let mut all_nan = |mut start: Pointers<2>| {
        while (0..run.len).all(|step| is_nan(run.moved(start, step))) {
            if !nest::advance(outer, &mut start) {
                return true;
            }
        }
        rewind(outer);
        false
    };
    let mut lacks = false;
    nest::each(kept, plan.first, |row| {
        let mut firsts = (0..columns.len).map(|column| columns.moved(row, column));
        lacks = lacks || firsts.any(|first| is_nan(first) && all_nan(first));
    });
    lacks
}

/// A skipped NaN ties with the infinity that loses to every number, so it can win at position 0.
/// Those outputs move on to the first element that is not NaN.
///
/// # Safety
/// As for [`Executor::search`], with the outputs written.
unsafe fn step_off_nans<T: Element, I: IndexType>(plan: &mut Plan<'_>) {
    let Plan { run, ref mut outer, origin, .. } = *plan;
    // SAFETY: it is given only elements.
    let is_nan = |[src, _]: Pointers<2>| unsafe { src.cast::<T>().read() }.to_wide().is_unordered();
    nest::each(plan.kept, plan.first, |[src, dst]| {
        let backwards = outer.iter().filter(|level| level.step[1] < 0);
        let at_zero =
            backwards.fold([src, origin], |at, level| level.moved(at, level.len.wrapping_sub(1)));
        // SAFETY: this is an output, and it has been written.
        if unsafe { dst.cast::<I>().read() }.position() != 0 || !is_nan(at_zero) {
            return;
        }
        let mut first = None;
        nest::each(outer, [src, origin], |start| {
            let found = (0..run.len).map(|step| run.moved(start, step)).find(|&at| !is_nan(at));
            first = found.map(|[_, position]| position.addr()).into_iter().chain(first).min();
        });
        // SAFETY: this is an output.
        unsafe { I::write(dst, first.unwrap_or(0)) };
    });
}
