//! Folding a leaf on bare metal with no vectors, in little flash and stack. Loops are unrolled by hand, so
//! that a build for size is about as fast as one for speed.

use core::hint::black_box;
use core::mem::MaybeUninit;

use super::traits::{Fold, cast_each, read_step};
use crate::element::{Monoid, Number, Scalar, Token, is_f32};
use crate::nest::unrolled;
use crate::reduce::kernel::scan;
use crate::reduce::order::{GROUP, Groups, LANES};
use crate::simd::{self, ARM_FPU, hidden, packed, rolled};

/// Some elements that are `stride` bytes apart.
#[derive(Clone, Copy)]
pub struct Piece {
    pub first: *const u8,
    pub len: usize,
    pub stride: isize,
    /// Whether they are dealt to lanes, if the fold is ordered.
    pub dealt: bool,
}

/// Whether [`dense`] is faster than [`strided`].
pub const fn gains_if_dense<F: Fold<P>, const P: usize>() -> bool {
    suits_steps::<F, P>() || !F::ORDERED && (F::PARTS == 1 || is_packed::<F, P>())
}

pub const fn is_packed<F: Fold<P>, const P: usize>() -> bool {
    F::MEASURED && packed::suits::<F::Element>()
}

const fn suits_steps<F: Fold<P>, const P: usize>() -> bool {
    ARM_FPU
        && F::ORDERED
        && size_of::<F::Lane>() == size_of::<f32>()
        && F::PARTS <= 2
        && !F::ABOUT_FIRST
        && !F::CALLS
}

/// The most elements in a leaf for [`dense`], or else for [`strided`].
#[inline(always)]
pub const fn longest<F: Fold<P>, Total, const P: usize>(dense: bool, dealt: bool) -> usize {
    if dense && is_packed::<F, P>() {
        packed::LONGEST
    } else {
        let steps = const { super::traits::leaf_steps::<F, Total, P>() };
        if F::ORDERED && dealt { steps.saturating_mul(LANES) } else { steps }
    }
}

/// The subtotals of a leaf of adjacent elements, upward.
///
/// # Safety
/// They must be readable, and from 1 to the [`longest`]. If the fold is ordered and they are not dealt, they must be
/// at most [`FEW`](crate::reduce::order::FEW).
#[inline(always)]
pub unsafe fn dense<F: Fold<P>, const P: usize>(centre: F::Lane, piece: Piece) -> [F::Subtotal; P] {
    let Piece { first, len, dealt, .. } = piece;
    let stride = size_of::<F::Element>().cast_signed();
    // SAFETY: passed on from the caller.
    unsafe {
        if const { is_packed::<F, P>() } {
            cast_each(F::from_measures(
                #[inline(always)]
                |measure| packed::along::<F::Element>(measure, first.cast(), len),
            ))
        } else if const { F::SCANS && !F::Join::SKIPS && packed::orders_floats::<F::Element>() } {
            [packed::extreme_float(F::Join::descends(), first.cast(), len).cast_to(); P]
        } else if const { !F::ORDERED } {
            in_any_order::<F, P, 8>(first, len, stride)
        } else if const { suits_steps::<F, P>() } {
            cast_each(step_by_step::<F, P>(centre, first.cast(), len, dealt))
        } else if dealt && const { !F::ABOUT_FIRST } {
            cast_each(lane_by_lane::<F, P>(centre, Piece { first, len, stride, dealt: true }))
        } else {
            // So few elements make at most one group, which joins them in turn.
            cast_each(join_each::<F, P>(F::identities(Scalar), centre, first, stride, len))
        }
    }
}

/// The subtotals of any leaf.
///
/// # Safety
/// Its elements must be readable, and at most the [`longest`].
#[inline(always)]
pub unsafe fn strided<F: Fold<P>, const P: usize>(
    centre: F::Lane,
    piece: Piece,
) -> [F::Subtotal; P] {
    // SAFETY: passed on from the caller.
    unsafe {
        if const { F::ABOUT_FIRST } {
            // So few elements make at most one group, which joins them in turn.
            cast_each(join_each::<F, P>(
                F::identities(Scalar),
                centre,
                piece.first,
                piece.stride,
                piece.len,
            ))
        } else if const { suits_steps::<F, P>() } {
            // Its frame would lie under that of `step_by_step`.
            cast_each(Scalar.enter(|| lane_by_lane::<F, P>(centre, piece)))
        } else if const { F::ORDERED } {
            cast_each(lane_by_lane::<F, P>(centre, piece))
        } else {
            in_any_order::<F, P, 4>(piece.first, piece.len, piece.stride)
        }
    }
}

/// # Safety
/// So many elements must be readable, `stride` bytes apart.
#[inline(always)]
unsafe fn in_any_order<F: Fold<P>, const P: usize, const UNROLL: usize>(
    mut at: *const u8,
    mut len: usize,
    stride: isize,
) -> [F::Subtotal; P] {
    let (mut total, centre) = (F::identities::<F::Lane>(Scalar), F::Lane::PLUS_IDENTITY);
    // SAFETY: the rounds and the elements after them are the caller's.
    unsafe {
        if const { F::SCANS } {
            return [scan::extreme::<F::Element, F::Join>(at.cast(), len, stride).cast_to(); P];
        }
        // More running values would not fit the registers.
        while const { F::PARTS <= 3 } && len >= UNROLL {
            unrolled::<UNROLL>(
                #[inline(always)]
                |_| {
                    total = F::join(total, read_step::<F, F::Lane, P>(Scalar, centre, at));
                    at = at.wrapping_offset(stride);
                },
            );
            len = len.wrapping_sub(UNROLL);
            rolled();
        }
        cast_each(join_each::<F, P>(total, centre, at, stride, len))
    }
}

/// The order, with all lanes side by side in registers.
///
/// # Safety
/// As for [`dense`].
#[inline(never)]
unsafe fn step_by_step<F: Fold<P>, const P: usize>(
    centre: F::Lane,
    mut at: *const F::Element,
    len: usize,
    dealt: bool,
) -> [F::Lane; P] {
    const { assert!(LANES == 8) };
    let identities = F::identities::<F::Lane>(Scalar);
    // So few elements as are not dealt make at most one group, which joins them in turn.
    let (mut sums, mut steps) = ([identities; LANES], if dealt { len / LANES } else { 0 });
    let rest = len.wrapping_sub(steps.wrapping_mul(LANES));
    let mut groups = steps / GROUP;
    steps %= GROUP;
    // SAFETY: the groups and the steps after them are whole.
    unsafe {
        if const { F::MEASURED && F::Join::ADDS && is_f32::<F::Element>() } {
            if groups != 0 {
                let added = simd::add_groups(at.cast(), groups);
                unrolled::<LANES>(
                    #[inline(always)]
                    |lane| sums[lane] = [added[lane].cast_to(); P],
                );
                at = at.add(groups.wrapping_mul(const { GROUP * LANES }));
            }
        } else {
            while groups != 0 {
                let mut group = sums;
                take_step::<F, P>(&mut group, centre, &mut at, |_, new| new);
                take_steps::<F, P>(&mut group, centre, &mut at, GROUP - 1);
                unrolled::<LANES>(
                    #[inline(always)]
                    |lane| sums[lane] = F::join(sums[lane], group[lane]),
                );
                groups = groups.wrapping_sub(1);
                rolled();
            }
        }
        take_steps::<F, P>(&mut sums, centre, &mut at, steps);
    }
    let [a, b, c, d, e, f, g, h] = sums;
    let total =
        F::join(F::join(F::join(a, e), F::join(c, g)), F::join(F::join(b, f), F::join(d, h)));
    // SAFETY: these are the elements after the last step.
    unsafe {
        join_each::<F, P>(total, centre, at.cast(), size_of::<F::Element>().cast_signed(), rest)
    }
}

/// Has `join` take the step at `at` into the lanes, and moves past it.
///
/// # Safety
/// It must be readable.
#[inline(always)]
unsafe fn take_step<F: Fold<P>, const P: usize>(
    lanes: &mut [[F::Lane; P]; LANES],
    centre: F::Lane,
    at: &mut *const F::Element,
    join: impl Fn([F::Lane; P], [F::Lane; P]) -> [F::Lane; P],
) {
    unrolled::<LANES>(
        #[inline(always)]
        |lane| {
            // SAFETY: this is one of the step's elements.
            let element =
                unsafe { read_step::<F, F::Lane, P>(Scalar, centre, at.add(lane).cast()) };
            lanes[lane] = join(lanes[lane], element);
        },
    );
    *at = at.wrapping_add(LANES);
}

/// # Safety
/// So many steps must be readable.
#[inline(always)]
unsafe fn take_steps<F: Fold<P>, const P: usize>(
    lanes: &mut [[F::Lane; P]; LANES],
    centre: F::Lane,
    at: &mut *const F::Element,
    count: usize,
) {
    // Unrolled, the loop would run out of registers.
    let mut left = hidden(count);
    while left != 0 {
        // SAFETY: passed on from the caller.
        unsafe { take_step::<F, P>(lanes, centre, at, F::join) };
        left = left.wrapping_sub(1);
        rolled();
    }
}

/// The order, with one lane at a time.
///
/// # Safety
/// As for [`strided`].
#[inline(always)]
unsafe fn lane_by_lane<F: Fold<P>, const P: usize>(centre: F::Lane, piece: Piece) -> [F::Lane; P] {
    const { assert!(LANES == 8) };
    let (mut halves, mut turn) = ([MaybeUninit::<[F::Lane; P]>::uninit(); 3], 0usize);
    // What is worked out again for each lane takes no stack, of which wide running values leave little.
    let afresh = || {
        if const { F::PARTS > 1 || size_of::<F::Lane>() == 8 } { *black_box(&piece) } else { piece }
    };
    loop {
        let Piece { first, len, stride, dealt } = afresh();
        let (lanes, steps) = if dealt { (LANES, len / LANES) } else { (1, len) };
        let (groups, step) = (Groups::of(steps, !dealt), stride.wrapping_mul(lanes.cast_signed()));
        let skip = |at: *const u8, stride: isize, count: usize| {
            at.wrapping_offset(stride.wrapping_mul(count.cast_signed()))
        };
        // With the lanes in this order, joining by halves is counting in binary.
        let lane =
            skip(first, stride, 0x7351_6240usize.wrapping_shr(turn.wrapping_mul(4) as u32) % LANES);
        let (mut sum, mut at, mut left) = (F::identities::<F::Lane>(Scalar), lane, groups.count);
        // SAFETY: the groups, the whole steps after them, and the elements after those make up the leaf. A bit of
        // `turn` is set only after the turn that wrote its half.
        unsafe {
            while left != 0 {
                let spacing = step.wrapping_mul(groups.spacing.cast_signed());
                sum = F::join(sum, read_group::<F, P>(centre, &mut at, spacing));
                let onward = groups.advance.wrapping_sub(groups.spacing.wrapping_mul(GROUP - 1));
                (at, left) = (skip(at, step, onward), left.wrapping_sub(1));
                rolled();
            }
            sum = join_each::<F, P>(
                sum,
                centre,
                skip(lane, step, steps & !(GROUP - 1)),
                step,
                steps % GROUP,
            );
            for (half, level) in halves.iter_mut().zip(0..3) {
                if turn >> level & 1 == 0 {
                    half.write(sum);
                    break;
                }
                sum = F::join(half.assume_init(), sum);
            }
            turn = turn.wrapping_add(1);
            let Piece { first, len, stride, dealt } = afresh();
            if !dealt {
                return sum;
            } else if turn == LANES {
                return join_each::<F, P>(
                    sum,
                    centre,
                    skip(first, stride, len & !(LANES - 1)),
                    stride,
                    len % LANES,
                );
            }
        }
    }
}

/// Joins the group at `at`, and moves that to its last element.
///
/// # Safety
/// [`GROUP`] elements must be readable, `spacing` bytes apart.
#[inline(always)]
unsafe fn read_group<F: Fold<P>, const P: usize>(
    centre: F::Lane,
    at: &mut *const u8,
    spacing: isize,
) -> [F::Lane; P] {
    // SAFETY: passed on from the caller.
    unsafe {
        let mut sum = read_step::<F, F::Lane, P>(Scalar, centre, *at);
        if const { F::PARTS > 1 } {
            sum = join_each::<F, P>(sum, centre, at.wrapping_offset(spacing), spacing, GROUP - 1);
            *at = at.wrapping_offset(spacing.wrapping_mul(const { GROUP as isize - 1 }));
            return sum;
        }
        unrolled::<{ GROUP - 1 }>(
            #[inline(always)]
            |i| {
                *at = at.wrapping_offset(spacing);
                // A Cortex-M0's loads reach only half of a dense group from one address.
                if const { ARM_FPU || size_of::<F::Lane>() == 8 } || i == 3 {
                    *at = hidden(*at);
                }
                sum = F::join(sum, read_step::<F, F::Lane, P>(Scalar, centre, *at));
            },
        );
        sum
    }
}

/// # Safety
/// So many elements must be readable, `stride` bytes apart.
#[inline(always)]
unsafe fn join_each<F: Fold<P>, const P: usize>(
    mut sum: [F::Lane; P],
    centre: F::Lane,
    mut at: *const u8,
    stride: isize,
    count: usize,
) -> [F::Lane; P] {
    let mut left = hidden(count);
    while left != 0 {
        // SAFETY: passed on from the caller.
        sum = F::join(sum, unsafe { read_step::<F, F::Lane, P>(Scalar, centre, at) });
        (at, left) = (at.wrapping_offset(stride), left.wrapping_sub(1));
        rolled();
    }
    sum
}
