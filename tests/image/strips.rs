//! A frame in strips gives the bits of the whole.

use stridekit::image::{Colour, Format, Frame, Orientation, Resize, Unchanged};
use stridekit::{Error, s};

use crate::checks::comes_in_any_strips;
use crate::common::Buffer;
use crate::scene::{Array, Scene, on_scenes, run, with_resizer};

#[test]
fn strips_of_any_heights_and_strides_fill_the_output_once() {
    on_scenes!(comes_in_any_strips, 600);
}

#[test]
fn a_small_buffer_is_filled_from_its_start() {
    let (format, resize) =
        (Format::yuyv([60, 80], Colour::BT601_LIMITED), Resize::letterbox([24, 24], 114));
    let bytes = Buffer::random(format.byte_len());
    let (mut rows, mut all) = (vec![0; resize.most_rows(format, 4) * 24 * 3], Vec::<u8>::new());
    with_resizer(resize, format, |resizer| {
        for (index, strip) in bytes.chunks(4 * 160).enumerate() {
            let strip = Frame::from_bytes(strip, format.strip(4)).unwrap();
            let written = resizer.push(4 * index, &strip, &mut rows, Unchanged).unwrap();
            assert_eq!(written.start * 72, all.len());
            all.extend(&rows[..written.len() * 72]);
        }
    });
    assert_eq!(all, run(resize, &Frame::from_bytes(&bytes, format).unwrap()));
}

#[test]
fn a_refused_strip_writes_nothing_and_is_still_due() {
    let (format, resize) = (Format::nv12([12, 8], Colour::BT601_FULL), Resize::to([6, 4]));
    let bytes = Buffer::random(format.byte_len());
    let frame = Frame::from_bytes(&bytes, format).unwrap();
    let strip = |rows| frame.crop(rows, 0..8).unwrap();
    with_resizer(resize, format, |resizer| {
        let mut out = Array::of([6, 4, 3], &[7; 72]);
        assert_eq!(resizer.push(0, &strip(0..6), &mut out.view_mut(), Unchanged), Ok(0..2));

        let mut spare = [7; 72];
        let mut refusal = |top, strip: Frame<'_>, len| {
            resizer.push(top, &strip, &mut spare[..len], Unchanged).unwrap_err()
        };
        assert_eq!(
            refusal(8, strip(8..12), 72).to_string(),
            "the strip starts at row 8, and row 6 is due"
        );
        assert!(matches!(
            refusal(0, strip(0..6), 72),
            Error::StripOrder { expected: 6, actual: 0, .. }
        ));
        assert_eq!(
            refusal(6, strip(0..8), 72).to_string(),
            "the strip has 8 rows, and its frame only 6 more"
        );
        assert!(matches!(refusal(6, strip(6..9), 72), Error::SplitChroma { axis: 0, at: 9, .. }));
        assert!(matches!(refusal(6, strip(5..11), 72), Error::SplitChroma { axis: 0, at: 5, .. }));
        assert!(matches!(
            refusal(6, frame.crop(6..12, 0..6).unwrap(), 72),
            Error::FormatMismatch { what: "width", .. }
        ));
        assert!(matches!(
            refusal(6, strip(6..12), 47),
            Error::LengthMismatch { expected: 48, actual: 47, .. }
        ));
        assert_eq!(spare, [7; 72]);

        let mut rest = out.view_mut().slice(s![2.., .., ..]).unwrap();
        assert_eq!(resizer.push(6, &strip(6..12), &mut rest, Unchanged), Ok(2..6));
        assert_eq!(out.into_values(), run(resize, &frame));

        // Both `reset` and a whole frame drop what has come.
        for whole in [false, true] {
            resizer.push(0, &strip(0..4), &mut spare, Unchanged).unwrap();
            if whole {
                resizer.run(&frame, &mut spare).unwrap()
            } else {
                resizer.reset()
            }
            let error = resizer.push(4, &strip(4..8), &mut spare, Unchanged).unwrap_err();
            assert!(matches!(error, Error::StripOrder { expected: 0, .. }));
        }
    });
}

#[test]
fn a_crop_of_a_flipped_frame_is_known_by_its_stored_rows() {
    let bytes = Vec::from_iter(0..24);
    let frame =
        Frame::from_bytes(&bytes, Format::new([6, 4], 1).orient(Orientation::Flip)).unwrap();
    with_resizer(Resize::none(), frame.format(), |resizer| {
        let mut rows = [0; 8];
        let error =
            resizer.push(0, &frame.crop(0..2, 0..4).unwrap(), &mut rows, Unchanged).unwrap_err();
        assert!(matches!(error, Error::StripOrder { expected: 0, actual: 4, .. }));
        assert_eq!(
            resizer.push(0, &frame.crop(4..6, 0..4).unwrap(), &mut rows, Unchanged),
            Ok(4..6)
        );
        assert_eq!(rows, [4, 5, 6, 7, 0, 1, 2, 3]);
    });
}
