//! Copying, padding and reducing views, with a function for each type.

use stridekit::Pad;
use stridekit::bytemuck::{Pod, cast};
use stridekit::reduce::{ArgMax, ArgMin, Max, Mean, Min, Reduction, RoundedMean, Sum};

use crate::axes::Axes;
use crate::pointer::{apart, read, read_list};
use crate::region::Region;
use crate::status::{STRIDEKIT_ERR_ARGUMENT, Status, code, report};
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

/// The checked operands of a call.
struct Operands<'a, T, U> {
    dst: stridekit::ViewMut<'a, U, RANK>,
    src: stridekit::View<'a, T, RANK>,
    axes: Axes<RANK>,
}

/// Makes `to` and `from` the valid regions of two views, which are apart and of one rank once `to`
/// has any axes of `mask` that it dropped.
///
/// # Safety
/// The rules at the top of `stridekit.h`.
#[inline(never)] // One copy serves every type.
unsafe fn describe(
    (dst, to): (*const ViewMut, &mut Region<RANK>),
    (src, from): (*const View, &mut Region<RANK>),
    mask: u64,
) -> Result<Axes<RANK>, Status> {
    // SAFETY: the caller vouches for any descriptor that is aligned and not null.
    let (dst, src) = unsafe { (View::from(read(dst)?), read(src)?) };
    // SAFETY: the caller vouches for the lists in the same way.
    unsafe { apart(dst.describe(to)?, src.describe(from)?) }?;
    Axes::of(mask, [dst.rank, src.rank], to)
}

/// # Safety
/// The rules at the top of `stridekit.h`, during `'a`. No element of the destination may be read
/// before it is written.
#[inline(never)] // The regions have left the stack before a kernel runs.
unsafe fn operands<'a, T: Pod, U: Pod>(
    dst: *const ViewMut,
    src: *const View,
    mask: u64,
) -> Result<Operands<'a, T, U>, Status> {
    let (mut to, mut from) = (Region::new(size_of::<U>()), Region::new(size_of::<T>()));
    // SAFETY: `describe` gives valid regions of these types that are apart, in the caller's buffers.
    unsafe {
        let axes = describe((dst, &mut to), (src, &mut from), mask)?;
        Ok(Operands { dst: to.view_mut()?, src: from.view()?, axes })
    }
}

/// The body of an entry point. The operands are borrowed where they lie: `?` would put them on the
/// stack twice.
///
/// # Safety
/// The rules at the top of `stridekit.h`. `work` must read no element of the destination that it
/// has not written.
#[inline(always)]
unsafe fn with_operands<T: Pod, U: Pod>(
    dst: *const ViewMut,
    src: *const View,
    mask: u64,
    work: impl FnOnce(&mut Operands<'_, T, U>) -> Result<(), Status>,
) -> Status {
    // SAFETY: passed on from the caller. The operands end with this call.
    report(|| unsafe { operands(dst, src, mask) }.as_mut().map_err(|status| *status).and_then(work))
}

/// # Safety
/// The rules at the top of `stridekit.h`.
unsafe fn copy<T: Pod>(dst: *const ViewMut, src: *const View) -> Status {
    // SAFETY: passed on from the caller. A copy only writes its destination.
    unsafe {
        with_operands::<T, T>(dst, src, 0, |all| all.src.copy_into(&mut all.dst).map_err(code))
    }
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
        with_operands::<T, _>(dst, src, mask, |Operands { dst, src, axes }| {
            src.reduce_into(dst, op, axes.list()).map_err(code)
        })
    }
}

/// The widths of the border on each axis of `src`.
///
/// # Safety
/// The rules at the top of `stridekit.h`.
#[inline(never)] // The two lists have left the stack before a kernel runs.
unsafe fn widths(
    src: *const View,
    lists: [*const usize; 2],
) -> Result<[(usize, usize); RANK], Status> {
    let [mut before, mut after] = [[0; RANK]; 2];
    // SAFETY: the caller vouches for a descriptor, and for `rank` values in each list.
    unsafe {
        let rank = read(src)?.rank;
        read_list(&mut before, lists[0], rank)?;
        read_list(&mut after, lists[1], rank)?;
    }
    Ok(core::array::from_fn(|axis| (before[axis], after[axis])))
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
        with_operands::<T, T>(
            dst,
            src,
            0,
            #[inline(never)] // Its frame would lie under that of `operands`.
            |all| all.src.pad_into(&mut all.dst, widths(src, lists)?, mode).map_err(code),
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
