//! The families of reductions.

use crate::case::Case;
use crate::family::{Family, Target};
use crate::jobs::reduce::Kind::{self, ArgMaxF32, MaxI8, MaxU8, MinF32, SumF32};

pub fn families() -> Vec<Family> {
    let large = [[1024, 4096], [4096, 1024], [256, 65536]];
    let cached = [[16, 1024], [64, 1024]];
    let short = [2, 3, 4, 5, 8].map(|columns| [100_000, columns]);
    let arg = [[16, 1024], [64, 1024], [4096, 1024], [256, 65536]];
    let (floats, all, both) = ([MinF32, SumF32], [MinF32, SumF32, MaxI8, MaxU8], [1, 0]);
    vec![
        Family::new("Large reductions", Target::of_limit(0.85), cases(&floats, &large, &both)),
        Family::new("Cached reductions", Target::ratio(2.0), cases(&all, &cached, &both)),
        Family::new("Short rows", Target::ratio(3.0), cases(&floats, &short, &both)),
        Family::new("Arg, along rows", Target::ratio(1.4), cases(&[ArgMaxF32], &arg, &[1])),
        Family::new("Arg, along axis 0", Target::ratio(3.0), cases(&[ArgMaxF32], &arg, &[0])),
    ]
}

fn cases(kinds: &[Kind], shapes: &[[usize; 2]], axes: &[usize]) -> Vec<Case> {
    let mut cases = Vec::new();
    for kind in kinds {
        for &axis in axes {
            cases.extend(shapes.iter().map(|&shape| kind.matrix(shape, axis)));
        }
    }
    cases
}
