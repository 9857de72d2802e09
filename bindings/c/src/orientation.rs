//! Rectangles, and the eight ways to turn one.

use crate::pointer::{check, read};
use crate::status::{STRIDEKIT_ERR_ARGUMENT, STRIDEKIT_ERR_OUT_OF_BOUNDS, Status, report};

/// A `STRIDEKIT_ORIENT_*` constant. The values are those of the Exif orientation tag, so passing
/// a photograph's tag turns it upright.
pub type Orientation = u32;

/// No change.
pub const STRIDEKIT_ORIENT_IDENTITY: Orientation = 1;
/// Left and right change places.
pub const STRIDEKIT_ORIENT_FLIP_X: Orientation = 2;
/// A half turn.
pub const STRIDEKIT_ORIENT_ROTATE_180: Orientation = 3;
/// Top and bottom change places.
pub const STRIDEKIT_ORIENT_FLIP_Y: Orientation = 4;
/// A reflection in the diagonal through the top left corner.
pub const STRIDEKIT_ORIENT_TRANSPOSE: Orientation = 5;
/// A quarter turn clockwise.
pub const STRIDEKIT_ORIENT_ROTATE_CW: Orientation = 6;
/// A reflection in the diagonal through the top right corner.
pub const STRIDEKIT_ORIENT_TRANSVERSE: Orientation = 7;
/// A quarter turn counter-clockwise.
pub const STRIDEKIT_ORIENT_ROTATE_CCW: Orientation = 8;

/// A rectangle, counted in pixels from an image's top left corner.
#[repr(C)]
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "the names say it all")]
pub struct Rect {
    pub x: usize,
    pub y: usize,
    pub width: usize,
    pub height: usize,
}

impl Rect {
    /// The columns to the right of this rectangle and the rows below it, in an image that holds it.
    pub(crate) fn margins(&self, width: usize, height: usize) -> Result<(usize, usize), Status> {
        let margin = |all: usize, start, len| all.checked_sub(start)?.checked_sub(len);
        let right = margin(width, self.x, self.width);
        right.zip(margin(height, self.y, self.height)).ok_or(STRIDEKIT_ERR_OUT_OF_BOUNDS)
    }
}

/// An orientation as the flips of the source, and then perhaps a transposition.
pub(crate) struct Steps {
    pub flip_x: bool,
    pub flip_y: bool,
    pub transpose: bool,
}

impl Steps {
    pub fn of(orientation: Orientation) -> Result<Self, Status> {
        let (flip_x, flip_y) = match orientation {
            STRIDEKIT_ORIENT_IDENTITY | STRIDEKIT_ORIENT_TRANSPOSE => (false, false),
            STRIDEKIT_ORIENT_FLIP_X | STRIDEKIT_ORIENT_ROTATE_CCW => (true, false),
            STRIDEKIT_ORIENT_FLIP_Y | STRIDEKIT_ORIENT_ROTATE_CW => (false, true),
            STRIDEKIT_ORIENT_ROTATE_180 | STRIDEKIT_ORIENT_TRANSVERSE => (true, true),
            _ => return Err(STRIDEKIT_ERR_ARGUMENT),
        };
        Ok(Self { flip_x, flip_y, transpose: orientation >= STRIDEKIT_ORIENT_TRANSPOSE })
    }
}

/// Sets `dst` to where `src` lands when the whole of its image, of `width` by `height` pixels,
/// is given `orientation`. `dst` may be `src`.
///
/// # Safety
/// The rules at the top of `stridekit.h`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn stridekit_orient_rect(
    dst: *mut Rect,
    src: *const Rect,
    width: usize,
    height: usize,
    orientation: Orientation,
) -> Status {
    report(|| {
        let steps = Steps::of(orientation)?;
        check(dst)?;
        // SAFETY: the caller vouches for any descriptor that is aligned and not null.
        let src = unsafe { read(src) }?;
        let (right, below) = src.margins(width, height)?;
        let x = if steps.flip_x { right } else { src.x };
        let y = if steps.flip_y { below } else { src.y };
        let landed = if steps.transpose {
            Rect { x: y, y: x, width: src.height, height: src.width }
        } else {
            Rect { x, y, ..src }
        };
        // SAFETY: `check` found it aligned and not null, so the caller vouches for it.
        unsafe { dst.write(landed) };
        Ok(())
    })
}
