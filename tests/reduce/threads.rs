//! Reductions on any number of threads give the bits of one.

use std::fmt::Debug;

use crate::common::Rng;
use crate::common::geometry::{Geometry, RANK, extend};
use crate::common::reduction::Case;
use rayon::ThreadPoolBuilder;
use stridekit::reduce::{
    Any, ArgMax, ArgMinMax, L2, Last, MinMax, Prod, Reduction, SkipNan, Stats, Std, Sum, Var,
};
use stridekit::{Error, View};

/// Each has over 1 MiB of `u8`, mostly by rows that overlap.
const CASES: &[Case] = &[
    // Outputs are shared out: rows, columns, pixels, a few long rows, and no reduced axis.
    (&[1201, 1000], &[50, 1], &[1]),
    (&[31, 40_001], &[-7, 1], &[0]),
    (&[400_001, 3], &[3, 1], &[1]),
    (&[5, 250_000], &[9, -1], &[1]),
    (&[1_100_000], &[1], &[]),
    (&[3, 30, 13_000], &[3, 1, 40], &[1, 2]),
    // Leaves are: of one run, with a short last one, dense, stepped and far apart.
    (&[1_100_000], &[1], &[0]),
    (&[4096 * 300 + 5], &[-1], &[0]),
    (&[2048 * 600 + 100], &[2], &[0]),
    (&[4099, 300], &[70, 1], &[0]),
    // Of several runs, of interleaved channels, and of runs too short to cut.
    (&[2, 601, 1000], &[5, 103, 1], &[1, 2]),
    (&[7, 37, 4100], &[-11, 1000, 1], &[0, 1, 2]),
    (&[2048 * 200 + 77, 3], &[3, 1], &[0]),
    (&[9, 45_000, 3], &[1000, 3, -1], &[0, 1]),
    (&[1100, 1100], &[1, 0], &[0, 1]),
    (&[40, 1000, 31], &[1001, 33, 1], &[0, 1, 2]),
];

fn check<T: Sync, Op: Reduction<T, Output: Default + Debug + PartialEq>>(
    op: Op,
    value: fn(&mut Rng) -> T,
) {
    let pools =
        [1, 2, 3, 8].map(|threads| ThreadPoolBuilder::new().num_threads(threads).build().unwrap());
    let mut rng = Rng(1);
    for &(shape, strides, axes) in CASES {
        let geometry = Geometry::strided(1, shape, strides);
        let data: Vec<T> = (0..geometry.end()).map(|_| value(&mut rng)).collect();
        let view =
            View::<_, RANK>::strided(&data, extend(shape, 1), extend(strides, 0), geometry.first())
                .unwrap();
        let outputs = view.len() / axes.iter().map(|&axis| shape[axis]).product::<usize>();
        let mut expected = vec![Op::Output::default(); outputs];
        let outcome = view.reduce_into(&mut expected, op, axes);
        assert!(matches!(outcome, Ok(()) | Err(Error::AllNan { .. })), "{outcome:?}");
        for pool in &pools {
            let mut actual = vec![Op::Output::default(); outputs];
            assert_eq!(pool.install(|| view.par_reduce_into(&mut actual, op, axes)), outcome);
            let threads = pool.current_num_threads();
            assert!(actual == expected, "{threads} threads changed {geometry:?} along {axes:?}");
        }
        assert_eq!(pools[2].install(|| view.par_reduce(op)), view.reduce(op), "{geometry:?}");
    }
}

/// Over many binades, so that any change of order shows.
fn float(rng: &mut Rng) -> f32 {
    f32::from_bits(rng.bits() as u32 & 0x87FF_FFFF | 0x3800_0000)
}

#[test]
#[cfg_attr(miri, ignore = "too large")]
fn float_sums_keep_their_bits() {
    check(Sum, float);
}

#[test]
#[cfg_attr(miri, ignore = "too large")]
fn reductions_of_several_passes_keep_their_bits() {
    check(Var { ddof: 0 }, float);
    check(L2, |rng| float(rng) * 1e25);
    check(Stats, float);
}

#[test]
#[cfg_attr(miri, ignore = "too large")]
fn outputs_that_are_redone_keep_their_bits() {
    let huge = |rng: &mut Rng| [f32::MAX, f32::MIN].get(rng.below(2000)).copied().unwrap_or(1e31);
    check(Sum, huge);
    check(Std { ddof: 0 }, |rng| float(rng) * 1e-22);
    check(Prod, |rng| [1e30, 1e-30].get(rng.below(200_000)).copied().unwrap_or(1.000_001f32));
}

#[test]
#[cfg_attr(miri, ignore = "too large")]
fn integer_results_are_the_same() {
    check(Sum, |rng| rng.bits() as u8);
    check(Stats, |rng| rng.bits() as u16);
    check(Any, |rng| rng.below(300_000) == 0);
    check(ArgMinMax, |rng| rng.bits() as u8);
    check(MinMax, |rng| 100 + rng.bits().leading_zeros() as u8 - rng.bits().leading_zeros() as u8);
}

#[test]
#[cfg_attr(miri, ignore = "too large")]
fn ties_and_nans_give_the_same_positions() {
    let tied = |rng: &mut Rng| [f32::NAN, 2.0, 2.0].get(rng.below(200_000)).copied().unwrap_or(1.0);
    check(ArgMax, tied);
    check(Last(SkipNan(ArgMax)).index_as::<u32>(), tied);
}

#[test]
#[cfg_attr(miri, ignore = "too large")]
fn bad_input_is_refused_with_nothing_written() {
    let data = vec![1f32; 1 << 20];
    let (view, mut out) = (View::new(&data, [1024, 1024]).unwrap(), vec![7f32; 1023]);
    assert!(matches!(view.par_reduce_into(&mut out, Sum, &[1]), Err(Error::LengthMismatch { .. })));
    assert!(out.iter().all(|&x| x == 7.0));
}
