//! NumPy's `start:stop:step`.

use core::ops::{
    Bound, Range, RangeBounds, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive,
};

/// A selection along one axis, with the meaning of NumPy's `start:stop:step`.
///
/// Negative positions count from the end, and positions past either end are clamped. A negative
/// step walks **from `start` down to `stop`**, so `5:1:-2` selects 5 and 3. ndarray differs: it
/// takes the range first and then walks it backwards.
///
/// ```
/// use stridekit::{Slice, View};
///
/// let v = View::new(&[11, 22, 33, 44, 55, 66, 77], [7])?;
/// assert!(v.slice([Slice::new(Some(5), Some(1), -2)])?.iter().eq(&[66, 44]));
/// assert!(v.slice([Slice::from(-2..)])?.iter().eq(&[66, 77]));
/// # Ok::<(), stridekit::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Slice {
    start: Option<isize>,
    stop: Option<isize>,
    step: isize,
    /// Whether `stop` itself is selected. Which position follows it depends on the step's sign.
    inclusive: bool,
}

impl Slice {
    /// The whole axis: NumPy's `:`.
    pub const ALL: Self = Self::new(None, None, 1);

    /// NumPy's `start:stop:step`, where `None` is a part left out.
    ///
    /// A step of 0 is refused when the slice is used.
    pub const fn new(start: Option<isize>, stop: Option<isize>, step: isize) -> Self {
        Self { start, stop, step, inclusive: false }
    }

    /// The same `start` and `stop` with another step.
    #[must_use]
    pub const fn with_step(self, step: isize) -> Self {
        Self { step, ..self }
    }

    pub(crate) const fn step(self) -> isize {
        self.step
    }

    /// The first position and the number of positions selected, or `None` for a step of 0.
    #[inline]
    pub(crate) fn resolve(self, len: usize) -> Option<(isize, usize)> {
        let len = len.cast_signed();
        let from_end = |at: isize| if at < 0 { at.wrapping_add(len) } else { at };
        let forward = self.step > 0;
        let (low, high) = if forward { (0, len) } else { (-1, len.wrapping_sub(1)) };
        let (begin, end) = if forward { (low, high) } else { (high, low) };
        let past = if self.inclusive { self.step.signum() } else { 0 };

        let start = self.start.map_or(begin, from_end).max(low).min(high);
        let stop = self.stop.map_or(end, |at| from_end(at).saturating_add(past)).max(low).min(high);
        let distance = if (start < stop) == forward { start.abs_diff(stop) } else { 0 };
        let steps = distance.saturating_sub(1).checked_div(self.step.unsigned_abs())?;
        Some((start, if distance == 0 { 0 } else { steps.wrapping_add(1) }))
    }
}

impl Default for Slice {
    fn default() -> Self {
        Self::ALL
    }
}

impl From<RangeFull> for Slice {
    fn from(_: RangeFull) -> Self {
        Self::ALL
    }
}

/// No axis is longer than `isize::MAX`, so saturating does not change what is selected.
fn position<I: TryInto<isize> + PartialOrd + Default>(at: I) -> Option<isize> {
    let limit = if at < I::default() { isize::MIN } else { isize::MAX };
    Some(at.try_into().unwrap_or(limit))
}

macro_rules! from_ranges {
    ($($int:ty)*) => {$(
        impl From<Range<$int>> for Slice {
            fn from(range: Range<$int>) -> Self {
                Self::new(position(range.start), position(range.end), 1)
            }
        }
        impl From<RangeFrom<$int>> for Slice {
            fn from(range: RangeFrom<$int>) -> Self {
                Self::new(position(range.start), None, 1)
            }
        }
        impl From<RangeTo<$int>> for Slice {
            fn from(range: RangeTo<$int>) -> Self {
                Self::new(None, position(range.end), 1)
            }
        }
        impl From<RangeInclusive<$int>> for Slice {
            fn from(range: RangeInclusive<$int>) -> Self {
                // An exhausted range no longer includes its end.
                let inclusive = matches!(range.end_bound(), Bound::Included(_));
                Self { inclusive, ..Self::from(*range.start()..*range.end()) }
            }
        }
        impl From<RangeToInclusive<$int>> for Slice {
            fn from(range: RangeToInclusive<$int>) -> Self {
                Self { inclusive: true, ..Self::from(..range.end) }
            }
        }
    )*};
}

// `i32` is what a bare literal becomes.
from_ranges!(usize isize i32 u32 i64 u64);

/// An array of [`Slice`]s, one for each axis, each written as a range and an optional `;step`.
///
/// `s![a..b;c]` is NumPy's `[a:b:c]`, for negative steps too.
///
/// ```
/// use stridekit::{View, s};
///
/// let v = View::new(&[1, 2, 3, 4, 5, 6], [2, 3])?;
/// assert!(v.slice(s![..;-1, 1..])?.iter().eq(&[5, 6, 2, 3]));
/// assert!(v.slice(s![..1, 2..0;-1])?.iter().eq(&[3, 2]));
/// # Ok::<(), stridekit::Error>(())
/// ```
#[macro_export]
macro_rules! s {
    ($($range:expr $(; $step:expr)?),* $(,)?) => {
        [$({
            #[allow(clippy::reversed_empty_ranges)]
            let slice = $crate::Slice::from($range);
            slice $(.with_step($step))?
        }),*]
    };
}
