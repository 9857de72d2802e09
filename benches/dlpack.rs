//! Building and dropping an export on each metadata path, and importing one.
#![allow(missing_docs, reason = "`criterion_group!` makes a public function")]

use std::alloc::{Layout, alloc, dealloc};
use std::hint::black_box;

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, Criterion, criterion_group, criterion_main};
use stridekit::dlpack::{DLDevice, DLManagedTensorVersioned, Metadata, Scalar, Versioned};
use stridekit::{Tensor, ViewMut};

/// Times each constructor on `metadata`, which must describe one byte.
fn path<'a, I: Copy + TryInto<i64> + 'a>(
    group: &mut BenchmarkGroup<'_, WallTime>,
    name: &str,
    metadata: impl Fn() -> Metadata<'a, I, I>,
) {
    let mut element = 0u8;
    let data = (&raw mut element).cast();
    group.bench_function(format!("unchecked/{name}"), |b| {
        // SAFETY: the element outlives the handle, which is dropped at once.
        b.iter(|| unsafe {
            Versioned::from_parts_unchecked((), data, DLDevice::HOST, u8::DTYPE, metadata())
                .unwrap()
        })
    });
    group.bench_function(format!("from_parts/{name}"), |b| {
        // SAFETY: as above.
        b.iter(|| unsafe {
            Versioned::from_parts((), data, DLDevice::HOST, u8::DTYPE, metadata()).unwrap()
        })
    });
    group.bench_function(format!("export/{name}"), |b| {
        b.iter(|| Versioned::export([0u8], metadata()).unwrap())
    });
}

fn rank<const N: usize>(c: &mut Criterion) {
    let (wide, narrow): (&'static [i64; N], &[u32; N]) = (&[1; N], &[1; N]);
    let group = &mut c.benchmark_group(format!("dlpack/rank {N}"));
    // The types are named, or an array would become a slice before it is hidden.
    let (array, slice) = (|| black_box::<&[i64; N]>(wide), || black_box::<&[i64]>(wide));
    path(group, "copied array", || Metadata::strided(array(), array()));
    path(group, "borrowed array", || Metadata::borrowed(array(), array()));
    path(group, "copied slice", || Metadata::strided(slice(), slice()));
    path(group, "borrowed slice", || Metadata::borrowed(slice(), slice()));
    let narrow = || black_box::<&[u32; N]>(narrow);
    path(group, "u32 array", || Metadata::strided(narrow(), narrow()));

    group.bench_function("export_view", |b| {
        b.iter(|| {
            Versioned::export_view([0u8], |one| ViewMut::new(one, black_box([1; N]))).unwrap()
        })
    });
    let layout = Layout::new::<(DLManagedTensorVersioned, [[i64; N]; 2])>();
    group.bench_function("bare allocation", |b| {
        // SAFETY: the size is not 0, and the memory is freed with its own layout.
        b.iter(|| unsafe {
            let block = black_box(alloc(layout));
            assert!(!block.is_null());
            dealloc(block, layout);
        })
    });
    group.bench_function("import and view", |b| {
        let mut kept: Option<Versioned> = Tensor::<u8>::zeros(&[1; N]).unwrap().into_dlpack().ok();
        b.iter(|| {
            // SAFETY: the pointer comes from a handle.
            let handle = unsafe { Versioned::from_raw(black_box(kept.take().unwrap().into_raw())) };
            black_box(kept.insert(handle.unwrap()).fixed_view::<u8, N>().unwrap());
        })
    });
}

criterion_group!(
    benches, rank::<1>, rank::<2>, rank::<3>, rank::<4>, rank::<5>, rank::<16>, rank::<64>
);
criterion_main!(benches);
