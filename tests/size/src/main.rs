//! Makes calls that the optimiser cannot see through. `.ci/steps/size` builds it once for each feature.

use std::hint::black_box;

use stridekit::half::f16;
use stridekit::reduce::*;
use stridekit::{Dyn, Element, ViewMutOf, ViewOf};

/// The code is linked, and never run.
#[inline(never)] // Its panic is not what a call costs.
fn unknown<T>() -> T {
    black_box(None).expect("this program is only measured")
}

#[inline(never)]
fn reduce_into<T, Op: Reduction<T>>(op: Op) {
    let (view, out) = unknown::<(&ViewOf<T, Dyn>, &mut ViewMutOf<Op::Output, Dyn>)>();
    _ = black_box(view.reduce_into(out, op, unknown()));
}

#[inline(never)]
fn par_reduce_into<Op: Reduction<f32>>(op: Op) {
    let (view, out) = unknown::<(&ViewOf<f32, Dyn>, &mut ViewMutOf<Op::Output, Dyn>)>();
    _ = black_box(view.par_reduce_into(out, op, unknown()));
}

#[inline(never)]
fn reduce_axes<Op: Reduction<f32>>(op: Op) {
    _ = black_box(unknown::<&ViewOf<f32, Dyn>>().reduce_axes(op, unknown()));
}

#[inline(never)]
fn map_into(f: impl FnMut(&u8) -> f32) {
    _ = black_box(unknown::<&ViewOf<u8, Dyn>>().map_into(unknown::<&mut ViewMutOf<_, Dyn>>(), f));
}

#[inline(never)]
fn zip_into(f: impl FnMut(&u8, &f32) -> f32) {
    let (view, other) = unknown::<(&ViewOf<u8, Dyn>, &ViewOf<f32, Dyn>)>();
    _ = black_box(view.zip_into(other, unknown::<&mut ViewMutOf<_, Dyn>>(), f));
}

/// What an inference runtime asks of each type.
fn everything<T: Element>() {
    macro_rules! each {
        ($($op:expr),*) => { $(reduce_into::<T, _>($op);)* };
    }
    each!(Min, Max, ArgMin, ArgMax, Sum, Prod, Mean, SumSquares, L1, L2, LogSumExp);
    _ = black_box(
        unknown::<&ViewOf<T, Dyn>>().cast_into::<f32>(unknown::<&mut ViewMutOf<_, Dyn>>()),
    );
    _ = black_box(
        unknown::<&ViewOf<f32, Dyn>>().cast_into::<T>(unknown::<&mut ViewMutOf<_, Dyn>>()),
    );
}

fn main() {
    // These bring in what is compiled once.
    reduce_into::<f32, _>(Sum);
    reduce_into::<f32, _>(Min);
    par_reduce_into(Min);
    reduce_axes(Min);
    map_into(|&x| f32::from(x));
    zip_into(|&x, &offset| f32::from(x) - offset);

    if cfg!(feature = "pairs") {
        reduce_into::<f32, _>(Max);
        reduce_into::<f32, _>(ArgMax);
        reduce_into::<f32, _>(L1);
        reduce_into::<f64, _>(Min);
        reduce_into::<u8, _>(Sum);
        reduce_into::<i8, _>(Max);
        reduce_into::<i16, _>(ArgMin);
        reduce_into::<i32, _>(Sum);
    }
    if cfg!(feature = "mean") {
        reduce_into::<f32, _>(Mean);
    }
    if cfg!(feature = "threads") {
        par_reduce_into(Sum);
    }
    if cfg!(feature = "tensor") {
        reduce_axes(Sum);
    }
    if cfg!(feature = "map") {
        map_into(|&x| f32::from(x) / 255.0);
    }
    if cfg!(feature = "zip") {
        zip_into(|&x, &scale| f32::from(x) * scale);
    }
    if cfg!(feature = "runtime") {
        macro_rules! each {
            ($($element:ty)*) => { $(everything::<$element>();)* };
        }
        each!(u8 i8 u16 i16 u32 i32 i64 f16 f32 f64);
    }
}
