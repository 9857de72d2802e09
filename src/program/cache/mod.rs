//! Programs kept by the layouts of their inputs, with no allocator.
#![forbid(unsafe_code)]

mod build;
pub(crate) mod eviction;
mod stats;

mod store;

mod fixed;

pub use build::{Build, Builder, Capturing};
pub use fixed::{CapturingCache, ProgramCache, ProgramRef};
pub use stats::CacheStats;
