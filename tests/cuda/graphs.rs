//! Arrays while a graph is being captured, and while one holds them.

use std::sync::Arc;
use std::time::{Duration, Instant};

use stridekit::Error;
use stridekit::cuda::Cuda;
use stridekit::cuda::cudarc::driver::{CudaGraph, CudaStream, DevicePtrMut, result, sys};
use stridekit::managed::{Managed, Manager, Side};

use crate::kernel::Add;
use crate::ordering::{Worker, assert_refused, ones, streams, untracked};
use crate::scenarios::{Outcome, assert_all};
use crate::{LEN, with_gpu};

/// The graph of what `work` queues on `stream`, in the strictest mode.
pub fn capture(stream: &Arc<CudaStream>, work: impl FnOnce() -> Outcome) -> Outcome<CudaGraph> {
    stream.begin_capture(sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL)?;
    let outcome = work();
    let graph = stream.end_capture(sys::CUgraphInstantiate_flags(0));
    outcome?;
    Ok(graph?.ok_or("no graph")?)
}

scenarios! {
    fn a_graph_is_replayed_within_a_borrow_and_holds_the_array(gpu) {
        let (add, mut worker) = (Add::load(gpu)?, Worker::new(&untracked(gpu)?)?);
        let (mut array, stream) = (ones(gpu)?, worker.stream.clone());
        let graph = capture(&stream, || {
            add.launch(&stream, array.device_mut()?, 1.0)?;
            Ok(add.launch(&stream, array.device_mut()?, 2.0)?)
        })?;
        for start in [10.0, 20.0] {
            array.range(..1)?.host_mut()?.fill(start);
            array.device_mut()?;
            worker.stall()?;
            graph.launch()?;
            assert_eq!(array.range(..1)?.host()?[[0]], start + 3.0);
        }

        worker.stall()?;
        array.device_mut()?;
        graph.launch()?;
        gpu.stream().memset_zeros(&mut array.device_mut()?)?;
        gpu.stream().synchronize()?;
        assert_eq!(array.get(0)?, 0.0);

        for refused in [array.evict(Side::Device), array.resize(1)] {
            assert!(matches!(refused, Err(Error::Exported { .. })));
        }
        drop(graph);
        // The driver lets go on a thread of its own.
        let start = Instant::now();
        while array.resize(1).is_err() {
            assert!(start.elapsed() < Duration::from_secs(10), "the array is still held");
        }
        Ok(())
    }

    fn a_replay_waits_for_work_on_any_stream(gpu) {
        let (add, stream, mut array) = (Add::load(gpu)?, untracked(gpu)?, ones(gpu)?);
        let mut workers = streams(gpu)?.iter().map(Worker::new).collect::<Outcome<Vec<_>>>()?;
        // Still queued during the capture, whose second borrow must not wait for it.
        workers[0].stall()?;
        gpu.stream().memset_zeros(&mut array.device_mut()?)?;
        let graph = capture(&stream, || {
            add.launch(&stream, array.device_mut()?, 1.0)?;
            Ok(add.launch(&stream, array.device_mut()?, 2.0)?)
        })?;
        let replay = |array: &mut Managed<f32, _>| -> Outcome {
            array.device_mut()?;
            graph.launch()?;
            Ok(stream.synchronize()?)
        };
        replay(&mut array)?;
        assert_eq!(array.get(0)?, 3.0);
        for worker in &mut workers {
            let mut borrow = array.device_mut()?;
            // Taking the address waits for the context, so the stall comes after that.
            let (address, record) = borrow.device_ptr_mut(&worker.stream);
            drop(record);
            worker.stall()?;
            // SAFETY: the borrow lasts, and has that many bytes.
            unsafe { result::memset_d8_async(address, 0, 4 * LEN, worker.stream.cu_stream()) }?;
            replay(&mut array)?;
            assert_eq!(array.get(0)?, 3.0);
        }
        Ok(())
    }

    fn graphs_on_several_streams_take_turns(gpu) {
        let (add, mut array) = (Add::load(gpu)?, ones(gpu)?);
        let [mut first, second, mut third] = [(); 3].map(|()| Worker::new(&untracked(gpu).unwrap()).unwrap());
        let clear = capture(&first.stream, || Ok(first.stream.memset_zeros(&mut array.device_mut()?)?))?;
        // One graph's replays need no wait, so they do not stand in the way of the next capture.
        array.device_mut()?;
        clear.launch()?;
        let raise = capture(&second.stream, || Ok(add.launch(&second.stream, array.device_mut()?, 5.0)?))?;
        array.synchronize()?;
        let read = capture(&third.stream.clone(), || third.copy(array.device()?))?;

        array.device_mut()?;
        first.stall()?;
        clear.launch()?;
        array.device_mut()?;
        raise.launch()?;
        second.stream.synchronize()?;
        array.device()?;
        third.stall()?;
        read.launch()?;
        array.device_mut()?;
        raise.launch()?;
        second.stream.synchronize()?;
        third.assert_copied(5.0);
        assert_eq!(array.get(0)?, 10.0);
        Ok(())
    }

    fn a_borrow_that_cannot_wait_is_refused_and_changes_nothing(gpu) {
        let (add, stream) = (Add::load(gpu)?, untracked(gpu)?);
        let (mut held, mut other) = (ones(gpu)?, ones(gpu)?);
        let _graph = capture(&stream, || Ok(add.launch(&stream, held.device_mut()?, 1.0)?))?;
        add.launch(gpu.stream(), held.device_mut()?, 1.0)?;
        capture(&stream, || {
            add.launch(&stream, other.device_mut()?, 1.0)?;
            let borrow = || held.device_overwrite().map(drop);
            let refused = std::thread::scope(|scope| scope.spawn(borrow).join().unwrap());
            assert!(matches!(refused, Err(Error::DeviceFailed { code: 900, .. })));
            Ok(())
        })?;
        assert_eq!(held.get(0)?, 2.0);
        Ok(())
    }

    fn a_copy_that_cannot_wait_during_a_capture_is_refused(gpu) {
        let (add, stream, beside) = (Add::load(gpu)?, untracked(gpu)?, untracked(gpu)?);
        let (mut array, mut other) = (ones(gpu)?, ones(gpu)?);
        add.launch(gpu.stream(), array.device_mut()?, 1.0)?;
        capture(&stream, || {
            add.launch(&stream, other.device_mut()?, 1.0)?;
            assert_refused(&beside, &mut array)
        })?;
        assert_eq!(array.get(0)?, 2.0);
        Ok(())
    }

    fn an_array_that_is_dropped_during_its_capture_lasts_as_long_as_the_graph(gpu) {
        let (add, manager, stream) = (Add::load(gpu)?, Manager::new(gpu), untracked(gpu)?);
        let mut array = Managed::<f32, _>::new_on(&manager, LEN, Side::Device)?;
        array.device()?;
        let graph = capture(&stream, || {
            add.launch(&stream, array.device_mut()?, 1.0)?;
            drop(array);
            Ok(())
        })?;
        assert_eq!(manager.counters(Side::Device).pooled_bytes, 0);
        let mut next = Managed::<f32, _>::new_on(&manager, LEN, Side::Device)?;
        next.device_mut()?;
        next.get(0)?;
        graph.launch()?;
        stream.synchronize()?;
        assert_all(&next.to_vec()?, 0.0);
        Ok(())
    }

    fn an_array_that_is_dropped_when_no_wait_is_possible_outlasts_its_kernel(gpu) {
        let (add, manager) = (Add::load(gpu)?, Manager::new(gpu));
        let mut worker = Worker::new(&untracked(gpu)?)?;
        for capturing in [gpu.stream().clone(), untracked(gpu)?] {
            for limit in [usize::MAX, 0] {
                manager.set_pool_limit(Side::Device, limit);
                let new = || Managed::<f32, _>::new_on(&manager, LEN, Side::Device);
                let mut array = new()?;
                array.device()?;
                worker.stall()?;
                add.launch(&worker.stream, array.device_mut()?, 1.0)?;
                let mut next = None;
                // A wait for the context spoils the capture, unless that is on the device's stream.
                let graph = capture(&capturing, || {
                    drop(array);
                    next = new().ok().and_then(|mut next| next.device_mut().is_ok().then_some(next));
                    Ok(())
                });
                assert!(graph.is_ok() || capturing != *gpu.stream());
                let mut next = next.map_or_else(new, Ok)?;
                next.device_mut()?;
                assert_all(&next.to_vec()?, 0.0);
            }
        }
        Ok(())
    }

    fn an_idle_array_is_made_moved_and_freed_beside_a_capture(gpu) {
        capture(&untracked(gpu)?, || {
            let mut array = Managed::<f32, _>::new(gpu, LEN)?;
            array.host_mut()?.fill(3.0);
            array.evict(Side::Host)?;
            assert_all(array.host()?.as_slice().unwrap(), 3.0);
            Ok(())
        })?;
        Ok(())
    }

    fn a_transfer_on_a_capturing_stream_is_refused_and_spoils_nothing(gpu) {
        let mut array = ones(gpu)?;
        capture(gpu.stream(), || {
            assert!(matches!(array.set(0, 2.0), Err(Error::DeviceFailed { code: 900, .. })));
            assert!(Managed::<u8, _>::new_on(gpu, 9, Side::Device).is_err());
            Ok(())
        })?;
        assert_eq!(array.get(0)?, 1.0);
        Ok(())
    }
}
