//! How much a graph and its programs hold, and where.
#![forbid(unsafe_code)]

use core::ops::DerefMut;

use crate::Error;

/// The room in a graph and in its programs: [`Bounded`], or with `std` `Unbounded`. This trait is
/// sealed.
#[expect(private_bounds, reason = "so that only this crate can call its methods")]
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
pub(crate) trait Lists: Clone + 'static {
    type Inputs<X: Item>: List<X> + Item;
    type Nodes<X: Item>: List<X> + Item;
    type Axes<X: Item + Copy>: List<X> + Item;
    /// Has as much room as `Axes`, and never allocates.
    type Local<X: Copy>: List<X>;
}

impl<const INPUTS: usize, const NODES: usize, const RANK: usize> Lists
    for Bounded<INPUTS, NODES, RANK>
{
    type Inputs<X: Item> = heapless::Vec<X, INPUTS>;
    type Nodes<X: Item> = heapless::Vec<X, NODES>;
    type Axes<X: Item + Copy> = heapless::Vec<X, RANK>;
    type Local<X: Copy> = heapless::Vec<X, RANK>;
}

/// What a program may hold, so that it is `Send` and `Sync` even where its capacity is generic.
pub(crate) trait Item: Clone + Send + Sync {}

impl<X: Clone + Send + Sync> Item for X {}

/// What an error calls the items of each kind of list.
pub const INPUTS: &str = "inputs";
pub const NODES: &str = "nodes";
pub const AXES: &str = "axes";

pub(crate) trait List<X>: Clone + Default + DerefMut<Target = [X]> {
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
