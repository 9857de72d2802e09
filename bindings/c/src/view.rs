//! How callers describe an array.

use core::ffi::c_void;
use core::ops::Range;

use crate::pointer::read_list;
use crate::region::{Region, STRIDEKIT_MAX_RANK};
use crate::status::{STRIDEKIT_ERR_OVERFLOW, STRIDEKIT_ERR_RANK, Status, require};

/// Strided elements to read. Element `[i, j, ...]` starts at byte
/// `offset + i * strides[0] + j * strides[1] + ...` of the buffer.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct View {
    /// The start of the buffer.
    pub data: *const c_void,
    /// The buffer's length in bytes.
    pub size: usize,
    /// The number of axes. With 0, the view is one element.
    pub rank: usize,
    /// `rank` lengths.
    pub shape: *const usize,
    /// `rank` strides in bytes, which may be negative or 0. Null means packed, in row-major order.
    pub strides: *const isize,
    /// The distance in bytes from `data` to element `[0, 0, ...]`.
    pub offset: usize,
}

/// Strided elements to write, described as in `stridekit_view`. They need not be initialised.
/// Each stride must clear everything that the shorter strides span.
#[repr(C)]
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "the fields are those of `View`")]
pub struct ViewMut {
    pub data: *mut c_void,
    pub size: usize,
    pub rank: usize,
    pub shape: *const usize,
    pub strides: *const isize,
    pub offset: usize,
}

impl From<ViewMut> for View {
    fn from(ViewMut { data, size, rank, shape, strides, offset }: ViewMut) -> Self {
        Self { data, size, rank, shape, strides, offset }
    }
}

impl View {
    /// Makes a new `region` the valid region of this view. Axes beyond the view's stay of length 1.
    /// It is filled in place, since returning it would take twice the stack. Returns its span.
    ///
    /// # Safety
    /// `shape` and `strides` must each be null, misaligned, or point at `rank` values.
    pub(crate) unsafe fn describe<const N: usize>(
        &self,
        region: &mut Region<N>,
    ) -> Result<Range<usize>, Status> {
        require(self.rank <= STRIDEKIT_MAX_RANK.min(N), STRIDEKIT_ERR_RANK)?;
        // SAFETY: passed on from the caller.
        unsafe { read_list(&mut region.shape, self.shape, self.rank) }?;
        if self.strides.is_null() {
            let mut next = region.size;
            for (stride, &len) in region.strides.iter_mut().zip(&region.shape).rev() {
                *stride = isize::try_from(next).map_err(|_| STRIDEKIT_ERR_OVERFLOW)?;
                next = next.saturating_mul(len);
            }
        } else {
            // SAFETY: passed on from the caller.
            unsafe { read_list(&mut region.strides, self.strides, self.rank) }?;
        }
        region.locate(self.data.cast_mut().cast(), self.size, self.offset)
    }
}
