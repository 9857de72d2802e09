//! Images in `f64`, by the textbook.

use std::f64::consts::PI;
use std::ops::Range;

use stridekit::image::{Colour, Filter, Orientation};

pub const FILTERS: [Filter; 5] =
    [Filter::Nearest, Filter::Box, Filter::Bilinear, Filter::Bicubic, Filter::Lanczos3];
pub const COLOURS: [Colour; 4] =
    [Colour::BT601_LIMITED, Colour::BT601_FULL, Colour::BT709_LIMITED, Colour::BT709_FULL];

#[derive(Clone)]
pub struct Image {
    pub shape: [usize; 3],
    pub values: Vec<f64>,
}

impl Image {
    pub fn new(
        shape @ [_, width, channels]: [usize; 3],
        value: impl Fn([usize; 3]) -> f64,
    ) -> Self {
        let at = |i| value([i / channels / width, i / channels % width, i % channels]);
        Self { shape, values: (0..shape.iter().product()).map(at).collect() }
    }

    pub fn pixel(&self, y: usize, x: usize) -> &[f64] {
        &self.values[(y * self.shape[1] + x) * self.shape[2]..][..self.shape[2]]
    }

    /// Makes `channels` of each pixel.
    pub fn map(&self, channels: usize, value: impl Fn(&[f64], usize) -> f64) -> Self {
        Self::new([self.shape[0], self.shape[1], channels], |[y, x, c]| value(self.pixel(y, x), c))
    }

    pub fn crop(&self, [rows, columns]: &[Range<usize>; 2]) -> Self {
        Self::new([rows.len(), columns.len(), self.shape[2]], |[y, x, c]| {
            self.pixel(rows.start + y, columns.start + x)[c]
        })
    }

    pub fn orient(&self, orientation: Orientation) -> Self {
        let [h, w, channels] = self.shape;
        let shape = if orientation as u8 > 4 { [w, h, channels] } else { self.shape };
        Self::new(shape, |[y, x, c]| {
            (match orientation as u8 {
                1 => self.pixel(y, x),
                2 => self.pixel(y, w - 1 - x),
                3 => self.pixel(h - 1 - y, w - 1 - x),
                4 => self.pixel(h - 1 - y, x),
                5 => self.pixel(x, y),
                6 => self.pixel(h - 1 - x, y),
                7 => self.pixel(h - 1 - x, w - 1 - y),
                _ => self.pixel(x, w - 1 - y),
            })[c]
        })
    }

    /// Resizes the height first unless it grows, and applies `between` after each pass.
    pub fn resize(
        &self,
        size: [usize; 2],
        filter: Filter,
        antialias: bool,
        between: fn(f64) -> f64,
    ) -> Self {
        let order = if size[0] <= self.shape[0] { [0, 1] } else { [1, 0] };
        order.into_iter().fold(self.clone(), |image, axis| {
            let taps = Vec::from_iter(
                (0..size[axis]).map(|i| taps(image.shape[axis], size[axis], i, filter, antialias)),
            );
            let mut shape = image.shape;
            shape[axis] = size[axis];
            Self::new(shape, |[y, x, c]| {
                let pixel = |j| if axis == 0 { image.pixel(j, x) } else { image.pixel(y, j) };
                between(taps[[y, x][axis]].iter().map(|&(j, weight)| pixel(j)[c] * weight).sum())
            })
        })
    }

    /// The `size` from `corner` on, with `fill` where that lies outside.
    pub fn window(&self, corner: [isize; 2], size: [usize; 2], fill: &[f64]) -> Self {
        Self::new([size[0], size[1], self.shape[2]], |[y, x, c]| {
            let inside = |at: usize, axis: usize| {
                at.checked_add_signed(corner[axis]).filter(|&at| at < self.shape[axis])
            };
            inside(y, 0).zip(inside(x, 1)).map_or(fill[c], |(y, x)| self.pixel(y, x)[c])
        })
    }
}

fn taps(n: usize, m: usize, i: usize, filter: Filter, antialias: bool) -> Vec<(usize, f64)> {
    if n == m || filter == Filter::Nearest || (filter == Filter::Box && !antialias) {
        return vec![(((2 * i as u64 + 1) * n as u64 / (2 * m as u64)) as usize, 1.0)];
    }
    let sinc = |x: f64| if x == 0.0 { 1.0 } else { (PI * x).sin() / (PI * x) };
    let height = |x: f64| match (filter, x.abs()) {
        (Filter::Box, _) => f64::from(x > -0.5 && x <= 0.5),
        (Filter::Bilinear, x) => (1.0 - x).max(0.0),
        (Filter::Bicubic, x @ ..1.0) => 1.5 * x.powi(3) - 2.5 * x * x + 1.0,
        (Filter::Bicubic, x @ ..2.0) => -0.5 * x.powi(3) + 2.5 * x * x - 4.0 * x + 2.0,
        (Filter::Lanczos3, x @ ..3.0) => sinc(x) * sinc(x / 3.0),
        _ => 0.0,
    };
    let ratio = n as f64 / m as f64;
    let (centre, width) = ((i as f64 + 0.5) * ratio, if antialias { ratio.max(1.0) } else { 1.0 });
    let reach = width * if filter == Filter::Box { 0.5 } else { 3.0 };
    let near = (centre - reach + 0.5) as usize..((centre + reach + 0.5) as usize).min(n);
    let heights =
        Vec::from_iter(near.map(|j| (j, height((j as f64 - centre + 0.5) * (1.0 / width)))));
    let total: f64 = heights.iter().map(|tap| tap.1).sum();
    heights.into_iter().filter(|tap| tap.1 != 0.0).map(|(j, height)| (j, height / total)).collect()
}

/// Red, green, blue and grey, by the standards' formulas.
pub fn from_yuv(colour: Colour, [y, u, v]: [f64; 3]) -> [f64; 4] {
    let kind = COLOURS.iter().position(|&known| known == colour).unwrap();
    let (kr, kb) = if kind < 2 { (0.299, 0.114) } else { (0.2126, 0.0722) };
    let (y, range) = if kind % 2 == 0 { ((y - 16.0) / 219.0, 224.0) } else { (y / 255.0, 255.0) };
    let (red, blue) =
        (y + (v - 128.0) / range * 2.0 * (1.0 - kr), y + (u - 128.0) / range * 2.0 * (1.0 - kb));
    [red, (y - kr * red - kb * blue) / (1.0 - kr - kb), blue, y]
        .map(|x| (255.0 * x).clamp(0.0, 255.0))
}
