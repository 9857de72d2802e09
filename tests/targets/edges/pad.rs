//! Padding with a constant.

use stridekit::Pad;
use stridekit::bytemuck::bytes_of_mut;

use crate::bench::{Bench, with_bench};
use crate::copy::{Pixel, on_each_width};
use crate::geometry::{Gap, Geometry, lengths};
use crate::memory::SMALL;
use crate::runner::Outcome;
use crate::support::noise;

cases![rows_and_borders_of_every_length, images_with_channels];

#[inline(never)]
fn check<T: Pixel>(
    bench: &mut Bench<'_>,
    from: Geometry<3>,
    widths: [(usize, usize); 3],
    seed: usize,
) -> Outcome {
    // A constant of equal bytes may be written another way.
    let mut constant = T::zeroed();
    (0..)
        .zip(bytes_of_mut(&mut constant))
        .for_each(|(i, byte)| *byte = 0x71 + i * (seed % 2) as u8);
    let shape = [0, 1, 2].map(|axis| widths[axis].0 + from.shape[axis] + widths[axis].1);
    let to = Geometry::rows(shape, 1, [0, 0, 1][seed / 2 % 3], from.gap);
    let (span, origin) = (bench.src.span::<T, 3>(&from), from.origin());
    let view = from.view(span)?;
    bench.dst.check(
        &to,
        &(from, widths),
        &|dst| view.pad_into(dst, widths, Pad::Constant(constant)),
        &|index, actual| {
            let index = [0, 1, 2].map(|axis| index[axis].wrapping_sub(widths[axis].0));
            if index.iter().zip(from.shape).all(|(&i, len)| i < len) {
                actual == span[origin.wrapping_add_signed(from.distance(&index))]
            } else {
                actual == constant
            }
        },
    )
}

fn rows_and_borders_of_every_length() -> Outcome {
    fn sweep<T: Pixel>(bench: &mut Bench<'_>) -> Outcome {
        let most = if SMALL { 500 } else { 1200 } / size_of::<T>();
        for len in lengths((70 / size_of::<T>()).max(20)).filter(|&len| len <= most) {
            for (i, gap) in Gap::few(len).into_iter().enumerate() {
                let seed = noise(len * 3 + i) as usize;
                let [a, b, c] = [8, 12, 16].map(|shift| (seed >> shift) % 4);
                let rows = |len| Geometry::rows([1, 2, len], 1, c % 2, gap);
                check::<T>(bench, rows(len), [(0, 0), (a % 2, b % 2), (b, c)], seed)?;
                check::<T>(bench, rows(a), [(0, 0), (0, 0), [(len, b), (b, len)][c / 2]], seed)?;
            }
        }
        Ok(())
    }
    on_each_width!(sweep)
}

fn images_with_channels() -> Outcome {
    fn sweep<T: Pixel>(bench: &mut Bench<'_>) -> Outcome {
        for channels in 1..=if SMALL { 8 } else { 40 / size_of::<T>().min(2) } {
            for (i, gap) in Gap::NONE.into_iter().enumerate() {
                let seed = noise(channels * 2 + i) as usize;
                let from =
                    Geometry::dense([2, 3, channels], gap).flipped([0, 0, 1, 2][(seed >> 8) % 4]);
                check::<T>(bench, from, [(1, 1), (1, 1 + i), (0, 0)], seed)?;
            }
        }
        Ok(())
    }
    on_each_width!(sweep)
}
