//! PIL's images, whose numbers mean what their mode says.

use pyo3::exceptions::PyValueError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyType;
use stridekit_python::Array;

use super::interface;
use crate::arguments::{Object, wrong_type};

/// This does not import PIL.
pub fn is_image(object: &Object<'_>) -> PyResult<bool> {
    static CLASS: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    let py = object.py();
    if let Some(class) = CLASS.get(py) {
        return object.is_instance(class.bind(py));
    }
    let loaded = py.import("sys")?.getattr("modules")?.get_item("PIL.Image");
    match loaded.and_then(|module| module.getattr("Image")) {
        Ok(class) => object.is_instance(CLASS.get_or_try_init(py, || class.extract())?.bind(py)),
        Err(_) => Ok(false),
    }
}

/// Its samples as grey or RGB, and whether an alpha follows those.
pub fn import(image: &Object<'_>) -> PyResult<(Array, bool)> {
    let py = image.py();
    // Some files settle their mode only when they are decoded.
    image.call_method0(intern!(py, "load"))?;
    let mode: String = image.getattr(intern!(py, "mode"))?.extract()?;
    let route: &[&str] = match mode.as_str() {
        "L" | "LA" | "RGB" | "RGBA" | "F" | "I;16N" => &[],
        "I;16" | "I;16L" if cfg!(target_endian = "little") => &[],
        "I;16B" if cfg!(target_endian = "big") => &[],
        // Only the way through 32 bits keeps all 16.
        "I;16" | "I;16L" => &["I", "I;16B"],
        "I;16B" => &["I", "I;16L"],
        "1" => &["L"],
        "La" => &["LA"],
        "PA" | "RGBa" => &["RGBA"],
        "P" if is_transparent(image)? => &["RGBA"],
        "P" | "RGBX" | "CMYK" | "YCbCr" | "HSV" => &["RGB"],
        _ => {
            return Err(PyValueError::new_err(format!(
                "a PIL image of mode '{mode}' has no one meaning as grey or RGB: convert it first"
            )));
        }
    };
    let converted = route
        .iter()
        .try_fold(image.clone(), |image, mode| image.call_method1("convert", (mode,)))?;
    let array = interface::import(&converted)?
        .ok_or_else(|| wrong_type("PIL", "an array interface", image))?;
    Ok((array, matches!(*route.last().unwrap_or(&mode.as_str()), "LA" | "RGBA")))
}

fn is_transparent(image: &Object<'_>) -> PyResult<bool> {
    let palette = image.getattr("palette")?;
    Ok(image.getattr("info")?.contains("transparency")?
        || !palette.is_none() && palette.getattr("mode")?.eq("RGBA")?)
}
