//! The kernels, which know a type and no layout. They are compiled once, with the crate.
//!
//! Samples are resampled as **lanes**: bytes as they are, bytes with an alpha as `i32`, and the wider
//! samples as `f32`.

mod bytes;
mod halve;
mod job;
mod lanes;
pub mod moves;
pub mod normalize;
mod pixels;
mod sparse;
mod steps;
mod turn;
mod yuv;

use core::marker::PhantomData;

pub use self::job::{
    Across, Ahead, Both, Down, FEWEST_AT_ONCE, LONGEST_STEP, Line, MOST_ROWS, MOST_TAPS, SEGMENT,
    Selection, Yuv,
};
pub use self::pixels::{Row, luma};
use crate::simd::{self, Kernel, Lanes, Simd, WithLanes};
use crate::stage;

/// The kernels for one kind of sample, on one instruction set. Each job's type has its contract.
pub struct Kernels {
    pub down: unsafe fn(&Down<'_>),
    pub across: unsafe fn(&Across<'_>),
    /// Makes interleaved lanes of interleaved stored pixels.
    pub widen: unsafe fn(Row, big_endian_or_weighs: bool),
    /// Makes planes of samples of planes of lanes.
    pub narrow: unsafe fn(Row, weighs: bool),
    /// Makes one plane of samples of three.
    pub grey: unsafe fn(Row),
    pub yuv: unsafe fn(&Yuv),
    /// See [`halve::lines`] and [`sparse::lines`].
    pub halve: Option<unsafe fn(&Both<'_>)>,
    pub sparse: Option<unsafe fn(&Both<'_>)>,
    /// Whether `yuv` and `halve` are fast on pixels of three bytes.
    pub triples: bool,
}

/// A kind of sample, with the lanes that it is resampled in.
trait Kind {
    type Lane: lanes::Lane;
    const SCALAR: Kernels;
}

struct Bytes;
struct Weighted;
struct Floating<T>(PhantomData<T>);

impl Kind for Bytes {
    type Lane = u8;
    const SCALAR: Kernels =
        Kernels { widen: pixels::rgb565, yuv: yuv::scalar, ..scalar::<u8, u8>() };
}

impl Kind for Weighted {
    type Lane = i32;
    const SCALAR: Kernels =
        Kernels { widen: pixels::widen::<u8>, narrow: pixels::narrow::<u8>, ..scalar::<u8, i32>() };
}

impl<T: pixels::Level<Lane = f32>> Kind for Floating<T> {
    type Lane = f32;
    const SCALAR: Kernels =
        Kernels { widen: pixels::widen::<T>, narrow: pixels::narrow::<T>, ..scalar::<T, f32>() };
}

/// The steps that a kind has no use for do nothing.
const fn scalar<T: pixels::Level, L: lanes::Lane>() -> Kernels {
    Kernels {
        down: lanes::down::<L>,
        across: lanes::across::<L>,
        widen: |_, _| {},
        narrow: |_, _| {},
        grey: pixels::grey::<T>,
        yuv: |_| {},
        halve: None,
        sparse: None,
        triples: true,
    }
}

const fn vector<K: Kind, S: Simd>() -> Kernels {
    let wide = Kernels { across: turn::across::<S, S, K::Lane>, ..K::SCALAR };
    if size_of::<K::Lane>() > 1 {
        return wide;
    }
    Kernels {
        down: bytes::down::<S, 2>,
        yuv: yuv::vector::<S, S>,
        halve: Some(halve::lines::<S>),
        sparse: if S::SHUFFLES { Some(sparse::lines::<S>) } else { None },
        triples: S::SHUFFLES,
        ..wide
    }
}

/// The kernels for bytes where there are registers wider than those of `S`. The others gain too little.
struct Wider<'a, S>(&'a mut &'static Kernels, PhantomData<S>);

impl<S: Simd> WithLanes for Wider<'_, S> {
    fn with<W: Lanes>(self, _: W) {
        *self.0 = const {
            &Kernels {
                down: bytes::down::<W, 1>,
                yuv: yuv::vector::<S, W>,
                across: turn::across::<S, W, u8>,
                ..vector::<Bytes, S>()
            }
        };
    }
}

/// The kernels of the active instruction set. Bare metal has no room for the vector kernels' rows.
#[inline(always)]
fn active<K: Kind>() -> &'static Kernels {
    struct Choice<'a, K>(&'a mut &'static Kernels, PhantomData<K>);

    impl<K: Kind> Kernel for Choice<'_, K> {
        unsafe fn scalar(self) {}

        unsafe fn vector<S: Simd>(self, _: S) {
            *self.0 = const { &vector::<K, S>() };
            if const { S::BLOCKS > 1 && size_of::<K::Lane>() == 1 } {
                simd::widest_lanes(Wider::<S>(self.0, PhantomData));
            }
        }
    }

    let mut kernels = const { &K::SCALAR };
    if stage::ENABLED {
        // SAFETY: choosing asks for nothing.
        unsafe { simd::dispatch(Choice::<K>(&mut kernels, PhantomData)) };
    }
    kernels
}

/// Gives the kernels for a frame, which `weighs` its colours by an alpha or does not.
pub type Choose = fn(weighs: bool) -> &'static Kernels;

#[inline(never)]
pub fn for_opaque_bytes(_weighs: bool) -> &'static Kernels {
    active::<Bytes>()
}

#[inline(never)]
pub fn for_bytes(weighs: bool) -> &'static Kernels {
    if weighs { active::<Weighted>() } else { for_opaque_bytes(false) }
}

#[inline(never)]
pub fn for_u16(_weighs: bool) -> &'static Kernels {
    active::<Floating<u16>>()
}

#[inline(never)]
pub fn for_f32(_weighs: bool) -> &'static Kernels {
    active::<Floating<f32>>()
}
