//! Sums whose terms are made as they are added, in the [order](crate::reduce::order) of a dense run.

use super::select::{self, Family};
use crate::element::{Monoid, Plus, Real, Registers, Vector};
use crate::nest::{Loop, Pointers};
use crate::program::float::Float;
use crate::reduce::order::{Cascade, GROUP, LANES, LEAF_STEPS, MOST_LEVELS};

/// The most terms in a leaf.
pub const LEAF: usize = LEAF_STEPS * LANES;

/// What is added for each `p` and `q`.
#[derive(Clone, Copy, PartialEq)]
pub enum Term<T> {
    /// `p`
    First,
    /// `p * q`
    Product,
    /// `d * (d * factor)`, where `d` is `p - q`.
    SquaredDifference(T),
}

/// Leaves of `len` terms each.
///
/// Summing them needs: `len` is at most a [`LEAF`]. From `first`, `leaves` steps a place for each sum and the
/// starts of its `p` and `q`. Each has `len` adjacent readable floats, but `q` only one if it is `fixed`.
pub struct Leaves<T> {
    pub term: Term<T>,
    pub fixed: bool,
    pub len: usize,
    pub first: Pointers<3>,
    pub leaves: Loop<3>,
}

impl<T: Float> Family<T> for Leaves<T> {
    type Member = unsafe fn(&Self);

    #[inline(always)]
    fn member<S: Registers>() -> Self::Member {
        sum::<T, S>
    }
}

impl<T: Float> Leaves<T> {
    /// # Safety
    /// As the type states.
    #[inline]
    pub unsafe fn sum(&self) {
        // SAFETY: passed on from the caller, and the CPU has the active instruction set.
        unsafe { select::active::<T, Self>()(self) }
    }
}

/// Makes a term, of scalars or of vectors.
trait Maker: Copy {
    fn make<V: Real>(self, p: V, q: V) -> V;
}

macro_rules! makers {
    ($($name:ident $(($factor:ident))? |$p:ident, $q:pat_param| $term:expr;)*) => {$(
        #[derive(Clone, Copy)]
        struct $name<T>(#[allow(dead_code, reason = "only one term has a factor")] T);

        impl<T: Float> Maker for $name<T> {
            #[inline(always)]
            fn make<V: Real>(self, $p: V, $q: V) -> V {
                $(let $factor = $p.filled(self.0);)?
                $term
            }
        }
    )*};
}

makers! {
    First |p, _| p;
    Product |p, q| p.times(q);
    Square |p, q| p.minus(q).times(p.minus(q));
    Raised(factor) |p, q| p.minus(q).times(p.minus(q).times(factor));
}

/// # Safety
/// As the job states, on a CPU that has `S`.
unsafe fn sum<T: Float, S: Registers>(job: &Leaves<T>) {
    // SAFETY: passed on from the caller.
    unsafe {
        match (job.term, job.fixed) {
            (Term::First, _) => sum_each::<T, S, true>(job, First(T::ONE)),
            (Term::Product, true) => sum_each::<T, S, true>(job, Product(T::ONE)),
            (Term::Product, false) => sum_each::<T, S, false>(job, Product(T::ONE)),
            (Term::SquaredDifference(factor), fixed) => match (factor == T::ONE, fixed) {
                (true, true) => sum_each::<T, S, true>(job, Square(factor)),
                (true, false) => sum_each::<T, S, false>(job, Square(factor)),
                (false, true) => sum_each::<T, S, true>(job, Raised(factor)),
                (false, false) => sum_each::<T, S, false>(job, Raised(factor)),
            },
        }
    }
}

/// # Safety
/// As for [`sum`], and `q` is `FIXED` or the term does not use it.
#[inline(always)]
unsafe fn sum_each<T: Float, S: Registers, const FIXED: bool>(job: &Leaves<T>, maker: impl Maker) {
    // SAFETY: the caller vouches for the CPU.
    let set = unsafe { S::assume_available() };
    set.enter(
        #[inline(always)]
        // SAFETY: the groups, the steps and the floats after them make up each leaf.
        move || unsafe {
            let width = T::Reals::<S>::LANES;
            let (len, vectors) = (job.len, LANES / width);
            for leaf in 0..job.leaves.len {
                let [result, p, q] = job.leaves.moved(job.first, leaf).map(<*mut u8>::cast::<T>);
                let fixed = T::Reals::<S>::splat(set, q.read());
                macro_rules! term {
                    ($at:expr) => {
                        maker.make(
                            T::Reals::<S>::load_lanes(set, p.add($at)),
                            if FIXED { fixed } else { Vector::load_lanes(set, q.add($at)) },
                        )
                    };
                }
                let (mut sums, mut at) = ([T::Reals::<S>::splat(set, T::PLUS_IDENTITY); LANES], 0);
                while at + GROUP * LANES <= len {
                    for (vector, sum) in sums[..vectors].iter_mut().enumerate() {
                        let mut group = term!(at + vector * width);
                        for step in 1..GROUP {
                            group = Plus::join(group, term!(at + vector * width + step * LANES));
                        }
                        *sum = Plus::join(*sum, group);
                    }
                    at += GROUP * LANES;
                }
                while at + LANES <= len {
                    for (vector, sum) in sums[..vectors].iter_mut().enumerate() {
                        *sum = Plus::join(*sum, term!(at + vector * width));
                    }
                    at += LANES;
                }
                let mut half = vectors / 2;
                while half != 0 {
                    for vector in 0..half {
                        sums[vector] = Plus::join(sums[vector], sums[vector + half]);
                    }
                    half /= 2;
                }
                let mut sum = sums[0].fold_lanes::<Plus>();
                for at in at..len {
                    sum = sum.plus(maker.make(*p.add(at), *q.add(if FIXED { 0 } else { at })));
                }
                result.write(sum);
            }
        },
    );
}

/// The sum of the leaves of one output.
pub struct Total<T> {
    cascade: Cascade,
    levels: [T; MOST_LEVELS],
}

impl<T: Float> Total<T> {
    #[inline]
    pub fn add(&mut self, leaf: T) {
        self.levels[0] = if self.cascade.is_vacant() { leaf } else { self.levels[0].plus(leaf) };
        self.cascade.count(1, |to, from, vacant| Self::join(&mut self.levels, to, from, vacant));
    }

    #[inline]
    pub fn finish(&mut self) -> T {
        let level =
            self.cascade.finish(|to, from, vacant| Self::join(&mut self.levels, to, from, vacant));
        self.levels[level]
    }

    #[inline]
    fn join(levels: &mut [T; MOST_LEVELS], to: usize, from: usize, vacant: bool) {
        levels[to] = if vacant { levels[from] } else { levels[to].plus(levels[from]) };
    }
}

impl<T: Float> Default for Total<T> {
    #[inline(always)]
    fn default() -> Self {
        Self { cascade: Cascade::new(true), levels: [T::PLUS_IDENTITY; MOST_LEVELS] }
    }
}
