//! What must hold on a GPU and on the stand-in alike. The suite's `with_gpu` says which.

use stridekit::Error;
use stridekit::cuda::cudarc::driver::{CudaContext, CudaStream, DevicePtr, result};
use stridekit::cuda::{ConsumerStream, Cuda};
use stridekit::dlpack::{DLDevice, Descriptor, Legacy, Versioned};
use stridekit::managed::{Managed, Manager, Side};

use crate::kernel::Add;
use crate::{LEN, with_gpu};

pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

macro_rules! scenarios {
    ($(fn $name:ident($gpu:ident) $body:block)*) => {$(
        #[test]
        #[ignore = "needs a driver: see \"Testing\" in docs/managed.md"]
        fn $name() -> Outcome {
            with_gpu(|$gpu: &Cuda| $body)
        }
    )*};
}

#[track_caller]
pub fn assert_all(values: &[f32], expected: f32) {
    assert_eq!(values.iter().find(|&&x| x != expected), None, "all should be {expected}");
}

/// Reads an export as a consumer would, waiting for nothing but `stream`.
pub fn consume(tensor: &Descriptor, stream: &CudaStream) -> Outcome<Vec<f32>> {
    let mut values = vec![f32::NAN; tensor.len()];
    stream.context().bind_to_thread()?;
    // SAFETY: the tensor has that many elements, and the copy is waited for.
    unsafe { result::memcpy_dtoh_async(&mut values, address(tensor), stream.cu_stream()) }?;
    stream.synchronize()?;
    Ok(values)
}

/// Queues a consumer's write of zeros, of which cudarc knows nothing.
pub fn clear(tensor: &Descriptor, stream: &CudaStream) -> Outcome {
    stream.context().bind_to_thread()?;
    // SAFETY: the tensor has that many elements.
    Ok(unsafe {
        result::memset_d8_async(address(tensor), 0, 4 * tensor.len(), stream.cu_stream())
    }?)
}

fn address(tensor: &Descriptor) -> u64 {
    tensor.as_raw().data.addr() as u64
}

scenarios! {
    fn kernels_and_host_steps_alternate_with_one_move_each(gpu) {
        let (add, manager) = (Add::load(gpu)?, Manager::new(gpu));
        let mut array = Managed::new(&manager, LEN)?;
        let mut expected: Vec<f32> = (0..LEN).map(|i| (i % 1000) as f32).collect();
        array.host_overwrite()?.as_mut_slice().unwrap().copy_from_slice(&expected);
        for _ in 0..3 {
            add.launch(gpu.stream(), array.device_mut()?, 1.0)?;
            add.launch(gpu.stream(), array.device_mut()?, 2.0)?;
            array.host_mut()?.map_in_place(|x| *x *= 2.0);
            expected.iter_mut().for_each(|x| *x = (*x + 3.0) * 2.0);
        }
        assert!(array.host()?.iter().eq(&expected));
        for counters in [Side::Host, Side::Device].map(|side| manager.counters(side)) {
            assert_eq!((counters.moves, counters.moved_bytes), (3, 3 * 4 * LEN as u64));
        }
        Ok(())
    }

    fn ranges_elements_resizing_and_eviction_keep_the_contents(gpu) {
        let add = Add::load(gpu)?;
        let mut array = Managed::from_vec(gpu, vec![1f32; 5]);
        add.launch(gpu.stream(), array.range(1..3)?.device_mut()?, 1.0)?;
        array.resize(7)?;
        add.launch(gpu.stream(), array.range(2..6)?.device_mut()?, 4.0)?;
        array.set(3, 9.0)?;
        assert_eq!(array.get(2)?, 6.0);
        let clone = array.try_clone()?;
        array.evict(Side::Host)?;
        array.evict(Side::Device)?;
        for array in [array, clone] {
            assert_eq!(array.into_vec().map_err(Error::from)?, [1., 2., 6., 9., 5., 4., 0.]);
        }
        Ok(())
    }

    fn a_borrow_works_with_the_copies_of_cudarc(gpu) {
        let stream = gpu.context().new_stream()?;
        let (mut a, mut b) = (Managed::from_vec(gpu, vec![1u16, 2, 3]), Managed::new(gpu, 4)?);
        stream.memcpy_dtod(&a.device()?, &mut b.range(1..)?.device_overwrite()?)?;
        assert!(b.host()?.iter().eq(&[0, 1, 2, 3]));
        Ok(())
    }

    fn a_host_borrow_waits_for_work_that_cudarc_does_not_track(gpu) {
        // A second object for the same context has made no stream, so it records no events.
        let untracked = CudaContext::new(gpu.context().ordinal())?;
        let add = Add::load(gpu)?;
        let mut array = Managed::<f32, _>::new(gpu, LEN)?;
        let streams =
            [gpu.context().new_stream()?, untracked.default_stream(), untracked.per_thread_stream()];
        for (stream, expected) in streams.iter().zip([1.0, 2.0, 3.0]) {
            add.launch(stream, array.device_mut()?, 1.0)?;
            assert_all(array.host()?.as_slice().unwrap(), expected);
        }
        Ok(())
    }

    fn an_upload_waits_for_every_reader(gpu) {
        let streams = [gpu.context().new_stream()?, gpu.context().new_stream()?];
        let mut array = Managed::from_vec(gpu, vec![1f32; LEN]);
        let mut copies = [Managed::<f32, _>::new(gpu, LEN)?, Managed::new(gpu, LEN)?];
        let [first, second] = &mut copies;
        let mut borrows = [first.device_overwrite()?, second.device_overwrite()?];
        for (stream, copy) in streams.iter().zip(&mut borrows) {
            stream.memcpy_dtod(&array.device()?, copy)?;
        }
        array.host_overwrite()?.fill(2.0);
        array.device()?;
        for copy in copies {
            assert_all(&copy.to_vec()?, 1.0);
        }
        Ok(())
    }

    fn a_kernel_that_outlives_its_array_does_not_reach_the_next(gpu) {
        let (add, manager) = (Add::load(gpu)?, Manager::new(gpu));
        let stream = CudaContext::new(gpu.context().ordinal())?.default_stream();
        for limit in [usize::MAX, 0] {
            manager.set_pool_limit(Side::Device, limit);
            add.launch(&stream, Managed::new(&manager, LEN)?.device_mut()?, 1.0)?;
            let mut next = Managed::<f32, _>::new(&manager, LEN)?;
            next.device_mut()?;
            assert_all(&next.to_vec()?, 0.0);
        }
        assert_eq!(manager.counters(Side::Device).reuses, 1);
        Ok(())
    }

    fn stale_buffers_leave_a_full_pool(gpu) {
        let manager = Manager::new(gpu);
        let cycle = |mib: usize| Managed::<u8, _>::new_on(&manager, mib << 20, Side::Device).map(drop);
        [224, 30].into_iter().chain([4; 100]).try_for_each(cycle)?;
        assert_eq!(manager.counters(Side::Device).reuses, 99);
        Ok(())
    }

    fn an_empty_array_is_a_null_pointer(gpu) {
        let mut array = Managed::<f32, _>::new_on(gpu, 0, Side::Device)?;
        Add::load(gpu)?.launch(gpu.stream(), array.device_mut()?, 1.0)?;
        assert_eq!(array.device()?.device_ptr(gpu.stream()).0, 0);
        let handle: Versioned = array.to_dlpack(&[3, 0], ConsumerStream::LEGACY)?;
        assert_eq!((address(&handle), handle.shape()), (0, &[3, 0][..]));
        Ok(gpu.stream().synchronize()?)
    }

    fn too_much_memory_and_a_missing_gpu_are_errors(gpu) {
        let huge = Managed::<u8, _>::new_on(gpu, 1 << 42, Side::Device).unwrap_err();
        assert_eq!(huge.to_string(), "cannot allocate 4398046511104 bytes on the device");
        assert!(matches!(Cuda::new(1 << 32), Err(Error::NoDevice { count: 1.., .. })));
        assert_eq!(Managed::from_vec(gpu, vec![1u8; 9]).device()?.len(), 9);
        Ok(())
    }

    fn each_kind_of_consumer_stream_waits_for_the_kernels(gpu) {
        let (add, context) = (Add::load(gpu)?, gpu.context());
        let (producer, consumer) = (context.new_stream()?, context.new_stream()?);
        let consumers = [
            (None, context.default_stream()),
            (Some(1), context.default_stream()),
            (Some(2), context.per_thread_stream()),
            (Some(consumer.cu_stream().expose_provenance() as isize), consumer),
        ];
        for (number, consumer) in consumers {
            let mut array = Managed::from_vec(gpu, vec![1f32; LEN]);
            add.launch(gpu.stream(), array.device_mut()?, 2.0)?;
            add.launch(&producer, array.device_mut()?, 4.0)?;
            // SAFETY: `consumer` keeps the one handle alive.
            let stream = unsafe { ConsumerStream::from_dlpack(number) }?;
            let handle: Versioned = array.to_dlpack(&[LEN / 4, 4], stream)?;
            assert_eq!(handle.device(), DLDevice::new(DLDevice::CUDA, context.ordinal() as i32));
            assert_eq!(handle.strides(), Some(&[4, 1][..]));
            assert_all(&consume(&handle, &consumer)?, 7.0);
        }
        Ok(())
    }

    fn what_a_consumer_writes_is_seen_during_and_after_the_export(gpu) {
        let (add, consumer) = (Add::load(gpu)?, gpu.context().new_stream()?);
        let mut array = Managed::from_vec(gpu, vec![1f32; LEN]);
        let handle: Legacy = array.to_dlpack(&[LEN], consumer.as_ref().into())?;
        assert_all(array.host()?.as_slice().unwrap(), 1.0);
        clear(&handle, &consumer)?;
        assert_all(array.host()?.as_slice().unwrap(), 0.0);

        clear(&handle, &consumer)?;
        drop(handle);
        add.launch(gpu.stream(), array.device_mut()?, 5.0)?;
        gpu.stream().synchronize()?;
        assert_all(array.host_mut()?.as_mut_slice().unwrap(), 5.0);
        Ok(())
    }

    fn exported_memory_is_not_evicted_resized_or_pooled(gpu) {
        let manager = Manager::new(gpu);
        let mut array = Managed::from_vec(&manager, vec![3f32; 6]);
        let wrong = array.to_dlpack(&[2, 2], ConsumerStream::LEGACY).map(Versioned::into_raw);
        assert_eq!(wrong.unwrap_err().to_string(), "expected 4 elements, got 6");
        let first: Versioned = array.to_dlpack(&[6], ConsumerStream::UNORDERED)?;
        let second: Legacy = array.to_dlpack(&[2, 3], ConsumerStream::PER_THREAD)?;
        drop(first);
        for refused in [array.evict(Side::Device), array.resize(1), array.host_mut().map(drop)] {
            assert!(matches!(refused, Err(Error::Exported { .. })));
        }
        drop(array);
        assert_eq!(manager.counters(Side::Device).pooled_bytes, 0);
        assert_all(&consume(&second, &gpu.context().per_thread_stream())?, 3.0);
        Ok(())
    }

    fn no_call_changes_the_current_context_of_its_thread(gpu) {
        let ordinal = gpu.context().ordinal();
        let work = move || {
            let mut array = Managed::<f32, _>::new(Cuda::new(ordinal)?, 100)?;
            array.host_mut()?.fill(1.0);
            let handle: Versioned = array.to_dlpack(&[100], ConsumerStream::LEGACY)?;
            array.host()?;
            drop((array, handle));
            Ok::<_, Error>(result::ctx::get_current().unwrap().is_none())
        };
        assert!(std::thread::spawn(work).join().unwrap()?);
        Ok(())
    }
}
