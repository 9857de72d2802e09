//! The results as text, as Markdown and as a chart, and the wording that they share.

pub mod chart;
pub mod markdown;
pub mod text;

use stridekit::simd::Isa;

use crate::case::Outcome;
use crate::family::{Family, Standing, Target, Verdict};
use crate::options::{Group, Options};

/// The CPU, the instruction set and the peers.
pub fn setting(options: &Options) -> String {
    let peers = if options.no_peers { "none".to_owned() } else { peers::names().join(", ") };
    let threaded = options.groups.contains(&Group::Extension);
    let exception = if threaded { " unless a case says otherwise" } else { "" };
    format!("{}{exception}. Peers: {peers}.", machine())
}

/// Such as `12 cases`.
pub fn case_count(standings: &[Standing<'_>]) -> String {
    match standings.iter().map(|standing| standing.outcomes.len()).sum() {
        1usize => "1 case".to_owned(),
        count => format!("{count} cases"),
    }
}

/// A family's name, and its rival if that is not the fastest peer.
fn label(family: &Family) -> String {
    match family.target.rival() {
        "" => family.name.clone(),
        rival => format!("{} (against {rival})", family.name),
    }
}

fn machine() -> String {
    format!("{}, {}, one thread", cpu_name(), Isa::active())
}

fn cpu_name() -> String {
    let info = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let field = |name: &str| {
        let mut fields = info.lines().filter_map(|line| line.split_once(':'));
        fields.find(|(key, _)| key.trim() == name).map(|(_, value)| value.trim())
    };
    // A virtual machine often gives only the brand, so the numbers are what names the core.
    match (field("model name"), field("cpu family"), field("model")) {
        (Some(name), Some(family), Some(model)) => {
            format!("{name} (family {family}, model {model})")
        }
        (Some(name), ..) => name.to_owned(),
        _ => format!("An {} CPU", std::env::consts::ARCH),
    }
}

fn duration(seconds: f64) -> String {
    let (value, unit) = match seconds {
        ..1e-6 => (seconds * 1e9, "ns"),
        ..1e-3 => (seconds * 1e6, "µs"),
        _ => (seconds * 1e3, "ms"),
    };
    let decimals = if value < 10.0 { 2 } else { 1 };
    format!("{value:.decimals$} {unit}")
}

fn ratio(ratio: Option<f64>) -> String {
    ratio.map_or("-".to_owned(), |ratio| format!("{ratio:.2}x"))
}

/// Our time, the fastest peer, its time, our ratio to it, and our fraction of the limit.
fn case_cells(outcome: &Outcome) -> [String; 5] {
    let peer = outcome.fastest("");
    [
        duration(outcome.times.ours),
        peer.map_or("-", |peer| peer.name).to_owned(),
        peer.map_or("-".to_owned(), |peer| duration(peer.seconds)),
        ratio(outcome.ratio()),
        format!("{:.2} of {}", outcome.of_limit(), outcome.times.limit.name),
    ]
}

/// What a case is judged by, where its row does not show that.
fn remark(outcome: &Outcome, target: Target) -> Option<String> {
    if let Target::Overhead(_) = target {
        return Some(format!("{:+.1} ns", outcome.overhead()));
    }
    let memcpy = outcome.memcpy_gain().map(|gain| format!(", memcpy {gain:.2}x"));
    Some(format!("{:.2}x one thread{}", outcome.gain()?, memcpy.unwrap_or_default()))
}

/// The mean ratio, the worst ratio, the mean fraction of the limit, the target and the verdict.
fn family_cells(standing: &Standing<'_>) -> [String; 5] {
    let mut verdict = match standing.verdict() {
        Verdict::Met => "met".to_owned(),
        Verdict::Missed(reasons) => format!("MISSED: {}", reasons.join(", ")),
        Verdict::Open => "-".to_owned(),
    };
    if !standing.is_whole() {
        verdict +=
            &format!(" ({} of {} cases)", standing.outcomes.len(), standing.family.cases.len());
    }
    [
        ratio(standing.ratio()),
        ratio(standing.ranked().first().map(|worst| worst.1)),
        format!("{:.2}", standing.of_limit()),
        target(standing.family.target),
        verdict,
    ]
}

fn target(target: Target) -> String {
    match target {
        Target::Speed { ratio, of_limit } => {
            let parts = [of_limit.map(|f| format!("{f} of limit")), ratio.map(|r| format!("{r}x"))];
            parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
        }
        Target::Ndarray { ratio, .. } => format!("{ratio}x ndarray"),
        Target::Single(ratio) | Target::Mean(ratio) => format!("{ratio}x"),
        Target::MeanAndFloor(ratio, floor) => format!("{ratio}x, none under {floor}x"),
        Target::Growth(most) => format!("growth within {most}x"),
        Target::EachOfLimit(least) => format!("each {least} of limit"),
        Target::EachWithin(most) => format!("each within {most}x"),
        Target::Near { factor, nanoseconds: 0.0 } => format!("{factor}x limit"),
        Target::Near { factor, nanoseconds } => format!("{factor}x limit + {nanoseconds} ns"),
        Target::Overhead(most) => format!("within {most} ns"),
        Target::Threads { gain, of_memcpy } => format!("{gain}x or {of_memcpy} memcpy's"),
        Target::Survey => "-".to_owned(),
    }
}
