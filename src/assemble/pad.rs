//! Surrounding a view with a border.

use bytemuck::NoUninit;

use super::border::Border;
use super::{channels, copy_if_any, moved, pair, paste};
use crate::Error;
use crate::layout::{Dims, Rank, check};
use crate::nest::{Loop, bind};
use crate::stage;
use crate::view::{Destination, Target, ViewOf};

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
    /// A border may be wider than its axis.
    ///
    /// # Errors
    /// - [`Error::EmptyPadding`] if an empty axis is to get a border. It has no elements to repeat,
    ///   so only [`Pad::Constant`] can give it one.
    /// - [`Error::RankMismatch`] if `widths` does not have a pair for each axis.
    /// - [`Error::Overflow`] if the result's size does not fit `isize`.
    /// - Those of [`copy_into`](Self::copy_into), if `dst` does not suit the result.
    ///
    /// # Examples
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
        let (dst, widths, source) = (dst.target(), widths.as_ref(), self.dims());
        let mode = match &mode {
            Pad::Constant(value) => Pad::Constant(core::ptr::from_ref(value).cast_mut().cast()),
            Pad::Edge => Pad::Edge,
            Pad::Reflect => Pad::Reflect,
            Pad::Wrap => Pad::Wrap,
        };
        let mut strides = R::store(self.rank(), 0);
        let first = place(strides.as_mut(), &dst, self, widths, matches!(mode, Pad::Constant(_)))?;
        let mut nest = R::store(self.rank(), Loop::ONCE);
        let (nest, strides) = (nest.as_mut(), strides.as_ref());
        let mut border = Border::around(first, Dims { strides, ..source }, widths);
        // SAFETY: `dst` is borrowed exclusively, and has the view's shape plus `widths`. So from
        // `first` on it has places for the view, and around those room for the border, whose copies
        // read the constant or places already written. `place` has refused to repeat an empty axis.
        unsafe {
            if stage::ENABLED {
                pair(nest, strides, source);
                if channels::pad(nest, [first, self.address()], widths, mode, size_of::<T>()) {
                    return Ok(());
                }
            }
            paste(nest, first, strides, self);
            while let Some(first) = border.next(nest, mode) {
                copy_if_any::<T>(nest, first);
            }
        }
        Ok(())
    }
}

/// Checks `dst` and writes its strides. Returns the place of the view's first element.
#[inline(never)]
fn place<T, R: Rank>(
    strides: &mut [isize],
    dst: &Target<'_>,
    view: &ViewOf<'_, T, R>,
    widths: &[(usize, usize)],
    constant: bool,
) -> Result<*mut u8, Error> {
    check::same_rank(view.rank(), widths.len())?;
    let mut shape = R::store(view.rank(), 0);
    let axes = view.dims().axes().zip(widths);
    for (padded, ((axis, len, _), &(before, after))) in shape.as_mut().iter_mut().zip(axes) {
        // A sum that saturates is too long for any layout.
        *padded = len.saturating_add(before).saturating_add(after);
        if !constant && len == 0 && *padded != 0 {
            return Err(Error::EmptyPadding { axis, width: *padded });
        }
    }
    check::count(shape.as_ref(), size_of::<T>())?;
    bind::strides(strides, dst.layout, shape.as_ref())?;
    Ok(strides
        .iter()
        .zip(widths)
        .fold(dst.first, |at, (&stride, width)| moved(at, stride, width.0)))
}
