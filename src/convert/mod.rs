//! Conversions between number types.

pub(crate) mod affine;
mod bytes;
mod cast;
mod number;
mod quantize;
pub mod requantize;
mod simple;

pub(crate) use cast::run_unstaged;
pub use number::Castable;
pub use quantize::Quantized;
