//! The choice of kernels for one plane.
#![forbid(unsafe_code)]

use super::job::Job;
use super::plane::Plane;
use crate::image::kernel::{Both, FEWEST_AT_ONCE};
use crate::image::orientation::swapped;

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
    let ([down, across], kernels) =
        (swapped([&job.plan.axes[0], &job.plan.axes[1]], job.walk.form.swaps), job.walk.kernels);
    // Chroma does not halve with its luma: after an odd crop, its windows overlap.
    let (merged, group) =
        (!core::ptr::eq(plane.channels.guide, &job.across[0]), plane.channels.group);
    let both = if down.halves() && across.halves() && !merged {
        kernels.halve.filter(|_| group != 3 || kernels.triples)
    } else {
        kernels.sparse.filter(|_| down.is_short() && across.is_sparse(group, merged))
    };
    both.filter(|_| job.walk.len[1] >= FEWEST_AT_ONCE).map_or(Route::Across, Route::Both)
}
