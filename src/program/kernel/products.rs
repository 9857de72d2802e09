//! `p * q + r * s` and `p * q - r * s` in one pass, which still rounds three times.
//!
//! Scaling with an offset, interpolation and rotation are all such sums. As three maps, they take a
//! quarter longer than memory needs.

use super::rows::{FETCH_AHEAD, Lanewise, holds_floats, same_or_apart};
use crate::element::{Real, Registers, Scalar, Vector};
use crate::program::float::Float;
use crate::simd::{self, LINE};

/// Where `[p, q, r, s]` start, and whether each is adjacent elements or one that does not move.
/// A factor that is missing is 1, which changes no bits.
pub type Factors = [Option<(*mut u8, bool)>; 4];

/// Writes `len` adjacent results.
///
/// # Safety
/// The factors are readable `T`s, and the results places for them. A result is no other
/// iteration's factor.
pub type Products = unsafe fn(result: *mut u8, factors: &Factors, len: usize);

/// A [`Products`] that joins the two with `F`.
///
/// # Safety
/// As `Products` needs, and the CPU has `S`.
pub unsafe fn products<T: Float, F: Lanewise, S: Registers>(
    result: *mut u8,
    factors: &Factors,
    len: usize,
) {
    debug_assert!(holds_floats::<T>(result));
    debug_assert!(factors.iter().flatten().all(|&(first, moves)| {
        holds_floats::<T>(first) && same_or_apart::<T>(result, len, first, moves)
    }));
    // SAFETY: passed on from the caller. The two calls share the iterations out.
    unsafe {
        let (simd, whole) = (S::assume_available(), len & !(LINE / size_of::<T>() - 1));
        simd.inside(
            #[inline(always)]
            move || join_products::<T, F, T::Reals<S>>(simd, result.cast(), factors, 0, whole),
        );
        if whole != len {
            join_products::<T, F, T::Reals<Scalar>>(Scalar, result.cast(), factors, whole, len);
        }
    }
}

/// # Safety
/// As [`Products`] needs, for the iterations from `start` to `end`, which for vectors fill
/// whole cache lines.
#[inline(always)]
unsafe fn join_products<T: Float, F: Lanewise, V: Vector<Lane = T> + Real>(
    token: V::Token,
    result: *mut T,
    factors: &Factors,
    start: usize,
    end: usize,
) {
    const { assert!(size_of::<V>() == V::LANES * size_of::<T>() && size_of::<V>() <= LINE) };
    // A factor that does not move is read from a vector here, so that one loop serves every case.
    let mut fixed = [V::splat(token, T::zeroed()).filled(1.0); 4];
    let (mut from, mut step) = ([core::ptr::null::<T>(); 4], [0; 4]);
    // SAFETY: each vector lies within a factor's iterations, since a line is whole vectors. Or it is
    // one of `fixed`, which by its size is nothing but its lanes.
    unsafe {
        for (at, fixed) in fixed.iter_mut().enumerate() {
            if let Some((first, false)) = factors[at] {
                *fixed = V::splat(token, first.cast::<T>().read());
            }
            (from[at], step[at]) = match factors[at] {
                Some((first, true)) => (first.cast::<T>().add(start).cast_const(), V::LANES),
                _ => (core::ptr::from_ref(fixed).cast(), 0),
            };
        }
        let mut at = start;
        while at < end {
            let vectors = if V::LANES > 1 { LINE / size_of::<V>() } else { 1 };
            simd::prefetch(result.add(at).wrapping_byte_add(FETCH_AHEAD).cast());
            for next in from {
                simd::prefetch(next.wrapping_byte_add(FETCH_AHEAD).cast());
            }
            for _ in 0..vectors {
                let mut values = [V::splat(token, T::zeroed()); 4];
                for factor in 0..4 {
                    values[factor] = V::load_lanes(token, from[factor]);
                    from[factor] = from[factor].add(step[factor]);
                }
                let [p, q, r, s] = values;
                F::apply([p.times(q), r.times(s)]).store_lanes(result.add(at));
                at += V::LANES;
            }
        }
    }
}
