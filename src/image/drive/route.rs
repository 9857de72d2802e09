//! The choice of kernels for one plane.
#![forbid(unsafe_code)]

use super::job::Job;
use super::plane::Plane;
use crate::image::kernel::Both;
use crate::image::plan::BothWays;

#[derive(Clone, Copy)]
pub enum Route {
    /// Filtering down is the last step: the rows have been filtered across, or need not be.
    Down,
    /// Down into the band, and then across.
    Across,
    /// One kernel goes both ways.
    Both(unsafe fn(&Both<'_>)),
}

#[inline]
pub fn choose(job: &Job<'_>, plane: &Plane<'_>) -> Route {
    if job.walk.rooms.across_first {
        return Route::Down;
    }
    // Only filtering across can rearrange a row's lanes.
    let in_order = (0..plane.channels.count).all(|place| plane.channels.get(place).offset == place);
    if !in_order
        || plane.channels.count != plane.channels.group
        || (plane.channels.count > 1 && !job.walk.form.interleaves)
    {
        return Route::Across;
    } else if plane.channels.guide.copies {
        return Route::Down;
    }
    let (kernels, group) = (job.walk.kernels, plane.channels.group);
    let both = match job.plan.both_ways(job.walk.form.swaps, group, plane.merged) {
        Some(BothWays::Halve) if group != 3 || kernels.triples => kernels.halve,
        Some(BothWays::Sparse) => kernels.sparse,
        _ => None,
    };
    both.map_or(Route::Across, Route::Both)
}
