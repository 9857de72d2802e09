//! No operation allocates.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::fmt::Write;
use std::hint::black_box;
use std::mem::MaybeUninit;

use crate::common::on_each_isa;
use stridekit::reduce::{ArgMax, ArgMin, Max, Mean, Min, Prod, Running, Stats, Sum, Var};
use stridekit::select::Largest;
use stridekit::{Error, View, ViewMut, s};

thread_local! {
    /// For each thread, because the test harness allocates on its own.
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: every request goes to the system's allocator. The provided methods call these two.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: passed on from the caller.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: passed on from the caller.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn allocations(work: impl FnOnce()) -> usize {
    let before = ALLOCATIONS.get();
    work();
    ALLOCATIONS.get() - before
}

#[track_caller]
fn assert_no_allocation(mut work: impl FnMut() -> Result<(), Error>) {
    let mut total = 0;
    on_each_isa(|_| total += allocations(|| work().unwrap()));
    assert_eq!(total, 0);
}

/// Dense, transposed, planar, mirrored, stepped and broadcast views.
fn layouts<T>(data: &[T], side: usize) -> Result<[View<'_, T, 3>; 6], Error> {
    let image = View::new(&data[..side * side * 3], [side, side, 3])?;
    Ok([
        image,
        image.rotate90(1, [0, 1])?,
        image.permute([2, 0, 1])?,
        image.flip(1)?,
        image.slice(s![..;2, 1..;3, ..])?,
        image.index_axis(0, 0)?.broadcast([5, side, 3])?,
    ])
}

#[test]
fn the_counter_sees_an_allocation() {
    assert_eq!(allocations(|| drop(black_box(vec![0u8; 10]))), 1);
}

#[test]
#[cfg_attr(miri, ignore = "too large")]
fn making_reading_and_printing_views_allocates_nothing() {
    let (mut data, mut text) = ([1u8; 40 * 40 * 3], String::with_capacity(1 << 16));
    assert_no_allocation(|| {
        text.clear();
        for view in layouts(&data, 40)? {
            black_box((view.iter().max(), view.get([1, 1, 1]), view.windows(1, 2)?));
            write!(text, "{view:?} {}", view.flip(3).unwrap_err()).unwrap();
        }
        black_box(View::<[u8; 3], 1>::from_bytes(&data, [9], [4], 1)?.unpack()?.pack::<3>()?);
        black_box(ViewMut::strided(&mut data, [8], [2], 0)?.reshape([2, 4])?.split_at(0, 1)?);
        Ok(())
    });
}

#[test]
#[cfg_attr(miri, ignore = "too large")]
fn copies_and_maps_allocate_nothing() {
    const MOST: usize = 900 * 900 * 3;
    let (data, mut out) = (vec![1f32; MOST], vec![0f32; MOST]);
    let mut spare = vec![MaybeUninit::uninit(); MOST];
    assert_no_allocation(|| {
        for view in layouts(&data, 900)? {
            view.copy_into_slice(&mut out[..view.len()])?;
        }
        for view in layouts(&data, 70)? {
            let mut dst = ViewMut::new(&mut out[..view.len()], view.shape())?.flip(0)?;
            view.copy_into(&mut dst)?;
            view.copy_into_uninit(&mut spare[..view.len()])?;
            view.map_into(&mut dst, |x| x + 1.0)?;
            view.map_into_uninit(&mut spare[..view.len()], |x| x + 1.0)?;
            view.zip_into(&view, &mut dst, |x, y| x + y)?;
            dst.map_in_place(|x| *x += 1.0);
            dst.fill(0.0);
        }
        Ok(())
    });
}

#[test]
#[cfg_attr(miri, ignore = "too large")]
fn reductions_allocate_nothing() {
    let data = vec![1f32; 300 * 300 * 3];
    let (mut values, mut positions) = (vec![0f32; 2 * 300 * 300], vec![0usize; 300 * 300]);
    let (mut ranks, mut sums) = (vec![0u32; 2 * 300 * 300], data.clone());
    assert_no_allocation(|| {
        for view in layouts(&data, 300)? {
            black_box((view.reduce(Sum)?, view.reduce(Stats)?, Running::new().add(&view)?));
            let lanes = view.len() / view.shape()[1];
            view.top_k_into(&mut values[..2 * lanes], &mut ranks[..2 * lanes], Largest, 1)?;
            view.take_into(&mut values[..2 * lanes], &[1, 0], 1)?;
            view.scan_into(&mut sums[..view.len()], Sum, 1)?;
            for axes in [&[0][..], &[2], &[0, 1], &[0, 1, 2]] {
                let kept = (0..3).filter(|axis| !axes.contains(axis));
                let len = kept.map(|axis| view.shape()[axis]).product();
                let (values, positions) = (&mut values[..len], &mut positions[..len]);
                view.reduce_into(values, Min, axes)?;
                view.reduce_into(values, Max, axes)?;
                view.reduce_into(values, Sum, axes)?;
                view.reduce_into(values, Prod, axes)?;
                view.reduce_into(values, Mean, axes)?;
                view.reduce_into(values, Var { ddof: 0 }, axes)?;
                view.reduce_into(positions, ArgMin, axes)?;
                view.reduce_into(positions, ArgMax, axes)?;
            }
        }
        Ok(())
    });
}
