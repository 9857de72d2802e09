//! Who makes a reduction's passes.

use crate::element::{Element, Monoid};
use crate::reduce::drive;
use crate::reduce::drive::plan::Plan;
use crate::reduce::drive::table::Pass;
use crate::reduce::kernel::fold::{self, Finish, Fold};
use crate::reduce::kernel::search::{self, IndexType};
use crate::simd::HOSTED;

/// Does what [`make_pass`](drive::make_pass) does, in so many parts.
pub type Share = unsafe fn(Pass<'_>, &mut Plan<'_>, usize);

/// Makes passes over a plan's elements. Each writes every output, may reorder `kept`, and sets
/// `doubtful` if the plan has elements and a [checked](Finish::CHECKED) output is not finite.
///
/// It is a value and not a type, so that threads cost a reduction no code of its own. Bare metal
/// always uses the calling thread.
#[derive(Clone, Copy)]
pub struct Executor {
    share: Option<(Share, usize)>,
    /// Whether the plan is one [for a vector](Plan::vector). It must be a constant, or both kinds of code are linked.
    vector: bool,
}

impl Executor {
    /// The calling thread.
    pub const SERIAL: Self = Self { share: None, vector: false };

    /// The calling thread on bare metal, with no code for other layouts than a vector.
    ///
    /// # Safety
    /// It is used only with a plan [for a vector](Plan::vector).
    #[inline(always)]
    pub unsafe fn for_vector() -> Self {
        Self { share: None, vector: true }
    }

    /// The same for any plan, as a constant on bare metal. A function that is not inlined starts with this.
    #[inline(always)]
    pub fn general(self) -> Self {
        if HOSTED { self } else { Self::SERIAL }
    }

    /// Has `share` make each pass in so many `parts`.
    ///
    /// # Safety
    /// Every plan that it is used with must meet what `share` asks beyond [`make_pass`](drive::make_pass).
    #[cfg(feature = "rayon")]
    pub unsafe fn shared(share: Share, parts: usize) -> Self {
        Self { share: Some((share, parts)), vector: false }
    }

    /// Whether other threads take part.
    #[inline(always)]
    pub fn is_shared(self) -> bool {
        HOSTED && self.share.is_some()
    }

    /// # Safety
    /// The reduction contract, for the fold's elements and the outputs of `finish`. Each output must
    /// start with its prior, and with its centre if the fold is centred. A fold
    /// [about the first element](Fold::ABOUT_FIRST) needs the plan that it states.
    #[inline(always)]
    pub unsafe fn fold<F: Fold<P>, const P: usize>(
        self,
        finish: impl Finish<P>,
        plan: &mut Plan<'_>,
    ) {
        // SAFETY: passed on from the caller.
        unsafe {
            if const { HOSTED } {
                self.make_pass(fold::pass::<F, _, P>(&finish), plan);
            } else if self.vector {
                fold::walk_directly::<F, _, P, true>(finish, plan);
            } else {
                fold::walk_directly::<F, _, P, false>(finish, plan);
            }
        }
    }

    /// Finds the positions of extremes.
    ///
    /// # Safety
    /// The reduction contract, for elements of `T`, outputs of `I`, and a plan for positions.
    #[inline(always)]
    pub unsafe fn search<T: Element, M: Monoid, I: IndexType>(self, plan: &mut Plan<'_>) {
        // SAFETY: passed on from the caller; a plan for positions has elements.
        unsafe {
            if const { HOSTED } {
                self.make_pass(search::pass::<T, M, I>(), plan);
            } else if self.vector && plan.run.step[0] > 0 {
                search::walk_vector::<T, M, I>(plan);
            } else {
                search::walk_directly::<T, M, I>(plan);
            }
        }
    }

    /// # Safety
    /// As for [`make_pass`](drive::make_pass).
    #[inline(always)]
    unsafe fn make_pass(self, pass: Pass<'_>, plan: &mut Plan<'_>) {
        // SAFETY: passed on from the caller, and from whoever made this executor.
        unsafe {
            match self.share {
                Some((share, parts)) => share(pass, plan, parts),
                None => drive::make_pass(pass, plan),
            }
        }
    }
}
