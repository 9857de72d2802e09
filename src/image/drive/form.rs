//! The choices that the strides of a frame and a destination leave. None changes what is computed,
//! but that `mirrors` reverses the order of a float sum.
#![forbid(unsafe_code)]

use crate::image::format::{Encoding, Packing};
use crate::image::grid::{CHANNELS, COLUMNS, Grid, ROWS};
use crate::image::orientation::swapped;
use crate::image::plan::Plan;
use crate::image::resize::Channels;

/// How a frame is walked, and how its rows lie in the buffers. The first strip decides for the others.
/// A frame whose strides do not suit it is gathered into it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Form {
    /// Whether the walk's rows are the stored columns.
    pub swaps: bool,
    /// Whether each row is walked from its last pixel.
    pub mirrors: bool,
    /// Whether each channel is a plane.
    pub splits: bool,
    /// Whether a pixel's channels lie last first.
    pub backwards: bool,
    /// Whether resampled lines are pixels, and not planes; and whether their channels lie last first.
    pub interleaves: bool,
    pub reverses: bool,
}

impl Form {
    /// For a frame whose first plane is `source`, and an upright `output`. Only a `whole` one may be swapped.
    pub fn new(plan: &Plan, source: &Grid, output: &Grid, whole: bool) -> Self {
        if let Encoding::Yuv(packing, _) = plan.picture.encoding {
            // A plane of pairs stays one, in its own order.
            let paired = matches!(packing, Packing::Nv12 | Packing::Nv21) && plan.kept > 1;
            return Self {
                interleaves: paired,
                reverses: paired && packing == Packing::Nv21,
                ..Self::default()
            };
        }
        let ([rows, columns, _], [height, width]) =
            (source.strides.map(isize::unsigned_abs), plan.picture.len);
        let swaps =
            whole && plan.may_swap() && height > 1 && rows != 0 && (rows < columns || width == 1);
        let [_, step, channel] = source.swapped(swaps).strides;
        let several = plan.picture.channels > 1 && !plan.decodes();
        let splits = several && step.unsigned_abs() == plan.sample;
        let backwards = several && !splits && channel < 0;

        // Some routes leave the pixels as they lie. Filtering across arranges them for the destination at no cost.
        let [_, across] = swapped([&plan.axes[ROWS], &plan.axes[COLUMNS]], swaps);
        let stays = plan.kept == plan.picture.channels
            && (across.keeps() || plan.both_ways(swaps, plan.kept, false).is_some());
        let output = output.swapped(plan.picture.turn.swaps != swaps);
        let interleaves =
            plan.kept > 1 && !splits && !plan.mixes() && (stays || output.has_pixels());
        let reversed = if stays {
            backwards
        } else {
            (output.strides[CHANNELS] < 0) != (plan.channels == Channels::Bgr)
        };
        Self {
            swaps,
            mirrors: step < 0,
            splits,
            backwards,
            interleaves,
            reverses: interleaves && reversed,
        }
    }

    /// Whether it mirrors a `stored` axis.
    #[inline]
    pub fn mirrors(&self, stored: usize) -> bool {
        self.mirrors && (stored == ROWS) == self.swaps
    }
}
