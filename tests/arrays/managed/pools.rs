//! The manager's pools, counters and callback.

use std::sync::mpsc;

use stridekit::Error;
use stridekit::bytemuck::{Pod, Zeroable};
use stridekit::managed::{Event, Managed, Manager, Side, Simulated};

use super::strict::Strict;
use crate::common::heap::without_allocating;
use crate::common::scale::scaled;

const SIDES: [Side; 2] = [Side::Host, Side::Device];

#[test]
fn the_callback_and_the_counters_give_every_size() -> Result<(), Error> {
    let (sender, events) = mpsc::channel();
    let manager = Manager::with_callback(Simulated::new(), move |e| sender.send(e).unwrap());
    let mut array = Managed::<u32, _>::new(&manager, 25)?;
    array.host_mut()?.fill(1);
    array.device_mut()?.fill(2);
    array.range(..10)?.host()?;
    let [host, device] = SIDES.map(|side| manager.counters(side));
    assert_eq!((host.allocations, host.used_bytes, host.moves, host.moved_bytes), (1, 100, 1, 40));
    assert_eq!((device.frees, device.used_bytes, device.moved_bytes), (0, 100, 100));
    drop(array);
    let events: Vec<_> = events.try_iter().collect();
    assert!(
        matches!(
            events[..],
            [
                Event::Allocated { side: Side::Host, bytes: 100, .. },
                Event::Allocated { side: Side::Device, bytes: 100, .. },
                Event::Moved { to: Side::Device, bytes: 100, .. },
                Event::Moved { to: Side::Host, bytes: 40, .. },
                Event::Freed { side: Side::Device, bytes: 100, .. },
                Event::Freed { side: Side::Host, bytes: 100, .. },
            ]
        ),
        "{events:?}"
    );
    Ok(())
}

#[test]
fn a_reused_buffer_costs_no_allocation_and_shows_nothing_of_its_last_user() -> Result<(), Error> {
    let manager = Manager::new(Simulated::new());
    let use_once = || {
        let mut array = Managed::<u8, _>::new(&manager, 1000)?;
        assert!(array.host_overwrite()?.view().iter().all(|&x| x == 0));
        assert_eq!(array.device_overwrite()?, [0; 1000]);
        array.device_mut()?.fill(9);
        array.host().map(drop)
    };
    use_once()?;
    without_allocating(use_once)?;
    assert_eq!(SIDES.map(|side| manager.counters(side).reuses), [1, 1]);
    Ok(())
}

#[test]
fn a_block_fits_its_request_and_wastes_at_most_an_eighth() -> Result<(), Error> {
    let manager = Manager::new(Simulated::new());
    let small = 1..scaled(3000, 150);
    for bytes in small.chain((12..25).flat_map(|bits| (1 << bits) - 1..=(1 << bits) + 1)) {
        Managed::<u8, _>::new(&manager, bytes)?;
        let block = manager.counters(Side::Host).pooled_bytes;
        assert!((bytes..=64.max(bytes + bytes / 8)).contains(&block), "{block} for {bytes}");
        manager.trim(Side::Host, 0);
    }
    let largest = Managed::<u8, _>::new(&manager, isize::MAX as usize);
    assert!(matches!(largest, Err(Error::AllocationFailed { .. })));
    Ok(())
}

#[test]
fn a_pool_keeps_to_its_limit_and_trims_the_largest_first() -> Result<(), Error> {
    for side in SIDES {
        let device = Strict::default();
        let manager = Manager::new(&device);
        let held = || (manager.counters(side).pooled_bytes, device.live.borrow().len());
        manager.set_pool_limit(side, 1000);
        drop([512, 256, 1024, 128].map(|len| Managed::<u8, _>::new_on(&manager, len, side)));
        assert_eq!(held(), (896, 3));
        manager.trim(side, 500);
        assert_eq!(held(), (384, 2));
        manager.set_pool_limit(side, 0);
        Managed::<u8, _>::new_on(&manager, 1, side)?;
        assert_eq!(held(), (0, 0));
    }
    Ok(())
}

#[test]
fn the_oldest_idle_buffers_make_room_for_a_size_that_is_in_use() -> Result<(), Error> {
    // The CUDA scenarios do this in MiB, with the default limit.
    let unit = 1 << 10;
    for side in SIDES {
        for (idle, left) in [([224, 30], 30), ([30, 224], 224)] {
            let manager = Manager::new(Simulated::new());
            manager.set_pool_limit(side, 256 * unit);
            let cycle = |units| Managed::<u8, _>::new_on(&manager, units * unit, side).map(drop);
            idle.into_iter().try_for_each(cycle)?;
            (0..100).try_for_each(|_| cycle(4))?;
            let counters = manager.counters(side);
            assert_eq!((counters.reuses, counters.pooled_bytes), (99, (left + 4) * unit));
        }
    }
    Ok(())
}

#[test]
fn a_buffer_ages_from_its_last_use_and_displaces_only_what_it_must() -> Result<(), Error> {
    let device = Strict::default();
    let manager = Manager::new(&device);
    manager.set_pool_limit(Side::Host, 1024);
    let after = |len| {
        Managed::<u8, _>::new(&manager, len)?;
        Ok::<_, Error>((manager.counters(Side::Host).pooled_bytes, device.live.borrow().len()))
    };
    [64, 128, 256, 512, 64].into_iter().try_for_each(|len| after(len).map(drop))?;
    assert_eq!(after(2048)?, (960, 4), "one that can never fit displaces none");
    assert_eq!(after(384)?, (512 + 64 + 384, 3));
    assert_eq!(after(1024)?, (1024, 1));
    Ok(())
}

#[test]
fn idle_buffers_make_way_when_memory_runs_out() -> Result<(), Error> {
    let manager = Manager::new(Simulated::with_memory(1024));
    let new = |len| Managed::<u8, _>::new_on(&manager, len, Side::Device);
    new(512)?;
    let _all = new(1024)?;
    assert_eq!(manager.counters(Side::Device).pooled_bytes, 0);
    assert!(matches!(new(1), Err(Error::DeviceOutOfMemory { bytes: 1, .. })));
    Ok(())
}

#[test]
fn an_exported_buffer_is_not_pooled() -> Result<(), Error> {
    let device = Strict::default();
    let manager = Manager::new(&device);
    device.exported.set(true);
    Managed::<u8, _>::new_on(&manager, 100, Side::Device)?;
    assert_eq!((manager.counters(Side::Device).pooled_bytes, device.live.borrow().len()), (0, 0));
    Ok(())
}

#[test]
fn elements_aligned_beyond_a_block_go_past_the_pool() -> Result<(), Error> {
    #[derive(Clone, Copy)]
    #[repr(C, align(4096))]
    struct Page([u8; 4096]);
    // SAFETY: it is 4096 bytes and no padding.
    unsafe impl Zeroable for Page {}
    // SAFETY: likewise.
    unsafe impl Pod for Page {}

    let manager = Manager::new(Simulated::new());
    let mut pages = Managed::<Page, _>::new(&manager, 2)?;
    assert!(pages.host()?.as_ptr().is_aligned() && pages.device()?.as_ptr().is_aligned());
    drop(pages);
    assert_eq!(SIDES.map(|side| manager.counters(side).pooled_bytes), [0, 0]);
    Ok(())
}

#[test]
#[cfg(not(target_family = "wasm"))]
fn threads_share_a_manager_and_pass_arrays() {
    let manager = Manager::new(Simulated::new());
    let last = scaled(299, 70);
    let work = |value: u32| {
        let mut array = Managed::new(manager.clone(), 64).unwrap();
        for len in 65..=last {
            array.device_overwrite().unwrap().fill(value);
            array.resize(len).unwrap();
        }
        array
    };
    std::thread::scope(|scope| {
        for (value, thread) in [1, 2, 3].map(|value| (value, scope.spawn(move || work(value)))) {
            let values = thread.join().unwrap().into_vec().unwrap();
            assert_eq!(values, [vec![value; last - 1], vec![0]].concat());
        }
    });
    let counters = manager.counters(Side::Device);
    // Each thread has had a buffer of every length from 64 on.
    let buffers = 3 * (last as u64 - 63);
    assert_eq!((counters.allocations, counters.frees, counters.used_bytes), (buffers, buffers, 0));
}
