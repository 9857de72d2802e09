//! The weights of one axis, in the caller's scratch.
#![forbid(unsafe_code)]

use core::ops::Range;

use bytemuck::try_cast_slice_mut;

use super::axis::{Axis, lesser, over};
use super::filter::{Filter, POINT};
use crate::stage;

/// The bits below the point of 32-bit weights.
pub const LONG_PRECISION: u32 = 30;

/// The first source position that an output reads, and how many it reads.
pub type Window = [u16; 2];

/// Picks the pixels of a box out of its [`Axis::window`].
pub type Edges = fn(&Axis, usize, Range<usize>) -> Range<usize>;

/// What a table is made for.
#[derive(Clone, Copy)]
pub struct Kind {
    /// 1 if two neighbouring pixels share a sample, which then gets the weights of both. Otherwise 0.
    pub merged: u32,
    /// Whether the weights are `i32`, and not `i16`.
    pub long: bool,
}

impl Kind {
    /// The most samples in a window.
    pub const fn taps(self, axis: &Axis) -> usize {
        lesser(axis.taps(), (axis.taps() >> self.merged).wrapping_add(1))
    }

    /// The bytes from one output's weights to the next's. Vector kernels take them in pairs.
    const fn stride(self, axis: &Axis) -> usize {
        let taps = self.taps(axis);
        let padded = if stage::ENABLED { taps.wrapping_add(taps & 1) } else { taps };
        padded.wrapping_mul(if self.long { 4 } else { 2 })
    }

    /// The bytes of the table, which are a multiple of 4.
    pub const fn bytes(self, axis: &Axis) -> usize {
        let each = self.stride(axis).wrapping_add(size_of::<Window>());
        each.wrapping_mul(axis.len).wrapping_add(3) & !3
    }
}

/// For each output a window, and as many weights as that has samples. They add up to `2^precision` exactly.
///
/// Neither end of the windows falls from one output to the next. Zeros follow the weights up to the stride.
#[derive(Default)]
pub struct Table<'s> {
    windows: &'s mut [Window],
    weights: &'s mut [u8],
    pub stride: usize,
    pub precision: u32,
    /// The most samples in any window.
    pub most: usize,
    /// Whether no weight is negative.
    pub convex: bool,
    /// Whether the outputs are the samples of the extent, one for one.
    pub copies: bool,
    long: bool,
}

impl<'s> Table<'s> {
    /// Fills `room`, which has the table's bytes and is aligned to 4. The upright axis starts at pixel `first`.
    pub fn fill(
        &mut self,
        room: &'s mut [u8],
        axis: &Axis,
        first: usize,
        kind: Kind,
        edges: Option<Edges>,
    ) {
        let split = room.split_at_mut_checked(axis.len.wrapping_mul(size_of::<Window>()));
        let (windows, weights) = split.unwrap_or_default();
        weights.fill(0);
        *self = Self {
            windows: try_cast_slice_mut(windows).unwrap_or_default(),
            weights,
            stride: kind.stride(axis),
            precision: if kind.long { LONG_PRECISION } else { axis.precision(kind.merged) },
            most: 0,
            convex: !matches!(axis.filter, Filter::Bicubic | Filter::Lanczos3),
            copies: true,
            long: kind.long,
        };
        let inverse = (1u64 << 61).checked_div(axis.unit()).unwrap_or(0);
        for index in 0..axis.len {
            let mut pixels = axis.window(index);
            if let (Some(edges), Filter::Box) = (edges, axis.filter) {
                pixels = edges(axis, index, pixels);
            }
            let sample = |pixel: usize| first.wrapping_add(pixel).wrapping_shr(kind.merged);
            let start = sample(pixels.start);
            let len = sample(pixels.end.wrapping_sub(1)).wrapping_sub(start).wrapping_add(1);
            if let Some(window) = self.windows.get_mut(index) {
                *window = [start as u16, len as u16];
            }
            self.most = self.most.max(len);
            self.copies &= len == 1 && start == self.window(0).start.wrapping_add(index);
            let heights = Heights { axis, centre: axis.centre(index), inverse };
            heights.share(pixels, self.precision, &mut |pixel, weight| {
                self.add(index, sample(pixel).wrapping_sub(start), weight);
            });
        }
    }

    #[inline]
    fn add(&mut self, index: usize, tap: usize, weight: i32) {
        let row = self.weights.get_mut(index.wrapping_mul(self.stride)..).unwrap_or_default();
        if self.long {
            if let Some(bytes) = row.as_chunks_mut().0.get_mut(tap) {
                *bytes = i32::from_ne_bytes(*bytes).wrapping_add(weight).to_ne_bytes();
            }
        } else if let Some(bytes) = row.as_chunks_mut().0.get_mut(tap) {
            *bytes = i16::from_ne_bytes(*bytes).wrapping_add(weight as i16).to_ne_bytes();
        }
    }

    /// Makes this the table of the reversed outputs, from the reversed source of `len` samples.
    pub fn mirror(&mut self, len: usize) {
        // Reversing every byte reverses the outputs, their taps, and the bytes of each weight.
        let used = self.windows.len().wrapping_mul(self.stride);
        let mut rest = self.weights.get_mut(..used).unwrap_or_default();
        rest.reverse();
        self.windows.reverse();
        let size = if self.long { 4 } else { 2 };
        for [start, taps] in self.windows.iter_mut() {
            *start = (len as u16).wrapping_sub(*start).wrapping_sub(*taps);
            let Some((row, later)) = rest.split_at_mut_checked(self.stride) else { return };
            row.reverse();
            let row = row.get_mut(..usize::from(*taps).wrapping_mul(size)).unwrap_or_default();
            if self.long {
                row.as_chunks_mut::<4>().0.reverse();
            } else {
                row.as_chunks_mut::<2>().0.reverse();
            }
            rest = later;
        }
    }

    #[inline]
    pub fn windows(&self) -> &[Window] {
        self.windows
    }

    /// The samples of output `index`. Past the last output, it is an empty range past every sample.
    #[inline]
    pub fn window(&self, index: usize) -> Range<usize> {
        self.windows.get(index).map_or(usize::MAX..usize::MAX, samples)
    }

    /// The samples from the first window to the last.
    #[inline]
    pub fn extent(&self) -> Range<usize> {
        self.window(0).start..self.window(self.windows.len().wrapping_sub(1)).end
    }

    /// The number of outputs that read nothing from position `end` on.
    pub fn ending_by(&self, end: usize) -> usize {
        self.windows.partition_point(|window| samples(window).end <= end)
    }

    /// The number of outputs that read nothing before position `start`.
    pub fn starting_from(&self, start: usize) -> usize {
        self.windows
            .len()
            .wrapping_sub(self.windows.partition_point(|window| samples(window).start < start))
    }

    /// The address of the weight of an output's `tap`.
    #[inline]
    pub fn weights(&self, index: usize, tap: usize) -> *const u8 {
        let within = tap.wrapping_mul(if self.long { 4 } else { 2 });
        self.weights.as_ptr().wrapping_add(index.wrapping_mul(self.stride).wrapping_add(within))
    }
}

#[inline(always)]
pub fn samples(&[start, len]: &Window) -> Range<usize> {
    start.into()..usize::from(start).wrapping_add(len.into())
}

/// The filter, laid over one output.
struct Heights<'a> {
    axis: &'a Axis,
    centre: u64,
    /// `2⁶²` over the filter's unit of distance.
    inverse: u64,
}

impl Heights<'_> {
    #[inline(always)]
    fn at(&self, pixel: usize) -> i64 {
        let distance =
            ((pixel as u64) << 1 | 1).wrapping_mul(self.axis.resized as u64).abs_diff(self.centre);
        self.axis.filter.height((distance.wrapping_mul(self.inverse) >> (62 - POINT)).cast_signed())
    }

    /// Shares `2^precision` among `pixels`. It rounds the running sum, so that no error builds up.
    #[inline(never)]
    fn share(&self, pixels: Range<usize>, precision: u32, give: &mut impl FnMut(usize, i32)) {
        let (last, mut given) = (pixels.end.wrapping_sub(1), 0i64);
        if pixels.start < last {
            // A host has the stack to keep most heights for their second use.
            let (mut kept, mut total) = ([0i32; if stage::ENABLED { 64 } else { 0 }], 0i64);
            for pixel in pixels.clone() {
                let height = self.at(pixel);
                total = total.wrapping_add(height);
                if let Some(kept) = kept.get_mut(pixel.wrapping_sub(pixels.start)) {
                    *kept = height as i32;
                }
            }
            // The total and its inverse get 31 bits each.
            let dropped = total.checked_ilog2().unwrap_or(0).saturating_sub(POINT);
            let inverse = (1i64 << 61).checked_div(total.wrapping_shr(dropped)).unwrap_or(0);
            let mut sum = 0i64;
            for pixel in pixels.start..last {
                let height = kept.get(pixel.wrapping_sub(pixels.start));
                sum = sum
                    .wrapping_add(height.map_or_else(|| self.at(pixel), |&height| height.into()));
                let share = sum.wrapping_shr(dropped).wrapping_mul(inverse);
                let due = share.wrapping_shr(60u32.wrapping_sub(precision)).wrapping_add(1) >> 1;
                give(pixel, due.wrapping_sub(given) as i32);
                given = due;
            }
        }
        give(last, 1i64.wrapping_shl(precision).wrapping_sub(given) as i32);
    }
}

/// Where a pixel's centre lies on the edge of a box, Pillow lets the rounding of its `f64` arithmetic
/// decide. One pixel more or less changes a result by many levels, so this rounds in the same places.
pub fn pillow_edges(axis: &Axis, index: usize, window: Range<usize>) -> Range<usize> {
    let scale = axis.source as f64 / axis.resized as f64;
    let centre = (axis.skipped.wrapping_add(index) as f64 + 0.5) * scale;
    let width = if axis.stretches { scale } else { 1.0 };
    let [start, end] = [-0.5, 0.5].map(|side| (centre + side * width + 0.5) as usize);
    let inside = |pixel: &usize| {
        let distance = (*pixel as f64 - centre + 0.5) * (1.0 / width);
        (start..end).contains(pixel) && distance > -0.5 && distance <= 0.5
    };
    let under = over(axis.centre(index), (axis.resized as u64) << 1);
    let last = window.clone().rfind(inside).unwrap_or(under);
    window.clone().find(inside).unwrap_or(under)..last.wrapping_add(1)
}
