//! The functions that reduce axes.

use pyo3::prelude::*;
use stridekit::dlpack::Scalar;
use stridekit_python::Library;
use stridekit_python_kernels::{self as kernels, PerAxis, Quantifier, Reduction};

use crate::arguments::{Given, Object, Optional, count, flag, import, number, wrong_value};
use crate::axes;
use crate::call::{Call, input, total_for};
use crate::threads::Threads;

#[derive(Clone, Copy)]
enum Kind {
    Plain(Reduction),
    SkipNan(Reduction),
    Truth(Quantifier),
}

fn reduce<'py>(
    kind: Kind,
    x: &Object<'py>,
    axis: Optional<'_, 'py>,
    keepdims: &Given<'py>,
    out: Optional<'_, 'py>,
    threads: Optional<'_, 'py>,
) -> PyResult<Object<'py>> {
    let (py, library, x) = (x.py(), Library::of(x)?, import("x", x)?);
    let (number, elements) = (number(&x, "reduce")?, &input(&x));
    let (axes, keepdims) =
        (&axes::some(axis, x.shape().len())?, flag("keepdims", keepdims, false)?);
    let (dtype, needs_an_element) = match kind {
        Kind::Plain(op @ (Reduction::Sum | Reduction::Prod))
        | Kind::SkipNan(op @ (Reduction::Sum | Reduction::Prod)) => {
            (total_for(library, op.dtype(number)), false)
        }
        Kind::Plain(op) | Kind::SkipNan(op) => (op.dtype(number), op.needs_an_element()),
        Kind::Truth(_) => (bool::DTYPE, false),
    };
    let mut shape = PerAxis::new();
    for (axis, &len) in elements.shape().iter().enumerate() {
        if !axes.contains(&axis) {
            shape.push(len);
        } else if len == 0 && needs_an_element {
            // The other axes may be long, and nothing should be allocated for them.
            return Err(wrong_value(
                "x",
                format_args!(
                    "axis {axis} has length 0, and this reduction needs at least one element"
                ),
            ));
        } else if keepdims {
            shape.push(1);
        }
    }
    let call = Call { py, library, inputs: &[&x], out, threads: Threads::parse(threads)? };
    // SAFETY: each of these writes every result.
    unsafe {
        call.fill(&shape, dtype, &|out, threads| match kind {
            Kind::Plain(op) => kernels::reduce((op, false), elements, axes, out, threads),
            Kind::SkipNan(op) => kernels::reduce((op, true), elements, axes, out, threads),
            Kind::Truth(quantifier) => kernels::decide(quantifier, elements, axes, out, threads),
        })
    }
}

/// A function for each line. One with `[ddof]` has that argument too.
macro_rules! reductions {
    ($text:tt $($(#[$attribute:meta])* $name:ident $([$ddof:ident])?: $kind:expr;)*) => {$(
        #[pyfunction]
        $(#[$attribute])*
        ///
        /// axis is an integer, a tuple of them, or None for all axes. Negative ones count from the
        /// end. With keepdims, the reduced axes stay, with length 1. Given out, of the result's
        /// shape and type, this fills and returns that. Any number of threads gives the same bits.
        #[pyo3(
            signature = (x, /, axis = None, *, $($ddof = None,)? keepdims = Given::NOT, out = None, threads = None),
            text_signature = $text
        )]
        pub fn $name<'py>(
            x: &Object<'py>,
            axis: Option<&Object<'py>>,
            $($ddof: Option<&Object<'py>>,)?
            keepdims: Given<'py>,
            out: Option<&Object<'py>>,
            threads: Option<&Object<'py>>,
        ) -> PyResult<Object<'py>> {
            $(let $ddof = $ddof.map_or(Ok(0), |ddof| count("ddof", ddof, 0))?;)?
            reduce($kind, x, axis, &keepdims, out, threads)
        }
    )*};
}

reductions! {
    "(x, /, axis=None, *, keepdims=False, out=None, threads=1)"
    /// The smallest element. NaN wins, and -0 is less than +0.
    min: Kind::Plain(Reduction::Min);
    /// The largest element. NaN wins, and +0 is greater than -0.
    max: Kind::Plain(Reduction::Max);
    /// The sum. Integers give 64 bits, and 16-bit floats give float32.
    sum: Kind::Plain(Reduction::Sum);
    /// The product. Integers give 64 bits, and 16-bit floats give float32.
    prod: Kind::Plain(Reduction::Prod);
    /// The mean: float64 for float64 and for 32- and 64-bit integers, and otherwise float32.
    mean: Kind::Plain(Reduction::Mean);
    /// The position of the first minimum or NaN, in row-major order over the reduced axes.
    argmin: Kind::Plain(Reduction::ArgMin);
    /// The position of the first maximum or NaN, in row-major order over the reduced axes.
    argmax: Kind::Plain(Reduction::ArgMax);
    /// log(sum(exp(x))), with no overflow on the way, of the same type as the mean.
    logsumexp: Kind::Plain(Reduction::LogSumExp);
    /// The smallest element that is not NaN, or NaN if there is none.
    nanmin: Kind::SkipNan(Reduction::Min);
    /// The largest element that is not NaN, or NaN if there is none.
    nanmax: Kind::SkipNan(Reduction::Max);
    /// The sum of the elements that are not NaN.
    nansum: Kind::SkipNan(Reduction::Sum);
    /// The product of the elements that are not NaN.
    nanprod: Kind::SkipNan(Reduction::Prod);
    /// The mean of the elements that are not NaN, or NaN if there is none.
    nanmean: Kind::SkipNan(Reduction::Mean);
    /// The position of the first minimum, leaving NaN out. Nothing but NaN is a ValueError.
    nanargmin: Kind::SkipNan(Reduction::ArgMin);
    /// The position of the first maximum, leaving NaN out. Nothing but NaN is a ValueError.
    nanargmax: Kind::SkipNan(Reduction::ArgMax);
    /// Whether any element is not zero.
    any: Kind::Truth(Quantifier::Any);
    /// Whether no element is zero.
    all: Kind::Truth(Quantifier::All);
}

reductions! {
    "(x, /, axis=None, *, ddof=0, keepdims=False, out=None, threads=1)"
    /// The variance, with the count less ddof as its divisor, of the same type as the mean.
    var [ddof]: Kind::Plain(Reduction::Var { ddof });
    #[pyo3(name = "std")]
    /// The standard deviation: the square root of var.
    deviation [ddof]: Kind::Plain(Reduction::Std { ddof });
    /// The variance of the elements that are not NaN, or NaN if there are no more than ddof.
    nanvar [ddof]: Kind::SkipNan(Reduction::Var { ddof });
    /// The standard deviation of the elements that are not NaN: the square root of nanvar.
    nanstd [ddof]: Kind::SkipNan(Reduction::Std { ddof });
}
