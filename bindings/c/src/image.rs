//! How callers describe a framebuffer.

use core::ffi::c_void;

use crate::orientation::Rect;
use crate::region::Region;
use crate::status::{STRIDEKIT_ERR_ARGUMENT, STRIDEKIT_ERR_OVERFLOW, Status, require};

/// Pixels to read, with the top row first.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Image {
    /// The top left pixel.
    pub data: *const c_void,
    /// The buffer's length in bytes. It must hold the whole image; the last row needs no padding.
    pub size: usize,
    /// The pixels in a row.
    pub width: usize,
    /// The number of rows.
    pub height: usize,
    /// The distance in bytes between the starts of two rows: any number that holds a row.
    pub pitch: usize,
}

/// Pixels to write, described as in `stridekit_image`. They need not be initialised.
#[repr(C)]
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "the fields are those of `Image`")]
pub struct ImageMut {
    pub data: *mut c_void,
    pub size: usize,
    pub width: usize,
    pub height: usize,
    pub pitch: usize,
}

impl From<ImageMut> for Image {
    fn from(ImageMut { data, size, width, height, pitch }: ImageMut) -> Self {
        Self { data, size, width, height, pitch }
    }
}

impl Image {
    /// Makes a new `region` the valid region of `rect`, with the axes `[rows, columns]`.
    pub(crate) fn describe(&self, rect: Rect, region: &mut Region<2>) -> Result<(), Status> {
        require(self.pitch >= self.width.saturating_mul(region.size), STRIDEKIT_ERR_ARGUMENT)?;
        let pitch = isize::try_from(self.pitch).map_err(|_| STRIDEKIT_ERR_OVERFLOW)?;
        region.strides = [pitch, region.size.cast_signed()];
        region.shape = [self.height, self.width];
        region.locate(self.data.cast_mut().cast(), self.size, 0)?;

        rect.margins(self.width, self.height)?;
        advance::<0>(region, rect.y);
        advance::<1>(region, rect.x);
        region.shape = [rect.height, rect.width];
        Ok(())
    }
}

/// Moves the first element along `AXIS`. This can wrap only if no element is left to use it.
fn advance<const AXIS: usize>(region: &mut Region<2>, steps: usize) {
    let bytes = region.strides[AXIS].wrapping_mul(steps.cast_signed());
    region.first = region.first.wrapping_offset(bytes);
}

/// Reverses `AXIS` of a valid region, which stays valid.
pub(crate) fn flip<const AXIS: usize>(region: &mut Region<2>) {
    advance::<AXIS>(region, region.shape[AXIS].saturating_sub(1));
    region.strides[AXIS] = region.strides[AXIS].wrapping_neg();
}
