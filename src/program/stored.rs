//! The types that a program reads and writes, beside the one that it computes in.
#![forbid(unsafe_code)]

use core::any::TypeId;

#[cfg(feature = "half")]
use half::{bf16, f16};

use super::float::Float;
use crate::convert::run_unstaged;
use crate::nest::{Loop, Pointers};

/// Casts each element of a nest that steps `[destination, source]`, under the copy contract.
pub type Conversion = unsafe fn(&mut [Loop<2>], Pointers<2>);

/// A type that a program of `T`s can read: `T`, an integer, `bool`, or for `f32` a 16-bit float. This
/// trait is sealed.
#[expect(private_bounds, reason = "so that only this crate can call its methods")]
pub trait InputElement<T>: Readable<T> {}

/// The private half of [`InputElement`].
pub(crate) trait Readable<T> {
    const READ: Option<Conversion>;
}

/// A type that a program of `T`s can write: `T`, or for `f32` a 16-bit float, to which each result is rounded
/// to nearest. This trait is sealed.
#[expect(private_bounds, reason = "so that only this crate can call its methods")]
pub trait OutputElement<T>: InputElement<T> + Writable<T> {}

/// The private half of [`OutputElement`].
pub(crate) trait Writable<T> {
    const WRITE: Option<Conversion>;
}

impl<T: Float> InputElement<T> for T {}
impl<T: Float> OutputElement<T> for T {}

impl<T: Float> Readable<T> for T {
    const READ: Option<Conversion> = None;
}

impl<T: Float> Writable<T> for T {
    const WRITE: Option<Conversion> = None;
}

macro_rules! stored {
    ($($name:ident $type:ty),*; $($half_name:ident $half:ty),*) => {
        /// The type of an input's elements.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Stored {
            /// The program's own, which a layout with no elements stands for.
            Own,
            $($name,)*
            $(#[cfg(feature = "half")] $half_name,)*
        }

        impl Stored {
            #[inline(always)]
            pub fn of<U>() -> Self {
                // `typeid` ignores lifetimes, which none of these types has.
                let id = typeid::of::<U>();
                $(if size_of::<U>() == size_of::<$type>() && id == TypeId::of::<$type>() {
                    return Self::$name;
                })*
                $(#[cfg(feature = "half")]
                if size_of::<U>() == size_of::<$half>() && id == TypeId::of::<$half>() {
                    return Self::$half_name;
                })*
                Self::Own
            }

            /// The bytes in an element, for a program whose own have `own`.
            #[inline]
            pub fn size(self, own: usize) -> usize {
                match self {
                    Self::Own => own,
                    $(Self::$name => size_of::<$type>(),)*
                    $(#[cfg(feature = "half")] Self::$half_name => size_of::<$half>(),)*
                }
            }
        }

        $(
            impl<T: Float> InputElement<T> for $type {}

            impl<T: Float> Readable<T> for $type {
                const READ: Option<Conversion> = Some(run_unstaged::<$type, T>);
            }
        )*

        $(
            #[cfg(feature = "half")]
            const _: () = {
                impl InputElement<f32> for $half {}
                impl OutputElement<f32> for $half {}

                impl Readable<f32> for $half {
                    const READ: Option<Conversion> = Some(run_unstaged::<$half, f32>);
                }

                impl Writable<f32> for $half {
                    const WRITE: Option<Conversion> = Some(run_unstaged::<f32, $half>);
                }
            };
        )*
    };
}

stored! {
    Bool bool, I8 i8, U8 u8, I16 i16, U16 u16, I32 i32, U32 u32, I64 i64, U64 u64;
    F16 f16, Bf16 bf16
}
