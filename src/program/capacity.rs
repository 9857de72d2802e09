//! How much a graph and its programs hold, and where.
#![forbid(unsafe_code)]

use core::ops::DerefMut;

use crate::Error;
use crate::layout::{Dims, DimsMut};

/// The room in a graph and in its programs: [`Bounded`], or with `std` `Unbounded`. This trait is
/// sealed.
#[expect(private_bounds, reason = "so that only this crate can call its methods")]
pub trait Capacity: Lists {}

/// Room for `INPUTS` inputs and `NODES` nodes of up to `RANK` axes each, inside the value itself.
///
/// Each call of [`Graph::input`](super::Graph::input), each scalar and each operation takes a node.
/// Softmax and the normalisations take several.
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
    type Axes: Axes;
    /// Has room for an item for each axis, and never allocates.
    type Local<X: Copy>: List<X>;
}

impl<const INPUTS: usize, const NODES: usize, const RANK: usize> Lists
    for Bounded<INPUTS, NODES, RANK>
{
    type Inputs<X: Item> = heapless::Vec<X, INPUTS>;
    type Nodes<X: Item> = heapless::Vec<X, NODES>;
    type Axes = Inline<RANK>;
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
    /// For constants. Elsewhere `default` is quicker, as it does not write the room that is not in use.
    const EMPTY: Self;
    /// The most items.
    const ROOM: usize;

    /// Keeps the first `len` items.
    fn keep(&mut self, len: usize);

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

    /// Takes the items of `other` in place of its own. Unlike a move, it touches no room that is not in use.
    #[inline]
    fn assign(&mut self, what: &'static str, other: &[X]) -> Result<(), Error>
    where
        X: Clone,
    {
        self.keep(0);
        self.append(what, other)
    }

    /// Appends all of `items`, or none.
    fn append(&mut self, what: &'static str, items: &[X]) -> Result<(), Error>;
}

impl<X: Clone, const N: usize> List<X> for heapless::Vec<X, N> {
    const EMPTY: Self = Self::new();
    const ROOM: usize = N;

    #[inline]
    fn append(&mut self, what: &'static str, items: &[X]) -> Result<(), Error> {
        if items.len() > N.wrapping_sub(self.len()) {
            return Err(Error::Capacity { what, capacity: N });
        }
        // `extend_from_slice` would link a panic where overflow is checked.
        self.add_all(what, items.iter().cloned())
    }

    #[inline]
    fn keep(&mut self, len: usize) {
        self.truncate(len);
    }

    #[inline]
    fn add(&mut self, what: &'static str, item: X) -> Result<(), Error> {
        self.push(item).map_err(|_| Error::Capacity { what, capacity: N })
    }
}

/// Lengths and strides, as many of one as of the other.
pub(crate) trait Axes: Item {
    /// So many axes, whose lengths and strides are 0.
    fn zeroed(rank: usize) -> Result<Self, Error>;
    fn dims(&self) -> Dims<'_>;
    fn dims_mut(&mut self) -> DimsMut<'_>;

    /// Strides that `dims` lacks are 0.
    #[inline]
    fn copy_of(dims: Dims<'_>) -> Result<Self, Error> {
        let mut new = Self::zeroed(dims.rank())?;
        for (axis, (len, stride)) in (0..dims.rank()).zip(new.dims_mut().axes()) {
            *len = dims.shape.get(axis).copied().unwrap_or(0);
            *stride = dims.strides.get(axis).copied().unwrap_or(0);
        }
        Ok(new)
    }
}

#[derive(Clone)]
pub(crate) struct Inline<const RANK: usize> {
    rank: usize,
    shape: [usize; RANK],
    strides: [isize; RANK],
}

impl<const RANK: usize> Axes for Inline<RANK> {
    #[inline]
    fn zeroed(rank: usize) -> Result<Self, Error> {
        if rank > RANK {
            return Err(Error::Capacity { what: AXES, capacity: RANK });
        }
        Ok(Self { rank, shape: [0; RANK], strides: [0; RANK] })
    }

    #[inline]
    fn dims(&self) -> Dims<'_> {
        let rank = self.rank.min(RANK);
        Dims { shape: &self.shape[..rank], strides: &self.strides[..rank] }
    }

    #[inline]
    fn dims_mut(&mut self) -> DimsMut<'_> {
        let rank = self.rank.min(RANK);
        DimsMut { shape: &mut self.shape[..rank], strides: &mut self.strides[..rank] }
    }
}
