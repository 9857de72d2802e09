//! Families of cases, their targets, and whether a run meets them.

use crate::case::{Case, Outcome};

/// At this fraction of the memory limit, a family has met its target, unless a case is so far past the
/// limit that it is none.
const NEAR_LIMIT: f64 = 0.9;
const PAST_LIMIT: f64 = 1.05;
/// The least ratio to its fastest peer that a single case may have.
const FLOOR: f64 = 0.95;

/// What a family must reach. Ratios and fractions are geometric means over its cases.
#[derive(Clone, Copy)]
pub enum Target {
    /// This ratio to each case's fastest peer and this fraction of the memory limit, where given,
    /// with no case under the floor.
    Speed { ratio: Option<f64>, of_limit: Option<f64> },
    /// This ratio to each case's fastest peer, which nothing excuses.
    Mean(f64),
    /// The same, with no case under this floor.
    MeanAndFloor(f64, f64),
    /// This ratio to ndarray. With `floor`, no case may be under the floor against any peer.
    Ndarray { ratio: f64, floor: bool },
    /// For a family of one case: this ratio to the fastest peer, with no floor besides.
    Single(f64),
    /// The cases are pairs of a small and a large input, the first pair a plain copy. From small to
    /// large, no time of ours may grow by more than this factor over what memcpy's does.
    Growth(f64),
    /// This fraction of the memory limit, in every case.
    EachOfLimit(f64),
    /// No case may take more than this many times as long as its fastest peer.
    EachWithin(f64),
    /// No case may take more than these nanoseconds longer than its limit.
    Overhead(f64),
    /// No case may take longer than this factor times its limit, and then these nanoseconds.
    Near { factor: f64, nanoseconds: f64 },
    /// In every case, a second thread gives this gain, or this fraction of the gain it gives memcpy.
    Threads { gain: f64, of_memcpy: f64 },
    /// None. The report lists the worst cases.
    Survey,
}

impl Target {
    pub fn ratio(ratio: f64) -> Self {
        Self::Speed { ratio: Some(ratio), of_limit: None }
    }

    pub fn of_limit(of_limit: f64) -> Self {
        Self::Speed { ratio: None, of_limit: Some(of_limit) }
    }

    pub fn both(of_limit: f64, ratio: f64) -> Self {
        Self::Speed { ratio: Some(ratio), of_limit: Some(of_limit) }
    }

    /// How the names of the peers that the ratio is taken against begin.
    pub fn rival(self) -> &'static str {
        if matches!(self, Self::Ndarray { .. }) { "ndarray" } else { "" }
    }

    pub fn least_ratio(self) -> Option<f64> {
        match self {
            Self::Speed { ratio, .. } => ratio,
            Self::Ndarray { ratio, .. } | Self::Single(ratio) => Some(ratio),
            Self::Mean(ratio) | Self::MeanAndFloor(ratio, _) => Some(ratio),
            _ => None,
        }
    }

    pub fn least_of_limit(self) -> Option<f64> {
        if let Self::Speed { of_limit, .. } = self { of_limit } else { None }
    }

    fn floor(self) -> Option<f64> {
        match self {
            Self::Speed { .. } | Self::Ndarray { floor: true, .. } => Some(FLOOR),
            Self::MeanAndFloor(_, floor) => Some(floor),
            _ => None,
        }
    }
}

pub struct Family {
    pub name: String,
    pub target: Target,
    pub cases: Vec<Case>,
}

impl Family {
    pub fn new(name: &str, target: Target, cases: impl IntoIterator<Item = Case>) -> Self {
        Self { name: name.to_owned(), target, cases: cases.into_iter().collect() }
    }
}

pub enum Verdict {
    Met,
    /// With the reasons.
    Missed(Vec<String>),
    /// There is no target, or the run left out what judging it takes.
    Open,
}

/// A family, and the outcomes of those of its cases that ran.
pub struct Standing<'a> {
    pub family: &'a Family,
    pub outcomes: Vec<Outcome>,
}

impl Standing<'_> {
    /// The mean ratio to the peers that the target names, if they ran.
    pub fn ratio(&self) -> Option<f64> {
        let rival = self.family.target.rival();
        let ratios: Option<Vec<f64>> = self.outcomes.iter().map(|o| o.ratio_to(rival)).collect();
        Some(geometric_mean(&ratios?))
    }

    pub fn of_limit(&self) -> f64 {
        geometric_mean(&self.outcomes.iter().map(Outcome::of_limit).collect::<Vec<_>>())
    }

    pub fn is_whole(&self) -> bool {
        self.outcomes.len() == self.family.cases.len()
    }

    /// The cases with their ratios to the fastest peer, worst first.
    pub fn ranked(&self) -> Vec<(&Outcome, f64)> {
        let mut all: Vec<_> = self.outcomes.iter().filter_map(|o| Some((o, o.ratio()?))).collect();
        all.sort_by(|a, b| a.1.total_cmp(&b.1));
        all
    }

    /// For a [`Target::Growth`], each large case with its growth over memcpy's.
    pub fn growths(&self) -> Vec<(&Outcome, f64)> {
        if !matches!(self.family.target, Target::Growth(_)) || !self.is_whole() {
            return Vec::new();
        }
        let pairs = self.outcomes.as_chunks::<2>().0;
        let memcpy = pairs[0][1].times.limit.seconds / pairs[0][0].times.limit.seconds;
        pairs
            .iter()
            .map(|[small, large]| (large, large.times.ours / small.times.ours / memcpy))
            .collect()
    }

    pub fn verdict(&self) -> Verdict {
        let misses = match (self.family.target, self.ratio()) {
            (Target::Growth(most), _) if self.is_whole() => {
                let steep = self.growths().into_iter().filter(|(_, growth)| *growth > most);
                steep.map(|(case, growth)| format!("{} grows {growth:.2}x", case.name)).collect()
            }
            (Target::EachOfLimit(least), _) => self.failing(|case| case.of_limit() >= least),
            (Target::EachWithin(most), Some(_)) => {
                self.failing(|case| case.ratio().is_some_and(|ratio| ratio * most >= 1.0))
            }
            (Target::Near { factor, nanoseconds }, _) => self.failing(|case| {
                case.times.ours <= factor * case.times.limit.seconds + nanoseconds * 1e-9
            }),
            (Target::Overhead(most), _) => self.failing(|case| case.overhead() <= most),
            (Target::Threads { gain, of_memcpy }, _) => self.failing(|case| {
                let least = case.memcpy_gain().map_or(gain, |memcpy| gain.min(of_memcpy * memcpy));
                case.gain().is_some_and(|ours| ours >= least)
            }),
            (Target::Growth(_) | Target::Survey, _) | (_, None) => return Verdict::Open,
            (target, Some(ratio)) => self.speed_misses(target, ratio),
        };
        if misses.is_empty() { Verdict::Met } else { Verdict::Missed(misses) }
    }

    /// The names of the cases that do not pass.
    fn failing(&self, passes: impl Fn(&Outcome) -> bool) -> Vec<String> {
        self.outcomes.iter().filter(|case| !passes(case)).map(|case| case.name.clone()).collect()
    }

    fn speed_misses(&self, target: Target, ratio: f64) -> Vec<String> {
        let mut misses = Vec::new();
        let of_limit = self.of_limit();
        let excused = (NEAR_LIMIT..=1.0).contains(&of_limit)
            && self.outcomes.iter().all(|case| case.of_limit() <= PAST_LIMIT)
            && !matches!(target, Target::Mean(_) | Target::MeanAndFloor(..));
        if !excused {
            if target.least_ratio().is_some_and(|least| ratio < least) {
                misses.push("ratio".to_owned());
            }
            if target.least_of_limit().is_some_and(|least| of_limit < least) {
                misses.push("fraction of the limit".to_owned());
            }
        }
        let floor = target.floor().unwrap_or(0.0);
        let lost = self.ranked().into_iter().filter(|(_, ratio)| *ratio < floor).count();
        if lost > 0 {
            misses.push(format!("{lost} under {floor}x"));
        }
        misses
    }
}

fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}

#[cfg(test)]
mod tests;
