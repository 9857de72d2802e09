//! The families of statistics, and of reductions that stop early.

use peers::opencv::Statistic::{Moments, Positions, Squares};

use crate::family::{Family, Target};
use crate::jobs::stats::{any, image};

pub fn families() -> Vec<Family> {
    let sizes = [[240, 320], [1080, 1920]];
    let images = [Moments, Positions, Squares].into_iter().flat_map(|statistic| {
        sizes
            .into_iter()
            .flat_map(move |size| [image::<u8>(statistic, size), image::<i16>(statistic, size)])
    });
    let matrices = [([1, 4_000_000], 1), ([4000, 1000], 1), ([4000, 1000], 0)];
    let early = matrices
        .into_iter()
        .flat_map(|(shape, axis)| [5, 500, 4_000_000].map(|first| any(shape, axis, first)));
    vec![
        Family::new("Statistics of images", Target::MeanAndFloor(1.0, 0.8), images),
        Family::new("Any", Target::Survey, early),
    ]
}
