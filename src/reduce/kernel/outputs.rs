//! The loops of the kernels that join totals and write outputs.
//!
//! The compiler vectorises these, a chunk of constant length at a time. It must not see the chunks or
//! the rows as a sequence, or it would add tests for overlap and unrolled copies, at three times the code.

use core::hint::black_box;

use crate::element::MOST_LANES;
use crate::reduce::drive::table::Outputs;

/// The values of `N` in a chunk: whole vectors of any set.
pub const fn chunk<N>() -> usize {
    match size_of::<N>() {
        1 => MOST_LANES,
        2 | 4 => 16,
        _ => 8,
    }
}

/// Writes `output` of each output's number, its lane in a chunk or else 0, and its place. If `chunked`, adjacent places are written a chunk
/// of `From`s at a time.
///
/// # Safety
/// The job's places must be for `O`s.
#[inline(always)]
pub unsafe fn write_each<From, O: Copy>(
    job: &Outputs,
    chunked: bool,
    mut output: impl FnMut(usize, usize, *const O) -> O,
) {
    let Outputs { mut first, inner: (len, step), cross: (rows, pitch), .. } = *job;
    let chunks =
        if chunked && step == size_of::<O>().cast_signed() { len / chunk::<From>() } else { 0 };
    for row in 0..rows {
        // SAFETY: these are the row's places, and a chunk is made before it is copied there.
        unsafe {
            for number in 0..chunks {
                let column = black_box(number) * chunk::<From>();
                let places = first.cast::<O>().add(column);
                let mut made = [const { core::mem::MaybeUninit::<O>::uninit() }; MOST_LANES];
                for (i, made) in made[..chunk::<From>()].iter_mut().enumerate() {
                    made.write(output(row * len + column + i, i, places.add(i)));
                }
                places.copy_from_nonoverlapping(made.as_ptr().cast(), chunk::<From>());
            }
            for column in (chunks * chunk::<From>()..len).map(black_box) {
                let place = first.offset(step * column.cast_signed()).cast::<O>();
                place.write(output(row * len + column, 0, place));
            }
        }
        first = first.wrapping_offset(pitch);
    }
}
