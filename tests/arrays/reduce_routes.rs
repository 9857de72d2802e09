//! Each kind of layout takes the route of reduction that was written for it.
//!
//! Any route gives the same bits, so a wrong choice would otherwise show only in a benchmark.

use crate::layout::Dims;
use crate::nest::{Loop, Output};
use crate::reduce::drive::plan::{Kind, Plan};
use crate::reduce::drive::route::Direction::{Down, Up};
use crate::reduce::drive::route::Route::{self, Across, Along, Brief, Single};
use crate::reduce::drive::route::{Needs, Order};

/// As with AVX2: a sum and a search of `f32`, and a maximum of bytes.
const SUM: Needs =
    Needs { size: 4, lanes: 8, order: Order::Fixed, steps: 256, least_along: 8, brief: true };
const SEARCH: Needs = Needs { order: Order::Search, steps: 1 << 23, least_along: 64, ..SUM };
const MAX: Needs = Needs {
    size: 1,
    lanes: 32,
    order: Order::Free,
    steps: usize::MAX,
    least_along: 32,
    brief: true,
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
    assert!(plan.rebuild(&mut nest, &output, input, Some(axes), kind).unwrap());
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
fn columns_and_split_pixels_are_read_across() {
    for needs in [SUM, SEARCH, MAX] {
        assert_eq!(route(needs, &[300, 500], &[500, 1], &[0]), Across { lanes: 1 });
        assert_eq!(route(needs, &[300, 500], &[1000, 2], &[0]), Across { lanes: 1 });
        assert_eq!(route(needs, &[100_000, 3], &[3, 1], &[1]), Across { lanes: 1 });
    }
}

#[test]
fn a_few_channels_make_wide_rows() {
    assert_eq!(route(SUM, &[100_000, 3], &[3, 1], &[0]), Across { lanes: 8 });
    assert_eq!(route(SEARCH, &[100_000, 3], &[3, 1], &[0]), Across { lanes: 8 });
    assert_eq!(route(MAX, &[100_000, 3], &[3, 1], &[0]), Across { lanes: 32 });
    assert_eq!(route(MAX, &[200, 3], &[3, 1], &[0]), Across { lanes: 16 });
}

#[test]
fn short_rows_pools_and_small_jobs_are_brief() {
    for needs in [SUM, SEARCH, MAX] {
        assert_eq!(route(needs, &[10_000, 40], &[40, 1], &[1]), Brief);
        assert_eq!(route(needs, &[2000, 4, 12], &[48, 12, 1], &[1]), Brief);
        assert_eq!(route(needs, &[4, 64], &[64, 1], &[0]), Brief);
    }
    assert_eq!(route(MAX, &[100, 100, 2, 2], &[400, 2, 200, 1], &[2, 3]), Brief);
    assert_eq!(route(Needs { brief: false, ..SUM }, &[10_000, 40], &[40, 1], &[1]), Along(Up));
}

#[test]
fn a_lone_stepped_run_has_no_vectors() {
    for needs in [SUM, SEARCH, MAX] {
        assert_eq!(route(needs, &[9000], &[2], &[0]), Single);
    }
}
