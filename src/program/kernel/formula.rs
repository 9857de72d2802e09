//! The elementwise operations. A graph holds a pointer to each one's kernel, so firmware links only
//! those that it uses.

use super::job::{Code, Job, OPERANDS, choose, relu};
use super::lanewise::{self, Kernels, Lanewise, Role};
use crate::element::{Real, math};
use crate::nest::Block;
use crate::program::float::Float;

/// An elementwise operation on one [`Float`] type. Its name identifies it.
pub struct Formula {
    /// A word, or the sign of a binary operator.
    pub name: &'static str,
    pub role: Role,
    /// [`lanewise::scalars`] for the operation and the type.
    pub scalars: unsafe fn(&Block<4>),
    /// [`lanewise::kernels`] for them.
    pub kernels: unsafe fn(usize) -> Kernels,
}

impl Formula {
    #[inline]
    pub(crate) fn of<T: Float, F: Lanewise>() -> &'static Self {
        const {
            &Self {
                name: F::NAME,
                role: F::ROLE,
                scalars: lanewise::scalars::<T, F>,
                kernels: lanewise::kernels::<T, F>,
            }
        }
    }
}

impl PartialEq for Formula {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

macro_rules! formulas {
    ($($type:ident $name:literal $role:ident $(($code:ident))? |$($operand:ident),+| $result:expr;)*) => {$(
        pub enum $type {}

        impl Lanewise for $type {
            const NAME: &str = $name;
            const ROLE: Role = Role::$role $((Code::$code))?;
            const ARITY: usize = [$(stringify!($operand)),+].len();
            const WIDEST: Kernels = {
                #[inline(never)]
                unsafe fn function(slot: *mut u8, len: usize) {
                    // SAFETY: passed on from the caller.
                    unsafe { lanewise::widest::<$type>(slot, len) }
                }
                #[inline(never)]
                unsafe fn alone(job: &Job<'_>) {
                    // SAFETY: passed on from the caller.
                    unsafe { lanewise::widest_alone::<$type>(job) }
                }
                Kernels { function, alone: if lanewise::runs_alone::<$type>() { Some(alone) } else { None } }
            };

            #[inline(always)]
            fn apply<V: Real>([$($operand,)+ ..]: [V; OPERANDS]) -> V {
                $result
            }
        }
    )*};
}

formulas! {
    Cast "cast" Own(Load) |x| x;
    Add "+" Own(Add) |a, b| a.plus(b);
    Sub "-" Own(Subtract) |a, b| a.minus(b);
    Mul "*" Own(Multiply) |a, b| a.times(b);
    Div "/" Own(Divide) |a, b| a.over(b);
    Select "select" Own(Replace) |condition, then, otherwise| choose(condition, then, otherwise);
    Relu "relu" Own(Relu) |x| relu(x);
    Less "lt" Light |a, b| a.where_below(b, a.filled(1.0), a.filled(0.0));
    AtMost "le" Light |a, b| a.where_at_most(b, a.filled(1.0), a.filled(0.0));
    Greater "gt" Light |a, b| b.where_below(a, a.filled(1.0), a.filled(0.0));
    AtLeast "ge" Light |a, b| b.where_at_most(a, a.filled(1.0), a.filled(0.0));
    Equal "eq" Light |a, b| a.where_equal(b, a.filled(1.0), a.filled(0.0));
    Unequal "ne" Light |a, b| a.where_equal(b, a.filled(0.0), a.filled(1.0));
    Min "min" Light |a, b| a.lesser(b);
    Max "max" Light |a, b| a.greater(b);
    Neg "neg" Light |x| x.reversed();
    Abs "abs" Light |x| x.magnitude();
    Sqrt "sqrt" Heavy |x| x.root();
    Recip "recip" Heavy |x| math::recip(x);
    Exp "exp" Heavy |x| math::exp(x);
    Ln "ln" Heavy |x| math::ln(x);
    Log2 "log2" Heavy |x| math::log2(x);
    Tanh "tanh" Heavy |x| math::tanh(x);
    Sigmoid "sigmoid" Heavy |x| math::sigmoid(x);
    Rsqrt "rsqrt" Heavy |x| math::rsqrt(x);
    ExpM1 "exp_m1" Heavy |x| math::exp_m1(x);
    Ln1p "ln_1p" Heavy |x| math::ln_1p(x);
    Sin "sin" Heavy |x| math::sin(x);
    Cos "cos" Heavy |x| math::cos(x);
    Erf "erf" Heavy |x| math::erf(x);
    Gelu "gelu" Heavy |x| math::gelu(x);
    GeluTanh "gelu_tanh" Heavy |x| math::gelu_tanh(x);
    Silu "silu" Heavy |x| math::silu(x);
    Softplus "softplus" Heavy |x| math::softplus(x);
    Floor "floor" Light |x| math::floor(x);
    Ceil "ceil" Light |x| math::ceil(x);
    Round "round" Light |x| math::round(x);
    Sign "sign" Light |x| math::sign(x);
    ExpOfNegative "exp_of_negative" Heavy |x| math::exp_of_negative(x);
    Pow "pow" Heavy |a, b| math::pow(a, b);
}
