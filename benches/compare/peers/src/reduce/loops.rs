//! The loops that anyone would write over a row-major source, walking memory in order.

use std::cell::RefCell;

use super::input::{Input, first_max};
use crate::Contender;
use crate::loops::plain;

/// The length of the reduced axis and the number of elements inside it, if the source is row-major.
fn split<T>(input: &Input<'_, T>) -> Option<(usize, usize)> {
    let (shape, axis) = (&input.layout.shape, input.axis);
    input.layout.is_dense().then(|| (shape[axis], shape[axis + 1..].iter().product()))
}

/// Calls `f` on each row, if the reduced axis is the contiguous one.
pub fn each_row<'a, T, O>(
    name: &'static str,
    input: Input<'a, T>,
    f: impl Fn(&[T]) -> O + 'a,
) -> Option<Contender<'a, O>> {
    let (len, 1) = split(&input)? else { return None };
    Some(plain(
        name,
        input.data,
        #[inline(always)]
        move |data, dst| {
            for (out, row) in dst.iter_mut().zip(data.chunks_exact(len)) {
                *out = f(row);
            }
        },
    ))
}

pub fn fold<'a, T: Copy>(
    input: Input<'a, T>,
    initial: T,
    f: impl Fn(T, T) -> T + 'a,
) -> Option<Contender<'a, T>> {
    let (len, inner) = split(&input)?;
    if inner == 1 {
        return each_row(
            "loop",
            input,
            #[inline(always)]
            move |row| row.iter().copied().fold(initial, &f),
        );
    }
    Some(plain(
        "loop",
        input.data,
        #[inline(always)]
        move |data, dst| {
            for (results, block) in dst.chunks_exact_mut(inner).zip(data.chunks_exact(len * inner))
            {
                results.fill(initial);
                for row in block.chunks_exact(inner) {
                    results.iter_mut().zip(row).for_each(|(out, &x)| *out = f(*out, x));
                }
            }
        },
    ))
}

pub fn argmax(input: Input<'_, f32>) -> Option<Contender<'_, usize>> {
    let (len, inner) = split(&input)?;
    if inner == 1 {
        return each_row(
            "loop",
            input,
            #[inline(always)]
            |row| first_max(row),
        );
    }
    let maxima = RefCell::new(vec![0.0; inner]);
    Some(plain(
        "loop",
        input.data,
        #[inline(always)]
        move |data, dst| {
            let maxima = &mut maxima.borrow_mut()[..];
            for (results, block) in dst.chunks_exact_mut(inner).zip(data.chunks_exact(len * inner))
            {
                maxima.fill(f32::NEG_INFINITY);
                for (at, row) in block.chunks_exact(inner).enumerate() {
                    for ((out, max), &x) in results.iter_mut().zip(&mut *maxima).zip(row) {
                        if x > *max {
                            (*out, *max) = (at, x);
                        }
                    }
                }
            }
        },
    ))
}
