//! Families of cases, their targets, and whether a run meets them.

use crate::case::{Case, Outcome};

/// At this fraction of the memory limit, a family has met its target.
const NEAR_LIMIT: f64 = 0.9;
/// The least ratio to its fastest peer that a single case may have.
const FLOOR: f64 = 0.95;

/// What a family must reach. Ratios and fractions are geometric means over its cases.
#[derive(Clone, Copy)]
pub enum Target {
    /// This ratio to each case's fastest peer and this fraction of the memory limit, where given,
    /// with no case under the floor.
    Speed { ratio: Option<f64>, of_limit: Option<f64> },
    /// This ratio to ndarray. With `floor`, no case may be under the floor against any peer.
    Ndarray { ratio: f64, floor: bool },
    /// For a family of one case: this ratio to the fastest peer, with no floor besides.
    Single(f64),
    /// The cases are pairs of a small and a large input, the first pair a plain copy. From small to
    /// large, no time of ours may grow by more than this factor over what memcpy's does.
    Growth(f64),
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
            Self::Growth(_) | Self::Survey => None,
        }
    }

    pub fn least_of_limit(self) -> Option<f64> {
        if let Self::Speed { of_limit, .. } = self { of_limit } else { None }
    }

    fn has_floor(self) -> bool {
        matches!(self, Self::Speed { .. } | Self::Ndarray { floor: true, .. })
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
            (Target::Growth(_) | Target::Survey, _) | (_, None) => return Verdict::Open,
            (target, Some(ratio)) => self.speed_misses(target, ratio),
        };
        if misses.is_empty() { Verdict::Met } else { Verdict::Missed(misses) }
    }

    fn speed_misses(&self, target: Target, ratio: f64) -> Vec<String> {
        let mut misses = Vec::new();
        let of_limit = self.of_limit();
        if of_limit < NEAR_LIMIT {
            if target.least_ratio().is_some_and(|least| ratio < least) {
                misses.push("ratio".to_owned());
            }
            if target.least_of_limit().is_some_and(|least| of_limit < least) {
                misses.push("fraction of the limit".to_owned());
            }
        }
        let lost = self.ranked().into_iter().filter(|(_, ratio)| *ratio < FLOOR).count();
        if target.has_floor() && lost > 0 {
            misses.push(format!("{lost} under {FLOOR}x"));
        }
        misses
    }
}

fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::race::{Entry, Times};

    /// Whether cases with these ratios to one peer and fractions of the limit meet `target`.
    fn meets(target: Target, peer: &'static str, cases: &[(f64, f64)]) -> bool {
        let outcome = |&(ratio, of_limit)| {
            let limit = Entry { name: "memcpy", seconds: of_limit };
            let peers = vec![Entry { name: peer, seconds: ratio }];
            Outcome { name: String::new(), times: Times { ours: 1.0, limit, peers } }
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
    fn a_target_without_a_floor_allows_a_lost_case() {
        let cases = [(0.5, 0.1), (4.0, 0.1)];
        assert!(meets(Target::Ndarray { ratio: 1.0, floor: false }, "ndarray", &cases));
        assert!(!meets(Target::Ndarray { ratio: 1.0, floor: true }, "ndarray", &cases));
    }

    #[test]
    fn growth_is_relative_to_memcpy() {
        let meets = |large: f64| {
            let outcome = |(ours, memcpy)| {
                let limit = Entry { name: "memcpy", seconds: memcpy };
                Outcome { name: String::new(), times: Times { ours, limit, peers: Vec::new() } }
            };
            let times = [(1.0, 1.0), (20.0, 20.0), (3.0, 1.0), (large, 1.0)];
            let cases = times.map(|_| Case::new(String::new(), |_| unreachable!()));
            let family = &Family::new("", Target::Growth(1.3), cases);
            matches!(
                Standing { family, outcomes: times.map(outcome).into() }.verdict(),
                Verdict::Met
            )
        };
        assert!(meets(3.0 * 20.0 * 1.25));
        assert!(!meets(3.0 * 20.0 * 1.35));
    }
}
