//! Sizes, crops, and the way back to the source.

use stridekit::View;
use stridekit::image::{Colour, Filter, Format, Frame, Orientation, Resize};

use crate::scene::{run, with_resizer};

#[test]
fn sizes_round_as_in_torchvision_and_yolo() {
    let shape = |resize: Resize, size| resize.shape(Format::<u8>::new(size, 3)).unwrap();
    assert_eq!(shape(Resize::shorter(256), [300, 451]), [256, 384, 3]);
    assert_eq!(shape(Resize::shorter(256), [1920, 1080]), [455, 256, 3]);
    assert_eq!(
        Resize::shorter(256).shape(Format::<u8>::new([300, 451], 1).orient(Orientation::Clockwise)),
        Ok([384, 256, 1])
    );

    let ramp = Vec::from_iter(1..=9u8);
    let row = |len: usize| Frame::new(View::new(&ramp[..len], [1, len]).unwrap()).unwrap();
    // The crops would start at 0.5, 1.5 and 2.5. A mirror rounds in the upright image.
    assert_eq!(
        [3, 5, 7].map(|len| run(Resize::none().crop([1, 2]), &row(len))),
        [[1, 2], [3, 4], [3, 4]]
    );
    assert_eq!(run(Resize::none().crop([1, 2]), &row(3).orient(Orientation::Mirror)), [3, 2]);
    assert_eq!(run(Resize::none().crop([1, 5]), &row(2)), [0, 1, 2, 0, 0]);
    assert_eq!(run(Resize::letterbox([4, 2], 114), &row(2)), [114, 114, 1, 2, 114, 114, 114, 114]);

    // 640 × 300 / 451 is 425.7.
    let photo = Frame::new(View::strided(&[1u8], [300, 451], [0, 0], 0).unwrap()).unwrap();
    if !cfg!(miri) {
        let boxed = run(Resize::letterbox([640, 640], 0), &photo);
        let column = Vec::from_iter(boxed.into_iter().step_by(640));
        assert_eq!(column, [vec![0; 107], vec![1; 426], vec![0; 107]].concat());
    }
}

#[test]
fn a_panorama_costs_no_more_than_its_crop() {
    let frame = Frame::new(View::strided(&[9u8], [2, 65535], [0, 0], 0).unwrap()).unwrap();
    let resize = Resize::shorter(65535).crop([8, 8]);
    assert!(resize.scratch_len(frame.format()) < 8192);
    assert_eq!(run(resize, &frame), [9; 64]);
}

#[test]
fn scratch_holds_a_few_rows_at_any_ratio() {
    for format in [Format::new([3024, 4032], 3), Format::nv12([3024, 4032], Colour::BT709_FULL)] {
        for resize in [
            Resize::to([1, 1]),
            Resize::to([224, 224]),
            Resize::to([1512, 2016]),
            Resize::to([6048, 8064]),
        ] {
            let resize = resize.filter(Filter::Lanczos3);
            let row = resize.shape(format).unwrap()[1].max(4032) * 3;
            assert!(resize.scratch_len(format) < 150 * row, "{resize:?}");
        }
    }
}

#[test]
fn a_point_maps_back_to_the_pixel_that_it_shows() {
    let places = Vec::from_iter((0..20u8).flat_map(|y| (0..30).flat_map(move |x| [y, x])));
    let stored = Frame::new(View::new(&places, [20, 30, 2]).unwrap()).unwrap();
    let resizes =
        [Resize::shorter(39).crop([9, 14]), Resize::letterbox([39, 60], 255), Resize::to([13, 5])];
    for (exif, resize) in
        (1..=8).flat_map(|exif| resizes.map(|resize| (exif, resize.filter(Filter::Nearest))))
    {
        let frame =
            stored.orient(Orientation::from_exif(exif).unwrap()).crop(2..15, 5..18).unwrap();
        let (shown, upright) = (run(resize, &frame), run(Resize::none(), &frame));
        with_resizer(resize, frame.format(), |resizer| {
            let width = resizer.shape()[1];
            for (at, pixel) in shown.chunks(2).enumerate() {
                let centre = [at / width, at % width].map(|index| index as f32 + 0.5);
                let [y, x] = resizer.to_upright(centre);
                assert_eq!(
                    pixel[0] == 255,
                    !(0.0..13.0).contains(&x),
                    "a bar, and only a bar, lies outside"
                );
                if pixel[0] != 255 {
                    assert_eq!(pixel, &upright[(y as usize * 13 + x as usize) * 2..][..2]);
                    assert_eq!(pixel, resizer.to_source(centre).map(|at| at as u8));
                }
            }
        });
    }
}
