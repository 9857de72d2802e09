//! Prints the public items of a crate, one a line, from the JSON that rustdoc wrote for it.

use std::collections::HashSet;
use std::error::Error;

/// Unstable traits that the compiler implements.
const UNSTABLE: [&str; 4] = ["Freeze", "StructuralPartialEq", "TrivialClone", "UnsafeUnpin"];
/// Methods that the line of their trait's `impl` already stands for.
const IMPLIED: [&str; 9] = [
    "::_format_",
    "::assert_fields_are_eq(",
    "::clone(",
    "::cmp(",
    "::eq(",
    "::fmt(",
    "::format(",
    "::hash<",
    "::partial_cmp(",
];

fn main() -> Result<(), Box<dyn Error>> {
    let json = std::env::args_os().nth(1).ok_or("usage: list-api RUSTDOC_JSON")?;
    let api = public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true).build()?;
    let mut seen = HashSet::new();
    for item in api.items() {
        let line = item.to_string().replace("stridekit::", "");
        let noise = UNSTABLE.iter().any(|name| line.contains(&format!("::{name} for ")))
            || IMPLIED.iter().any(|method| line.contains(method));
        if !noise && seen.insert(line.clone()) {
            println!("{line}");
        }
    }
    Ok(())
}
