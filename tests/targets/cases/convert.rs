//! Casts and quantisation, against `as` and integer arithmetic.

use core::array::from_fn;

use stridekit::requantize::{HalfUp, Scale};
use stridekit::{Element, View};

use crate::runner::Outcome;
use crate::support::noise;

cases![
    floats_truncate_and_saturate,
    integers_saturate,
    integers_wrap_swap_and_become_truths,
    requantising_needs_no_float,
    quantising_rounds_ties_to_even_on_each_axis,
    #[cfg(feature = "half")]
    halves_round_once,
];

const LEN: usize = 70;

fn check<T: Element, U: Element>(values: &[T; LEN], expected: fn(T) -> U) -> Outcome {
    let mut actual = [U::zeroed(); LEN];
    View::new(values, [LEN])?.cast_into(&mut actual)?;
    assert!(values.iter().zip(actual).all(|(&x, actual)| actual == expected(x)));
    Ok(())
}

fn floats_truncate_and_saturate() -> Outcome {
    let edges = [f32::NAN, f32::INFINITY, -0.9, 255.5, 256.0, 2_147_483_648.0, -2_147_483_904.0];
    let any = |i| (noise(i).cast_signed() >> (i % 24)) as f32 / 4.0;
    let values = from_fn(|i| if i % 10 == 0 { edges[i / 10] } else { any(i) });
    check(&values, |x| x as u8)?;
    check(&values, |x| x as i32)
}

fn integers_saturate() -> Outcome {
    let values = from_fn(|i| noise(i).cast_signed() >> (i % 32));
    check(&values, |x| u8::try_from(x).unwrap_or(if x < 0 { 0 } else { u8::MAX }))
}

fn integers_wrap_swap_and_become_truths() -> Outcome {
    let values: [u32; LEN] = from_fn(|i| noise(i) >> (i % 32) >> 1);
    let (view, mut low, mut swapped, mut truths) =
        (View::new(&values, [LEN])?, [0; LEN], [0; LEN], [false; LEN]);
    view.wrapping_cast_into(&mut low)?;
    view.swap_bytes_into(&mut swapped)?;
    view.cast_into(&mut truths)?;
    assert!(low == values.map(|x| x as i8) && swapped == values.map(u32::swap_bytes));
    assert!(truths == values.map(|x| x != 0));
    Ok(())
}

fn requantising_needs_no_float() -> Outcome {
    let (values, mut codes): ([i32; LEN], _) =
        (from_fn(|i| noise(i).cast_signed() >> 12), [0i16; LEN]);
    // Three thirty-seconds.
    View::new(&values, [LEN])?.requantize_into(
        &mut codes,
        5,
        Scale::new(3 << 29, -3)?,
        -9,
        HalfUp,
    )?;
    assert!(codes == values.map(|x| ((((x - 5) * 3 + 16) >> 5) - 9).clamp(-32768, 32767) as i16));
    Ok(())
}

fn quantising_rounds_ties_to_even_on_each_axis() -> Outcome {
    let quarters = |i| noise(i).cast_signed() >> 21;
    let values: [f32; 2 * LEN] = from_fn(|i| quarters(i) as f32 / 4.0);
    let (scales, zero_points) = ([0.5, 3.0], [-7i8, 100]);
    let (mut codes, mut back) = ([0; 2 * LEN], [0.0; 2 * LEN]);
    for (axis, shape) in [(0, [2, LEN]), (1, [LEN, 2])] {
        View::new(&values, shape)?.quantize_axis_into(&mut codes, axis, &scales, &zero_points)?;
        View::new(&codes, shape)?.dequantize_axis_into(&mut back, axis, &scales, &zero_points)?;
        for i in 0..2 * LEN {
            let channel = if axis == 0 { i / LEN } else { i % 2 };
            let (step, zero) = ([2, 12][channel], i32::from(zero_points[channel]));
            let (floor, rest) = (quarters(i).div_euclid(step), quarters(i).rem_euclid(step));
            let code = (floor + i32::from(2 * rest + (floor & 1) > step) + zero).clamp(-128, 127);
            assert_eq!(i32::from(codes[i]), code);
            assert!(back[i] == ((code - zero) * step) as f32 / 4.0);
        }
    }
    Ok(())
}

#[cfg(feature = "half")]
fn halves_round_once() -> Outcome {
    use stridekit::half::{bf16, f16};

    let singles = from_fn(|i| f32::from_bits(noise(i) & 0x8fff_f000 | 0x3800_0000));
    check(&singles, f16::from_f32_const)?;
    check(&singles, bf16::from_f32_const)?;
    check(&singles.map(f16::from_f32_const), f16::to_f32_const)?;
    // Each lies just above a tie, by less than `f32` can tell.
    check(&[2_049.000_000_001_f64; LEN], |_| f16::from_f32_const(2050.0))?;
    check(&[(257u64 << 54) + 1; LEN], |_| bf16::from_f32_const((258u64 << 54) as f32))
}
