//! The cases and their targets.

mod convert;
mod copy;
mod dlpack;
mod extension;
mod image;
mod inference;
mod label;
mod managed;
mod program;
mod reduce;
mod select;
mod short;
mod stats;
mod sweep;

use peers::Layout;

use crate::data::Shifts;
use crate::family::{Family, Target};
use crate::jobs::{self, reduce::Kind};
use crate::options::Group;

pub fn families(group: Group, seed: u64) -> Vec<Family> {
    match group {
        Group::Copy => copy::families(),
        Group::Map => vec![fused_map()],
        Group::Convert => convert::families(),
        Group::Reduce => reduce::families(),
        Group::Short => short::families(),
        Group::Stats => stats::families(),
        Group::Select => select::families(),
        Group::Image => image::families(),
        Group::Core => core(),
        Group::Ttc => vec![copy::public_suite()],
        Group::Sweep => sweep::families(seed),
        Group::Scale => vec![scale()],
        Group::Extension => extension::families(),
        Group::Dlpack => dlpack::families(),
        Group::Program => program::families(),
        Group::Inference => inference::families(),
        Group::Managed => managed::families(),
    }
}

fn fused_map() -> Family {
    let transposed = Layout::dense(&[2048, 2048]).permute(&[1, 0]);
    let cases = [
        jobs::map::normalise_planes(224, 224),
        jobs::map::normalise_planes(1080, 1920),
        jobs::map::sum("a+b.T 2048x2048", transposed, Shifts::default(), peers::map::add_f32),
    ];
    Family::new("Fused map", Target::Ndarray { ratio: 2.0, floor: true }, cases)
}

fn core() -> Vec<Family> {
    let cases = [
        (copy::transpose::<f32>(256, 256), 1.3),
        (copy::transpose::<f32>(4096, 4096), 1.3),
        (copy::to_planes::<u8>(1080, 1920, 3), 1.3),
        (Kind::MinF32.matrix([1024, 4096], 1), 1.3),
        (Kind::MinF32.matrix([4096, 1024], 1), 1.3),
        (Kind::MinF32.matrix([256, 65536], 1), 1.0),
    ];
    cases.map(|(case, ratio)| Family::new(&case.name.clone(), Target::Single(ratio), [case])).into()
}

fn scale() -> Family {
    /// 64 MiB and 640 MiB of f32.
    const SHAPES: [[usize; 2]; 2] = [[4096, 4096], [10240, 16384]];
    let mut pairs = vec![
        SHAPES.map(|shape| copy::named::<f32>("copy", &shape, &[0, 1])),
        SHAPES.map(|[rows, columns]| copy::transpose::<f32>(rows, columns)),
    ];
    for kind in [Kind::MinF32, Kind::SumF32] {
        pairs.extend([1, 0].map(|axis| SHAPES.map(|shape| kind.matrix(shape, axis))));
    }
    let cases = pairs.into_iter().flatten().map(|case| case.without_peers());
    Family::new("64 MiB to 640 MiB", Target::Growth(1.3), cases)
}
