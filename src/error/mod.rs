//! The one error type.

mod detail;
mod message;

use core::num::NonZeroU16;

pub use detail::{GivenIndex, Mismatch, Oversized, ParameterList, Pointee, Unit};

/// Why a call was refused. A call that returns an error has written nothing.
///
/// The fields, and the message, give the numbers at fault and the axis where there is one. Match
/// with `..`, since variants may gain fields. The size of this type, its messages and the text
/// in its fields may change.
///
/// ```
/// use stridekit::{Error, View};
///
/// let error = View::new(&[0u8; 6], [2, 3])?.index_axis(1, 5).unwrap_err();
/// assert!(matches!(error, Error::IndexOutOfRange { axis: 1, len: 3, .. }));
/// assert_eq!(error.to_string(), "index 5 is out of range for axis 1 of length 3");
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
// For a microcontroller's stack and flash, no variant holds more than three words there. Fields
// lie in the order written, so the small ones come first, and share a word with the tag. With a
// one-byte tag, that word is moved in three pieces, which makes every `?` longer.
#[cfg_attr(not(doc), repr(u16))]
pub enum Error {
    /// The rank is above [`MAX_RANK`](crate::MAX_RANK).
    #[non_exhaustive]
    RankTooHigh {
        /// The rank asked for.
        rank: usize,
    },
    /// Two things that must have the same number of axes do not.
    #[non_exhaustive]
    RankMismatch {
        /// In a concatenation or a stack, the view that differs from view 0, or `u16::MAX` if that
        /// is less. It is `None` elsewhere, and if the destination is at fault.
        view: Option<NonZeroU16>,
        /// The number of axes needed.
        expected: usize,
        /// The number of axes given.
        actual: usize,
    },
    /// The element count, the size in bytes or the extent in memory does not fit `isize`.
    #[non_exhaustive]
    Overflow {
        /// The axis at which the total stopped fitting.
        axis: usize,
        /// That axis's length.
        len: usize,
    },
    /// A buffer or a new shape does not hold exactly the number of elements needed.
    #[non_exhaustive]
    LengthMismatch {
        /// The number of elements needed.
        expected: usize,
        /// The number of elements given.
        actual: usize,
    },
    /// A view would reach outside its buffer.
    #[non_exhaustive]
    OutOfBounds {
        /// What `start`, `end` and `len` count.
        unit: Unit,
        /// The axis that reaches farthest towards the end that is passed. It is `u8::MAX` if no
        /// axis is at fault, as when the offset itself lies outside.
        axis: u8,
        /// Where the lowest element would start.
        start: isize,
        /// Where the highest element would end.
        end: usize,
        /// The buffer's length.
        len: usize,
    },
    /// An address is not aligned for what lies there.
    #[non_exhaustive]
    MisalignedAddress {
        /// What that is.
        what: Pointee,
        /// How many bytes the address lies past an aligned one.
        excess: usize,
        /// The alignment needed.
        align: usize,
    },
    /// A stride is not a multiple of the element type's alignment.
    #[non_exhaustive]
    MisalignedStride {
        /// The axis with that stride.
        axis: usize,
        /// The stride in bytes.
        stride: isize,
        /// The alignment needed.
        align: usize,
    },
    /// A mutable view may reach one element by two indices.
    #[non_exhaustive]
    Overlap {
        /// The axis whose stride is too short.
        axis: usize,
        /// That stride, in the unit it was given in.
        stride: isize,
        /// What one step has to clear: an element and every axis with a shorter stride.
        span: usize,
    },
    /// There is no such axis.
    #[non_exhaustive]
    AxisOutOfRange {
        /// The axis asked for.
        axis: usize,
        /// The number of axes.
        rank: usize,
    },
    /// A list of axes names one of them twice.
    #[non_exhaustive]
    RepeatedAxis {
        /// The repeated axis.
        axis: usize,
    },
    /// A position lies past the end of its axis.
    #[non_exhaustive]
    IndexOutOfRange {
        /// The axis.
        axis: usize,
        /// The position asked for.
        index: usize,
        /// The axis's length.
        len: usize,
    },
    /// A slice has a step of zero.
    #[non_exhaustive]
    ZeroStep {
        /// The axis being sliced.
        axis: usize,
    },
    /// A window is longer than its axis.
    #[non_exhaustive]
    WindowTooLong {
        /// The axis.
        axis: usize,
        /// The window's length.
        window: usize,
        /// The axis's length.
        len: usize,
    },
    /// An axis does not have the length that the operation needs.
    #[non_exhaustive]
    ShapeMismatch {
        /// In a concatenation or a stack, the view that differs from view 0, or `u16::MAX` if that
        /// is less. It is `None` elsewhere, and if the destination is at fault.
        view: Option<NonZeroU16>,
        /// The axis.
        axis: usize,
        /// The length needed.
        expected: usize,
        /// The length given.
        actual: usize,
    },
    /// An axis is neither of length 1 nor of the length that it is broadcast to.
    #[non_exhaustive]
    Broadcast {
        /// The axis, counted in the result.
        axis: usize,
        /// The operand's length.
        from: usize,
        /// The result's length.
        to: usize,
    },
    /// The destination has no elements and every operand has some, so the results would be lost.
    #[non_exhaustive]
    EmptyDestination {
        /// The destination's first axis of length 0.
        axis: usize,
    },
    /// A reshape, a packing or a `reinterpret` has to join elements that are not evenly spaced, which
    /// takes a copy.
    #[non_exhaustive]
    NeedsCopy {
        /// The source axis that cannot be joined.
        axis: usize,
        /// Its stride in bytes.
        stride: isize,
        /// The stride that would allow it.
        expected: isize,
    },
    /// There are no views to join, so the result has no shape.
    #[non_exhaustive]
    NoViews,
    /// Padding that repeats elements was asked of an axis that has none.
    #[non_exhaustive]
    EmptyPadding {
        /// The empty axis.
        axis: usize,
        /// The padding asked for, at both ends together.
        width: usize,
    },
    /// The allocator has no room for the elements of a tensor or an array.
    #[non_exhaustive]
    AllocationFailed {
        /// The size of the elements.
        bytes: usize,
    },
    /// Strides are needed in elements, and one is not a whole number of them.
    #[non_exhaustive]
    FractionalStride {
        /// The axis with that stride.
        axis: usize,
        /// The stride in bytes.
        stride: isize,
        /// The size of an element in bytes.
        size: usize,
    },
    /// A scale is infinite or NaN, or one to quantise by is zero or negative.
    #[non_exhaustive]
    InvalidScale {
        /// Its position in the list of scales, or 0 if there is one for the whole view.
        index: usize,
        /// The scale, as [`f32::to_bits`] gives it.
        bits: u32,
    },
    /// A list of parameters, such as scales, does not have one for each position of its axis.
    #[non_exhaustive]
    ParameterCount {
        /// Which list.
        list: ParameterList,
        /// The axis.
        axis: usize,
        /// The axis's length.
        expected: usize,
        /// The list's length.
        actual: usize,
    },
    /// A reduction that has no value for zero elements was asked to reduce an empty axis.
    #[non_exhaustive]
    EmptyAxis {
        /// The empty axis.
        axis: usize,
    },
    /// A search that skips NaN has nothing else to choose from, for at least one of its results.
    #[non_exhaustive]
    AllNan {
        /// The number of elements in that result.
        count: usize,
    },
    /// The reduced axes have positions that the index type cannot hold.
    #[non_exhaustive]
    IndexOverflow {
        /// The number of elements in the reduced axes.
        count: usize,
        /// The highest index of that type.
        max: usize,
    },
    /// A graph has more nodes, inputs or axes than its capacity.
    #[non_exhaustive]
    Capacity {
        /// What there are too many of.
        what: &'static str,
        /// How many fit.
        capacity: usize,
    },
    /// A node was used with a graph that it does not belong to.
    #[non_exhaustive]
    ForeignNode,
    /// A program was given another number of inputs than it takes.
    #[non_exhaustive]
    InputCount {
        /// The number of inputs needed.
        expected: usize,
        /// The number given.
        actual: usize,
    },
    /// An input is not laid out as it was when the program was compiled.
    #[non_exhaustive]
    LayoutMismatch {
        /// The input, or `u16::MAX` if that is less.
        input: u16,
        /// The first axis that differs, or that only one of the two has.
        axis: u8,
        /// What `expected` and `actual` are.
        what: Mismatch,
        /// That of the compiled layout.
        expected: isize,
        /// That of the input.
        actual: isize,
    },
    /// The scratch buffer is shorter than the program or the resizer needs.
    #[non_exhaustive]
    ScratchTooShort {
        /// The number of elements needed.
        expected: usize,
        /// The number given.
        actual: usize,
    },
    /// A DLPack tensor has another major version than 1.
    #[non_exhaustive]
    UnsupportedVersion {
        /// Its major version.
        major: u32,
        /// Its minor version.
        minor: u32,
    },
    /// A pointer that a view or a DLPack tensor needs is null.
    #[non_exhaustive]
    NullPointer {
        /// What it should point to.
        what: &'static str,
    },
    /// A DLPack tensor has a negative number of axes.
    #[non_exhaustive]
    NegativeRank {
        /// That number.
        rank: i32,
    },
    /// An axis of a DLPack tensor has a negative length.
    #[non_exhaustive]
    NegativeLength {
        /// The axis.
        axis: usize,
        /// Its length, or `isize::MIN` if that is greater.
        len: isize,
    },
    /// An export has a negative stride, which some DLPack consumers abort on.
    #[non_exhaustive]
    NegativeStride {
        /// The axis with that stride.
        axis: usize,
        /// The stride in elements, or `isize::MIN` if that is greater.
        stride: isize,
    },
    /// A length or a stride does not fit the `i64` that DLPack keeps it in.
    #[non_exhaustive]
    DimensionOverflow {
        /// The length or the stride.
        value: Oversized,
        /// Its axis.
        axis: usize,
        /// Which of the two it is.
        what: &'static str,
    },
    /// The elements of a DLPack tensor would lie past either end of the address space.
    #[non_exhaustive]
    AddressOverflow {
        /// The data pointer plus the byte offset, or `usize::MAX` if that is less.
        first: usize,
        /// The bytes that the elements reach below that.
        below: usize,
        /// The bytes that they reach from it on.
        above: usize,
    },
    /// A DLPack type has no bits, no lanes, or a width that its code does not allow.
    #[non_exhaustive]
    InvalidType {
        /// The type's code.
        code: u8,
        /// The width of a lane.
        bits: u8,
        /// The number of lanes.
        lanes: u16,
    },
    /// The elements of a DLPack tensor are not of the type asked for.
    #[non_exhaustive]
    TypeMismatch {
        /// The Rust type asked for.
        expected: &'static str,
        /// The code of the tensor's type.
        code: u8,
        /// The width of a lane.
        bits: u8,
        /// The number of lanes.
        lanes: u16,
    },
    /// A view was asked of a DLPack tensor whose lanes are padded, in a way that the standard leaves open.
    #[non_exhaustive]
    PaddedLanes {
        /// The width of a lane, without its padding.
        bits: u8,
    },
    /// A boolean element of a DLPack tensor is neither 0 nor 1.
    #[non_exhaustive]
    InvalidBool {
        /// Its position in row-major order.
        index: usize,
        /// Its byte.
        value: u8,
    },
    /// A view was asked of a DLPack tensor in memory that the CPU cannot reach.
    #[non_exhaustive]
    NotOnHost {
        /// The kind of device.
        device_type: i32,
        /// Which device of that kind.
        device_id: i32,
    },
    /// A mutable view was asked of a read-only DLPack tensor.
    #[non_exhaustive]
    ReadOnly,
    /// An export needs a flag, and DLPack's legacy ABI has none.
    #[non_exhaustive]
    LegacyFlag {
        /// What the flag would say.
        what: &'static str,
    },
    /// An export's elements have another owner, and a DLPack consumer may write to them.
    #[non_exhaustive]
    SharedOwner,
    /// A caller's own code refused, with [`Error::custom`]. A program that finds its own plan
    /// inconsistent reports that here too, with a reason that calls it a bug in this crate.
    #[non_exhaustive]
    Custom {
        /// Why it did.
        reason: &'static str,
    },
    /// A device has no room for an array.
    #[non_exhaustive]
    DeviceOutOfMemory {
        /// The size asked for.
        bytes: usize,
    },
    /// A device or its driver reported a failure.
    #[non_exhaustive]
    DeviceFailed {
        /// What it was asked to do.
        operation: &'static str,
        /// Its own status code.
        code: i32,
    },
    /// The GPU driver is not installed, or is too old.
    #[non_exhaustive]
    NoDriver,
    /// The driver has no such GPU.
    #[non_exhaustive]
    NoDevice {
        /// The GPU asked for.
        ordinal: usize,
        /// The number of GPUs.
        count: usize,
    },
    /// An array's device memory is lent to a DLPack consumer, which has not given it back.
    #[non_exhaustive]
    Exported,
    /// The number is not one that DLPack allows for a consumer's CUDA stream.
    #[non_exhaustive]
    InvalidStream {
        /// The number given.
        stream: isize,
    },
    /// A range ends before it starts.
    #[non_exhaustive]
    ReversedRange {
        /// Its first position.
        start: usize,
        /// The position after its last.
        end: usize,
    },
    /// A device's buffer is not known to be aligned for the element type.
    #[non_exhaustive]
    BufferAlignment {
        /// The alignment needed.
        expected: usize,
        /// The alignment that the device reports.
        actual: usize,
    },
    /// There is too little room for the lengths and strides of a DLPack tensor.
    #[non_exhaustive]
    StorageTooShort {
        /// The number of `i64` needed: two for each axis.
        expected: usize,
        /// The number given.
        actual: usize,
    },
    /// The bytes along an axis are not a whole number of elements of another type.
    #[non_exhaustive]
    Indivisible {
        /// The axis.
        axis: usize,
        /// The bytes along it.
        bytes: usize,
        /// The bytes in an element of the other type.
        size: usize,
    },
    /// A slice has a step other than 1, where a solid part of the view is needed.
    #[non_exhaustive]
    SteppedSlice {
        /// The axis being sliced.
        axis: usize,
        /// The step given.
        step: isize,
    },
    /// A fixed-point scale has a negative multiplier, or a shift that is not from -31 to 30.
    #[non_exhaustive]
    InvalidFixedScale {
        /// The multiplier.
        multiplier: i32,
        /// The shift.
        shift: i32,
    },
    /// Statistics were asked of a [`Running`](crate::reduce::Running) that has been given no elements.
    #[non_exhaustive]
    NoElements,
    /// An exact result might not fit its type, since it would take in too many elements.
    #[non_exhaustive]
    TooManyElements {
        /// The limit is this power of two.
        bits: u8,
    },
    /// One of a list of indices names no position of its axis, from either end.
    #[non_exhaustive]
    InvalidIndex {
        /// The axis.
        axis: u8,
        /// The first such index, in row-major order.
        index: GivenIndex,
        /// The axis's length.
        len: usize,
    },
    /// The best `k` were asked of an axis that has fewer.
    #[non_exhaustive]
    TooFewElements {
        /// The axis.
        axis: usize,
        /// The number asked for.
        k: usize,
        /// The axis's length.
        len: usize,
    },
    /// A side of an image is 0, or above [`MAX_SIDE`](crate::image::MAX_SIDE).
    #[non_exhaustive]
    InvalidSide {
        /// 0 for the height, and 1 for the width.
        axis: u8,
        /// Whose side it is.
        what: &'static str,
        /// Its length.
        len: usize,
    },
    /// An image has a number of channels that does not suit its use.
    #[non_exhaustive]
    ChannelCount {
        /// What would suit.
        rule: &'static str,
        /// The number given.
        actual: usize,
    },
    /// A chroma plane does not have the size that its luma plane calls for.
    #[non_exhaustive]
    PlaneMismatch {
        /// The plane, counting luma as 0.
        plane: u8,
        /// The axis.
        axis: u8,
        /// The length needed.
        expected: usize,
        /// The length given.
        actual: usize,
    },
    /// An edge of a frame or a strip falls between two pixels that share their chroma.
    #[non_exhaustive]
    SplitChroma {
        /// 0 if the edge is between rows, and 1 if it is between columns.
        axis: u8,
        /// The row or column after it.
        at: usize,
    },
    /// The rows of a frame are said to be closer together than they are long.
    #[non_exhaustive]
    PitchTooShort {
        /// The bytes in a row.
        expected: usize,
        /// The pitch given.
        actual: usize,
    },
    /// A frame or a strip does not have the format that the resizer was prepared for.
    #[non_exhaustive]
    FormatMismatch {
        /// What differs.
        what: &'static str,
    },
    /// A strip does not start where the last one ended.
    #[non_exhaustive]
    StripOrder {
        /// The row that is due.
        expected: usize,
        /// The row given.
        actual: usize,
    },
    /// A strip reaches past the last row of its frame.
    #[non_exhaustive]
    StripTooLong {
        /// The rows that the frame still lacks.
        left: usize,
        /// The rows of the strip.
        actual: usize,
    },
    /// A `mean` or `std` is infinite or NaN, or a `std` is zero.
    #[non_exhaustive]
    InvalidNormalization {
        /// Its position in its list.
        channel: u8,
        /// Which of the two it is.
        what: &'static str,
        /// The number, as [`f32::to_bits`] gives it.
        bits: u32,
    },
}

/// The axis of an [`Error::OutOfBounds`] that has none. An `Option` would not fit beside the tag.
pub(crate) const NO_AXIS: u8 = u8::MAX;

impl Error {
    /// An error of your own, for code that this crate calls, such as a cache's build function.
    pub const fn custom(reason: &'static str) -> Self {
        Self::Custom { reason }
    }
}

impl core::error::Error for Error {}
