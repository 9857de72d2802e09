//! Freed blocks, sorted by size for reuse.

use alloc::vec::Vec;
use core::alloc::Layout;

/// The alignment of every pooled block, and the size of the smallest.
const ALIGN: usize = 64;
/// Each doubling of the size has `1 << STEP_BITS` classes, so a block wastes at most an eighth.
const STEP_BITS: u32 = 3;

/// The blocks of one size.
#[derive(Clone, Copy)]
pub struct Class(usize);

impl Class {
    /// The smallest class whose blocks fit `layout`, if there is one.
    #[inline]
    pub fn of(layout: Layout) -> Option<Self> {
        // The last byte's offset, as a float with a mantissa of `STEP_BITS` bits.
        let last = layout.size().max(ALIGN) - 1;
        let exponent = last.ilog2() - STEP_BITS;
        let class = Self(((exponent as usize - 1) << STEP_BITS) + (last >> exponent));
        (layout.align() <= ALIGN && isize::try_from(class.size()).is_ok()).then_some(class)
    }

    #[inline]
    fn size(self) -> usize {
        let (exponent, mantissa) = (self.0 >> STEP_BITS, self.0 % (1 << STEP_BITS));
        ((1 << STEP_BITS) + mantissa + 1) << exponent
    }

    /// What is allocated for a block.
    #[inline]
    pub fn layout(self) -> Layout {
        // SAFETY: `of` has checked that the size fits `isize`. One that is near the limit is a
        // multiple of the alignment, which is a power of two.
        unsafe { Layout::from_size_align_unchecked(self.size(), ALIGN) }
    }
}

pub struct Pool<B> {
    /// The idle blocks of each class.
    classes: Vec<Vec<B>>,
    bytes: usize,
    pub limit: usize,
}

impl<B> Pool<B> {
    pub fn new(limit: usize) -> Self {
        Self { classes: Vec::new(), bytes: 0, limit }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    #[inline]
    pub fn take(&mut self, class: Class) -> Option<B> {
        let block = self.classes.get_mut(class.0)?.pop()?;
        self.bytes -= class.size();
        Some(block)
    }

    /// Keeps `block`, or hands it back if that would pass the limit.
    #[inline]
    pub fn keep(&mut self, class: Class, block: B) -> Option<B> {
        if class.size() > self.limit.saturating_sub(self.bytes) {
            return Some(block);
        }
        if self.classes.len() <= class.0 {
            self.classes.resize_with(class.0 + 1, Vec::new);
        }
        self.classes[class.0].push(block);
        self.bytes += class.size();
        None
    }

    /// Takes out the largest block, if the pool holds more than `keep` bytes.
    pub fn shed(&mut self, keep: usize) -> Option<(B, Layout)> {
        if self.bytes <= keep {
            return None;
        }
        let class = Class(self.classes.iter().rposition(|blocks| !blocks.is_empty())?);
        Some((self.take(class)?, class.layout()))
    }
}
