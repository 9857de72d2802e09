//! What a cache counts.

/// What a cache has done since it was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct CacheStats {
    /// The times that a program was asked for and found.
    pub hits: u64,
    /// The times that one was not, whether or not it could then be built.
    pub misses: u64,
    /// The programs dropped to make room. Those removed or cleared do not count.
    pub evictions: u64,
}

impl CacheStats {
    #[inline]
    pub(super) fn lookups(&self) -> u64 {
        self.hits.wrapping_add(self.misses)
    }

    /// Counts a hit, and returns the number of lookups so far.
    #[inline]
    pub(super) fn hit(&mut self) -> u64 {
        self.hits = self.hits.wrapping_add(1);
        self.lookups()
    }
}
