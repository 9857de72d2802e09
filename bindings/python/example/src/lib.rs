//! A Python extension that takes any DLPack array, and gives one back.

#[pyo3::pymodule]
mod stridekit_example {
    use pyo3::prelude::*;
    use stridekit::half::f16;
    use stridekit_python::{Array, to_py_err};

    /// A float16 copy of a float32 array, which no thread may write to meanwhile.
    #[pyfunction]
    fn to_half(py: Python<'_>, x: Array) -> PyResult<Array> {
        // SAFETY: the caller is told to leave the elements alone.
        let view = unsafe { x.view::<f32>() }?;
        let tensor = py.detach(|| view.map(|&x| f16::from_f32(x))).map_err(to_py_err)?;
        Array::try_from(tensor)
    }

    /// Multiplies a float32 array in place. No thread may use it meanwhile.
    #[pyfunction]
    fn scale(py: Python<'_>, x: &Bound<'_, PyAny>, factor: f32) -> PyResult<()> {
        let x = Array::import_shared(x)?;
        // SAFETY: the caller is told to leave the elements alone, and there is no other view.
        let mut view = unsafe { x.view_mut::<f32>() }?;
        py.detach(|| view.map_in_place(|x| *x *= factor));
        Ok(())
    }
}
