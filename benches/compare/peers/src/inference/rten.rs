//! rten-vecmath, a row at a time as rten's operators call it. Each call picks the widest vectors.

use std::hint::black_box;
use std::mem::MaybeUninit;

use rten_simd::{SimdOp, SimdUnaryOp};
use rten_vecmath::{
    ApproxGelu, Gelu, Normalize, NormalizeOptions, Silu, Softmax, Sum, SumSquare, SumSquareSub,
};

use super::{EPSILON, Layer, Operands};
use crate::{Contender, time, widest};

pub const NAME: &str = "rten-vecmath";

pub fn layer(layer: Layer, operands: Operands<'_>) -> Contender<'_, f32> {
    Contender::new(NAME, move |dst, calls| {
        time(calls, || run(layer, black_box(&operands), black_box(&mut *dst)))
    })
}

fn run(layer: Layer, operands: &Operands<'_>, dst: &mut [f32]) {
    let (Operands { x, mask, gain, bias, .. }, columns) = (*operands, operands.columns());
    match layer {
        Layer::Softmax => softmax(x, columns, dst),
        Layer::MaskedSoftmax => {
            let select = |x, keep| if keep { x } else { f32::NEG_INFINITY };
            masked_softmax(x, mask, columns, dst, select);
        }
        Layer::BiasedSoftmax => masked_softmax(x, bias, columns, dst, |x, bias| x + bias),
        Layer::LayerNorm => normalise(x, gain, Some(bias), dst, |row| {
            let mean = Sum::new(row).dispatch() / columns as f32;
            (mean, SumSquareSub::new(row, mean).dispatch() / columns as f32)
        }),
        Layer::RmsNorm => normalise(x, gain, None, dst, |row| {
            (0.0, SumSquare::new(row).dispatch() / columns as f32)
        }),
        Layer::Gelu => activate(Gelu {}, x, dst),
        Layer::GeluTanh => activate(ApproxGelu {}, x, dst),
        Layer::Silu => activate(Silu {}, x, dst),
    }
}

/// Straight into the destination, which saves the copy that rten's operator makes of a borrowed input.
pub fn softmax(x: &[f32], columns: usize, dst: &mut [f32]) {
    for (x, y) in x.chunks_exact(columns).zip(dst.chunks_exact_mut(columns)) {
        // SAFETY: the operation writes only floats.
        Softmax::new(x, unsafe { as_uninit(y) }).dispatch();
    }
}

/// Masks a row into the destination, and takes its softmax there while it is in cache.
fn masked_softmax<M: Copy>(
    x: &[f32],
    mask: &[M],
    columns: usize,
    dst: &mut [f32],
    apply: impl Fn(f32, M) -> f32,
) {
    widest(
        x,
        dst,
        #[inline(always)]
        |x, dst| {
            let rows = x.chunks_exact(columns).zip(dst.chunks_exact_mut(columns));
            for ((x, y), mask) in rows.zip(mask.chunks_exact(columns).cycle()) {
                for ((y, &x), &mask) in y.iter_mut().zip(x).zip(mask) {
                    *y = apply(x, mask);
                }
                Softmax::new_mut(y).dispatch();
            }
        },
    );
}

/// `moments` gives a row's centre, and its mean square about that.
fn normalise(
    x: &[f32],
    gain: &[f32],
    bias: Option<&[f32]>,
    dst: &mut [f32],
    moments: impl Fn(&[f32]) -> (f32, f32),
) {
    for (x, y) in x.chunks_exact(gain.len()).zip(dst.chunks_exact_mut(gain.len())) {
        let (centre, variance) = moments(x);
        let options = NormalizeOptions {
            pre_scale_bias: centre,
            scale: 1.0 / (variance + EPSILON).sqrt(),
            element_scale: Some(gain),
            bias: 0.0,
            element_bias: bias,
        };
        // SAFETY: the operation writes only floats.
        Normalize::new(x, unsafe { as_uninit(y) }, options).dispatch();
    }
}

fn activate(function: impl SimdUnaryOp<f32>, x: &[f32], dst: &mut [f32]) {
    // SAFETY: the operation writes only floats.
    function.map(x, unsafe { as_uninit(dst) });
}

/// # Safety
///
/// Nothing uninitialised may be written to the result.
unsafe fn as_uninit(dst: &mut [f32]) -> &mut [MaybeUninit<f32>] {
    // SAFETY: the two types have one layout, and the caller keeps the elements initialised.
    unsafe { &mut *(std::ptr::from_mut(dst) as *mut [MaybeUninit<f32>]) }
}
