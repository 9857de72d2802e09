//! The elementwise operations. A graph holds a pointer to each one's kernel, so firmware links only
//! those that it uses.

use core::hash::{Hash, Hasher};

use super::rows::{self, Lanewise, Role};
use super::select::{Vectors, select};
use crate::element::{Real, math};
use crate::nest::Block;
use crate::program::float::Float;
use crate::simd::HAS_VECTORS;

/// A shorter row does not repay selecting a kernel.
const FEWEST_FOR_VECTORS: usize = 8;

/// An elementwise operation on one [`Float`] type. Its name identifies it.
pub struct Formula {
    /// A word, or the sign of a binary operator.
    pub name: &'static str,
    pub role: Role,
    /// [`rows::scalars`] for the operation and the type.
    pub scalars: unsafe fn(&Block<3>),
    /// [`select`] for them.
    pub select: fn([isize; 3]) -> Vectors,
}

impl Formula {
    #[inline]
    pub(crate) fn of<T: Float, F: Lanewise>() -> &'static Self {
        const {
            &Self {
                name: F::NAME,
                role: F::ROLE,
                scalars: rows::scalars::<T, F>,
                select: select::<T, F>,
            }
        }
    }

    /// Applies the operation to a block, with vectors if its steps allow.
    ///
    /// # Safety
    /// As for [`rows::scalars`], with the formula's type.
    #[inline]
    pub unsafe fn apply_to(&self, block: &Block<3>) {
        let Block { first, inner, cross } = *block;
        let vectors = HAS_VECTORS && inner.len >= FEWEST_FOR_VECTORS;
        // SAFETY: passed on from the caller, and the row kernel was selected for these steps.
        unsafe {
            let Some(row) = vectors.then(|| (self.select)(inner.step).row).flatten() else {
                return (self.scalars)(block);
            };
            for index in 0..cross.len {
                let [result, a, b] = cross.moved(first, index);
                row(result, a, b, inner.len);
            }
        }
    }
}

impl PartialEq for Formula {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Formula {}

impl Hash for Formula {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

macro_rules! formulas {
    ($($type:ident $name:literal $role:ident |$a:ident $(, $b:ident)?| $result:expr;)*) => {$(
        pub enum $type {}

        impl Lanewise for $type {
            const NAME: &str = $name;
            const ROLE: Role = Role::$role;
            const BINARY: bool = !concat!($(stringify!($b))?).is_empty();

            #[inline(always)]
            fn apply<V: Real>([$a, $($b,)? ..]: [V; 2]) -> V {
                $result
            }
        }
    )*};
}

formulas! {
    Add "+" Sum |a, b| a.plus(b);
    Sub "-" Sum |a, b| a.minus(b);
    Mul "*" Product |a, b| a.times(b);
    Div "/" Other |a, b| a.over(b);
    Min "min" Other |a, b| a.lesser(b);
    Max "max" Other |a, b| a.greater(b);
    Neg "neg" Other |x| x.reversed();
    Abs "abs" Other |x| x.magnitude();
    Relu "relu" Other |x| x.greater(x.filled(0.0));
    Sqrt "sqrt" Other |x| x.root();
    Recip "recip" Other |x| math::recip(x);
    Exp "exp" Other |x| math::exp(x);
    Ln "ln" Other |x| math::ln(x);
    Log2 "log2" Other |x| math::log2(x);
    Tanh "tanh" Other |x| math::tanh(x);
    Sigmoid "sigmoid" Other |x| math::sigmoid(x);
    Rsqrt "rsqrt" Other |x| math::rsqrt(x);
    ExpM1 "exp_m1" Other |x| math::exp_m1(x);
    Ln1p "ln_1p" Other |x| math::ln_1p(x);
    Sin "sin" Other |x| math::sin(x);
    Cos "cos" Other |x| math::cos(x);
    Erf "erf" Other |x| math::erf(x);
    Gelu "gelu" Other |x| math::gelu(x);
    GeluTanh "gelu_tanh" Other |x| math::gelu_tanh(x);
    Silu "silu" Other |x| math::silu(x);
    Softplus "softplus" Other |x| math::softplus(x);
    Floor "floor" Other |x| math::floor(x);
    Ceil "ceil" Other |x| math::ceil(x);
    Round "round" Other |x| math::round(x);
    Sign "sign" Other |x| math::sign(x);
    ExpOfNegative "exp_of_negative" Other |x| math::exp_of_negative(x);
    Pow "pow" Other |a, b| math::pow(a, b);
}
