//! Reductions along one axis. Their limit is a plain read of the source.

use std::hint::black_box;

use peers::reduce::{self as peer, Input};
use peers::{Contender, Layout, limit, time, with_rank};
use stridekit::bytemuck::{NoUninit, cast_slice};
use stridekit::reduce::{ArgMax, Max, Min, Reduction, Sum};

use super::view;
use crate::case::Case;
use crate::data::{Buffer, Sample};
use crate::race::Race;

/// An operation on an element type.
#[derive(Clone, Copy)]
pub enum Kind {
    MinF32,
    MinF64,
    SumF32,
    SumF64,
    MaxI8,
    MaxU8,
    MaxI16,
    ArgMaxF32,
}

impl Kind {
    pub const ALL: [Self; 8] = [
        Self::MinF32,
        Self::MinF64,
        Self::SumF32,
        Self::SumF64,
        Self::MaxI8,
        Self::MaxU8,
        Self::MaxI16,
        Self::ArgMaxF32,
    ];

    /// The case of a row-major matrix.
    pub fn matrix(self, [rows, columns]: [usize; 2], axis: usize) -> Case {
        self.case(&format!("{rows}x{columns}"), Layout::dense(&[rows, columns]), axis, 0)
    }

    pub fn case(self, label: &str, layout: Layout, axis: usize, shift: usize) -> Case {
        let job = Job { label: format!("{label} ax{axis}"), layout, axis, shift };
        match self {
            Self::MinF32 => job.case("min", Min, any, least, peer::min_f32),
            Self::MinF64 => job.case("min", Min, any, least, peer::min_f64),
            Self::SumF32 => job.case("sum", Sum, small, |lane| lane.iter().sum(), peer::sum_f32),
            Self::SumF64 => job.case("sum", Sum, small, |lane| lane.iter().sum(), peer::sum_f64),
            Self::MaxI8 => job.case("max", Max, rarely_high, greatest, peer::max_i8),
            Self::MaxU8 => job.case("max", Max, rarely_high, greatest, peer::max_u8),
            Self::MaxI16 => job.case("max", Max, rarely_high, greatest, peer::max_i16),
            Self::ArgMaxF32 => job.case("argmax", ArgMax, any, first_greatest, peer::argmax_f32),
        }
    }
}

struct Job {
    label: String,
    layout: Layout,
    axis: usize,
    shift: usize,
}

impl Job {
    /// `values` shapes the random input, and `oracle` reduces one lane.
    fn case<T, Op>(
        self,
        name: &str,
        op: Op,
        values: fn(u32) -> u32,
        oracle: fn(&[T]) -> Op::Output,
        peers: fn(Input<'_, T>) -> Vec<Contender<'_, Op::Output>>,
    ) -> Case
    where
        T: Sample + NoUninit,
        Op: Reduction<T, Output: Default + PartialEq + 'static> + 'static,
    {
        let Self { label, layout, axis, shift } = self;
        Case::new(format!("{} {name} {label}", T::NAME), move |options| {
            let data = Buffer::random(layout.buffer_len, shift, |bits| T::from_bits(values(bits)));
            let input = Input { data: &data, layout: &layout, axis };
            let race = Race {
                ours: with_rank!(layout.rank(), [2, 3, 4], N => {
                    let src = view::<T, N>(&data, &layout);
                    Contender::new("stridekit", move |dst, calls| {
                        time(calls, || black_box(&src).reduce_into(dst, op, &[axis]).unwrap())
                    })
                }),
                limits: limit::reads(cast_slice(&data[..layout.count()])),
                expected: each_lane(input, oracle),
                dst_shift: 0,
            };
            race.run(|| peers(input), options)
        })
    }
}

fn each_lane<T: Copy, O>(input: Input<'_, T>, oracle: fn(&[T]) -> O) -> Vec<O> {
    let Input { data, layout, axis } = input;
    let (len, stride) = (layout.shape[axis] as isize, layout.strides[axis]);
    let mut lane = Vec::new();
    let reduce = |start: usize| {
        lane.clear();
        lane.extend((0..len).map(|k| data[start.wrapping_add_signed(k * stride)]));
        oracle(&lane)
    };
    layout.clone().crop(axis, 1).positions().map(reduce).collect()
}

fn any(bits: u32) -> u32 {
    bits
}

/// So small that a sum of up to two million is exact in f32, in any order.
fn small(bits: u32) -> u32 {
    bits % 8
}

/// Long lanes still differ in their maxima, and none reaches the type's and could stop early.
fn rarely_high(bits: u32) -> u32 {
    (4 * bits.leading_zeros() + bits % 4).min(120)
}

pub fn least<T: Copy + PartialOrd>(lane: &[T]) -> T {
    lane.iter().fold(lane[0], |least, &x| if x < least { x } else { least })
}

fn greatest<T: Copy + PartialOrd>(lane: &[T]) -> T {
    lane[first_greatest(lane)]
}

fn first_greatest<T: PartialOrd>(lane: &[T]) -> usize {
    (0..lane.len()).fold(0, |best, at| if lane[at] > lane[best] { at } else { best })
}
