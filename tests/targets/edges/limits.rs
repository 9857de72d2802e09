//! The values at which the shortcuts of a microcontroller are nearest to going wrong.

use stridekit::reduce::{Max, Min, Reduction, RoundedMean, Running, Sum};
use stridekit::{Error, View};

use crate::oracle::Whole;
use crate::runner::Outcome;
use crate::support::noise;

cases![
    means_of_windows_round_beside_every_tie,
    float_extremes_order_every_kind_of_value,
    vectors_with_no_elements,
    running_means_of_more_than_a_view_holds
];

/// A window's mean is a multiplication there, whose error is largest for the largest sums.
fn means_of_windows_round_beside_every_tie() -> Outcome {
    fn sweep<T: Whole>(ends: [i32; 2]) -> Outcome
    where
        RoundedMean: Reduction<T, Output = T>,
    {
        const OUTPUTS: usize = 8;
        let mut rows = [[T::new(0); OUTPUTS]; 130];
        for count in 1..=rows.len() {
            // So many elements of each window lie one nearer to the middle.
            let inner = |output: usize| (count / 2 + output % 4).saturating_sub(1).min(count);
            for (i, row) in rows.iter_mut().enumerate() {
                *row = core::array::from_fn(|output| {
                    T::new(ends[output / 4] + [1, -1][output / 4] * i32::from(i < inner(output)))
                });
            }
            let mut means = [T::new(0); OUTPUTS];
            View::new(rows[..count].as_flattened(), [count, OUTPUTS])?.reduce_into(
                &mut means,
                RoundedMean,
                &[0],
            )?;
            for (output, mean) in means.into_iter().enumerate() {
                let (sum, count) =
                    (rows[..count].iter().map(|row| row[output].get()).sum::<i32>(), count as i32);
                assert_eq!(
                    mean.get(),
                    (2 * sum + count * sum.signum()) / (2 * count),
                    "{sum} / {count}"
                );
            }
        }
        Ok(())
    }
    sweep::<i8>([-128, 127])?;
    sweep::<u16>([0, 65535])?;
    sweep::<i16>([-32768, 32767])
}

/// Helium compares the bits, with a case for each mix of signs.
fn float_extremes_order_every_kind_of_value() -> Outcome {
    let sizes = [0.0, 1e-45, 3e-39, 1.5, f32::MAX, f32::INFINITY, f32::NAN];
    let kinds = || sizes.into_iter().flat_map(|size| [size, -size]);
    let mut run = [0.0; 21];
    for (trial, (a, b)) in kinds().flat_map(|a| kinds().map(move |b| (a, b))).enumerate() {
        for len in [2, 5, 21] {
            run.fill(a);
            run[noise(trial) as usize % len] = b;
            let view = View::new(&run[..len], [len])?;
            let actual = [view.reduce(Min)?, view.reduce(Max)?];
            if a.is_nan() || b.is_nan() {
                assert!(actual.iter().all(|extreme| extreme.is_nan()), "{a} and {b}");
            } else {
                let expected = if a.total_cmp(&b).is_le() { [a, b] } else { [b, a] };
                assert_eq!(actual.map(f32::to_bits), expected.map(f32::to_bits), "{a} and {b}");
            }
        }
    }
    Ok(())
}

/// A dense view skips the planner, and must answer as that would.
fn vectors_with_no_elements() -> Outcome {
    let (flat, deep) = (View::<i8, 1>::new(&[], [0])?, View::<i8, 3>::new(&[], [2, 0, 0])?);
    assert!(matches!(flat.reduce(Max), Err(Error::EmptyAxis { axis: 0, .. })));
    assert!(matches!(deep.reduce(Max), Err(Error::EmptyAxis { axis: 1, .. })));
    assert_eq!((flat.reduce(Sum)?, deep.reduce(Sum)?), (0, 0));
    assert!(matches!(
        flat.cast_into(&mut [0i16; 1]),
        Err(Error::LengthMismatch { expected: 0, actual: 1, .. })
    ));
    Ok(())
}

/// A view's count fits 31 bits there, and that of a stream need not.
fn running_means_of_more_than_a_view_holds() -> Outcome {
    let mut running = Running::<i16>::new();
    running.add(&View::new(&[-30_000, -30_001], [2])?)?;
    for _ in 0..48 {
        running.merge(&{ running })?;
        let summary = running.finish()?;
        assert_eq!((summary.mean, summary.variance), (-30_000.5, 0.25), "of {}", summary.count);
    }
    Ok(())
}
