//! The copies that make a border.
//!
//! The view has been copied to the middle of the destination. That box grows an axis at a time by
//! copies of itself, so corners need no case of their own, and each element is written once. Last
//! axes come first, so that in row-major order the later, larger copies are of whole rows.
#![forbid(unsafe_code)]

use super::{Pad, moved};
use crate::layout::Dims;
use crate::nest::{Loop, Pointers};

/// What is left to do of a border. No sum here wraps, since the destination's shape is valid.
pub struct Border<'a> {
    /// The first element of the box.
    first: *mut u8,
    /// The view's lengths and the destination's strides.
    middle: Dims<'a>,
    widths: &'a [(usize, usize)],
    /// The ends that are not finished, two for each axis.
    ends: usize,
    /// The positions filled beyond the current end.
    done: usize,
}

impl<'a> Border<'a> {
    /// Unless the mode is to be a constant, an empty axis must have widths of 0.
    #[inline]
    pub fn around(first: *mut u8, middle: Dims<'a>, widths: &'a [(usize, usize)]) -> Self {
        Self { first, middle, widths, ends: widths.len().wrapping_mul(2), done: 0 }
    }

    /// Describes the next copy. It writes new places within the border, and reads the constant at
    /// the address in `mode`, or what is already written. A loop may have length 0.
    #[inline(never)]
    pub fn next(&mut self, nest: &mut [Loop<2>], mode: Pad<*mut u8>) -> Option<Pointers<2>> {
        // Positions count from the box's other end, so that both ends are padded alike.
        let (axis, len, origin, stride, width) = loop {
            let end = self.ends.checked_sub(1)?;
            let (axis, leads) = (end / 2, end % 2 == 0);
            let ((len, stride), width) = (self.middle.axis(axis).ok()?, self.widths.get(axis)?);
            if !leads && self.done < width.1 {
                break (axis, len, self.first, stride, width.1);
            } else if leads && self.done < width.0 {
                let last = moved(self.first, stride, len.wrapping_sub(1));
                break (axis, len, last, stride.wrapping_neg(), width.0);
            } else if leads {
                self.first = moved(self.first, stride.wrapping_neg(), width.0);
            }
            (self.ends, self.done) = (end, 0);
        };
        let at = |position| moved(origin, stride, position);
        let (done, last) = (self.done, len.wrapping_sub(1));
        let (from, step, most) = match mode {
            Pad::Constant(value) => (value, 0, width),
            Pad::Edge => (at(last), 0, width),
            _ if len == 1 => (origin, 0, width),
            Pad::Reflect if done == 0 => (at(last.wrapping_sub(1)), stride.wrapping_neg(), last),
            // Whole periods have been filled from these positions on. Each copy doubles them.
            Pad::Reflect => (at(1), stride, last.wrapping_add(done)),
            Pad::Wrap => (origin, stride, len.wrapping_add(done)),
        };
        let count = most.min(width.wrapping_sub(done));
        self.done = done.wrapping_add(count);

        let axes = self.middle.axes().rev().zip(self.widths.iter().rev());
        for (level, ((other, len, to), &(before, after))) in nest.iter_mut().zip(axes) {
            let len = if other > axis { len.wrapping_add(before).wrapping_add(after) } else { len };
            *level = match mode {
                _ if other == axis => Loop::new(count, [stride, step]),
                Pad::Constant(_) => Loop::new(len, [to, 0]),
                _ => Loop::new(len, [to; 2]),
            };
        }
        Some([at(len.wrapping_add(done)), from])
    }
}
