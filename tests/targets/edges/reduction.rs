//! Puts data in a view, and checks reductions of it against the oracle.

use core::any::type_name;

use stridekit::View;
use stridekit::bytemuck::Pod;
use stridekit::reduce::*;

use crate::bench::{Bench, Sink};
use crate::geometry::Geometry;
use crate::memory::SMALL;
use crate::oracle::{Facts, Whole};
use crate::runner::Outcome;
use crate::support::noise;

/// The host reduces only `i8` and `u16`. It builds each kernel for up to four instruction sets, which
/// is slow, and `tests/memory` guards its other types.
pub const EVERY_TYPE: bool = cfg!(target_os = "none");

const MOST_OUTPUTS: usize = if SMALL { 40 } else { 256 };

/// What the elements hold. The memory between and beside them holds extremes that would show in a result.
#[derive(Clone, Copy, Debug)]
pub enum Data {
    Random,
    /// Middling values with many ties, but for a record at each end of the span.
    Peaks,
    Least,
    Most,
    /// The least and the most, at random.
    Extremes,
}

impl Data {
    pub const ALL: [Self; 5] = [Self::Random, Self::Peaks, Self::Least, Self::Most, Self::Extremes];

    fn element<T: Whole>(self, seed: usize, at: usize, span: usize) -> i32 {
        let (bits, middle) = (noise(seed.wrapping_add(at)), T::LEAST.midpoint(T::MOST));
        let range = u64::from(T::MOST.abs_diff(T::LEAST)) + 1;
        match self {
            Self::Random => T::LEAST.wrapping_add(((u64::from(bits) * range) >> 32) as i32),
            Self::Peaks if at == 0 => middle + [-50, 50][seed % 2],
            Self::Peaks if at == span - 1 => middle + [50, -50][seed % 2],
            Self::Peaks => middle + (bits.cast_signed() >> 27),
            Self::Least => T::LEAST,
            Self::Most => T::MOST,
            Self::Extremes => [T::LEAST, T::MOST][bits as usize % 2],
        }
    }

    fn decoy<T: Whole>(self, at: usize) -> i32 {
        match self {
            Self::Least => T::MOST,
            Self::Most => T::LEAST,
            _ => [T::LEAST, T::MOST][(at ^ at >> 1 ^ at >> 3) % 2],
        }
    }
}

/// The last two axes of `from` are reduced, and the others are those of `to`.
#[derive(Debug)]
pub struct Problem {
    pub from: Geometry<5>,
    pub to: Geometry<3>,
    pub data: Data,
}

/// A problem with its data in place, and the facts of each output in row-major order.
pub struct Trial<'a, 'b, T> {
    problem: &'a Problem,
    view: View<'a, T, 5>,
    facts: &'a [Facts],
    dst: &'a mut Sink<'b>,
}

pub type Checks<T> = fn(&mut Trial<'_, '_, T>) -> Outcome;

impl Problem {
    #[inline(never)]
    pub fn check<T: Whole>(&self, bench: &mut Bench<'_>, checks: Checks<T>) -> Outcome {
        let Self { from, to, data } = self;
        let seed = noise(from.span() + from.len() * 1000) as usize;
        for (at, decoy) in bench.src.surroundings(from).iter_mut().enumerate() {
            *decoy = T::new(data.decoy::<T>(at));
        }
        let (span, mut facts) = (bench.src.span_mut(from), [Facts::EMPTY; MOST_OUTPUTS]);
        let (count, mut output) = (from.shape[3] * from.shape[4], 0);
        from.for_each(&mut |_, at| {
            let element = data.element::<T>(seed, at, span.len());
            span[at] = T::new(element);
            facts[output].add(element);
            output += usize::from(facts[output].count == count);
        });
        let (view, facts) = (from.view(span)?, &facts[..to.len()]);
        checks(&mut Trial { problem: self, view, facts, dst: &mut bench.dst })
    }
}

impl<T: Whole> Trial<'_, '_, T> {
    #[inline(never)]
    fn check<Op>(&mut self, op: Op, right: fn(&Facts, Op::Output) -> bool) -> Outcome
    where
        Op: Reduction<T, Output: Pod + core::fmt::Debug>,
    {
        let Problem { from, to, data } = self.problem;
        let what = (type_name::<Op>(), type_name::<T>(), data, from);
        if let [facts] = self.facts {
            let actual = self.view.reduce(op)?;
            assert!(right(facts, actual), "{actual:?} for {facts:?}: {what:?}");
        }
        let [_, columns, channels] = to.shape;
        self.dst.check(
            to,
            &what,
            &|dst| self.view.reduce_into(dst, op, &[3, 4]),
            &|&[y, x, channel], actual| {
                right(&self.facts[(y * columns + x) * channels + channel], actual)
            },
        )
    }

    fn is_empty(&self) -> bool {
        self.view.is_empty()
    }

    /// The reductions of pooling that every type has.
    pub fn pools(&mut self) -> Outcome {
        self.check(Sum, |facts, sum| sum == T::sum(facts.sum))?;
        self.check(Mean, Facts::has_mean::<T>)?;
        if self.is_empty() {
            assert!(self.view.reduce(Min).is_err() && self.view.reduce(Max).is_err());
            return Ok(());
        }
        self.check(Min, |facts, min| min.get() == facts.min)?;
        self.check(Max, |facts, max| max.get() == facts.max)
    }

    /// The other reductions that every type has.
    pub fn statistics(&mut self) -> Outcome {
        // Above the middling data, and below its peak.
        fn floor<T: Whole>() -> i32 {
            T::LEAST.midpoint(T::MOST) + 20
        }
        self.check(Initial(Max, T::new(floor::<T>())), |facts, max| {
            max.get() == facts.max.max(floor::<T>())
        })?;
        self.check(Var { ddof: 1 }, |facts, variance| facts.has_variance::<T>(variance, 1))?;
        if self.is_empty() {
            return Ok(());
        }
        self.check(MinMax, |facts, both| both.map(T::get) == [facts.min, facts.max])?;
        self.check(ArgMin, |facts, at| at == facts.arg_min)?;
        self.check(ArgMax, |facts, at| at == facts.arg_max)?;
        self.summaries()
    }

    /// A `Summary` has padding, so it cannot lie in the buffer of bytes.
    #[inline(never)]
    fn summaries(&self) -> Outcome {
        let mut summaries = [Summary::default(); 40];
        let summaries = &mut summaries[..self.facts.len()];
        self.view.reduce_into(summaries, Stats, &[3, 4])?;
        for (actual, facts) in summaries.iter().zip(self.facts) {
            let right = (actual.min.get(), actual.max.get()) == (facts.min, facts.max)
                && (actual.sum, actual.count) == (T::sum(facts.sum), facts.count as u64)
                && facts.has_mean::<T>(actual.mean)
                && facts.has_variance::<T>(actual.variance, 0);
            assert!(right, "{actual:?} for {facts:?}: {} {:?}", type_name::<T>(), self.problem);
        }
        Ok(())
    }

    pub fn rounded_means(&mut self) -> Outcome
    where
        RoundedMean: Reduction<T, Output = T>,
    {
        if self.is_empty() {
            return Ok(());
        }
        self.check(RoundedMean, |facts, mean| mean.get() == facts.rounded_mean())
    }

    pub fn squares(&mut self) -> Outcome
    where
        ExactSumSquares: Reduction<T, Output: Pod + core::fmt::Debug + Into<u128>>,
    {
        self.check(ExactSumSquares, |facts, squares| squares.into() == facts.squares)
    }
}
