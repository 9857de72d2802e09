//! Views whose element type is a value.

use std::marker::PhantomData;
use std::ops::Range;

use smallvec::{SmallVec, smallvec};
use stridekit::bytemuck::{NoUninit, Pod};
use stridekit::dlpack::{DLDataType, Descriptor, Scalar};
use stridekit::{DynView, DynViewMut, Error, Tensor};

use crate::Number;

/// A number for each axis, which needs no allocation at the usual ranks. With more room, moving an operand
/// would call `memcpy`, which shows in a small call.
pub type PerAxis<X> = SmallVec<[X; INLINE]>;
const INLINE: usize = 4;

/// `f` of each axis, from the last. It is several times as fast as collecting.
#[inline(always)]
fn per_axis<X: Copy + Default>(rank: usize, mut f: impl FnMut(usize) -> X) -> PerAxis<X> {
    let mut list = match rank {
        ..=INLINE => PerAxis::from_buf_and_len([X::default(); INLINE], rank),
        _ => PerAxis::from_elem(X::default(), rank),
    };
    list.iter_mut().enumerate().rev().for_each(|(axis, entry)| *entry = f(axis));
    list
}

/// Where some elements are. The strides count bytes.
struct Elements {
    first: *mut u8,
    dtype: DLDataType,
    size: usize,
    shape: PerAxis<usize>,
    strides: PerAxis<isize>,
}

// SAFETY: it is plain data. `Input` and `Output` say what may be done through the pointer, and that is
// what `&[u8]` and `&mut [u8]` allow on any thread.
unsafe impl Send for Elements {}
// SAFETY: likewise.
unsafe impl Sync for Elements {}

impl Clone for Elements {
    #[inline]
    fn clone(&self) -> Self {
        let rank = self.shape.len();
        let (shape, strides) =
            (per_axis(rank, |k| self.shape[k]), per_axis(rank, |k| self.strides[k]));
        Self { shape, strides, ..*self }
    }
}

impl Elements {
    /// `steps` count elements. Without them, the order is row-major.
    #[inline(always)]
    fn new(
        first: *mut u8,
        dtype: DLDataType,
        size: usize,
        shape: PerAxis<usize>,
        steps: Option<&[i64]>,
    ) -> Self {
        // A valid tensor's numbers fit, but for strides that are never stepped along.
        let mut dense = 1usize;
        let strides = per_axis(shape.len(), |axis| {
            let step = steps.map_or(dense.cast_signed(), |steps| steps[axis] as isize);
            dense = dense.wrapping_mul(shape[axis]);
            step.wrapping_mul(size.cast_signed())
        });
        Self { first, dtype, size, shape, strides }
    }

    #[inline]
    fn of(tensor: &Descriptor) -> Self {
        let size = tensor.element_size().filter(|_| tensor.device().is_host_accessible());
        let size = size.expect("elements of whole bytes on the host");
        let shape = per_axis(tensor.rank(), |axis| tensor.shape()[axis] as usize);
        Self::new(tensor.data_ptr().cast(), tensor.dtype(), size, shape, tensor.strides())
    }

    fn narrowed(&self, axis: usize, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.shape[axis]);
        let offset = self.strides[axis].wrapping_mul(range.start.cast_signed());
        let mut part = Self { first: self.first.wrapping_offset(offset), ..self.clone() };
        part.shape[axis] = range.len();
        part
    }

    fn len(&self) -> usize {
        self.shape.iter().fold(1, |count, &len| count.wrapping_mul(len))
    }
}

/// Elements to read.
// Invariant: they are initialised, in one allocation, and stay unchanged for `'a`.
#[derive(Clone)]
pub struct Input<'a>(Elements, PhantomData<&'a [u8]>);

impl<'a> Input<'a> {
    /// # Panics
    /// Unless the elements are whole bytes, which the host can reach.
    #[inline]
    pub fn new(tensor: &'a Descriptor) -> Self {
        Self(Elements::of(tensor), PhantomData)
    }

    /// The length of each axis.
    #[inline]
    pub fn shape(&self) -> &[usize] {
        &self.0.shape
    }

    /// The type of the elements.
    #[inline]
    pub fn dtype(&self) -> DLDataType {
        self.0.dtype
    }

    /// The same elements, with a new axis of length 1.
    #[must_use]
    pub fn insert_axis(mut self, axis: usize) -> Self {
        self.0.shape.insert(axis, 1);
        self.0.strides.insert(axis, 0);
        self
    }

    /// The same bits as unsigned bytes, if they are of one byte.
    pub(crate) fn into_bytes(mut self) -> Self {
        assert_eq!(self.size(), 1);
        self.0.dtype = u8::DTYPE;
        self
    }

    pub(crate) fn number(&self) -> Result<Number, Error> {
        Number::of(self.dtype()).ok_or(NO_NUMBER)
    }

    /// Whether the elements lie in row-major order with no gap.
    pub fn is_dense(&self) -> bool {
        self.dense_bytes().is_some()
    }

    /// The number of elements.
    #[expect(clippy::len_without_is_empty, reason = "nothing would call it")]
    #[inline]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn size(&self) -> usize {
        self.0.size
    }

    pub(crate) fn strides(&self) -> &[isize] {
        &self.0.strides
    }

    pub(crate) fn narrowed(&self, axis: usize, range: Range<usize>) -> Self {
        Self(self.0.narrowed(axis, range), PhantomData)
    }

    /// The elements in row-major order along one axis, if one stride steps through them.
    pub(crate) fn flattened(&self) -> Option<Self> {
        let axes = self.shape().iter().zip(self.strides()).rev().filter(|(len, _)| **len != 1);
        let step = axes.clone().next().map_or(0, |(_, &stride)| stride);
        let mut next = Some(step);
        for (&len, &stride) in axes {
            if next != Some(stride) && self.len() != 0 {
                return None;
            }
            next = stride.checked_mul(len.cast_signed());
        }
        let (shape, strides) = (smallvec![self.len()], smallvec![step]);
        Some(Self(Elements { shape, strides, ..self.0 }, PhantomData))
    }

    /// The bytes of all the elements, if they lie in row-major order with no gap.
    pub(crate) fn dense_bytes(&self) -> Option<&'a [u8]> {
        let (flat, len) = (self.flattened()?, self.len());
        if len == 0 {
            return Some(&[]);
        }
        // SAFETY: by the invariant, since each of these bytes is an element's.
        (len == 1 || flat.strides() == [self.size().cast_signed()])
            .then(|| unsafe { std::slice::from_raw_parts(self.0.first, len * self.size()) })
    }

    /// The bits of each element as a `T`, which must be of their size.
    #[inline(never)]
    pub(crate) fn view<T: Pod>(&self) -> Result<DynView<'a, T>, Error> {
        assert_eq!(size_of::<T>(), self.0.size);
        // SAFETY: by the invariant, and any bits are a `T`. The call checks the alignment.
        unsafe { DynView::from_raw_parts(self.0.first.cast(), &self.0.shape, &self.0.strides) }
    }
}

const NO_NUMBER: Error = Error::custom("the elements are not numbers");

/// Places for results, which may be uninitialised.
// Invariant: they are in one allocation, and nothing else uses them for `'a`.
pub struct Output<'a>(Elements, PhantomData<&'a mut [u8]>);

impl<'a> Output<'a> {
    /// # Safety
    /// The elements must be writable and must not overlap each other. Nothing else may use them for `'a`.
    ///
    /// # Panics
    /// Unless they are whole bytes, which the host can reach.
    #[inline]
    pub unsafe fn new(tensor: &'a Descriptor) -> Self {
        Self(Elements::of(tensor), PhantomData)
    }

    pub(crate) fn shape(&self) -> &[usize] {
        &self.0.shape
    }

    pub(crate) fn number(&self) -> Result<Number, Error> {
        Number::of(self.0.dtype).ok_or(NO_NUMBER)
    }

    pub(crate) fn strides(&self) -> &[isize] {
        &self.0.strides
    }

    pub(crate) fn bytes(&self) -> usize {
        self.0.len().wrapping_mul(self.0.size)
    }

    /// Takes away the first `len` positions of an axis.
    pub(crate) fn split_off(&mut self, axis: usize, len: usize) -> Self {
        let head = self.0.narrowed(axis, 0..len);
        self.0 = self.0.narrowed(axis, len..self.0.shape[axis]);
        Self(head, PhantomData)
    }

    /// Takes away the first position of the first axis, without that axis.
    pub(crate) fn pop_first(&mut self) -> Self {
        let mut head = self.split_off(0, 1);
        head.0.shape.remove(0);
        head.0.strides.remove(0);
        head
    }

    /// The same places, with the first axis moved to the end.
    pub(crate) fn first_axis_last(mut self) -> Self {
        self.0.shape.rotate_left(1);
        self.0.strides.rotate_left(1);
        self
    }

    /// The places as `T`s, which must be of their size.
    ///
    /// # Safety
    /// The view may only be the destination of a call that takes uninitialised elements.
    #[inline(never)]
    pub(crate) unsafe fn view<T: NoUninit>(self) -> Result<DynViewMut<'a, T>, Error> {
        assert_eq!(size_of::<T>(), self.0.size);
        // SAFETY: by the invariant and the caller's promise. The call checks the alignment.
        unsafe { DynViewMut::from_raw_parts(self.0.first.cast(), &self.0.shape, &self.0.strides) }
    }
}

/// Row-major elements that a call needs on its way. They start as zeros.
pub struct Temporary {
    words: Tensor<u64>,
    dtype: DLDataType,
    size: usize,
    shape: PerAxis<usize>,
}

impl Temporary {
    /// # Panics
    /// Unless the elements are whole bytes.
    pub fn new(shape: &[usize], dtype: DLDataType) -> Result<Self, Error> {
        let size = dtype.size().expect("elements of whole bytes");
        let bytes = shape.iter().fold(size, |bytes, &len| bytes.saturating_mul(len));
        Ok(Self {
            words: Tensor::zeros(&[bytes.div_ceil(8)])?,
            dtype,
            size,
            shape: per_axis(shape.len(), |axis| shape[axis]),
        })
    }

    /// These numbers, which must be as many as `shape` has.
    pub fn of<T: Pod + Scalar>(values: &[T], shape: &[usize]) -> Result<Self, Error> {
        let mut list = Self::new(shape, T::DTYPE)?;
        let bytes = stridekit::bytemuck::cast_slice::<T, u8>(values);
        list.bytes_mut().copy_from_slice(bytes);
        Ok(list)
    }

    fn elements(&self, first: *mut u8) -> Elements {
        let shape = per_axis(self.shape.len(), |axis| self.shape[axis]);
        Elements::new(first, self.dtype, self.size, shape, None)
    }

    /// The elements, to read.
    pub fn input(&self) -> Input<'_> {
        let first = self.words.as_slice().as_ptr().cast_mut().cast();
        Input(self.elements(first), PhantomData)
    }

    /// The elements, to write.
    pub fn output(&mut self) -> Output<'_> {
        let first = self.words.as_mut_slice().as_mut_ptr().cast();
        Output(self.elements(first), PhantomData)
    }

    /// The bytes of the elements.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        let len = self.shape.iter().fold(self.size, |bytes, &len| bytes.wrapping_mul(len));
        &mut stridekit::bytemuck::cast_slice_mut(self.words.as_mut_slice())[..len]
    }
}
