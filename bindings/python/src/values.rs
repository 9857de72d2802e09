//! An array's elements as Python's numbers, lists and text.
//!
//! They are read one at a time through pointers, so no reference to them lives while Python runs.

use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::Array;
use crate::number::Number;

/// The most numbers in a text. Beyond it, as in NumPy, an axis shows only [`EDGE`] at each end.
const MOST_SHOWN: usize = 1000;
const EDGE: usize = 3;

/// Reads an array. A position in it is an axis, and the offset in bytes that the earlier ones give.
pub struct Values<'a, 'py> {
    py: Python<'py>,
    array: &'a Array,
    number: Number,
    strides: Vec<isize>,
}

impl<'a, 'py> Values<'a, 'py> {
    pub fn of(py: Python<'py>, array: &'a Array) -> PyResult<Self> {
        array.check_unmoved(py)?;
        let mut strides = vec![0; array.handle.rank()];
        array.byte_strides(&mut strides);
        Ok(Self { py, array, number: Number::of(array.dtype())?, strides })
    }

    /// The only element, or `None` if there is not just one.
    pub fn only(&self) -> PyResult<Option<Bound<'py, PyAny>>> {
        // SAFETY: the array is not empty, so its first element is there.
        (self.array.handle.len() == 1).then(|| unsafe { self.read(0) }).transpose()
    }

    /// Nested lists, or a number if there is no axis.
    pub fn list(&self) -> PyResult<Bound<'py, PyAny>> {
        // SAFETY: no axis comes before the first.
        unsafe { self.list_from(0, 0) }
    }

    /// The text of [`list`](Self::list), abridged, and whether that shows the shape.
    pub fn text(&self) -> PyResult<(String, bool)> {
        let len = self.array.handle.len();
        if len == 0 {
            return Ok(("[]".to_owned(), self.array.shape().len() == 1));
        }
        let mut text = String::new();
        // SAFETY: no axis comes before the first.
        unsafe { self.write_from(0, 0, &mut text, &mut { MOST_SHOWN }) }?;
        Ok((text, len <= MOST_SHOWN))
    }

    /// # Safety
    /// `offset` must be that of an element.
    unsafe fn read(&self, offset: isize) -> PyResult<Bound<'py, PyAny>> {
        let element = self.array.handle.data_ptr().cast::<u8>().wrapping_offset(offset);
        // SAFETY: the array keeps its elements readable, and `number` is of their type.
        unsafe { self.number.read(self.py, element) }
    }

    /// It can wrap only in an empty array, where nothing is read.
    fn step(&self, axis: usize, offset: isize, index: usize) -> isize {
        offset.wrapping_add(self.strides[axis].wrapping_mul(index.cast_signed()))
    }

    /// # Safety
    /// `offset` must come from an index within each axis before `axis`.
    unsafe fn list_from(&self, axis: usize, offset: isize) -> PyResult<Bound<'py, PyAny>> {
        let Some(&len) = self.array.shape().get(axis) else {
            // SAFETY: every axis has given an index.
            return unsafe { self.read(offset) };
        };
        self.py.check_signals()?;
        // Unlike `PyList::new`, this raises `MemoryError` for a huge broadcast.
        let list = PyList::new(self.py, [self.py.None()])?.mul(len)?.cast_into::<PyList>()?;
        for index in 0..len as usize {
            // SAFETY: the index is within this axis.
            let item = unsafe { self.list_from(axis + 1, self.step(axis, offset, index)) }?;
            list.set_item(index, item)?;
        }
        Ok(list.into_any())
    }

    /// `room` counts the numbers down, since many short axes have no middle to leave out.
    ///
    /// # Safety
    /// As for [`list_from`](Self::list_from).
    unsafe fn write_from(
        &self,
        axis: usize,
        offset: isize,
        text: &mut String,
        room: &mut usize,
    ) -> PyResult<()> {
        let Some(len) = self.array.shape().get(axis).map(|&len| len as usize) else {
            // SAFETY: every axis has given an index.
            text.push_str(&unsafe { self.read(offset) }?.repr()?.to_cow()?);
            *room -= 1;
            return Ok(());
        };
        let abridged = self.array.handle.len() > MOST_SHOWN && len > 2 * EDGE;
        let (head, tail) = if abridged { (EDGE, len - EDGE) } else { (len, len) };
        text.push('[');
        for index in (0..head).chain(tail..len) {
            text.push_str(if index == 0 { "" } else { ", " });
            if *room == 0 {
                text.push_str("...");
                break;
            }
            text.push_str(if index == tail { "..., " } else { "" });
            // SAFETY: the index is within this axis.
            unsafe { self.write_from(axis + 1, self.step(axis, offset, index), text, room) }?;
        }
        text.push(']');
        Ok(())
    }
}
