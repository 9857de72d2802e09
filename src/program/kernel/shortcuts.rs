//! The commonest code, compiled ahead. On short rows, dispatching it takes twice as long as its arithmetic.
//!
//! A shortcut runs the same [job](super::job) as the machine, with the same bits.

use core::marker::PhantomData;

use super::job::Code::{self, *};
use super::job::{Instruction, Job, NARROW, Read, Run};
use super::select::{self, Family};
use crate::element::{Floats, Ieee, Registers, Token};
use crate::simd::{LINE, WidestFloats, barrier, prefetch};

/// The most instructions in a shortcut.
const LONGEST: usize = 6;
/// In a row of so many vectors, it pays to make one more so that no store straddles two cache lines.
const ALIGNED_FROM: usize = 12;
/// How far ahead the results of such a row are prefetched.
const WRITE_AHEAD: usize = 2048;

trait Shortcut {
    /// After a `Store`, the last instruction reads what that has stored.
    const CODE: &[Code];
}

/// Unrolls `body` over the numbers and the codes of a shortcut's instructions.
macro_rules! each_instruction {
    ($shortcut:ident, |$k:ident, $code:ident| $body:expr) => {
        each_instruction!(@ $shortcut, $k, $code, $body, 0 1 2 3 4 5)
    };
    (@ $shortcut:ident, $k:ident, $code:ident, $body:expr, $($number:literal)*) => {$(
        if const { $number < $shortcut::CODE.len() } {
            let ($k, $code): (usize, _) = ($number, const { $shortcut::CODE[$number % $shortcut::CODE.len()] });
            $body
        }
    )*};
}

/// The shortcut for `code` on `f32`s in vectors of `width`, if there is one.
///
/// # Safety
/// The CPU has such vectors.
#[inline(never)] // So that they are compiled once, with the crate.
pub unsafe fn find(code: &[Instruction], width: usize) -> Option<Run> {
    if code.len() > LONGEST {
        return None;
    }
    let key = code.iter().fold(1, |key, instruction| extend(key, instruction.code));
    if let [_, _, Instruction { code: Store, place, .. }, load, second, last] = code
        && (last.place != *place || load.place == *place || second.place == *place)
    {
        return None;
    }
    macro_rules! shortcuts {
        ($([$($code:ident)+])*) => {$({
            enum This {}

            impl Shortcut for This {
                const CODE: &[Code] = &[$($code),+];
            }

            if key == const { key_of(This::CODE) } {
                return select::<This>(width);
            }
        })*};
    }
    shortcuts! {
        [Load Add] [Load Subtract] [Load Multiply]
        [Load SubtractFixed] [Load MultiplyFixed] [Load DivideFixed]
        // Biases, scales and masks.
        [Load Add Relu] [Load AddFixed Relu] [Load Multiply Add] [Load MultiplyFixed AddFixed]
        [Load MultiplyFixed Add] [Load ReplaceFixed] [Load MultiplyFixed ReplaceFixed]
        // Normalisations.
        [Load MultiplyFixed Multiply] [Load DivideFixed Multiply]
        [Load MultiplyFixed Multiply Add] [Load DivideFixed Multiply Add]
        [Load SubtractFixed MultiplyFixed Multiply Add] [Load SubtractFixed DivideFixed Multiply Add]
        [Load SubtractFixed SubtractFixed MultiplyFixed]
        [Load SubtractFixed SubtractFixed MultiplyFixed Multiply Add]
        // Sums of two products: interpolations and rotations.
        [Load Multiply Store Load Multiply Add] [Load Multiply Store Load Multiply SubtractFrom]
        [Load Multiply Store Load MultiplyFixed Add] [Load MultiplyFixed Store Load MultiplyFixed Add]
        [Load Multiply Store LoadSwapped Multiply Add] [LoadDoubled Multiply Store LoadSwapped Multiply Add]
    }
    None
}

const fn extend(key: u32, code: Code) -> u32 {
    key << 5 | code as u32
}

const fn key_of(code: &[Code]) -> u32 {
    match code {
        [] => 1,
        [before @ .., last] => extend(key_of(before), *last),
    }
}

#[inline(always)]
fn select<K: Shortcut>(width: usize) -> Option<Run> {
    struct Runs<K>(PhantomData<K>);

    impl<K: Shortcut> Family<f32> for Runs<K> {
        type Member = Option<(Run, usize)>;

        #[inline(always)]
        fn member<S: Registers>() -> Self::Member {
            if const { S::FAVOURED } { Some((run::<S::F32, K>, S::F32::WIDTH)) } else { None }
        }
    }
    if const { select::has_widest::<f32>() } && width == WidestFloats::WIDTH {
        return Some(run::<WidestFloats, K>);
    }
    select::active::<f32, Runs<K>>().filter(|found| found.1 == width).map(|found| found.0)
}

/// # Safety
/// As the job states, on a CPU that has `V`. Its code is `K`'s.
unsafe fn run<V: Floats, K: Shortcut>(job: &Job<'_>) {
    // SAFETY: the caller vouches for the CPU.
    let set = unsafe { V::Set::assume_available() };
    set.enter(
        #[inline(always)]
        // SAFETY: the code names places that exist, and these are the job's rows.
        move || unsafe {
            let Job { len, rows, planes, ahead, .. } = *job;
            for plane in
                (0..planes[1]).flat_map(|outer| (0..planes[0]).map(move |inner| [inner, outer]))
            {
                // Copies, which the compiler knows that no store changes.
                let result = (job.result.plane(plane), job.result.pitch);
                let mut row = Row::<V, K> {
                    set,
                    places: [[result; 2]; LONGEST],
                    result,
                    shortcut: PhantomData,
                };
                each_instruction!(K, |k, code| {
                    let Instruction { place, other, .. } = *job.code.get_unchecked(k);
                    for (which, number) in [(0, place), (1, other)] {
                        if code.reads()[which] != Read::Not {
                            let place = &*job.places.add(number.into());
                            row.places[k][which] = (place.plane(plane), place.pitch);
                        }
                    }
                });
                for _ in 0..rows {
                    row.make(len, ahead);
                    let next =
                        |(first, pitch): (*mut u8, isize)| (first.wrapping_offset(pitch), pitch);
                    each_instruction!(K, |k, _code| row.places[k] =
                        [next(row.places[k][0]), next(row.places[k][1])]);
                    row.result = next(row.result);
                }
            }
        },
    );
}

/// Where each instruction's operands and the result start, and their pitches.
struct Row<V: Floats, K> {
    set: V::Set,
    places: [[(*mut u8, isize); 2]; LONGEST],
    result: (*mut u8, isize),
    shortcut: PhantomData<K>,
}

impl<V: Floats, K: Shortcut> Row<V, K> {
    /// # Safety
    /// As for [`run`], and this is a row of `len` floats.
    #[inline(always)]
    unsafe fn make(&self, len: usize, ahead: usize) {
        let (result, last) = (self.result.0.cast::<V::Float>(), len - V::WIDTH);
        // SAFETY: each vector starts by `last`. The two that overlap others are made before any is written.
        unsafe {
            let mut fixed = [V::repeat(self.set, Ieee::ZERO); LONGEST];
            each_instruction!(K, |k, code| for which in 0..2 {
                if code.reads()[which] == Read::Fixed {
                    fixed[k] = Read::Fixed.vector(self.set, self.places[k][which].0, fixed[k]);
                }
            });
            let (tail, mut column) = (self.vector(&fixed, last), 0);
            if len >= ALIGNED_FROM * V::WIDTH {
                // A pair must not be split.
                let pairs = const { matches!(K::CODE, [.., LoadSwapped, _, _]) };
                column = (result.addr().wrapping_neg() % size_of::<V>() / size_of::<V::Float>())
                    & !usize::from(pairs);
                let head = self.vector(&fixed, 0);
                while column + (NARROW - 1) * V::WIDTH < last {
                    for line in 0..if ahead == 0 { 0 } else { NARROW * size_of::<V>() / LINE } {
                        let offset = column * size_of::<V::Float>() + line * LINE;
                        prefetch(self.places[0][0].0.wrapping_add(offset + ahead));
                        prefetch(self.result.0.wrapping_add(offset + WRITE_AHEAD));
                    }
                    for _ in 0..NARROW {
                        self.vector(&fixed, column).write(result.add(column));
                        column += V::WIDTH;
                    }
                }
                head.write(result);
            }
            while column < last {
                barrier();
                self.vector(&fixed, column).write(result.add(column));
                column += V::WIDTH;
            }
            tail.write(result.add(last));
        }
    }

    /// # Safety
    /// As for [`run`], and a vector from this column lies within the row.
    #[inline(always)]
    unsafe fn vector(&self, fixed: &[V; LONGEST], column: usize) -> V {
        let (mut x, mut stored) = (fixed[0], fixed[0]);
        each_instruction!(K, |k, code| {
            stored = if code == Store { x } else { stored };
            let mut operands = [fixed[k]; 2];
            for (which, operand) in operands.iter_mut().enumerate() {
                let read = code.reads()[which];
                if const { matches!(K::CODE, [_, _, Store, ..]) } && k + 1 == K::CODE.len() {
                    *operand = stored;
                } else if read != Read::Fixed {
                    let offset = read.spacing::<V>().cast_unsigned() / V::WIDTH * column;
                    // SAFETY: passed on from the caller.
                    *operand = unsafe {
                        read.vector(self.set, self.places[k][which].0.wrapping_add(offset), x)
                    };
                }
            }
            x = code.apply(x, operands[0], operands[1]);
        });
        x
    }
}
