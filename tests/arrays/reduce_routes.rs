//! Each kind of layout takes the route of reduction that was written for it.
//!
//! Any route gives the same bits, so a wrong choice would otherwise show only in a benchmark.

use crate::layout::Dims;
use crate::nest::{Loop, Output};
use crate::reduce::drive::access::Access::{
    self, Adjacent, Gathered, HalfAdjacent, HalfSplit, Pairs, Split, Transposed,
};
use crate::reduce::drive::access::Accesses;
use crate::reduce::drive::access::Source::{self, Covered, InPlace, Staged};
use crate::reduce::drive::plan::{Kind, Plan};
use crate::reduce::drive::route::Direction::{Down, Up};
use crate::reduce::drive::route::Route::{self, Across, Along, Brief, Compacted, Single};
use crate::reduce::drive::route::{Needs, Order};

/// As with AVX2: a sum and a search of `f32`, and a maximum of bytes.
const FLOATS: Accesses =
    Accesses { fewest_lanes: 8, in_flight: 4, splits: true, transposes: true, finishes: true };
const SUM: Needs = Needs {
    size: 4,
    lanes: 8,
    order: Order::Fixed,
    steps: 256,
    least_along: 8,
    centred: false,
    brief: Some(FLOATS),
    across: true,
};
const SEARCH: Needs = Needs { order: Order::Search, steps: 1 << 23, least_along: 64, ..SUM };
const MAX: Needs = Needs {
    size: 1,
    lanes: 32,
    order: Order::Free,
    steps: usize::MAX,
    least_along: 32,
    brief: Some(Accesses { fewest_lanes: 16, transposes: false, ..FLOATS }),
    ..SUM
};

/// The strides count elements, and the destination is dense.
fn route(needs: Needs, shape: &[usize], strides: &[isize], axes: &[usize]) -> Route {
    let strides: Vec<_> = strides.iter().map(|stride| stride * needs.size.cast_signed()).collect();
    let kept = (0..shape.len()).filter(|axis| !axes.contains(axis));
    let output = Output::Flat { len: kept.map(|axis| shape[axis]).product(), size: needs.size };
    let kind = if needs.searches() { Kind::Position } else { Kind::Total };
    let mut nest = vec![Loop::ONCE; shape.len()];
    let mut plan = Plan::single([std::ptr::null_mut(); 2], needs.size);
    let input = Dims { shape, strides: &strides };
    assert_ne!(plan.rebuild(&mut nest, &output, input, Some(axes), kind).unwrap(), 0);
    needs.route(&mut plan)
}

#[test]
fn long_dense_runs_are_read_along() {
    for needs in [SUM, SEARCH, MAX] {
        assert_eq!(route(needs, &[100_000], &[1], &[0]), Along(Up));
        assert_eq!(route(needs, &[300, 500], &[512, 1], &[1]), Along(Up));
        assert_eq!(route(needs, &[500, 300], &[1, 512], &[0]), Along(Up));
        assert_eq!(route(needs, &[300, 500], &[512, 1], &[0, 1]), Along(Up));
    }
}

#[test]
fn only_a_search_reads_a_flipped_run_downward() {
    assert_eq!(route(SEARCH, &[5000], &[-1], &[0]), Along(Down));
    assert_eq!(route(SUM, &[5000], &[-1], &[0]), Along(Up));
    assert_eq!(route(MAX, &[5000], &[-1], &[0]), Along(Up));
}

#[test]
fn columns_are_read_across() {
    for needs in [SUM, SEARCH, MAX] {
        assert_eq!(route(needs, &[300, 500], &[500, 1], &[0]), Across { lanes: 1 });
        assert_eq!(route(needs, &[300, 500], &[1000, 2], &[0]), Across { lanes: 1 });
    }
}

#[test]
fn a_few_channels_make_wide_rows() {
    assert_eq!(route(SUM, &[100_000, 3], &[3, 1], &[0]), Across { lanes: 8 });
    assert_eq!(route(SEARCH, &[100_000, 3], &[3, 1], &[0]), Across { lanes: 8 });
    assert_eq!(route(MAX, &[100_000, 3], &[3, 1], &[0]), Across { lanes: 32 });
    assert_eq!(route(MAX, &[200, 3], &[3, 1], &[0]), Across { lanes: 16 });
}

fn brief(needs: Needs, shape: &[usize], strides: &[isize], axes: &[usize]) -> (Access, Source) {
    match route(needs, shape, strides, axes) {
        Brief(reading) => (reading.access, reading.source),
        other => panic!("{shape:?} takes {other:?}"),
    }
}

#[test]
fn short_rows_are_split_in_registers_or_by_the_copy_engine() {
    for needs in [SUM, SEARCH, MAX] {
        for len in 2..=4 {
            assert_eq!(
                brief(needs, &[10_000, len], &[len as isize, 1], &[1]),
                (Split(len), InPlace)
            );
        }
        assert_eq!(brief(needs, &[10_000, 3], &[4, 1], &[1]), (Adjacent, Staged));
        assert!(matches!(brief(needs, &[10_000, 40], &[40, 1], &[1]), (Gathered { .. }, InPlace)));
    }
    assert_eq!(brief(SUM, &[10_000, 9], &[9, 1], &[1]), (Transposed, InPlace));
    assert_eq!(brief(MAX, &[10_000, 7], &[7, 1], &[1]), (Adjacent, Staged));
    assert_eq!(route(Needs { brief: None, ..SUM }, &[10_000, 40], &[40, 1], &[1]), Along(Up));
    assert_eq!(
        route(Needs { brief: None, ..SUM }, &[10_000, 3], &[3, 1], &[1]),
        Across { lanes: 1 }
    );
}

#[test]
fn pools_and_short_middle_axes_fill_whole_vectors() {
    let pool = |needs, side: usize, columns: usize, channels: usize| {
        let (pixel, pitch) = (channels as isize, 10_000);
        brief(
            needs,
            &[50, columns, channels, side, side],
            &[2 * pitch, 2 * pixel, 1, pitch, pixel],
            &[3, 4],
        )
    };
    for needs in [SUM, SEARCH, MAX] {
        assert_eq!(pool(needs, 2, 100, 1), (Split(2), InPlace));
        assert_eq!(pool(needs, 3, 100, 1), (Split(2), InPlace));
        assert_eq!(pool(needs, 2, 100, 3), (Pairs, Covered { unit: 3 }));
        assert_eq!(pool(needs, 2, 20, 64), (Pairs, InPlace));
        assert_eq!(pool(needs, 3, 20, 64), (Adjacent, InPlace));
        assert_eq!(brief(needs, &[2000, 5, 7], &[35, 7, 1], &[1]), (Adjacent, Covered { unit: 7 }));
        assert_eq!(brief(needs, &[4, 64], &[64, 1], &[0]), (Adjacent, InPlace));
    }
    assert_eq!(pool(MAX, 2, 28, 1), (HalfSplit, InPlace));
    assert_eq!(pool(MAX, 3, 28, 20), (HalfAdjacent, InPlace));
}

#[test]
fn small_gaps_are_closed_but_large_ones_have_no_vectors() {
    for needs in [SUM, SEARCH, MAX] {
        assert_eq!(
            route(needs, &[9000], &[2], &[0]),
            Compacted { lanes: needs.lanes, channels: 1 }
        );
        assert_eq!(
            route(needs, &[9000, 3], &[4, 1], &[0]),
            Compacted { lanes: needs.lanes, channels: 3 }
        );
        assert_eq!(route(needs, &[9000], &[7], &[0]), Single);
    }
}
