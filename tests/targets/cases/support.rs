//! Test data that is the same on every target.

/// Well-mixed bits for index `i`.
pub const fn noise(i: usize) -> u32 {
    let x = (i as u32).wrapping_add(1).wrapping_mul(0x9E37_79B1);
    let x = (x ^ (x >> 15)).wrapping_mul(0x85EB_CA6B);
    x ^ (x >> 13)
}

/// Starts on a known boundary, so that an offset into it has a known misalignment.
#[repr(align(16))]
pub struct Aligned<const N: usize>(pub [u8; N]);

impl<const N: usize> Aligned<N> {
    pub fn noise() -> Self {
        Self(core::array::from_fn(|i| noise(i) as u8))
    }
}
