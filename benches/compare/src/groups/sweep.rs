//! Random cases, to find the cliffs that the listed sizes miss.
//!
//! A name says how to build the view: the buffer's shape, then `pad`, `step` and `flip` with the
//! buffer's axis, then the permutation, and `repeat` with the view's axis. `+a+b` shifts the source and the destination by elements.

use peers::Layout;
use peers::map::{add_f32, add_f64, scale_u8, scale_u16};

use super::label::joined;
use crate::case::Case;
use crate::data::{Random, Shifts};
use crate::family::{Family, Target};
use crate::jobs::reduce::Kind;
use crate::jobs::{copy, map};

/// Makes a shape of at most this rank.
type Shapes = fn(&mut Random, usize) -> Vec<usize>;
/// A case, and the bytes in its result.
type Measured = (Case, usize);

pub fn families(seed: u64) -> Vec<Family> {
    let family = |name, count: u64, case: fn(&mut Random) -> Case| {
        let mut random = Random(seed ^ (count << 32));
        Family::new(name, Target::Survey, (0..count).map(|_| case(&mut random)))
    };
    // A small case is mostly its planning, so only the others are held to a floor.
    let (mut small, floor) = (Vec::new(), Target::EachWithin(1.0 / 0.8));
    let mut held = |name, count: u64, case: fn(&mut Random, Shapes) -> Measured, shapes| {
        let mut random = Random(seed ^ (count << 32));
        let (large, rest): (Vec<_>, _) =
            (0..count).map(|_| case(&mut random, shapes)).partition(|case| case.1 > 16 << 10);
        small.extend(rest.into_iter().map(|case| case.0));
        Family::new(name, floor, large.into_iter().map(|case| case.0))
    };
    vec![
        held("Random copies", 100, random_copy, shape),
        held("Random maps", 40, random_map, shape),
        held("Short axes, copies", 120, random_copy, short_axes),
        held("Short axes, maps", 60, random_map, short_axes),
        Family::new("Short axes, reductions", floor, super::short::random(Random(seed), 100)),
        Family::new("Up to 16 KiB", Target::Survey, small),
        family("Random reductions", 80, random_reduction),
        Family::new("Rows of every length", Target::Survey, rows()),
    ]
}

/// Reductions of 2^17 elements, in rows whose lengths straddle each change of kernel.
fn rows() -> impl Iterator<Item = Case> {
    let kinds = [Kind::MinF32, Kind::SumF32, Kind::MaxU8, Kind::ArgMaxF32];
    kinds.into_iter().flat_map(|kind| [(kind, 1), (kind, 0)]).flat_map(|(kind, axis)| {
        [2, 4, 7, 8, 10, 16, 21, 32, 50, 100, 300].map(|len| {
            kind.case(&format!("rows of {len}"), Layout::dense(&[(1 << 17) / len, len]), axis, 0)
        })
    })
}

fn random_copy(random: &mut Random, shapes: Shapes) -> Measured {
    let (label, layout, shifts) = placed_view(random, shapes, 6);
    let count = layout.count();
    match random.within(0..=4) {
        0 => (copy::case::<u8>(&label, layout, shifts), count),
        1 => (copy::case::<u16>(&label, layout, shifts), 2 * count),
        2 => (copy::case::<[u8; 3]>(&label, layout, shifts), 3 * count),
        3 => (copy::case::<f32>(&label, layout, shifts), 4 * count),
        _ => (copy::case::<f64>(&label, layout, shifts), 8 * count),
    }
}

fn random_map(random: &mut Random, shapes: Shapes) -> Measured {
    let (label, layout, shifts) = placed_view(random, shapes, 4);
    let count = layout.count();
    match random.within(0..=3) {
        0 => (map::scaled(&label, layout, shifts, scale_u8), 4 * count),
        1 => (map::scaled(&label, layout, shifts, scale_u16), 4 * count),
        2 => (map::sum(&label, layout, shifts, add_f32), 4 * count),
        _ => (map::sum(&label, layout, shifts, add_f64), 8 * count),
    }
}

fn random_reduction(random: &mut Random) -> Case {
    let shape = shape(random, 4);
    // Most peers reduce only row-major sources.
    let (label, layout) = if random.one_in(2) {
        (joined(&shape, "x"), Layout::dense(&shape))
    } else {
        view(random, &shape)
    };
    let (axis, shift) = (random.within(0..=shape.len() - 1), shift(random));
    let kind = Kind::ALL[random.within(0..=Kind::ALL.len() - 1)];
    kind.case(&format!("{label} +{shift}"), layout, axis, shift)
}

fn placed_view(random: &mut Random, shapes: Shapes, max_rank: usize) -> (String, Layout, Shifts) {
    let shape = shapes(random, max_rank);
    let (mut label, mut layout) = view(random, &shape);
    if let Some(axis) = layout.shape.iter().position(|&len| len == 1) {
        let len = random.within(1..=9);
        (layout, label) = (layout.broadcast(axis, len), format!("{label} repeat{axis}:{len}"));
    }
    let shifts = Shifts { src: shift(random), dst: shift(random) };
    (format!("{label} +{}+{}", shifts.src, shifts.dst), layout, shifts)
}

fn shift(random: &mut Random) -> usize {
    if random.one_in(2) { 0 } else { random.within(1..=63) }
}

/// About 2^10 to 2^22 elements, shared unevenly among the axes. Some lengths are powers of two.
fn shape(random: &mut Random, max_rank: usize) -> Vec<usize> {
    let rank = random.within(2..=max_rank);
    let bits = random.within(100..=220) as f64 / 10.0;
    let weights: Vec<f64> = (0..rank).map(|_| random.within(1..=16) as f64).collect();
    let total: f64 = weights.iter().sum();
    let len = |weight: &f64| {
        let bits = (bits * weight / total).max(1.0);
        if random.one_in(3) { bits.round().exp2() as usize } else { bits.exp2() as usize }
    };
    weights.iter().map(len).collect()
}

/// About 2^14 to 2^20 elements. One or two axes are long, and the others have 1 to 9 positions.
fn short_axes(random: &mut Random, max_rank: usize) -> Vec<usize> {
    let rank = random.within(2..=max_rank.min(4));
    let long = random.within(1..=2.min(rank - 1));
    let mut shape: Vec<usize> = (long..rank).map(|_| random.within(1..=9)).collect();
    let rest =
        (random.within(140..=200) as f64 / 10.0).exp2() / shape.iter().product::<usize>() as f64;
    shape.extend((0..long).map(|k| rest.powf(1.0 / long as f64) as usize + 3 * k));
    random.shuffle(&mut shape);
    shape
}

fn view(random: &mut Random, shape: &[usize]) -> (String, Layout) {
    let (mut label, mut layout) = (joined(shape, "x"), Layout::dense(shape));
    let last = shape.len() - 1;
    if shape[last] > 8 && random.one_in(4) {
        let padding = random.within(1..=shape[last] / 4);
        layout = layout.crop(last, shape[last] - padding);
        label += &format!(" pad{last}:{padding}");
    }
    if random.one_in(5) {
        let (axis, step) = (random.within(0..=last), random.within(2..=3));
        layout = layout.step(axis, step);
        label += &format!(" step{axis}:{step}");
    }
    for axis in 0..=last {
        if random.one_in(6) {
            layout = layout.flip(axis);
            label += &format!(" flip{axis}");
        }
    }
    let mut axes: Vec<usize> = (0..=last).collect();
    random.shuffle(&mut axes);
    (format!("{label} ({})", joined(&axes, "")), layout.permute(&axes))
}
