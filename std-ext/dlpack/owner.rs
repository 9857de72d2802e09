//! What can give its elements away.

use alloc::boxed::Box;
#[cfg(target_has_atomic = "ptr")]
use alloc::sync::Arc;
use alloc::vec::Vec;

use crate::Error;
use crate::std_ext::tensor::Tensor;

/// A buffer that [`Handle::export`](crate::dlpack::Handle::export) can hand to a consumer.
///
/// A consumer may write whatever the flags say, so an owner lends its elements mutably. An `Arc`
/// does so only while there is no other `Arc` or `Weak` to them.
///
/// The trait is safe to implement. An export calls [`elements`](Self::elements) once, after moving
/// the owner to where it will stay, and holds that borrow until it drops the owner.
pub trait Owner: Send + 'static {
    /// The type of the elements.
    type Element;

    /// All the elements, or [`Error::SharedOwner`] if something else can reach them.
    fn elements(&mut self) -> Result<&mut [Self::Element], Error>;
}

macro_rules! buffers {
    ($([$($generics:tt)*] $buffer:ty, $this:ident => $elements:expr;)*) => {$(
        impl<T: Send + 'static, $($generics)*> Owner for $buffer {
            type Element = T;

            #[inline]
            fn elements(&mut $this) -> Result<&mut [T], Error> {
                Ok($elements)
            }
        }
    )*};
}

buffers! {
    [] [T], self => self;
    [const N: usize] [T; N], self => self;
    [] Vec<T>, self => self;
    [] Tensor<T>, self => self.as_mut_slice();
}

impl<O: Owner + ?Sized> Owner for &'static mut O {
    type Element = O::Element;

    #[inline]
    fn elements(&mut self) -> Result<&mut [O::Element], Error> {
        O::elements(self)
    }
}

impl<O: Owner + ?Sized> Owner for Box<O> {
    type Element = O::Element;

    #[inline]
    fn elements(&mut self) -> Result<&mut [O::Element], Error> {
        O::elements(self)
    }
}

#[cfg(target_has_atomic = "ptr")]
impl<O: Owner + Sync + ?Sized> Owner for Arc<O> {
    type Element = O::Element;

    #[inline]
    fn elements(&mut self) -> Result<&mut [O::Element], Error> {
        Arc::get_mut(self).ok_or(Error::SharedOwner)?.elements()
    }
}
