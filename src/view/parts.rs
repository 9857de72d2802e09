//! Taking views apart and putting them together, for code that has checked a layout already.

use core::marker::PhantomData;
use core::ptr::NonNull;

use super::{ViewMutOf, ViewOf};
use crate::layout::{LayoutOf, Rank};

macro_rules! parts {
    ($view:ident) => {
        impl<T, R: Rank> $view<'_, T, R> {
            /// # Safety
            /// The two must meet this type's invariant, for the lifetime that the caller picks.
            #[inline]
            pub(crate) unsafe fn from_layout(first: NonNull<T>, layout: LayoutOf<R>) -> Self {
                Self { first, layout, borrow: PhantomData }
            }

            #[inline]
            pub(crate) fn into_layout(self) -> (NonNull<T>, LayoutOf<R>) {
                (self.first, self.layout)
            }
        }
    };
}

parts!(ViewOf);
parts!(ViewMutOf);
