//! What writes one array from another: copies, maps, conversions, padding and joining.
#![cfg_attr(target_os = "none", no_std, no_main)]
#![cfg(not(target_os = "none"))]

#[path = "../common/mod.rs"]
mod common;

mod cast;
mod concat;
mod copy;
mod in_place;
mod map;
mod pad;
#[cfg(all(feature = "rayon", not(target_family = "wasm")))]
mod parallel;
mod quantize;
mod requantize;
mod staging;
mod take;
