//! Cloning a view into new memory, with the copy engine where the element type allows it.

use core::any::TypeId;
use core::mem::MaybeUninit;

use crate::Error;
use crate::layout::Rank;
use crate::map::initialise;
use crate::view::{Destination, ViewOf};

/// After `Ok`, every place of `dst` holds a clone of the view's element at the same position.
#[inline]
pub fn clone_into<T: Clone + 'static, R: Rank>(
    view: &ViewOf<'_, T, R>,
    dst: &mut (impl Destination<MaybeUninit<T>> + ?Sized),
) -> Result<(), Error> {
    // Unlike `stage::is_plain`, these tests fold away, so that only one of the ways is compiled.
    macro_rules! copy_if_among {
        ($($plain:ty),*) => {$(
            if const { size_of::<T>() == size_of::<$plain>() && align_of::<T>() == align_of::<$plain>() } {
                if TypeId::of::<T>() == TypeId::of::<$plain>() {
                    let (first, layout) = view.clone().into_layout();
                    // SAFETY: `T` is that type, so this is the same view, and `dst` has places for it.
                    return unsafe {
                        ViewOf::<$plain, R>::from_layout(first.cast(), layout).copy_to(dst.target())
                    };
                }
            }
        )*};
    }
    copy_if_among!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);
    copy_if_among!(f32, f64, bool, char);
    copy_if_among!([u8; 1], [u8; 2], [u8; 3], [u8; 4], [u8; 6], [u8; 8], [u8; 12], [u8; 16]);
    #[cfg(feature = "half")]
    copy_if_among!(half::f16, half::bf16);
    // SAFETY: a `MaybeUninit<T>` is a place for a `T`.
    unsafe { view.map_to(dst.target(), T::clone, initialise()) }
}
