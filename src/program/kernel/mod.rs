//! The arithmetic: all of a program that knows both the element type and the operation.
//!
//! The rest reaches it through a [`formula::Formula`] or a [`reducer::Erased`].

pub mod rows;

pub mod products;

mod select;

pub mod formula;

pub mod reducer;
