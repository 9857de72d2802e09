//! What a frame is, apart from where it lies.
#![forbid(unsafe_code)]

use core::fmt;
use core::marker::PhantomData;
use core::ops::Range;

use super::colour::Colour;
use super::orientation::{Orientation, Turn, swapped};
use super::sample::Sample;
use crate::Error;

/// The most pixels along a side of a frame or of an output.
pub const MAX_SIDE: usize = u16::MAX as usize;

/// The size, encoding, crop and orientation of a [`Frame`](super::Frame) of samples `T`: all that a resizer
/// must know before the pixels come. Strides are no part of it.
///
/// The constructors are `const`, and check nothing. [`Resize::prepare`](super::Resize::prepare) does.
///
/// ```
/// use stridekit::image::{Colour, Format, Orientation};
///
/// const CAMERA: Format = Format::nv21([1080, 1920], Colour::BT601_FULL).orient(Orientation::Clockwise);
/// assert_eq!(CAMERA.size(), [1920, 1080]);
/// assert_eq!(CAMERA.byte_len(), 1080 * 1920 * 3 / 2);
/// ```
#[derive(Clone, Copy)]
pub struct Format<T = u8> {
    pub(crate) picture: Picture,
    sample: PhantomData<T>,
}

/// A format with its sample type erased. The pairs are of stored rows and columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Picture {
    pub size: [usize; 2],
    /// The crop.
    pub start: [usize; 2],
    pub len: [usize; 2],
    pub turn: Turn,
    pub encoding: Encoding,
    /// Those of a decoded pixel.
    pub channels: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Pixels { alpha: bool },
    Rgb565 { big_endian: bool },
    Yuv(Packing, Colour),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    I420,
    Nv12,
    Nv21,
    Yuyv,
    Uyvy,
}

impl Encoding {
    /// For the rows and the columns, 1 if two of them share their chroma, and otherwise 0.
    #[inline]
    pub const fn subsampling(self) -> [u32; 2] {
        match self {
            Self::Yuv(Packing::Yuyv | Packing::Uyvy, _) => [0, 1],
            Self::Yuv(..) => [1, 1],
            _ => [0, 0],
        }
    }
}

impl<T: Sample> Format<T> {
    /// `[height, width]` pixels of 1 to 4 `channels`, which are all treated alike.
    #[inline]
    pub const fn new(size: [usize; 2], channels: usize) -> Self {
        Self::encoded(size, channels, Encoding::Pixels { alpha: false })
    }

    /// Pixels of 2 or 4 `channels`, whose last is an alpha that is not premultiplied.
    #[inline]
    pub const fn with_alpha(size: [usize; 2], channels: usize) -> Self {
        Self::encoded(size, channels, Encoding::Pixels { alpha: true })
    }

    #[inline]
    pub(crate) const fn encoded(size: [usize; 2], channels: usize, encoding: Encoding) -> Self {
        let picture =
            Picture { size, start: [0; 2], len: size, turn: Turn::NONE, encoding, channels };
        Self { picture, sample: PhantomData }
    }

    /// The same pixels, turned or mirrored. It applies after any earlier crop or orientation.
    #[inline]
    #[must_use]
    pub const fn orient(mut self, orientation: Orientation) -> Self {
        self.picture.turn = self.picture.turn.then(orientation);
        self
    }

    /// A part of the image, as it is after any earlier crop or orientation. Nothing outside has an effect
    /// on the output. A YUV frame may be cropped at odd positions.
    ///
    /// # Errors
    /// [`Error::IndexOutOfRange`] or [`Error::ReversedRange`] if that is no part of the image, and
    /// [`Error::InvalidSide`] if it is empty.
    #[inline]
    pub const fn crop(mut self, rows: Range<usize>, columns: Range<usize>) -> Result<Self, Error> {
        if let Err(error) = self.picture.crop(0, rows) {
            return Err(error);
        }
        match self.picture.crop(1, columns) {
            Ok(()) => Ok(self),
            Err(error) => Err(error),
        }
    }

    /// The `[height, width]`, after any crop and orientation.
    #[inline]
    pub const fn size(&self) -> [usize; 2] {
        swapped(self.picture.len, self.picture.turn.swaps)
    }

    /// The channels of a pixel. YUV and RGB565 count as three.
    #[inline]
    pub const fn channels(&self) -> usize {
        self.picture.channels
    }

    /// The bytes of the whole stored frame with no padding, or `usize::MAX` if that is less.
    #[inline]
    pub const fn byte_len(&self) -> usize {
        let [height, width] = self.picture.size;
        let chroma = match self.picture.encoding.subsampling() {
            [1, _] => height.div_ceil(2).saturating_mul(width.div_ceil(2)).saturating_mul(2),
            _ => 0,
        };
        self.row_bytes().saturating_mul(height).saturating_add(chroma)
    }

    /// The bytes in a stored row of the first plane.
    #[inline]
    pub(crate) const fn row_bytes(&self) -> usize {
        let Picture { size: [_, width], channels, encoding, .. } = self.picture;
        match encoding {
            Encoding::Pixels { .. } => {
                width.saturating_mul(channels).saturating_mul(size_of::<T>())
            }
            Encoding::Rgb565 { .. } => width.saturating_mul(2),
            Encoding::Yuv(Packing::Yuyv | Packing::Uyvy, _) => width.div_ceil(2).saturating_mul(4),
            Encoding::Yuv(..) => width,
        }
    }

    /// The format of `rows` whole rows of the frame as it is stored: a strip for
    /// [`Resizer::push`](super::Resizer::push).
    #[inline]
    #[must_use]
    pub const fn strip(self, rows: usize) -> Self {
        Self::encoded([rows, self.picture.size[1]], self.picture.channels, self.picture.encoding)
    }
}

macro_rules! yuv {
    ($($(#[$doc:meta])* $name:ident: $packing:ident;)*) => {$(
        $(#[$doc])*
        #[inline]
        pub const fn $name(size: [usize; 2], colour: Colour) -> Self {
            Self::encoded(size, 3, Encoding::Yuv(Packing::$packing, colour))
        }
    )*};
}

impl Format<u8> {
    yuv! {
        /// A plane of Y, then one of U, V pairs: a pair for each 2×2 pixels.
        nv12: Nv12;
        /// A plane of Y, then one of V, U pairs: a pair for each 2×2 pixels.
        nv21: Nv21;
        /// A plane of Y, then one of U and one of V: a sample for each 2×2 pixels.
        i420: I420;
        /// Y, U, Y, V for each two pixels of a row. It is also called YUY2.
        yuyv: Yuyv;
        /// U, Y, V, Y for each two pixels of a row.
        uyvy: Uyvy;
    }

    /// Five bits of red, six of green and five of blue, from the high bit down, with the low byte first.
    #[inline]
    pub const fn rgb565_le(size: [usize; 2]) -> Self {
        Self::encoded(size, 3, Encoding::Rgb565 { big_endian: false })
    }

    /// The same with the high byte first, as most cameras for microcontrollers send it.
    #[inline]
    pub const fn rgb565_be(size: [usize; 2]) -> Self {
        Self::encoded(size, 3, Encoding::Rgb565 { big_endian: true })
    }
}

impl Picture {
    const fn crop(
        &mut self,
        upright: usize,
        Range { start, end }: Range<usize>,
    ) -> Result<(), Error> {
        let axis = (upright ^ self.turn.swaps as usize) & 1;
        let len = self.len[axis];
        if start > end {
            return Err(Error::ReversedRange { start, end });
        } else if end > len {
            return Err(Error::IndexOutOfRange { axis: upright, index: end, len });
        } else if start == end {
            return Err(Error::InvalidSide { axis: upright as u8, what: "crop", len: 0 });
        }
        let skipped = if self.turn.flips[axis] { len.wrapping_sub(end) } else { start };
        self.start[axis] = self.start[axis].wrapping_add(skipped);
        self.len[axis] = end.wrapping_sub(start);
        Ok(())
    }

    pub const fn check(&self) -> Result<(), Error> {
        let rule = match (self.encoding, self.channels) {
            (Encoding::Pixels { alpha: true }, 1 | 3) => "a frame with alpha has 2 or 4 channels",
            (_, 1..=4) => return check_size(self.size, "frame"),
            _ => "a frame has 1 to 4 channels, on its last axis",
        };
        Err(Error::ChannelCount { rule, actual: self.channels })
    }
}

pub const fn check_size(size: [usize; 2], what: &'static str) -> Result<(), Error> {
    match size {
        [1..=MAX_SIDE, 1..=MAX_SIDE] => Ok(()),
        [1..=MAX_SIDE, len] => Err(Error::InvalidSide { axis: 1, what, len }),
        [len, _] => Err(Error::InvalidSide { axis: 0, what, len }),
    }
}

impl<T> PartialEq for Format<T> {
    fn eq(&self, other: &Self) -> bool {
        self.picture == other.picture
    }
}

impl<T> Eq for Format<T> {}

impl<T> fmt::Debug for Format<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Format").field(&self.picture).finish()
    }
}
