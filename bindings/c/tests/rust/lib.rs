//! With `--cfg 'call="NAME"'`, the function `call` does in Rust what `stridekit_NAME` does in C.
//!
//! Whatever C passes at run time is an argument here too. Ranks and the camera's format are not,
//! since a Rust program fixes those.
#![no_std]
#![allow(unused_imports, dead_code, reason = "each build has one call")]

use stridekit::image::{Colour, Format, Frame, Normalize, Quantize, Resize};
use stridekit::reduce::*;
use stridekit::select::Largest;
use stridekit::{Error, Pad, Slice, View, ViewMut};

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    loop {
        core::hint::spin_loop();
    }
}

/// A shape, its strides and an offset.
type Layout<const N: usize> = ([usize; N], [isize; N], usize);

fn dense<T>(src: &[T]) -> Result<View<'_, T, 1>, Error> {
    View::new(src, [src.len()])
}

fn view<T, const N: usize>(src: &[T], at: Layout<N>) -> Result<View<'_, T, N>, Error> {
    View::strided(src, at.0, at.1, at.2)
}

fn view_mut<T, const N: usize>(dst: &mut [T], at: Layout<N>) -> Result<ViewMut<'_, T, N>, Error> {
    ViewMut::strided(dst, at.0, at.1, at.2)
}

macro_rules! calls {
    ($($name:literal($($argument:ident: $type:ty),*) -> $result:ty $body:block)*) => {$(
        #[cfg(call = $name)]
        #[unsafe(no_mangle)]
        pub fn call($($argument: $type),*) -> Option<$result> {
            (|| -> Result<$result, Error> { $body })().ok()
        }
    )*};
}

calls! {
    "max_i8"(src: &[i8]) -> i8 { dense(src)?.reduce(Max) }
    "argmax_i8"(src: &[i8]) -> usize { dense(src)?.reduce(ArgMax) }
    "min_f32"(src: &[f32]) -> f32 { dense(src)?.reduce(Min) }
    "rounded_mean_i16"(src: &[i16]) -> i16 { dense(src)?.reduce(RoundedMean) }
    "sum_squares_i16"(src: &[i16]) -> u64 { dense(src)?.reduce(ExactSumSquares) }
    "var_i32"(src: &[i32], ddof: usize) -> f64 { dense(src)?.reduce(Var { ddof }) }
    "var_f32"(src: &[f32], ddof: usize) -> f32 { dense(src)?.reduce(Var { ddof }) }
    "stats_i16"(src: &[i16]) -> Summary<i16> { dense(src)?.reduce(Stats) }
    "top_k_i8"(src: &[i8], values: &mut [i8], positions: &mut [usize]) -> () {
        dense(src)?.top_k_into(values, positions, Largest, 0)
    }
    "cast_i16_to_i8"(src: &[i16], dst: &mut [i8]) -> () { dense(src)?.cast_into(dst) }
    "quantize_i8"(src: &[f32], dst: &mut [i8], scale: f32, zero: i8) -> () {
        dense(src)?.quantize_into(dst, scale, zero)
    }
    "dequantize_i16"(src: &[i16], dst: &mut [f32], scale: f32, zero: i16) -> () {
        dense(src)?.dequantize_into(dst, scale, zero)
    }
    "swap_bytes_u16"(src: &[u16], dst: &mut [u16]) -> () { dense(src)?.swap_bytes_into(dst) }
    "transpose_i16"(src: &[i16], shape: [usize; 2], dst: &mut [i16]) -> () {
        View::new(src, shape)?.transpose().copy_into(dst)
    }
    "copy_i8"(src: &[i8], from: Layout<4>, dst: &mut [i8], to: Layout<4>) -> () {
        view(src, from)?.copy_into(&mut view_mut(dst, to)?)
    }
    "pad_i8"(src: &[i8], from: Layout<4>, dst: &mut [i8], to: Layout<4>, widths: [(usize, usize); 4], mode: Pad<i8>) -> () {
        view(src, from)?.pad_into(&mut view_mut(dst, to)?, widths, mode)
    }
    "max_axes_i8"(src: &[i8], from: Layout<5>, dst: &mut [i8], to: Layout<3>, axes: &[usize]) -> () {
        view(src, from)?.reduce_into(&mut view_mut(dst, to)?, Max, axes)
    }
    "rounded_mean_axes_i8"(src: &[i8], from: Layout<5>, dst: &mut [i8], to: Layout<3>, axes: &[usize]) -> () {
        view(src, from)?.reduce_into(&mut view_mut(dst, to)?, RoundedMean, axes)
    }
    "blit_2"(src: &[u16], from: Layout<2>, dst: &mut [u16], to: Layout<2>, turns: i32) -> () {
        view(src, from)?.rotate90(turns, [0, 1])?.copy_into(&mut view_mut(dst, to)?)
    }
    "scroll"(image: &mut [u16], at: Layout<2>, from: [Slice; 2], to: [usize; 2]) -> () {
        view_mut(image, at)?.copy_within(from, to)
    }
    "resizer_push_i8"(scratch: &mut [u8], strips: &[(usize, usize, &[u8])], dst: &mut [i8]) -> () {
        const CAMERA: Format = Format::yuyv([48, 64], Colour::BT601_FULL);
        static INPUT: Quantize<i8, 1> = Quantize::new(Normalize::UNIT, 1.0 / 255.0, -128);
        let mut resizer = Resize::shorter(24).crop([24, 24]).prepare(CAMERA, scratch)?;
        for &(top, rows, bytes) in strips {
            resizer.push(top, &Frame::from_bytes(bytes, CAMERA.strip(rows))?, dst, &INPUT)?;
        }
        Ok(())
    }
}
