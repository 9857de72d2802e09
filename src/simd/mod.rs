//! The choice of instruction set.
//!
//! Every operation runs on the best instruction set that the CPU has, with no flag or feature, and
//! gives the same bits on each. [`Isa`] tells which one that is, and lets tests choose another.

// Every choice by CPU or operating system is made in this folder. Each back end offers the same
// items: `Baseline`, `HAS_VECTORS`, `available`, `active`, `force`, `dispatch`, `widest`, `prefetch`,
// `barrier`, `stores_need_prefetch`, `binary16_row`, `permuted_row`, `widest_lanes` and `WidestFloats`.
mod bytes;
pub(crate) mod packed;
#[allow(dead_code, reason = "a target with vectors uses a part, or none")]
mod scalar;
mod small;
#[cfg(any(
    target_feature = "sse2",
    all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"),
    all(target_arch = "wasm32", target_feature = "simd128")
))]
mod vector;
mod words;
mod x87;

use core::fmt;
use core::mem::MaybeUninit;

pub(crate) use backend::{
    Baseline, HAS_VECTORS, WidestFloats, barrier, binary16_row, dispatch, permuted_row, prefetch,
    stores_need_prefetch, widest, widest_lanes,
};
pub(crate) use bytes::{BLOCK, Bytes, Permutation, PermutedRow};
pub(crate) use small::{ARM_FPU, add_groups, hidden, rolled};
pub(crate) use words::{Lanes, WithLanes, Words};

#[cfg(not(any(
    target_feature = "sse2",
    all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"),
    all(target_arch = "wasm32", target_feature = "simd128")
)))]
use self::scalar as backend;
#[cfg(any(
    target_feature = "sse2",
    all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"),
    all(target_arch = "wasm32", target_feature = "simd128")
))]
use self::vector::backend;
use crate::element::{Ieee, Real, Registers, Token, Vector};

/// Whether the target has an operating system that leaves room on the stack for buffers and tables.
/// A real-time one, whose tasks have a few KiB, counts as bare metal.
pub(crate) const HOSTED: bool = cfg!(all(
    any(unix, windows, target_family = "wasm"),
    not(any(
        target_os = "none",
        target_os = "espidf",
        target_os = "horizon",
        target_os = "nuttx",
        target_os = "rtems",
        target_os = "vita",
        target_os = "vxworks",
    ))
));

/// Whether memory is likely to sit behind a cache. A microcontroller gains nothing from blocking,
/// and would pay for it in flash.
pub(crate) const CACHED: bool = HOSTED || cfg!(target_pointer_width = "64");

/// Whether comparing floats is likely to be a library call.
pub(crate) const SOFT_FLOAT: bool =
    !HOSTED && !cfg!(any(target_abi = "eabihf", target_feature = "sse2", target_feature = "neon"));

/// Whether `as` is the fastest way from a float to an integer. On x86 it is not vectorised, since
/// the instructions there do not saturate.
pub(crate) const SATURATING_CASTS: bool = !cfg!(target_feature = "sse2");

/// Converts `len` adjacent numbers from binary16 to `f32` or back, rounding ties to even.
///
/// # Safety
/// They are readable at `src` and writable at `dst`, the two do not overlap, and `len` is at least
/// [`BINARY16_LANES`].
pub(crate) type Binary16Row = unsafe fn(dst: *mut u8, src: *const u8, len: usize);

/// The numbers that a [`Binary16Row`] converts at once.
pub(crate) const BINARY16_LANES: usize = 8;

/// The bytes in a cache line. A wrong guess costs only speed.
pub(crate) const LINE: usize = 64;

/// Calls `body` with each number below `N`, in code that has no loop. On bare metal that holds in a build for size too.
#[inline(always)]
pub(crate) fn each_of<const N: usize>(mut body: impl FnMut(usize)) {
    if const { HOSTED } {
        for i in 0..N {
            body(i);
        }
    } else {
        crate::nest::unrolled::<N>(body);
    }
}

/// [`core::array::from_fn`] in the same way.
#[inline(always)]
pub(crate) fn array_of<T: Copy, const N: usize>(make: impl Fn(usize) -> T) -> [T; N] {
    let mut array = [const { MaybeUninit::uninit() }; N];
    each_of::<N>(
        #[inline(always)]
        |i| _ = array[i].write(make(i)),
    );
    // SAFETY: every element has been written, and the two arrays have one layout.
    unsafe { array.as_ptr().cast::<[T; N]>().read() }
}

/// The square root, in a form that the compiler can vectorise. It cannot do that with libm's.
#[inline(always)]
pub(crate) fn root<R: Ieee>(x: R) -> R {
    // SAFETY: every CPU of the target has its baseline.
    let token = unsafe { Baseline::assume_available() };
    R::Reals::<Baseline>::splat(token, x).root().to_lanes()[0]
}

/// An instruction set that the kernels are written for.
///
/// ```
/// use stridekit::simd::Isa;
///
/// println!("running on {}", Isa::active());
/// for isa in Isa::available() {
///     assert!(isa.force());
///     // Test something here.
/// }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Isa {
    /// No vector instructions: microcontrollers, kernels, and CPUs not listed here.
    Scalar,
    /// 128-bit vectors on x86.
    Sse2,
    /// 256-bit vectors on x86, with the rest of x86-64-v3.
    Avx2,
    /// 128-bit vectors on AArch64.
    Neon,
    /// 128-bit vectors on WebAssembly, when built with `-Ctarget-feature=+simd128`.
    Simd128,
    /// AVX2, and 512-bit vectors for moving channels and for some kernels of [`image`](crate::image) and
    /// [`program`](crate::program): from Ice Lake and Zen 4 on.
    Avx512,
}

impl Isa {
    /// The instruction set in use: the best available one, unless another was forced.
    #[inline]
    pub fn active() -> Self {
        backend::active()
    }

    /// The instruction sets that this build can use on this CPU, from worst to best.
    pub fn available() -> impl DoubleEndedIterator<Item = Self> + Clone {
        backend::available().iter().copied()
    }

    /// Makes the whole program use this instruction set from its next operation on.
    ///
    /// Returns `false`, and changes nothing, if it is not [available](Self::available). Results
    /// are the same on every instruction set, so this is for tests and benchmarks. Whichever is
    /// forced, the compiler may vectorise plain loops with what the whole target has.
    #[must_use = "the instruction set may not be available"]
    pub fn force(self) -> bool {
        backend::force(self)
    }
}

impl fmt::Display for Isa {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Scalar => "scalar",
            Self::Sse2 => "SSE2",
            Self::Avx2 => "AVX2",
            Self::Avx512 => "AVX-512",
            Self::Neon => "NEON",
            Self::Simd128 => "simd128",
        })
    }
}

/// A vector instruction set. A value is proof that the CPU has it.
pub(crate) trait Simd: Registers + Bytes + Words<<Self as Bytes>::Register> {}

impl<S: Registers + Bytes + Words<S::Register>> Simd for S {}

/// Work that has a scalar and a vector form, for [`dispatch`] to choose between.
pub(crate) trait Kernel {
    /// # Safety
    /// As the implementing type states.
    unsafe fn scalar(self);

    /// # Safety
    /// As the implementing type states.
    #[allow(dead_code, reason = "not called on a target with no vector unit")]
    unsafe fn vector<S: Simd>(self, simd: S);
}
