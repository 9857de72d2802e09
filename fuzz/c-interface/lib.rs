//! The source of `bindings/c` as a Rust library, which leaves out its panic handler.

#[path = "../../bindings/c/src/blit.rs"]
pub mod blit;
#[path = "../../bindings/c/src/copy.rs"]
pub mod copy;
#[path = "../../bindings/c/src/orientation.rs"]
pub mod orientation;
#[path = "../../bindings/c/src/pointer.rs"]
mod pointer;
#[path = "../../bindings/c/src/reduce.rs"]
pub mod reduce;
#[path = "../../bindings/c/src/region.rs"]
mod region;
#[path = "../../bindings/c/src/status.rs"]
pub mod status;
#[path = "../../bindings/c/src/types.rs"]
pub mod types;
#[path = "../../bindings/c/src/view.rs"]
pub mod view;
