//! Pools, counters and a callback around any device.

use alloc::boxed::Box;
use alloc::sync::Arc;
use core::alloc::Layout;
use core::fmt;
use core::mem::MaybeUninit;
use core::ops::Range;
use core::ptr::NonNull;

use bytemuck::Pod;

use super::ledger::{Counters, Ledger};
use crate::managed::{Device, Fault, Side, forward};

/// What a [`Manager`] tells its callback. Sizes are as the array asked, before any rounding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Event {
    /// An array has got a buffer, new or from the pool.
    #[non_exhaustive]
    Allocated {
        /// Where the buffer is.
        side: Side,
        /// Its size.
        bytes: usize,
    },
    /// An array has given a buffer up.
    #[non_exhaustive]
    Freed {
        /// Where the buffer is.
        side: Side,
        /// Its size.
        bytes: usize,
    },
    /// Data has been copied from one side to the other.
    #[non_exhaustive]
    Moved {
        /// Where it went.
        to: Side,
        /// Its size.
        bytes: usize,
    },
}

type Callback = dyn Fn(Event) + Send + Sync;

/// A [`Device`] that wraps another, keeps the buffers that arrays free for the next ones, and
/// counts what happens. Its clones share all of that, across threads too.
///
/// Each side has a pool, which holds at most 256 MiB of idle buffers unless told otherwise. The
/// oldest go to make room for a new one. Sizes are rounded up by at most an eighth, and to at least
/// 64 bytes, even if the pool is off. An allocation that finds no room empties that side's pool and
/// tries again.
///
/// ```
/// use stridekit::managed::{Managed, Manager, Side, Simulated};
///
/// let manager = Manager::new(Simulated::new());
/// for _ in 0..3 {
///     Managed::from_vec(&manager, vec![1u32; 100]).device()?;
/// }
/// let counters = manager.counters(Side::Device);
/// assert_eq!((counters.allocations, counters.reuses, counters.moved_bytes), (3, 2, 1200));
/// # Ok::<(), stridekit::Error>(())
/// ```
pub struct Manager<D: Device>(Arc<Shared<D>>);

struct Shared<D: Device> {
    device: D,
    on_host: Ledger<HostBlock>,
    on_device: Ledger<D::Buffer>,
    callback: Option<Box<Callback>>,
}

struct HostBlock(NonNull<u8>);

// SAFETY: an idle block is plain memory that nothing else uses.
unsafe impl Send for HostBlock {}

impl<D: Device> Manager<D> {
    /// Wraps `device`, with empty pools.
    pub fn new(device: D) -> Self {
        Self::build(device, None)
    }

    /// Also has `callback` told of each allocation, free and move, once that has succeeded. It
    /// runs on the thread that caused the event, with no lock held. If it panics, no contents are
    /// lost, but a buffer that was being allocated or freed may leak.
    pub fn with_callback(device: D, callback: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self::build(device, Some(Box::new(callback)))
    }

    fn build(device: D, callback: Option<Box<Callback>>) -> Self {
        Self(Arc::new(Shared {
            device,
            on_host: Ledger::new(),
            on_device: Ledger::new(),
            callback,
        }))
    }

    /// The device that is wrapped.
    pub fn inner(&self) -> &D {
        &self.0.device
    }

    /// What has happened on `side` so far.
    pub fn counters(&self, side: Side) -> Counters {
        match side {
            Side::Host => self.0.on_host.counters(),
            Side::Device => self.0.on_device.counters(),
        }
    }

    /// Sets the most bytes that the pool of `side` may hold idle, and trims it to that.
    /// A limit of 0 turns it off.
    pub fn set_pool_limit(&self, side: Side, bytes: usize) {
        match side {
            Side::Host => self.0.on_host.set_limit(bytes),
            Side::Device => self.0.on_device.set_limit(bytes),
        }
        self.trim(side, bytes);
    }

    /// Frees idle buffers of `side`, the largest first, until at most `keep` bytes are left.
    pub fn trim(&self, side: Side, keep: usize) {
        self.0.trim(side, keep);
    }

    #[inline]
    fn report(&self, event: Event) {
        if let Some(callback) = &self.0.callback {
            callback(event);
        }
    }
}

impl<D: Device> Shared<D> {
    fn trim(&self, side: Side, keep: usize) {
        // SAFETY: a ledger hands out each block once, with the layout that it was allocated for.
        unsafe {
            match side {
                Side::Host => {
                    self.on_host.trim(keep, |block, layout| self.device.free_host(block.0, layout));
                }
                Side::Device => {
                    self.on_device.trim(keep, |block, layout| self.device.free(block, layout));
                }
            }
        }
    }
}

impl<D: Device> Drop for Shared<D> {
    fn drop(&mut self) {
        self.trim(Side::Device, 0);
        self.trim(Side::Host, 0);
    }
}

// SAFETY: transfers and loans are `D`'s. So is the memory: a ledger allocates at least the layout
// asked for, and gives a block to one user at a time. A buffer that others hold is never kept.
unsafe impl<D: Device> Device for Manager<D> {
    forward!(Self::inner);

    unsafe fn upload(&self, src: &[u8], dst: &mut D::Buffer, at: usize) -> Result<(), Fault> {
        // SAFETY: passed on from the caller.
        unsafe { self.inner().upload(src, dst, at) }?;
        self.0.on_device.count_move(src.len());
        self.report(Event::Moved { to: Side::Device, bytes: src.len() });
        Ok(())
    }

    unsafe fn download(
        &self,
        src: &D::Buffer,
        at: usize,
        dst: &mut [MaybeUninit<u8>],
    ) -> Result<(), Fault> {
        // SAFETY: passed on from the caller.
        unsafe { self.inner().download(src, at, dst) }?;
        self.0.on_host.count_move(dst.len());
        self.report(Event::Moved { to: Side::Host, bytes: dst.len() });
        Ok(())
    }

    #[inline]
    unsafe fn allocate(&self, layout: Layout) -> Result<D::Buffer, Fault> {
        // SAFETY: the ledger asks for no less than the caller does.
        let fresh = |layout| unsafe { self.inner().allocate(layout) };
        let buffer = self.0.on_device.allocate(layout, fresh, || self.trim(Side::Device, 0))?;
        self.report(Event::Allocated { side: Side::Device, bytes: layout.size() });
        Ok(buffer)
    }

    #[inline]
    unsafe fn free(&self, buffer: D::Buffer, layout: Layout) {
        let reusable = !self.is_held(&buffer);
        // SAFETY: the ledger gives the layout that it allocated the buffer for.
        let free = |buffer, layout| unsafe { self.inner().free(buffer, layout) };
        self.0.on_device.free(buffer, layout, reusable, free);
        self.report(Event::Freed { side: Side::Device, bytes: layout.size() });
    }

    #[inline]
    unsafe fn allocate_host(&self, layout: Layout) -> Result<NonNull<u8>, Fault> {
        // SAFETY: the ledger asks for no less than the caller does.
        let fresh = |layout| unsafe { self.inner().allocate_host(layout) }.map(HostBlock);
        let block = self.0.on_host.allocate(layout, fresh, || self.trim(Side::Host, 0))?;
        self.report(Event::Allocated { side: Side::Host, bytes: layout.size() });
        Ok(block.0)
    }

    #[inline]
    unsafe fn free_host(&self, start: NonNull<u8>, layout: Layout) {
        // SAFETY: the ledger gives the layout that it allocated the block for.
        let free = |block: HostBlock, layout| unsafe { self.inner().free_host(block.0, layout) };
        self.0.on_host.free(HostBlock(start), layout, true, free);
        self.report(Event::Freed { side: Side::Host, bytes: layout.size() });
    }
}

impl<D: Device> Clone for Manager<D> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<D: Device + fmt::Debug> fmt::Debug for Manager<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Manager")
            .field("device", self.inner())
            .field("on_host", &self.counters(Side::Host))
            .field("on_device", &self.counters(Side::Device))
            .finish()
    }
}
