//! What `format` and its companions say about the elements of an image.

use pyo3::prelude::*;
use stridekit::image::{Channels, Colour, Format};
use stridekit_python_kernels::image::Encoding;

use super::options::Size;
use crate::arguments::{Optional, choice, count, wrong_value};

#[derive(Clone, Copy)]
enum Kind {
    /// So many channels, and which of them to take.
    Pixels(usize, Channels),
    /// YUV with a sample of chroma for each 2×2 pixels, after the luma.
    Planes(fn([usize; 2], Colour) -> Format),
    /// YUV in two bytes for each pixel.
    Pairs(fn([usize; 2], Colour) -> Format),
    Rgb565(fn([usize; 2]) -> Format),
}

const KINDS: [(&str, Kind); 12] = [
    ("rgb", Kind::Pixels(3, Channels::Same)),
    ("bgr", Kind::Pixels(3, Channels::Bgr)),
    ("rgba", Kind::Pixels(4, Channels::Rgb)),
    ("bgra", Kind::Pixels(4, Channels::Bgr)),
    ("grey", Kind::Pixels(1, Channels::Same)),
    ("nv12", Kind::Planes(Format::nv12)),
    ("nv21", Kind::Planes(Format::nv21)),
    ("i420", Kind::Planes(Format::i420)),
    ("yuyv", Kind::Pairs(Format::yuyv)),
    ("uyvy", Kind::Pairs(Format::uyvy)),
    ("rgb565_le", Kind::Rgb565(Format::rgb565_le)),
    ("rgb565_be", Kind::Rgb565(Format::rgb565_be)),
];

const COLOURS: [(&str, Colour); 4] = [
    ("bt601_limited", Colour::BT601_LIMITED),
    ("bt601_full", Colour::BT601_FULL),
    ("bt709_limited", Colour::BT709_LIMITED),
    ("bt709_full", Colour::BT709_FULL),
];

/// Invariant: there is a colour just for YUV, a size only with a kind, and a pitch only with a size.
#[derive(Default)]
pub struct Formatting {
    kind: Option<Kind>,
    colour: Option<Colour>,
    size: Option<[usize; 2]>,
    pitch: Option<usize>,
}

impl Formatting {
    pub fn parse(
        format: Optional<'_, '_>,
        colour: Optional<'_, '_>,
        frame_size: Optional<'_, '_>,
        pitch: Optional<'_, '_>,
    ) -> PyResult<Self> {
        let kind = format.map(|format| choice("format", format, &KINDS)).transpose()?;
        let colour = colour.map(|colour| choice("colour", colour, &COLOURS)).transpose()?;
        let pitch = pitch.map(|pitch| count("pitch", pitch, 1)).transpose()?;
        let size = match frame_size.map(|size| Size::parse("frame_size", size)).transpose()? {
            None => None,
            Some(Size::Both(size)) => Some(size),
            Some(Size::Side(side)) => {
                return Err(wrong_value(
                    "frame_size",
                    format_args!("expected (height, width), got {side}"),
                ));
            }
        };
        let is_yuv = matches!(kind, Some(Kind::Planes(_) | Kind::Pairs(_)));
        Err(if is_yuv && colour.is_none() {
            wrong_value(
                "colour",
                "YUV needs one, since a wrong guess looks right: 'bt601_limited' for most webcams and as in \
                 OpenCV, 'bt709_limited' for HD video, 'bt601_full' for JPEG, or 'bt709_full'",
            )
        } else if !is_yuv && colour.is_some() {
            wrong_value("colour", "is only for a format of YUV")
        } else if size.is_some() && kind.is_none() {
            wrong_value("format", "is needed with frame_size")
        } else if pitch.is_some() && size.is_none() {
            wrong_value("frame_size", "is needed with pitch")
        } else {
            return Ok(Self { kind, colour, size, pitch });
        })
    }

    pub fn is_given(&self) -> bool {
        self.kind.is_some()
    }

    /// What an array of this shape holds, or else why it is no image.
    pub fn encoding(&self, shape: &[usize]) -> Result<(Encoding, Channels), String> {
        let raw = |format, channels| Ok((Encoding::Raw { format, pitch: self.pitch }, channels));
        let pixels = |channels| Ok((Encoding::Pixels { alpha: false }, channels));
        let unlike = |expected: &str| format!("has shape {shape:?}, and must be {expected}");
        let size = match (self.size, self.kind, shape) {
            (Some(size), ..) => size,
            (None, _, [_]) => return Err("raw bytes need a format and a frame_size".to_owned()),
            (None, None, [_, _] | [_, _, 1..=4]) => return pixels(Channels::Same),
            (None, None, [1..=4, _, _]) => {
                return Err(unlike("(height, width, channels): put its first axis last"));
            }
            (None, None, [_, _, _, _]) => return Err(unlike("one image: pass a batch as a list")),
            (None, None, _) => {
                return Err(unlike("(height, width), or (height, width, channels) with up to 4"));
            }
            (None, Some(Kind::Pixels(count, channels)), _) => {
                let fits =
                    matches!(*shape, [_, _, len] if len == count) || shape.len() == 2 && count == 1;
                return if fits {
                    pixels(channels)
                } else {
                    Err(unlike(&format!("(height, width, {count}) for its format")))
                };
            }
            (None, Some(Kind::Planes(_)), &[rows, width] | &[rows, width, 1])
                if rows % 3 == 0 && width % 2 == 0 =>
            {
                [rows / 3 * 2, width]
            }
            (None, Some(Kind::Planes(_)), _) => {
                return Err(unlike(
                    "(height * 3 / 2, width) with even sides, or have a frame_size",
                ));
            }
            (None, Some(_), &[height, width, 2]) => [height, width],
            (None, Some(_), _) => return Err(unlike("(height, width, 2), or have a frame_size")),
        };
        match (self.kind, self.colour) {
            (Some(Kind::Pixels(count, channels)), _) => raw(Format::new(size, count), channels),
            (Some(Kind::Planes(format) | Kind::Pairs(format)), Some(colour)) => {
                raw(format(size, colour), Channels::Same)
            }
            (Some(Kind::Rgb565(format)), _) => raw(format(size), Channels::Same),
            _ => unreachable!("by the invariant"),
        }
    }
}
