//! Sums that overflowed, vanished or cancelled, made again from scaled elements.
//!
//! The largest magnitude among an output's elements comes first, at the speed of vectors. It settles
//! the outputs that hold a NaN, an infinity or only zeros, and gives the others their scale.

use core::marker::PhantomData;

use super::plan::Plan;
use super::redo::{self, Elements, FREE_LANES, Tally};
use crate::element::math::split;
use crate::element::{Arith, Element, Ieee, Number, Real, Vector, integer_parts, is_wide_integer};

/// Gives one output from its elements.
pub type Formula<'a, T> = dyn Fn(&mut Scaled<'_, '_, T>) -> <T as Element>::Real + 'a;

/// Redoes the outputs that are not finite. With `skips`, elements that are NaN are left out.
///
/// # Safety
/// As for [`redo::each_doubtful`].
#[cold]
#[inline(never)]
pub unsafe fn redo<T: Element>(plan: &mut Plan<'_>, skips: bool, formula: &Formula<'_, T>) {
    let count = plan.count;
    let mend = |peaks: &Peaks<T::Real>, lane: usize, elements: &mut Elements<'_>, old: T::Real| {
        let peak: T::Real = peaks.0[lane % FREE_LANES];
        // A NaN was right if an element is one, or all were skipped. So was an infinity beside an
        // infinite element, since it has met none of the other sign.
        if !peak.is_bounded() && (peak != Number::GREATEST || !old.is_unordered()) {
            return old;
        }
        let exponent =
            split(peak)[1].cast_to::<i32>().min(T::Real::REACH).max(T::Real::REACH.wrapping_neg());
        formula(&mut Scaled { elements, count, peak, exponent, element: PhantomData })
    };
    // SAFETY: passed on from the caller.
    unsafe { redo::each_doubtful::<T, _>(plan, skips, mend) }
}

/// The largest magnitude in each lane, or -∞ while it has had no element.
#[derive(Clone, Copy)]
struct Peaks<N>([N; FREE_LANES]);

impl<N: Ieee> Tally<N> for Peaks<N> {
    const EMPTY: Self = Self([N::LEAST; FREE_LANES]);

    #[inline(always)]
    fn take<V: Vector<Lane = N> + Real>(
        &mut self,
        token: V::Token,
        lane: usize,
        elements: V,
        skips: bool,
    ) {
        let sizes = elements.magnitude();
        let sizes = if skips { sizes.where_nan(sizes.filled(N::LEAST), sizes) } else { sizes };
        redo::update(
            token,
            &mut self.0,
            lane,
            #[inline(always)]
            |peaks: V| peaks.greater(sizes),
        );
    }

    #[inline(always)]
    fn values(&self) -> &[N] {
        &self.0
    }

    #[inline(always)]
    fn merge(&mut self) {
        self.0[0] = self.0.into_iter().fold(N::LEAST, N::greater);
    }
}

/// One output's elements, which are readable `T`s, over a power of two.
pub struct Scaled<'a, 'b, T: Element> {
    elements: &'a mut Elements<'b>,
    /// The number of elements, which after a sum leaves out the skipped ones.
    pub count: usize,
    /// The largest magnitude.
    pub peak: T::Real,
    /// That of the power of two. At first it brings the peak between 2⁻⁵² and 4.
    exponent: i32,
    element: PhantomData<T>,
}

impl<T: Element> Scaled<'_, '_, T> {
    /// Scales by no more than a plain sum needs, so that small elements still count where the large
    /// ones cancel.
    pub fn leave_room_for_a_sum(&mut self) {
        self.exponent = (usize::BITS + 1).wrapping_sub(self.count.leading_zeros()).cast_signed();
    }

    pub fn scale(&self, value: T::Real) -> T::Real {
        value.times(T::Real::two_to(self.exponent.wrapping_neg()))
    }

    /// Undoes the scaling in a result that goes with that `power` of the elements.
    pub fn restore(&self, result: T::Real, power: i32) -> T::Real {
        result.times_two_to(self.exponent.wrapping_mul(power).into())
    }

    /// `initial`, and then `term` of each scaled element less `centre`, added up.
    #[inline(never)]
    pub fn sum(
        &mut self,
        initial: T::Real,
        centre: T::Real,
        term: &dyn Fn(T::Real) -> T::Real,
    ) -> T::Real {
        if self.peak == Ieee::ZERO && !self.elements.skips {
            // Every term here is then 0.
            return initial;
        }
        let (scale, skips) = (self.scale(Ieee::ONE), self.elements.skips);
        let mut total = Compensated::new(initial);
        self.elements.each(|at| {
            // SAFETY: `redo` has been promised readable `T`s.
            let element = unsafe { at.cast::<T>().read() }.to_wide();
            let [high, low] = if const { is_wide_integer::<T>() } {
                let bits = f64::from_bits(element.cast_to());
                integer_parts::<T, f64>(bits).map(Number::cast_to::<T::Real>)
            } else {
                [element.cast_to(), Number::PLUS_IDENTITY]
            };
            if !(skips && high.is_unordered()) {
                total.add(term(high.times(scale).minus(centre).plus(low.times(scale))));
            }
        });
        self.count = total.count;
        total.finish()
    }

    /// The sum of the squares of the scaled elements.
    pub fn squares(&mut self) -> T::Real {
        self.sum(Ieee::ZERO, Ieee::ZERO, &|x| x.times(x))
    }

    /// The mean of the scaled elements, less `centre`.
    pub fn mean_from(&mut self, centre: T::Real) -> T::Real {
        self.sum(Ieee::ZERO, centre, &|x| x).per(self.count)
    }

    /// The sum of the magnitudes of the scaled elements.
    pub fn magnitudes(&mut self) -> T::Real {
        self.sum(Ieee::ZERO, Ieee::ZERO, &Real::magnitude)
    }
}

/// Enough for any count of 32 bits, and for 2⁴⁸ elements, which would take days.
const LEVELS: usize = if usize::BITS > 32 { 4 } else { 3 };

/// A sum that keeps its rounding errors, which a [`Cascade`](super::cascade::Cascade) only bounds.
/// Here they would decide whether a result such as `MAX + MAX + MAX - MAX - MAX` is finite.
struct Compensated<N> {
    /// Each is a sum and its error. A level is emptied into the next before the error can drift.
    levels: [[N; 2]; LEVELS],
    count: usize,
}

impl<N: Ieee> Compensated<N> {
    const RADIX: usize = 1 << 12;

    #[inline]
    fn new(initial: N) -> Self {
        let mut levels = [[N::ZERO; 2]; LEVELS];
        levels[0][0] = initial;
        Self { levels, count: 0 }
    }

    #[inline(always)]
    fn add(&mut self, term: N) {
        Self::add_to(&mut self.levels[0], term);
        self.count = self.count.wrapping_add(1);
        if self.count.is_multiple_of(Self::RADIX) {
            self.carry((self.count.trailing_zeros() / Self::RADIX.trailing_zeros()) as usize);
        }
    }

    /// Knuth's error-free addition.
    #[inline(always)]
    fn add_to([sum, error]: &mut [N; 2], term: N) {
        let next = sum.plus(term);
        let taken = next.minus(*sum);
        *error = error.plus(sum.minus(next.minus(taken)).plus(term.minus(taken)));
        *sum = next;
    }

    /// Empties the lowest `levels` into those above, as far as there are any.
    #[inline(never)]
    fn carry(&mut self, levels: usize) {
        for level in 0..levels.min(LEVELS - 1) {
            let [sum, error] = core::mem::replace(&mut self.levels[level % LEVELS], [N::ZERO; 2]);
            let above = &mut self.levels[level.wrapping_add(1) % LEVELS];
            Self::add_to(above, sum);
            above[1] = above[1].plus(error);
        }
    }

    #[inline]
    fn finish(&mut self) -> N {
        self.carry(usize::MAX);
        // The error of an infinite sum is NaN.
        let [sum, error] = self.levels[LEVELS - 1];
        if sum.is_bounded() { sum.plus(error) } else { sum }
    }
}
