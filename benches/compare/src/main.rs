//! Times stridekit against other crates and against the speed of memory. See `--help`.

mod case;
mod data;
mod family;
mod groups;
mod jobs;
mod options;
mod race;
mod report;

use std::error::Error;
use std::process::ExitCode;

use family::{Family, Standing, Verdict};
use options::{Group, Options, USAGE};
use report::{chart, markdown, text};
use stridekit::simd::Isa;

fn main() -> ExitCode {
    let options = match Options::parse(std::env::args().skip(1)) {
        Ok(Some(options)) => options,
        Ok(None) => {
            println!("{USAGE}");
            return ExitCode::SUCCESS;
        }
        Err(error) => {
            eprintln!("error: {error}; try --help");
            return ExitCode::from(2);
        }
    };
    run(&options).unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::FAILURE
    })
}

fn run(options: &Options) -> Result<ExitCode, Box<dyn Error>> {
    if options.baseline {
        peers::keep_to_baseline();
        if !Isa::Sse2.force() {
            return Err("--baseline needs an x86 CPU".into());
        }
    }
    if options.avx2 && !Isa::Avx2.force() {
        return Err("--avx2 needs a CPU that has it".into());
    }
    let of = |&group| groups::families(group, options.seed).into_iter().map(move |f| (group, f));
    let mut families: Vec<(Group, Family)> = options.groups.iter().flat_map(of).collect();
    families.retain(|(_, family)| options.selects_family(&family.name));
    if families.is_empty() {
        return Err("no family in these groups matches --family".into());
    }
    let mut all_cases = families.iter().flat_map(|(_, family)| &family.cases);
    if !all_cases.any(|case| options.selects(&case.name)) {
        return Err("no case in these groups matches --only".into());
    }
    if let Some(python) = &options.pytorch {
        peers::inference::pytorch::start(python)
            .map_err(|error| format!("cannot start PyTorch with {python}: {error}"))?;
    }

    let (mut standings, mut groups) = (Vec::new(), Vec::new());
    println!("{}", report::setting(options));
    for (group, family) in &families {
        let cases: Vec<_> =
            family.cases.iter().filter(|case| options.selects(&case.name)).collect();
        if cases.is_empty() {
            continue;
        }
        text::heading(family, options);
        let mut outcomes = Vec::new();
        for case in cases {
            let outcome = case.run(options)?;
            text::case(&outcome, family, options);
            outcomes.push(outcome);
        }
        standings.push(Standing { family, outcomes });
        groups.push(*group);
    }

    if options.verify {
        println!("\n{}: every result passes", report::case_count(&standings));
        return Ok(ExitCode::SUCCESS);
    }
    text::summary(&standings);

    let setting = report::setting(options);
    if let Some(path) = &options.markdown {
        save(path, &markdown::tables(&standings, &setting))?;
    }
    if let Some(path) = &options.chart {
        save(path, &chart::svg(&groups, &standings))?;
    }
    let missed = standings.iter().any(|standing| matches!(standing.verdict(), Verdict::Missed(_)));
    Ok(if options.check && missed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn save(path: &str, contents: &str) -> Result<(), String> {
    std::fs::write(path, contents).map_err(|error| format!("cannot write {path}: {error}"))
}
