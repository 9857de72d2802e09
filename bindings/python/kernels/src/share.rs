//! Threads for the operations that have no `par_` form.

use std::borrow::Cow;
use std::ops::Range;

use rayon::prelude::*;
use stridekit::Error;

use crate::Output;

/// As in the `par_` forms: less work than this does not repay waking a thread.
const PART_BYTES: usize = 512 * 1024;

/// A cut of a job: which positions of which axis of the result a part has.
#[derive(Clone)]
pub struct Cut {
    pub axis: usize,
    pub range: Range<usize>,
}

/// Calls `work` with all of `outs`, which have one shape, or on several threads with a cut of them.
///
/// `bytes` is the size of the job, and only an axis that `may_cut` is cut. `work` must return the same
/// error for every part, or none.
pub fn share<'a, const N: usize>(
    mut outs: [Output<'a>; N],
    (threads, bytes): (usize, usize),
    may_cut: &dyn Fn(usize) -> bool,
    work: &(dyn Fn([Output<'a>; N], Option<Cut>) -> Result<(), Error> + Sync),
) -> Result<(), Error> {
    let wanted = threads.min(bytes / PART_BYTES);
    if wanted < 2 {
        return work(outs, None);
    }
    let (shape, strides) = (outs[0].shape(), outs[0].strides());
    // The outermost axis that has enough positions keeps the threads out of each other's cache lines.
    let merit = |&axis: &usize| (shape[axis].min(wanted), strides[axis].unsigned_abs());
    let axes = (0..shape.len()).filter(|&axis| may_cut(axis) && shape[axis] > 1);
    let Some(axis) = axes.max_by_key(merit) else { return work(outs, None) };

    let parts = ranges(shape[axis], wanted).map(|range| {
        (outs.each_mut().map(|out| out.split_off(axis, range.len())), Cut { axis, range })
    });
    Vec::from_iter(parts).into_par_iter().try_for_each(|(outs, cut)| work(outs, Some(cut)))
}

/// Up to `most` ranges of nearly equal length that make up `0..len`, which is not empty.
pub fn ranges(len: usize, most: usize) -> impl Iterator<Item = Range<usize>> {
    let count = most.min(len);
    let start = move |part: usize| part * (len / count) + part.min(len % count);
    (0..count).map(move |part| start(part)..start(part + 1))
}

impl<'a> crate::Input<'a> {
    /// The part that goes with a cut of a result of the same rank.
    pub(crate) fn cut(&self, cut: &Option<Cut>) -> Cow<'_, Self> {
        match cut {
            Some(cut) => Cow::Owned(self.narrowed(cut.axis, cut.range.clone())),
            None => Cow::Borrowed(self),
        }
    }
}
