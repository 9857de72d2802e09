//! The programs of a cache.
//!
//! An LRU crate would not serve here. Most need the heap, and a key that is built and hashed on every
//! call. This holds a few programs of kilobytes each, which must not move on a hit. They are their own keys.
//!
//! A program has room for a layout for each node, and as a rule uses a few. So those of all the programs
//! share that much room.

use core::ops::Range;

use super::eviction::{Candidate, Change, Replaced};
use super::stats::CacheStats;
use crate::Error;
use crate::program::capacity::{Capacity, List, NODES};
use crate::program::compile::plan::Layout;
use crate::program::compile::{Core, Plan};
use crate::program::input::LayoutRef;
use crate::simd::HOSTED;

#[derive(Clone)]
pub struct Store<const PROGRAMS: usize, C: Capacity> {
    entries: [Entry<C>; PROGRAMS],
    layouts: C::Nodes<Layout<C>>,
    replaced: Replaced,
    pub stats: CacheStats,
}

#[derive(Clone)]
struct Entry<C: Capacity> {
    core: Core<C>,
    layouts: Range<usize>,
    change: Change,
    /// The number of lookups there had been when it was last used, or 0 if it is vacant.
    used: u64,
}

impl<const PROGRAMS: usize, C: Capacity> Store<PROGRAMS, C> {
    pub const EMPTY: Self = Self {
        entries: [const {
            Entry { core: Core::new(List::EMPTY, List::EMPTY), layouts: 0..0, change: 0, used: 0 }
        }; PROGRAMS],
        layouts: List::EMPTY,
        replaced: Replaced::NONE,
        stats: CacheStats { hits: 0, misses: 0, evictions: 0 },
    };

    /// The program in an entry, if there is one.
    #[inline(always)]
    pub fn get(&self, at: usize) -> Option<Plan<'_, C>> {
        let entry = self.entries.get(at).filter(|entry| entry.used != 0)?;
        Some(entry.core.plan(self.layouts.get(entry.layouts.clone())?))
    }

    pub fn find<'a>(&self, layouts: impl Iterator<Item = LayoutRef<'a>> + Clone) -> Option<usize> {
        self.entries.iter().position(|entry| entry.used != 0 && entry.core.suits(layouts.clone()))
    }

    /// The program that was used last, of those whose inputs have these ranks and types.
    pub fn model<'a>(
        &self,
        layouts: impl Iterator<Item = LayoutRef<'a>> + Clone,
    ) -> Option<Plan<'_, C>> {
        let akin = self
            .entries
            .iter()
            .enumerate()
            .filter(|(_, entry)| HOSTED && entry.core.is_akin(layouts.clone()));
        self.get(akin.max_by_key(|(_, entry)| entry.used)?.0)
    }

    #[inline(always)]
    pub fn count_hit(&mut self, at: usize) {
        let now = self.stats.hit();
        self.entries.get_mut(at).into_iter().for_each(|entry| entry.used = now);
    }

    pub fn len(&self) -> usize {
        self.entries.iter().filter(|entry| entry.used != 0).count()
    }

    /// Keeps a copy of a program, and returns its entry.
    pub fn admit(&mut self, new: Plan<'_, C>) -> Result<usize, Error> {
        let held = self.entries.iter().filter(|entry| entry.used != 0);
        let candidates = held.map(|entry| Candidate {
            core: &entry.core,
            change: entry.change,
            used: entry.used,
        });
        let is_full = self.entries.iter().all(|entry| entry.used != 0);
        let (change, victim) = self.replaced.choose(new.core, candidates, is_full);
        self.evict(victim.filter(|_| is_full));
        while C::Nodes::<Layout<C>>::ROOM.wrapping_sub(self.layouts.len()) < new.layouts.len() {
            self.evict(self.entries.iter().map(|entry| entry.used).filter(|&used| used != 0).min());
        }

        let vacant = self.entries.iter_mut().enumerate().find(|(_, entry)| entry.used == 0);
        let (at, entry) = vacant.ok_or(Error::Capacity { what: "programs", capacity: PROGRAMS })?;
        let start = self.layouts.len();
        entry.core.assign(new.core)?;
        self.layouts.append(NODES, new.layouts)?;
        (entry.layouts, entry.change, entry.used) =
            (start..self.layouts.len(), change, self.stats.lookups());
        Ok(at)
    }

    fn evict(&mut self, used: Option<u64>) {
        if let Some(at) = self.entries.iter().position(|entry| Some(entry.used) == used) {
            self.stats.evictions = self.stats.evictions.wrapping_add(1);
            self.vacate(at);
        }
    }

    pub fn vacate(&mut self, at: usize) {
        let Some(entry) = self.entries.get_mut(at) else { return };
        let (gap, all) = (core::mem::replace(&mut entry.layouts, 0..0), self.layouts.len());
        entry.used = 0;
        for (to, from) in (gap.start..all).zip(gap.end..all) {
            if let Ok([to, from]) = self.layouts.get_disjoint_mut([to, from]) {
                to.clone_from(from);
            }
        }
        self.layouts.keep(all.wrapping_sub(gap.len()));
        for Entry { layouts, .. } in
            self.entries.iter_mut().filter(|later| later.layouts.start >= gap.end)
        {
            *layouts = layouts.start.wrapping_sub(gap.len())..layouts.end.wrapping_sub(gap.len());
        }
    }
}
