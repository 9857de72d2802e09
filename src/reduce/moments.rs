//! Statistics, and the sums that they are made from.
#![forbid(unsafe_code)]

use super::ratio;
use super::redo::scaled::exponent_of;
use crate::Error;
use crate::element::{Arith, Element, Ieee, Number, Real, is_narrow_integer};
use crate::simd;

/// What [`Stats`](super::Stats) and [`Running`] give.
///
/// If an element is NaN, so is every field but `count`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
#[repr(C)] // A pass finds its centre at the start.
pub struct Summary<T: Element> {
    /// The arithmetic mean.
    pub mean: T::Real,
    /// The population's variance. Times `n / (n - 1)`, it is the unbiased estimate from a sample.
    pub variance: T::Real,
    /// The population's standard deviation, which is right even where the variance does not fit.
    pub std: T::Real,
    /// The smallest element.
    pub min: T,
    /// The largest element.
    pub max: T,
    /// The sum. That of integers wraps at 64 bits, which the other fields do not show.
    pub sum: T::Sum,
    /// The number of elements.
    pub count: u64,
}

/// All zeros, to fill a destination with.
impl<T: Element> Default for Summary<T> {
    #[inline]
    fn default() -> Self {
        let (zero, element, sum) = (Ieee::ZERO, T::zeroed(), 0u8.cast_to());
        Self { mean: zero, variance: zero, std: zero, min: element, max: element, sum, count: 0 }
    }
}

/// The [`Stats`](super::Stats) of elements that come in pieces, such as the halves of a ring buffer or
/// the batches of a data set.
///
/// Integers of up to 32 bits give the same bits however they are cut, and touch no float before
/// [`finish`](Self::finish). Other elements keep the bounds of [`Var`](super::Var) and
/// [`Sum`](super::Sum), for up to 2²⁸ pieces.
///
/// ```
/// use stridekit::{View, reduce::Running};
///
/// let ring = [5i16, 5, 7, 9, 2, 4, 4, 4];
/// let (newer, older) = View::new(&ring, [8])?.split_at(0, 4)?;
/// let mut running = Running::new();
/// running.add(&older)?;
/// running.add(&newer)?;
/// let stats = running.finish()?;
/// assert_eq!((stats.count, stats.mean, stats.std), (8, 5.0, 2.0));
/// # Ok::<(), stridekit::Error>(())
/// ```
#[derive(Clone, Copy)]
#[repr(C)] // A pass finds its centre at the start.
pub struct Running<T: Element> {
    /// The centre of a piece that is being added, and whether one is.
    pub(super) next_centre: T::Real,
    pub(super) waits: bool,
    pub(super) count: u64,
    pub(super) extremes: [T::Wide; 2],
    /// For integers. The sum of 64-bit ones wraps, and they have no squares.
    pub(super) sum: i128,
    pub(super) squares: u128,
    /// For floats and 64-bit integers.
    pub(super) floating: Floating<T::Real>,
}

/// With no more elements than this power of two, the exact sums cannot wrap.
const COUNT_BITS: u8 = 62;

impl<T: Element> Running<T> {
    /// One that has had no elements.
    pub const fn new() -> Self {
        Self {
            next_centre: Ieee::ZERO,
            waits: false,
            count: 0,
            extremes: [Number::GREATEST, Number::LEAST],
            sum: 0,
            squares: 0,
            floating: Floating::new([Ieee::ZERO; 4], 0),
        }
    }

    /// The number of elements so far.
    #[inline]
    pub const fn count(&self) -> u64 {
        self.count
    }

    /// Takes in all the elements that `other` has had, as from another thread or another file.
    ///
    /// # Errors
    /// [`Error::TooManyElements`] if the two have had more than 2⁶² together.
    #[inline]
    pub fn merge(&mut self, other: &Self) -> Result<(), Error> {
        self.has_room_for(other.count)?;
        self.absorb(&mut { *other });
        Ok(())
    }

    /// The statistics so far. More elements may follow.
    ///
    /// # Errors
    /// [`Error::NoElements`] if there have been none.
    pub fn finish(&self) -> Result<Summary<T>, Error> {
        if self.count == 0 { Err(Error::NoElements) } else { Ok(self.summary()) }
    }

    #[inline]
    pub(super) fn has_room_for(&self, count: u64) -> Result<(), Error> {
        let fits = self.count.saturating_add(count) <= const { 1 << COUNT_BITS };
        if fits { Ok(()) } else { Err(Error::TooManyElements { bits: COUNT_BITS }) }
    }

    /// It spoils `other`, since a small stack has no room for copies.
    #[inline(always)]
    pub(super) fn absorb(&mut self, other: &mut Self) {
        let ([min, max], counts) = (self.extremes, [self.count, other.count]);
        self.extremes = [min.lesser(other.extremes[0]), max.greater(other.extremes[1])];
        self.count = self.count.wrapping_add(other.count);
        self.sum = self.sum.wrapping_add(other.sum);
        self.squares = self.squares.wrapping_add(other.squares);
        if const { !is_narrow_integer::<T>() } && other.count != 0 {
            let exponent = exponent_of(peak::<T>(self.extremes));
            self.floating.rescale(exponent);
            other.floating.rescale(exponent);
            if counts[0] < counts[1] {
                core::mem::swap(&mut self.floating, &mut other.floating);
            }
            let [more, fewer] = [counts[0].max(counts[1]), counts[0].min(counts[1])];
            if fewer != 0 {
                self.floating.join(more.cast_to(), &other.floating, fewer.cast_to());
            }
        }
    }

    /// There must have been elements.
    #[inline(always)]
    pub(super) fn summary(&self) -> Summary<T> {
        let Self { count, extremes: [min, max], squares, .. } = *self;
        let (mut sum, mean, variance, std);
        if const { is_narrow_integer::<T>() } {
            (mean, variance) =
                (ratio::mean(self.sum, count), ratio::variance(self.sum, squares, count, 0));
            (sum, std) = (self.sum.cast_to(), simd::root(variance));
        } else {
            let (floating, [least, greatest]) =
                (&self.floating, [min, max].map(Number::cast_to::<T::Real>));
            let restore = |value: T::Real, power: i32| match floating.exponent {
                0 => value,
                exponent => value.times_two_to(exponent.wrapping_mul(power).into()),
            };
            let (total, spread) =
                (floating.sum[0].plus(Ieee::ZERO), floating.squares[0].over(count.cast_to()));
            (sum, mean, variance, std) = if peak::<T>(self.extremes).is_bounded() {
                // Rounding must not take the mean past an extreme, which may be the largest number.
                let mean = restore(total.over(count.cast_to()), 1);
                let mean =
                    greatest.where_below(mean, greatest, mean.where_below(least, least, mean));
                (
                    restore(total, 1).cast_to(),
                    mean,
                    restore(spread, 2),
                    restore(simd::root(spread), 1),
                )
            } else {
                let infinite = least.plus(greatest);
                (infinite.cast_to(), infinite, Ieee::NOT_A_NUMBER, Ieee::NOT_A_NUMBER)
            };
            if !T::Wide::IS_FLOAT {
                sum = self.sum.cast_to();
            }
        }
        Summary { mean, variance, std, min: T::from_wide(min), max: T::from_wide(max), sum, count }
    }
}

/// The largest magnitude, which is NaN if an element is.
#[inline(always)]
pub fn peak<T: Element>([min, max]: [T::Wide; 2]) -> T::Real {
    min.cast_to::<T::Real>().reversed().greater(max.cast_to())
}

impl<T: Element> Default for Running<T> {
    #[inline]
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Element> core::fmt::Debug for Running<T> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_tuple("Running").field(&self.finish().ok()).finish()
    }
}

/// Sums of elements that have been divided by a power of two, so that they stay in range.
///
/// Each is a number and what that lacks, so that it does not drift over many pieces.
#[derive(Clone, Copy)]
pub struct Floating<R> {
    exponent: i32,
    sum: [R; 2],
    /// A number near the mean, and the sum of the distances from it.
    centre: R,
    excess: [R; 2],
    /// The squares about the true mean.
    squares: [R; 2],
}

impl<R: Ieee> Floating<R> {
    #[inline(always)]
    pub const fn new([sum, centre, excess, squares]: [R; 4], exponent: i32) -> Self {
        Self {
            exponent,
            sum: [sum, R::ZERO],
            centre,
            excess: [excess, R::ZERO],
            squares: [squares, R::ZERO],
        }
    }

    /// What vanishes here is far below the last place of the largest element.
    #[inline(never)]
    fn rescale(&mut self, exponent: i32) {
        let by = i64::from(core::mem::replace(&mut self.exponent, exponent).wrapping_sub(exponent));
        if by != 0 {
            scale(core::slice::from_mut(&mut self.centre), by);
            scale(&mut self.sum, by);
            scale(&mut self.excess, by);
            scale(&mut self.squares, by);
            scale(&mut self.squares, by);
        }
    }

    /// The update of Chan, Golub and LeVeque. `self` must have had no fewer elements than `other`, so that
    /// the mean moves by little, and its rounding errors stay small beside the deviation.
    #[inline(always)]
    fn join(&mut self, count: R, other: &Self, other_count: R) {
        let (all, apart) = (count.plus(other_count), other.centre.minus(self.centre));
        let distance =
            apart.plus(other.excess[0].over(other_count).minus(self.excess[0].over(count)));
        let between = distance.times(distance).times(other_count.times(count.over(all)));
        add(&mut self.sum, &other.sum);
        add(&mut self.squares, &other.squares);
        add(&mut self.squares, &[between, R::ZERO]);
        add(&mut self.excess, &other.excess);
        add(&mut self.excess, &[apart.times(other_count), R::ZERO]);
        let centre = self.centre.plus(self.excess[0].over(all));
        add(&mut self.excess, &[self.centre.minus(centre).times(all), R::ZERO]);
        self.centre = centre;
    }
}

#[inline(never)]
fn scale<R: Ieee>(values: &mut [R], exponent: i64) {
    values.iter_mut().for_each(|value| *value = value.times_two_to(exponent));
}

/// Adds two numbers that each have twice a float's digits.
#[inline(never)]
fn add<R: Ieee>(total: &mut [R; 2], term: &[R; 2]) {
    let [sum, lost] = total[0].two_sum(term[0]);
    *total = sum.two_sum(lost.plus(total[1].plus(term[1])));
}
