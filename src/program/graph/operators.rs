//! Rust's operators, on nodes and scalars.
#![forbid(unsafe_code)]

use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use super::node::{Node, Operand};
use crate::program::float::Float;
use crate::program::kernel::formula;

impl<T: Float> Neg for Node<'_, T> {
    type Output = Self;

    fn neg(self) -> Self {
        self.map::<formula::Neg>()
    }
}

macro_rules! operators {
    ($($op:ident $method:ident, $assign:ident $assign_method:ident;)*) => {$(
        impl<T: Float, Other: Operand<T>> $op<Other> for Node<'_, T> {
            type Output = Self;

            fn $method(self, other: Other) -> Self {
                self.zip::<formula::$op>(other)
            }
        }

        impl<T: Float, Other: Operand<T>> $assign<Other> for Node<'_, T> {
            fn $assign_method(&mut self, other: Other) {
                *self = self.zip::<formula::$op>(other);
            }
        }

        operators!(@scalar $op $method f32 f64);
    )*};
    (@scalar $op:ident $method:ident $($float:ty)*) => {$(
        impl<'g> $op<Node<'g, $float>> for $float {
            type Output = Node<'g, $float>;

            #[inline] // It is not generic, so every build of the crate would compile its kernels.
            fn $method(self, node: Node<'g, $float>) -> Node<'g, $float> {
                node.scalar(self).zip::<formula::$op>(node)
            }
        }
    )*};
}

operators! {
    Add add, AddAssign add_assign;
    Sub sub, SubAssign sub_assign;
    Mul mul, MulAssign mul_assign;
    Div div, DivAssign div_assign;
}
