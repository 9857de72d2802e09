//! The operands of elementwise work, as types: a tuple of roles, the output first.
#![forbid(unsafe_code)]

use core::marker::PhantomData;
use core::mem::needs_drop;

use crate::stage::{Operand, is_plain};

/// Read, and the kernel does not keep the address.
pub struct In<T>(PhantomData<T>);
/// Replaced, whatever it held.
pub struct Out<T>(PhantomData<T>);
/// Read and written by a kernel that cannot panic.
pub struct InOut<T>(PhantomData<T>);
/// Read and written by a caller's closure. It is never staged, so a panic loses no change.
pub struct InPlace<T>(PhantomData<T>);

/// How a kernel uses an operand.
pub trait Role {
    type Element;
    const READ: bool;
    const WRITTEN: bool;
    const MOVABLE: bool;
}

macro_rules! roles {
    ($($role:ident: $read:literal, $written:literal, $movable:literal;)*) => {$(
        impl<T> Role for $role<T> {
            type Element = T;
            const READ: bool = $read;
            const WRITTEN: bool = $written;
            const MOVABLE: bool = $movable;
        }
    )*};
}

roles! {
//           READ   WRITTEN MOVABLE
    In:      true,  false,  true;
    Out:     false, true,   true;
    InOut:   true,  true,   true;
    InPlace: true,  true,   false;
}

/// A tuple of `K` roles.
pub trait Operands<const K: usize> {
    const SIZES: [usize; K];
    /// Whether every element is like a number or a pixel, so that its loops may be vectorised.
    const SIMPLE: bool;

    fn describe() -> [Operand; K];
}

macro_rules! tuples {
    ($($k:literal: $($role:ident)*;)*) => {$(
        impl<$($role: Role),*> Operands<$k> for ($($role,)*) {
            const SIZES: [usize; $k] = [$(size_of::<$role::Element>()),*];
            const SIMPLE: bool = $(is_simple::<$role::Element>())&&*;

            #[inline]
            fn describe() -> [Operand; $k] {
                [$(Operand {
                    size: size_of::<$role::Element>(),
                    movable: $role::MOVABLE && is_plain::<$role::Element>(),
                    read: $role::READ,
                    written: $role::WRITTEN,
                }),*]
            }
        }
    )*};
}

tuples! {
    1: O;
    2: O A;
    3: O A B;
    4: O A B C;
}

const fn is_simple<T>() -> bool {
    !needs_drop::<T>() && size_of::<T>() <= 16
}
