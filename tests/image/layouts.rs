//! Strides, orientations and threads change nothing.

use stridekit::View;
use stridekit::image::{Colour, Filter, Format, Frame, Orientation, Resize};
use stridekit::simd::Isa;

use crate::checks::takes_any_strides;
use crate::common::scale::scaled;
use crate::common::{Buffer, isa_turn, on_every_isa};
use crate::scene::{Array, Encoding, Level, Scene, assert_alike, on_scenes, run};

#[test]
fn one_resizer_takes_any_strides_on_both_sides() {
    on_scenes!(takes_any_strides, 600);
}

#[test]
fn an_oriented_crop_gives_what_its_upright_copy_does() {
    fn check<T: Level>(scene: &Scene) {
        if matches!(scene.encoding, Encoding::Pixels { .. }) {
            let planes = scene.planes::<T>();
            let frame = scene.frame(&planes);
            let ([height, width], channels) = (frame.format().size(), frame.format().channels());
            let upright = [Array::of([height, width, channels], &run(Resize::none(), &frame))];
            assert_alike(
                &scene.run(&planes),
                &run(scene.resize(), &scene.stored_frame(&upright)),
                false,
                scene,
            );
        }
    }
    on_scenes!(check, 300);
}

#[test]
fn orientations_and_crops_compose() {
    let values = Vec::from_iter(0..35u8);
    let frame = Frame::new(View::new(&values, [5, 7]).unwrap()).unwrap();
    let all = (1..=8).map(|exif| Orientation::from_exif(exif).unwrap());
    for (first, second) in
        all.clone().flat_map(|first| all.clone().map(move |second| (first, second)))
    {
        let once = frame.orient(first).crop(1..5, 0..3).unwrap();
        let copy = run(Resize::none(), &once);
        let copy = Frame::new(View::new(&copy, [4, 3]).unwrap()).unwrap();
        let [a, b] = [once, copy]
            .map(|frame| run(Resize::none(), &frame.orient(second).crop(0..2, 1..3).unwrap()));
        assert_eq!(a, b, "{first:?}, then {second:?}");
    }
}

#[test]
fn raw_bytes_lie_plane_after_plane() {
    let (bytes, colour, resize) = (Buffer::random(200), Colour::BT709_FULL, Resize::to([4, 4]));
    let plane = |shape, pitch, offset| View::strided(&bytes, shape, [pitch, 1], offset).unwrap();
    let same = |raw: Result<Frame<'_>, _>, viewed: Result<Frame<'_>, _>| {
        assert_eq!(run(resize, &raw.unwrap()), run(resize, &viewed.unwrap()))
    };
    same(
        Frame::from_bytes(&bytes[..59], Format::i420([5, 7], colour)),
        Frame::i420(plane([5, 7], 7, 0), plane([3, 4], 4, 35), plane([3, 4], 4, 47), colour),
    );
    same(
        Frame::from_padded_bytes(&bytes[..106], Format::i420([5, 7], colour), 13),
        Frame::i420(plane([5, 7], 13, 0), plane([3, 4], 7, 65), plane([3, 4], 7, 86), colour),
    );
    same(
        Frame::from_padded_bytes(&bytes[..120], Format::nv21([5, 7], colour), 16),
        Frame::nv21(plane([5, 7], 16, 0), plane([3, 8], 16, 80), colour),
    );
    same(
        Frame::from_padded_bytes(&bytes, Format::uyvy([5, 6], colour), 15),
        Frame::uyvy(View::strided(&bytes, [5, 6, 2], [15, 2, 1], 0).unwrap(), colour),
    );
    same(
        Frame::from_padded_bytes(&bytes, Format::rgb565_le([5, 7]), 15),
        Frame::rgb565_le(plane([5, 14], 15, 0)),
    );
}

#[test]
fn wide_frames_give_the_same_on_every_instruction_set() {
    let bytes = Buffer::random(scaled(70 * 5000, 4 * 600));
    let [height, width] = scaled([70, 1250], [4, 150]);
    for (channels, size) in [
        (1, [35, 625]),
        (2, [35, 625]),
        (3, [35, 625]),
        (4, [35, 625]),
        (3, [3, 5]),
        (4, [90, 1400]),
    ] {
        let frame = Frame::new(
            View::new(&bytes[..height * width * channels], [height, width, channels]).unwrap(),
        )
        .unwrap();
        for filter in [Filter::Box, Filter::Lanczos3] {
            let (resize, mut first) = (Resize::to(scaled(size, [2, 75])).filter(filter), None);
            on_every_isa(|isa| {
                let actual = run(resize, &frame);
                assert!(
                    actual == *first.get_or_insert_with(|| actual.clone()),
                    "{isa}, {channels} channels, {resize:?}"
                );
            });
        }
    }
}

#[test]
#[cfg(all(feature = "rayon", not(target_family = "wasm")))]
#[cfg_attr(miri, ignore = "frames of megabytes")]
fn threads_give_the_same_bits() {
    use stridekit::image::Normalize;

    use crate::scene::with_resizer;

    let (bytes, pool) =
        (Buffer::random(3 << 20), rayon::ThreadPoolBuilder::new().num_threads(5).build().unwrap());
    let words =
        View::<u16, 3>::new(stridekit::bytemuck::cast_slice(&bytes), [512, 1024, 3]).unwrap();
    let (turned, resize) =
        (Frame::new(words.rotate90(1, [0, 1]).unwrap()).unwrap(), Resize::to([70, 50]));
    let mut shared = vec![0; 70 * 50 * 3];
    with_resizer(resize, turned.format(), |resizer| {
        pool.install(|| resizer.par_run(&turned, &mut shared))
    })
    .unwrap();
    assert!(shared == run(resize, &turned));

    let formats = [
        Format::new([901, 1003], 3),
        Format::nv12([1001, 1203], Colour::BT601_FULL),
        Format::rgb565_le([999, 999]),
    ];
    let resizes = [
        Resize::to([3, 50]),
        Resize::letterbox([301, 200], 114).filter(Filter::Bicubic),
        Resize::to([1100, 60]),
        Resize::none().crop([700, 33]),
    ];
    for (format, orientation) in formats
        .into_iter()
        .flat_map(|format| [Orientation::Flip, Orientation::Clockwise].map(|turn| (format, turn)))
    {
        let frame =
            Frame::from_bytes(&bytes[..format.byte_len()], format.orient(orientation)).unwrap();
        for resize in resizes {
            with_resizer(resize, frame.format(), |resizer| {
                let [mut serial, mut shared] =
                    [0.5, 0.25].map(|fill| vec![fill as f32; resizer.shape().iter().product()]);
                resizer.run_with(&frame, &mut serial, Normalize::IMAGENET).unwrap();
                pool.install(|| resizer.par_run_with(&frame, &mut shared, Normalize::IMAGENET))
                    .unwrap();
                let mut levels = vec![0; serial.len()];
                pool.install(|| resizer.par_run(&frame, &mut levels)).unwrap();
                assert!(serial == shared && levels == run(resize, &frame), "{frame:?}, {resize:?}");
            });
        }
    }
}

/// The other tests take AVX-512 where there is one. This one shows whether there was.
#[test]
#[ignore = "needs a CPU with AVX-512; .ci/steps/images runs it on one"]
fn avx512_gives_the_bits_of_avx2() {
    let _turn = isa_turn();
    for scene in (1000..1500).map(Scene::random::<u8>) {
        let planes = scene.planes::<u8>();
        let [narrow, wide] = [Isa::Avx2, Isa::Avx512].map(|isa| {
            assert!(isa.force(), "this CPU lacks {isa}");
            scene.run(&planes)
        });
        assert_alike(&wide, &narrow, true, &scene);
    }
}
