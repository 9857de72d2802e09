//! The CUDA device on the stand-in for the driver, which `.ci/steps/cuda` builds and supplies.

#[macro_use]
mod scenarios;
mod graphs;
mod kernel;
mod ordering;

use std::ffi::{CStr, c_char, c_long};
use std::sync::{Mutex, MutexGuard, PoisonError};

use kernel::Add;
use scenarios::{Outcome, assert_all, consume};
use stridekit::Error;
use stridekit::cuda::cudarc::driver::{
    DevicePtr, DriverError, LaunchConfig, PushKernelArg, result, sys,
};
use stridekit::cuda::{ConsumerStream, Cuda};
use stridekit::dlpack::Versioned;
use stridekit::managed::{Managed, Side};

const LEN: usize = 3000;

/// One of the stand-in's counts.
fn count(name: &str) -> c_long {
    let name = format!("stand_in_{name}");
    // SAFETY: that is the type of each of them.
    unsafe { sys::culib().get::<extern "C" fn() -> c_long>(name.as_bytes()) }.unwrap()()
}

/// Fails the `nth` call with `name` in its own, and gives what was left of the last count.
fn fail(nth: c_long, name: &'static CStr) -> c_long {
    type Fail = extern "C" fn(c_long, *const c_char) -> c_long;
    // SAFETY: that is its type.
    unsafe { sys::culib().get::<Fail>(b"stand_in_fail") }.unwrap()(nth, name.as_ptr())
}

/// The counts are those of the whole process, so tests take turns.
fn turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `test` on each GPU, one with the stream-ordered allocator and one without.
fn with_gpu(test: impl Fn(&Cuda) -> Outcome) -> Outcome {
    let _turn = turn();
    for ordinal in 0..2 {
        let before = count("live");
        test(&Cuda::new(ordinal)?)?;
        assert_eq!((count("live") - before, count("pending")), (0, 0), "leaked, and left queued");
    }
    Ok(())
}

#[test]
#[ignore = "needs the stand-in: run .ci/steps/cuda"]
fn the_stand_in_defers_work_hides_its_memory_and_counts() -> Outcome {
    with_gpu(|gpu| {
        let (before, mut values) = (count("live"), [1u8; 4]);
        let zeros = gpu.stream().alloc_zeros::<u8>(4)?;
        assert_eq!(count("live") - before, 3, "a block and two events");
        gpu.stream().memcpy_dtoh(&zeros, &mut values)?;
        assert_eq!(values, [1; 4]);
        gpu.stream().synchronize()?;
        assert_eq!(std::hint::black_box(values), [0; 4]);

        let start = format!("{:x}", zeros.device_ptr(gpu.stream()).0);
        let maps = std::fs::read_to_string("/proc/self/maps")?;
        let mapping = maps
            .lines()
            .rfind(|line| line[..start.len()] <= *start && line[start.len()..].starts_with('-'));
        assert!(mapping.unwrap().contains(" ---p "));

        assert!(gpu.stream().alloc_zeros::<u8>(0).is_err());
        drop(zeros);
        Ok(gpu.stream().synchronize()?)
    })
}

#[test]
#[ignore = "needs the stand-in: run .ci/steps/cuda"]
fn the_host_side_is_pinned_unless_it_was_adopted() -> Outcome {
    with_gpu(|gpu| {
        for (mut array, copies) in
            [(Managed::new(gpu, 9)?, 0), (Managed::from_vec(gpu, vec![0u8; 9]), 2)]
        {
            let before = count("pageable");
            array.host_mut()?;
            array.device_mut()?;
            array.host()?;
            assert_eq!(count("pageable") - before, copies);
        }
        let huge = Managed::<u8, _>::new(gpu, 1 << 42);
        assert!(matches!(huge, Err(Error::AllocationFailed { .. })));
        Ok(())
    })
}

#[test]
#[ignore = "needs the stand-in: run .ci/steps/cuda"]
fn the_host_waits_neither_for_an_export_nor_on_behalf_of_an_idle_array() -> Outcome {
    with_gpu(|gpu| {
        let (add, other) = (Add::load(gpu)?, gpu.context().new_stream()?);
        let mut array = Managed::from_vec(gpu, vec![1f32; LEN]);
        add.launch(&other, array.device_mut()?, 1.0)?;
        Managed::from_vec(gpu, vec![0u8; 9]).evict(Side::Host)?;
        assert_eq!(count("pending"), 1);

        let consumer = gpu.context().default_stream();
        let unordered: Versioned = array.to_dlpack(&[LEN], ConsumerStream::UNORDERED)?;
        assert_all(&consume(&unordered, &consumer)?, 1.0);
        let ordered: Versioned = array.to_dlpack(&[LEN], ConsumerStream::LEGACY)?;
        assert_eq!(count("pending"), 1);
        assert_all(&consume(&ordered, &consumer)?, 2.0);
        Ok(())
    })
}

#[test]
#[ignore = "needs the stand-in: run .ci/steps/cuda"]
fn the_host_does_not_wait_where_a_stream_or_an_event_keeps_the_order() -> Outcome {
    with_gpu(|gpu| {
        let (add, streams) = (Add::load(gpu)?, ordering::streams(gpu)?);
        let one_stream = streams.iter().map(|stream| [stream; 3]);
        for [a, b, c] in one_stream.chain([[&streams[0], &streams[1], &streams[2]]]) {
            let mut array = Managed::from_vec(gpu, vec![1f32; LEN]);
            let mut copy = Managed::<f32, _>::new(gpu, LEN)?;
            copy.device()?;
            for _ in 0..20 {
                add.launch(a, array.device_mut()?, 1.0)?;
                b.memcpy_dtod(&array.device()?, &mut copy.device_overwrite()?)?;
                add.launch(c, array.device_mut()?, 1.0)?;
            }
            assert_eq!(count("pending"), 60);
            assert_all(&copy.to_vec()?, 40.0);
        }
        Ok(())
    })
}

#[test]
#[ignore = "needs the stand-in: run .ci/steps/cuda"]
fn the_host_waits_neither_between_the_replays_of_one_graph_nor_between_readers() -> Outcome {
    with_gpu(|gpu| {
        let (add, stream) = (Add::load(gpu)?, ordering::untracked(gpu)?);
        let (mut array, mut weights) = (ordering::ones(gpu)?, ordering::ones(gpu)?);
        let mut reader = ordering::Worker::new(&stream)?;
        let raise =
            graphs::capture(&stream, || Ok(add.launch(&stream, array.device_mut()?, 1.0)?))?;
        let mut read = || graphs::capture(&stream, || reader.copy(weights.device()?));
        let reads = [read()?, read()?];
        stream.synchronize()?;
        for read in reads.iter().cycle().take(10) {
            array.device_mut()?;
            raise.launch()?;
            weights.device()?;
            read.launch()?;
        }
        assert_eq!(count("pending"), 20);
        assert_eq!(array.get(0)?, 11.0);
        Ok(())
    })
}

/// On a GPU, the fault would end the context.
#[test]
#[ignore = "needs the stand-in: run .ci/steps/cuda"]
fn a_refused_launch_that_is_queued_all_the_same_cannot_reach_the_array() -> Outcome {
    with_gpu(|gpu| {
        let (mut array, context) = (ordering::ones(gpu)?, ordering::created(gpu)?);
        let (add, stream) = (Add::load_in(&context)?, context.new_stream()?);
        let mut data = array.device_mut()?;
        let mut launch = stream.launch_builder(&add.0);
        launch.arg(&mut data).arg(&1u32).arg(&1f32);
        launch.record_kernel_launch(sys::CUevent_flags::CU_EVENT_DISABLE_TIMING);
        // SAFETY: these are the kernel's parameters, and it keeps within the length.
        unsafe { launch.launch(LaunchConfig::for_num_elems(1)) }?;
        assert!(stream.synchronize().is_err());
        assert_eq!(array.get(0)?, 1.0);
        Ok(())
    })
}

#[test]
#[ignore = "needs the stand-in: run .ci/steps/cuda"]
fn memory_that_had_to_be_kept_is_freed_at_the_next_wait() -> Outcome {
    with_gpu(|gpu| {
        let (add, capturing) = (Add::load(gpu)?, gpu.context().new_stream()?);
        let mut other = Managed::from_vec(gpu, vec![1f32; LEN]);
        other.device_mut()?;
        let before = count("live");
        let mut array = Managed::from_vec(gpu, vec![1f32; LEN]);
        add.launch(gpu.stream(), array.device_mut()?, 1.0)?;
        let _ = graphs::capture(&capturing, || {
            drop(array);
            Ok(())
        });
        assert_eq!((count("live") - before, count("pending")), (3, 1), "a block and two events");
        other.host()?;
        assert_eq!((count("live") - before, count("pending")), (0, 0));
        Ok(())
    })
}

#[test]
#[ignore = "needs the stand-in: run .ci/steps/cuda"]
fn an_array_works_while_another_gpu_is_current() -> Outcome {
    with_gpu(|gpu| {
        let other = Cuda::new(1 - gpu.context().ordinal())?;
        other.context().bind_to_thread()?;
        let mut array = Managed::<f32, _>::new(gpu, LEN)?;
        array.host_mut()?.fill(2.0);
        let handle: Versioned = array.to_dlpack(&[LEN], ConsumerStream::LEGACY)?;
        assert_all(&array.try_clone()?.to_vec()?, 2.0);
        drop((array, handle));
        assert_eq!(result::ctx::get_current()?, Some(other.context().cu_ctx()));
        Ok(())
    })
}

#[test]
#[ignore = "needs the stand-in: run .ci/steps/cuda"]
fn an_old_error_in_cudarc_does_not_cut_a_transfer_short() -> Outcome {
    with_gpu(|gpu| {
        let mut array = Managed::from_vec(gpu, vec![1f32; LEN]);
        array.device_overwrite()?;
        gpu.context().record_err::<()>(Err(DriverError(sys::CUresult::CUDA_ERROR_UNKNOWN)));
        assert_all(array.host()?.as_slice().unwrap(), 0.0);
        assert!(gpu.context().check_err().is_err());
        Ok(())
    })
}

#[test]
#[ignore = "needs the stand-in: run .ci/steps/cuda"]
fn a_failure_of_any_driver_call_is_an_error_that_loses_and_leaks_nothing() -> Outcome {
    /// Tries again if the one failure comes here, having checked that nothing is still running.
    fn retry<T>(mut step: impl FnMut() -> Result<T, Error>) -> Result<T, Error> {
        step().or_else(|_| {
            assert_eq!(count("pending"), 0);
            step()
        })
    }

    for nth in 1.. {
        let unspent = std::cell::Cell::new(0);
        with_gpu(|gpu| {
            fail(nth, c"");
            let gpu = retry(|| Cuda::new(gpu.context().ordinal()))?;
            let mut array = retry(|| Managed::<f32, _>::new(&gpu, 4))?;
            array.range(..3)?.host_mut()?.fill(1.0);
            retry(|| array.device_mut().map(drop))?;
            retry(|| array.set(1, 2.0))?;
            retry(|| array.resize(5))?;
            let handle: Versioned = retry(|| array.to_dlpack(&[5], ConsumerStream::LEGACY))?;
            assert_eq!(retry(|| array.get(1))?, 2.0);
            drop(handle);
            retry(|| array.evict(Side::Device))?;
            assert!(array.host()?.iter().eq(&[1., 2., 1., 0., 0.]), "call {nth}");
            unspent.set(unspent.get() + i32::from(fail(0, c"") > 0));
            Ok(())
        })?;
        if unspent.get() == 2 {
            assert!(nth > 30, "only {nth} calls could fail");
            break;
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs the stand-in: run .ci/steps/cuda"]
fn no_room_for_an_event_is_an_error() -> Outcome {
    let _turn = turn();
    let gpu = Cuda::new(1)?;
    fail(1, c"cuEventCreate");
    let refused = Managed::<u8, _>::new_on(gpu, 9, Side::Device);
    assert!(matches!(refused, Err(Error::DeviceOutOfMemory { bytes: 9, .. })));
    Ok(())
}

#[test]
fn a_stream_that_the_protocol_forbids_is_refused() {
    // SAFETY: none of these is above 2.
    let stream = |number| unsafe { ConsumerStream::from_dlpack(number) };
    assert_eq!(stream(Some(-1)), Ok(ConsumerStream::UNORDERED));
    assert_eq!(stream(Some(2)), Ok(ConsumerStream::PER_THREAD));
    assert_eq!(stream(None), stream(Some(1)));
    assert_eq!(stream(Some(0)).unwrap_err().to_string(), "0 is not a CUDA stream in DLPack");
    assert!(matches!(stream(Some(-2)), Err(Error::InvalidStream { stream: -2, .. })));
}
