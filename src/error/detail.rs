//! The types of an error's fields.

/// What differs between an input and the layout that a program was compiled for, in an
/// [`Error::LayoutMismatch`](super::Error::LayoutMismatch).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Mismatch {
    /// The number of axes.
    Rank,
    /// The length of an axis.
    Length,
    /// The stride of an axis, in bytes.
    Stride,
    /// The type of the elements. The two numbers are their sizes.
    Element,
}

/// What the numbers of an [`Error::OutOfBounds`](super::Error::OutOfBounds) count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Unit {
    /// Elements of the view's type.
    Elements,
    /// Bytes.
    Bytes,
}

/// What lies at the address of an [`Error::MisalignedAddress`](super::Error::MisalignedAddress).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Pointee {
    /// Element `[0, 0, …]`.
    FirstElement,
    /// The lengths of a DLPack tensor.
    Shape,
    /// The strides of a DLPack tensor.
    Strides,
}

/// The list that has the wrong length, in an [`Error::ParameterCount`](super::Error::ParameterCount).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum ParameterList {
    /// The scales.
    Scales,
    /// The zero points.
    ZeroPoints,
    /// The means and deviations of a [`Normalize`](crate::image::Normalize).
    Moments,
}

/// The number that does not fit `i64`, in an
/// [`Error::DimensionOverflow`](super::Error::DimensionOverflow).
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
// Little-endian bytes, which need no alignment. Zero fits `i64`, so it stands for "not known".
pub struct Oversized([u8; OVERSIZED_BYTES]);

/// Only exports, which allocate, give this error. A 32-bit target may be a microcontroller, where
/// the room would cost every call its stack, and no `usize` is too large there.
const OVERSIZED_BYTES: usize =
    if cfg!(all(feature = "alloc", target_pointer_width = "64")) { size_of::<i128>() } else { 0 };

impl Oversized {
    #[cfg(feature = "alloc")]
    pub(crate) fn new(value: Option<i128>) -> Self {
        Self(value.unwrap_or(0).to_le_bytes().as_slice().try_into().unwrap_or_default())
    }

    /// The number. It is known on 64-bit targets, if it is a primitive integer that fits `i128`.
    pub fn get(self) -> Option<i128> {
        self.0.as_slice().try_into().ok().map(i128::from_le_bytes).filter(|&value| value != 0)
    }
}

impl core::fmt::Debug for Oversized {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        self.get().fmt(f)
    }
}

#[cfg(feature = "defmt")]
impl defmt::Format for Oversized {
    fn format(&self, f: defmt::Formatter<'_>) {
        self.get().format(f);
    }
}

/// An index as it was given, which may be any `i64` or `usize`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
// Bytes need no alignment, so that the error stays small.
pub struct GivenIndex {
    negative: bool,
    size: [u8; size_of::<u64>()],
}

impl GivenIndex {
    #[inline]
    pub(crate) fn new(index: i128) -> Self {
        Self { negative: index < 0, size: (index.unsigned_abs() as u64).to_le_bytes() }
    }

    /// The number.
    pub fn get(self) -> i128 {
        let size = i128::from(u64::from_le_bytes(self.size));
        if self.negative { size.wrapping_neg() } else { size }
    }
}

impl core::fmt::Debug for GivenIndex {
    // Printing 128 bits would link their division.
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(f, "{}{}", if self.negative { "-" } else { "" }, u64::from_le_bytes(self.size))
    }
}

#[cfg(feature = "defmt")]
impl defmt::Format for GivenIndex {
    fn format(&self, f: defmt::Formatter<'_>) {
        self.get().format(f);
    }
}
