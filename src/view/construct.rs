//! Making views of slices, bytes and raw pointers.

use core::marker::PhantomData;
use core::ptr::NonNull;

use bytemuck::{AnyBitPattern, Pod};

use super::{ViewMutOf, ViewOf};
use crate::Error;
use crate::layout::check::{self, Access, Buffer};
use crate::layout::{Fixed, Layout, LayoutOf, Rank};

impl<'a, T, const N: usize> ViewOf<'a, T, Fixed<N>> {
    /// Views `data` in row-major order. Its length must be exactly the product of `shape`.
    ///
    /// ```
    /// use stridekit::View;
    ///
    /// const TABLE: View<u8, 2> = match View::new(&[1, 2, 3, 4, 5, 6], [2, 3]) {
    ///     Ok(view) => view,
    ///     Err(_) => panic!("wrong shape"),
    /// };
    /// assert_eq!(TABLE[[1, 0]], 4);
    /// ```
    #[inline(always)]
    pub const fn new(data: &'a [T], shape: [usize; N]) -> Result<Self, Error> {
        match Layout::row_major(shape, size_of::<T>(), data.len()) {
            Ok(layout) => {
                Ok(Self { first: NonNull::from_ref(data).cast(), layout, borrow: PhantomData })
            }
            Err(error) => Err(error),
        }
    }
}

impl<'a, T, const N: usize> ViewMutOf<'a, T, Fixed<N>> {
    /// Views `data` in row-major order. Its length must be exactly the product of `shape`.
    #[inline(always)]
    pub const fn new(data: &'a mut [T], shape: [usize; N]) -> Result<Self, Error> {
        match Layout::row_major(shape, size_of::<T>(), data.len()) {
            Ok(layout) => {
                Ok(Self { first: NonNull::from_mut(data).cast(), layout, borrow: PhantomData })
            }
            Err(error) => Err(error),
        }
    }
}

impl<'a, T, R: Rank> ViewOf<'a, T, R> {
    /// Views `data` with `strides` counted in elements. `data[offset]` is element `[0, 0, …]`.
    ///
    /// Every element must lie within `data`. An empty view has none, so its strides and offset are
    /// ignored, as is the stride of a length-1 axis.
    ///
    /// ```
    /// use stridekit::View;
    ///
    /// let bottom_up = View::strided(&[1, 2, 3, 4, 5, 6], [2, 3], [-3, 1], 3)?;
    /// assert!(bottom_up.iter().eq(&[4, 5, 6, 1, 2, 3]));
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    #[inline]
    pub fn strided(
        data: &'a [T],
        shape: R::List<'_, usize>,
        strides: R::List<'_, isize>,
        offset: usize,
    ) -> Result<Self, Error> {
        let access = access::<T>(false, false);
        let (first, layout) =
            locate(data.into(), shape.as_ref(), strides.as_ref(), offset, access)?;
        Ok(Self { first, layout, borrow: PhantomData })
    }

    /// Views `bytes` as elements of `T`, with `strides` and `offset` counted in bytes.
    ///
    /// The first element's address and the strides must be aligned for `T`. Byte arrays need no
    /// alignment: use `[u8; 2]` for RGB565 and `[u8; 3]` for RGB pixels.
    ///
    /// ```
    /// use stridekit::View;
    ///
    /// // Two rows of two RGB pixels, eight bytes apart. The last row needs no padding.
    /// let frame: [u8; 14] = core::array::from_fn(|i| i as u8);
    /// let pixels: View<[u8; 3], 2> = View::from_bytes(&frame, [2, 2], [8, 3], 0)?;
    /// assert_eq!(pixels[[1, 1]], [11, 12, 13]);
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    #[inline]
    pub fn from_bytes(
        bytes: &'a [u8],
        shape: R::List<'_, usize>,
        strides: R::List<'_, isize>,
        offset: usize,
    ) -> Result<Self, Error>
    where
        T: AnyBitPattern,
    {
        let access = access::<T>(true, false);
        let (first, layout) =
            locate(bytes.into(), shape.as_ref(), strides.as_ref(), offset, access)?;
        Ok(Self { first, layout, borrow: PhantomData })
    }

    /// Views the elements around `first`, which is element `[0, 0, …]`, with `strides` in **bytes**.
    ///
    /// Sizes and alignment are checked as in [`from_bytes`](Self::from_bytes), and a null `first`
    /// is refused. An empty view accepts any pointer.
    ///
    /// # Safety
    ///
    /// If the call succeeds, every element must be a valid `T` within one allocation that `first`
    /// may access, and must be readable as through a `&'a T`. The gaps need not be.
    #[inline]
    pub unsafe fn from_raw_parts(
        first: *const T,
        shape: R::List<'_, usize>,
        strides: R::List<'_, isize>,
    ) -> Result<Self, Error> {
        let (first, layout) = adopt(first.cast_mut(), shape.as_ref(), strides.as_ref(), false)?;
        Ok(Self { first, layout, borrow: PhantomData })
    }
}

impl<'a, T, R: Rank> ViewMutOf<'a, T, R> {
    /// Like [`ViewOf::strided`], and also refuses a view that may overlap itself.
    ///
    /// Each stride must clear everything that the shorter strides span. That holds for every
    /// slice, flip and permutation of a row-major array. It also refuses a few interleavings that
    /// do not overlap, such as shape `[2, 3]` with strides `[3, 2]`.
    #[inline]
    pub fn strided(
        data: &'a mut [T],
        shape: R::List<'_, usize>,
        strides: R::List<'_, isize>,
        offset: usize,
    ) -> Result<Self, Error> {
        let access = access::<T>(false, true);
        let (first, layout) =
            locate(data.into(), shape.as_ref(), strides.as_ref(), offset, access)?;
        Ok(Self { first, layout, borrow: PhantomData })
    }

    /// Like [`ViewOf::from_bytes`], with the overlap test of [`strided`](Self::strided).
    #[inline]
    pub fn from_bytes(
        bytes: &'a mut [u8],
        shape: R::List<'_, usize>,
        strides: R::List<'_, isize>,
        offset: usize,
    ) -> Result<Self, Error>
    where
        T: Pod,
    {
        let access = access::<T>(true, true);
        let (first, layout) =
            locate(bytes.into(), shape.as_ref(), strides.as_ref(), offset, access)?;
        Ok(Self { first, layout, borrow: PhantomData })
    }

    /// Like [`ViewOf::from_raw_parts`], with the overlap test of [`strided`](Self::strided).
    ///
    /// # Safety
    ///
    /// If the call succeeds, every element must be a valid `T` within one allocation that `first`
    /// may access, and must be usable as through a `&'a mut T`. The gaps need not be. As an
    /// exception, the elements of a view that is only made smaller or reordered, and then used as
    /// a destination, may be uninitialised: that of a copy, cast, byte swap, reduction, scan, take, top-k,
    /// concatenation or padding, or of a resizer's or a program's `run`, `run_with` and their `par_` forms.
    /// So may those that [`copy_within`](Self::copy_within) does not read.
    #[inline]
    pub unsafe fn from_raw_parts(
        first: *mut T,
        shape: R::List<'_, usize>,
        strides: R::List<'_, isize>,
    ) -> Result<Self, Error> {
        let (first, layout) = adopt(first, shape.as_ref(), strides.as_ref(), true)?;
        Ok(Self { first, layout, borrow: PhantomData })
    }
}

#[inline]
const fn access<T>(in_bytes: bool, unique: bool) -> Access {
    Access { size: size_of::<T>(), align: align_of::<T>(), in_bytes, unique }
}

/// The first element and the layout of a view whose elements all lie, aligned, within `data`.
#[inline]
fn locate<Item, T, R: Rank>(
    data: NonNull<[Item]>,
    shape: &[usize],
    strides: &[isize],
    offset: usize,
    access: Access,
) -> Result<(NonNull<T>, LayoutOf<R>), Error> {
    let buffer = Buffer { address: data.addr().get(), offset, len: data.len() };
    let (layout, first) = LayoutOf::strided(shape, strides, access, Some(buffer))?;
    let first =
        first.and_then(|bytes| NonNull::new(data.as_ptr().cast::<T>().wrapping_byte_add(bytes)));
    Ok((first.unwrap_or(NonNull::dangling()), layout))
}

/// The first element and the layout of a view whose bounds only the caller knows.
#[inline]
fn adopt<T, R: Rank>(
    first: *mut T,
    shape: &[usize],
    strides: &[isize],
    unique: bool,
) -> Result<(NonNull<T>, LayoutOf<R>), Error> {
    let (layout, occupied) = LayoutOf::strided(shape, strides, access::<T>(true, unique), None)?;
    if occupied.is_none() {
        return Ok((NonNull::dangling(), layout));
    }
    let first = NonNull::new(first).ok_or(Error::NullPointer { what: "first element" })?;
    check::aligned(first.addr().get(), align_of::<T>())?;
    Ok((first, layout))
}
