//! The names of cases.

/// `[2, 3]` with `"x"` is `2x3`.
pub fn joined(numbers: &[usize], separator: &str) -> String {
    numbers.iter().map(usize::to_string).collect::<Vec<_>>().join(separator)
}
