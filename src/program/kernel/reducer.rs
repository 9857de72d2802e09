//! Reductions as steps of a program. A graph holds a pointer to each one's kernels, so only those
//! that are used get compiled.

use core::hash::{Hash, Hasher};

use crate::program::float::{Constant, Float};
use crate::reduce::{self, Executor, Initial, Kind, Plan, Reduction, SkipNan, Std, Var};

/// A [`Reduction`] from `T` to `T`, which is every one of floats but `MinMax` and the searches for a
/// position. This trait is sealed.
#[expect(private_bounds, reason = "so that only this crate can call its methods")]
pub trait Reducer<T>: Reduction<T, Output = T> + Describe {}

impl<T, Op: Reduction<T, Output = T> + Describe> Reducer<T> for Op {}

/// The private half of [`Reducer`]. A name, `SKIPS_NAN` and a parameter identify a reduction.
pub(crate) trait Describe {
    const NAME: &str;
    const SKIPS_NAN: bool = false;

    fn to_parameter(self) -> Parameter;
    fn from_parameter(parameter: Parameter) -> Self;
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Parameter {
    None,
    Ddof(usize),
    Initial(Constant),
}

macro_rules! describe {
    ($($op:ident $name:literal)*; $($moment:ident $moment_name:literal)*) => {
        $(impl Describe for reduce::$op {
            const NAME: &str = $name;

            fn to_parameter(self) -> Parameter {
                Parameter::None
            }
            fn from_parameter(_: Parameter) -> Self {
                Self
            }
        })*

        $(impl Describe for $moment {
            const NAME: &str = $moment_name;

            fn to_parameter(self) -> Parameter {
                Parameter::Ddof(self.ddof)
            }
            fn from_parameter(parameter: Parameter) -> Self {
                Self { ddof: if let Parameter::Ddof(ddof) = parameter { ddof } else { 0 } }
            }
        })*
    };
}

describe! {
    Min "min" Max "max" Sum "sum" Prod "prod" Mean "mean" SumSquares "sum_squares"
    MeanSquares "mean_squares" L1 "l1" L2 "l2" LogSumExp "log_sum_exp";
    Var "var" Std "std"
}

impl<Op: Describe> Describe for SkipNan<Op> {
    const NAME: &str = Op::NAME;
    const SKIPS_NAN: bool = true;

    fn to_parameter(self) -> Parameter {
        self.0.to_parameter()
    }
    fn from_parameter(parameter: Parameter) -> Self {
        Self(Op::from_parameter(parameter))
    }
}

/// No reduction that takes an initial value has a parameter of its own.
impl<Op: Describe, T: Float> Describe for Initial<Op, T> {
    const NAME: &str = Op::NAME;
    const SKIPS_NAN: bool = Op::SKIPS_NAN;

    fn to_parameter(self) -> Parameter {
        Parameter::Initial(Constant::new(self.1))
    }
    fn from_parameter(parameter: Parameter) -> Self {
        let value =
            if let Parameter::Initial(value) = parameter { value.get() } else { T::zeroed() };
        Self(Op::from_parameter(Parameter::None), value)
    }
}

/// A [`Reducer`] of one [`Float`] type, as a value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Erased {
    pub method: &'static Method,
    pub parameter: Parameter,
}

pub struct Method {
    pub name: &'static str,
    pub skips_nan: bool,
    pub kind: Kind,
    /// Needs what a reduction's `make_passes` does, with elements and outputs of the type.
    pub run: unsafe fn(Parameter, &mut Plan<'_>),
}

impl Erased {
    pub fn new<T: Float, Op: Reducer<T>>(op: Op) -> Self {
        /// # Safety
        /// As [`Method::run`] states.
        unsafe fn run<T: Float, Op: Reducer<T>>(parameter: Parameter, plan: &mut Plan<'_>) {
            // SAFETY: passed on from the caller.
            unsafe { Op::from_parameter(parameter).make_passes(plan, Executor::SERIAL) }
        }
        let method = const {
            &Method { name: Op::NAME, skips_nan: Op::SKIPS_NAN, kind: Op::KIND, run: run::<T, Op> }
        };
        Self { method, parameter: op.to_parameter() }
    }
}

impl PartialEq for Method {
    fn eq(&self, other: &Self) -> bool {
        (self.name, self.skips_nan) == (other.name, other.skips_nan)
    }
}

impl Eq for Method {}

impl Hash for Method {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}
