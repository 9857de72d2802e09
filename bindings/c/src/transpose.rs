//! Transposing a dense matrix.

use stridekit::View;
use stridekit::bytemuck::Pod;

use crate::array::Array;
use crate::pointer::apart;
use crate::status::{Coded, STRIDEKIT_ERR_OVERFLOW, Status, report};

/// # Safety
/// The rules at the top of `stridekit.h`.
unsafe fn transpose<T: Pod>(src: *const T, rows: usize, columns: usize, dst: *mut T) -> Status {
    report(|| {
        let count = rows.checked_mul(columns).ok_or(STRIDEKIT_ERR_OVERFLOW)?;
        let (src, dst) = (Array::new(src, count)?, Array::new(dst, count)?);
        apart(src.span(), dst.span())?;
        // SAFETY: the caller vouches for both arrays, which are apart. A copy only writes `dst`.
        let (src, dst) = unsafe { (src.slice(), dst.slice_mut()) };
        View::new(src, [rows, columns]).and_then(|src| src.transpose().copy_into(dst)).coded()
    })
}

macro_rules! transpositions {
    ($($name:ident($element:ty as $bits:ty),)*) => {$(
        /// Writes `columns` rows of `rows` elements.
        ///
        /// # Safety
        /// The rules at the top of `stridekit.h`.
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(
            src: *const $element,
            rows: usize,
            columns: usize,
            dst: *mut $element,
        ) -> Status {
            // SAFETY: passed on from the caller. The two types have one size and alignment.
            unsafe { transpose::<$bits>(src.cast(), rows, columns, dst.cast()) }
        }
    )*};
}

transpositions! {
    stridekit_transpose_i8(i8 as u8), stridekit_transpose_u8(u8 as u8),
    stridekit_transpose_i16(i16 as u16), stridekit_transpose_u16(u16 as u16),
    stridekit_transpose_i32(i32 as u32), stridekit_transpose_f32(f32 as u32),
}
