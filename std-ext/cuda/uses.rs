//! The work that streams have queued on a buffer, and whether cudarc's events order the next.
//!
//! cudarc has one event for a buffer's writers and one for its readers. Writers form a chain, since
//! each waits for the last. Readers do not, so their event remembers only one stream. And a stream
//! whose context object does not track neither waits nor records.
#![forbid(unsafe_code)]

use alloc::vec::Vec;

use super::stream::Lane;

/// Beyond this many uses, their lanes are forgotten. That costs at most a wait.
const CAPACITY: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Use {
    /// `None` is unlike every lane, itself included.
    pub lane: Option<Lane>,
    pub writes: bool,
    pub tracked: bool,
}

impl Use {
    fn shares_lane(self, other: Self) -> bool {
        self.lane.is_some() && self.lane == other.lane
    }
}

/// The different uses since the last wait. A use is noted before its work is queued, and the work
/// may never come. So a later use does not stand in for an earlier one.
#[derive(Debug, Default)]
pub struct Uses(Vec<Use>);

impl Uses {
    /// Whether `next` runs after all that it conflicts with, though the host does not wait.
    pub fn precede(&self, next: Use) -> bool {
        let readers = || self.0.iter().filter(|other| !other.writes);
        self.0.iter().all(|&earlier| {
            let recorded = earlier.tracked
                && (earlier.writes || readers().all(|&other| other.shares_lane(earlier)));
            !(earlier.writes || next.writes)
                || earlier.shares_lane(next)
                || (recorded && next.tracked)
        })
    }

    /// Whether a use that nothing orders would conflict with any of these.
    pub fn conflict(&self, writes: bool) -> bool {
        !self.precede(Use { lane: None, writes, tracked: false })
    }

    pub fn add(&mut self, new: Use) {
        if self.0.contains(&new) {
            return;
        }
        if self.0.len() >= CAPACITY {
            for old in core::mem::take(&mut self.0) {
                self.add(Use { lane: None, ..old });
            }
        }
        self.0.push(new);
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// For a wait on behalf of a reader. Others that share its borrow may be yet to queue their work.
    pub fn clear_writers(&mut self) {
        self.0.retain(|earlier| !earlier.writes);
    }
}
