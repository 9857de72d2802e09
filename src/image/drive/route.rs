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
    if job.rooms.across_first {
        return Route::Down;
    }
    // Only filtering across can rearrange a row's lanes.
    let in_order = (0..plane.count)
        .zip(&plane.channels)
        .all(|(place, channel)| usize::from(channel.offset) == place);
    if !in_order || plane.count != plane.group || (plane.count > 1 && !job.form.interleaves) {
        return Route::Across;
    } else if plane.guide.copies {
        return Route::Down;
    }
    let ([down, across], kernels) =
        (swapped([&job.plan.axes[0], &job.plan.axes[1]], job.form.swaps), job.kernels);
    let both = if down.halves() && across.halves() {
        kernels.halve.filter(|_| plane.group != 3 || kernels.triples)
    } else {
        let merged = !core::ptr::eq(plane.guide, &job.across[0]);
        kernels.sparse.filter(|_| down.is_short() && across.is_sparse(plane.group, merged))
    };
    both.filter(|_| job.len[1] >= FEWEST_AT_ONCE).map_or(Route::Across, Route::Both)
}
