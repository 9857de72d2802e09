//! Resized images hash to one value on every target and instruction set, whole or in strips.

use core::array::from_fn;

use stridekit::image::{
    Channels, Colour, Filter, Format, Frame, Normalize, Orientation, Quantize, Resize, Sample,
    Unchanged,
};
use stridekit::{Element, Error, View};

use crate::runner::Outcome;
use crate::support::{Fnv, expect, noise};

cases![
    #[cfg_attr(miri, ignore = "too large")]
    bytes_have_the_same_bits,
    #[cfg_attr(miri, ignore = "too large")]
    wide_samples_have_the_same_bits,
    #[cfg_attr(miri, ignore = "too large")]
    a_camera_fits_a_microcontroller,
];

const FILTERS: [Filter; 5] =
    [Filter::Nearest, Filter::Box, Filter::Bilinear, Filter::Bicubic, Filter::Lanczos3];
const SCRATCH: usize = if cfg!(target_os = "none") { 6500 } else { 40_000 };

/// Hashes the samples and their normalised values, for each filter.
#[inline(never)]
fn digest<T: Sample + Element>(
    hash: &mut Fnv,
    frame: Frame<'_, T>,
    resize: Resize,
) -> Result<(), Error> {
    let (mut scratch, mut samples, mut floats) = ([0; SCRATCH], [T::zeroed(); 216], [0f32; 216]);
    for (filter, antialias) in
        FILTERS.map(|filter| (filter, true)).into_iter().chain([(Filter::Bilinear, false)])
    {
        let mut resizer =
            resize.filter(filter).antialias(antialias).prepare(frame.format(), &mut scratch)?;
        let len = resizer.shape().iter().product();
        resizer.run(&frame, &mut samples[..len])?;
        resizer.run_with(&frame, &mut floats[..len], Normalize { mean: [0.45], std: [0.23] })?;
        hash.add(&samples[..len]);
        hash.add(&floats[..len]);
    }
    Ok(())
}

fn bytes_have_the_same_bits() -> Outcome {
    static BYTES: [u8; 1800] = {
        let (mut bytes, mut at) = ([0; 1800], 0);
        while at < bytes.len() {
            bytes[at] = noise(at) as u8;
            at += 1;
        }
        bytes
    };
    let (bytes, colour) = (&BYTES, Colour::BT709_LIMITED);
    let (mut hash, turn) = (Fnv::new(), Orientation::Clockwise);
    for (format, resize) in [
        (Format::new([4, 72], 3), Resize::to([2, 36])),
        (Format::new([5, 300], 1), Resize::to([3, 35])),
        (Format::new([23, 19], 4).orient(turn), Resize::letterbox([7, 7], 114)),
        (Format::new([3, 5], 2), Resize::to([5, 21])),
        (Format::with_alpha([11, 13], 4), Resize::to([4, 9])),
        (Format::nv12([9, 77], colour), Resize::to([2, 35])),
        (Format::nv21([2, 36], colour), Resize::none().channels(Channels::Bgr)),
        (
            Format::i420([21, 31], colour).orient(turn).crop(3..30, 1..20)?,
            Resize::shorter(9).crop([8, 8]),
        ),
        (Format::uyvy([7, 41], colour), Resize::to([3, 50]).channels(Channels::Grey)),
        (Format::rgb565_le([9, 40]), Resize::to([2, 11])),
    ] {
        digest(&mut hash, Frame::from_bytes(&bytes[..format.byte_len()], format)?, resize)?;
    }
    expect([hash.0], [0x0CAC_9289])
}

fn wide_samples_have_the_same_bits() -> Outcome {
    let shorts: [u16; 360] = from_fn(|i| noise(i) as u16);
    let (floats, mut hash) = (shorts.map(|x| f32::from(x) / 3e4), Fnv::new());
    for resize in [Resize::to([4, 7]), Resize::to([12, 13]).channels(Channels::Grey)] {
        digest(&mut hash, Frame::new(View::new(&shorts, [10, 12, 3])?)?, resize)?;
        digest(&mut hash, Frame::with_alpha(View::new(&floats, [10, 9, 4])?)?, resize)?;
    }
    expect([hash.0], [0x43B9_8164])
}

fn a_camera_fits_a_microcontroller() -> Outcome {
    const CAMERA: Format = Format::yuyv([240, 320], Colour::BT601_LIMITED);
    const RESIZE: Resize = Resize::to([96, 96]);
    static CODES: Quantize<i8, 3> = Quantize::new(Normalize::IMAGENET, 0.018, -14);
    let mut scratch = [0; RESIZE.scratch_len(CAMERA)];
    let mut resizer = RESIZE.prepare(CAMERA, &mut scratch)?;
    let (mut hash, mut rows, mut bytes) =
        (Fnv::new(), [0; RESIZE.most_rows(CAMERA, 2) * 96 * 3], [0; 2 * 640]);
    for top in (0..240).step_by(2) {
        bytes.iter_mut().zip(640 * top..).for_each(|(byte, at)| *byte = noise(at) as u8);
        let written =
            resizer.push(top, &Frame::from_bytes(&bytes, CAMERA.strip(2))?, &mut rows, &CODES)?;
        hash.add(&rows[..written.len() * 96 * 3]);
    }
    let early =
        resizer.push(2, &Frame::from_bytes(&bytes, CAMERA.strip(2))?, &mut [0; 0], Unchanged);
    assert!(matches!(early, Err(Error::StripOrder { expected: 0, .. })));
    expect([hash.0], [0x61D0_F98B])
}
