//! The mean of integers in their own type, with no float.

use core::marker::PhantomData;

use super::executor::Executor;
use super::means::Summed;
use super::names::RoundedMean;
use super::reduction::{Passes, Reduction};
use crate::element::{Arith, Element, Exact, Number, Plus, Registers, Vector, is_narrow_integer};
use crate::reduce::drive::plan::{Kind, Plan};
use crate::reduce::kernel::fold::{Finish, Fold, LARGEST_WINDOW, put_by_lanes};
use crate::reduce::kernel::outputs::store_cast;
use crate::reduce::order::LEAF_STEPS;
use crate::reduce::ratio;
use crate::simd::{HOSTED, barrier, hidden};

macro_rules! integers {
    ($($element:ty)*) => {$(
        impl Reduction<$element> for RoundedMean {
            type Output = $element;
        }

        impl Passes<$element> for RoundedMean {
            const KIND: Kind = Kind::Element;

            #[inline(always)]
            unsafe fn passes(self, plan: &mut Plan<'_>, on: Executor) {
                // SAFETY: passed on from the caller.
                unsafe { rounded_mean::<$element>(plan, on) }
            }
        }
    )*};
}

integers!(i8 u8 i16 u16 i32 u32 i64 u64);

/// # Safety
/// As for [`Passes::make_passes`], with outputs of `T`.
#[inline(always)]
unsafe fn rounded_mean<T: Element>(plan: &mut Plan<'_>, on: Executor) {
    let divide = Divide::<T>::by(plan.count);
    // SAFETY: passed on from the caller.
    unsafe {
        if const { is_narrow_integer::<T>() } {
            on.fold::<Summed<T>, 1>(divide, plan);
        } else {
            on.fold::<Halves<T>, 2>(divide, plan);
        }
    }
}

/// The sums of the low and of the high halves of 64-bit integers.
struct Halves<T>(PhantomData<T>);

impl<T: Element> Fold<2> for Halves<T> {
    type Element = T;
    type Lane = i64;
    type Subtotal = i64;
    type Join = Plus;

    #[inline(always)]
    fn lift<A: Arith>(x: A, _: A) -> [A; 2] {
        let high = |bits: u64| match T::Wide::IS_SIGNED {
            true => (bits.cast_signed() >> 32).cast_unsigned(),
            false => bits >> 32,
        };
        [x.map_bits(|bits| bits & u64::from(u32::MAX)), x.map_bits(high)]
    }
}

/// Divides a sum, which may be in two halves, by its count.
///
/// A lane's is instead multiplied by the count's reciprocal, to as many bits as the lane has. Rounded to
/// the nearer side, that is exact for every sum, if one rounded down gets a sum larger by one (Robison,
/// "N-bit unsigned division via N-bit multiply-add", 2005).
#[derive(Clone, Copy)]
struct Divide<T> {
    count: usize,
    /// Under an operating system, 0 for a power of two, which needs only the shift.
    reciprocal: u32,
    shift: u32,
    /// Half the count, and that one.
    bias: u32,
    element: PhantomData<T>,
}

impl<T: Element> Divide<T> {
    #[inline(always)]
    fn by(count: usize) -> Self {
        let mut divide = Self { count, reciprocal: 0, shift: 0, bias: 0, element: PhantomData };
        if const { HOSTED && size_of::<T>() <= 2 } && (1..=LEAF_STEPS).contains(&count) {
            let (count, shift) = (count as u64, count.ilog2());
            let one = 1u64 << (16 * size_of::<T>() as u32 + shift);
            (divide.shift, divide.bias) = (shift, count as u32 / 2);
            if !count.is_power_of_two() {
                let down = one % count <= count / 2;
                divide.reciprocal = (one / count + u64::from(!down)) as u32;
                divide.bias += u32::from(down);
            }
        } else if const { !HOSTED && size_of::<T>() <= 2 } {
            // That of 2 would not fit `i32`, so such a sum is doubled and divided by 4.
            divide.shift = u32::from(count == 2);
            let count = (count as u32).wrapping_shl(divide.shift);
            divide.reciprocal = u32::MAX.checked_div(count).unwrap_or(0).wrapping_add(2);
        }
        divide
    }

    /// For the sum of a window on bare metal, where this is a shift and one instruction.
    ///
    /// The reciprocal is just above `2³² / count`, so a half is pushed away from zero. The push is under
    /// `2¹⁶ count · 2 / 2³²`, and any other quotient lies `1 / (2 count)` or more from a half.
    #[inline(always)]
    fn of_window(self, sum: i32) -> i32 {
        const { assert!(LARGEST_WINDOW * LARGEST_WINDOW < 1 << 14) };
        let product = i64::from(hidden(sum.wrapping_shl(self.shift)))
            .wrapping_mul(hidden(self.reciprocal.cast_signed()).into());
        (product.wrapping_add(1 << 31) >> 32) as i32
    }

    /// For lanes of twice the bits of a `T`, which has at most 16.
    #[inline(always)]
    fn few<A: Arith>(self, sum: A) -> A {
        let (zero, bits) = (sum.filled(0u8), const { 16 * size_of::<T>() as u32 });
        let mask = 1u64.wrapping_shl(bits).wrapping_sub(1);
        let mut size = sum.magnitude().plus(sum.filled(self.bias));
        if self.reciprocal != 0 {
            barrier();
            size = size.zip_bits(sum.filled(self.reciprocal), |a, b| {
                ((a & mask) * (b & mask)).wrapping_shr(bits)
            });
        }
        // A signed size may have reached the sign bit. That changes only bits that a `T` does not have.
        let size = size.shifted_down(self.shift);
        if T::Wide::IS_SIGNED { sum.where_below(zero, zero.minus(size), size) } else { size }
    }
}

impl<T: Element, const P: usize> Finish<P> for Divide<T> {
    type Total = Exact;
    type Output = T;
    type Prior = ();
    const LIGHT: bool = size_of::<T>() <= 2;

    #[inline(always)]
    fn finish(self, totals: [Exact; P], (): ()) -> T {
        let high = totals.get(1).map_or(0, |high| high.cast_to::<i128>() << 32);
        let sum = high.wrapping_add(totals[0].cast_to());
        T::from_wide(ratio::rounded(sum, self.count, const { 8 * size_of::<T>() as u32 }).cast_to())
    }

    #[inline(always)]
    fn knowing(self, count: usize) -> Self {
        Self::by(count)
    }

    #[inline(always)]
    fn finish_few<Lane: Number>(self, lanes: [Lane; P], (): ()) -> T {
        match size_of::<T>() {
            ..=2 if const { !HOSTED } => T::from_wide(self.of_window(lanes[0].cast_to()).cast_to()),
            ..=2 => T::from_wide(self.few(lanes[0]).cast_to()),
            _ => self.finish(lanes.map(Number::cast_to), ()),
        }
    }

    #[inline(always)]
    unsafe fn put<V: Vector<Token: Registers>>(
        self,
        token: V::Token,
        lanes: [V; P],
        to: *mut T,
    ) -> V {
        // SAFETY: passed on from the caller.
        unsafe {
            if const { size_of::<T>() > 2 } {
                return put_by_lanes(self, token, lanes, to);
            }
            store_cast(self.few(lanes[0]), to);
        }
        lanes[0]
    }
}
