//! The exact sums of narrow integers and of their squares.

use core::marker::PhantomData;

use super::leaves::Leaf;
use super::traits::Fold;
use crate::element::{Arith, Element, Least, Monoid, Number, Plus, Registers, Stored, Vector};
use crate::reduce::drive::table::Leaves;
use crate::reduce::kernel::select::on;
use crate::simd::packed::Measure;
use crate::simd::{array_of, prefetch};

/// Its parts are as many as `P` allows of: the minimum and that of the reversed order, if `M` has
/// extremes; the squares, which for all but bytes are cut into a low and a high half; and the sum.
pub struct Powers<T, M>(PhantomData<(T, M)>);

/// The parts that the squares of `T` take.
pub const fn square_parts<T>() -> usize {
    if size_of::<T>() == 1 { 1 } else { 2 }
}

impl<T: Element, M: Monoid, const P: usize> Fold<P> for Powers<T, M> {
    type Element = T;
    type Lane = T::Powers;
    type Subtotal = i64;
    type Join = M;
    const POWERS: bool = size_of::<T>() <= 2;
    const MEASURED: bool = true;

    #[inline(always)]
    fn from_measures(measure: impl Fn(Measure) -> i64) -> [i64; P] {
        let (squares, has_sum) =
            (measure(Measure::Squares), const { P > M::EXTREMES + square_parts::<T>() });
        arrange::<T, M, i64, P>(
            if const { M::EXTREMES > 0 } {
                [measure(Measure::Least), !measure(Measure::Greatest)]
            } else {
                [0; 2]
            },
            if size_of::<T>() == 1 { [squares; 2] } else { [squares & 0xffff, squares >> 16] },
            if has_sum { measure(Measure::Sum) } else { 0 },
        )
    }

    #[inline(always)]
    fn lift<A: Arith>(x: A, _: A) -> [A; P] {
        let (square, bits) = (x.times(x), const { 8 * size_of::<T>() as u32 });
        let half = const { u64::MAX >> (64 - 8 * size_of::<T>()) };
        let halves = [
            square.map_bits(|all| all & half),
            square.map_bits(|all| all.wrapping_shr(bits) & half),
        ];
        arrange::<T, M, A, P>(
            [x, x.reversed()],
            if size_of::<T>() == 1 { [square; 2] } else { halves },
            x,
        )
    }
}

#[inline(always)]
fn arrange<T, M: Monoid, A: Copy, const P: usize>(
    extremes: [A; 2],
    squares: [A; 2],
    sum: A,
) -> [A; P] {
    array_of(
        #[inline(always)]
        |part: usize| match part.checked_sub(M::EXTREMES) {
            None => extremes[part % 2],
            Some(half) if half < square_parts::<T>() => squares[half % 2],
            Some(_) => sum,
        },
    )
}

/// The most elements that [`read_dense_leaves`] can add up in 32 bits.
pub const LONGEST: usize = 1 << 15;
/// How far ahead it requests its one stream.
const LOOKAHEAD: usize = 2048;

/// The kernel for one stream of [`Leaves`] of up to [`LONGEST`] adjacent 8- or 16-bit integers, for a
/// fold with the parts of [`Powers`]. It multiplies and adds pairs of them in one instruction.
///
/// # Safety
/// As the job states, on a CPU that has `S`.
pub unsafe fn read_dense_leaves<F: Fold<P>, S: Registers, const P: usize>(job: &Leaves) {
    let Leaves { first, leaf, next, subtotals: (subtotals, places), .. } = *job;
    debug_assert!(F::POWERS && leaf.len <= LONGEST);
    // SAFETY: these are the job's leaves, in two pieces each, and the places for their parts. The
    // second piece is shorter than any lane can take.
    unsafe {
        on::<S, _>(
            #[inline(always)]
            move |isa| {
                let (whole, singly) = (
                    leaf.len - leaf.len % (2 * S::I16::LANES),
                    Leaf::<F, F::Lane, P>::strided(leaf.step[0], false),
                );
                for index in 0..next.len {
                    let first = next.moved(first, index)[0].cast_const();
                    let mut parts = pairs::<F, S, P>(isa, first.cast(), whole).map(Number::cast_to);
                    if whole != leaf.len {
                        let [rest] = singly.subtotals(
                            [Number::PLUS_IDENTITY],
                            [singly.skip(first, whole)],
                            leaf.len - whole,
                        );
                        parts = F::join(parts, rest);
                    }
                    for (part, value) in parts.into_iter().enumerate() {
                        subtotals
                            .cast::<F::Subtotal>()
                            .add(index * places[0] + part * places[2])
                            .write(value);
                    }
                }
            },
        );
    }
}

/// The parts of `len` elements, which make whole pairs of vectors.
///
/// # Safety
/// They must be readable.
#[inline(always)]
unsafe fn pairs<F: Fold<P>, S: Registers, const P: usize>(
    isa: S,
    first: *const F::Element,
    len: usize,
) -> [i64; P] {
    let (bytes, lanes) = (size_of::<F::Element>() == 1, S::I16::LANES);
    // Unsigned 16-bit integers are moved into the signed range, and their sums corrected below.
    let bias: i16 = if bytes || <F::Element as Stored>::Wide::IS_SIGNED { 0 } else { i16::MIN };
    let (splat, zero) = (|value| S::I16::splat(isa, value), S::I32::splat(isa, 0));
    let (mut least, mut greatest, mut sum, mut squares, mut high) =
        (splat(i16::MAX), splat(i16::MIN), zero, zero, zero);
    for at in (0..len / (2 * lanes)).map(|step| first.wrapping_add(step * 2 * lanes)) {
        prefetch(at.cast::<u8>().wrapping_add(LOOKAHEAD));
        // SAFETY: these two vectors lie within the elements.
        let [a, b] =
            unsafe { [S::I16::load_lanes(isa, at), S::I16::load_lanes(isa, at.add(lanes))] };
        let [a, b] = [a.plus(splat(bias)), b.plus(splat(bias))];
        (least, greatest) = (least.lesser(a.lesser(b)), greatest.greater(a.greater(b)));
        let [c, d] = [S::dot(a, a), S::dot(b, b)];
        squares = squares.plus(c.plus(d));
        if bytes {
            sum = sum.plus(S::dot(a.plus(b), splat(1)));
        } else {
            sum = sum.plus(S::dot(a, splat(1)).plus(S::dot(b, splat(1))));
            let upper = |all: u64| all >> 16 & 0xffff;
            high = high.plus(c.map_bits(upper).plus(d.map_bits(upper)));
        }
    }
    // The squares have wrapped, but the sum of their low halves has not.
    let low = squares.minus(high.map_bits(|high| high << 16));
    let [sum, low, high] = [sum, low, high].map(|lanes| i64::from(lanes.fold_lanes::<Plus>()));
    let (bias, len) = (-i64::from(bias), len as i64);
    let high = high + (2 * bias * sum + len * bias * bias) / (1 << 16);
    let [least, greatest] =
        [least.fold_lanes::<Least>(), !greatest.reversed().fold_lanes::<Least>()]
            .map(|x| i64::from(x) + bias);
    arrange::<F::Element, F::Join, i64, P>([least, !greatest], [low, high], sum + len * bias)
}
