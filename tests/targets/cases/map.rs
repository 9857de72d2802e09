//! Conversions, against index arithmetic.

use core::array::from_fn;

use stridekit::{View, ViewMut, s};

use crate::runner::Outcome;
use crate::support::Aligned;

cases![
    big_endian_pixels_decode_at_odd_addresses,
    channels_normalise_in_one_pass,
    fill_and_update_leave_the_gaps_alone,
    three_operands_zip_and_one_is_updated,
    a_frame_is_mirrored_and_scrolled_in_place,
    lanes_of_reinterpreted_words_are_their_bytes,
];

fn big_endian_pixels_decode_at_odd_addresses() -> Outcome {
    let (frame, mut decoded) = (Aligned::<512>::noise().0, [0; 6 * 33]);
    View::<[u8; 2], 2>::from_bytes(&frame, [6, 33], [67, 2], 1)?
        .flip(1)?
        .map_into(&mut decoded, |&pixel| u16::from_be_bytes(pixel))?;
    for (i, &pixel) in decoded.iter().enumerate() {
        let at = 1 + i / 33 * 67 + (32 - i % 33) * 2;
        assert_eq!(pixel, u16::from(frame[at]) << 8 | u16::from(frame[at + 1]));
    }
    Ok(())
}

fn channels_normalise_in_one_pass() -> Outcome {
    let (pixels, scales) = (Aligned::<{ 70 * 3 }>::noise().0, [0.1f32, 0.7, -1.3]);
    let mut planes = [0f32; 3 * 70];
    View::new(&pixels, [70, 3])?.permute([1, 0])?.zip_into(
        &View::new(&scales, [3, 1])?,
        &mut ViewMut::new(&mut planes, [3, 70])?,
        |&x, scale| f32::from(x) * scale,
    )?;
    assert!(planes == from_fn(|i| f32::from(pixels[i % 70 * 3 + i / 70]) * scales[i / 70]));
    Ok(())
}

fn fill_and_update_leave_the_gaps_alone() -> Outcome {
    let mut data = [0u16; 4 * 41];
    ViewMut::new(&mut data, [4, 41])?.slice(s![1.., 1..40])?.fill(7);
    ViewMut::new(&mut data, [4, 41])?.slice(s![..;-1, ..;2])?.map_in_place(|x| *x += 1);
    for (i, &value) in data.iter().enumerate() {
        let (y, x) = (i / 41, i % 41);
        assert_eq!(value, 7 * u16::from(y >= 1 && (1..40).contains(&x)) + u16::from(x % 2 == 0));
    }
    Ok(())
}

fn three_operands_zip_and_one_is_updated() -> Outcome {
    let (bytes, mut out) = (Aligned::<600>::noise().0, [0i16; 600]);
    let (scales, offsets) = ([1i16, -2, 3], [10i16, 20, 30]);
    let (planes, mut pixels) =
        (View::new(&bytes, [3, 200])?.transpose(), ViewMut::new(&mut out, [200, 3])?);
    planes.zip3_into(
        &View::new(&scales, [3])?,
        &View::new(&offsets, [3])?,
        &mut pixels,
        |&x, a, b| i16::from(x) * a + b,
    )?;
    pixels.zip_in_place(&planes, |sum, &x| *sum += i16::from(x))?;
    assert!(
        (0..600).all(|i| out[i]
            == i16::from(bytes[i % 3 * 200 + i / 3]) * (scales[i % 3] + 1) + offsets[i % 3])
    );
    Ok(())
}

fn a_frame_is_mirrored_and_scrolled_in_place() -> Outcome {
    let old = Aligned::<{ 6 * 61 * 3 }>::noise().0;
    let mut new = old;
    let mut frame = ViewMut::new(&mut new, [6, 61, 3])?;
    frame.flip_in_place(1)?;
    frame.copy_within(s![..-1, .., ..], [1, 0, 0])?;
    let origin = |i: usize| (i / 183).saturating_sub(1) * 183 + (60 - i % 183 / 3) * 3 + i % 3;
    assert!((0..new.len()).all(|i| new[i] == old[origin(i)]));
    Ok(())
}

fn lanes_of_reinterpreted_words_are_their_bytes() -> Outcome {
    let words = [0x0102_0304u32, 0x0506_0708, 0x090a_0b0c];
    let bytes = View::new(&words, [3, 1])?.reinterpret::<u8>()?;
    assert!(bytes.lanes(1)?.zip(words).all(|(lane, word)| lane.iter().eq(&word.to_ne_bytes())));
    assert!(bytes.axis_iter(1)?.nth(3) == bytes.lanes(0)?.last());
    Ok(())
}
