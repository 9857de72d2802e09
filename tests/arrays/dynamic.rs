//! Dynamic ranks agree with fixed ranks and with the oracle, and refuse hostile shapes.

use std::hint::black_box;

use crate::common::Buffer;
use crate::common::geometry::{Geometry, RANK, extend};
use crate::common::heap::{CAP, without_allocating};
use crate::common::numbers::{Type, Value};
use crate::common::oracle::Op;
use crate::common::strategy::{config, recipe, shape};
use proptest::prelude::*;
use stridekit::reduce::Sum;
use stridekit::{
    DynLayout, DynView, DynViewMut, Error, Layout, Slice, Tensor, View, ViewMut, concat_into, s,
};

macro_rules! assert_refused {
    ($call:expr, $error:pat) => {
        let error = $call.err();
        assert!(matches!(error, Some($error)), "{error:?}");
    };
}

fn view<'a>(geometry: &Geometry, bytes: &'a [u8]) -> DynView<'a, u16> {
    DynView::from_bytes(bytes, &geometry.shape, &geometry.strides, geometry.first()).unwrap()
}

fn values(geometry: &Geometry, bytes: &[u8]) -> Vec<u16> {
    geometry.offsets().iter().map(|&at| u16::from_ne_bytes([bytes[at], bytes[at + 1]])).collect()
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn copies_and_maps_match_the_oracle(shape in shape(3000), from in recipe(), to in recipe()) {
        let (from, to) = (from.source(2, 2, &shape), to.destination(2, 2, &shape));
        let (bytes, mut out) = (Buffer::random(from.end()), Buffer::filled(to.end(), 0));
        let (source, expected) = (view(&from, &bytes), values(&from, &bytes));
        prop_assert!(source.iter().eq(&expected));

        let mut dst = DynViewMut::from_bytes(&mut out, &shape, &to.strides, to.first())?;
        source.copy_into(&mut dst)?;
        prop_assert_eq!(&values(&to, &out), &expected);

        let tensor = source.to_tensor()?;
        prop_assert_eq!((tensor.shape(), tensor.as_slice()), (&shape[..], &expected[..]));
        prop_assert!(source.map(|x| !x)?.into_vec().into_iter().eq(expected.iter().map(|x| !x)));
    }

    #[test]
    fn sums_match_fixed_ranks_and_the_oracle(shape in shape(3000), from in recipe(), set in 0..64usize) {
        let from = from.source(2, 2, &shape);
        let bytes = Buffer::random(from.end());
        let (axes, kept): (Vec<_>, Vec<_>) = (0..shape.len()).partition(|axis| set >> axis & 1 == 1);
        let sums = view(&from, &bytes).reduce_axes(Sum, &axes)?;
        prop_assert!(sums.shape().iter().eq(kept.iter().map(|&axis| &shape[axis])));

        let mut fixed = vec![0; sums.len()];
        from.view::<u16>(&bytes).reduce_into(&mut fixed, Sum, &axes)?;
        prop_assert_eq!(sums.as_slice(), fixed);

        let ordered = values(&from.permuted(&[&kept[..], &axes].concat()), &bytes);
        let ordered: Vec<_> = ordered.into_iter().map(|x| Value::Int(x.into())).collect();
        let count: usize = axes.iter().map(|&axis| shape[axis]).product();
        for (at, &sum) in sums.as_slice().iter().enumerate() {
            let expected = Op::Sum.expect(Type::U16, &ordered[at * count..][..count]);
            prop_assert!(expected.admits(Value::Int(sum.into())));
        }
    }

    /// Axes and positions run past their ends, so that the errors are compared too.
    #[test]
    fn geometry_matches_fixed_ranks(
        shape in shape(3000),
        from in recipe(),
        order in Just([0, 1, 2, 3, 4, 5]).prop_shuffle(),
        (axis, at, step) in (0..=RANK, 0..4usize, -2..=2isize),
    ) {
        let from = from.source(2, 2, &shape);
        let bytes = Buffer::random(from.end());
        let fixed = from.view::<u16>(&bytes);
        let dynamic = view(&from, &bytes).reshape(&extend(&shape, 1)[..])?;
        macro_rules! same {
            ($fixed:expr, $dynamic:expr) => {
                prop_assert_eq!(
                    $fixed.map(|view| (view.as_ptr(), view.layout().into_dyn())),
                    $dynamic.map(|view| (view.as_ptr(), view.layout()))
                )
            };
        }
        let slices = [Slice::new(Some(at as isize), None, step); RANK];
        same!(fixed.permute(order), dynamic.permute(&order));
        same!(fixed.slice(slices), dynamic.slice(&slices));
        same!(fixed.flip(axis), dynamic.flip(axis));
        same!(fixed.rotate90(1, [at, axis]), dynamic.rotate90(1, [at, axis]));
        same!(fixed.split_at(axis, at).map(|x| x.1), dynamic.split_at(axis, at).map(|x| x.1));
        same!(fixed.index_axis(axis, at), dynamic.index_axis(axis, at));
        same!(fixed.insert_axis(axis), dynamic.insert_axis(axis));
        same!(fixed.windows(axis, at), dynamic.windows(axis, at));
        same!(fixed.reshape([fixed.len()]), dynamic.reshape(&[fixed.len()]));
        same!(fixed.pack::<1>(), dynamic.pack::<1>());
    }
}

#[test]
fn ranks_convert_both_ways() -> Result<(), Error> {
    let mut data = [1, 2, 3, 4, 5, 6];
    let fixed = View::new(&data, [2, 3])?.flip(1)?;
    let dynamic = DynView::from(fixed);
    assert!(dynamic.iter().eq(fixed));
    assert_eq!(View::<_, 2>::try_from(dynamic.clone())?.layout(), fixed.layout());
    assert_eq!(Layout::try_from(DynLayout::from(fixed.layout())), Ok(fixed.layout()));
    assert_refused!(dynamic.layout().into_fixed::<1>(), Error::RankMismatch { .. });
    assert_refused!(dynamic.into_fixed::<3>(), Error::RankMismatch { expected: 3, actual: 2, .. });

    let mut dynamic = ViewMut::new(&mut data, [2, 3])?.into_dyn();
    dynamic[[0, 1]] = 20;
    dynamic[&vec![1, 0]] = 40;
    dynamic.into_fixed::<2>()?[[1, 2]] = 60;
    assert_eq!(data, [1, 20, 3, 40, 5, 60]);
    Ok(())
}

#[test]
fn ranks_mix_in_one_call() -> Result<(), Error> {
    let (row, column) = (View::new(&[1, 2], [2])?, DynView::new(&[10, 20], &[2, 1])?);
    let mut out = [0; 8];
    row.zip_into(&column, &mut out[..4], |a, b| a + b)?;
    assert_eq!(out[..4], [11, 12, 21, 22]);
    column.zip_into(&row, &mut ViewMut::new(&mut out, [2, 2, 2])?, |a, b| a - b)?;
    assert_eq!(out, [9, 8, 19, 18, 9, 8, 19, 18]);
    let mut high = DynViewMut::new(&mut out, &[2, 1, 1, 1, 1, 1, 2, 2])?;
    row.zip_into(&column, &mut high, |a, b| a * b)?;
    assert_eq!(out, [10, 20, 20, 40, 10, 20, 20, 40]);
    let mut low = DynViewMut::new(&mut out[..2], &[2])?;
    assert_refused!(row.zip_into(&column, &mut low, |a, b| a + b), Error::RankMismatch { .. });
    Ok(())
}

#[test]
fn lists_of_the_wrong_length_are_refused() -> Result<(), Error> {
    let view = DynView::new(&[1, 2, 3, 4], &[2, 2])?;
    assert_eq!([view.get(&[]), view.get(&[1]), view.get(&[0, 0, 0])], [None; 3]);
    assert_refused!(view.permute(&[0]), Error::RankMismatch { expected: 2, actual: 1, .. });
    assert_refused!(view.slice(&s![.., .., ..]), Error::RankMismatch { actual: 3, .. });
    assert_refused!(view.broadcast(&[2]), Error::RankMismatch { .. });
    assert_refused!(DynView::strided(&[1], &[1, 1], &[1], 0), Error::RankMismatch { .. });
    let views = [view.clone(), view.insert_axis(2)?];
    assert_refused!(concat_into(&views, &mut [0; 8], 0), Error::RankMismatch { .. });
    Ok(())
}

#[test]
#[should_panic = "index [1] is out of range for shape [2, 2]"]
fn indexing_with_too_few_positions_panics() {
    black_box(DynView::new(&[1, 2, 3, 4], &[2, 2]).unwrap()[[1]]);
}

#[test]
fn rank_0_has_one_element_and_no_axis() -> Result<(), Error> {
    let scalar = DynView::new(&[7u16], &[])?;
    assert_eq!((scalar.get(&[]), scalar.reduce(Sum)?), (Some(&7), 7));
    assert_eq!(scalar.insert_axis(0)?.shape(), [1]);
    assert_refused!(scalar.index_axis(0, 0), Error::AxisOutOfRange { axis: 0, rank: 0, .. });
    assert_refused!(scalar.pack::<1>(), Error::AxisOutOfRange { axis: 0, rank: 0, .. });
    Ok(())
}

#[test]
fn rank_64_works_and_65_is_refused() -> Result<(), Error> {
    // Eight axes of length 2: reversing the axes reverses the bits of each position.
    let shape: [usize; 64] = std::array::from_fn(|axis| if axis % 9 == 0 { 2 } else { 1 });
    let data: Vec<u16> = (0..256).collect();
    let view = DynView::new(&data, &shape)?;
    let reversed = view.permute(&Vec::from_iter((0..64).rev()))?.clone().to_tensor()?;
    assert!((0..=255u8).map(|at| u16::from(at.reverse_bits())).eq(reversed.into_vec()));
    assert_eq!(view.reduce_axes(Sum, &Vec::from_iter(1..64))?.as_slice(), [8128, 24512]);
    assert_eq!(view.clone().into_fixed::<64>()?.shape(), shape);

    assert_refused!(view.insert_axis(0), Error::RankTooHigh { rank: 65, .. });
    assert_refused!(view.windows(0, 1), Error::RankTooHigh { rank: 65, .. });
    assert_refused!(Tensor::stack(&[view], 0), Error::RankTooHigh { rank: 65, .. });
    assert_refused!(DynView::new(&[[0; 2]], &[1; 64])?.unpack(), Error::RankTooHigh { .. });

    let one = DynView::new(&[0u16], &[])?;
    for rank in [65, 1 << 20] {
        let (shape, strides) = (vec![1; rank], vec![0; rank]);
        without_allocating(|| {
            assert_refused!(DynView::new(&[0], &shape), Error::RankTooHigh { .. });
            assert_refused!(DynView::strided(&[0], &shape, &strides, 0), Error::RankTooHigh { .. });
            assert_refused!(one.reshape(&shape), Error::RankTooHigh { .. });
            assert_refused!(one.broadcast(&shape), Error::RankTooHigh { .. });
            assert_refused!(Tensor::<u8>::zeros(&shape), Error::RankTooHigh { .. });
        });
    }
    Ok(())
}

#[test]
fn hostile_shapes_are_refused_before_any_allocation() -> Result<(), Error> {
    let (negative, root) = (-1isize as usize, 1 << (usize::BITS / 2));
    let one = DynView::new(&[0u16], &[])?;
    // The last two wrap to 0 and to 1, which is the buffer's length.
    let shapes: [&[usize]; 5] =
        [&[negative], &[0, negative], &[usize::MAX / 2], &[root, root], &[negative, negative]];
    for shape in shapes {
        without_allocating(|| {
            let strides = &[0; 2][..shape.len()];
            assert_refused!(DynView::new(&[0u16], shape), Error::Overflow { .. });
            assert_refused!(DynView::strided(&[0u16], shape, strides, 0), Error::Overflow { .. });
            assert_refused!(one.reshape(shape), Error::Overflow { .. });
            assert_refused!(one.broadcast(shape), Error::Overflow { .. });
            assert_refused!(Tensor::<u16>::zeros(shape), Error::Overflow { .. });
            assert_refused!(Tensor::full(shape, 1u16), Error::Overflow { .. });
            assert_refused!(Tensor::from_fn(shape, |_| 1u16), Error::Overflow { .. });
        });
    }
    Ok(())
}

#[test]
fn running_out_of_memory_is_an_error() -> Result<(), Error> {
    let huge = DynView::new(&[0u16], &[])?.broadcast(&[CAP])?;
    let results = [
        Tensor::zeros(&[CAP]),
        Tensor::full(&[CAP], 1),
        Tensor::from_fn(&[CAP], |_| 1),
        huge.to_tensor(),
        huge.map(|&x| x),
        huge.zip(&huge, |&x, _| x),
        Tensor::concat(std::slice::from_ref(&huge), 0),
        Tensor::stack(std::slice::from_ref(&huge), 0),
    ];
    for result in results {
        assert_eq!(result.unwrap_err().to_string(), "cannot allocate 536870912 bytes");
    }
    assert_refused!(huge.reduce_axes(Sum, &[]), Error::AllocationFailed { .. });
    // This fits `isize`, but not with the room to align it.
    assert_refused!(Tensor::<u8>::zeros(&[isize::MAX as usize]), Error::AllocationFailed { .. });
    Ok(())
}

#[test]
fn nothing_allocates_up_to_rank_6() -> Result<(), Error> {
    let data: Vec<u16> = (0..729).collect();
    let (mut out, mut sums) = ([0; 729], [0; 243]);
    without_allocating(|| {
        let view = DynView::new(&data, &[3; 6])?.permute(&[5, 4, 3, 2, 1, 0])?.flip(2)?;
        let view = view.slice(&[Slice::ALL; 6])?.clone().into_fixed::<6>()?.into_dyn();
        let mut dst = DynViewMut::new(&mut out, view.shape())?;
        view.copy_into(&mut dst)?;
        view.map_into(&mut dst, |x| x + 1)?;
        view.zip_into(&view.index_axis(0, 0)?, &mut dst, |a, b| a + b)?;
        dst.map_in_place(|x| *x += 1);
        view.reduce_into(&mut sums, Sum, &[3])?;
        assert_eq!(view.iter().map(|&x| u64::from(x)).sum::<u64>(), sums.iter().sum());
        Ok(())
    })
}

#[test]
fn views_are_covariant_and_let_go_of_their_borrow() -> Result<(), Error> {
    fn shorten<'a>(view: DynView<'static, &'static str>) -> DynView<'a, &'a str> {
        view
    }
    assert_eq!(shorten(DynView::new(&["a"], &[1])?)[[0]], "a");

    let mut data = [1];
    let mut view = DynViewMut::new(&mut data, &[1])?;
    view.fill(2);
    // `view` has a destructor that has not run yet.
    assert_eq!(data, [2]);
    Ok(())
}
