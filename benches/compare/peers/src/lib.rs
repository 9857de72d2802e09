//! The calls into other crates that stridekit is compared with.
//!
//! This crate does not depend on stridekit, and its entry points are not generic. So the peers'
//! code is instantiated here, and a change in stridekit does not compile it again.

mod contender;
pub mod copy;
pub mod dlpack;
pub mod image;
pub mod inference;
mod layout;
pub mod libyuv;
pub mod limit;
mod loops;
pub mod map;
pub mod opencv;
pub mod owned;
mod plane;
pub mod program;
pub mod reduce;
mod wide;

pub use contender::{Contender, time};
pub use layout::Layout;
pub use wide::{keep_to_baseline, widest};

/// Whether the peers that build slowly are in.
pub const ALL: bool = cfg!(feature = "all");

/// The names of the peers in this build.
pub fn names() -> Vec<&'static str> {
    let mut names = vec![
        "rten-tensor",
        "rten-vecmath",
        "ndarray",
        "transpose",
        "fast_transpose",
        "argminmax",
        "dlpark",
        "candela-tensor",
    ];
    if ALL {
        names.extend(["tract-core", "strided-perm", "strided-basic"]);
    }
    if cfg!(feature = "image") {
        names.extend(["fast_image_resize", "pic-scale", "yuv"]);
    }
    names.extend(cfg!(feature = "libyuv").then_some("libyuv"));
    names.extend(cfg!(feature = "opencv").then_some("OpenCV"));
    names.extend(inference::pytorch::is_started().then_some("PyTorch"));
    names.push("a plain loop");
    names
}

/// Evaluates `$body` with the constant `$name` set to `$rank`, which must be one of those listed.
#[macro_export]
macro_rules! with_rank {
    ($rank:expr, [$($n:literal),*], $name:ident => $body:expr) => {
        match $rank {
            $($n => {
                const $name: usize = $n;
                $body
            })*
            rank => panic!("this comparison is not built for rank {rank}"),
        }
    };
}
