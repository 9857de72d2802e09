//! Reductions that take their elements as a chain makes them, against reducing all of those at once.

use stridekit::reduce::{L2, Max, Mean, MeanSquares, Min, Sum, SumSquares};
use stridekit::{Tensor, View};

use crate::common::on_each_isa;
use crate::common::scale::scaled;
use crate::{Number, Outcome, assert_bits, evaluate, noise};

for_both_floats![folds_give_the_bits_of_stored_values, folds_keep_the_range_of_their_reductions];

fn check<T: Number>(inputs: [View<'_, T, 2>; 2]) -> Outcome {
    macro_rules! each {
        ($(|$p:ident, $q:ident| $element:expr;)*) => {$(
            let stored: Tensor<T> = inputs[0].zip(&inputs[1], |&$p, &$q| $element)?;
            for axes in [&[1][..], &[0, 1]] {
                each!(@ stored, axes, $p, $q, $element, Sum Mean SumSquares MeanSquares Max Min L2);
            }
        )*};
        (@ $stored:ident, $axes:ident, $p:ident, $q:ident, $element:expr, $($op:ident)*) => {$(
            let expected = $stored.view().reduce_axes($op, $axes)?;
            let run = || evaluate(&inputs, |g| {
                let ($p, $q) = (g.input(0), g.input(1));
                $element.reduce_axes($op, $axes)
            });
            on_each_isa(|_| assert_bits(&run().unwrap(), expected.as_slice()));
        )*};
    }
    each! {
        |p, q| p * q;
        |p, q| q * p;
        |p, q| p - q;
        |p, q| (p - q) * (p - q);
        |p, q| p * q + p;
    }
    Ok(())
}

fn folds_give_the_bits_of_stored_values<T: Number>() -> Outcome {
    let shapes =
        [[1, 16], [3, 23], [300, 77], [9000, 3], [9, 2048], [9, 2049], [5, 4105], [2, 35_000]];
    for &[rows, len] in &shapes[..scaled(shapes.len(), 1)] {
        let data = noise::<T>(2 * rows * len + 1);
        let x = View::new(&data[1..][..rows * len], [rows, len])?;
        let every_other = View::strided(&data, [rows, len], [2 * len as isize, 2], 0)?;
        let (row, column) =
            (View::new(&data[..len], [1, len])?, View::new(&data[..rows], [rows, 1])?);
        for other in
            [View::new(&data[rows * len..][..rows * len], [rows, len])?, row, column, every_other]
        {
            check([x, other])?;
        }
    }
    Ok(())
}

fn folds_keep_the_range_of_their_reductions<T: Number>() -> Outcome {
    let greatest = if size_of::<T>() == 4 { f32::MAX.into() } else { f64::MAX };
    for len in [40, scaled(9000, 17)] {
        let rows: [&dyn Fn(usize) -> f64; 6] = [
            &|at| greatest * if at < len / 2 { 0.6 } else { -0.6 },
            &|_| greatest,
            &|at| greatest.sqrt() / (len + at) as f64,
            &|at| if at == 7 { f64::INFINITY } else { -greatest },
            &|at| if at == len - 1 { f64::NAN } else { 1.0 },
            &|_| -0.0,
        ];
        let data: Vec<T> = rows.iter().flat_map(|row| (0..len).map(|at| T::of(row(at)))).collect();
        let x = View::new(&data, [rows.len(), len])?;
        for other in [1.0, 0.0] {
            check([x, View::new(&[T::of(other)], [1, 1])?])?;
        }
    }
    Ok(())
}
