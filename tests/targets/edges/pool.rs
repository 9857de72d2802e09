//! Pooling of images whose channels are innermost.

use stridekit::reduce::{Reduction, RoundedMean};

use crate::bench::{Bench, with_bench};
use crate::geometry::{Gap, Geometry};
use crate::memory::SMALL;
use crate::oracle::Whole;
use crate::reduction::{Checks, Data, EVERY_TYPE, Problem, Trial};
use crate::runner::Outcome;
use crate::support::noise;

cases![
    dense_images,
    strided_and_reversed_images,
    long_rows_of_few_channels;
    large: windows_that_overflow_narrow_sums,
];

const WINDOWS: &[[usize; 2]] = if SMALL {
    &[[1, 2], [2, 2], [3, 3]]
} else {
    &[[1, 2], [2, 1], [2, 2], [3, 3], [5, 5], [7, 7]]
};
const MOST_CHANNELS: usize = if SMALL { 10 } else { 40 };

fn integers<T: Whole>(trial: &mut Trial<'_, '_, T>) -> Outcome
where
    RoundedMean: Reduction<T, Output = T>,
{
    trial.pools()?;
    trial.rounded_means()
}

/// Runs `$sweep` on each type, with the step that it should take through the numbers of channels.
macro_rules! on_each_type {
    ($sweep:ident) => {
        with_bench(|bench| {
            $sweep::<i8>(bench, integers, 1)?;
            $sweep::<u16>(bench, integers, 1)?;
            if EVERY_TYPE {
                $sweep::<u8>(bench, integers, 1)?;
                $sweep::<i16>(bench, integers, 1)?;
                $sweep::<i32>(bench, integers, 7)?;
                $sweep::<f32>(bench, |trial| trial.pools(), 7)?;
            }
            Ok(())
        })
    };
}

#[derive(Clone, Copy)]
struct Pool {
    outputs: [usize; 3],
    window: [usize; 2],
    /// From one window to the next, in pixels.
    hop: [usize; 2],
}

impl Pool {
    /// Its windows overlap or lie side by side, by `seed`. Large ones are few.
    fn new(window: [usize; 2], channels: usize, seed: usize) -> Self {
        let [rows, columns] = if window[0] > 3 { [1, 1 + seed / 2 % 2] } else { [2, 2] };
        let hop = if seed.is_multiple_of(2) { window } else { [1, 1 + seed / 4 % 2] };
        Self { outputs: [rows, columns, channels], window, hop }
    }

    fn image(&self) -> [usize; 3] {
        let len = |axis: usize| (self.outputs[axis] - 1) * self.hop[axis] + self.window[axis];
        [len(0), len(1), self.outputs[2]]
    }

    fn windows(&self, image: Geometry<3>) -> Geometry<5> {
        let ([rows, columns, channels], [down, across, channel]) = (self.outputs, image.strides);
        Geometry {
            shape: [rows, columns, channels, self.window[0], self.window[1]],
            strides: [
                down * self.hop[0] as isize,
                across * self.hop[1] as isize,
                channel,
                down,
                across,
            ],
            gap: image.gap,
        }
    }

    fn dense(&self, gap: Gap, data: Data) -> Problem {
        let from = self.windows(Geometry::dense(self.image(), gap));
        Problem { from, to: Geometry::dense(self.outputs, gap), data }
    }
}

fn dense_images() -> Outcome {
    fn sweep<T: Whole>(bench: &mut Bench<'_>, checks: Checks<T>, step: usize) -> Outcome {
        for (w, &window) in WINDOWS.iter().enumerate() {
            for channels in (1..=MOST_CHANNELS).step_by(step) {
                let seed = noise(channels * 8 + w) as usize;
                let extreme = Data::ALL[2 + channels % 3];
                for (gap, data) in
                    Gap::few(seed).into_iter().zip([extreme, Data::Random, Data::Random])
                {
                    Pool::new(window, channels, seed >> 8).dense(gap, data).check(bench, checks)?;
                }
            }
        }
        Ok(())
    }
    on_each_type!(sweep)
}

fn strided_and_reversed_images() -> Outcome {
    /// Dense; a part of the channels; every other channel; some axes reversed; planar.
    fn layout(shape: [usize; 3], seed: usize, gap: Gap) -> Geometry<3> {
        match seed % 6 {
            0 => Geometry::dense(shape, gap),
            1 => Geometry::rows(shape, 1, 1 + seed / 6 % 3, gap),
            2 => Geometry::rows(shape, 2, 0, gap),
            3 => Geometry::dense(shape, gap).flipped(1 + seed / 6 % 3),
            4 => Geometry::rows(shape, 1, seed / 24 % 2, gap).flipped(4 + seed / 6 % 4),
            _ => Geometry::dense([shape[2], shape[0], shape[1]], gap).swapped(0, 1).swapped(1, 2),
        }
    }
    fn sweep<T: Whole>(bench: &mut Bench<'_>, checks: Checks<T>, step: usize) -> Outcome {
        for (w, &window) in WINDOWS.iter().enumerate() {
            for channels in (1..=MOST_CHANNELS).step_by(step) {
                for (i, gap) in Gap::NONE.into_iter().enumerate() {
                    let seed =
                        noise(((channels * 8 + w) * 2 + i) * 256 + T::MOST as usize % 251) as usize;
                    let pool = Pool::new(window, channels, seed);
                    let from = pool.windows(layout(pool.image(), seed >> 4, gap));
                    let (to, data) =
                        (layout(pool.outputs, seed >> 14, gap), Data::ALL[(seed >> 24) % 5]);
                    Problem { from, to, data }.check(bench, checks)?;
                }
            }
        }
        Ok(())
    }
    on_each_type!(sweep)
}

/// Here vectors may run along the outputs, and not along the channels.
fn long_rows_of_few_channels() -> Outcome {
    fn sweep<T: Whole>(bench: &mut Bench<'_>, checks: Checks<T>, step: usize) -> Outcome {
        for (window, hop) in
            [([1, 2], [1, 2]), ([2, 2], [2, 2]), ([3, 3], [1, 1]), ([3, 3], [2, 2])]
        {
            for columns in (1..=MOST_CHANNELS).step_by(step) {
                for (i, channels) in [1, 1, 2 + columns % 3].into_iter().enumerate() {
                    let pool = Pool { outputs: [1, columns, channels], window, hop };
                    let data = [Data::Random, Data::Extremes][(columns / 2 + i) % 2];
                    pool.dense(Gap::NONE[(columns + i) % 2], data).check(bench, checks)?;
                }
            }
        }
        Ok(())
    }
    on_each_type!(sweep)
}

/// The sums of bytes pass 16 bits from 257 elements on.
fn windows_that_overflow_narrow_sums() -> Outcome {
    fn sweep<T: Whole>(bench: &mut Bench<'_>, checks: Checks<T>, step: usize) -> Outcome {
        for (w, window) in
            [[8, 8], [9, 15], [16, 16], [1, 257], [17, 17], [23, 23]].into_iter().enumerate()
        {
            for channels in [17, 1, 3, 8, 16, 35].into_iter().step_by(step) {
                for (i, data) in [Data::Random, Data::Least, Data::Most].into_iter().enumerate() {
                    let pool = Pool { outputs: [1, 1, channels], window, hop: window };
                    pool.dense(Gap::NONE[(w + i) % 2], data).check(bench, checks)?;
                }
            }
        }
        Ok(())
    }
    on_each_type!(sweep)
}
