//! The planes of a frame: the parts whose rows are each one run, and that are resampled apart.
#![forbid(unsafe_code)]

use super::job::Job;
use crate::image::format::{Encoding, Packing};
use crate::image::grid::{CHANNELS, COLUMNS, Grid};
use crate::image::kernel::Selection;
use crate::image::table::Table;

pub struct Plane<'a> {
    /// From the first group that is read, with the samples of a group in the order of their lanes.
    pub grid: Grid,
    pub groups: usize,
    /// The stored samples in a group.
    pub samples: u8,
    /// Whether each row is one run of them, and whether that is of lanes which a kernel can read.
    pub dense: bool,
    pub readable: bool,
    /// Whether a group is of two pixels.
    pub merged: bool,
    pub down: &'a Table<'a>,
    /// The row that the frame or the strip ends before.
    pub end: usize,
    /// Those that are resampled.
    pub channels: Selection<'a>,
    /// The channels of the planes before it, and the lanes in a row of those.
    pub first_channel: usize,
    pub earlier: usize,
}

impl<'a> Plane<'a> {
    /// What comes before plane 0.
    #[inline(always)]
    pub fn new(job: &Job<'a>) -> Self {
        let channels =
            Selection { guide: &job.across[0], luma: None, group: 0, count: 0, offsets: [0; 4] };
        let (grid, down) = (Grid::NONE, &job.down[0]);
        Self {
            grid,
            groups: 0,
            samples: 0,
            dense: false,
            readable: false,
            merged: false,
            down,
            end: 0,
            channels,
            first_channel: 0,
            earlier: 0,
        }
    }

    /// Becomes the next plane, which is number `index`, if the output needs another.
    #[inline(never)]
    pub fn advance(&mut self, job: &Job<'a>, index: usize) -> bool {
        let (plan, form) = (job.plan, job.walk.form);
        self.first_channel = self.first_channel.wrapping_add(self.channels.count);
        self.earlier = self.earlier.wrapping_add(self.lanes());
        let left = plan.kept.wrapping_sub(self.first_channel);
        if left == 0 {
            return false;
        }
        let all = plan.picture.channels as u8;
        let (samples, group, mut offsets) = match (plan.picture.encoding, index) {
            (Encoding::Pixels { .. }, _) if form.splits => (1, 1, [0; 4]),
            (Encoding::Pixels { .. }, _) if form.backwards => {
                (all, all, [1, 2, 3, 4].map(|back| all.wrapping_sub(back)))
            }
            (Encoding::Pixels { .. }, _) => (all, all, [0, 1, 2, 3]),
            (Encoding::Rgb565 { .. }, _) => (2, 3, [0, 1, 2, 0]),
            (Encoding::Yuv(Packing::Yuyv, _), _) => (4, 4, [0, 1, 3, 0]),
            (Encoding::Yuv(Packing::Uyvy, _), _) => (4, 4, [1, 0, 2, 0]),
            (Encoding::Yuv(Packing::I420, _), _) | (_, 0) => (1, 1, [0; 4]),
            (Encoding::Yuv(Packing::Nv12, _), _) => (2, 2, [0, 1, 0, 0]),
            (Encoding::Yuv(Packing::Nv21, _), _) => (2, 2, [1, 0, 0, 0]),
        };
        let (packed, chroma) = (plan.is_yuv() && group == 4, plan.is_yuv() && index > 0);
        let (guide, count) = (&job.across[usize::from(chroma || packed)], left.min(group.into()));
        if form.reverses {
            offsets[..count.min(4)].reverse();
        }
        self.channels = Selection {
            guide,
            luma: packed.then_some(&job.across[0]),
            group: group.into(),
            count,
            offsets,
        };
        self.merged = chroma || packed;
        (self.samples, self.down) = (samples, &job.down[usize::from(chroma)]);
        self.end = if chroma { job.rows.end.div_ceil(2) } else { job.rows.end };

        let grid = match chroma {
            true => job.plane(index),
            false => job
                .plane(0)
                .from::<CHANNELS>(index)
                .flipped::<CHANNELS>(form.backwards, samples.into()),
        };
        let extent = guide.extent();
        (self.grid, self.groups) = (grid.from::<COLUMNS>(extent.start), extent.len());
        self.dense = grid.is_dense(samples.into(), plan.sample);
        self.readable = self.dense && !plan.decodes();
        true
    }

    /// The lanes in a row.
    #[inline]
    pub fn lanes(&self) -> usize {
        self.groups.wrapping_mul(self.channels.group)
    }
}

/// Whether every plane that is needed is dense.
#[inline(never)]
pub fn all_dense(job: &Job<'_>) -> bool {
    let mut plane = Plane::new(job);
    (0..4).map_while(|index| plane.advance(job, index).then_some(plane.dense)).all(|dense| dense)
}
