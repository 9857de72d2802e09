//! Copying a rectangle of pixels, in any orientation.

use stridekit::bytemuck::Pod;

use crate::image::{Image, ImageMut, flip};
use crate::orientation::{Orientation, Rect, Steps};
use crate::pointer::{apart, borrow, read};
use crate::region::Region;
use crate::status::{STRIDEKIT_ERR_ARGUMENT, Status, report};

/// The arguments that every blit has.
struct Blit {
    dst: *const ImageMut,
    x: usize,
    y: usize,
    src: *const Image,
    rect: *const Rect,
    orientation: Orientation,
}

impl Blit {
    /// Makes two new regions the valid ones of the destination and the turned source, which are
    /// apart.
    ///
    /// # Safety
    /// The rules at the top of `stridekit.h`.
    #[inline(never)] // One copy serves every size.
    unsafe fn describe(&self, to: &mut Region<2>, from: &mut Region<2>) -> Result<(), Status> {
        let Self { dst, x, y, src, rect, orientation } = *self;
        let steps = Steps::of(orientation)?;
        // SAFETY: the caller vouches for any descriptor that is aligned and not null, and nothing is
        // written to one here. Both kinds of image have one layout.
        let (dst, src, rect) = unsafe { (borrow(dst.cast::<Image>())?, borrow(src)?, read(rect)?) };
        src.describe(rect, from)?;
        if steps.flip_y {
            flip::<0>(from);
        }
        if steps.flip_x {
            flip::<1>(from);
        }
        if steps.transpose {
            from.shape.swap(0, 1);
            from.strides.swap(0, 1);
        }
        dst.describe(Rect { x, y, width: from.shape[1], height: from.shape[0] }, to)?;
        apart(to.span(), from.span())
    }

    /// Runs `work` on the valid regions of the destination and the source, which are apart.
    ///
    /// # Safety
    /// The rules at the top of `stridekit.h`.
    #[inline(always)]
    unsafe fn run<Pixel>(
        &self,
        work: impl FnOnce(&Region<2>, &Region<2>) -> Result<(), Status>,
    ) -> Status {
        report(|| {
            let (mut to, mut from) =
                (Region::new(size_of::<Pixel>()), Region::new(size_of::<Pixel>()));
            // SAFETY: passed on from the caller.
            unsafe { self.describe(&mut to, &mut from) }?;
            work(&to, &from)
        })
    }

    /// Moves each pixel as `Bytes`, or on a microcontroller as a `Word`.
    ///
    /// # Safety
    /// The rules at the top of `stridekit.h`.
    #[inline(always)]
    unsafe fn copy<Word: Pod, Bytes: Pod>(&self) -> Status {
        const { assert!(size_of::<Word>() == size_of::<Bytes>()) };
        let is_aligned = |region: &Region<2>| {
            let [rows, columns] = region.strides.map(isize::cast_unsigned);
            (region.first.addr() | rows | columns).is_multiple_of(align_of::<Word>())
        };
        // SAFETY: `run` gives valid regions of one shape in the caller's images, which are apart, with
        // elements the size of either type. A copy only writes its destination.
        unsafe {
            self.run::<Word>(|to, from| {
                if !cfg!(all(target_os = "none", target_pointer_width = "32")) {
                    to.write_from::<Bytes, _>(from, |dst, src| src.copy_into(dst))
                } else if is_aligned(to) && is_aligned(from) {
                    to.write_from::<Word, _>(from, |dst, src| src.copy_into(dst))
                } else {
                    copy_unaligned::<Bytes>(to, from);
                    Ok(())
                }
            })
        }
    }

    /// # Safety
    /// The rules at the top of `stridekit.h`.
    #[inline(always)]
    unsafe fn swap(&self) -> Status {
        // SAFETY: `run` gives valid regions of the caller's pixels, which are apart and the size of
        // a `u16`. The swap only writes its destination.
        unsafe {
            self.run::<u16>(|to, from| {
                to.write_from::<u16, _>(from, |dst, src| src.swap_bytes_into(dst))
            })
        }
    }
}

/// Framebuffers are rarely unaligned, and the crate's kernels for that would double a blit's flash.
///
/// # Safety
/// The regions must be valid and apart, of one shape, with elements of `Bytes`, which needs no
/// alignment. `to`'s must be writable, and no other thread may use them or write `from`'s.
#[inline(never)]
unsafe fn copy_unaligned<Bytes: Pod>(to: &Region<2>, from: &Region<2>) {
    let (mut rows, [height, width]) = ([to.first, from.first], to.shape);
    let step = |[dst, src]: [*mut u8; 2], axis: usize| {
        [dst.wrapping_offset(to.strides[axis]), src.wrapping_offset(from.strides[axis])]
    };
    for _ in 0..height {
        let mut at = rows;
        for _ in 0..width {
            // SAFETY: these are the elements of the two regions at one index.
            unsafe { at[0].cast::<Bytes>().write(at[1].cast::<Bytes>().read()) };
            // This keeps the loop from being unrolled.
            at = core::hint::black_box(step(at, 1));
        }
        rows = step(rows, 0);
    }
}

macro_rules! blits {
    ($(#[doc = $doc:literal] $name:ident: $method:ident $(<$word:ty, $bytes:ty>)?;)*) => {$(
        #[doc = $doc]
        ///
        /// # Safety
        /// The rules at the top of `stridekit.h`.
        #[unsafe(no_mangle)]
        #[inline(never)] // A program may call both this and `stridekit_blit`.
        pub unsafe extern "C" fn $name(
            dst: *const ImageMut,
            x: usize,
            y: usize,
            src: *const Image,
            rect: *const Rect,
            orientation: Orientation,
        ) -> Status {
            // SAFETY: passed on from the caller.
            unsafe { Blit { dst, x, y, src, rect, orientation }.$method$(::<$word, $bytes>)?() }
        }
    )*};
}

blits! {
    /// [`stridekit_blit`] for pixels of one byte.
    stridekit_blit_1: copy<u8, u8>;
    /// [`stridekit_blit`] for pixels of two bytes.
    stridekit_blit_2: copy<u16, [u8; 2]>;
    /// [`stridekit_blit`] for pixels of three bytes.
    stridekit_blit_3: copy<[u8; 3], [u8; 3]>;
    /// [`stridekit_blit`] for pixels of four bytes.
    stridekit_blit_4: copy<u32, [u8; 4]>;
    /// [`stridekit_blit`] for aligned pixels of two bytes, which change places.
    stridekit_blit_swap_bytes: swap;
}

/// Gives `rect` of `src` an `orientation`, and copies it to `dst` with its top left corner at
/// (`x`, `y`).
///
/// # Safety
/// The rules at the top of `stridekit.h`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn stridekit_blit(
    dst: *const ImageMut,
    x: usize,
    y: usize,
    src: *const Image,
    rect: *const Rect,
    pixel_size: usize,
    orientation: Orientation,
) -> Status {
    let blit = match pixel_size {
        1 => stridekit_blit_1,
        2 => stridekit_blit_2,
        3 => stridekit_blit_3,
        4 => stridekit_blit_4,
        _ => return STRIDEKIT_ERR_ARGUMENT,
    };
    // SAFETY: passed on from the caller.
    unsafe { blit(dst, x, y, src, rect, orientation) }
}
