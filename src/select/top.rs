//! The best few along an axis.
//!
//! Few elements of most data are better than the worst so far. So vectors look for those, and only they go into
//! a heap. The last `k` elements give a second bar, which serves data that gets better and better.

use core::mem::MaybeUninit;

use super::heap::Heap;
use crate::Error;
use crate::element::{Element, Greatest, Least, Monoid, Native, Number, Scalar, Vector};
use crate::layout::Rank;
use crate::nest::{self, Loop, Pointers, bind};
use crate::reduce::{IndexType, outranks};
use crate::simd::{self, Kernel, LINE, Simd};
use crate::stage::{self, Tile};
use crate::view::{Destination, ViewOf};

/// The bytes of lanes that are staged at once, and the most lanes.
const STAGE: usize = 8192;
const STAGED_LANES: usize = 16;
/// Shorter lanes do not repay that.
const LONG_LANE: usize = 64;

/// Which elements [`top_k_into`](ViewOf::top_k_into) keeps. This trait is sealed.
#[expect(private_bounds, reason = "the seal")]
pub trait Ranking: Ranks + Copy {}

/// The private half of [`Ranking`].
pub(crate) trait Ranks {
    type Join: Monoid;
}

/// The largest first. NaN comes before every number, as for [`ArgMax`](crate::reduce::ArgMax).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Largest;

/// The smallest first. NaN comes before every number, as for [`ArgMin`](crate::reduce::ArgMin).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Smallest;

impl Ranking for Largest {}
impl Ranking for Smallest {}

impl Ranks for Largest {
    type Join = Greatest;
}

impl Ranks for Smallest {
    type Join = Least;
}

impl<T: Element, R: Rank> ViewOf<'_, T, R> {
    /// Writes the best `k` elements along `axis`, best first, and their positions, as ONNX's TopK does.
    ///
    /// Both destinations have this view's shape, but for a length of `k` along `axis`. Of equal elements the
    /// first comes first, and the two zeros are equal. It takes O(n log k) time on any data, and no memory.
    ///
    /// # Errors
    /// - [`Error::AxisOutOfRange`], for `axis`.
    /// - [`Error::TooFewElements`] if `axis` is shorter than `k`.
    /// - [`Error::IndexOverflow`] if it has positions that an `I` cannot hold.
    /// - Those of [`copy_into`](Self::copy_into), if a destination does not suit the result.
    ///
    /// # Examples
    /// ```
    /// use stridekit::{View, select::Largest};
    ///
    /// let (mut scores, mut classes) = ([0; 3], [0usize; 3]);
    /// View::new(&[7u8, 0, 9, 7, 9, 7], [6])?.top_k_into(&mut scores, &mut classes, Largest, 0)?;
    /// assert_eq!((scores, classes), ([9, 9, 7], [2, 4, 0]));
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    #[inline]
    pub fn top_k_into<I: IndexType, K: Ranking>(
        &self,
        values: &mut (impl Destination<T> + ?Sized),
        positions: &mut (impl Destination<I> + ?Sized),
        ranking: K,
        axis: usize,
    ) -> Result<(), Error> {
        let (values, positions, _) = (values.target(), positions.target(), ranking);
        let ((len, stride), mut nest) =
            (self.dims().axis(axis)?, R::store(self.rank(), Loop::ONCE));
        let places =
            bind::top(nest.as_mut(), [values.layout, positions.layout], self.dims(), axis)?;
        if len.saturating_sub(1) > I::MOST {
            return Err(Error::IndexOverflow { count: len, max: I::MOST });
        }
        if places.len != 0 && nest::count(nest.as_mut()) != 0 {
            let first = [self.address(), values.first, positions.first];
            // SAFETY: `bind` has checked the lanes, and the exclusive borrows keep the three apart.
            unsafe { walk::<T, I, K::Join>(nest.as_mut(), first, Loop::new(len, [stride]), places) }
        }
        Ok(())
    }
}

/// # Safety
/// `nest` steps `[source, values, positions]` from lane to lane. From there `lane` reaches readable `T`s, and
/// `places` reaches no more places, but at least one, as a [`Heap`] needs them.
#[inline(never)] // One copy serves every rank.
unsafe fn walk<T: Element, I: IndexType, M: Monoid>(
    nest: &mut [Loop<3>],
    mut first: Pointers<3>,
    lane: Loop<1>,
    places: Loop<2>,
) {
    let (row, outer) = nest::split_inner(nest::simplify(nest, &mut first));
    let search = |[src, values, positions]: Pointers<3>| Search::<T, I, M> {
        heap: Heap::new([values, positions], places),
        first: src,
        lane,
        k: places.len,
        bar: M::identity(),
    };
    let stages = stage::ENABLED
        && lane.step != [size_of::<T>().cast_signed()]
        && lane.len.wrapping_sub(places.len) >= LONG_LANE;
    // SAFETY: each search is for one of the caller's lanes, and is given every later element once, in order.
    nest::each(outer, first, |first| unsafe {
        if stages {
            let together = if row.step[0].unsigned_abs() < LINE { STAGED_LANES } else { 1 };
            return row.pieces(first, together).for_each(|(first, row)| {
                staged(row.len, row.step[0], |index| search(row.moved(first, index)))
            });
        }
        for index in 0..row.len {
            let mut search = search(row.moved(first, index));
            search.begin();
            search.offer(
                lane.moved([search.first], places.len)[0],
                lane.with_len(lane.len.wrapping_sub(places.len)),
                places.len,
            );
            search.heap.sort();
        }
    });
}

/// Makes so many searches, whose lanes are `spacing` bytes apart, through a dense block.
///
/// # Safety
/// As for a [`Search`]. They are from 1 to [`STAGED_LANES`], and of one length.
#[inline(never)] // Only this takes the stack.
unsafe fn staged<T: Element, I: IndexType, M: Monoid>(
    count: usize,
    spacing: isize,
    search: impl Fn(usize) -> Search<T, I, M>,
) {
    let (mut block, size) = (MaybeUninit::<[u64; STAGE / 8]>::uninit(), size_of::<T>());
    let mut all: [_; STAGED_LANES] = core::array::from_fn(|index| search(index.min(count - 1)));
    let (all, Search { first, lane, k, .. }) = (&mut all[..count], search(0));
    // SAFETY: the tiles are the later elements of those lanes, in order, and each fits the block.
    unsafe {
        all.iter_mut().for_each(|search| search.begin());
        let mut done = k;
        for ([first], piece) in
            lane.with_len(lane.len - k).pieces(lane.moved([first], k), STAGE / size / count)
        {
            let tile =
                Tile { first, sides: [piece.len, count], step: [lane.step[0], spacing], size };
            let Tile { first, step: [step, pitch], .. } = tile.gather(block.as_mut_ptr().cast());
            for (index, search) in all.iter().enumerate() {
                search.offer(
                    first.offset(pitch * index.cast_signed()),
                    Loop::new(piece.len, [step]),
                    done,
                );
            }
            done += piece.len;
        }
        all.iter().for_each(|search| search.heap.sort());
    }
}

/// The search of one lane. Its methods need what the heap's do, and `lane` to reach at least `k` readable elements.
struct Search<T: Element, I, M> {
    heap: Heap<T, I, M>,
    first: *mut u8,
    lane: Loop<1>,
    k: usize,
    /// There are `k` elements that are no worse.
    bar: T::Wide,
}

impl<T: Element, I: IndexType, M: Monoid> Search<T, I, M> {
    /// Takes the first `k` elements.
    #[inline(always)]
    unsafe fn begin(&mut self) {
        // SAFETY: it is given only positions of the lane.
        let element =
            |position| unsafe { self.lane.moved([self.first], position)[0].cast::<T>().read() };
        let last = (self.lane.len.wrapping_sub(self.k)..self.lane.len)
            .map(|position| element(position).to_wide());
        let worst =
            last.reduce(|worst, new| if outranks::<_, M>(worst, new) { new } else { worst });
        // SAFETY: passed on from the caller.
        unsafe { self.heap.fill(element) };
        self.bar = worst.unwrap_or(self.bar);
    }

    /// Looks at the elements that `piece` reaches from `first`, which is at this `position`.
    #[inline(always)]
    unsafe fn offer(&self, first: *mut u8, piece: Loop<1>, position: usize) {
        let job = Offer { search: self, first, piece, position };
        // SAFETY: passed on from the caller.
        unsafe {
            if piece.step == [size_of::<T>().cast_signed()] {
                simd::dispatch(job)
            } else {
                job.scalar()
            }
        }
    }
}

/// Running it needs what [`Search::offer`] does. For vectors, the elements are adjacent.
struct Offer<'a, T: Element, I, M> {
    search: &'a Search<T, I, M>,
    first: *mut u8,
    piece: Loop<1>,
    position: usize,
}

impl<T: Element, I: IndexType, M: Monoid> Offer<'_, T, I, M> {
    /// # Safety
    /// As the type states.
    #[inline(always)]
    unsafe fn sift<V: Vector<Lane = T::Wide>>(self, token: V::Token) {
        let Self { search: Search { heap, bar, .. }, first, piece, position } = self;
        let at = |step: usize| piece.moved([first], step)[0].cast::<T>();
        // SAFETY: the heap has been filled, and only the piece's elements are read.
        unsafe {
            // An element must beat this. One that equals the bar may come before the last `k`.
            let to_beat = || match heap.worst() {
                worst if outranks::<_, M>(*bar, worst) && !bar.is_unordered() => {
                    bar.beside(M::descends())
                }
                worst => worst,
            };
            let (mut limit, mut step) = (to_beat(), 0);
            while step < piece.len && !limit.is_unordered() {
                // A bit for each element from `step` that may beat it.
                let (mut hits, mut count) = (1u32, 1);
                if const { V::LANES > 1 } {
                    let (limits, vectors) = (V::splat(token, limit), const { 32 / V::LANES });
                    while piece.len.wrapping_sub(step) >= 32 {
                        let load =
                            |vector: usize| V::load_lanes(token, at(step).add(vector * V::LANES));
                        hits = !(0..vectors).fold(
                            0,
                            #[inline(always)]
                            |held, vector| {
                                held | load(vector).held_by::<M>(limits) << (vector * V::LANES)
                            },
                        );
                        if hits != 0 {
                            break;
                        }
                        step = step.wrapping_add(32);
                    }
                    count = piece.len.wrapping_sub(step).min(32);
                    if count < 32 {
                        hits = (1 << count) - 1;
                    }
                }
                while hits != 0 {
                    let step = step.wrapping_add(hits.trailing_zeros() as usize);
                    let element = at(step).read();
                    if outranks::<_, M>(element.to_wide(), limit) {
                        heap.replace((element, position.wrapping_add(step)));
                        limit = to_beat();
                    }
                    hits &= hits.wrapping_sub(1);
                }
                step = step.wrapping_add(count);
            }
        }
    }
}

impl<T: Element, I: IndexType, M: Monoid> Kernel for Offer<'_, T, I, M> {
    #[inline(never)]
    unsafe fn scalar(self) {
        // SAFETY: passed on from the caller.
        unsafe { self.sift::<T::Wide>(Scalar) }
    }

    #[inline(always)]
    unsafe fn vector<S: Simd>(self, isa: S) {
        // SAFETY: passed on from the caller.
        isa.enter(
            #[inline(always)]
            move || unsafe { self.sift::<<T::Wide as Native>::In<S>>(isa) },
        );
    }
}
