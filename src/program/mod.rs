//! Expressions that are described once, compiled for the layouts of their inputs, and then only run.
//!
//! A [`Graph`] records arithmetic on [`Node`]s. [`Graph::compile`] turns one of them into a
//! [`Program`], and a [`ProgramCache`] does that whenever it meets new layouts. None of them
//! allocates.
//!
//! ```
//! use stridekit::View;
//! use stridekit::program::ProgramCache;
//!
//! let mut cache: ProgramCache<f32> = ProgramCache::new(|g, _layouts| Ok(g.input(0) * g.input(1) + 2.0));
//!
//! let (a, b) = (View::new(&[1f32, 2.0, 3.0], [3])?, View::new(&[4.0, 5.0, 6.0], [3])?);
//! let (mut dst, mut scratch) = ([0.0; 3], [0.0; 16]);
//! cache.run(&[a, b], &mut dst, &mut scratch)?; // builds, compiles and runs
//! cache.run(&[b, b], &mut dst, &mut scratch)?; // only runs
//! assert_eq!(dst, [18.0, 27.0, 38.0]);
//! assert_eq!((cache.stats().misses, cache.stats().hits), (1, 1));
//! # Ok::<(), stridekit::Error>(())
//! ```
//!
//! # Same bits
//!
//! A program gives the bits of its steps done one at a time, on every target; any NaN counts as the
//! same as any other. Nothing is reassociated or folded, and `+ 0.0` is not dropped. An input of the
//! program's type, or a view of one, is reduced as that view, and any other value as if it lay in row-major order.

// So that a new kind of operation has to be considered at every match.
#![deny(clippy::wildcard_enum_match_arm)]

// A module imports only from those above it, as do the files in each folder.
pub(crate) mod capacity;
mod float;
pub(crate) mod stored;

pub(crate) mod input;

mod kernel;

mod ir;

pub(crate) mod compile;

pub(crate) mod exec;

pub(crate) mod call;

mod compiled;
mod display;

mod graph;

pub(crate) mod cache;

pub use cache::{Build, Builder, CacheStats, Capturing, CapturingCache, ProgramCache, ProgramRef};
pub use capacity::{Bounded, Capacity};
pub use compiled::Program;
pub use float::Float;
pub use graph::{Graph, Node, Operand};
pub use input::{AsLayout, Input, LayoutRef};
pub use kernel::reducer::Reducer;
pub use stored::{InputElement, OutputElement};

pub use crate::error::Mismatch;
#[cfg(feature = "std")]
pub use crate::std_ext::program::{SharedCache, Unbounded};

#[cfg(doctest)]
#[doc = include_str!("../../tests/program/compile_fail.md")]
struct CompileFail;
