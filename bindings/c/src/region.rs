//! Strided elements that are known to lie within a caller's buffer.
//!
//! The safe constructors of a view check bounds against a slice. A slice of a C buffer would claim
//! the gaps too, which may be uninitialised or another thread's, so bounds are checked here.

use core::ops::Range;

use stridekit::bytemuck::Pod;
use stridekit::{Error, View, ViewMut};

use crate::pointer::extent;
use crate::status::{
    Coded, STRIDEKIT_ERR_MISALIGNED, STRIDEKIT_ERR_NULL, STRIDEKIT_ERR_OUT_OF_BOUNDS,
    STRIDEKIT_ERR_OVERFLOW, STRIDEKIT_ERR_OVERLAP, Status, require,
};

/// The most axes that a view may have. Later releases may raise it.
pub const STRIDEKIT_MAX_RANK: usize = 8;

/// The rank of the Rust views of a call that is typed at run time. The extra axis runs through a
/// wide element.
pub(crate) const RANK: usize = STRIDEKIT_MAX_RANK + 1;

/// Elements of `size` bytes, padded to `N` axes with trailing axes of length 1.
///
/// A region is **valid** once [`locate`](Self::locate) has accepted it: every element then lies in
/// that buffer. It stays valid under any change that reaches no new byte.
pub(crate) struct Region<const N: usize = RANK> {
    /// Element `[0, 0, …]`.
    pub first: *mut u8,
    pub size: usize,
    pub shape: [usize; N],
    /// In bytes.
    pub strides: [isize; N],
}

impl<const N: usize> Region<N> {
    /// One element, in no buffer yet.
    pub fn new(size: usize) -> Self {
        Self { first: core::ptr::null_mut(), size, shape: [1; N], strides: [0; N] }
    }

    /// Puts the first element `offset` bytes into the `len` bytes at `data`, and checks that every
    /// element lies there. An empty region fits any buffer. Returns its [`span`](Self::span).
    pub fn locate(
        &mut self,
        data: *mut u8,
        len: usize,
        offset: usize,
    ) -> Result<Range<usize>, Status> {
        if self.is_empty() {
            return Ok(0..0);
        }
        require(!data.is_null(), STRIDEKIT_ERR_NULL)?;
        extent(data, len)?;
        let (below, above) = self.reach();
        require(isize::try_from(below.saturating_add(above)).is_ok(), STRIDEKIT_ERR_OVERFLOW)?;
        let inside = below <= offset && offset.saturating_add(above) <= len;
        require(inside, STRIDEKIT_ERR_OUT_OF_BOUNDS)?;
        self.first = data.wrapping_add(offset);
        Ok(self.around_first((below, above)))
    }

    /// The addresses from the lowest element of a valid region to its highest, or none at 0.
    pub fn span(&self) -> Range<usize> {
        if self.is_empty() { 0..0 } else { self.around_first(self.reach()) }
    }

    /// Runs `work`, which must read no element of `self` that it has not written, on
    /// views of `self` and `src`.
    ///
    /// # Safety
    /// The regions must be valid and apart, with elements the size of a `U` and of a `T`. This
    /// one's must be writable, and no other thread may use them or write `src`'s.
    #[inline(always)]
    pub unsafe fn write_from<T: Pod, U: Pod>(
        &self,
        src: &Self,
        work: impl FnOnce(&mut ViewMut<'_, U, N>, &View<'_, T, N>) -> Result<(), Error>,
    ) -> Result<(), Status> {
        // SAFETY: the caller vouches for the elements. The view ends with this call, and `work`
        // reads none that it has not written.
        let mut dst = unsafe { self.view_mut_aside() };
        // SAFETY: the regions are apart, so writing `dst` leaves these elements unchanged.
        let src = unsafe { src.view_aside() };
        // The views are borrowed where they lie: `?` would put each on the stack twice.
        match (&mut dst, &src) {
            (Ok(dst), Ok(src)) => work(dst, src).coded(),
            (&mut Err(status), _) | (_, &Err(status)) => Err(status),
        }
    }

    /// # Safety
    /// The region must be valid, with elements of `T`'s size that nothing writes during `'a`.
    #[inline(always)]
    pub unsafe fn view<'a, T: Pod>(&self) -> Result<View<'a, T, N>, Status> {
        // SAFETY: the elements lie in one buffer and stay unchanged, and any bytes make a `T`.
        unsafe { View::from_raw_parts(self.first.cast(), self.shape, self.strides) }
            .map_err(refusal)
    }

    /// # Safety
    /// The region must be valid, with writable elements of `T`'s size that nothing else uses during
    /// `'a`. They may be uninitialised, so nothing may read one through the view before it is
    /// written.
    #[inline(always)]
    pub unsafe fn view_mut<'a, T: Pod>(&self) -> Result<ViewMut<'a, T, N>, Status> {
        // SAFETY: the elements lie in one buffer and are this view's alone. The crate reaches
        // them through raw pointers, and the caller vouches that it reads only initialised ones.
        unsafe { ViewMut::from_raw_parts(self.first.cast(), self.shape, self.strides) }
            .map_err(refusal)
    }

    /// # Safety
    /// As for [`view`](Self::view).
    #[inline(never)] // Its temporaries have left the stack before a kernel runs.
    unsafe fn view_aside<'a, T: Pod>(&self) -> Result<View<'a, T, N>, Status> {
        // SAFETY: passed on from the caller.
        unsafe { self.view() }
    }

    /// # Safety
    /// As for [`view_mut`](Self::view_mut).
    #[inline(never)] // As for `view_aside`.
    unsafe fn view_mut_aside<'a, T: Pod>(&self) -> Result<ViewMut<'a, T, N>, Status> {
        // SAFETY: passed on from the caller.
        unsafe { self.view_mut() }
    }

    fn is_empty(&self) -> bool {
        self.shape.iter().fold(false, |empty, &len| empty | (len == 0))
    }

    /// How many bytes the elements reach below and above `first`, saturating.
    #[inline(never)]
    fn reach(&self) -> (usize, usize) {
        let (mut below, mut above) = (0usize, self.size);
        // Passing over the padding pays only where there may be some.
        for (len, stride) in
            self.shape.iter().zip(&self.strides).filter(|&(&len, _)| N <= 2 || len > 1)
        {
            let side = if *stride < 0 { &mut below } else { &mut above };
            *side =
                side.saturating_add(stride.unsigned_abs().saturating_mul(len.saturating_sub(1)));
        }
        (below, above)
    }

    /// Nothing wraps in a valid region with elements, since its buffer does not.
    fn around_first(&self, (below, above): (usize, usize)) -> Range<usize> {
        self.first.addr().wrapping_sub(below)..self.first.addr().wrapping_add(above)
    }
}

/// The code for an error in making a view of a valid region. It takes less flash than the full table.
fn refusal(error: Error) -> Status {
    match error {
        Error::Overlap { .. } => STRIDEKIT_ERR_OVERLAP,
        Error::Overflow { .. } => STRIDEKIT_ERR_OVERFLOW,
        _ => STRIDEKIT_ERR_MISALIGNED,
    }
}
