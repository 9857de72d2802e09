//! Folding leaves along a run.

use core::marker::PhantomData;
use core::mem::MaybeUninit;

use super::traits::{Fold, Lanes, cast_each, dense_lanes, halve, read_group, read_step};
use crate::element::{Monoid, Number, Registers, Scalar, Vector};
use crate::reduce::drive::route::LONG_RUN;
use crate::reduce::drive::table::Leaves;
use crate::reduce::kernel::scan;
use crate::reduce::kernel::select::on;
use crate::reduce::order::{self, GROUP, Groups, LEAF_STEPS};
use crate::simd::barrier;

/// The kernel for `N` streams of [`Leaves`] whose elements are adjacent, upward.
///
/// # Safety
/// As the job states, on a CPU that has `S`.
pub unsafe fn read_dense_leaves<F: Fold<P>, S: Registers, const P: usize, const N: usize>(
    job: &Leaves,
) {
    debug_assert!(
        job.leaf.step[0] == size_of::<F::Element>().cast_signed() && job.dealt == F::ORDERED
    );
    // SAFETY: passed on from the caller.
    unsafe {
        on::<S, _>(
            #[inline(always)]
            move |isa| Leaf::<F, Lanes<F, S, P>, P>::dense(isa).read_each::<N>(job),
        );
    }
}

/// The kernel for [`Leaves`] with any step.
///
/// # Safety
/// As the job states.
pub unsafe fn read_strided_leaves<F: Fold<P>, const P: usize>(job: &Leaves) {
    // SAFETY: passed on from the caller.
    unsafe { Leaf::<F, F::Lane, P>::strided(job.leaf.step[0], job.dealt).read_each::<1>(job) }
}

/// Folds leaves whose elements are `stride` bytes apart and dealt to `lanes` lanes, with vectors `V`.
pub struct Leaf<F, V: Vector, const P: usize> {
    token: V::Token,
    stride: isize,
    /// For scalars, 1 or [`order::LANES`]. Otherwise [`dense_lanes`], and the elements are adjacent.
    lanes: usize,
    fold: PhantomData<F>,
}

impl<F, V: Vector, const P: usize> Clone for Leaf<F, V, P> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<F, V: Vector, const P: usize> Copy for Leaf<F, V, P> {}

impl<F: Fold<P>, const P: usize> Leaf<F, F::Lane, P> {
    #[inline(always)]
    pub fn strided(stride: isize, dealt: bool) -> Self {
        let lanes = if F::ORDERED && dealt { order::LANES } else { 1 };
        Self { token: Scalar, stride, lanes, fold: PhantomData }
    }
}

impl<F: Fold<P>, V: Vector<Lane = F::Lane>, const P: usize> Leaf<F, V, P> {
    /// For adjacent elements, upward.
    #[inline(always)]
    pub fn dense(token: V::Token) -> Self {
        const { assert!(!F::ORDERED || V::LANES <= order::LANES) };
        let stride = size_of::<F::Element>().cast_signed();
        Self { token, stride, lanes: const { dense_lanes::<F, V, P>() }, fold: PhantomData }
    }

    #[inline(always)]
    pub fn skip(self, at: *const u8, elements: usize) -> *const u8 {
        at.wrapping_offset(self.stride.wrapping_mul(elements.cast_signed()))
    }

    /// # Safety
    /// As the job states, for `N` streams of leaves with this stride.
    #[inline(always)]
    unsafe fn read_each<const N: usize>(self, job: &Leaves) {
        let Leaves { first: [mut first, _], leaf, next, stream: [apart, _], .. } = *job;
        let ((mut centre, centre_steps), (subtotals, places)) = (job.centres, job.subtotals);
        let exact = size_of::<F::Lane>() == size_of::<F::Subtotal>() && !F::ORDERED;
        debug_assert!(exact || leaf.len <= LEAF_STEPS * self.lanes);
        for index in 0..next.len {
            let (mut centres, mut firsts) = ([Number::PLUS_IDENTITY; N], [first.cast_const(); N]);
            // SAFETY: these are one leaf of each stream, its centre, and the places for its parts.
            unsafe {
                for stream in 0..N {
                    let number = stream.cast_signed();
                    let place = centre.wrapping_offset(centre_steps[1] * number);
                    firsts[stream] = first.wrapping_offset(apart * number);
                    centres[stream] = F::centre(place, firsts[stream]);
                }
                let made = self.subtotals(centres, firsts, leaf.len);
                for value in 0..const { N * P } {
                    let (stream, part) = (value / P, value % P);
                    let place = index * places[0] + stream * places[1] + part * places[2];
                    subtotals.cast::<F::Subtotal>().add(place).write(made[stream][part]);
                }
            }
            first = first.wrapping_offset(next.step[0]);
            centre = centre.wrapping_offset(centre_steps[0]);
        }
    }

    /// The subtotals of `N` leaves of `len` elements.
    ///
    /// # Safety
    /// The elements must be readable.
    #[inline(always)]
    pub unsafe fn subtotals<const N: usize>(
        self,
        centres: [F::Lane; N],
        firsts: [*const u8; N],
        len: usize,
    ) -> [[F::Subtotal; P]; N] {
        let Self { token, stride, lanes, .. } = self;
        // A short scan would mostly mispredict its branches.
        if const { F::SCANS && V::LANES == 1 && N == 1 } && len >= LONG_RUN {
            // SAFETY: passed on from the caller.
            let extreme =
                unsafe { scan::extreme::<F::Element, F::Join>(firsts[0].cast(), len, stride) };
            return [[extreme.cast_to(); P]; N];
        }
        let used = (lanes / V::LANES).min(order::LANES);
        let groups =
            Groups::of(len >> (lanes.trailing_zeros() % usize::BITS), F::ORDERED && lanes == 1);
        let advance = groups.advance.wrapping_mul(lanes);
        let spacing = stride.wrapping_mul(groups.spacing.wrapping_mul(lanes).cast_signed());

        // Filled in place: a nested array expression would take twice the stack.
        let mut sums = MaybeUninit::<[[[V; P]; order::LANES]; N]>::uninit();
        // SAFETY: the nested arrays are so many sets of parts in a row, and each is written.
        let sums = unsafe {
            for i in 0..const { N * order::LANES } {
                sums.as_mut_ptr().cast::<[V; P]>().add(i).write(F::identities(token));
            }
            sums.assume_init_mut()
        };
        for group in 0..groups.count {
            for leaf in 0..N {
                let centre = V::splat(token, centres[leaf]);
                let mut at = self.skip(firsts[leaf], group.wrapping_mul(advance));
                for sum in &mut sums[leaf][..used] {
                    // SAFETY: these are `V::LANES` lanes of a whole group.
                    *sum =
                        F::join(*sum, unsafe { read_group::<F, V, P>(token, centre, at, spacing) });
                    at = self.skip(at, V::LANES);
                }
            }
        }
        let mut subtotals = [[F::Join::identity(); P]; N];
        for leaf in 0..N {
            // SAFETY: passed on from the caller.
            subtotals[leaf] =
                unsafe { self.close(&mut sums[leaf], centres[leaf], firsts[leaf], len) };
        }
        subtotals
    }

    /// Takes in what fills no group, and joins the lanes.
    ///
    /// # Safety
    /// The leaf's `len` elements must be readable.
    #[inline(always)]
    unsafe fn close(
        self,
        sums: &mut [[V; P]; order::LANES],
        centre: F::Lane,
        first: *const u8,
        len: usize,
    ) -> [F::Subtotal; P] {
        let Self { token, lanes, .. } = self;
        let (centres, used) = (V::splat(token, centre), (lanes / V::LANES).min(order::LANES));
        let mut left = len & lanes.wrapping_mul(GROUP).wrapping_sub(1);
        let mut at = self.skip(first, len.wrapping_sub(left));
        while left >= lanes {
            barrier();
            for sum in &mut sums[..used] {
                // SAFETY: these are the next `V::LANES` elements of a whole step.
                *sum = F::join(*sum, unsafe { read_step::<F, V, P>(token, centres, at) });
                at = self.skip(at, V::LANES);
            }
            left = left.wrapping_sub(lanes);
        }
        let mut sum = halve::<F, V, P>(sums, used);
        if const { F::Join::SELECTS && V::LANES > 1 } && left != 0 && len >= V::LANES {
            let last = self.skip(first, len.wrapping_sub(V::LANES));
            // SAFETY: these are the leaf's last `V::LANES` elements. Taking some twice does no harm.
            sum = F::join(sum, unsafe { read_step::<F, V, P>(token, centres, last) });
            left = 0;
        }

        let mut subtotal = [F::Join::identity(); P];
        for part in 0..P {
            subtotal[part] = join_lanes::<V, F::Subtotal, F::Join>(sum[part], part);
        }
        for i in 0..left {
            barrier();
            // SAFETY: `left` elements follow the last whole step.
            let lifted = unsafe { read_step::<F, F::Lane, P>(Scalar, centre, self.skip(at, i)) };
            subtotal = F::join(subtotal, cast_each(lifted));
        }
        subtotal
    }
}

#[inline(always)]
fn join_lanes<V: Vector, Subtotal: Number, M: Monoid>(vector: V, part: usize) -> Subtotal {
    let exact = const { V::LANES == 1 || size_of::<V::Lane>() == size_of::<Subtotal>() };
    if exact || part < M::EXTREMES {
        return vector.fold_part::<M>(part).cast_to();
    }
    // The lanes are narrow integers that may overflow when joined.
    let lanes = vector.to_lanes();
    lanes.iter().take(V::LANES).fold(M::identity(), |sum, lane| M::join(sum, lane.cast_to()))
}
