//! Rows of integers on a Cortex-M, with the DSP extension or with Helium.
//!
//! Stable Rust has no type for a Helium register, so a primitive here takes a whole row. All are exact,
//! and touch nothing but the elements that they are given. `build.rs` picks the back end.

#[cfg(all(any(stridekit_dsp, stridekit_helium), not(target_arch = "arm")))]
compile_error!("`stridekit_dsp` and `stridekit_helium` are for Cortex-M targets only");

#[cfg(all(target_arch = "arm", stridekit_dsp, not(stridekit_helium)))]
mod dsp;
#[cfg(all(target_arch = "arm", stridekit_helium))]
mod helium;
mod measure;
#[cfg(not(all(target_arch = "arm", any(stridekit_dsp, stridekit_helium))))]
mod none;

#[cfg(all(target_arch = "arm", stridekit_dsp, not(stridekit_helium)))]
use dsp as backend;
#[cfg(all(target_arch = "arm", stridekit_helium))]
use helium as backend;
#[cfg(not(all(target_arch = "arm", any(stridekit_dsp, stridekit_helium))))]
use none as backend;

pub(crate) use measure::{Measure, Window};

use crate::element::{Number, Stored, is_f32};
use crate::nest::{Block, Pointers};

/// The most elements for [`along`]. So many sums and squares of bytes fit 31 bits.
pub const LONGEST: usize = 1 << 15;
/// The fewest outputs for [`across`].
pub const NARROWEST: usize = 4;

/// Whether [`along`] and [`across`] take `T`s.
pub const fn suits<T: Stored>() -> bool {
    backend::PRESENT && !T::Wide::IS_FLOAT && size_of::<T>() <= 2
}

/// The measure of `len` adjacent elements.
///
/// # Safety
/// `T` [`suits`], `len` is from 1 to [`LONGEST`], and the elements are readable and aligned.
#[inline(always)]
pub unsafe fn along<T: Stored>(measure: Measure, first: *const T, len: usize) -> i64 {
    debug_assert!(suits::<T>() && (1..=LONGEST).contains(&len));
    // SAFETY: passed on from the caller. An integer is its own wide type.
    unsafe { backend::along::<T::Wide>(measure, first.cast(), len) }
}

/// Whether `T` is `f32`, and [`extreme_float`] is at hand.
pub const fn orders_floats<T: Stored>() -> bool {
    backend::WORDS && is_f32::<T>()
}

/// The least or else the greatest of `len` adjacent floats, where NaN wins and -0 < +0. It compares their bits as
/// integers, so subnormals count.
///
/// # Safety
/// [`orders_floats`] holds for `f32`, and the floats are at least one, readable and aligned.
#[inline(always)]
pub unsafe fn extreme_float(least: bool, first: *const f32, len: usize) -> f32 {
    // SAFETY: passed on from the caller, and a float has the layout of either integer. With `WORDS`, the back end takes
    // any number of those.
    unsafe {
        // Bits grow with a float's magnitude. So this is the farthest from zero, of the negative ones if there are any.
        let far =
            f32::from_bits(backend::along::<u32>(Measure::Greatest, first.cast(), len) as u32);
        if far.is_nan() || far.is_sign_positive() && !least {
            return far;
        } else if far.is_sign_negative() {
            // Likewise, of the others if there are any.
            let high =
                f32::from_bits(backend::along::<i32>(Measure::Greatest, first.cast(), len) as u32);
            if high.is_nan() || high.is_sign_positive() && !least {
                return high;
            } else if least {
                return far;
            }
        }
        // All have one sign, and the one nearest to zero wins.
        f32::from_bits(backend::along::<u32>(Measure::Least, first.cast(), len) as u32)
    }
}

/// Writes the measures of the windows that start at `len` adjacent elements to adjacent places: an extreme as
/// a `T`, and a sum in twice as many bits, where it wraps.
///
/// # Safety
/// `T` [`suits`], the measure is not the squares, and `len` is at least [`NARROWEST`]. From `[dst, src]`, the
/// places are writable and the windows readable; both are aligned, and they do not overlap.
#[inline(always)]
pub unsafe fn across<T: Stored>(measure: Measure, first: Pointers<2>, len: usize, window: Window) {
    debug_assert!(suits::<T>() && len >= NARROWEST && !matches!(measure, Measure::Squares));
    // SAFETY: passed on from the caller. An integer is its own wide type.
    unsafe { backend::across::<T::Wide>(measure, first, len, window) }
}

/// Copies a block of `T`s that steps `[destination, source]`, or else writes nothing and returns `false`.
///
/// # Safety
/// The copy contract.
#[inline(always)]
pub unsafe fn copy<T>(block: &Block<2>) -> bool {
    // SAFETY: passed on from the caller.
    unsafe { backend::copy::<T>(block) }
}

/// Copies `bytes` at any alignment.
///
/// # Safety
/// As for [`core::ptr::copy_nonoverlapping`], with at least four bytes, all initialised.
#[inline(always)]
pub unsafe fn copy_run(first: Pointers<2>, bytes: usize) {
    // SAFETY: passed on from the caller.
    unsafe { backend::copy_run(first, bytes) }
}
