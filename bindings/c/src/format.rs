//! How callers describe a camera's frames, and the tensor to make of them.

use stridekit::image::{self, Channels as Made, Colour as Matrix, Filter as Kernel, MAX_SIDE};

use crate::orientation::{Orientation, Rect};
use crate::status::{Coded, STRIDEKIT_ERR_ARGUMENT, STRIDEKIT_ERR_SIDE, Status, require};

/// Defines a type, and its constants with their values. The header says what each means.
macro_rules! constants {
    ($($type:ident { $($name:ident = $value:literal),* $(,)? })*) => {$(
        #[doc = concat!("One of:", $(" [`", stringify!($name), "`]"),*)]
        pub type $type = u32;
        $(
            #[doc = concat!("A [`", stringify!($type), "`].")]
            pub const $name: $type = $value;
        )*
    )*};
}

constants! {
    Encoding {
        STRIDEKIT_ENCODING_GREY = 1, STRIDEKIT_ENCODING_RGB = 2, STRIDEKIT_ENCODING_RGBX = 3,
        STRIDEKIT_ENCODING_RGBA = 4, STRIDEKIT_ENCODING_RGB565_LE = 5,
        STRIDEKIT_ENCODING_RGB565_BE = 6, STRIDEKIT_ENCODING_YUYV = 7, STRIDEKIT_ENCODING_UYVY = 8,
        STRIDEKIT_ENCODING_NV12 = 9, STRIDEKIT_ENCODING_NV21 = 10, STRIDEKIT_ENCODING_I420 = 11,
    }
    Colour {
        STRIDEKIT_COLOUR_BT601_LIMITED = 1, STRIDEKIT_COLOUR_BT601_FULL = 2,
        STRIDEKIT_COLOUR_BT709_LIMITED = 3, STRIDEKIT_COLOUR_BT709_FULL = 4,
    }
    Fit { STRIDEKIT_FIT_STRETCH = 0, STRIDEKIT_FIT_CROP = 1, STRIDEKIT_FIT_LETTERBOX = 2 }
    Filter {
        STRIDEKIT_FILTER_BILINEAR = 0, STRIDEKIT_FILTER_BILINEAR_ALIASED = 1,
        STRIDEKIT_FILTER_NEAREST = 2, STRIDEKIT_FILTER_BICUBIC = 3, STRIDEKIT_FILTER_LANCZOS3 = 4,
        STRIDEKIT_FILTER_BOX = 5,
    }
    Channels {
        STRIDEKIT_CHANNELS_SAME = 0, STRIDEKIT_CHANNELS_RGB = 1, STRIDEKIT_CHANNELS_BGR = 2,
        STRIDEKIT_CHANNELS_GREY = 3,
    }
    Layout { STRIDEKIT_LAYOUT_HWC = 0, STRIDEKIT_LAYOUT_CHW = 1, STRIDEKIT_LAYOUT_ROWS = 2 }
}

/// The frames that a resizer takes.
#[repr(C)]
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "the header describes the fields")]
pub struct Format {
    pub width: usize,
    pub height: usize,
    pub encoding: Encoding,
    pub colour: Colour,
    pub orientation: Orientation,
    pub crop: Rect,
}

/// The tensor that a resizer makes.
#[repr(C)]
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "the header describes the fields")]
pub struct Resize {
    pub width: usize,
    pub height: usize,
    pub fit: Fit,
    pub filter: Filter,
    pub channels: Channels,
    pub layout: Layout,
    pub shorter: usize,
    pub fill: u8,
}

impl Format {
    /// The crate's format. An alpha is refused unless `ALL`.
    #[inline(always)]
    pub(crate) fn translate<const ALL: bool>(&self) -> Result<image::Format, Status> {
        let size = [self.height, self.width];
        let colour = match self.colour {
            STRIDEKIT_COLOUR_BT601_LIMITED => Ok(Matrix::BT601_LIMITED),
            STRIDEKIT_COLOUR_BT601_FULL => Ok(Matrix::BT601_FULL),
            STRIDEKIT_COLOUR_BT709_LIMITED => Ok(Matrix::BT709_LIMITED),
            STRIDEKIT_COLOUR_BT709_FULL => Ok(Matrix::BT709_FULL),
            0 => Err(STRIDEKIT_ERR_ARGUMENT),
            _ => return Err(STRIDEKIT_ERR_ARGUMENT),
        };
        let stored = match self.encoding {
            STRIDEKIT_ENCODING_GREY => image::Format::new(size, 1),
            STRIDEKIT_ENCODING_RGB => image::Format::new(size, 3),
            STRIDEKIT_ENCODING_RGBX => image::Format::new(size, 4),
            STRIDEKIT_ENCODING_RGBA if ALL => image::Format::with_alpha(size, 4),
            STRIDEKIT_ENCODING_RGB565_LE => image::Format::rgb565_le(size),
            STRIDEKIT_ENCODING_RGB565_BE => image::Format::rgb565_be(size),
            STRIDEKIT_ENCODING_YUYV => image::Format::yuyv(size, colour?),
            STRIDEKIT_ENCODING_UYVY => image::Format::uyvy(size, colour?),
            STRIDEKIT_ENCODING_NV12 => image::Format::nv12(size, colour?),
            STRIDEKIT_ENCODING_NV21 => image::Format::nv21(size, colour?),
            STRIDEKIT_ENCODING_I420 => image::Format::i420(size, colour?),
            _ => return Err(STRIDEKIT_ERR_ARGUMENT),
        };
        let cropped = match self.crop {
            Rect { x: 0, y: 0, width: 0, height: 0 } => stored,
            Rect { x, y, width, height } => {
                stored.crop(y..y.saturating_add(height), x..x.saturating_add(width)).coded()?
            }
        };
        let tag = u8::try_from(self.orientation.max(1)).ok();
        Ok(cropped
            .orient(tag.and_then(image::Orientation::from_exif).ok_or(STRIDEKIT_ERR_ARGUMENT)?))
    }
}

impl Resize {
    /// The crate's resize, for an upright image of `[height, width]`. A box is refused unless `ALL`.
    #[inline(always)]
    pub(crate) fn translate<const ALL: bool>(
        &self,
        image: [usize; 2],
    ) -> Result<image::Resize, Status> {
        let size = [self.height, self.width];
        require(self.layout <= STRIDEKIT_LAYOUT_ROWS, STRIDEKIT_ERR_ARGUMENT)?;
        let sized = match (self.fit, self.shorter) {
            (STRIDEKIT_FIT_STRETCH, 0) => image::Resize::to(size),
            (STRIDEKIT_FIT_LETTERBOX, 0) => image::Resize::letterbox(size, self.fill),
            (STRIDEKIT_FIT_CROP, 0) => image::Resize::shorter(covering(size, image)?).crop(size),
            (STRIDEKIT_FIT_CROP, side) => image::Resize::shorter(side).crop(size),
            _ => return Err(STRIDEKIT_ERR_ARGUMENT),
        };
        let filter = match self.filter {
            STRIDEKIT_FILTER_BILINEAR | STRIDEKIT_FILTER_BILINEAR_ALIASED => Kernel::Bilinear,
            STRIDEKIT_FILTER_NEAREST => Kernel::Nearest,
            STRIDEKIT_FILTER_BICUBIC => Kernel::Bicubic,
            STRIDEKIT_FILTER_LANCZOS3 => Kernel::Lanczos3,
            STRIDEKIT_FILTER_BOX if ALL => Kernel::Box,
            _ => return Err(STRIDEKIT_ERR_ARGUMENT),
        };
        let channels = match self.channels {
            STRIDEKIT_CHANNELS_SAME => Made::Same,
            STRIDEKIT_CHANNELS_RGB => Made::Rgb,
            STRIDEKIT_CHANNELS_BGR => Made::Bgr,
            STRIDEKIT_CHANNELS_GREY => Made::Grey,
            _ => return Err(STRIDEKIT_ERR_ARGUMENT),
        };
        let antialias = self.filter != STRIDEKIT_FILTER_BILINEAR_ALIASED;
        Ok(sized.filter(filter).antialias(antialias).channels(channels))
    }
}

/// The least shorter side at which `image` covers `size`.
fn covering(size: [usize; 2], image: [usize; 2]) -> Result<usize, Status> {
    let least = |wanted: usize, side: usize| match (wanted, side) {
        (1..=MAX_SIDE, 1..=MAX_SIDE) => {
            Ok(wanted.wrapping_mul(image[0].min(image[1])).div_ceil(side))
        }
        _ => Err(STRIDEKIT_ERR_SIDE),
    };
    Ok(least(size[0], image[0])?.max(least(size[1], image[1])?))
}
