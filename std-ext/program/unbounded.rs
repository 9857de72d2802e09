//! The capacity that grows on the heap.
#![forbid(unsafe_code)]

use alloc::vec::Vec;

use smallvec::SmallVec;

use crate::layout::{Dims, DimsMut};
use crate::program::Capacity;
use crate::program::capacity::{AXES, Axes, Item, List, Lists};
use crate::{Error, MAX_RANK};

/// Room on the heap for any number of inputs and nodes, of any rank. Running still allocates nothing.
///
/// `Graph::<f32, Unbounded>::default()` makes such a [`Graph`](crate::program::Graph).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unbounded {}

impl Capacity for Unbounded {}

impl Lists for Unbounded {
    type Inputs<X: Item> = Vec<X>;
    type Nodes<X: Item> = Vec<X>;
    type Axes = Spilling;
    type Local<X: Copy> = heapless::Vec<X, MAX_RANK>;
}

impl<X: Clone> List<X> for Vec<X> {
    const EMPTY: Self = Self::new();
    /// A node's number has 32 bits, and one of those numbers stands for none.
    const ROOM: usize = u32::MAX as usize;

    fn keep(&mut self, len: usize) {
        self.truncate(len);
    }

    fn add(&mut self, what: &'static str, item: X) -> Result<(), Error> {
        reserve(self, what, 1).map(|()| self.push(item))
    }

    fn append(&mut self, what: &'static str, items: &[X]) -> Result<(), Error> {
        reserve(self, what, items.len()).map(|()| self.extend_from_slice(items))
    }
}

fn reserve<X: Clone>(list: &mut Vec<X>, what: &'static str, more: usize) -> Result<(), Error> {
    /// So many items cost one allocation.
    const FIRST: usize = 8;

    let (len, capacity) = (list.len().saturating_add(more), <Vec<X> as List<X>>::ROOM);
    if len > capacity {
        return Err(Error::Capacity { what, capacity });
    }
    let more = if list.capacity() == 0 && more == 1 { FIRST } else { more };
    list.try_reserve(more)
        .map_err(|_| Error::AllocationFailed { bytes: len.saturating_mul(size_of::<X>()) })
}

#[derive(Clone)]
pub(crate) struct Spilling {
    shape: SmallVec<[usize; 4]>,
    strides: SmallVec<[isize; 4]>,
}

impl Axes for Spilling {
    fn zeroed(rank: usize) -> Result<Self, Error> {
        if rank > MAX_RANK {
            return Err(Error::Capacity { what: AXES, capacity: MAX_RANK });
        }
        Ok(Self { shape: SmallVec::from_elem(0, rank), strides: SmallVec::from_elem(0, rank) })
    }

    #[inline]
    fn dims(&self) -> Dims<'_> {
        Dims { shape: &self.shape, strides: &self.strides }
    }

    #[inline]
    fn dims_mut(&mut self) -> DimsMut<'_> {
        DimsMut { shape: &mut self.shape, strides: &mut self.strides }
    }
}
