//! The interpreter, which can run any [job](super::job). One dispatch serves a whole group of vectors.

use super::job::{
    Code, Cover, Instruction, Job, MOST_WIDTH, NARROW, Read, Run, SLOT_BYTES, Shape, WIDE,
};
use super::select::{self, Family};
use crate::element::{Floats, Ieee, Registers, Scalar, Token};
use crate::program::float::Float;
use crate::simd::WidestFloats;

/// The interpreter for one type and instruction set.
#[derive(Clone, Copy)]
pub struct Machine {
    pub run: Run,
    /// The floats in a vector.
    pub width: usize,
}

impl<T: Float> Family<T> for Machine {
    type Member = Self;

    #[inline(always)]
    fn member<S: Registers>() -> Self {
        Self { run: run::<T::Reals<S>>, width: T::Reals::<S>::WIDTH }
    }
}

impl Machine {
    /// The one for the instruction set in use, unless so many floats may fill none of its vectors.
    #[inline(always)]
    pub fn for_count<T: Float>(count: usize) -> Self {
        if count < MOST_WIDTH {
            return <Self as Family<T>>::member::<Scalar>();
        } else if select::uses_widest::<T>() {
            return Self { run: run_widest, width: WidestFloats::WIDTH };
        }
        select::active::<T, Self>()
    }
}

/// # Safety
/// As for [`run`].
#[inline(never)]
unsafe fn run_widest(job: &Job<'_>) {
    if const { select::has_widest::<f32>() } {
        // SAFETY: passed on from the caller.
        unsafe { run::<WidestFloats>(job) }
    }
}

/// # Safety
/// As the job states, on a CPU that has `V`.
#[inline]
unsafe fn run<V: Floats>(job: &Job<'_>) {
    const { assert!(V::WIDTH <= MOST_WIDTH && WIDE * size_of::<V>() <= SLOT_BYTES) };
    debug_assert!(job.len >= V::WIDTH && job.rows != 0);
    // SAFETY: the caller vouches for the CPU.
    let set = unsafe { V::Set::assume_available() };
    set.enter(
        #[inline(always)]
        move || {
            let Job { len, rows, .. } = *job;
            let Cover { wide, shape, height, breadth } = Cover::of(len, rows, V::WIDTH);
            let mut top = 0;
            while top < rows {
                let bottom = rows.min(top + height);
                for row in top..if wide == 0 { top } else { bottom } {
                    for group in 0..wide / (WIDE * V::WIDTH) {
                        // SAFETY: the group ends by `wide`, within a row of the block.
                        unsafe {
                            make::<V, WIDE>(set, job, [row, group * WIDE * V::WIDTH], Shape::Along)
                        };
                    }
                }
                let mut column = wide;
                while column < len {
                    let corner = [bottom - height, column.min(len - breadth)];
                    // SAFETY: the block is at least as high and as broad as this group, which ends within it.
                    unsafe { make::<V, NARROW>(set, job, corner, shape) };
                    column += breadth;
                }
                top = bottom;
            }
        },
    );
}

/// Takes the group of `N` vectors from a row and a column through the code.
///
/// # Safety
/// As the job states, and the group lies within the block.
#[inline(always)]
unsafe fn make<V: Floats, const N: usize>(
    set: V::Set,
    job: &Job<'_>,
    corner: [usize; 2],
    shape: Shape,
) {
    let mut x = [V::repeat(set, Ieee::ZERO); N];
    // The first vector of a place, and the bytes to each next one. In a wide group those are known.
    macro_rules! locate {
        ($place:expr, $read:expr) => {
            match $read {
                Read::Not => (job.arguments, 0),
                read => (
                    $place.at(corner),
                    if N == WIDE { read.spacing::<V>() } else { $place.spacing(shape) },
                ),
            }
        };
    }
    macro_rules! store {
        ($place:expr) => {{
            let (first, spacing) = locate!($place, Read::Vectors);
            for k in 0..N {
                x[k].write(first.offset(spacing * k.cast_signed()).cast());
            }
        }};
    }
    // SAFETY: each access is to a vector or a float of this group, in a place that the job vouches for,
    // or in a slot, which holds a group. Nothing is written to the result until all has been read.
    unsafe {
        for &Instruction { code, place, other } in job.code {
            macro_rules! dispatch {
                ($($code:ident)*) => {
                    match code {
                        $(Code::$code => {
                            let [first, second] = const { Code::$code.reads() };
                            let p = locate!((*job.places.add(place.into())), first);
                            let q = locate!((*job.places.add(other.into())), second);
                            for k in 0..N {
                                let p = first.vector(set, p.0.offset(p.1 * k.cast_signed()), x[k]);
                                let q = second.vector(set, q.0.offset(q.1 * k.cast_signed()), x[k]);
                                x[k] = Code::$code.apply(x[k], p, q);
                            }
                        })*
                        Code::Store => store!((*job.places.add(place.into()))),
                        Code::Call => {
                            let slot = job.arguments.cast::<V::Float>();
                            for k in 0..N {
                                x[k].write(slot.add(k * V::WIDTH));
                            }
                            job.functions.add(place.into()).read()(job.arguments, N * V::WIDTH);
                            for k in 0..N {
                                x[k] = V::read(set, slot.add(k * V::WIDTH));
                            }
                        }
                    }
                };
            }
            dispatch!(
                Load LoadFixed LoadSwapped LoadDoubled Add AddFixed Subtract SubtractFixed SubtractFrom
                Multiply MultiplyFixed Divide DivideFixed Replace ReplaceFixed Relu
            );
        }
        store!(job.result);
    }
}
