//! Sums that overflowed, vanished or cancelled, made again from scaled elements.
//!
//! The largest magnitude among an output's elements comes first, at the speed of vectors. It settles
//! the outputs that hold a NaN, an infinity or only zeros, and gives the others their scale.

use core::marker::PhantomData;

use super::plan::Plan;
use super::redo::{self, Elements, LANES, Tally};
use crate::element::{Arith, Element, Ieee, Number, Real, integer_parts, is_wide_integer};

/// Gives one output from its elements.
pub type Formula<'a, T> = dyn Fn(&mut Scaled<'_, T>) -> <T as Element>::Real + 'a;

/// Redoes the outputs that are not finite. With `skips`, elements that are NaN are left out.
///
/// # Safety
/// As for [`redo::each_doubtful`].
#[cold]
#[inline(never)]
pub unsafe fn redo<T: Element>(plan: &mut Plan<'_>, skips: bool, formula: &Formula<'_, T>) {
    let (empty, count) = (Peaks { sizes: [Default::default(); LANES], skips }, plan.count);
    let mend = |peaks: &Peaks<T::Real>, lane: usize, elements: Elements<'_>, old: T::Real| {
        let peak = T::Real::from_size(peaks.sizes[lane % LANES]);
        // An infinite result beside an infinite element has met none of the other sign.
        if peak.is_unordered() || !peak.is_bounded() && !old.is_unordered() {
            return old;
        }
        let exponent = peak.to_fraction().1.min(T::Real::REACH).max(T::Real::REACH.wrapping_neg());
        formula(&mut Scaled { elements, count, skips, peak, exponent, element: PhantomData })
    };
    // SAFETY: passed on from the caller.
    unsafe { redo::each_doubtful::<T, _>(plan, &empty, &mend) }
}

/// The largest magnitude in each lane.
#[derive(Clone, Copy)]
struct Peaks<N: Ieee> {
    sizes: [N::Size; LANES],
    skips: bool,
}

impl<N: Ieee> Tally<N> for Peaks<N> {
    #[inline(always)]
    fn take(&mut self, lane: usize, element: N) {
        let size = if self.skips & element.is_unordered() { N::ZERO } else { element }.to_size();
        self.sizes[lane % LANES] = self.sizes[lane % LANES].max(size);
    }

    #[inline(always)]
    fn merge(&mut self, lane: usize) {
        self.sizes[0] = self.sizes[0].max(self.sizes[lane % LANES]);
    }
}

/// One output's elements, which are readable `T`s, over a power of two.
pub struct Scaled<'a, T: Element> {
    elements: Elements<'a>,
    /// The number of elements, which after a sum leaves out the skipped ones.
    pub count: usize,
    skips: bool,
    /// The largest magnitude.
    pub peak: T::Real,
    /// That of the power of two. At first it brings the peak between 2⁻⁵² and 4.
    exponent: i32,
    element: PhantomData<T>,
}

impl<T: Element> Scaled<'_, T> {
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
        if self.peak == Ieee::ZERO && !self.skips {
            // Every term here is then 0.
            return initial;
        }
        let (scale, skips) = (self.scale(Ieee::ONE), self.skips);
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

/// A sum that keeps its rounding errors, which a [`Cascade`](super::cascade::Cascade) only bounds.
/// Here they would decide whether a result such as `MAX + MAX + MAX - MAX - MAX` is finite.
struct Compensated<N> {
    /// Each is a sum and its error. A level is emptied into the next before the error can drift.
    levels: [[N; 2]; 4],
    count: usize,
}

impl<N: Ieee> Compensated<N> {
    const RADIX: usize = 1 << 12;

    #[inline]
    fn new(initial: N) -> Self {
        let none = [N::ZERO; 2];
        Self { levels: [[initial, N::ZERO], none, none, none], count: 0 }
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
        for level in 0..levels.min(3) {
            let [sum, error] = core::mem::replace(&mut self.levels[level % 4], [N::ZERO; 2]);
            let above = &mut self.levels[level.wrapping_add(1) % 4];
            Self::add_to(above, sum);
            above[1] = above[1].plus(error);
        }
    }

    #[inline]
    fn finish(&mut self) -> N {
        self.carry(usize::MAX);
        // The error of an infinite sum is NaN.
        let [sum, error] = self.levels[3];
        if sum.is_bounded() { sum.plus(error) } else { sum }
    }
}
