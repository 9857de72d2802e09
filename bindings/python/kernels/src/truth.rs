//! Whether any element is true, or all are.
//!
//! The crate's `Any` and `All` are of `bool`s, which are 0 or 1. NumPy's may be any byte, or any number.
//! So this takes the greatest or the least byte, of a piece at a time, until every result is known.

use stridekit::Error;
use stridekit::dlpack::Scalar;

use crate::cast::{cast, converted};
use crate::{Input, Output, Reduction, Temporary, reduce};

/// The first piece has so many elements for each result, and each later one [`GROWTH`] times as many.
const FIRST_PIECE: usize = 4096;
const GROWTH: usize = 8;
/// Wider numbers become booleans so many at a time, which stay in cache.
const CONVERTED: usize = 256 * 1024;

/// Which question to ask.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is its namesake in `stridekit::reduce`")]
pub enum Quantifier {
    Any,
    All,
}

/// Answers it over `axes`, which `out` drops or has with length 1. What is not zero is true.
pub fn decide(
    quantifier: Quantifier,
    x: &Input<'_>,
    axes: &[usize],
    out: Output<'_>,
    threads: usize,
) -> Result<(), Error> {
    if let Some(&axis) = axes.iter().find(|&&axis| x.strides()[axis] == 0 && x.shape()[axis] > 1) {
        // A repeat changes no answer.
        return decide(quantifier, &x.narrowed(axis, 0..1), axes, out, threads);
    }
    let all = quantifier == Quantifier::All;
    if x.size() > 1 && (1..=FIRST_PIECE).contains(&x.len()) {
        // Truths are 0 or 1 already, and so are their extremes.
        return extremes(all, x, axes, out, threads);
    }
    let mut known = Temporary::new(out.shape(), u8::DTYPE)?;
    known.bytes_mut().fill(all.into());
    let results = known.bytes_mut().len();
    let outermost = |&axis: &usize| (x.shape()[axis] > 1, x.strides()[axis].unsigned_abs());
    let axis = axes.iter().copied().max_by_key(outermost);
    match axis.filter(|_| x.len() / results.max(1) > FIRST_PIECE * GROWTH) {
        _ if x.len() == 0 => {}
        None => extremes(all, x, axes, known.output(), threads)?,
        Some(axis) => {
            let (len, mut part) = (x.shape()[axis], Temporary::new(out.shape(), u8::DTYPE)?);
            let across = x.len() / len;
            let mut step = FIRST_PIECE.div_ceil(across / results);
            let most =
                if x.size() == 1 { len } else { step.max(CONVERTED * threads * threads / across) };
            let mut start = 0;
            while start < len && known.bytes_mut().contains(&all.into()) {
                let end = len.min(start + step);
                extremes(all, &x.narrowed(axis, start..end), axes, part.output(), threads)?;
                for (known, &byte) in known.bytes_mut().iter_mut().zip(&*part.bytes_mut()) {
                    *known = if all { byte.min(*known) } else { byte.min(1).max(*known) };
                }
                (start, step) = (end, step.saturating_mul(GROWTH).min(most));
            }
        }
    }
    cast(&known.input(), out, 1)
}

/// The least or the greatest byte of each result's elements, or of their truths if they are wider.
fn extremes(
    least: bool,
    x: &Input<'_>,
    axes: &[usize],
    out: Output<'_>,
    threads: usize,
) -> Result<(), Error> {
    let truths = (x.size() > 1).then(|| converted(x, bool::DTYPE, threads)).transpose()?;
    let bytes = truths.as_ref().map_or_else(|| x.clone(), Temporary::input).into_bytes();
    reduce((if least { Reduction::Min } else { Reduction::Max }, false), &bytes, axes, out, threads)
}
