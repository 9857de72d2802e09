//! Softmax and the normalisations, each of which records a few nodes.
#![forbid(unsafe_code)]

use super::node::Node;
use crate::Error;
use crate::program::float::{Constant, Float};
use crate::program::ir::Recorded;
use crate::program::kernel::formula::ExpOfNegative;
use crate::program::kernel::moments::{self, CENTRE, REST, SCALE};
use crate::reduce::{Max, Sum};

impl<T: Float> Node<'_, T> {
    /// `exp(x) / sum(exp(x))` along `axis`, for any finite level of `x`. It takes 6 nodes.
    ///
    /// An element of -∞ gets exactly 0, as does one whose exponential is less than the least normal
    /// number times the largest. A row with a NaN, with +∞ or with nothing but -∞ is all NaN, as in PyTorch.
    ///
    /// ```
    /// use stridekit::View;
    /// use stridekit::program::{Graph, Input};
    ///
    /// let (scores, seen) = (View::new(&[3f32, 9.0, 3.0], [3])?, View::new(&[true, false, true], [3])?);
    /// let inputs: [&dyn Input<f32>; 2] = [&scores, &seen];
    /// let g = Graph::<f32>::new();
    /// let program = g.compile(g.input(1).select(g.input(0), f32::NEG_INFINITY).softmax(0), &inputs)?;
    ///
    /// let mut shares = [0.0; 3];
    /// program.run(&inputs, &mut shares, &mut vec![0.0; program.scratch_len()])?;
    /// assert_eq!(shares, [0.5, 0.0, 0.5]);
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    pub fn softmax(self, axis: usize) -> Self {
        let weights = self.below_max(axis).map::<ExpOfNegative>();
        weights * weights.reduce_axes_keepdims(Sum, &[axis]).recip()
    }

    /// The logarithm of [`softmax`](Self::softmax), which stays accurate where that is 0. It takes 6 nodes.
    pub fn log_softmax(self, axis: usize) -> Self {
        let x = self.below_max(axis);
        x - x.map::<ExpOfNegative>().reduce_axes_keepdims(Sum, &[axis]).ln()
    }

    /// `(x - mean) / sqrt(variance + epsilon)` along `axis`. Multiply by a gain and add a bias to the
    /// result, and they join its pass. It takes 7 nodes.
    ///
    /// A constant row gives exactly 0, even if `epsilon` is. Neither a large mean nor squares that would
    /// overflow cost accuracy. A row with a NaN or an infinity is all NaN. Compiling refuses an `epsilon`
    /// that is negative or not finite.
    pub fn layer_norm(self, axis: usize, epsilon: T) -> Self {
        let moments = self.moments::<true>(axis, epsilon);
        let plane = |plane| moments.with_list(Recorded::Plane { axis, plane }, &[]);
        (self - plane(CENTRE) - plane(REST)) * plane(SCALE)
    }

    /// `x / sqrt(mean(x²) + epsilon)` along `axis`, and otherwise as [`layer_norm`](Self::layer_norm). It takes 2 nodes.
    pub fn rms_norm(self, axis: usize, epsilon: T) -> Self {
        self * self.moments::<false>(axis, epsilon)
    }

    fn below_max(self, axis: usize) -> Self {
        self - self.reduce_axes_keepdims(Max, &[axis])
    }

    fn moments<const CENTRED: bool>(self, axis: usize, epsilon: T) -> Self {
        if epsilon >= T::ZERO && epsilon.is_bounded() {
            self.reduced(
                moments::method::<T, CENTRED>(),
                Constant::new(epsilon),
                Some(&[axis]),
                true,
            )
        } else {
            self.then(|_| {
                Err(Error::custom("a normalisation's epsilon must be finite and not negative"))
            })
        }
    }
}
