//! The families of DLPack exports.

use peers::dlpack::Path::{self, *};

use crate::case::Case;
use crate::family::{Family, Target};
use crate::jobs::dlpack::{Checks, case};

const RANKS: [usize; 7] = [1, 2, 3, 4, 5, 16, 64];
const PATHS: [Path; 4] = [CopiedArray, BorrowedArray, CopiedSlice, BorrowedSlice];

pub fn families() -> Vec<Family> {
    vec![
        Family::new("DLPack, unchecked", Target::EachWithin(1.1), cases(Checks::Nothing, &PATHS)),
        Family::new(
            "DLPack, u32 to i64",
            Target::Survey,
            cases(Checks::Nothing, &[NarrowArray, NarrowSlice]),
        ),
        Family::new("DLPack, from_parts", Target::Survey, cases(Checks::Metadata, &PATHS)),
        Family::new("DLPack, export", Target::Survey, cases(Checks::Bounds, &PATHS)),
        Family::new("DLPack, export_view", Target::Survey, cases(Checks::View, &[CopiedArray])),
    ]
}

fn cases(checks: Checks, paths: &[Path]) -> Vec<Case> {
    paths.iter().flat_map(|&path| RANKS.map(|rank| case(checks, path, rank))).collect()
}
