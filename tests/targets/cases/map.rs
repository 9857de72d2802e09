//! Conversions, against index arithmetic.

use core::array::from_fn;

use stridekit::{View, ViewMut, s};

use crate::runner::Outcome;
use crate::support::Aligned;

cases![
    big_endian_pixels_decode_at_odd_addresses,
    channels_normalise_in_one_pass,
    fill_and_update_leave_the_gaps_alone,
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
