//! The pass that makes statistics, or adds to running ones.
//!
//! Narrow integers have exact sums. Other elements are measured from a **centre**, the mean of a small
//! sample. In the rare case that this lies too far from the true mean, the pass has found a better one,
//! and is repeated. An output that has left the range of floats is then made from scaled elements.

use core::marker::PhantomData;
use core::mem::MaybeUninit;

use super::exact::{fold_powers, squares_of};
use super::executor::Executor;
use super::names::Stats;
use super::reduction::{Passes, Reduction, reductions};
use super::variance::{centre, deviation};
use crate::Error;
use crate::element::{
    Arith, Element, Exact, Ieee, LeastThenPlus, Monoid, Number, Real, integer_parts,
    is_narrow_integer, is_wide_integer,
};
use crate::layout::Rank;
use crate::nest::{self, Loop, Pointers};
use crate::reduce::drive::plan::{Kind, Plan};
use crate::reduce::kernel::fold::powers::{Powers, square_parts};
use crate::reduce::kernel::fold::{Finish, Fold};
use crate::reduce::moments::{Floating, Running, Summary, peak};
use crate::reduce::order::FEW;
use crate::reduce::redo::scaled::{Scaled, Term};
use crate::reduce::redo::tally::Elements;
use crate::reduce::redo::tally::Walk;
use crate::simd::HOSTED;
use crate::view::{Destination, Target, ViewOf};

/// The elements in a sample. It is a power of two.
const SAMPLE: usize = 16;
/// If no more than one output in so many needs another pass, each has its own.
const RARE: usize = 16;

reductions! {
    Stats => Summary<T>, Element, |_, plan, on| gather::<T, Summary<T>>(plan, on);
}

/// The reduction that adds to its outputs.
#[derive(Clone, Copy)]
struct Adding;

impl<T: Element> Reduction<T> for Adding {
    type Output = Running<T>;
}

/// Its outputs must be initialised.
impl<T: Element> Passes<T> for Adding {
    const KIND: Kind = Kind::Total;

    #[inline(never)] // Its frame would lie under the kernels'.
    unsafe fn check(plan: &mut Plan<'_>) -> Result<(), Error> {
        let (count, mut room) = (plan.count as u64, Ok(()));
        nest::each(plan.kept, plan.first, |[_, dst]| {
            // SAFETY: `kept` reaches the outputs, which are initialised.
            room = room.and(unsafe { &*dst.cast::<Running<T>>() }.has_room_for(count));
        });
        room
    }

    #[inline(always)]
    unsafe fn passes(self, plan: &mut Plan<'_>, on: Executor) {
        if plan.count != 0 {
            // SAFETY: passed on from the caller.
            unsafe { gather::<T, Running<T>>(plan, on) }
        }
    }
}

/// An output. While it **waits** for a pass, it starts with its centre. It changes in place, since a small stack
/// has no room for copies.
trait Record<T: Element>: Copy + Sync {
    /// What its place holds before the reduction.
    type Old: Copy;

    /// # Safety
    /// `place` must be one for an output, and hold an `Old`. It then holds an output.
    unsafe fn wait(place: *mut Self, centre: T::Real);
    /// Its centre, while it waits.
    fn centre(&self) -> Option<T::Real>;
    /// Takes in the elements of `piece`, which it may spoil.
    ///
    /// # Safety
    /// As for [`wait`](Self::wait).
    unsafe fn complete(place: *mut Self, piece: &mut Running<T>);
}

impl<T: Element> Record<T> for Summary<T> {
    type Old = ();

    #[inline(always)]
    unsafe fn wait(place: *mut Self, mean: T::Real) {
        // SAFETY: passed on from the caller.
        unsafe { place.write(Self { mean, ..Self::default() }) }
    }
    #[inline(always)]
    fn centre(&self) -> Option<T::Real> {
        (self.count == 0).then_some(self.mean)
    }
    #[inline(always)]
    unsafe fn complete(place: *mut Self, piece: &mut Running<T>) {
        // SAFETY: passed on from the caller.
        unsafe { place.write(piece.summary()) }
    }
}

impl<T: Element> Record<T> for Running<T> {
    type Old = Self;

    #[inline(always)]
    unsafe fn wait(place: *mut Self, centre: T::Real) {
        // SAFETY: the caller vouches that it is initialised.
        let running = unsafe { &mut *place };
        (running.next_centre, running.waits) = (centre, true);
    }
    #[inline(always)]
    fn centre(&self) -> Option<T::Real> {
        self.waits.then_some(self.next_centre)
    }
    #[inline(always)]
    unsafe fn complete(place: *mut Self, piece: &mut Self) {
        // SAFETY: the caller vouches that it is initialised.
        let running = unsafe { &mut *place };
        running.waits = false;
        running.absorb(piece);
    }
}

/// [`Finish::finish`], for a finish that has its own [`write_at`](Finish::write_at).
#[inline(always)]
fn by_writing<E: Finish<P>, const P: usize>(
    finish: E,
    totals: [E::Total; P],
    prior: E::Prior,
) -> E::Output {
    const { assert!(size_of::<E::Prior>() <= size_of::<E::Output>()) };
    let mut output = MaybeUninit::<E::Output>::uninit();
    // SAFETY: the place starts with the prior, and is then written.
    unsafe {
        output.as_mut_ptr().cast::<E::Prior>().write_unaligned(prior);
        finish.write_at(&totals, output.as_mut_ptr());
        output.assume_init()
    }
}

/// # Safety
/// The reduction contract, with a count above 0, for elements of `T` and outputs of `O` that each hold an
/// `O::Old`.
#[inline(always)]
unsafe fn gather<T: Element, O: Record<T>>(plan: &mut Plan<'_>, on: Executor) {
    let count = plan.count;
    // SAFETY: passed on from the caller. Every output is written before a centred pass, and a plan for
    // one output is a part of the caller's.
    unsafe {
        if const { is_narrow_integer::<T>() } {
            return fold_powers!(on, LeastThenPlus, 3, FromExact::<T, O>(count, PhantomData), plan);
        }
        take_samples::<T, O>(plan);
        if !still_wait::<T, O>(plan, on) {
            return;
        }
        let waits = |[_, dst]: Pointers<2>| (*dst.cast::<O>()).centre().is_some();
        let mut waiting = 0;
        if HOSTED {
            nest::each(plan.kept, plan.first, |first| waiting += usize::from(waits(first)));
        }
        if HOSTED && waiting <= nest::count(plan.kept) / RARE {
            let kept = core::mem::take(&mut plan.kept);
            nest::each(kept, plan.first, |first| {
                if waits(first) && still_wait::<T, O>(&mut plan.part(first), Executor::SERIAL) {
                    scale_the_rest::<T, O>(&mut plan.part(first));
                }
            });
            plan.kept = kept;
        } else if still_wait::<T, O>(plan, on) {
            scale_the_rest::<T, O>(plan);
        }
    }
}

/// Makes a centred pass, and says whether any output needs another.
///
/// # Safety
/// As for [`gather`], with the outputs written. Each starts with a real number.
#[inline(never)] // Its frame would lie under the scaled sums'.
unsafe fn still_wait<T: Element, O: Record<T>>(plan: &mut Plan<'_>, on: Executor) -> bool {
    let finish = FromCentred::<T, O>(plan.count, PhantomData);
    // SAFETY: passed on from the caller. A 64-bit integer is an `f64` of the same alignment, which is its real type.
    unsafe {
        if const { is_wide_integer::<T>() } {
            const { assert!(!is_wide_integer::<T>() || align_of::<T>() == align_of::<f64>()) };
            on.general().fold::<CentredBits<T>, 6>(finish, plan);
        } else {
            on.general().fold::<Centred<T>, 5>(finish, plan);
        }
    }
    core::mem::take(&mut plan.doubtful)
}

/// Takes the totals of [`Powers`], of so many elements.
#[derive(Clone, Copy)]
struct FromExact<T, O>(usize, PhantomData<(T, O)>);

impl<T: Element, O: Record<T>, const P: usize> Finish<P> for FromExact<T, O> {
    type Total = Exact;
    type Output = O;
    type Prior = O::Old;

    #[inline(always)]
    fn finish(self, totals: [Exact; P], old: O::Old) -> O {
        by_writing(self, totals, old)
    }

    #[inline(always)]
    unsafe fn write_at(self, totals: &[Exact; P], place: *mut O) -> bool {
        let mut piece = Running {
            count: self.0 as u64,
            extremes: [totals[0].cast_to(), totals[1].reversed().cast_to()],
            sum: totals[const { P - 1 }].cast_to(),
            squares: squares_of::<T, LeastThenPlus, P>(*totals),
            ..Running::new()
        };
        // SAFETY: passed on from the caller.
        unsafe { O::complete(place, &mut piece) };
        false
    }
}

/// Makes every output wait. The sample is the first of a few elements, or else is spread over each reduced
/// loop, in another order for each.
///
/// # Safety
/// As for [`gather`].
#[inline(never)]
unsafe fn take_samples<T: Element, O: Record<T>>(plan: &mut Plan<'_>) {
    let mut offsets = [0isize; SAMPLE];
    let offsets = offsets.get_mut(..if plan.count <= FEW { 0 } else { SAMPLE }).unwrap_or_default();
    let mut stir = 1usize;
    for &Loop { len, step: [stride, _], .. } in [&plan.run].into_iter().chain(&*plan.outer) {
        for (number, offset) in (0..SAMPLE).zip(&mut *offsets) {
            let share = number.wrapping_mul(stir) % SAMPLE;
            let index = (len / SAMPLE)
                .wrapping_mul(share)
                .wrapping_add((len % SAMPLE).wrapping_mul(share) / SAMPLE);
            *offset = offset.wrapping_add(stride.wrapping_mul(index.cast_signed()));
        }
        stir = stir.wrapping_mul(7);
    }
    // SAFETY: `kept` reaches the outputs and their first elements, and each index is within its loop.
    nest::each(plan.kept, plan.first, |[src, dst]| unsafe {
        let read = |offset| src.offset(offset).cast::<T>().read().to_wide().cast_to::<T::Real>();
        let first = read(0);
        let excess =
            offsets.iter().fold(T::Real::ZERO, |sum, &offset| sum.plus(read(offset).minus(first)));
        let mean = first.plus(excess.per(SAMPLE));
        O::wait(dst.cast(), centre::<T>(mean));
    });
}

/// The two extremes, the sum, and the sums of the deviations from the centre and of their squares.
struct Centred<T>(PhantomData<T>);

impl<T: Element> Fold<5> for Centred<T> {
    type Element = T;
    type Lane = T::Real;
    type Subtotal = T::Real;
    type Join = LeastThenPlus;
    const CENTRED: bool = true;

    #[inline(always)]
    fn lift<A: Arith>(x: A, centre: A) -> [A; 5] {
        let deviation = centre.minus(x);
        [x, x.reversed(), x, deviation, deviation.times(deviation)]
    }
}

/// The same for 64-bit integers, and then their wrapping sum. That and the extremes are integers, which
/// lie in the bits of `f64`s.
struct CentredBits<T>(PhantomData<T>);

impl<T: Element> Fold<6> for CentredBits<T> {
    type Element = f64;
    type Lane = f64;
    type Subtotal = f64;
    type Join = Bits<T>;
    const CENTRED: bool = true;

    #[inline(always)]
    fn lift<A: Arith>(x: A, centre: A) -> [A; 6] {
        let ([high, low], deviation) = (integer_parts::<T, A>(x), deviation::<T, A>(x, centre));
        [x, x.map_bits(|bits| !bits), high.plus(low), deviation, deviation.times(deviation), x]
    }
}

#[derive(Clone, Copy)]
struct Bits<T>(PhantomData<T>);

impl<T: Element> Monoid for Bits<T> {
    const SELECTS: bool = false;
    const EXTREMES: usize = 2;

    #[inline(always)]
    fn identity<N: Number>() -> N {
        N::PLUS_IDENTITY
    }
    #[inline(always)]
    fn join<A: Arith>(a: A, b: A) -> A {
        a.plus(b)
    }
    #[inline(always)]
    fn identity_of<N: Number>(part: usize) -> N {
        N::PLUS_IDENTITY.map_bits(|zero| match part {
            0 | 1 => T::Wide::GREATEST.cast_to(),
            5 => 0,
            _ => zero,
        })
    }
    #[inline(always)]
    fn join_part<A: Arith>(part: usize, a: A, b: A) -> A {
        match part {
            0 | 1 => a.zip_bits(b, |a, b| a.cast_to::<T::Wide>().lesser(b.cast_to()).cast_to()),
            5 => a.zip_bits(b, u64::wrapping_add),
            _ => a.plus(b),
        }
    }
}

/// Takes the totals of [`Centred`] or [`CentredBits`], of so many elements. An output goes on waiting,
/// with a better centre, if they cannot be trusted.
#[derive(Clone, Copy)]
struct FromCentred<T, O>(usize, PhantomData<(T, O)>);

impl<T: Element, O: Record<T>, const P: usize> Finish<P> for FromCentred<T, O> {
    type Total = T::Real;
    type Output = O;
    type Prior = O;
    const CHECKED: bool = true;

    #[inline(always)]
    fn finish(self, totals: [T::Real; P], output: O) -> O {
        by_writing(self, totals, output)
    }

    #[inline(always)]
    unsafe fn write_at(self, totals: &[T::Real; P], place: *mut O) -> bool {
        // SAFETY: the prior is a whole output.
        let Some(from) = unsafe { &*place }.centre() else { return false };
        let mut piece = Running::<T> { count: self.0 as u64, ..Running::new() };
        // SAFETY: an output that waits still holds its old value.
        unsafe {
            match assess(totals, from, &mut piece) {
                Ok(()) => O::complete(place, &mut piece),
                Err(centre) => O::wait(place, centre),
            }
            (*place).centre().is_some()
        }
    }

    #[inline(always)]
    fn checked(output: O) -> T::Real {
        if output.centre().is_some() { Ieee::NOT_A_NUMBER } else { Ieee::ZERO }
    }
}

/// Fills in `piece`, which has its count, from totals about `from`. If they cannot be trusted, it gives a better centre.
#[inline(always)]
fn assess<T: Element, const P: usize>(
    totals: &[T::Real; P],
    from: T::Real,
    piece: &mut Running<T>,
) -> Result<(), T::Real> {
    if const { is_wide_integer::<T>() } {
        let bits = |part: usize| totals[part % P].cast_to::<f64>().to_bits();
        (piece.extremes, piece.sum) = ([bits(0).cast_to(), (!bits(1)).cast_to()], bits(5).into());
    } else {
        piece.extremes = [totals[0].cast_to(), totals[1].reversed().cast_to()];
    }
    let (count, sum, excess) =
        (T::Real::of_count(piece.count as usize), totals[2], totals[3].reversed());
    let (shift, equal) = (excess.over(count), piece.extremes[0] == piece.extremes[1]);
    let spread = if equal { Ieee::ZERO } else { totals[4].minus(excess.times(shift)) };
    // The bounds of `Var`, for the same reasons. A few elements are measured from one of them.
    let cancelled = if piece.count <= FEW as u64 && T::Wide::IS_FLOAT {
        Ieee::ZERO
    } else {
        excess.times(shift).per(2)
    };
    let trusted = equal || spread >= cancelled.plus(count.times(Ieee::LEAST_NORMAL));
    if trusted && sum.is_bounded() && spread.is_bounded() && shift.is_bounded()
        || !peak::<T>(piece.extremes).is_bounded()
    {
        piece.floating = Floating::new([sum, from, excess, spread], 0);
        Ok(())
    } else {
        Err(centre::<T>(from.plus(shift)))
    }
}

/// Makes the outputs that still wait, whose elements are all finite.
///
/// # Safety
/// As for [`gather`], with the outputs written.
#[cold]
#[inline(never)]
unsafe fn scale_the_rest<T: Element, O: Record<T>>(plan: &mut Plan<'_>) {
    let Plan { ref run, ref mut outer, count, .. } = *plan;
    // SAFETY: `kept` reaches the outputs, and the reduced loops their elements.
    nest::each(plan.kept, plan.first, |[src, dst]| unsafe {
        if (*dst.cast::<O>()).centre().is_some() {
            Rescued::<T>::of(&mut Elements::new(src, run, outer), count)
                .complete::<O>(dst.cast(), count);
        }
    });
}

/// The sums of scaled elements. Each step has a frame of its own, so that none lies under another's calls.
struct Rescued<T: Element> {
    extremes: [T::Wide; 2],
    wrapping_sum: u64,
    sums: [T::Real; 4],
    exponent: i32,
}

impl<T: Element> Rescued<T> {
    /// # Safety
    /// There must be `count` readable elements.
    #[inline(never)]
    unsafe fn of(elements: &mut Elements<'_>, count: usize) -> Self {
        // SAFETY: passed on from the caller.
        let (extremes, wrapping_sum) = unsafe { Self::survey(elements) };
        // SAFETY: passed on from the caller.
        let mut scaled = unsafe { Scaled::<T>::new(elements, count, peak::<T>(extremes)) };
        let sum = scaled.sum(Ieee::ZERO, Ieee::ZERO, Term::Itself);
        let [centre, rest, squares] = scaled.spread(sum.per(count));
        let sums = [sum, centre, rest.times(Ieee::of_count(count)), squares];
        Self { extremes, wrapping_sum, sums, exponent: scaled.exponent }
    }

    /// # Safety
    /// The elements must be readable.
    #[inline(never)]
    unsafe fn survey(elements: &mut Elements<'_>) -> ([T::Wide; 2], u64) {
        let (mut extremes, mut wrapping_sum) = ([T::Wide::GREATEST, T::Wide::LEAST], 0u64);
        elements.each(|at| {
            // SAFETY: this is one of them.
            let x = unsafe { at.cast::<T>().read() }.to_wide();
            extremes = [extremes[0].lesser(x), extremes[1].greater(x)];
            if const { is_wide_integer::<T>() } {
                wrapping_sum = wrapping_sum.wrapping_add(x.cast_to());
            }
        });
        (extremes, wrapping_sum)
    }

    /// # Safety
    /// As for [`Record::complete`].
    #[inline(never)]
    unsafe fn complete<O: Record<T>>(&self, place: *mut O, count: usize) {
        let mut piece = Running {
            count: count as u64,
            extremes: self.extremes,
            sum: self.wrapping_sum.into(),
            floating: Floating::new(self.sums, self.exponent),
            ..Running::new()
        };
        // SAFETY: passed on from the caller.
        unsafe { O::complete(place, &mut piece) }
    }
}

impl<T: Element> Running<T> {
    /// Takes in every element of `piece`, which may have none.
    ///
    /// # Errors
    /// [`Error::TooManyElements`] if there would be more than 2⁶² in all.
    #[inline]
    pub fn add<R: Rank>(&mut self, piece: &ViewOf<'_, T, R>) -> Result<(), Error> {
        let dst = Target::flat(core::slice::from_mut(self));
        // SAFETY: `self` is the one output, and is initialised.
        unsafe {
            piece.reduce_to(dst, Adding, None, |op, plan| {
                Passes::<T>::make_passes(op, plan, Executor::SERIAL)
            })
        }
    }

    /// Reduces `piece` along `axes`, and adds to one of `channels` for each position of the other axes. The
    /// rules are those of [`reduce_into`](ViewOf::reduce_into).
    ///
    /// # Errors
    /// Those of [`reduce_into`](ViewOf::reduce_into) and [`add`](Self::add). Nothing is then added.
    ///
    /// # Examples
    /// ```
    /// use stridekit::{View, reduce::Running};
    ///
    /// let mut rgb = [Running::new(); 3];
    /// for pixels in [&[10u8, 0, 255, 30, 0, 255][..], &[20, 3, 255]] {
    ///     Running::add_along(&mut rgb, &View::new(pixels, [pixels.len() / 3, 3])?, &[0])?;
    /// }
    /// assert_eq!([rgb[0].finish()?.mean, rgb[1].finish()?.variance, rgb[2].finish()?.std], [20.0, 2.0, 0.0]);
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    #[inline]
    pub fn add_along<R: Rank>(
        channels: &mut (impl Destination<Self> + ?Sized),
        piece: &ViewOf<'_, T, R>,
        axes: &[usize],
    ) -> Result<(), Error> {
        piece.reduce_into(channels, Adding, axes)
    }
}
