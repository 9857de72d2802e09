//! Loops over short axes, which are compiled for each length.

use super::formulas::*;
use crate::widest;

/// Fills a row-major destination from a dense source.
pub type Loop<F> = Box<dyn Fn(&[<F as Formula>::In], &mut [<F as Formula>::Out])>;

fn boxed<F: Formula>(body: impl Fn(&[F::In], &mut [F::Out]) + Copy + 'static) -> Loop<F> {
    Box::new(move |src, dst| widest(src, dst, body))
}

/// Reduces the first `N` of every `PITCH` rows of `INNER` elements.
fn groups<F: Formula, const N: usize, const PITCH: usize, const INNER: usize>() -> Loop<F> {
    boxed::<F>(
        #[inline(always)]
        |src, dst| {
            let groups = src.as_chunks::<INNER>().0.as_chunks::<PITCH>().0;
            for (results, group) in dst.as_chunks_mut::<INNER>().0.iter_mut().zip(groups) {
                for (column, result) in results.iter_mut().enumerate() {
                    *result = F::of(N, |row| group[row][column]);
                }
            }
        },
    )
}

/// Reduces windows of `K` by `K` pixels of `C` channels, `S` apart, in images of `[height, width]`.
fn windows<F: Formula, const K: usize, const S: usize, const C: usize>(
    [height, width]: [usize; 2],
) -> Loop<F> {
    let ([rows, columns], pitch) = ([height, width].map(|side| (side - K) / S + 1), width * C);
    boxed::<F>(
        #[inline(always)]
        move |src, dst| {
            let images = src.chunks_exact(height * pitch);
            for (results, image) in dst.chunks_exact_mut(rows * columns * C).zip(images) {
                for (y, results) in results.chunks_exact_mut(columns * C).enumerate() {
                    let lines: [_; K] =
                        std::array::from_fn(|k| &image[(y * S + k) * pitch..][..pitch]);
                    for (x, results) in results.as_chunks_mut::<C>().0.iter_mut().enumerate() {
                        for (channel, result) in results.iter_mut().enumerate() {
                            *result = F::of(K * K, |i| {
                                // SAFETY: `columns` counts only windows that end within a line.
                                unsafe {
                                    *lines[i / K].get_unchecked((x * S + i % K) * C + channel)
                                }
                            });
                        }
                    }
                }
            }
        },
    )
}

/// The loops that this crate has compiled for a formula.
pub trait Rows: Formula + Sized {
    /// For rows of 2 to 9.
    fn rows(len: usize) -> Loop<Self>;
}

/// Further loops, for the formulas of pooling.
pub trait Pools: Rows {
    /// For one of [`WINDOWS`] and of [`CHANNELS`].
    fn pool(window: [usize; 2], channels: usize, size: [usize; 2]) -> Loop<Self>;
    /// For one of [`GROUPS`].
    fn groups(group: [usize; 3]) -> Loop<Self>;
}

macro_rules! rows {
    ($($formula:ty)*) => {$(
        impl Rows for $formula {
            #[inline(never)]
            fn rows(len: usize) -> Loop<Self> {
                crate::with_rank!(len, [2, 3, 4, 5, 6, 7, 8, 9], N => groups::<Self, N, N, 1>())
            }
        }
    )*};
}

rows! {
    SumF32 MeanF32 ProdF32 MaxF32 ArgMaxF32 L1F32 SumSquaresF32 L2F32 VarF32 StdF32 LogSumExpF32
    SumF64 L2F64 MaxU8 ArgMaxU8 SumU8 MeanU8 RoundedMeanU8 VarU8 MinI16 MinMaxI16 L2I16 SumI32
}

macro_rules! pools {
    ($channels:tt, $windows:tt, $groups:tt, $($formula:ty)*) => {
        pub const CHANNELS: &[usize] = &$channels;
        /// A window's side, and the step from one to the next.
        pub const WINDOWS: &[[usize; 2]] = &$windows;
        /// The rows that are reduced, the rows from one group to the next, and the elements in a row.
        pub const GROUPS: &[[usize; 3]] = &$groups;
        $(pools!(@ $channels, $windows, $groups, $formula);)*
    };
    (@ $channels:tt, [$([$k:literal, $s:literal]),*], [$([$n:literal, $pitch:literal, $inner:literal]),*], $formula:ty) => {
        impl Pools for $formula {
            #[inline(never)]
            fn pool(window: [usize; 2], channels: usize, size: [usize; 2]) -> Loop<Self> {
                match window {
                    $([$k, $s] => crate::with_rank!(channels, $channels, C => windows::<Self, $k, $s, C>(size)),)*
                    _ => panic!("no loop is built for windows of {window:?}"),
                }
            }

            #[inline(never)]
            fn groups(group: [usize; 3]) -> Loop<Self> {
                match group {
                    $([$n, $pitch, $inner] => groups::<Self, $n, $pitch, $inner>(),)*
                    _ => panic!("no loop is built for groups of {group:?}"),
                }
            }
        }
    };
}

pools! {
    [1, 2, 3, 4, 8, 20, 64],
    [[2, 2], [3, 3], [3, 2], [3, 1]],
    [
        [2, 2, 2], [3, 3, 2], [2, 2, 3], [5, 5, 3], [4, 4, 4], [3, 3, 7], [6, 6, 12], [2, 2, 16], [3, 3, 50],
        [3, 4, 1], [2, 3, 1], [2, 4, 1], [4, 6, 1]
    ],
    MaxF32 MeanF32 MaxU8 RoundedMeanU8
}

/// Joins the first `C` of every `PITCH` elements over each image, walking memory in order.
fn channels<T: Copy, A: Copy, U, const C: usize, const PITCH: usize>(
    src: &[T],
    dst: &mut [U],
    (initial, join, finish): (A, impl Fn(A, T) -> A, impl Fn(A, usize) -> U),
) {
    let pixels = src.len() / PITCH / (dst.len() / C);
    widest(
        src,
        dst,
        #[inline(always)]
        |src, dst| {
            let images = src.as_chunks::<PITCH>().0.chunks_exact(pixels);
            for (results, image) in dst.as_chunks_mut::<C>().0.iter_mut().zip(images) {
                let mut all = [initial; C];
                for pixel in image {
                    all.iter_mut().zip(pixel).for_each(|(all, &x)| *all = join(*all, x));
                }
                results.iter_mut().zip(all).for_each(|(result, all)| *result = finish(all, pixels));
            }
        },
    );
}

/// Loops over whole images, for the formulas of pooling.
pub trait Global: Formula {
    /// For one of [`PIXELS`].
    fn global(pixel: [usize; 2], src: &[Self::In], dst: &mut [Self::Out]);
}

macro_rules! globals {
    ($pixels:tt, $($formula:ty: $steps:expr;)*) => {
        /// The channels that are reduced, and the elements from one pixel to the next.
        pub const PIXELS: &[[usize; 2]] = &$pixels;
        $(globals!(@ $pixels, $formula, $steps);)*
    };
    (@ [$([$c:literal, $pitch:literal]),*], $formula:ty, $steps:expr) => {
        impl Global for $formula {
            #[inline(never)]
            fn global(pixel: [usize; 2], src: &[Self::In], dst: &mut [Self::Out]) {
                match pixel {
                    $([$c, $pitch] => channels::<_, _, _, $c, $pitch>(src, dst, $steps),)*
                    _ => panic!("no loop is built for pixels of {pixel:?}"),
                }
            }
        }
    };
}

globals! {
    [[1, 1], [3, 3], [4, 4], [20, 20], [64, 64], [3, 4], [1, 3], [1, 2]],
    MaxF32: (f32::MIN, |a: f32, x: f32| if a > x { a } else { x }, |a, _| a);
    MeanF32: (0.0, |a: f32, x: f32| a + x, |a, n| a / n as f32);
    MaxU8: (0, u8::max, |a, _| a);
    RoundedMeanU8: (0, |a: u32, x: u8| a + u32::from(x), |a, n| ((a + n as u32 / 2) / n as u32) as u8);
}
