//! Copies, maps, reductions, resizes and programs on the caller's rayon pool.

mod copy;
mod image;
mod leaves;
mod map;
mod outputs;
mod pool;
mod program;
mod reduce;
mod share;

/// Less work than this does not repay waking a thread.
const PART_BYTES: usize = 512 * 1024;

/// How many parts to cut work on so many bytes into. With 1, it stays on the calling thread, and must
/// not touch rayon: there may be no pool that works.
fn parts(bytes: usize) -> usize {
    match bytes / PART_BYTES {
        0 | 1 => 1,
        most => most.min(pool::threads()),
    }
}
