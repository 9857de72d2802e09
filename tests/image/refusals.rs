//! Bad input is an error that names its cause, and nothing is written.

use stridekit::image::{Colour, Convert, Format, Frame, Normalize, Orientation, Quantize, Resize};
use stridekit::{Error, View, ViewMut};

use crate::scene::with_resizer;

const COLOUR: Colour = Colour::BT601_FULL;

fn zeros<const N: usize>(shape: [usize; N]) -> View<'static, u8, N> {
    View::strided(&[0], shape, [0; N], 0).unwrap()
}

#[track_caller]
fn says<T>(result: Result<T, Error>, message: &str) {
    assert_eq!(result.err().map(|error| error.to_string()).as_deref(), Some(message));
}

#[test]
fn sides_are_from_1_to_65535() {
    says(Frame::new(zeros([0, 4])), "the height of the frame is 0, and must be from 1 to 65535");
    says(
        Frame::new(zeros([4, 65536])),
        "the width of the frame is 65536, and must be from 1 to 65535",
    );
    says(
        Frame::nv12(zeros([2, 0]), zeros([1, 0]), COLOUR),
        "the width of the frame is 0, and must be from 1 to 65535",
    );

    let (format, huge) = (Format::<u8>::new([10, 1000], 1), Format::nv12([usize::MAX; 2], COLOUR));
    let prepared = |resize: Resize, format: Format| {
        assert_eq!((resize.scratch_len(format), resize.most_rows(format, 1)), (0, 0));
        resize.prepare(format, &mut []).map(drop)
    };
    says(
        prepared(Resize::to([3, 0]), format),
        "the width of the size asked for is 0, and must be from 1 to 65535",
    );
    says(
        prepared(Resize::shorter(700), format),
        "the width of the output is 70000, and must be from 1 to 65535",
    );
    says(
        prepared(Resize::none().crop([0, 1]), format),
        "the height of the output is 0, and must be from 1 to 65535",
    );
    for resize in
        [Resize::shorter(0), Resize::shorter(usize::MAX), Resize::letterbox([65536, 1], 0)]
    {
        assert!(matches!(prepared(resize, format), Err(Error::InvalidSide { .. })));
    }
    assert!(matches!(prepared(Resize::none(), huge), Err(Error::InvalidSide { .. })));
    assert!(matches!(Frame::from_bytes(&[], huge), Err(Error::InvalidSide { .. })));
}

#[test]
fn planes_must_agree() {
    says(Frame::new(zeros([3, 8, 8])), "a frame has 1 to 4 channels, on its last axis, got 8");
    says(Frame::with_alpha(zeros([8, 8, 3])), "a frame with alpha has 2 or 4 channels, got 3");
    says(Frame::new(zeros([1, 8, 8, 3])), "expected 3 axes, got 4");
    says(
        Frame::nv12(zeros([3, 3]), zeros([1, 2, 2]), COLOUR),
        "axis 0 of plane 1 has length 1, and the luma plane calls for 2",
    );
    says(
        Frame::nv21(zeros([3, 3]), zeros([2, 3]), COLOUR),
        "axis 1 of plane 1 has length 3, and the luma plane calls for 4",
    );
    says(
        Frame::i420(zeros([4, 4]), zeros([2, 2]), zeros([2, 4]), COLOUR),
        "axis 1 of plane 2 has length 4, and the luma plane calls for 2",
    );
    says(
        Frame::yuyv(zeros([2, 3, 2]), COLOUR),
        "an edge at column 3 parts pixels that share chroma, so it must be even",
    );
    says(Frame::rgb565_le(zeros([2, 3, 3])), "a packed pixel has 2 bytes, got 3");
    let mirrored = View::new(&[0; 8], [1, 4, 2]).unwrap().flip(1).unwrap();
    assert!(matches!(Frame::uyvy(mirrored, COLOUR), Err(Error::NeedsCopy { axis: 1, .. })));

    let format = Format::nv12([3, 3], COLOUR);
    says(Frame::from_bytes(&[0; 13], format), "expected 17 elements, got 13");
    says(Frame::from_bytes(&[0; 18], format), "expected 17 elements, got 18");
    says(Frame::from_padded_bytes(&[0; 35], format, 8), "expected 36 elements, got 35");
    says(
        Frame::from_padded_bytes(&[0; 35], format, 2),
        "a pitch of 2 bytes is shorter than a row, which has 3",
    );
    assert!(matches!(
        Frame::from_padded_bytes(&[0; 35], format, usize::MAX),
        Err(Error::LengthMismatch { .. })
    ));
}

#[test]
fn a_crop_lies_within_the_upright_frame() {
    let frame = Frame::new(zeros([4, 6])).unwrap().orient(Orientation::Clockwise);
    says(frame.crop(0..6, 0..5), "index 5 is out of range for axis 1 of length 4");
    says(frame.crop(2..2, 0..4), "the height of the crop is 0, and must be from 1 to 65535");
    let (start, end) = (3, 1);
    says(frame.crop(start..end, 0..4), "the range 3..1 ends before it starts");
}

#[test]
fn short_scratch_is_left_as_it_was() {
    let (format, resize) = (Format::<u16>::new([20, 30], 2), Resize::to([7, 9]));
    let len = resize.scratch_len(format);
    let mut scratch = vec![7; len + 64];
    for start in 0..64 {
        let short = resize.prepare(format, &mut scratch[start..][..len - 1]);
        says(short, &format!("the scratch must have {len} elements, got {}", len - 1));
    }
    assert!(scratch.iter().all(|&byte| byte == 7));
}

#[test]
fn a_run_checks_the_frame_the_destination_and_the_conversion() {
    fn converted<U: Copy + Default + PartialEq>(convert: impl Convert<u8, U>) -> Result<(), Error> {
        let (frame, mut dst) = (Frame::new(zeros([4, 6, 3])).unwrap(), [U::default(); 18]);
        let result = with_resizer(Resize::to([2, 3]), frame.format(), |resizer| {
            resizer.run_with(&frame, &mut dst, convert)
        });
        assert!(dst == [U::default(); 18]);
        result
    }
    let with_std = |std| Normalize { mean: [0.5; 3], std: [1.0, std, 1.0] };
    says(converted::<f32>(with_std(0.0)), "the std of channel 1 is 0, and would be divided by");
    says(converted::<f32>(with_std(-0.0)), "the std of channel 1 is 0, and would be divided by");
    says(
        converted::<f32>(with_std(f32::INFINITY)),
        "the std of channel 1 is infinite, and must be finite",
    );
    says(
        converted::<f32>(Normalize { mean: [f32::NAN], std: [1.0] }),
        "the mean of channel 0 is NaN, and must be finite",
    );
    says(
        converted::<f32>(Normalize { mean: [0.5; 4], std: [1.0; 4] }),
        "axis 2 needs 3 means and deviations, got 4",
    );
    says(
        converted(Quantize::new(with_std(0.0), 1.0, 3)),
        "the std of channel 1 is 0, and would be divided by",
    );
    says(
        converted(Quantize::new(with_std(1.0), 0.0, 3)),
        "scale 0 is zero, and must be positive to quantise by",
    );

    let (frame, mut dst) = (Frame::new(zeros([4, 6, 3])).unwrap(), [7; 19]);
    with_resizer(Resize::to([2, 3]), frame.format(), |resizer| {
        let rgb565 = Frame::rgb565_be(zeros([4, 6, 2])).unwrap();
        let others = [
            Frame::new(zeros([4, 7, 3])),
            Frame::new(zeros([4, 6])),
            frame.crop(0..4, 0..5),
            Ok(frame.orient(Orientation::Flip)),
            Ok(rgb565),
        ];
        for (other, what) in others.into_iter().zip([
            "size",
            "number of channels",
            "crop",
            "orientation",
            "encoding",
        ]) {
            says(
                resizer.run(&other.unwrap(), &mut dst[..18]),
                &format!("the frame's {what} is not the one that the resizer was prepared for"),
            );
        }
        says(resizer.run(&frame, &mut dst), "expected 18 elements, got 19");
        says(
            resizer.run(&frame, &mut ViewMut::new(&mut dst[..18], [3, 2, 3]).unwrap()),
            "axis 0 has length 3, expected 2",
        );
        says(
            resizer.run(&frame, &mut ViewMut::new(&mut dst[..18], [2, 9]).unwrap()),
            "expected 3 axes, got 2",
        );
    });
    assert_eq!(dst, [7; 19]);
}
