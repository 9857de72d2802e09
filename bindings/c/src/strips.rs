//! Giving a resizer the strips of a frame.

use core::ffi::c_void;

use stridekit::bytemuck::Pod;
use stridekit::image::{self, Convert, Frame, Unchanged};
use stridekit::{Slice, ViewMut};

use crate::array::Array;
use crate::format::{STRIDEKIT_LAYOUT_CHW, STRIDEKIT_LAYOUT_ROWS};
use crate::normalize::{Normalize, Quantizer, Table};
use crate::pointer::{apart, check, extent, read};
use crate::resizer::{Resizer, Setting};
use crate::status::{Coded, STRIDEKIT_ERR_ARGUMENT, STRIDEKIT_ERR_OUT_OF_BOUNDS, Status, report};

/// Whole rows of a frame, as it is stored.
#[repr(C)]
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "the header describes the fields")]
pub struct Strip {
    pub data: *const c_void,
    pub size: usize,
    pub top: usize,
    pub rows: usize,
    pub pitch: usize,
}

/// The rows of the tensor that a strip has finished, or after a quarter turn its columns.
#[repr(C)]
#[allow(missing_docs, reason = "the names say it all")]
pub struct Rows {
    pub first: usize,
    pub count: usize,
}

/// The checked operands of a push.
struct Operands<'a, U> {
    top: usize,
    frame: Frame<'a>,
    /// Where the lines go that the strip finishes.
    lines: ViewMut<'a, U, 3>,
}

/// # Safety
/// The rules at the top of `stridekit.h`, during `'a`. No element of the destination may be read
/// before it is written.
#[inline(never)] // Its temporaries have left the stack before a kernel runs.
unsafe fn operands<'a, U: Pod>(
    (resizer, setting): (&image::Resizer<'_>, &Setting),
    strip: *const Strip,
    (dst, count): (*mut U, usize),
) -> Result<Operands<'a, U>, Status> {
    // SAFETY: the caller vouches for any descriptor that is aligned and not null.
    let Strip { data, size, top, rows, pitch } = unsafe { read(strip) }?;
    let (src, dst) = (Array::new(data.cast::<u8>(), size)?, Array::new(dst, count)?);
    apart(src.span(), dst.span())?;
    apart(src.span(), setting.scratch.clone())?;
    apart(dst.span(), setting.scratch.clone())?;
    // SAFETY: the caller vouches for both arrays, which are apart, also from the resizer.
    let (bytes, elements) = unsafe { (src.slice(), dst.slice_mut()) };

    let format = setting.format.strip(rows);
    let frame = match (pitch, bytes.get(..format.byte_len())) {
        (0, packed) => Frame::from_bytes(packed.unwrap_or(bytes), format),
        _ => Frame::from_padded_bytes(bytes, format, pitch),
    };
    let frame = frame.coded()?;

    let (mut shape, mut lines) = (resizer.shape(), resizer.next_rows(rows));
    let axis = usize::from(setting.turned);
    if setting.layout == STRIDEKIT_LAYOUT_ROWS {
        (shape[axis], lines) = (lines.len(), 0..lines.len());
    }
    let [height, width, channels] = shape;
    let needed = height.saturating_mul(width).saturating_mul(channels);
    let elements = elements.get_mut(..needed).ok_or(STRIDEKIT_ERR_OUT_OF_BOUNDS)?;
    let tensor = match setting.layout {
        STRIDEKIT_LAYOUT_CHW => image::chw(elements, [channels, height, width]),
        _ => ViewMut::new(elements, shape),
    };
    let mut part = [Slice::ALL; 3];
    part[axis] = lines.into();
    Ok(Operands { top, frame, lines: tensor.and_then(|all| all.slice(part)).coded()? })
}

impl<U> Operands<'_, U> {
    #[inline(always)]
    fn push(
        &mut self,
        resizer: &mut image::Resizer<'_>,
        convert: impl Convert<u8, U>,
    ) -> Result<Rows, Status> {
        let lines = resizer.push(self.top, &self.frame, &mut self.lines, convert);
        lines.map(|lines| Rows { first: lines.start, count: lines.len() }).coded()
    }
}

/// Runs `push` on checked operands, and tells a `written` that is not null what it gives.
///
/// # Safety
/// The rules at the top of `stridekit.h`. `push` must only write the destination.
#[inline(always)]
unsafe fn with_operands<U: Pod>(
    resizer: *mut Resizer,
    strip: *const Strip,
    dst: (*mut U, usize),
    written: *mut Rows,
    push: impl FnOnce(&mut Operands<'_, U>, &mut image::Resizer<'_>) -> Result<Rows, Status>,
) -> Result<(), Status> {
    if !written.is_null() {
        check(written)?;
    }
    // SAFETY: passed on from the caller. The operands end before `written` is written, which is
    // aligned if it is not null.
    unsafe {
        let (resizer, setting) = Resizer::parts(resizer)?;
        let rows = match &mut operands((resizer, setting), strip, dst) {
            Ok(operands) => push(operands, resizer)?,
            Err(status) => return Err(*status),
        };
        if !written.is_null() {
            written.write(rows);
        }
    }
    Ok(())
}

/// Takes the next strip, and writes the bytes that it finishes.
///
/// # Safety
/// The rules at the top of `stridekit.h`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn stridekit_resizer_push_u8(
    resizer: *mut Resizer,
    strip: *const Strip,
    dst: *mut u8,
    count: usize,
    written: *mut Rows,
) -> Status {
    // SAFETY: passed on from the caller.
    report(|| unsafe {
        with_operands(resizer, strip, (dst, count), written, |all, resizer| {
            all.push(resizer, Unchanged)
        })
    })
}

/// Takes the next strip, and writes the codes that it finishes.
///
/// # Safety
/// The rules at the top of `stridekit.h`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn stridekit_resizer_push_i8(
    resizer: *mut Resizer,
    strip: *const Strip,
    dst: *mut i8,
    count: usize,
    written: *mut Rows,
    quantizer: *const Quantizer,
) -> Status {
    // SAFETY: passed on from the caller. The table is apart from the destination.
    report(|| unsafe {
        if !quantizer.is_null() {
            apart(Array::new(dst, count)?.span(), extent(quantizer, 1)?)?;
        }
        let table = Table::of(quantizer)?;
        with_operands(resizer, strip, (dst, count), written, |all, resizer| match table {
            Table::ForAll(codes) => all.push(resizer, codes),
            Table::ForEach(codes) => all.push(resizer, codes),
        })
    })
}

/// Takes the next strip, and writes the normalised floats that it finishes.
///
/// # Safety
/// The rules at the top of `stridekit.h`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn stridekit_resizer_push_f32(
    resizer: *mut Resizer,
    strip: *const Strip,
    dst: *mut f32,
    count: usize,
    written: *mut Rows,
    normalize: *const Normalize,
) -> Status {
    // SAFETY: passed on from the caller.
    report(|| unsafe {
        let normalize = read(normalize)?;
        with_operands(resizer, strip, (dst, count), written, |all, resizer| match normalize.count {
            1 => all.push(resizer, normalize.for_all()),
            3 => all.push(resizer, normalize.for_each()),
            _ => Err(STRIDEKIT_ERR_ARGUMENT),
        })
    })
}
