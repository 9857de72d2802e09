//! Copying a rectangle of pixels, in any orientation.

use core::ffi::c_void;

use crate::copy::copy;
use crate::orientation::{Orientation, Rect, Steps};
use crate::pointer::read;
use crate::region::Region;
use crate::status::{STRIDEKIT_ERR_ARGUMENT, STRIDEKIT_ERR_OVERFLOW, Status, report, require};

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
    fn describe(&self, rect: Rect, region: &mut Region) -> Result<(), Status> {
        require(self.pitch >= self.width.saturating_mul(region.size), STRIDEKIT_ERR_ARGUMENT)?;
        let pitch = isize::try_from(self.pitch).map_err(|_| STRIDEKIT_ERR_OVERFLOW)?;
        region.strides[..2].copy_from_slice(&[pitch, region.size.cast_signed()]);
        region.shape[..2].copy_from_slice(&[self.height, self.width]);
        region.locate(self.data.cast_mut().cast(), self.size, 0)?;

        rect.margins(self.width, self.height)?;
        advance::<0>(region, rect.y);
        advance::<1>(region, rect.x);
        region.shape[..2].copy_from_slice(&[rect.height, rect.width]);
        Ok(())
    }
}

/// Moves the first element along `AXIS`. This can wrap only if no element is left to use it.
fn advance<const AXIS: usize>(region: &mut Region, steps: usize) {
    let bytes = region.strides[AXIS].wrapping_mul(steps.cast_signed());
    region.first = region.first.wrapping_offset(bytes);
}

fn flip<const AXIS: usize>(region: &mut Region) {
    advance::<AXIS>(region, region.shape[AXIS].saturating_sub(1));
    region.strides[AXIS] = region.strides[AXIS].wrapping_neg();
}

/// Gives `rect` of `src` an `orientation`, and copies it to `dst` with its top left corner at
/// (`x`, `y`).
///
/// A pixel is any `pixel_size` bytes, from 1 to 4, and needs no alignment. Nothing is clipped:
/// the rectangle must lie within both images.
///
/// # Safety
/// The rules at the top of `stridekit.h`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn stridekit_blit(
    dst: *const ImageMut,
    x: usize,
    y: usize,
    src: *const Image,
    rect: *const Rect,
    pixel_size: usize,
    orientation: Orientation,
) -> Status {
    report(|| {
        require(matches!(pixel_size, 1..=4), STRIDEKIT_ERR_ARGUMENT)?;
        let steps = Steps::of(orientation)?;
        // SAFETY: the caller vouches for any descriptor that is aligned and not null.
        let (dst, src, rect) = unsafe { (Image::from(read(dst)?), read(src)?, read(rect)?) };

        let (mut to, mut from) = (Region::new(pixel_size), Region::new(pixel_size));
        src.describe(rect, &mut from)?;
        if steps.flip_y {
            flip::<0>(&mut from);
        }
        if steps.flip_x {
            flip::<1>(&mut from);
        }
        if steps.transpose {
            from.shape.swap(0, 1);
            from.strides.swap(0, 1);
        }
        dst.describe(Rect { x, y, width: from.shape[1], height: from.shape[0] }, &mut to)?;
        // SAFETY: `describe` gave valid regions of two axes in the caller's buffers, and turning
        // one only reorders its elements.
        unsafe { copy(&mut to, &mut from) }
    })
}
