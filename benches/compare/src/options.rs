//! The command line.

use std::time::Duration;

pub const USAGE: &str = "\
Times stridekit against other crates and against the speed of memory.

Usage: cargo run --release --manifest-path benches/compare/Cargo.toml [--features all-peers] \\
           -- [OPTION]... [GROUP]...

Groups (the default is the first three):
  copy, map, reduce   the families of cases, each with its target
  convert             conversions across layouts, channels, small matrices, iterators
  short               reductions over short axes: rows of 2 to 9, pooling, awkward destinations
  stats               means, deviations, extremes and squares of images; any and all
  select              take, top-k and running sums
  image               frames to tensors, resizing, and YUV to RGB
  core                six central cases, each with a target of its own
  ttc                 the 57 transpositions of the TTC and HPTT papers, 200 MiB each
  sweep               random shapes, layouts, widths and alignments; lists the worst cases
  scale               how the time per element changes from 64 MiB to 640 MiB
  extension           dynamic ranks, owned tensors, two threads, f16 and casts
  dlpack              building and dropping a managed tensor, in exactly one allocation
  program             cached expressions, against candela and ndarray
  inference           softmax, normalisation, activations and short chains, as programs
  managed             allocating, borrowing and moving managed arrays, against a Vec

Options:
  --check             exit with 1 if a target is missed
  --verify            check every contender's results, and time nothing
  --only TEXT         run only the cases whose name holds TEXT; may be repeated
  --family TEXT       run only the families whose name holds TEXT; may be repeated
  --pytorch PYTHON    race PyTorch too in inference, with this interpreter
  --all               print every contender's time
  --no-peers          time only stridekit and the memory limit
  --baseline          keep stridekit and the plain loops to SSE2, on x86
  --avx2              keep stridekit to AVX2, on a CPU with AVX-512
  --budget MS         time each case for this long, not for 400 ms
  --seed NUMBER       choose other cases for sweep
  --markdown FILE     save the tables of families and cases
  --chart FILE        save an SVG chart of the families' ratios";

/// Families that are asked for together.
#[derive(Clone, Copy, PartialEq)]
pub enum Group {
    Copy,
    Map,
    Convert,
    Reduce,
    Short,
    Stats,
    Select,
    Image,
    Core,
    Ttc,
    Sweep,
    Scale,
    Extension,
    Dlpack,
    Program,
    Inference,
    Managed,
}

impl Group {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "copy" => Self::Copy,
            "map" => Self::Map,
            "convert" => Self::Convert,
            "reduce" => Self::Reduce,
            "short" => Self::Short,
            "stats" => Self::Stats,
            "select" => Self::Select,
            "image" => Self::Image,
            "core" => Self::Core,
            "ttc" => Self::Ttc,
            "sweep" => Self::Sweep,
            "scale" => Self::Scale,
            "extension" => Self::Extension,
            "dlpack" => Self::Dlpack,
            "program" => Self::Program,
            "inference" => Self::Inference,
            "managed" => Self::Managed,
            _ => return None,
        })
    }
}

#[derive(Default)]
pub struct Options {
    pub groups: Vec<Group>,
    pub check: bool,
    pub verify: bool,
    pub only: Vec<String>,
    pub families: Vec<String>,
    pub pytorch: Option<String>,
    pub all: bool,
    pub no_peers: bool,
    pub baseline: bool,
    pub avx2: bool,
    pub budget: Option<Duration>,
    pub seed: u64,
    pub markdown: Option<String>,
    pub chart: Option<String>,
}

impl Options {
    /// `None` asks for help.
    pub fn parse(mut args: impl Iterator<Item = String>) -> Result<Option<Self>, String> {
        let mut options = Self::default();
        while let Some(arg) = args.next() {
            let mut value = || args.next().ok_or(format!("{arg} needs a value"));
            match arg.as_str() {
                "-h" | "--help" => return Ok(None),
                "--check" => options.check = true,
                "--verify" => options.verify = true,
                "--only" => options.only.push(value()?),
                "--family" => options.families.push(value()?),
                "--pytorch" => options.pytorch = Some(value()?),
                "--all" => options.all = true,
                "--no-peers" => options.no_peers = true,
                "--baseline" => options.baseline = true,
                "--avx2" => options.avx2 = true,
                "--budget" => {
                    let millis = value()?.parse().map_err(|e| format!("--budget: {e}"))?;
                    options.budget = Some(Duration::from_millis(millis));
                }
                "--seed" => options.seed = value()?.parse().map_err(|e| format!("--seed: {e}"))?,
                "--markdown" => options.markdown = Some(value()?),
                "--chart" => options.chart = Some(value()?),
                name => {
                    let group =
                        Group::named(name).ok_or(format!("unknown option or group {name}"))?;
                    if !options.groups.contains(&group) {
                        options.groups.push(group);
                    }
                }
            }
        }
        if options.groups.is_empty() {
            options.groups = vec![Group::Copy, Group::Map, Group::Reduce];
        }
        let needs_ratios = options.check || options.chart.is_some();
        if options.verify && (needs_ratios || options.markdown.is_some()) {
            return Err("--check, --markdown and --chart need times, so not --verify".into());
        }
        if options.no_peers && needs_ratios {
            return Err("--check and --chart need the peers, so not --no-peers".into());
        }
        Ok(Some(options))
    }

    pub fn selects(&self, case: &str) -> bool {
        passes(&self.only, case)
    }

    pub fn selects_family(&self, family: &str) -> bool {
        passes(&self.families, family)
    }
}

/// An empty filter lets every name pass.
fn passes(filter: &[String], name: &str) -> bool {
    filter.is_empty() || filter.iter().any(|text| name.contains(text))
}
