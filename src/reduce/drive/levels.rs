//! The levels of a cascade, for totals of any type.

use super::table::{Join, Joining, Parts, Table};
use crate::reduce::order::Cascade;

/// `width` totals at each level of a [`Cascade`].
pub struct Levels<'a> {
    table: &'a Table,
    storage: *mut u8,
    width: usize,
    parts: Parts,
    cascade: Cascade,
}

impl<'a> Levels<'a> {
    /// The bytes that each total of a width needs, for so many leaves.
    #[inline]
    pub fn bytes_for(table: &Table, leaves: usize) -> usize {
        Cascade::new(table.needs.is_ordered()).levels_for(leaves) * table.total
    }

    /// For so many `outputs`, of which so many have each part's totals `together`.
    ///
    /// # Safety
    /// While it is used, `storage` must be its own and aligned for a total. For each part of each output,
    /// it must have room for the [bytes](Self::bytes_for) of the leaves that will be pushed.
    #[inline]
    pub unsafe fn new(table: &'a Table, storage: *mut u8, outputs: usize, together: usize) -> Self {
        let (count, cascade) = (table.kernels.parts, Cascade::new(table.needs.is_ordered()));
        Self {
            table,
            storage,
            width: outputs * count,
            parts: Parts::in_turn(count, together),
            cascade,
        }
    }

    /// Adds a leaf.
    ///
    /// # Safety
    /// `join` must join one onto the `width` totals that it is given, or write them if it is told
    /// that they are vacant.
    #[inline]
    pub unsafe fn push_with(&mut self, join: impl FnOnce(*mut u8, bool)) {
        join(self.storage, self.cascade.is_vacant());
        self.count(1);
    }

    /// Adds `leaves` dense rows of `width` values of `size` bytes.
    ///
    /// # Safety
    /// They must be readable values that `join`, one of the table's, takes.
    #[inline]
    pub unsafe fn push_rows(
        &mut self,
        join: Join,
        size: usize,
        mut from: *const u8,
        leaves: usize,
    ) {
        let mut left = leaves;
        while left != 0 {
            let (rows, vacant) = (left.min(self.cascade.room()), self.cascade.is_vacant());
            // SAFETY: the caller vouches for the rows. Level 0 is initialised unless it is vacant.
            unsafe {
                join(&Joining::new(self.storage, vacant, from, [rows, self.width], self.parts))
            };
            self.count(rows);
            (from, left) = (from.wrapping_add(rows * self.width * size), left - rows);
        }
    }

    #[inline]
    fn count(&mut self, leaves: usize) {
        let mut cascade = self.cascade;
        cascade.count(leaves, |to, from, vacant| self.join(to, from, vacant));
        self.cascade = cascade;
    }

    /// The address of the `width` totals, which are initialised if any leaf was pushed.
    #[inline]
    pub fn finish(self) -> *const u8 {
        self.level(self.cascade.finish(|to, from, vacant| self.join(to, from, vacant)))
    }

    #[inline]
    fn join(&self, to: usize, from: usize, vacant: bool) {
        let joining =
            Joining::new(self.level(to), vacant, self.level(from), [1, self.width], self.parts);
        // SAFETY: the cascade names only distinct levels that its leaves reach, and knows which are vacant.
        unsafe { (self.table.join_totals)(&joining) }
    }

    #[inline]
    fn level(&self, level: usize) -> *mut u8 {
        self.storage.wrapping_add(level * self.width * self.table.total)
    }
}
