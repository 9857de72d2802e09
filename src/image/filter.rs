//! The filters, as polynomials in fixed point: weights need no float, and are the same on every target.
#![forbid(unsafe_code)]

/// How an output pixel is made of the source's pixels around it. Each is Pillow's filter of that name,
/// but that `Nearest` breaks ties exactly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Filter {
    /// The pixel under the output's centre: of `n` to `m`, number `(2i + 1) * n / (2m)`. Use it for labels.
    Nearest,
    /// The mean of the pixels whose centres lie within the output pixel.
    Box,
    /// A triangle, one pixel to each side.
    #[default]
    Bilinear,
    /// The cubic of Catmull and Rom (`a = -0.5`), two pixels to each side.
    Bicubic,
    /// A windowed sinc, three pixels to each side.
    Lanczos3,
}

/// The bits below the point, in distances and heights.
pub const POINT: u32 = 30;
const ONE: i64 = 1 << POINT;

impl Filter {
    /// The pixels from one end of the filter to the other.
    pub(crate) const fn width(self) -> u64 {
        match self {
            Self::Nearest | Self::Box => 1,
            Self::Bilinear => 2,
            Self::Bicubic => 4,
            Self::Lanczos3 => 6,
        }
    }

    /// The height at a distance `x` from the centre, which is from 0 to half the width.
    #[inline]
    pub(crate) fn height(self, x: i64) -> i64 {
        match self {
            Self::Nearest | Self::Box => ONE,
            Self::Bilinear => ONE.wrapping_sub(x),
            Self::Bicubic if x < ONE => polynomial(&[3 * ONE / 2, -5 * ONE / 2, 0, ONE], x),
            Self::Bicubic => polynomial(&[-ONE / 2, ONE, -ONE / 2, 0], x.wrapping_sub(ONE)),
            Self::Lanczos3 => lanczos(x),
        }
    }
}

/// `sinc(x) * sinc(x / 3)`. The formula for the sine of a triple angle gives the first from the second.
#[inline]
fn lanczos(x: i64) -> i64 {
    const PI_SQUARED: f64 = core::f64::consts::PI * core::f64::consts::PI;
    /// Taylor's series of `sinc(t)` in `t²`, highest power first. The next term is below 2⁻³⁰ up to 1.
    const SINC: [i64; 10] = {
        let (mut terms, mut term, mut k) = ([0; 10], ONE as f64, 0);
        while k < terms.len() {
            terms[terms.len() - 1 - k] = (term + 0.5f64.copysign(term)) as i64;
            term *= -PI_SQUARED / ((2 * k + 2) * (2 * k + 3)) as f64;
            k += 1;
        }
        terms
    };
    let third = times(x, const { (ONE + 1) / 3 });
    let square = times(third, third);
    let sinc = polynomial(&SINC, square);
    let window = times(sinc, sinc);
    let triple =
        times(times(square, window), const { (PI_SQUARED * 4.0 / 3.0 * ONE as f64) as i64 });
    times(window, ONE.wrapping_sub(triple))
}

#[inline(always)]
fn polynomial(coefficients: &[i64], x: i64) -> i64 {
    coefficients.iter().fold(0, |sum, &coefficient| times(sum, x).wrapping_add(coefficient))
}

/// No product here is above 4.
#[inline(always)]
fn times(a: i64, b: i64) -> i64 {
    a.wrapping_mul(b).wrapping_add(ONE / 2) >> POINT
}
