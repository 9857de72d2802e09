//! Keeping the first few bytes of each small group, out of a block.
//!
//! The copy engine may not read between the bytes that it moves, and plans each call. A block is all
//! ours, so one pair of shuffles serves however many there are.

use crate::copy;
use crate::nest::Loop;
use crate::simd::{self, BLOCK, Kernel, Simd};

/// How to keep `unit` of every `pitch` bytes.
pub struct Thinning {
    unit: usize,
    pitch: usize,
    /// The units in one step, and in the first of its two windows.
    units: usize,
    early: usize,
    tables: [[u8; BLOCK]; 2],
}

impl Thinning {
    /// What the block must have after its last unit, initialised.
    pub const SLACK: usize = BLOCK;

    /// `unit` is from 1 to `pitch`. Gives `None` if it is too wide to gain.
    pub fn new(unit: usize, pitch: usize) -> Option<Self> {
        let early = BLOCK.checked_sub(unit)? / pitch + 1;
        let (units, mut tables) = ((2 * early).min(BLOCK / unit), [[0x80; BLOCK]; 2]);
        for index in 0..units {
            let (window, start) = if index < early { (0, index) } else { (1, index - early) };
            (0..unit).for_each(|byte| {
                tables[window][index * unit + byte] = (start * pitch + byte) as u8
            });
        }
        Some(Self { unit, pitch, units, early, tables })
    }

    /// Copies `len` units to adjacent places.
    ///
    /// # Safety
    /// Those places are writable. The block is apart from them, and initialised up to its slack.
    pub unsafe fn copy(&self, to: *mut u8, block: *const u8, len: usize) {
        // SAFETY: passed on from the caller.
        unsafe { simd::dispatch(Job { thinning: self, to, block, len }) }
    }
}

/// Running it needs what [`Thinning::copy`] does.
struct Job<'a> {
    thinning: &'a Thinning,
    to: *mut u8,
    block: *const u8,
    len: usize,
}

impl Kernel for Job<'_> {
    unsafe fn scalar(self) {
        let Self { thinning: &Thinning { unit, pitch, .. }, to, block, len } = self;
        let mut nest = [Loop::new(len, [unit, pitch].map(usize::cast_signed))];
        if len != 0 {
            // SAFETY: these are the units, and their places.
            unsafe { copy::run_untyped(&mut nest, [to, block.cast_mut()], unit) };
        }
    }

    unsafe fn vector<S: Simd>(self, simd: S) {
        let Self {
            thinning: &Thinning { unit, pitch, units, early, tables },
            mut to,
            mut block,
            mut len,
        } = self;
        // A step writes a whole block, whose end the next step replaces.
        let fewest = (2 * units).max(units + BLOCK.div_ceil(unit));
        simd.enter(
            #[inline(always)]
            // SAFETY: with `fewest` units left, each window starts at one of them, and each store ends within
            // their places. The rest are passed on from the caller.
            move || unsafe {
                let [first, second] = tables.map(|table| simd.load_blocks(|_| table.as_ptr()));
                let (advance, apart) =
                    ([units * unit, units * pitch], if units > early { early * pitch } else { 0 });
                let made = |from: *const u8| {
                    let window =
                        |start: usize| simd.load_blocks(|i| from.add(i * advance[1] + start));
                    simd.or(
                        simd.shuffle_each(window(0), first),
                        simd.shuffle_each(window(apart), second),
                    )
                };
                while S::SHUFFLES && len >= fewest {
                    simd.store_blocks(|i| to.add(i * advance[0]), made(block));
                    (to, block, len) = (
                        to.add(S::BLOCKS * advance[0]),
                        block.add(S::BLOCKS * advance[1]),
                        len - S::BLOCKS * units,
                    );
                }
                Job { to, block, len, ..self }.scalar();
            },
        );
    }
}
