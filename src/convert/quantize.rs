//! Affine quantisation, with the meaning of ONNX's `QuantizeLinear` and `DequantizeLinear`.

use super::affine::{self, dequantize, quantize};
use crate::Error;
use crate::element::{Element, Number};
use crate::layout::Rank;
use crate::view::{Destination, ViewOf};

/// A type that holds quantised values: `i8`, `u8`, `i16` or `u16`. This trait is sealed.
///
/// ```
/// use stridekit::{Error, Quantized, View};
///
/// fn halves<Q: Quantized>(codes: [Q; 2], zero_point: Q) -> Result<[f32; 2], Error> {
///     let mut out = [0.0; 2];
///     View::new(&codes, [2])?.dequantize_into(&mut out, 0.5, zero_point)?;
///     Ok(out)
/// }
/// assert_eq!(halves([127u8, 131], 128)?, halves([-1i8, 3], 0)?);
/// # Ok::<(), Error>(())
/// ```
#[expect(private_bounds, reason = "so that only this crate can call its methods")]
pub trait Quantized: Element + Number {}

impl Quantized for i8 {}
impl Quantized for u8 {}
impl Quantized for i16 {}
impl Quantized for u16 {}

impl<R: Rank> ViewOf<'_, f32, R> {
    /// Writes `round(x / scale) + zero_point` of each element to `dst`, as ONNX's `QuantizeLinear`.
    ///
    /// Ties round to even, the sum saturates, and NaN gives the zero point.
    ///
    /// # Errors
    /// [`Error::InvalidScale`] unless the scale is positive and finite, and those of
    /// [`copy_into`](Self::copy_into).
    ///
    /// # Examples
    /// ```
    /// use stridekit::View;
    ///
    /// let mut codes = [0u8; 4];
    /// View::new(&[-1.0, 0.25, 0.75, 100.0], [4])?.quantize_into(&mut codes, 0.5, 128)?;
    /// assert_eq!(codes, [126, 128, 130, 255]);
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    #[inline]
    pub fn quantize_into<Q: Quantized>(
        &self,
        dst: &mut (impl Destination<Q> + ?Sized),
        scale: f32,
        zero_point: Q,
    ) -> Result<(), Error> {
        affine::whole(self, dst, scale, zero_point, quantize)
    }

    /// Like [`quantize_into`](Self::quantize_into), with a scale and a zero point for each position
    /// of `axis`.
    ///
    /// # Errors
    /// [`Error::AxisOutOfRange`] if there is no such axis, [`Error::ParameterCount`] if a list has
    /// another length than it, and those of [`quantize_into`](Self::quantize_into).
    ///
    /// # Examples
    /// ```
    /// use stridekit::View;
    ///
    /// let weights = View::new(&[1.0, -2.0, 10.0, -20.0], [2, 2])?;
    /// let mut codes = [0i8; 4];
    /// weights.quantize_axis_into(&mut codes, 0, &[0.25, 5.0], &[0, 1])?;
    /// assert_eq!(codes, [4, -8, 3, -3]);
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    #[inline]
    pub fn quantize_axis_into<Q: Quantized>(
        &self,
        dst: &mut (impl Destination<Q> + ?Sized),
        axis: usize,
        scales: &[f32],
        zero_points: &[Q],
    ) -> Result<(), Error> {
        affine::along(self, dst, axis, scales, zero_points, quantize)
    }
}

impl<Q: Quantized, R: Rank> ViewOf<'_, Q, R> {
    /// Writes `(x - zero_point) * scale` of each element to `dst`, as ONNX's `DequantizeLinear`.
    ///
    /// The difference is exact, and the product rounds once. The scale may be negative, or zero as
    /// that of a pruned channel is.
    ///
    /// # Errors
    /// [`Error::InvalidScale`] unless the scale is finite, and those of
    /// [`copy_into`](Self::copy_into).
    ///
    /// # Examples
    /// ```
    /// use stridekit::View;
    ///
    /// let mut values = [0.0; 3];
    /// View::new(&[0u8, 128, 131], [3])?.dequantize_into(&mut values, 0.5, 128)?;
    /// assert_eq!(values, [-64.0, 0.0, 1.5]);
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    #[inline]
    pub fn dequantize_into(
        &self,
        dst: &mut (impl Destination<f32> + ?Sized),
        scale: f32,
        zero_point: Q,
    ) -> Result<(), Error> {
        affine::whole(self, dst, scale, zero_point, dequantize)
    }

    /// Like [`dequantize_into`](Self::dequantize_into), with a scale and a zero point for each
    /// position of `axis`.
    ///
    /// # Errors
    /// [`Error::AxisOutOfRange`] if there is no such axis, [`Error::ParameterCount`] if a list has
    /// another length than it, and those of [`dequantize_into`](Self::dequantize_into).
    ///
    /// # Examples
    /// ```
    /// use stridekit::View;
    ///
    /// let codes = View::new(&[4i8, -8, 3, -3], [2, 2])?;
    /// let mut weights = [0.0; 4];
    /// codes.dequantize_axis_into(&mut weights, 0, &[0.25, 5.0], &[0, 1])?;
    /// assert_eq!(weights, [1.0, -2.0, 10.0, -20.0]);
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    #[inline]
    pub fn dequantize_axis_into(
        &self,
        dst: &mut (impl Destination<f32> + ?Sized),
        axis: usize,
        scales: &[f32],
        zero_points: &[Q],
    ) -> Result<(), Error> {
        affine::along(self, dst, axis, scales, zero_points, dequantize)
    }
}
