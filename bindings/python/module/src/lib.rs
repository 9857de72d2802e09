//! The `stridekit` Python module.
//!
//! Kernels run without the GIL. The manual forbids writing to an array while a call uses it, as
//! NumPy's does, and that is what the `unsafe` calls here rest on. Should a thread do so all the
//! same, no kernel takes an unchecked address from an element's value, and none reads a byte as a `bool`.

mod arguments;
mod axes;
mod constant;
mod dtype;
#[cfg(target_os = "linux")]
mod pages;
mod threads;

mod call;

mod along;
mod assemble;
mod copy;
mod image;
mod reductions;

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use stridekit_python::Array;

/// What a pickled Array calls.
#[pyfunction]
#[pyo3(signature = (version, /, *fields))]
fn _unpickle(version: u32, fields: &Bound<'_, PyTuple>) -> PyResult<Array> {
    Array::unpickle(version, fields)
}

/// The compiled half of stridekit.
#[pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use super::Array;
    #[pymodule_export]
    use super::along::{cumsum, softmax, take, topk};
    #[pymodule_export]
    use super::assemble::{concatenate, pad, stack};
    #[pymodule_export]
    use super::copy::{copy, from_dlpack};
    #[pymodule_export]
    use super::image::{resize, to_tensor};
    #[pymodule_export]
    use super::reductions::{
        all, any, argmax, argmin, deviation, logsumexp, max, mean, min, nanargmax, nanargmin,
        nanmax, nanmean, nanmin, nanprod, nanstd, nansum, nanvar, prod, sum, var,
    };

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        // Set, and not added, which would list them in `__all__`.
        module.setattr("__version__", env!("CARGO_PKG_VERSION"))?;
        // Pickles name the package, which outlasts this module.
        let unpickle = wrap_pyfunction!(super::_unpickle, module)?;
        unpickle.setattr("__module__", "stridekit")?;
        module.setattr("_unpickle", unpickle)
    }
}
