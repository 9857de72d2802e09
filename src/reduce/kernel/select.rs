//! Finding a pass's table for the active instruction set.

use core::marker::PhantomData;

use crate::element::Registers;
use crate::reduce::drive::table::{Pass, Table};
use crate::simd::{self, Baseline, HAS_VECTORS, Kernel, Simd};

/// A pass that has a table for each instruction set.
pub(crate) trait Tables {
    /// With the vectors of `S`, and no kernel for the brief route.
    fn plain<S: Registers>() -> &'static Table;
    /// With that kernel too, if `S` is worth it.
    fn tuned<S: Simd>() -> &'static Table;
}

/// The pass of `T` with these `parameters`. Its kernels can run on this CPU.
#[inline(always)]
pub fn active<T: Tables>(parameters: *const ()) -> Pass<'static> {
    struct Select<'a, T>(&'a mut Pass<'static>, PhantomData<T>);

    impl<T: Tables> Kernel for Select<'_, T> {
        /// Where there are vectors only a test turns them off, so no user compiles a third table.
        #[inline(always)]
        unsafe fn scalar(self) {
            self.0.strided = HAS_VECTORS;
        }

        #[inline(always)]
        unsafe fn vector<S: Simd>(self, _: S) {
            self.0.table = T::tuned::<S>();
        }
    }

    let mut pass = Pass { table: T::plain::<Baseline>(), parameters, strided: false };
    // SAFETY: this kernel asks nothing.
    unsafe { simd::dispatch(Select::<T>(&mut pass, PhantomData)) };
    pass
}

/// Calls `body` in a function that is compiled for `S`, with its token.
///
/// # Safety
/// The CPU has that instruction set.
#[inline(always)]
pub unsafe fn on<S: Registers, R>(body: impl FnOnce(S) -> R) -> R {
    // SAFETY: passed on from the caller.
    let isa = unsafe { S::assume_available() };
    isa.inside(
        #[inline(always)]
        move || body(isa),
    )
}
