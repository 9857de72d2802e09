//! From frames to tensors. `peers/` compares with Pillow, OpenCV and PyTorch themselves.
#![cfg_attr(target_os = "none", no_std, no_main)]
#![cfg(not(target_os = "none"))]

#[path = "../common/mod.rs"]
mod common;

mod checks;
mod convert;
mod geometry;
mod layouts;
mod oracle;
mod refusals;
mod scene;
mod strips;
mod values;
