//! One job on one input, and what came of timing it.

use crate::options::Options;
use crate::race::{Entry, Times, WrongResult};

/// The names of the baselines of a case on two threads: our serial form, and memcpy on both.
pub const ONE_THREAD: &str = "one thread";
pub const SHARED_MEMCPY: &str = "memcpy, 2 threads";

type Run = dyn Fn(&Options) -> Result<Times, WrongResult>;

/// A named job. It allocates nothing until it runs.
pub struct Case {
    pub name: String,
    run: Box<Run>,
}

impl Case {
    pub fn new(
        name: String,
        run: impl Fn(&Options) -> Result<Times, WrongResult> + 'static,
    ) -> Self {
        Self { name, run: Box::new(run) }
    }

    /// The same case, never timed against the peers.
    pub fn without_peers(self) -> Self {
        Self::new(self.name, move |options| {
            let Options { verify, budget, .. } = *options;
            (self.run)(&Options { no_peers: true, verify, budget, ..Options::default() })
        })
    }

    pub fn run(&self, options: &Options) -> Result<Outcome, String> {
        match (self.run)(options) {
            Ok(times) => Ok(Outcome { name: self.name.clone(), times }),
            Err(WrongResult { contender, at }) => {
                Err(format!("{}: {contender} gives a wrong result at element {at}", self.name))
            }
        }
    }
}

pub struct Outcome {
    pub name: String,
    pub times: Times,
}

impl Outcome {
    /// The fastest of the peers whose name starts with `prefix`.
    pub fn fastest(&self, prefix: &str) -> Option<Entry> {
        self.times.peers.iter().copied().find(|peer| peer.name.starts_with(prefix))
    }

    /// Our speed over that of [`fastest`](Self::fastest).
    pub fn ratio_to(&self, prefix: &str) -> Option<f64> {
        Some(self.fastest(prefix)?.seconds / self.times.ours)
    }

    /// Our speed over the fastest peer's.
    pub fn ratio(&self) -> Option<f64> {
        self.ratio_to("")
    }

    /// Our speed over that of memcpy or of a plain read.
    pub fn of_limit(&self) -> f64 {
        self.times.limit.seconds / self.times.ours
    }

    /// The nanoseconds that we take beyond the limit's time.
    pub fn overhead(&self) -> f64 {
        (self.times.ours - self.times.limit.seconds) * 1e9
    }

    /// For a case on two threads, our speed over ours on one.
    pub fn gain(&self) -> Option<f64> {
        Some(self.baseline(ONE_THREAD)? / self.times.ours)
    }

    /// The same for memcpy, where it was timed.
    pub fn memcpy_gain(&self) -> Option<f64> {
        Some(self.times.limit.seconds / self.baseline(SHARED_MEMCPY)?)
    }

    fn baseline(&self, name: &str) -> Option<f64> {
        self.times.baselines.iter().find(|entry| entry.name == name).map(|entry| entry.seconds)
    }
}
