//! The families of selections and scans.

use crate::family::{Family, Target};
use crate::jobs::select::{embeddings, running_sums, top};

pub fn families() -> Vec<Family> {
    let tables = [
        ([50_000, 768], 512),
        ([32_000, 4096], 128),
        ([200_000, 64], 8192),
        ([30_000, 256], 20_000),
    ];
    let ranks = [(5, 1000), (50, 150_000)];
    let shapes = [
        [1, 1_000_000, 1],
        [1000, 1000, 1],
        [1, 1000, 1000],
        [100, 100, 100],
        [1, 300_000, 3],
        [100_000, 10, 1],
    ];
    vec![
        Family::new(
            "Rows of a table",
            Target::of_limit(0.85),
            tables.map(|(shape, count)| embeddings(shape, count)),
        ),
        Family::new(
            "Top-k",
            Target::ratio(2.0),
            [false, true].into_iter().flat_map(|rising| ranks.map(|(k, len)| top(k, len, rising))),
        ),
        Family::new("Running sums", Target::Survey, shapes.map(running_sums)),
    ]
}
