//! Running a plan: the addresses and loops around the kernels.

mod frame;

mod blocks;

mod flat;
mod pieces;
mod strided;

mod chain;

mod steps;

pub use frame::Frame;
