//! The steps of a neural network between its matrix products, on `f32`.

pub mod loops;
pub mod pytorch;
pub mod rten;

use crate::Contender;

/// What both normalisations add under the root.
pub const EPSILON: f32 = 1e-5;

/// A softmax or a normalisation works along the last axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layer {
    Softmax,
    /// Of `x` where the mask is true, and of -∞ elsewhere.
    MaskedSoftmax,
    /// Of `x + bias`, where the bias is a mask of 0 and -∞.
    BiasedSoftmax,
    /// With a gain and a bias.
    LayerNorm,
    /// With a gain.
    RmsNorm,
    Gelu,
    GeluTanh,
    Silu,
}

/// The dense inputs of a [`Layer`]. Those that it does not take are empty.
#[derive(Clone, Copy, Default)]
pub struct Operands<'a> {
    pub x: &'a [f32],
    pub shape: &'a [usize],
    /// The shape of the mask, the gain and the bias, with which `shape` ends.
    pub inner_shape: &'a [usize],
    pub mask: &'a [bool],
    pub gain: &'a [f32],
    pub bias: &'a [f32],
}

impl Operands<'_> {
    pub fn columns(&self) -> usize {
        self.shape[self.shape.len() - 1]
    }
}

/// rten-vecmath, and PyTorch if it has been started.
pub fn all(layer: Layer, operands: Operands<'_>) -> Vec<Contender<'_, f32>> {
    let mut all = vec![rten::layer(layer, operands)];
    all.extend(pytorch::layer(layer, operands));
    all
}
