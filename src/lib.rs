//! Copy, map and reduce strided tensor data at the speed of memory, with no `std` and no allocator.
//!
//! Describe a buffer with a [`View`]; crop, flip, rotate or permute it for free; then do the work
//! in one pass, into a [`ViewMut`] or a slice that you own.
//!
//! ```
//! use stridekit::reduce::Max;
//! use stridekit::{View, s};
//!
//! // Two rows of three RGB pixels.
//! let pixels: [u8; 18] = core::array::from_fn(|i| i as u8);
//! let image = View::new(&pixels, [2, 3, 3])?;
//!
//! // Drop the first column, put the channels first, and convert.
//! let planes = image.slice(s![.., 1.., ..])?.permute([2, 0, 1])?;
//! let mut tensor = [0f32; 12];
//! planes.map_into(&mut tensor, |&x| f32::from(x) / 255.0)?;
//!
//! let mut brightest = [0u8; 3];
//! planes.reduce_into(&mut brightest, Max, &[1, 2])?;
//! assert_eq!(brightest, [15, 16, 17]);
//! # Ok::<(), stridekit::Error>(())
//! ```
//!
//! The methods are on [`ViewOf`] and [`ViewMutOf`], of which `View` and `ViewMut` are aliases. [`reduce`],
//! [`select`] and [`scan`] have the types that they take.
//!
//! [`image`] takes a camera's frame or a photo to a model's tensor, resized and normalised, in one pass.
//!
//! [`program`] fuses expressions that are known only at run time, [`dlpack`] exchanges tensors with
//! other libraries, and [`managed`] mirrors an array between the host and a device.
//!
//! The `alloc` feature adds dynamic ranks and an owned tensor, `std` shared caches and pools, `rayon`
//! threads, `half` 16-bit floats, `ndarray` conversions to that crate's views, and `cuda` a GPU device.
//!
//! Bad input returns an [`Error`] before anything is written. Nothing here panics but indexing
//! with `[]`, and without `alloc` nothing allocates.
//! On a microcontroller, an optimised resize, or a copy, map or reduction of rank up to 8, takes
//! at most 1 KiB of stack. Under a desktop, server or mobile operating system an optimised call takes
//! at most 48 KiB, and on WebAssembly 32 KiB. A debug build may take 200 KiB.
#![no_std]
#![cfg_attr(docsrs, feature(doc_cfg))]
#![deny(clippy::panic, clippy::unwrap_used, clippy::expect_used, clippy::unreachable)]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

// A module imports only from those above it.
mod error;

mod element;

mod layout;

mod nest;

mod view;

pub mod simd;

mod copy;

mod stage;

mod assemble;

mod map;

mod convert;

pub mod reduce;

pub mod scan;
pub mod select;

pub mod image;

pub mod program;

pub mod dlpack;

pub mod managed;

// Its parts are gated one by one, so that rustdoc names just the feature that each needs.
#[path = "../std-ext/mod.rs"]
mod std_ext;

pub use assemble::{Pad, concat_into};
pub use bytemuck;
pub use convert::{Castable, Quantized, requantize};
pub use element::Element;
pub use error::{Error, GivenIndex, Oversized, ParameterList, Pointee, Unit};
#[cfg(feature = "half")]
pub use half;
pub use layout::{AddAxis, Fixed, Layout, LayoutOf, MAX_RANK, Rank, RemoveAxis, Shape, Slice};
#[cfg(any(feature = "cuda", feature = "cuda-unpinned"))]
pub use std_ext::cuda;
#[cfg(feature = "alloc")]
pub use std_ext::dynamic::{Dyn, DynLayout, DynView, DynViewMut};
#[cfg(feature = "alloc")]
pub use std_ext::tensor::{Refused, Tensor};
pub use view::{
    Destination, Iter, IterMut, Subviews, SubviewsMut, View, ViewMut, ViewMutOf, ViewOf,
};

#[cfg(doctest)]
#[doc = include_str!("../tests/compile_fail.md")]
struct CompileFail;

// The manual. Some pages ask for `std` only so that emulated targets do not compile them again.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(all(doctest, feature = "rayon"))]
#[doc = include_str!("../docs/threads.md")]
struct Threads;

#[cfg(all(doctest, feature = "std"))]
#[doc = include_str!("../docs/views.md")]
struct Views;

#[cfg(all(doctest, feature = "std"))]
#[doc = include_str!("../docs/reductions.md")]
struct Reductions;

#[cfg(all(doctest, feature = "std"))]
#[doc = include_str!("../docs/images.md")]
struct Images;

#[cfg(doctest)]
#[doc = include_str!("../docs/selection.md")]
struct Selection;

#[cfg(doctest)]
#[doc = include_str!("../docs/operations.md")]
struct Operations;

#[cfg(all(doctest, feature = "std", feature = "half"))]
#[doc = include_str!("../docs/layouts.md")]
struct Layouts;

#[cfg(all(doctest, feature = "ndarray"))]
#[doc = include_str!("../docs/tensors.md")]
struct Tensors;

#[cfg(all(doctest, feature = "std"))]
#[doc = include_str!("../docs/programs.md")]
struct Programs;

#[cfg(all(doctest, feature = "alloc"))]
#[doc = include_str!("../docs/dlpack.md")]
struct Dlpack;

#[cfg(all(doctest, feature = "std"))]
#[doc = include_str!("../docs/managed.md")]
struct Managed;

#[cfg(all(doctest, feature = "std"))]
#[doc = include_str!("../docs/targets.md")]
struct Targets;
