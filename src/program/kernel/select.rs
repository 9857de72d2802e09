//! Choosing an operation's vector kernels, for the instruction set in use.

use core::marker::PhantomData;

use super::products::{Products, products};
use super::rows::{Lanewise, Role, Row, row};
use crate::program::float::Float;
use crate::simd::{self, Kernel, Simd};

/// An operation's vector kernels. With scalars in use there are none.
#[derive(Default)]
pub struct Vectors {
    /// There is one if the results are adjacent, and each operand is adjacent or, beside one that
    /// is, does not move.
    pub row: Option<Row>,
    /// For `+` and `-`, the kernel that joins two products with it.
    pub products: Option<Products>,
}

/// The kernels of `F`, for rows that step `[result, a, b]`.
pub fn select<T: Float, F: Lanewise>(steps: [isize; 3]) -> Vectors {
    let mut found = Vectors::default();
    // SAFETY: selecting has no condition.
    unsafe { simd::dispatch(Select::<T, F> { steps, found: &mut found, types: PhantomData }) };
    found
}

struct Select<'a, T, F> {
    steps: [isize; 3],
    found: &'a mut Vectors,
    types: PhantomData<(T, F)>,
}

impl<T: Float, F: Lanewise> Kernel for Select<'_, T, F> {
    #[inline]
    unsafe fn scalar(self) {}

    /// The token shows that the CPU has `S`, which is all that these kernels need beyond what their
    /// pointers' types state.
    #[inline]
    unsafe fn vector<S: Simd>(self, _: S) {
        let [result, a, b] =
            self.steps.map(|step| (step == size_of::<T>().cast_signed(), step == 0));
        self.found.row = match (result, a, b) {
            ((false, _), ..) => None,
            (_, (true, _), (adjacent, _)) if adjacent || !F::BINARY => {
                Some(row::<T, F, S, false, false>)
            }
            (_, (true, _), (_, true)) if const { F::BINARY } => Some(row::<T, F, S, false, true>),
            (_, (_, true), (true, _)) if const { F::BINARY } => Some(row::<T, F, S, true, false>),
            _ => None,
        };
        if const { matches!(F::ROLE, Role::Sum) } {
            self.found.products = Some(products::<T, F, S>);
        }
    }
}
