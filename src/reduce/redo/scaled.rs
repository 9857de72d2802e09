//! Sums that overflowed, vanished or cancelled, made again from scaled elements.
//!
//! The extremes of an output's elements come first, at the speed of vectors. They settle the outputs
//! that hold a NaN, an infinity or only one value, and give the others their scale.

use core::marker::PhantomData;

use super::tally::{self, Elements, FREE_LANES, Tally, Walk, free_lane};
use crate::element::math::split;
use crate::element::{Arith, Element, Ieee, Number, Real, Vector, integer_parts, is_wide_integer};
use crate::reduce::drive::plan::Plan;
use crate::simd::array_of;

/// Gives one output from its elements. As a `dyn Fn`, each would be compiled three times.
trait Formula<T: Element> {
    fn apply(&self, elements: &mut Scaled<'_, '_, T>) -> T::Real;
}

impl<T: Element, F: Fn(&mut Scaled<'_, '_, T>) -> T::Real> Formula<T> for F {
    #[inline]
    fn apply(&self, elements: &mut Scaled<'_, '_, T>) -> T::Real {
        self(elements)
    }
}

/// What each element adds to a sum, after it is scaled and centred.
#[derive(Clone, Copy)]
pub enum Term<N> {
    Itself,
    Magnitude,
    /// The square of its distance from this.
    Square(N),
}

/// Redoes the outputs that are not finite. With `skips`, elements that are NaN are left out.
///
/// # Safety
/// As for [`tally::each_doubtful`].
#[inline(always)]
pub unsafe fn redo<T: Element>(
    plan: &mut Plan<'_>,
    skips: bool,
    formula: impl Fn(&mut Scaled<'_, '_, T>) -> T::Real,
) {
    // SAFETY: passed on from the caller.
    unsafe { redo_with::<T>(plan, skips, &formula) }
}

/// # Safety
/// As for [`redo`].
#[cold]
#[inline(never)]
unsafe fn redo_with<T: Element>(plan: &mut Plan<'_>, skips: bool, formula: &dyn Formula<T>) {
    let count = plan.count;
    let mend = |peaks: &Peaks<T::Real>, lane: usize, elements: &mut Elements<'_>, old: T::Real| {
        let [high, low]: [T::Real; 2] = peaks.0.map(|side| side[free_lane(lane)]);
        let (peak, are_equal) = (high.greater(low), T::Wide::IS_FLOAT && high == low.reversed());
        if was_right(old, peak) {
            return old;
        }
        // SAFETY: the caller vouches for the elements.
        formula.apply(&mut Scaled { are_equal, ..unsafe { Scaled::new(elements, count, peak) } })
    };
    // SAFETY: passed on from the caller.
    unsafe { tally::each_doubtful::<T, _>(plan, skips, mend) }
}

/// Whether an `output` that is not finite stands, given the largest magnitude of its elements.
///
/// A NaN was right if an element is one, or all were skipped. So was an infinity beside an infinite
/// element, since it has met none of the other sign.
#[inline(always)]
pub fn was_right<N: Ieee>(output: N, peak: N) -> bool {
    !peak.is_bounded() && (peak != Number::GREATEST || !output.is_unordered())
}

/// That of the power of two nearest to `peak`, within the normal numbers.
#[inline(never)] // Its frame would lie under the sums'.
pub fn exponent_of<N: Ieee>(peak: N) -> i32 {
    split(peak)[1].cast_to::<i32>().min(N::REACH).max(N::REACH.wrapping_neg())
}

/// In each lane, the largest element and the largest negated one, or -∞ while it has had none.
#[derive(Clone, Copy)]
struct Peaks<N>([[N; FREE_LANES]; 2]);

impl<N: Ieee> Tally<N> for Peaks<N> {
    const ORDERED: bool = false;
    const EMPTY: Self = Self([[N::LEAST; FREE_LANES]; 2]);

    #[inline(always)]
    fn take<V: Vector<Lane = N> + Real>(
        &mut self,
        token: V::Token,
        lane: usize,
        elements: V,
        skips: bool,
    ) {
        for (side, new) in self.0.iter_mut().zip([elements, elements.reversed()]) {
            let new = if skips { new.where_nan(new.filled(N::LEAST), new) } else { new };
            tally::update(
                token,
                side,
                lane,
                #[inline(always)]
                |old: V| old.greater(new),
            );
        }
    }

    #[inline(always)]
    fn values(&self) -> &[N] {
        &self.0[0]
    }

    #[inline(always)]
    fn merge(&mut self) {
        for side in &mut self.0 {
            side[0] = side.iter().copied().fold(N::LEAST, N::greater);
        }
    }
}

/// One output's elements, which are readable `T`s, over a power of two.
pub(crate) struct Scaled<'a, 'b, T: Element, W = Elements<'b>> {
    elements: &'a mut W,
    /// The number of elements, which after a sum leaves out the skipped ones.
    pub count: usize,
    /// The largest magnitude.
    pub peak: T::Real,
    /// Whether they are floats of one value.
    pub are_equal: bool,
    /// That of the power of two. At first it brings the peak between 2⁻⁵² and 4.
    pub exponent: i32,
    element: PhantomData<&'b T>,
}

impl<'a, T: Element, W: Walk> Scaled<'a, '_, T, W> {
    /// # Safety
    /// The elements must be readable `T`s.
    #[inline(always)]
    pub unsafe fn new(elements: &'a mut W, count: usize, peak: T::Real) -> Self {
        let exponent = exponent_of(peak);
        Self { elements, count, peak, are_equal: false, exponent, element: PhantomData }
    }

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

    /// `initial`, and then the `term` of each scaled element less `centre`, added up.
    #[inline(never)]
    pub fn sum(&mut self, initial: T::Real, centre: T::Real, term: Term<T::Real>) -> T::Real {
        if self.peak == Ieee::ZERO && !self.elements.skips() {
            // Every term here is then 0.
            return initial;
        }
        let (scale, skips) = (self.scale(Ieee::ONE), self.elements.skips());
        let mut total = Compensated::new(initial);
        self.elements.each(|at| {
            // SAFETY: `new` has been promised readable `T`s.
            let element = unsafe { at.cast::<T>().read() }.to_wide();
            let [high, low] = if const { is_wide_integer::<T>() } {
                let bits = f64::from_bits(element.cast_to());
                integer_parts::<T, f64>(bits).map(Number::cast_to::<T::Real>)
            } else {
                [element.cast_to(), Number::PLUS_IDENTITY]
            };
            if !(skips && high.is_unordered()) {
                let x = high.times(scale).minus(centre).plus(low.times(scale));
                total.add(match term {
                    Term::Itself => x,
                    Term::Magnitude => x.magnitude(),
                    Term::Square(from) => x.minus(from).times(x.minus(from)),
                });
            }
        });
        self.count = total.count;
        total.finish()
    }

    /// The sum of the squares of the scaled elements.
    pub fn squares(&mut self) -> T::Real {
        self.sum(Ieee::ZERO, Ieee::ZERO, Term::Square(Ieee::ZERO))
    }

    /// The mean of the scaled elements, less `centre`.
    #[inline(always)] // A small stack has no room for another frame.
    pub fn mean_from(&mut self, centre: T::Real) -> T::Real {
        self.sum(Ieee::ZERO, centre, Term::Itself).per(self.count)
    }

    /// From a `rough` mean: a better one, what that still lacks, and the sum of the squares about the two.
    /// So nothing cancels, however far the mean is from zero.
    #[inline(always)] // A small stack has no room for another frame.
    pub fn spread(&mut self, rough: T::Real) -> [T::Real; 3] {
        let centre = rough.plus(self.mean_from(rough));
        let rest = self.mean_from(centre);
        [centre, rest, self.sum(Ieee::ZERO, centre, Term::Square(rest))]
    }

    /// The sum of the magnitudes of the scaled elements.
    pub fn magnitudes(&mut self) -> T::Real {
        self.sum(Ieee::ZERO, Ieee::ZERO, Term::Magnitude)
    }
}

/// Enough for any count of 32 bits, and for 2⁴⁸ elements, which would take days.
const LEVELS: usize = if usize::BITS > 32 { 4 } else { 3 };

/// A sum that keeps its rounding errors, which a [`Cascade`](crate::reduce::order::Cascade) only bounds.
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
        Self {
            levels: array_of(|level| [if level == 0 { initial } else { N::ZERO }, N::ZERO]),
            count: 0,
        }
    }

    #[inline(always)]
    fn add(&mut self, term: N) {
        Self::add_to(&mut self.levels[0], term);
        self.count = self.count.wrapping_add(1);
        if self.count.is_multiple_of(Self::RADIX) {
            self.carry((self.count.trailing_zeros() / Self::RADIX.trailing_zeros()) as usize);
        }
    }

    #[inline(always)]
    fn add_to([sum, error]: &mut [N; 2], term: N) {
        let [next, lost] = sum.two_sum(term);
        (*sum, *error) = (next, error.plus(lost));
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
