//! Lending a closure its arguments, and storing its results.
//!
//! The compiler passes a small array as one integer, joins some of its loads, and then cannot vectorise
//! the loop. Moving each sample by itself, on both sides of the closure, takes the integer apart again.
//! That works only if every step between here and the loop is `#[inline(always)]`.

use core::any::TypeId;
use core::mem::{MaybeUninit, needs_drop};

use crate::simd::HAS_VECTORS;

/// Where a copy of any pixel fits.
pub struct Room(MaybeUninit<[u32; 4]>);

impl Room {
    #[inline(always)]
    pub fn new() -> Self {
        Self(MaybeUninit::uninit())
    }

    /// The element at `at`, or a copy of it if it is a pixel, for a closure that returns a `U`.
    ///
    /// # Safety
    /// A `T` there is valid, aligned and not written while the reference lasts.
    #[inline(always)]
    pub unsafe fn lend<T, U>(&mut self, at: *mut u8) -> &T {
        let (element, copy) = (at.cast::<T>(), self.0.as_mut_ptr().cast::<T>());
        // SAFETY: passed on from the caller. A pixel fits the room, and is aligned there.
        unsafe { if move_pixel::<T, U>(element, copy) { &*copy } else { &*element } }
    }
}

/// Stores a value at a place, even if dropping the old one panics.
///
/// # Safety
/// Each place is aligned and writable. It holds a valid `U`, if those need dropping.
#[inline(always)]
pub unsafe fn assign<U>() -> impl Fn(*mut U, U) + Copy {
    #[inline(always)]
    // SAFETY: passed on from the caller.
    |place, value| unsafe {
        if const { needs_drop::<U>() } { *place = value } else { initialise()(place, value) }
    }
}

/// Stores a value at a place, and does not read what was there.
///
/// # Safety
/// Each place is aligned and writable.
#[inline(always)]
pub unsafe fn initialise<U>() -> impl Fn(*mut U, U) + Copy {
    #[inline(always)]
    // SAFETY: passed on from the caller. A pixel has no `Drop`, so it may be left behind.
    |place, value| unsafe {
        if !move_pixel::<U, U>(&raw const value, place) {
            place.write(value);
        }
    }
}

/// Copies a `T` and returns `true`, if it is a **pixel**: two to four numbers of up to four bytes each.
/// The closure's result, `U`, affects only speed.
///
/// # Safety
/// If `T` is a pixel, `from` is readable and `to` is writable.
#[inline(always)]
unsafe fn move_pixel<T, U>(from: *const T, to: *mut T) -> bool {
    macro_rules! pixels {
        ($($count:literal x $($number:ty)|+ => $parts:literal x $part:ty;)*) => {$(
            if const { HAS_VECTORS && $(is_like::<T, [$number; $count]>())&&+ }
                && [$(TypeId::of::<[$number; $count]>()),+].contains(&typeid::of::<T>())
            {
                // SAFETY: a `T` is numbers with no padding, and as large as so many parts.
                unsafe { move_parts::<$part, $parts>(from.cast(), to.cast()) };
                return true;
            }
        )*};
    }
    // Four 16-bit samples are made three times as fast in one piece.
    if const { size_of::<U>() == size_of::<u64>() } {
        pixels!(4 x u16 | i16 => 1 x u64;);
    }
    pixels! {
        2 x u8 | i8 => 2 x u8;
        3 x u8 | i8 => 3 x u8;
        4 x u8 | i8 => 4 x u8;
        2 x u16 | i16 => 2 x u16;
        3 x u16 | i16 => 3 x u16;
        4 x u16 | i16 => 4 x u16;
        2 x f32 | u32 | i32 => 2 x u32;
        3 x f32 | u32 | i32 => 3 x u32;
        4 x f32 | u32 | i32 => 4 x u32;
    }
    false
}

const fn is_like<A, B>() -> bool {
    size_of::<A>() == size_of::<B>() && align_of::<A>() == align_of::<B>()
}

/// # Safety
/// `N` parts, of up to four, are readable and writable there.
#[inline(always)]
unsafe fn move_parts<Part: Copy, const N: usize>(from: *const Part, to: *mut Part) {
    // A loop would become one `memcpy` again.
    macro_rules! each {
        ($($i:literal)*) => {{
            let parts = [$(from.add($i % N).read_unaligned()),*];
            $(if $i < N { to.add($i).write_unaligned(parts[$i]) })*
        }};
    }
    // SAFETY: each index that is used is below `N`.
    unsafe { each!(0 1 2 3) }
}
