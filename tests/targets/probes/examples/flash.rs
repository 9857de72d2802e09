//! One entry point for each operation whose flash is measured. `tests/targets/bounds` links each by itself.
//!
//! A `vector_*` takes slices. Each of the others takes views of rank 2 whose shapes, strides and axes are unknown, and
//! includes making them.
#![no_std]

use core::hint::black_box;

use probes::{destination, jobs, keep, source, unknown};
use stridekit::reduce::{ArgMax, ExactSumSquares, Max, Mean, Min, Reduction, RoundedMean, Sum, Var};
use stridekit::{Error, Pad, View};

macro_rules! entries {
    ($($name:ident: $work:expr;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() {
            keep((|| $work)());
        }
    )*};
}

fn reduce<T, Op: Reduction<T>>(op: Op) -> Result<(), Error> {
    source::<T, 2>()?.reduce_into(&mut destination::<_, 1>()?, op, unknown())
}

fn copy<T: stridekit::Element>() -> Result<(), Error> {
    source::<T, 2>()?.copy_into(&mut destination::<_, 2>()?)
}

entries! {
    vector_max_i8: jobs::max_i8(unknown());
    vector_argmax_i8: jobs::argmax_i8(unknown());
    vector_min_f32: jobs::min_f32(unknown());
    vector_mean_i16: jobs::mean_i16(unknown());
    vector_squares_i16: jobs::squares_i16(unknown());
    vector_sum_f32: { let data = unknown::<&[f32]>(); View::new(data, [data.len()])?.reduce(Sum) };
    vector_var_f32: jobs::var_f32(unknown());
    vector_var_i32: jobs::var_i32(unknown());
    vector_dequantize_i16: jobs::dequantize_i16(unknown(), unknown(), unknown(), unknown());
    vector_quantize_i8: jobs::quantize_i8(unknown(), unknown(), unknown(), unknown());

    any_max_i8: reduce::<i8, _>(Max);
    any_argmax_i8: reduce::<i8, _>(ArgMax);
    any_min_f32: reduce::<f32, _>(Min);
    any_mean_i16: reduce::<i16, _>(Mean);
    any_rounded_mean_i8: reduce::<i8, _>(RoundedMean);
    any_squares_i16: reduce::<i16, _>(ExactSumSquares);
    any_sum_f32: reduce::<f32, _>(Sum);
    any_var_f32: reduce::<f32, _>(Var { ddof: unknown() });
    any_var_i32: reduce::<i32, _>(Var { ddof: unknown() });
    any_dequantize_i16: source::<i16, 2>()?.dequantize_into(&mut destination::<_, 2>()?, unknown(), unknown());
    any_quantize_i8: source::<f32, 2>()?.quantize_into(&mut destination::<i8, 2>()?, unknown(), unknown());
    any_copy_i8: copy::<i8>();
    any_copy_i16: copy::<i16>();
    any_copy_f32: copy::<f32>();
    any_pad_i8: source::<i8, 2>()?.pad_into(&mut destination::<_, 2>()?, black_box([(0, 0); 2]), black_box(Pad::Edge));
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    loop {}
}
