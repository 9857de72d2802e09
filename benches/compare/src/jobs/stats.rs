//! Statistics of whole images, and reductions of `bool` that can stop early.

use std::hint::black_box;

use peers::opencv::{self, Depth, Statistic};
use peers::{Contender, limit, time, widest};
use stridekit::bytemuck::cast_slice;
use stridekit::reduce::{Any, ArgMinMax, Stats, SumSquares};
use stridekit::{Element, View};

use super::short::Rough;
use crate::case::Case;
use crate::data::{Buffer, Sample};
use crate::race::Race;

pub fn image<T>(statistic: Statistic, [height, width]: [usize; 2]) -> Case
where
    T: Sample + Depth + Element<Real = f32> + Ord + Into<i32>,
{
    let name = match statistic {
        Statistic::Moments => "mean and deviation",
        Statistic::Positions => "extremes",
        Statistic::Squares => "squares",
    };
    Case::new(format!("{} {name} {height}x{width}", T::NAME), move |options| {
        // Bell-shaped, so that the extremes lie anywhere.
        let sample = |bits: u32| T::from_bits(bits.count_ones() * 7 + bits % 7);
        let data = &Buffer::random(height * width, 0, sample)[..];
        let view = View::new(data, [height, width]).unwrap();
        let ours = move |_: &[T]| match (statistic, black_box(&view)) {
            (Statistic::Moments, view) => {
                view.reduce(Stats).map(|all| [all.mean, all.std].map(f64::from)).unwrap()
            }
            (Statistic::Positions, view) => view.reduce(ArgMinMax).unwrap().map(|at| at as f64),
            (Statistic::Squares, view) => [view.reduce(SumSquares).unwrap().into(), 0.0],
        };
        let by_loop = move |data: &[T]| {
            let mut results = [0.0; 2];
            widest(
                data,
                &mut results,
                #[inline(always)]
                |data, results| results.copy_from_slice(&plain(statistic, data)),
            );
            results
        };
        let race = Race {
            ours: contender("stridekit", data, ours),
            limits: limit::reads(cast_slice(data)),
            expected: by_loop(data).to_vec(),
            dst_shift: 0,
        };
        let library = opencv::call(statistic, width).map(|call| contender("OpenCV", data, call));
        race.run_roughly(
            Rough::agrees,
            || library.into_iter().chain([contender("loop", data, by_loop)]).collect(),
            options,
        )
    })
}

fn contender<'a, T>(
    name: &'static str,
    data: &'a [T],
    call: impl Fn(&[T]) -> [f64; 2] + 'a,
) -> Contender<'a, f64> {
    Contender::new(name, move |dst, calls| {
        time(calls, || dst.copy_from_slice(&call(black_box(data))))
    })
}

#[inline(always)]
fn plain<T: Copy + Ord + Into<i32>>(statistic: Statistic, data: &[T]) -> [f64; 2] {
    let (values, count) = (data.iter().map(|&x| i64::from(x.into())), data.len() as f64);
    match statistic {
        Statistic::Moments => {
            let (sum, squares) =
                values.fold((0, 0), |(sum, squares), x| (sum + x, squares + x * x));
            let mean = sum as f64 / count;
            [mean, (squares as f64 / count - mean * mean).sqrt()]
        }
        Statistic::Positions => {
            let (min, max) =
                data.iter().fold((data[0], data[0]), |(min, max), &x| (min.min(x), max.max(x)));
            [min, max].map(|extreme| data.iter().position(|&x| x == extreme).unwrap() as f64)
        }
        Statistic::Squares => [values.map(|x| x * x).sum::<i64>() as f64, 0.0],
    }
}

/// `Any` along `axis` of a matrix, where the first `true` of each lane is at `first`, if the lane is that long.
pub fn any([rows, columns]: [usize; 2], axis: usize, first: usize) -> Case {
    Case::new(format!("any {rows}x{columns} ax{axis}, true at {first}"), move |options| {
        let is_set = |at: usize| [at / columns, at % columns][axis] == first;
        let data = &Vec::from_iter((0..rows * columns).map(is_set))[..];
        let view = View::new(data, [rows, columns]).unwrap();
        let ours = Contender::new("stridekit", move |dst, calls| {
            time(calls, || black_box(&view).reduce_into(dst, Any, &[axis]).unwrap())
        });
        let by_loop = Contender::new("loop", move |dst, calls| {
            time(calls, || {
                widest(
                    black_box(data),
                    dst,
                    #[inline(always)]
                    |data, dst| {
                        if axis == 1 {
                            return dst
                                .iter_mut()
                                .zip(data.chunks_exact(columns))
                                .for_each(|(any, row)| *any = row.contains(&true));
                        }
                        dst.fill(false);
                        for row in data.chunks_exact(columns) {
                            dst.iter_mut().zip(row).for_each(|(any, &x)| *any |= x);
                            if !dst.contains(&false) {
                                break;
                            }
                        }
                    },
                )
            })
        });
        let [len, lanes] = if axis == 0 { [rows, columns] } else { [columns, rows] };
        Race {
            ours,
            limits: limit::reads(cast_slice(data)),
            expected: vec![first < len; lanes],
            dst_shift: 0,
        }
        .run(|| vec![by_loop], options)
    })
}
