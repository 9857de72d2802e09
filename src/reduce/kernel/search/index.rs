//! The integer types of positions.

/// An integer type that positions can be given in: `usize`, `i64` or `u32`. This trait is sealed.
#[expect(private_bounds, reason = "so that only this crate can call its methods")]
pub trait IndexType: Position + Copy + Send + Sync + 'static {}

/// The private half of [`IndexType`].
pub(crate) trait Position: Sized {
    /// The highest position that fits.
    const MOST: usize;

    fn from_position(position: usize) -> Self;
    fn position(self) -> usize;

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
        }
    )*};
}

indices!(usize i64 u32);
