//! What it takes to be a reduction.

use super::executor::Executor;
use crate::Error;
use crate::nest;
use crate::reduce::drive::plan::{Kind, Plan};

/// A way to reduce elements of type `T`. This trait is sealed.
///
/// ```
/// use stridekit::reduce::{ArgMin, Mean, Reduction};
/// use stridekit::{Error, View};
///
/// fn of_first_row<Op: Reduction<u8>>(image: View<u8, 2>, op: Op) -> Result<Op::Output, Error> {
///     image.index_axis(0, 0)?.reduce(op)
/// }
///
/// let image = View::new(&[8, 2, 0, 0], [2, 2])?;
/// assert_eq!((of_first_row(image, Mean)?, of_first_row(image, ArgMin)?), (5.0, 1));
/// # Ok::<(), Error>(())
/// ```
#[expect(private_bounds, reason = "so that only this crate can call its methods")]
pub trait Reduction<T>: Passes<T> + Copy + Send + Sync {
    /// The type of each result.
    type Output: Copy + Send;
}

/// The private half of [`Reduction`].
pub(crate) trait Passes<T>: Sized {
    const KIND: Kind;
    /// The highest position that an output can hold.
    const LAST_POSITION: usize = usize::MAX;

    /// Refuses elements that have no result. It writes nothing.
    ///
    /// # Safety
    /// As for `passes`.
    #[inline(always)]
    unsafe fn check(_: &mut Plan<'_>) -> Result<(), Error> {
        Ok(())
    }

    /// # Safety
    /// The reduction contract, for elements of `T` and outputs of `Reduction::Output`. The plan
    /// was made for `KIND`, and has no position past `LAST_POSITION`.
    unsafe fn passes(self, plan: &mut Plan<'_>, on: Executor);

    /// The [`passes`](Self::passes), which are always inlined, in one copy for every rank and layout.
    ///
    /// # Safety
    /// As for those.
    #[inline(never)]
    unsafe fn make_passes(self, plan: &mut Plan<'_>, on: Executor) {
        // SAFETY: passed on from the caller.
        unsafe { self.passes(plan, on.general()) }
    }
}

/// Replaces each output with `change` of it.
///
/// # Safety
/// The outputs must be initialised `N`s.
#[inline(never)] // Its frame would lie under the kernels'.
pub unsafe fn update_outputs<N: Copy>(plan: &mut Plan<'_>, change: impl Fn(N) -> N) {
    let (row, kept) = nest::split_inner(plan.kept);
    nest::each(kept, plan.first, |first| {
        for index in 0..row.len {
            let place = row.moved(first, index)[1].cast::<N>();
            // SAFETY: `kept` reaches the outputs.
            unsafe { *place = change(*place) };
        }
    });
}

/// Implements [`Reduction`] for every element type, as `Op => Output, Kind, |op, plan, on| passes`.
///
/// After `skipping`, the passes are for floats and follow the reduction that integers get instead.
/// After `bool`, they are for bytes.
///
/// The passes run in an `unsafe` block under the contract of [`Passes::make_passes`]. So each must write the
/// output type that is named beside it, and may read the outputs only after one has written them.
macro_rules! reductions {
    (skipping $($op:ty => $output:ty, $kind:ident, |$this:tt, $plan:ident, $on:ident| $plain:expr, $passes:expr;)*) => {
        reductions! {$(
            $op => $output, $kind, |$this, $plan, $on| if const { T::Wide::IS_FLOAT } {
                $passes
            } else {
                $crate::reduce::ops::reduction::Passes::<T>::make_passes($plain, $plan, $on)
            };
        )*}
    };
    (bool $($op:ty => $kind:ident, |$this:tt, $plan:ident, $on:ident| $passes:expr;)*) => {$(
        reductions!(@ [] bool, $op, bool, $kind, $this, $plan, $on, $passes);
    )*};
    (@ [$($generics:tt)*] $element:ty, $op:ty, $output:ty, $kind:ident, $this:tt, $plan:ident, $on:ident, $passes:expr) => {
        impl<$($generics)*> $crate::reduce::ops::reduction::Reduction<$element> for $op {
            type Output = $output;
        }

        impl<$($generics)*> $crate::reduce::ops::reduction::Passes<$element> for $op {
            const KIND: $crate::reduce::drive::plan::Kind = $crate::reduce::drive::plan::Kind::$kind;

            #[inline(always)]
            unsafe fn passes(
                self,
                $plan: &mut $crate::reduce::drive::plan::Plan<'_>,
                $on: $crate::reduce::ops::executor::Executor,
            ) {
                let $this = self;
                // SAFETY: passed on from the caller, under the rules in this macro's documentation.
                unsafe { $passes }
            }
        }
    };
    ($($op:ty => $output:ty, $kind:ident, |$this:tt, $plan:ident, $on:ident| $passes:expr;)*) => {$(
        reductions!(@ [T: Element] T, $op, $output, $kind, $this, $plan, $on, $passes);
    )*};
}
pub(super) use reductions;
