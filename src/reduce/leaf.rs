//! Folding one leaf of a run, in the order that [`fold`](super::fold) lays down.

use core::marker::PhantomData;
use core::mem::MaybeUninit;

use super::fold::{Fold, GROUP, ORDER_LANES, Part, Reader, halve};
use super::plan::LONG_RUN;
use super::scan;
use crate::element::{Element, Monoid, Number, Scalar, Token, Vector};
use crate::simd::CACHED;

/// The leaves that a vector kernel reads in step. Two were slower from DRAM, and eight everywhere.
pub const STREAMS: usize = 4;

/// Folds leaves whose elements are `stride` bytes apart and dealt to `lanes` lanes, with vectors `V`.
pub struct Leaf<T, F, V: Vector, const P: usize> {
    token: V::Token,
    stride: isize,
    lanes: usize,
    fold: PhantomData<(T, F)>,
}

impl<T, F, V: Vector, const P: usize> Clone for Leaf<T, F, V, P> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, F, V: Vector, const P: usize> Copy for Leaf<T, F, V, P> {}

impl<T: Element, F: Fold<T, P>, V: Vector<Lane = F::Lane>, const P: usize> Leaf<T, F, V, P> {
    /// # Safety
    /// If `V` is a scalar, `lanes` is 1 or [`ORDER_LANES`]. Otherwise `stride` is `T`'s size, and
    /// `lanes` is `ORDER_LANES` for an ordered fold and `V::LANES` for any other.
    #[inline(always)]
    pub unsafe fn new(token: V::Token, stride: isize, lanes: usize) -> Self {
        const { assert!(!F::ORDERED || V::LANES <= ORDER_LANES) };
        Self { token, stride, lanes, fold: PhantomData }
    }

    /// The same leaves under one of the fold's parts.
    #[inline(always)]
    pub fn part<const I: usize>(self) -> Leaf<T, Part<F, P, I>, V, 1> {
        Leaf { token: self.token, stride: self.stride, lanes: self.lanes, fold: PhantomData }
    }

    /// The most elements in a leaf.
    #[inline(always)]
    pub fn most(self) -> usize {
        F::leaf_len(self.lanes)
    }

    #[inline(always)]
    pub fn skip(self, at: *const u8, elements: usize) -> *const u8 {
        at.wrapping_offset(self.bytes(elements))
    }

    #[inline(always)]
    pub fn bytes(self, elements: usize) -> isize {
        self.stride.wrapping_mul(elements.cast_signed())
    }

    /// The totals of `N` leaves of `len` elements.
    ///
    /// # Safety
    /// The elements must be readable.
    #[inline(always)]
    pub unsafe fn totals<const N: usize>(
        self,
        centres: [F::Lane; N],
        firsts: [*const u8; N],
        len: usize,
    ) -> [[F::Total; P]; N] {
        let token = self.token;
        // SAFETY: passed on from the caller. The new leaf is this one, spelt in constants.
        unsafe {
            if const { N == 1 || V::LANES == 1 } {
                return self.inlined_totals(centres, firsts, len);
            }
            // One copy of this large kernel serves all its callers.
            token.enter(
                #[inline(always)]
                move || {
                    Self::new(token, size_of::<T>().cast_signed(), F::lanes::<V>())
                        .inlined_totals(centres, firsts, len)
                },
            )
        }
    }

    /// # Safety
    /// As for `totals`.
    #[inline(always)]
    unsafe fn inlined_totals<const N: usize>(
        self,
        centres: [F::Lane; N],
        firsts: [*const u8; N],
        len: usize,
    ) -> [[F::Total; P]; N] {
        let Self { token, stride, lanes, .. } = self;
        // Where branches are predicted, a short scan would mostly mispredict them.
        if const { F::SCANS && V::LANES == 1 && N == 1 } && (!CACHED || len >= LONG_RUN) {
            // SAFETY: passed on from the caller.
            let extreme = unsafe { scan::extreme::<T, F::Join>(firsts[0].cast(), len, stride) };
            return [[extreme.cast_to(); P]; N];
        }
        let used = (lanes / V::LANES).min(ORDER_LANES);
        let steps = len >> (lanes.trailing_zeros() % usize::BITS);
        let (groups, step) = (steps / GROUP, stride.wrapping_mul(lanes.cast_signed()));
        // The elements from one group to the next, and the bytes between a group's steps.
        let (advance, spacing) = if F::ORDERED && lanes == 1 {
            (1, step.wrapping_mul(groups.cast_signed()))
        } else {
            (lanes.wrapping_mul(GROUP), step)
        };

        // Filled in place: a nested array expression would take twice the stack.
        let mut sums = MaybeUninit::<[[[V; P]; ORDER_LANES]; N]>::uninit();
        // SAFETY: the nested arrays are so many `V`s in a row, and each is written.
        let sums = unsafe {
            for i in 0..const { N * ORDER_LANES * P } {
                sums.as_mut_ptr().cast::<V>().add(i).write(V::splat(token, F::Join::identity()));
            }
            sums.assume_init_mut()
        };
        for group in 0..groups {
            for leaf in 0..N {
                let reader = Reader::<T, F, V, P>::new(token, V::splat(token, centres[leaf]));
                let mut at = self.skip(firsts[leaf], group.wrapping_mul(advance));
                for sum in &mut sums[leaf][..used] {
                    // SAFETY: these are `V::LANES` lanes of a whole group.
                    *sum = F::join(*sum, unsafe { reader.group(at, spacing) });
                    at = self.skip(at, V::LANES);
                }
            }
        }
        let mut totals = [[F::Join::identity(); P]; N];
        for leaf in 0..N {
            // SAFETY: passed on from the caller.
            totals[leaf] =
                unsafe { self.finish(&mut sums[leaf], centres[leaf], firsts[leaf], len) };
        }
        totals
    }

    /// Takes in what fills no group, and joins the lanes.
    ///
    /// # Safety
    /// The leaf's `len` elements must be readable.
    #[inline(always)]
    unsafe fn finish(
        self,
        sums: &mut [[V; P]; ORDER_LANES],
        centre: F::Lane,
        first: *const u8,
        len: usize,
    ) -> [F::Total; P] {
        let Self { token, lanes, .. } = self;
        let reader = Reader::<T, F, V, P>::new(token, V::splat(token, centre));
        let used = (lanes / V::LANES).min(ORDER_LANES);
        let mut left = len & lanes.wrapping_mul(GROUP).wrapping_sub(1);
        let mut at = self.skip(first, len.wrapping_sub(left));
        while left >= lanes {
            for sum in &mut sums[..used] {
                // SAFETY: these are the next `V::LANES` elements of a whole step.
                *sum = F::join(*sum, unsafe { reader.step(at) });
                at = self.skip(at, V::LANES);
            }
            left = left.wrapping_sub(lanes);
        }
        let mut sum = halve::<T, F, V, P>(sums, used);
        if F::Join::SELECTS && V::LANES > 1 && left != 0 && len >= V::LANES {
            // SAFETY: these are the leaf's last `V::LANES` elements. Taking some twice does no harm.
            sum =
                F::join(sum, unsafe { reader.step(self.skip(first, len.wrapping_sub(V::LANES))) });
            left = 0;
        }

        let mut total = [F::Join::identity(); P];
        for part in 0..P {
            total[part] = join_lanes::<V, F::Total, F::Join>(sum[part]);
        }
        let scalar = Reader::<T, F, F::Lane, P>::new(Scalar, centre);
        for i in 0..left {
            // SAFETY: `left` elements follow the last whole step.
            total = F::join(total, F::widen(unsafe { scalar.step(self.skip(at, i)) }));
        }
        total
    }
}

#[inline(always)]
fn join_lanes<V: Vector, Total: Number, M: Monoid>(vector: V) -> Total {
    if V::LANES == 1 || size_of::<V::Lane>() == size_of::<Total>() {
        return vector.fold_lanes::<M>().cast_to();
    }
    // The lanes are narrow integers that may overflow when joined. 32 of them fit `i64`.
    let lanes = vector.to_lanes();
    let joined = lanes
        .iter()
        .take(V::LANES)
        .fold(M::identity::<i64>(), |sum, lane| M::join(sum, lane.cast_to()));
    joined.cast_to()
}
