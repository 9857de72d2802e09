//! A `DLTensor` that has been validated.

use core::ffi::c_void;
use core::ops::Range;
use core::{fmt, ptr, slice};

use super::dims::{self, Reach};
use super::{DLDataType, DLDevice, DLTensor};
use crate::Error;
use crate::layout::MAX_RANK;

/// A valid [`DLTensor`], as a [`Handle`](super::Handle) or a [`Borrowed`](super::Borrowed) lends it.
///
/// Its rank is at most 64, no length is negative, and its size and its extent in bytes fit `isize`.
/// Its type and its device may be ones that this crate does not know, and its elements may be
/// misaligned. Those are checked when a view is asked for.
// Invariant: `validate` accepts the tensor, and its lengths and strides stay as they are. If the
// host can reach the elements, they are initialised, in one allocation, and nothing writes to them
// while a view of them lives.
#[repr(transparent)]
pub struct Descriptor(DLTensor);

// SAFETY: it gives out only shared views of `Sync` elements, and lists that do not change.
unsafe impl Sync for Descriptor {}
// SAFETY: as for `Sync`. It owns nothing.
unsafe impl Send for Descriptor {}

impl Descriptor {
    /// # Safety
    /// `raw` must meet the invariant for as long as it is borrowed.
    #[inline]
    pub(super) unsafe fn trust(raw: &DLTensor) -> &Self {
        // SAFETY: `Self` is transparent.
        unsafe { &*ptr::from_ref(raw).cast() }
    }

    /// The C struct. The pointers in it are valid for as long as `self` is borrowed.
    #[inline]
    pub fn as_raw(&self) -> &DLTensor {
        &self.0
    }

    /// The type of the elements.
    #[inline]
    pub fn dtype(&self) -> DLDataType {
        self.0.dtype
    }

    /// Where the elements are.
    #[inline]
    pub fn device(&self) -> DLDevice {
        self.0.device
    }

    /// The number of axes.
    #[inline]
    pub fn rank(&self) -> usize {
        self.0.ndim as usize
    }

    /// The length of each axis.
    #[inline]
    pub fn shape(&self) -> &[i64] {
        // SAFETY: by the invariant.
        unsafe { list(self.0.shape, self.rank()) }.unwrap_or_default()
    }

    /// The stride of each axis in elements, or `None` if the producer left them to be row-major.
    #[inline]
    pub fn strides(&self) -> Option<&[i64]> {
        // SAFETY: by the invariant.
        unsafe { list(self.0.strides, self.rank()) }
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.shape().iter().fold(1, |count, &len| count.wrapping_mul(len as usize))
    }

    /// Whether some axis has length 0.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the elements follow each other in row-major order, with no gaps.
    pub fn is_contiguous(&self) -> bool {
        let mut next = 1usize;
        let mut axes = self.shape().iter().zip(self.strides().unwrap_or_default()).rev();
        let dense = axes.all(|(&len, &stride)| {
            let fits = len == 1 || stride == next as i64;
            next = next.wrapping_mul(len as usize);
            fits
        });
        dense || self.is_empty()
    }

    /// Whether the two tensors may share memory.
    ///
    /// This compares the ranges from the lowest element to the highest, so tensors that interleave
    /// count as sharing. So do all on one device whose `data` may be a handle and not an address.
    pub fn may_overlap(&self, other: &Self) -> bool {
        let (Some(a), Some(b)) = (self.addresses(), other.addresses()) else { return false };
        if self.device().has_addresses() && other.device().has_addresses() {
            a.start < b.end && b.start < a.end
        } else {
            self.device() == other.device()
        }
    }

    /// From the lowest element's start to the highest one's end, if there are any.
    fn addresses(&self) -> Option<Range<usize>> {
        let Reach { below, above } =
            dims::reach(self.shape(), self.strides(), room(self.dtype()).ok()?).ok()??;
        let first = self.first().addr();
        Some(first.wrapping_sub(below)..first.wrapping_add(above))
    }

    /// Element `[0, 0, …]`, if there is one and the device has addresses.
    #[inline]
    pub(super) fn first(&self) -> *mut c_void {
        self.0.data.wrapping_byte_add(self.0.byte_offset as usize)
    }
}

impl fmt::Debug for Descriptor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Descriptor")
            .field("dtype", &self.dtype())
            .field("device", &self.device())
            .field("shape", &self.shape())
            .field("strides", &self.strides())
            .finish_non_exhaustive()
    }
}

impl DLTensor {
    /// Checks all that can be known without the size of the buffer. Returns how far the elements
    /// reach, if there are any.
    ///
    /// # Safety
    /// If `ndim` is from 1 to 64, each of `shape` and `strides` must be null, misaligned, or
    /// readable for that many values.
    #[inline(always)] // An export knows most of the fields, and keeps the others in registers.
    pub(crate) unsafe fn validate(&self) -> Result<Option<Reach>, Error> {
        let rank =
            usize::try_from(self.ndim).map_err(|_| Error::NegativeRank { rank: self.ndim })?;
        if rank > MAX_RANK {
            return Err(Error::RankTooHigh { rank });
        }
        let size = room(self.dtype)?;
        for pointer in [self.shape, self.strides] {
            let excess = pointer.addr() & align_of::<i64>().wrapping_sub(1);
            if rank != 0 && excess != 0 {
                return Err(Error::MisalignedAddress { excess, align: align_of::<i64>() });
            }
        }
        // SAFETY: the pointers are aligned, so by the caller's promise they are null or readable.
        let (shape, strides) = unsafe { (list(self.shape, rank), list(self.strides, rank)) };
        let shape = shape.ok_or(Error::NullPointer { what: "shape" })?;
        let Some(reach) = dims::reach(shape, strides, size)? else { return Ok(None) };
        if self.device.has_addresses() {
            self.check_addresses(reach)?;
        }
        Ok(Some(reach))
    }

    #[inline]
    fn check_addresses(&self, Reach { below, above }: Reach) -> Result<(), Error> {
        if self.data.is_null() {
            return Err(Error::NullPointer { what: "data" });
        }
        let offset = usize::try_from(self.byte_offset).ok();
        match offset.and_then(|offset| self.data.addr().checked_add(offset)) {
            Some(first) if first > below && first.checked_add(above).is_some() => Ok(()),
            _ => Err(Error::AddressOverflow),
        }
    }
}

/// The most bytes that an element of a valid type takes.
#[inline]
fn room(dtype: DLDataType) -> Result<usize, Error> {
    let DLDataType { code, bits, lanes } = dtype;
    // The standard has consumers refuse its 6- and 4-bit floats at any other width.
    let valid = match code {
        DLDataType::FLOAT6_E2M3 | DLDataType::FLOAT6_E3M2 => bits == 6,
        DLDataType::FLOAT4_E2M1 => bits == 4,
        _ => bits != 0,
    };
    if valid && lanes != 0 {
        Ok(dtype.width().div_ceil(8))
    } else {
        Err(Error::InvalidType { code, bits, lanes })
    }
}

/// The `rank` values at `pointer`, or `None` if they are missing.
///
/// # Safety
/// Unless `rank` is 0 or `pointer` is null, they must be readable as through a `&'a [i64]`.
#[inline]
unsafe fn list<'a>(pointer: *const i64, rank: usize) -> Option<&'a [i64]> {
    match rank {
        0 => Some(&[]),
        _ if pointer.is_null() => None,
        // SAFETY: passed on from the caller.
        _ => Some(unsafe { slice::from_raw_parts(pointer, rank) }),
    }
}
