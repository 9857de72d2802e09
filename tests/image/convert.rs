//! A converted result is that of the resized sample.

use stridekit::View;
#[cfg(feature = "half")]
use stridekit::half::{bf16, f16};
use stridekit::image::{self, Frame, Normalize, Quantize, Resize};

use crate::common::{Rng, on_every_isa};
use crate::scene::{Array, Level, Scene, on_scenes, run, with_resizer};

#[test]
fn normalising_and_quantising_follow_the_resize() {
    fn check<T: Level>(scene: &Scene) {
        match scene.resize().shape(scene.frame(&scene.planes::<T>()).format()).unwrap()[2] {
            3 => check_with::<T, 3>(scene, Normalize::IMAGENET),
            _ => check_with::<T, 1>(scene, Normalize { mean: [0.3], std: [-0.7] }),
        }
    }

    fn check_with<T: Level, const N: usize>(scene: &Scene, normalize: Normalize<N>) {
        let (planes, rng) = (scene.planes::<T>(), &mut Rng(scene.seed));
        let (frame, samples) = (scene.frame(&planes), scene.run(&planes));
        let value = |(i, &x): (usize, &T)| {
            (x.into() as f32 / T::WHITE as f32 - normalize.mean[i % N]) / normalize.std[i % N]
        };
        let floats = Vec::from_iter(samples.iter().enumerate().map(value));
        let codes =
            Vec::from_iter(floats.iter().map(|x| ((x / 0.015).round_ties_even() - 14.0) as i8));
        with_resizer(scene.resize(), frame.format(), |resizer| {
            on_every_isa(|_| {
                let mut dst = Array::<f32>::scattered(resizer.shape(), rng);
                resizer.run_with(&frame, &mut dst.view_mut(), normalize).unwrap();
                assert!(dst.into_values() == floats, "{scene:?}");

                #[cfg(feature = "half")]
                {
                    let mut dst = Array::<f16>::scattered(resizer.shape(), rng);
                    resizer.run_with(&frame, &mut dst.view_mut(), normalize).unwrap();
                    assert!(
                        dst.into_values().into_iter().eq(floats.iter().copied().map(f16::from_f32)),
                        "{scene:?}"
                    );
                }

                let mut dst = Array::<i8>::scattered(resizer.shape(), rng);
                resizer
                    .run_with(&frame, &mut dst.view_mut(), Quantize::new(normalize, 0.015, -14))
                    .unwrap();
                assert!(dst.into_values() == codes, "{scene:?}");
            });
        });
    }
    on_scenes!(check, 160);
}

#[test]
fn every_byte_converts_as_in_torchvision() {
    let bytes = Vec::from_iter(0..=255u8);
    let frame = Frame::new(View::new(&bytes, [2, 128]).unwrap()).unwrap();
    let expected = Vec::from_iter(bytes.iter().map(|&x| f32::from(x) / 255.0));
    with_resizer(Resize::none(), frame.format(), |resizer| {
        let mut floats = vec![0f32; 256];
        resizer.run_with(&frame, &mut floats, Normalize::UNIT).unwrap();
        assert_eq!(floats, expected);

        let mut codes = vec![0u8; 256];
        resizer
            .run_with(&frame, &mut codes, Quantize::unsigned(Normalize::UNIT, 1.0 / 510.0, 10))
            .unwrap();
        assert_eq!(
            codes,
            Vec::from_iter(bytes.iter().map(|x| x.saturating_mul(2).saturating_add(10)))
        );

        #[cfg(feature = "half")]
        {
            let (mut halves, mut brains) = (vec![f16::ZERO; 256], vec![bf16::ZERO; 256]);
            resizer.run_with(&frame, &mut halves, Normalize::UNIT).unwrap();
            for len in [7, 259, 600] {
                let (long, mut halves) =
                    (Vec::from_iter((0..len).map(|at| (at % 251) as u8)), vec![f16::ZERO; len]);
                let frame = Frame::new(View::new(&long, [1, len]).unwrap()).unwrap();
                with_resizer(Resize::none(), frame.format(), |resizer| {
                    resizer.run_with(&frame, &mut halves, Normalize::UNIT)
                })
                .unwrap();
                assert!(
                    halves
                        .iter()
                        .zip(long)
                        .all(|(&half, byte)| half == f16::from_f32(expected[usize::from(byte)]))
                );
            }
            resizer.run_with(&frame, &mut brains, Normalize::UNIT).unwrap();
            assert_eq!(halves, Vec::from_iter(expected.iter().copied().map(f16::from_f32)));
            assert_eq!(brains, Vec::from_iter(expected.iter().copied().map(bf16::from_f32)));
        }
    });
}

#[test]
fn planes_of_a_batch_are_a_destination() {
    let frame = Frame::new(View::new(&[1u8, 2, 3, 4, 5, 6], [1, 2, 3]).unwrap()).unwrap();
    let mut batch = [0; 12];
    let mut slot = image::chw(&mut batch[6..], [3, 1, 2]).unwrap();
    with_resizer(Resize::none(), frame.format(), |resizer| resizer.run(&frame, &mut slot)).unwrap();
    assert_eq!(batch, [0, 0, 0, 0, 0, 0, 1, 4, 2, 5, 3, 6]);
}

#[test]
fn bars_have_every_level_in_every_type() {
    fn check<T: Level>(level: u8, expected: T) {
        let black = [T::zeroed(); 2];
        let frame = Frame::with_alpha(View::new(&black, [1, 1, 2]).unwrap()).unwrap();
        assert_eq!(run(Resize::letterbox([1, 2], level), &frame)[2..], [expected, T::of(T::WHITE)]);
    }
    for level in 0..=255 {
        check(level, level);
        check(level, u16::from(level) * 257);
        check(level, f32::from(level) / 255.0);
    }
}
