//! The report on the terminal.

use super::{case_cells, case_count, duration, family_cells, ratio, remark};
use crate::case::Outcome;
use crate::family::{Family, Standing, Target, Verdict};
use crate::options::Options;
use crate::race::Times;

/// How many cases of a survey, or of a target for each, are listed as its worst.
const WORST: usize = 10;

pub fn heading(family: &Family, options: &Options) {
    println!();
    if options.verify {
        println!("{}", family.name);
    } else {
        let titles = ["stridekit", "fastest peer", "its time", "ratio", "memory limit"];
        println!("{}", case_row(&family.name, family, titles.map(String::from)));
    }
}

pub fn case(outcome: &Outcome, family: &Family, options: &Options) {
    if options.verify {
        println!("  {}: checked stridekit and {} peers", outcome.name, outcome.times.peers.len());
        return;
    }
    println!("{}", case_line(outcome, family));
    if options.all {
        let Times { limit, baselines, peers, .. } = &outcome.times;
        for entry in [limit].into_iter().chain(baselines).chain(peers) {
            let ratio = ratio(Some(entry.seconds / outcome.times.ours));
            let cells = ["", entry.name, &duration(entry.seconds), &ratio, ""];
            println!("{}", case_row("", family, cells.map(String::from)).trim_end());
        }
    }
}

pub fn summary(standings: &[Standing<'_>]) {
    for standing in standings {
        let (family, ranked, growths) = (standing.family, standing.ranked(), standing.growths());
        if matches!(family.target, Target::Survey | Target::EachWithin(_)) && !ranked.is_empty() {
            println!("\n{}: the worst cases", family.name);
            for (outcome, _) in ranked.iter().take(WORST) {
                println!("{}", case_line(outcome, family));
            }
        }
        if !growths.is_empty() {
            println!("\n{}: growth of the time per element, over memcpy's", family.name);
            for (outcome, growth) in growths {
                println!("  {:<32} {growth:.2}x", outcome.name);
            }
        }
    }

    println!();
    family_row("Family", ["ratio", "worst", "of limit", "target", ""].map(String::from));
    for standing in standings {
        family_row(&standing.family.name, family_cells(standing));
    }
    println!("\n{}", last_line(standings));
}

fn last_line(standings: &[Standing<'_>]) -> String {
    let (mut met, mut missed) = (0, Vec::new());
    for standing in standings {
        match standing.verdict() {
            Verdict::Met => met += 1,
            Verdict::Missed(_) => missed.push(standing.family.name.as_str()),
            Verdict::Open => {}
        }
    }
    let ratios: Vec<f64> = standings.iter().flat_map(Standing::ranked).map(|case| case.1).collect();

    let mut line = case_count(standings);
    if !ratios.is_empty() {
        let won = ratios.iter().filter(|&&ratio| ratio > 1.0).count();
        let peers = if peers::ALL { "every peer" } else { "the peers built (not all-peers)" };
        line += &format!(", ahead of {peers} in {won}");
    }
    if met + missed.len() > 0 {
        line += &format!("; {met} of {} targets met", met + missed.len());
    }
    if !missed.is_empty() {
        line += &format!("; missed: {}", missed.join("; "));
    }
    line
}

fn case_line(outcome: &Outcome, family: &Family) -> String {
    let line = case_row(&format!("  {}", outcome.name), family, case_cells(outcome));
    let rival = family.target.rival();
    match (outcome.ratio_to(rival), remark(outcome, family.target)) {
        (Some(ratio), _) if !rival.is_empty() => format!("{line}  ({ratio:.2}x {rival})"),
        (_, Some(remark)) => format!("{line}  ({remark})"),
        _ => line,
    }
}

fn case_row(name: &str, family: &Family, cells: [String; 5]) -> String {
    let width = family.cases.iter().map(|case| case.name.len() + 2).fold(40, usize::max);
    let [ours, peer, theirs, ratio, limit] = cells;
    format!("{name:<width$} {ours:>9}  {peer:<20} {theirs:>9} {ratio:>7}  {limit}")
}

fn family_row(name: &str, [ratio, worst, of_limit, target, verdict]: [String; 5]) {
    let row = format!("{name:<24} {ratio:>7} {worst:>7} {of_limit:>9}  {target:<20} {verdict}");
    println!("{}", row.trim_end());
}
