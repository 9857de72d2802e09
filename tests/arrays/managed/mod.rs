//! Arrays that move between the host and a device.

mod borrowed;
mod model;
mod pools;
mod strict;

use std::ops::Bound;

use crate::common::heap::{CAP, without_allocating};
use strict::Strict;
use stridekit::managed::{Managed, Side, Simulated};
use stridekit::reduce::Sum;
use stridekit::{Error, View};

const _: () = {
    use stridekit::managed::{Counters, Event, Fault, Manager, Part};
    const fn crosses_threads<T: Send + Sync>() {}
    crosses_threads::<(Managed<u8, Simulated>, Part<'_, u8, &Manager<Simulated>>)>();
    crosses_threads::<(Counters, Event, Fault)>();
};

#[track_caller]
fn message<T>(result: Result<T, Error>) -> String {
    result.err().expect("an error").to_string()
}

#[test]
fn the_second_side_is_allocated_on_first_use() -> Result<(), Error> {
    let device = Strict::default();
    let allocated =
        |array: &Managed<u32, _>| [Side::Host, Side::Device].map(|s| array.is_allocated(s));
    let mut array = Managed::new(&device, 5)?;
    assert_eq!(allocated(&array), [true, false]);
    assert_eq!(array.device()?, [0; 5]);
    assert_eq!(allocated(&array), [true, true]);

    let mut array = Managed::new_on(&device, 5, Side::Device)?;
    array.device_overwrite()?.fill(3);
    array.set(1, 4)?;
    assert_eq!((array.get(1)?, array.to_vec()?), (4, vec![3, 4, 3, 3, 3]));
    assert_eq!(allocated(&array), [false, true]);
    assert_eq!(array.host()?.reduce(Sum)?, 16);
    assert_eq!(allocated(&array), [true, true]);
    assert!(array.is_current(Side::Host) && array.is_current(Side::Device));
    Ok(())
}

#[test]
fn a_new_array_writes_nothing_until_it_is_borrowed() -> Result<(), Error> {
    let device = Strict::default();
    let mut array = Managed::<u8, _>::new(&device, 100)?;
    array.range(..1)?.host()?;
    let start = std::ptr::with_exposed_provenance::<u8>(device.live.borrow()[0].0);
    // SAFETY: the device has filled the hundred bytes, and nothing borrows them.
    let bytes = unsafe { std::slice::from_raw_parts(start, 100) };
    assert_eq!((bytes[0], &bytes[1..]), (0, &[strict::FRESH; 99][..]));
    Ok(())
}

#[test]
fn an_array_of_no_bytes_never_calls_its_device() -> Result<(), Error> {
    let device = Strict::default();
    without_allocating(|| {
        let mut empty = Managed::<u64, _>::new_on(&device, 0, Side::Device)?;
        assert!(empty.host_mut()?.is_empty() && empty.device_overwrite()?.is_empty());
        empty.evict(Side::Device)?;
        assert_eq!(empty.try_clone()?.into_vec()?, []);

        let mut units = Managed::<(), _>::new(&device, 7)?;
        units.set(6, ())?;
        units.resize(9)?;
        assert_eq!((units.host()?.len(), units.into_vec()?.len()), (9, 9));
        Ok::<_, Error>(())
    })?;
    assert_eq!(device.calls.get(), 0);
    Ok(())
}

#[test]
fn the_host_side_is_an_ordinary_view_and_destination() -> Result<(), Error> {
    let mut array = Managed::new(Simulated::new(), 6)?;
    let transposed = View::new(&[1, 2, 3, 4, 5, 6], [2, 3])?.permute([1, 0])?;
    transposed.copy_into(&mut array.host_overwrite()?.reshape([3, 2])?)?;
    assert_eq!(array.device()?, [1, 4, 2, 5, 3, 6]);
    Ok(())
}

#[test]
fn a_repeated_overwrite_neither_moves_nor_clears() -> Result<(), Error> {
    let device = Strict::default();
    let mut array = Managed::<u32, _>::new(&device, 100)?;
    let mut round = |value| {
        array.host_overwrite()?.fill(value);
        array.device_overwrite()?.fill(value + 1);
        Ok::<_, Error>(device.calls.get())
    };
    assert_eq!(round(1)?, round(3)?);
    assert!(array.host_overwrite()?.view().iter().all(|&x| x == 3));
    assert_eq!(device.moved.get(), [0, 0]);
    Ok(())
}

#[test]
fn one_element_goes_there_and_back_alone() -> Result<(), Error> {
    let device = Strict::default();
    let mut array = Managed::from_vec(&device, vec![1u32; 100_000]);
    array.range(777..778)?.device_mut()?[0] += 1;
    assert_eq!(array.host()?[[777]], 2);
    assert_eq!(device.moved.get(), [4, 4]);
    Ok(())
}

#[test]
fn scattered_writes_move_only_themselves_though_the_runs_overflow() -> Result<(), Error> {
    let device = Strict::default();
    let mut array = Managed::from_vec(&device, vec![0u8; 10_000]);
    array.device()?;
    device.moved.take();
    for at in (50..10_000).step_by(100) {
        array.range(at..at + 2)?.host_mut()?.fill(1);
    }
    assert_eq!(array.device()?.iter().filter(|&&x| x == 1).count(), 200);
    assert_eq!(device.moved.get(), [0, 200]);
    Ok(())
}

#[test]
fn an_element_survives_a_set_when_no_upload_works() -> Result<(), Error> {
    for first_side in [Side::Host, Side::Device] {
        let device = Strict::default();
        let mut array = Managed::<u32, _>::new_on(&device, 3, first_side)?;
        array.device_overwrite()?.copy_from_slice(&[1, 2, 3]);
        device.uploads_fail.set(true);
        assert_eq!(message(array.set(1, 9)), "a transfer failed on the device with code 7");
        assert_eq!(array.to_vec()?, [1, 2, 3]);
        device.uploads_fail.set(false);
        assert_eq!(array.device()?, [1, 2, 3]);
    }
    Ok(())
}

#[test]
fn an_element_survives_a_set_when_the_host_cannot_take_it_either() -> Result<(), Error> {
    for exported in [false, true] {
        let device = Strict::default();
        let mut array = Managed::<u32, _>::new_on(&device, 3, Side::Device)?;
        array.device_overwrite()?.copy_from_slice(&[1, 2, 3]);
        device.uploads_fail.set(true);
        device.host_is_full.set(!exported);
        device.exported.set(exported);
        assert!(array.set(1, 9).is_err() && array.set(2, 9).is_err());
        assert!(array.device().is_err() && array.evict(Side::Device).is_err());
        assert_eq!((array.get(0)?, array.get(1)?, array.get(2)?), (1, 2, 3));
        assert_eq!(array.to_vec()?, [1, 2, 3]);

        device.exported.set(false);
        let [mut longer, mut shorter] = [array.try_clone()?, array.try_clone()?];
        longer.resize(4)?;
        shorter.resize(1)?;
        device.uploads_fail.set(false);
        assert_eq!(array.device()?, [1, 2, 3]);
        assert_eq!((longer.device()?, shorter.device()?), (&[1, 2, 3, 0][..], &[1][..]));
    }
    Ok(())
}

#[test]
fn a_large_element_is_set_only_once_the_host_has_it_too() -> Result<(), Error> {
    let device = Strict::default();
    let mut array = Managed::<[u8; 33], _>::new_on(&device, 2, Side::Device)?;
    array.device_overwrite()?.fill([1; 33]);
    device.uploads_fail.set(true);
    for host_is_full in [true, false] {
        device.host_is_full.set(host_is_full);
        assert!(array.set(1, [9; 33]).is_err());
        assert_eq!(array.to_vec()?, [[1; 33]; 2]);
    }
    device.uploads_fail.set(false);
    array.set(0, [9; 33])?;
    assert_eq!(array.device_mut()?, [[9; 33], [1; 33]]);
    device.exported.set(true);
    assert!(matches!(array.set(0, [7; 33]), Err(Error::Exported { .. })));
    assert_eq!(array.get(0)?, [9; 33]);
    Ok(())
}

#[test]
fn a_vec_goes_in_and_out_without_a_copy() -> Result<(), Error> {
    let mut vec = Vec::with_capacity(10);
    vec.extend([1u16, 2, 3]);
    let before = (vec.as_ptr(), vec.capacity());
    let mut array = Managed::from_vec(Simulated::new(), vec);
    array.device_mut()?.reverse();
    let vec = without_allocating(|| array.into_vec().map_err(Error::from))?;
    assert_eq!(((vec.as_ptr(), vec.capacity()), &vec[..]), (before, &[3, 2, 1][..]));
    Ok(())
}

#[test]
fn a_clone_is_separate() -> Result<(), Error> {
    let mut array = Managed::from_vec(Simulated::new(), vec![1, 2]);
    array.device()?;
    let mut clone = array.try_clone()?;
    clone.set(0, 9)?;
    assert_eq!((array.device()?, clone.device()?), (&[1, 2][..], &[9, 2][..]));
    assert_eq!((array.into_vec()?, clone.into_vec()?), (vec![1, 2], vec![9, 2]));
    Ok(())
}

#[test]
fn an_exported_array_stays_on_the_device_and_is_read_afresh() -> Result<(), Error> {
    let device = Strict::default();
    let mut array = Managed::from_vec(&device, vec![1u8, 2, 3]);
    array.device_mut()?;
    device.exported.set(true);
    let exported = "the device memory is exported, and its consumer still holds it";
    assert_eq!(message(array.evict(Side::Device)), exported);
    assert_eq!(message(array.resize(9)), exported);
    assert_eq!(message(array.host_mut()), exported);
    assert_eq!(message(array.range(1..)?.host_overwrite()), exported);
    array.set(0, 7)?;
    array.evict(Side::Host)?;
    device.moved.take();
    for _ in 0..2 {
        assert!(array.host()?.iter().eq(&[7, 2, 3]));
    }
    assert_eq!(device.moved.get(), [6, 0]);
    device.exported.set(false);
    array.evict(Side::Device)
}

#[test]
fn bad_positions_and_sizes_are_refused() -> Result<(), Error> {
    let mut array = Managed::from_vec(Simulated::new(), vec![1u32, 2, 3]);
    assert_eq!(message(array.get(3)), "index 3 is out of range for axis 0 of length 3");
    assert_eq!(message(array.set(9, 0)), "index 9 is out of range for axis 0 of length 3");
    assert_eq!(message(array.range(1..=3)), "the view spans elements 1..4 of a buffer of length 3");
    let backwards = (Bound::Excluded(1), Bound::Excluded(1));
    assert_eq!(message(array.range(backwards)), "the range 2..1 ends before it starts");
    assert!(array.range(..=usize::MAX).is_err());
    assert!(array.range(3..)?.device()?.is_empty());
    assert!(matches!(array.resize(usize::MAX / 4), Err(Error::Overflow { .. })));
    assert!(matches!(
        Managed::<u16, _>::new(Simulated::new(), usize::MAX),
        Err(Error::Overflow { .. })
    ));
    assert_eq!(message(array.resize(CAP)), format!("cannot allocate {} bytes", 4 * CAP));
    assert_eq!(array.into_vec()?, [1, 2, 3]);
    Ok(())
}

#[test]
fn the_simulated_device_runs_out_of_memory_and_fails_on_request() -> Result<(), Error> {
    let device = Simulated::with_memory(100);
    let mut first = Managed::from_vec(&device, vec![1u8; 60]);
    let mut second = Managed::from_vec(&device, vec![2u8; 60]);
    first.device_mut()?[0] = 9;
    assert_eq!(message(second.device()), "cannot allocate 60 bytes on the device");
    first.evict(Side::Device)?;

    device.fail_after(1);
    assert_eq!(message(second.device()), "a simulated upload failed on the device with code -1");
    assert_eq!(second.device()?, [2; 60]);
    assert_eq!(first.get(0)?, 9);
    Ok(())
}

#[test]
#[cfg(panic = "unwind")]
fn a_callback_that_panics_leaves_the_array_whole() -> Result<(), Error> {
    use std::panic::{AssertUnwindSafe, catch_unwind};
    use stridekit::managed::{Event, Manager};

    let manager = Manager::with_callback(Simulated::new(), |event| {
        assert!(!matches!(event, Event::Moved { to: Side::Device, .. }));
    });
    let mut array = Managed::from_vec(&manager, vec![1, 2]);
    array.range(..1)?.device_overwrite()?[0] = 5;
    assert!(catch_unwind(AssertUnwindSafe(|| array.device_mut().is_ok())).is_err());
    assert_eq!(array.host()?.as_slice(), Some(&[5, 2][..]));

    assert!(catch_unwind(AssertUnwindSafe(|| array.set(0, 6))).is_err());
    assert_eq!(array.get(0)?, 5);
    assert!(catch_unwind(AssertUnwindSafe(|| array.range(..1)?.device().map(drop))).is_err());
    Ok(())
}
