//! Softmaxes, normalisations and activations.

use peers::inference::{EPSILON, Layer, Operands};
use peers::limit;
use stridekit::program::{Graph, Node};
use stridekit::reduce::{Max, Mean, MeanSquares, Sum};

use super::cached::{dense, hit};
use super::{oracle, score, weight};
use crate::case::Case;
use crate::data::Buffer;
use crate::race::Race;

type Value<'g> = Node<'g, f32>;

/// How a softmax or a normalisation is recorded.
#[derive(Clone, Copy)]
pub enum Written {
    AsNode,
    /// From arithmetic and reductions.
    ByHand,
}

impl Written {
    fn softmax(self, x: Value<'_>, axis: usize) -> Value<'_> {
        match self {
            Self::AsNode => x.softmax(axis),
            Self::ByHand => {
                let e = (x - x.reduce_axes_keepdims(Max, &[axis])).exp();
                e / e.reduce_axes_keepdims(Sum, &[axis])
            }
        }
    }

    fn layer_norm(self, x: Value<'_>, axis: usize) -> Value<'_> {
        match self {
            Self::AsNode => x.layer_norm(axis, EPSILON),
            Self::ByHand => self.rms_norm(x - x.reduce_axes_keepdims(Mean, &[axis]), axis),
        }
    }

    fn rms_norm(self, x: Value<'_>, axis: usize) -> Value<'_> {
        match self {
            Self::AsNode => x.rms_norm(axis, EPSILON),
            Self::ByHand => x / (x.reduce_axes_keepdims(MeanSquares, &[axis]) + EPSILON).sqrt(),
        }
    }

    fn record(self, layer: Layer, axis: usize, g: &Graph<f32>) -> Value<'_> {
        let x = g.input(0);
        match layer {
            Layer::Softmax => self.softmax(x, axis),
            Layer::MaskedSoftmax => self.softmax(g.input(1).select(x, f32::NEG_INFINITY), axis),
            Layer::BiasedSoftmax => self.softmax(x + g.input(1), axis),
            Layer::LayerNorm => self.layer_norm(x, axis) * g.input(1) + g.input(2),
            Layer::RmsNorm => self.rms_norm(x, axis) * g.input(1),
            Layer::Gelu => x.gelu(),
            Layer::GeluTanh => x.gelu_tanh(),
            Layer::Silu => x.silu(),
        }
    }
}

/// What a layer takes beside `x`. The rest is empty.
#[derive(Default)]
struct Parameters {
    shape: Vec<usize>,
    mask: Vec<bool>,
    gain: Vec<f32>,
    bias: Vec<f32>,
}

impl Parameters {
    fn new(layer: Layer, shape: &[usize]) -> Self {
        let columns = shape[shape.len() - 1];
        // The lengths seed the values, so they differ.
        let weights = |extra| Buffer::random(columns + extra, 0, weight)[..columns].to_vec();
        let none = Self { shape: vec![columns], ..Self::default() };
        match layer {
            Layer::MaskedSoftmax => Self::mask(shape),
            Layer::BiasedSoftmax => {
                let Self { shape, mask, .. } = Self::mask(shape);
                let bias = mask.iter().map(|&keep| if keep { 0.0 } else { f32::NEG_INFINITY });
                Self { shape, bias: bias.collect(), ..none }
            }
            Layer::LayerNorm => Self { gain: weights(1), bias: weights(2), ..none },
            Layer::RmsNorm => Self { gain: weights(1), ..none },
            Layer::Softmax | Layer::Gelu | Layer::GeluTanh | Layer::Silu => none,
        }
    }

    /// Causal for the square scores of attention. Otherwise it hides a quarter of the columns.
    fn mask(shape: &[usize]) -> Self {
        let n = shape[shape.len() - 1];
        let (shape, mask) = if shape.ends_with(&[n, n]) {
            (vec![n, n], (0..n * n).map(|at| at % n <= at / n).collect())
        } else {
            (vec![n], Buffer::random(n, 0, |bits| bits % 4 != 0).to_vec())
        };
        Self { shape, mask, ..Self::default() }
    }
}

pub fn case(name: String, layer: Layer, shape: Vec<usize>, written: Written) -> Case {
    Case::new(name, move |options| {
        let x = &Buffer::random(shape.iter().product(), 0, score)[..];
        let Parameters { shape: inner_shape, mask, gain, bias } = &Parameters::new(layer, &shape);
        let operands = Operands { x, shape: &shape, inner_shape, mask, gain, bias };

        let mut inputs = vec![dense!(x, shape)];
        if !mask.is_empty() {
            inputs.push(dense!(mask, inner_shape));
        }
        let floats = [gain, bias].into_iter().filter(|data| !data.is_empty());
        inputs.extend(floats.map(|data| dense!(data, inner_shape)));

        let axis = shape.len() - 1;
        let race = Race {
            ours: hit(&inputs, move |g| written.record(layer, axis, g)),
            limits: vec![limit::memcpy(2 * size_of_val(x))],
            expected: oracle::layer(layer, operands),
            dst_shift: 0,
        };
        let agree = match layer {
            Layer::Softmax | Layer::MaskedSoftmax | Layer::BiasedSoftmax => oracle::has_four_digits,
            _ => oracle::is_near,
        };
        race.run_roughly(agree, || peers::inference::all(layer, operands), options)
    })
}
