//! What the primitives are asked for.

use crate::element::{Monoid, Number};
use crate::simd::hidden;

/// What to find of some integers. It is a constant wherever it is used.
#[derive(Clone, Copy)]
pub enum Measure {
    Least,
    Greatest,
    Sum,
    Squares,
}

impl Measure {
    /// The one that joins integers as `M` does, which selects or adds.
    #[inline(always)]
    pub fn joining<M: Monoid>() -> Self {
        match M::SELECTS {
            true if M::descends() => Self::Least,
            true => Self::Greatest,
            false => Self::Sum,
        }
    }

    /// The measure of no elements.
    #[inline(always)]
    #[allow(dead_code, reason = "not called on a target with neither extension")]
    pub fn identity<T: Number>(self) -> i32 {
        match self {
            Self::Least => T::GREATEST.cast_to(),
            Self::Greatest => T::LEAST.cast_to(),
            Self::Sum | Self::Squares => 0,
        }
    }
}

/// The elements of one output: `rows` of `taps`, each given as a count above 0 and a step in bytes.
#[derive(Clone, Copy)]
pub struct Window {
    pub taps: (usize, isize),
    pub rows: (usize, isize),
}

impl Window {
    /// The step from one past a row's last tap to the next row's first.
    #[inline(always)]
    pub fn skip(self) -> isize {
        self.rows.1.wrapping_sub(self.taps.1.wrapping_mul(self.taps.0.cast_signed()))
    }

    /// Calls `visit` with the address of each element.
    #[inline(always)]
    pub fn each(self, mut at: *const u8, mut visit: impl FnMut(*const u8)) {
        let mut rows = self.rows.0;
        loop {
            let mut taps = self.taps.0;
            loop {
                visit(at);
                (at, taps) = (hidden(at.wrapping_offset(self.taps.1)), taps.wrapping_sub(1));
                if taps == 0 {
                    break;
                }
            }
            (at, rows) = (at.wrapping_offset(self.skip()), rows.wrapping_sub(1));
            if rows == 0 {
                return;
            }
        }
    }
}
