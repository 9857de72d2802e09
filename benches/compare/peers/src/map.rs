//! Elementwise work from strided sources into a row-major destination, at ranks 2 to 4.

use std::hint::black_box;
use std::ops::Add;

use ndarray::{ArrayView3, Dim, Dimension, Ix3, Zip};

use crate::{Contender, Layout, loops, time, with_rank};

/// Each channel's mean and standard deviation.
pub const CHANNELS: [[f32; 2]; 3] = [[0.485, 0.229], [0.456, 0.224], [0.406, 0.225]];

/// The arithmetic that every contender does in [`normalise_planes`].
#[inline(always)]
pub fn normalise(&x: &u8, &[mean, deviation]: &[f32; 2]) -> f32 {
    (f32::from(x) / 255.0 - mean) / deviation
}

/// The arithmetic that every contender does in [`scale_u8`] and [`scale_u16`].
#[inline(always)]
pub fn scale<T: Copy + Into<f32>>(&x: &T) -> f32 {
    x.into() * 0.25
}

/// Interleaved RGB to normalised planes. `layout` is the channels-first view of `data`.
#[inline(never)]
pub fn normalise_planes<'a>(data: &'a [u8], layout: &'a Layout) -> Vec<Contender<'a, f32>> {
    let src = layout.ndarray::<u8, Ix3>(data);
    let broadcast = Contender::new("ndarray Zip", move |dst, calls| {
        let mut dst = layout.ndarray_dst::<f32, Ix3>(dst);
        let channels = ArrayView3::from_shape([3, 1, 1], &CHANNELS).unwrap();
        time(calls, || {
            let zip = Zip::from(&mut dst).and(black_box(&src)).and_broadcast(black_box(&channels));
            zip.for_each(|out, x, channel| *out = normalise(x, channel));
        })
    });
    let by_plane = Contender::new("ndarray Zip by plane", move |dst, calls| {
        let mut dst = layout.ndarray_dst::<f32, Ix3>(dst);
        time(calls, || {
            let planes = dst.outer_iter_mut().zip(black_box(&src).outer_iter());
            for ((dst, src), channel) in planes.zip(black_box(CHANNELS)) {
                Zip::from(dst).and(src).for_each(|out, x| *out = normalise(x, &channel));
            }
        })
    });
    let plain = loops::plain(
        "loop",
        data.as_chunks::<3>().0,
        #[inline(always)]
        |pixels, dst| {
            let channels = black_box(CHANNELS);
            for (c, plane) in dst.chunks_exact_mut(pixels.len()).enumerate().take(3) {
                for (out, pixel) in plane.iter_mut().zip(pixels) {
                    *out = normalise(&pixel[c], &channels[c]);
                }
            }
        },
    );
    vec![broadcast, by_plane, plain]
}

/// [`scale`] of each element.
#[inline(never)]
pub fn scale_u8<'a>(data: &'a [u8], layout: &'a Layout) -> Vec<Contender<'a, f32>> {
    scale_all(data, layout)
}

/// [`scale`] of each element.
#[inline(never)]
pub fn scale_u16<'a>(data: &'a [u16], layout: &'a Layout) -> Vec<Contender<'a, f32>> {
    scale_all(data, layout)
}

/// `a + b`, where `a` is row-major and `layout` is `b`'s.
#[inline(never)]
pub fn add_f32<'a>(a: &'a [f32], b: &'a [f32], layout: &'a Layout) -> Vec<Contender<'a, f32>> {
    add_all(a, b, layout)
}

/// `a + b`, where `a` is row-major and `layout` is `b`'s.
#[inline(never)]
pub fn add_f64<'a>(a: &'a [f64], b: &'a [f64], layout: &'a Layout) -> Vec<Contender<'a, f64>> {
    add_all(a, b, layout)
}

fn scale_all<'a, T>(data: &'a [T], layout: &'a Layout) -> Vec<Contender<'a, f32>>
where
    T: Copy + Into<f32> + Send + Sync,
{
    let mut all = loops::contenders(data, layout, |place, _, x| *place = scale(&x));
    all.extend([
        with_rank!(layout.rank(), [2, 3, 4], N => scale_zip::<T, Dim<[usize; N]>>(data, layout)),
        #[cfg(feature = "all")]
        Contender::new("strided-basic", move |dst, calls| {
            let (src, mut dst) = (layout.strided(data), layout.strided_dst(dst));
            time(calls, || {
                let serial = strided_basic::Exec::serial();
                strided_basic::map_into(&mut dst, black_box(&src), |x: T| scale(&x), serial)
                    .unwrap();
            })
        }),
    ]);
    all
}

fn scale_zip<'a, T, D>(data: &'a [T], layout: &'a Layout) -> Contender<'a, f32>
where
    T: Copy + Into<f32>,
    D: Dimension + 'a,
{
    let src = layout.ndarray::<T, D>(data);
    Contender::new("ndarray Zip", move |dst, calls| {
        let mut dst = layout.ndarray_dst::<f32, D>(dst);
        time(calls, || Zip::from(&mut dst).and(black_box(&src)).for_each(|out, x| *out = scale(x)))
    })
}

fn add_all<'a, T>(a: &'a [T], b: &'a [T], layout: &'a Layout) -> Vec<Contender<'a, T>>
where
    T: Copy + Add<Output = T> + Send + Sync,
{
    let mut all = loops::contenders(b, layout, move |place, at, x| *place = a[at] + x);
    all.extend([
        with_rank!(layout.rank(), [2, 3, 4], N => add_zip::<T, Dim<[usize; N]>>(a, b, layout)),
        #[cfg(feature = "all")]
        Contender::new("strided-basic", move |dst, calls| {
            let (a, b) = (Layout::dense(&layout.shape).strided(a), layout.strided(b));
            let mut dst = layout.strided_dst(dst);
            time(calls, || {
                let serial = strided_basic::Exec::serial();
                strided_basic::zip_map2_into(&mut dst, &a, black_box(&b), T::add, serial).unwrap();
            })
        }),
    ]);
    all
}

fn add_zip<'a, T, D>(a: &'a [T], b: &'a [T], layout: &'a Layout) -> Contender<'a, T>
where
    T: Copy + Add<Output = T>,
    D: Dimension + 'a,
{
    let (a, b) = (Layout::dense(&layout.shape).ndarray::<T, D>(a), layout.ndarray::<T, D>(b));
    Contender::new("ndarray Zip", move |dst, calls| {
        let mut dst = layout.ndarray_dst::<T, D>(dst);
        time(calls, || {
            Zip::from(&mut dst).and(&a).and(black_box(&b)).for_each(|out, &a, &b| *out = a + b);
        })
    })
}
