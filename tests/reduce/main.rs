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
mod no_alloc;
mod norms;
mod options;
mod range;
mod same_bits;
#[cfg(feature = "rayon")]
mod threads;

use stridekit::View;
use stridekit::reduce::Reduction;

fn of<T, Op: Reduction<T>>(op: Op, values: &[T]) -> Op::Output {
    View::new(values, [values.len()]).unwrap().reduce(op).unwrap()
}
