//! Lists of indices, and checking them.

use crate::Error;
use crate::error::GivenIndex;
use crate::layout::{Fixed, Rank};
use crate::nest::{self, Loop, bind};
use crate::reduce::IndexType;
use crate::simd::{self, HOSTED};
use crate::view::{View, ViewOf};

/// Positions along an axis, of type `usize`, `u32`, `i32` or `i64`. Negative ones count from the end. This
/// trait is sealed.
///
/// It is either a [`View`](crate::View) of any shape, or anything that is `AsRef<[I]>`, which has one axis.
#[expect(private_bounds, reason = "the seal")]
pub trait Indices<I: IndexType>: Listed<I> {}

impl<I: IndexType, R: Rank> Indices<I> for ViewOf<'_, I, R> {}
impl<I: IndexType, L: AsRef<[I]> + ?Sized> Indices<I> for L {}

/// The private half of [`Indices`].
pub(crate) trait Listed<I> {
    type Rank: Rank;

    fn as_view(&self) -> Result<ViewOf<'_, I, Self::Rank>, Error>;
}

impl<I, R: Rank> Listed<I> for ViewOf<'_, I, R> {
    type Rank = R;

    #[inline]
    fn as_view(&self) -> Result<ViewOf<'_, I, R>, Error> {
        Ok(self.clone())
    }
}

impl<I, L: AsRef<[I]> + ?Sized> Listed<I> for L {
    type Rank = Fixed<1>;

    #[inline]
    fn as_view(&self) -> Result<ViewOf<'_, I, Fixed<1>>, Error> {
        let list = self.as_ref();
        View::new(list, [list.len()])
    }
}

/// Refuses the first index, in row-major order, that an `axis` of `len` does not have.
#[inline]
pub fn check<I: IndexType, R: Rank>(
    indices: &ViewOf<'_, I, R>,
    axis: usize,
    len: usize,
) -> Result<(), Error> {
    let mut nest = R::store(indices.rank(), Loop::ONCE);
    bind::over(nest.as_mut(), indices.dims());
    // SAFETY: the nest walks the view's elements.
    match unsafe { first_outside::<I>(nest.as_mut(), indices.address(), len) } {
        Some(index) => Err(Error::InvalidIndex {
            axis: axis as u8,
            index: GivenIndex::new(index.given()),
            len,
        }),
        None => Ok(()),
    }
}

/// # Safety
/// Unless a loop has length 0, the nest must reach readable `I`s.
#[inline(never)] // One copy serves every rank, and its frame is gone before a kernel's is needed.
unsafe fn first_outside<I: IndexType>(
    nest: &mut [Loop<1>],
    first: *mut u8,
    len: usize,
) -> Option<I> {
    if nest::count(nest) == 0 {
        return None;
    }
    // A repeat needs no second look.
    nest.iter_mut().filter(|level| level.step == [0]).for_each(|level| level.len = 1);
    let (row, outer) = nest::split_inner(nest::join(nest));
    let mut at = [first];
    loop {
        // SAFETY: it is given only steps of the row.
        let read = |row: Loop<1>, step| unsafe { row.moved(at, step)[0].cast::<I>().read() };
        let mut doubtful = true;
        if HOSTED && row.step == [size_of::<I>().cast_signed()] {
            // With a constant step and no early exit, the compiler vectorises this.
            let dense = Loop::new(row.len, [size_of::<I>().cast_signed()]);
            simd::widest(
                #[inline(always)]
                |_| {
                    doubtful = (0..row.len)
                        .fold(false, |any, step| any | !read(dense, step).lies_within(len))
                },
            );
        }
        let outside = (0..if doubtful { row.len } else { 0 })
            .map(|step| read(row, step))
            .find(|index| !index.lies_within(len));
        if outside.is_some() || !nest::advance(outer, &mut at) {
            return outside;
        }
    }
}

/// An axis that indices name positions of. It has at least one.
#[derive(Clone, Copy)]
pub struct Axis {
    pub len: usize,
    pub stride: isize,
}

impl Axis {
    /// The offset of the position that the index at `at` names.
    ///
    /// It has been checked, but memory that is shared with another language may have changed since. So it is read
    /// once and bounded again, and a race can give only a wrong element.
    ///
    /// # Safety
    /// There must be a readable `I` there.
    #[inline(always)]
    pub unsafe fn offset<I: IndexType>(self, at: *const u8) -> isize {
        // SAFETY: passed on from the caller.
        let index = unsafe { at.cast::<I>().read_volatile() };
        let mut position = index.position();
        // Few indices are negative. A branch keeps their arithmetic out of the way of the other loads.
        if !HOSTED || position >= self.len {
            if HOSTED {
                simd::barrier();
            }
            position = index.counted_in(self.len).min(self.len.wrapping_sub(1));
        }
        self.stride.wrapping_mul(position.cast_signed())
    }
}
