//! Sharing out the rows of a program.

use alloc::vec::Vec;

use rayon::iter::{IndexedParallelIterator, IntoParallelRefMutIterator, ParallelIterator};
use smallvec::SmallVec;

use crate::layout::Rank;
use crate::program::call::{Call, scratch_len};
use crate::program::compile::in_place::Held;
use crate::program::exec::Frame;
use crate::program::input::Address;
use crate::program::{Capacity, Float, Input, OutputElement, Program};
use crate::std_ext::program::owned::room_for;
use crate::{Destination, Error, ViewMutOf};

impl<T: Float, C: Capacity> Program<T, C> {
    /// [`run`](Self::run) on the current rayon pool, with the same bits and with scratch of its own.
    ///
    /// The threads share out the rows of the result. What all rows need, such as a sum of the whole input,
    /// is made first on the calling thread.
    ///
    /// # Errors
    /// Those of `run` for `inputs` and `dst`, and [`Error::AllocationFailed`].
    pub fn par_run<U: OutputElement<T>>(
        &self,
        inputs: &[impl Input<T>],
        dst: &mut (impl Destination<U> + ?Sized),
    ) -> Result<(), Error> {
        // SAFETY: `share_rows` makes each row once.
        unsafe {
            self.run_sharing(&Call::new(inputs, dst), Some(&|frame, rows| share_rows(frame, rows)))
        }
    }

    /// [`par_run`](Self::par_run), [in place](Self::run_in_place).
    ///
    /// # Errors
    /// Those of `par_run`.
    pub fn par_run_in_place<U: OutputElement<T>, R: Rank>(
        &self,
        x: &mut ViewMutOf<'_, U, R>,
        others: &[&dyn Input<T>],
    ) -> Result<(), Error> {
        // SAFETY: as above.
        unsafe {
            self.run_sharing(
                &Call::in_place(x, others),
                Some(&|frame, rows| share_rows(frame, rows)),
            )
        }
    }
}

/// A frame whose inputs are looked up in a list of addresses, and so by no code of the caller's.
struct Shared<'a, T, C: Capacity>(Frame<'a, T, C>);

// SAFETY: the arrays are numbers. No thread writes the plan, the list or the shared room, but for its own
// rows of the results that are held there. Each writes a room of its own, and its own rows of the destination.
// Where the destination is also read, as an input or as a lodged value, `Held::of` and `lodge` have made sure
// that each row reads only itself.
unsafe impl<T, C: Capacity> Sync for Shared<'_, T, C> {}

/// # Safety
/// The frame contract, and the steps that run once have been made. The output has so many `rows`.
unsafe fn share_rows<T: Float, C: Capacity>(
    frame: &Frame<'_, T, C>,
    rows: usize,
) -> Result<(), Error> {
    let plan = frame.plan;
    let steps = plan.values().filter(|(_, step)| step.is_step() && step.sliced);
    let visited =
        steps.fold(0usize, |sum, (_, step)| sum.saturating_add(plan.domain(step).count()));
    let parts = super::parts(visited.saturating_mul(size_of::<T>())).min(rows);
    // Only the pages that sliced steps use are touched.
    let len = scratch_len::<T, C>(plan, frame.held.filter(|&held| held == Held::Slab));
    let rooms = (parts > 1)
        .then(|| (0..parts).map(|_| room_for::<T>(len).ok()).collect::<Option<Vec<_>>>());
    // It is too late to fail for want of memory, since the destination may hold a lodged value.
    let Some(mut rooms) = rooms.flatten() else {
        // SAFETY: passed on from the caller.
        return unsafe { frame.make_rows(0..rows) };
    };
    let addresses: SmallVec<[Address; 8]> = (0..plan.core.inputs.len()).map(frame.inputs).collect();
    let shared = &Shared(Frame { inputs: &|index| addresses[index], ..*frame });
    let start = |part: usize| (rows as u128 * part as u128 / parts as u128) as usize;
    rooms.par_iter_mut().enumerate().try_for_each(|(part, room)| {
        let shared: &Shared<'_, T, C> = shared;
        let own = shared.0.plan.core.room.start(room.as_mut_ptr().cast());
        // SAFETY: passed on from the caller. The parts share out the rows, and each has its own room.
        unsafe { Frame { own, ..shared.0 }.make_rows(start(part)..start(part + 1)) }
    })
}
