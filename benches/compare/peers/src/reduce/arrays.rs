//! ndarray, at a fixed rank. Its reductions allocate their result.

use std::hint::black_box;

use ndarray::{Array, ArrayView, Axis, Dim, LinalgScalar, RemoveAxis};

use super::input::{Input, first_max};
use crate::{Contender, with_rank};

/// `fold_axis` suits an outer axis and `map_axis` the inner one.
pub fn folds<'a, T: Copy>(
    input: Input<'a, T>,
    initial: T,
    f: impl Fn(T, T) -> T + Copy + 'a,
) -> Vec<Contender<'a, T>> {
    with_rank!(input.layout.rank(), [2, 3, 4], N => vec![
        contender::<_, _, Dim<[usize; N]>>("ndarray fold_axis", input, move |src, axis| {
            src.fold_axis(axis, initial, |&a, &x| f(a, x))
        }),
        contender::<_, _, Dim<[usize; N]>>("ndarray map_axis", input, move |src, axis| {
            src.map_axis(axis, |lane| lane.fold(initial, |a, &x| f(a, x)))
        }),
    ])
}

pub fn sum<T: LinalgScalar>(input: Input<'_, T>) -> Contender<'_, T> {
    with_rank!(input.layout.rank(), [2, 3, 4], N => {
        contender::<_, _, Dim<[usize; N]>>("ndarray sum_axis", input, |src, axis| src.sum_axis(axis))
    })
}

pub fn argmax(input: Input<'_, f32>) -> Contender<'_, usize> {
    with_rank!(input.layout.rank(), [2, 3, 4], N => {
        contender::<_, _, Dim<[usize; N]>>("ndarray map_axis", input, |src, axis| {
            src.map_axis(axis, first_max)
        })
    })
}

fn contender<'a, T, O: Copy + 'a, D: RemoveAxis + 'a>(
    name: &'static str,
    input: Input<'a, T>,
    reduce: impl Fn(&ArrayView<'a, T, D>, Axis) -> Array<O, D::Smaller> + 'a,
) -> Contender<'a, O> {
    let (src, axis) = (input.layout.ndarray::<T, D>(input.data), Axis(input.axis));
    Contender::allocating(
        name,
        move || reduce(black_box(&src), axis),
        |result, dst| dst.iter_mut().zip(result).for_each(|(out, x)| *out = *x),
    )
}
