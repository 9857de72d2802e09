//! Smaller sizes for Miri, which runs some thousand times slower.

/// `usual`, or `small` under Miri.
pub const fn scaled<T: Copy>(usual: T, small: T) -> T {
    if cfg!(miri) { small } else { usual }
}

/// All of `items`, or under Miri `few` of them, evenly spaced.
pub fn sample<T>(items: impl IntoIterator<Item = T>, few: usize) -> impl Iterator<Item = T> {
    let all = Vec::from_iter(items);
    let step = scaled(1, all.len().div_ceil(few).max(1));
    all.into_iter().skip(step / 2).step_by(step)
}
