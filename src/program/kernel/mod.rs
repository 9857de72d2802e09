//! The arithmetic: all of a program that knows both the element type and the operation.
//!
//! The rest reaches it through a [`formula::Formula`], a [`reducer::Method`] or a [`machine::Machine`].

pub mod job;
mod select;

pub mod machine;
pub mod shortcuts;
pub mod sums;

pub mod lanewise;

pub mod formula;

pub mod reducer;

pub mod moments;
pub mod softmax;
