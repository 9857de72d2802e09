//! Test data and digests that are the same on every target.

use stridekit::Element;

use crate::runner::Outcome;

/// Well-mixed bits for index `i`.
pub const fn noise(i: usize) -> u32 {
    let x = (i as u32).wrapping_add(1).wrapping_mul(0x9E37_79B1);
    let x = (x ^ (x >> 15)).wrapping_mul(0x85EB_CA6B);
    x ^ (x >> 13)
}

/// All of `items`, or under Miri every `step`th.
pub fn sweep<I: IntoIterator>(items: I, step: usize) -> impl Iterator<Item = I::Item> {
    items.into_iter().step_by(if cfg!(miri) { step } else { 1 })
}

/// Starts on a known boundary, so that an offset into it has a known misalignment.
#[repr(align(16))]
pub struct Aligned<const N: usize>(pub [u8; N]);

impl<const N: usize> Aligned<N> {
    pub fn noise() -> Self {
        Self(core::array::from_fn(|i| noise(i) as u8))
    }
}

/// FNV-1a, over little-endian bytes.
pub struct Fnv(pub u32);

impl Fnv {
    pub fn new() -> Self {
        Self(0x811C_9DC5)
    }

    pub fn add<T: Element>(&mut self, values: &[T]) {
        for &(mut value) in values {
            assert!(value.partial_cmp(&value).is_some(), "a NaN's bits may differ by target");
            let bytes = stridekit::bytemuck::bytes_of_mut(&mut value);
            if cfg!(target_endian = "big") {
                bytes.reverse();
            }
            for &mut byte in bytes {
                self.0 = (self.0 ^ u32::from(byte)).wrapping_mul(0x0100_0193);
            }
        }
    }
}

#[track_caller]
pub fn expect<const N: usize>(hashes: [u32; N], pinned: [u32; N]) -> Outcome {
    assert!(hashes == pinned, "the hashes are {hashes:08X?}, not {pinned:08X?}");
    Ok(())
}
