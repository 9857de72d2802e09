//! One elementwise operation: on a block of scalars, or as a function of the [machine](super::machine).

use core::marker::PhantomData;

use super::job::{
    Code, Cover, Function, Job, NARROW, OPERANDS, Place, Read, Run, SLOT_BYTES, Shape,
};
use super::select::{self, Family};
use crate::element::{Arith, Floats, Four, Ieee, Real, Registers, Token};
use crate::nest::{Block, Loop};
use crate::program::float::Float;
use crate::simd::{HAS_VECTORS, WidestFloats};

/// How the machine does an operation.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// With this instruction, or for a second operand that is fixed with its twin.
    Own(Code),
    /// With a call that costs about as much as reading the result would.
    Light,
    Heavy,
}

/// An operation that means the same on a scalar and in each lane of a vector.
pub(crate) trait Lanewise {
    const NAME: &str;
    /// The operands that matter.
    const ARITY: usize;
    const ROLE: Role;
    /// [`widest`] and [`widest_alone`], as functions that are not generic.
    const WIDEST: Kernels;

    fn apply<V: Real>(operands: [V; OPERANDS]) -> V;
}

/// Applies `F` at each iteration of a block that steps the result and then the operands.
///
/// # Safety
/// At each iteration, the operands that `F` has are readable `T`s and the result is a place for one.
/// A result is no other iteration's result or operand.
#[inline(never)] // One copy serves every instruction set.
pub unsafe fn scalars<T: Float, F: Lanewise>(block: &Block<4>) {
    let Block { first, inner, cross } = block;
    debug_assert!(first.iter().all(|&first| !first.is_null() && first.cast::<T>().is_aligned()));
    for row in 0..cross.len {
        let mut at = cross.moved(*first, row);
        for _ in 0..inner.len {
            // SAFETY: these are the addresses of one iteration.
            unsafe {
                let read = |operand: usize| at[operand.min(F::ARITY)].cast::<T>().read();
                at[0].cast::<T>().write(F::apply([read(1), read(2), read(3)]));
            }
            // The compiler would add vector loops of its own, which only short rows would reach.
            at = inner.moved(at, if HAS_VECTORS { core::hint::black_box(1) } else { 1 });
        }
    }
}

/// An operation on vectors of one width.
#[derive(Clone, Copy)]
pub struct Kernels {
    pub function: Function,
    /// A quicker way to run code that only loads, perhaps subtracts something fixed, and calls this.
    pub alone: Option<Run>,
}

/// Those of `F` for vectors of `width` floats.
///
/// # Safety
/// The CPU has such vectors.
pub unsafe fn kernels<T: Float, F: Lanewise>(width: usize) -> Kernels {
    if const { matches!(F::ROLE, Role::Own(_)) || !crate::stage::ENABLED } {
        return Kernels { function: one_by_one::<T, F>, alone: None };
    } else if const { select::has_widest::<T>() } && width == WidestFloats::WIDTH {
        return F::WIDEST;
    }
    // Another thread may have forced another instruction set since.
    let found = select::active::<T, Functions<F>>().filter(|found| found.1 == width);
    found.map_or(Kernels { function: one_by_one::<T, F>, alone: None }, |found| found.0)
}

pub const fn runs_alone<F: Lanewise>() -> bool {
    matches!(F::ROLE, Role::Heavy) && F::ARITY == 1
}

struct Functions<F>(PhantomData<F>);

impl<T: Float, F: Lanewise> Family<T> for Functions<F> {
    type Member = Option<(Kernels, usize)>;

    #[inline(always)]
    fn member<S: Registers>() -> Self::Member {
        if const { T::Reals::<S>::WIDTH == 1 } {
            return None;
        }
        let alone: Option<Run> = if const { runs_alone::<F>() && S::FAVOURED } {
            Some(alone::<T::Reals<S>, F>)
        } else {
            None
        };
        Some((Kernels { function: vectors::<T::Reals<S>, F>, alone }, T::Reals::<S>::WIDTH))
    }
}

/// # Safety
/// As a [`Function`] needs.
unsafe fn one_by_one<T: Float, F: Lanewise>(slot: *mut u8, len: usize) {
    let first =
        [0, 0, SLOT_BYTES, const { 2 * SLOT_BYTES }].map(|offset| slot.wrapping_add(offset));
    let inner = Loop::new(len, [size_of::<T>().cast_signed(); 4]);
    // SAFETY: passed on from the caller.
    unsafe { scalars::<T, F>(&Block { first, inner, cross: Loop::ONCE }) }
}

/// # Safety
/// As a [`Function`] needs, on a CPU with the widest vectors.
#[inline(always)]
pub unsafe fn widest<F: Lanewise>(slot: *mut u8, len: usize) {
    if const { select::has_widest::<f32>() && !matches!(F::ROLE, Role::Own(_)) } {
        // SAFETY: passed on from the caller.
        unsafe { vectors::<WidestFloats, F>(slot, len) }
    }
}

/// # Safety
/// As a [`Function`] needs, on a CPU that has `V`.
#[inline]
unsafe fn vectors<V: Floats, F: Lanewise>(slot: *mut u8, len: usize) {
    // SAFETY: the caller vouches for the CPU.
    let set = unsafe { V::Set::assume_available() };
    set.enter(
        #[inline(always)]
        // SAFETY: a group is a multiple of four vectors, in each slot that `F` reads.
        move || unsafe {
            let (mut at, end) = (slot.cast::<V::Float>(), slot.cast::<V::Float>().add(len));
            while at != end {
                macro_rules! read {
                    ($operand:literal: $($vector:literal)+) => {{
                        let from = at.byte_add(usize::min($operand, F::ARITY - 1) * SLOT_BYTES);
                        Four([$(V::read(set, from.add($vector * V::WIDTH))),+])
                    }};
                }
                let Four(results): Four<V> =
                    F::apply([read!(0: 0 1 2 3), read!(1: 0 1 2 3), read!(2: 0 1 2 3)]);
                for vector in &results {
                    vector.write(at);
                    at = at.add(V::WIDTH);
                }
            }
        },
    );
}

/// # Safety
/// As [`alone`] needs, with the widest vectors.
#[inline(always)]
pub unsafe fn widest_alone<F: Lanewise>(job: &Job<'_>) {
    if const { select::has_widest::<f32>() && runs_alone::<F>() } {
        // SAFETY: passed on from the caller.
        unsafe { alone::<WidestFloats, F>(job) }
    }
}

/// # Safety
/// As the job states, on a CPU that has `V`. Its code loads vectors, perhaps subtracts something fixed, and calls `F`.
#[inline]
unsafe fn alone<V: Floats, F: Lanewise>(job: &Job<'_>) {
    // SAFETY: the caller vouches for the CPU.
    let set = unsafe { V::Set::assume_available() };
    set.enter(
        #[inline(always)]
        // SAFETY: the groups are those of the cover, which lie within the block. Each is read before it is written.
        move || unsafe {
            let (&Job { len, rows, result, .. }, mut zero) = (job, <V::Float as Ieee>::ZERO);
            let place = |at: usize| job.places.add(job.code[at].place.into()).read();
            let (source, subtracts) = (place(0), job.code[1].code == Code::SubtractFixed);
            let fixed = if subtracts { place(1) } else { Place::new((&raw mut zero).cast(), 0, 0, 0) };
            macro_rules! read {
                ($read:ident, $place:ident, $corner:expr, $shape:ident) => {
                    read!($read, $place.at($corner), $place.spacing($shape); 0 1 2 3)
                };
                ($read:ident, $first:expr, $spacing:expr; $($vector:literal)+) => {
                    Four([$(Read::$read.vector(set, $first.offset($spacing * $vector), V::repeat(set, Ieee::ZERO))),+])
                };
            }
            let cover = Cover::of(len, rows, V::WIDTH);
            let mut top = 0;
            while top < rows {
                let bottom = rows.min(top + cover.height);
                // One loop takes the start of each row and then the rest of all, so that `F` is compiled once.
                for row in if cover.wide == 0 { bottom } else { top }..=bottom {
                    let (row, columns, breadth, shape) = match row < bottom {
                        true => (row, 0..cover.wide, NARROW * V::WIDTH, Shape::Along),
                        false => (bottom - cover.height, cover.wide..len, cover.breadth, cover.shape),
                    };
                    let (less, mut next) = (read!(Fixed, fixed, [row, 0], shape), columns.start);
                    while next < columns.end {
                        let corner = [row, next.min(len - breadth)];
                        let Four(results) = F::apply([read!(Vectors, source, corner, shape).minus(less); OPERANDS]);
                        for (vector, made) in (0..).zip(results) {
                            made.write(result.at(corner).offset(result.spacing(shape) * vector).cast());
                        }
                        next += breadth;
                    }
                }
                top = bottom;
            }
        },
    );
}
