//! What a resize of one format takes, and where each buffer lies in the scratch. All of it is `const`.
#![forbid(unsafe_code)]

use super::axis::{Axis, greater, lesser};
use super::filter::Filter;
use super::format::{Encoding, Picture};
use super::kernel::{FEWEST_AT_ONCE, LONGEST_STEP, MOST_ROWS, SEGMENT};
use super::orientation::swapped;
use super::resize::{Channels, Resize};
use super::sample::Fill;
use super::table::Kind;
use crate::Error;
use crate::simd::{BLOCK, LINE};
use crate::stage;

/// What every buffer is aligned to.
pub const ALIGN: usize = if stage::ENABLED { LINE } else { align_of::<f64>() };

/// Windows of up to this many rows wait in a ring until they are whole. For longer ones, which would take
/// a large part of the frame, the rows are added to running sums as they come.
const RING_TAPS: usize = 8;
/// The rows that are decoded at once, where they are not filtered across first.
const STAGED_ROWS: usize = lesser(8, MOST_ROWS);
/// The columns that are transposed at once, unless the windows are long: half of a common L1.
const TURNED_AT_ONCE: usize = 512;

#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub picture: Picture,
    /// The stored rows and columns.
    pub axes: [Axis; 2],
    /// The bytes of a sample, and of a lane.
    pub sample: usize,
    pub lane: usize,
    /// The channels that are resampled, and those of the output.
    pub kept: usize,
    pub made: usize,
    pub channels: Channels,
    /// Whether an alpha weights the colours.
    pub weighs: bool,
    /// Whether one channel is made of red, green and blue.
    pub greys: bool,
    /// The samples of a pixel of the bars, side by side.
    pub fill: Fill,
}

impl Plan {
    pub const fn new(resize: &Resize, picture: &Picture, sample: usize) -> Result<Self, Error> {
        if let Err(error) = picture.check() {
            return Err(error);
        }
        let axes = match resize.axes(picture) {
            Ok(axes) => axes,
            Err(error) => return Err(error),
        };
        let blends =
            !matches!((axes[0].filter, axes[1].filter), (Filter::Nearest, Filter::Nearest));
        let weighs = blends && matches!(picture.encoding, Encoding::Pixels { alpha: true });
        let yuv = matches!(picture.encoding, Encoding::Yuv(..));
        let colours = if picture.channels < 3 { 1 } else { 3 };
        let (kept, made) = match resize.channels {
            Channels::Same => (picture.channels, picture.channels),
            Channels::Rgb | Channels::Bgr => (colours, 3),
            Channels::Grey => (if yuv { 1 } else { colours }, 1),
        };
        Ok(Self {
            picture: *picture,
            axes,
            sample,
            lane: if sample == 1 && !weighs { 1 } else { 4 },
            kept: if weighs { picture.channels } else { kept },
            made,
            channels: resize.channels,
            weighs,
            greys: made < kept,
            fill: Fill::new(
                resize.fill,
                sample,
                if matches!(
                    (resize.channels, picture.encoding),
                    (Channels::Same, Encoding::Pixels { alpha: true })
                ) {
                    made
                } else {
                    0
                },
            ),
        })
    }

    /// The upright output's.
    #[inline]
    pub const fn shape(&self) -> [usize; 3] {
        let [height, width] =
            swapped([self.axes[0].total, self.axes[1].total], self.picture.turn.swaps);
        [height, width, self.made]
    }

    #[inline]
    pub const fn is_yuv(&self) -> bool {
        matches!(self.picture.encoding, Encoding::Yuv(..))
    }

    /// The bytes of a running sum of lanes.
    #[inline]
    pub const fn sum(&self) -> usize {
        if self.lane == 1 { size_of::<i32>() } else { size_of::<f64>() }
    }

    /// Whether lanes are not samples, and must be made into them.
    #[inline]
    pub const fn narrows(&self) -> bool {
        self.weighs || self.lane != self.sample
    }

    /// Whether the stored pixels are not lanes.
    #[inline]
    pub const fn decodes(&self) -> bool {
        self.narrows() || matches!(self.picture.encoding, Encoding::Rgb565 { .. })
    }

    /// Whether the resampled lanes are not yet the output's samples.
    #[inline]
    pub const fn mixes(&self) -> bool {
        self.narrows() || self.greys || self.is_yuv()
    }

    #[inline]
    pub const fn keeps_size(&self) -> bool {
        self.axes[0].keeps() && self.axes[1].keeps()
    }

    /// Whether the stored samples are the output's, so that nothing is resampled.
    #[inline]
    pub const fn only_converts(&self) -> bool {
        self.keeps_size() && !self.greys && matches!(self.picture.encoding, Encoding::Pixels { .. })
    }

    /// The table of a stored axis, for its luma or its `chroma`. It has none for chroma that is not subsampled.
    #[inline]
    pub const fn table(&self, axis: usize, chroma: bool) -> Option<Kind> {
        if chroma && self.picture.encoding.subsampling()[axis & 1] == 0 {
            return None;
        }
        Some(Kind { merged: chroma as u32, long: self.lane > 1 })
    }

    /// The bytes of all tables.
    pub const fn table_bytes(&self) -> usize {
        let (mut bytes, mut index) = (0usize, 0);
        while index < 4 {
            if let Some(kind) = self.table(index / 2, index % 2 == 1) {
                bytes = bytes.wrapping_add(kind.bytes(&self.axes[index / 2]));
            }
            index += 1;
        }
        aligned(bytes)
    }

    /// Whether a frame may be walked along its columns, as a transposed view is.
    #[inline]
    pub const fn may_swap(&self) -> bool {
        stage::ENABLED && !self.is_yuv()
    }

    /// The bytes of the tables and the buffers, with room to align them.
    pub const fn scratch_len(&self) -> usize {
        let swapped = if self.may_swap() { self.rooms(true).end } else { 0 };
        greater(self.rooms(false).end, swapped)
            .wrapping_add(self.table_bytes())
            .wrapping_add(ALIGN - 1)
    }

    /// Each pass rounds, so their order is decided in the upright image, and strides and orientations do
    /// not change it. Filtering across costs the most, so it gets the fewer rows.
    const fn across_first(&self, swaps: bool) -> bool {
        let [down, across] = swapped([&self.axes[0], &self.axes[1]], swaps);
        if matches!(down.filter, Filter::Nearest) || matches!(across.filter, Filter::Nearest) {
            return down.resized > down.source && !across.keeps();
        }
        let turned = self.picture.turn.swaps != swaps;
        let upright = if turned { across } else { down };
        (upright.resized > upright.source) != turned
    }

    /// Whether one kernel can go both ways, on a plane with so many `channels` whose samples may be `merged`.
    #[inline]
    pub fn both_ways(&self, swaps: bool, channels: usize, merged: bool) -> Option<BothWays> {
        let [down, across] = swapped([&self.axes[0], &self.axes[1]], swaps);
        if !stage::ENABLED
            || self.lane > 1
            || across.len < FEWEST_AT_ONCE
            || self.across_first(swaps)
        {
            None
        } else if down.halves() && across.halves() {
            // Chroma does not halve with its luma: after an odd crop, its windows overlap.
            (!merged).then_some(BothWays::Halve)
        } else {
            (down.is_short() && across.is_sparse(channels, merged)).then_some(BothWays::Sparse)
        }
    }

    /// The buffers for a walk along the stored rows, or if it `swaps` along the columns.
    pub const fn rooms(&self, swaps: bool) -> Rooms {
        let [down, across] = swapped([&self.axes[0], &self.axes[1]], swaps);
        let (lane, across_first, extent) = (self.lane, self.across_first(swaps), across.extent());
        // The lanes in a row of all planes, in one of the widest, and in a window of that.
        let (pairs, taps) = ((extent / 2).wrapping_add(1), across.taps().wrapping_add(3));
        let (all, widest, window) =
            match (self.picture.encoding.subsampling(), self.picture.channels) {
                ([0, 0], count) => (
                    extent.wrapping_mul(count),
                    extent.wrapping_mul(count),
                    taps.wrapping_mul(count),
                ),
                ([0, _], _) => (pairs << 2, pairs << 2, taps << 1),
                _ => (pairs << 2, pairs << 1, taps),
            };
        let made = across.len.wrapping_mul(self.kept);
        let held = if across_first { made } else { all };
        let (ring_pitch, band_pitch, out_pitch) =
            (pitch(held, lane), pitch(widest, lane), pitch(made, lane));
        let sums_pitch = aligned(held.wrapping_add(4 * LONGEST_STEP).wrapping_mul(self.sum()));

        let register_rows = if lane == 1 { MOST_ROWS } else { MOST_ROWS.div_ceil(4) };
        let (lines, long) = (lesser(register_rows, down.len), down.taps() > RING_TAPS);
        let chunk = lesser(if across_first { register_rows } else { STAGED_ROWS }, down.extent());
        let slots = if long { chunk } else { chunk.wrapping_add(down.taps()).wrapping_sub(1) };
        let open = if long { down.filter.width() as usize } else { 0 };
        let capacity = greater(BLOCK, lesser(widest, greater(TURNED_AT_ONCE, window << 2)));

        // The band also holds the samples that are mixed or split from the lines.
        let (mut sizes, out) = ([0; 7], out_pitch.wrapping_mul(lines));
        sizes[Room::Band as usize] =
            if stage::ENABLED || (self.mixes() && !self.only_converts()) { out } else { 0 };
        if !self.only_converts() {
            let rows = band_pitch.wrapping_mul(if across_first { chunk } else { lines });
            let register = if stage::ENABLED { MOST_ROWS } else { 0 };
            sizes[Room::Ring as usize] = ring_pitch.wrapping_mul(slots);
            sizes[Room::Sums as usize] = sums_pitch.wrapping_mul(open);
            sizes[Room::Band as usize] = greater(sizes[Room::Band as usize], rows);
            sizes[Room::Out as usize] = out;
            sizes[Room::Spare as usize] =
                if self.decodes() { all.wrapping_mul(self.sample) } else { 0 };
            sizes[Room::Columns as usize] = capacity.wrapping_add(window).wrapping_mul(register);
            sizes[Room::Turned as usize] =
                lesser(SEGMENT, across.len).wrapping_mul(self.kept).wrapping_mul(register);
        }
        let (mut starts, mut end, mut index) = ([0; 7], 0usize, 0);
        while index < sizes.len() {
            (starts[index], end) = (end, end.wrapping_add(aligned(sizes[index])));
            index += 1;
        }
        Rooms {
            across_first,
            lines,
            chunk,
            slots,
            open,
            capacity,
            ring_pitch,
            sums_pitch,
            band_pitch,
            out_pitch,
            starts,
            end,
        }
    }
}

pub enum BothWays {
    Halve,
    Sparse,
}

/// The driver's buffers, in their order.
#[derive(Clone, Copy)]
pub enum Room {
    /// Rows that wait to be filtered down, with all planes side by side.
    Ring,
    /// The running sums of the lines that have had some of their rows.
    Sums,
    /// The rows of one plane that wait to be filtered across.
    Band,
    /// Resampled lines.
    Out,
    /// One stored row, made dense to be decoded.
    Spare,
    /// See [`Across`](super::kernel::Across).
    Columns,
    Turned,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Rooms {
    pub across_first: bool,
    /// The most lines that are made at once, and the most rows that enter the ring at once.
    pub lines: usize,
    pub chunk: usize,
    /// The rows of the ring, and of the sums. There are no sums if whole windows fit the ring.
    pub slots: usize,
    pub open: usize,
    pub capacity: usize,
    pub ring_pitch: usize,
    pub sums_pitch: usize,
    pub band_pitch: usize,
    pub out_pitch: usize,
    pub starts: [usize; 7],
    pub end: usize,
}

const fn aligned(bytes: usize) -> usize {
    bytes.wrapping_add(ALIGN - 1) & !(ALIGN - 1)
}

/// An odd number of cache lines, so that the rows of a column do not share a set.
const fn pitch(lanes: usize, lane: usize) -> usize {
    aligned(lanes.wrapping_mul(lane)) | if stage::ENABLED { LINE } else { 0 }
}
