//! Taking whole slices along an axis.

use bytemuck::NoUninit;

use super::indices::{self, Axis, Indices};
use super::moves;
use crate::layout::{Rank, Storage};
use crate::nest::{self, Loop, Pointers, bind};
use crate::reduce::IndexType;
use crate::view::{Destination, Target, ViewOf};
use crate::{Error, copy, stage};

/// A slice of so many scattered elements repays planning a copy for each index.
const COPIED: usize = 32;
/// The indices that are used for one element of a smaller slice before the next. Their slices stay in L1.
const BLOCK: usize = 128;

impl<T: NoUninit, R: Rank> ViewOf<'_, T, R> {
    /// Copies the slices that `indices` name along `axis`, as ONNX's Gather and NumPy's `take` do.
    ///
    /// The result has this view's shape, with that of `indices` in place of `axis`.
    ///
    /// # Errors
    /// - [`Error::AxisOutOfRange`], for `axis`.
    /// - [`Error::InvalidIndex`] if an index is not from `-len` to `len - 1`.
    /// - [`Error::Overflow`] if the result's size does not fit `isize`.
    /// - Those of [`copy_into`](Self::copy_into), if `dst` does not suit the result.
    ///
    /// # Examples
    /// ```
    /// let table = stridekit::View::new(&[0.0, 0.1, 1.0, 1.1, 2.0, 2.1], [3, 2])?;
    /// let mut embeddings = [0f32; 4];
    /// table.take_into(&mut embeddings, &[-1, 0], 0)?;
    /// assert_eq!(embeddings, [2.0, 2.1, 0.0, 0.1]);
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    #[inline]
    pub fn take_into<I: IndexType>(
        &self,
        dst: &mut (impl Destination<T> + ?Sized),
        indices: &(impl Indices<I> + ?Sized),
        axis: usize,
    ) -> Result<(), Error> {
        // SAFETY: a destination's elements are places for a `T`.
        unsafe { self.take_to(dst.target(), &indices.as_view()?, axis) }
    }

    /// # Safety
    /// `dst`'s elements must be places for a `T`.
    #[inline]
    pub(crate) unsafe fn take_to<I: IndexType, Q: Rank>(
        &self,
        dst: Target<'_>,
        indices: &ViewOf<'_, I, Q>,
        axis: usize,
    ) -> Result<(), Error> {
        let (len, stride) = self.dims().axis(axis)?;
        let (mut rest, mut listed) =
            (R::store(self.rank(), Loop::ONCE), Q::store(indices.rank(), Loop::ONCE));
        let count = bind::take(
            [rest.as_mut(), listed.as_mut()],
            dst.layout,
            [self.dims(), indices.dims()],
            axis,
        )?;
        indices::check(indices, axis, len)?;
        if count != 0 && size_of::<T>() != 0 {
            let first = [dst.first, self.address(), indices.address()];
            // SAFETY: `bind` has checked that the nests pair the elements, and `dst`'s exclusive borrow keeps them
            // apart. There is an index, so the axis has a position.
            unsafe { run::<T, I, R>(rest.as_mut(), listed.as_mut(), first, Axis { len, stride }) }
        }
        Ok(())
    }
}

/// # Safety
/// As for [`moves::run`], over the loops of the source's other axes and those of the indices. The former are
/// no more than `R` has.
#[inline(always)]
unsafe fn run<T: NoUninit, I: IndexType, R: Storage>(
    rest: &mut [Loop<3>],
    listed: &mut [Loop<3>],
    mut first: Pointers<3>,
    axis: Axis,
) {
    let Plan { row, listed, slice, outer, width } =
        Plan::new(rest, listed, &mut first, size_of::<T>());
    // SAFETY: the plan's loops make each of the caller's iterations once. Its slice is a part of them that has
    // one index.
    nest::each(outer, first, |first| unsafe {
        if !stage::ENABLED || slice.is_empty() {
            nest::each(slice, first, |first| {
                moves::run::<T, I, false>(row, listed, first, axis, width)
            });
        } else if nest::count(slice) < COPIED {
            nest::each(listed, first, |first| {
                row.pieces(first, BLOCK).for_each(|(first, row)| {
                    moves::run::<T, I, false>(row, slice, first, axis, width)
                });
            });
        } else {
            let mut pairs = R::store(slice.len(), Loop::ONCE);
            nest::each(listed, first, |first| {
                for [dst, src, index] in (0..row.len).map(|step| row.moved(first, step)) {
                    let pairs = &mut pairs.as_mut()[..slice.len()];
                    pairs.iter_mut().zip(&*slice).for_each(|(pair, level)| {
                        *pair = Loop::new(level.len, [level.step[0], level.step[1]])
                    });
                    copy::run_untyped(pairs, [dst, src.offset(axis.offset::<I>(index))], width);
                }
            });
        }
    });
}

/// The loops of a take, in the order of the destination.
struct Plan<'a> {
    /// The innermost loop over the indices, and their others.
    row: Loop<3>,
    listed: &'a mut [Loop<3>],
    /// The source's loops that lie within those, and around them.
    slice: &'a mut [Loop<3>],
    outer: &'a mut [Loop<3>],
    /// The bytes that are adjacent on both sides.
    width: usize,
}

impl<'a> Plan<'a> {
    #[inline(never)] // Its frame is gone before a kernel's is needed.
    fn new(
        rest: &'a mut [Loop<3>],
        listed: &'a mut [Loop<3>],
        first: &mut Pointers<3>,
        mut width: usize,
    ) -> Self {
        let (row, listed) = nest::split_inner(nest::simplify(listed, first));
        let mut rest = nest::simplify(rest, first);
        if stage::ENABLED
            && rest.first().is_some_and(|run| run.step[..2] == [width.cast_signed(); 2])
        {
            let run;
            (run, rest) = nest::split_inner(rest);
            width = width.wrapping_mul(run.len);
        }
        let within = rest
            .iter()
            .take_while(|level| level.step[0].unsigned_abs() < nest::fineness(&row, 0))
            .count();
        let (slice, outer) = rest.split_at_mut_checked(within).unwrap_or_default();
        Self { row, listed, slice, outer, width }
    }
}
