//! Reductions. They share one binary, since each pair of type and reduction is slow to compile.
#![cfg_attr(target_os = "none", no_std, no_main)]
#![cfg(not(target_os = "none"))]

#[path = "../common/mod.rs"]
mod common;

mod accuracy;
mod basics;
mod exact;
#[cfg(feature = "half")]
mod halves;
mod integers;
mod no_alloc;
mod norms;
mod options;
mod range;
mod running;
mod same_bits;
mod scan;
mod shortcuts;
#[cfg(feature = "rayon")]
mod threads;
mod top;

use stridekit::View;
use stridekit::reduce::Reduction;

fn of<T, Op: Reduction<T>>(op: Op, values: &[T]) -> Op::Output {
    View::new(values, [values.len()]).unwrap().reduce(op).unwrap()
}
