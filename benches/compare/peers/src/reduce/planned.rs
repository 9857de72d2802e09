//! tract-core, which owns an aligned copy of its input and allocates its result, and strided-basic,
//! whose plans are compiled outside the timing.

use std::hint::black_box;

use strided_basic::{
    ArgReduceOp, ErasedArgReducePlan, ErasedRawStridedMut, ErasedRawStridedRef, ErasedReducePlan,
    Exec, KernelDType, KernelStorageElement, ReduceOp,
};
use tract_core::internal::{Datum, Tensor};
use tract_core::ops::nn::Reducer;

use super::input::Input;
use crate::{Contender, Layout, time};

pub fn min<T: Datum + KernelStorageElement>(input: Input<'_, T>) -> Vec<Contender<'_, T>> {
    tract(input, Reducer::Min, |x| x).into_iter().chain([strided(input, ReduceOp::Min)]).collect()
}

pub fn sum<T: Datum + KernelStorageElement>(input: Input<'_, T>) -> Vec<Contender<'_, T>> {
    tract(input, Reducer::Sum, |x| x).into_iter().chain([strided(input, ReduceOp::Sum)]).collect()
}

/// strided-basic has no 8- or 16-bit integers.
pub fn max<T: Datum + Copy>(input: Input<'_, T>) -> Option<Contender<'_, T>> {
    tract(input, Reducer::Max, |x| x)
}

pub fn argmax(input: Input<'_, f32>) -> Vec<Contender<'_, usize>> {
    let tract = tract(input, Reducer::ArgMax(false), |at: i64| at as usize);
    tract.into_iter().chain([strided_argmax(input)]).collect()
}

fn tract<'a, T: Datum + Copy, R: Datum + Copy, O: 'a>(
    input: Input<'a, T>,
    op: Reducer,
    convert: fn(R) -> O,
) -> Option<Contender<'a, O>> {
    if !input.layout.is_dense() {
        return None;
    }
    let src = Tensor::from_shape(&input.layout.shape, input.data).unwrap();
    Some(Contender::allocating(
        "tract",
        move || op.reduce(&[input.axis], black_box(&src)).unwrap(),
        move |result, dst| {
            assert_eq!(result.datum_type(), R::datum_type());
            // SAFETY: the tensor holds `R`s, as just checked, and a reduction's result is in memory.
            let result = unsafe { result.as_slice_unchecked::<R>() };
            dst.iter_mut().zip(result).for_each(|(out, &x)| *out = convert(x));
        },
    ))
}

fn result_layout<T>(input: &Input<'_, T>) -> Layout {
    let mut shape = input.layout.shape.clone();
    shape.remove(input.axis);
    Layout::dense(&shape)
}

fn strided<T: KernelStorageElement>(input: Input<'_, T>, op: ReduceOp) -> Contender<'_, T> {
    let Layout { shape, strides, offset, .. } = input.layout;
    let Layout { shape: kept, strides: dense, .. } = result_layout(&input);
    let axes = [input.axis];
    let plan =
        ErasedReducePlan::compile_axes(T::DTYPE, op, shape, strides, &kept, &dense, &axes).unwrap();
    Contender::new("strided-basic", move |dst, calls| {
        let src =
            ErasedRawStridedRef::from_slice(input.data, shape, strides, *offset as isize).unwrap();
        let mut dst = ErasedRawStridedMut::from_slice_mut(dst, &kept, &dense, 0).unwrap();
        time(calls, || plan.execute(&mut dst, black_box(&src), Exec::serial()).unwrap())
    })
}

fn strided_argmax(input: Input<'_, f32>) -> Contender<'_, usize> {
    let Layout { shape, strides, offset, .. } = input.layout;
    let Layout { shape: kept, strides: dense, buffer_len, .. } = result_layout(&input);
    let (value, index, op) = (KernelDType::F32, KernelDType::I64, ArgReduceOp::Max);
    let plan =
        ErasedArgReducePlan::compile(value, index, op, shape, strides, &kept, &dense, input.axis)
            .unwrap();
    let mut indices = vec![-1i64; buffer_len];
    Contender::new("strided-basic", move |dst, calls| {
        let src =
            ErasedRawStridedRef::from_slice(input.data, shape, strides, *offset as isize).unwrap();
        let mut to = ErasedRawStridedMut::from_slice_mut(&mut indices, &kept, &dense, 0).unwrap();
        let elapsed =
            time(calls, || plan.execute(&mut to, black_box(&src), Exec::serial()).unwrap());
        dst.iter_mut().zip(&indices).for_each(|(out, &at)| *out = at as usize);
        elapsed
    })
}
