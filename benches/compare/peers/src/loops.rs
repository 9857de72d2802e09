//! The loops that anyone would write from a strided source to a row-major destination.

use std::array::from_fn;
use std::hint::black_box;

use crate::{Contender, Layout, time, widest};

/// The loops that suit `layout`. `f` gets an element's place, its row-major position and its value.
pub fn contenders<'a, T: Copy, U: 'a>(
    data: &'a [T],
    layout: &Layout,
    f: impl Fn(&mut U, usize, T) + Copy + 'a,
) -> Vec<Contender<'a, U>> {
    macro_rules! fixed {
        ($($channels:literal)*) => {
            match layout.shape[..] {
                $([.., _, $channels] => Some(by_pixels::<T, U, $channels>(data, layout, f)),)*
                _ => None,
            }
        };
    }
    let whole = (by_planes::<T, U, 2>(data, layout, f))
        .or_else(|| by_planes::<T, U, 3>(data, layout, f))
        .or_else(|| by_planes::<T, U, 4>(data, layout, f));
    let known = whole.or_else(|| fixed!(2 3 4 5 6 7 8 9));
    [by_rows(data, layout, f)].into_iter().chain(known).collect()
}

/// Times `body`, which should be `#[inline(always)]`, as compiled for stridekit's instruction set.
pub(crate) fn plain<'a, T, U>(
    name: &'static str,
    data: &'a [T],
    body: impl Fn(&[T], &mut [U]) + 'a,
) -> Contender<'a, U> {
    Contender::new(name, move |dst, calls| {
        time(calls, || {
            widest(
                black_box(data),
                dst,
                #[inline(always)]
                |data, dst| body(data, dst),
            )
        })
    })
}

/// Splits a whole dense image into its `C` planes, or merges them, if that is what `layout` does.
fn by_planes<'a, T: Copy, U: 'a, const C: usize>(
    data: &'a [T],
    layout: &Layout,
    f: impl Fn(&mut U, usize, T) + Copy + 'a,
) -> Option<Contender<'a, U>> {
    let (axes, len) = (layout.shape.iter().zip(&layout.strides), layout.count() / C);
    let axes: Vec<(usize, isize)> = axes.map(|(&len, &stride)| (len, stride)).collect();
    let is_dense = |axes: &[(usize, isize)], step: usize| {
        let next =
            |step, &(len, stride): &(usize, isize)| (stride == step as isize).then_some(step * len);
        axes.iter().rev().try_fold(step, next).is_some()
    };
    let splits = axes[0] == (C, 1) && is_dense(&axes[1..], C);
    let merges = axes
        .split_last()
        .is_some_and(|(&last, rest)| last == (C, len as isize) && is_dense(rest, 1));
    let data = (splits || merges).then(|| &data[layout.lowest()..][..len * C])?;
    Some(plain(
        "loop, known channels",
        data,
        #[inline(always)]
        move |data, dst| {
            if splits {
                let mut planes = dst.chunks_exact_mut(len);
                let planes: [_; C] = from_fn(|_| &mut planes.next().unwrap()[..len]);
                for (at, pixel) in data.as_chunks::<C>().0[..len].iter().enumerate() {
                    (0..C).for_each(|c| f(&mut planes[c][at], c * len + at, pixel[c]));
                }
            } else {
                let planes: [_; C] = from_fn(|c| &data[c * len..][..len]);
                for (at, pixel) in dst.as_chunks_mut::<C>().0[..len].iter_mut().enumerate() {
                    (0..C).for_each(|c| f(&mut pixel[c], at * C + c, planes[c][at]));
                }
            }
        },
    ))
}

/// Row by row, with the slice method that suits the row's stride.
fn by_rows<'a, T: Copy, U: 'a>(
    data: &'a [T],
    layout: &Layout,
    f: impl Fn(&mut U, usize, T) + Copy + 'a,
) -> Contender<'a, U> {
    let last = layout.rank() - 1;
    let (len, stride) = (layout.shape[last], layout.strides[last]);
    let starts: Vec<usize> = layout.outer(last).positions().collect();
    plain(
        "loop",
        data,
        #[inline(always)]
        move |data, dst| {
            for (row, (&start, places)) in starts.iter().zip(dst.chunks_exact_mut(len)).enumerate()
            {
                let places = places.iter_mut().enumerate();
                let put = |((k, place), x)| f(place, row * len + k, x);
                match stride {
                    0 => places.map(|place| (place, data[start])).for_each(put),
                    1 => places.zip(data[start..][..len].iter().copied()).for_each(put),
                    -1 => places
                        .zip(data[start + 1 - len..=start].iter().rev().copied())
                        .for_each(put),
                    _ => places
                        .map(|(k, place)| {
                            ((k, place), data[start.wrapping_add_signed(k as isize * stride)])
                        })
                        .for_each(put),
                }
            }
        },
    )
}

/// Pixel by pixel, with the `C` channels of the last axis unrolled.
fn by_pixels<'a, T: Copy, U: 'a, const C: usize>(
    data: &'a [T],
    layout: &Layout,
    f: impl Fn(&mut U, usize, T) + Copy + 'a,
) -> Contender<'a, U> {
    let axis = layout.rank() - 2;
    let (len, [step, channel]) = (layout.shape[axis], [axis, axis + 1].map(|k| layout.strides[k]));
    let starts: Vec<usize> = layout.outer(axis).positions().collect();
    plain(
        "loop, known channels",
        data,
        #[inline(always)]
        move |data, dst| {
            let rows = dst.as_chunks_mut::<C>().0.chunks_exact_mut(len);
            for (row, (&start, pixels)) in starts.iter().zip(rows).enumerate() {
                let put = |k: usize, places: &mut [U; C], pixel: [T; C]| {
                    (0..C).for_each(|c| f(&mut places[c], (row * len + k) * C + c, pixel[c]));
                };
                let pixels = pixels.iter_mut().enumerate();
                if [step, channel] == [C as isize, -1] {
                    for ((k, places), from) in pixels.zip(data[start + 1 - C..].as_chunks::<C>().0)
                    {
                        put(k, places, from_fn(|c| from[C - 1 - c]));
                    }
                } else {
                    for (k, places) in pixels {
                        let at =
                            |c| start.wrapping_add_signed(k as isize * step + c as isize * channel);
                        put(k, places, from_fn(|c| data[at(c)]));
                    }
                }
            }
        },
    )
}
