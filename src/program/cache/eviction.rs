//! Which program makes room for a new one.
//!
//! It is the least recently used, unless the new one continues a **series**: layouts that keep changing
//! in the same lengths and in nothing else, as a decoder's do. A series replaces its own programs.

use crate::program::capacity::Capacity;
use crate::program::compile::Core;

/// A bit for each axis whose length differs between two lists of layouts.
pub type Change = u32;

/// A program that is held.
pub struct Candidate<'a, C: Capacity> {
    pub core: &'a Core<C>,
    /// How it differed from the nearest program when it came.
    pub change: Change,
    /// It is higher for a later use.
    pub used: u64,
}

/// The digests of the layouts that series have replaced last. If those come back, it was no series, but a
/// few sizes in turn, which deserve a place each.
#[derive(Clone)]
pub struct Replaced([u32; 4]);

impl Replaced {
    pub const NONE: Self = Self([0; 4]);

    /// The `new` program's change, and the `used` of the candidate that would make room for it.
    #[inline(never)]
    pub fn choose<'a, C: Capacity>(
        &mut self,
        new: &Core<C>,
        candidates: impl Iterator<Item = Candidate<'a, C>> + Clone,
        is_full: bool,
    ) -> (Change, Option<u64>) {
        let (mut nearest, mut series, mut latest, mut oldest) = (0, 0, (0, 0), None::<u64>);
        for Candidate { core, change: own, used } in candidates.clone() {
            let (change, by_one) = change(core, new);
            if change != 0 && (nearest == 0 || change.count_ones() < Change::count_ones(nearest)) {
                nearest = change;
            }
            if change != 0
                && change == own
                && (series == 0 || change.count_ones() < Change::count_ones(series))
            {
                series = change;
            }
            // One more than last time needs no history to be taken for a series.
            latest = latest.max((used, if by_one { change } else { 0 }));
            oldest = Some(oldest.map_or(used, |oldest| oldest.min(used)));
        }
        let is_nearest = Change::count_ones(series) == Change::count_ones(nearest);
        let series = if latest.1 != 0 {
            latest.1
        } else if is_nearest {
            series
        } else {
            0
        };
        if series == 0 {
            return (nearest, oldest);
        } else if is_full && !self.0.contains(&digest(new)) {
            let members = candidates.filter(|candidate| change(candidate.core, new).0 == series);
            if let Some(Candidate { core, used, .. }) = members.min_by_key(|member| member.used) {
                let [a, b, c, _] = self.0;
                (self.0, oldest) = ([digest(core), a, b, c], Some(used));
            }
        }
        (series, oldest)
    }
}

/// The lengths that differ, or none if more than lengths do; and whether each is one more in `new`.
fn change<C: Capacity>(old: &Core<C>, new: &Core<C>) -> (Change, bool) {
    let (mut change, mut by_one, mut bit) = (0, true, 1 as Change);
    if old.inputs.len() != new.inputs.len() {
        return (0, false);
    }
    for (old, new) in old.inputs.iter().zip(new.inputs.iter()) {
        let (old, new) = (old.as_layout(), new.as_layout());
        if (old.rank(), old.stored) != (new.rank(), new.stored) {
            return (0, false);
        }
        for (&old, &new) in old.shape().iter().zip(new.shape()) {
            if old != new {
                (change, by_one) = (change | bit, by_one && old.wrapping_add(1) == new);
            }
            bit = bit.rotate_left(1);
        }
    }
    (change, by_one)
}

fn digest<C: Capacity>(core: &Core<C>) -> u32 {
    let lens = core.inputs.iter().flat_map(|input| input.as_layout().shape());
    lens.fold(1, |digest: u32, &len| (digest.rotate_left(5) ^ len as u32).wrapping_mul(0x9E37_79B1))
}
