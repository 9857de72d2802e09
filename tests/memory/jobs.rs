//! Calls that reach every kernel. Most lengths are just off a multiple of a vector, where a kernel
//! is tempted to step outside.

use stridekit::bytemuck::Pod;
use stridekit::program::{Graph, Node};
use stridekit::reduce::{ArgMax, ArgMin, ArgMinMax, Max, Reduction, RoundedMean, Stats, Sum, Var};
use stridekit::requantize::{Scale, Twice};
use stridekit::select::Largest;
use stridekit::{Element, Error, Pad, Slice, View, ViewMut, concat_into, s};

use crate::common::geometry::{Geometry, RANK, extend};
use crate::common::reduction::routes;
pub use crate::images::jobs as images;
use crate::job::{Job, Place};
use crate::pages::{Fenced, SIDES};

pub fn copy<const W: usize>(dst: &Geometry, src: &Geometry) -> Job {
    Job::new(&[dst, src], |dst, src| src[0].view::<[u8; W]>().copy_into(&mut dst.view_mut()))
}

fn transposed(size: usize, [height, width]: [usize; 2]) -> Geometry {
    Geometry::dense(size, &[width, height]).permuted(&[1, 0])
}

pub fn copies() -> Vec<Job> {
    let widths = [
        copies_of::<1>,
        copies_of::<2>,
        copies_of::<3>,
        copies_of::<4>,
        copies_of::<6>,
        copies_of::<8>,
        copies_of::<12>,
        copies_of::<17>,
        copies_of::<70>,
    ];
    widths.into_iter().flat_map(|jobs| jobs()).collect()
}

fn copies_of<const W: usize>() -> Vec<Job> {
    let dense = |shape: &[usize]| Geometry::dense(W, shape);
    let mut sources = Vec::new();
    // Channels that are split and merged.
    for shape in (2..=8).flat_map(|channels| [[channels, 19], [channels, 67]]) {
        sources.extend([transposed(W, shape), transposed(W, [shape[1], shape[0]])]);
    }
    // Tiles of both sizes, and rows that suit no tile.
    sources.extend(
        [[9, 11], [16, 17], [17, 31], [33, 35], [64, 64], [67, 33]]
            .map(|shape| transposed(W, shape)),
    );
    for len in [5, 17, 33, 97, 130] {
        let (rows, n) = (dense(&[3, len]), len as isize);
        // One run, a few runs, reversed rows, repeats, and elements that are not adjacent.
        sources.extend([rows.clone(), rows.clone().flipped(0), rows.flipped(1)]);
        sources.extend(
            [[1, 0], [0, 1], [2 * n, 2], [3 * n, -3]]
                .map(|strides| Geometry::strided(W, &[3, len], &strides)),
        );
    }
    // Many short runs, and sides that span several short axes.
    sources.push(Geometry::padded(W, &[70, 3], W));
    sources.extend([[3, 2, 1, 0], [2, 0, 3, 1]].map(|axes| dense(&[3, 5, 7, 6]).permuted(&axes)));
    sources.push(Geometry::strided(W, &[9, 9, 3], &[60, 2, 18]));
    // Units of one, three and more registers, and pixels with a gap.
    let (count, groups) = (800 / W + 19, sources.len());
    sources.extend([3, 4].map(|channels| dense(&[count, channels]).flipped(1)));
    sources
        .extend([[3, 4], [9, 9]].map(|[rows, columns]| {
            dense(&[count / rows + 24, rows, columns]).permuted(&[0, 2, 1])
        }));
    sources.extend(
        [[1, 0], [4, 1], [4, -1]].map(|strides| Geometry::strided(W, &[count, 3], &strides)),
    );
    sources.extend(
        [[2, 3], [2, 4], [3, 4]]
            .map(|[planes, step]| Geometry::strided(W, &[planes as usize, count], &[1, step])),
    );

    let mut jobs: Vec<_> = sources.iter().map(|src| copy::<W>(&dense(&src.shape), src)).collect();
    jobs[groups..].iter_mut().for_each(|job| job.widens = true);
    jobs.push(copy::<W>(&Geometry::strided(W, &[5, 33], &[66, 2]), &transposed(W, [5, 33])));
    jobs
}

pub fn streamed_copies() -> Vec<Job> {
    fn transposition<const W: usize>(shape: [usize; 2]) -> Job {
        copy::<W>(&Geometry::dense(W, &shape), &transposed(W, shape))
    }
    let runs = Geometry::dense(8, &[4099, 513]);
    vec![
        copy::<8>(&runs, &runs.clone().flipped(0)),
        // From registers: each row of the destination is whole cache lines.
        transposition::<1>([2283, 2304]),
        transposition::<2>([1613, 1632]),
        transposition::<4>([1141, 1152]),
        transposition::<8>([813, 808]),
        // Through a buffer: rows that are not, rows that alias in the source, and short ones.
        transposition::<3>([1321, 1325]),
        transposition::<4>([1024, 1283]),
        transposition::<8>([59_579, 11]),
    ]
}

/// Each pattern of steps that the map kernel has a loop for, with rows of several lengths.
fn patterns(size: usize) -> Vec<Geometry> {
    let steps = |len: usize| {
        let n = len as isize;
        let strides =
            [[n, 1], [n + 1, 1], [n, -1], [2 * n, 2], [3 * n, 3], [4 * n, 4], [1, 3], [1, 0]];
        strides.map(|strides| Geometry::strided(size, &[3, len], &strides))
    };
    // The longest are staged.
    [3, 9, 33, 131, 701].into_iter().flat_map(steps).chain([transposed(size, [131, 211])]).collect()
}

/// A job for each pattern of `T`s, into adjacent `U`s.
fn elementwise<T, U>(job: impl Fn(&Geometry, &Geometry) -> Job) -> Vec<Job> {
    let sources = patterns(size_of::<T>());
    sources.iter().map(|src| job(&Geometry::dense(size_of::<U>(), &src.shape), src)).collect()
}

/// A destination starts with one byte throughout, which would hide a move within it.
fn numbered<'a>(place: &'a mut Place<'_>) -> ViewMut<'a, i16, RANK> {
    let mut view = place.view_mut();
    view.iter_mut().zip(0..).for_each(|(element, number)| *element = number);
    view
}

pub fn maps() -> Vec<Job> {
    let mut jobs = elementwise::<u8, f32>(|dst, src| {
        Job::new(&[dst, src], |dst, src| {
            src[0].view::<u8>().map_into(&mut dst.view_mut(), |&x| f32::from(x) / 255.0)
        })
    });
    jobs.extend(elementwise::<[u8; 3], u8>(|dst, src| {
        Job::new(&[dst, src], |dst, src| {
            src[0].view::<[u8; 3]>().map_into(&mut dst.view_mut(), |&[r, _, b]| r ^ b)
        })
    }));
    for src in patterns(2) {
        let dst = Geometry::dense(2, &src.shape);
        let column = Geometry::dense(2, &[src.shape[0], 1]);
        for operands in [[&dst, &src, &dst], [&dst, &dst, &src], [&dst, &src, &column]] {
            jobs.push(Job::new(&operands, |dst, src| {
                src[0]
                    .view::<i16>()
                    .zip_into(&src[1].view::<i16>(), &mut dst.view_mut(), |a, b| a - b)
            }));
        }
        jobs.push(Job::new(&[&dst, &src, &column, &dst], |dst, src| {
            let [a, b, c] = [0, 1, 2].map(|k| src[k].view::<i16>());
            a.zip3_into(&b, &c, &mut dst.view_mut(), |a, b, c| a - b + c)
        }));
        jobs.push(Job::new(&[&dst, &src], |dst, src| {
            dst.view_mut::<i16>().zip_in_place(&src[0].view::<i16>(), |x, y| *x ^= y)
        }));
        if !src.strides.contains(&0) {
            jobs.extend(
                [0, 1]
                    .map(|axis| Job::new(&[&src], move |dst, _| numbered(dst).flip_in_place(axis))),
            );
            jobs.push(Job::new(&[&src], |dst, _| {
                numbered(dst).copy_within(extend(&s![1.., ..-1], Slice::ALL), extend(&[0, 1], 0))
            }));
            jobs.push(Job::new(&[&src], |dst, _| {
                dst.view_mut().fill(7i16);
                Ok(())
            }));
            jobs.push(Job::new(&[&src], |dst, _| {
                dst.view_mut::<i16>().map_in_place(|x| *x /= 3);
                Ok(())
            }));
        }
    }
    jobs
}

pub fn conversions() -> Vec<Job> {
    fn casts<T: Element, U: Element>() -> Vec<Job> {
        elementwise::<T, U>(|dst, src| {
            Job::new(&[dst, src], |dst, src| src[0].view::<T>().cast_into::<U>(&mut dst.view_mut()))
        })
    }
    let mut lists = vec![casts::<f32, u8>(), casts::<i16, f64>()];
    #[cfg(feature = "half")]
    lists.extend([casts::<stridekit::half::f16, f32>(), casts::<f32, stridekit::half::f16>()]);
    lists.push(elementwise::<i8, f32>(|dst, src| {
        Job::new(&[dst, src], |dst, src| {
            src[0].view().dequantize_into(&mut dst.view_mut(), 0.5, 3i8)
        })
    }));
    lists.push(elementwise::<i32, u16>(|dst, src| {
        Job::new(&[dst, src], |dst, src| {
            src[0].view().requantize_into(
                &mut dst.view_mut(),
                1i32,
                Scale::new(1 << 30, -14)?,
                3u16,
                Twice,
            )
        })
    }));
    lists.push(elementwise::<i32, u8>(|dst, src| {
        Job::new(&[dst, src], |dst, src| {
            src[0].view::<i32>().wrapping_cast_into::<u8>(&mut dst.view_mut())
        })
    }));
    lists.push(elementwise::<i16, i16>(|dst, src| {
        Job::new(&[dst, src], |dst, src| src[0].view::<i16>().swap_bytes_into(&mut dst.view_mut()))
    }));
    lists.extend([0, 1].map(|axis| {
        elementwise::<f32, i8>(|dst, src| {
            let len = src.shape[axis];
            Job::new(&[dst, src], move |dst, src| {
                SIDES.into_iter().try_for_each(|side| {
                    let mut scales = Fenced::filled(len, 0.01f32, side);
                    let mut zeros = Fenced::filled(len, 3i8, side);
                    let (src, mut dst) = (src[0].view(), dst.view_mut::<i8>());
                    src.quantize_axis_into(&mut dst, axis, scales.elements(), zeros.elements())
                })
            })
        })
    }));
    lists.into_iter().flatten().collect()
}

pub fn assemblies() -> Vec<Job> {
    let mut jobs = Vec::new();
    for src in [Geometry::dense(2, &[3, 5]), Geometry::dense(2, &[19, 35]), transposed(2, [19, 35])]
    {
        let [height, width] = [src.shape[0], src.shape[1]];
        let padded = Geometry::dense(2, &[height + 5, width + 50]);
        for mode in [Pad::Constant([1u8, 2]), Pad::Edge, Pad::Reflect, Pad::Wrap] {
            jobs.push(Job::new(&[&padded, &src], move |dst, src| {
                src[0].view().pad_into(
                    &mut dst.view_mut(),
                    extend(&[(1, 4), (33, 17)], (0, 0)),
                    mode,
                )
            }));
        }
        for (axis, shape) in [[2 * height, width], [height, 2 * width]].iter().enumerate() {
            let operands = [&Geometry::dense(2, shape), &src, &src.clone().flipped(1)];
            jobs.push(Job::new(&operands, move |dst, src| {
                concat_into::<[u8; 2], _>(
                    &[src[0].view(), src[1].view()],
                    &mut dst.view_mut(),
                    axis,
                )
            }));
        }
    }
    let [plane, rgb, rgba] = [1, 3, 4].map(|channels| Geometry::padded(1, &[3, 211, channels], 1));
    jobs.push(Job::new(&[&rgba, &rgb, &plane], |dst, src| {
        concat_into::<u8, _>(&[src[0].view(), src[1].view()], &mut dst.view_mut(), 2)
    }));
    let mut padding = Job::new(&[&rgba, &rgb], |dst, src| {
        src[0].view().pad_into(
            &mut dst.view_mut(),
            extend(&[(0, 0), (0, 0), (0, 1)], (0, 0)),
            Pad::Constant(7u8),
        )
    });
    padding.widens = true;
    jobs.push(padding);
    jobs
}

/// Every route, for a few pairs of a type and a reduction. Each pair takes seconds to compile.
pub fn reductions() -> Vec<Job> {
    fn by_route<T: Pod, R: Reduction<T, Output: Pod> + Sync + 'static>(op: R) -> Vec<Job> {
        let job = |(shape, strides, axes): (&[usize], &[isize], &'static [usize])| {
            let kept = |(axis, &len)| if axes.contains(&axis) { 1 } else { len };
            let result: Vec<_> = shape.iter().enumerate().map(kept).collect();
            let dst = Geometry::dense(size_of::<R::Output>(), &result);
            Job::new(
                &[&dst, &Geometry::strided(size_of::<T>(), shape, strides)],
                move |dst, src| src[0].view::<T>().reduce_into(&mut dst.view_mut(), op, axes),
            )
        };
        routes().into_iter().map(job).collect()
    }
    let lists = [
        by_route::<u8, _>(Sum),
        by_route::<u8, _>(ArgMin),
        by_route::<i16, _>(Max),
        by_route::<f32, _>(Sum),
        by_route::<f32, _>(Max),
        by_route::<f32, _>(ArgMax),
        by_route::<f64, _>(Var { ddof: 0 }),
        by_route::<u8, _>(RoundedMean),
        by_route::<i16, _>(Var { ddof: 0 }),
    ];
    let mut jobs = Vec::from_iter(lists.into_iter().flatten());
    for (shape, strides, _) in routes() {
        let (dst, src) = (Geometry::dense(4, &[]), Geometry::strided(4, shape, strides));
        jobs.push(Job::new(&[&dst, &src], |dst, src| {
            let (stats, [first, last]) =
                (src[0].view::<f32>().reduce(Stats)?, src[0].view::<f32>().reduce(ArgMinMax)?);
            dst.view_mut().fill(stats.std + (first + last) as f32);
            Ok(())
        }));
    }
    jobs
}

pub fn selections() -> Vec<Job> {
    let mut jobs = Vec::new();
    for (src, axis) in patterns(4).iter().flat_map(|src| [(src, 0), (src, 1)]) {
        let (len, mut shape) = (src.shape[axis] as i32, src.shape.clone());
        shape[axis] = 3;
        let (whole, few) = (Geometry::dense(4, &src.shape), Geometry::dense(4, &shape));
        // The ends of the axis, from indices that are fenced themselves.
        let with_indices =
            move |count: usize, call: &mut dyn FnMut(&[i32]) -> Result<(), Error>| {
                SIDES.into_iter().try_for_each(|side| {
                    let mut indices = Fenced::filled(count, 0i32, side);
                    indices
                        .elements()
                        .iter_mut()
                        .zip([-1, -len, len - 1].into_iter().cycle())
                        .for_each(|(at, index)| *at = index);
                    call(indices.elements())
                })
            };
        let (count, lens) = (few.count(), extend(&shape, 1));
        jobs.extend([
            Job::new(&[&few, src], move |dst, src| {
                with_indices(3, &mut |list| {
                    src[0].view::<f32>().take_into(&mut dst.view_mut(), list, axis)
                })
            }),
            Job::new(&[&few, src], move |dst, src| {
                with_indices(count, &mut |list| {
                    src[0].view::<f32>().take_along_into(
                        &mut dst.view_mut(),
                        &View::new(list, lens)?,
                        axis,
                    )
                })
            }),
            Job::new(&[&whole, &few], move |dst, src| {
                with_indices(count, &mut |list| {
                    dst.view_mut::<f32>().put_along(&View::new(list, lens)?, &src[0].view(), axis)
                })
            }),
            Job::new(&[&few, src], move |dst, src| {
                SIDES.into_iter().try_for_each(|side| {
                    let mut positions = Fenced::filled(count, 0u32, side);
                    src[0].view::<f32>().top_k_into(
                        &mut dst.view_mut(),
                        positions.elements::<u32>(),
                        Largest,
                        axis,
                    )
                })
            }),
            Job::new(&[&whole, src], move |dst, src| {
                src[0].view::<f32>().scan_into(&mut dst.view_mut(), Sum, axis)
            }),
        ]);
    }
    jobs
}

pub fn programs() -> Vec<Job> {
    type Build = for<'g> fn(Node<'g, f32>, Node<'g, f32>) -> Node<'g, f32>;
    let graphs: [Build; 9] = [
        |a, b| a - b,
        |a, b| (b - a).exp() / a,
        |a, b| a * b + a * 0.5,
        |a, _| a.softmax(1),
        |a, b| b.gt(a).select(a, b).softmax(1),
        |a, b| a.layer_norm(1, 1e-5) * b + a.rms_norm(0, 1e-5),
        |a, b| a + (a * b).reduce_axes_keepdims(Sum, &[1]),
        |a, _| a.gelu(),
        |a, b| {
            let e = (a - a.reduce_axes_keepdims(Max, &[1])).exp();
            e / e.reduce_axes_keepdims(Sum, &[1]) - b
        },
    ];
    let mut sources = patterns(4);
    // Several blocks in a row, and several slabs.
    sources.extend([[2, 2051], [67, 521]].map(|shape| Geometry::dense(4, &shape)));
    let mut jobs = Vec::new();
    for (src, build) in sources.iter().flat_map(|src| graphs.map(|build| (src, build))) {
        let dst = Geometry::dense(4, &src.shape);
        for other in [&dst, &Geometry::dense(4, &[src.shape[0], 1])] {
            jobs.push(Job::new(&[&dst, src, other], move |dst, src| {
                let (graph, inputs) = (Graph::new(), [src[0].view::<f32>(), src[1].view()]);
                let program = graph.compile(build(graph.input(0), graph.input(1)), &inputs)?;
                SIDES.into_iter().try_for_each(|side| {
                    let mut scratch = Fenced::new(4 * program.scratch_len(), side);
                    program.run(&inputs, &mut dst.view_mut::<f32>(), scratch.elements())
                })
            }));
        }
    }
    jobs
}
