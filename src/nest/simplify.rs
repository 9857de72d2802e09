//! Turning one loop an axis into the fewest, longest loops.

use super::{Loop, Pointers, unrolled};

/// Reorders and merges a nest so that operand 0 moves forward through memory, and returns the loops
/// that remain. The nest reaches the same tuples of addresses as before, from the new `first`.
///
/// No loop may have length 0. The result depends only on the lengths and steps.
#[inline]
pub fn simplify<'a, const K: usize>(
    nest: &'a mut [Loop<K>],
    first: &mut Pointers<K>,
) -> &'a mut [Loop<K>] {
    for level in nest.iter_mut() {
        if lead(level) < 0 {
            level.reverse(first);
        }
    }
    // A step of 0 wraps to the top, so that repeats of the same memory are outermost.
    sort_by_key(nest, |level| lead(level).cast_unsigned().wrapping_sub(1));
    join(nest)
}

/// Merges a nest's loops without reordering them, and returns those that remain.
#[inline]
pub fn join<const K: usize>(nest: &mut [Loop<K>]) -> &mut [Loop<K>] {
    let kept = merge(nest, continues);
    nest.get_mut(..kept).unwrap_or_default()
}

/// A loop, however it keeps its operands' steps.
pub trait Level: Copy {
    fn len_mut(&mut self) -> &mut usize;

    /// A copy that has not been walked. A plain one compiles to a `memmove` call, which costs
    /// 1.5 KB of flash.
    fn fresh(&self) -> Self;
}

impl<const K: usize> Level for Loop<K> {
    #[inline(always)]
    fn len_mut(&mut self) -> &mut usize {
        &mut self.len
    }

    #[inline(always)]
    fn fresh(&self) -> Self {
        self.with_len(self.len)
    }
}

/// Drops the loops that run once, and joins each to the one inside it if it `continues` that.
/// Returns how many remain, at the front.
#[inline(always)]
pub fn merge<L: Level>(nest: &mut [L], continues: impl Fn(&L, &L) -> bool) -> usize {
    let mut kept = 0usize;
    for next in 0..nest.len() {
        let Some(mut outer) = nest.get(next).map(L::fresh) else { continue };
        let repeats = *outer.len_mut();
        match nest.get_mut(kept.wrapping_sub(1)) {
            _ if repeats <= 1 => {}
            Some(inner) if continues(inner, &outer) => {
                let len = inner.len_mut();
                *len = len.wrapping_mul(repeats);
            }
            _ => {
                if let Some(slot) = nest.get_mut(kept) {
                    *slot = outer.fresh();
                }
                kept = kept.wrapping_add(1);
            }
        }
    }
    kept
}

#[inline]
fn lead<const K: usize>(level: &Loop<K>) -> isize {
    level.step.first().copied().unwrap_or(0)
}

/// Whether one step of `outer` is, in every operand, one step past the end of `inner`.
///
/// A wrapped product cannot match: both loops together would then span more than `isize::MAX`.
#[inline]
fn continues<const K: usize>(inner: &Loop<K>, outer: &Loop<K>) -> bool {
    let len = inner.len.cast_signed();
    let mut all = true;
    unrolled::<K>(
        #[inline(always)]
        |operand| all &= inner.step[operand].wrapping_mul(len) == outer.step[operand],
    );
    all
}

/// A stable insertion sort: nests are short, and `core`'s sorts take kilobytes of flash.
#[inline]
pub fn sort_by_key<L: Copy>(nest: &mut [L], key: impl Fn(&L) -> usize) {
    for end in 1..nest.len() {
        for at in (0..end).rev() {
            match nest.get_mut(at..) {
                Some([a, b, ..]) if key(a) > key(b) => (*a, *b) = (*b, *a),
                _ => break,
            }
        }
    }
}

/// Moves the first loop with the lowest `key` to the front, and keeps the others in order.
#[inline]
pub fn bring_forward<L: Copy>(nest: &mut [L], key: impl Fn(&L) -> usize) {
    let (mut lowest, mut least) = (0, usize::MAX);
    for (at, level) in (0..nest.len()).zip(nest.iter()) {
        if key(level) < least {
            (lowest, least) = (at, key(level));
        }
    }
    for at in (0..lowest).rev() {
        if let Some([a, b, ..]) = nest.get_mut(at..) {
            (*a, *b) = (*b, *a);
        }
    }
}
