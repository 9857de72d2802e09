//! A Python extension that takes any DLPack array, and gives one back.

#[pyo3::pymodule]
mod stridekit_example {
    use pyo3::prelude::*;
    use stridekit::half::f16;
    use stridekit_python::{Array, Library, to_py_err};

    /// A float16 copy of a float32 array, which no thread may write to meanwhile.
    #[pyfunction]
    fn to_half<'py>(x: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let (py, array) = (x.py(), Array::import(x)?);
        // SAFETY: the caller is told to leave the elements alone.
        let view = unsafe { array.view::<f32>() }?;
        let tensor = py.detach(|| view.map(|&x| f16::from_f32(x))).map_err(to_py_err)?;
        Library::of(x)?.wrap(py, tensor.try_into()?)
    }

    /// Multiplies a float32 array in place. No thread may use it meanwhile.
    #[pyfunction]
    fn scale(py: Python<'_>, x: &Bound<'_, PyAny>, factor: f32) -> PyResult<()> {
        Array::write_to(x, |x| {
            // SAFETY: the caller is told to leave the elements alone, and there is no other view.
            let mut view = unsafe { x.view_mut::<f32>() }?;
            py.detach(|| view.map_in_place(|x| *x *= factor));
            Ok(())
        })
    }
}
