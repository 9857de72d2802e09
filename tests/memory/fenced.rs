//! Every kernel, on buffers that begin and that end at a protected page.

use stridekit::View;
use stridekit::reduce::ArgMax;

use crate::common::geometry::Geometry;
use crate::common::{GUARD, assert_same_bytes, on_each_isa};
use crate::job::{Job, Place, scribble};
use crate::jobs::copy;
use crate::pages::{Fenced, SIDES, Side};

for_each_kind!(check);

/// Each run must survive, write something, and write the same as the others.
fn check(job: &Job) {
    let mut first = None;
    for side in SIDES {
        let mut buffers = allocate(job, side);
        job.on_each_isa(|isa| {
            buffers[0].elements().fill(GUARD);
            // SAFETY: nothing is moved.
            unsafe { run(job, &mut buffers, [0; 4]) };
            let written: &[u8] = buffers[0].elements();
            let first = first.get_or_insert_with(|| written.to_vec());
            assert_same_bytes(written, first, format_args!("{isa}, {side:?}: {:?}", job.operands));
            assert!(written.iter().any(|&byte| byte != GUARD));
        });
    }
}

fn allocate(job: &Job, side: Side) -> Vec<Fenced> {
    let lens = job.operands.iter().map(Geometry::end);
    let mut buffers: Vec<_> = lens.map(|len| Fenced::new(len, side)).collect();
    buffers.iter_mut().for_each(|buffer| scribble(buffer.elements()));
    buffers
}

/// Runs `job` with each operand moved by some bytes.
///
/// # Safety
/// Unless every move is 0, the process must be one that is meant to die.
unsafe fn run(job: &Job, buffers: &mut [Fenced], moves: [isize; 4]) {
    let operands = buffers.iter_mut().zip(&job.operands).zip(moves);
    let places = operands.map(|((buffer, geometry), bytes)| {
        let first = buffer.elements::<u8>().as_mut_ptr().wrapping_add(geometry.first());
        // SAFETY: the buffer is borrowed, and holds the elements unless they are moved.
        unsafe { Place::new(first.wrapping_offset(bytes), geometry) }
    });
    job.run(&mut places.collect::<Vec<_>>());
}

/// Whether `work` dies of a memory fault, in a process of its own.
fn faults(work: impl FnOnce()) -> bool {
    let faults = [libc::SIGSEGV, libc::SIGBUS];
    // SAFETY: the child needs no lock but the allocator's, which `fork` leaves free, and never
    // returns. The parent only waits for it.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
            faults.iter().for_each(|&signal| _ = libc::signal(signal, libc::SIG_DFL));
            work();
            libc::_exit(0);
        }
        let mut status = 0;
        assert!(child > 0 && libc::waitpid(child, &mut status, 0) == child);
        libc::WIFSIGNALED(status) && faults.contains(&libc::WTERMSIG(status))
    }
}

#[test]
#[cfg_attr(miri, ignore = "Miri has no protected pages")]
fn one_byte_too_far_faults() {
    let rows = Geometry::dense(1, &[40, 40]);
    let job = copy::<1>(&rows, &rows.permuted(&[1, 0]));
    for (side, step) in [(Side::Start, -1), (Side::End, 1)] {
        let mut buffers = allocate(&job, side);
        on_each_isa(|isa| {
            for moves in [[0; 4], [step, 0, 0, 0], [0, step, 0, 0]] {
                // SAFETY: this runs in the child.
                let faulted = faults(|| unsafe { run(&job, &mut buffers, moves) });
                assert_eq!(faulted, moves != [0; 4], "{isa}, {side:?}, moved by {moves:?}");
            }
        });
    }
}

/// The search for the first NaN has loops of its own, and the jobs hold no NaN.
#[test]
#[cfg_attr(miri, ignore = "Miri has no protected pages")]
fn a_nan_at_the_very_end_is_found() {
    for (len, side) in (1..=70).chain([131, 4099]).flat_map(|len| SIDES.map(|side| (len, side))) {
        let mut memory = Fenced::filled(len, 1f32, side);
        let values: &mut [f32] = memory.elements();
        values[len - 1] = f32::NAN;
        let view = View::new(values, [len]).unwrap();
        on_each_isa(|isa| {
            assert_eq!(view.reduce(ArgMax), Ok(len - 1), "{isa}");
            assert_eq!(view.flip(0).unwrap().reduce(ArgMax), Ok(0), "{isa}");
        });
    }
}
