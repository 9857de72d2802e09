//! The work of the Python module, for element types that are known only at run time.
//!
//! This takes most of the module's build. It is a crate of its own, with no pyo3, so that a change to
//! the bindings or to the interpreter does not compile it again.
//!
//! Each function fills an [`Output`] of the result's shape and type, or writes nothing and returns an
//! error. With `threads` above 1 it shares the work out on the current rayon pool, to the same bits.
//!
//! The C interface has tables like these, but shares no entry with them. These follow the array
//! libraries: they add booleans and 16-bit floats, and give positions as `i64`.

mod number;
mod operand;
mod share;

mod cast;
pub mod image;
pub mod moves;
mod ranking;
mod reduce;
mod scan;
mod softmax;
mod truth;

pub use cast::cast;
pub use number::Number;
pub use operand::{Input, Output, PerAxis, Temporary};
pub use ranking::top_k;
pub use reduce::{Reduction, reduce};
pub use scan::cumsum;
pub use softmax::softmax;
pub use truth::{Quantifier, decide};
