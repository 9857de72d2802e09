//! Reductions over any set of axes.

use stridekit::Element;
use stridekit::reduce::{self as ops, ArgMax, ArgMin, Max, Mean, Min, Prod, Sum, Var};

use crate::axes::Axes;
use crate::pointer::{apart, read};
use crate::region::Region;
use crate::status::{STRIDEKIT_ERR_ARGUMENT, STRIDEKIT_ERR_TYPE, Status, report, require};
use crate::types::{Named, STRIDEKIT_TYPE_I8, STRIDEKIT_TYPE_SIZE, Type};
use crate::view::{View, ViewMut};

/// A `STRIDEKIT_REDUCE_*` constant.
pub type Reduction = u32;

/// The smallest element, in its own type. NaN wins, and -0 is less than +0.
pub const STRIDEKIT_REDUCE_MIN: Reduction = 1;
/// The largest element, in its own type. NaN wins, and +0 is greater than -0.
pub const STRIDEKIT_REDUCE_MAX: Reduction = 2;
/// The position of the first smallest element, as a `SIZE`, in row-major order over the reduced
/// axes. The first NaN wins, and the two zeros tie.
pub const STRIDEKIT_REDUCE_ARGMIN: Reduction = 3;
/// The position of the first largest element, as for `STRIDEKIT_REDUCE_ARGMIN`.
pub const STRIDEKIT_REDUCE_ARGMAX: Reduction = 4;
/// The sum. Integers give `I64` or `U64` and wrap only at 64 bits; floats give their own type.
pub const STRIDEKIT_REDUCE_SUM: Reduction = 5;
/// The product, in the type of the sum.
pub const STRIDEKIT_REDUCE_PROD: Reduction = 6;
/// The mean: `F64` for `F64` and for 32- and 64-bit integers, else `F32`. It never wraps.
pub const STRIDEKIT_REDUCE_MEAN: Reduction = 7;
/// The squared deviations from the mean over `max(n - ddof, 0)`, in the type of the mean.
pub const STRIDEKIT_REDUCE_VAR: Reduction = 8;

/// Reduces each axis `i` of `src` for which bit `i` of `axis_mask` is set.
///
/// `dst` either drops the reduced axes or has length 1 there, and `dst_type` must be the type that
/// `reduction` gives. Elements must be aligned for their types. `ddof` must be 0 for all but
/// `STRIDEKIT_REDUCE_VAR`, where 0 gives the population variance and 1 the sample variance.
///
/// # Safety
/// The rules at the top of `stridekit.h`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn stridekit_reduce(
    dst: *const ViewMut,
    dst_type: Type,
    src: *const View,
    src_type: Type,
    reduction: Reduction,
    axis_mask: u64,
    ddof: usize,
) -> Status {
    report(|| {
        let kernel = Kernel::find(src_type, reduction).ok_or(STRIDEKIT_ERR_ARGUMENT)?;
        let known = matches!(dst_type, STRIDEKIT_TYPE_I8..=STRIDEKIT_TYPE_SIZE);
        require(known && (ddof == 0 || reduction == STRIDEKIT_REDUCE_VAR), STRIDEKIT_ERR_ARGUMENT)?;
        require(dst_type == kernel.dst_type, STRIDEKIT_ERR_TYPE)?;

        // SAFETY: the caller vouches for any descriptor that is aligned and not null.
        let (dst, src) = unsafe { (View::from(read(dst)?), read(src)?) };
        let (mut to, mut from) = (Region::new(kernel.dst_size), Region::new(kernel.src_size));
        // SAFETY: the caller vouches for the lists in the same way.
        unsafe { apart(dst.describe(&mut to)?, src.describe(&mut from)?) }?;

        let axes = Axes::of(axis_mask, [dst.rank, src.rank], &mut to)?;
        // SAFETY: the regions are valid and apart, and have this kernel's element sizes.
        unsafe { (kernel.run)(&to, &from, axes.list(), ddof) }
    })
}

/// Takes the destination, the source, the axes and `ddof`. It is unsafe as [`run`] is.
type Run = unsafe fn(&Region, &Region, &[usize], usize) -> Result<(), Status>;

/// One reduction of one type.
///
/// The crate has no table of these, since naming a pair compiles it: each interface lists the pairs
/// that it offers, under its own codes. The types of the results come from [`ops::Reduction`].
struct Kernel {
    src_size: usize,
    dst_size: usize,
    dst_type: Type,
    run: Run,
}

impl Kernel {
    fn find(src_type: Type, reduction: Reduction) -> Option<Self> {
        match src_type {
            i8::TYPE => Self::of_type::<i8>(reduction),
            u8::TYPE => Self::of_type::<u8>(reduction),
            i16::TYPE => Self::of_type::<i16>(reduction),
            u16::TYPE => Self::of_type::<u16>(reduction),
            i32::TYPE => Self::of_type::<i32>(reduction),
            u32::TYPE => Self::of_type::<u32>(reduction),
            i64::TYPE => Self::of_type::<i64>(reduction),
            u64::TYPE => Self::of_type::<u64>(reduction),
            f32::TYPE => Self::of_type::<f32>(reduction),
            f64::TYPE => Self::of_type::<f64>(reduction),
            _ => None,
        }
    }

    fn of_type<T: Element<Sum: Named, Real: Named> + Named>(reduction: Reduction) -> Option<Self> {
        Some(match reduction {
            STRIDEKIT_REDUCE_MIN => Self::new::<T, Min>(),
            STRIDEKIT_REDUCE_MAX => Self::new::<T, Max>(),
            STRIDEKIT_REDUCE_ARGMIN => Self::new::<T, ArgMin>(),
            STRIDEKIT_REDUCE_ARGMAX => Self::new::<T, ArgMax>(),
            STRIDEKIT_REDUCE_SUM => Self::new::<T, Sum>(),
            STRIDEKIT_REDUCE_PROD => Self::new::<T, Prod>(),
            STRIDEKIT_REDUCE_MEAN => Self::new::<T, Mean>(),
            STRIDEKIT_REDUCE_VAR => Self::new::<T, Var>(),
            _ => return None,
        })
    }

    fn new<T: Named, Op: ops::Reduction<T, Output: Named> + FromDdof>() -> Self {
        Self {
            src_size: size_of::<T>(),
            dst_size: size_of::<Op::Output>(),
            dst_type: Op::Output::TYPE,
            run: run::<T, Op>,
        }
    }
}

/// # Safety
/// The regions must be valid and apart, with elements the size of an `Op::Output` and of a `T`.
/// `dst`'s must be writable, and no other thread may use them or write `src`'s.
unsafe fn run<T: Named, Op: ops::Reduction<T, Output: Named> + FromDdof>(
    dst: &Region,
    src: &Region,
    axes: &[usize],
    ddof: usize,
) -> Result<(), Status> {
    // SAFETY: passed on from the caller.
    unsafe {
        dst.write_from::<T, _>(src, |dst, src| src.reduce_into(dst, Op::from_ddof(ddof), axes))
    }
}

/// A reduction, made from the one option that callers can give.
trait FromDdof: Default {
    fn from_ddof(_: usize) -> Self {
        Self::default()
    }
}

impl FromDdof for Min {}
impl FromDdof for Max {}
impl FromDdof for ArgMin {}
impl FromDdof for ArgMax {}
impl FromDdof for Sum {}
impl FromDdof for Prod {}
impl FromDdof for Mean {}
impl FromDdof for Var {
    fn from_ddof(ddof: usize) -> Self {
        Self { ddof }
    }
}
