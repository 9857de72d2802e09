//! What it takes to be a reduction, and who runs its passes.

use super::fold::Fold;
use super::index::IndexType;
use super::plan::{Kind, Plan};
use super::{arg, folding};
use crate::Error;
use crate::element::{Element, Monoid};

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
pub trait Reduction<T>: Run<T> + Copy + Send + Sync {
    /// The type of each result.
    type Output: Copy + Send;
}

/// The private half of [`Reduction`].
pub(crate) trait Run<T> {
    const KIND: Kind;
    /// The highest position that an output can hold.
    const LAST_POSITION: usize = usize::MAX;

    /// Refuses elements that have no result. It writes nothing.
    ///
    /// # Safety
    /// As for `run`.
    #[inline(always)]
    unsafe fn check(_: &mut Plan<'_>) -> Result<(), Error> {
        Ok(())
    }

    /// # Safety
    /// The reduction contract, for elements of `T` and outputs of `Reduction::Output`. The plan
    /// was made for `KIND`, and has no position past `LAST_POSITION`.
    unsafe fn run(self, plan: &mut Plan<'_>, on: impl Executor);
}

/// Runs one pass over a plan's elements, and writes every output. It may reorder `kept`, and sets
/// `doubtful` if the plan has elements and an output of a [checked](Fold::CHECKED) fold is not finite.
pub(crate) trait Executor: Copy {
    /// # Safety
    /// The reduction contract, for elements of `T` and outputs of `F::Output`. If the fold is
    /// centred, each output must start with its centre.
    unsafe fn fold<T: Element, F: Fold<T, P>, const P: usize>(self, fold: F, plan: &mut Plan<'_>);

    /// Finds the positions of extremes.
    ///
    /// # Safety
    /// The reduction contract, for elements of `T`, outputs of `I` and [`Kind::Position`].
    unsafe fn search<T: Element, M: Monoid, I: IndexType>(self, plan: &mut Plan<'_>);
}

/// The calling thread.
#[derive(Clone, Copy)]
pub struct Serial;

impl Executor for Serial {
    #[inline(always)]
    unsafe fn fold<T: Element, F: Fold<T, P>, const P: usize>(self, fold: F, plan: &mut Plan<'_>) {
        // SAFETY: passed on from the caller.
        unsafe { folding::run(fold, plan) }
    }

    #[inline(always)]
    unsafe fn search<T: Element, M: Monoid, I: IndexType>(self, plan: &mut Plan<'_>) {
        // SAFETY: passed on from the caller; a plan for positions has elements.
        unsafe { arg::run::<T, M, I>(plan) }
    }
}

/// Implements [`Reduction`] for every element type, as `Op => Output, Kind, |op, plan, on| passes`.
///
/// After `skipping`, the passes are for floats and follow the reduction that integers get instead.
/// After `bool`, each line gives a fold of bytes.
///
/// The passes run in an `unsafe` block under the contract of [`Run::run`]. So each must write the
/// output type that is named beside it, and may read the outputs only after one has written them.
macro_rules! reductions {
    (skipping $($op:ty => $output:ty, $kind:ident, |$this:tt, $plan:ident, $on:ident| $plain:expr, $passes:expr;)*) => {
        reductions! {$(
            $op => $output, $kind, |$this, $plan, $on| if const { T::Wide::IS_FLOAT } {
                $passes
            } else {
                $crate::reduce::run::Run::<T>::run($plain, $plan, $on)
            };
        )*}
    };
    (bool $($op:ty => $kind:ident, |$this:tt| $fold:expr;)*) => {$(
        reductions!(@ [] bool, $op, bool, $kind, $this, plan, on, on.fold($fold, plan));
    )*};
    (@ [$($generics:tt)*] $element:ty, $op:ty, $output:ty, $kind:ident, $this:tt, $plan:ident, $on:ident, $passes:expr) => {
        impl<$($generics)*> $crate::reduce::Reduction<$element> for $op {
            type Output = $output;
        }

        impl<$($generics)*> $crate::reduce::run::Run<$element> for $op {
            const KIND: $crate::reduce::plan::Kind = $crate::reduce::plan::Kind::$kind;

            #[inline(never)] // One copy serves every rank.
            unsafe fn run(self, $plan: &mut $crate::reduce::plan::Plan<'_>, $on: impl Executor) {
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
