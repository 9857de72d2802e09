//! The verdicts on made-up times.

use super::*;
use crate::case::{ONE_THREAD, SHARED_MEMCPY};
use crate::race::{Entry, Times};

/// With no peers and no baselines.
fn times(ours: f64, limit: f64) -> Times {
    let limit = Entry { name: "memcpy", seconds: limit };
    Times { ours, limit, peers: Vec::new(), baselines: Vec::new() }
}

/// The reasons for which cases named `0`, `1` and so on miss `target`.
fn misses(target: Target, cases: impl IntoIterator<Item = Times>) -> Vec<String> {
    let outcome = |(k, times): (usize, _)| Outcome { name: k.to_string(), times };
    let outcomes = cases.into_iter().enumerate().map(outcome).collect();
    match (Standing { family: &Family::new("", target, []), outcomes }).verdict() {
        Verdict::Met => Vec::new(),
        Verdict::Missed(reasons) => reasons,
        Verdict::Open => panic!("no verdict"),
    }
}

/// Whether cases with these ratios to one peer and fractions of the limit meet `target`.
fn meets(target: Target, peer: &'static str, cases: &[(f64, f64)]) -> bool {
    let outcome = |&(ratio, of_limit)| {
        let peers = vec![Entry { name: peer, seconds: ratio }];
        Outcome { name: String::new(), times: Times { peers, ..times(1.0, of_limit) } }
    };
    let family = &Family::new("", target, []);
    let standing = Standing { family, outcomes: cases.iter().map(outcome).collect() };
    matches!(standing.verdict(), Verdict::Met)
}

#[test]
fn the_mean_is_geometric() {
    assert!(meets(Target::ratio(1.9), "loop", &[(1.0, 0.1), (4.0, 0.1)]));
    assert!(!meets(Target::ratio(2.1), "loop", &[(1.0, 0.1), (4.0, 0.1)]));
}

#[test]
fn one_slow_case_misses_a_target_for_each() {
    assert!(meets(Target::EachWithin(1.1), "dlpark", &[(0.91, 0.1), (2.0, 0.1)]));
    assert!(!meets(Target::EachWithin(1.1), "dlpark", &[(0.90, 0.95), (2.0, 0.95)]));
}

#[test]
fn both_parts_of_a_target_count() {
    assert!(meets(Target::both(0.7, 2.5), "loop", &[(2.6, 0.8)]));
    assert!(!meets(Target::both(0.7, 2.5), "loop", &[(2.6, 0.6)]));
    assert!(!meets(Target::both(0.7, 2.5), "loop", &[(2.4, 0.8)]));
}

#[test]
fn the_memory_limit_excuses_the_ratio_but_not_a_lost_case() {
    assert!(meets(Target::ratio(2.0), "loop", &[(1.0, 0.91)]));
    assert!(!meets(Target::ratio(2.0), "loop", &[(0.9, 0.91), (9.0, 0.91)]));
}

#[test]
fn a_limit_that_is_exceeded_excuses_nothing() {
    assert!(!meets(Target::ratio(2.0), "loop", &[(1.0, 1.02)]));
    assert!(!meets(Target::ratio(2.0), "loop", &[(1.0, 0.12), (1.0, 7.75)]));
    assert!(!meets(Target::Mean(1.2), "loop", &[(1.0, 0.95)]));
}

#[test]
fn a_target_without_a_floor_allows_a_lost_case() {
    let cases = [(0.5, 0.1), (4.0, 0.1)];
    assert!(meets(Target::Ndarray { ratio: 1.0, floor: false }, "ndarray", &cases));
    assert!(!meets(Target::Ndarray { ratio: 1.0, floor: true }, "ndarray", &cases));
}

#[test]
fn growth_is_relative_to_memcpy() {
    let meets = |large: f64| {
        let outcome = |(ours, memcpy)| Outcome { name: String::new(), times: times(ours, memcpy) };
        let times = [(1.0, 1.0), (20.0, 20.0), (3.0, 1.0), (large, 1.0)];
        let cases = times.map(|_| Case::new(String::new(), |_| unreachable!()));
        let family = &Family::new("", Target::Growth(1.3), cases);
        matches!(Standing { family, outcomes: times.map(outcome).into() }.verdict(), Verdict::Met)
    };
    assert!(meets(3.0 * 20.0 * 1.25));
    assert!(!meets(3.0 * 20.0 * 1.35));
}

#[test]
fn a_fast_case_does_not_make_up_for_one_far_from_the_limit() {
    let cases = [1.5, 0.69, 0.71].map(|limit| times(1.0, limit));
    assert_eq!(misses(Target::EachOfLimit(0.7), cases), ["1"]);
}

#[test]
fn overhead_is_a_difference_and_not_a_ratio() {
    let cases = [(69e-9, 10e-9), (1061e-9, 1000e-9), (10e-9, 90e-9)];
    assert_eq!(misses(Target::Overhead(60.0), cases.map(|(a, b)| times(a, b))), ["1"]);
}

#[test]
fn nearness_allows_a_factor_and_then_a_fixed_time() {
    let cases = [(31e-9, 10e-9), (33e-9, 10e-9), (1219e-9, 1000e-9), (1221e-9, 1000e-9)];
    let target = Target::Near { factor: 1.2, nanoseconds: 20.0 };
    assert_eq!(misses(target, cases.map(|(a, b)| times(a, b))), ["1", "3"]);
}

#[test]
fn a_second_thread_need_not_gain_more_than_memory_allows() {
    let case = |(gain, memcpy_gain): (f64, f64)| {
        let baselines = vec![
            Entry { name: ONE_THREAD, seconds: 3.0 * gain },
            Entry { name: SHARED_MEMCPY, seconds: 2.0 / memcpy_gain },
        ];
        Times { baselines, ..times(3.0, 2.0) }
    };
    let cases = [(1.61, 2.0), (1.59, 2.0), (1.1, 1.2), (1.05, 1.2)].map(case);
    assert_eq!(misses(Target::Threads { gain: 1.6, of_memcpy: 0.9 }, cases), ["1", "3"]);
}
