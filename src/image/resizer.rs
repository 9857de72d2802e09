//! The prepared resize, and its calls.

use core::fmt;
use core::marker::PhantomData;
use core::ops::Range;

use super::convert::{Convert, Unchanged};
use super::drive::Output;
use super::filter::Filter;
use super::format::{Encoding, Format, Picture};
use super::frame::Frame;
use super::grid::Grid;
use super::kernel::Choose;
use super::orientation::{Turn, swapped};
use super::plan::Plan;
use super::prepared::{Prepared, split_scratch};
use super::resize::Resize;
use super::sample::Sample;
use super::table::{Edges, pillow_edges};
use crate::{Destination, Error, ViewMut};

/// Views a dense CHW tensor of `[channels, height, width]` as the `[height, width, channels]` that a
/// [`Resizer`] writes.
///
/// # Errors
/// Those of [`ViewMut::new`](crate::ViewMutOf::new).
#[inline]
pub fn chw<U>(tensor: &mut [U], shape: [usize; 3]) -> Result<ViewMut<'_, U, 3>, Error> {
    ViewMut::new(tensor, shape)?.permute([1, 2, 0])
}

impl Resize {
    /// The output's `[height, width, channels]` for a frame of this format.
    ///
    /// # Errors
    /// [`Error::InvalidSide`] if a side of the frame, of a size given or of the output is 0 or above
    /// [`MAX_SIDE`](super::MAX_SIDE), and [`Error::ChannelCount`] unless the frame has 1 to 4 channels, or
    /// with an alpha 2 or 4.
    #[inline]
    pub const fn shape<T: Sample>(&self, format: Format<T>) -> Result<[usize; 3], Error> {
        match Plan::new(self, &format.picture, size_of::<T>()) {
            Ok(plan) => Ok(plan.shape()),
            Err(error) => Err(error),
        }
    }

    /// The bytes of scratch that [`prepare`](Self::prepare) needs on this target, at any alignment: the
    /// weights, and a few rows. It is 0 if `prepare` would refuse the format.
    #[inline]
    pub const fn scratch_len<T: Sample>(&self, format: Format<T>) -> usize {
        match Plan::new(self, &format.picture, size_of::<T>()) {
            Ok(plan) => plan.scratch_len(),
            Err(_) => 0,
        }
    }

    /// A bound on the rows that [`Resizer::push`] writes for any strip of up to `strip_rows`, to size
    /// a buffer with. It is 0 if `prepare` would refuse the format.
    #[inline]
    pub const fn most_rows<T: Sample>(&self, format: Format<T>, strip_rows: usize) -> usize {
        match Plan::new(self, &format.picture, size_of::<T>()) {
            Ok(Plan { axes: [axis, _], .. }) if strip_rows >= format.picture.size[0] => axis.total,
            Ok(Plan { axes: [axis, _], .. }) => axis
                .most_ending(strip_rows)
                .wrapping_add(super::axis::greater(axis.bar(false), axis.bar(true))),
            Err(_) => 0,
        }
    }

    /// Works out the weights for frames of this format, in `scratch`.
    ///
    /// # Errors
    /// Those of [`shape`](Self::shape), and [`Error::ScratchTooShort`] below [`scratch_len`](Self::scratch_len).
    #[inline(always)]
    pub fn prepare<'s, T: Sample>(
        &self,
        format: Format<T>,
        scratch: &'s mut [u8],
    ) -> Result<Resizer<'s, T>, Error> {
        // Chosen here, so that firmware with a constant resize links neither floats nor an alpha's kernels.
        let edges = matches!(self.filter, Filter::Box).then_some(pillow_edges as Edges);
        let choose =
            T::kernels(matches!(format.picture.encoding, Encoding::Pixels { alpha: true }));
        self.prepare_with(&format, choose, edges, scratch)
    }

    #[inline(never)]
    fn prepare_with<'s, T>(
        &self,
        format: &Format<T>,
        choose: Choose,
        edges: Option<Edges>,
        scratch: &'s mut [u8],
    ) -> Result<Resizer<'s, T>, Error> {
        let planned = Plan::new(self, &format.picture, size_of::<T>());
        let plan = planned.as_ref().map_err(Clone::clone)?;
        let rooms = split_scratch(plan, scratch)?;
        Ok(Resizer { prepared: Prepared::new(plan, choose, edges, rooms), sample: PhantomData })
    }
}

/// A [`Resize`] that is [prepared](Resize::prepare) for frames of one [`Format`], whatever their strides.
///
/// A destination is a mutable view of [`shape`](Self::shape) with any strides, or a slice, which is filled in
/// that order: HWC. [`chw`] makes the view for planes. One channel needs no third axis.
///
/// Strides and orientations do not change a result, with one exception. `u16` and `f32` samples are summed in
/// `f64` in the order of their memory, so a mirrored frame may differ by that sum's rounding.
pub struct Resizer<'s, T = u8> {
    pub(crate) prepared: Prepared<'s>,
    sample: PhantomData<fn(T)>,
}

impl<T: Sample> Resizer<'_, T> {
    /// The output's `[height, width, channels]`.
    #[inline]
    pub fn shape(&self) -> [usize; 3] {
        self.prepared.plan.shape()
    }

    /// Resizes a frame, to samples of its own type.
    ///
    /// # Errors
    /// [`Error::FormatMismatch`] if the frame has another format than was prepared for, and
    /// [`Error::RankMismatch`], [`Error::ShapeMismatch`] or [`Error::LengthMismatch`] if `dst` has
    /// another shape than the output.
    #[inline]
    pub fn run(
        &mut self,
        frame: &Frame<'_, T>,
        dst: &mut (impl Destination<T> + ?Sized),
    ) -> Result<(), Error> {
        self.run_with(frame, dst, Unchanged)
    }

    /// Resizes a frame, and converts the samples that [`run`](Self::run) would write. Like that, it drops
    /// a frame whose strips have not all come.
    ///
    /// # Errors
    /// Those of [`run`](Self::run); [`Error::InvalidNormalization`] for a `std` of 0 or a number that is
    /// not finite; [`Error::ParameterCount`] unless there is one `mean`, or one for each channel; and
    /// [`Error::InvalidScale`] unless a scale to quantise by is positive and finite.
    #[inline]
    pub fn run_with<U>(
        &mut self,
        frame: &Frame<'_, T>,
        dst: &mut (impl Destination<U> + ?Sized),
        convert: impl Convert<T, U>,
    ) -> Result<(), Error> {
        let grid = self.prepared.check_frame(frame.source().picture, &dst.target())?;
        // SAFETY: the frame has passed its check, and `dst` is borrowed until the call ends.
        self.with_output(grid, &convert, |prepared, output| unsafe {
            prepared.run(frame.source(), None, output)
        })
    }

    /// Takes the next strip of a frame, and writes the rows of the output that it finishes, with the bits of
    /// [`run_with`](Self::run_with). Returns which rows those are. There may be none.
    ///
    /// `strip` has whole rows of the frame as it is stored, from row `top` on: the crop and the orientation
    /// are those that were prepared for. Strips may differ in height, but in 4:2:0 only the last may be odd.
    /// After the last, the next frame starts at row 0.
    ///
    /// `rows` is filled **from its start**, and may have rows to spare: [`Resize::most_rows`] are enough. To
    /// fill a whole tensor, slice it by [`next_rows`](Self::next_rows). Where the orientation flips the
    /// stored rows, the ranges come from the last to the first. Where it makes them columns, they are
    /// ranges of columns, and `rows` has the output's height and at least that many columns. A slice is then
    /// filled as an image of just the columns returned.
    ///
    /// # Errors
    /// [`Error::StripOrder`] unless `top` is where the last strip ended, [`Error::StripTooLong`] if the strip
    /// passes the frame's end, [`Error::SplitChroma`] if it parts pixels that share chroma, and those of
    /// [`run_with`](Self::run_with). After an error, the same strip is still due.
    ///
    /// # Examples
    /// ```
    /// use stridekit::image::{Format, Frame, Resize, Unchanged};
    ///
    /// const CAMERA: Format = Format::rgb565_be([48, 64]);
    /// const RESIZE: Resize = Resize::to([12, 16]);
    /// let mut scratch = [0; RESIZE.scratch_len(CAMERA)];
    /// let mut resizer = RESIZE.prepare(CAMERA, &mut scratch)?;
    ///
    /// let (white, mut rows) = ([0xff; 8 * 64 * 2], [0; RESIZE.most_rows(CAMERA, 8) * 16 * 3]);
    /// let strip = Frame::from_bytes(&white, CAMERA.strip(8))?;
    /// assert_eq!(resizer.push(0, &strip, &mut rows, Unchanged)?, 0..1);
    /// assert_eq!(resizer.push(8, &strip, &mut rows, Unchanged)?, 1..3);
    /// assert_eq!(rows[..2 * 16 * 3], [255; 96]);
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    #[inline]
    pub fn push<U>(
        &mut self,
        top: usize,
        strip: &Frame<'_, T>,
        rows: &mut (impl Destination<U> + ?Sized),
        convert: impl Convert<T, U>,
    ) -> Result<Range<usize>, Error> {
        let (grid, lines) =
            self.prepared.check_strip(top, strip.source().picture, &rows.target())?;
        self.with_output(grid, &convert, |prepared, output| {
            // SAFETY: the strip has passed its check, and `rows` is borrowed until the call ends.
            unsafe { prepared.run(strip.source(), Some(lines.clone()), output) };
            prepared.upright(lines)
        })
    }

    /// The range that [`push`](Self::push) would return for a next strip of `strip_rows`.
    #[inline]
    pub fn next_rows(&self, strip_rows: usize) -> Range<usize> {
        self.prepared.next_rows(strip_rows)
    }

    /// Drops a frame whose strips have not all come, so that the next strip is due at row 0.
    #[inline]
    pub fn reset(&mut self) {
        self.prepared.due = 0;
    }

    /// Where the point `[y, x]` of the output is in the stored frame, before its crop and orientation.
    ///
    /// A pixel's centre is at half-integers, so the corners of a box map to the corners of that box. A point
    /// in the bars maps to one outside the image.
    #[inline]
    pub fn to_source(&self, point: [f32; 2]) -> [f32; 2] {
        let picture = &self.prepared.plan.picture;
        let (&Picture { start, len, turn: Turn { flips, .. }, .. }, [y, x]) =
            (picture, self.in_crop(point));
        let stored = |at: f64, start: usize, len: usize, flips| {
            (start as f64 + if flips { len as f64 - at } else { at }) as f32
        };
        [stored(y, start[0], len[0], flips[0]), stored(x, start[1], len[1], flips[1])]
    }

    /// Like [`to_source`](Self::to_source), in the frame as it is after its crop and orientation.
    #[inline]
    pub fn to_upright(&self, point: [f32; 2]) -> [f32; 2] {
        swapped(self.in_crop(point), self.prepared.plan.picture.turn.swaps).map(|at| at as f32)
    }

    /// For each stored axis, the upright position.
    fn in_crop(&self, point: [f32; 2]) -> [f64; 2] {
        let plan = &self.prepared.plan;
        let [y, x] = swapped(point, plan.picture.turn.swaps);
        [plan.axes[0].to_source(y.into()), plan.axes[1].to_source(x.into())]
    }

    /// Checks `convert`, and calls `run` with the way through it to `grid`, whose elements are `U`s.
    #[inline]
    pub(crate) fn with_output<U, C: Convert<T, U>, R>(
        &mut self,
        grid: Grid,
        convert: &C,
        run: impl FnOnce(&mut Prepared<'_>, &Output<'_>) -> R,
    ) -> Result<R, Error> {
        convert.check(self.prepared.plan.made)?;
        // SAFETY: only the driver calls it, as `Output` states.
        let put = |to: &Grid, from: &Grid, shape| unsafe { convert.put(to, from, shape) };
        Ok(run(&mut self.prepared, &Output { grid, put: &put, keeps: C::KEEPS }))
    }
}

impl<T> fmt::Debug for Resizer<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Prepared { plan, due, .. } = &self.prepared;
        f.debug_struct("Resizer")
            .field("from", &plan.picture)
            .field("to", &plan.shape())
            .field("due", due)
            .finish_non_exhaustive()
    }
}
