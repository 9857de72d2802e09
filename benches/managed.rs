//! Allocation, borrows and round trips of managed arrays, each beside what it costs without one.
//!
//! With the `cuda` feature they run on a GPU too, if there is one.
#![allow(missing_docs, reason = "`criterion_group!` makes a public function")]

use std::hint::black_box;

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use stridekit::managed::{Device, Managed, Manager, Side, Simulated};

/// From 1 byte by powers of 8, and then 2 GiB - 1.
fn sizes() -> impl Iterator<Item = usize> {
    (0..=10).map(|power| 1 << (3 * power)).chain([i32::MAX as usize])
}

/// Allocates and frees on `side`, straight from `device` and from a pool, and by `plain`.
fn allocation<D: Device>(
    c: &mut Criterion,
    name: &str,
    device: &D,
    side: Side,
    (plain_name, plain): (&str, impl Fn(usize)),
) {
    let mut group = c.benchmark_group(format!("{name}/allocate on {side:?}"));
    for bytes in sizes() {
        let pooled = Manager::new(device);
        pooled.set_pool_limit(side, usize::MAX);
        let id = |name| BenchmarkId::new(name, bytes);
        group.bench_function(id(plain_name), |b| b.iter(|| plain(black_box(bytes))));
        group.bench_function(id("direct"), |b| b.iter(|| cycle(device, black_box(bytes), side)));
        group.bench_function(id("pooled"), |b| b.iter(|| cycle(&pooled, black_box(bytes), side)));
    }
}

#[inline]
fn cycle(device: impl Device, bytes: usize, side: Side) {
    assert!(black_box(&Managed::<u8, _>::new_on(device, bytes, side)).is_ok());
}

/// Moves a whole array of up to `largest` bytes there and back, and one element of it. `plain`
/// prepares the same two copies with no array.
fn round_trips<P: FnMut()>(
    c: &mut Criterion,
    name: &str,
    device: &impl Device,
    largest: usize,
    plain: impl Fn(usize) -> P,
) {
    let mut group = c.benchmark_group(format!("{name}/round trip"));
    for bytes in sizes() {
        let id = |name| BenchmarkId::new(name, bytes);
        // Made on first use, so that a benchmark that is filtered out costs nothing.
        let (mut array, mut copies) = (None, None);
        let new = || Managed::<u8, _>::new(device, bytes).unwrap();
        group.throughput(Throughput::Bytes(2));
        group.bench_function(id("one element"), |b| {
            let (array, one) = (array.get_or_insert_with(new), bytes / 2..bytes / 2 + 1);
            b.iter(|| {
                array.range(one.clone()).unwrap().device_mut().unwrap();
                array.range(one.clone()).unwrap().host_mut().unwrap();
            })
        });
        if bytes <= largest {
            group.throughput(Throughput::Bytes(2 * bytes as u64));
            group.bench_function(id("whole"), |b| {
                let array = array.get_or_insert_with(new);
                b.iter(|| {
                    array.device_mut().unwrap();
                    array.host_mut().unwrap();
                })
            });
            drop(array);
            group.bench_function(id("plain copies"), |b| {
                b.iter(copies.get_or_insert_with(|| plain(bytes)))
            });
        }
    }
}

fn borrows(c: &mut Criterion) {
    let mut vec = vec![1f32; 1000];
    let mut array = Managed::from_vec(Simulated::new(), vec.clone());
    let mut group = c.benchmark_group("borrow");
    group.bench_function("Vec", |b| b.iter(|| _ = black_box(black_box(&mut vec).as_mut_slice())));
    group.bench_function("host_mut", |b| {
        b.iter(|| _ = black_box(black_box(&mut array).host_mut().unwrap()))
    });
    group.bench_function("host", |b| {
        b.iter(|| _ = black_box(black_box(&mut array).host().unwrap()))
    });
    group.bench_function("device", |b| {
        b.iter(|| _ = black_box(black_box(&mut array).device().unwrap()))
    });
}

fn simulated(c: &mut Criterion) {
    let device = Simulated::new();
    for side in [Side::Host, Side::Device] {
        let vec = |bytes| _ = black_box(&Vec::<u8>::with_capacity(bytes));
        allocation(c, "simulated", &device, side, ("Vec", vec));
    }
    round_trips(c, "simulated", &device, 16 << 20, |bytes| {
        let (mut here, mut there) = (vec![1u8; bytes], vec![0; bytes]);
        move || {
            black_box(&mut there).copy_from_slice(&here);
            black_box(&mut here).copy_from_slice(&there);
        }
    });
}

/// The targets: "pooled" on the device is 10 times as fast as "cuMemAlloc", and "whole" has 0.9 of
/// the throughput of "plain copies".
#[cfg(feature = "cuda")]
fn cuda(c: &mut Criterion) {
    use stridekit::cuda::Cuda;
    use stridekit::cuda::cudarc::driver::{LaunchConfig, PushKernelArg, result};

    let gpu = match Cuda::new(0) {
        Ok(gpu) => gpu,
        Err(error) => return println!("cuda ... ignored, {error}"),
    };
    gpu.context().bind_to_thread().unwrap();
    // SAFETY: the memory is freed at once, unused.
    let raw = |bytes| unsafe { result::free_sync(result::malloc_sync(bytes).unwrap()).unwrap() };
    allocation(c, "cuda", &gpu, Side::Device, ("cuMemAlloc", raw));
    // SAFETY: likewise.
    let raw = |bytes| unsafe { result::free_host(result::malloc_host(bytes, 0).unwrap()).unwrap() };
    allocation(c, "cuda", &gpu, Side::Host, ("cuMemHostAlloc", raw));

    let ptx = include_str!("../examples/cuda_roundtrip/add.ptx");
    let add = gpu.context().load_module(ptx.into()).unwrap().load_function("add").unwrap();
    let mut slice = gpu.stream().alloc_zeros::<f32>(1).unwrap();
    let mut array = Managed::<f32, _>::new(&gpu, 1).unwrap();
    macro_rules! launch {
        ($data:expr) => {{
            let (data, mut launch) = ($data, gpu.stream().launch_builder(&add));
            launch.arg(data).arg(&1u32).arg(&1f32);
            // SAFETY: these are the kernel's parameters, and it keeps within the length.
            unsafe { launch.launch(LaunchConfig::for_num_elems(1)) }.unwrap();
        }};
    }
    c.bench_function("cuda/launch/CudaSlice/1", |b| b.iter(|| launch!(&mut slice)));
    c.bench_function("cuda/launch/array/1", |b| {
        b.iter(|| {
            let mut view = array.device_mut().unwrap();
            launch!(&mut view)
        })
    });
    gpu.context().synchronize().unwrap();

    /// Pinned memory and device memory, straight from the driver.
    struct Raw(*mut [u8], u64);

    impl Drop for Raw {
        fn drop(&mut self) {
            // SAFETY: both are owned, and no copy is running.
            unsafe { result::free_host(self.0.cast()).and(result::free_sync(self.1)) }.unwrap();
        }
    }

    let stream = gpu.stream().cu_stream();
    // SAFETY: both buffers have that many bytes, the host's are written first, and each copy is
    // waited for.
    round_trips(c, "cuda", &gpu, usize::MAX, |bytes| unsafe {
        let here = result::malloc_host(bytes, 0).unwrap().cast::<u8>();
        here.write_bytes(1, bytes);
        let here = std::ptr::slice_from_raw_parts_mut(here, bytes);
        let raw = Raw(here, result::malloc_sync(bytes).unwrap());
        move || {
            let raw = &raw; // All of it, so that the closure owns the buffers.
            let (here, there) = (raw.0, raw.1);
            result::memcpy_htod_async(there, &*here, stream).unwrap();
            result::stream::synchronize(stream).unwrap();
            result::memcpy_dtoh_async(&mut *here, there, stream).unwrap();
            result::stream::synchronize(stream).unwrap();
        }
    });
}

#[cfg(not(feature = "cuda"))]
fn cuda(_: &mut Criterion) {}

criterion_group!(benches, borrows, simulated, cuda);
criterion_main!(benches);
