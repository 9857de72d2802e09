//! A Python number as an element.

use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyInt};
use stridekit::dlpack::DLDataType;
use stridekit_python::{dtype_name, to_py_err};
use stridekit_python_kernels::{Number, Temporary, cast};

use crate::arguments::{Optional, plain, wrong_type, wrong_value};

const NAME: &str = "constant_values";
/// DLPack's code for `float8_e8m0fnu`, the one type whose bits of 0 are not 0.
const POWERS_OF_TWO: u8 = 14;

/// The bytes of an element of `dtype`, and then zeros. Without a value it is 0.
///
/// A float rounds it. An integer must hold it exactly, where NumPy would cut or wrap it.
pub fn constant(given: Optional<'_, '_>, dtype: DLDataType) -> PyResult<[u8; 16]> {
    let (mut bytes, name) = ([0; 16], || dtype_name(dtype));
    let Some(given) = given else {
        return match dtype.code {
            POWERS_OF_TWO => Err(wrong_value(NAME, format_args!("{} has no 0", name()))),
            _ => Ok(bytes),
        };
    };
    let value = plain(given)?;
    if !value.is_instance_of::<PyInt>() && !value.is_instance_of::<PyFloat>() {
        return Err(wrong_type(NAME, "one real number", given));
    }
    let misfit = || wrong_value(NAME, format_args!("{} cannot hold {value}", name()));
    let Some(number) = Number::of(dtype) else {
        return if value.eq(0)? {
            constant(None, dtype)
        } else {
            Err(wrong_value(NAME, format_args!("must be 0 for {}", name())))
        };
    };

    let wide = if number.is_float() {
        Temporary::of(&[value.extract::<f64>().map_err(|_| misfit())?], &[])
    } else {
        let whole = value.py().get_type::<PyInt>().call1((&value,)).map_err(|_| misfit())?;
        let signed = dtype.code == DLDataType::INT;
        let bits = if number == Number::Bool { 1 } else { dtype.bits - u8::from(signed) };
        let range = if signed { -(1i128 << bits) } else { 0 }..1i128 << bits;
        let exact = whole.extract::<i128>().ok().filter(|whole| range.contains(whole));
        // The cast wraps it back.
        Temporary::of(
            &[exact.filter(|_| whole.eq(&value).unwrap_or(false)).ok_or_else(misfit)? as u64],
            &[],
        )
    };
    let mut element = Temporary::new(&[], dtype).map_err(to_py_err)?;
    wide.and_then(|wide| cast(&wide.input(), element.output(), 1)).map_err(to_py_err)?;
    let element = element.bytes_mut();
    bytes[..element.len()].copy_from_slice(element);
    Ok(bytes)
}
