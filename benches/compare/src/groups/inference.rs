//! The families of the steps that a neural network takes between its matrix products.

use peers::inference::Layer;
use peers::inference::loops::{Measure, Pairing};

use super::label::joined;
use crate::case::Case;
use crate::family::{Family, Target};
use crate::jobs::inference::layer::{self, Written};
use crate::jobs::inference::{chain, decode};

pub fn families() -> Vec<Family> {
    let nodes = over_rows(Written::AsNode).into_iter().chain(activations());
    vec![
        Family::new("Nodes", Target::MeanAndFloor(1.1, 0.9), nodes),
        Family::new("By hand", Target::Mean(0.8), over_rows(Written::ByHand)),
        Family::new("Decoding", Target::Single(0.9), [decode::sweep(12, 2048)]),
        Family::new("A miss in lengths", Target::Survey, [decode::miss(12, 2048)]),
        Family::new("Chains", Target::MeanAndFloor(1.0, 0.8), chains()),
    ]
}

/// The softmaxes and the normalisations.
fn over_rows(written: Written) -> Vec<Case> {
    let in_cache = [[6554, 10], [333, 197], [64, 1024]];
    let four_mib =
        [[104_858, 10], [16384, 64], [5323, 197], [1024, 1024], [256, 4096], [32, 32000]];
    let vocabulary = [[1, 150_000], [8, 150_000]];
    let softmaxes = in_cache.iter().chain(&four_mib).chain(&vocabulary);
    let mut cases: Vec<_> = softmaxes.map(|shape| case(Layer::Softmax, shape, written)).collect();
    cases.extend([
        case(Layer::MaskedSoftmax, &[2, 12, 512, 512], written),
        case(Layer::MaskedSoftmax, &[12, 128, 128], written),
        case(Layer::BiasedSoftmax, &[2, 12, 512, 512], written),
        case(Layer::MaskedSoftmax, &[4, 150_000], written),
    ]);
    for layer in [Layer::LayerNorm, Layer::RmsNorm] {
        let shapes = [[1, 4096], [64, 768], [512, 768], [2048, 4096], [4096, 128]];
        cases.extend(shapes.map(|shape| case(layer, &shape, written)));
    }
    cases
}

fn activations() -> impl Iterator<Item = Case> {
    let both = |layer| [1 << 14, 1 << 20].map(|len| case(layer, &[len], Written::AsNode));
    [Layer::Gelu, Layer::GeluTanh, Layer::Silu].into_iter().flat_map(both)
}

fn case(layer: Layer, shape: &[usize], written: Written) -> Case {
    let name = match layer {
        Layer::Softmax => "softmax",
        Layer::MaskedSoftmax => "bool-masked softmax",
        Layer::BiasedSoftmax => "add-masked softmax",
        Layer::LayerNorm => "layer norm",
        Layer::RmsNorm => "rms norm",
        Layer::Gelu => "gelu",
        Layer::GeluTanh => "gelu tanh",
        Layer::Silu => "silu",
    };
    let manner = match written {
        Written::AsNode => "node",
        Written::ByHand => "by hand",
    };
    let name = format!("f32 {name} {}, {manner}", joined(shape, "x"));
    layer::case(name, layer, shape.to_vec(), written)
}

fn chains() -> Vec<Case> {
    let mut cases = Vec::from([8, 10, 32, 100].map(|len| chain::bias_relu([65536 / len, len])));
    cases.push(chain::scale_channels(224 * 224));
    for measure in [Measure::Dot, Measure::SquaredDistance] {
        let shapes = [[1, 1 << 16], [1, 1 << 22], [4096, 256]];
        cases.extend(shapes.map(|shape| chain::measure(measure, shape)));
    }
    for pairing in [Pairing::Halves, Pairing::Interleaved] {
        cases.extend([[512, 12, 64], [128, 32, 128]].map(|shape| chain::rotary(pairing, shape)));
    }
    cases
}
