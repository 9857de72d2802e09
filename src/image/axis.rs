//! One axis of a resize, as exact arithmetic: which source pixels each output reads.
//!
//! Positions count in the upright image. Of `n` pixels resized to `m`, with lengths in units of `1 / 2m` of a
//! source pixel, source pixel `j` has its centre at `(2j + 1) * m` and output `i` at `(2i + 1) * n`.
#![forbid(unsafe_code)]

use core::ops::Range;

use super::filter::Filter;

/// An axis that is resized, and then cropped or padded.
#[derive(Clone, Copy, Debug)]
pub struct Axis {
    /// `n`, which is not 0.
    pub source: usize,
    /// `m`, which is not 0. Only a part is made, so it may be up to `MAX_SIDE` squared.
    pub resized: usize,
    /// The first resized pixel that the output has, and how many it has: at least one.
    pub skipped: usize,
    pub len: usize,
    /// The padding before those, and the whole length of the output.
    pub before: usize,
    pub total: usize,
    pub filter: Filter,
    /// Whether the filter is widened to the size of an output pixel.
    pub stretches: bool,
}

impl Axis {
    /// `offset` is where the output starts in the resized axis. The two overlap.
    pub const fn new(
        [source, resized, total]: [usize; 3],
        offset: i64,
        filter: Filter,
        antialias: bool,
    ) -> Self {
        let (skipped, before) =
            if offset < 0 { (0, offset.unsigned_abs() as usize) } else { (offset as usize, 0) };
        let len = lesser(resized.wrapping_sub(skipped), total.wrapping_sub(before));
        let picks = source == resized || (matches!(filter, Filter::Box) && !antialias);
        let filter = if picks { Filter::Nearest } else { filter };
        let stretches = antialias && source > resized && !matches!(filter, Filter::Nearest);
        Self { source, resized, skipped, len, before, total, filter, stretches }
    }

    /// Whether the pixels stay as they are.
    #[inline]
    pub const fn keeps(&self) -> bool {
        self.source == self.resized
    }

    /// Whether each output is the mean of its own two pixels.
    #[inline]
    pub const fn halves(&self) -> bool {
        self.source as u64 == (self.resized as u64) << 1
            && matches!((self.filter, self.stretches), (Filter::Box, _) | (Filter::Bilinear, false))
    }

    /// Whether no window has more than two pixels, or a negative weight.
    #[inline]
    pub fn is_short(&self) -> bool {
        matches!(
            (self.filter, self.stretches),
            (Filter::Nearest, _) | (Filter::Box | Filter::Bilinear, false)
        )
    }

    /// Whether windows are short, and so far apart that picking them is faster than taking all of a row
    /// of so many `channels`. If the samples are `merged`, two pixels share them.
    #[inline]
    pub fn is_sparse(&self, channels: usize, merged: bool) -> bool {
        let bytes = (self.source as u64).wrapping_mul(channels as u64) >> u8::from(merged);
        let fewest = if self.filter == Filter::Nearest { 5 } else { channels.wrapping_add(5) };
        self.is_short() && bytes >= (self.resized as u64).wrapping_mul(fewest as u64)
    }

    /// The padding that a walk meets first, which `flips` the axis or does not.
    #[inline]
    pub const fn bar(&self, flips: bool) -> usize {
        if flips {
            self.total.wrapping_sub(self.before).wrapping_sub(self.len)
        } else {
            self.before
        }
    }

    /// Half of the filter's unit of distance.
    #[inline]
    pub const fn unit(&self) -> u64 {
        (if self.stretches { self.source } else { self.resized }) as u64
    }

    /// The centre of output `index`, counted without the padding.
    #[inline]
    pub const fn centre(&self, index: usize) -> u64 {
        ((self.skipped.wrapping_add(index) as u64) << 1 | 1).wrapping_mul(self.source as u64)
    }

    /// Pixels count if they are nearer to the centre than this. A box may have those on its edge.
    const fn reach(&self) -> u64 {
        let on_edge = matches!(self.filter, Filter::Box);
        self.filter.width().wrapping_mul(self.unit()).wrapping_add(on_edge as u64)
    }

    /// The source pixels of output `index`: from 1 to `taps`. Neither end falls as `index` rises.
    pub const fn window(&self, index: usize) -> Range<usize> {
        let (centre, m) = (self.centre(index), self.resized as u64);
        if matches!(self.filter, Filter::Nearest) {
            let under = over(centre, m << 1);
            return under..under.wrapping_add(1);
        }
        let (middle, reach) = (centre.wrapping_add(m), self.reach());
        let end = over(middle.wrapping_add(reach).wrapping_sub(1), m << 1);
        over(middle.saturating_sub(reach), m << 1)..lesser(end, self.source)
    }

    /// The most pixels in a window.
    pub const fn taps(&self) -> usize {
        lesser(over_up(self.reach(), self.resized as u64), self.source)
    }

    /// The source pixels from the first window to the last.
    pub const fn extent(&self) -> usize {
        self.window(self.len.wrapping_sub(1)).end.wrapping_sub(self.window(0).start)
    }

    /// The most outputs whose windows end within any `rows` neighbouring source pixels.
    pub const fn most_ending(&self, rows: usize) -> usize {
        // Windows that the last pixel cuts short all end there.
        let span = (lesser(rows, self.source) as u64).wrapping_mul(self.resized as u64);
        let most = over_up((span << 1).wrapping_add(self.reach()), (self.source as u64) << 1);
        lesser(most.saturating_add(1), self.len)
    }

    /// The bits below the point of 16-bit weights: as many as keep each within `i16`, and a sum within
    /// `i32`. `merged` is 1 if each weight is that of two pixels.
    ///
    /// A stretched filter's heights add up to at least 0.75 for each pixel of its unit, and no weight
    /// of another is above 1.3. So none is above 1.34 times `2¹⁴`.
    pub fn precision(&self, merged: u32) -> u32 {
        let ratio = if self.stretches { self.source.checked_div(self.resized) } else { None };
        let spare = ratio.and_then(usize::checked_ilog2).unwrap_or(0).saturating_sub(merged);
        spare.min(8).wrapping_add(14)
    }

    /// Where the point at `position` of the output is in the source.
    pub fn to_source(self, position: f64) -> f64 {
        (position - self.before as f64 + self.skipped as f64) * self.source as f64
            / self.resized as f64
    }
}

#[inline]
pub const fn lesser(a: usize, b: usize) -> usize {
    if a < b { a } else { b }
}

#[inline]
pub const fn greater(a: usize, b: usize) -> usize {
    if a < b { b } else { a }
}

/// `a / b`, saturated. `b` is not 0.
pub const fn over(a: u64, b: u64) -> usize {
    match a.checked_div(b) {
        Some(quotient) if quotient <= usize::MAX as u64 => quotient as usize,
        _ => usize::MAX,
    }
}

const fn over_up(a: u64, b: u64) -> usize {
    over(a.wrapping_add(b).wrapping_sub(1), b)
}
