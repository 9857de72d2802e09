//! What elementwise work on floats asks of a vector. AVX-512 has this much, and no more of [`Vector`].
#![allow(dead_code, reason = "a target with no vector unit calls only part of this")]

use super::{Ieee, Real, Token, Vector};

/// `WIDTH` floats side by side, in memory order.
pub(crate) trait Floats: Real<Float: Ieee + bytemuck::Pod> {
    type Set: Token;
    /// A power of two.
    const WIDTH: usize;

    fn repeat(set: Self::Set, value: Self::Float) -> Self;

    /// # Safety
    /// `WIDTH` adjacent floats must be readable.
    unsafe fn read(set: Self::Set, from: *const Self::Float) -> Self;

    /// # Safety
    /// `WIDTH` adjacent places must be writable.
    unsafe fn write(self, to: *mut Self::Float);

    /// Reads as [`read`](Self::read) does, and exchanges the two lanes of each pair.
    ///
    /// # Safety
    /// As for `read`, and `WIDTH` is even.
    unsafe fn read_swapped(set: Self::Set, from: *const Self::Float) -> Self;

    /// Reads each float into two lanes.
    ///
    /// # Safety
    /// `WIDTH` is even, and half as many adjacent floats must be readable.
    unsafe fn read_doubled(set: Self::Set, from: *const Self::Float) -> Self;
}

impl<V: Vector<Lane: Ieee + bytemuck::Pod> + Real<Float = <V as Vector>::Lane>> Floats for V {
    type Set = V::Token;
    const WIDTH: usize = V::LANES;

    #[inline(always)]
    fn repeat(set: V::Token, value: V::Lane) -> Self {
        V::splat(set, value)
    }

    #[inline(always)]
    unsafe fn read(set: V::Token, from: *const V::Lane) -> Self {
        // SAFETY: passed on from the caller.
        unsafe { V::load_lanes(set, from) }
    }

    #[inline(always)]
    unsafe fn write(self, to: *mut V::Lane) {
        // SAFETY: passed on from the caller.
        unsafe { self.store_lanes(to) }
    }

    #[inline(always)]
    unsafe fn read_swapped(set: V::Token, from: *const V::Lane) -> Self {
        V::from_lanes(
            set,
            // SAFETY: with an even width, this is another of its lanes.
            #[inline(always)]
            |lane| unsafe { from.add(lane ^ 1).read() },
        )
    }

    #[inline(always)]
    unsafe fn read_doubled(set: V::Token, from: *const V::Lane) -> Self {
        V::from_lanes(
            set,
            // SAFETY: this is below half the width.
            #[inline(always)]
            |lane| unsafe { from.add(lane / 2).read() },
        )
    }
}
