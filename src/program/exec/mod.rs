//! Running a plan: the addresses and loops around the kernels.

mod frame;

mod blocks;
mod results;

mod scalar;
mod translate;

mod routine;

mod chain;

mod dot;
mod fold;
mod reduce;
mod softmax;

mod steps;

pub use frame::{Array, Frame, Slab};
