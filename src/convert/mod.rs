//! Conversions between number types.

mod affine;
mod cast;
mod number;
mod quantize;

pub use quantize::Quantized;
