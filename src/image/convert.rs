//! What becomes of each resized sample on its way to the destination.

use core::marker::PhantomData;

use super::grid::{CHANNELS, COLUMNS, Grid, ROWS};
use super::kernel::moves;
use super::kernel::normalize::{self, Moments, fraction_of_byte, normalized};
use super::sample::Sample;
use crate::convert::affine::{check_scales, quantize, whole_steps};
use crate::element::{Number, Stored};
use crate::map::{self, In, Out};
use crate::nest::{Loop, Pointers};
use crate::simd::{self, BINARY16_LANES};
use crate::{Error, ParameterList, stage};

/// A conversion of resized samples `T` to a destination's elements `U`: [`Unchanged`], [`Normalize`],
/// [`Quantize`], or a reference to one. This trait is sealed.
#[expect(private_bounds, reason = "the seal")]
pub trait Convert<T, U>: Put<T, U> + Sync {}

/// The private half of [`Convert`].
pub(crate) trait Put<T, U> {
    /// Whether `put` only copies.
    const KEEPS: bool = false;

    fn check(&self, channels: usize) -> Result<(), Error>;

    /// # Safety
    /// As for [`moves::each`], with at most 4 channels.
    unsafe fn put(&self, to: &Grid, from: &Grid, shape: [usize; 3]);
}

impl<T, U, C: Convert<T, U>> Convert<T, U> for &C {}

impl<T, U, C: Put<T, U>> Put<T, U> for &C {
    const KEEPS: bool = C::KEEPS;

    #[inline]
    fn check(&self, channels: usize) -> Result<(), Error> {
        C::check(self, channels)
    }

    #[inline]
    unsafe fn put(&self, to: &Grid, from: &Grid, shape: [usize; 3]) {
        // SAFETY: passed on from the caller.
        unsafe { C::put(self, to, from, shape) }
    }
}

/// Keeps the resized samples, in the frame's own type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Unchanged;

impl<T: Sample> Convert<T, T> for Unchanged {}

impl<T: Sample> Put<T, T> for Unchanged {
    const KEEPS: bool = true;

    #[inline]
    fn check(&self, _: usize) -> Result<(), Error> {
        Ok(())
    }

    #[inline]
    unsafe fn put(&self, to: &Grid, from: &Grid, shape: [usize; 3]) {
        // SAFETY: passed on from the caller.
        unsafe { moves::copy(to, from, shape, size_of::<T>()) }
    }
}

/// Makes `(sample / white - mean) / std` of each resized sample, as `f32`, or with the `half` feature as
/// `f16` or `bf16`. White is 255 for bytes.
///
/// Each step rounds to `f32`, so the bits are those of torchvision's `ToTensor` and `Normalize`. There is a
/// `mean` and a `std` for each channel of the destination, in its order, or one for all.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Normalize<const N: usize> {
    /// Any finite numbers.
    pub mean: [f32; N],
    /// Any finite numbers but 0.
    pub std: [f32; N],
}

impl Normalize<1> {
    /// From 0 for black to 1 for white.
    pub const UNIT: Self = Self { mean: [0.0], std: [1.0] };
}

impl Normalize<3> {
    /// The red, green and blue of ImageNet, which most classifiers are trained with. For a BGR
    /// destination, reverse both lists.
    pub const IMAGENET: Self = Self { mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225] };
}

impl<const N: usize> Normalize<N> {
    /// It compares bits, which needs no library call where floats are soft.
    #[inline]
    fn check(&self, channels: usize) -> Result<(), Error> {
        if N != 1 && N != channels {
            let list = ParameterList::Moments;
            return Err(Error::ParameterCount {
                list,
                axis: CHANNELS,
                expected: channels,
                actual: N,
            });
        }
        for (channel, (mean, std)) in (0..4).zip(self.mean.iter().zip(&self.std)) {
            for (what, bits, least) in [("mean", mean.to_bits(), 0), ("std", std.to_bits(), 1)] {
                if !(least..f32::INFINITY.to_bits()).contains(&(bits & (u32::MAX >> 1))) {
                    return Err(Error::InvalidNormalization { channel, what, bits });
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn moments(&self) -> Moments {
        let listed = |list: &[f32; N]| {
            [0, 1, 2, 3].map(|channel| *list.get(if N == 1 { 0 } else { channel }).unwrap_or(&1.0))
        };
        [listed(&self.mean), listed(&self.std)]
    }
}

/// Writes `finish` of each normalised sample.
///
/// # Safety
/// As for [`Put::put`]. If `U` is a float, `finish` only rounds to it.
#[inline]
unsafe fn map_normalized<T: Sample, U: Stored>(
    to: &Grid,
    from: &Grid,
    shape: [usize; 3],
    moments: &Moments,
    finish: impl Fn(f32) -> U + Copy,
) {
    let value = move |sample: T, mean, std| finish(normalized(sample.fraction(), mean, std));
    if !stage::ENABLED {
        // SAFETY: passed on from the caller.
        return unsafe {
            moves::each(to, from, shape, |channel| {
                let (mean, std) = (moments[0][channel & 3], moments[1][channel & 3]);
                move |sample| value(sample, mean, std)
            })
        };
    }
    if size_of::<T>() == 1 && to.is_dense(1, size_of::<U>()) && from.is_dense(1, 1) {
        let narrow =
            simd::binary16_row(false).filter(|_| U::BINARY16 && shape[COLUMNS] >= BINARY16_LANES);
        if size_of::<U>() == size_of::<f32>() || narrow.is_some() {
            // SAFETY: passed on from the caller. Those sizes are of `u8` and of `f32`.
            return unsafe { normalize::planes(to, from, shape, moments, narrow) };
        }
    }
    // Where all channels are alike, pixels are one run.
    let varies = moments
        .iter()
        .any(|list| list[..shape[CHANNELS]].iter().any(|x| x.to_bits() != list[0].to_bits()));
    let mut nest = [CHANNELS, COLUMNS, ROWS].map(|axis| {
        let step = if axis == CHANNELS && varies { size_of::<f32>().cast_signed() } else { 0 };
        Loop::new(shape[axis], [to.strides[axis], from.strides[axis], step, step])
    });
    let [mean, std] = moments.each_ref().map(|list| list.as_ptr().cast_mut().cast());
    // SAFETY: the caller vouches for the grids, and the lists have four channels.
    unsafe {
        let make =
            move |[_, x, mean, std]: Pointers<4>| value(*x.cast(), *mean.cast(), *std.cast());
        let put = |place: *mut U, value| place.write(value);
        map::run::<4, (Out<U>, In<T>, In<f32>, In<f32>), U>(
            &mut nest,
            [to.first, from.first, mean, std],
            make,
            put,
        );
    }
}

/// Quantises wide samples. Unlike a closure in a method, it is not compiled again for each number of channels.
#[inline]
fn quantizer<Q: Number>(scale: f32, zero_point: Q) -> impl Fn(f32) -> Q + Copy {
    move |value| quantize(value, scale, zero_point)
}

macro_rules! floats {
    ($($float:ty)*) => {$(
        impl<T: Sample, const N: usize> Convert<T, $float> for Normalize<N> {}

        impl<T: Sample, const N: usize> Put<T, $float> for Normalize<N> {
            #[inline]
            fn check(&self, channels: usize) -> Result<(), Error> {
                Normalize::check(self, channels)
            }

            #[inline]
            unsafe fn put(&self, to: &Grid, from: &Grid, shape: [usize; 3]) {
                // SAFETY: passed on from the caller.
                unsafe { map_normalized::<T, $float>(to, from, shape, &self.moments(), Stored::from_wide) }
            }
        }
    )*};
}

floats!(f32);
#[cfg(feature = "half")]
floats!(half::f16 half::bf16);

/// Normalises each resized sample, and then [quantises](crate::ViewOf::quantize_into) it to `Q`, which is
/// `i8` or `u8`.
///
/// It holds the code of every byte in each of its `N` channels. Make it a `static`: the table then lies in
/// flash, and the firmware needs no float.
///
/// ```
/// use stridekit::View;
/// use stridekit::image::{Frame, Normalize, Quantize, Resize};
///
/// static INPUT: Quantize<i8, 1> = Quantize::new(Normalize::UNIT, 1.0 / 255.0, -128);
///
/// let (frame, mut scratch) = (Frame::new(View::new(&[0u8, 128, 255], [1, 3])?)?, [0; 512]);
/// let mut codes = [0; 3];
/// Resize::none().prepare(frame.format(), &mut scratch)?.run_with(&frame, &mut codes, &INPUT)?;
/// assert_eq!(codes, [-128, 0, 127]);
/// # Ok::<(), stridekit::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Quantize<Q, const N: usize> {
    normalize: Normalize<N>,
    scale: f32,
    zero_point: i16,
    codes: [[u8; 256]; N],
    code: PhantomData<Q>,
}

impl<const N: usize> Quantize<i8, N> {
    /// `scale` and `zero_point` are those of the model's input. Running checks them, and `normalize`.
    pub const fn new(normalize: Normalize<N>, scale: f32, zero_point: i8) -> Self {
        Self::tabled(normalize, scale, zero_point as i16, i8::MIN as i32)
    }
}

impl<const N: usize> Quantize<u8, N> {
    /// Like [`Quantize::new`], for a model that takes `u8`.
    pub const fn unsigned(normalize: Normalize<N>, scale: f32, zero_point: u8) -> Self {
        Self::tabled(normalize, scale, zero_point as i16, 0)
    }
}

impl<Q, const N: usize> Quantize<Q, N> {
    const fn tabled(normalize: Normalize<N>, scale: f32, zero_point: i16, least: i32) -> Self {
        let (mut codes, mut channel) = ([[0; 256]; N], 0);
        while channel < N {
            let mut byte = 0;
            while byte < 256 {
                let value = normalized(
                    fraction_of_byte(byte as u8),
                    normalize.mean[channel],
                    normalize.std[channel],
                );
                let above =
                    whole_steps(value, scale).wrapping_add(zero_point as i32).wrapping_sub(least);
                let above = if above < 0 {
                    0
                } else if above > 255 {
                    255
                } else {
                    above
                };
                codes[channel][byte] = above.wrapping_add(least) as u8;
                byte += 1;
            }
            channel += 1;
        }
        Self { normalize, scale, zero_point, codes, code: PhantomData }
    }
}

macro_rules! codes {
    ($($code:ty)*) => {$(
        impl<T: Sample, const N: usize> Convert<T, $code> for Quantize<$code, N> {}

        impl<T: Sample, const N: usize> Put<T, $code> for Quantize<$code, N> {
            #[inline]
            fn check(&self, channels: usize) -> Result<(), Error> {
                self.normalize.check(channels)?;
                check_scales::<$code>(&[self.scale])
            }

            #[inline]
            unsafe fn put(&self, to: &Grid, from: &Grid, shape: [usize; 3]) {
                let (scale, zero_point) = (self.scale, self.zero_point.cast_to::<$code>());
                // SAFETY: passed on from the caller. A sample of one byte is a `u8`, and so are a code's bits.
                unsafe {
                    if const { size_of::<T>() == 1 } {
                        moves::each(to, from, shape, |channel| {
                            let codes = self.codes.get(if N == 1 { 0 } else { channel });
                            move |byte: u8| codes.map_or(0, |codes| codes[usize::from(byte)])
                        });
                    } else {
                        map_normalized::<T, $code>(to, from, shape, &self.normalize.moments(), quantizer(scale, zero_point));
                    }
                }
            }
        }
    )*};
}

codes!(i8 u8);
