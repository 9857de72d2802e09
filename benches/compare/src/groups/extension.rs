//! The families of what the optional features add, and of the casts.

use peers::Layout;

use crate::family::{Family, Target};
use crate::jobs::{cast, copy, dynamic, threads};

pub fn families() -> Vec<Family> {
    let transposed = |side| Layout::dense(&[side, side]).permute(&[1, 0]);
    let ranks = |chained| {
        let low = dynamic::cases([3, 4], [1, 0], chained);
        low.into_iter().chain(dynamic::cases([2, 3, 2, 4], [0, 3, 1, 2], chained))
    };
    let to_tensor = copy::to_tensor("T 2048x2048", transposed(2048));
    let transposition = threads::copy("T 4096x4096", transposed(4096));
    let reductions = [threads::sum([4096, 4096]), threads::row_minima([4096, 4096])];
    let threads = Target::Threads { gain: 1.6, of_memcpy: 0.9 };
    vec![
        Family::new("Dynamic rank, one call", Target::Overhead(60.0), ranks(false)),
        Family::new("Dynamic rank, three calls", Target::Overhead(3.0 * 60.0), ranks(true)),
        Family::new("New tensor", Target::Single(2.0), [to_tensor]),
        Family::new("Two threads, copy", threads, [transposition]),
        Family::new("Two threads, reductions", Target::Survey, reductions),
        Family::new("Sum of f16", Target::EachOfLimit(0.7), [cast::half_sum()]),
        Family::new("Casts", Target::EachOfLimit(0.7), cast::cases()),
    ]
}
