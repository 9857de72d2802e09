//! Running a plan on the kernel that its route names.

use core::marker::PhantomData;

use super::brief::{self, Brief};
use super::plan::Plan;
use super::route::{Needs, Route};
use crate::element::{Element, Native, Registers, Scalar, Vector};
use crate::simd::{self, HAS_VECTORS, HOSTED, Kernel, Simd};

/// A reduction of `T`s with a kernel for each route.
///
/// Every `unsafe` method needs the reduction contract with a count above 0, and a plan that has
/// been given that method's route.
pub(crate) trait Kernels<T>: Brief<T> {
    /// What the kernels need, for vectors of `lanes`.
    fn needs(plan: &Plan<'_>, lanes: usize) -> Needs;

    unsafe fn along<S: Registers>(self, isa: S, plan: &mut Plan<'_>);

    /// Returns `false`, with nothing written, if the scratch is too small for any strip.
    unsafe fn across<S: Registers>(self, isa: S, plan: &mut Plan<'_>, lanes: usize) -> bool;

    /// This one takes any plan.
    unsafe fn single(self, plan: &mut Plan<'_>);
}

/// Writes every output of `plan`.
///
/// # Safety
/// The reduction contract, with a count above 0.
#[inline]
pub unsafe fn run<T: Element>(kernels: impl Kernels<T>, plan: &mut Plan<'_>) {
    // SAFETY: passed on from the caller.
    unsafe { simd::dispatch(Job { kernels, plan, element: PhantomData }) }
}

/// Running it needs what [`run`] does.
struct Job<'a, 'b, T, K> {
    kernels: K,
    plan: &'a mut Plan<'b>,
    element: PhantomData<T>,
}

impl<T: Element, K: Kernels<T>> Job<'_, '_, T, K> {
    /// # Safety
    /// As for [`run`].
    #[inline(always)]
    unsafe fn run<S: Registers, Narrow: Registers>(self, wide: S, narrow: Narrow) {
        let Self { kernels, plan, .. } = self;
        let lanes = <K::Lane as Native>::In::<S>::LANES;
        let mut needs = K::needs(plan, lanes);
        needs.brief &= S::FAVOURED;
        // SAFETY: the caller vouches for the plan, and the route for what each kernel asks besides.
        unsafe {
            let done = match needs.route(plan) {
                Route::Along => return kernels.along(wide, plan),
                Route::Brief if const { HOSTED && S::FAVOURED } => {
                    return brief::run((wide, narrow), kernels, plan);
                }
                Route::Across { lanes } if HOSTED => kernels.across(wide, plan, lanes),
                _ => false,
            };
            if !done {
                kernels.single(plan);
            }
        }
    }
}

impl<T: Element, K: Kernels<T>> Kernel for Job<'_, '_, T, K> {
    #[inline]
    unsafe fn scalar(self) {
        // SAFETY: passed on from the caller.
        unsafe {
            if HAS_VECTORS {
                // Only a test gets here, so no user should have to compile a third set of kernels.
                self.kernels.single(self.plan);
            } else {
                self.run(Scalar, Scalar);
            }
        }
    }

    #[inline]
    unsafe fn vector<S: Simd>(self, simd: S) {
        // SAFETY: passed on from the caller.
        unsafe { self.run(simd, simd.narrow()) }
    }
}
