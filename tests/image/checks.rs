//! What must hold of any scene. The fuzzer checks it too.

use stridekit::Slice;
use stridekit::image::{Channels, Filter, Unchanged};

use crate::common::{Rng, on_every_isa};
use crate::scene::{Array, Encoding, Level, Scene, assert_alike, pick, with_resizer};

pub fn is_near_the_exact_result<T: Level>(scene: &Scene) {
    let (planes, mut first) = (scene.planes::<T>(), None);
    on_every_isa(|_| {
        let actual = scene.run(&planes);
        assert_alike(&actual, first.get_or_insert_with(|| actual.clone()), true, scene);
    });
    // Each pass rounds, and the second may amplify the first's error. So does a colour matrix.
    let passes =
        if matches!(scene.filter, Filter::Bicubic | Filter::Lanczos3) { 1.4 } else { 1.05 };
    let mixing = if scene.channels == Channels::Grey { 0.6 } else { 0.0 };
    let slack = match (size_of::<T>(), scene.encoding) {
        (4, Encoding::Pixels { alpha: true, .. }) => 1e-5,
        (4, _) => 1e-6,
        (_, Encoding::Pixels { alpha: true, .. }) | (2, _) => 0.8 + mixing,
        (_, encoding) if encoding.colour().is_some() => 3.3 * passes + 0.6,
        _ => passes + mixing,
    };
    let (actual, expected) = (first.unwrap(), scene.expected(&planes).values);
    assert_eq!(actual.len(), expected.len(), "{scene:?}");
    for (at, (&actual, exact)) in actual.iter().zip(expected).enumerate() {
        assert!(
            exact.is_nan() || (actual.into() - exact).abs() <= slack,
            "sample {at} is {actual:?}, not {exact}: {scene:?}"
        );
    }
}

pub fn takes_any_strides<T: Level>(scene: &Scene) {
    let (planes, rng) = (scene.planes::<T>(), &mut Rng(scene.seed));
    let expected = scene.run(&planes);
    with_resizer(scene.resize(), scene.frame(&planes).format(), |resizer| {
        on_every_isa(|_| {
            let planes = Vec::from_iter(planes.iter().map(|plane| plane.rearranged(rng)));
            let mut dst = Array::scattered(resizer.shape(), rng);
            resizer.run(&scene.frame(&planes), &mut dst.view_mut()).unwrap();
            assert_alike(&dst.into_values(), &expected, false, scene);
        });
    });
}

pub fn comes_in_any_strips<T: Level>(scene: &Scene) {
    let (planes, rng) = (scene.planes::<T>(), &mut Rng(scene.seed));
    let (expected, format) = (scene.run(&planes), scene.frame(&planes).format());
    let (axis, [height, width]) = (usize::from(scene.orientation as u8 > 4), scene.stored);
    with_resizer(scene.resize(), format, |resizer| {
        on_every_isa(|_| {
            let (other, mixes) = (
                Vec::from_iter(planes.iter().map(|plane| plane.rearranged(rng))),
                rng.below(2) == 0,
            );
            let mut whole = Array::scattered(resizer.shape(), rng);
            if mixes {
                // A whole frame of other strides may leave the tables in another order.
                resizer
                    .run(
                        &scene.frame(&other),
                        &mut Array::scattered(resizer.shape(), rng).view_mut(),
                    )
                    .unwrap();
            }
            let (mut top, mut written, limit) = (0, 0, pick(rng, &[1, 4, 50]));
            while top < height {
                let rows = ((1 + rng.below(limit)) << u8::from(scene.encoding.shares_rows()))
                    .min(height - top);
                let stored =
                    scene.stored_frame(if mixes && rng.below(2) == 0 { &other } else { &planes });
                let (strip, next) =
                    (stored.crop(top..top + rows, 0..width).unwrap(), resizer.next_rows(rows));
                assert!(
                    next.len() <= scene.resize().most_rows(format, rows),
                    "{rows} rows at {top}: {scene:?}"
                );
                let mut part = [Slice::from(..); 3];
                part[axis] = next.clone().into();
                let mut dst = whole.view_mut().slice(part).unwrap();
                assert_eq!(
                    resizer.push(top, &strip, &mut dst, Unchanged),
                    Ok(next.clone()),
                    "{scene:?}"
                );
                (top, written) = (top + rows, written + next.len());
            }
            assert_eq!(written, resizer.shape()[axis], "{scene:?}");
            assert_alike(&whole.into_values(), &expected, !mixes, scene);
        });
    });
}
