//! Surrounding a view with a border.
//!
//! The view is copied to the middle of the destination, which then grows an axis at a time by
//! copies of itself. Corners need no case of their own, and each element is written once.

use bytemuck::NoUninit;

use super::{copy_if_any, moved, paste};
use crate::Error;
use crate::layout::{Dims, Rank, check};
use crate::nest::{Loop, bind};
use crate::view::{Destination, ViewOf};

/// What [`pad_into`](ViewOf::pad_into) fills the border with. The modes mean what NumPy's do.
///
/// ```
/// use stridekit::{Pad, View};
///
/// let padded = |mode| {
///     let mut out = [0; 9];
///     View::new(&[1, 2, 3], [3])?.pad_into(&mut out, [(2, 4)], mode).map(|()| out)
/// };
/// assert_eq!(padded(Pad::Constant(0))?, [0, 0, 1, 2, 3, 0, 0, 0, 0]);
/// assert_eq!(padded(Pad::Edge)?, [1, 1, 1, 2, 3, 3, 3, 3, 3]);
/// assert_eq!(padded(Pad::Reflect)?, [3, 2, 1, 2, 3, 2, 1, 2, 3]);
/// assert_eq!(padded(Pad::Wrap)?, [2, 3, 1, 2, 3, 1, 2, 3, 1]);
/// # Ok::<(), stridekit::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Pad<T> {
    /// This value.
    Constant(T),
    /// The nearest element.
    Edge,
    /// The axis mirrored about its end elements, which are not doubled. A lone element is repeated.
    Reflect,
    /// The axis over and over.
    Wrap,
}

impl<T: NoUninit, R: Rank> ViewOf<'_, T, R> {
    /// Copies the view to `dst` with a border of `(before, after)` elements on each axis.
    ///
    /// A border may be wider than its axis. An empty axis has no elements to repeat, so only
    /// [`Pad::Constant`] can give it one.
    ///
    /// ```
    /// use stridekit::{Pad, View};
    ///
    /// let mut framed = [0; 9];
    /// View::new(&[1, 2, 3, 4], [2, 2])?.pad_into(&mut framed, [(1, 0), (0, 1)], Pad::Edge)?;
    /// assert_eq!(framed, [1, 2, 2, 1, 2, 2, 3, 4, 4]);
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    pub fn pad_into(
        &self,
        dst: &mut (impl Destination<T> + ?Sized),
        widths: R::List<'_, (usize, usize)>,
        mode: Pad<T>,
    ) -> Result<(), Error> {
        let (dst, widths, rank) = (dst.target(), widths.as_ref(), self.rank());
        let (mut shape, mut strides) = (R::store(rank, 0), R::store(rank, 0));
        let (shape, strides) = (shape.as_mut(), strides.as_mut());
        padded_shape(shape, self.dims(), widths, !matches!(mode, Pad::Constant(_)))?;
        check::count(shape, size_of::<T>())?;
        if bind::strides(strides, dst.layout, shape)? == 0 {
            return Ok(());
        }

        let offsets = strides.iter().zip(widths);
        let first = offsets.fold(dst.first, |at, (&stride, width)| moved(at, stride, width.0));
        shape.iter_mut().zip(self.dims().shape).for_each(|(filled, &len)| *filled = len);
        let mut nest = R::store(rank, Loop::ONCE);
        // SAFETY: `dst` is borrowed exclusively, and has the view's shape plus `widths`. So from
        // `first` on it has places for the view, and around those room for the border.
        // `padded_shape` has refused to repeat an empty axis.
        unsafe {
            paste(nest.as_mut(), first, strides, self);
            Filled { first, shape, strides, nest: nest.as_mut() }.surround(widths, &mode);
        }
        Ok(())
    }
}

/// Writes the lengths of the result. One that overflows is left too long for any layout.
fn padded_shape(
    shape: &mut [usize],
    source: Dims<'_>,
    widths: &[(usize, usize)],
    repeats: bool,
) -> Result<(), Error> {
    check::same_rank(source.rank(), widths.len())?;
    for ((padded, (axis, len, _)), width) in shape.iter_mut().zip(source.axes()).zip(widths) {
        *padded = len.saturating_add(width.0).saturating_add(width.1);
        if repeats && len == 0 && *padded != 0 {
            return Err(Error::EmptyPadding { axis, width: *padded });
        }
    }
    Ok(())
}

/// The box of destination elements that have been written. Each slice has an entry for each axis.
struct Filled<'a> {
    first: *mut u8,
    shape: &'a mut [usize],
    strides: &'a [isize],
    nest: &'a mut [Loop<2>],
}

/// One end of an axis. Positions count from the box's other end, so both ends are padded alike.
#[derive(Clone, Copy)]
struct Side {
    axis: usize,
    origin: *mut u8,
    stride: isize,
}

impl Filled<'_> {
    /// # Safety
    /// The box, widened by `widths`, is of disjoint places for a `T` that nothing else is using.
    /// Unless `mode` is a constant, an empty axis has widths of 0.
    unsafe fn surround<T: NoUninit>(&mut self, widths: &[(usize, usize)], mode: &Pad<T>) {
        // Last axes come first, so that in row-major order the later, larger copies are of whole rows.
        let axes = (0..self.shape.len()).zip(self.strides).zip(widths);
        for ((axis, &stride), &(before, after)) in axes.rev() {
            let len = self.shape.get(axis).copied().unwrap_or(0);
            let last = moved(self.first, stride, len.wrapping_sub(1));
            let ends = [(last, stride.wrapping_neg(), before), (self.first, stride, after)];
            for &(origin, stride, width) in &ends {
                // SAFETY: this is an end of the box, with the width that the caller vouches for.
                unsafe { self.extend(Side { axis, origin, stride }, len, width, mode) };
            }
            self.first = moved(self.first, stride.wrapping_neg(), before);
            if let Some(len) = self.shape.get_mut(axis) {
                *len = len.wrapping_add(before).wrapping_add(after);
            }
        }
    }

    /// Fills the `width` positions that follow the box's `len`.
    ///
    /// # Safety
    /// As for `surround`, on this side. No sum wraps, since the destination's shape is valid.
    #[inline(always)] // Each frame counts towards a microcontroller's stack bound.
    unsafe fn extend<T: NoUninit>(&mut self, side: Side, len: usize, width: usize, mode: &Pad<T>) {
        let Side { axis, origin, stride } = side;
        let at = |position| moved(origin, stride, position);
        let (end, last) = (len.wrapping_add(width), len.wrapping_sub(1));
        let mut filled = len;
        // A whole number of periods, and at most `filled` whenever it is used. Doubling it keeps
        // the copies few.
        let mut span = if matches!(mode, Pad::Reflect) { last } else { len };
        while filled < end {
            let (from, step, most) = match mode {
                Pad::Constant(value) => (core::ptr::from_ref(value).cast_mut().cast(), 0, width),
                Pad::Edge => (at(last), 0, width),
                _ if len == 1 => (origin, 0, width),
                Pad::Reflect if filled == len => {
                    (at(last.wrapping_sub(1)), stride.wrapping_neg(), last)
                }
                Pad::Reflect | Pad::Wrap => (at(filled.wrapping_sub(span)), stride, span),
            };
            let count = most.min(end.wrapping_sub(filled));
            let dims = Dims { shape: self.shape, strides: self.strides };
            for (level, (other, len, stride_there)) in self.nest.iter_mut().zip(dims.axes().rev()) {
                *level = match mode {
                    _ if other == axis => Loop::new(count, [stride, step]),
                    Pad::Constant(_) => Loop::new(len, [stride_there, 0]),
                    _ => Loop::new(len, [stride_there; 2]),
                };
            }
            // SAFETY: the places written lie in `filled..end`, and the caller vouches for them. The
            // source is the constant, or positions in `0..filled`, which have been written.
            unsafe { copy_if_any::<T>(self.nest, [at(filled), from]) };
            (filled, span) = (filled.wrapping_add(count), span.wrapping_mul(2));
        }
    }
}
