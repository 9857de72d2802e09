//! The planes of a frame: the parts whose rows are each one run, and that are resampled apart.
#![forbid(unsafe_code)]

use super::job::Job;
use crate::image::format::{Encoding, Packing};
use crate::image::grid::{CHANNELS, COLUMNS, Grid};
use crate::image::kernel::Channel;
use crate::image::table::Table;

pub struct Plane<'a> {
    /// From the first group that is read, with the samples of a group in the order of their lanes.
    pub grid: Grid,
    pub groups: usize,
    /// The stored samples in a group, and the lanes that they make.
    pub samples: usize,
    pub group: usize,
    /// Whether each row is one run of them, and whether that is of lanes which a kernel can read.
    pub dense: bool,
    pub readable: bool,
    pub down: &'a Table<'a>,
    pub guide: &'a Table<'a>,
    /// The row that the frame or the strip ends before.
    pub end: usize,
    /// The first `count` are resampled, in the order of their places in a line.
    pub channels: [Channel<'a>; 4],
    pub count: usize,
    pub first_channel: usize,
    /// The lanes in a row of the planes before it.
    pub earlier: usize,
}

impl<'a> Plane<'a> {
    /// What comes before plane 0.
    #[inline]
    pub fn new(job: &Job<'a>) -> Self {
        let [down, guide] = [&job.down[0], &job.across[0]];
        let channels = [Channel { table: guide, offset: 0, step: 0 }; 4];
        let (grid, dense) = (Grid::NONE, false);
        Self {
            grid,
            groups: 0,
            samples: 0,
            group: 0,
            dense,
            readable: false,
            down,
            guide,
            end: 0,
            channels,
            count: 0,
            first_channel: 0,
            earlier: 0,
        }
    }

    /// Becomes the next plane, which is number `index`, if the output needs another.
    pub fn advance(&mut self, job: &Job<'a>, index: usize) -> bool {
        let (plan, form) = (job.plan, job.form);
        self.first_channel = self.first_channel.wrapping_add(self.count);
        self.earlier = self.earlier.wrapping_add(self.lanes());
        let left = plan.kept.wrapping_sub(self.first_channel);
        if left == 0 {
            return false;
        }
        let all = plan.picture.channels;
        let (samples, group, offsets) = match (plan.picture.encoding, index) {
            (Encoding::Pixels { .. }, _) if form.splits => (1, 1, [0; 4]),
            (Encoding::Pixels { .. }, _) => (all, all, [0, 1, 2, 3]),
            (Encoding::Rgb565 { .. }, _) => (2, 3, [0, 1, 2, 0]),
            (Encoding::Yuv(Packing::Yuyv, _), _) => (4, 4, [0, 1, 3, 0]),
            (Encoding::Yuv(Packing::Uyvy, _), _) => (4, 4, [1, 0, 2, 0]),
            (Encoding::Yuv(Packing::I420, _), _) | (_, 0) => (1, 1, [0; 4]),
            (Encoding::Yuv(Packing::Nv12, _), _) => (2, 2, [0, 1, 0, 0]),
            (Encoding::Yuv(Packing::Nv21, _), _) => (2, 2, [1, 0, 0, 0]),
        };
        let packed = plan.is_yuv() && group == 4;
        let chroma = plan.is_yuv() && index > 0;
        (self.samples, self.group, self.count) = (samples, group, group.min(left));
        (self.down, self.guide) =
            (&job.down[usize::from(chroma)], &job.across[usize::from(chroma || packed)]);
        self.end = if chroma { job.end.div_ceil(2) } else { job.end };

        let grid = match job.planes.get(index) {
            Some(grid) if chroma => *grid,
            _ => job.planes[0].from::<CHANNELS>(index).flipped::<CHANNELS>(form.backwards, samples),
        };
        let extent = self.guide.extent();
        (self.grid, self.groups) = (grid.from::<COLUMNS>(extent.start), extent.len());
        self.dense = grid.is_dense(samples, plan.sample);
        self.readable = self.dense && !plan.decodes();

        for (place, channel) in (0..self.count).zip(&mut self.channels) {
            let flipped = |flips, index: usize, len: usize| {
                if flips { len.wrapping_sub(index).wrapping_sub(1) } else { index }
            };
            let offset = offsets[flipped(form.reverses, place, self.count) & 3];
            let offset = flipped(form.backwards, offset, group) as u8;
            *channel = match packed && place == 0 {
                true => Channel { table: &job.across[0], offset, step: 2 },
                false => Channel { table: self.guide, offset, step: group as u8 },
            };
        }
        true
    }

    /// The lanes in a row.
    #[inline]
    pub fn lanes(&self) -> usize {
        self.groups.wrapping_mul(self.group)
    }
}

/// Whether every plane that is needed is dense.
pub fn all_dense(job: &Job<'_>) -> bool {
    let mut plane = Plane::new(job);
    (0..4).map_while(|index| plane.advance(job, index).then_some(plane.dense)).all(|dense| dense)
}
