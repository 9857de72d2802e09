//! Conversions between number types.

pub(crate) mod affine;
mod bytes;
mod cast;
mod number;
mod quantize;
pub mod requantize;

pub use number::Castable;
pub use quantize::Quantized;
