//! Which side is current, for each run of an array's bytes.
#![forbid(unsafe_code)]

use core::ops::Range;

use super::Side;

/// The most runs that an array tells apart.
const CAPACITY: usize = 16;

/// The sides that are current. With none, nothing has been written yet and the value is zero.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Sides(u8);

impl Sides {
    pub const NONE: Self = Self(0);
    pub const BOTH: Self = Self(3);

    #[inline]
    pub fn only(side: Side) -> Self {
        match side {
            Side::Host => Self(1),
            Side::Device => Self(2),
        }
    }

    #[inline]
    pub fn has(self, side: Side) -> bool {
        self.0 & Self::only(side).0 != 0
    }

    pub fn with(self, side: Side) -> Self {
        Self(self.0 | Self::only(side).0)
    }

    pub fn without(self, side: Side) -> Self {
        Self(self.0 & !Self::only(side).0)
    }
}

/// Runs that cover an array from byte 0 to its end. None is empty, and neighbours differ.
#[derive(Clone)]
pub struct Runs {
    count: usize,
    ends: [usize; CAPACITY],
    sides: [Sides; CAPACITY],
    /// The sides that are current in every run, and in any. A borrow of current data reads only these.
    everywhere: Sides,
    anywhere: Sides,
}

impl Runs {
    const EMPTY: Self = Self {
        count: 0,
        ends: [0; CAPACITY],
        sides: [Sides::NONE; CAPACITY],
        everywhere: Sides::BOTH,
        anywhere: Sides::NONE,
    };

    #[inline]
    pub fn new(size: usize, sides: Sides) -> Self {
        let mut runs = Self::EMPTY;
        if size != 0 {
            runs.push(size, sides);
        }
        runs
    }

    #[inline]
    pub fn everywhere(&self) -> Sides {
        self.everywhere
    }

    #[inline]
    pub fn anywhere(&self) -> Sides {
        self.anywhere
    }

    pub fn is_full(&self) -> bool {
        self.count >= CAPACITY
    }

    pub fn iter(&self) -> impl Iterator<Item = (Range<usize>, Sides)> + Clone {
        let runs = self.ends.iter().zip(&self.sides).take(self.count);
        runs.scan(0, |start, (&end, &sides)| Some((core::mem::replace(start, end)..end, sides)))
    }

    /// The runs, cut down to `bytes`.
    pub fn within(&self, bytes: Range<usize>) -> impl Iterator<Item = (Range<usize>, Sides)> {
        self.iter().filter_map(move |(run, sides)| {
            let piece = run.start.max(bytes.start)..run.end.min(bytes.end);
            (!piece.is_empty()).then_some((piece, sides))
        })
    }

    /// Appends a run that ends at `end`, past the last. There must be room.
    #[inline]
    pub fn push(&mut self, end: usize, sides: Sides) {
        let last = self.count.wrapping_sub(1);
        let at = if self.sides.get(last) == Some(&sides) { last } else { self.count };
        if let Some((end_at, sides_at)) = self.ends.get_mut(at).zip(self.sides.get_mut(at)) {
            (*end_at, *sides_at, self.count) = (end, sides, at.wrapping_add(1));
        }
        self.everywhere.0 &= sides.0;
        self.anywhere.0 |= sides.0;
    }

    /// Whether there is room for runs to end at both ends of `bytes`, besides where they do now.
    pub fn can_cut(&self, bytes: &Range<usize>) -> bool {
        let cuts = |at| usize::from(self.iter().any(|(run, _)| run.start < at && at < run.end));
        self.count.wrapping_add(cuts(bytes.start)).wrapping_add(cuts(bytes.end)) <= CAPACITY
    }

    /// Applies `change` to the runs within `bytes`, for which [`can_cut`](Self::can_cut) must hold.
    pub fn update(&mut self, bytes: Range<usize>, change: impl Fn(Sides) -> Sides) {
        let old = core::mem::replace(self, Self::EMPTY);
        old.within(0..bytes.start).for_each(|(run, sides)| self.push(run.end, sides));
        old.within(bytes.clone()).for_each(|(run, sides)| self.push(run.end, change(sides)));
        old.within(bytes.end..usize::MAX).for_each(|(run, sides)| self.push(run.end, sides));
    }

    /// The shortest run that can be made like a neighbour, its sides, and that neighbour's.
    ///
    /// Written bytes cannot become unwritten, but of two neighbours one is written. So there is an
    /// answer whenever there are two runs. A neighbour that is current on both sides is preferred,
    /// because joining it throws no copy away.
    pub fn cheapest_join(&self) -> Option<(Range<usize>, Sides, Sides)> {
        let pairs = self.iter().zip(self.iter().skip(1));
        pairs
            .flat_map(|((left, a), (right, b))| [(left, a, b), (right, b, a)])
            .filter(|&(_, _, to)| to != Sides::NONE)
            .min_by_key(|(run, _, to)| (run.len(), *to != Sides::BOTH))
    }
}
