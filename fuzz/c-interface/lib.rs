//! The source of `bindings/c` as a Rust library, which leaves out its panic handler.

#[path = "../../bindings/c/src/array.rs"]
mod array;
#[path = "../../bindings/c/src/axes.rs"]
mod axes;
#[path = "../../bindings/c/src/blit.rs"]
pub mod blit;
#[path = "../../bindings/c/src/convert.rs"]
pub mod convert;
#[path = "../../bindings/c/src/copy.rs"]
pub mod copy;
#[path = "../../bindings/c/src/format.rs"]
pub mod format;
#[path = "../../bindings/c/src/image.rs"]
pub mod image;
#[path = "../../bindings/c/src/normalize.rs"]
pub mod normalize;
#[path = "../../bindings/c/src/orientation.rs"]
pub mod orientation;
#[path = "../../bindings/c/src/pointer.rs"]
mod pointer;
#[path = "../../bindings/c/src/reduce.rs"]
pub mod reduce;
#[path = "../../bindings/c/src/region.rs"]
mod region;
#[path = "../../bindings/c/src/resizer.rs"]
pub mod resizer;
#[path = "../../bindings/c/src/scroll.rs"]
pub mod scroll;
#[path = "../../bindings/c/src/select.rs"]
pub mod select;
#[path = "../../bindings/c/src/statistics.rs"]
pub mod statistics;
#[path = "../../bindings/c/src/status.rs"]
pub mod status;
#[path = "../../bindings/c/src/strided.rs"]
pub mod strided;
#[path = "../../bindings/c/src/strips.rs"]
pub mod strips;
#[path = "../../bindings/c/src/transpose.rs"]
pub mod transpose;
#[path = "../../bindings/c/src/types.rs"]
pub mod types;
#[path = "../../bindings/c/src/view.rs"]
pub mod view;
