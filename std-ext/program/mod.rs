//! Programs of any size, results in new tensors, and a cache that threads share.

pub(crate) mod owned;
mod shared;
mod unbounded;

pub use shared::SharedCache;
pub use unbounded::Unbounded;
