//! The report as Markdown tables.

use super::{case_cells, family_cells, label, remark};
use crate::family::Standing;

const FAMILIES: &str = "\
Ratios and fractions are geometric means over a family. A ratio is to each case's fastest peer, or to
the one that the family names; the worst case is always against the fastest peer. The limit is
memcpy for copies and maps, and a plain read for reductions.

| Family | Ratio | Worst case | Of the limit |
|---|--:|--:|--:|
";

const CASES: &str = "
| Family | Case | stridekit | Fastest peer | Its time | Ratio | Memory limit |
|---|---|--:|---|--:|--:|---|
";

const GROWTHS: &str = "
| Case | Growth of the time per element, over memcpy's |
|---|--:|
";

pub fn tables(standings: &[Standing<'_>], setting: &str) -> String {
    let (mut families, mut cases, mut growths) = (String::new(), String::new(), String::new());
    for standing in standings {
        let family = &standing.family.name;
        let [ratio, worst, of_limit, ..] = family_cells(standing);
        families += &format!("| {} | {ratio} | {worst} | {of_limit} |\n", label(standing.family));
        for (k, outcome) in standing.outcomes.iter().enumerate() {
            let family = if k == 0 { family } else { "" };
            let mut cells = case_cells(outcome).join(" | ");
            if let Some(remark) = remark(outcome, standing.family.target) {
                cells += &format!(" ({remark})");
            }
            cases += &format!("| {family} | `{}` | {cells} |\n", outcome.name);
        }
        for (outcome, growth) in standing.growths() {
            growths += &format!("| `{}` | {growth:.2}x |\n", outcome.name);
        }
    }
    let growths_heading = if growths.is_empty() { "" } else { GROWTHS };
    format!("{setting}\n\n{FAMILIES}{families}{CASES}{cases}{growths_heading}{growths}")
}
