//! Quantisation, against ONNX's formulas written with the standard library.

use crate::common::geometry::Geometry;
use crate::common::scale::scaled;
use crate::common::{Buffer, GUARD, Rng, TRAILER, assert_same_bytes, on_each_isa};
use stridekit::bytemuck::{bytes_of, pod_read_unaligned};
use stridekit::{Error, Quantized, View};

const SCALES: [f32; 7] = [1.0, 0.5, 3.0, 0.1, 0.007_843_138, 1e-42, f32::MAX];

/// Mostly ties and their neighbours, where a reciprocal or another rounding would show.
fn value(rng: &mut Rng, scale: f32, size: usize) -> f32 {
    let reach = [300, 70_000][size - 1];
    let tie = (rng.below(2 * reach) as f32 - reach as f32 + 0.5) * scale;
    match rng.below(8) {
        0 => f32::from_bits(rng.bits() as u32),
        1 => [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, -0.0][rng.below(4)],
        2 => tie.next_up(),
        3 => tie.next_down(),
        _ => tie,
    }
}

/// Goes there and back, in random layouts. `saturate` is `as`.
fn check<Q: Quantized + Into<f32>>(rng: &mut Rng, per_axis: bool, saturate: fn(f32) -> Q) {
    let (shape, axis) = ([rng.below(4), 1 + rng.below(9), rng.below(80)], rng.below(3));
    let count = if per_axis { shape[axis] } else { 1 };
    let scales: Vec<_> = (0..count).map(|_| SCALES[rng.below(SCALES.len())]).collect();
    let zeros: Vec<Q> = (0..count)
        .map(|_| pod_read_unaligned(&rng.bits().to_le_bytes()[..size_of::<Q>()]))
        .collect();
    let (wide, narrow) =
        (Geometry::scattered(rng, 4, &shape), Geometry::scattered(rng, size_of::<Q>(), &shape));

    let guarded = |geometry: &Geometry| Buffer::filled(geometry.end() + TRAILER, GUARD);
    let (mut values, mut codes, mut back) = (guarded(&wide), guarded(&narrow), guarded(&wide));
    for (i, (at, code_at)) in wide.offsets().into_iter().zip(narrow.offsets()).enumerate() {
        let position = i / shape[axis + 1..].iter().product::<usize>() % count;
        let (scale, zero): (f32, f32) = (scales[position], zeros[position].into());
        let x = value(rng, scale, narrow.size);
        let code = saturate(if x.is_nan() { zero } else { (x / scale).round_ties_even() + zero });
        values[at..][..4].copy_from_slice(bytes_of(&x));
        codes[code_at..][..narrow.size].copy_from_slice(bytes_of(&code));
        back[at..][..4].copy_from_slice(bytes_of(&((code.into() - zero) * scale)));
    }
    on_each_isa(|isa| {
        let (mut actual_codes, mut actual_back) = (guarded(&narrow), guarded(&wide));
        let (from, to) = (wide.view::<f32>(&values), &mut narrow.view_mut::<Q>(&mut actual_codes));
        let (coded, out) = (narrow.view::<Q>(&codes), &mut wide.view_mut::<f32>(&mut actual_back));
        if per_axis {
            from.quantize_axis_into(to, axis, &scales, &zeros).unwrap();
            coded.dequantize_axis_into(out, axis, &scales, &zeros).unwrap();
        } else {
            from.quantize_into(to, scales[0], zeros[0]).unwrap();
            coded.dequantize_into(out, scales[0], zeros[0]).unwrap();
        }
        let context = format!("{isa}, axis {axis}, {scales:?}, {zeros:?}: {wide:?}, {narrow:?}");
        assert_same_bytes(&actual_codes, &codes, format_args!("codes on {context}"));
        assert_same_bytes(&actual_back, &back, format_args!("values on {context}"));
    });
}

#[test]
fn per_tensor_and_per_axis() {
    let mut rng = Rng(1);
    for round in 0..scaled(400, 3) {
        check(&mut rng, round % 2 == 0, |x| x as u8);
        check(&mut rng, round % 2 == 0, |x| x as i8);
        check(&mut rng, round % 2 == 0, |x| x as i16);
        check(&mut rng, false, |x| x as u16);
    }
}

#[test]
fn any_finite_scale_dequantises() -> Result<(), Error> {
    let (codes, mut out) = (View::new(&[3i8; 3], [3])?, [9.0; 3]);
    codes.dequantize_axis_into(&mut out, 0, &[0.5, 0.0, -0.5], &[0; 3])?;
    assert_eq!(out, [1.5, 0.0, -1.5]);

    let codes = View::new(&[1u8, 2, 3], [3])?;
    for scale in [0.0, -0.0, -0.5, -1e-42, f32::MIN] {
        let expected = [-1.0, 0.0, 1.0].map(|steps: f32| (steps * scale).to_bits());
        codes.dequantize_into(&mut out, scale, 2)?;
        assert_eq!(out.map(f32::to_bits), expected);
        out.fill(9.0);
        codes.dequantize_axis_into(&mut out, 0, &[scale; 3], &[2; 3])?;
        assert_eq!(out.map(f32::to_bits), expected);
    }
    Ok(())
}

#[test]
fn bad_parameters_write_nothing() -> Result<(), Error> {
    let (values, codes) = (View::new(&[1f32; 6], [2, 3])?, View::new(&[1u8; 6], [2, 3])?);
    let (mut narrow, mut wide) = ([9u8; 6], [9f32; 6]);
    let (infinity, nan) = (f32::INFINITY, f32::NAN);
    let scales = [0.0, -0.0, -1.0, -infinity, infinity, nan, -nan];
    let faults = ["zero", "zero", "negative", "infinite", "infinite", "NaN", "NaN"];
    for (scale, fault) in scales.into_iter().zip(faults) {
        let whole = values.quantize_into(&mut narrow, scale, 0);
        assert!(
            matches!(whole, Err(Error::InvalidScale { index: 0, bits, .. }) if bits == scale.to_bits())
        );
        assert!(whole.unwrap_err().to_string().starts_with(&format!("scale 0 is {fault},")));
        let by_axis = values.quantize_axis_into(&mut narrow, 0, &[scale, 1.0], &[0; 2]);
        assert_eq!(by_axis, whole);
        if !scale.is_finite() {
            assert_eq!(codes.dequantize_into(&mut wide, scale, 0), whole);
        }
    }
    let mut refusal = |axis, scales: &[f32], zeros: &[u8]| {
        let result = values.quantize_axis_into(&mut narrow, axis, scales, zeros);
        assert_eq!(codes.dequantize_axis_into(&mut wide, axis, scales, zeros), result);
        result.unwrap_err().to_string()
    };
    assert_eq!(refusal(1, &[1.0, 1.0, nan], &[0; 3]), "scale 2 is NaN, and must be finite");
    assert_eq!(refusal(1, &[1.0; 2], &[0; 3]), "axis 1 needs 3 scales, got 2");
    assert_eq!(refusal(0, &[1.0; 2], &[0; 3]), "axis 0 needs 2 zero points, got 3");
    assert_eq!(refusal(2, &[1.0], &[0]), "axis 2 is out of range for rank 2");
    let short = values.quantize_axis_into(&mut narrow[..5], 0, &[1.0; 2], &[0; 2]);
    assert!(matches!(short, Err(Error::LengthMismatch { expected: 6, actual: 5, .. })));
    assert_eq!((narrow, wide), ([9; 6], [9.0; 6]));
    Ok(())
}
