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
pub use self::job::{Job, Output, Work};
use self::plane::Plane;
pub use self::resample::Progress;
use self::resample::Resampler;
use super::grid::{CHANNELS, COLUMNS, ROWS};

/// Makes `lines` of the output, bars included. If the frame goes on in a later strip, it `carries` over
/// what the next line needs of this one.
///
/// # Safety
/// As the job's type states. The rows that those lines read lie before its `end`. `work` is this call's alone, and
/// `progress` is new, or as the call for the strip before left the two.
pub unsafe fn run(
    job: &Job<'_>,
    work: Work,
    progress: &mut [Progress; 4],
    lines: Range<usize>,
    carries: bool,
) {
    let ([top, _], [height, _]) = (job.before, job.len);
    let within = |line: usize| line.saturating_sub(top).min(height);
    let made = within(lines.start)..within(lines.end);
    // SAFETY: the caller vouches for those lines of the output.
    unsafe { finish::bars(job, lines) };
    if job.plan.only_converts() {
        let from = job.planes[0].from::<ROWS>(job.down[0].window(made.start).start);
        // SAFETY: a line is one row of the frame, and `made` lies within the caller's lines.
        return unsafe {
            finish::put(job, &from.from::<COLUMNS>(job.across[0].window(0).start), made)
        };
    }

    // With a carry, rows may be fetched for lines that a later strip will finish.
    let (mut next, last) = (made.start, if carries { height } else { made.end });
    let in_place =
        job.plan.is_yuv() && job.plan.made > 1 && job.plan.keeps_size() && plane::all_dense(job);
    while next < made.end {
        let band = next..made.end.min(next.wrapping_add(job.rooms.lines));
        next = band.end;
        // SAFETY: passed on from the caller, for a band that fits the rooms. `target` is where `lines` reads.
        unsafe {
            if in_place {
                finish::yuv(job, work, band, true);
                continue;
            }
            let target = finish::target(job, work, band.start);
            each_plane(job, work, progress, last, &mut |resampler, channel| {
                resampler.lines(band.clone(), &target.from::<CHANNELS>(channel));
            });
            finish::lines(job, work, band);
        }
    }
    if carries {
        // SAFETY: passed on from the caller.
        each_plane(job, work, progress, last, &mut |resampler, _| unsafe {
            resampler.carry(made.end)
        });
    }
}

/// Calls `visit` with each plane's resampler, and the first of its channels.
#[inline(always)]
fn each_plane(
    job: &Job<'_>,
    work: Work,
    progress: &mut [Progress; 4],
    last: usize,
    visit: &mut impl FnMut(&mut Resampler<'_>, usize),
) {
    let mut plane = Plane::new(job);
    for (index, progress) in (0..4).zip(progress) {
        if !plane.advance(job, index) {
            return;
        }
        visit(&mut Resampler { job, plane: &plane, work, progress, last }, plane.first_channel);
    }
}
