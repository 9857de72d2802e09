//! The steps of a softmax in one kernel, with their bits, on a few rows at a time that stay in L1.

use core::marker::PhantomData;

use super::formula::{Exp, ExpOfNegative};
use super::job::{MOST_WIDTH, NARROW, OPERANDS};
use super::lanewise::Lanewise;
use super::select::{self, Family};
use super::sums::{LEAF, Leaves, Term, Total};
use crate::element::{Arith, Floats, Four, Registers, Token};
use crate::nest::{Loop, Pointers};
use crate::simd::{LINE, WidestFloats, prefetch};

/// The fewest floats in a row.
pub const SHORTEST: usize = NARROW * MOST_WIDTH;
/// The most rows that go through each pass together, so that one's last steps overlap the next one's first.
const BATCH: usize = 16;
/// Prefetching a longer row would push the current one out of L2.
const FETCHED_UP_TO: usize = 32 * 1024;

/// Rows of `len` adjacent `f32`s, at least [`SHORTEST`]. From `first`, `rows` steps their results and them.
///
/// Making them needs: they are readable, and each result is its own row or overlaps none.
pub struct Rows {
    pub first: Pointers<2>,
    pub rows: Loop<2>,
    pub len: usize,
    /// The bytes from each float to one that will be needed after these rows, if that is not one of theirs.
    pub upcoming: Option<isize>,
}

pub type Kernel = unsafe fn(&Rows);

/// The kernel for the instruction set in use, if it has one. A softmax that is written `by_hand` has
/// [`Exp`] and divides by the sum. The node has [`ExpOfNegative`], and multiplies by the reciprocal.
#[inline(never)] // So that they are compiled once, with the crate.
pub fn kernel(by_hand: bool) -> Option<Kernel> {
    if by_hand { select::<Exp, true>() } else { select::<ExpOfNegative, false>() }
}

#[inline(always)]
fn select<F: Lanewise, const DIVIDES: bool>() -> Option<Kernel> {
    struct Kernels<F, const DIVIDES: bool>(PhantomData<F>);

    impl<F: Lanewise, const DIVIDES: bool> Family<f32> for Kernels<F, DIVIDES> {
        type Member = Option<Kernel>;

        #[inline(always)]
        fn member<S: Registers>() -> Self::Member {
            if const { S::FAVOURED } { Some(make::<S::F32, F, DIVIDES>) } else { None }
        }
    }
    if const { select::has_widest::<f32>() } && select::uses_widest::<f32>() {
        return Some(make::<WidestFloats, F, DIVIDES>);
    }
    select::active::<f32, Kernels<F, DIVIDES>>()
}

/// # Safety
/// As the job states, on a CPU that has `V`.
unsafe fn make<V: Floats<Float = f32>, F: Lanewise, const DIVIDES: bool>(job: &Rows) {
    // SAFETY: the caller vouches for the CPU.
    let set = unsafe { V::Set::assume_available() };
    set.enter(
        #[inline(always)]
        // SAFETY: these are the job's rows, and the leaves are results that have been written.
        move || unsafe {
            let (len, group) = (job.len, NARROW * V::WIDTH);
            for (first, rows) in job.rows.pieces(job.first, (LEAF / len).clamp(1, BATCH)) {
                let (mut maxima, mut sums) = ([0.0; BATCH], [0.0; BATCH]);
                let row_at = |row| rows.moved(first, row).map(<*mut u8>::cast::<f32>);
                let next_batch = if len <= FETCHED_UP_TO {
                    rows.step[1].wrapping_mul(rows.len.cast_signed())
                } else {
                    0
                };
                let ahead = job.upcoming.unwrap_or(next_batch);
                let sum = |sums: *mut f32, first: *mut f32, count, len| {
                    let first = [sums, first, first].map(<*mut f32>::cast);
                    let leaves =
                        Loop::new(count, [size_of::<f32>().cast_signed(), rows.step[0], 0]);
                    Leaves::<f32> { term: Term::First, fixed: true, len, first, leaves }.sum();
                };
                for (row, max) in maxima.iter_mut().enumerate().take(rows.len) {
                    *max = greatest::<V>(set, row_at(row)[1], len);
                }
                for (row, &max) in maxima.iter().enumerate().take(rows.len) {
                    let ([result, x], max) = (row_at(row), Four([V::repeat(set, max); NARROW]));
                    // The last group may overlap the one before, so it is made first and written last.
                    let tail = F::apply([read::<V>(set, x, len - group).minus(max); OPERANDS]);
                    let mut total = Total::<f32>::default();
                    for start in (0..len).step_by(LEAF) {
                        let (mut at, end) = (start, len.min(start + LEAF));
                        while at < end.min(len - group) {
                            for line in 0..NARROW * size_of::<V>() / LINE {
                                prefetch(
                                    x.add(at)
                                        .cast::<u8>()
                                        .wrapping_offset(ahead)
                                        .wrapping_add(line * LINE),
                                );
                            }
                            write(
                                F::apply([read::<V>(set, x, at).minus(max); OPERANDS]),
                                result,
                                at,
                            );
                            at += group;
                        }
                        if end == len {
                            write(tail, result, len - group);
                        }
                        if len > LEAF {
                            sum(sums.as_mut_ptr(), result.add(start), 1, end - start);
                            total.add(sums[0]);
                        }
                    }
                    if len > LEAF {
                        sums[0] = total.finish();
                    }
                }
                if len <= LEAF {
                    sum(sums.as_mut_ptr(), row_at(0)[0], rows.len, len);
                }
                for (row, &sum) in sums.iter().enumerate().take(rows.len) {
                    scale::<V, DIVIDES>(
                        set,
                        row_at(row)[0],
                        len,
                        if DIVIDES { sum } else { 1.0 / sum },
                    );
                }
            }
        },
    );
}

/// # Safety
/// A group of floats from `at` is readable.
#[inline(always)]
unsafe fn read<V: Floats<Float = f32>>(set: V::Set, row: *const f32, at: usize) -> Four<V> {
    // SAFETY: passed on from the caller.
    unsafe {
        let from = row.add(at);
        let [b, c, d] = [from.add(V::WIDTH), from.add(2 * V::WIDTH), from.add(3 * V::WIDTH)];
        Four([V::read(set, from), V::read(set, b), V::read(set, c), V::read(set, d)])
    }
}

/// # Safety
/// A group of places from `at` is writable.
#[inline(always)]
unsafe fn write<V: Floats<Float = f32>>(Four(group): Four<V>, row: *mut f32, at: usize) {
    for (number, vector) in group.iter().enumerate() {
        // SAFETY: passed on from the caller.
        unsafe { vector.write(row.add(at + number * V::WIDTH)) };
    }
}

/// The floats before the first vector of a row that straddles no cache line.
#[inline(always)]
fn misalignment<V>(row: *const f32) -> usize {
    row.addr().wrapping_neg() % size_of::<V>() / size_of::<f32>()
}

/// The maximum, but for the sign of a zero, which no exponential shows. It need not be NaN if an element
/// is, since that makes the sum NaN.
///
/// # Safety
/// `len` floats are readable, which are at least a group.
#[inline(always)]
unsafe fn greatest<V: Floats<Float = f32>>(set: V::Set, row: *const f32, len: usize) -> f32 {
    let (last, mut at, mut lanes) =
        (len - NARROW * V::WIDTH, misalignment::<V>(row), [0.0; MOST_WIDTH]);
    // SAFETY: each group starts by `last`, and no vector is longer than the array.
    unsafe {
        let mut most = read::<V>(set, row, 0).loose_extreme(read(set, row, last), false);
        while at < last {
            most = most.loose_extreme(read(set, row, at), false);
            at += NARROW * V::WIDTH;
        }
        let Four([a, b, c, d]) = most;
        a.loose_extreme(b, false)
            .loose_extreme(c.loose_extreme(d, false), false)
            .write(lanes.as_mut_ptr());
    }
    let mut half = V::WIDTH / 2;
    while half != 0 {
        for lane in 0..half {
            lanes[lane] =
                lanes[lane].where_below(lanes[lane + half], lanes[lane + half], lanes[lane]);
        }
        half /= 2;
    }
    lanes[0]
}

/// # Safety
/// `len` floats can be read and written, which are at least a group.
#[inline(always)]
unsafe fn scale<V: Floats<Float = f32>, const DIVIDES: bool>(
    set: V::Set,
    row: *mut f32,
    len: usize,
    by: f32,
) {
    let (by, last, mut at) = (V::repeat(set, by), len - V::WIDTH, misalignment::<V>(row));
    // SAFETY: each vector starts by `last`. The two that overlap others are read before any is written.
    unsafe {
        macro_rules! scaled {
            ($at:expr) => {
                if DIVIDES {
                    V::read(set, row.add($at)).over(by)
                } else {
                    V::read(set, row.add($at)).times(by)
                }
            };
        }
        let (head, tail) = (scaled!(0), scaled!(last));
        while at < last {
            scaled!(at).write(row.add(at));
            at += V::WIDTH;
        }
        head.write(row);
        tail.write(row.add(last));
    }
}
