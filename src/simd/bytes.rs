//! What a copy kernel may ask of a vector of bytes.
#![allow(dead_code, reason = "a target with no vector unit calls none of this")]

use super::LINE;

/// The bytes in a block. Shuffles never cross from one block to another, which is what makes them
/// cheap on AVX2.
pub const BLOCK: usize = 16;

/// Registers of one or two blocks. Loads and stores need no alignment unless they say so.
pub trait Bytes: Copy {
    type Register: Copy;
    /// The same CPU's registers of one block.
    type Narrow: super::Simd;
    const BLOCKS: usize;
    const SIZE: usize = Self::BLOCKS * BLOCK;
    /// Whether `shuffle` is one instruction.
    const SHUFFLES: bool = true;
    /// Whether `stream` bypasses the cache.
    const STREAMS: bool = false;

    fn narrow(self) -> Self::Narrow;
    fn zero(self) -> Self::Register;

    /// # Safety
    /// `SIZE` initialised bytes must be readable.
    unsafe fn load(self, from: *const u8) -> Self::Register;

    /// # Safety
    /// `SIZE` bytes must be writable.
    unsafe fn store(self, to: *mut u8, value: Self::Register);

    /// Loads block `i` from `from(i)`.
    ///
    /// # Safety
    /// A block of initialised bytes must be readable at each address.
    #[inline(always)]
    unsafe fn load_blocks(self, from: impl Fn(usize) -> *const u8) -> Self::Register {
        // SAFETY: this default is for registers of one block, which the caller vouches for.
        unsafe { self.load(from(0)) }
    }

    /// Stores block `i` at `to(i)`, in that order.
    ///
    /// # Safety
    /// A block must be writable at each address.
    #[inline(always)]
    unsafe fn store_blocks(self, to: impl Fn(usize) -> *mut u8, value: Self::Register) {
        // SAFETY: this default is for registers of one block, which the caller vouches for.
        unsafe { self.store(to(0), value) }
    }

    /// Stores the first block of each register, then the second block of each.
    ///
    /// # Safety
    /// `K * SIZE` bytes must be writable.
    #[inline(always)]
    unsafe fn store_by_block<const K: usize>(self, to: *mut u8, values: [Self::Register; K]) {
        for (i, value) in values.into_iter().enumerate() {
            // SAFETY: this default is for registers of one block, and `i` is below `K`.
            unsafe { self.store(to.add(i * BLOCK), value) }
        }
    }

    /// Stores without reading the cache line first.
    ///
    /// # Safety
    /// `SIZE` bytes must be writable and aligned to `SIZE`. This thread must call `fence` before
    /// anything else touches them.
    #[inline(always)]
    unsafe fn stream(self, to: *mut u8, value: Self::Register) {
        // SAFETY: the caller vouches for more than `store` needs.
        unsafe { self.store(to, value) }
    }

    /// Orders earlier `stream`s before everything that follows.
    #[inline(always)]
    fn fence(self) {}

    /// In each block, alternates the `W`-byte elements of `a` and `b`: low halves, then high halves.
    fn zip<const W: usize>(self, a: Self::Register, b: Self::Register) -> [Self::Register; 2];

    /// Undoes a `zip`, if there is a faster way than further ones.
    #[inline(always)]
    fn unzip<const W: usize>(self, _: [Self::Register; 2]) -> Option<[Self::Register; 2]> {
        None
    }

    /// Swaps `a`'s second block with `b`'s first. Registers of one block stay as they are.
    #[inline(always)]
    fn exchange(self, a: Self::Register, b: Self::Register) -> [Self::Register; 2] {
        [a, b]
    }

    /// In each block, byte `i` becomes byte `table[i]`, or 0 if that is `0x80`.
    fn shuffle(self, value: Self::Register, table: [u8; BLOCK]) -> Self::Register;

    /// The same, where each block of `tables` is the table for that of `value`.
    fn shuffle_each(self, value: Self::Register, tables: Self::Register) -> Self::Register;

    /// In each block, `b`'s bytes where `mask` has all bits set, and `a`'s where it has none.
    fn blend(self, a: Self::Register, b: Self::Register, mask: [u8; BLOCK]) -> Self::Register;

    fn or(self, a: Self::Register, b: Self::Register) -> Self::Register;
}

/// How a unit of a destination is made from one of a source.
pub struct Permutation {
    /// The bytes in each, from 1 to [`LINE`].
    pub sizes: [usize; 2],
    /// For each byte, its place in the source's unit, or `0x80` and above for its constant.
    pub origins: [u8; LINE],
    pub constants: [u8; LINE],
}

/// Makes a dense row `[destination, source]` of so many bytes, a unit at a time. The last may be a part of one.
///
/// # Safety
/// The one's bytes are writable, the other's readable and initialised, and the two are apart. The source
/// has every byte that the destination's come from.
pub type PermutedRow = unsafe fn(&Permutation, [*mut u8; 2], [usize; 2]);
