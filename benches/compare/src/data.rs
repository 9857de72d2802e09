//! Reproducible inputs.

use std::ops::{Deref, DerefMut, RangeInclusive};

use stridekit::bytemuck::Pod;
use stridekit::half::f16;

/// SplitMix64.
pub struct Random(pub u64);

impl Random {
    pub fn bits(&mut self) -> u32 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (z >> 32) as u32
    }

    pub fn within(&mut self, range: RangeInclusive<usize>) -> usize {
        range.start() + self.bits() as usize % (range.end() - range.start() + 1)
    }

    pub fn one_in(&mut self, chances: usize) -> bool {
        self.within(1..=chances) == 1
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.within(0..=items.len() - 1)]
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in 1..items.len() {
            items.swap(last, self.within(0..=last));
        }
    }
}

/// An element type of the cases.
pub trait Sample: Pod + Default + PartialEq {
    const NAME: &str;

    /// Any value but NaN.
    fn from_bits(bits: u32) -> Self;

    /// A small value, so that short products and exponentials stay in range.
    fn moderate(bits: u32) -> Self {
        Self::from_bits(bits % if Self::NAME.starts_with('f') { 16 } else { 256 })
    }
}

macro_rules! samples {
    ($($element:ty, $name:literal: $make:expr;)*) => {$(
        impl Sample for $element {
            const NAME: &str = $name;

            fn from_bits(bits: u32) -> Self {
                $make(bits)
            }
        }
    )*};
}

samples! {
    i8, "i8": |bits| bits as i8;
    u8, "u8": |bits| bits as u8;
    i16, "i16": |bits| bits as i16;
    u16, "u16": |bits| bits as u16;
    i32, "i32": |bits| bits as i32;
    f16, "f16": |bits| f16::from_f32(f32::from(bits as i16));
    f32, "f32": |bits| bits as f32;
    f64, "f64": f64::from;
    [u8; 2], "[u8;2]": |bits| (bits as u16).to_le_bytes();
    [u8; 3], "[u8;3]": |bits| [bits as u8, (bits >> 8) as u8, (bits >> 16) as u8];
    [u8; 4], "[u8;4]": u32::to_le_bytes;
}

/// How many elements into their `Vec`s the source and the destination start.
#[derive(Clone, Copy, Default)]
pub struct Shifts {
    pub src: usize,
    pub dst: usize,
}

/// A plain `Vec`, less its first `shift` elements.
pub struct Buffer<T> {
    elements: Vec<T>,
    shift: usize,
}

impl<T> Buffer<T> {
    pub fn random(len: usize, shift: usize, make: impl Fn(u32) -> T) -> Self {
        let mut random = Random(len as u64);
        Self { elements: (0..shift + len).map(|_| make(random.bits())).collect(), shift }
    }
}

impl<T> Deref for Buffer<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.elements[self.shift..]
    }
}

impl<T> DerefMut for Buffer<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.elements[self.shift..]
    }
}
