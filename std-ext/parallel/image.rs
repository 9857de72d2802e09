//! Resizing on several threads.

use alloc::vec::Vec;

use rayon::prelude::*;

use super::parts;
use crate::image::drive::{self, Job, Work};
use crate::image::{Convert, Frame, Resizer, Sample, Unchanged};
use crate::simd::LINE;
use crate::{Destination, Error};

impl<T: Sample> Resizer<'_, T> {
    /// [`run`](Self::run) on the current rayon pool, with the same bits.
    ///
    /// # Errors
    /// Those of [`par_run_with`](Self::par_run_with).
    pub fn par_run(
        &mut self,
        frame: &Frame<'_, T>,
        dst: &mut (impl Destination<T> + ?Sized),
    ) -> Result<(), Error> {
        self.par_run_with(frame, dst, Unchanged)
    }

    /// [`run_with`](Self::run_with) on the current rayon pool, with the same bits.
    ///
    /// The threads share the weights, and each but one allocates its own few rows. Below 1 MiB of
    /// frame and output it stays on the calling thread.
    ///
    /// # Errors
    /// Those of [`run_with`](Self::run_with), and [`Error::AllocationFailed`].
    ///
    /// # Examples
    /// ```
    /// use stridekit::image::{Format, Frame, Normalize, Resize};
    ///
    /// let (format, resize) = (Format::new([1080, 1920], 1), Resize::to([360, 640]));
    /// let (white, mut scratch) = (vec![255; format.byte_len()], vec![0; resize.scratch_len(format)]);
    /// let mut tensor = vec![0f32; 360 * 640];
    /// let frame = Frame::from_bytes(&white, format)?;
    /// resize.prepare(format, &mut scratch)?.par_run_with(&frame, &mut tensor, Normalize::UNIT)?;
    /// assert!(tensor.iter().all(|&x| x == 1.0));
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    pub fn par_run_with<U: Send>(
        &mut self,
        frame: &Frame<'_, T>,
        dst: &mut (impl Destination<U> + ?Sized),
        convert: impl Convert<T, U>,
    ) -> Result<(), Error> {
        let source = frame.source();
        let grid = self.prepared.check_frame(source.picture, &dst.target())?;
        let ([height, width], outputs) =
            (frame.format().size(), self.shape().iter().product::<usize>());
        let inputs = (height * width).saturating_mul(frame.format().channels() * size_of::<T>());
        let parts = parts(inputs.saturating_add(outputs * size_of::<U>()));
        self.with_output(grid, &convert, |prepared, output| {
            prepared.start(&source.planes[0], &grid, true);
            let (job, work, _) = prepared.job(source, None, output);
            // SAFETY: the frame has passed its check, and `dst` is borrowed until the call ends.
            unsafe { share(&job, work, parts) }
        })?
    }
}

/// A job and the rooms of one of its parts.
struct Part<'a>(&'a Job<'a>, Work);

// SAFETY: a job's samples and conversion may be shared, and its elements sent. Each part has its own rooms
// and its own lines.
unsafe impl Send for Part<'_> {}

/// Cuts a whole frame's lines into up to `parts`, each with as many of the image's.
///
/// # Safety
/// As for [`drive::run`], for all lines.
unsafe fn share(job: &Job<'_>, work: Work, parts: usize) -> Result<(), Error> {
    let (parts, pitch) = (parts.min(job.walk.len[0]), job.walk.rooms.end);
    let (mut rooms, bytes) = (
        Vec::new(),
        if parts > 1 { (parts - 1).saturating_mul(pitch).saturating_add(LINE) } else { 0 },
    );
    rooms.try_reserve_exact(bytes).map_err(|_| Error::AllocationFailed { bytes })?;
    rooms.resize(bytes, 0u8);
    let first = rooms.as_mut_ptr().wrapping_add(rooms.as_ptr().addr().wrapping_neg() % LINE);

    let cut = |part: usize| job.walk.before[0] + job.walk.len[0] * part / parts;
    let lines = |part| {
        (if part == 0 { 0 } else { cut(part) })..if part + 1 == parts {
            job.walk.total[0]
        } else {
            cut(part + 1)
        }
    };
    // SAFETY: passed on from the caller. The rooms are aligned, since the first starts a line and their length keeps the alignment.
    let run = |(Part(job, work), lines)| unsafe {
        drive::run(job, work, &mut Default::default(), lines, false)
    };
    if parts == 1 {
        run((Part(job, work), lines(0)));
        return Ok(());
    }
    let others = (1..parts)
        .map(|part| (Part(job, Work(first.wrapping_add((part - 1) * pitch))), lines(part)));
    Vec::from_iter([(Part(job, work), lines(0))].into_iter().chain(others))
        .into_par_iter()
        .for_each(run);
    Ok(())
}
