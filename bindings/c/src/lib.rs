//! stridekit for C: a static library with no allocator, for user space and kernels.
//!
//! `include/stridekit.h` is generated from the public items here, so their comments address C
//! programmers. docs/c.md says what a release may change.
//!
//! Each entry point copies its descriptors, turns them into checked regions, and only then makes
//! Rust views. No slice or reference is made of a caller's buffer.
#![no_std]
#![deny(clippy::arithmetic_side_effects, clippy::panic, clippy::unwrap_used)]

mod panic;

pub mod status;

mod pointer;

mod region;

pub mod view;

pub mod copy;

pub mod orientation;

pub mod blit;

pub mod types;

pub mod reduce;
