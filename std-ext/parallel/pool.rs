//! Whether the current pool has threads that will answer.
//!
//! Rayon panics if it cannot start its global pool, and waits for ever on a pool whose threads a
//! `fork` has left behind. It can be asked about neither, so this finds out, once in each process.

use core::cell::Cell;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
use core::time::Duration;
use std::error::Error;
use std::{io, sync::mpsc, thread};

/// How long the first call waits for the global pool. If that is only busy, its late answer counts.
const PATIENCE: Duration = Duration::from_millis(250);

/// The last process that has sent a scout to the global pool, and the last that has had an answer.
/// A child inherits both. They guard no data, since rayon does its own ordering.
static ASKED: AtomicU32 = AtomicU32::new(NOBODY);
static ANSWERED: AtomicU32 = AtomicU32::new(NOBODY);
const NOBODY: u32 = 0;

/// The threads of the current pool, or 1 if the caller has to do the work itself.
pub fn threads() -> usize {
    // Elsewhere nothing forks, and there may be no ids.
    let process = if cfg!(unix) { std::process::id() } else { 1 };
    let usable = match rayon::current_thread_index() {
        Some(_) => has_siblings(process),
        None => global_answers(process),
    };
    if usable { rayon::current_num_threads() } else { 1 }
}

/// Whether the other threads of the pool that this one is in are in this process too.
///
/// Where a fork goes unnoticed, rayon still runs both halves of a join on this thread. Noticing it
/// keeps away from the locks that the others held.
fn has_siblings(process: u32) -> bool {
    std::thread_local!(static HOME: Cell<u32> = const { Cell::new(NOBODY) });
    if HOME.get() == NOBODY && !is_alone() {
        HOME.set(process);
    }
    HOME.get() == process
}

/// Whether the global pool runs in this process. It is started if nobody has done that.
fn global_answers(process: u32) -> bool {
    match ANSWERED.load(Relaxed) {
        NOBODY if ASKED.swap(process, Relaxed) != process => {
            ask(process);
            ANSWERED.load(Relaxed) == process
        }
        answered => answered == process,
    }
}

/// Has a new thread try the global pool, so that the caller is not the one to hang or to panic.
#[cold]
fn ask(process: u32) {
    let (alone, (done, wait)) = (is_alone(), mpsc::sync_channel(1));
    let scout = thread::Builder::new().spawn(move || {
        let may_answer = match rayon::ThreadPoolBuilder::new().build_global() {
            Ok(()) => true,
            // With a source, it is a failure to start the threads. Without, the pool is not new.
            Err(error) => error.source().is_none() && !alone,
        };
        if may_answer {
            // This panics if the user's own try at the pool has failed. Rayon shows that in no other way.
            rayon::join(|| (), || ());
            ANSWERED.store(process, Relaxed);
        }
        done.send(())
    });
    match scout {
        // A thread takes locks as it ends, which a fork soon after this call must not inherit.
        Ok(scout) if wait.recv_timeout(PATIENCE).is_ok() => drop(scout.join()),
        Ok(_) => {}
        // Rayon copes where `std` has no threads at all, and may have been given the host's.
        Err(error) if error.kind() == io::ErrorKind::Unsupported => {
            ANSWERED.store(process, Relaxed)
        }
        // Rayon gets one try at its global pool. That has not been spent, so a later call asks again.
        Err(_) => ASKED.store(NOBODY, Relaxed),
    }
}

/// Whether this is known to be the only thread of the process, as after a fork.
#[cfg(all(any(target_os = "linux", target_os = "android"), not(miri)))]
fn is_alone() -> bool {
    use std::os::unix::fs::MetadataExt;

    // A folder has two links, and one for each folder in it.
    std::fs::metadata("/proc/self/task").is_ok_and(|threads| threads.nlink() == 3)
}

#[cfg(not(all(any(target_os = "linux", target_os = "android"), not(miri))))]
fn is_alone() -> bool {
    false
}
