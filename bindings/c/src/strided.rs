//! Copying, padding and reducing views, with a function for each type.

use core::mem::MaybeUninit;
use core::ops::Range;

use stridekit::Pad;
use stridekit::bytemuck::{Pod, cast};
use stridekit::reduce::{ArgMax, ArgMin, Max, Mean, Min, Reduction, RoundedMean, Sum};

use crate::axes::Axes;
use crate::pointer::{apart, borrow, read};
use crate::region::Region;
use crate::status::{Coded, STRIDEKIT_ERR_ARGUMENT, Status, report};
use crate::view::{View, ViewMut};

/// The most axes of a view in a call that names its type. Later releases may raise it.
pub const STRIDEKIT_MAX_TYPED_RANK: usize = 6;

/// The rank of every Rust view made here. More would not fit 1 KiB of stack.
const RANK: usize = STRIDEKIT_MAX_TYPED_RANK;

/// A `STRIDEKIT_PAD_*` constant.
pub type Border = u32;

/// The value given.
pub const STRIDEKIT_PAD_CONSTANT: Border = 1;
/// The nearest element.
pub const STRIDEKIT_PAD_EDGE: Border = 2;
/// The axis mirrored about its end elements, which are not doubled.
pub const STRIDEKIT_PAD_REFLECT: Border = 3;
/// The axis over and over.
pub const STRIDEKIT_PAD_WRAP: Border = 4;

type Dst<'a, U> = stridekit::ViewMut<'a, U, RANK>;
type Src<'a, T> = stridekit::View<'a, T, RANK>;

/// Makes `region` the valid one of a view of elements of `size` bytes. Returns its rank and its span.
///
/// # Safety
/// The rules at the top of `stridekit.h`.
#[inline(never)] // One copy serves both sides and every type.
unsafe fn describe(
    view: *const View,
    size: usize,
    region: &mut MaybeUninit<Region<RANK>>,
) -> Result<(usize, Range<usize>), Status> {
    // SAFETY: the caller vouches for a descriptor and its lists, and nothing is written to them here.
    unsafe {
        let view = borrow(view)?;
        Ok((view.rank, view.describe(region.write(Region::new(size)))?))
    }
}

/// Makes the two views and reads the axes, in places that it is given: a small stack has no room
/// for copies.
///
/// # Safety
/// The rules at the top of `stridekit.h`, during `'a`. No element of the destination may be read
/// before it is written.
#[inline(never)] // The regions have left the stack before a kernel runs.
unsafe fn make_views<'a, T: Pod, U: Pod>(
    (dst, dst_view): (*const ViewMut, &mut MaybeUninit<Dst<'a, U>>),
    (src, src_view): (*const View, &mut MaybeUninit<Src<'a, T>>),
    mask: u64,
    axes: &mut MaybeUninit<Axes<RANK>>,
) -> Result<(), Status> {
    let (mut to, mut from) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: both kinds of descriptor have one layout. After `Ok`, `describe` has made valid regions
    // of these types in the caller's buffers. They are apart, and a new axis of length 1 keeps one valid.
    unsafe {
        let (dst_rank, dst_span) = describe(dst.cast(), size_of::<U>(), &mut to)?;
        let (src_rank, src_span) = describe(src, size_of::<T>(), &mut from)?;
        apart(dst_span, src_span)?;
        let (to, from) = (to.assume_init_mut(), from.assume_init_ref());
        axes.write(Axes::of(mask, [dst_rank, src_rank], to)?);
        dst_view.write(to.view_mut()?);
        src_view.write(from.view()?);
    }
    Ok(())
}

/// The body of an entry point. `work` takes the destination, the source and the axes of `mask`. If
/// it is large it should not be inlined, or its frame would lie under that of [`make_views`].
///
/// # Safety
/// The rules at the top of `stridekit.h`. `work` must read no element of the destination that it
/// has not written.
#[inline(always)]
unsafe fn with_views<T: Pod, U: Pod>(
    dst: *const ViewMut,
    src: *const View,
    mask: u64,
    work: impl FnOnce(&mut Dst<'_, U>, &Src<'_, T>, &[usize]) -> Result<(), Status>,
) -> Status {
    let (mut to, mut from, mut axes) =
        (MaybeUninit::uninit(), MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: passed on from the caller. After `Ok` all three are initialised, and they end with this call.
    report(
        #[inline(always)]
        || unsafe {
            make_views((dst, &mut to), (src, &mut from), mask, &mut axes)?;
            work(to.assume_init_mut(), from.assume_init_ref(), axes.assume_init_ref().list())
        },
    )
}

/// # Safety
/// The rules at the top of `stridekit.h`.
unsafe fn copy<T: Pod>(dst: *const ViewMut, src: *const View) -> Status {
    // SAFETY: passed on from the caller. A copy only writes its destination.
    unsafe { with_views::<T, T>(dst, src, 0, |dst, src, _| src.copy_into(dst).coded()) }
}

/// # Safety
/// The rules at the top of `stridekit.h`.
#[inline(always)]
unsafe fn reduce<T: Pod, Op: Reduction<T, Output: Pod>>(
    dst: *const ViewMut,
    src: *const View,
    mask: u64,
    op: Op,
) -> Status {
    // SAFETY: passed on from the caller. A reduction reads only outputs that it has written.
    unsafe {
        with_views::<T, _>(
            dst,
            src,
            mask,
            #[inline(never)]
            |dst, src, axes| src.reduce_into(dst, op, axes).coded(),
        )
    }
}

/// The widths of the border on each axis of `src`.
///
/// # Safety
/// The rules at the top of `stridekit.h`.
#[inline(always)]
unsafe fn widths(
    src: *const View,
    lists: [*const usize; 2],
) -> Result<[(usize, usize); RANK], Status> {
    let mut widths = [(0, 0); RANK];
    // SAFETY: the caller vouches for a descriptor, and for `rank` values in a list whose first is accepted.
    unsafe {
        for (axis, pair) in (0..borrow(src)?.rank).zip(&mut widths) {
            *pair = (read(lists[0].wrapping_add(axis))?, read(lists[1].wrapping_add(axis))?);
        }
    }
    Ok(widths)
}

/// # Safety
/// The rules at the top of `stridekit.h`.
unsafe fn pad<T: Pod>(
    dst: *const ViewMut,
    src: *const View,
    lists: [*const usize; 2],
    border: Border,
    value: T,
) -> Status {
    let mode = match border {
        STRIDEKIT_PAD_CONSTANT => Pad::Constant(value),
        STRIDEKIT_PAD_EDGE => Pad::Edge,
        STRIDEKIT_PAD_REFLECT => Pad::Reflect,
        STRIDEKIT_PAD_WRAP => Pad::Wrap,
        _ => return STRIDEKIT_ERR_ARGUMENT,
    };
    // SAFETY: passed on from the caller. A border is made only of places that have been written.
    unsafe {
        with_views::<T, T>(
            dst,
            src,
            0,
            #[inline(never)]
            |to, from, _| from.pad_into(to, widths(src, lists)?, mode).coded(),
        )
    }
}

macro_rules! moves {
    ($($copy:ident, $pad:ident($element:ty as $bits:ty),)*) => {$(
        /// Copies between two views of one shape.
        ///
        /// # Safety
        /// The rules at the top of `stridekit.h`.
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $copy(dst: *const ViewMut, src: *const View) -> Status {
            // SAFETY: passed on from the caller.
            unsafe { copy::<$bits>(dst, src) }
        }

        /// Copies `src` with a border of `before[i]` and `after[i]` elements on each axis `i`.
        ///
        /// # Safety
        /// The rules at the top of `stridekit.h`.
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $pad(
            dst: *const ViewMut,
            src: *const View,
            before: *const usize,
            after: *const usize,
            border: Border,
            value: $element,
        ) -> Status {
            // SAFETY: passed on from the caller.
            unsafe { pad::<$bits>(dst, src, [before, after], border, cast(value)) }
        }
    )*};
}

macro_rules! reductions {
    ($op:ident: $($name:ident($element:ty),)*) => {$(
        #[doc = concat!("`", stringify!($op), "` along the axes in `axis_mask`.")]
        ///
        /// # Safety
        /// The rules at the top of `stridekit.h`.
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(
            dst: *const ViewMut,
            src: *const View,
            axis_mask: u64,
        ) -> Status {
            // SAFETY: passed on from the caller.
            unsafe { reduce::<$element, _>(dst, src, axis_mask, $op) }
        }
    )*};
}

moves! {
    stridekit_copy_i8, stridekit_pad_i8(i8 as u8),
    stridekit_copy_u8, stridekit_pad_u8(u8 as u8),
    stridekit_copy_i16, stridekit_pad_i16(i16 as u16),
    stridekit_copy_u16, stridekit_pad_u16(u16 as u16),
    stridekit_copy_i32, stridekit_pad_i32(i32 as u32),
    stridekit_copy_f32, stridekit_pad_f32(f32 as u32),
}

reductions! { Min:
    stridekit_min_axes_i8(i8), stridekit_min_axes_u8(u8),
    stridekit_min_axes_i16(i16), stridekit_min_axes_u16(u16),
    stridekit_min_axes_i32(i32), stridekit_min_axes_f32(f32),
}

reductions! { Max:
    stridekit_max_axes_i8(i8), stridekit_max_axes_u8(u8),
    stridekit_max_axes_i16(i16), stridekit_max_axes_u16(u16),
    stridekit_max_axes_i32(i32), stridekit_max_axes_f32(f32),
}

reductions! { ArgMin:
    stridekit_argmin_axes_i8(i8), stridekit_argmin_axes_u8(u8),
    stridekit_argmin_axes_i16(i16), stridekit_argmin_axes_u16(u16),
    stridekit_argmin_axes_i32(i32), stridekit_argmin_axes_f32(f32),
}

reductions! { ArgMax:
    stridekit_argmax_axes_i8(i8), stridekit_argmax_axes_u8(u8),
    stridekit_argmax_axes_i16(i16), stridekit_argmax_axes_u16(u16),
    stridekit_argmax_axes_i32(i32), stridekit_argmax_axes_f32(f32),
}

reductions! { Sum:
    stridekit_sum_axes_i8(i8), stridekit_sum_axes_u8(u8),
    stridekit_sum_axes_i16(i16), stridekit_sum_axes_u16(u16),
    stridekit_sum_axes_i32(i32), stridekit_sum_axes_f32(f32),
}

reductions! { Mean:
    stridekit_mean_axes_i8(i8), stridekit_mean_axes_u8(u8),
    stridekit_mean_axes_i16(i16), stridekit_mean_axes_u16(u16),
    stridekit_mean_axes_i32(i32), stridekit_mean_axes_f32(f32),
}

reductions! { RoundedMean:
    stridekit_rounded_mean_axes_i8(i8), stridekit_rounded_mean_axes_u8(u8),
    stridekit_rounded_mean_axes_i16(i16), stridekit_rounded_mean_axes_u16(u16),
    stridekit_rounded_mean_axes_i32(i32),
}
