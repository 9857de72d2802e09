//! What every function does around its kernel: the result, the threads and the GIL.

use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use stridekit::Error;
use stridekit::dlpack::{DLDataType, Scalar};
use stridekit_python::{Array, Library, to_py_err};
use stridekit_python_kernels::{Input, Output};

use crate::arguments::{Named, Object, Optional, wrong_value};
use crate::threads::Threads;

/// A job on fewer bytes keeps the GIL. It takes microseconds, and getting the GIL back from a busy thread
/// takes milliseconds.
const BRIEF: usize = 8 << 10;

/// The elements of an array, which the caller of a function leaves alone.
pub fn input(array: &Array) -> Input<'_> {
    // SAFETY: by the rule at the top of `lib.rs`.
    Input::new(unsafe { array.descriptor() })
}

/// The type of a sum that goes to `library`. PyTorch can hardly compute with `uint64`, and its own sums
/// and products are `int64`, which has the same bits.
pub fn total_for(library: Library, dtype: DLDataType) -> DLDataType {
    if library == Library::PyTorch && dtype == u64::DTYPE { i64::DTYPE } else { dtype }
}

/// One call of a function.
#[derive(Clone, Copy)]
pub struct Call<'a, 'py> {
    pub py: Python<'py>,
    /// Whose array a new result is.
    pub library: Library,
    /// All that the kernel reads.
    pub inputs: &'a [&'a Array],
    pub out: Optional<'a, 'py>,
    pub threads: Threads,
}

impl<'py> Call<'_, 'py> {
    /// Has `kernel` fill a result, and gives that. The kernel is told how many threads it has.
    ///
    /// # Safety
    /// If it returns `Ok`, it must have written every element. It may read no array but the inputs.
    pub unsafe fn fill(
        self,
        shape: &[usize],
        dtype: DLDataType,
        kernel: &(dyn Fn(Output<'_>, usize) -> Result<(), Error> + Sync),
    ) -> PyResult<Object<'py>> {
        // SAFETY: passed on from the caller. The array is a destination, and is given once.
        unsafe {
            self.fill_array(shape, dtype, &|out, threads| {
                kernel(output(out), threads).map_err(raise)
            })
        }
    }

    /// Like [`fill`](Self::fill), where the kernel takes an array: a writable one, which shares no byte
    /// with an input or with itself.
    ///
    /// # Safety
    /// As for `fill`.
    pub unsafe fn fill_array(
        self,
        shape: &[usize],
        dtype: DLDataType,
        kernel: &(dyn Fn(&Array, usize) -> PyResult<()> + Sync),
    ) -> PyResult<Object<'py>> {
        let Some(out) = self.out else {
            // SAFETY: it is given away only after the kernel has written it.
            let result = unsafe { Array::uninit(shape, dtype) }?;
            self.run(&result, &|threads| kernel(&result, threads))?;
            return self.library.wrap(self.py, result);
        };
        let mut imported = false;
        let written = Array::write_to(out, |out| {
            imported = true;
            out.check_destination(shape, dtype, self.inputs)?;
            self.run(out, &|threads| kernel(out, threads))?;
            out.record_write()
        });
        if imported { written } else { written.named(self.py, "out") }?;
        Ok(out.clone())
    }

    /// Runs a job that reads the inputs and writes `result`.
    pub fn run(self, result: &Array, job: &(dyn Fn(usize) -> PyResult<()> + Sync)) -> PyResult<()> {
        let bytes =
            self.inputs.iter().fold(result.byte_len(), |sum, x| sum.saturating_add(x.byte_len()));
        if bytes < BRIEF {
            return job(1);
        }
        let pool = self.threads.pool(self.py, bytes);
        self.py.detach(|| match pool {
            Some(pool) => pool.install(|| job(pool.current_num_threads())),
            None => job(1),
        })
    }
}

/// # Safety
/// The array must be writable and share no byte with itself, and nothing else in this call may use it.
pub unsafe fn output(array: &Array) -> Output<'_> {
    // SAFETY: passed on from the caller, and by the rule at the top of `lib.rs`.
    unsafe { Output::new(array.descriptor()) }
}

/// For the errors that only a kernel finds.
pub fn raise(error: Error) -> PyErr {
    match error {
        Error::AllNan { .. } => wrong_value("x", error),
        Error::InvalidIndex { .. } => PyIndexError::new_err(format!("indices: {error}")),
        error => to_py_err(error),
    }
}
