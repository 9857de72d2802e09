//! Reductions as steps of a program. A graph holds a pointer to each one's kernels, so only those
//! that are used get compiled.

use crate::program::float::{Constant, Float};
use crate::reduce::{self, Executor, Initial, Kind, Plan, Reduction, SkipNan, Std, Summation, Var};

/// A [`Reduction`] from `T` to `T`, which is every one of floats but `MinMax` and the searches for a
/// position. This trait is sealed.
#[expect(private_bounds, reason = "so that only this crate can call its methods")]
pub trait Reducer<T>: Reduction<T, Output = T> + Describe {}

impl<T, Op: Reduction<T, Output = T> + Describe> Reducer<T> for Op {}

/// The private half of [`Reducer`].
pub(crate) trait Describe {
    const NAME: &str;
    const SKIPS_NAN: bool = false;
    const PARAMETER: Parameter = Parameter::None;
    const PIECEWISE: Option<Piecewise> = None;

    fn to_parameter(self) -> Constant;
    fn from_parameter(parameter: Constant) -> Self;
}

/// What a reduction's constant means.
#[derive(Clone, Copy, PartialEq)]
pub enum Parameter {
    None,
    Ddof,
    Initial,
    Epsilon,
}

/// How a long row is reduced a piece at a time.
#[derive(Clone, Copy, PartialEq)]
pub enum Piecewise {
    Sum(Summation),
    Least,
    Greatest,
}

macro_rules! describe {
    ($($op:ident $name:literal $piecewise:expr,)*; $($moment:ident $moment_name:literal)*) => {
        $(impl Describe for reduce::$op {
            const NAME: &str = $name;
            const PIECEWISE: Option<Piecewise> = $piecewise;

            fn to_parameter(self) -> Constant {
                Constant::NONE
            }
            fn from_parameter(_: Constant) -> Self {
                Self
            }
        })*

        $(impl Describe for $moment {
            const NAME: &str = $moment_name;
            const PARAMETER: Parameter = Parameter::Ddof;

            fn to_parameter(self) -> Constant {
                Constant::new(self.ddof)
            }
            fn from_parameter(parameter: Constant) -> Self {
                Self { ddof: parameter.get() }
            }
        })*
    };
}

describe! {
    Min "min" Some(Piecewise::Least),
    Max "max" Some(Piecewise::Greatest),
    Sum "sum" Some(Piecewise::Sum(Summation::Sum)),
    Mean "mean" Some(Piecewise::Sum(Summation::Mean)),
    SumSquares "sum_squares" Some(Piecewise::Sum(Summation::SumSquares)),
    MeanSquares "mean_squares" Some(Piecewise::Sum(Summation::MeanSquares)),
    Prod "prod" None,
    L1 "l1" None,
    L2 "l2" None,
    LogSumExp "log_sum_exp" None,;
    Var "var" Std "std"
}

impl<Op: Describe> Describe for SkipNan<Op> {
    const NAME: &str = Op::NAME;
    const SKIPS_NAN: bool = true;
    const PARAMETER: Parameter = Op::PARAMETER;

    fn to_parameter(self) -> Constant {
        self.0.to_parameter()
    }
    fn from_parameter(parameter: Constant) -> Self {
        Self(Op::from_parameter(parameter))
    }
}

/// No reduction that takes an initial value has a parameter of its own.
impl<Op: Describe, T: Float> Describe for Initial<Op, T> {
    const NAME: &str = Op::NAME;
    const SKIPS_NAN: bool = Op::SKIPS_NAN;
    const PARAMETER: Parameter = Parameter::Initial;

    fn to_parameter(self) -> Constant {
        Constant::new(self.1)
    }
    fn from_parameter(parameter: Constant) -> Self {
        Self(Op::from_parameter(Constant::NONE), parameter.get())
    }
}

/// A reduction of one [`Float`] type, as a value. Its first three fields identify it.
pub struct Method {
    pub name: &'static str,
    pub skips_nan: bool,
    pub parameter: Parameter,
    pub kind: Kind,
    pub piecewise: Option<Piecewise>,
    /// The numbers in each output. If several, there is one reduced axis, along which they lie.
    pub planes: usize,
    /// Takes the parameter, a plan, and the bytes between planes. It needs what a reduction's
    /// `make_passes` does, with elements and outputs of the type, and a place in each plane.
    pub run: unsafe fn(Constant, &mut Plan<'_>, isize),
}

impl Method {
    pub fn of<T: Float, Op: Reducer<T>>() -> &'static Self {
        /// # Safety
        /// As [`Method::run`] states.
        unsafe fn run<T: Float, Op: Reducer<T>>(
            parameter: Constant,
            plan: &mut Plan<'_>,
            _: isize,
        ) {
            // SAFETY: passed on from the caller.
            unsafe { Op::from_parameter(parameter).make_passes(plan, Executor::SERIAL) }
        }
        const {
            &Self {
                name: Op::NAME,
                skips_nan: Op::SKIPS_NAN,
                parameter: Op::PARAMETER,
                kind: Op::KIND,
                piecewise: Op::PIECEWISE,
                planes: 1,
                run: run::<T, Op>,
            }
        }
    }
}

impl PartialEq for Method {
    fn eq(&self, other: &Self) -> bool {
        (self.name, self.skips_nan, self.parameter)
            == (other.name, other.skips_nan, other.parameter)
    }
}
