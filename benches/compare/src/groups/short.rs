//! The families of reductions over short axes.

use peers::reduce::formulas::*;
use peers::reduce::short::{CHANNELS, GROUPS, PIXELS, WINDOWS};
use stridekit::reduce::*;

use crate::case::Case;
use crate::data::Random;
use crate::family::{Family, Target};
use crate::jobs::short::{Pair, Placing};

/// The bytes in a source: more than L2 holds, and far less than L3.
const BYTES: usize = 1_500_000;

/// Collects the cases that `$make` gives for each pair.
macro_rules! for_pairs {
    ([$($formula:ident $name:literal $op:expr),* $(,)?], |$pair:ident| $make:expr) => {{
        let mut cases: Vec<Case> = Vec::new();
        $(
            let $pair = &Pair { name: $name, op: $op, formula: $formula };
            cases.extend($make);
        )*
        cases
    }};
    (pooling, |$pair:ident| $make:expr) => {
        for_pairs!(
            [MaxF32 "max" Max, MeanF32 "mean" Mean, MaxU8 "max" Max, RoundedMeanU8 "mean" RoundedMean],
            |$pair| $make
        )
    };
}

pub fn families() -> Vec<Family> {
    let (var, std) = (Var { ddof: 0 }, Std { ddof: 0 });
    let floats = for_pairs!(
        [
            SumF32 "sum" Sum, MeanF32 "mean" Mean, ProdF32 "prod" Prod, MaxF32 "max" Max,
            ArgMaxF32 "argmax" ArgMax, L1F32 "l1" L1, SumSquaresF32 "squares" SumSquares,
            L2F32 "l2" L2, VarF32 "var" var, StdF32 "std" std, LogSumExpF32 "lse" LogSumExp,
            SumF64 "sum" Sum, L2F64 "l2" L2,
        ],
        |pair| (2..=9).map(|len| pair.rows(len, BYTES))
    );
    let integers = for_pairs!(
        [
            MaxU8 "max" Max, ArgMaxU8 "argmax" ArgMax, SumU8 "sum" Sum, MeanU8 "mean" Mean,
            RoundedMeanU8 "rounded" RoundedMean, VarU8 "var" var, MinI16 "min" Min,
            MinMaxI16 "minmax" MinMax, L2I16 "l2" L2, SumI32 "sum" Sum,
        ],
        |pair| (2..=9).map(|len| pair.rows(len, BYTES / 2))
    );
    let windows = for_pairs!(pooling, |pair| WINDOWS.iter().flat_map(|&window| {
        // Many small planes, as a network has, and then one image of each number of channels.
        let pixels = BYTES / pair.size();
        let images = CHANNELS.iter().map(move |&channels| {
            let height = (pixels / channels * 3 / 4).isqrt() / 6 * 6;
            pair.pool(window, 1, [height, height * 4 / 3], channels)
        });
        [pair.pool(window, pixels / 56 / 56, [56, 56], 1)].into_iter().chain(images)
    }));
    let global = |whole: bool| {
        for_pairs!(pooling, |pair| PIXELS
            .iter()
            .filter(|pixel| (pixel[0] == pixel[1]) == whole)
            .flat_map(|&pixel| [49, 3136].map(|pixels| pair.global(pixels, pixel, BYTES))))
    };
    let groups = |whole: bool| {
        for_pairs!(pooling, |pair| GROUPS
            .iter()
            .filter(|group| (group[0] == group[1]) == whole)
            .map(|&group| pair.groups(group, BYTES)))
    };
    let placed = for_pairs!(pooling, |pair| {
        [Placing::Transposed, Placing::Stepped(2), Placing::Stepped(3)].into_iter().flat_map(|to| {
            [pair.placed::<3>([300, 420], false, to), pair.placed::<4>([256, 384], true, to)]
        })
    });
    let level = Target::MeanAndFloor(1.0, 0.8);
    vec![
        Family::new("Rows of 2 to 9, floats", level, floats),
        Family::new("Rows of 2 to 9, integers", level, integers),
        Family::new("Pooling", level, windows),
        Family::new("Global pooling", level, global(true)),
        Family::new("A short middle axis", level, groups(true)),
        Family::new("Some channels", level, groups(false).into_iter().chain(global(false))),
        Family::new("Awkward destinations", level, placed),
    ]
}

/// Rows, pooling and middle axes, with sources of about 2^15 to 2^23 bytes and sides of any length.
pub fn random(mut random: Random, count: usize) -> Vec<Case> {
    let mut cases = Vec::new();
    for _ in 0..count / 4 {
        cases.extend(for_pairs!(pooling, |pair| {
            let bytes = (random.within(150..=230) as f64 / 10.0).exp2() as usize;
            [match random.within(0..=3) {
                0 => pair.rows(random.within(2..=9), bytes),
                1 => pair.groups(random.pick(GROUPS), bytes),
                _ => {
                    let (channels, size) =
                        (random.pick(CHANNELS), [0; 2].map(|_| random.within(12..=200)));
                    let images = bytes.div_ceil(size[0] * size[1] * channels * pair.size());
                    pair.pool(random.pick(WINDOWS), images, size, channels)
                }
            }]
        }));
    }
    cases
}
