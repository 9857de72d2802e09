//! What the probes share. `tests/targets/bounds` builds them and reads the results.
#![no_std]

pub mod jobs;

use core::hint::black_box;

use stridekit::{Error, View, ViewMut};

/// A value that the optimiser knows nothing about, for a program that is linked and never run.
pub fn unknown<T: Default>() -> T {
    black_box(T::default())
}

/// Makes the optimiser compute `value`.
pub fn keep<T>(value: T) {
    black_box(value);
}

/// Bits that look random.
pub fn noise(i: usize) -> u32 {
    let x = (i as u32).wrapping_add(1).wrapping_mul(0x9E37_79B1);
    let x = (x ^ (x >> 15)).wrapping_mul(0x85EB_CA6B);
    x ^ (x >> 13)
}

/// A view whose buffer, shape, strides and offset are all unknown.
pub fn source<'a, T, const N: usize>() -> Result<View<'a, T, N>, Error> {
    View::strided(unknown(), black_box([0; N]), black_box([0; N]), unknown())
}

/// Like [`source`].
pub fn destination<'a, T, const N: usize>() -> Result<ViewMut<'a, T, N>, Error> {
    ViewMut::strided(unknown(), black_box([0; N]), black_box([0; N]), unknown())
}

/// Rotates 16-bit pixels by an unknown number of turns.
#[inline(never)]
pub fn rotate<const N: usize>() -> Result<(), Error> {
    source::<u16, N>()?.rotate90(unknown(), [N - 2, N - 1])?.copy_into(&mut destination::<_, N>()?)
}

#[cfg(feature = "defmt")]
const _: () = {
    use stridekit::reduce::{ArgMax, ArgMin, Max, Mean, Min, Prod, Sum, Var};

    const fn logs<T: defmt::Format>() {}
    logs::<(Error, stridekit::Layout<2>, stridekit::Slice, stridekit::simd::Isa)>();
    logs::<(ArgMax, ArgMin, Max, Mean, Min, Prod, Sum, Var)>();
};
