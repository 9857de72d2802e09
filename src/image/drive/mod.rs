//! The driver, which knows sizes and strides and no type. It is compiled once, with the crate.
//!
//! It walks the frame in the order of its memory. A **row** is a run of the source, a **line** one of the
//! output, and every turn and flip is left to the destination's strides. For a band of lines, each plane is
//! resampled by itself, and then all are finished together.

mod finish;
mod form;
mod job;
mod plane;
mod resample;
mod route;

use core::ops::Range;

pub use self::form::Form;
pub use self::job::{Job, Output, Walk, Work};
use self::plane::Plane;
pub use self::resample::Progress;
use self::resample::Resampler;
use super::grid::CHANNELS;

/// Makes `lines` of the output, bars included. If the frame goes on in a later strip, it `carries` over
/// what the next line needs of this one.
///
/// # Safety
/// As the job's type states. The rows that those lines read lie before the end of its `rows`. `work` is this call's alone, and
/// `progress` is new, or as the call for the strip before left the two.
#[inline]
pub unsafe fn run(
    job: &Job<'_>,
    work: Work,
    progress: &mut [Progress; 4],
    lines: Range<usize>,
    carries: bool,
) {
    let ([top, _], [height, _]) = (job.walk.before, job.walk.len);
    let within = |line: usize| line.saturating_sub(top).min(height);
    let made = within(lines.start)..within(lines.end);
    // With a carry, rows may be fetched for lines that a later strip will finish.
    let (mut next, last) = (made.start, if carries { height } else { made.end });
    // SAFETY: passed on from the caller, for bands that fit the rooms.
    unsafe {
        finish::bars(job, lines);
        let (unresized, yuv) = (job.plan.only_converts(), job.plan.is_yuv() && job.plan.made > 1);
        let in_place = unresized || (yuv && job.plan.keeps_size() && plane::all_dense(job));
        // The copy and the map engine cut their own blocks.
        let most =
            if unresized && !finish::splits_pixels(job) { height } else { job.walk.rooms.lines };
        while next < made.end {
            let band = next..made.end.min(next.wrapping_add(most));
            next = band.end;
            if !in_place {
                resample(job, work, progress, Step::Band(band.clone()), last);
            }
            match (unresized, yuv) {
                (true, _) => finish::unresized(job, work, band),
                (_, true) => finish::yuv(job, work, band, in_place),
                _ => finish::lines(job, work, band),
            }
        }
        if carries && !in_place {
            resample(job, work, progress, Step::Carry(made.end), last);
        }
    }
}

enum Step {
    /// Resample these lines to their [`finish::target`].
    Band(Range<usize>),
    /// Keep what this line and the later ones need of the strip.
    Carry(usize),
}

/// Takes a step on each plane.
///
/// # Safety
/// As for [`run`]. No line from `last` on will be made.
#[inline(never)]
unsafe fn resample(
    job: &Job<'_>,
    work: Work,
    progress: &mut [Progress; 4],
    step: Step,
    last: usize,
) {
    let (Step::Band(Range { start: line, .. }) | Step::Carry(line)) = step;
    let (mut plane, mut target) = (Plane::new(job), finish::target(job, work, line));
    for (index, progress) in (0..4).zip(progress) {
        if !plane.advance(job, index) {
            return;
        }
        let mut resampler = Resampler { job, plane: &plane, work, progress, last };
        // SAFETY: passed on from the caller. The target has the band's lines from the plane's first channel on.
        unsafe {
            match &step {
                Step::Band(lines) => resampler.lines(lines.clone(), &target),
                Step::Carry(_) => resampler.carry(line),
            }
        }
        target = target.from::<CHANNELS>(plane.channels.count);
    }
}
