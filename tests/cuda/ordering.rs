//! Work on one array runs in the order of its borrows, whichever streams and contexts it is on.
//!
//! In each test the earlier work is held back, and the later is waited for first.

use std::sync::Arc;

use stridekit::cuda::cudarc::driver::{CudaContext, CudaSlice, CudaStream, result, sys};
use stridekit::cuda::{ConsumerStream, Cuda, DeviceView};
use stridekit::dlpack::Versioned;
use stridekit::managed::{Managed, Manager, Side};

use crate::kernel::Add;
use crate::scenarios::{Outcome, assert_all, clear, consume};
use crate::{LEN, with_gpu};

/// Three streams that cudarc tracks, and then three that it does not.
pub fn streams(gpu: &Cuda) -> Outcome<[Arc<CudaStream>; 6]> {
    // An object that has made no stream records no events.
    let second = CudaContext::new(gpu.context().ordinal())?;
    Ok([
        gpu.stream().clone(),
        gpu.context().new_stream()?,
        CudaContext::new(gpu.context().ordinal())?.new_stream()?,
        second.default_stream(),
        second.per_thread_stream(),
        untracked(gpu)?,
    ])
}

/// A stream of the GPU's context that neither waits for events nor records them.
pub fn untracked(gpu: &Cuda) -> Outcome<Arc<CudaStream>> {
    let context = CudaContext::new(gpu.context().ordinal())?;
    // SAFETY: the slices of this object are each used on one stream.
    unsafe { context.disable_event_tracking() };
    Ok(context.new_stream()?)
}

/// A context on the same GPU that is not the primary one.
pub fn created(gpu: &Cuda) -> Outcome<Arc<CudaContext>> {
    let (mut raw, primary) = (std::ptr::null_mut(), gpu.context());
    // SAFETY: the context is new, and the result is its only owner.
    unsafe {
        sys::cuCtxCreate_v4(&mut raw, std::ptr::null_mut(), 0, primary.cu_device()).result()?;
        Ok(CudaContext::from_raw_context(primary.ordinal(), primary.cu_device(), raw)?)
    }
}

/// A second context on this GPU, and the next GPU if there is one.
fn elsewhere(gpu: &Cuda) -> Outcome<Vec<Arc<CudaContext>>> {
    let next = (gpu.context().ordinal() + 1) % usize::try_from(CudaContext::device_count()?)?;
    let mut contexts = vec![created(gpu)?];
    Cuda::from_context(&contexts[0])?;
    if next != gpu.context().ordinal() {
        contexts.push(CudaContext::new(next)?);
    }
    Ok(contexts)
}

/// A stream with memory of its own, to copy to and to keep it busy.
pub struct Worker {
    pub stream: Arc<CudaStream>,
    memory: Option<CudaSlice<f32>>,
}

impl Worker {
    pub fn new(stream: &Arc<CudaStream>) -> Outcome<Self> {
        Ok(Self { stream: stream.clone(), memory: Some(stream.alloc_zeros(LEN)?) })
    }

    /// Queues some milliseconds of work for a GPU.
    pub fn stall(&mut self) -> Outcome {
        Ok((0..200).try_for_each(|_| self.stream.memset_zeros(self.memory.as_mut().unwrap()))?)
    }

    pub fn copy(&mut self, source: DeviceView<'_, f32>) -> Outcome {
        Ok(self.stream.memcpy_dtod(&source, self.memory.as_mut().unwrap())?)
    }

    /// Waits for this stream alone, and checks both ends of what it has copied.
    #[track_caller]
    pub fn assert_copied(&self, expected: f32) {
        for at in [0, LEN - 100] {
            let part = self.memory.as_ref().unwrap().slice(at..at + 100);
            let values = self.stream.clone_dtoh(&part).unwrap();
            self.stream.synchronize().unwrap();
            assert_all(&values, expected);
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.stream.context().bind_to_thread();
        self.memory = None;
        let _ = self.stream.synchronize();
    }
}

/// An array of ones, on the device alone.
pub fn ones(gpu: &Cuda) -> Outcome<Managed<f32, &Cuda>> {
    let mut array = Managed::new_on(gpu, LEN, Side::Device)?;
    Add::load(gpu)?.launch(gpu.stream(), array.device_mut()?, 1.0)?;
    array.get(0)?;
    Ok(array)
}

/// Checks that each of cudarc's copies between `array` and the host fails on `stream`.
pub fn assert_refused(stream: &Arc<CudaStream>, array: &mut Managed<f32, &Cuda>) -> Outcome {
    let mut values = [9.0];
    for copy in 0..3 {
        let mut first = array.range(..1)?.device_mut()?;
        let outcome = match copy {
            0 => stream.memset_zeros(&mut first),
            1 => stream.memcpy_htod(&values, &mut first),
            _ => stream.memcpy_dtoh(&first, &mut values),
        };
        assert!(outcome.is_err(), "copy {copy}");
        assert!(stream.context().check_err().is_err(), "the reason is left with the context");
    }
    Ok(())
}

scenarios! {
    fn a_writer_waits_for_readers_on_every_stream(gpu) {
        let (add, streams) = (Add::load(gpu)?, streams(gpu)?);
        for writer in &streams {
            for by_kernel in [true, false] {
                let mut array = ones(gpu)?;
                let mut readers = [Worker::new(&streams[1])?, Worker::new(&streams[2])?];
                readers[0].stall()?;
                readers.iter_mut().try_for_each(|reader| reader.copy(array.device()?))?;
                if by_kernel {
                    add.launch(writer, array.device_mut()?, 1.0)?;
                } else {
                    writer.memset_zeros(&mut array.device_mut()?)?;
                }
                writer.synchronize()?;
                readers.iter().for_each(|reader| reader.assert_copied(1.0));
            }
        }
        Ok(())
    }

    fn any_two_streams_take_turns_whether_or_not_cudarc_tracks_them(gpu) {
        let (add, streams) = (Add::load(gpu)?, streams(gpu)?);
        for (first, second) in streams.iter().flat_map(|a| streams.iter().map(move |b| (a, b))) {
            let (mut first, mut second) = (Worker::new(first)?, Worker::new(second)?);
            let mut array = ones(gpu)?;
            first.stall()?;
            add.launch(&first.stream, array.device_mut()?, 1.0)?;
            second.copy(array.device()?)?;
            second.assert_copied(2.0);

            first.stall()?;
            first.copy(array.device()?)?;
            add.launch(&second.stream, array.device_mut()?, 1.0)?;
            second.stream.synchronize()?;
            first.assert_copied(2.0);

            first.stall()?;
            first.stream.memset_zeros(&mut array.device_mut()?)?;
            add.launch(&second.stream, array.device_mut()?, 5.0)?;
            second.stream.synchronize()?;
            assert_eq!(array.get(0)?, 5.0);
        }
        Ok(())
    }

    fn a_writer_waits_for_readers_on_more_streams_than_are_told_apart(gpu) {
        let mut array = ones(gpu)?;
        let readers = (0..20).map(|_| Worker::new(&gpu.context().new_stream()?));
        let mut readers = readers.collect::<Outcome<Vec<_>>>()?;
        readers[0].stall()?;
        readers.iter_mut().try_for_each(|reader| reader.copy(array.device()?))?;
        readers[19].stream.memset_zeros(&mut array.device_mut()?)?;
        readers.iter().rev().for_each(|reader| reader.assert_copied(1.0));
        Ok(())
    }

    fn a_copy_to_another_context_comes_after_a_write_and_before_the_next(gpu) {
        let (add, manager) = (Add::load(gpu)?, Manager::new(gpu));
        for context in elsewhere(gpu)? {
            let mut writer = Worker::new(&untracked(gpu)?)?;
            let mut peer = Worker::new(&context.new_stream()?)?;
            for next in 0..4 {
                let mut array = Managed::<f32, _>::new_on(&manager, LEN, Side::Device)?;
                writer.stall()?;
                add.launch(&writer.stream, array.device_mut()?, 1.0)?;
                peer.stall()?;
                peer.copy(array.device()?)?;
                match next {
                    0 => add.launch(gpu.stream(), array.device_mut()?, 1.0)?,
                    1 => array.set(0, 9.0)?,
                    2 => drop(array),
                    _ => {
                        drop(array);
                        manager.trim(Side::Device, 0);
                    }
                }
                Managed::<f32, _>::new_on(&manager, LEN, Side::Device)?.device()?;
                gpu.stream().synchronize()?;
                peer.assert_copied(1.0);
            }
        }
        Ok(())
    }

    fn a_copy_between_arrays_of_two_contexts_is_in_order_on_any_stream(gpu) {
        let add = Add::load(gpu)?;
        for context in elsewhere(gpu)? {
            let other = Cuda::from_context(&context)?;
            let mut here = Worker::new(gpu.stream())?;
            let mut there = Worker::new(other.stream())?;
            for stream in [other.stream().clone(), context.new_stream()?, context.default_stream()] {
                let (mut source, mut copy) = (ones(gpu)?, ones(&other)?);
                here.stall()?;
                add.launch(gpu.stream(), source.device_mut()?, 1.0)?;
                there.stall()?;
                other.stream().memset_zeros(&mut copy.device_mut()?)?;
                stream.memcpy_dtod(&source.device()?, &mut copy.device_mut()?)?;
                assert_eq!(copy.get(LEN - 1)?, 2.0);
            }
        }
        Ok(())
    }

    fn a_copy_from_a_plain_slice_of_another_context_is_waited_for(gpu) {
        for context in elsewhere(gpu)? {
            let other = Cuda::from_context(&context)?;
            // An object that has made no stream does not bind its context when it lends a slice.
            let plain = CudaContext::new(gpu.context().ordinal())?;
            let mut source = Worker::new(&plain.default_stream())?;
            for stream in [context.default_stream(), context.per_thread_stream()] {
                let mut array = ones(&other)?;
                source.stall()?;
                stream.memcpy_dtod(source.memory.as_ref().unwrap(), &mut array.device_mut()?)?;
                assert_all(array.host()?.as_slice().unwrap(), 0.0);
            }
        }
        Ok(())
    }

    fn a_context_that_ends_with_its_array_is_not_made_current_again(gpu) {
        let context = created(gpu)?;
        let mut array = Managed::<u8, _>::new_on(Cuda::from_context(&context)?, 9, Side::Device)?;
        array.device_mut()?;
        drop(context);
        drop(array);
        assert_eq!(result::ctx::get_current()?, None);

        let context = created(gpu)?;
        std::thread::spawn(|| drop(context)).join().unwrap();
        Managed::<u8, _>::new_on(gpu, 9, Side::Device)?;
        assert_eq!(result::ctx::get_current()?, None);
        Ok(())
    }

    fn a_kernel_in_another_context_takes_its_turn_or_is_refused(gpu) {
        let context = created(gpu)?;
        let (here, there) = (Add::load(gpu)?, Add::load_in(&context)?);
        let (mut array, mut guest) = (ones(gpu)?, Worker::new(&context.new_stream()?)?);
        assert!(there.launch(&guest.stream, array.device_mut()?, 1.0).is_err());
        assert!(guest.copy(array.device()?).is_err());
        assert_refused(&guest.stream, &mut array)?;
        guest.assert_copied(0.0);
        assert_eq!(array.get(0)?, 1.0);

        Cuda::from_context(&context)?;
        guest.stall()?;
        there.launch(&guest.stream, array.device_mut()?, 1.0)?;
        assert_eq!(array.get(0)?, 2.0);
        guest.stall()?;
        guest.stream.memset_zeros(&mut array.device_mut()?)?;
        here.launch(gpu.stream(), array.device_mut()?, 5.0)?;
        gpu.stream().synchronize()?;
        assert_eq!(array.get(0)?, 5.0);
        Ok(())
    }

    fn a_consumer_waits_for_any_stream_and_any_stream_for_a_consumer(gpu) {
        let add = Add::load(gpu)?;
        for stream in streams(gpu)? {
            let (mut array, mut producer) = (ones(gpu)?, Worker::new(&stream)?);
            let mut consumer = Worker::new(&gpu.context().new_stream()?)?;
            producer.stall()?;
            add.launch(&stream, array.device_mut()?, 1.0)?;
            let handle: Versioned = array.to_dlpack(&[LEN], consumer.stream.as_ref().into())?;
            assert_all(&consume(&handle, &consumer.stream)?, 2.0);

            consumer.stall()?;
            clear(&handle, &consumer.stream)?;
            add.launch(&stream, array.device_mut()?, 5.0)?;
            stream.synchronize()?;
            assert_eq!(array.get(0)?, 5.0);

            consumer.stall()?;
            clear(&handle, &consumer.stream)?;
            let second: Versioned = array.to_dlpack(&[LEN], stream.as_ref().into())?;
            assert_all(&consume(&second, &stream)?, 0.0);
        }
        Ok(())
    }

    fn an_array_of_another_context_waits_for_its_consumer_in_the_primary_one(gpu) {
        let guest = Cuda::from_context(&created(gpu)?)?;
        let (mut array, mut consumer) = (ones(&guest)?, Worker::new(&gpu.context().default_stream())?);
        let add = Add::load(&guest)?;
        add.launch(guest.stream(), array.device_mut()?, 1.0)?;
        let handle: Versioned = array.to_dlpack(&[LEN], ConsumerStream::LEGACY)?;
        assert_all(&consume(&handle, &consumer.stream)?, 2.0);
        consumer.stall()?;
        clear(&handle, &consumer.stream)?;
        drop(handle);
        assert_eq!(array.get(0)?, 0.0);
        Ok(())
    }
}
