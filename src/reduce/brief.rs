//! Outputs with few elements each, a vector of them at a time, with the running values in registers.
//!
//! Unlike [`strips`](super::strips), this costs next to nothing to start on a row of outputs, takes
//! them at any stride, and blocks them for a destination whose order is not the source's.

use core::marker::PhantomData;
use core::ops::Range;

use super::plan::Plan;
use crate::element::{Element, MOST_LANES, Monoid, Native, Number, Registers, Vector};
use crate::nest::{self, Block, Loop, Pointers};
use crate::simd::CACHED;

/// The most lanes that are gathered one by one.
pub const MOST_GATHERED: usize = 16;

/// A reduction of `T`s that can work on a vector of outputs.
pub(crate) trait Brief<T>: Copy {
    type Lane: Native;
    /// Whether an output that is not finite must be redone.
    const CHECKED: bool = false;

    /// Writes the outputs of `batch`, and returns them if they are checked.
    ///
    /// # Safety
    /// `run` and `outer` must be those of the plan that the batch comes from.
    unsafe fn reduce<V: Vector<Lane = Self::Lane>, const ADJACENT: bool>(
        self,
        batch: Batch<'_, T, V, ADJACENT>,
        run: Loop<2>,
        outer: &mut [Loop<2>],
    ) -> V;
}

/// An output for each lane of `V`. If they are `ADJACENT`, so are their elements in the source.
pub struct Batch<'a, T, V: Vector, const ADJACENT: bool> {
    pub token: V::Token,
    /// The first element and the output of lane 0.
    pub first: Pointers<2>,
    /// The bytes from lane 0's element to each other lane's.
    offsets: &'a [isize; MOST_GATHERED],
    /// The bytes from one output to the next.
    step: isize,
    /// The lanes whose outputs are still to be written. Those after them repeat the last.
    fresh: Range<usize>,
    element: PhantomData<T>,
}

impl<T: Element, V: Vector, const ADJACENT: bool> Batch<'_, T, V, ADJACENT> {
    /// Lane 0's element at `at`, and the same element of the other lanes.
    ///
    /// # Safety
    /// `at` must be one of lane 0's elements.
    #[inline(always)]
    pub unsafe fn load(&self, at: *const u8) -> V {
        // SAFETY: each lane's elements lie at one distance from lane 0's.
        unsafe {
            if ADJACENT {
                return V::load_lanes(self.token, at.cast::<T>());
            }
            V::from_lanes(self.token, |lane| self.moved(lane, at).read())
        }
    }

    /// A vector of lane `lane`'s elements, from the one that is at `at` for lane 0.
    ///
    /// # Safety
    /// That many adjacent elements must follow, and the batch must not be `ADJACENT`.
    #[inline(always)]
    pub unsafe fn load_along(&self, lane: usize, at: *const u8) -> V {
        // SAFETY: passed on from the caller.
        unsafe { V::load_lanes(self.token, self.moved(lane, at)) }
    }

    #[inline(always)]
    fn moved(&self, lane: usize, at: *const u8) -> *const T {
        at.wrapping_offset(self.offsets[lane % MOST_GATHERED]).cast()
    }

    /// Calls `write` with each lane of `parts` whose output, of `size` bytes, is still to be written.
    #[inline(always)]
    pub fn each_output<const P: usize>(
        &self,
        parts: [V; P],
        size: usize,
        write: impl Fn([V::Lane; P], *mut u8),
    ) {
        let values = lanes_of(parts);
        // The branches differ only in what the compiler knows.
        if self.step == size.cast_signed() && self.fresh == (0..V::LANES) {
            for lane in 0..V::LANES {
                write(values(lane), self.first[1].wrapping_add(lane * size));
            }
        } else {
            for lane in self.fresh.clone() {
                write(values(lane), self.output(lane));
            }
        }
    }

    /// Where lane `lane`'s output is.
    #[inline(always)]
    pub fn output(&self, lane: usize) -> *mut u8 {
        let lane = lane.min(self.fresh.end - 1);
        self.first[1].wrapping_offset(self.step.wrapping_mul(lane.cast_signed()))
    }
}

/// Gives one lane of each of `parts`.
#[inline(always)]
pub fn lanes_of<V: Vector, const P: usize>(parts: [V; P]) -> impl Fn(usize) -> [V::Lane; P] {
    let mut lanes = [[V::Lane::PLUS_IDENTITY; MOST_LANES]; P];
    for part in 0..P {
        lanes[part] = parts[part].to_lanes();
    }
    #[inline(always)]
    move |lane| core::array::from_fn(|part| lanes[part][lane % MOST_LANES])
}

/// Lane `i` of the result is [`Vector::fold_lanes`] of `rows[i]`, in the same order of joins.
#[inline(always)]
pub fn join_each<V: Vector, M: Monoid>(mut rows: [V; MOST_GATHERED]) -> V {
    macro_rules! rounds {
        ($($half:literal)*) => {$(
            for low in 0..if $half < V::LANES { $half } else { 0 } {
                let [a, b] = rows[low].zip_lanes(rows[low + $half]);
                rows[low] = M::join(a, b);
            }
        )*};
    }
    rounds!(8 4 2 1);
    rows[0]
}

/// Writes every output of `plan`, with the vectors of `wide` or, where those are too long, `narrow`.
///
/// # Safety
/// The reduction contract, and whatever `brief` asks of the plan.
#[inline(always)]
pub unsafe fn run<T: Element, B: Brief<T>, S: Registers, Narrow: Registers>(
    (wide, narrow): (S, Narrow),
    brief: B,
    plan: &mut Plan<'_>,
) {
    type In<N, S> = <N as Native>::In<S>;
    let (run, outer, doubtful) = (plan.run, &mut *plan.outer, &mut plan.doubtful);
    nest::each_block::<2, CACHED>(plan.kept, plan.first, &mut |&block| {
        // Windows have adjacent outputs and adjacent elements, and are read along the latter.
        let size = size_of::<T>().cast_signed();
        let adjacent = block.inner.step[0] == size && run.step[0] != size;
        let (long, short) = (In::<B::Lane, S>::LANES, In::<B::Lane, Narrow>::LANES);
        let outer = &mut *outer;
        *doubtful |= wide.enter(
            #[inline(always)]
            // SAFETY: the block is a part of `kept`, and each branch has checked what it claims.
            move || unsafe {
                if adjacent && block.inner.len >= long {
                    batches::<T, B, In<B::Lane, S>, true>(wide, brief, block, run, outer)
                } else if const { size_of::<B::Lane>() >= 4 } {
                    batches::<T, B, In<B::Lane, S>, false>(wide, brief, block, run, outer)
                } else if long > short && adjacent && block.inner.len >= short {
                    batches::<T, B, In<B::Lane, Narrow>, true>(narrow, brief, block, run, outer)
                } else {
                    batches::<T, B, In<B::Lane, Narrow>, false>(narrow, brief, block, run, outer)
                }
            },
        );
    });
}

/// Returns whether any output must be redone.
///
/// # Safety
/// As for [`run`], for the outputs of `block`. If `ADJACENT`, its rows step by one element in the
/// source and fill a vector; if not, a vector has at most [`MOST_GATHERED`] lanes.
#[inline(always)]
unsafe fn batches<T: Element, B: Brief<T>, V: Vector<Lane = B::Lane>, const ADJACENT: bool>(
    token: V::Token,
    brief: B,
    Block { first, inner, cross }: Block<2>,
    run: Loop<2>,
    outer: &mut [Loop<2>],
) -> bool {
    // NaN in each lane that has had an output that is not finite.
    let mut watch = V::splat(token, Number::PLUS_IDENTITY);
    let end = if ADJACENT { V::LANES } else { inner.len.min(V::LANES) };
    let offsets = core::array::from_fn(|lane| inner.step[0] * lane.min(end - 1).cast_signed());
    for row in 0..cross.len {
        let (mut at, mut left) = (cross.moved(first, row), inner.len);
        while left != 0 {
            // The last batch of a row reaches back, so that it is whole.
            let repeated = end.saturating_sub(left);
            if repeated != 0 {
                at = inner.moved(at, repeated.wrapping_neg());
            }
            let batch = Batch::<T, V, ADJACENT> {
                token,
                first: at,
                offsets: &offsets,
                step: inner.step[1],
                fresh: repeated..end,
                element: PhantomData,
            };
            // SAFETY: passed on from the caller.
            let mut outputs = unsafe { brief.reduce(batch, run, outer) };
            if const { B::CHECKED } {
                if repeated != 0 {
                    let lanes = V::from_lanes(token, |lane| lane as i32);
                    outputs = lanes.where_below(lanes.filled(repeated as i32), lanes, outputs);
                }
                watch = watch.plus(outputs.minus(outputs));
            }
            (at, left) = (inner.moved(at, V::LANES), left.saturating_sub(V::LANES));
        }
    }
    B::CHECKED && watch.has_nan()
}
