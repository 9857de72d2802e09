//! DLPack for Python extensions that are written with pyo3.
//!
//! | To | Use |
//! |---|---|
//! | take any object with `__dlpack__` whose elements the CPU can read | an [`Array`] argument |
//! | give a result back in the kind of the input | [`Library`] |
//! | give a tensor to any library's `from_dlpack` | an [`Array`] result |
//! | open and make capsules yourself, for any device | [`AnyHandle`] |
//! | raise a [`stridekit::Error`] | [`to_py_err`] |
//!
//! Python code keeps its access to imported elements, and other threads run whenever the GIL is
//! released. No type can rule that out, so each way to the elements is `unsafe`.
//!
//! This crate defines no Python module and compiles no reduction.

mod array;
mod capsule;
mod class;
mod copy;
mod destination;
mod dtype;
mod error;
mod export;
mod import;
mod library;
mod link;
mod ndarray;
mod number;
mod numpy;
mod overlap;
mod pickle;
mod rows;
mod torch;
mod values;

pub use array::Array;
pub use capsule::AnyHandle;
pub use dtype::name as dtype_name;
pub use error::to_py_err;
pub use library::Library;
