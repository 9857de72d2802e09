//! Calls in a process that can start no thread, or that a fork has left without its pool.
//!
//! Rayon's global pool starts once, so each test runs again in a process of its own.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{env, thread};

use rayon::ThreadPoolBuilder;
use stridekit::reduce::Max;
use stridekit::{View, ViewMut};

use super::{pool, writers};

const SIDE: usize = 1024;
/// No stack of this size can be mapped.
const NO_THREADS: &[(&str, &str)] = &[("RUST_MIN_STACK", "1000000000000000000")];

macro_rules! in_new_processes {
    ($($test:ident with $variables:expr;)*) => {
        mod alone {$(
            #[test]
            #[cfg_attr(miri, ignore = "Miri starts no processes")]
            fn $test() {
                super::in_new_process(stringify!($test), $variables, super::$test);
            }
        )*}
    };
}

in_new_processes! {
    the_global_pool_is_started_and_used with &[];
    a_global_pool_that_the_user_built_is_used with &[];
    without_threads_the_caller_does_the_work with super::NO_THREADS;
    a_global_pool_that_failed_to_start_is_left_alone with &[];
    a_child_does_without_the_pool_of_an_earlier_call with &[];
    a_child_does_without_a_pool_that_only_rayon_used with &[];
    a_child_of_a_pool_thread_does_without_the_others with &[];
    a_child_uses_the_pools_that_start_in_it with &[];
}

fn in_new_process(name: &str, variables: &[(&str, &str)], test: fn()) {
    const MARK: &str = "STRIDEKIT_TEST_PROCESS";
    if env::var_os(MARK).is_some() {
        return test();
    }
    let (_binary, module) = module_path!().split_once("::").unwrap();
    let output = Command::new(env::current_exe().unwrap())
        .args(["--exact", &format!("{module}::alone::{name}"), "--nocapture"])
        .envs([(MARK, "1"), ("RAYON_NUM_THREADS", "2")].iter().chain(variables).copied())
        .output()
        .unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && text.contains("1 passed"), "{text}");
    assert!(!text.contains("panicked"), "{text}");
}

/// Runs `test` in a fork, and fails if it panics or hangs.
fn in_child(test: impl FnOnce()) {
    // SAFETY: the child never returns from here, and `status` is a place for the parent's answer.
    unsafe {
        let (child, mut status) = (libc::fork(), 0);
        if child == 0 {
            libc::alarm(60);
            libc::_exit(catch_unwind(AssertUnwindSafe(test)).is_err().into());
        }
        assert!(child > 0 && libc::waitpid(child, &mut status, 0) == child);
        assert_eq!(status, 0, "the child failed or hung");
    }
}

/// Checks the result of every parallel form. Returns whether a map ran on a thread of a pool.
fn run_all() -> bool {
    let data: Vec<u32> = (0..(SIDE * SIDE) as u32).collect();
    let (view, mut out) = (View::new(&data, [SIDE; 2]).unwrap(), vec![0; data.len()]);
    view.par_copy_into(&mut out).unwrap();
    assert!(out == data);
    view.par_zip_into(&view, &mut out, |a, b| a + b).unwrap();
    ViewMut::new(&mut out, [SIDE; 2]).unwrap().par_map_in_place(|x| *x /= 2);
    assert!(out == data);
    ViewMut::new(&mut out, [SIDE; 2]).unwrap().par_fill(7);
    assert!(out.iter().all(|&x| x == 7));
    assert_eq!(view.par_reduce(Max).as_ref().ok(), data.last());
    view.par_reduce_into(&mut out[..SIDE], Max, &[0]).unwrap();
    assert_eq!(out[..SIDE], data[data.len() - SIDE..]);

    let pooled = AtomicBool::new(false);
    let note = |&x: &u32| {
        if x == 0 {
            pooled.store(rayon::current_thread_index().is_some(), Relaxed);
        }
        x
    };
    view.par_map_into(&mut out, note).unwrap();
    assert!(out == data);
    pooled.into_inner()
}

/// On a busy machine, the first calls may not wait for the pool.
fn assert_pooled() {
    assert!((0..1000).any(|_| run_all()));
}

fn the_global_pool_is_started_and_used() {
    assert_pooled();
    assert_eq!(rayon::current_num_threads(), 2);
}

fn a_global_pool_that_the_user_built_is_used() {
    ThreadPoolBuilder::new().num_threads(3).build_global().unwrap();
    assert_pooled();
}

fn without_threads_the_caller_does_the_work() {
    assert!(thread::Builder::new().spawn(|| ()).is_err());
    assert!(!run_all());
    // Rayon's one try at a global pool is still the user's.
    ThreadPoolBuilder::new().stack_size(1 << 20).build_global().unwrap();
    assert_eq!(rayon::current_num_threads(), 2);
}

fn a_global_pool_that_failed_to_start_is_left_alone() {
    assert!(ThreadPoolBuilder::new().stack_size(usize::MAX / 16 * 15).build_global().is_err());
    // A process of one thread has no pool, so rayon is not asked.
    #[cfg(any(target_os = "linux", target_os = "android"))]
    in_child(|| assert!(!run_all()));
    assert!(pool(2).install(run_all));

    // Otherwise rayon panics, though not on the caller's thread.
    if cfg!(panic = "unwind") {
        let (caller, report) = (thread::current().id(), std::panic::take_hook());
        std::panic::set_hook(Box::new(move |panic| {
            if thread::current().id() == caller {
                report(panic);
            }
        }));
        assert!(!run_all());
    }
}

fn a_child_does_without_the_pool_of_an_earlier_call() {
    assert_pooled();
    in_child(|| {
        assert!(!run_all());
        in_child(|| assert!(!run_all()));
    });
    assert!(run_all());
}

fn a_child_does_without_a_pool_that_only_rayon_used() {
    rayon::broadcast(|_| ());
    in_child(|| assert!(!run_all()));
    // With a thread of its own, the child does not look like one.
    in_child(|| assert!(!thread::spawn(run_all).join().unwrap()));
}

fn a_child_of_a_pool_thread_does_without_the_others() {
    let pool = pool(3);
    pool.broadcast(|_| ());
    pool.install(|| {
        in_child(|| assert!(run_all()));
        assert!(run_all());
        in_child(|| assert!(run_all()));
    });
}

fn a_child_uses_the_pools_that_start_in_it() {
    in_child(assert_pooled);
    assert_pooled();
    in_child(|| {
        let [written, ..] = pool(2).install(|| writers(SIDE, 2));
        assert_eq!(written.chunk_by(PartialEq::eq).count(), 2);
    });
}
