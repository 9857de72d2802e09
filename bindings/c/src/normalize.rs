//! What a model does to its input's bytes: normalising them, and perhaps quantising the result.

use stridekit::image::{self, Quantize};

use crate::pointer::{check, read};
use crate::status::{STRIDEKIT_ERR_ARGUMENT, STRIDEKIT_ERR_SCALE, Status, report, require};

/// `(byte / 255 - mean) / std`, with one pair for all channels or one for each of three.
#[repr(C)]
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "the header describes the fields")]
pub struct Normalize {
    pub count: usize,
    pub mean: [f32; 3],
    pub std: [f32; 3],
}

impl Normalize {
    pub(crate) fn for_all(&self) -> image::Normalize<1> {
        image::Normalize { mean: [self.mean[0]], std: [self.std[0]] }
    }

    pub(crate) fn for_each(&self) -> image::Normalize<3> {
        image::Normalize { mean: self.mean, std: self.std }
    }
}

/// Room for a [`Stored`] table. One that is all zeros has none.
#[repr(C)]
pub struct Quantizer {
    opaque: [u32; 208],
}

/// The code of each byte, in `N` channels.
#[repr(C)]
struct Stored<const N: usize> {
    /// It is `N`.
    count: u32,
    codes: Quantize<i8, N>,
}

const _: () = assert!(size_of::<Stored<3>>() <= size_of::<Quantizer>());
const _: () = assert!(align_of::<Stored<3>>() <= align_of::<Quantizer>());

/// What most int8 models take. The compiler makes it, so the firmware needs no float.
static BYTE_LESS_128: Quantize<i8, 1> = Quantize::new(image::Normalize::UNIT, 1.0 / 255.0, -128);

pub(crate) enum Table<'a> {
    ForAll(&'a Quantize<i8, 1>),
    ForEach(&'a Quantize<i8, 3>),
}

impl Table<'_> {
    /// The table of a quantizer, or the default one for null.
    ///
    /// # Safety
    /// If `quantizer` is aligned and not null, it must be all zeros or come from
    /// [`stridekit_quantizer_init`], and stay unchanged while the table is used.
    pub(crate) unsafe fn of(quantizer: *const Quantizer) -> Result<Self, Status> {
        if quantizer.is_null() {
            return Ok(Self::ForAll(&BYTE_LESS_128));
        }
        // SAFETY: the caller vouches for one that `read` accepts. Its first word tells what it holds.
        unsafe {
            match read(quantizer.cast::<u32>())? {
                1 => Ok(Self::ForAll(&(*quantizer.cast::<Stored<1>>()).codes)),
                3 => Ok(Self::ForEach(&(*quantizer.cast::<Stored<3>>()).codes)),
                _ => Err(STRIDEKIT_ERR_ARGUMENT),
            }
        }
    }
}

/// Works out the code of each byte, for a model whose input has this `scale` and `zero_point`.
///
/// # Safety
/// The rules at the top of `stridekit.h`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn stridekit_quantizer_init(
    quantizer: *mut Quantizer,
    normalize: *const Normalize,
    scale: f32,
    zero_point: i8,
) -> Status {
    report(|| {
        check(quantizer)?;
        // SAFETY: the caller vouches for any descriptor that is aligned and not null.
        let normalize = unsafe { read(normalize) }?;
        require(matches!(normalize.count, 1 | 3), STRIDEKIT_ERR_ARGUMENT)?;
        // The crate would refuse these only when the first strip comes.
        let mut pairs = normalize.mean.iter().zip(&normalize.std).take(normalize.count);
        let usable = pairs.all(|(mean, std)| mean.is_finite() && std.is_finite() && *std != 0.0);
        require(usable && scale.is_finite() && scale > 0.0, STRIDEKIT_ERR_SCALE)?;
        // SAFETY: it is aligned and not null, so the caller vouches for it, and either table fits.
        unsafe {
            match normalize.count {
                1 => store(quantizer.cast(), &normalize.for_all(), scale, zero_point),
                _ => store(quantizer.cast(), &normalize.for_each(), scale, zero_point),
            }
        }
        Ok(())
    })
}

/// # Safety
/// `place` must be aligned and writable.
#[inline(never)] // The stack holds only one table.
unsafe fn store<const N: usize>(
    place: *mut Stored<N>,
    normalize: &image::Normalize<N>,
    scale: f32,
    zero_point: i8,
) {
    // SAFETY: passed on from the caller. Neither field has anything to drop.
    unsafe {
        (*place).count = N as u32;
        (*place).codes = Quantize::new(*normalize, scale, zero_point);
    }
}
