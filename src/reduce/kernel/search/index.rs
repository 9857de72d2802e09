//! The integer types of positions.

/// An integer type that positions can be given in: `usize`, `u32`, `i32` or `i64`. This trait is sealed.
#[expect(private_bounds, reason = "so that only this crate can call its methods")]
pub trait IndexType: Position + Copy + Send + Sync + 'static {}

/// The private half of [`IndexType`].
pub(crate) trait Position: Sized {
    /// The highest position that fits.
    const MOST: usize;

    fn from_position(position: usize) -> Self;
    fn position(self) -> usize;
    fn given(self) -> i128;

    /// Whether it names one of `len` positions, if negative ones count from the end.
    fn lies_within(self, len: usize) -> bool;
    /// That position, or else any number.
    fn counted_in(self, len: usize) -> usize;

    /// # Safety
    /// `output` must be a place for this type.
    #[inline(always)]
    unsafe fn write(output: *mut u8, position: usize) {
        // SAFETY: passed on from the caller.
        unsafe { output.cast::<Self>().write(Self::from_position(position)) }
    }
}

macro_rules! indices {
    ($($index:ty)*) => {$(
        impl IndexType for $index {}

        impl Position for $index {
            const MOST: usize = Self::MAX as usize;

            #[inline(always)]
            fn from_position(position: usize) -> Self {
                position as Self
            }
            #[inline(always)]
            fn position(self) -> usize {
                self as usize
            }
            #[inline(always)]
            fn given(self) -> i128 {
                self as i128
            }
            #[inline(always)]
            fn lies_within(self, len: usize) -> bool {
                // The complement of -len is the last position.
                let size = if self < Self::default() { !self } else { self };
                len != 0 && size <= Self::from_position(len.wrapping_sub(1).min(Self::MOST))
            }
            #[inline(always)]
            fn counted_in(self, len: usize) -> usize {
                (self as usize).wrapping_add(if self < Self::default() { len } else { 0 })
            }
        }
    )*};
}

indices!(usize u32 i32 i64);
