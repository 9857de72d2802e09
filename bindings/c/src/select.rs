//! The best few elements of a dense array.

use stridekit::Element;
use stridekit::select::{Largest, Ranking, Smallest};

use crate::array::Array;
use crate::pointer::apart;
use crate::status::{Coded, Status, report};

/// # Safety
/// The rules at the top of `stridekit.h`.
#[inline(always)]
unsafe fn best<T: Element>(
    (src, count): (*const T, usize),
    (values, positions, k): (*mut T, *mut usize, usize),
    ranking: impl Ranking,
) -> Status {
    report(|| {
        let src = Array::new(src, count)?;
        let (values, positions) = (Array::new(values, k)?, Array::new(positions, k)?);
        apart(src.span(), values.span())?;
        apart(src.span(), positions.span())?;
        apart(values.span(), positions.span())?;
        // SAFETY: the caller vouches for the three arrays, which are apart. The search fills its
        // heap before it reads it.
        unsafe { src.view()?.top_k_into(values.slice_mut(), positions.slice_mut(), ranking, 0) }
            .coded()
    })
}

macro_rules! selections {
    ($ranking:ident: $($name:ident($element:ty),)*) => {$(
        /// The best `k` of `count` elements, best first, and their positions.
        ///
        /// # Safety
        /// The rules at the top of `stridekit.h`.
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(
            src: *const $element,
            count: usize,
            values: *mut $element,
            positions: *mut usize,
            k: usize,
        ) -> Status {
            // SAFETY: passed on from the caller.
            unsafe { best((src, count), (values, positions, k), $ranking) }
        }
    )*};
}

selections! { Largest:
    stridekit_top_k_i8(i8), stridekit_top_k_u8(u8), stridekit_top_k_i16(i16),
    stridekit_top_k_u16(u16), stridekit_top_k_i32(i32), stridekit_top_k_f32(f32),
}

selections! { Smallest:
    stridekit_bottom_k_i8(i8), stridekit_bottom_k_u8(u8), stridekit_bottom_k_i16(i16),
    stridekit_bottom_k_u16(u16), stridekit_bottom_k_i32(i32), stridekit_bottom_k_f32(f32),
}
