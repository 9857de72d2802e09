//! The order of a scan's operations, which every walk follows.
//!
//! A lane is cut into **blocks**. Each result joins the elements of its block so far, and then the **carry** from the
//! blocks before. So a block need not wait for the last to end. The carry is that block's last result, and for a
//! float sum it also keeps what that lost to rounding. No element then passes through more than 34 roundings,
//! and the carry's own error is that of twice the digits.
#![forbid(unsafe_code)]

use core::marker::PhantomData;

use crate::element::{Arith, Element, Monoid, Number, Stored};

/// It decides bits.
pub const BLOCK: usize = 32;

/// A scan of `T`s into `O`s.
pub struct Steps<T, O, M>(PhantomData<(T, O, M)>);

/// What a scan works in.
pub type Value<S> = <<S as Scanning>::Output as Stored>::Wide;

/// The types of a scan, and its arithmetic.
pub(crate) trait Scanning: Sized {
    type Element: Element;
    type Output: Element;
    type Join: Monoid;

    /// Whether it rounds, and so may leave the range of floats on the way.
    const ROUNDS: bool = Value::<Self>::IS_FLOAT && !Self::Join::SELECTS;

    #[inline(always)]
    fn multiplies() -> bool {
        Self::Join::identity::<i8>() == 1
    }

    /// What an empty block is, and a lane's first carry.
    #[inline(always)]
    fn none() -> Value<Self> {
        Self::Join::identity()
    }

    /// Takes an element into its block.
    #[inline(always)]
    fn take(block: Value<Self>, element: Self::Element) -> Value<Self> {
        Self::Join::join(block, element.to_wide().cast_to())
    }

    #[inline(always)]
    fn result([carry, lost]: [Value<Self>; 2], block: Value<Self>) -> Self::Output {
        Self::Output::from_wide(match Self::ROUNDS {
            // A result may vanish, since nothing is made from it.
            true if Self::multiplies() => carry.times(block),
            true => carry.plus(lost.plus(block)),
            false => Self::Join::join(carry, block),
        })
    }

    /// The carry after a whole block.
    #[inline(always)]
    fn carry([carry, lost]: [Value<Self>; 2], block: Value<Self>) -> [Value<Self>; 2] {
        if Self::ROUNDS && !Self::multiplies() {
            let [carry, lost] = carry.two_sum(lost.plus(block));
            // A loss of nothing becomes -0, which leaves a sum of -0 as it is.
            [carry, lost.filled(0u8).minus(lost).reversed()]
        } else {
            [Self::Join::join(carry, block), lost]
        }
    }
}

impl<T: Element, O: Element, M: Monoid> Scanning for Steps<T, O, M> {
    type Element = T;
    type Output = O;
    type Join = M;
}
