//! Concatenation, against whole rows appended to a list.

use crate::common::geometry::Geometry;
use crate::common::scale::scaled;
use crate::common::{Buffer, GUARD, Rng, TRAILER, assert_same_bytes, on_each_isa};
use stridekit::bytemuck::Pod;
use stridekit::{Error, View, ViewMut, concat_into};

fn check<T: Pod>(rng: &mut Rng) {
    let (rank, size) = (1 + rng.below(4), size_of::<T>());
    let (axis, most) = (rng.below(rank), [0, 300, 50, 12, 7][rank]);
    let shape = (0..rank).map(|_| rng.below(most)).collect();
    check_parts::<T>(rng, shape, axis, most, |rng, shape| Geometry::scattered(rng, size, shape));
}

/// Joins three parts, each shorter than `most` along `axis`, in the layout that `whole` makes.
fn check_parts<T: Pod>(
    rng: &mut Rng,
    mut shape: Vec<usize>,
    axis: usize,
    most: usize,
    whole: impl Fn(&mut Rng, &[usize]) -> Geometry,
) {
    let size = size_of::<T>();
    let part = |_| {
        shape[axis] = rng.below(most);
        let part = Geometry::scattered(rng, size, &shape);
        (Buffer::random(part.end()), part.offsets(), part)
    };
    let parts: Vec<_> = (0..3).map(part).collect();
    shape[axis] = parts.iter().map(|(.., part)| part.shape[axis]).sum();
    let dst = whole(rng, &shape);

    let mut expected = Buffer::filled(dst.end() + TRAILER, GUARD);
    let mut places = dst.offsets().into_iter();
    for row in 0..shape[..axis].iter().product() {
        for (bytes, offsets, part) in &parts {
            let len: usize = part.shape[axis..].iter().product();
            for (&from, to) in offsets[row * len..][..len].iter().zip(&mut places) {
                expected[to..][..size].copy_from_slice(&bytes[from..][..size]);
            }
        }
    }
    let views: Vec<_> = parts.iter().map(|(bytes, _, part)| part.view::<T>(bytes)).collect();
    on_each_isa(|isa| {
        let mut actual = Buffer::filled(expected.len(), GUARD);
        concat_into(&views, &mut dst.view_mut::<T>(&mut actual), axis).unwrap();
        assert_same_bytes(&actual, &expected, format_args!("{isa}, axis {axis}: {dst:?}"));
    });
}

#[test]
fn random_shapes_and_layouts() {
    let mut rng = Rng(1);
    for _ in 0..scaled(100, 2) {
        check::<u8>(&mut rng);
        check::<[u8; 3]>(&mut rng);
        check::<u32>(&mut rng);
    }
}

#[test]
fn separate_planes_with_long_rows_become_pixels() -> Result<(), stridekit::Error> {
    use stridekit::{View, ViewMut, s};
    for (channels, pitch) in (2..=8).flat_map(|channels| [(channels, 131), (channels, 140)]) {
        let value = |channel: usize, at: usize| (channel * 5000 + at) as u16;
        let planes = Vec::from_iter(
            (0..channels).map(|c| Vec::from_iter((0..4 * pitch).map(|at| value(c, at)))),
        );
        let crop = |plane| View::new(plane, [2, 2, pitch, 1])?.slice(s![.., ..;-1, ..131, ..]);
        let views = planes.iter().map(|plane| crop(&plane[..])).collect::<Result<Vec<_>, _>>()?;
        let expected = Vec::from_iter((0..4 * 133 * channels).map(|i| {
            let (row, x) = (i / channels / 133, i / channels % 133);
            if x < 131 { value(i % channels, (row ^ 1) * pitch + x) } else { 7 }
        }));
        crate::common::on_each_isa(|isa| {
            let mut pixels = vec![7; expected.len()];
            let whole = ViewMut::new(&mut pixels, [2, 2, 133, channels]).unwrap();
            stridekit::concat_into(&views, &mut whole.slice(s![.., .., ..131, ..]).unwrap(), 3)
                .unwrap();
            assert_eq!(pixels, expected, "{isa}, {channels} channels");
        });
    }
    Ok(())
}

#[test]
fn planes_and_pixels_join_as_channels() {
    let mut rng = Rng(2);
    let shapes: &[&[usize]] =
        scaled(&[&[9001, 0], &[70, 131, 0], &[3, 5, 2001, 0], &[3, 2, 90, 77, 0]], &[&[2, 150, 0]]);
    for shape in shapes.iter().flat_map(|shape| [shape; scaled(8, 2)]) {
        let last = shape.len() - 1;
        check_parts::<u8>(&mut rng, shape.to_vec(), last, 4, |_, shape| {
            Geometry::padded(1, shape, 5)
        });
        // The channels are the first axis, and still the finest.
        let (mut turned, mut axes) = (shape.to_vec(), Vec::from_iter(0..=last));
        turned.rotate_right(1);
        axes.rotate_right(1);
        check_parts::<u32>(&mut rng, turned, 0, 3, |_, shape| {
            Geometry::dense(4, &[&shape[1..], &shape[..1]].concat()).permuted(&axes)
        });
    }
}

#[test]
fn views_that_do_not_fit_write_nothing() -> Result<(), Error> {
    let (tall, wide) = (View::new(&[1u8; 6], [3, 2])?, View::new(&[2; 6], [2, 3])?);
    let mut out = [0; 12];
    let none = concat_into(&[tall][..0], &mut out, 0);
    assert!(matches!(none, Err(Error::NoViews { .. })));
    let axis = concat_into(&[tall, tall], &mut out, 2);
    assert!(matches!(axis, Err(Error::AxisOutOfRange { axis: 2, rank: 2, .. })));
    let mixed = concat_into(&[tall, wide], &mut out, 0);
    assert!(matches!(mixed, Err(Error::ShapeMismatch { axis: 1, expected: 2, actual: 3, .. })));
    let third = concat_into(&[tall, tall, wide, wide], &mut out, 0).unwrap_err();
    assert!(matches!(third, Error::ShapeMismatch { view: Some(view), .. } if view.get() == 2));
    assert_eq!(third.to_string(), "axis 1 of view 2 has length 3, and that of view 0 has 2");
    let long = concat_into(&[tall; 3], &mut out, 0);
    assert!(matches!(long, Err(Error::LengthMismatch { expected: 18, actual: 12, .. })));
    let turned = concat_into(&[tall; 2], &mut ViewMut::new(&mut out, [3, 4])?, 0);
    assert!(matches!(
        turned,
        Err(Error::ShapeMismatch { view: None, axis: 1, expected: 2, actual: 4, .. })
    ));

    // These lengths add up to 12 if the sum wraps.
    let repeated = |len| View::new(&[1u8], [1])?.broadcast([len]);
    let huge = repeated(usize::MAX / 2)?;
    let wrapped = concat_into(&[huge, huge, repeated(14)?], &mut out, 0);
    assert!(matches!(wrapped, Err(Error::Overflow { axis: 0, .. })));
    assert_eq!(out, [0; 12]);
    Ok(())
}

#[test]
#[cfg_attr(miri, ignore = "too large")]
fn a_view_past_the_numbers_that_an_error_holds_is_not_misnamed() -> Result<(), Error> {
    let mut views = vec![View::new(&[1u8], [1, 1])?; 1 << 16];
    views.push(View::new(&[1, 2], [1, 2])?);
    let message = concat_into(&views, &mut [0; 0], 0).unwrap_err().to_string();
    assert!(message.starts_with("axis 1 of view 65535 or a later one has length 2"), "{message}");
    Ok(())
}
