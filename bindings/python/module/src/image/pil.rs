//! PIL's images, whose numbers mean what their mode says.

use pyo3::exceptions::PyValueError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyType;
use stridekit::Tensor;
use stridekit::image::{Channels, Format, Frame, Resize, Unchanged};
use stridekit_python::{Array, to_py_err};

use super::{arrow, interface};
use crate::arguments::{Object, wrong_type};

/// The most bytes of an image that are taken out at once. A frame of 1080p is one strip.
const STRIP: usize = 8 << 20;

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

/// What `resize` is still to be made of: grey or RGB, and perhaps an alpha.
pub struct Samples {
    pub array: Array,
    pub alpha: bool,
    pub resize: Resize,
}

/// A large image is resized here, as its strips are taken out.
pub fn import(image: &Object<'_>, resize: Resize) -> PyResult<Samples> {
    let (image, mode) = converted(image)?;
    let (alpha, [width, height]) =
        (matches!(&*mode, "LA" | "RGBA"), image.getattr(intern!(image.py(), "size"))?.extract()?);
    let shape = resize.shape(Format::<u8>::new([height, width], 1)).map_err(to_py_err)?;
    let stored = match &*mode {
        "L" => 1,
        "RGB" | "RGBA" => 4,
        _ => 0,
    };
    let rows = STRIP / (width * stored).max(1);
    if stored == 0 || !arrow::is_sound(image.py(), rows.min(height) * width, stored)? {
        let array = interface::import(&image)?
            .ok_or_else(|| wrong_type("PIL", "an array interface", &image))?;
        return Ok(Samples { array, alpha, resize });
    }

    // Pillow keeps RGB in four bytes, and packing those takes several times as long as resizing them.
    let resize = resize.channels(if mode == "RGB" { Channels::Rgb } else { Channels::Same });
    let strip = |top: usize| arrow::rows(&image, top..height.min(top + rows), width, stored);
    if height <= rows {
        return Ok(Samples { array: strip(0)?, alpha, resize });
    }
    let format = if alpha {
        Format::with_alpha([height, width], stored)
    } else {
        Format::new([height, width], stored)
    };
    let shape = [shape[0], shape[1], resize.shape(format).map_err(to_py_err)?[2]];
    let mut resized =
        Tensor::<u8>::zeros(&shape[..if stored == 1 { 2 } else { 3 }]).map_err(to_py_err)?;
    let mut scratch = Tensor::<u8>::zeros(&[resize.scratch_len(format)]).map_err(to_py_err)?;
    let mut resizer = resize.prepare(format, scratch.as_mut_slice()).map_err(to_py_err)?;
    for top in (0..height).step_by(rows) {
        let (strip, pitch) = (strip(top)?, shape[1] * shape[2]);
        // SAFETY: it is a copy that nothing else has.
        let pixels = unsafe { strip.view::<u8>() }?;
        let due = resizer.next_rows(pixels.shape()[0]);
        let places = &mut resized.as_mut_slice()[due.start * pitch..due.end * pitch];
        let frame = if alpha { Frame::with_alpha(pixels) } else { Frame::new(pixels) }
            .map_err(to_py_err)?;
        image.py().detach(|| resizer.push(top, &frame, places, Unchanged)).map_err(to_py_err)?;
    }
    Ok(Samples { array: resized.try_into()?, alpha: false, resize: Resize::none() })
}

/// The image in a mode whose numbers are grey or RGB in this machine's byte order, and that mode.
fn converted<'py>(image: &Object<'py>) -> PyResult<(Object<'py>, String)> {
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
    Ok((converted, route.last().map_or(mode, |&mode| mode.to_owned())))
}

fn is_transparent(image: &Object<'_>) -> PyResult<bool> {
    let palette = image.getattr("palette")?;
    Ok(image.getattr("info")?.contains("transparency")?
        || !palette.is_none() && palette.getattr("mode")?.eq("RGBA")?)
}
