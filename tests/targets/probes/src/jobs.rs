//! The rows of the table in docs/cortex-m.md. Each job gets its sizes at run time, and makes and checks its views.

use stridekit::reduce::{
    ArgMax, ExactSumSquares, Max, Mean, Min, Reduction, RoundedMean, Sum, Var,
};
use stridekit::{Error, Pad, View, ViewMut};

type Done = Result<(), Error>;

macro_rules! vectors {
    ($($name:ident: $element:ty => $output:ty, $op:expr;)*) => {$(
        #[inline(never)]
        pub fn $name(data: &[$element]) -> Option<$output> {
            View::new(data, [data.len()]).ok()?.reduce($op).ok()
        }
    )*};
}

vectors! {
    max_i8: i8 => i8, Max;
    argmax_i8: i8 => usize, ArgMax;
    min_f32: f32 => f32, Min;
    mean_i16: i16 => f32, Mean;
    squares_i16: i16 => u64, ExactSumSquares;
    sum_f32: f32 => f32, Sum;
    var_f32: f32 => f32, Var { ddof: 1 };
    var_i32: i32 => f64, Var { ddof: 1 };
}

#[inline(never)]
pub fn dequantize_i16(src: &[i16], dst: &mut [f32], scale: f32, zero_point: i16) -> Done {
    View::new(src, [src.len()])?.dequantize_into(dst, scale, zero_point)
}

#[inline(never)]
pub fn quantize_i8(src: &[f32], dst: &mut [i8], scale: f32, zero_point: i8) -> Done {
    View::new(src, [src.len()])?.quantize_into(dst, scale, zero_point)
}

#[inline(never)]
pub fn transpose<T: stridekit::Element>(src: &[T], dst: &mut [T], shape: [usize; 2]) -> Done {
    View::new(src, shape)?.transpose().copy_into(dst)
}

#[inline(never)]
pub fn planes_i8(src: &[i8], dst: &mut [i8], shape: [usize; 3]) -> Done {
    View::new(src, shape)?.permute([2, 0, 1])?.copy_into(dst)
}

#[inline(never)]
pub fn rotate_u16(src: &[u16], dst: &mut [u16], shape: [usize; 2]) -> Done {
    View::new(src, shape)?.rotate90(1, [0, 1])?.copy_into(dst)
}

/// Pools windows of `side` by `side` pixels.
#[inline(never)]
pub fn pool_i8(
    src: &[i8],
    dst: &mut [i8],
    [height, width, channels]: [usize; 3],
    side: core::num::NonZeroUsize,
    op: impl Reduction<i8, Output = i8>,
) -> Done {
    let shape = [height / side, side.get(), width / side, side.get(), channels];
    View::new(src, shape)?.reduce_into(dst, op, &[1, 3])
}

#[inline(never)]
pub fn pad_i8(src: &[i8], dst: &mut [i8], shape: [usize; 3], border: usize, value: i8) -> Done {
    View::new(src, shape)?.pad_into(
        dst,
        [(border, border), (border, border), (0, 0)],
        Pad::Constant(value),
    )
}

/// Halves a YUYV frame both ways: first the luma, and then the chroma.
#[inline(never)]
pub fn halve_yuyv(src: &[u8], dst: &mut [u8], [height, width]: [usize; 2]) -> Done {
    let pitch = 2 * width.cast_signed();
    for (offset, samples, kinds, step) in [(0, width / 2, 1, 2), (1, width / 4, 2, 4)] {
        let (shape, strides) =
            ([height / 2, 2, samples, 2, kinds], [2 * pitch, pitch, 2 * step, step, 2]);
        let halved = &mut ViewMut::<_, 3>::strided(
            dst,
            [height / 2, samples, kinds],
            [pitch / 2, step, 2],
            offset,
        )?;
        View::<_, 5>::strided(src, shape, strides, offset)?.reduce_into(
            halved,
            RoundedMean,
            &[1, 3],
        )?;
    }
    Ok(())
}
