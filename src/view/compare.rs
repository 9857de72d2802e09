//! Equality of views.

use core::slice;

use super::{ViewMutOf, ViewOf};
use crate::layout::Rank;
use crate::nest::{self, Loop, Output, bind};

/// Compares in the order of `a`'s memory, and dense rows as slices.
#[inline]
fn equal<T: PartialEq<U>, U, R: Rank, Q: Rank>(a: &ViewOf<'_, T, R>, b: &ViewOf<'_, U, Q>) -> bool {
    let mut loops = R::store(a.rank(), Loop::ONCE);
    match bind::unary(loops.as_mut(), Output::Strided(a.dims()), b.dims()) {
        Err(_) => return false,
        Ok(0) => return true,
        Ok(_) => {}
    }
    let mut at = [a.address(), b.address()];
    let (row, outer) = nest::split_inner(nest::simplify(loops.as_mut(), &mut at));
    let dense = row.step == [size_of::<T>(), size_of::<U>()].map(usize::cast_signed);
    // SAFETY: this is called with elements of the two views, and with `len` adjacent ones from each.
    let same = |[x, y]: nest::Pointers<2>, len| unsafe {
        slice::from_raw_parts(x.cast::<T>(), len) == slice::from_raw_parts(y.cast::<U>(), len)
    };
    while if dense { same(at, row.len) } else { (0..row.len).all(|i| same(row.moved(at, i), 1)) } {
        if !nest::advance(outer, &mut at) {
            return true;
        }
    }
    false
}

macro_rules! equality {
    ($($view:ident == $other:ident: |$a:ident, $b:ident| $equal:expr;)*) => {$(
        /// Views are equal if their shapes and their elements are, whatever their strides.
        impl<T: PartialEq<U>, U, R: Rank, Q: Rank> PartialEq<$other<'_, U, Q>> for $view<'_, T, R> {
            fn eq(&self, other: &$other<'_, U, Q>) -> bool {
                let ($a, $b) = (self, other);
                $equal
            }
        }
    )*};
}

equality! {
    ViewOf == ViewOf: |a, b| equal(a, b);
    ViewOf == ViewMutOf: |a, b| equal(a, &b.view());
    ViewMutOf == ViewOf: |a, b| equal(&a.view(), b);
    ViewMutOf == ViewMutOf: |a, b| equal(&a.view(), &b.view());
}

impl<T: Eq, R: Rank> Eq for ViewOf<'_, T, R> {}
impl<T: Eq, R: Rank> Eq for ViewMutOf<'_, T, R> {}
