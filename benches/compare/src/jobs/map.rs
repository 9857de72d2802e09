//! Elementwise work, against the peers and against a copy that is followed by a dense pass.

use std::hint::black_box;
use std::ops::Add;

use peers::map::{CHANNELS, normalise, scale};
use peers::{Contender, Layout, time, with_rank};
use stridekit::{Error, View};

use super::fused::MOVE_FIRST;
use super::{memcpy, view};
use crate::case::Case;
use crate::data::{Buffer, Sample, Shifts};
use crate::race::Race;

type ScalePeers<T> = for<'a> fn(&'a [T], &'a Layout) -> Vec<Contender<'a, f32>>;
type AddPeers<T> = for<'a> fn(&'a [T], &'a [T], &'a Layout) -> Vec<Contender<'a, T>>;

/// Interleaved RGB bytes to normalised f32 planes.
pub fn normalise_planes(height: usize, width: usize) -> Case {
    Case::new(format!("u8 normalise HWC>CHW {height}x{width}x3"), move |options| {
        let layout = Layout::dense(&[height, width, 3]).permute(&[2, 0, 1]);
        let data = Buffer::random(layout.buffer_len, 0, u8::from_bits);
        let src = view::<u8, 3>(&data, &layout);
        let channels = View::new(&CHANNELS, [3, 1, 1]).unwrap();
        let race = Race {
            ours: Contender::new("stridekit", |dst, calls| {
                time(calls, || {
                    black_box(&src).zip_into(black_box(&channels), dst, normalise).unwrap()
                })
            }),
            limits: vec![memcpy::<u8, f32>(&layout, 1)],
            expected: layout
                .positions()
                .map(|at| normalise(&data[at], &CHANNELS[at % 3]))
                .collect(),
            dst_shift: 0,
        };
        let passes = two_passes(&data, &layout, move |moved, dst| {
            View::new(moved, [3, height, width]).unwrap().zip_into(&channels, dst, normalise)
        });
        race.run(|| beside(peers::map::normalise_planes(&data, &layout), passes), options)
    })
}

/// Integers to scaled f32.
pub fn scaled<T: Sample + Into<f32>>(
    label: &str,
    layout: Layout,
    shifts: Shifts,
    peers: ScalePeers<T>,
) -> Case {
    Case::new(format!("{} scale {label}", T::NAME), move |options| {
        let data = Buffer::random(layout.buffer_len, shifts.src, T::from_bits);
        let race = Race {
            ours: with_rank!(layout.rank(), [2, 3, 4], N => {
                let src = view::<T, N>(&data, &layout);
                Contender::new("stridekit", move |dst, calls| {
                    time(calls, || black_box(&src).map_into(dst, scale).unwrap())
                })
            }),
            limits: vec![memcpy::<T, f32>(&layout, 1)],
            expected: layout.positions().map(|at| scale(&data[at])).collect(),
            dst_shift: shifts.dst,
        };
        let passes = two_passes(&data, &layout, |moved, dst| flat(moved).map_into(dst, scale));
        race.run(|| beside(peers(&data, &layout), passes), options)
    })
}

/// `a + b`, where `a` is row-major and `layout` is `b`'s.
pub fn sum<T: Sample + Add<Output = T>>(
    label: &str,
    layout: Layout,
    shifts: Shifts,
    peers: AddPeers<T>,
) -> Case {
    Case::new(format!("{} add {label}", T::NAME), move |options| {
        let a = Buffer::random(layout.count(), 0, |bits| T::from_bits(bits.reverse_bits()));
        let b = Buffer::random(layout.buffer_len, shifts.src, T::from_bits);
        let race = Race {
            ours: with_rank!(layout.rank(), [2, 3, 4], N => {
                let (a, b) = (view::<T, N>(&a, &Layout::dense(&layout.shape)), view::<T, N>(&b, &layout));
                Contender::new("stridekit", move |dst, calls| {
                    time(calls, || black_box(&a).zip_into(black_box(&b), dst, add).unwrap())
                })
            }),
            limits: vec![memcpy::<T, T>(&layout, 2)],
            expected: a.iter().zip(layout.positions()).map(|(&a, at)| a + b[at]).collect(),
            dst_shift: shifts.dst,
        };
        let passes =
            two_passes(&b, &layout, |moved, dst| flat(&a).zip_into(&flat(moved), dst, add));
        race.run(|| beside(peers(&a, &b, &layout), passes), options)
    })
}

/// Copies the source to row-major order, and has `finish` make the result of that.
fn two_passes<'a, T: Sample, U>(
    data: &'a [T],
    layout: &Layout,
    finish: impl Fn(&[T], &mut [U]) -> Result<(), Error> + 'a,
) -> Contender<'a, U> {
    let mut moved = vec![T::default(); layout.count()];
    with_rank!(layout.rank(), [2, 3, 4], N => {
        let src = view::<T, N>(data, layout);
        Contender::new(MOVE_FIRST, move |dst, calls| {
            time(calls, || black_box(&src).copy_into(&mut moved).and_then(|()| finish(&moved, dst)).unwrap())
        })
    })
}

fn flat<T>(data: &[T]) -> View<'_, T, 1> {
    View::new(data, [data.len()]).unwrap()
}

fn beside<X>(mut all: Vec<X>, another: X) -> Vec<X> {
    all.push(another);
    all
}

/// A function and not a closure, so that all ranks share one kernel.
#[inline(always)]
fn add<T: Copy + Add<Output = T>>(&a: &T, &b: &T) -> T {
    a + b
}
