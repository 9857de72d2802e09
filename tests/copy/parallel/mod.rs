//! Copies and maps on a pool give what one thread gives, and use the threads that they should.

#[cfg(all(unix, target_pointer_width = "64"))]
mod processes;

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use crate::common::geometry::Geometry;
use crate::common::strategy::{config, recipe};
use crate::common::{Buffer, GUARD, TRAILER, assert_same_bytes, isa_turn};
use proptest::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use stridekit::bytemuck::Pod;
use stridekit::{DynView, Error, View, ViewMut, s};

const MIB: usize = 1 << 20;

static POOLS: LazyLock<[ThreadPool; 4]> = LazyLock::new(|| [1, 2, 3, 8].map(pool));

fn pool(threads: usize) -> ThreadPool {
    ThreadPoolBuilder::new().num_threads(threads).build().unwrap()
}

/// Holds `parallel` to `serial` on every pool, over the whole buffer of `dst`, gaps included.
fn assert_same<T: Pod>(
    dst: &Geometry,
    serial: impl Fn(&mut ViewMut<T, 6>),
    parallel: impl Fn(&mut ViewMut<T, 6>) + Sync,
) {
    let _turn = isa_turn();
    let mut expected = Buffer::filled(dst.end() + TRAILER, GUARD);
    serial(&mut dst.view_mut(&mut expected));
    let actual = &mut Buffer::filled(expected.len(), GUARD)[..];
    for pool in &*POOLS {
        actual.fill(GUARD);
        pool.install(|| parallel(&mut dst.view_mut(actual)));
        let threads = pool.current_num_threads();
        assert_same_bytes(actual, &expected, format_args!("{threads} threads, to {dst:?}"));
    }
}

fn check_copy<T: Pod + Send + Sync>(src: &Geometry, dst: &Geometry) {
    let from = Buffer::random(src.end());
    let src = src.view::<T>(&from);
    assert_same(dst, |dst| src.copy_into(dst).unwrap(), |dst| src.par_copy_into(dst).unwrap());
}

/// About 4 MiB of `u64`, which is enough for eight threads.
fn large_shape() -> impl Strategy<Value = Vec<usize>> {
    let shapes: [&[usize]; 7] = [
        &[530_001],
        &[727, 729],
        &[3, 175_003],
        &[420, 420, 3],
        &[2, 5, 230, 231],
        &[14, 14, 14, 14, 14],
        &[9, 9, 9, 9, 9, 9],
    ];
    prop::sample::select(shapes.map(<[usize]>::to_vec).to_vec())
}

proptest! {
    #![proptest_config(config(40))]

    #[test]
    fn any_layouts_copy_as_on_one_thread(shape in large_shape(), from in recipe(), to in recipe()) {
        check_copy::<u64>(&from.source(8, 8, &shape), &to.destination(8, 8, &shape));
    }

    #[test]
    fn any_layouts_map_as_on_one_thread(
        shape in large_shape(),
        (a, b, to) in (recipe(), recipe(), recipe()),
    ) {
        let (a, b) = (a.source(1, 1, &shape), b.source(2, 2, &shape));
        let (a_bytes, b_bytes) = (Buffer::random(a.end()), Buffer::random(b.end()));
        let (a, b) = (a.view::<u8>(&a_bytes), b.view::<u16>(&b_bytes));
        let dst = to.destination(8, 8, &shape);

        let widen = |&x: &u8| u64::from(x) * 3;
        assert_same(&dst, |d| a.map_into(d, widen).unwrap(), |d| a.par_map_into(d, widen).unwrap());
        let join = |&x: &u8, &y: &u16| u64::from(x) << 16 | u64::from(y);
        assert_same(
            &dst,
            |d| a.zip_into(&b, d, join).unwrap(),
            |d| a.par_zip_into(&b, d, join).unwrap(),
        );
        // A second visit would show.
        let bump = |x: &mut u64| *x += 1;
        assert_same(&dst, |d| d.map_in_place(bump), |d| d.par_map_in_place(bump));
        let three = |x: &u8, y: &u16, &z: &u8| join(x, y) << 8 | u64::from(z);
        assert_same(
            &dst,
            |d| a.zip3_into(&b, &a, d, three).unwrap(),
            |d| a.par_zip3_into(&b, &a, d, three).unwrap(),
        );
        let (add, axis) = (|x: &mut u64, &y: &u16| *x += u64::from(y), dst.lead / 8 % shape.len());
        assert_same(
            &dst,
            |d| d.zip_in_place(&b, add).and_then(|()| d.flip_in_place(axis)).unwrap(),
            |d| d.par_zip_in_place(&b, add).and_then(|()| d.par_flip_in_place(axis)).unwrap(),
        );
        assert_same(&dst, |d| d.fill(7u64), |d| d.par_fill(7));
    }
}

#[test]
fn parts_that_bypass_the_cache_meet_without_a_seam() {
    for shape in [[2048, 2048], [2001, 2103]] {
        let src = Geometry::dense(4, &shape).permuted(&[1, 0]);
        check_copy::<u32>(&src, &Geometry::dense(4, &src.shape).after(20));
    }
}

#[test]
fn pixels_and_channels_copy_as_on_one_thread() {
    let planes = Geometry::dense(1, &[1080, 1920, 3]).permuted(&[2, 0, 1]);
    check_copy::<u8>(&planes, &Geometry::dense(1, &planes.shape));
    let turned = Geometry::padded(3, &[1080, 1920], 5).permuted(&[1, 0]).flipped(1);
    check_copy::<[u8; 3]>(&turned, &Geometry::padded(3, &turned.shape, 1));
}

#[test]
fn axes_shorter_than_the_pool_are_shared() {
    let data: Vec<u32> = (0..1 << 20).collect();
    let reversed: Vec<usize> = (0..20).rev().collect();
    let src = DynView::new(&data, &[2; 20]).unwrap().permute(&reversed).unwrap();
    for pool in &*POOLS {
        let mut dst = vec![0; data.len()];
        pool.install(|| src.par_copy_into(&mut dst)).unwrap();
        assert!(data.iter().zip(dst).all(|(k, x)| x == k.reverse_bits() >> 12));
    }
}

#[test]
fn there_may_be_fewer_elements_than_threads() {
    for count in [1, 3] {
        let mut bytes = vec![0u8; count * 2 * MIB];
        let mut blocks = ViewMut::new(bytes.as_chunks_mut::<{ 2 * MIB }>().0, [count]).unwrap();
        for pool in &*POOLS {
            pool.install(|| blocks.par_map_in_place(|block| block[0] += 1));
        }
        assert!(blocks.view().iter().all(|block| usize::from(block[0]) == POOLS.len()));
    }
}

#[test]
fn operands_broadcast_to_each_other_and_to_the_destination() {
    let numbers: Vec<u32> = (0..1024).collect();
    let (column, row) = (View::new(&numbers, [1024, 1]).unwrap(), View::new(&numbers, [1024]));
    let (row, index) = (row.unwrap(), |i: &u32, j: &u32| i * 1024 + j);
    for pool in &*POOLS {
        let mut dst = vec![0; 2 << 20];
        pool.install(|| column.par_zip_into(&row, &mut dst[..1 << 20], index)).unwrap();
        assert!(dst[..1 << 20].iter().copied().eq(0..1 << 20));

        let mut twice = ViewMut::new(&mut dst, [2, 1024, 1024]).unwrap();
        pool.install(|| column.par_zip_into(&row, &mut twice, index)).unwrap();
        assert!(dst.into_iter().eq((0..1 << 20).chain(0..1 << 20)));
    }
}

#[test]
fn errors_are_the_serial_ones_and_write_nothing() {
    let (data, mut out) = (vec![1u32; 1024 * 512], vec![0u32; 1024 * 512]);
    let src = View::new(&data, [1024, 512]).unwrap();
    let (other, add) = (View::new(&data[..3], [3]).unwrap(), |a: &u32, b: &u32| a + b);
    macro_rules! check {
        ($dst:expr) => {
            assert_eq!(src.par_copy_into($dst), Err(src.copy_into($dst).unwrap_err()));
            let error = src.map_into($dst, u32::clone).unwrap_err();
            assert_eq!(src.par_map_into($dst, u32::clone), Err(error));
            for b in [src, other.reshape([1, 3]).unwrap()] {
                let error = src.zip_into(&b, $dst, add).unwrap_err();
                assert_eq!(src.par_zip_into(&b, $dst, add), Err(error));
            }
        };
    }
    POOLS[1].install(|| {
        check!(&mut out[1..]);
        check!(&mut ViewMut::new(&mut out, [512, 1024]).unwrap());
        check!(&mut ViewMut::new(&mut out, [1024 * 512]).unwrap());
    });
    assert!(out.iter().all(|&x| x == 0));
}

#[test]
fn data_for_an_empty_destination_is_refused() {
    let row = DynView::new(&[1u8; 4], &[1, 4]).unwrap();
    let dst = &mut ViewMut::new(&mut [0u8; 0], [0, 4]).unwrap();
    let lost = row.par_zip_into(&row, dst, |a, b| a + b);
    assert!(matches!(lost, Err(Error::EmptyDestination { axis: 0, .. })));
    assert!(matches!(row.par_copy_into(dst), Err(Error::ShapeMismatch { axis: 0, .. })));
    assert!(matches!(row.par_map_into(dst, u8::clone), Err(Error::ShapeMismatch { axis: 0, .. })));
}

#[test]
fn empty_views_call_nothing() {
    let (data, mut out) = ([1u8; 4], [0u8; 4]);
    let src = View::new(&data, [2, 2]).unwrap().slice(s![.., ..0]).unwrap();
    let mut dst = ViewMut::new(&mut out, [2, 2]).unwrap().slice(s![.., ..0]).unwrap();
    src.par_copy_into(&mut dst).unwrap();
    src.par_map_into(&mut dst, |_| unreachable!()).unwrap();
    src.par_zip_into(&src, &mut dst, |_, _| unreachable!()).unwrap();
    dst.par_map_in_place(|_| unreachable!());
    assert_eq!(out, [0; 4]);
}

/// The thread that each map writes each element on, for a square of `side` with one transposed input.
///
/// A thread waits at its first element until `threads` have come, so none can take a second part.
fn writers(side: usize, threads: u8) -> [Vec<Option<ThreadId>>; 3] {
    let data = vec![0u8; side * side];
    let src = View::new(&data, [side; 2]).unwrap().permute([1, 0]).unwrap();
    std::array::from_fn(|form| {
        thread_local!(static MET: Cell<Option<Instant>> = const { Cell::new(None) });
        let (start, arrived) = (Instant::now(), AtomicU8::new(0));
        let writer = || {
            if MET.replace(Some(start)) != Some(start) {
                arrived.fetch_add(1, Relaxed);
                while arrived.load(Relaxed) < threads && start.elapsed() < Duration::from_secs(20) {
                    thread::sleep(Duration::from_millis(1));
                }
            }
            Some(thread::current().id())
        };
        let mut dst = vec![None; data.len()];
        match form {
            0 => src.par_map_into(&mut dst, |_| writer()).unwrap(),
            1 => src.par_zip_into(&src, &mut dst, |_, _| writer()).unwrap(),
            _ => ViewMut::new(&mut dst, [side; 2]).unwrap().par_map_in_place(|x| *x = writer()),
        }
        dst
    })
}

#[test]
fn each_thread_of_the_callers_pool_gets_an_even_part() {
    for threads in [1, 2, 3, 8] {
        let pool = pool(threads.into());
        let members = pool.broadcast(|_| Some(thread::current().id()));
        for written in pool.install(|| writers(1024, threads)) {
            let fair = written.len() / members.len();
            let count = |member| written.iter().filter(|&writer| writer == member).count();
            let counts: Vec<_> = members.iter().map(count).collect();
            assert_eq!(counts.iter().sum::<usize>(), written.len());
            assert!(counts.iter().all(|count| count.abs_diff(fair) <= fair / 4), "{counts:?}");
        }
    }
}

#[test]
fn two_threads_each_write_one_piece() {
    for written in pool(2).install(|| writers(1024, 2)) {
        assert_eq!(written.chunk_by(PartialEq::eq).count(), 2);
    }
}

/// This thread is in no pool, so any work that went to rayon would leave it.
#[test]
fn small_inputs_stay_on_the_calling_thread() {
    let side = ((MIB - 1) / size_of::<Option<ThreadId>>()).isqrt();
    for written in writers(side, 1) {
        assert!(written.iter().all(|&writer| writer == Some(thread::current().id())));
    }
}

/// Counts its drops.
struct Counted<'a>(&'a AtomicU8);

impl Drop for Counted<'_> {
    fn drop(&mut self) {
        self.0.fetch_add(1, Relaxed);
    }
}

#[test]
fn a_panic_reaches_the_caller_and_drops_each_value_once() {
    const SHAPE: [usize; 2] = [1024, 600];
    let indices: Vec<usize> = (0..SHAPE[0] * SHAPE[1]).collect();
    let src = View::new(&indices, SHAPE).unwrap().permute([1, 0]).unwrap();
    let counters = || indices.iter().map(|_| AtomicU8::new(0)).collect::<Vec<_>>();
    for pool in &*POOLS {
        let (old, made, new) = (counters(), counters(), counters());
        let mut dst: Vec<_> = old.iter().map(Counted).collect();
        let make = |&at: &usize| {
            assert!(at != indices.len() / 3, "a bad element");
            made[at].fetch_add(1, Relaxed);
            Counted(&new[at])
        };
        let call = AssertUnwindSafe(|| pool.install(|| src.par_map_into(&mut dst, make)));
        assert_eq!(catch_unwind(call).unwrap_err().downcast_ref(), Some(&"a bad element"));
        drop(dst);
        assert!(old.iter().all(|drops| drops.load(Relaxed) == 1));
        assert!(made.iter().zip(&new).all(|(made, new)| made.load(Relaxed) == new.load(Relaxed)));
    }
}
