//! The sizes, the filter and the normalisation.

use pyo3::prelude::*;
use stridekit::image::{Filter, MAX_SIDE, Normalize, Resize};
use stridekit_python_kernels::PerAxis;

use crate::arguments::{
    Given, Named, Object, Optional, choice, flag, integer, items, plain, wrong_value,
};

/// The grey of YOLO's bars.
const BARS: u8 = 114;
const MOST_CHANNELS: usize = 4;

const FILTERS: [(&str, Filter); 5] = [
    ("nearest", Filter::Nearest),
    ("box", Filter::Box),
    ("bilinear", Filter::Bilinear),
    ("bicubic", Filter::Bicubic),
    ("lanczos", Filter::Lanczos3),
];

/// One integer, or a height and a width.
#[derive(Clone, Copy)]
pub enum Size {
    Side(usize),
    Both([usize; 2]),
}

impl Size {
    pub fn parse(name: &str, given: &Object<'_>) -> PyResult<Self> {
        let side = |side: &Object<'_>| {
            let len = integer(name, side)?.and_then(|len| usize::try_from(len).ok());
            len.filter(|len| (1..=MAX_SIDE).contains(len)).ok_or_else(|| {
                wrong_value(name, format_args!("a side must be from 1 to {MAX_SIDE}, not {side}"))
            })
        };
        let given = plain(given)?;
        match items(&given).as_deref() {
            None => side(&given).map(Self::Side),
            Some([one]) => side(one).map(Self::Side),
            Some([height, width]) => Ok(Self::Both([side(height)?, side(width)?])),
            Some(_) => {
                Err(wrong_value(name, format_args!("expected (height, width), got {given}")))
            }
        }
    }

    pub fn resize(self) -> Resize {
        match self {
            Self::Side(side) => Resize::shorter(side),
            Self::Both(size) => Resize::to(size),
        }
    }

    fn or_square(self) -> [usize; 2] {
        match self {
            Self::Side(side) => [side; 2],
            Self::Both(size) => size,
        }
    }
}

pub fn geometry(
    resize: Optional<'_, '_>,
    letterbox: Optional<'_, '_>,
    crop: Optional<'_, '_>,
) -> PyResult<Resize> {
    let resize = match (resize, letterbox) {
        (None, None) => Resize::none(),
        (Some(size), None) => Size::parse("resize", size)?.resize(),
        (None, Some(size)) => Resize::letterbox(Size::parse("letterbox", size)?.or_square(), BARS),
        (Some(_), Some(_)) => {
            return Err(wrong_value("letterbox", "sets the size, so it takes no resize"));
        }
    };
    crop.map_or(Ok(resize), |size| Ok(resize.crop(Size::parse("crop", size)?.or_square())))
}

pub fn filtered(
    resize: Resize,
    filter: Optional<'_, '_>,
    antialias: &Given<'_>,
) -> PyResult<Resize> {
    let filter =
        filter.map_or(Ok(Filter::Bilinear), |filter| choice("filter", filter, &FILTERS))?;
    Ok(resize.filter(filter).antialias(flag("antialias", antialias, true)?))
}

/// `mean` and `std`, each of which is empty if it was not given.
pub struct Moments([PerAxis<f32>; 2]);

impl Moments {
    const NAMES: [&str; 2] = ["mean", "std"];

    pub fn parse(mean: Optional<'_, '_>, std: Optional<'_, '_>) -> PyResult<Self> {
        let mut lists = [PerAxis::new(), PerAxis::new()];
        for ((name, given), list) in Self::NAMES.into_iter().zip([mean, std]).zip(&mut lists) {
            let Some(given) = given else { continue };
            // Three levels hold an array of shape (3, 1, 1), and a fourth a batch's.
            gather(given, 4, list).named(given.py(), name)?;
            if list.is_empty() || list.len() > MOST_CHANNELS {
                return Err(wrong_value(
                    name,
                    "expected a number, or one for each of up to four channels",
                ));
            }
            if let Some(bad) = list.iter().find(|&&x| !x.is_finite() || name == "std" && x == 0.0) {
                return Err(wrong_value(name, format_args!("cannot normalise with {bad}")));
            }
        }
        Ok(Self(lists))
    }

    /// How many values the longer has, if either was given.
    pub fn channels(&self) -> Option<usize> {
        self.0.iter().map(|list| list.len()).max().filter(|&len| len != 0)
    }

    pub fn normalize(&self, channels: usize) -> PyResult<Option<Normalize<MOST_CHANNELS>>> {
        let mut lists = [[0.0; MOST_CHANNELS], [1.0; MOST_CHANNELS]];
        for ((name, given), list) in Self::NAMES.into_iter().zip(&self.0).zip(&mut lists) {
            match given[..] {
                [] => {}
                [all] => list.fill(all),
                _ if given.len() == channels => list[..channels].copy_from_slice(given),
                _ => {
                    return Err(wrong_value(
                        name,
                        format_args!(
                            "has {} values, and the image {channels} channels",
                            given.len()
                        ),
                    ));
                }
            }
        }
        Ok(self.channels().map(|_| Normalize { mean: lists[0], std: lists[1] }))
    }
}

/// Adds the numbers in up to `depth` nested lists, and stops once there are too many.
fn gather(given: &Object<'_>, depth: usize, numbers: &mut PerAxis<f32>) -> PyResult<()> {
    let given = plain(given)?;
    match items(&given).filter(|_| depth != 0) {
        None => numbers.push(given.extract()?),
        Some(list) => {
            for item in list {
                if numbers.len() <= MOST_CHANNELS {
                    gather(&item, depth - 1, numbers)?;
                }
            }
        }
    }
    Ok(())
}
