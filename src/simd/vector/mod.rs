//! The back ends for targets with vectors, and what they share.

#[cfg(target_feature = "sse2")]
mod avx512;
#[cfg(target_feature = "sse2")]
mod avx512_floats;
mod choice;
#[cfg(target_feature = "sse2")]
mod f16c;
mod portable;
#[cfg(target_feature = "sse2")]
mod vbmi;
mod words;

#[cfg(not(target_feature = "sse2"))]
pub mod baseline;
#[cfg(target_feature = "sse2")]
pub mod x86;

#[cfg(not(target_feature = "sse2"))]
pub use baseline as backend;
#[cfg(target_feature = "sse2")]
pub use x86 as backend;
