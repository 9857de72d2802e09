//! The families' ratios as an SVG bar chart.

use super::{label, machine};
use crate::family::Standing;
use crate::options::Group;

const WIDTH: f64 = 660.0;
/// Where the bars start, and the length of the longest.
const LEFT: f64 = 310.0;
const LONGEST: f64 = 295.0;
const TOP: f64 = 46.0;
/// Before each heading.
const GAP: f64 = 10.0;
const ROW: f64 = 19.0;

// The background is transparent. These have a contrast of over 4:1 to both white and near-black.
const INK: &str = "#747c86";
const AHEAD: &str = "#2f7de1";
const BEHIND: &str = "#c8611a";

/// Each family is of the group at its position. Bars under one heading stand together.
pub fn svg(groups: &[Group], standings: &[Standing<'_>]) -> String {
    let bars: Vec<_> = (groups.iter().zip(standings))
        .filter_map(|(&group, s)| Some((s.family, s.ratio()?, heading(group))))
        .collect();
    let sections: Vec<_> = bars.chunk_by(|a, b| a.2 == b.2).collect();
    let unit = LONGEST / bars.iter().map(|bar| bar.1).fold(1.0, f64::max);
    let bottom = TOP + ROW * bars.len() as f64 + GAP * sections.len() as f64;
    let (height, level) = (bottom + 24.0, LEFT + unit);

    let mut lines = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="13" fill="{INK}">"#
        ),
        text(8.0, 18.0, r#" font-weight="bold""#, "stridekit's speed over the fastest peer's"),
        text(8.0, 36.0, r#" font-size="11""#, &format!("Geometric means. {}.", machine())),
        format!(
            r#"<path d="M{level:.1} {}V{}" stroke="{INK}" stroke-dasharray="3"/>"#,
            TOP - 4.0,
            bottom
        ),
        text(level, bottom + 16.0, r#" text-anchor="middle""#, "1×"),
    ];
    let mut y = TOP;
    for section in sections {
        y += GAP;
        lines.push(text(8.0, y + 12.0, r#" font-weight="bold""#, section[0].2));
        for &(family, ratio, _) in section {
            let len = ratio * unit;
            let colour = if ratio >= 1.0 { AHEAD } else { BEHIND };
            lines.extend([
            text(LEFT - 8.0, y + 12.0, r#" text-anchor="end""#, &label(family)),
            format!(
                r#"<rect x="{LEFT}" y="{y}" width="{len:.1}" height="14" rx="2" fill="{colour}"/>"#
            ),
            text((LEFT + len).max(level) + 6.0, y + 12.0, "", &format!("{ratio:.1}×")),
        ]);
            y += ROW;
        }
    }
    lines.join("\n") + "\n</svg>\n"
}

fn heading(group: Group) -> &'static str {
    match group {
        Group::Image => "Images",
        Group::Copy | Group::Ttc => "Copies",
        Group::Map | Group::Convert => "Conversions",
        Group::Reduce | Group::Short | Group::Stats => "Reductions",
        Group::Program | Group::Inference => "Programs",
        _ => "Other",
    }
}

fn text(x: f64, y: f64, attributes: &str, content: &str) -> String {
    let content = content.replace('&', "&amp;").replace('<', "&lt;");
    format!(r#"<text x="{x:.1}" y="{y}"{attributes}>{content}</text>"#)
}
