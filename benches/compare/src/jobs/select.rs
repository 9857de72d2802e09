//! Taking rows, ranking and running sums.

use std::hint::black_box;

use peers::{Contender, limit, time, widest};
use stridekit::View;
use stridekit::bytemuck::cast_slice;
use stridekit::reduce::Sum;
use stridekit::select::Largest;

use crate::case::Case;
use crate::data::{Buffer, Sample};
use crate::race::Race;

/// So many random rows of a table of `[rows, columns]`.
pub fn embeddings([rows, columns]: [usize; 2], count: usize) -> Case {
    Case::new(format!("take {count} of {rows}x{columns}"), move |options| {
        let table = &Buffer::random(rows * columns, 0, <f32 as Sample>::from_bits)[..];
        let indices = &Buffer::random(count, 0, |bits| i64::from(bits) % rows as i64)[..];
        let view = View::new(table, [rows, columns]).unwrap();
        let ours = Contender::new("stridekit", move |dst, calls| {
            time(calls, || black_box(&view).take_into(dst, indices, 0).unwrap())
        });
        let plain = move |dst: &mut [f32]| {
            for (row, &index) in dst.chunks_exact_mut(columns).zip(black_box(indices)) {
                row.copy_from_slice(&table[index as usize * columns..][..columns]);
            }
        };
        let mut expected = vec![0.0; count * columns];
        plain(&mut expected);
        let limits = vec![limit::memcpy(2 * size_of_val(&expected[..]))];
        let by_loop = Contender::new("loop", move |dst, calls| time(calls, || plain(dst)));
        Race { ours, limits, expected, dst_shift: 0 }.run(|| vec![by_loop], options)
    })
}

/// The largest `k` of each of several rows of `len`, which are random or `rising`. With one row, the CPU would
/// learn its branches.
pub fn top(k: usize, len: usize, rising: bool) -> Case {
    Case::new(format!("top {k} of {len}{}", if rising { ", rising" } else { "" }), move |options| {
        let rows = (100_000 / len).max(4);
        let mut data = Buffer::random(rows * len, 0, <f32 as Sample>::from_bits);
        if rising {
            data.chunks_exact_mut(len).for_each(|row| row.sort_by(f32::total_cmp));
        }
        let (data, mut values) = (&data[..], vec![0.0; rows * k]);
        let view = View::new(data, [rows, len]).unwrap();
        let ours = Contender::new("stridekit", move |dst, calls| {
            time(calls, || black_box(&view).top_k_into(&mut values, dst, Largest, 1).unwrap())
        });
        let mut pairs: Vec<(f32, u32)> = Vec::with_capacity(len);
        let mut selecting = Contender::new("select_nth_unstable", move |dst: &mut [u32], calls| {
            let order = |a: &(f32, u32), b: &(f32, u32)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1));
            time(calls, || {
                for (best, row) in dst.chunks_exact_mut(k).zip(black_box(data).chunks_exact(len)) {
                    pairs.clear();
                    pairs.extend(row.iter().copied().zip(0..len as u32));
                    pairs.select_nth_unstable_by(k - 1, order).0.sort_unstable_by(order);
                    best.iter_mut().zip(&pairs).for_each(|(best, pair)| *best = pair.1);
                }
            })
        });
        let mut expected = vec![0; rows * k];
        (selecting.run)(&mut expected, 1);
        Race { ours, limits: limit::reads(cast_slice(data)), expected, dst_shift: 0 }
            .run(|| vec![selecting], options)
    })
}

/// Running sums of a dense array of `[outer, len, inner]`, along the middle. They are small enough to be exact.
pub fn running_sums(shape @ [outer, len, inner]: [usize; 3]) -> Case {
    Case::new(format!("running sums {outer}x{len}x{inner}"), move |options| {
        let data = &Buffer::random(outer * len * inner, 0, |bits| (bits % 8) as f32)[..];
        let view = View::new(data, shape).unwrap();
        let ours = Contender::new("stridekit", move |dst, calls| {
            time(calls, || black_box(&view).scan_into(dst, Sum, 1).unwrap())
        });
        let plain = move |dst: &mut [f32]| {
            widest(
                black_box(data),
                dst,
                #[inline(always)]
                |data, dst| {
                    for (sums, block) in
                        dst.chunks_exact_mut(len * inner).zip(data.chunks_exact(len * inner))
                    {
                        if inner == 1 {
                            sums.iter_mut().zip(block).fold(0.0, |before, (sum, x)| {
                                *sum = before + x;
                                *sum
                            });
                            continue;
                        }
                        sums[..inner].copy_from_slice(&block[..inner]);
                        for start in (inner..len * inner).step_by(inner) {
                            let (before, row) =
                                sums[start - inner..][..2 * inner].split_at_mut(inner);
                            row.iter_mut()
                                .zip(&*before)
                                .zip(&block[start..])
                                .for_each(|((sum, before), x)| *sum = before + x);
                        }
                    }
                },
            )
        };
        let mut expected = vec![0.0; data.len()];
        plain(&mut expected);
        let by_loop = Contender::new("loop", move |dst, calls| time(calls, || plain(dst)));
        Race { ours, limits: vec![limit::memcpy(2 * size_of_val(data))], expected, dst_shift: 0 }
            .run(|| vec![by_loop], options)
    })
}
