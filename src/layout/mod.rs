//! Shapes and strides: checked arithmetic, with no pointers.
#![forbid(unsafe_code)]
#![deny(clippy::arithmetic_side_effects, clippy::indexing_slicing)]

pub(crate) mod check;
mod dims;
mod rank;
mod slice;
pub(crate) mod transform;

use core::fmt;
use core::hash::{Hash, Hasher};

pub(crate) use dims::{Dims, DimsMut};
pub(crate) use rank::Storage;
pub use rank::{AddAxis, Fixed, MAX_RANK, Rank, RemoveAxis, Shape};
#[cfg(feature = "alloc")]
pub(crate) use rank::{Plain, Sealed as SealedShape};
pub use slice::Slice;

use crate::Error;

/// The shape and byte strides of a view of `N` axes. See [`LayoutOf`] for its methods.
pub type Layout<const N: usize> = LayoutOf<Fixed<N>>;

/// The shape and byte strides of a view, without its address.
///
/// A stride that is never stepped along is stored as 0: that of a length-1 axis, and every stride
/// of an empty view. So layouts that place their elements alike are equal, and hash alike.
///
/// ```
/// use stridekit::View;
///
/// let data = [0f32; 12];
/// let layout = View::new(&data, [3, 4])?.permute([1, 0])?.layout();
/// assert_eq!((layout.shape(), layout.strides()), ([4, 3], [4, 16]));
/// # Ok::<(), stridekit::Error>(())
/// ```
// Invariant: the shape passed `check::count`, the extent fits `isize`, and the strides are normal.
pub struct LayoutOf<R: Rank> {
    shape: R::Store<usize>,
    strides: R::Store<isize>,
}

impl<const N: usize> LayoutOf<Fixed<N>> {
    /// The layout of exactly `len` elements of `size` bytes, in row-major order.
    #[inline(always)]
    pub(crate) const fn row_major(
        shape: [usize; N],
        size: usize,
        len: usize,
    ) -> Result<Self, Error> {
        // All of a slice needs no other check, and even a build for size then sees that it is dense.
        if let [count] = shape.as_slice()
            && *count == len
            && size != 0
            && len <= isize::MAX.cast_unsigned().div_euclid(size)
        {
            return Ok(Self { shape, strides: [if len > 1 { size.cast_signed() } else { 0 }; N] });
        }
        let mut strides = [0; N];
        match check::row_major(&shape, &mut strides, size, len) {
            Ok(()) => Ok(Self { shape, strides }),
            Err(error) => Err(error),
        }
    }
}

impl<R: Rank> LayoutOf<R> {
    /// The length of each axis.
    #[inline]
    pub fn shape(&self) -> R::List<'_, usize> {
        R::list(&self.shape)
    }

    /// The distance in bytes between neighbours along each axis.
    #[inline]
    pub fn strides(&self) -> R::List<'_, isize> {
        R::list(&self.strides)
    }

    /// The number of axes.
    #[inline]
    pub fn rank(&self) -> usize {
        self.dims().rank()
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.dims().count()
    }

    /// Whether some axis has length 0.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub(crate) fn dims(&self) -> Dims<'_> {
        Dims { shape: self.shape.as_ref(), strides: self.strides.as_ref() }
    }

    /// A checked layout, with the result of [`check::strided`].
    #[inline]
    pub(crate) fn strided(
        shape: &[usize],
        strides: &[isize],
        access: check::Access,
        buffer: Option<check::Buffer>,
    ) -> Result<(Self, Option<usize>), Error> {
        check::same_rank(shape.len(), strides.len())?;
        let mut new = Self::starting_from(Dims { shape, strides }, shape.len())?;
        let first = check::strided(new.shape.as_ref(), new.strides.as_mut(), access, buffer)?;
        Ok((new, first))
    }

    /// Applies one of the [`transform`]s, giving `rank` axes.
    ///
    /// `transform` receives the new layout as a copy of this one's leading axes, and returns the
    /// offset of the new first element. That is passed on, or 0 if there are no elements.
    #[inline]
    pub(crate) fn derive<Q: Rank>(
        &self,
        rank: usize,
        transform: impl FnOnce(Dims<'_>, DimsMut<'_>) -> Result<isize, Error>,
    ) -> Result<(LayoutOf<Q>, isize), Error> {
        let mut new = LayoutOf::<Q>::starting_from(self.dims(), rank)?;
        let offset = transform(self.dims(), new.dims_mut())?;
        let occupied = check::normalise(new.shape.as_ref(), new.strides.as_mut());
        Ok((new, if occupied { offset } else { 0 }))
    }

    #[inline]
    pub(crate) fn transposed(&self) -> Self {
        let mut new = self.clone();
        new.shape.as_mut().reverse();
        new.strides.as_mut().reverse();
        new
    }

    #[inline]
    fn starting_from(dims: Dims<'_>, rank: usize) -> Result<Self, Error> {
        if rank > MAX_RANK {
            return Err(Error::RankTooHigh { rank });
        }
        Ok(Self {
            shape: R::extended(dims.shape, rank, 1),
            strides: R::extended(dims.strides, rank, 0),
        })
    }

    #[inline]
    fn dims_mut(&mut self) -> DimsMut<'_> {
        DimsMut { shape: self.shape.as_mut(), strides: self.strides.as_mut() }
    }
}

#[cfg(feature = "alloc")]
impl<R: Rank> LayoutOf<R> {
    /// The layout of exactly `len` elements of `size` bytes, in row-major order. `R` must have
    /// room for exactly the axes of `shape`.
    #[inline]
    pub(crate) fn dense(shape: &[usize], size: usize, len: usize) -> Result<Self, Error> {
        let mut new = Self::starting_from(Dims { shape: &[], strides: &[] }, shape.len())?;
        new.shape.as_mut().iter_mut().zip(shape).for_each(|(new, &len)| *new = len);
        check::row_major(shape, new.strides.as_mut(), size, len)?;
        Ok(new)
    }

    /// The same layout under `Q`, which must have room for exactly its axes.
    #[inline]
    pub(crate) fn with_rank<Q: Rank>(&self) -> LayoutOf<Q> {
        let rank = self.rank();
        let mut new = LayoutOf::<Q> { shape: Q::store(rank, 1), strides: Q::store(rank, 0) };
        new.dims_mut().copy_from(self.dims());
        new
    }
}

impl<R: Rank> Clone for LayoutOf<R> {
    #[inline]
    fn clone(&self) -> Self {
        Self { shape: self.shape.clone(), strides: self.strides.clone() }
    }
}

impl<const N: usize> Copy for LayoutOf<Fixed<N>> {}

impl<R: Rank> PartialEq for LayoutOf<R> {
    fn eq(&self, other: &Self) -> bool {
        let (a, b) = (self.dims(), other.dims());
        a.shape == b.shape && a.strides == b.strides
    }
}

impl<R: Rank> Eq for LayoutOf<R> {}

impl<R: Rank> Hash for LayoutOf<R> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.dims().shape.hash(state);
        self.dims().strides.hash(state);
    }
}

impl<R: Rank> fmt::Debug for LayoutOf<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Dims { shape, strides } = self.dims();
        f.debug_struct("Layout").field("shape", &shape).field("strides", &strides).finish()
    }
}

#[cfg(feature = "defmt")]
impl<R: Rank> defmt::Format for LayoutOf<R> {
    fn format(&self, f: defmt::Formatter<'_>) {
        let Dims { shape, strides } = self.dims();
        defmt::write!(f, "Layout {{ shape: {}, strides: {} }}", shape, strides);
    }
}
