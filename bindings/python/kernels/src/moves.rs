//! Taking, padding and joining, which move elements of any type whose size is in [`SIZES`].

use stridekit::dlpack::Scalar;
use stridekit::{DynView, Error, Pad, concat_into};

use crate::cast::converted;
use crate::share::{Cut, share};
use crate::{Input, Number, Output, PerAxis, Temporary};

/// In bytes.
pub const SIZES: [usize; 5] = [1, 2, 4, 8, 16];

/// Evaluates an expression with `$K` as one of the [`SIZES`].
macro_rules! with_size {
    ($size:expr, $K:ident => $body:expr) => {
        with_size!(@ $size, $K, $body, 1 2 4 8 16)
    };
    (@ $size:expr, $K:ident, $body:expr, $($known:literal)*) => {
        match $size {
            $($known => {
                const $K: usize = $known;
                $body
            })*
            _ => Err(Error::custom("the elements must be of 1, 2, 4, 8 or 16 bytes")),
        }
    };
}

/// The elements of `x` in row-major order along one axis: the same ones, or else a copy in `room`.
pub fn flatten<'a>(x: &Input<'a>, room: &'a mut Option<Temporary>) -> Result<Input<'a>, Error> {
    if let Some(flat) = x.flattened() {
        return Ok(flat);
    }
    let copy = room.insert(Temporary::new(x.shape(), x.dtype())?);
    // SAFETY: it is the destination of a copy.
    with_size!(x.size(), K => x.view::<[u8; K]>()?.copy_into(&mut unsafe { copy.output().view() }?))?;
    Ok(copy.input().flattened().expect("it is dense"))
}

/// A slice of `x` along `axis` for each of the `indices`, which are integers of any type.
pub fn take(
    x: &Input<'_>,
    indices: &Input<'_>,
    axis: usize,
    out: Output<'_>,
    threads: usize,
) -> Result<(), Error> {
    match indices.number()? {
        Number::I64 => {}
        Number::U64 => return take(x, &saturated(indices)?.input(), axis, out, threads),
        _ => return take(x, &converted(indices, i64::DTYPE, threads)?.input(), axis, out, threads),
    }
    let listed = axis..axis + indices.shape().len();
    if threads > 1 {
        check_indices(indices, axis, x.shape()[axis])?;
    }
    let job = (threads, out.bytes());
    share([out], job, &|_| true, &|[out], cut| {
        let (of_x, of_indices) = match cut {
            Some(cut) if listed.contains(&cut.axis) => {
                (None, Some(Cut { axis: cut.axis - axis, ..cut }))
            }
            Some(cut) if cut.axis >= listed.end => {
                (Some(Cut { axis: cut.axis + 1 - listed.len(), ..cut }), None)
            }
            cut => (cut, None),
        };
        let (x, indices) = (x.cut(&of_x), indices.cut(&of_indices).view::<i64>()?);
        // SAFETY: it is the destination of a take.
        with_size!(x.size(), K => x.view::<[u8; K]>()?.take_into(&mut unsafe { out.view() }?, &indices, axis))
    })
}

/// Wrapped, a huge index would count from the end.
fn saturated(indices: &Input<'_>) -> Result<Temporary, Error> {
    let mut signed = Temporary::new(indices.shape(), i64::DTYPE)?;
    // SAFETY: it is the destination of a cast.
    indices.view::<u64>()?.cast_into(&mut unsafe { signed.output().view::<i64>() }?)?;
    Ok(signed)
}

/// Takes slices of no elements, so that no thread writes before another meets a wrong index.
fn check_indices(indices: &Input<'_>, axis: usize, len: usize) -> Result<(), Error> {
    let mut shape: PerAxis<usize> = smallvec::smallvec![0; axis.max(1) + 1];
    shape[axis] = len;
    DynView::<[u8; 1]>::new(&[], &shape)?.take_into(&mut [], &indices.view::<i64>()?, axis)
}

/// Surrounds `x` with a border. A constant is the bytes of one element.
pub fn pad(
    x: &Input<'_>,
    (widths, mode): (&[(usize, usize)], Pad<&[u8]>),
    out: Output<'_>,
    threads: usize,
) -> Result<(), Error> {
    let job = (threads, out.bytes());
    share([out], job, &|axis| widths[axis] == (0, 0), &|[out], cut| {
        with_size!(x.size(), K => {
            let mode = match mode {
                Pad::Constant(bytes) => Pad::Constant(bytes.try_into().expect("one element")),
                Pad::Edge => Pad::Edge,
                Pad::Reflect => Pad::Reflect,
                Pad::Wrap => Pad::Wrap,
                _ => return Err(Error::custom("the mode of padding is not known")),
            };
            // SAFETY: it is the destination of padding.
            x.cut(&cut).view::<[u8; K]>()?.pad_into(&mut unsafe { out.view() }?, widths, mode)
        })
    })
}

/// Joins one or more arrays along `axis`. They must agree in their type and in their other axes.
pub fn concatenate(
    arrays: &[Input<'_>],
    axis: usize,
    out: Output<'_>,
    threads: usize,
) -> Result<(), Error> {
    let job = (threads, out.bytes());
    share([out], job, &|other| other != axis, &|[out], cut| {
        with_size!(arrays[0].size(), K => {
            let mut views = Vec::with_capacity(arrays.len());
            for x in arrays {
                views.push(x.cut(&cut).view::<[u8; K]>()?);
            }
            // SAFETY: it is the destination of a concatenation.
            concat_into(&views, &mut unsafe { out.view() }?, axis)
        })
    })
}
