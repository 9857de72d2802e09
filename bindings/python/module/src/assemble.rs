//! The functions that join and pad arrays.

use std::fmt::Display;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use stridekit::Pad;
use stridekit_python::{Array, Library};
use stridekit_python_kernels::{Input, PerAxis, Temporary, moves};

use crate::arguments::{
    Given, Object, Optional, choice, count, import, items, plain, wrong_type, wrong_value,
};
use crate::axes;
use crate::call::{Call, input};
use crate::constant::constant;
use crate::threads::Threads;

pub fn check_movable(name: impl Display, x: &Array) -> PyResult<()> {
    if x.dtype().size().is_some_and(|size| moves::SIZES.contains(&size)) {
        return Ok(());
    }
    let dtype = x.dtype_name();
    Err(PyTypeError::new_err(format!("{name}: {dtype} elements are not of 1, 2, 4, 8 or 16 bytes")))
}

/// One or more arrays of one type, and the library of the first.
fn import_all(given: &Object<'_>) -> PyResult<(Vec<Array>, Library)> {
    let objects = items(given).ok_or_else(|| wrong_type("arrays", "a list or a tuple", given))?;
    let library = Library::of(
        objects.first().ok_or_else(|| wrong_value("arrays", "needs at least one array"))?,
    )?;
    let mut arrays: Vec<Array> = Vec::with_capacity(objects.len());
    for (index, object) in objects.iter().enumerate() {
        let array = import(format_args!("arrays[{index}]"), object)?;
        if let Some(first) = arrays.first().filter(|first| first.dtype() != array.dtype()) {
            let (actual, expected) = (array.dtype_name(), first.dtype_name());
            return Err(PyTypeError::new_err(format!(
                "arrays[{index}] is {actual}, and arrays[0] {expected}"
            )));
        }
        arrays.push(array);
    }
    check_movable("arrays", &arrays[0])?;
    Ok((arrays, library))
}

/// Checks that all have the shape of the first, but along `except`.
fn check_shapes(arrays: &[Array], except: Option<usize>) -> PyResult<()> {
    let model = arrays[0].shape();
    let agrees = |shape: &[i64]| {
        shape.len() == model.len()
            && (0..model.len()).all(|axis| Some(axis) == except || shape[axis] == model[axis])
    };
    let Some(index) = arrays.iter().position(|array| !agrees(array.shape())) else { return Ok(()) };
    let shape = arrays[index].shape();
    Err(wrong_value(
        format_args!("arrays[{index}]"),
        format_args!("has shape {shape:?}, and arrays[0] {model:?}"),
    ))
}

/// Joins `parts`, which are the elements of the call's inputs, along `axis`, or flattened.
fn join<'py>(
    call: Call<'_, 'py>,
    parts: &[Input<'_>],
    axis: Option<usize>,
) -> PyResult<Object<'py>> {
    let len = |part: &Input<'_>| axis.map_or(part.len(), |axis| part.shape()[axis]);
    let mut shape = PerAxis::from_slice(if axis.is_some() { parts[0].shape() } else { &[0] });
    shape[axis.unwrap_or(0)] = parts.iter().map(len).fold(0, usize::saturating_add);
    // SAFETY: the parts cover every element.
    unsafe {
        call.fill(&shape, parts[0].dtype(), &|out, threads| {
            let Some(axis) = axis else {
                let mut rooms: Vec<Option<Temporary>> = parts.iter().map(|_| None).collect();
                let flat =
                    parts.iter().zip(&mut rooms).map(|(part, room)| moves::flatten(part, room));
                return moves::concatenate(&flat.collect::<Result<Vec<_>, _>>()?, 0, out, threads);
            };
            moves::concatenate(parts, axis, out, threads)
        })
    }
}

/// Joins a list of arrays along an axis that they have. With axis=None, they count as flattened.
///
/// They must have one type, and agree in their other axes. The result is of the first one's library.
#[pyfunction]
#[pyo3(
    signature = (arrays, /, axis = Given::NOT, *, out = None, threads = None),
    text_signature = "(arrays, /, axis=0, *, out=None, threads=1)"
)]
pub fn concatenate<'py>(
    arrays: &Object<'py>,
    axis: Given<'py>,
    out: Optional<'_, 'py>,
    threads: Optional<'_, 'py>,
) -> PyResult<Object<'py>> {
    let (py, (arrays, library)) = (arrays.py(), import_all(arrays)?);
    let flattens = axis.0.as_ref().is_some_and(|axis| axis.is_none());
    let axis = (!flattens).then(|| axes::one_or(&axis, 0, arrays[0].shape().len())).transpose()?;
    if axis.is_some() {
        check_shapes(&arrays, axis)?;
    }
    let inputs = &Vec::from_iter(&arrays);
    let call = Call { py, library, inputs, out, threads: Threads::parse(threads)? };
    join(call, &Vec::from_iter(arrays.iter().map(input)), axis)
}

/// Joins a list of arrays along a new axis.
///
/// They must have one shape and type. The result is of the first one's library.
#[pyfunction]
#[pyo3(
    signature = (arrays, /, axis = Given::NOT, *, out = None, threads = None),
    text_signature = "(arrays, /, axis=0, *, out=None, threads=1)"
)]
pub fn stack<'py>(
    arrays: &Object<'py>,
    axis: Given<'py>,
    out: Optional<'_, 'py>,
    threads: Optional<'_, 'py>,
) -> PyResult<Object<'py>> {
    let (py, (arrays, library)) = (arrays.py(), import_all(arrays)?);
    let axis = axes::one_or(&axis, 0, arrays[0].shape().len() + 1)?;
    check_shapes(&arrays, None)?;
    let inputs = &Vec::from_iter(&arrays);
    let call = Call { py, library, inputs, out, threads: Threads::parse(threads)? };
    join(call, &Vec::from_iter(arrays.iter().map(|x| input(x).insert_axis(axis))), Some(axis))
}

/// x with a border, as NumPy's pad.
///
/// pad_width is a pair (before, after) for each axis, one pair for all, or one width for every side. mode is
/// 'constant', 'edge', 'reflect' or 'wrap'. constant_values is one number, which the type of x must hold.
#[pyfunction]
#[pyo3(
    signature = (x, /, pad_width, mode = None, *, constant_values = None, out = None, threads = None),
    text_signature = "(x, /, pad_width, mode='constant', *, constant_values=0, out=None, threads=1)"
)]
pub fn pad<'py>(
    x: &Object<'py>,
    pad_width: &Object<'py>,
    mode: Optional<'_, 'py>,
    constant_values: Optional<'_, 'py>,
    out: Optional<'_, 'py>,
    threads: Optional<'_, 'py>,
) -> PyResult<Object<'py>> {
    let (py, library, x) = (x.py(), Library::of(x)?, import("x", x)?);
    check_movable("x", &x)?;
    let (elements, widths) = (&input(&x), &widths(pad_width, x.shape().len())?);
    let repeating = [
        ("constant", None),
        ("edge", Some(Pad::Edge)),
        ("reflect", Some(Pad::Reflect)),
        ("wrap", Some(Pad::Wrap)),
    ];
    let bytes;
    let mode = match mode.map_or(Ok(None), |mode| choice("mode", mode, &repeating))? {
        Some(_) if constant_values.is_some() => {
            return Err(wrong_value("constant_values", "is only for mode='constant'"));
        }
        Some(mode) => mode,
        None => {
            bytes = constant(constant_values, x.dtype())?;
            Pad::Constant(&bytes[..x.dtype().size().unwrap_or_default()])
        }
    };
    let mut shape = PerAxis::from_slice(elements.shape());
    for (axis, (len, &(before, after))) in shape.iter_mut().zip(widths).enumerate() {
        let width = before.saturating_add(after);
        if *len == 0 && width != 0 && !matches!(mode, Pad::Constant(_)) {
            return Err(wrong_value(
                "mode",
                format_args!("axis {axis} is empty, so only 'constant' can pad it"),
            ));
        }
        *len = len.saturating_add(width);
    }
    let call = Call { py, library, inputs: &[&x], out, threads: Threads::parse(threads)? };
    // SAFETY: padding writes every element.
    unsafe {
        call.fill(&shape, x.dtype(), &|out, threads| {
            moves::pad(elements, (widths, mode), out, threads)
        })
    }
}

/// Broadcasts `given` to a pair for each of `rank` axes, as NumPy does.
fn widths(given: &Object<'_>, rank: usize) -> PyResult<PerAxis<(usize, usize)>> {
    let refuse = || {
        wrong_value(
            "pad_width",
            format_args!("{given} is not a pair for each of {rank} axes, one pair or one width"),
        )
    };
    let pair = |sides: &[Object<'_>]| match sides {
        [both] => count("pad_width", both, 0).map(|width| (width, width)),
        [before, after] => Ok((count("pad_width", before, 0)?, count("pad_width", after, 0)?)),
        _ => Err(refuse()),
    };
    let given = plain(given)?;
    let listed = items(&given).map(|list| list.iter().map(plain).collect::<PyResult<Vec<_>>>());
    let pairs: PerAxis<_> = match listed.transpose()? {
        None => PerAxis::from_slice(&[pair(&[given])?]),
        Some(sides) if sides.first().is_some_and(|side| items(side).is_none()) => {
            PerAxis::from_slice(&[pair(&sides)?])
        }
        Some(pairs) => pairs
            .iter()
            .map(|sides| pair(&items(sides).ok_or_else(refuse)?))
            .collect::<PyResult<_>>()?,
    };
    match pairs[..] {
        [pair] => Ok(PerAxis::from_elem(pair, rank)),
        _ if pairs.len() == rank => Ok(pairs),
        _ => Err(refuse()),
    }
}
