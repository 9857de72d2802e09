//! Every kernel, from two threads at once, on the halves of split views.
//!
//! Each thread writes its half of every source, and then runs the kernel on its halves. Any access
//! to a byte of the other half is therefore a race, which `.ci/steps/races` reports.

use std::thread;

use stridekit::ViewMut;
use stridekit::simd::Isa;

use crate::common::geometry::{Geometry, RANK};
use crate::common::{Buffer, GUARD, assert_same_bytes};
use crate::job::{Job, Place, scribble};
use crate::jobs::copy;

for_each_kind!(check);

/// An operand and its sibling.
struct Twins {
    /// The layout of each.
    one: Geometry,
    /// The bytes of both: an axis of length 2, the operand's axes, and an element's bytes.
    both: Geometry,
}

impl Twins {
    /// Each keeps its `level` finest axes together. So at level 0 their elements alternate, at 1
    /// their rows, and at the last one follows the other. Windows that overlap cannot be woven.
    fn weave(operand: &Geometry, level: usize) -> Option<Self> {
        let mut one = operand.clone();
        let mut both = one.clone();
        both.shape
            .iter_mut()
            .zip(&one.strides)
            .filter(|axis| *axis.1 == 0)
            .for_each(|axis| *axis.0 = 1);
        let mut axes: Vec<_> = (0..one.shape.len()).filter(|&axis| both.shape[axis] > 1).collect();
        axes.sort_by_key(|&axis| one.strides[axis].abs());
        let (mut span, mut distance) = (one.size, one.size);
        for (depth, axis) in axes.into_iter().enumerate() {
            let stride = one.strides[axis].unsigned_abs();
            if stride < span {
                return None;
            }
            span += stride * (one.shape[axis] - 1);
            if depth < level {
                distance = span;
            } else {
                one.strides[axis] *= 2;
            }
        }
        both.size = 1;
        both.shape = [&[2], &both.shape[..], &[one.size]].concat();
        both.strides = [&[distance as isize], &one.strides[..], &[1]].concat();
        Some(Self { one, both })
    }
}

/// Runs `job` on both halves of each buffer, at once or in turn. Returns the destination's buffer.
fn run(job: &Job, operands: &[Twins], noise: &[u8], at_once: bool) -> Buffer {
    let buffers = operands.iter().map(|twins| Buffer::filled(twins.both.end(), GUARD));
    let mut buffers: Vec<_> = buffers.collect();
    let wholes = operands.iter().zip(&mut buffers).map(|(twins, bytes)| twins.both.view_mut(bytes));
    let (left, right): (Vec<_>, _) = wholes.map(|whole| whole.split_at(0, 1).unwrap()).unzip();

    let work = |mut halves: Vec<ViewMut<'_, u8, RANK>>, side: usize| {
        for (half, twins) in halves.iter_mut().zip(operands).skip(1) {
            twins.both.view(noise).split_at(0, 1).map(|parts| [parts.0, parts.1]).unwrap()[side]
                .copy_into(half)
                .unwrap();
        }
        let places = halves.iter_mut().zip(operands).map(|(half, twins)| {
            // SAFETY: the half is a mutable view of exactly these elements' bytes.
            unsafe { Place::new(half.as_mut_ptr(), &twins.one) }
        });
        job.run(&mut places.collect::<Vec<_>>());
    };
    if at_once {
        together(|| work(left, 0), || work(right, 1));
    } else {
        work(left, 0);
        work(right, 1);
    }
    buffers.swap_remove(0)
}

fn together(here: impl FnOnce(), there: impl FnOnce() + Send) {
    thread::scope(|scope| {
        let other = scope.spawn(there);
        here();
        // The sanitizer sees a join, but not the end of a scope, which is in the prebuilt `std`.
        other.join().unwrap();
    });
}

fn check(job: &Job) {
    let rank = job.operands.iter().map(|operand| operand.shape.len()).max().unwrap();
    // Elements that alternate never stream, and in megabytes they take long.
    let finest = usize::from(job.operands[0].end() > 1 << 20);
    for level in finest..=rank {
        let operands = job.operands.iter().map(|operand| Twins::weave(operand, level));
        let Some(operands) = operands.collect::<Option<Vec<_>>>() else { return };
        let longest = operands.iter().map(|twins| twins.both.end()).max().unwrap();
        let (mut noise, mut in_turn) = (Buffer::filled(longest, 0), None);
        scribble(&mut noise);
        job.on_each_isa(|isa| {
            let expected = in_turn.get_or_insert_with(|| run(job, &operands, &noise, false));
            let context = format_args!("{isa}, level {level}: {:?}", job.operands);
            assert_same_bytes(&run(job, &operands, &noise, true), expected, context);
        });
    }
}

/// Writes one byte in the middle of a source while the widest kernel transposes it.
#[test]
#[ignore = "a data race, which .ci/steps/races requires the sanitizer to report"]
fn planted_race() {
    assert!(std::env::var_os("TSAN_OPTIONS").is_some(), "run this through .ci/steps/races");
    assert!(Isa::available().next_back().unwrap().force());
    let rows = Geometry::dense(4, &[64, 64]);
    let job = copy::<4>(&rows, &rows.permuted(&[1, 0]));
    let mut buffers = [(); 2].map(|()| Buffer::filled(rows.end(), 0));
    let [dst, src] = buffers.each_mut().map(|bytes| bytes.as_mut_ptr());
    // SAFETY: none. The byte is in bounds, but sharing it is the fault that must be reported.
    let (mut places, byte) = unsafe {
        let places = [Place::new(dst, &job.operands[0]), Place::new(src, &job.operands[1])];
        (places, &mut *src.add(rows.end() / 2 + 100))
    };
    together(|| job.run(&mut places), || *byte = 1);
}
