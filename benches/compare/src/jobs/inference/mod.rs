//! The steps of a neural network between its matrix products, as programs on `f32`.

mod cached;
pub mod chain;
pub mod decode;
pub mod layer;
mod oracle;

/// From -8 to 8.
fn score(bits: u32) -> f32 {
    8.0 * weight(bits)
}

/// From -1 to 1.
fn weight(bits: u32) -> f32 {
    bits.cast_signed() as f32 / (1u32 << 31) as f32
}
