//! One way to do a job, and the clock that times it.

use std::hint::black_box;
use std::time::Duration;

type Run<'a, O> = dyn FnMut(&mut [O], u32) -> Duration + 'a;

/// One way to fill a row-major destination of `O`.
pub struct Contender<'a, O> {
    /// The crate, then the variant if it has several.
    pub name: &'static str,
    /// Builds its views, does the job the given number of times, and returns the time of those.
    pub run: Box<Run<'a, O>>,
    /// How many elements a known bug may get wrong. Such a peer does all the work, so it still counts.
    pub excused: usize,
}

impl<'a, O> Contender<'a, O> {
    pub fn new(name: &'static str, run: impl FnMut(&mut [O], u32) -> Duration + 'a) -> Self {
        Self { name, run: Box::new(run), excused: 0 }
    }

    /// A contender whose API allocates its result. `export` copies the last one out, untimed.
    pub fn allocating<R>(
        name: &'static str,
        mut make: impl FnMut() -> R + 'a,
        export: impl Fn(&R, &mut [O]) + 'a,
    ) -> Self {
        Self::new(name, move |dst, calls| {
            let mut last = None;
            let elapsed = time(calls, || {
                // Freed first, so that the allocator can hand back the same warm memory.
                last = None;
                last = Some(black_box(make()));
            });
            export(&last.expect("at least one call"), dst);
            elapsed
        })
    }
}

/// The time that `calls` calls of `job` take together.
#[inline]
pub fn time<R>(calls: u32, mut job: impl FnMut() -> R) -> Duration {
    let start = now();
    for _ in 0..calls {
        black_box(job());
    }
    now() - start
}

/// This thread's CPU time, which stands still while another process has the core.
#[cfg(unix)]
fn now() -> Duration {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `now` is a valid place for the one `timespec` that the call writes.
    let status = unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut now) };
    assert_eq!(status, 0, "the system has no clock of thread CPU time");
    Duration::new(now.tv_sec as u64, now.tv_nsec as u32)
}

#[cfg(not(unix))]
fn now() -> Duration {
    use std::{sync::LazyLock, time::Instant};
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed()
}
