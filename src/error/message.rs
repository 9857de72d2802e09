//! What each error says.

use core::fmt;
use core::num::NonZeroU16;

use super::{Error, Mismatch, NO_AXIS, ParameterList, Pointee, Unit};

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::RankTooHigh { rank } => write!(f, "rank {rank} is above the limit of 64"),
            Self::RankMismatch { view: None, expected, actual } => {
                write!(f, "expected {expected} axes, got {actual}")
            }
            Self::RankMismatch { view: Some(view), expected, actual } => {
                write!(f, "{} has {actual} axes, and view 0 has {expected}", Joined(view))
            }
            Self::Overflow { axis, len } => {
                write!(
                    f,
                    "axis {axis} of length {len} takes the view's size or extent past isize::MAX"
                )
            }
            Self::LengthMismatch { expected, actual } => {
                write!(f, "expected {expected} elements, got {actual}")
            }
            Self::OutOfBounds { unit, axis, start, end, len } => {
                let unit = match unit {
                    Unit::Elements => "elements",
                    Unit::Bytes => "bytes",
                };
                write!(f, "the view spans {unit} {start}..{end} of a buffer of length {len}")?;
                if axis == NO_AXIS {
                    Ok(())
                } else {
                    write!(f, ", and leaves it along axis {axis}")
                }
            }
            Self::MisalignedAddress { what, excess, align } => {
                let whose = match what {
                    Pointee::FirstElement => "first element's",
                    Pointee::Shape => "shape's",
                    Pointee::Strides => "stride list's",
                };
                write!(
                    f,
                    "the {whose} address is {excess} past a multiple of its alignment, {align}"
                )
            }
            Self::MisalignedStride { axis, stride, align } => {
                write!(
                    f,
                    "stride {stride} of axis {axis} is not a multiple of the alignment, {align}"
                )
            }
            Self::Overlap { axis, stride, span } => {
                write!(
                    f,
                    "a mutable view may overlap itself: stride {stride} of axis {axis} does not clear a span of {span}"
                )
            }
            Self::AxisOutOfRange { axis, rank } => {
                write!(f, "axis {axis} is out of range for rank {rank}")
            }
            Self::RepeatedAxis { axis } => write!(f, "axis {axis} is named twice"),
            Self::IndexOutOfRange { axis, index, len } => {
                write!(f, "index {index} is out of range for axis {axis} of length {len}")
            }
            Self::InvalidIndex { axis, index, len } => {
                write!(f, "index {index:?} is out of range for axis {axis} of length {len}")
            }
            Self::TooFewElements { axis, k, len } => {
                write!(f, "the best {k} were asked of axis {axis}, which has only {len}")
            }
            Self::InvalidSide { axis, what, len } => {
                let side = if axis == 0 { "height" } else { "width" };
                write!(f, "the {side} of the {what} is {len}, and must be from 1 to 65535")
            }
            Self::ChannelCount { rule, actual } => write!(f, "{rule}, got {actual}"),
            Self::PlaneMismatch { plane, axis, expected, actual } => write!(
                f,
                "axis {axis} of plane {plane} has length {actual}, and the luma plane calls for {expected}"
            ),
            Self::SplitChroma { axis, at } => {
                let line = if axis == 0 { "row" } else { "column" };
                write!(
                    f,
                    "an edge at {line} {at} parts pixels that share chroma, so it must be even"
                )
            }
            Self::PitchTooShort { expected, actual } => {
                write!(f, "a pitch of {actual} bytes is shorter than a row, which has {expected}")
            }
            Self::FormatMismatch { what } => {
                write!(f, "the frame's {what} is not the one that the resizer was prepared for")
            }
            Self::StripOrder { expected, actual } => {
                write!(f, "the strip starts at row {actual}, and row {expected} is due")
            }
            Self::StripTooLong { left, actual } => {
                write!(f, "the strip has {actual} rows, and its frame only {left} more")
            }
            Self::InvalidNormalization { channel, what, bits } if bits << 1 == 0 => {
                write!(f, "the {what} of channel {channel} is 0, and would be divided by")
            }
            Self::InvalidNormalization { channel, what, bits } => {
                write!(f, "the {what} of channel {channel} is {}", fault_of_scale(bits))
            }
            Self::ZeroStep { axis } => write!(f, "the slice of axis {axis} has a step of 0"),
            Self::WindowTooLong { axis, window, len } => {
                write!(f, "a window of {window} does not fit axis {axis} of length {len}")
            }
            Self::Indivisible { axis, bytes, size } => {
                write!(f, "the {bytes} bytes of axis {axis} do not divide into elements of {size}")
            }
            Self::SteppedSlice { axis, step } => {
                write!(f, "the slice of axis {axis} has a step of {step}, and must have one of 1")
            }
            Self::InvalidFixedScale { multiplier: multiplier @ ..0, .. } => {
                write!(f, "a scale's multiplier is {multiplier}, and must not be negative")
            }
            Self::InvalidFixedScale { shift, .. } => {
                write!(f, "a scale's shift is {shift}, and must be from -31 to 30")
            }
            Self::ShapeMismatch { view: Some(view), axis, expected, actual } => {
                let view = Joined(view);
                write!(
                    f,
                    "axis {axis} of {view} has length {actual}, and that of view 0 has {expected}"
                )
            }
            Self::ShapeMismatch { view: None, axis, expected, actual } => {
                write!(f, "axis {axis} has length {actual}, expected {expected}")
            }
            Self::Broadcast { axis, from, to } => {
                write!(f, "axis {axis} cannot be broadcast from length {from} to {to}")
            }
            Self::EmptyDestination { axis } => {
                write!(
                    f,
                    "axis {axis} of the destination has length 0, so the results would be lost"
                )
            }
            Self::NeedsCopy { axis, stride, expected } => {
                write!(
                    f,
                    "this needs a copy: axis {axis} has a stride of {stride} bytes, not {expected}"
                )
            }
            Self::NoViews => f.write_str("there are no views to join"),
            Self::EmptyPadding { axis, width } => {
                write!(f, "axis {axis} is empty, so only a constant can pad it by {width}")
            }
            Self::AllocationFailed { bytes } => write!(f, "cannot allocate {bytes} bytes"),
            Self::FractionalStride { axis, stride, size } => {
                write!(
                    f,
                    "stride {stride} of axis {axis} is not a multiple of the element size, {size}"
                )
            }
            Self::InvalidScale { index, bits } => {
                write!(f, "scale {index} is {}", fault_of_scale(bits))
            }
            Self::ParameterCount { list, axis, expected, actual } => {
                let list = match list {
                    ParameterList::Scales => "scales",
                    ParameterList::ZeroPoints => "zero points",
                    ParameterList::Moments => "means and deviations",
                };
                write!(f, "axis {axis} needs {expected} {list}, got {actual}")
            }
            Self::EmptyAxis { axis } => {
                write!(f, "axis {axis} has length 0, and this reduction needs at least one element")
            }
            Self::AllNan { count } => {
                write!(f, "all {count} elements of a result are NaN, so it has no position")
            }
            Self::NoElements => {
                f.write_str("no elements have been added, so there are no statistics")
            }
            Self::TooManyElements { bits } => {
                write!(
                    f,
                    "a result would take in more than 2^{bits} elements, and might not fit its type"
                )
            }
            Self::IndexOverflow { count, max } => {
                write!(
                    f,
                    "the reduced axes have {count} positions, and the index type ends at {max}"
                )
            }
            Self::Capacity { what, capacity } => {
                write!(f, "the graph has room for only {capacity} {what}")
            }
            Self::Custom { reason } => f.write_str(reason),
            Self::ForeignNode => f.write_str("the node belongs to another graph"),
            Self::InputCount { expected, actual } => {
                write!(f, "expected {expected} inputs, got {actual}")
            }
            Self::LayoutMismatch { input, axis, what, expected, actual } => {
                match what {
                    Mismatch::Element => {
                        return write!(
                            f,
                            "input {input} has another element type than the program was compiled for"
                        );
                    }
                    Mismatch::Rank => write!(f, "input {input} has {actual} axes"),
                    Mismatch::Length => {
                        write!(f, "axis {axis} of input {input} has length {actual}")
                    }
                    Mismatch::Stride => {
                        write!(f, "axis {axis} of input {input} has a stride of {actual} bytes")
                    }
                }?;
                write!(f, ", and the program was compiled for {expected}")
            }
            Self::ScratchTooShort { expected, actual } => {
                write!(f, "the scratch must have {expected} elements, got {actual}")
            }
            Self::UnsupportedVersion { major, minor } => {
                write!(f, "DLPack version {major}.{minor} is not supported, only 1.x")
            }
            Self::NullPointer { what } => write!(f, "the pointer to the {what} is null"),
            Self::NegativeRank { rank } => write!(f, "rank {rank} is negative"),
            Self::NegativeLength { axis, len } => {
                write!(f, "axis {axis} has a negative length, {len}")
            }
            Self::NegativeStride { axis, stride } => {
                write!(f, "stride {stride} of axis {axis} is negative, so export a copy")
            }
            Self::DimensionOverflow { value, axis, what } => {
                write!(f, "the {what} of axis {axis} does not fit i64")?;
                value.get().map_or(Ok(()), |value| write!(f, ": it is {value}"))
            }
            Self::AddressOverflow { first, below, above } => write!(
                f,
                "the elements would leave the address space: they reach {below} bytes below {first:#x} and {above} above"
            ),
            Self::InvalidType { code, bits, lanes } => {
                write!(f, "DLPack has no type of code {code} with {lanes} x {bits} bits")
            }
            Self::TypeMismatch { expected, code, bits, lanes } => write!(
                f,
                "expected {expected}, got DLPack type code {code} with {lanes} x {bits} bits"
            ),
            Self::PaddedLanes { bits } => {
                write!(f, "lanes of {bits} bits cannot be viewed when they are padded")
            }
            Self::InvalidBool { index, value } => {
                write!(f, "element {index} is the byte {value}, which is not a bool")
            }
            Self::NotOnHost { device_type, device_id } => write!(
                f,
                "the tensor is on device {device_id} of DLPack type {device_type}, not on the host"
            ),
            Self::ReadOnly => f.write_str("the tensor is read-only"),
            Self::LegacyFlag { what } => {
                write!(f, "DLPack's legacy ABI cannot mark a tensor as {what}")
            }
            Self::SharedOwner => f.write_str(
                "the elements are shared and a consumer may write to them, so export a copy",
            ),
            Self::DeviceOutOfMemory { bytes } => {
                write!(f, "cannot allocate {bytes} bytes on the device")
            }
            Self::DeviceFailed { operation, code } => {
                write!(f, "{operation} failed on the device with code {code}")
            }
            Self::NoDriver => f.write_str("the GPU driver is not installed, or is too old"),
            Self::NoDevice { ordinal, count } => {
                write!(f, "there is no GPU {ordinal}: the driver has {count}")
            }
            Self::InvalidStream { stream } => write!(f, "{stream} is not a CUDA stream in DLPack"),
            Self::Exported => {
                f.write_str("the device memory is exported, and its consumer still holds it")
            }
            Self::ReversedRange { start, end } => {
                write!(f, "the range {start}..{end} ends before it starts")
            }
            Self::BufferAlignment { expected, actual } => {
                write!(
                    f,
                    "the device's buffer is aligned to {actual} bytes, and its elements need {expected}"
                )
            }
            Self::StorageTooShort { expected, actual } => {
                write!(
                    f,
                    "the lengths and strides need storage for {expected} values, got {actual}"
                )
            }
        }
    }
}

/// One of the views to join, by a number that saturates.
struct Joined(NonZeroU16);

impl fmt::Display for Joined {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "view {}{}",
            self.0,
            if self.0 == NonZeroU16::MAX { " or a later one" } else { "" }
        )
    }
}

/// What is wrong with the `f32` of these bits. Printing its value would link float formatting.
fn fault_of_scale(bits: u32) -> &'static str {
    let (magnitude, infinity) = (bits & (u32::MAX >> 1), f32::INFINITY.to_bits());
    match magnitude {
        _ if magnitude > infinity => "NaN, and must be finite",
        _ if magnitude == infinity => "infinite, and must be finite",
        0 => "zero, and must be positive to quantise by",
        _ => "negative, and must be positive to quantise by",
    }
}
