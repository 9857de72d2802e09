//! Iterating over elements and subviews, comparing views, and reinterpreting them.

use stridekit::{Error, View, ViewMut, s};

use crate::common::geometry::{Geometry, RANK};
use crate::common::scale::scaled;
use crate::common::{Buffer, Rng};

fn layouts() -> impl Iterator<Item = Geometry> {
    let mut rng = Rng(1);
    (0..scaled(300, 8)).map(move |_| {
        let shape: Vec<_> =
            (0..rng.below(5)).map(|_| [1 + rng.below(5), 0][rng.below(20) / 19]).collect();
        Geometry::scattered(&mut rng, 2, &shape)
    })
}

fn address<T>(element: &T) -> usize {
    std::ptr::from_ref(element).addr()
}

fn addresses(geometry: &Geometry, bytes: &[u8]) -> Vec<usize> {
    geometry.offsets().into_iter().map(|at| bytes.as_ptr().addr() + at).collect()
}

#[test]
fn skipping_and_folding_go_on_from_any_position() {
    let mut rng = Rng(2);
    for geometry in layouts() {
        let mut bytes = Buffer::random(geometry.end());
        let all = addresses(&geometry, &bytes);
        let (mut ours, mut theirs) = (geometry.view::<u16>(&bytes).iter(), all.iter().copied());
        for _ in 0..4 {
            let mut rest = Vec::new();
            ours.clone().for_each(|x| rest.push(address(x)));
            assert!(theirs.clone().eq(rest), "{geometry:?}");
            assert_eq!(ours.clone().last().map(address), theirs.clone().next_back());
            assert_eq!((ours.len(), ours.clone().count()), (theirs.len(), theirs.len()));
            let n = rng.below(all.len() / 2 + 2);
            assert_eq!(ours.nth(n).map(address), theirs.nth(n));
        }
        assert_eq!((ours.nth(usize::MAX), ours.next()), (None, None));

        let mut seen = Vec::new();
        geometry
            .view_mut::<u16>(&mut bytes)
            .into_iter()
            .skip(1)
            .for_each(|x| seen.push(address(x)));
        assert_eq!(seen, all.get(1..).unwrap_or_default());
    }
}

#[test]
fn skipping_does_not_visit_what_it_skips() -> Result<(), Error> {
    let long = View::new(&[1, 2, 3], [3])?.broadcast([usize::MAX >> 6, 3])?;
    assert_eq!(long.iter().nth(long.len() - 2), Some(&2));
    assert_eq!(long.lanes(1)?.nth((usize::MAX >> 6) - 1).map(|lane| lane[[2]]), Some(3));
    Ok(())
}

#[test]
fn views_are_equal_until_any_one_element_differs() {
    let mut rng = Rng(3);
    for a in layouts() {
        let b = Geometry::scattered(&mut rng, 2, &a.shape);
        let (left, mut right) = (Buffer::random(a.end()), Buffer::filled(b.end(), 0));
        a.zip(&b, |from, to| right[to..][..2].copy_from_slice(&left[from..][..2]));
        assert_eq!(a.view::<u16>(&left), b.view::<u16>(&right));
        for at in b.offsets() {
            right[at + 1] ^= 1;
            assert_ne!(a.view::<u16>(&left), b.view_mut::<u16>(&mut right));
            right[at + 1] ^= 1;
        }
    }
}

#[test]
fn floats_are_compared_by_value() -> Result<(), Error> {
    assert_eq!(View::new(&[0.0; 40], [40])?, View::new(&[-0.0; 40], [40])?);
    assert_ne!(View::new(&[f32::NAN; 40], [40])?, View::new(&[f32::NAN; 40], [40])?);
    Ok(())
}

#[test]
fn lanes_and_positions_cover_the_view_in_order() -> Result<(), Error> {
    for (geometry, axis) in
        layouts().flat_map(|all| (0..all.shape.len()).map(move |axis| (all.clone(), axis)))
    {
        let mut bytes = Buffer::random(geometry.end());
        let others = || (0..geometry.shape.len()).filter(|&other| other != axis);
        let by_lanes =
            addresses(&geometry.permuted(&Vec::from_iter(others().chain([axis]))), &bytes);
        let by_positions = addresses(
            &geometry.permuted(&Vec::from_iter([axis].into_iter().chain(others()))),
            &bytes,
        );

        let view = geometry.view::<u16>(&bytes);
        assert_eq!(view.lanes(axis)?.len(), others().map(|other| geometry.shape[other]).product());
        assert!(view.lanes(axis)?.all(|lane| lane.shape() == [geometry.shape[axis]]));
        assert!(view.lanes(axis)?.flatten().map(address).eq(by_lanes.iter().copied()));
        assert!(
            view.axis_iter(axis)?
                .map(Ok)
                .eq((0..geometry.shape[axis]).map(|at| view.index_axis(axis, at)))
        );

        // All the parts are alive at once.
        let mut view = geometry.view_mut::<u16>(&mut bytes);
        let lanes: Vec<&mut u16> = view.lanes_mut(axis)?.flatten().collect();
        assert!(lanes.into_iter().map(|x| address(x)).eq(by_lanes));
        let positions: Vec<&mut u16> = view.axis_iter_mut(axis)?.flatten().collect();
        assert!(positions.into_iter().map(|x| address(x)).eq(by_positions));
        assert!(matches!(view.lanes_mut(RANK), Err(Error::AxisOutOfRange { axis: RANK, .. })));
        assert!(matches!(view.axis_iter_mut(RANK), Err(Error::AxisOutOfRange { axis: RANK, .. })));
    }
    Ok(())
}

#[test]
fn transposing_reverses_the_axes() -> Result<(), Error> {
    for geometry in layouts() {
        let bytes = Buffer::random(geometry.end());
        let view = geometry.view::<u16>(&bytes);
        let (ours, expected) = (view.transpose(), view.permute([5, 4, 3, 2, 1, 0])?);
        assert_eq!((ours.as_ptr(), ours.layout()), (expected.as_ptr(), expected.layout()));
    }
    Ok(())
}

#[test]
fn reinterpreting_keeps_the_bytes() -> Result<(), Error> {
    let mut words = [1u32, 2, 3, 4, 5, 6].map(|x| x * 0x0101_0101);
    let view = View::new(&words, [2, 3])?;
    assert!(view.transpose().reinterpret::<[u8; 4]>()?.iter().map(|x| x[3]).eq([1, 4, 2, 5, 3, 6]));
    let bytes = view.slice(s![..;-1, 1..])?.reinterpret::<u8>()?;
    assert_eq!((bytes.shape(), bytes[[0, 0]], bytes[[1, 7]]), ([2, 8], 5, 3));
    assert_eq!(bytes.reinterpret::<u32>()?, view.slice(s![..;-1, 1..])?);
    assert_eq!(view.slice(s![.., ..1])?.reinterpret::<u16>()?.layout().strides(), [12, 2]);
    assert_eq!(bytes.slice(s![..0, ..])?.reinterpret::<u64>()?.shape(), [0, 1]);

    ViewMut::new(&mut words, [6])?.slice(s![..2])?.reinterpret::<u16>()?.fill(0);
    assert_eq!(words[1..3], [0, 0x0303_0303]);
    Ok(())
}

#[test]
fn reinterpreting_refuses_gaps_remainders_and_misalignment() -> Result<(), Error> {
    let bytes = View::new(&[0u32; 6], [6])?.reinterpret::<u8>()?.reshape([4, 6])?;
    let refusal = |slices| bytes.slice(slices).unwrap().reinterpret::<u32>().unwrap_err();
    assert_eq!(
        refusal(s![.., ..]).to_string(),
        "the 6 bytes of axis 1 do not divide into elements of 4"
    );
    assert!(matches!(refusal(s![.., 3..;-1]), Error::NeedsCopy { axis: 1, stride: -1, .. }));
    assert!(matches!(
        refusal(s![.., ..4]),
        Error::MisalignedStride { axis: 0, stride: 6, align: 4, .. }
    ));
    assert!(matches!(refusal(s![..1, 1..5]), Error::MisalignedAddress { excess: 1, align: 4, .. }));
    assert!(matches!(bytes.reinterpret::<()>(), Err(Error::Indivisible { size: 0, .. })));
    assert!(matches!(
        View::new(&[0u32], [])?.reinterpret::<u8>(),
        Err(Error::AxisOutOfRange { rank: 0, .. })
    ));
    Ok(())
}
