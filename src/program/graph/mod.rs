//! Describing an expression.
#![forbid(unsafe_code)]

mod node;

mod layers;
mod operators;
mod recorder;

pub use node::{Node, Operand};
pub use recorder::Graph;
