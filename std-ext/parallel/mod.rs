//! Copies, maps and reductions on the caller's rayon pool.

mod copy;
mod leaves;
mod map;
mod reduce;
mod share;

/// Less work than this does not repay waking a thread.
const PART_BYTES: usize = 512 * 1024;

/// How many parts to cut work on so many bytes into. With 1, it stays on the calling thread, and no
/// pool has been started.
fn parts(bytes: usize) -> usize {
    match bytes / PART_BYTES {
        0 | 1 => 1,
        most => most.min(rayon::current_num_threads()),
    }
}
