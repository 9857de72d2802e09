//! The resampled values.

use stridekit::View;
use stridekit::image::{Channels, Colour, Filter, Format, Frame, Orientation, Resize};

use crate::checks::{comes_in_any_strips, is_near_the_exact_result};
use crate::common::scale::{sample, scaled};
use crate::common::{Rng, on_every_isa};
use crate::oracle::{COLOURS, FILTERS, Image, from_yuv};
use crate::scene::{Encoding, Level, Scene, Size, on_scenes, run};

#[test]
fn every_scene_is_near_the_exact_result_on_every_instruction_set() {
    on_scenes!(is_near_the_exact_result, 600);
}

/// The kernels that go both ways at once need rows that random scenes seldom have.
#[test]
fn every_encoding_halves_and_thins_from_odd_and_even_corners() {
    let colour = Colour::BT709_FULL;
    let cameras = [
        Encoding::Nv12(colour),
        Encoding::Nv21(colour),
        Encoding::I420(colour),
        Encoding::Yuyv(colour),
        Encoding::Rgb565 { big_endian: true },
    ];
    let encodings =
        (1..=4).map(|channels| Encoding::Pixels { channels, alpha: false }).chain(cameras);
    for (encoding, corner) in sample(
        encodings
            .flat_map(|encoding| [[0, 0], [0, 1], [1, 0], [1, 1]].map(|corner| (encoding, corner))),
        2,
    ) {
        for (width, filter, antialias) in [
            (70, Filter::Box, true),
            (70, Filter::Bilinear, false),
            (380, Filter::Bilinear, false),
            (380, Filter::Nearest, false),
        ] {
            let scene = Scene {
                seed: 0,
                encoding,
                stored: [7, width + 2],
                orientation: Orientation::Upright,
                part: [corner[0]..corner[0] + 6, corner[1]..corner[1] + width],
                size: Size::To([3, 35]),
                crop: None,
                filter,
                antialias,
                channels: Channels::Same,
            };
            is_near_the_exact_result::<u8>(&scene);
            comes_in_any_strips::<u8>(&scene);
        }
    }
}

/// A row, and the same as a column, which must agree.
fn line<T: Level>(values: &[T], len: usize, filter: Filter) -> Vec<T> {
    let [row, column] =
        [[1, values.len(), 1, len], [values.len(), 1, len, 1]].map(|[h, w, rows, columns]| {
            run(
                Resize::to([rows, columns]).filter(filter),
                &Frame::new(View::new(values, [h, w]).unwrap()).unwrap(),
            )
        });
    assert_eq!(row, column);
    row
}

#[test]
fn pixel_centres_lie_at_half_integers() {
    on_every_isa(|_| {
        assert_eq!(line(&[0u8, 40, 200], 6, Filter::Bilinear), [0, 10, 30, 80, 160, 200]);
        assert_eq!(line(&[240u8, 0, 0, 0].repeat(3), 3, Filter::Bilinear), [69, 60, 43]);
        assert_eq!(line(&[10u8, 20, 30, 40, 50, 60, 70], 3, Filter::Nearest), [20, 40, 60]);
        assert_eq!(line(&[0u8, 1, 2, 3], 6, Filter::Nearest), [0, 1, 1, 2, 3, 3]);
        assert_eq!(
            line(&[0u8, 0, 255, 255], 8, Filter::Bicubic),
            [0, 0, 0, 52, 203, 255, 255, 255]
        );
    });
}

const RATIOS: [[usize; 2]; 8] =
    [[7, 3], [2, 9], [3001, 7], [7, 3001], [65535, 1], [1, 65535], [65535, 250], [1021, 1020]];

#[test]
fn a_constant_stays_constant() {
    fn check<T: Level>(values: [T; 2]) {
        for ([from, to], filter) in sample(RATIOS, 2)
            .take(scaled(8, 1))
            .flat_map(|ratio| FILTERS.map(|filter| (ratio, filter)))
        {
            for value in values {
                let [from, to] = scaled([from, to], [301, 7]);
                assert!(
                    line(&vec![value; from], to, filter).iter().all(|&x| x == value),
                    "{value:?}, {from} to {to}, {filter:?}"
                );
            }
        }
    }
    check([255u8, 77]);
    check([65535u16, 1]);
    check([f32::MAX, -1013.3]);
}

#[test]
#[cfg_attr(miri, ignore = "long lines")]
fn long_windows_keep_their_accuracy() {
    fn check<T: Level>(slack: f64) {
        for (from, to, period) in [(3001, 7, 2), (65535, 1, 4), (65535, 3, 7), (20000, 333, 3)] {
            let stripes =
                Image::new([1, from, 1], |[_, x, _]| if x % period == 0 { T::WHITE } else { 0.0 });
            let values = Vec::from_iter(stripes.values.iter().map(|&x| T::of(x)));
            for filter in FILTERS {
                let exact = stripes.resize([1, to], filter, true, |x| x).values;
                for (actual, exact) in line(&values, to, filter).into_iter().zip(exact) {
                    assert!(
                        (actual.into() - exact).abs() <= slack,
                        "{actual:?}, not {exact}: {from} to {to}, {filter:?}"
                    );
                }
            }
        }
    }
    check::<u8>(1.0);
    check::<u16>(1.0);
    check::<f32>(1e-5);
}

#[test]
fn yuv_follows_its_standard() {
    let convert = |colour, pixels: &[[u8; 3]]| {
        let bytes = Vec::from_iter(pixels.iter().flat_map(|&[y, u, v]| [y, u, y, v]));
        run(
            Resize::none(),
            &Frame::from_bytes(&bytes, Format::yuyv([1, 2 * pixels.len()], colour)).unwrap(),
        )
    };
    on_every_isa(|_| {
        for (colour, expected) in
            COLOURS.into_iter().zip([[220, 89, 24], [207, 92, 35], [232, 98, 20]])
        {
            let rgb = convert(colour, &[[120, 80, 190]]);
            assert!((0..3).all(|c| rgb[c].abs_diff(expected[c]) <= 1), "{rgb:?} in {colour:?}");
        }
        assert_eq!(
            convert(Colour::BT709_LIMITED, &[[16, 128, 128], [235, 128, 128]]),
            [[0; 6], [255; 6]].concat()
        );

        let rng = &mut Rng(1);
        let corners = (0..8).map(|bits| [1, 2, 4].map(|bit| if bits & bit == 0 { 0 } else { 255 }));
        let pixels = Vec::from_iter(
            corners.chain((0..scaled(5000, 20)).map(|_| [(); 3].map(|()| rng.bits() as u8))),
        );
        for colour in COLOURS {
            for (rgb, yuv) in convert(colour, &pixels).chunks(6).zip(&pixels) {
                let exact = from_yuv(colour, yuv.map(f64::from));
                assert!(
                    (0..3).all(|c| (f64::from(rgb[c]) - exact[c]).abs() <= 0.6),
                    "{yuv:?} is {rgb:?} in {colour:?}"
                );
            }
        }
    });
}

#[test]
fn odd_sizes_round_their_chroma_up() {
    let format = Format::nv12([3, 3], Colour::BT601_FULL);
    assert_eq!(format.byte_len(), 17);
    let bytes = [[100; 9].as_slice(), &[128, 128, 128, 128, 128, 128, 128, 178]].concat();
    let rgb = run(Resize::none(), &Frame::from_bytes(&bytes, format).unwrap());
    assert_eq!(rgb, [[100; 24].as_slice(), &[170, 64, 100]].concat());

    let odd = Frame::from_bytes(
        &[10, 128, 20, 128, 30, 128, 99, 128],
        Format::yuyv([1, 3], Colour::BT601_FULL),
    );
    assert_eq!(run(Resize::none().channels(Channels::Grey), &odd.unwrap()), [10, 20, 30]);
}

#[test]
fn rgb565_spans_every_level() {
    let frame = Frame::from_bytes(&[0xff, 0xff, 0, 0, 0xf8, 0], Format::rgb565_be([1, 3])).unwrap();
    assert_eq!(run(Resize::none(), &frame), [255, 255, 255, 0, 0, 0, 255, 0, 0]);
}

#[test]
fn alpha_weights_the_colours_only_where_it_is_declared() {
    let pixels = View::new(&[255u8, 0, 0, 255, 0, 255, 0, 0], [1, 2, 4]).unwrap();
    assert_eq!(run(Resize::to([1, 1]), &Frame::with_alpha(pixels).unwrap()), [255, 0, 0, 128]);
    assert_eq!(run(Resize::to([1, 1]), &Frame::new(pixels).unwrap()), [128, 128, 0, 128]);

    // Premultiplied in eight bits, a faint colour would be lost.
    for (faint, expected) in [([200u8, 100, 50, 1], [200, 100, 50, 1]), ([200, 100, 50, 0], [0; 4])]
    {
        let frame =
            Frame::with_alpha(View::strided(&faint, [9, 40, 4], [0, 0, 1], 0).unwrap()).unwrap();
        for filter in [Filter::Box, Filter::Lanczos3] {
            assert_eq!(run(Resize::to([4, 7]).filter(filter), &frame), expected.repeat(28));
        }
    }
}

#[test]
fn an_infinity_reaches_only_its_neighbours() {
    let mut depths = [1f32; 64];
    depths[0] = f32::INFINITY;
    on_every_isa(|_| {
        let resized = line(&depths, 20, Filter::Bilinear);
        assert_eq!((resized[0], &resized[1..]), (f32::INFINITY, &[1.0; 19][..]));
    });
}
