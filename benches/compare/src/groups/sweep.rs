//! Random cases, to find the cliffs that the listed sizes miss.
//!
//! A name says how to build the view: the buffer's shape, then `pad`, `step` and `flip` with the
//! buffer's axis, then the permutation. `+a+b` shifts the source and the destination by elements.

use peers::Layout;
use peers::map::{add_f32, add_f64, scale_u8, scale_u16};

use super::label::joined;
use crate::case::Case;
use crate::data::{Random, Shifts};
use crate::family::{Family, Target};
use crate::jobs::reduce::Kind;
use crate::jobs::{copy, map};

pub fn families(seed: u64) -> Vec<Family> {
    let family = |name, count: u64, case: fn(&mut Random) -> Case| {
        let mut random = Random(seed ^ (count << 32));
        Family::new(name, Target::Survey, (0..count).map(|_| case(&mut random)))
    };
    vec![
        family("Random copies", 100, random_copy),
        family("Random maps", 40, random_map),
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

fn random_copy(random: &mut Random) -> Case {
    let cases = [
        copy::case::<u8>,
        copy::case::<u16>,
        copy::case::<[u8; 3]>,
        copy::case::<f32>,
        copy::case::<f64>,
    ];
    let (label, layout, shifts) = placed_view(random, 6);
    cases[random.within(0..=cases.len() - 1)](&label, layout, shifts)
}

fn random_map(random: &mut Random) -> Case {
    let (label, layout, shifts) = placed_view(random, 4);
    match random.within(0..=3) {
        0 => map::scaled(&label, layout, shifts, scale_u8),
        1 => map::scaled(&label, layout, shifts, scale_u16),
        2 => map::sum(&label, layout, shifts, add_f32),
        _ => map::sum(&label, layout, shifts, add_f64),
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

fn placed_view(random: &mut Random, max_rank: usize) -> (String, Layout, Shifts) {
    let shape = shape(random, max_rank);
    let (label, layout) = view(random, &shape);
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
