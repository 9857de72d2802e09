//! The kernels: small generic functions that know a type and an operation, and nothing of layouts.
//!
//! A **fold** joins its elements with one operation, and a **search** finds the position of an
//! extreme. Each has a kernel for every job in [`table`](super::drive::table), a table of them for
//! each instruction set, and a `direct` walk for bare metal.

mod batch;
mod columns;
pub mod outputs;
pub mod scan;
mod select;

pub mod fold;
pub mod search;
