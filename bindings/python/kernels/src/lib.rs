//! Every reduction of the Python module, for every element type.
//!
//! These take minutes to compile. They are a crate of their own, with no pyo3, so that a change to
//! the bindings or to the interpreter does not compile them again.
//!
//! The C interface has a table like this one, but shares no entry with it. These follow the array
//! libraries: they add booleans and 16-bit floats, give positions as `i64`, and allocate the result.

use stridekit::dlpack::{DLDataType, DLDevice, Descriptor, Metadata, Scalar, Versioned};
use stridekit::half::{bf16, f16};
use stridekit::reduce::{self, ArgMax, ArgMin, Max, Mean, Min, Prod, Sum, Var};
use stridekit::{DynView, Element, Error, Tensor};

/// Which reduction to run.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "each is its namesake in `stridekit::reduce`")]
pub enum Reduction {
    Min,
    Max,
    Sum,
    Prod,
    Mean,
    Var,
    ArgMin,
    ArgMax,
}

/// A reduction, and where to run it.
#[derive(Clone, Copy, Debug)]
pub struct Job<'a> {
    /// What to compute.
    pub reduction: Reduction,
    /// The axes to reduce.
    pub axes: &'a [usize],
    /// Whether those stay in the result, with length 1.
    pub keepdims: bool,
    /// Whether a sum or a product of unsigned integers is given as the `i64` of the same bits.
    pub signed_totals: bool,
}

/// Runs a job on a tensor of the type that it was found for.
pub type Kernel = fn(Job<'_>, &Descriptor) -> Result<Versioned, Error>;

/// The kernel for elements of `dtype`, if they can be reduced.
#[inline(never)] // Or its caller would compile every kernel.
pub fn find(dtype: DLDataType) -> Option<Kernel> {
    Some(match dtype {
        bool::DTYPE => booleans,
        i8::DTYPE => numbers::<i8>,
        u8::DTYPE => numbers::<u8>,
        i16::DTYPE => numbers::<i16>,
        u16::DTYPE => numbers::<u16>,
        i32::DTYPE => numbers::<i32>,
        u32::DTYPE => numbers::<u32>,
        i64::DTYPE => signed_words,
        u64::DTYPE => numbers::<u64>,
        f16::DTYPE => numbers::<f16>,
        bf16::DTYPE => numbers::<bf16>,
        f32::DTYPE => numbers::<f32>,
        f64::DTYPE => numbers::<f64>,
        _ => return None,
    })
}

/// An element whose results all have names in DLPack.
trait Number: Element<Sum: Scalar, Real: Scalar> + Scalar {}

impl<T: Element<Sum: Scalar, Real: Scalar> + Scalar> Number for T {}

fn numbers<T: Number>(job: Job<'_>, x: &Descriptor) -> Result<Versioned, Error> {
    job.run::<T, T>(&x.view()?, &x.view()?, T::DTYPE, T::Sum::DTYPE)
}

/// Wrapping sums and products have the same bits with a sign as without, so `u64` lends its kernels.
fn signed_words(job: Job<'_>, x: &Descriptor) -> Result<Versioned, Error> {
    job.run::<i64, u64>(&x.view()?, &unsigned::<8, u64>(x)?, i64::DTYPE, i64::DTYPE)
}

/// Booleans are reduced as bytes. NumPy takes any byte but 0 as true, and so does this.
fn booleans(job: Job<'_>, x: &Descriptor) -> Result<Versioned, Error> {
    let (mut bytes, tidy) = (unsigned::<1, u8>(x)?, &mut None);
    if !bytes.is_empty() && bytes.reduce(Max)? > 1 {
        bytes = tidy.insert(bytes.map(|&byte| byte.min(1))?).view();
    }
    job.run(&bytes, &bytes, bool::DTYPE, i64::DTYPE)
}

/// The bits of elements of `K` bytes.
fn unsigned<const K: usize, U: Element>(x: &Descriptor) -> Result<DynView<'_, U>, Error> {
    const { assert!(size_of::<U>() == K) };
    let bytes = x.view::<[u8; K]>()?;
    let layout = bytes.layout();
    // SAFETY: these are the same bytes for the same borrow, and any `K` of them are a `U`. The call
    // checks their alignment.
    unsafe { DynView::from_raw_parts(bytes.as_ptr().cast(), layout.shape(), layout.strides()) }
}

impl Job<'_> {
    /// Sums and products are of `terms`, which has the bits of `x`, and have the type `total`.
    /// Minima and maxima have the type `element`.
    fn run<T: Number, U: Number>(
        self,
        x: &DynView<'_, T>,
        terms: &DynView<'_, U>,
        element: DLDataType,
        total: DLDataType,
    ) -> Result<Versioned, Error> {
        let total = if self.signed_totals && total == u64::DTYPE { i64::DTYPE } else { total };
        match self.reduction {
            Reduction::Min => export(self.reduce(x, Min)?, element),
            Reduction::Max => export(self.reduce(x, Max)?, element),
            Reduction::Sum => export(self.reduce(terms, Sum)?, total),
            Reduction::Prod => export(self.reduce(terms, Prod)?, total),
            Reduction::Mean => export(self.reduce(x, Mean)?, T::Real::DTYPE),
            Reduction::Var => export(self.reduce(x, Var { ddof: 0 })?, T::Real::DTYPE),
            Reduction::ArgMin => export(self.reduce(x, ArgMin.index_as::<i64>())?, i64::DTYPE),
            Reduction::ArgMax => export(self.reduce(x, ArgMax.index_as::<i64>())?, i64::DTYPE),
        }
    }

    fn reduce<T, Op: reduce::Reduction<T>>(
        self,
        x: &DynView<'_, T>,
        op: Op,
    ) -> Result<Tensor<Op::Output>, Error> {
        if self.keepdims {
            x.reduce_axes_keepdims(op, self.axes)
        } else {
            x.reduce_axes(op, self.axes)
        }
    }
}

/// Gives `tensor` away as elements of `dtype`, which must be of the same size.
fn export<T: Element>(mut tensor: Tensor<T>, dtype: DLDataType) -> Result<Versioned, Error> {
    assert_eq!(dtype.size(), Some(size_of::<T>()));
    let (layout, first) = (tensor.view().layout(), tensor.as_mut_slice().as_mut_ptr());
    let metadata = Metadata::contiguous(layout.shape());
    // SAFETY: the tensor holds these elements in row-major order, on the heap, and gives them up.
    Ok(unsafe { Versioned::from_parts(tensor, first.cast(), DLDevice::HOST, dtype, metadata) }?)
}
