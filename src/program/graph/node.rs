//! The operations that a graph can record.
#![forbid(unsafe_code)]

use core::fmt;
use core::marker::PhantomData;

use crate::Error;
use crate::layout::{Dims, Slice};
use crate::program::float::{Constant, Float};
use crate::program::ir::{Id, NO_OPERANDS, NONE, Operands, Options, Recorded, only};
use crate::program::kernel::formula::{self, Formula};
use crate::program::kernel::lanewise::Lanewise;
use crate::program::kernel::reducer::{Method, Reducer};

/// A graph with its capacity erased.
pub(crate) trait Record {
    /// Adds an operation with its list of numbers, which need have no strides.
    fn record(&self, op: &Recorded, operands: Operands, list: Dims<'_>) -> Result<Id, Error>;
}

/// The list of an operation that has none.
pub const NO_LIST: Dims<'_> = Dims { shape: &[], strides: &[] };

/// A value in a [`Graph`](super::Graph).
///
/// `+`, `-`, `*` and `/` take two nodes, or a node and a `T`, and broadcast by NumPy's rules. They,
/// [`sqrt`](Self::sqrt) and [`recip`](Self::recip) round correctly. The other functions state how
/// far they were found to be from libm's `f64` result, in units in the last place (ulps). Subnormal
/// numbers, infinities and NaN follow IEEE 754.
///
/// ```
/// use stridekit::program::{Float, Node};
/// use stridekit::reduce::{Max, Sum};
///
/// fn softmax<T: Float>(x: Node<'_, T>, axis: usize) -> Node<'_, T> {
///     let e = (x - x.reduce_axes_keepdims(Max, &[axis])).exp();
///     e / e.reduce_axes_keepdims(Sum, &[axis])
/// }
/// ```
#[derive(Clone, Copy)]
#[must_use = "a node does nothing until it is compiled and run"]
pub struct Node<'g, T> {
    graph: &'g dyn Record,
    id: Result<Id, Error>,
    element: PhantomData<T>,
}

macro_rules! functions {
    ($($(#[$doc:meta])* $name:ident: $formula:ident;)*) => {$(
        $(#[$doc])*
        pub fn $name(self) -> Self {
            self.map::<formula::$formula>()
        }
    )*};
}

macro_rules! comparisons {
    ($($name:ident $sign:literal: $formula:ident;)*) => {$(
        #[doc = concat!("1 where `self ", $sign, " other`, and 0 elsewhere. A NaN is only ever unequal.")]
        pub fn $name(self, other: impl Operand<T>) -> Self {
            self.zip::<formula::$formula>(other)
        }
    )*};
}

impl<'g, T: Float> Node<'g, T> {
    functions! {
        /// The magnitude.
        abs: Abs;
        /// `max(x, +0)`. NaN stays NaN.
        relu: Relu;
        /// The square root.
        sqrt: Sqrt;
        /// `1 / x`.
        recip: Recip;
        /// eˣ, within 1.1 ulps.
        exp: Exp;
        /// The natural logarithm, within 1 ulp.
        ln: Ln;
        /// The logarithm to base 2, within 2 ulps, and exact for powers of two.
        log2: Log2;
        /// The hyperbolic tangent, within 4 ulps.
        tanh: Tanh;
        /// `1 / (1 + e⁻ˣ)`, within 3 ulps.
        sigmoid: Sigmoid;
        /// `1 / √x`, within 1.5 ulps.
        rsqrt: Rsqrt;
        /// `eˣ - 1`, within 2.5 ulps.
        exp_m1: ExpM1;
        /// `ln(1 + x)`, within 2 ulps.
        ln_1p: Ln1p;
        /// The sine of any number of radians, within 2 ulps. It is slower from 2²¹ on.
        sin: Sin;
        /// The cosine of any number of radians, within 2 ulps. It is slower from 2²¹ on.
        cos: Cos;
        /// The error function, within 2 ulps.
        erf: Erf;
        /// `x Φ(x)`, where Φ is the normal distribution function, within 6 ulps. Below -1 it is
        /// `6 + 2 x²` ulps for `f32`, and 12 for `f64`.
        gelu: Gelu;
        /// `x (1 + tanh(√(2/π) (x + 0.044715 x³))) / 2`, PyTorch's approximation of GELU, within 4
        /// ulps of that formula. Below -1 it is `4 + 3 x²` ulps for `f32`, and `4 + 7 x²` for `f64`.
        gelu_tanh: GeluTanh;
        /// `x / (1 + e⁻ˣ)`, within 4 ulps.
        silu: Silu;
        /// `ln(1 + eˣ)`, with no threshold, within 3 ulps.
        softplus: Softplus;
        /// The greatest whole number that is not above `x`.
        floor: Floor;
        /// The least whole number that is not below `x`.
        ceil: Ceil;
        /// The nearest whole number. Ties go to the even one, as in NumPy and unlike `f32::round`.
        round: Round;
        /// -1, 0 or 1, as in NumPy: both zeros give +0, and NaN stays NaN.
        sign: Sign;
    }

    /// Each element to the power `exponent`, within 1 ulp, with the special cases of C's `pow`: a
    /// negative base needs a whole exponent, and `x⁰` and `1ʸ` are 1 even for NaN.
    pub fn pow(self, exponent: impl Operand<T>) -> Self {
        self.zip::<formula::Pow>(exponent)
    }

    /// The smaller of each pair of elements. NaN wins, and -0 is less than +0.
    pub fn min(self, other: impl Operand<T>) -> Self {
        self.zip::<formula::Min>(other)
    }

    /// The larger of each pair of elements. NaN wins, and +0 is greater than -0.
    pub fn max(self, other: impl Operand<T>) -> Self {
        self.zip::<formula::Max>(other)
    }

    /// `self.max(low).min(high)`, as in NumPy: where `low` is above `high`, it gives `high`.
    pub fn clamp(self, low: impl Operand<T>, high: impl Operand<T>) -> Self {
        self.max(low).min(high)
    }

    comparisons! {
        lt "<": Less;
        le "<=": AtMost;
        gt ">": Greater;
        ge ">=": AtLeast;
        eq "==": Equal;
        ne "!=": Unequal;
    }

    /// `then` where `self` is not zero, and elsewhere `otherwise`. All three broadcast, and nothing
    /// shows of the one that is not chosen, be it NaN.
    ///
    /// `self` is a comparison or a `bool` input. Of two such masks, `min` is both and `max` is either.
    pub fn select(self, then: impl Operand<T>, otherwise: impl Operand<T>) -> Self {
        let (then, otherwise) = (then.beside(self), otherwise.beside(self));
        let op = Recorded::Map(Formula::of::<T, formula::Select>());
        self.then(|id| self.graph.record(&op, [id, then?, otherwise?], NO_LIST))
    }

    /// Reorders the axes, as [`ViewOf::permute`](crate::ViewOf::permute) does.
    pub fn permute(self, axes: &[usize]) -> Self {
        self.with_list(Recorded::Permute, axes)
    }

    /// Selects along every axis, as [`ViewOf::slice`](crate::ViewOf::slice) does. It takes a node
    /// for each axis that is not [`Slice::ALL`], and at least one.
    pub fn slice(self, slices: &[Slice]) -> Self {
        let rank = slices.len();
        let cut =
            |node: Self, (axis, slice)| node.with_list(Recorded::Slice { axis, rank, slice }, &[]);
        let mut cuts = (0..rank).zip(slices.iter().copied()).filter(|cut| cut.1 != Slice::ALL);
        let first = cut(self, cuts.next().unwrap_or((0, Slice::ALL)));
        cuts.fold(first, cut)
    }

    /// Gives the elements, in row-major order, another shape. Where
    /// [`ViewOf::reshape`](crate::ViewOf::reshape) would need a copy, the program makes one.
    pub fn reshape(self, shape: &[usize]) -> Self {
        self.with_list(Recorded::Reshape, shape)
    }

    /// Repeats the elements to fill `shape`, as [`ViewOf::broadcast`](crate::ViewOf::broadcast) does.
    pub fn broadcast(self, shape: &[usize]) -> Self {
        self.with_list(Recorded::Broadcast, shape)
    }

    /// Reduces all the elements to one, of rank 0.
    pub fn reduce(self, op: impl Reducer<T>) -> Self {
        self.reduced_by(op, None, false)
    }

    /// Reduces along `axes`, which the result drops.
    pub fn reduce_axes(self, op: impl Reducer<T>, axes: &[usize]) -> Self {
        self.reduced_by(op, Some(axes), false)
    }

    /// Reduces along `axes`, which the result keeps with length 1, so that it broadcasts to `self`.
    pub fn reduce_axes_keepdims(self, op: impl Reducer<T>, axes: &[usize]) -> Self {
        self.reduced_by(op, Some(axes), true)
    }

    pub(super) fn new(graph: &'g dyn Record, id: Result<Id, Error>) -> Self {
        Self { graph, id, element: PhantomData }
    }

    /// The node's id, if it is in `graph`. A graph cannot move while it has nodes.
    pub(super) fn id_in(self, graph: &dyn Record) -> Result<Id, Error> {
        if core::ptr::addr_eq(self.graph, graph) { self.id } else { Err(Error::ForeignNode) }
    }

    /// A constant in the same graph.
    pub(super) fn scalar(self, value: T) -> Self {
        let op = Recorded::Scalar(Constant::new(value));
        Self::new(self.graph, self.graph.record(&op, NO_OPERANDS, NO_LIST))
    }

    pub(super) fn zip<F: Lanewise>(self, other: impl Operand<T>) -> Self {
        let (op, other) = (Recorded::Map(Formula::of::<T, F>()), other.beside(self));
        self.then(|id| self.graph.record(&op, [id, other?, NONE], NO_LIST))
    }

    pub(super) fn map<F: Lanewise>(self) -> Self {
        self.with_list(Recorded::Map(Formula::of::<T, F>()), &[])
    }

    fn reduced_by<Op: Reducer<T>>(self, op: Op, axes: Option<&[usize]>, kept: bool) -> Self {
        self.reduced(Method::of::<T, Op>(), op.to_parameter(), axes, kept)
    }

    /// With no `axes`, it reduces all.
    pub(super) fn reduced(
        self,
        method: &'static Method,
        parameter: Constant,
        axes: Option<&[usize]>,
        kept: bool,
    ) -> Self {
        self.then(|id| {
            let (mut options, mut highest) =
                (Options { axes: if axes.is_some() { 0 } else { u64::MAX }, parameter }, None);
            for &axis in axes.unwrap_or_default() {
                if options.reduces(axis) {
                    return Err(Error::RepeatedAxis { axis });
                }
                (options.axes, highest) =
                    (options.axes | Options::bit(axis), Some(axis).max(highest));
            }
            self.graph.record(
                &Recorded::Reduce { method, options, highest, kept },
                only(id),
                NO_LIST,
            )
        })
    }

    pub(super) fn with_list(self, op: Recorded, list: &[usize]) -> Self {
        self.then(|id| self.graph.record(&op, only(id), Dims { shape: list, strides: &[] }))
    }

    pub(super) fn then(self, record: impl FnOnce(Id) -> Result<Id, Error>) -> Self {
        Self::new(self.graph, self.id.and_then(record))
    }
}

/// The other operand of an operation on a node: a [`Node`] of the same graph, or a `T`. This trait
/// is sealed.
#[expect(private_bounds, reason = "so that only this crate can call its methods")]
pub trait Operand<T>: ToNode<T> {}

impl<T: Float> Operand<T> for T {}
impl<T: Float> Operand<T> for Node<'_, T> {}

/// The private half of [`Operand`].
pub(crate) trait ToNode<T> {
    /// The operand's id in `first`'s graph, to which a scalar is added.
    fn beside(self, first: Node<'_, T>) -> Result<Id, Error>;
}

impl<T: Float> ToNode<T> for T {
    fn beside(self, first: Node<'_, T>) -> Result<Id, Error> {
        first.scalar(self).beside(first)
    }
}

impl<T: Float> ToNode<T> for Node<'_, T> {
    fn beside(self, first: Node<'_, T>) -> Result<Id, Error> {
        self.id_in(first.graph)
    }
}

impl<T> fmt::Debug for Node<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Node").field(&self.id).finish()
    }
}
