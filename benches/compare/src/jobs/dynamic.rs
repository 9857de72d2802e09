//! Small jobs at a dynamic rank. Their limit is the same job at a fixed rank.
//!
//! Neither form knows the shape in advance.

use std::hint::black_box;

use peers::{Contender, Layout, time};
use stridekit::reduce::Max;
use stridekit::{DynView, Error, Rank, View, ViewOf};

use crate::case::Case;
use crate::data::{Buffer, Sample};
use crate::race::Race;

/// A copy, a map and a reduction of a row-major source, permuted by `axes`. With `chained`, making
/// the view and permuting it are timed too.
pub fn cases<const N: usize>(shape: [usize; N], axes: [usize; N], chained: bool) -> [Case; 3] {
    [
        case::<Copying, N>(shape, axes, chained),
        case::<Halving, N>(shape, axes, chained),
        case::<Maxima, N>(shape, axes, chained),
    ]
}

/// Work on a view of either kind of rank.
trait Job {
    const NAME: &str;

    fn run<R: Rank>(src: &ViewOf<f32, R>, dst: &mut [f32]) -> Result<(), Error>;

    /// The results that one row along the last axis gives.
    fn oracle(row: &[f32]) -> Vec<f32>;
}

struct Copying;

impl Job for Copying {
    const NAME: &str = "copy";

    fn run<R: Rank>(src: &ViewOf<f32, R>, dst: &mut [f32]) -> Result<(), Error> {
        src.copy_into(dst)
    }

    fn oracle(row: &[f32]) -> Vec<f32> {
        row.to_vec()
    }
}

struct Halving;

impl Job for Halving {
    const NAME: &str = "map";

    fn run<R: Rank>(src: &ViewOf<f32, R>, dst: &mut [f32]) -> Result<(), Error> {
        src.map_into(dst, |x| x * 0.5)
    }

    fn oracle(row: &[f32]) -> Vec<f32> {
        row.iter().map(|x| x * 0.5).collect()
    }
}

struct Maxima;

impl Job for Maxima {
    const NAME: &str = "max";

    fn run<R: Rank>(src: &ViewOf<f32, R>, dst: &mut [f32]) -> Result<(), Error> {
        src.reduce_into(dst, Max, &[src.rank() - 1])
    }

    fn oracle(row: &[f32]) -> Vec<f32> {
        vec![row.iter().copied().fold(f32::MIN, f32::max)]
    }
}

fn case<J: Job, const N: usize>(shape: [usize; N], axes: [usize; N], chained: bool) -> Case {
    let before = if chained { "new, permute, " } else { "" };
    Case::new(format!("f32 dynamic {before}{} rank {N}", J::NAME), move |options| {
        let layout = Layout::dense(&shape).permute(&axes);
        let data = &Buffer::random(layout.buffer_len, 0, <f32 as Sample>::from_bits)[..];
        let permuted: Vec<f32> = layout.positions().map(|at| data[at]).collect();
        let dynamic = |dst: &mut [f32]| {
            let src = DynView::new(black_box(data), black_box(&shape[..]))?;
            J::run(&src.permute(black_box(&axes[..]))?, dst)
        };
        let fixed = |dst: &mut [f32]| {
            let src = View::new(black_box(data), *black_box(&shape))?;
            J::run(&src.permute(*black_box(&axes))?, dst)
        };
        let view = &View::new(data, shape).unwrap().permute(axes).unwrap();
        let dyn_view = &view.into_dyn();
        let (ours, limit) = if chained {
            (contender("stridekit", dynamic), contender("fixed rank", fixed))
        } else {
            (
                contender("stridekit", |dst| J::run(black_box(dyn_view), dst)),
                contender("fixed rank", |dst| J::run(black_box(view), dst)),
            )
        };
        let race = Race {
            ours,
            limits: vec![limit],
            expected: permuted.chunks(layout.shape[N - 1]).flat_map(J::oracle).collect(),
            dst_shift: 0,
        };
        race.run(Vec::new, options)
    })
}

fn contender<'a>(
    name: &'static str,
    call: impl Fn(&mut [f32]) -> Result<(), Error> + 'a,
) -> Contender<'a, f32> {
    Contender::new(name, move |dst, calls| time(calls, || call(black_box(dst)).unwrap()))
}
