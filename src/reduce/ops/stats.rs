//! The pass that makes statistics, or adds to running ones.
//!
//! Narrow integers have exact sums. Other elements are measured from a **centre**, the mean of a small
//! sample. In the rare case that this lies too far from the true mean, the pass has found a better one,
//! and is repeated. An output that has left the range of floats is then made from scaled elements.

use core::marker::PhantomData;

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
use crate::nest::{self, Loop};
use crate::reduce::drive::plan::{Kind, Plan};
use crate::reduce::kernel::fold::powers::{Powers, square_parts};
use crate::reduce::kernel::fold::{Finish, Fold};
use crate::reduce::moments::{Floating, Running, Summary};
use crate::reduce::order::FEW;
use crate::reduce::redo::scaled::{Scaled, Term};
use crate::reduce::redo::tally::Elements;
use crate::view::{Destination, Target, ViewOf};

/// The elements in a sample. It is a power of two.
const SAMPLE: usize = 16;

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

    #[inline(never)] // One copy serves every rank.
    unsafe fn make_passes(self, plan: &mut Plan<'_>, on: Executor) {
        if plan.count != 0 {
            // SAFETY: passed on from the caller.
            unsafe { gather::<T, Running<T>>(plan, on) }
        }
    }
}

/// An output. While it **waits** for a pass, it starts with its centre.
trait Record<T: Element>: Copy + Sync {
    /// What its place holds before the reduction.
    type Old: Copy;

    fn old(self) -> Self::Old;
    fn waiting(old: Self::Old, centre: T::Real) -> Self;
    /// Its centre, while it waits.
    fn centre(&self) -> Option<T::Real>;
    fn with(old: Self::Old, piece: &Running<T>) -> Self;
}

impl<T: Element> Record<T> for Summary<T> {
    type Old = ();

    #[inline(always)]
    fn old(self) {}
    #[inline(always)]
    fn waiting((): (), mean: T::Real) -> Self {
        Self { mean, ..Self::default() }
    }
    #[inline(always)]
    fn centre(&self) -> Option<T::Real> {
        (self.count == 0).then_some(self.mean)
    }
    #[inline(always)]
    fn with((): (), piece: &Running<T>) -> Self {
        piece.summary()
    }
}

impl<T: Element> Record<T> for Running<T> {
    type Old = Self;

    #[inline(always)]
    fn old(self) -> Self {
        self
    }
    #[inline(always)]
    fn waiting(old: Self, next_centre: T::Real) -> Self {
        Self { next_centre, waits: true, ..old }
    }
    #[inline(always)]
    fn centre(&self) -> Option<T::Real> {
        self.waits.then_some(self.next_centre)
    }
    #[inline(always)]
    fn with(mut old: Self, piece: &Self) -> Self {
        old.absorb(piece);
        Self { waits: false, ..old }
    }
}

/// # Safety
/// The reduction contract, with a count above 0, for elements of `T` and outputs of `O` that each hold an
/// `O::Old`.
#[inline(always)]
unsafe fn gather<T: Element, O: Record<T>>(plan: &mut Plan<'_>, on: Executor) {
    let count = plan.count;
    // SAFETY: passed on from the caller. Every output is written before a centred pass, and starts with a
    // real number. A 64-bit integer is an `f64` of the same alignment, which is its real type.
    unsafe {
        if const { is_narrow_integer::<T>() } {
            return fold_powers!(on, LeastThenPlus, 3, FromExact::<T, O>(count, PhantomData), plan);
        }
        take_samples::<T, O>(plan);
        for _ in 0..2 {
            let finish = FromCentred::<T, O>(count, PhantomData);
            if const { is_wide_integer::<T>() } {
                const { assert!(!is_wide_integer::<T>() || align_of::<T>() == align_of::<f64>()) };
                on.fold::<CentredBits<T>, 6>(finish, plan);
            } else {
                on.fold::<Centred<T>, 5>(finish, plan);
            }
            if !core::mem::take(&mut plan.doubtful) {
                return;
            }
        }
        scale_the_rest::<T, O>(plan);
    }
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
        let piece = Running {
            count: self.0 as u64,
            extremes: [totals[0].cast_to(), totals[1].reversed().cast_to()],
            sum: totals[const { P - 1 }].cast_to(),
            squares: squares_of::<T, LeastThenPlus, P>(totals),
            ..Running::new()
        };
        O::with(old, &piece)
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
        dst.cast::<O>().write(O::waiting(dst.cast::<O::Old>().read(), centre::<T>(mean)));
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
        let Some(from) = output.centre() else { return output };
        let mut piece = Running::<T> { count: self.0 as u64, ..Running::new() };
        if const { is_wide_integer::<T>() } {
            let bits = |part: usize| totals[part % P].cast_to::<f64>().to_bits();
            (piece.extremes, piece.sum) =
                ([bits(0).cast_to(), (!bits(1)).cast_to()], bits(5).into());
        } else {
            piece.extremes = [totals[0].cast_to(), totals[1].reversed().cast_to()];
        }
        let (count, sum, excess) = (T::Real::of_count(self.0), totals[2], totals[3].reversed());
        let (shift, equal) = (excess.over(count), piece.extremes[0] == piece.extremes[1]);
        let spread = if equal { Ieee::ZERO } else { totals[4].minus(excess.times(shift)) };
        // The bounds of `Var`, for the same reasons. A few elements are measured from one of them.
        let cancelled = if self.0 <= FEW && T::Wide::IS_FLOAT {
            Ieee::ZERO
        } else {
            excess.times(shift).per(2)
        };
        let trusted = equal || spread >= cancelled.plus(count.times(Ieee::LEAST_NORMAL));
        if trusted && sum.is_bounded() && spread.is_bounded() && shift.is_bounded()
            || !piece.peak().is_bounded()
        {
            piece.floating = Floating::new([sum, from, excess, spread], 0);
            O::with(output.old(), &piece)
        } else {
            O::waiting(output.old(), centre::<T>(from.plus(shift)))
        }
    }

    #[inline(always)]
    fn checked(output: O) -> T::Real {
        if output.centre().is_some() { Ieee::NOT_A_NUMBER } else { Ieee::ZERO }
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
        let output = &mut *dst.cast::<O>();
        if output.centre().is_none() {
            return;
        }
        let mut elements = Elements::new(src, run, outer);
        let mut piece = Running::<T> { count: count as u64, ..Running::new() };
        elements.each(|at| {
            let (x, [min, max]) = (at.cast::<T>().read().to_wide(), piece.extremes);
            piece.extremes = [min.lesser(x), max.greater(x)];
            if const { is_wide_integer::<T>() } {
                piece.sum = piece.sum.wrapping_add(x.cast_to());
            }
        });
        let mut scaled = Scaled::<T>::new(&mut elements, count, piece.peak());
        let sum = scaled.sum(Ieee::ZERO, Ieee::ZERO, Term::Itself);
        let [centre, rest, squares] = scaled.spread(sum.per(count));
        piece.floating = Floating::new(
            [sum, centre, rest.times(Ieee::of_count(count)), squares],
            scaled.exponent,
        );
        complete(output, &piece);
    });
}

#[inline(never)] // Its frame would lie under the sums'.
fn complete<T: Element, O: Record<T>>(output: &mut O, piece: &Running<T>) {
    *output = O::with(output.old(), piece);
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
