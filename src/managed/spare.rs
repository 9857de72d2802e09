//! The old value of an element, while its only copy is being written over.
#![forbid(unsafe_code)]

use core::mem::MaybeUninit;
use core::ops::Range;

/// The largest element that fits: a Cortex-M7's cache line. Every array has room for one.
pub const CAPACITY: usize = 32;

/// What belongs in some bytes of an array, whatever its buffers hold there.
#[derive(Clone, Copy)]
pub struct Spare {
    at: usize,
    value: [u8; CAPACITY],
    len: u8,
}

impl Spare {
    /// `value` has at most [`CAPACITY`] bytes.
    pub fn new(at: usize, value: &[u8]) -> Self {
        let mut spare = Self { at, value: [0; CAPACITY], len: value.len() as u8 };
        spare.value.iter_mut().zip(value).for_each(|(place, &byte)| *place = byte);
        spare
    }

    pub fn bytes(&self) -> Range<usize> {
        self.at..self.at.wrapping_add(self.value().len())
    }

    pub fn value(&self) -> &[u8] {
        self.value.get(..self.len.into()).unwrap_or_default()
    }

    /// Corrects `copy`, which holds whole elements of the array from byte `at` on.
    pub fn correct(&self, at: usize, copy: &mut [MaybeUninit<u8>]) {
        let places = self.at.checked_sub(at).and_then(|offset| copy.get_mut(offset..));
        for (place, &byte) in places.unwrap_or_default().iter_mut().zip(self.value()) {
            place.write(byte);
        }
    }
}
