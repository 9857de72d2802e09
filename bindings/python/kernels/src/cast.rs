//! Casts between any two numbers.

use std::borrow::Cow;

use stridekit::bytemuck::NoUninit;
use stridekit::dlpack::{DLDataType, Scalar};
use stridekit::half::{bf16, f16};
use stridekit::reduce::Max;
use stridekit::{Castable, Element, Error};

use crate::number::with_type;
use crate::share::share;
use crate::{Input, Number, Output, Temporary};

type Kernel = fn(&Input<'_>, Output<'_>) -> Result<(), Error>;

/// Converts each element as `wrapping_cast_into` does: integers wrap, as in NumPy.
pub fn cast(x: &Input<'_>, out: Output<'_>, threads: usize) -> Result<(), Error> {
    let (to, room) = (out.number()?, &mut None);
    let x = &tidied(x, room)?;
    let kernel = with_type!(x.number()?, T => from_integer::<T>(to), from_float::<T>(to));
    let bytes = out.bytes().max(x.len() * x.size());
    share([out], (threads, bytes), &|_| true, &|[out], cut| kernel(&x.cut(&cut), out))
}

/// `x` as another type.
pub fn converted(x: &Input<'_>, to: DLDataType, threads: usize) -> Result<Temporary, Error> {
    let mut result = Temporary::new(x.shape(), to)?;
    cast(x, result.output(), threads)?;
    Ok(result)
}

/// `x`, with each boolean as 0 or 1. NumPy takes any byte but 0 as true, and so does this.
pub fn tidied<'a>(
    x: &'a Input<'a>,
    room: &'a mut Option<Temporary>,
) -> Result<Cow<'a, Input<'a>>, Error> {
    if x.dtype() != bool::DTYPE || x.len() == 0 || x.view::<u8>()?.reduce(Max)? <= 1 {
        return Ok(Cow::Borrowed(x));
    }
    let tidy = room.insert(Temporary::new(x.shape(), bool::DTYPE)?);
    run::<u8, bool>(x, tidy.output())?;
    Ok(Cow::Owned(tidy.input()))
}

/// An integer wraps to the same bits with a sign as without.
fn from_integer<T: Element>(to: Number) -> Kernel {
    match to {
        Number::I8 | Number::U8 => run::<T, u8>,
        Number::I16 | Number::U16 => run::<T, u16>,
        Number::I32 | Number::U32 => run::<T, u32>,
        Number::I64 | Number::U64 => run::<T, u64>,
        Number::Bool => run::<T, bool>,
        Number::F16 => run::<T, f16>,
        Number::Bf16 => run::<T, bf16>,
        Number::F32 => run::<T, f32>,
        Number::F64 => run::<T, f64>,
    }
}

fn from_float<T: Element>(to: Number) -> Kernel {
    if to == Number::Bool { run::<T, bool> } else { with_type!(to, U => run::<T, U>) }
}

#[inline(never)]
fn run<T: Element, U: Castable + NoUninit>(x: &Input<'_>, out: Output<'_>) -> Result<(), Error> {
    // SAFETY: it is the destination of a cast.
    x.view::<T>()?.wrapping_cast_into(&mut unsafe { out.view::<U>() }?)
}
