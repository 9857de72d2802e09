//! What to make of a frame: the geometry, the filter and the channels.
#![forbid(unsafe_code)]

use super::axis::{Axis, greater, lesser, over};
use super::filter::Filter;
use super::format::{Picture, check_size};
use super::orientation::swapped;
use crate::Error;

/// The size, filter and channels of an output. Sizes are `[height, width]` of the upright image.
///
/// Its methods are `const`, and check nothing. [`prepare`](Self::prepare) does.
///
/// ```
/// use stridekit::image::{Channels, Filter, Format, Resize};
///
/// let photo = Format::<u8>::new([300, 451], 3);
/// assert_eq!(Resize::shorter(256).shape(photo)?, [256, 384, 3]);
/// assert_eq!(Resize::shorter(256).crop([224, 224]).filter(Filter::Bicubic).shape(photo)?, [224, 224, 3]);
/// assert_eq!(Resize::none().channels(Channels::Grey).shape(photo)?, [300, 451, 1]);
/// # Ok::<(), stridekit::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Resize {
    size: Size,
    crop: Option<[usize; 2]>,
    pub(super) fill: u8,
    pub(super) filter: Filter,
    antialias: bool,
    pub(super) channels: Channels,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Size {
    Same,
    Exact([usize; 2]),
    Shorter(usize),
    Within([usize; 2]),
}

/// The channels of an output. All but `Same` leave out the second of two channels, and the last of four.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Channels {
    /// Those of the frame, which for YUV and RGB565 are red, green and blue.
    #[default]
    Same,
    /// Red, green and blue. Grey is repeated.
    Rgb,
    /// Blue, green and red. Grey is repeated.
    Bgr,
    /// One channel: `0.299 R + 0.587 G + 0.114 B` as in Pillow, or the Y of a YUV frame,
    /// brought to full range.
    Grey,
}

impl Resize {
    const fn new(size: Size, fill: u8) -> Self {
        Self {
            size,
            crop: None,
            fill,
            filter: Filter::Bilinear,
            antialias: true,
            channels: Channels::Same,
        }
    }

    /// The frame's own size, to convert, crop or turn it.
    #[inline]
    pub const fn none() -> Self {
        Self::new(Size::Same, 0)
    }

    /// Exactly this size, whatever the frame's proportions.
    #[inline]
    pub const fn to(size: [usize; 2]) -> Self {
        Self::new(Size::Exact(size), 0)
    }

    /// The shorter side becomes `side`, and the longer `floor(side * long / short)`, as in torchvision.
    #[inline]
    pub const fn shorter(side: usize) -> Self {
        Self::new(Size::Shorter(side), 0)
    }

    /// As large as fits within `size`, centred between bars of the level `fill`.
    ///
    /// As in YOLO, the other side is rounded to the nearest, halves to even, and an odd line of the bars
    /// goes to the bottom or the right. `fill` counts 255ths of the samples' range, and is converted as they
    /// are. Where the frame has an alpha, the bars are opaque.
    #[inline]
    pub const fn letterbox(size: [usize; 2], fill: u8) -> Self {
        Self::new(Size::Within(size), fill)
    }

    /// Keeps the central `size` of the resized image. Only the pixels for that are read.
    ///
    /// As in torchvision, it starts at `(side - size) / 2`, halves to even, and a side that is too short
    /// is padded with black, or with a letterbox's fill. Unlike torchvision's, that padding is opaque.
    #[inline]
    pub const fn crop(self, size: [usize; 2]) -> Self {
        Self { crop: Some(size), ..self }
    }

    /// The filter, which is [`Filter::Bilinear`] by default.
    #[inline]
    pub const fn filter(self, filter: Filter) -> Self {
        Self { filter, ..self }
    }

    /// Whether a filter widens as the image shrinks, so that every pixel counts. It does by default, as in
    /// Pillow. If not, bilinear is that of OpenCV and of PyTorch, and a box is [`Filter::Nearest`].
    #[inline]
    pub const fn antialias(self, antialias: bool) -> Self {
        Self { antialias, ..self }
    }

    /// The output's channels, which are the frame's by default.
    #[inline]
    pub const fn channels(self, channels: Channels) -> Self {
        Self { channels, ..self }
    }

    /// The stored rows and columns of a picture that has passed its `check`.
    pub(super) const fn axes(&self, picture: &Picture) -> Result<[Axis; 2], Error> {
        let source @ [height, width] = swapped(picture.len, picture.turn.swaps);
        let asked = match self.size {
            Size::Same => source,
            Size::Exact(size) | Size::Within(size) => size,
            Size::Shorter(side) => [side; 2],
        };
        if let Err(error) = check_size(asked, "size asked for") {
            return Err(error);
        }
        let resized = match self.size {
            Size::Same | Size::Exact(_) => asked,
            Size::Shorter(side) => {
                let longer = side.wrapping_mul(greater(height, width));
                swapped([side, over(longer as u64, lesser(height, width) as u64)], height > width)
            }
            Size::Within([rows, columns])
                if rows.wrapping_mul(width) <= columns.wrapping_mul(height) =>
            {
                [rows, nearest(rows.wrapping_mul(width), height)]
            }
            Size::Within([_, columns]) => [nearest(columns.wrapping_mul(height), width), columns],
        };
        let padded = if matches!(self.size, Size::Within(_)) { asked } else { resized };
        let total = if let Some(size) = self.crop { size } else { padded };
        if let Err(error) = check_size(total, "output") {
            return Err(error);
        }
        let rows = self.axis([height, resized[0], padded[0], total[0]]);
        let columns = self.axis([width, resized[1], padded[1], total[1]]);
        Ok(swapped([rows, columns], picture.turn.swaps))
    }

    const fn axis(&self, [source, resized, padded, total]: [usize; 4]) -> Axis {
        let offset = centred(resized, padded).wrapping_add(centred(padded, total));
        // Both steps may round one way, which must not lose an image of one pixel.
        let (least, most) = (1i64.wrapping_sub(total as i64), (resized as i64).wrapping_sub(1));
        let offset = if offset < least {
            least
        } else if offset > most {
            most
        } else {
            offset
        };
        Axis::new([source, resized, total], offset, self.filter, self.antialias)
    }
}

/// Where a central part of `len` starts in `side`. It is negative if that takes padding.
const fn centred(side: usize, len: usize) -> i64 {
    let half = (side.abs_diff(len) / 2) as i64;
    if len > side {
        half.wrapping_neg()
    } else {
        half.wrapping_add(side.abs_diff(len) as i64 & half & 1)
    }
}

/// `a / b` with halves to even, and at least 1.
const fn nearest(a: usize, b: usize) -> usize {
    let quotient = over(a as u64, b as u64);
    let twice_rest = a.wrapping_sub(quotient.wrapping_mul(b)) << 1;
    greater(quotient.wrapping_add((twice_rest.wrapping_add(quotient & 1) > b) as usize), 1)
}
