//! The right results of the layers, worked out in `f64`, and how near to them a result must be.

use std::f64::consts::{FRAC_2_PI, SQRT_2};

use peers::inference::{EPSILON, Layer, Operands};

/// For shares and sums, which may be tiny and which a peer adds up in `f32`.
pub fn has_four_digits(result: &f32, exact: &f32) -> bool {
    (result - exact).abs() <= 1e-30 + 1e-4 * exact.abs()
}

/// For values of about 1. Near 0, terms cancel, and the peers' GELU has only absolute accuracy.
pub fn is_near(result: &f32, exact: &f32) -> bool {
    (result - exact).abs() <= 1e-5 + 1e-5 * exact.abs()
}

pub fn layer(layer: Layer, operands: Operands<'_>) -> Vec<f32> {
    let (Operands { x, mask, gain, bias, .. }, columns) = (operands, operands.columns());
    let mut results = Vec::with_capacity(x.len());
    for (k, row) in x.chunks(columns).enumerate() {
        let mut row: Vec<f64> = row.iter().map(|&x| x.into()).collect();
        // Where this row's part of an operand of `len` elements starts.
        let start = |len: usize| k * columns % len;
        match layer {
            Layer::Softmax => softmax(&mut row),
            Layer::MaskedSoftmax => {
                let hidden = row.iter_mut().zip(&mask[start(mask.len())..]).filter(|pair| !pair.1);
                hidden.for_each(|(x, _)| *x = f64::NEG_INFINITY);
                softmax(&mut row);
            }
            Layer::BiasedSoftmax => {
                add(&mut row, &bias[start(bias.len())..]);
                softmax(&mut row);
            }
            Layer::LayerNorm => {
                let mean = row.iter().sum::<f64>() / columns as f64;
                apply(&mut row, |x| x - mean);
                rms_norm(&mut row, gain);
                add(&mut row, bias);
            }
            Layer::RmsNorm => rms_norm(&mut row, gain),
            Layer::Gelu => apply(&mut row, |x| 0.5 * x * libm::erfc(-x / SQRT_2)),
            Layer::GeluTanh => apply(&mut row, |x| {
                0.5 * x * (1.0 + (FRAC_2_PI.sqrt() * (x + 0.044715 * x.powi(3))).tanh())
            }),
            Layer::Silu => apply(&mut row, |x| x / (1.0 + (-x).exp())),
        }
        results.extend(row.iter().map(|&y| y as f32));
    }
    results
}

/// The scores are small enough for their powers to fit.
fn softmax(row: &mut [f64]) {
    apply(row, f64::exp);
    let sum: f64 = row.iter().sum();
    apply(row, |power| power / sum);
}

fn rms_norm(row: &mut [f64], gain: &[f32]) {
    let mean_square = row.iter().map(|x| x * x).sum::<f64>() / row.len() as f64;
    let root = (mean_square + f64::from(EPSILON)).sqrt();
    row.iter_mut().zip(gain).for_each(|(x, &gain)| *x *= f64::from(gain) / root);
}

fn add(row: &mut [f64], bias: &[f32]) {
    row.iter_mut().zip(bias).for_each(|(x, &bias)| *x += f64::from(bias));
}

fn apply(row: &mut [f64], function: impl Fn(f64) -> f64) {
    row.iter_mut().for_each(|x| *x = function(*x));
}
