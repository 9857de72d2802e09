//! A vector of outputs at a time, from their first element to their last, with the running values in
//! registers.

use core::marker::PhantomData;

use super::select::on;
use crate::element::{Element, Monoid, Native, Registers, Vector};
use crate::nest::Loop;
use crate::reduce::drive::table::Batches;

/// The most lanes that are gathered one by one.
pub const MOST_GATHERED: usize = 16;

/// A pass that can work on a vector of outputs.
pub(crate) trait Brief {
    type Element: Element;
    type Lane: Native;

    /// Stores the batch's lanes.
    ///
    /// # Safety
    /// `run` and `outer` must be those of the job that the batch comes from, and `suits_lanes` too.
    unsafe fn take_batch<V: Vector<Lane = Self::Lane>, const ADJACENT: bool>(
        batch: Batch<'_, Self::Element, V, ADJACENT>,
        run: Loop<2>,
        outer: &mut [Loop<2>],
        suits_lanes: bool,
    );
}

/// An output for each lane of `V`. If they are `ADJACENT`, so are their elements in the source.
pub struct Batch<'a, T, V: Vector, const ADJACENT: bool> {
    pub token: V::Token,
    /// The first element of lane 0.
    pub first: *const u8,
    /// The bytes from lane 0's element to each other lane's. Lanes with no output repeat the last.
    offsets: &'a [isize; MOST_GATHERED],
    /// A vector's worth of centres, if the pass has any.
    pub centres: *const V::Lane,
    /// A vector's place in the first plane, and the bytes to the next.
    lanes: (*mut V::Lane, usize),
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
            if const { ADJACENT } {
                V::load_lanes(self.token, at.cast::<T>())
            } else {
                V::from_lanes(self.token, |lane| self.moved(lane, at).read())
            }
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

    /// # Safety
    /// The job must have that plane.
    #[inline(always)]
    pub unsafe fn store(&self, plane: usize, lanes: V) {
        // SAFETY: a plane has room for a vector from any output.
        unsafe { lanes.store_lanes(self.lanes.0.byte_add(plane * self.lanes.1)) }
    }
}

/// Lane `i` of the result is [`Vector::fold_lanes`] of `rows[i]`, in the same order of joins.
#[inline(always)]
pub fn join_each<V: Vector, M: Monoid>(mut rows: [V; MOST_GATHERED]) -> V {
    macro_rules! rounds {
        ($($half:literal)*) => {$(
            if const { $half < V::LANES } {
                for low in 0..$half {
                    let [a, b] = rows[low].zip_lanes(rows[low + $half]);
                    rows[low] = M::join(a, b);
                }
            }
        )*};
    }
    rounds!(8 4 2 1);
    rows[0]
}

/// The kernel for [`Batches`], with the vectors of `S` or, where those are too long, `Narrow`.
///
/// # Safety
/// As the job states, on a CPU that has both.
pub unsafe fn read_batches<B: Brief, S: Registers, Narrow: Registers>(job: &mut Batches<'_>) {
    type In<B, S> = <<B as Brief>::Lane as Native>::In<S>;
    // Windows have adjacent outputs and adjacent elements, and are read along the latter.
    let size = size_of::<B::Element>().cast_signed();
    let adjacent = if job.inner.1 == size && job.run.step[0] != size { job.inner.0 } else { 0 };
    // SAFETY: passed on from the caller, and each branch has checked what it claims.
    unsafe {
        let narrow = Narrow::assume_available();
        on::<S, _>(
            #[inline(always)]
            move |wide| {
                if adjacent >= In::<B, S>::LANES {
                    each_batch::<B, In<B, S>, true>(wide, job);
                } else if const { size_of::<B::Lane>() >= 4 } {
                    each_batch::<B, In<B, S>, false>(wide, job);
                } else if const { In::<B, S>::LANES > In::<B, Narrow>::LANES }
                    && adjacent >= In::<B, Narrow>::LANES
                {
                    each_batch::<B, In<B, Narrow>, true>(narrow, job);
                } else {
                    each_batch::<B, In<B, Narrow>, false>(narrow, job);
                }
            },
        );
    }
}

/// # Safety
/// As the job states. If `ADJACENT`, its rows step by one element and fill a vector; if not, a vector
/// has at most [`MOST_GATHERED`] lanes.
#[inline(always)]
unsafe fn each_batch<B: Brief, V: Vector<Lane = B::Lane>, const ADJACENT: bool>(
    token: V::Token,
    job: &mut Batches<'_>,
) {
    let Batches {
        first,
        inner: (len, step),
        cross: (rows, pitch),
        run,
        ref mut outer,
        suits_lanes,
        lanes,
        centres,
    } = *job;
    debug_assert!(if ADJACENT { len >= V::LANES } else { V::LANES <= MOST_GATHERED });
    let (whole, mut offsets) = (len.min(V::LANES), [0; MOST_GATHERED]);
    for lane in 0..if ADJACENT { 0 } else { V::LANES } {
        offsets[lane % MOST_GATHERED] = step * lane.min(whole - 1).cast_signed();
    }
    for row in 0..rows {
        let (first, mut done) = (first.wrapping_offset(pitch * row.cast_signed()), 0);
        while done < len {
            // The last batch of a row reaches back, so that it is whole.
            let column = done.min(len - whole);
            let output = row * len + column;
            let batch = Batch::<B::Element, V, ADJACENT> {
                token,
                first: first.wrapping_offset(step * column.cast_signed()),
                offsets: &offsets,
                centres: centres.cast::<B::Lane>().wrapping_add(output),
                lanes: (lanes.0.cast::<B::Lane>().wrapping_add(output), lanes.1),
                element: PhantomData,
            };
            // SAFETY: passed on from the caller. Lanes with no output fall on later rows, which are
            // still to be written, or on the room after the last.
            unsafe { B::take_batch(batch, run, outer, suits_lanes) };
            done += V::LANES;
        }
    }
}
