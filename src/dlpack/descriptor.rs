//! A `DLTensor` that has been validated.

use core::ffi::c_void;
use core::ops::Range;
use core::{fmt, ptr, slice};

use super::{DLDataType, DLDevice, DLTensor, IS_SUBBYTE_TYPE_PADDED, READ_ONLY, dims};
use crate::error::{Error, Pointee};
use crate::layout::MAX_RANK;
use crate::layout::check::Reach;

/// A valid [`DLTensor`], as a [`Handle`](super::Handle) or a [`Borrowed`](super::Borrowed) lends it.
///
/// Its rank is at most 64, no length is negative, and its size and its extent in bytes fit `isize`.
/// Its type and its device may be ones that this crate does not know, and its elements may be
/// misaligned. Those are checked when a view is asked for.
///
/// Like `str`, it exists only behind a reference.
// Invariant: `validate` accepts `raw` with these flags, and its lengths and strides stay as they
// are. If the host can reach the elements, they are initialised, in one allocation, and nothing
// writes to them while a view of them lives.
#[repr(C)]
pub struct Descriptor {
    raw: DLTensor,
    /// The length is the flags. `raw` is the producer's and has no room for them, but a reference has.
    flags: [()],
}

// SAFETY: it gives out only shared views of `Sync` elements, and lists that do not change.
unsafe impl Sync for Descriptor {}
// SAFETY: as for `Sync`. It owns nothing.
unsafe impl Send for Descriptor {}

impl Descriptor {
    /// # Safety
    /// The two must meet the invariant for as long as `raw` is borrowed.
    #[inline]
    pub(super) unsafe fn trust(raw: &DLTensor, flags: u64) -> &Self {
        let flags = (flags & (READ_ONLY | IS_SUBBYTE_TYPE_PADDED)) as usize;
        let wide = ptr::slice_from_raw_parts(ptr::from_ref(raw).cast::<()>(), flags);
        // SAFETY: `Self` starts with a `DLTensor`, and units add nothing to its size or alignment.
        unsafe { &*(wide as *const Self) }
    }

    #[inline]
    fn flags(&self) -> u64 {
        self.flags.len() as u64
    }

    /// Whether mutable views are refused, and a consumer must not write.
    #[inline]
    pub fn is_read_only(&self) -> bool {
        self.flags() & READ_ONLY != 0
    }

    /// The C struct. The pointers in it are valid for as long as `self` is borrowed.
    #[inline]
    pub fn as_raw(&self) -> &DLTensor {
        &self.raw
    }

    /// The type of the elements.
    #[inline]
    pub fn dtype(&self) -> DLDataType {
        self.raw.dtype
    }

    /// The bytes in an element. It is `None` unless that is a whole number, and for lanes of less
    /// than a byte that are [padded](IS_SUBBYTE_TYPE_PADDED), since the standard does not say how.
    #[inline]
    pub fn element_size(&self) -> Option<usize> {
        self.dtype().size().filter(|_| !is_padded(self.dtype(), self.flags()))
    }

    /// Where element `[0, 0, …]` is: `data` plus `byte_offset`. It means nothing if there are no
    /// elements, or on a device whose `data` is a handle.
    #[inline]
    pub fn data_ptr(&self) -> *mut c_void {
        self.raw.data.wrapping_byte_add(self.raw.byte_offset as usize)
    }

    /// Where the elements are.
    #[inline]
    pub fn device(&self) -> DLDevice {
        self.raw.device
    }

    /// The number of axes.
    #[inline]
    pub fn rank(&self) -> usize {
        self.raw.ndim as usize
    }

    /// The length of each axis.
    #[inline]
    pub fn shape(&self) -> &[i64] {
        // SAFETY: `validate` found the list readable and aligned, and it stays as it is.
        unsafe { list(self.raw.shape, self.rank()) }.unwrap_or_default()
    }

    /// The stride of each axis in elements, or `None` if the producer left them to be row-major.
    #[inline]
    pub fn strides(&self) -> Option<&[i64]> {
        // SAFETY: as in `shape`, unless it is null.
        unsafe { list(self.raw.strides, self.rank()) }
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
        let size = room(self.dtype(), self.flags()).ok()?;
        let Reach { below, above } = dims::reach(self.shape(), self.strides(), size).ok()??;
        let first = self.data_ptr().addr();
        Some(first.wrapping_sub(below)..first.wrapping_add(above))
    }
}

impl fmt::Debug for Descriptor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Descriptor")
            .field("dtype", &self.dtype())
            .field("device", &self.device())
            .field("shape", &self.shape())
            .field("strides", &self.strides())
            .field("read_only", &self.is_read_only())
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
    pub(crate) unsafe fn validate(&self, flags: u64) -> Result<Option<Reach>, Error> {
        let rank =
            usize::try_from(self.ndim).map_err(|_| Error::NegativeRank { rank: self.ndim })?;
        if rank > MAX_RANK {
            return Err(Error::RankTooHigh { rank });
        }
        let size = room(self.dtype, flags)?;
        for (what, pointer) in [(Pointee::Shape, self.shape), (Pointee::Strides, self.strides)] {
            let excess = pointer.addr() & align_of::<i64>().wrapping_sub(1);
            if rank != 0 && excess != 0 {
                return Err(Error::MisalignedAddress { what, excess, align: align_of::<i64>() });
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
        // Saturated, `first` fails the test too, since an element takes at least a byte.
        let first =
            self.data.addr().saturating_add(self.byte_offset.try_into().unwrap_or(usize::MAX));
        if first <= below || first.checked_add(above).is_none() {
            return Err(Error::AddressOverflow { first, below, above });
        }
        Ok(())
    }
}

/// The most bytes that an element of a valid type takes.
#[inline]
fn room(dtype: DLDataType, flags: u64) -> Result<usize, Error> {
    let DLDataType { code, bits, lanes } = dtype;
    // The standard has consumers refuse its 6- and 4-bit floats at any other width.
    let valid = match code {
        DLDataType::FLOAT6_E2M3 | DLDataType::FLOAT6_E3M2 => bits == 6,
        DLDataType::FLOAT4_E2M1 => bits == 4,
        _ => bits != 0,
    };
    if !valid || lanes == 0 {
        Err(Error::InvalidType { code, bits, lanes })
    } else if is_padded(dtype, flags) {
        Ok(usize::from(bits.div_ceil(8)).wrapping_mul(lanes.into()))
    } else {
        Ok(dtype.width().div_ceil(8))
    }
}

/// Whether each lane may be padded to whole bytes.
#[inline]
fn is_padded(dtype: DLDataType, flags: u64) -> bool {
    flags & IS_SUBBYTE_TYPE_PADDED != 0 && !dtype.bits.is_multiple_of(8)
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
