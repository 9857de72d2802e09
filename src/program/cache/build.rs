//! The functions that describe a cache's expression.

use crate::Error;
use crate::program::capacity::{Bounded, Capacity};
use crate::program::graph::{Graph, Node};
use crate::program::input::LayoutRef;

/// A build function as a plain pointer, which lets a cache's type be named in a field or a static.
pub type Build<T, C = Bounded> =
    for<'g> fn(&'g Graph<T, C>, &[LayoutRef<'_>]) -> Result<Node<'g, T>, Error>;

/// A build function as a plain pointer, with the values that a closure would capture. See
/// [`ProgramCache::capturing`](super::ProgramCache::capturing).
#[derive(Clone)]
pub struct Capturing<T, S, C: Capacity = Bounded> {
    pub(super) values: S,
    pub(super) build: BuildFrom<T, S, C>,
}

pub type BuildFrom<T, S, C> =
    for<'g> fn(&S, &'g Graph<T, C>, &[LayoutRef<'_>]) -> Result<Node<'g, T>, Error>;

/// What a [`ProgramCache`](super::ProgramCache) builds with: a function or closure like [`Build`], boxed or
/// not, or a [`Capturing`]. This trait is sealed.
#[expect(private_bounds, reason = "so that only this crate can call its methods")]
pub trait Builder<T, C: Capacity = Bounded>: Describe<T, C> {}

/// The private half of [`Builder`].
pub(crate) trait Describe<T, C: Capacity> {
    fn describe<'g>(
        &mut self,
        graph: &'g Graph<T, C>,
        layouts: &[LayoutRef<'_>],
    ) -> Result<Node<'g, T>, Error>;
}

impl<T, C: Capacity, F> Builder<T, C> for F where
    F: for<'g> FnMut(&'g Graph<T, C>, &[LayoutRef<'_>]) -> Result<Node<'g, T>, Error>
{
}

impl<T, C: Capacity, F> Describe<T, C> for F
where
    F: for<'g> FnMut(&'g Graph<T, C>, &[LayoutRef<'_>]) -> Result<Node<'g, T>, Error>,
{
    #[inline]
    fn describe<'g>(
        &mut self,
        graph: &'g Graph<T, C>,
        layouts: &[LayoutRef<'_>],
    ) -> Result<Node<'g, T>, Error> {
        self(graph, layouts)
    }
}

impl<T, S, C: Capacity> Builder<T, C> for Capturing<T, S, C> {}

impl<T, S, C: Capacity> Describe<T, C> for Capturing<T, S, C> {
    #[inline]
    fn describe<'g>(
        &mut self,
        graph: &'g Graph<T, C>,
        layouts: &[LayoutRef<'_>],
    ) -> Result<Node<'g, T>, Error> {
        (self.build)(&self.values, graph, layouts)
    }
}

impl<T, S: core::fmt::Debug, C: Capacity> core::fmt::Debug for Capturing<T, S, C> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_tuple("Capturing").field(&self.values).finish()
    }
}
