//! An extreme so far.

use crate::element::{Monoid, Number};
use crate::reduce::kernel::scan::outranks;

/// How many indices a lane of `T` can count exactly. Indices share the elements' lanes.
pub const fn countable<T>() -> usize {
    match size_of::<T>() {
        1 => 128,
        2 => 1 << 15,
        _ => 1 << 23,
    }
}

/// An element and its position. As a search's total, it starts with the position.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Candidate<T> {
    pub position: usize,
    pub value: T,
}

impl<T: Number> Candidate<T> {
    /// The more extreme of the two, or the earlier if they tie.
    #[inline(always)]
    pub fn best<M: Monoid>(self, other: Self) -> Self {
        let (early, late) =
            if self.position < other.position { (self, other) } else { (other, self) };
        if outranks::<T, M>(late.value, early.value) { late } else { early }
    }
}
