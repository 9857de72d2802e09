//! Arrays that follow their use between the host's memory and a device's.
//!
//! A [`Managed`] array is reached only by borrowing it on one side, and the borrow first moves
//! whatever is stale there. So a stale read cannot be written.
//!
//! | To | On the host | On the device | Moves in | Makes the other side stale |
//! |---|---|---|---|---|
//! | read | [`host`] | [`device`] | what is stale | no |
//! | update | [`host_mut`] | [`device_mut`] | what is stale | yes |
//! | replace | [`host_overwrite`] | [`device_overwrite`] | nothing | yes |
//!
//! A [`Device`] supplies the memory and the transfers. Nothing here needs an allocator. The `std`
//! feature adds a simulated device, pools and counters, and `cuda` adds NVIDIA's GPUs.
//!
//! [`host`]: Managed::host
//! [`host_mut`]: Managed::host_mut
//! [`host_overwrite`]: Managed::host_overwrite
//! [`device`]: Managed::device
//! [`device_mut`]: Managed::device_mut
//! [`device_overwrite`]: Managed::device_overwrite
#![deny(clippy::indexing_slicing, clippy::arithmetic_side_effects)]

mod array;
mod borrow;
mod coherence;
mod device;
mod memory;
mod runs;
mod spare;

pub use array::Managed;
pub use borrow::Part;
#[cfg(any(feature = "cuda", feature = "cuda-unpinned"))]
pub(crate) use coherence::Access;
pub use device::{Device, Fault};
#[cfg(feature = "std")]
pub(crate) use {array::as_places, device::forward, memory::Owner};

#[cfg(feature = "std")]
pub use crate::std_ext::managed::{Counters, Event, Manager, Simulated, SimulatedBuffer};

/// One of the two places where an array can be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Side {
    /// Ordinary memory.
    #[default]
    Host,
    /// The memory of a [`Device`].
    Device,
}

impl Side {
    const BOTH: [Self; 2] = [Self::Host, Self::Device];

    fn other(self) -> Self {
        match self {
            Self::Host => Self::Device,
            Self::Device => Self::Host,
        }
    }
}
