//! A frame: a format, and the planes that it borrows.

use core::fmt;
use core::marker::PhantomData;
use core::ops::Range;

use super::colour::Colour;
use super::format::{Encoding, Format, Packing};
use super::grid::{COLUMNS, Grid};
use super::orientation::Orientation;
use super::sample::Sample;
use crate::layout::{Dims, Rank};
use crate::{Error, ViewOf};

/// Borrowed pixels with samples of `T`, and how to read them. Making, cropping or turning one moves nothing.
///
/// Every constructor refuses a side of 0 or above [`MAX_SIDE`](super::MAX_SIDE), with
/// [`Error::InvalidSide`], and a view of another rank than it states, with [`Error::RankMismatch`].
///
/// ```
/// use stridekit::image::{Colour, Frame, Orientation};
/// use stridekit::View;
///
/// // A decoder's planes, with rows 64 bytes apart.
/// let (luma, chroma) = ([16u8; 64 * 45], [128u8; 64 * 23]);
/// let y = View::strided(&luma, [45, 61], [64, 1], 0)?;
/// let uv = View::strided(&chroma, [23, 31, 2], [64, 2, 1], 0)?;
/// let frame = Frame::nv12(y, uv, Colour::BT709_LIMITED)?.orient(Orientation::Clockwise).crop(1..60, 0..45)?;
/// assert_eq!(frame.format().size(), [59, 45]);
/// # Ok::<(), stridekit::Error>(())
/// ```
// Invariant: the format passes `check`. Each plane that its encoding has is readable for `'a` at the shape
// `[rows, groups, samples]`, where a group is a pixel, a pair of YUYV pixels, or the chroma of 2×2 pixels.
#[derive(Clone, Copy)]
pub struct Frame<'a, T = u8> {
    format: Format<T>,
    planes: [Grid; 3],
    borrow: PhantomData<&'a T>,
}

// SAFETY: a frame only reads its samples, as a `&[T]` does.
unsafe impl<T: Sync> Send for Frame<'_, T> {}
// SAFETY: as for `Send`.
unsafe impl<T: Sync> Sync for Frame<'_, T> {}

impl<'a, T: Sample> Frame<'a, T> {
    /// Pixels of `[height, width, channels]`, or grey ones of `[height, width]`, with any strides.
    ///
    /// Where colour matters, the channels are taken as red, green and blue. Flip the last axis of a BGR
    /// image, and permute a CHW one. Slice a BGRA one to three channels before you flip it.
    ///
    /// # Errors
    /// [`Error::ChannelCount`] unless there are 1 to 4 channels.
    #[inline]
    pub fn new<R: Rank>(pixels: ViewOf<'a, T, R>) -> Result<Self, Error> {
        let (grid, [height, width, channels]) = grid(&pixels)?;
        Self::checked(Format::new([height, width], channels), [grid; 3])
    }

    /// Like [`new`](Self::new), where the last channel is an alpha that is not premultiplied.
    ///
    /// The alpha weights the colours, so that what is hidden does not bleed into what shows. Where a
    /// blend's alpha is 0, its colours are 0.
    ///
    /// # Errors
    /// [`Error::ChannelCount`] unless there are 2 or 4 channels.
    #[inline]
    pub fn with_alpha<R: Rank>(pixels: ViewOf<'a, T, R>) -> Result<Self, Error> {
        let (grid, [height, width, channels]) = grid(&pixels)?;
        Self::checked(Format::with_alpha([height, width], channels), [grid; 3])
    }

    #[inline]
    fn checked(format: Format<T>, planes: [Grid; 3]) -> Result<Self, Error> {
        format.picture.check()?;
        Ok(Self { format, planes, borrow: PhantomData })
    }

    /// Everything about the frame but where it lies.
    #[inline]
    pub fn format(&self) -> Format<T> {
        self.format
    }

    /// See [`Format::orient`].
    #[inline]
    #[must_use]
    pub fn orient(self, orientation: Orientation) -> Self {
        Self { format: self.format.orient(orientation), ..self }
    }

    /// See [`Format::crop`].
    ///
    /// # Errors
    /// As stated there.
    #[inline]
    pub fn crop(self, rows: Range<usize>, columns: Range<usize>) -> Result<Self, Error> {
        Ok(Self { format: self.format.crop(rows, columns)?, ..self })
    }

    #[inline]
    pub(crate) fn source(&self) -> Source<'_> {
        Source { picture: &self.format.picture, planes: &self.planes }
    }
}

/// A frame with its sample type erased. It has the invariant of [`Frame`].
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub picture: &'a super::format::Picture,
    pub planes: &'a [Grid; 3],
}

impl<'a> Frame<'a, u8> {
    /// A whole frame as a camera or a file has it: plane after plane, with no padding.
    ///
    /// # Errors
    /// [`Error::LengthMismatch`] unless there are exactly [`Format::byte_len`] bytes.
    #[inline]
    pub fn from_bytes(bytes: &'a [u8], format: Format) -> Result<Self, Error> {
        format.picture.check()?;
        if bytes.len() != format.byte_len() {
            return Err(Error::LengthMismatch { expected: format.byte_len(), actual: bytes.len() });
        }
        Self::from_padded_bytes(bytes, format, format.row_bytes())
    }

    /// The same, with the rows of the first plane `pitch` bytes apart. Those of I420's chroma are half
    /// that apart, rounded up, and those of NV12's twice as far as I420's. The last row needs no padding.
    ///
    /// Each plane follows the last row of the one before. Where a decoder pads the height too, as from 1080
    /// to 1088, give the format that height and [crop](Format::crop) it.
    ///
    /// # Errors
    /// [`Error::PitchTooShort`] if rows would overlap, and [`Error::LengthMismatch`] if bytes are missing.
    pub fn from_padded_bytes(bytes: &'a [u8], format: Format, pitch: usize) -> Result<Self, Error> {
        format.picture.check()?;
        let ([height, width], row) = (format.picture.size, format.row_bytes());
        if pitch < row {
            return Err(Error::PitchTooShort { expected: row, actual: pitch });
        }
        let (mut planes, mut start, mut end) = ([Grid::NONE; 3], 0usize, 0);
        let mut lay = |plane: &mut Grid, rows: usize, pitch: usize, row: usize, group: usize| {
            *plane = Grid::new(bytes.as_ptr().wrapping_add(start).cast_mut(), [pitch, group, 1]);
            let last = start.saturating_add(rows.wrapping_sub(1).saturating_mul(pitch));
            (start, end) = (last.saturating_add(pitch), last.saturating_add(row));
        };
        let (group, chroma_planes, chroma_group) = match format.picture.encoding {
            Encoding::Pixels { .. } => (format.channels(), 0, 0),
            Encoding::Rgb565 { .. } => (2, 0, 0),
            Encoding::Yuv(Packing::Yuyv | Packing::Uyvy, _) => (4, 0, 0),
            Encoding::Yuv(Packing::Nv12 | Packing::Nv21, _) => (1, 1, 2),
            Encoding::Yuv(Packing::I420, _) => (1, 2, 1),
        };
        let [luma, chroma @ ..] = &mut planes;
        lay(luma, height, pitch, row, group);
        for plane in chroma.iter_mut().take(chroma_planes) {
            let halved = |len: usize| len.div_ceil(2).saturating_mul(chroma_group);
            lay(plane, height.div_ceil(2), halved(pitch), halved(width), chroma_group);
        }
        if bytes.len() < end {
            return Err(Error::LengthMismatch { expected: end, actual: bytes.len() });
        }
        Ok(Self { format, planes, borrow: PhantomData })
    }

    /// NV12, from `y` of `[height, width]` and `uv` of half that, rounded up. `uv` has its pairs on a
    /// third axis, or side by side in its rows.
    ///
    /// # Errors
    /// [`Error::PlaneMismatch`] if the planes disagree.
    #[inline]
    pub fn nv12<R: Rank, S: Rank>(
        y: ViewOf<'a, u8, R>,
        uv: ViewOf<'a, u8, S>,
        colour: Colour,
    ) -> Result<Self, Error> {
        let (luma, format) = luma(&y, Packing::Nv12, colour)?;
        Ok(Self {
            format,
            planes: [luma, chroma(&uv, format, 1, 2)?, Grid::NONE],
            borrow: PhantomData,
        })
    }

    /// NV21: like [`nv12`](Self::nv12), with V before U.
    ///
    /// # Errors
    /// [`Error::PlaneMismatch`] if the planes disagree.
    #[inline]
    pub fn nv21<R: Rank, S: Rank>(
        y: ViewOf<'a, u8, R>,
        vu: ViewOf<'a, u8, S>,
        colour: Colour,
    ) -> Result<Self, Error> {
        let frame = Self::nv12(y, vu, colour)?;
        Ok(Self { format: Format::nv21(frame.format.size(), colour), ..frame })
    }

    /// I420, from `y` of `[height, width]`, and `u` and `v` of half that, rounded up. With their strides
    /// this also describes YV12, and Android's `YUV_420_888`.
    ///
    /// # Errors
    /// [`Error::PlaneMismatch`] if the planes disagree.
    #[inline]
    pub fn i420<R: Rank>(
        y: ViewOf<'a, u8, R>,
        u: ViewOf<'a, u8, R>,
        v: ViewOf<'a, u8, R>,
        colour: Colour,
    ) -> Result<Self, Error> {
        let (luma, format) = luma(&y, Packing::I420, colour)?;
        let planes = [luma, chroma(&u, format, 1, 1)?, chroma(&v, format, 2, 1)?];
        Ok(Self { format, planes, borrow: PhantomData })
    }

    /// YUYV, from bytes of `[height, width, 2]` or `[height, 2 * width]`.
    ///
    /// The width counts whole pairs of pixels. For an odd one, [`crop`](Self::crop) the last pixel off,
    /// or use [`from_bytes`](Self::from_bytes).
    ///
    /// # Errors
    /// [`Error::SplitChroma`] if the width is odd, [`Error::ChannelCount`] unless a pixel has two bytes,
    /// and [`Error::NeedsCopy`] unless the bytes of a row are evenly spaced.
    #[inline]
    pub fn yuyv<R: Rank>(bytes: ViewOf<'a, u8, R>, colour: Colour) -> Result<Self, Error> {
        Self::packed(&bytes, Encoding::Yuv(Packing::Yuyv, colour))
    }

    /// UYVY, as for [`yuyv`](Self::yuyv).
    ///
    /// # Errors
    /// As stated there.
    #[inline]
    pub fn uyvy<R: Rank>(bytes: ViewOf<'a, u8, R>, colour: Colour) -> Result<Self, Error> {
        Self::packed(&bytes, Encoding::Yuv(Packing::Uyvy, colour))
    }

    /// RGB565 with the low byte first, from bytes of `[height, width, 2]` or `[height, 2 * width]`.
    /// Each channel's high bits are repeated below it, so that white is 255.
    ///
    /// # Errors
    /// [`Error::ChannelCount`] unless a pixel has two bytes.
    #[inline]
    pub fn rgb565_le<R: Rank>(bytes: ViewOf<'a, u8, R>) -> Result<Self, Error> {
        Self::packed(&bytes, Encoding::Rgb565 { big_endian: false })
    }

    /// RGB565 with the high byte first, as for [`rgb565_le`](Self::rgb565_le).
    ///
    /// # Errors
    /// As stated there.
    #[inline]
    pub fn rgb565_be<R: Rank>(bytes: ViewOf<'a, u8, R>) -> Result<Self, Error> {
        Self::packed(&bytes, Encoding::Rgb565 { big_endian: true })
    }

    /// Pixels of two bytes.
    #[inline]
    fn packed<R: Rank>(bytes: &ViewOf<'a, u8, R>, encoding: Encoding) -> Result<Self, Error> {
        let (mut grid, [height, mut width, mut actual]) = grid(bytes)?;
        if bytes.rank() == 2 {
            if width & 1 != 0 {
                return Err(Error::Indivisible { axis: 1, bytes: width, size: 2 });
            }
            (grid, width, actual) = (paired(grid), width / 2, 2);
        }
        if actual != 2 {
            return Err(Error::ChannelCount { rule: "a packed pixel has 2 bytes", actual });
        }
        if let (Encoding::Yuv(..), [_, stride, byte]) = (encoding, grid.strides) {
            if width & 1 != 0 {
                return Err(Error::SplitChroma { axis: 1, at: width });
            } else if stride != byte.wrapping_mul(2) {
                return Err(Error::NeedsCopy { axis: 1, stride, expected: byte.wrapping_mul(2) });
            }
            grid.strides[COLUMNS] = stride.wrapping_mul(2);
        }
        Self::checked(Format::encoded([height, width], 3, encoding), [grid; 3])
    }
}

/// The samples and the shape of a view of two or three axes.
#[inline]
fn grid<T, R: Rank>(view: &ViewOf<'_, T, R>) -> Result<(Grid, [usize; 3]), Error> {
    of_dims(view.address(), view.dims())
}

pub fn of_dims(first: *mut u8, dims: Dims<'_>) -> Result<(Grid, [usize; 3]), Error> {
    let (shape, strides) = match (dims.shape, dims.strides) {
        (&[height, width], &[rows, columns]) => ([height, width, 1], [rows, columns, 0]),
        (&[height, width, len], &[rows, columns, channels]) => {
            ([height, width, len], [rows, columns, channels])
        }
        _ => return Err(Error::RankMismatch { view: None, expected: 3, actual: dims.rank() }),
    };
    Ok((Grid { first, strides }, shape))
}

/// Each two columns as one, with two samples.
#[inline]
fn paired(Grid { first, strides: [rows, columns, _] }: Grid) -> Grid {
    Grid { first, strides: [rows, columns.wrapping_mul(2), columns] }
}

#[inline]
fn luma<R: Rank>(
    view: &ViewOf<'_, u8, R>,
    packing: Packing,
    colour: Colour,
) -> Result<(Grid, Format), Error> {
    let (grid, [height, width, actual]) = grid(view)?;
    if actual != 1 {
        return Err(Error::ChannelCount { rule: "a luma plane has 1 channel", actual });
    }
    let format = Format::encoded([height, width], 3, Encoding::Yuv(packing, colour));
    format.picture.check()?;
    Ok((grid, format))
}

/// A plane with so many `samples` for each 2×2 pixels.
#[inline]
fn chroma<R: Rank>(
    view: &ViewOf<'_, u8, R>,
    format: Format,
    plane: u8,
    samples: usize,
) -> Result<Grid, Error> {
    let ((grid, shape), [height, width]) = (grid(view)?, format.size());
    let (grid, needed) = match (view.rank(), samples) {
        (2, 2) => (paired(grid), [height.div_ceil(2), width.wrapping_add(width & 1), 1]),
        _ => (grid, [height.div_ceil(2), width.div_ceil(2), samples]),
    };
    match (0..3)
        .zip(needed.into_iter().zip(shape))
        .find(|(_, (expected, actual))| expected != actual)
    {
        Some((axis, (expected, actual))) => {
            Err(Error::PlaneMismatch { plane, axis, expected, actual })
        }
        None => Ok(grid),
    }
}

impl<T> fmt::Debug for Frame<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Frame").field("format", &self.format).finish_non_exhaustive()
    }
}
