//! The loop planner: layouts in, the cheapest loop nest out.
//!
//! A nest is a slice of [`Loop`]s, innermost first, that steps `K` operands through the same
//! indices. It is generic over neither rank nor element type. Planning has two stages: [`bind`]
//! checks that the operands' shapes agree and gives one loop an axis, and [`simplify`] makes those
//! fewer and longer. Pointers are only moved here, with wrapping arithmetic, and never followed.
#![forbid(unsafe_code)]
#![deny(clippy::arithmetic_side_effects)]

pub mod bind;
mod blocks;
mod simplify;

pub use bind::{Output, over};
pub use blocks::{Block, SMALL_BLOCK, each_block, fineness};
pub use simplify::{Level, bring_forward, join, merge, simplify, sort_by_key};

/// The current address in each of `K` operands.
pub type Pointers<const K: usize> = [*mut u8; K];

/// One loop of a nest.
#[derive(Clone, Copy)]
pub struct Loop<const K: usize> {
    /// The number of iterations.
    pub len: usize,
    /// The bytes that each operand moves in one iteration.
    pub step: [isize; K],
    /// The current iteration, which is 0 whenever the nest is not being walked.
    at: usize,
}

impl<const K: usize> Loop<K> {
    /// A loop that changes nothing.
    pub const ONCE: Self = Self::new(1, [0; K]);

    #[inline]
    pub const fn new(len: usize, step: [isize; K]) -> Self {
        Self { len, step, at: 0 }
    }

    /// The same steps, `len` times.
    #[inline]
    pub const fn with_len(self, len: usize) -> Self {
        Self::new(len, self.step)
    }

    /// The iterations that a walk has made, before the current one.
    #[inline]
    pub const fn done(&self) -> usize {
        self.at
    }

    /// `pointers` after `count` iterations.
    #[inline(always)]
    pub fn moved(&self, pointers: Pointers<K>, count: usize) -> Pointers<K> {
        // Written by value: through iterators, the pointers stayed in memory and stalled on each use.
        let (mut moved, step) = (pointers, self.step);
        for operand in 0..K {
            moved[operand] =
                pointers[operand].wrapping_offset(step[operand].wrapping_mul(count.cast_signed()));
        }
        moved
    }

    /// Makes the loop visit the same places in the opposite order.
    #[inline]
    pub fn reverse(&mut self, pointers: &mut Pointers<K>) {
        *pointers = self.moved(*pointers, self.len.wrapping_sub(1));
        unrolled::<K>(
            #[inline(always)]
            |operand| self.step[operand] = self.step[operand].wrapping_neg(),
        );
    }

    /// Cuts the loop into pieces of `most` iterations, and a last one of the rest.
    #[inline]
    pub fn pieces(
        self,
        first: Pointers<K>,
        most: usize,
    ) -> impl Iterator<Item = (Pointers<K>, Self)> {
        let (mut next, mut left) = (first, self.len);
        core::iter::from_fn(move || {
            let (start, len) = (next, left.min(most));
            (next, left) = (self.moved(next, len), left.wrapping_sub(len));
            (len > 0).then_some((start, self.with_len(len)))
        })
    }
}

/// Takes the innermost loop off a nest. An empty nest runs once.
#[inline]
pub fn split_inner<const K: usize>(nest: &mut [Loop<K>]) -> (Loop<K>, &mut [Loop<K>]) {
    match nest {
        [inner, outer @ ..] => (*inner, outer),
        [] => (Loop::ONCE, &mut []),
    }
}

/// The number of iterations of a whole nest.
#[inline]
pub fn count<const K: usize>(nest: &[Loop<K>]) -> usize {
    nest.iter().fold(1, |count, level| count.wrapping_mul(level.len))
}

/// Whether a nest has iterations, and each operand is a multiple of its `align` at all of them.
#[inline]
pub fn is_aligned<const K: usize>(nest: &[Loop<K>], first: Pointers<K>, align: [usize; K]) -> bool {
    (0..K).all(|operand| {
        let fits = |bytes: usize| bytes.is_multiple_of(align[operand]);
        let keeps = |level: &Loop<K>| level.len == 1 || fits(level.step[operand].unsigned_abs());
        fits(first[operand].addr()) && nest.iter().all(|level| level.len != 0 && keeps(level))
    })
}

/// Moves `pointers` to the nest's next iteration. After the last one it returns `false`, with the
/// nest and the pointers back at the first.
#[inline(always)]
pub fn advance<const K: usize>(nest: &mut [Loop<K>], pointers: &mut Pointers<K>) -> bool {
    for level in nest {
        let next = level.at.wrapping_add(1);
        if next < level.len {
            level.at = next;
            *pointers = level.moved(*pointers, 1);
            return true;
        }
        *pointers = level.moved(*pointers, level.at.wrapping_neg());
        level.at = 0;
    }
    false
}

/// Moves `pointers` on by `count` iterations of a nest, of which more than that are left.
#[inline]
pub fn skip<const K: usize>(nest: &mut [Loop<K>], pointers: &mut Pointers<K>, mut count: usize) {
    for level in nest {
        let to = level.at.wrapping_add(count);
        let at = to.checked_rem(level.len).unwrap_or(0);
        *pointers = level.moved(*pointers, at.wrapping_sub(level.at));
        (level.at, count) = (at, to.checked_div(level.len).unwrap_or(0));
    }
}

/// Calls `body` for each iteration of a nest that has no loop of length 0.
#[inline(always)]
pub fn each<const K: usize>(
    nest: &mut [Loop<K>],
    mut pointers: Pointers<K>,
    mut body: impl FnMut(Pointers<K>),
) {
    loop {
        body(pointers);
        if !advance(nest, &mut pointers) {
            return;
        }
    }
}

/// Calls `body` with each number below `N`, in straight code even where the compiler optimises for size.
#[inline(always)]
pub fn unrolled<const N: usize>(mut body: impl FnMut(usize)) {
    macro_rules! calls {
        ($($i:literal)*) => {$(
            if const { $i < N } {
                body($i);
            }
        )*};
    }
    const { assert!(N <= 8) };
    calls!(0 1 2 3 4 5 6 7);
}
