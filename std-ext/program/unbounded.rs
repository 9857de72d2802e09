//! The capacity that grows on the heap.
#![forbid(unsafe_code)]

use alloc::vec::Vec;

use smallvec::SmallVec;

use crate::program::Capacity;
use crate::program::capacity::{Item, List, Lists};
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
    type Axes<X: Item + Copy> = SmallVec<[X; 4]>;
    type Local<X: Copy> = heapless::Vec<X, MAX_RANK>;
}

impl<X: Clone> List<X> for Vec<X> {
    fn add(&mut self, _: &'static str, item: X) -> Result<(), Error> {
        let bytes = self.len().saturating_add(1).saturating_mul(size_of::<X>());
        self.try_reserve(1).map_err(|_| Error::AllocationFailed { bytes })?;
        self.push(item);
        Ok(())
    }
}

impl<X: Copy> List<X> for SmallVec<[X; 4]> {
    fn add(&mut self, what: &'static str, item: X) -> Result<(), Error> {
        if self.len() == MAX_RANK {
            return Err(Error::Capacity { what, capacity: MAX_RANK });
        }
        self.push(item);
        Ok(())
    }
}
