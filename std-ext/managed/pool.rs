//! Freed blocks, sorted by size for reuse.
#![forbid(unsafe_code)]

use alloc::collections::VecDeque;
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
    /// The idle blocks of each class, the oldest first, each with the `clock` of its arrival.
    classes: Vec<VecDeque<(u64, B)>>,
    clock: u64,
    bytes: usize,
    pub limit: usize,
}

impl<B> Pool<B> {
    pub fn new(limit: usize) -> Self {
        Self { classes: Vec::new(), clock: 0, bytes: 0, limit }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// The newest block of `class`.
    #[inline]
    pub fn take(&mut self, class: Class) -> Option<B> {
        let (_, block) = self.classes.get_mut(class.index)?.pop_back()?;
        self.bytes -= class.layout.size();
        Some(block)
    }

    /// Whether a block of `class` is within the limit on its own.
    #[inline]
    pub fn admits(&self, class: Class) -> bool {
        class.layout.size() <= self.limit
    }

    /// Takes out the oldest block, if there is no room beside it for one of `class`.
    #[inline]
    pub fn make_room(&mut self, class: Class) -> Option<(B, Layout)> {
        if class.layout.size() <= self.limit.saturating_sub(self.bytes) {
            return None;
        }
        let arrival = |(index, blocks): (_, &VecDeque<(u64, B)>)| Some((blocks.front()?.0, index));
        let (_, index) = self.classes.iter().enumerate().filter_map(arrival).min()?;
        self.take_oldest(index)
    }

    #[inline]
    pub fn keep(&mut self, class: Class, block: B) {
        if self.classes.len() <= class.index {
            self.classes.resize_with(class.index + 1, VecDeque::new);
        }
        self.clock += 1;
        self.classes[class.index].push_back((self.clock, block));
        self.bytes += class.layout.size();
    }

    /// Takes out the largest block, if the pool holds more than `keep` bytes.
    pub fn shed(&mut self, keep: usize) -> Option<(B, Layout)> {
        if self.bytes <= keep {
            return None;
        }
        self.take_oldest(self.classes.iter().rposition(|blocks| !blocks.is_empty())?)
    }

    fn take_oldest(&mut self, index: usize) -> Option<(B, Layout)> {
        let layout = Class::at(index)?.layout;
        let (_, block) = self.classes[index].pop_front()?;
        self.bytes -= layout.size();
        Some((block, layout))
    }
}
