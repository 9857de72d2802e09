//! Conversions between fixed and dynamic ranks.

use super::{Dyn, DynLayout};
use crate::Error;
use crate::layout::{Fixed, Layout, LayoutOf, Rank, check};
use crate::view::{ViewMutOf, ViewOf};

impl<R: Rank> LayoutOf<R> {
    /// The same layout, with its rank known only at run time.
    #[inline]
    pub fn into_dyn(self) -> DynLayout {
        self.with_rank()
    }

    /// The same layout with a rank of `N`, or [`Error::RankMismatch`] if it has another.
    #[inline]
    pub fn into_fixed<const N: usize>(self) -> Result<Layout<N>, Error> {
        check::same_rank(N, self.rank())?;
        Ok(self.with_rank())
    }
}

impl<const N: usize> From<Layout<N>> for LayoutOf<Dyn> {
    #[inline]
    fn from(layout: Layout<N>) -> Self {
        layout.into_dyn()
    }
}

impl<const N: usize> TryFrom<DynLayout> for LayoutOf<Fixed<N>> {
    type Error = Error;

    #[inline]
    fn try_from(layout: DynLayout) -> Result<Self, Error> {
        layout.into_fixed()
    }
}

macro_rules! conversions {
    ($view:ident) => {
        impl<'a, T, R: Rank> $view<'a, T, R> {
            /// The same view, with its rank known only at run time.
            #[inline]
            pub fn into_dyn(self) -> $view<'a, T, Dyn> {
                let (first, layout) = self.into_layout();
                // SAFETY: these are the elements of the view that was consumed.
                unsafe { $view::from_layout(first, layout.into_dyn()) }
            }

            /// The same view with a rank of `N`, or [`Error::RankMismatch`] if it has another.
            #[inline]
            pub fn into_fixed<const N: usize>(self) -> Result<$view<'a, T, Fixed<N>>, Error> {
                let (first, layout) = self.into_layout();
                // SAFETY: these are the elements of the view that was consumed.
                Ok(unsafe { $view::from_layout(first, layout.into_fixed()?) })
            }
        }

        impl<'a, T, const N: usize> From<$view<'a, T, Fixed<N>>> for $view<'a, T, Dyn> {
            #[inline]
            fn from(view: $view<'a, T, Fixed<N>>) -> Self {
                view.into_dyn()
            }
        }

        impl<'a, T, const N: usize> TryFrom<$view<'a, T, Dyn>> for $view<'a, T, Fixed<N>> {
            type Error = Error;

            #[inline]
            fn try_from(view: $view<'a, T, Dyn>) -> Result<Self, Error> {
                view.into_fixed()
            }
        }
    };
}

conversions!(ViewOf);
conversions!(ViewMutOf);
