//! Preparing a resizer, which lies at the start of the caller's scratch.

use core::ffi::c_void;
use core::mem::MaybeUninit;
use core::ops::Range;

use stridekit::{Error, image};

use crate::array::Array;
use crate::format::{Format, Layout, Resize};
use crate::orientation::STRIDEKIT_ORIENT_TRANSPOSE;
use crate::pointer::{check, read};
use crate::status::{
    Coded, STRIDEKIT_ERR_ARGUMENT, STRIDEKIT_ERR_SCRATCH, Status, report, require,
};

/// A prepared resize. C sees only its address.
pub struct Resizer {
    /// It is always `Ok`. As the crate returns it, it needs no copy on the stack.
    prepared: Result<image::Resizer<'static>, Error>,
    pub(crate) setting: Setting,
}

/// What the crate's resizer does not tell.
pub(crate) struct Setting {
    pub format: image::Format,
    pub layout: Layout,
    /// Whether strips finish columns of the tensor, and not rows.
    pub turned: bool,
    /// The addresses of the whole scratch.
    pub scratch: Range<usize>,
}

/// The most bytes before an aligned [`Resizer`], and up to its end.
const SLACK: usize = align_of::<Resizer>() - 1;
const HEAD: usize = SLACK + size_of::<Resizer>();

impl Resizer {
    /// # Safety
    /// If `resizer` is aligned and not null, it must come from [`stridekit_resizer_init`], and
    /// nothing else may have written its scratch since, or use it during `'a`.
    #[inline(always)]
    pub(crate) unsafe fn parts<'a>(
        resizer: *mut Self,
    ) -> Result<(&'a mut image::Resizer<'static>, &'a Setting), Status> {
        check(resizer)?;
        // SAFETY: it is aligned and not null, so the caller vouches for it.
        let Self { prepared, setting } = unsafe { &mut *resizer };
        Ok((prepared.as_mut().map_err(|_| STRIDEKIT_ERR_ARGUMENT)?, setting))
    }
}

/// The sizes of a resizer's buffers.
#[repr(C)]
#[allow(missing_docs, reason = "the header describes the fields")]
pub struct Needs {
    pub scratch_size: usize,
    pub channels: usize,
    pub most_rows: usize,
}

/// The crate's forms of two descriptors, which it accepts.
struct Request {
    format: image::Format,
    resize: image::Resize,
    layout: Layout,
    turned: bool,
}

impl Request {
    /// # Safety
    /// The rules at the top of `stridekit.h`.
    #[inline(always)]
    unsafe fn read<const ALL: bool>(
        format: *const Format,
        resize: *const Resize,
    ) -> Result<Self, Status> {
        // SAFETY: the caller vouches for any descriptor that is aligned and not null.
        let (frames, tensor) = unsafe { (read(format)?, read(resize)?) };
        let format = frames.translate::<ALL>()?;
        let resize = tensor.translate::<ALL>(format.size())?;
        let turned = frames.orientation >= STRIDEKIT_ORIENT_TRANSPOSE;
        Ok(Self { format, resize, layout: tensor.layout, turned })
    }

    #[inline(never)]
    fn channels(&self) -> Result<usize, Status> {
        self.resize.shape(self.format).map(|[_, _, channels]| channels).coded()
    }

    #[inline(never)]
    fn scratch_size(&self) -> usize {
        self.resize.scratch_len(self.format).saturating_add(HEAD)
    }
}

/// Tells the sizes of the buffers for strips of up to `strip_rows`.
///
/// # Safety
/// The rules at the top of `stridekit.h`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn stridekit_resizer_needs(
    needs: *mut Needs,
    format: *const Format,
    resize: *const Resize,
    strip_rows: usize,
) -> Status {
    report(|| {
        check(needs)?;
        // SAFETY: passed on from the caller.
        let request = unsafe { Request::read::<true>(format, resize) }?;
        let channels = request.channels()?;
        let most_rows = request.resize.most_rows(request.format, strip_rows);
        // SAFETY: it is aligned and not null, so the caller vouches for it.
        unsafe { needs.write(Needs { scratch_size: request.scratch_size(), channels, most_rows }) };
        Ok(())
    })
}

/// # Safety
/// The rules at the top of `stridekit.h`. The scratch is the resizer's for as long as that is used.
#[inline(always)]
unsafe fn init<const ALL: bool>(
    resizer: *mut *mut Resizer,
    format: *const Format,
    resize: *const Resize,
    scratch: *mut u8,
    size: usize,
) -> Result<(), Status> {
    check(resizer)?;
    // SAFETY: passed on from the caller.
    let request = unsafe { Request::read::<ALL>(format, resize) }?;
    request.channels()?;
    let span = Array::new(scratch, size)?.span();
    require(size >= request.scratch_size(), STRIDEKIT_ERR_SCRATCH)?;

    let Request { format, resize, layout, turned } = request;
    let place = scratch.wrapping_add(scratch.addr().wrapping_neg() & SLACK);
    let place = place.cast::<Resizer>();
    // SAFETY: `place` is aligned, and a resizer there ends within the first `HEAD` of the caller's
    // `size` bytes. The rest is initialised before it becomes a slice, which only the resizer keeps.
    // `resizer` is aligned and not null, so the caller vouches for it.
    unsafe {
        let (rest, len) = (scratch.add(HEAD), size.wrapping_sub(HEAD));
        rest.write_bytes(0, len);
        (&raw mut (*place).setting).write(Setting { format, layout, turned, scratch: span });
        let prepared = &mut *(&raw mut (*place).prepared).cast::<MaybeUninit<_>>();
        prepared.write(resize.prepare(format, core::slice::from_raw_parts_mut(rest, len)));
        resizer.write(place);
    }
    Ok(())
}

macro_rules! inits {
    ($(#[doc = $doc:literal] $name:ident<$all:literal>;)*) => {$(
        #[doc = $doc]
        ///
        /// # Safety
        /// The rules at the top of `stridekit.h`. The scratch is the resizer's for as long as that is used.
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(
            resizer: *mut *mut Resizer,
            format: *const Format,
            resize: *const Resize,
            scratch: *mut c_void,
            size: usize,
        ) -> Status {
            // SAFETY: passed on from the caller.
            report(|| unsafe { init::<$all>(resizer, format, resize, scratch.cast(), size) })
        }
    )*};
}

inits! {
    /// Works out the weights, in `scratch`.
    stridekit_resizer_init<true>;
    /// The same, for neither a box nor an alpha, whose code and floats it does not link.
    stridekit_resizer_init_small<false>;
}

/// Drops a frame whose strips have not all come.
///
/// # Safety
/// The rules at the top of `stridekit.h`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn stridekit_resizer_reset(resizer: *mut Resizer) -> Status {
    // SAFETY: passed on from the caller.
    report(|| unsafe { Resizer::parts(resizer) }.map(|(prepared, _)| prepared.reset()))
}

/// Changes a point of the tensor to where it is in the stored frame.
///
/// # Safety
/// The rules at the top of `stridekit.h`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn stridekit_resizer_to_source(
    resizer: *mut Resizer,
    x: *mut f32,
    y: *mut f32,
) -> Status {
    // SAFETY: the caller vouches for the resizer, and for any coordinate that `read` accepts.
    report(|| unsafe {
        [*y, *x] = Resizer::parts(resizer)?.0.to_source([read(y)?, read(x)?]);
        Ok(())
    })
}
