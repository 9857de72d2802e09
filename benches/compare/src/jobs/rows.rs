//! Iterators, comparisons and changes in place, against the same on slices.

use stridekit::{Error, Tensor, View, ViewMut, s};

use super::ways::{Ways, plain};
use crate::case::Case;

/// Rows of an image that is cropped to `KEPT` of its `PITCH` columns.
const ROWS: usize = 100;
const KEPT: usize = 600;
const PITCH: usize = 640;
const LEN: usize = ROWS * PITCH;

fn cropped<T>(data: &[T]) -> Result<View<'_, T, 2>, Error> {
    View::new(data, [ROWS, PITCH])?.slice(s![.., ..KEPT])
}

fn cropped_mut<T>(data: &mut [T]) -> Result<ViewMut<'_, T, 2>, Error> {
    ViewMut::new(data, [ROWS, PITCH])?.slice(s![.., ..KEPT])
}

/// These are compiled into the caller, so their slices get no wider instructions than the views do.
pub fn iterators() -> [Case; 4] {
    fn case(
        name: &str,
        lens: [usize; 2],
        ours: fn(&[u16], &mut [u16]) -> Result<(), Error>,
        slices: fn(&[u16], &mut [u16]),
    ) -> Case {
        Ways::new(format!("u16 {name} {ROWS}x{KEPT}"), lens, ours, slices).case()
    }
    fn rows(data: &[u16]) -> impl Iterator<Item = &[u16]> {
        data.chunks_exact(std::hint::black_box(PITCH)).map(|row| &row[..std::hint::black_box(KEPT)])
    }
    [
        case(
            "iter().fold",
            [LEN, 1],
            |src, dst| cropped(src).map(|view| dst[0] = view.iter().fold(0, |all, x| all ^ x)),
            |src, dst| {
                dst[0] = rows(src).fold(0, |all, row| row.iter().fold(all, |all, x| all ^ x))
            },
        ),
        case(
            "iter_mut().for_each",
            [1, LEN],
            |src, dst| cropped_mut(dst).map(|mut view| view.iter_mut().for_each(|x| *x |= src[0])),
            |src, dst| {
                dst.chunks_exact_mut(PITCH).for_each(|row| {
                    row[..std::hint::black_box(KEPT)].iter_mut().for_each(|x| *x |= src[0])
                })
            },
        ),
        case(
            "==",
            [LEN, 1],
            |src, dst| {
                cropped(src).map(|view| dst[0] = u16::from(view == std::hint::black_box(view)))
            },
            |src, dst| dst[0] = u16::from(rows(src).eq(rows(std::hint::black_box(src)))),
        ),
        case(
            "Tensor::from_fn",
            [1, 1],
            |_, dst| {
                let table = Tensor::from_fn(std::hint::black_box(&[ROWS, KEPT]), |at| {
                    (at[0] as u16) ^ (at[1] as u16)
                })?;
                dst[0] = std::hint::black_box(table.as_slice())[KEPT + 2];
                Ok(())
            },
            |_, dst| {
                let [rows, columns] = std::hint::black_box([ROWS, KEPT]);
                let mut table = Vec::with_capacity(rows * columns);
                (0..rows).for_each(|y| table.extend((0..columns).map(|x| (y as u16) ^ (x as u16))));
                dst[0] = std::hint::black_box(&table)[KEPT + 2];
            },
        ),
    ]
}

/// Each starts with a copy of the source, so that repeating it gives the same result.
pub fn in_place() -> [Case; 5] {
    fn case(
        name: &str,
        ours: fn(&[u8], ViewMut<u8, 3>) -> Result<(), Error>,
        slices: impl Fn(&[u8], &mut [u8]) + Copy + 'static,
    ) -> Case {
        let ours = move |src: &[u8], dst: &mut [u8]| {
            dst.copy_from_slice(src);
            ours(src, ViewMut::new(dst, [ROWS, PITCH, 3])?)
        };
        let slices = plain!(|src, dst| {
            dst.copy_from_slice(src);
            slices(src, dst);
        });
        Ways::new(format!("u8 {name} {ROWS}x{PITCH}x3"), [3 * LEN; 2], ours, slices).case()
    }
    [
        case(
            "x += y",
            |src, mut dst| {
                dst.zip_in_place(&View::new(src, dst.shape())?, |x, &y| *x = x.wrapping_add(y))
            },
            plain!(|src, dst| dst
                .iter_mut()
                .zip(src)
                .for_each(|(x, &y): (&mut u8, _)| *x = x.wrapping_add(y))),
        ),
        case(
            "flip rows",
            |_, mut dst| dst.flip_in_place(0),
            plain!(|_src, dst| {
                let (top, bottom) = dst.split_at_mut(3 * LEN / 2);
                let pairs =
                    top.chunks_exact_mut(3 * PITCH).zip(bottom.rchunks_exact_mut(3 * PITCH));
                pairs.for_each(|(a, b)| a.swap_with_slice(b));
            }),
        ),
        case(
            "flip columns",
            |_, mut dst| dst.flip_in_place(1),
            plain!(|_src, dst| dst
                .as_chunks_mut::<3>()
                .0
                .chunks_exact_mut(PITCH)
                .for_each(<[_]>::reverse)),
        ),
        case(
            "flip channels",
            |_, mut dst| dst.flip_in_place(2),
            plain!(|_src, dst| dst
                .as_chunks_mut::<3>()
                .0
                .iter_mut()
                .for_each(|pixel| pixel.swap(0, 2))),
        ),
        case(
            "scroll sideways",
            |_, mut dst| dst.copy_within(s![.., 7.., ..], [0; 3]),
            plain!(|_src, dst| dst
                .chunks_exact_mut(3 * PITCH)
                .for_each(|row| row.copy_within(21.., 0))),
        ),
    ]
}
