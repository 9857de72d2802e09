//! What the test suites share. Nothing here uses the crate's own arithmetic.
#![allow(dead_code, reason = "each suite uses a part")]

pub mod geometry;
pub mod heap;
pub mod numbers;
pub mod oracle;
pub mod reduction;
pub mod scale;
pub mod selection;
pub mod strategy;

use std::alloc::{self, Layout};
use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, MutexGuard, PoisonError};

use stridekit::simd::Isa;

/// What fills a destination before a call, and must still fill its gaps afterwards.
pub const GUARD: u8 = 0xA5;
/// The guard bytes after a destination's last element.
pub const TRAILER: usize = 64;

/// The choice of instruction set is process-wide, so tests take turns. A turn starts on the best.
pub fn isa_turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `test` once on each instruction set, ending with the best. It takes only one of AVX2 and AVX-512,
/// which have the same kernels for all but images, programs and the groups that copies and padding rearrange.
pub fn on_each_isa(mut test: impl FnMut(Isa)) {
    let repeated = Isa::available().any(|isa| isa == Isa::Avx512).then_some(Isa::Avx2);
    on_every_isa(|isa| {
        if Some(isa) != repeated {
            test(isa);
        }
    });
}

/// The same, with both of those. Under Miri either takes only the worst and the best.
pub fn on_every_isa(mut test: impl FnMut(Isa)) {
    let _turn = isa_turn();
    let ends = [Isa::available().next(), Isa::available().next_back()];
    for isa in Isa::available().filter(|&isa| !cfg!(miri) || ends.contains(&Some(isa))) {
        assert!(isa.force());
        assert_eq!(Isa::active(), isa);
        test(isa);
    }
}

/// SplitMix64: the same numbers on every target.
pub struct Rng(pub u64);

impl Rng {
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let x = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let x = (x ^ (x >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        x ^ (x >> 31)
    }

    pub fn below(&mut self, limit: usize) -> usize {
        (((self.bits() >> 32) * limit as u64) >> 32) as usize
    }

    /// Uniform in `-1.0..1.0`.
    pub fn signed_unit(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 52) as f64 - 1.0
    }
}

/// Bytes that start on a cache line and end with their allocation, where a sanitizer is watching.
pub struct Buffer {
    start: *mut u8,
    len: usize,
}

impl Buffer {
    pub fn filled(len: usize, byte: u8) -> Self {
        // SAFETY: the layout is not empty.
        let start = unsafe { alloc::alloc(Self::layout(len)) };
        assert!(!start.is_null(), "out of memory");
        // SAFETY: at least `len` bytes have just been allocated.
        unsafe { start.write_bytes(byte, len) };
        Self { start, len }
    }

    pub fn random(len: usize) -> Self {
        let (mut buffer, mut rng) = (Self::filled(len, 0), Rng(len as u64));
        let (words, rest) = buffer.as_chunks_mut();
        words.iter_mut().for_each(|word| *word = rng.bits().to_le_bytes());
        rest.iter_mut().for_each(|byte| *byte = rng.bits() as u8);
        buffer
    }

    fn layout(len: usize) -> Layout {
        Layout::from_size_align(len.max(1), 64).unwrap()
    }
}

impl Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: the buffer owns `len` initialised bytes.
        unsafe { std::slice::from_raw_parts(self.start, self.len) }
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: the buffer owns `len` initialised bytes.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.len) }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: `filled` allocated this with the same layout.
        unsafe { alloc::dealloc(self.start, Self::layout(self.len)) }
    }
}

/// Like `assert_eq!`, but names the first difference instead of printing megabytes.
#[track_caller]
pub fn assert_same_bytes(actual: &[u8], expected: &[u8], context: std::fmt::Arguments<'_>) {
    assert_eq!(actual.len(), expected.len());
    if actual != expected {
        let at = actual.iter().zip(expected).position(|(a, b)| a != b).unwrap();
        panic!("byte {at} is {:#04x}, expected {:#04x}: {context}", actual[at], expected[at]);
    }
}
