//! The families of managed arrays. Those on a GPU are in `benches/managed.rs`.

use stridekit::managed::Side;

use crate::family::{Family, Target};
use crate::jobs::managed::{allocation, borrows, one_element, whole};

/// Past this, a whole round trip is two `memcpy`s and takes gigabytes.
const LARGEST_TRIP: usize = 128 << 20;

pub fn families() -> Vec<Family> {
    let sizes = || (0..=10).map(|power| 1 << (3 * power)).chain([i32::MAX as usize]);
    let allocations = |side, pooled| sizes().map(move |bytes| allocation(bytes, side, pooled));
    let like_a_vec = Target::Near { factor: 1.2, nanoseconds: 20.0 };
    let times = |factor| Target::Near { factor, nanoseconds: 0.0 };
    let on_device = allocations(Side::Device, false).chain(allocations(Side::Device, true));
    let trips = sizes().filter(|&bytes| bytes <= LARGEST_TRIP).map(whole);
    vec![
        Family::new("Host allocation", like_a_vec, allocations(Side::Host, false)),
        Family::new("Host allocation, pooled", like_a_vec, allocations(Side::Host, true)),
        Family::new("Device allocation", Target::Survey, on_device),
        Family::new("Borrow of current data", times(3.0), borrows()),
        Family::new("One-element round trip", times(1.2), sizes().map(one_element)),
        Family::new("Whole round trip", Target::Survey, trips),
    ]
}
