//! Bad input gets an error that names the axis and the numbers, and nothing is written.

use std::mem::MaybeUninit;

use stridekit::reduce::{ArgMax, Min};
use stridekit::{Error, Pad, Unit, View, ViewMut, concat_into, s};

/// Asserts the variant and the message of an error.
macro_rules! refused {
    ($result:expr, $variant:ident) => {{
        let error = $result.err();
        assert!(matches!(error, Some(Error::$variant { .. })), "{error:?}");
        error.unwrap()
    }};
    ($result:expr, $variant:ident, $message:expr) => {
        assert_eq!(refused!($result, $variant).to_string(), $message)
    };
}

const HALF: usize = 1 << (usize::BITS - 1);

fn matrix() -> View<'static, u8, 2> {
    View::new(&[1, 2, 3, 4, 5, 6], [2, 3]).unwrap()
}

#[test]
fn a_rank_above_64_is_refused() {
    refused!(View::new(&[0], [1; 65]), RankTooHigh, "rank 65 is above the limit of 64");
    refused!(ViewMut::new(&mut [0], [1; 65]), RankTooHigh);
    refused!(View::strided(&[0], [1; 65], [0; 65], 0), RankTooHigh);
    let one = View::new(&[0], []).unwrap();
    refused!(one.reshape([1; 65]), RankTooHigh);
    refused!(one.broadcast([1; 65]), RankTooHigh);
}

#[test]
fn a_buffer_must_have_the_exact_length() {
    refused!(View::new(&[0; 7], [2, 3]), LengthMismatch, "expected 6 elements, got 7");
    refused!(ViewMut::new(&mut [0; 5], [2, 3]), LengthMismatch, "expected 6 elements, got 5");
    refused!(matrix().reshape([4, 2]), LengthMismatch, "expected 6 elements, got 8");
}

#[test]
fn a_view_must_lie_within_its_buffer() {
    let view = |offset| View::strided(&[0u32; 6], [2, 3], [-3, 1], offset);
    let spans = |what, axis| {
        format!("the view spans {what} of a buffer of length 6, and leaves it along axis {axis}")
    };
    refused!(view(2), OutOfBounds, spans("elements -1..5", 0));
    refused!(view(4), OutOfBounds, spans("elements 1..7", 1));
    refused!(View::strided(&[0; 6], [3, 3], [3, 1], 0), OutOfBounds, spans("elements 0..9", 0));
    refused!(View::strided(&[0; 6], [2, 9], [3, 1], 0), OutOfBounds, spans("elements 0..12", 1));
    refused!(view(6), OutOfBounds, "the view spans elements 3..9 of a buffer of length 6");
    assert!(matches!(
        view(4),
        Err(Error::OutOfBounds { unit: Unit::Elements, axis: 1, start: 1, end: 7, len: 6, .. })
    ));
    assert!(matches!(
        View::<[u8; 3], 1>::from_bytes(&[0; 8], [2], [-3], 6),
        Err(Error::OutOfBounds { unit: Unit::Bytes, axis: u8::MAX, .. })
    ));
    refused!(view(usize::MAX), OutOfBounds);
    refused!(
        View::<[u8; 3], 2>::from_bytes(&[0; 13], [2, 2], [8, 3], 0),
        OutOfBounds,
        "the view spans bytes 0..14 of a buffer of length 13, and leaves it along axis 0"
    );
}

#[test]
fn sizes_that_would_wrap_are_refused() {
    let message =
        format!("axis 0 of length {} takes the view's size or extent past isize::MAX", HALF + 3);
    refused!(View::new(&[0u8; 6], [HALF + 3, 2]), Overflow, message);
    refused!(View::strided(&[0u8], [5], [(HALF / 2) as isize], 0), Overflow);
    refused!(View::strided(&[0u8], [2], [isize::MIN], 0), Overflow);
    refused!(View::strided(&[0u64], [2], [(HALF / 4) as isize], 0), Overflow);
    refused!(View::new(&[0f64], [HALF / 4 + 1]), Overflow);
    refused!(View::<[u8; 8], 1>::from_bytes(&[0; 8], [HALF / 4 + 1], [8], 0), Overflow);
    refused!(View::new(&[0u8], [usize::MAX, usize::MAX]), Overflow);
    refused!(View::<u8, 3>::new(&[], [HALF / 2, 0, 4]), Overflow);
}

#[test]
fn an_extent_of_exactly_the_limit_is_not_an_overflow() {
    refused!(View::strided(&[0u8], [2], [isize::MAX - 1], 0), OutOfBounds);
    refused!(View::strided(&[0u8], [2], [isize::MAX], 0), Overflow);
}

#[test]
fn derived_sizes_that_would_wrap_are_refused() {
    refused!(matrix().reshape([HALF + 3, 2]), Overflow);
    refused!(matrix().broadcast([HALF / 4, 2, 3]), Overflow);
    refused!(View::new(&[0u64], []).unwrap().broadcast([HALF / 8]), Overflow);

    let long = View::new(&[0u8], []).unwrap().broadcast([HALF / 2]).unwrap();
    refused!(long.windows(0, 8), Overflow);
    refused!(long.zip_into(&long.insert_axis(1).unwrap(), &mut [0; 0], |_, _| 0), Overflow);
    // This count passes `isize::MAX` without wrapping, and a count of 0 is no overflow.
    let column = |len| View::new(&[0u8], []).unwrap().broadcast([len, 1]).unwrap();
    refused!(long.zip_into(&column(2), &mut [0; 0], |_, _| 0), Overflow);
    assert_eq!(long.zip_into(&column(0), &mut [0; 0], |_, _| 0), Ok(()));
    let nothings = View::new(&[[(); 8]], []).unwrap().broadcast([HALF / 2]).unwrap();
    refused!(nothings.unpack(), Overflow);
}

#[test]
fn bytes_must_be_aligned_for_the_element() {
    let mut words = [0u32; 4];
    let bytes = stridekit::bytemuck::bytes_of_mut(&mut words);
    refused!(
        View::<u32, 1>::from_bytes(bytes, [2], [4], 1),
        MisalignedAddress,
        "the first element's address is 1 past a multiple of its alignment, 4"
    );
    refused!(
        ViewMut::<u32, 2>::from_bytes(bytes, [1, 2], [1, 6], 0),
        MisalignedStride,
        "stride 6 of axis 1 is not a multiple of the alignment, 4"
    );
    assert!(View::<u32, 1>::from_bytes(&bytes[1..], [2], [4], 3).is_ok());
}

#[test]
fn overlap_counts_the_size_of_an_element() {
    refused!(
        ViewMut::strided(&mut [0u32; 6], [2, 3], [2, 1], 0),
        Overlap,
        "a mutable view may overlap itself: stride 2 of axis 0 does not clear a span of 3"
    );
    refused!(ViewMut::<[u8; 3], 1>::from_bytes(&mut [0; 8], [2], [2], 0), Overlap);
    refused!(ViewMut::<[u8; 3], 2>::from_bytes(&mut [0; 16], [2, 2], [5, 3], 0), Overlap);
}

#[test]
fn an_axis_must_exist() {
    let (view, message) = (matrix(), "axis 2 is out of range for rank 2");
    refused!(view.flip(2), AxisOutOfRange, message);
    refused!(view.permute([0, 2]), AxisOutOfRange, message);
    refused!(view.rotate90(0, [2, 0]), AxisOutOfRange, message);
    refused!(view.split_at(2, 0), AxisOutOfRange, message);
    refused!(view.index_axis(2, 0), AxisOutOfRange, message);
    refused!(view.windows(2, 1), AxisOutOfRange, message);
    refused!(view.insert_axis(3), AxisOutOfRange, "axis 3 is out of range for rank 3");
    refused!(view.flip(usize::MAX), AxisOutOfRange);
}

#[test]
fn an_axis_cannot_be_named_twice() {
    let view = View::new(&[0; 8], [4, 2]).unwrap();
    refused!(view.permute([0, 0]), RepeatedAxis, "axis 0 is named twice");
    refused!(view.rotate90(1, [1, 1]), RepeatedAxis, "axis 1 is named twice");
}

#[test]
fn positions_steps_and_windows_must_fit_their_axis() {
    let view = matrix();
    refused!(
        view.index_axis(1, 3),
        IndexOutOfRange,
        "index 3 is out of range for axis 1 of length 3"
    );
    refused!(
        view.split_at(0, 3),
        IndexOutOfRange,
        "index 3 is out of range for axis 0 of length 2"
    );
    refused!(view.slice(s![..0, ..;0]), ZeroStep, "the slice of axis 1 has a step of 0");
    refused!(view.windows(1, 4), WindowTooLong, "a window of 4 does not fit axis 1 of length 3");
}

#[test]
fn broadcasting_stretches_only_single_positions() {
    let view = matrix();
    refused!(view.broadcast([5, 4, 3]), Broadcast, "axis 1 cannot be broadcast from length 2 to 4");
    refused!(view.broadcast([3]), RankMismatch, "expected 2 axes, got 1");
}

#[test]
fn reshaping_and_packing_never_copy() {
    let transposed = matrix().permute([1, 0]).unwrap();
    let message = "this needs a copy: axis 0 has a stride of 1 bytes, not 6";
    refused!(transposed.reshape([6]), NeedsCopy, message);
    let message = "this needs a copy: axis 1 has a stride of 3 bytes, not 1";
    refused!(transposed.pack::<2>(), NeedsCopy, message);
    refused!(matrix().flip(1).unwrap().pack::<3>(), NeedsCopy);
    refused!(matrix().pack::<2>(), ShapeMismatch, "axis 1 has length 3, expected 2");
}

#[test]
fn a_refused_copy_writes_nothing() -> Result<(), Error> {
    let (view, mut out) = (matrix(), [9; 9]);
    refused!(view.copy_into_slice(&mut out), LengthMismatch, "expected 6 elements, got 9");
    refused!(view.copy_into(&mut out[..5]), LengthMismatch);
    refused!(view.copy_into_uninit(&mut [MaybeUninit::uninit(); 7]), LengthMismatch);
    refused!(view.copy_into(&mut ViewMut::new(&mut out[..6], [6])?), RankMismatch);
    let mut taller = ViewMut::new(&mut out, [3, 3])?;
    refused!(view.copy_into(&mut taller), ShapeMismatch, "axis 0 has length 3, expected 2");
    refused!(view.slice(s![..0, ..])?.copy_into(&mut taller), ShapeMismatch);
    assert_eq!(out, [9; 9]);
    Ok(())
}

#[test]
fn a_refused_map_never_calls_its_closure() -> Result<(), Error> {
    let (view, mut out) = (matrix(), [9u8; 9]);
    let (one, two) =
        (|_: &u8| -> u8 { panic!("called") }, |_: &u8, _: &u8| -> u8 { panic!("called") });
    refused!(view.map_into(&mut out, one), LengthMismatch);
    refused!(view.map_into(&mut ViewMut::new(&mut out, [3, 3])?, one), ShapeMismatch);
    refused!(view.map_into_uninit(&mut [MaybeUninit::uninit(); 5], one), LengthMismatch);
    refused!(view.zip_into(&view, &mut out, two), LengthMismatch);
    refused!(view.zip_into(&view.permute([1, 0])?, &mut out, two), Broadcast);
    refused!(view.zip_into(&view, &mut ViewMut::new(&mut out, [3, 3])?, two), Broadcast);
    refused!(view.zip_into(&view, &mut ViewMut::new(&mut out[..3], [3])?, two), RankMismatch);
    assert_eq!(out, [9; 9]);
    Ok(())
}

/// Rows `8..9` of eight, which a slice clamps to none.
fn past_the_end<T>(cache: &mut [T; 24]) -> ViewMut<'_, T, 2> {
    ViewMut::new(cache, [8, 3]).unwrap().slice(s![8..9, ..]).unwrap()
}

#[test]
fn a_zip_needs_room_unless_an_operand_is_empty() -> Result<(), Error> {
    let (mut cache, add) = ([9; 24], |a: &u8, b: &u8| a + b);
    let (row, none) = (matrix().slice(s![..1, ..])?, matrix().slice(s![..0, ..])?);
    let (bias, one, dst) = (row.reshape([3])?, View::new(&[1], [])?, &mut past_the_end(&mut cache));
    let message = "axis 0 of the destination has length 0, so the results would be lost";
    refused!(row.zip_into(&row, dst, add), EmptyDestination, message);
    refused!(bias.zip_into(&one, dst, add), EmptyDestination, message);
    refused!(row.zip_into(&bias, &mut [0; 0], add), LengthMismatch);
    none.zip_into(&bias, dst, add)?;
    bias.zip_into(&none, dst, add)?;

    let column = one.broadcast([2, 1])?;
    let narrow = column.zip_into(&one, &mut ViewMut::new(&mut [], [5, 2, 0])?, add);
    assert!(matches!(narrow, Err(Error::EmptyDestination { axis: 2, .. })));
    assert_eq!(cache, [9; 24]);
    Ok(())
}

#[test]
fn no_other_operation_takes_an_empty_destination_for_its_data() -> Result<(), Error> {
    let (mut bytes, mut floats) = ([9; 24], [9f32; 24]);
    let (bytes, floats) = (&mut past_the_end(&mut bytes), &mut past_the_end(&mut floats));
    let (row, none) = (matrix().slice(s![..1, ..])?, matrix().slice(s![..0, ..])?);
    let results = [
        row.copy_into(bytes),
        row.map_into(bytes, |&x| x),
        row.cast_into(floats),
        row.dequantize_into(floats, 1.0, 0),
        row.dequantize_axis_into(floats, 0, &[1.0], &[0]),
        View::new(&[1.0; 3], [1, 3])?.quantize_into(bytes, 1.0, 0),
        row.pad_into(bytes, [(0, 0); 2], Pad::Edge),
        none.pad_into(bytes, [(1, 0), (0, 0)], Pad::Constant(1)),
        concat_into(&[none, row], bytes, 0),
        matrix().reduce_into(bytes, Min, &[0]),
    ];
    for result in results {
        refused!(result, ShapeMismatch, "axis 0 has length 0, expected 1");
    }
    Ok(())
}

#[test]
#[cfg_attr(not(target_pointer_width = "32"), ignore = "only 32-bit targets have this bound")]
fn an_error_is_four_words() {
    assert_eq!(size_of::<Error>(), 4 * size_of::<usize>());
}

#[test]
fn a_refused_reduction_writes_nothing() -> Result<(), Error> {
    let (view, mut out) = (matrix(), [9; 2]);
    refused!(view.reduce_into(&mut out, Min, &[2]), AxisOutOfRange);
    refused!(view.reduce_into(&mut out, Min, &[1, 1]), RepeatedAxis);
    refused!(view.reduce_into(&mut out, Min, &[0, 1, 0]), RepeatedAxis);
    refused!(view.reduce_into(&mut out, Min, &[0]), LengthMismatch, "expected 3 elements, got 2");
    refused!(view.reduce_into(&mut ViewMut::new(&mut out, [2])?, Min, &[0]), ShapeMismatch);
    refused!(view.reduce_into(&mut ViewMut::new(&mut out, [1, 2])?, Min, &[1]), ShapeMismatch);
    refused!(view.reduce_into(&mut ViewMut::new(&mut out, [2, 1, 1])?, Min, &[1]), RankMismatch);

    let empty = view.slice(s![.., ..0])?;
    let message = "axis 1 has length 0, and this reduction needs at least one element";
    refused!(empty.reduce_into(&mut out, Min, &[1]), EmptyAxis, message);
    refused!(empty.reduce(ArgMax), EmptyAxis, message);
    assert_eq!(out, [9; 2]);
    Ok(())
}

#[test]
fn an_error_is_a_standard_error() {
    let error: Box<dyn std::error::Error + Send + Sync> = matrix().flip(2).unwrap_err().into();
    assert!(error.is::<Error>() && error.source().is_none());
}
