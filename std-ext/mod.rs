//! What needs an allocator or threads. Each part is behind a feature, and builds on the core.

#[cfg(feature = "alloc")]
pub(crate) mod dynamic;
#[cfg(feature = "alloc")]
pub(crate) mod tensor;

#[cfg(any(feature = "cuda", feature = "cuda-unpinned"))]
pub mod cuda;
#[cfg(feature = "alloc")]
pub mod dlpack;
#[cfg(feature = "std")]
pub mod managed;
#[cfg(feature = "ndarray")]
mod ndarray;
#[cfg(feature = "rayon")]
mod parallel;
#[cfg(feature = "std")]
pub mod program;
