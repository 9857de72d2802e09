//! Running sums.

use stridekit::reduce::Sum;
use stridekit::{Element, Error};

use crate::cast::tidied;
use crate::number::with_type;
use crate::share::share;
use crate::{Input, Number, Output};

/// The running sums along `axis`, of the type of a sum.
pub fn cumsum(x: &Input<'_>, axis: usize, out: Output<'_>, threads: usize) -> Result<(), Error> {
    let room = &mut None;
    let x = &tidied(x, room)?;
    // A wrapping sum has the same bits with a sign as without.
    let number = x.number().map(|number| if number == Number::I64 { Number::U64 } else { number });
    let kernel = with_type!(number?, T => run::<T> as fn(&Input<'_>, usize, Output<'_>) -> _);
    let job = (threads, out.bytes());
    share([out], job, &|other| other != axis, &|[out], cut| kernel(&x.cut(&cut), axis, out))
}

fn run<T: Element>(x: &Input<'_>, axis: usize, out: Output<'_>) -> Result<(), Error> {
    // SAFETY: it is the destination of a scan.
    x.view::<T>()?.scan_into(&mut unsafe { out.view::<T::Sum>() }?, Sum, axis)
}
