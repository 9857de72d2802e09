//! The best few along an axis.

use stridekit::select::{Largest, Smallest};
use stridekit::{Element, Error};

use crate::cast::tidied;
use crate::number::with_type;
use crate::share::share;
use crate::{Input, Output};

type Kernel = fn(&Input<'_>, usize, bool, [Output<'_>; 2]) -> Result<(), Error>;

/// Fills `outs` with the largest or the smallest elements along `axis`, and their positions as `i64`.
pub fn top_k(
    x: &Input<'_>,
    (axis, largest): (usize, bool),
    outs: [Output<'_>; 2],
    threads: usize,
) -> Result<(), Error> {
    let room = &mut None;
    let x = &tidied(x, room)?;
    let (kernel, job) =
        (with_type!(x.number()?, T => run::<T> as Kernel), (threads, x.len() * x.size()));
    share(outs, job, &|other| other != axis, &|outs, cut| kernel(&x.cut(&cut), axis, largest, outs))
}

fn run<T: Element>(
    x: &Input<'_>,
    axis: usize,
    largest: bool,
    [values, positions]: [Output<'_>; 2],
) -> Result<(), Error> {
    // SAFETY: they are the destinations of a top-k.
    let (mut values, mut positions) = unsafe { (values.view::<T>()?, positions.view::<i64>()?) };
    if largest {
        x.view::<T>()?.top_k_into(&mut values, &mut positions, Largest, axis)
    } else {
        x.view::<T>()?.top_k_into(&mut values, &mut positions, Smallest, axis)
    }
}
