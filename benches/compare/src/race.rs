//! Checks the contenders of one case, then times them in turns.

use std::time::{Duration, Instant};

use peers::Contender;

use crate::data::{Buffer, Random};
use crate::options::Options;

/// A sample repeats its call until it is this long, so that reading the clock does not count.
const SAMPLE: Duration = Duration::from_micros(300);
/// A call shorter than this may fit the caches, so each of its samples starts with an untimed call.
const CACHED: Duration = Duration::from_millis(10);
/// Unless told otherwise, rounds go on for this long. They number at least `MIN_ROUNDS`.
const BUDGET: Duration = Duration::from_millis(400);
const MIN_ROUNDS: usize = 5;
/// After two rounds, a contender that is both this many times slower than the fastest peer and
/// too slow to be `CACHED` sits out the rest.
const HOPELESS: f64 = 3.0;

/// A contender's least time for one call.
#[derive(Clone, Copy)]
pub struct Entry {
    pub name: &'static str,
    pub seconds: f64,
}

pub struct Times {
    pub ours: f64,
    /// The fastest of the limits.
    pub limit: Entry,
    /// Fastest first.
    pub peers: Vec<Entry>,
    /// Further times that a target may refer to by name.
    pub baselines: Vec<Entry>,
}

pub struct WrongResult {
    pub contender: &'static str,
    pub at: usize,
}

/// The contenders of one case. They share one destination, so they meet the same alignment.
pub struct Race<'a, O> {
    pub ours: Contender<'a, O>,
    pub limits: Vec<Contender<'a, O>>,
    pub expected: Vec<O>,
    pub dst_shift: usize,
}

impl<'a, O: Copy + Default + PartialEq> Race<'a, O> {
    pub fn run(
        self,
        peers: impl FnOnce() -> Vec<Contender<'a, O>>,
        options: &Options,
    ) -> Result<Times, WrongResult> {
        self.run_beside(Vec::new(), peers, options)
    }

    /// For results that may be rounded differently: `agree` tells whether one is near enough.
    pub fn run_roughly(
        self,
        agree: fn(&O, &O) -> bool,
        peers: impl FnOnce() -> Vec<Contender<'a, O>>,
        options: &Options,
    ) -> Result<Times, WrongResult> {
        self.check_and_time(agree, Vec::new(), peers, options)
    }

    /// Also times `baselines`, which like the limits are neither checked nor ranked.
    pub fn run_beside(
        self,
        baselines: Vec<Contender<'a, O>>,
        peers: impl FnOnce() -> Vec<Contender<'a, O>>,
        options: &Options,
    ) -> Result<Times, WrongResult> {
        self.check_and_time(O::eq, baselines, peers, options)
    }

    fn check_and_time(
        self,
        agree: fn(&O, &O) -> bool,
        baselines: Vec<Contender<'a, O>>,
        peers: impl FnOnce() -> Vec<Contender<'a, O>>,
        options: &Options,
    ) -> Result<Times, WrongResult> {
        let mut dst = Buffer::random(self.expected.len(), self.dst_shift, |_| O::default());
        let mut all = vec![self.ours];
        if !options.no_peers {
            all.extend(peers());
        }
        for contender in &mut all {
            // This also faults the destination's pages in.
            dst.fill(O::default());
            (contender.run)(&mut dst, 1);
            let mut wrong = (0..dst.len()).filter(|&at| !agree(&dst[at], &self.expected[at]));
            if let Some(at) = wrong.nth(contender.excused) {
                return Err(WrongResult { contender: contender.name, at });
            }
        }

        let peers = 1..all.len();
        all.extend(self.limits);
        let limits = peers.end..all.len();
        all.extend(baselines);
        let mut entries: Vec<Entry> =
            all.iter().map(|c| Entry { name: c.name, seconds: f64::INFINITY }).collect();
        if !options.verify {
            let budget = options.budget.unwrap_or(BUDGET);
            time_in_turns(&mut entries, peers.clone(), budget, &mut |k, calls| {
                (all[k].run)(&mut dst, calls)
            });
        }
        let by_time = |a: &Entry, b: &Entry| a.seconds.total_cmp(&b.seconds);
        entries[peers.clone()].sort_by(by_time);
        entries[limits.clone()].sort_by(by_time);
        Ok(Times {
            ours: entries[0].seconds,
            limit: entries[limits.start],
            peers: entries[peers].to_vec(),
            baselines: entries[limits.end..].to_vec(),
        })
    }
}

/// Lowers each entry to its least time, over rounds in shuffled order. `run(k, calls)` times entry `k`.
fn time_in_turns(
    entries: &mut [Entry],
    peers: std::ops::Range<usize>,
    budget: Duration,
    run: &mut dyn FnMut(usize, u32) -> Duration,
) {
    let start = Instant::now();
    let mut calls = vec![1; entries.len()];
    let mut order: Vec<usize> = (0..entries.len()).collect();
    let mut random = Random(0);
    for round in 0.. {
        if round >= MIN_ROUNDS && start.elapsed() >= budget {
            break;
        }
        if round == 2 {
            let fastest =
                entries[peers.clone()].iter().map(|e| e.seconds).fold(f64::INFINITY, f64::min);
            let cutoff = (HOPELESS * fastest).max(CACHED.as_secs_f64());
            order.retain(|k| !peers.contains(k) || entries[*k].seconds < cutoff);
        }
        random.shuffle(&mut order);
        for &k in &order {
            if entries[k].seconds < CACHED.as_secs_f64() {
                run(k, 1);
            }
            let mut elapsed = run(k, calls[k]);
            while elapsed < SAMPLE {
                calls[k] *= 2;
                elapsed = run(k, calls[k]);
            }
            entries[k].seconds =
                entries[k].seconds.min(elapsed.as_secs_f64() / f64::from(calls[k]));
        }
    }
}
