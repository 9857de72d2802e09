//! Arrays over the caller's buffers, which get the contents back.

use std::alloc::Layout;

use stridekit::Error;
use stridekit::managed::{Managed, Side};

use super::strict::{Buffer, Strict};

type Array<'a> = Managed<u32, &'a Strict>;

/// An array over `[1, 2, 3, 4]` whose device has made the middle `[20, 30]`.
fn written<'a>(device: &'a Strict, host: &'a mut [u32; 4]) -> Result<Array<'a>, Error> {
    *host = [1, 2, 3, 4];
    let mut array = Managed::from_buffers(device, host, Buffer::new(Layout::new::<[u32; 4]>()))?;
    array.range(1..3)?.device_mut()?.iter_mut().for_each(|x| *x *= 10);
    Ok(array)
}

/// Checks what the caller finds after `work`, however the array ends.
#[track_caller]
fn leaves(expected: [u32; 4], work: impl Fn(&mut Array<'_>) -> Result<(), Error>) {
    for end in 0..3 {
        let (device, mut host) = (Strict::default(), [0; 4]);
        let mut array = written(&device, &mut host).unwrap();
        work(&mut array).unwrap();
        match end {
            0 => drop(array),
            1 => array.finish().unwrap(),
            _ => drop(array.into_vec().unwrap()),
        }
        assert_eq!(host, expected, "end {end}");
    }
}

#[test]
fn the_caller_gets_what_either_side_wrote() {
    leaves([1, 20, 30, 4], |_| Ok(()));
    leaves([7, 8, 30, 4], |array| array.set(0, 7).and(array.set(1, 8)));
    leaves([5; 4], |array| array.host_overwrite().map(|mut all| all.fill(5)));
    leaves([6; 4], |array| array.device_overwrite().map(|all| all.fill(6)));
    leaves([1, 20, 30, 4], |array| array.try_clone()?.set(0, 9));
}

#[test]
fn the_caller_gets_them_after_an_eviction_or_a_resize() {
    for side in [Side::Host, Side::Device] {
        leaves([4, 30, 20, 1], |array| {
            array.evict(side)?;
            array.device_mut()?.reverse();
            array.range(..2)?.host().map(drop)
        });
    }
    leaves([0, 4, 30, 20], |array| {
        array.resize(5)?;
        array.device_mut()?.reverse();
        array.resize(4)
    });
    leaves([20, 1, 30, 4], |array| {
        array.resize(2)?;
        array.device_mut().map(|all| all.reverse())
    });
}

#[test]
fn an_array_that_has_outgrown_the_callers_buffer_cannot_finish() -> Result<(), Error> {
    for finish in [true, false] {
        let (device, mut host) = (Strict::default(), [0; 4]);
        let mut array = written(&device, &mut host)?;
        array.resize(5)?;
        array.device_mut()?.reverse();
        if finish {
            assert!(matches!(array.finish(), Err(Error::OutOfBounds { end: 5, len: 4, .. })));
        } else {
            assert_eq!(array.into_vec().unwrap(), [0, 4, 30, 20, 1]);
        }
        assert_eq!(host, [0, 4, 30, 20]);
    }
    Ok(())
}

#[test]
fn only_what_is_stale_moves_back_and_only_once() -> Result<(), Error> {
    let (device, mut host) = (Strict::default(), [0; 4]);
    written(&device, &mut host)?.finish()?;
    assert_eq!(device.moved.take(), [8, 8]);
    written(&device, &mut host)?.host()?;
    assert_eq!(device.moved.take(), [8, 8]);
    Ok(())
}

#[test]
fn finishing_reports_a_failure_and_a_drop_outlasts_one() -> Result<(), Error> {
    for finish in [true, false] {
        let (device, mut host) = (Strict::default(), [0; 4]);
        let array = written(&device, &mut host)?;
        device.failing.set(Some(device.calls.get()));
        if finish {
            assert!(matches!(array.finish(), Err(Error::DeviceFailed { code: 7, .. })));
        } else {
            drop(array);
        }
        assert_eq!(host, [1, 20, 30, 4]);
    }
    Ok(())
}

#[test]
#[cfg(panic = "unwind")]
fn a_panic_moves_them_back_too() {
    let (device, mut host) = (Strict::default(), [0; 4]);
    let work = std::panic::AssertUnwindSafe(|| {
        let _array = written(&device, &mut host);
        std::panic::resume_unwind(Box::new(()))
    });
    assert!(std::panic::catch_unwind(work).is_err());
    assert_eq!(host, [1, 20, 30, 4]);
}
