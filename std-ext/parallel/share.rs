//! Cutting a nest into a part for each thread.
//!
//! There are no spare parts for idle threads to steal. The kernels choose their blocking, and
//! whether to bypass the cache, by the size of their job, so a part should be as large as it can be.

use smallvec::SmallVec;

use crate::nest::{self, Loop, Pointers, fineness};
use crate::simd::LINE;

/// Threads whose shares of the output alternate this coarsely do not slow each other.
const WIDE_OUTPUT: usize = 4096;
/// Sharing an input's lines costs only a second fetch. This is the breadth of a streamed panel.
const WIDE_INPUT: usize = 512;
/// A cut may miss its place by this fraction of the loop.
const TOLERANCE: usize = 16;

/// A nest that needs no allocation at the usual ranks.
pub type Nest<const K: usize> = SmallVec<[Loop<K>; 8]>;

type Work<'a, const K: usize> = dyn Fn(&mut [Loop<K>], Pointers<K>) + Sync + 'a;

/// Calls `work` with up to `parts` nests that together make each iteration of `nest` once. Operand
/// 0 is the output. No loop may have length 0, and then none of a part's has.
///
/// One part runs on the calling thread, and more on the current pool. This returns, or passes on a
/// panic, only when every call has ended.
///
/// # Safety
/// It must be sound to make the iterations on other threads, several at a time.
pub unsafe fn share<const K: usize>(
    nest: &mut [Loop<K>],
    first: Pointers<K>,
    parts: usize,
    work: &Work<'_, K>,
) {
    if parts == 1 {
        work(nest, first);
    } else {
        Part { nest: Nest::from_slice(nest), first }.run(parts, work);
    }
}

#[derive(Clone)]
struct Part<const K: usize> {
    nest: Nest<K>,
    first: Pointers<K>,
}

// SAFETY: only `share` makes parts, and its caller allows their pointers on other threads.
unsafe impl<const K: usize> Send for Part<K> {}

impl<const K: usize> Part<K> {
    /// Halving lets each cut choose its own loop, where no one loop is long enough for all threads.
    fn run(mut self, parts: usize, work: &Work<'_, K>) {
        let loops = nest::simplify(&mut self.nest, &mut self.first).len();
        self.nest.truncate(loops);
        let best = (0..loops).max_by_key(|&at| merit(&self.nest[at], parts));
        let Some(at) = best.filter(|_| parts > 1) else { return work(&mut self.nest, self.first) };

        let (level, mut rest) = (self.nest[at], self.clone());
        let head = cut(&level, self.first, parts);
        (self.nest[at].len, rest.nest[at].len) = (head, level.len - head);
        rest.first = level.moved(self.first, head);
        rayon::join(move || self.run(parts / 2, work), move || rest.run(parts - parts / 2, work));
    }
}

/// How well a loop suits the next cut. In order of weight: the two sides do not meet in every cache
/// line, their work is even, their shares of each operand are wide, and the output stays in one piece.
fn merit<const K: usize>(level: &Loop<K>, parts: usize) -> impl Ord + use<K> {
    let bytes = |operand| fineness(level, operand).saturating_mul(fair_head(level.len, parts));
    let (output, input) = (bytes(0), (1..K).map(bytes).min().unwrap_or(usize::MAX));
    let even = level.len >= TOLERANCE || (level.len * (parts / 2)).is_multiple_of(parts);
    let width = output.min(input.saturating_mul(WIDE_OUTPUT / WIDE_INPUT)).min(WIDE_OUTPUT);
    (output.min(input) >= LINE, even, width, level.step[0])
}

/// The iterations that are due to the first `parts / 2` of `parts` threads: from 1 to half of `len`,
/// which is at least 2.
fn fair_head(len: usize, parts: usize) -> usize {
    ((len as u128 * (parts / 2) as u128 / parts as u128) as usize).max(1)
}

/// The iterations before the cut, which leaves some on both sides. If the loop steps within an
/// operand's cache lines, it falls at the start of one where it can.
fn cut<const K: usize>(level: &Loop<K>, first: Pointers<K>, parts: usize) -> usize {
    let fair = fair_head(level.len, parts);
    let Some(fine) = (0..K).find(|&operand| fineness(level, operand) < LINE) else { return fair };
    let mut near = fair..fair + (level.len / TOLERANCE).min(LINE);
    near.find(|&head| level.moved(first, head)[fine].addr().is_multiple_of(LINE)).unwrap_or(fair)
}
