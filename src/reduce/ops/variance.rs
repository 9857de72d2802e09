//! Variances and standard deviations. Those of narrow integers are [`exact`]. A few floats are measured
//! from the first of them. Anything else takes a mean, and then the deviations from it.
//!
//! That mean is rounded, so it serves only as a **centre**. The squares of the deviations exceed
//! those about the true mean by `(Σd)² / n`, which is taken off. Where that leaves little, or the
//! squares overflow or vanish, the output is redone. Equal elements, which give exactly 0, are told
//! from those cases without another look.

use core::marker::PhantomData;

use super::exact::{self, rooted};
use super::executor::Executor;
use super::means::{Counted, CountedAverage, Summed, average, counted};
use super::names::{Std, Var};
use super::norms::{marked_square, unless_vanished};
use super::options::SkipNan;
use super::reduction::{Passes, reductions};
use crate::element::{
    Arith, Element, Ieee, Number, Plus, Real, integer_parts, is_narrow_integer, is_wide_integer,
};
use crate::nest;
use crate::reduce::drive::plan::Plan;
use crate::reduce::kernel::fold::{Checked, Finish, Fold, Formula};
use crate::reduce::order::FEW;
use crate::reduce::redo::scaled::{self, Scaled};

/// Up to so many equal `f32`s have deviations from their rounded mean that add up exactly.
const EXACT_COUNT: usize = 1024;

reductions! {
    Var => T::Real, Total, |var, plan, on| variance::<T, false, false>(var.ddof, plan, on);
    Std => T::Real, Total, |std, plan, on| variance::<T, false, true>(std.ddof, plan, on);
    SkipNan<Var> => T::Real, Total, |op, plan, on| skipping::<T, false>(op.0.ddof, op.0, plan, on);
    SkipNan<Std> => T::Real, Total, |op, plan, on| skipping::<T, true>(op.0.ddof, op.0, plan, on);
}

/// # Safety
/// As for [`variance`], which `plain` must ask no more than.
#[inline(always)]
unsafe fn skipping<T: Element, const ROOT: bool>(
    ddof: usize,
    plain: impl Passes<T>,
    plan: &mut Plan<'_>,
    on: Executor,
) {
    // SAFETY: passed on from the caller.
    unsafe {
        if plan.count <= ddof {
            fill_with_nan::<T::Real>(plan);
        } else if const { T::Wide::IS_FLOAT } {
            variance::<T, true, ROOT>(ddof, plan, on);
        } else {
            plain.make_passes(plan, on);
        }
    }
}

/// # Safety
/// The outputs must be places for `N`s.
#[cold]
#[inline(never)]
unsafe fn fill_with_nan<N: Ieee>(plan: &mut Plan<'_>) {
    // SAFETY: `kept` reaches the outputs.
    nest::each(plan.kept, plan.first, |[_, dst]| unsafe { dst.cast::<N>().write(N::NOT_A_NUMBER) });
}

/// # Safety
/// As for [`Passes::make_passes`], with outputs of `T::Real`.
#[inline(always)]
unsafe fn variance<T: Element, const SKIPS: bool, const ROOT: bool>(
    ddof: usize,
    plan: &mut Plan<'_>,
    on: Executor,
) {
    // SAFETY: passed on from the caller, and an output is redone only after a pass has written it.
    unsafe {
        if const { is_narrow_integer::<T>() } {
            return exact::variance::<T, ROOT>(ddof, plan, on);
        } else if const { T::Wide::IS_FLOAT && !SKIPS }
            && (1..=FEW).contains(&plan.count)
            && plan.outer.is_empty()
        {
            let [count, freedom] =
                [plan.count, plan.count.saturating_sub(ddof)].map(T::Real::of_count);
            on.fold::<Offsets<T>, 2>(
                Checked(Slight::<_, ROOT> { count, divisor: count.times(freedom) }),
                plan,
            );
        } else if const { SKIPS } {
            two_passes_skipping::<T, ROOT>(ddof, plan, on);
        } else {
            two_passes::<T, false, ROOT>(ddof, plan, on);
        }
        if plan.doubtful {
            scaled::redo::<T>(plan, SKIPS, |elements| {
                let variance = scaled_variance(elements, ddof, SKIPS);
                if ROOT {
                    elements.restore(variance.root(), 1)
                } else {
                    elements.restore(variance, 2)
                }
            });
        }
    }
}

/// # Safety
/// As for [`variance`].
#[inline(always)]
unsafe fn two_passes<T: Element, const SKIPS: bool, const ROOT: bool>(
    ddof: usize,
    plan: &mut Plan<'_>,
    on: Executor,
) {
    // SAFETY: passed on from the caller. The first pass writes the outputs, which are the centres
    // of the second. Every 64-bit integer is an `f64` of the same alignment, which is its real type.
    unsafe {
        if const { SKIPS } {
            let average = Checked(CountedAverage::<T::Real>(PhantomData));
            on.fold::<Counted<T>, 2>(Centre::<T, _>(average, PhantomData), plan);
        } else {
            on.fold::<Summed<T>, 1>(Centre::<T, _>(average::<T>(plan), PhantomData), plan);
        }
        if const { T::Wide::IS_FLOAT && size_of::<T::Real>() == size_of::<f32>() }
            && plan.count > EXACT_COUNT
        {
            prefer_first_elements::<T>(plan);
        }
        let spread = Spread::<T, ROOT> { count: plan.count, ddof, element: PhantomData };
        if const { SKIPS } {
            on.fold::<CountedDeviations<T>, 3>(spread, plan);
        } else if const { is_wide_integer::<T>() } {
            const { assert!(!is_wide_integer::<T>() || align_of::<T>() == align_of::<f64>()) };
            on.fold::<Deviations<T, f64>, 2>(spread, plan);
        } else {
            on.fold::<Deviations<T, T>, 2>(spread, plan);
        }
    }
}

/// # Safety
/// As for [`variance`].
#[inline(never)] // Its frame would lie under those that redo an output.
unsafe fn two_passes_skipping<T: Element, const ROOT: bool>(
    ddof: usize,
    plan: &mut Plan<'_>,
    on: Executor,
) {
    // SAFETY: passed on from the caller.
    unsafe { two_passes::<T, true, ROOT>(ddof, plan, on.general()) }
}

/// The sums of the distances of a few floats from the first, and of their marked squares.
struct Offsets<T>(PhantomData<T>);

impl<T: Element> Fold<2> for Offsets<T> {
    type Element = T;
    type Lane = T::Real;
    type Subtotal = T::Real;
    type Join = Plus;
    const ABOUT_FIRST: bool = true;

    #[inline(always)]
    fn lift<A: Arith>(element: A, first: A) -> [A; 2] {
        let offset = first.minus(element);
        [offset, marked_square(offset)]
    }
}

/// Makes a variance of [`Offsets`]. The first element is one of `n`, so their squares are at most `n`
/// times those about the mean, and the result has the error of about `3n²` roundings.
#[derive(Clone, Copy)]
struct Slight<R, const ROOT: bool> {
    count: R,
    divisor: R,
}

impl<R: Ieee, const ROOT: bool> Formula<2> for Slight<R, ROOT> {
    type Real = R;
    const ROOT: bool = ROOT;

    #[inline(always)]
    fn of<A: Real>(self, [sum, squares]: [A; 2]) -> A {
        let spread = squares.times(sum.filled(self.count)).minus(sum.times(sum)).magnitude();
        unless_vanished::<R, A>(squares, const { FEW * FEW }, spread.over(sum.filled(self.divisor)))
    }
}

/// Where an output's first element is its mean but for rounding, it becomes the centre. Equal
/// elements then have no deviations, however many they are.
///
/// # Safety
/// The reduction contract, with a count above 0 and initialised outputs of `T::Real`.
#[inline(never)]
unsafe fn prefer_first_elements<T: Element>(plan: &mut Plan<'_>) {
    let rounding = T::Real::SPACING.times(16u8.cast_to());
    nest::each(plan.kept, plan.first, |[src, dst]| {
        // SAFETY: this is an output, and one of its elements.
        let (mean, first) = unsafe { (&mut *dst.cast::<T::Real>(), src.cast::<T>().read()) };
        let first = first.to_wide().cast_to::<T::Real>();
        if first.minus(*mean).magnitude() < mean.magnitude().times(rounding) {
            *mean = centre::<T>(first);
        }
    });
}

#[inline(always)] // A small stack has no room for another frame.
fn scaled_variance<T: Element>(
    elements: &mut Scaled<'_, '_, T>,
    ddof: usize,
    skips: bool,
) -> T::Real {
    if !elements.peak.is_bounded() {
        return Ieee::NOT_A_NUMBER;
    } else if elements.are_equal && (!skips || ddof == 0) {
        return T::Real::ZERO.per(elements.count.saturating_sub(ddof));
    }
    let rough = elements.mean_from(Ieee::ZERO);
    if skips && elements.count <= ddof {
        return Ieee::NOT_A_NUMBER;
    } else if elements.are_equal {
        return Ieee::ZERO;
    }
    let [_, _, squares] = elements.spread(rough);
    squares.per(elements.count.saturating_sub(ddof))
}

/// The centre for `mean`. For 64-bit integers it is whole, so that their deviations are exact.
///
/// Zero becomes -0. Each deviation of a row of +0 is then -0 too, and so is their sum, which no other
/// row can give: that tells it from a row whose squares vanished.
#[inline(always)]
pub fn centre<T: Element>(mean: T::Real) -> T::Real {
    let mut centre = mean;
    if const { is_wide_integer::<T>() } {
        // Numbers of this size are 1 apart.
        let rounder = (3u64 << 51).cast_to();
        let whole = mean.plus(rounder).minus(rounder);
        centre = mean.magnitude().where_below((1u64 << 51).cast_to(), whole, mean);
    }
    T::Real::ZERO.minus(centre).reversed()
}

/// Makes a mean a [`centre`].
#[derive(Clone, Copy)]
struct Centre<T, Mean>(Mean, PhantomData<T>);

impl<T: Element, Mean: Finish<P, Output = T::Real>, const P: usize> Finish<P> for Centre<T, Mean> {
    type Total = Mean::Total;
    type Output = T::Real;
    type Prior = Mean::Prior;
    const LIGHT: bool = false;

    #[inline(always)]
    fn finish(self, totals: [Mean::Total; P], prior: Mean::Prior) -> T::Real {
        centre::<T>(self.0.finish(totals, prior))
    }
}

/// The second pass: the sums of the deviations of `T`s from the centre, and of their squares. 64-bit
/// integers are `Read` as the bits of `f64`s, to centre them before anything is rounded.
struct Deviations<T, Read>(PhantomData<(T, Read)>);

impl<T: Element, Read: Element> Fold<2> for Deviations<T, Read> {
    type Element = Read;
    type Lane = T::Real;
    type Subtotal = T::Real;
    type Join = Plus;
    const CENTRED: bool = true;

    #[inline(always)]
    fn lift<A: Arith>(element: A, centre: A) -> [A; 2] {
        let deviation = deviation::<T, A>(element, centre);
        [deviation, deviation.times(deviation)]
    }
}

/// How far `element`, which for a 64-bit integer is its bits, lies below `centre`.
#[inline(always)]
pub fn deviation<T: Element, A: Arith>(element: A, centre: A) -> A {
    if const { is_wide_integer::<T>() } {
        let [high, low] = integer_parts::<T, A>(element);
        centre.minus(high).minus(low)
    } else {
        centre.minus(element)
    }
}

/// [`Deviations`] of the elements that are not NaN, and their count.
struct CountedDeviations<T>(PhantomData<T>);

impl<T: Element> Fold<3> for CountedDeviations<T> {
    type Element = T;
    type Lane = T::Real;
    type Subtotal = T::Real;
    type Join = Plus;
    const CENTRED: bool = true;

    #[inline(always)]
    fn lift<A: Arith>(element: A, centre: A) -> [A; 3] {
        let deviation = element.where_nan(element.filled(-0.0), centre.minus(element));
        [deviation, deviation.times(deviation), counted(element)]
    }
}

/// Makes a variance of the deviations, or its `ROOT`.
#[derive(Clone, Copy)]
struct Spread<T, const ROOT: bool> {
    count: usize,
    ddof: usize,
    element: PhantomData<T>,
}

impl<T: Element, const ROOT: bool> Spread<T, ROOT> {
    /// The sum of the squares about the true mean, from `count` deviations about `centre`. It is NaN
    /// where it cannot be trusted.
    #[inline(always)]
    fn squares(self, [sum, squares]: [T::Real; 2], count: T::Real, centre: T::Real) -> T::Real {
        let (zero, excess) = (T::Real::ZERO, sum.times(sum.over(count)));
        let spread = squares.minus(excess);
        // Above this the subtraction at most triples the sums' errors, and underflow adds one rounding.
        let least = excess.times(0.5.cast_to()).plus(count.times(Ieee::LEAST_NORMAL));

        // Deviations this small are whole multiples of half the centre's last place, and so few of
        // them that both sums are exact. A spread of 0 is then true.
        let equal = if const { is_wide_integer::<T>() } {
            (spread == zero) & (squares < (1u64 << 49).cast_to())
        } else {
            let exact = centre.times(T::Real::SPACING.per(32)).times(centre);
            // This keeps out a centre whose last place is subnormal when squared.
            let floor = T::Real::LEAST_NORMAL.over(Ieee::SPACING);
            // Squares that all vanish make a variance of under one subnormal step, though not such a
            // root. And beside a centre this large, only the square of 0 vanishes.
            let large = centre.magnitude() > T::Real::two_to(const { -T::Real::REACH * 3 / 8 });
            let vanishing_is_harmless = (!ROOT & (self.ddof <= 1)) | large | sum.is_minus_zero();
            (spread == zero)
                & ((squares.plus(floor) < exact) | (squares == zero) & vanishing_is_harmless)
        };
        if (spread >= least) | equal { spread } else { Ieee::NOT_A_NUMBER }
    }
}

impl<T: Element, const ROOT: bool, const P: usize> Finish<P> for Spread<T, ROOT> {
    type Total = T::Real;
    type Output = T::Real;
    type Prior = T::Real;
    const CHECKED: bool = true;

    /// A third total is the count.
    #[inline(always)]
    fn finish(self, totals: [T::Real; P], centre: T::Real) -> T::Real {
        let sums = [totals[0], totals[1 % P]];
        rooted::<_, ROOT>(if let Some(&count) = totals.get(2) {
            let freedom = count.minus(T::Real::of_count(self.ddof));
            let variance = self.squares(sums, count, centre).over(freedom);
            T::Real::ZERO.where_below(freedom, variance, Ieee::NOT_A_NUMBER)
        } else {
            let squares = self.squares(sums, T::Real::of_count(self.count), centre);
            squares.per(self.count.saturating_sub(self.ddof))
        })
    }
}
