//! How much a graph and its programs hold, and where.
#![forbid(unsafe_code)]

use core::ops::DerefMut;

use crate::Error;

/// The room in a graph and in its programs: [`Bounded`], or with `std` `Unbounded`. This trait is
/// sealed.
pub trait Capacity: Lists {}

/// Room for `INPUTS` inputs and `NODES` nodes of up to `RANK` axes each, inside the value itself.
///
/// Each call of [`Graph::input`](super::Graph::input), each scalar and each operation takes a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bounded<const INPUTS: usize = 8, const NODES: usize = 64, const RANK: usize = 6> {}

impl<const INPUTS: usize, const NODES: usize, const RANK: usize> Capacity
    for Bounded<INPUTS, NODES, RANK>
{
}

/// The private half of [`Capacity`].
pub trait Lists: Clone + 'static {
    type Inputs<X: Clone>: List<X>;
    type Nodes<X: Clone>: List<X>;
    type Axes<X: Copy>: List<X>;
    /// Has as much room as `Axes`, and never allocates.
    type Local<X: Copy>: List<X>;
}

impl<const INPUTS: usize, const NODES: usize, const RANK: usize> Lists
    for Bounded<INPUTS, NODES, RANK>
{
    type Inputs<X: Clone> = heapless::Vec<X, INPUTS>;
    type Nodes<X: Clone> = heapless::Vec<X, NODES>;
    type Axes<X: Copy> = heapless::Vec<X, RANK>;
    type Local<X: Copy> = heapless::Vec<X, RANK>;
}

/// What an error calls the items of each kind of list.
pub const INPUTS: &str = "inputs";
pub const NODES: &str = "nodes";
pub const AXES: &str = "axes";

pub trait List<X>: Clone + Default + DerefMut<Target = [X]> {
    /// Appends `item`, or tells that there are too many of `what`.
    fn add(&mut self, what: &'static str, item: X) -> Result<(), Error>;

    #[inline]
    fn add_all(
        &mut self,
        what: &'static str,
        items: impl IntoIterator<Item = X>,
    ) -> Result<(), Error> {
        items.into_iter().try_for_each(|item| self.add(what, item))
    }
}

impl<X: Clone, const N: usize> List<X> for heapless::Vec<X, N> {
    #[inline]
    fn add(&mut self, what: &'static str, item: X) -> Result<(), Error> {
        self.push(item).map_err(|_| Error::Capacity { what, capacity: N })
    }
}
