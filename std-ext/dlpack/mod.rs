//! The half of DLPack that allocates: exports, and views of any rank.

mod block;
mod export;
mod integer;
mod metadata;
mod owner;
mod parts;

pub use metadata::Metadata;
pub use owner::Owner;

use super::dynamic::{DynView, DynViewMut};
use crate::Error;
use crate::dlpack::{Abi, Borrowed, Descriptor, Handle, Viewable};

impl Descriptor {
    /// A view of the elements, of any rank. The other errors of [`fixed_view`](Self::fixed_view)
    /// apply.
    #[inline]
    pub fn view<T: Viewable>(&self) -> Result<DynView<'_, T>, Error> {
        self.view_of()
    }
}

impl<M: Abi> Handle<M> {
    /// Like [`Descriptor::view`], and also refuses a tensor that is read-only or
    /// [may overlap itself](crate::ViewMutOf::strided).
    #[inline]
    pub fn view_mut<T: Viewable>(&mut self) -> Result<DynViewMut<'_, T>, Error> {
        self.lend_mut()
    }
}

impl Borrowed<'_> {
    /// Like [`Descriptor::view`], and also refuses a tensor that is read-only or
    /// [may overlap itself](crate::ViewMutOf::strided).
    #[inline]
    pub fn view_mut<T: Viewable>(&mut self) -> Result<DynViewMut<'_, T>, Error> {
        self.lend_mut()
    }
}

#[cfg(doctest)]
#[doc = include_str!("../../tests/arrays/dlpack/compile_fail.md")]
struct CompileFail;
