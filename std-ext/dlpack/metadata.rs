//! What an export says about its elements, and how that gets into its block.

use core::mem::MaybeUninit;
use core::{ptr, slice};

use super::block::{Places, zeroed};
use super::integer;
use crate::dlpack::{DLTensor, dims};
use crate::error::{Error, Oversized};
use crate::layout::MAX_RANK;
use crate::layout::check::{self, Reach};
use crate::view::assume_init;

/// The shape, strides, offset and flags of an export. Strides count elements.
///
/// The lists may be arrays or slices. Copied ones may be of any integer types `L` and `S`, and are
/// converted straight into the allocation that holds the managed tensor. Borrowed ones stay where
/// they are. Nothing is checked until the export.
///
/// ```
/// use stridekit::dlpack::{Metadata, READ_ONLY, Versioned};
///
/// let shape: [u32; 2] = [2, 2];
/// let corner = Metadata::strided(&shape, &[3, 1]).with_byte_offset(4).with_flags(READ_ONLY);
/// let handle = Versioned::export(vec![1i32, 2, 3, 4, 5, 6], corner)?;
/// assert!(handle.view::<i32>()?.iter().eq(&[2, 3, 5, 6]));
/// # Ok::<(), stridekit::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Metadata<'a, L = i64, S = i64> {
    lists: Lists<'a, L, S>,
    pub(super) byte_offset: u64,
    pub(super) flags: u64,
    allow_negative: bool,
}

#[derive(Clone, Copy, Debug)]
enum Lists<'a, L, S> {
    Contiguous(&'a [L]),
    Copied(&'a [L], &'a [S]),
    /// Whatever `'a` is, these outlive the export.
    Borrowed(&'a [i64], &'a [i64]),
}

impl<'a, L> Metadata<'a, L> {
    /// Copies `shape`, and computes row-major strides.
    #[inline]
    pub const fn contiguous(shape: &'a [L]) -> Self {
        Self::new(Lists::Contiguous(shape))
    }
}

impl<'a> Metadata<'a> {
    /// Points to `shape` and `strides`, with no copy. A consumer may keep a tensor for any time,
    /// hence `'static`.
    #[inline]
    pub const fn borrowed(shape: &'static [i64], strides: &'static [i64]) -> Self {
        Self::new(Lists::Borrowed(shape, strides))
    }

    /// Like [`borrowed`](Self::borrowed), for lists that the compiler cannot see to last.
    ///
    /// # Safety
    ///
    /// Both must stay valid and unchanged until every tensor that is exported with them has been
    /// deleted. They may lie behind an `Arc` that the owner holds, but not in the owner or in a
    /// `Box` of its own, since the owner is moved.
    #[inline]
    pub const unsafe fn borrowed_unchecked(shape: &'a [i64], strides: &'a [i64]) -> Self {
        Self::new(Lists::Borrowed(shape, strides))
    }
}

impl<'a, L, S> Metadata<'a, L, S> {
    /// Copies `shape` and `strides`.
    #[inline]
    pub const fn strided(shape: &'a [L], strides: &'a [S]) -> Self {
        Self::new(Lists::Copied(shape, strides))
    }

    /// Puts element `[0, 0, …]` that many bytes into the data.
    #[inline]
    pub const fn with_byte_offset(self, byte_offset: u64) -> Self {
        Self { byte_offset, ..self }
    }

    /// Sets the flags, which are otherwise 0.
    ///
    /// The legacy ABI has none. It refuses [`READ_ONLY`](crate::dlpack::READ_ONLY) and
    /// [`IS_SUBBYTE_TYPE_PADDED`](crate::dlpack::IS_SUBBYTE_TYPE_PADDED), and drops the others.
    #[inline]
    pub const fn with_flags(self, flags: u64) -> Self {
        Self { flags, ..self }
    }

    /// Lets negative strides through. NumPy takes them, but **PyTorch 2.10 aborts the process**.
    #[inline]
    pub const fn allow_negative_strides(self) -> Self {
        Self { allow_negative: true, ..self }
    }

    #[inline]
    const fn new(lists: Lists<'a, L, S>) -> Self {
        Self { lists, byte_offset: 0, flags: 0, allow_negative: false }
    }
}

impl<L: Copy + TryInto<i64>, S: Copy + TryInto<i64>> Metadata<'_, L, S> {
    /// How many values the block has to hold.
    #[inline(always)]
    pub(super) fn places(&self) -> usize {
        match self.lists {
            Lists::Contiguous(shape) | Lists::Copied(shape, _) => shape.len().saturating_mul(2),
            Lists::Borrowed(..) => 0,
        }
    }

    /// Writes the axes and the offset of `tensor` exactly as given, with any copied lists in
    /// `places`. After `Ok`, its rank is at most 64 and both its lists are readable.
    #[inline(always)] // For an array, this makes the copies a few moves.
    pub(super) fn write(&self, places: &mut Places, tensor: &mut DLTensor) -> Result<(), Error> {
        let mut rank = places.len() / 2;
        let (first_half, second_half) = places.split_at_mut(rank);
        match self.lists {
            Lists::Contiguous(shape) => {
                convert(shape, first_half, "length")?;
                // SAFETY: `convert` has written every place.
                let shape = unsafe { assume_init(first_half) };
                dims::row_major(shape, zeroed(second_half), |_| true)?;
            }
            Lists::Copied(shape, strides) => {
                convert(shape, first_half, "length")?;
                convert(strides, second_half, "stride")?;
            }
            Lists::Borrowed(shape, strides) => {
                rank = shape.len();
                check::same_rank(rank, strides.len())?;
                if rank > MAX_RANK {
                    return Err(Error::RankTooHigh { rank });
                }
            }
        }
        (tensor.shape, tensor.strides) = match self.lists {
            Lists::Borrowed(shape, strides) => {
                (shape.as_ptr().cast_mut(), strides.as_ptr().cast_mut())
            }
            _ => (first_half.as_mut_ptr().cast(), second_half.as_mut_ptr().cast()),
        };
        (tensor.ndim, tensor.byte_offset) = (rank as i32, self.byte_offset);
        Ok(())
    }

    /// Validates `tensor` and puts it in the form that all consumers take. Returns how far its
    /// elements reach, if there are any.
    ///
    /// # Safety
    /// This value's [`write`](Self::write) must have filled `tensor`, from places still borrowed.
    #[inline(always)]
    pub(super) unsafe fn finish(&self, tensor: &mut DLTensor) -> Result<Option<Reach>, Error> {
        // SAFETY: `write` made both lists readable.
        let reach = unsafe { tensor.validate(self.flags) }?;
        let rank = tensor.ndim as usize;
        if let Lists::Copied(..) = self.lists {
            // SAFETY: these are the two halves of the places, which nothing else is using.
            let (shape, strides) = unsafe {
                let shape = slice::from_raw_parts(tensor.shape, rank);
                (shape, slice::from_raw_parts_mut(tensor.strides, rank))
            };
            dims::make_canonical(shape, strides, reach.is_none())?;
        }
        if !self.allow_negative {
            // SAFETY: `write` made the list readable.
            dims::forwards(unsafe { slice::from_raw_parts(tensor.strides, rank) })?;
        }
        if reach.is_none() {
            (tensor.data, tensor.byte_offset) = (ptr::null_mut(), 0);
        } else if tensor.device.has_addresses() {
            // Some consumers ignore the offset. `validate` has shown that the sum fits.
            tensor.data = tensor.data.wrapping_byte_add(tensor.byte_offset as usize);
            tensor.byte_offset = 0;
        }
        Ok(reach)
    }
}

/// Converts `values` into as many `places`. After `Ok`, every place has been written.
#[inline(always)]
fn convert<I: Copy + TryInto<i64>>(
    values: &[I],
    places: &mut Places,
    what: &'static str,
) -> Result<(), Error> {
    /// Above this many values, a call costs less than it saves.
    const INLINE: usize = 16;

    check::same_rank(places.len(), values.len())?;
    let converted = if values.len() <= INLINE {
        convert_pairs(values, places)
    } else {
        convert_many(values, places)
    };
    converted.map_err(|axis| {
        let value = Oversized::new(values.get(axis).copied().and_then(integer::widen));
        Error::DimensionOverflow { value, axis, what }
    })
}

/// Once this is inlined, the compiler cannot tell that the slices are disjoint. Reading two values
/// before writing either still lets it move them as a vector.
#[inline(always)]
fn convert_pairs<I: Copy + TryInto<i64>>(values: &[I], places: &mut Places) -> Result<(), usize> {
    let widen = |axis: usize| values[axis].try_into().map(MaybeUninit::new).map_err(|_| axis);
    let (pairs, odd) = places.as_chunks_mut::<2>();
    for (i, pair) in pairs.iter_mut().enumerate() {
        *pair = [widen(2 * i)?, widen(2 * i + 1)?];
    }
    if let [last] = odd {
        *last = widen(values.len() - 1)?;
    }
    Ok(())
}

/// On its own, this compiles to vector code, or for `i64` to `memcpy`.
#[inline(never)]
fn convert_many<I: Copy + TryInto<i64>>(values: &[I], places: &mut Places) -> Result<(), usize> {
    for (axis, (place, &value)) in places.iter_mut().zip(values).enumerate() {
        place.write(value.try_into().map_err(|_| axis)?);
    }
    Ok(())
}
