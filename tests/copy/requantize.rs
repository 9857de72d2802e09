//! Requantising, against division with a remainder in 128 bits.

use stridekit::requantize::{Accumulator, HalfAway, HalfEven, HalfUp, Rounding, Scale, Twice};
use stridekit::{Error, Quantized, View};

use crate::common::scale::scaled;
use crate::common::{Rng, on_each_isa};

/// A number over a power of two. `up` says where a half goes, from the number and the floor.
fn divided(value: i128, bits: i32, up: fn(i128, i128) -> bool) -> i128 {
    let (floor, twice_rest) = (value.div_euclid(1 << bits), 2 * value.rem_euclid(1 << bits));
    floor + i128::from(twice_rest > 1 << bits || twice_rest == 1 << bits && up(value, floor))
}

/// The two steps as gemmlowp states them: a nudge and a division towards zero, and then a shift.
fn twice(product: i128, shift: i32) -> i128 {
    let product = product << shift.max(0);
    let high = (product + if product >= 0 { 1 << 30 } else { 1 - (1 << 30) }) / (1 << 31);
    divided(high, (-shift).max(0), |value, _| value > 0)
}

fn check<T, Q>(
    rng: &mut Rng,
    rounding: impl Rounding,
    oracle: fn(i128, i32) -> i128,
    narrow: fn(i32) -> T,
    code: fn(i128) -> Q,
) where
    T: Accumulator + Into<i128>,
    Q: Quantized + Into<i128>,
{
    let number = |rng: &mut Rng| match rng.below(8) {
        0 => [i32::MIN, i32::MAX][rng.below(2)],
        _ => rng.bits() as i32 >> rng.below(32),
    };
    // Short multipliers make ties.
    let scale = |rng: &mut Rng| {
        let multiplier = [1 << 30, 3 << 29, i32::MAX, number(rng) & i32::MAX][rng.below(4)];
        Scale::new(multiplier, [rng.below(62) as i32 - 31, -(rng.below(4) as i32)][rng.below(2)])
            .unwrap()
    };
    let (rows, channels) = (scaled(300, 10), 3);
    let values: Vec<T> = (0..rows * channels).map(|_| narrow(number(rng))).collect();
    let scales: Vec<_> = (0..channels).map(|_| scale(rng)).collect();
    let (from, to) = (narrow([0, number(rng)][rng.below(2)]), code(rng.below(200) as i128 - 100));
    let expected = |x: T, scale: Scale| {
        code(
            oracle((x.into() - from.into()) * i128::from(scale.multiplier()), scale.shift())
                + to.into(),
        )
    };
    let (view, mut out) = (View::new(&values, [rows, channels]).unwrap(), vec![to; values.len()]);
    on_each_isa(|isa| {
        view.requantize_into(&mut out, from, scales[0], to, rounding).unwrap();
        assert!(
            values.iter().zip(&out).all(|(&x, &code)| code == expected(x, scales[0])),
            "{isa}: {scales:?}"
        );
        view.requantize_axis_into(&mut out, 1, from, &scales, to, rounding).unwrap();
        assert!(
            (0..out.len()).all(|i| out[i] == expected(values[i], scales[i % channels])),
            "{isa}: {scales:?}"
        );
    });
}

#[test]
fn each_rounding_is_exact_over_the_whole_range() {
    let (rng, whole) = (&mut Rng(1), |x| x);
    let (byte, word) = (|x: i128| x.clamp(-128, 127) as i8, |x: i128| x.clamp(0, 65535) as u16);
    for _ in 0..scaled(150, 2) {
        check(
            rng,
            HalfEven,
            |p, shift| divided(p, 31 - shift, |_, floor| floor % 2 != 0),
            whole,
            byte,
        );
        check(rng, HalfUp, |p, shift| divided(p, 31 - shift, |_, _| true), |x| x as u8, word);
        check(rng, HalfAway, |p, shift| divided(p, 31 - shift, |value, _| value > 0), whole, word);
        check(rng, Twice, twice, whole, byte);
    }
}

#[test]
fn a_factor_becomes_the_nearest_scale() -> Result<(), Error> {
    let parts = |factor| Scale::nearest(factor).map(|scale| (scale.multiplier(), scale.shift()));
    assert_eq!(parts(1.0)?, (1 << 30, 1));
    assert_eq!(parts(0.1)?, (1_717_986_918, -3));
    assert_eq!(parts(1f64.next_down())?, (1 << 30, 1));
    assert_eq!(parts(0.5 + 1.0 / 4_294_967_296.0)?, ((1 << 30) + 1, 0));
    assert_eq!(parts(1.0 / 4_294_967_296.0)?, (1 << 30, -31));
    for tiny in [0.0, -0.0, 1e-10, f64::MIN_POSITIVE / 4.0] {
        assert_eq!(parts(tiny)?, (0, 0));
    }
    Ok(())
}

#[test]
fn bad_scales_are_named() -> Result<(), Error> {
    let message = |scale: Result<Scale, Error>| scale.unwrap_err().to_string();
    assert_eq!(message(Scale::new(-1, 0)), "a scale's multiplier is -1, and must not be negative");
    assert_eq!(message(Scale::new(1, -32)), "a scale's shift is -32, and must be from -31 to 30");
    assert_eq!(message(Scale::nearest(2e9)), "a scale's shift is 31, and must be from -31 to 30");
    assert!(message(Scale::nearest(-1e-300)).starts_with("scale 0 is negative"));
    assert!(message(Scale::nearest(f64::NAN)).starts_with("scale 0 is NaN"));

    let mut out = [9u8; 2];
    let few = View::new(&[1, 2], [2])?.requantize_axis_into(
        &mut out,
        0,
        0,
        &[Scale::nearest(1.0)?],
        0,
        HalfUp,
    );
    assert_eq!(
        (few.unwrap_err().to_string().as_str(), out),
        ("axis 0 needs 2 scales, got 1", [9; 2])
    );
    Ok(())
}
