//! The flash of an `f32` sum, with the pass that redoes one that overflowed.
#![no_std]
#![no_main]

use probes::{destination, source, unknown};
use stridekit::Error;
use stridekit::reduce::Sum;

board::entry!(run);

fn run() -> bool {
    core::hint::black_box(sum()).is_ok()
}

#[inline(never)]
fn sum() -> Result<(), Error> {
    source::<f32, 2>()?.reduce_into(&mut destination::<_, 1>()?, Sum, unknown())
}
