//! stridekit for C: a static library with no allocator, for firmware, user space and kernels.
//!
//! `include/stridekit.h` documents the public items here, and CI checks that the two declare the
//! same. docs/c.md says what a release may change.
//!
//! Each entry point reads its descriptors, checks them, and only then makes Rust views. No slice
//! or reference covers the gaps of a caller's view or image.
#![no_std]
#![deny(clippy::arithmetic_side_effects, clippy::panic, clippy::unwrap_used)]

mod panic;

// A module imports only from those above it.
pub mod status;

mod pointer;

// Dense arrays.
mod array;

pub mod convert;
pub mod select;
pub mod statistics;
pub mod transpose;

// Views.
mod region;

mod axes;
pub mod types;
pub mod view;

pub mod copy;
pub mod reduce;
pub mod strided;

// Framebuffers.
pub mod orientation;

pub mod image;

pub mod blit;
pub mod scroll;

// Cameras.
pub mod format;
pub mod normalize;

pub mod resizer;

pub mod strips;
