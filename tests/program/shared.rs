//! What only the shared cache promises.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex, mpsc};
use std::thread;
use std::time::Duration;

use stridekit::program::{
    Bounded, Capacity, Float, Graph, LayoutRef, Node, Program, ProgramCache, ProgramRef,
    SharedCache, Unbounded,
};
use stridekit::reduce::Sum;
use stridekit::{Error, View};

use crate::common::Rng;
use crate::common::scale::scaled;
use crate::{Number, Outcome, assert_bits, evaluate, noise, numbers, softmax};

for_both_floats![
    eight_threads_share_one_small_cache,
    an_unbounded_cache_evicts_nothing,
    a_panicking_build_leaves_the_cache_usable,
    other_threads_go_on_during_a_build,
    other_threads_can_clear_the_cache_during_a_run,
];

#[test]
fn programs_and_caches_can_be_sent_and_shared() {
    fn both<X: Send + Sync>() {}
    fn sent<X: Send>() {}
    fn with_any_capacity<T: Float, C: Capacity>() {
        both::<(Program<T, C>, ProgramCache<T, 4, C>, ProgramRef<T, C>)>();
        sent::<Graph<T, C>>();
    }
    with_any_capacity::<f32, Bounded>();
    with_any_capacity::<f64, Unbounded>();
    both::<(Program<f64, Unbounded>, SharedCache<f64>, LayoutRef)>();
}

#[test]
fn a_build_can_use_its_own_cache() -> Outcome {
    /// Adds up a vector by adding its first element to the sum of the others.
    static SUMS: LazyLock<SharedCache<f32>> = LazyLock::new(|| {
        SharedCache::unbounded(|g, layouts| {
            let (x, len) = (g.input(0), layouts[0].shape()[0]);
            if len == 1 {
                return Ok(x);
            }
            let rest = SUMS.program(&[View::new(&[0f32; 4][1..len], [len - 1])?])?;
            Ok(x.slice(&stridekit::s![..1]) + g.call(&rest, &[x.slice(&stridekit::s![1..])]))
        })
    });
    assert_eq!(
        SUMS.run_to_tensor(&[View::new(&[1.0, 20.0, 300.0, 4000.0], [4])?])?.as_slice(),
        [4321.0]
    );
    assert_eq!(SUMS.len(), 4);
    Ok(())
}

#[test]
fn a_result_or_scratch_too_large_to_allocate_is_an_error() -> Outcome {
    let huge = [View::new(&[1f32], [1])?.broadcast([isize::MAX as usize / 8])?];
    assert_refused!(evaluate(&huge, |g| -g.input(0)), Error::AllocationFailed { .. });
    // A view reads each of these values, so it is stored.
    fn stored(x: Node<'_, f32>) -> Node<'_, f32> {
        x.slice(&stridekit::s![1..])
    }
    assert_refused!(
        evaluate(&huge, |g| stored(-g.input(0)).reduce(Sum)),
        Error::AllocationFailed { .. }
    );
    // Together these temporaries have more bytes than a `usize` counts.
    let five = evaluate(&huge, |g| {
        let values = [1.0, 2.0, 3.0, 4.0, 5.0].map(|k| stored(g.input(0) + k));
        values.into_iter().fold(g.scalar(0.0), |total, value| total + value).reduce(Sum)
    });
    assert_refused!(five, Error::AllocationFailed { bytes: usize::MAX, .. });
    Ok(())
}

fn eight_threads_share_one_small_cache<T: Number>() -> Outcome {
    let builds = AtomicU64::new(0);
    let cache = SharedCache::lru(3, |g, _| {
        builds.fetch_add(1, Relaxed);
        Ok(softmax(g.input(0), 1))
    });
    let (data, runs) = (noise::<T>(24), scaled(400, 3));
    let cases = [1, 2, 3, 4, 6, 8].map(|rows| {
        let x = [View::new(&data, [rows, 24 / rows]).unwrap()];
        (x, evaluate(&x, |g| softmax(g.input(0), 1)).unwrap())
    });
    thread::scope(|threads| {
        for seed in 0..8 {
            let (cache, cases, mut rng) = (&cache, &cases, Rng(seed));
            threads.spawn(move || {
                for _ in 0..runs {
                    let (x, expected) = &cases[rng.below(6)];
                    assert_bits(cache.run_to_tensor(x).unwrap().as_slice(), expected);
                    assert!(cache.len() <= 3);
                }
            });
        }
    });
    let stats = cache.stats();
    assert_eq!((stats.hits + stats.misses, stats.misses), (8 * runs, builds.load(Relaxed)));
    assert!((1..=stats.misses - 3).contains(&stats.evictions));
    Ok(())
}

fn an_unbounded_cache_evicts_nothing<T: Number>() -> Outcome {
    let (cache, data) = (SharedCache::unbounded(|g, _| Ok(-g.input(0))), noise::<T>(100));
    for len in (0..100).chain(0..100) {
        assert_eq!(cache.run_to_tensor(&[View::new(&data[..len], [len])?])?.shape(), [len]);
    }
    let stats = cache.stats();
    assert_eq!((cache.len(), stats.hits, stats.misses, stats.evictions), (100, 100, 100, 0));
    Ok(())
}

fn a_panicking_build_leaves_the_cache_usable<T: Number>() -> Outcome {
    let cache = SharedCache::lru(1, |g, layouts| {
        assert_eq!(layouts[0].rank(), 1, "on purpose");
        Ok(-g.input(0))
    });
    let data = numbers::<T, 2>([1, 2]);
    let x = View::new(&data, [2])?;
    cache.run_to_tensor(&[x])?;
    assert!(catch_unwind(AssertUnwindSafe(|| cache.run_to_tensor(&[x.insert_axis(0)?]))).is_err());
    assert!(cache.contains(&[x]));
    assert_bits(cache.run_to_tensor(&[x.flip(0)?])?.as_slice(), &[-2, -1]);
    Ok(())
}

fn other_threads_go_on_during_a_build<T: Number>() -> Outcome {
    let ((started, is_started), (finish, may_finish)) = (mpsc::channel(), mpsc::channel());
    let may_finish = Mutex::new(may_finish);
    let cache = SharedCache::lru(2, |g, layouts| {
        if layouts[0].rank() == 0 {
            started.send(()).unwrap();
            // The limit only turns a deadlock into a failure.
            let waited = may_finish.lock().unwrap().recv_timeout(Duration::from_secs(120));
            waited.map_err(|_| Error::custom("the other thread was blocked"))?;
        }
        Ok(-g.input(0))
    });
    let data = numbers::<T, 1>([5]);
    thread::scope(|threads| {
        let slow = threads.spawn(|| cache.run_to_tensor(&[View::new(&data, [])?]));
        is_started.recv().unwrap();
        assert_bits(cache.run_to_tensor(&[View::new(&data, [1])?])?.as_slice(), &[-5]);
        finish.send(()).unwrap();
        assert_bits(slow.join().unwrap()?.as_slice(), &[-5]);
        Ok(())
    })
}

fn other_threads_can_clear_the_cache_during_a_run<T: Number>() -> Outcome {
    /// A destination that calls back when the running program asks for its elements.
    struct Watched<T, F>([T; 2], F);

    impl<T, F: FnMut()> AsMut<[T]> for Watched<T, F> {
        fn as_mut(&mut self) -> &mut [T] {
            (self.1)();
            &mut self.0
        }
    }

    let (cache, data) = (SharedCache::lru(1, |g, _| Ok(-g.input(0))), numbers::<T, 2>([1, 2]));
    let (cleared, is_cleared) = mpsc::channel();
    thread::scope(|threads| {
        let mut dst = Watched(data, || {
            threads.spawn(|| {
                let held = cache.len();
                cache.clear();
                cleared.send(held).unwrap();
            });
            // The limit only turns a deadlock into a failure.
            assert_eq!(is_cleared.recv_timeout(Duration::from_secs(120)), Ok(1));
        });
        cache.run(&[View::new(&data, [2])?], &mut dst)?;
        assert_bits(&dst.0, &[-1, -2]);
        assert!(cache.is_empty());
        Ok(())
    })
}
