//! The reductions.

use stridekit::dlpack::{DLDataType, Scalar};
use stridekit::reduce::{self as op, ArgMax, ArgMin, LogSumExp, Max, Mean, Min, Prod, SkipNan};
use stridekit::reduce::{Std, Sum, Var};
use stridekit::{Element, Error};

use crate::cast::{converted, tidied};
use crate::number::with_type;
use crate::{Input, Number, Output};

/// Which reduction to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is its namesake in `stridekit::reduce`")]
pub enum Reduction {
    Min,
    Max,
    Sum,
    Prod,
    Mean,
    Var { ddof: usize },
    Std { ddof: usize },
    ArgMin,
    ArgMax,
    LogSumExp,
}

impl Reduction {
    /// The type of its results.
    pub fn dtype(self, elements: Number) -> DLDataType {
        match self {
            Self::Min | Self::Max => elements.dtype(),
            Self::Sum | Self::Prod => elements.total(),
            Self::Mean | Self::Var { .. } | Self::Std { .. } | Self::LogSumExp => elements.real(),
            Self::ArgMin | Self::ArgMax => i64::DTYPE,
        }
    }

    /// Whether it has no result for no elements.
    pub fn needs_an_element(self) -> bool {
        matches!(self, Self::Min | Self::Max | Self::ArgMin | Self::ArgMax)
    }
}

/// Reduces `axes`, which `out` drops or has with length 1. `LogSumExp` cannot skip NaN.
pub fn reduce(
    (reduction, skips_nan): (Reduction, bool),
    x: &Input<'_>,
    axes: &[usize],
    out: Output<'_>,
    threads: usize,
) -> Result<(), Error> {
    let (number, room) = (x.number()?, &mut None);
    if reduction == Reduction::LogSumExp && !number.is_float() {
        // Its exponentials cost more than this pass, which spares eight kernels.
        let reals = converted(x, number.real(), threads)?;
        return reduce((reduction, false), &reals.input(), axes, out, threads);
    }
    let x = &tidied(x, room)?;
    let job = Job { x, axes, out, threads };
    // Wrapping sums and products have the same bits with a sign as without.
    let unsigned = number == Number::I64 && matches!(reduction, Reduction::Sum | Reduction::Prod);
    with_type!(
        if unsigned { Number::U64 } else { number },
        T => job.of_numbers::<T>(reduction),
        job.of_floats::<T>(reduction, skips_nan)
    )
}

struct Job<'a, 'b> {
    x: &'a Input<'a>,
    axes: &'a [usize],
    out: Output<'b>,
    threads: usize,
}

impl Job<'_, '_> {
    fn of_numbers<T: Element>(self, reduction: Reduction) -> Result<(), Error> {
        match reduction {
            Reduction::Min => self.run::<T, _>(Min),
            Reduction::Max => self.run::<T, _>(Max),
            Reduction::Sum => self.run::<T, _>(Sum),
            Reduction::Prod => self.run::<T, _>(Prod),
            Reduction::Mean => self.run::<T, _>(Mean),
            Reduction::Var { ddof } => self.run::<T, _>(Var { ddof }),
            Reduction::Std { ddof } => self.run::<T, _>(Std { ddof }),
            Reduction::ArgMin => self.run::<T, _>(ArgMin.index_as::<i64>()),
            Reduction::ArgMax => self.run::<T, _>(ArgMax.index_as::<i64>()),
            Reduction::LogSumExp => unreachable!("it is of floats"),
        }
    }

    fn of_floats<T: Element>(self, reduction: Reduction, skips_nan: bool) -> Result<(), Error> {
        match reduction {
            Reduction::LogSumExp => self.run::<T, _>(LogSumExp),
            _ if !skips_nan => self.of_numbers::<T>(reduction),
            Reduction::Min => self.run::<T, _>(SkipNan(Min)),
            Reduction::Max => self.run::<T, _>(SkipNan(Max)),
            Reduction::Sum => self.run::<T, _>(SkipNan(Sum)),
            Reduction::Prod => self.run::<T, _>(SkipNan(Prod)),
            Reduction::Mean => self.run::<T, _>(SkipNan(Mean)),
            Reduction::Var { ddof } => self.run::<T, _>(SkipNan(Var { ddof })),
            Reduction::Std { ddof } => self.run::<T, _>(SkipNan(Std { ddof })),
            Reduction::ArgMin => self.run::<T, _>(SkipNan(ArgMin).index_as::<i64>()),
            Reduction::ArgMax => self.run::<T, _>(SkipNan(ArgMax).index_as::<i64>()),
        }
    }

    #[inline(never)]
    fn run<T: Element, Op: op::Reduction<T, Output: Element>>(self, op: Op) -> Result<(), Error> {
        // SAFETY: it is the destination of a reduction.
        let (x, mut out) = (self.x.view::<T>()?, unsafe { self.out.view() }?);
        if self.threads > 1 {
            x.par_reduce_into(&mut out, op, self.axes)
        } else {
            x.reduce_into(&mut out, op, self.axes)
        }
    }
}
