//! Rows of small integers on a Cortex-M, with the DSP extension or with Helium.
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

use crate::element::{Number, Stored};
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
