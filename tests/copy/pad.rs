//! Padding, against the source position of each result worked out on its own.

use crate::common::geometry::{Geometry, extend};
use crate::common::oracle::pad_origin;
use crate::common::scale::{sample, scaled};
use crate::common::{Buffer, GUARD, Rng, TRAILER, assert_same_bytes, on_every_isa};
use stridekit::bytemuck::{Pod, bytes_of};
use stridekit::{Error, Pad, View, ViewMut};

fn check<T: Pod>(rng: &mut Rng, shape: &[usize], widths: &[(usize, usize)], value: T) {
    let padded: Vec<_> = shape.iter().zip(widths).map(|(len, (a, b))| a + len + b).collect();
    let src = Geometry::scattered(rng, size_of::<T>(), shape);
    let dst = Geometry::scattered(rng, size_of::<T>(), &padded);
    check_layouts(&src, &dst, widths, value);
}

fn check_layouts<T: Pod>(src: &Geometry, dst: &Geometry, widths: &[(usize, usize)], value: T) {
    let (shape, padded) = (&src.shape, &dst.shape);
    let bytes = Buffer::random(src.end());
    let modes = [Pad::Constant(value), Pad::Edge, Pad::Reflect, Pad::Wrap];
    for (number, &mode) in modes.iter().enumerate().take(if src.count() == 0 { 1 } else { 4 }) {
        let mut expected = Buffer::filled(dst.end() + TRAILER, GUARD);
        for (mut index, to) in dst.offsets().into_iter().enumerate() {
            let from = (0..shape.len()).rev().try_fold(src.first() as isize, |from, axis| {
                let at = (index % padded[axis]) as isize - widths[axis].0 as isize;
                index /= padded[axis];
                Some(from + pad_origin(mode, at, shape[axis] as isize)? * src.strides[axis])
            });
            let element = from.map_or(bytes_of(&value), |at| &bytes[at as usize..][..src.size]);
            expected[to..][..dst.size].copy_from_slice(element);
        }
        on_every_isa(|isa| {
            let mut actual = Buffer::filled(expected.len(), GUARD);
            let (view, widths) = (src.view::<T>(&bytes), extend(widths, (0, 0)));
            view.pad_into(&mut dst.view_mut::<T>(&mut actual), widths, mode).unwrap();
            let context = format_args!("{isa}, mode {number}: {src:?} by {widths:?} to {dst:?}");
            assert_same_bytes(&actual, &expected, context);
        });
    }
}

#[test]
fn every_width_of_a_short_axis() {
    let mut rng = Rng(1);
    for (len, before, after) in sample(0..6 * 14 * 14, 20).map(|i| (i % 6, i / 6 % 14, i / 84)) {
        check(&mut rng, &[len], &[(before, after)], 7u16);
    }
}

#[test]
fn dense_pixels_gain_channels() {
    for (len, before, after) in sample(0..5 * 4 * 6, 3).map(|i| (1 + i % 5, i / 5 % 4, i / 20)) {
        let rows = |size, channels, pad| Geometry::padded(size, &[3, 97 + after, channels], pad);
        let (widths, padded) = ([(0, 0), (0, 0), (before, after)], before + len + after);
        check_layouts(&rows(1, len, 1), &rows(1, padded, 2), &widths, 9u8);
        check_layouts(&rows(4, len, 0), &rows(4, padded, 0).flipped(0), &widths, 0x0102_0304u32);
    }
}

#[test]
fn random_shapes_and_layouts() {
    let mut rng = Rng(2);
    for round in 0..scaled(200, 6) {
        let rank = rng.below(5);
        let most = scaled([1, 200, 40, 8, 4][rank], [1, 40, 8, 3, 2][rank]);
        let shape: Vec<_> = (0..rank).map(|_| rng.below(most + 1)).collect();
        let widths: Vec<_> = (0..rank).map(|_| (rng.below(most), rng.below(most))).collect();
        match round % 3 {
            0 => check(&mut rng, &shape, &widths, 9u8),
            1 => check(&mut rng, &shape, &widths, [1u8, 2, 3]),
            _ => check(&mut rng, &shape, &widths, 0x0102_0304u32),
        }
    }
}

#[test]
fn a_border_far_wider_than_its_axis() {
    check(&mut Rng(3), &[2, 3], &[(1, 0), (scaled(30_001, 101), scaled(20_000, 50))], 0u8);
}

#[test]
fn an_empty_axis_takes_only_a_constant() -> Result<(), Error> {
    let (empty, mut out) = (View::<u8, 2>::new(&[], [2, 0])?, [1; 6]);
    for mode in [Pad::Edge, Pad::Reflect, Pad::Wrap] {
        let error = empty.pad_into(&mut out, [(0, 0), (1, 2)], mode).unwrap_err();
        assert_eq!(error.to_string(), "axis 1 is empty, so only a constant can pad it by 3");
        assert_eq!(empty.pad_into(&mut [], [(3, 1), (0, 0)], mode), Ok(()));
    }
    assert_eq!(out, [1; 6]);
    empty.pad_into(&mut out, [(0, 0), (1, 2)], Pad::Constant(5))?;
    assert_eq!(out, [5; 6]);
    Ok(())
}

#[test]
fn a_destination_that_does_not_fit_is_left_alone() -> Result<(), Error> {
    let (view, mut out) = (View::new(&[1u8, 2, 3, 4], [2, 2])?, [0; 12]);
    let widths = [(1, 1), (0, 1)];
    let short = view.pad_into(&mut out[..11], widths, Pad::Edge);
    assert!(matches!(short, Err(Error::LengthMismatch { expected: 12, actual: 11, .. })));
    let turned = view.pad_into(&mut ViewMut::new(&mut out, [3, 4])?, widths, Pad::Edge);
    assert!(matches!(turned, Err(Error::ShapeMismatch { axis: 1, expected: 3, actual: 4, .. })));
    let flat = view.pad_into(&mut ViewMut::new(&mut out, [12])?, widths, Pad::Edge);
    assert!(matches!(flat, Err(Error::RankMismatch { expected: 2, actual: 1, .. })));
    // With wrapping sums or products, each of these would need exactly 12 elements.
    for width in [(usize::MAX, 5), (usize::MAX / 2 + 1, 4)] {
        let huge = view.pad_into(&mut out, [width, (0, 0)], Pad::Wrap);
        assert!(matches!(huge, Err(Error::Overflow { axis: 0, .. })));
    }
    assert_eq!(out, [0; 12]);
    Ok(())
}

#[test]
fn zero_sized_elements_take_the_widest_border_that_can_be_counted() -> Result<(), Error> {
    const MOST: usize = usize::MAX / 2;
    let view = View::new(&[(); 3], [3])?;
    for mode in [Pad::Constant(()), Pad::Edge, Pad::Reflect, Pad::Wrap] {
        assert_eq!(view.pad_into(&mut [(); MOST], [(MOST - 4, 1)], mode), Ok(()));
        let wider = view.pad_into(&mut [(); MOST + 1], [(MOST - 4, 2)], mode);
        assert!(matches!(wider, Err(Error::Overflow { axis: 0, .. })));
    }
    Ok(())
}
