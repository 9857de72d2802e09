//! Copies of elements of each width. The arrays of bytes also lie at odd addresses.

use core::fmt::Debug;

use stridekit::bytemuck::Pod;

use crate::bench::{Bench, with_bench};
use crate::geometry::{Gap, Geometry, lengths};
use crate::memory::SMALL;
use crate::runner::Outcome;
use crate::support::noise;

cases![
    dense_runs_at_every_misalignment,
    reversed_and_strided_runs,
    all_eight_orientations,
    broadcast_sources,
    strided_destinations,
    channels_to_planes_and_back;
    large: large_pitches,
];

pub trait Pixel: Pod + PartialEq + Debug {}

impl<T: Pod + PartialEq + Debug> Pixel for T {}

macro_rules! on_each_width {
    ($sweep:ident) => {
        with_bench(|bench| {
            $sweep::<u8>(bench)?;
            $sweep::<u16>(bench)?;
            $sweep::<[u8; 2]>(bench)?;
            $sweep::<[u8; 3]>(bench)?;
            $sweep::<u32>(bench)?;
            $sweep::<[u8; 4]>(bench)?;
            $sweep::<u64>(bench)
        })
    };
}
pub(crate) use on_each_width;

#[inline(never)]
fn check<T: Pixel>(bench: &mut Bench<'_>, from: Geometry<2>, to: Geometry<2>) -> Outcome {
    let (span, origin) = (bench.src.span::<T, 2>(&from), from.origin());
    let view = from.view(span)?;
    bench.dst.check(&to, &from, &|dst| view.copy_into(dst), &|index, actual| {
        actual == span[origin.wrapping_add_signed(from.distance(index))]
    })
}

/// `stored` in one of the eight orientations.
fn oriented(stored: Geometry<2>, orientation: usize) -> Geometry<2> {
    stored.flipped(orientation % 4).swapped(0, orientation / 4 % 2)
}

/// Past four vectors of any width, and past eight of bytes.
fn run_lengths<T>() -> impl Iterator<Item = usize> {
    lengths((136 / size_of::<T>()).max(36))
}

fn dense_runs_at_every_misalignment() -> Outcome {
    fn sweep<T: Pixel>(bench: &mut Bench<'_>) -> Outcome {
        for len in run_lengths::<T>() {
            let run = |gap| Geometry::dense([1, len], gap);
            for (i, gap) in Gap::all::<T>().enumerate() {
                check::<T>(bench, run(gap), run(Gap::NONE[(len + i) % 2]))?;
                check::<T>(bench, run(Gap::NONE[(len + i) % 2]), run(gap))?;
                check::<T>(bench, run(gap), run(gap))?;
            }
        }
        Ok(())
    }
    on_each_width!(sweep)
}

fn reversed_and_strided_runs() -> Outcome {
    fn sweep<T: Pixel>(bench: &mut Bench<'_>) -> Outcome {
        for len in run_lengths::<T>().filter(|len| !SMALL || len * size_of::<T>() <= 600) {
            for gap in Gap::few(len) {
                let run = |step| Geometry { shape: [1, len], strides: [0, step], gap };
                for (from, to) in
                    [(-1, 1), (1, -1), (-1, -1), (2, 1), (3, 1), (4, 1), (-2, 1), (1, 2), (-1, 3)]
                {
                    check::<T>(bench, run(from), run(to))?;
                }
            }
        }
        Ok(())
    }
    on_each_width!(sweep)
}

fn all_eight_orientations() -> Outcome {
    fn sweep<T: Pixel>(bench: &mut Bench<'_>) -> Outcome {
        let sides: &[usize] = match size_of::<T>() {
            _ if SMALL => &[1, 2, 3, 4, 5, 8, 9, 17],
            1 | 2 => &[1, 2, 3, 4, 5, 7, 8, 9, 12, 15, 16, 17, 33],
            _ => &[1, 2, 3, 4, 5, 7, 8, 9, 17],
        };
        for (&rows, &columns) in sides.iter().flat_map(|rows| sides.iter().map(move |c| (rows, c)))
        {
            for orientation in 0..8 {
                let seed = noise((rows * 64 + columns) * 8 + orientation) as usize;
                for (i, gap) in Gap::few(seed).into_iter().enumerate() {
                    let padding = |shift: usize| [0, 0, 1, 3][(seed >> (shift + 2 * i)) % 4];
                    let from =
                        oriented(Geometry::rows([rows, columns], 1, padding(8), gap), orientation);
                    let gap = Gap::few(seed >> 24)[i];
                    check::<T>(bench, from, Geometry::rows(from.shape, 1, padding(16), gap))?;
                }
            }
        }
        Ok(())
    }
    on_each_width!(sweep)
}

fn broadcast_sources() -> Outcome {
    fn sweep<T: Pixel>(bench: &mut Bench<'_>) -> Outcome {
        for len in run_lengths::<T>().filter(|len| !SMALL || len * size_of::<T>() <= 600) {
            for (i, gap) in Gap::few(len).into_iter().enumerate() {
                let shape = if i == len % 3 { [len, 2 + len % 3] } else { [2, len] };
                for strides in [[0, 0], [0, 1], [1, 0], [0, -1]] {
                    check::<T>(
                        bench,
                        Geometry { shape, strides, gap },
                        Geometry::rows(shape, 1, len % 2, gap),
                    )?;
                }
            }
        }
        Ok(())
    }
    on_each_width!(sweep)
}

fn strided_destinations() -> Outcome {
    fn sweep<T: Pixel>(bench: &mut Bench<'_>) -> Outcome {
        for (len, orientation) in
            (1..=if SMALL { 18 } else { 36 }).flat_map(|len| (0..8).map(move |o| (len, o)))
        {
            for (i, gap) in Gap::NONE.into_iter().enumerate() {
                let seed = noise((len * 8 + orientation) * 2 + i) as usize;
                let stored =
                    Geometry::rows([2 + seed % 4, len], 1 + (seed >> 4) % 3, (seed >> 8) % 2, gap);
                let to = oriented(stored, orientation);
                check::<T>(bench, Geometry::rows(to.shape, 1 + (seed >> 12) % 2, 0, gap), to)?;
            }
        }
        Ok(())
    }
    on_each_width!(sweep)
}

fn channels_to_planes_and_back() -> Outcome {
    fn sweep<T: Pixel>(bench: &mut Bench<'_>) -> Outcome {
        for len in run_lengths::<T>().filter(|len| !SMALL || len * size_of::<T>() <= 600) {
            for (channels, gap) in (2..=4).flat_map(|channels| Gap::NONE.map(|gap| (channels, gap)))
            {
                let pixels = Geometry::dense([len, channels], gap);
                let planes = Geometry::dense([channels, len], gap).swapped(0, 1);
                check::<T>(bench, pixels, planes)?;
                check::<T>(bench, planes, pixels)?;
            }
        }
        Ok(())
    }
    on_each_width!(sweep)
}

/// The offsets within a vector's worth of rows pass 8, 15 and 16 bits.
fn large_pitches() -> Outcome {
    fn sweep<T: Pixel>(bench: &mut Bench<'_>) -> Outcome {
        for (rows, pitch) in
            [(33, 40), (17, 300), (17, 4400), (9, 9400), (17, 11_000), (5, 33_000), (3, 66_000)]
        {
            for orientation in 0..8 {
                let (gap, columns) =
                    (Gap::NONE[(orientation / 2 + rows / 8) % 2], [5, 17][orientation % 2]);
                let padding = (pitch / size_of::<T>()).saturating_sub(columns);
                let wide = oriented(Geometry::rows([rows, columns], 1, padding, gap), orientation);
                check::<T>(bench, wide, Geometry::dense(wide.shape, gap))?;
                check::<T>(bench, Geometry::dense(wide.shape, gap), wide)?;
            }
        }
        Ok(())
    }
    on_each_width!(sweep)
}
