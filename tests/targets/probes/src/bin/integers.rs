//! Copies, integer casts and integer reductions, which must link no float, 128-bit or
//! 64-bit-division helper.
#![no_std]
#![no_main]

use probes::{destination, keep, source, unknown};
use stridekit::bytemuck::NoUninit;
use stridekit::reduce::{
    ArgMax, ArgMin, ExactSumSquares, Max, Min, Reduction, RoundedMean, Running, Sum,
};
use stridekit::select::Largest;
use stridekit::{Element, Error, Pad, concat_into};

board::entry!(run);

fn run() -> bool {
    keep([copy::<u8>(), copy::<u16>(), copy::<[u8; 3]>(), copy::<f32>(), copy::<u64>()]);
    keep([assemble::<u8>(), assemble::<f32>()]);
    keep([cast::<i64, u8>(), cast::<u64, i32>(), cast::<i8, u64>(), cast::<u32, i16>()]);
    keep([reductions::<i8>, reductions::<i16>, reductions::<i32>, reductions::<i64>]);
    keep([reductions::<u8>, reductions::<u16>, reductions::<u32>, reductions::<u64>]);
    keep([
        reduce::<i8, _>(RoundedMean),
        reduce::<u16, _>(RoundedMean),
        reduce::<i32, _>(RoundedMean),
        reduce::<u64, _>(RoundedMean),
    ]);
    keep([
        reduce::<u8, _>(ExactSumSquares),
        reduce::<i16, _>(ExactSumSquares),
        reduce::<u32, _>(ExactSumSquares),
    ]);
    keep([running::<i16>(), running::<u32>(), selections::<i8>(), selections::<u64>()]);
    true
}

fn copy<T: NoUninit>() -> Result<(), Error> {
    let view = source::<T, 3>()?.slice(unknown())?.permute(unknown())?;
    let view = view.rotate90(unknown(), unknown())?.reshape(unknown::<[usize; 2]>())?;
    view.copy_into(&mut destination::<T, 2>()?)
}

fn assemble<T: NoUninit>() -> Result<(), Error> {
    let (view, mut target) = (source::<T, 3>()?, destination::<T, 3>()?);
    view.pad_into(&mut target, unknown(), core::hint::black_box(Pad::Edge))?;
    concat_into(&[view, source()?], &mut target, unknown())
}

fn cast<T: Element, U: Element>() -> Result<(), Error> {
    source::<T, 3>()?.cast_into(&mut destination::<U, 3>()?)
}

fn reductions<T: Element>() {
    keep([reduce::<T, _>(Min), reduce::<T, _>(Max), reduce::<T, _>(Sum)]);
    keep([reduce::<T, _>(ArgMin), reduce::<T, _>(ArgMax)]);
}

/// All but `finish`.
fn running<T: Element>() -> Result<(), Error> {
    let [mut running, other] = core::hint::black_box([Running::<T>::new(); 2]);
    running.merge(&other)?;
    running.add(&source::<T, 3>()?)?;
    keep(running);
    Ok(())
}

fn selections<T: Element>() -> Result<(), Error> {
    let (view, mut target) = (source::<T, 3>()?, destination::<T, 3>()?);
    view.take_into(&mut target, unknown::<&[i64]>(), unknown())?;
    view.top_k_into(&mut target, unknown::<&mut [u32]>(), Largest, unknown())?;
    view.scan_into(&mut destination::<_, 3>()?, Sum, unknown())
}

fn reduce<T, Op: Reduction<T>>(op: Op) -> Result<(), Error> {
    source::<T, 3>()?.reduce_into(&mut destination::<_, 2>()?, op, unknown())
}
