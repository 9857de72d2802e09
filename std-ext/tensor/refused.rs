//! An error that gives back what the call would have consumed.

use core::fmt;

use crate::Error;

/// An [`Error`], together with the value that the refused call would have consumed.
///
/// `?` turns it into the `Error` alone.
///
/// ```
/// use stridekit::Tensor;
///
/// let refused = Tensor::from_vec(vec![1, 2, 3], &[2, 2]).unwrap_err();
/// assert_eq!(refused.to_string(), "expected 4 elements, got 3");
/// assert_eq!(refused.into_inner(), [1, 2, 3]);
/// ```
pub struct Refused<V> {
    pub(crate) error: Error,
    pub(crate) value: V,
}

impl<V> Refused<V> {
    /// Why the call was refused.
    pub fn error(&self) -> Error {
        self.error
    }

    /// The value, unchanged.
    pub fn into_inner(self) -> V {
        self.value
    }
}

impl<V> From<Refused<V>> for Error {
    fn from(refused: Refused<V>) -> Self {
        refused.error
    }
}

/// Leaves out the value, which may be huge.
impl<V> fmt::Debug for Refused<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Refused").field("error", &self.error).finish_non_exhaustive()
    }
}

impl<V> fmt::Display for Refused<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}

impl<V> core::error::Error for Refused<V> {}
