//! Random frames and resizes, with what the oracle makes of them.

use std::fmt::Debug;
use std::ops::Range;

use stridekit::bytemuck::{Pod, cast_slice};
use stridekit::image::{
    Channels, Colour, Filter, Format, Frame, Orientation, Resize, Resizer, Sample,
};
use stridekit::{View, ViewMut};

use crate::common::{Buffer, GUARD, Rng};
use crate::oracle::{COLOURS, FILTERS, Image, from_yuv};

pub trait Level: Sample + Pod + PartialEq + Debug + Into<f64> {
    const WHITE: f64;

    fn of(value: f64) -> Self;

    /// A frame of a camera's encoding, which only bytes have.
    fn camera<'a>(_: Encoding, _: &[View<'a, Self, 3>]) -> Frame<'a, Self> {
        unreachable!()
    }
}

impl Level for u8 {
    const WHITE: f64 = 255.0;

    fn of(value: f64) -> u8 {
        value.round() as u8
    }

    fn camera<'a>(encoding: Encoding, planes: &[View<'a, u8, 3>]) -> Frame<'a> {
        match encoding {
            Encoding::Nv12(colour) => Frame::nv12(planes[0], planes[1], colour),
            Encoding::Nv21(colour) => Frame::nv21(planes[0], planes[1], colour),
            Encoding::I420(colour) => Frame::i420(planes[0], planes[1], planes[2], colour),
            Encoding::Yuyv(colour) => Frame::yuyv(planes[0].index_axis(2, 0).unwrap(), colour),
            Encoding::Uyvy(colour) => Frame::uyvy(planes[0].index_axis(2, 0).unwrap(), colour),
            Encoding::Rgb565 { big_endian: true } => Frame::rgb565_be(planes[0]),
            _ => Frame::rgb565_le(planes[0]),
        }
        .unwrap()
    }
}

impl Level for u16 {
    const WHITE: f64 = 65535.0;

    fn of(value: f64) -> u16 {
        value.round() as u16
    }
}

impl Level for f32 {
    const WHITE: f64 = 1.0;

    fn of(value: f64) -> f32 {
        value as f32
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Encoding {
    Pixels { channels: usize, alpha: bool },
    Rgb565 { big_endian: bool },
    Nv12(Colour),
    Nv21(Colour),
    I420(Colour),
    Yuyv(Colour),
    Uyvy(Colour),
}

impl Encoding {
    pub fn colour(self) -> Option<Colour> {
        match self {
            Self::Nv12(c) | Self::Nv21(c) | Self::I420(c) | Self::Yuyv(c) | Self::Uyvy(c) => {
                Some(c)
            }
            _ => None,
        }
    }

    pub fn shares_rows(self) -> bool {
        matches!(self, Self::Nv12(_) | Self::Nv21(_) | Self::I420(_))
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Size {
    Same,
    To([usize; 2]),
    Shorter(usize),
    Letterbox([usize; 2], u8),
}

#[derive(Clone, Debug)]
pub struct Scene {
    pub seed: u64,
    pub encoding: Encoding,
    pub stored: [usize; 2],
    pub orientation: Orientation,
    /// Of the upright frame.
    pub part: [Range<usize>; 2],
    pub size: Size,
    pub crop: Option<[usize; 2]>,
    pub filter: Filter,
    pub antialias: bool,
    pub channels: Channels,
}

pub fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.below(items.len())]
}

impl Scene {
    pub fn random<T: Level>(seed: u64) -> Self {
        let rng = &mut Rng(seed);
        let (colour, channels) = (pick(rng, &COLOURS), 1 + rng.below(4));
        let encoding = match rng.below(if size_of::<T>() == 1 { 14 } else { 1 }) {
            ..7 => Encoding::Pixels { channels, alpha: channels % 2 == 0 && rng.below(2) == 0 },
            7 | 8 => Encoding::Rgb565 { big_endian: rng.below(2) == 0 },
            _ => pick(
                rng,
                &[Encoding::Nv12, Encoding::Nv21, Encoding::I420, Encoding::Yuyv, Encoding::Uyvy],
            )(colour),
        };
        // Thin and long, or a few vectors each way.
        let limits = pick(
            rng,
            &if cfg!(miri) {
                [[3, 70], [2, 250], [3, 70], [2, 250], [9, 9], [40, 3]]
            } else {
                [[6, 6], [80, 80], [80, 80], [8, 700], [5, 1400], [300, 10]]
            },
        );
        let sides = |rng: &mut Rng, limits: [usize; 2]| limits.map(|limit| 1 + rng.below(limit));
        let mut stored = sides(rng, limits);
        if matches!(encoding, Encoding::Yuyv(_) | Encoding::Uyvy(_)) {
            stored[1] += stored[1] % 2;
        }
        let orientation = Orientation::from_exif(rng.below(14) as u8).unwrap_or_default();
        let upright = if orientation as u8 > 4 { [stored[1], stored[0]] } else { stored };
        let margin = pick(rng, &[0, 1, 1]);
        let mut part = upright
            .map(|len| margin * rng.below(len / 3 + 1)..len - margin * rng.below(len / 3 + 1));
        let (mut filter, mut antialias) = (pick(rng, &FILTERS), rng.below(3) != 0);
        let [height, width] = part.each_ref().map(Range::len);
        let size = match rng.below(10) {
            0 => Size::Same,
            1 => Size::To(pick(
                rng,
                &[[height, 1 + width / 3], [2 * height, width], [1 + height / 3, width]],
            )),
            2 if height.min(width) > 1 => {
                part.iter_mut().for_each(|range| range.end -= range.len() % 2);
                (filter, antialias) = pick(rng, &[(Filter::Box, true), (Filter::Bilinear, false)]);
                Size::To([height / 2, width / 2])
            }
            3 if height.max(width) < 4 * height.min(width) => Size::Shorter(1 + rng.below(60)),
            4 => Size::Letterbox(sides(rng, [60; 2]), rng.bits() as u8),
            5 if width > 150 => {
                (filter, antialias) = (pick(rng, &[Filter::Nearest, Filter::Bilinear]), false);
                Size::To([1 + rng.below(height), 32 + rng.below(width / 5)])
            }
            5 | 6 => Size::To(sides(rng, [height / 3 + 1, width / 3 + 1])),
            _ => Size::To(sides(rng, [2 * height + 9, 2 * width + 9].map(|limit| limit.min(250)))),
        };
        let crop = (rng.below(4) == 0).then(|| sides(rng, [50; 2]));
        let channels = pick(
            rng,
            &[Channels::Same, Channels::Same, Channels::Rgb, Channels::Bgr, Channels::Grey],
        );
        Self { seed, encoding, stored, orientation, part, size, crop, filter, antialias, channels }
    }

    pub fn resize(&self) -> Resize {
        let resize = match self.size {
            Size::Same => Resize::none(),
            Size::To(size) => Resize::to(size),
            Size::Shorter(side) => Resize::shorter(side),
            Size::Letterbox(size, fill) => Resize::letterbox(size, fill),
        };
        self.crop
            .map_or(resize, |size| resize.crop(size))
            .filter(self.filter)
            .antialias(self.antialias)
            .channels(self.channels)
    }

    /// The stored planes, of noise.
    pub fn planes<T: Level>(&self) -> Vec<Array<T>> {
        let ([h, w], rng) = (self.stored, &mut Rng(!self.seed));
        let chroma = |samples| [h.div_ceil(2), w.div_ceil(2), samples];
        let shapes = match self.encoding {
            Encoding::Pixels { channels, .. } => vec![[h, w, channels]],
            Encoding::Rgb565 { .. } => vec![[h, w, 2]],
            Encoding::Nv12(_) | Encoding::Nv21(_) => vec![[h, w, 1], chroma(2)],
            Encoding::I420(_) => vec![[h, w, 1], chroma(1), chroma(1)],
            Encoding::Yuyv(_) | Encoding::Uyvy(_) => vec![[h, 2 * w, 1]],
        };
        let mut noise = |shape: [usize; 3]| {
            let level = |_| T::of(T::WHITE * (0.5 + 0.55 * rng.signed_unit()).clamp(0.0, 1.0));
            Array::of(shape, &Vec::from_iter((0..shape.iter().product()).map(level)))
        };
        shapes.into_iter().map(&mut noise).collect()
    }

    /// The frame as it is stored.
    pub fn stored_frame<'a, T: Level>(&self, planes: &'a [Array<T>]) -> Frame<'a, T> {
        let views = Vec::from_iter(planes.iter().map(Array::view));
        match self.encoding {
            Encoding::Pixels { alpha: false, .. } => Frame::new(views[0]).unwrap(),
            Encoding::Pixels { alpha: true, .. } => Frame::with_alpha(views[0]).unwrap(),
            encoding => T::camera(encoding, &views),
        }
    }

    pub fn frame<'a, T: Level>(&self, planes: &'a [Array<T>]) -> Frame<'a, T> {
        let [rows, columns] = self.part.clone();
        self.stored_frame(planes).orient(self.orientation).crop(rows, columns).unwrap()
    }

    /// The result, by way of dense arrays.
    pub fn run<T: Level>(&self, planes: &[Array<T>]) -> Vec<T> {
        run(self.resize(), &self.frame(planes))
    }

    /// RGB or YUV at full size, with each chroma sample repeated over its pixels.
    fn decoded<T: Level>(&self, planes: &[Array<T>]) -> Image {
        let views = Vec::from_iter(planes.iter().map(Array::view));
        let at = |plane: usize, index: [usize; 3]| views[plane][index].into();
        let channels =
            if let Encoding::Pixels { channels, .. } = self.encoding { channels } else { 3 };
        Image::new([self.stored[0], self.stored[1], channels], |[y, x, c]| {
            match (self.encoding, c) {
                (Encoding::Pixels { .. }, _) => at(0, [y, x, c]),
                (Encoding::Rgb565 { big_endian }, _) => {
                    let [high, low] =
                        [!big_endian, big_endian].map(|second| at(0, [y, x, second.into()]) as u32);
                    let (shift, bits) = [(11, 5), (5, 6), (0, 5)][c];
                    let field = (high * 256 + low) >> shift & ((1 << bits) - 1);
                    ((field << bits | field) >> (2 * bits - 8)).into()
                }
                (Encoding::Yuyv(_), _) => at(0, [y, [2 * x, x / 2 * 4 + 1, x / 2 * 4 + 3][c], 0]),
                (Encoding::Uyvy(_), _) => at(0, [y, [2 * x + 1, x / 2 * 4, x / 2 * 4 + 2][c], 0]),
                (_, 0) => at(0, [y, x, 0]),
                (Encoding::Nv12(_), _) => at(1, [y / 2, x / 2, c - 1]),
                (Encoding::Nv21(_), _) => at(1, [y / 2, x / 2, 2 - c]),
                (Encoding::I420(_), _) => at(c, [y / 2, x / 2, 0]),
            }
        })
    }

    /// The exact result, with NaN for colours that too little alpha leaves uncertain.
    pub fn expected<T: Level>(&self, planes: &[Array<T>]) -> Image {
        let image = self.decoded(planes).orient(self.orientation).crop(&self.part);
        let [height, width, count] = image.shape;
        let (mut level, mut padded) = (0.0, None);
        let size = match self.size {
            Size::Same => [height, width],
            Size::To(size) => size,
            Size::Shorter(side) => [height, width].map(|len| side * len / height.min(width)),
            Size::Letterbox(size, fill) => {
                (level, padded) = (f64::from(fill) * T::WHITE / 255.0, Some(size));
                let (to, from) = if size[0] * width < size[1] * height {
                    (size[0], height)
                } else {
                    (size[1], width)
                };
                [height, width].map(|len| {
                    (((len * to) as f64 / from as f64).round_ties_even() as usize).max(1)
                })
            }
        };

        let alpha = matches!(self.encoding, Encoding::Pixels { alpha: true, .. });
        let resize =
            |image: &Image, between| image.resize(size, self.filter, self.antialias, between);
        let clamp = |x: f64| if T::WHITE > 1.0 { x.clamp(0.0, T::WHITE) } else { x };
        let last = count - 1;
        let image = match (alpha, size_of::<T>()) {
            (true, _) => resize(
                &image.map(count, |p, c| if c < last { p[c] * p[last] } else { p[c] }),
                |x| x,
            )
            .map(count, |p, c| match p[last] > 0.02 * T::WHITE {
                _ if c == last => clamp(p[c]),
                true => clamp(p[c] / p[last]),
                false => f64::NAN,
            }),
            (false, 1) => resize(&image, |x| x.clamp(0.0, 255.0)),
            (false, _) => resize(&image, |x| x).map(count, |p, c| clamp(p[c])),
        };

        let rgb_grey = |p: &[f64]| match self.encoding.colour() {
            Some(colour) => from_yuv(colour, [p[0], p[1], p[2]]),
            None if count < 3 => [p[0]; 4],
            None => [p[0], p[1], p[2], 0.299 * p[0] + 0.587 * p[1] + 0.114 * p[2]],
        };
        let image = match self.channels {
            Channels::Same if self.encoding.colour().is_none() => image,
            Channels::Grey => image.map(1, |p, _| rgb_grey(p)[3]),
            Channels::Bgr => image.map(3, |p, c| rgb_grey(p)[2 - c]),
            _ => image.map(3, |p, c| rgb_grey(p)[c]),
        };

        let mut fill = [level; 4];
        if alpha && self.channels == Channels::Same {
            fill[last] = T::WHITE;
        }
        let (padded, total) = (padded.unwrap_or(size), self.crop.or(padded).unwrap_or(size));
        let start = |side: usize, len: usize| match (side as f64 - len as f64) / 2.0 {
            half @ 0.0.. => half.round_ties_even() as isize,
            half => half as isize,
        };
        let corner = [0, 1].map(|axis| {
            let corner = start(size[axis], padded[axis]) + start(padded[axis], total[axis]);
            corner.clamp(1 - total[axis] as isize, size[axis] as isize - 1)
        });
        image.window(corner, total, &fill)
    }
}

/// Calls `work` with a resizer whose scratch is noise, misaligned, and ends with its allocation.
pub fn with_resizer<T: Sample, R>(
    resize: Resize,
    format: Format<T>,
    work: impl FnOnce(&mut Resizer<'_, T>) -> R,
) -> R {
    let mut scratch = Buffer::random(resize.scratch_len(format) + 1);
    work(&mut resize.prepare(format, &mut scratch[1..]).unwrap())
}

pub fn run<T: Level>(resize: Resize, frame: &Frame<'_, T>) -> Vec<T> {
    let mut out = vec![T::zeroed(); resize.shape(frame.format()).unwrap().iter().product()];
    with_resizer(resize, frame.format(), |resizer| resizer.run(frame, &mut out)).unwrap();
    out
}

/// An array of three axes, with guard bytes in any gaps.
pub struct Array<T> {
    data: Vec<T>,
    shape: [usize; 3],
    strides: [isize; 3],
    offset: usize,
}

impl<T: Pod> Array<T> {
    pub fn of(shape @ [_, width, channels]: [usize; 3], values: &[T]) -> Self {
        Self {
            data: values.to_vec(),
            shape,
            strides: [(width * channels) as isize, channels as isize, 1],
            offset: 0,
        }
    }

    /// Guard bytes in a random layout: mostly pixels or planes, and at times with flips and gaps.
    pub fn scattered(shape: [usize; 3], rng: &mut Rng) -> Self {
        let finest_first = pick(
            rng,
            &[[2, 1, 0], [2, 1, 0], [2, 1, 0], [1, 0, 2], [1, 2, 0], [2, 0, 1], [0, 1, 2]],
        );
        let (mut strides, mut offset, mut span) = ([0; 3], 0, 1);
        for (depth, axis) in finest_first.into_iter().enumerate() {
            span += usize::from(rng.below(if depth == 2 { 2 } else { 8 }) == 0);
            let flips = rng.below(4) == 0;
            strides[axis] = if flips { -(span as isize) } else { span as isize };
            offset += if flips { span * shape[axis].saturating_sub(1) } else { 0 };
            span *= shape[axis].max(1);
        }
        Self { data: vec![Self::guard(); span], shape, strides, offset }
    }

    fn guard() -> T {
        stridekit::bytemuck::pod_read_unaligned(&[GUARD; 8][..size_of::<T>()])
    }

    /// The same values in a random layout.
    pub fn rearranged(&self, rng: &mut Rng) -> Self {
        let mut other = Self::scattered(self.shape, rng);
        self.view().copy_into(&mut other.view_mut()).unwrap();
        other
    }

    pub fn view(&self) -> View<'_, T, 3> {
        View::strided(&self.data, self.shape, self.strides, self.offset).unwrap()
    }

    pub fn view_mut(&mut self) -> ViewMut<'_, T, 3> {
        ViewMut::strided(&mut self.data, self.shape, self.strides, self.offset).unwrap()
    }

    /// The values in row-major order. The gaps must be untouched.
    pub fn into_values(mut self) -> Vec<T> {
        let values = self.view().iter().copied().collect();
        self.view_mut().fill(Self::guard());
        assert!(
            cast_slice::<T, u8>(&self.data).iter().all(|&byte| byte == GUARD),
            "a gap was written"
        );
        values
    }
}

/// Runs `test` on so many scenes of bytes, and on a quarter as many of each wider type.
macro_rules! on_scenes {
    ($test:ident, $count:expr) => {{
        let count: u64 = crate::common::scale::scaled($count, 16);
        (0..count).for_each(|seed| $test::<u8>(&Scene::random::<u8>(seed)));
        (0..count / 4).for_each(|seed| $test::<u16>(&Scene::random::<u16>(seed)));
        (count..count + count / 4).for_each(|seed| $test::<f32>(&Scene::random::<f32>(seed)));
    }};
}
pub(crate) use on_scenes;

/// Floats may differ in their last bit where a layout reverses the order of a sum.
#[track_caller]
pub fn assert_alike<T: Level>(actual: &[T], expected: &[T], exactly: bool, scene: &Scene) {
    assert_eq!(actual.len(), expected.len(), "{scene:?}");
    let slack = |x: f64| if exactly || size_of::<T>() < 4 { 0.0 } else { 1e-6 * x.abs().max(1.0) };
    let differs =
        |(&a, &b): (&T, &T)| (a.into() - b.into()).abs() > slack(b.into()) || a.into().is_nan();
    if let Some(at) = actual.iter().zip(expected).position(differs) {
        panic!("sample {at} is {:?}, expected {:?}: {scene:?}", actual[at], expected[at]);
    }
}
