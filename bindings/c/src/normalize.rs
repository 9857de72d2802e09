//! What a model does to its input's bytes: normalising them, and perhaps quantising the result.

use core::mem::MaybeUninit;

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

/// Room for a [`Table`].
#[repr(C)]
pub struct Quantizer {
    opaque: [u32; 208],
}

/// The code of each byte. A quantizer that is still all zeros is `Blank`.
#[repr(u32)]
#[allow(clippy::large_enum_variant, reason = "it lies in the caller's memory")]
pub(crate) enum Table {
    #[expect(dead_code, reason = "only C makes it")]
    Blank = 0,
    ForAll(Quantize<i8, 1>),
    ForEach(Quantize<i8, 3>),
}

const _: () = assert!(size_of::<Table>() <= size_of::<Quantizer>());
const _: () = assert!(align_of::<Table>() <= align_of::<Quantizer>());

/// What most int8 models take. The compiler makes it, so the firmware needs no float.
static BYTE_LESS_128: Table =
    Table::ForAll(Quantize::new(image::Normalize::UNIT, 1.0 / 255.0, -128));

impl Table {
    /// The table of a quantizer, or the default one for null.
    ///
    /// # Safety
    /// If `quantizer` is aligned and not null, it must be all zeros or come from
    /// [`stridekit_quantizer_init`], and stay unchanged during `'a`.
    pub(crate) unsafe fn of<'a>(quantizer: *const Quantizer) -> Result<&'a Self, Status> {
        if quantizer.is_null() {
            return Ok(&BYTE_LESS_128);
        }
        check(quantizer)?;
        // SAFETY: a table fits, and the caller vouches that one lies there; zeros are `Blank`.
        Ok(unsafe { &*quantizer.cast() })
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
        // SAFETY: it is aligned and not null, so the caller vouches for it, and a table fits.
        let table = unsafe { &mut *quantizer.cast::<MaybeUninit<Table>>() };
        match normalize.count {
            1 => fill(table, &normalize.for_all(), scale, zero_point, Table::ForAll),
            _ => fill(table, &normalize.for_each(), scale, zero_point, Table::ForEach),
        }
        Ok(())
    })
}

#[inline(never)] // The stack holds only one kind of table.
fn fill<const N: usize>(
    table: &mut MaybeUninit<Table>,
    normalize: &image::Normalize<N>,
    scale: f32,
    zero_point: i8,
    kind: impl FnOnce(Quantize<i8, N>) -> Table,
) {
    table.write(kind(Quantize::new(*normalize, scale, zero_point)));
}
