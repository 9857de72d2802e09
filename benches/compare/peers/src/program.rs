//! Expressions of several `f32` inputs: candela's cached plans, and ndarray with and without fusing.

use std::hint::black_box;

use candela::skeleton::{DynamicSkeleton, SkeletonSlot};
use candela::{Layout, Tensor};
use ndarray::{Array1, ArrayView1, ArrayView2, ArrayViewMut1, ArrayViewMut2, Zip};

use crate::{Contender, time};

#[derive(Clone, Copy)]
pub enum Expression {
    /// `a + b`
    Sum,
    /// `a * b + c * 2`
    Products,
}

/// A hit in candela's cache. It has no way to write to a destination.
pub fn candela<'a>(expression: Expression, inputs: [&[f32]; 3]) -> Contender<'a, f32> {
    let build = move |layouts: &[Layout]| {
        let x: Vec<_> = layouts.iter().cloned().map(SkeletonSlot::new).collect();
        let promise = match expression {
            Expression::Sum => &x[0] + &x[1],
            Expression::Products => &x[0] * &x[1] + &x[2] * 2.0,
        };
        promise.into_skeleton(&x).unwrap()
    };
    let cache = DynamicSkeleton::<f32>::new(4, Box::new(build));
    let [a, b, c] = inputs.map(|input| Tensor::from_slice(input, &[input.len()]));
    let run = move || match expression {
        Expression::Sum => cache.run(black_box(&[&a, &b])).unwrap(),
        Expression::Products => cache.run(black_box(&[&a, &b, &c])).unwrap(),
    };
    Contender::allocating("candela", run, |result, dst| dst.copy_from_slice(result.data()))
}

/// One pass, fused by hand.
pub fn fused(expression: Expression, inputs: [&[f32]; 3]) -> Contender<'_, f32> {
    let [a, b, c] = inputs.map(ArrayView1::from);
    Contender::new("ndarray Zip", move |dst, calls| {
        time(calls, || {
            let zip = Zip::from(ArrayViewMut1::from(black_box(&mut *dst))).and(a).and(b);
            match expression {
                Expression::Sum => zip.for_each(|y, a, b| *y = a + b),
                Expression::Products => zip.and(c).for_each(|y, a, b, c| *y = a * b + c * 2.0),
            }
        })
    })
}

/// ndarray's operators, which reuse a temporary on their left.
pub fn operators(expression: Expression, inputs: [&[f32]; 3]) -> Contender<'_, f32> {
    let [a, b, c] = inputs.map(ArrayView1::from);
    let run = move || match expression {
        Expression::Sum => &a + &b,
        Expression::Products => &a * &b + &c * 2.0,
    };
    let export =
        |result: &Array1<f32>, dst: &mut [f32]| dst.copy_from_slice(result.as_slice().unwrap());
    Contender::allocating("ndarray operators", run, export)
}

/// The softmax of each row, in place in the destination so that the row stays in cache.
pub fn softmax(data: &[f32], shape: [usize; 2]) -> Contender<'_, f32> {
    let x = ArrayView2::from_shape(shape, data).unwrap();
    Contender::new("ndarray", move |dst, calls| {
        time(calls, || {
            let mut y = ArrayViewMut2::from_shape(shape, black_box(&mut *dst)).unwrap();
            for (x, mut y) in x.rows().into_iter().zip(y.rows_mut()) {
                let max = x.fold(f32::NEG_INFINITY, |max, &x| max.max(x));
                y.zip_mut_with(&x, |y, x| *y = (x - max).exp());
                y /= y.sum();
            }
        })
    })
}
