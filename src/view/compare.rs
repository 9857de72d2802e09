//! Equality of views.

use super::{ViewMutOf, ViewOf};
use crate::layout::Rank;

macro_rules! equality {
    ($($view:ident == $other:ident),*) => {$(
        /// Views are equal if their shapes and their elements are, whatever their strides.
        impl<T: PartialEq<U>, U, R: Rank, Q: Rank> PartialEq<$other<'_, U, Q>> for $view<'_, T, R> {
            fn eq(&self, other: &$other<'_, U, Q>) -> bool {
                self.dims().shape == other.dims().shape && self.iter().eq(other)
            }
        }
    )*};
}

equality!(ViewOf == ViewOf, ViewOf == ViewMutOf, ViewMutOf == ViewOf, ViewMutOf == ViewMutOf);

impl<T: Eq, R: Rank> Eq for ViewOf<'_, T, R> {}
impl<T: Eq, R: Rank> Eq for ViewMutOf<'_, T, R> {}
