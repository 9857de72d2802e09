//! Moving a rectangle within its own image.

use stridekit::Slice;

use crate::image::{Image, ImageMut};
use crate::orientation::Rect;
use crate::pointer::read;
use crate::region::Region;
use crate::status::{Coded, STRIDEKIT_ERR_ARGUMENT, Status, report, require};

/// Copies `rect` to where its top left corner is at (`x`, `y`). The two places may overlap.
///
/// # Safety
/// The rules at the top of `stridekit.h`, for all of the image's pixels.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn stridekit_scroll(
    image: *const ImageMut,
    x: usize,
    y: usize,
    rect: *const Rect,
    pixel_size: usize,
) -> Status {
    report(|| {
        require(matches!(pixel_size, 1..=4), STRIDEKIT_ERR_ARGUMENT)?;
        // SAFETY: the caller vouches for any descriptor that is aligned and not null.
        let (image, rect) = unsafe { (Image::from(read(image)?), read(rect)?) };
        let Image { width, height, .. } = image;
        let mut all = Region::new(pixel_size);
        image.describe(Rect { x: 0, y: 0, width, height }, &mut all)?;
        rect.margins(width, height)?;
        Rect { x, y, ..rect }.margins(width, height)?;
        if rect.width == 0 || rect.height == 0 {
            return Ok(());
        }

        // Rows of bytes serve every size. All of them lie in one buffer, so nothing here wraps.
        let bytes = |pixels: usize| pixels.wrapping_mul(pixel_size);
        (all.size, all.shape[1], all.strides[1]) = (1, bytes(width), 1);
        let part = |start: usize, len| Slice::from(start..start.wrapping_add(len));
        let from = [part(rect.y, rect.height), part(bytes(rect.x), bytes(rect.width))];
        // SAFETY: the region has the same bytes as before, which the caller vouches for. Only those
        // of `rect` are read, and they are a source's.
        unsafe { all.view_mut::<u8>() }?.copy_within(from, [y, bytes(x)]).coded()
    })
}
