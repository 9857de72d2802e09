//! What a pass makes of its totals. Outside the brief route this is compiled apart from the fold, so
//! reductions that differ in only one share the other.

use super::traits::cast_each;
use crate::element::{Ieee, Number, Real, Registers, Vector};
use crate::reduce::drive::table::WIDEST_OUTPUT;
use crate::reduce::kernel::outputs::{by_lanes, by_reals};
use crate::simd;

/// A way to make an output of `P` totals.
pub(crate) trait Finish<const P: usize>: Copy + Sync {
    /// What leaves are joined in. It is no narrower than the fold's subtotal, and if that is a float,
    /// the same.
    type Total: Number;
    type Output: Copy;
    /// What an earlier pass has left at the start of the output's place, such as the centre, or `()`.
    type Prior: Copy;

    /// Whether an output that is not finite must be [redone](crate::reduce::redo). It is then a `Total`.
    const CHECKED: bool = false;
    /// Whether it takes few enough instructions for the brief route to make outputs in the loop that reads
    /// the elements. That loop is then compiled for this finish, and may write an output twice.
    const LIGHT: bool = size_of::<Self::Prior>() == 0 && size_of::<Self::Output>() <= WIDEST_OUTPUT;

    fn finish(self, totals: [Self::Total; P], prior: Self::Prior) -> Self::Output;

    /// The same finish, made again from the `count` of elements that it is for, where that is a constant.
    #[inline(always)]
    fn knowing(self, _count: usize) -> Self {
        self
    }

    /// Whether the output is an integer with the bits of the first lane.
    #[inline(always)]
    fn changes_nothing(self) -> bool {
        false
    }

    /// The same result from integer lanes that are narrower than a total, and so have taken at most
    /// [`LEAF_STEPS`](crate::reduce::order::LEAF_STEPS) elements, or on bare metal a
    /// [window](super::windows)'s. That may allow arithmetic that can be vectorised.
    #[inline(always)]
    fn finish_few<Lane: Number>(self, lanes: [Lane; P], prior: Self::Prior) -> Self::Output {
        self.finish(cast_each(lanes), prior)
    }

    /// The output for `place`, from its lanes or its totals.
    ///
    /// # Safety
    /// `place` must start with a `Prior`.
    #[inline(always)]
    unsafe fn finish_at<From: Number>(self, values: [From; P], place: *const u8) -> Self::Output {
        // SAFETY: passed on from the caller.
        let prior = unsafe { place.cast::<Self::Prior>().read() };
        if const { size_of::<From>() < size_of::<Self::Total>() } {
            self.finish_few(values, prior)
        } else {
            self.finish(cast_each(values), prior)
        }
    }

    /// Writes that output, and says whether it must be redone.
    ///
    /// # Safety
    /// `place` must be one for an output, and start with a `Prior`.
    #[inline(always)]
    unsafe fn write_at(self, totals: &[Self::Total; P], place: *mut Self::Output) -> bool {
        // SAFETY: passed on from the caller.
        unsafe {
            let output = self.finish_at(*totals, place.cast());
            place.write(output);
            !Self::checked(output).is_bounded()
        }
    }

    /// Writes the same outputs for a vector of lanes, and gives them as lanes if they are checked. This form
    /// leaves it to the compiler to find vector instructions, which it does only for values from memory.
    ///
    /// # Safety
    /// `to` must be a vector's worth of places that each start with a `Prior`.
    #[inline(always)]
    unsafe fn put<V: Vector<Token: Registers>>(
        self,
        token: V::Token,
        lanes: [V; P],
        to: *mut Self::Output,
    ) -> V {
        // SAFETY: passed on from the caller.
        unsafe { put_by_lanes(self, token, lanes, to) }
    }

    /// The output if it is checked, and otherwise a finite number.
    #[inline(always)]
    fn checked(output: Self::Output) -> Self::Total {
        const { assert!(!Self::CHECKED || size_of::<Self::Output>() == size_of::<Self::Total>()) };
        if Self::CHECKED {
            // SAFETY: the two have one size, and a checked output is a number.
            unsafe { core::mem::transmute_copy(&output) }
        } else {
            Number::PLUS_IDENTITY
        }
    }
}

/// # Safety
/// As for [`Finish::put`].
#[inline(always)]
pub unsafe fn put_by_lanes<E: Finish<P>, V: Vector, const P: usize>(
    finish: E,
    token: V::Token,
    lanes: [V; P],
    to: *mut E::Output,
) -> V {
    // SAFETY: passed on from the caller.
    unsafe {
        by_lanes(
            token,
            lanes,
            to,
            #[inline(always)]
            |values, place| {
                let output = finish.finish_at(values, place.cast());
                (output, E::checked(output).cast_to())
            },
        )
    }
}

/// A way to make a float of `P` others, that is the same for vectors of them.
pub(crate) trait Formula<const P: usize>: Copy + Sync {
    type Real: Ieee;

    /// Whether the output is the square root of the result.
    const ROOT: bool = false;

    fn of<A: Real>(self, totals: [A; P]) -> A;

    #[inline(always)]
    fn of_scalars(self, totals: [Self::Real; P]) -> Self::Real {
        if Self::ROOT { simd::root(self.of(totals)) } else { self.of(totals) }
    }

    /// # Safety
    /// As for [`by_reals`].
    #[inline(always)]
    unsafe fn of_vectors<V: Vector<Token: Registers>>(
        self,
        token: V::Token,
        lanes: [V; P],
        to: *mut Self::Real,
    ) -> V {
        // SAFETY: passed on from the caller.
        unsafe {
            by_reals::<Self::Real, V, _, P>(
                token,
                lanes,
                to,
                #[inline(always)]
                |totals| match self.of(totals) {
                    square if Self::ROOT => square.root(),
                    result => result,
                },
            )
        }
    }
}

/// A [`Formula`] as the finish of float totals, whose outputs are checked.
#[derive(Clone, Copy)]
pub struct Checked<F>(pub F);

impl<F: Formula<P>, const P: usize> Finish<P> for Checked<F> {
    type Total = F::Real;
    type Output = F::Real;
    type Prior = ();
    const CHECKED: bool = true;

    #[inline(always)]
    fn finish(self, totals: [F::Real; P], (): ()) -> F::Real {
        self.0.of_scalars(totals)
    }

    #[inline(always)]
    unsafe fn put<V: Vector<Token: Registers>>(
        self,
        token: V::Token,
        lanes: [V; P],
        to: *mut F::Real,
    ) -> V {
        // SAFETY: passed on from the caller.
        unsafe { self.0.of_vectors(token, lanes, to) }
    }
}
