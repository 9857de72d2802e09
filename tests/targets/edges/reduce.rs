//! Reductions of runs and of rows.

use stridekit::bytemuck::Pod;
use stridekit::reduce::{ExactSumSquares, Reduction, RoundedMean};

use crate::bench::{Bench, with_bench};
use crate::geometry::{Gap, Geometry, lengths};
use crate::memory::SMALL;
use crate::oracle::Whole;
use crate::reduction::{Checks, Data, EVERY_TYPE, Problem, Trial};
use crate::runner::Outcome;

cases![
    dense_runs_at_every_misalignment,
    extreme_runs,
    reversed_and_strided_runs,
    each_row_and_all_rows,
    columns;
    large: runs_that_overflow_narrow_sums,
];

fn integers<T: Whole>(trial: &mut Trial<'_, '_, T>) -> Outcome
where
    RoundedMean: Reduction<T, Output = T>,
    ExactSumSquares: Reduction<T, Output: Pod + core::fmt::Debug + Into<u128>>,
{
    trial.pools()?;
    trial.statistics()?;
    trial.rounded_means()?;
    trial.squares()
}

fn floats(trial: &mut Trial<'_, '_, f32>) -> Outcome {
    trial.pools()?;
    trial.statistics()
}

/// Runs `$sweep` on each type, with the length up to which it should try every one.
macro_rules! on_each_type {
    ($sweep:ident) => {
        with_bench(|bench| {
            $sweep::<i8>(bench, integers, 136)?;
            $sweep::<u16>(bench, integers, 72)?;
            if EVERY_TYPE {
                $sweep::<u8>(bench, integers, 136)?;
                $sweep::<i16>(bench, integers, 72)?;
                $sweep::<i32>(bench, integers, 36)?;
                $sweep::<f32>(bench, floats, 36)?;
            }
            Ok(())
        })
    };
}

fn run(len: usize, step: isize, gap: Gap, data: Data) -> Problem {
    let from = Geometry { shape: [1, 1, 1, 1, len], strides: [0, 0, 0, 0, step], gap };
    Problem { from, to: Geometry::dense([1; 3], gap), data }
}

fn dense_runs_at_every_misalignment() -> Outcome {
    fn sweep<T: Whole>(bench: &mut Bench<'_>, checks: Checks<T>, most: usize) -> Outcome {
        for len in lengths(most) {
            for (i, gap) in Gap::all::<T>().enumerate() {
                let data = [Data::Random, Data::Peaks][(len + i) % 2];
                run(len, 1, gap, data).check(bench, checks)?;
            }
        }
        Ok(())
    }
    on_each_type!(sweep)
}

fn extreme_runs() -> Outcome {
    fn sweep<T: Whole>(bench: &mut Bench<'_>, checks: Checks<T>, most: usize) -> Outcome {
        for len in lengths(most) {
            for (i, data) in [Data::Least, Data::Most, Data::Extremes].into_iter().enumerate() {
                run(len, 1, Gap::few(len)[(len + i) % 3], data).check(bench, checks)?;
            }
        }
        Ok(())
    }
    on_each_type!(sweep)
}

fn reversed_and_strided_runs() -> Outcome {
    fn sweep<T: Whole>(bench: &mut Bench<'_>, checks: Checks<T>, most: usize) -> Outcome {
        for len in lengths(most) {
            for (i, gap) in Gap::few(len).into_iter().enumerate() {
                let data = Data::ALL[(len + i) % 5];
                run(len, -1, gap, data).check(bench, checks)?;
                run(len, [2, 3, -2, 0, -3, 2][(len + i * 2) % 6], gap, data)
                    .check(bench, checks)?;
            }
        }
        Ok(())
    }
    on_each_type!(sweep)
}

fn each_row_and_all_rows() -> Outcome {
    fn sweep<T: Whole>(bench: &mut Bench<'_>, checks: Checks<T>, most: usize) -> Outcome {
        for len in lengths(most / 2) {
            for (i, gap) in Gap::NONE.into_iter().enumerate() {
                let (rows, data) =
                    (if len > 70 { 2 } else { 2 + len % 4 }, Data::ALL[(len + i) % 5]);
                let (padding, flips) =
                    ([0, 1, 3][(len + i) % 3], [0, 0, 0, 0b01100, 0b10000, 0, 0][len % 7]);
                let all = Geometry::rows([1, 1, 1, rows, len], 1, padding, gap).flipped(flips);
                Problem { from: all, to: Geometry::dense([1; 3], gap), data }
                    .check(bench, checks)?;
                let to = Geometry::rows([1, 1, rows], 1 + len / 2 % 2, 0, gap);
                Problem { from: all.swapped(2, 3), to, data }.check(bench, checks)?;
            }
        }
        Ok(())
    }
    on_each_type!(sweep)
}

fn columns() -> Outcome {
    fn sweep<T: Whole>(bench: &mut Bench<'_>, checks: Checks<T>, most: usize) -> Outcome {
        for columns in 1..=most.min(40) {
            for (i, gap) in Gap::NONE.into_iter().enumerate() {
                let rows =
                    if SMALL { [1, 2, 3, 9, 17] } else { [1, 2, 9, 33, 260] }[(columns + i) % 5];
                let from =
                    Geometry::rows([1, 1, 1, rows, columns], 1, columns % 2, gap).swapped(2, 4);
                let to = Geometry::dense([1, 1, columns], gap);
                Problem { from, to, data: Data::ALL[(columns / 5 + i) % 5] }
                    .check(bench, checks)?;
            }
        }
        Ok(())
    }
    on_each_type!(sweep)
}

/// More than 2¹⁶ bytes or 16-bit integers, whose sums and squares pass 32 bits.
fn runs_that_overflow_narrow_sums() -> Outcome {
    fn sweep<T: Whole>(bench: &mut Bench<'_>, checks: Checks<T>, _: usize) -> Outcome {
        let len = [140_001, 70_001, 5001][size_of::<T>() / 2];
        run(len, 1, Gap::After(0), Data::Least).check(bench, checks)?;
        run(len, 1, Gap::Before(0), Data::Most).check(bench, checks)?;
        // The positions of its records pass 16 bits.
        run(len.min(66_001), 1, Gap::After(0), Data::Peaks).check(bench, checks)
    }
    on_each_type!(sweep)
}
