//! What needs an allocator or threads. Each part is behind a feature, and builds on the core.

#[cfg(feature = "rayon")]
mod parallel;
