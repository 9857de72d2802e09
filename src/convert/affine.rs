//! The arithmetic of quantisation, and the loops that bring each element its parameters.

use super::simple;
use crate::element::{Arith, Number};
use crate::error::{Error, ParameterList};
use crate::layout::{Dims, Rank};
use crate::map::{self, In, Out};
use crate::nest::{Loop, Pointers, bind};
use crate::simd::ARM_FPU;
use crate::view::{Destination, ViewOf};

/// Floats near this count in ones, so adding it rounds to even and leaves an integer in the bits.
const ROUNDER: f32 = (3 << 22) as f32;

#[inline(always)]
pub fn quantize<Q: Number>(x: f32, scale: f32, zero_point: Q) -> Q {
    let code = if const { ARM_FPU } {
        // There `as` is one instruction, which saturates and gives 0 for NaN. Steps too many to round stay too many.
        ((x / scale).plus(ROUNDER).minus(ROUNDER) as i32).saturating_add(zero_point.cast_to())
    } else {
        whole_steps(x, scale).wrapping_add(zero_point.cast_to())
    };
    code.max(Q::LEAST.cast_to()).min(Q::GREATEST.cast_to()).cast_to()
}

/// The division is a real one: multiplying by the reciprocal would round some ties the other way.
#[inline(always)]
pub const fn whole_steps(x: f32, scale: f32) -> i32 {
    /// This many steps saturate from any zero point.
    const FAR: f32 = 65536.0;

    let steps = x / scale;
    let steps = if steps.is_nan() { 0.0 } else { steps };
    let steps = if steps > -FAR { steps } else { -FAR };
    let steps = if steps < FAR { steps } else { FAR };
    (steps + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits()).cast_signed()
}

#[inline(always)]
pub fn dequantize<Q: Number>(code: Q, scale: f32, zero_point: Q) -> f32 {
    (code.cast_to::<i32>().wrapping_sub(zero_point.cast_to()) as f32).times(scale)
}

/// Writes `f` of each element and the two parameters.
#[inline(always)]
pub fn whole<T: Copy, U: Number, Q: Copy, R: Rank>(
    view: &ViewOf<'_, T, R>,
    dst: &mut (impl Destination<U> + ?Sized),
    scale: f32,
    zero_point: Q,
    f: impl Fn(T, f32, Q) -> U + Copy,
) -> Result<(), Error> {
    check_scales::<U>(&[scale])?;
    // SAFETY: the view's elements are `T`s, and a destination's `U`s.
    unsafe {
        simple::map(
            view,
            dst.target(),
            #[inline(always)]
            move |x| f(x, scale, zero_point),
        )
    }
}

/// Writes `f` of each element and the parameters at its position on `axis`.
#[inline]
pub fn along<T: Copy, U: Number, Q: Copy, R: Rank>(
    view: &ViewOf<'_, T, R>,
    dst: &mut (impl Destination<U> + ?Sized),
    axis: usize,
    scales: &[f32],
    zero_points: &[Q],
    f: impl Fn(T, f32, Q) -> U,
) -> Result<(), Error> {
    require_lengths(view.dims(), axis, [scales.len(), zero_points.len()])?;
    check_scales::<U>(scales)?;
    along_axis(view, dst, axis, scales, zero_points, f)
}

/// The same for any kind of scale, which is not checked.
#[inline]
pub fn along_axis<T: Copy, U: Copy, S: Copy, Z: Copy, R: Rank>(
    view: &ViewOf<'_, T, R>,
    dst: &mut (impl Destination<U> + ?Sized),
    axis: usize,
    scales: &[S],
    zero_points: &[Z],
    f: impl Fn(T, S, Z) -> U,
) -> Result<(), Error> {
    let (dst, dims) = (dst.target(), view.dims());
    require_lengths(dims, axis, [scales.len(), zero_points.len()])?;
    let mut strides = R::store(dims.rank(), 0);
    if bind::strides(strides.as_mut(), dst.layout, dims.shape)? == 0 {
        return Ok(());
    }

    let mut nest = R::store(dims.rank(), Loop::ONCE);
    let axes = dims.axes().rev().zip(strides.as_ref().iter().rev());
    for (level, ((other, len, from), &to)) in nest.as_mut().iter_mut().zip(axes) {
        let step = |size: usize| if other == axis { size.cast_signed() } else { 0 };
        *level = Loop::new(len, [to, from, step(size_of::<S>()), step(size_of::<Z>())]);
    }
    let first = [
        dst.first,
        view.address(),
        scales.as_ptr().cast_mut().cast(),
        zero_points.as_ptr().cast_mut().cast(),
    ];
    // SAFETY: `bind` has checked that `dst` has the view's shape, so the nest reaches the elements of
    // both. It moves through the two lists only along `axis`, whose length they have.
    unsafe {
        let make = move |[_, x, s, z]: Pointers<4>| f(*x.cast(), *s.cast(), *z.cast());
        let put = |place: *mut U, value| place.write(value);
        map::run::<4, (Out<U>, In<T>, In<S>, In<Z>), U>(nest.as_mut(), first, make, put);
    }
    Ok(())
}

/// Requires as many scales, and as many zero points, as `axis` has positions.
#[inline]
fn require_lengths(
    dims: Dims<'_>,
    axis: usize,
    [scales, zero_points]: [usize; 2],
) -> Result<(), Error> {
    let (expected, _) = dims.axis(axis)?;
    let require = |list, actual| {
        if actual == expected {
            Ok(())
        } else {
            Err(Error::ParameterCount { list, axis, expected, actual })
        }
    };
    require(ParameterList::Scales, scales)?;
    require(ParameterList::ZeroPoints, zero_points)
}

/// Requires scales that give results of `U`: positive ones for codes, and for floats any that are
/// finite. It compares bits, which needs no library call where floats are soft.
#[inline]
pub fn check_scales<U: Number>(scales: &[f32]) -> Result<(), Error> {
    let (mask, least) = if U::IS_FLOAT { (u32::MAX >> 1, 0) } else { (u32::MAX, 1) };
    let valid = |scale: &f32| (least..f32::INFINITY.to_bits()).contains(&(scale.to_bits() & mask));
    match (0..scales.len()).zip(scales).find(|(_, scale)| !valid(scale)) {
        Some((index, scale)) => Err(Error::InvalidScale { index, bits: scale.to_bits() }),
        None => Ok(()),
    }
}
