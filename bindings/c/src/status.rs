//! Status codes and their messages.

use core::ffi::c_char;

use stridekit::Error;

/// `STRIDEKIT_OK`, or a `STRIDEKIT_ERR_*` code, in which case nothing has been written.
/// Errors are positive, and later releases may add more.
pub type Status = i32;

/// The call did its work.
pub const STRIDEKIT_OK: Status = 0;
/// A pointer is null. A buffer with no elements may be.
pub const STRIDEKIT_ERR_NULL: Status = 1;
/// A pointer or a stride is not aligned for its type.
pub const STRIDEKIT_ERR_MISALIGNED: Status = 2;
/// An element lies outside its buffer, or a rectangle outside its image.
pub const STRIDEKIT_ERR_OUT_OF_BOUNDS: Status = 3;
/// The destination may overlap itself or the source.
pub const STRIDEKIT_ERR_OVERLAP: Status = 4;
/// A count or a size does not fit `ptrdiff_t`.
pub const STRIDEKIT_ERR_OVERFLOW: Status = 5;
/// A rank is above `STRIDEKIT_MAX_RANK`, or in a typed call `STRIDEKIT_MAX_TYPED_RANK`.
pub const STRIDEKIT_ERR_RANK: Status = 6;
/// The destination does not have the result's shape.
pub const STRIDEKIT_ERR_SHAPE: Status = 7;
/// The destination does not have the result's type.
pub const STRIDEKIT_ERR_TYPE: Status = 8;
/// The axis mask names an axis that the source lacks.
pub const STRIDEKIT_ERR_AXIS: Status = 9;
/// A minimum, a maximum or the position of one was asked of an empty axis.
pub const STRIDEKIT_ERR_EMPTY: Status = 10;
/// A constant is unknown, or an element size, a pitch or `ddof` is out of range.
pub const STRIDEKIT_ERR_ARGUMENT: Status = 11;
/// The scratch is shorter than `stridekit_resizer_needs` says.
pub const STRIDEKIT_ERR_SCRATCH: Status = 12;
/// A strip does not start where the last one ended, passes the frame's end, or parts shared chroma.
pub const STRIDEKIT_ERR_STRIP: Status = 13;
/// A side of a frame, a crop or an output is 0 or above 65,535.
pub const STRIDEKIT_ERR_SIDE: Status = 14;
/// A scale, a mean or a deviation is out of range.
pub const STRIDEKIT_ERR_SCALE: Status = 15;

/// Describes any `status` in a static string, which is never null.
#[unsafe(no_mangle)]
pub extern "C" fn stridekit_status_message(status: Status) -> *const c_char {
    let message = match status {
        STRIDEKIT_OK => c"success",
        STRIDEKIT_ERR_NULL => c"a pointer is null",
        STRIDEKIT_ERR_MISALIGNED => c"a pointer or a stride is not aligned for its type",
        STRIDEKIT_ERR_OUT_OF_BOUNDS => {
            c"an element lies outside its buffer, or a rectangle outside its image"
        }
        STRIDEKIT_ERR_OVERLAP => c"the destination may overlap itself or the source",
        STRIDEKIT_ERR_OVERFLOW => c"a count or a size does not fit ptrdiff_t",
        STRIDEKIT_ERR_RANK => c"a rank is above STRIDEKIT_MAX_RANK, or STRIDEKIT_MAX_TYPED_RANK",
        STRIDEKIT_ERR_SHAPE => c"the destination does not have the result's shape",
        STRIDEKIT_ERR_TYPE => c"the destination does not have the result's type",
        STRIDEKIT_ERR_AXIS => c"the axis mask names an axis that the source lacks",
        STRIDEKIT_ERR_EMPTY => c"this reduction has no value for an empty axis",
        STRIDEKIT_ERR_ARGUMENT => {
            c"a constant is unknown, or an element size, a pitch or ddof is out of range"
        }
        STRIDEKIT_ERR_SCRATCH => c"the scratch is too short",
        STRIDEKIT_ERR_STRIP => {
            c"a strip is out of order, passes the frame's end, or parts rows that share chroma"
        }
        STRIDEKIT_ERR_SIDE => c"a side of a frame, a crop or an output is 0 or above 65535",
        STRIDEKIT_ERR_SCALE => c"a scale, a mean or a deviation is out of range",
        _ => c"unknown status",
    };
    message.as_ptr()
}

/// Runs the body of an entry point.
#[inline(always)]
pub(crate) fn report(body: impl FnOnce() -> Result<(), Status>) -> Status {
    body().err().unwrap_or(STRIDEKIT_OK)
}

/// Fails with `otherwise` unless `condition` holds.
#[inline(always)]
pub(crate) fn require(condition: bool, otherwise: Status) -> Result<(), Status> {
    if condition { Ok(()) } else { Err(otherwise) }
}

/// A result of the crate.
pub(crate) trait Coded<T> {
    /// Gives its error a code. Unlike `map_err` this is inlined in a build for size too, where the
    /// optimiser then drops the errors that cannot happen.
    fn coded(self) -> Result<T, Status>;
}

impl<T> Coded<T> for Result<T, Error> {
    #[inline(always)]
    fn coded(self) -> Result<T, Status> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => Err(code(error)),
        }
    }
}

#[inline]
fn code(error: Error) -> Status {
    match error {
        Error::MisalignedAddress { .. } | Error::MisalignedStride { .. } => {
            STRIDEKIT_ERR_MISALIGNED
        }
        Error::Overlap { .. } => STRIDEKIT_ERR_OVERLAP,
        Error::Overflow { .. } | Error::TooManyElements { .. } => STRIDEKIT_ERR_OVERFLOW,
        Error::ShapeMismatch { .. } | Error::TooFewElements { .. } => STRIDEKIT_ERR_SHAPE,
        Error::EmptyAxis { .. } | Error::EmptyPadding { .. } | Error::NoElements { .. } => {
            STRIDEKIT_ERR_EMPTY
        }
        Error::LengthMismatch { .. } | Error::IndexOutOfRange { .. } => STRIDEKIT_ERR_OUT_OF_BOUNDS,
        Error::ScratchTooShort { .. } => STRIDEKIT_ERR_SCRATCH,
        Error::StripOrder { .. } | Error::StripTooLong { .. } | Error::SplitChroma { .. } => {
            STRIDEKIT_ERR_STRIP
        }
        Error::InvalidSide { .. } => STRIDEKIT_ERR_SIDE,
        Error::InvalidScale { .. }
        | Error::InvalidFixedScale { .. }
        | Error::InvalidNormalization { .. } => STRIDEKIT_ERR_SCALE,
        _ => STRIDEKIT_ERR_ARGUMENT,
    }
}
