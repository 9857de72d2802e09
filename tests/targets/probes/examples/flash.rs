//! One entry point for each operation whose flash is measured. `tests/targets/bounds` links each by itself.
//!
//! A `vector_*` makes its view of a slice. An `any_*` is given views of rank 4, of which it knows nothing.
#![no_std]

use probes::{jobs, keep, unknown};
use stridekit::reduce::{ArgMax, ExactSumSquares, Max, Mean, Min, RoundedMean, Sum, Var};
use stridekit::{Pad, View, ViewMut};

macro_rules! vectors {
    ($($name:ident: $work:expr;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() {
            keep($work);
        }
    )*};
}

vectors! {
    vector_max_i8: jobs::max_i8(unknown());
    vector_argmax_i8: jobs::argmax_i8(unknown());
    vector_min_f32: jobs::min_f32(unknown());
    vector_mean_i16: jobs::mean_i16(unknown());
    vector_squares_i16: jobs::squares_i16(unknown());
    vector_sum_f32: jobs::sum_f32(unknown());
    vector_var_f32: jobs::var_f32(unknown());
    vector_var_i32: jobs::var_i32(unknown());
    vector_dequantize_i16: jobs::dequantize_i16(unknown(), unknown(), unknown(), unknown());
    vector_quantize_i8: jobs::quantize_i8(unknown(), unknown(), unknown(), unknown());
    any_view: View::<i8, 4>::strided(unknown(), unknown(), unknown(), unknown());
}

macro_rules! layouts {
    ($($name:ident: $from:ty => $to:ty, $method:ident($($argument:expr),*);)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(src: &View<'_, $from, 4>, dst: &mut ViewMut<'_, $to, 4>) {
            keep(src.$method(dst, $($argument),*));
        }
    )*};
}

layouts! {
    any_max_i8: i8 => i8, reduce_into(Max, unknown());
    any_argmax_i8: i8 => usize, reduce_into(ArgMax, unknown());
    any_min_f32: f32 => f32, reduce_into(Min, unknown());
    any_mean_i16: i16 => f32, reduce_into(Mean, unknown());
    any_rounded_mean_i8: i8 => i8, reduce_into(RoundedMean, unknown());
    any_squares_i16: i16 => u64, reduce_into(ExactSumSquares, unknown());
    any_sum_f32: f32 => f32, reduce_into(Sum, unknown());
    any_var_f32: f32 => f32, reduce_into(Var { ddof: unknown() }, unknown());
    any_var_i32: i32 => f64, reduce_into(Var { ddof: unknown() }, unknown());
    any_dequantize_i16: i16 => f32, dequantize_into(unknown(), unknown());
    any_quantize_i8: f32 => i8, quantize_into(unknown(), unknown());
    any_copy_i8: i8 => i8, copy_into();
    any_copy_i16: i16 => i16, copy_into();
    any_copy_f32: f32 => f32, copy_into();
    any_pad_i8: i8 => i8, pad_into(unknown(), core::hint::black_box(Pad::Edge));
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    loop {}
}
