//! Freed blocks, sorted by size for reuse.
#![forbid(unsafe_code)]

use alloc::vec::Vec;
use core::alloc::Layout;

/// The alignment of every pooled block, and the size of the smallest.
const ALIGN: usize = 64;
/// Each doubling of the size has `1 << STEP_BITS` classes, so a block wastes at most an eighth.
const STEP_BITS: u32 = 3;

/// The blocks of one size.
#[derive(Clone, Copy)]
pub struct Class {
    index: usize,
    /// What is allocated for a block.
    pub layout: Layout,
}

impl Class {
    /// The smallest class whose blocks fit `layout`, if there is one.
    #[inline]
    pub fn of(layout: Layout) -> Option<Self> {
        // The last byte's offset, as a float with a mantissa of `STEP_BITS` bits.
        let last = layout.size().max(ALIGN) - 1;
        let exponent = last.ilog2() - STEP_BITS;
        let index = ((exponent as usize - 1) << STEP_BITS) + (last >> exponent);
        Self::at(index).filter(|_| layout.align() <= ALIGN)
    }

    #[inline]
    fn at(index: usize) -> Option<Self> {
        let (exponent, mantissa) = (index >> STEP_BITS, index % (1 << STEP_BITS));
        let size = ((1 << STEP_BITS) + mantissa + 1) << exponent;
        Some(Self { index, layout: Layout::from_size_align(size, ALIGN).ok()? })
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
        let block = self.classes.get_mut(class.index)?.pop()?;
        self.bytes -= class.layout.size();
        Some(block)
    }

    /// Keeps `block`, or hands it back if that would pass the limit.
    #[inline]
    pub fn keep(&mut self, class: Class, block: B) -> Option<B> {
        if class.layout.size() > self.limit.saturating_sub(self.bytes) {
            return Some(block);
        }
        if self.classes.len() <= class.index {
            self.classes.resize_with(class.index + 1, Vec::new);
        }
        self.classes[class.index].push(block);
        self.bytes += class.layout.size();
        None
    }

    /// Takes out the largest block, if the pool holds more than `keep` bytes.
    pub fn shed(&mut self, keep: usize) -> Option<(B, Layout)> {
        if self.bytes <= keep {
            return None;
        }
        let class = Class::at(self.classes.iter().rposition(|blocks| !blocks.is_empty())?)?;
        Some((self.take(class)?, class.layout))
    }
}
