//! Every operation but `Index`, on arguments that the optimiser cannot see. It is never run: the
//! proof is that the linker drops the panic handler.
#![no_std]
#![no_main]

use core::alloc::Layout;
use core::hint::black_box;
use core::mem::MaybeUninit;
use core::ops::Range;
use core::ptr::NonNull;

use probes::{destination, keep, source, unknown};
use stridekit::bytemuck::Pod;
use stridekit::dlpack::{Abi, Borrowed, DLManagedTensor, DLManagedTensorVersioned, Handle};
use stridekit::image::{
    self, Colour, Format, Frame, Normalize, Quantize, Resize, Sample, Unchanged,
};
use stridekit::managed::{Device, Fault, Managed};
use stridekit::program::{Bounded, Float, ProgramCache};
use stridekit::reduce::*;
use stridekit::requantize::{HalfEven, Rounding, Scale, Twice};
use stridekit::scan::{Exclusive, Reverse};
use stridekit::select::{Largest, Smallest};
use stridekit::simd::Isa;
use stridekit::{Castable, Element, Error, Pad, Quantized, Slice, View, ViewMut, concat_into, s};

board::entry!(run);

fn run() -> bool {
    keep([constructors::<u8>, constructors::<[u8; 3]>, constructors::<u32>, constructors::<()>]);
    keep([geometry, mutable_geometry, access, maps::<u8>, maps::<[u16; 3]>]);
    keep([copies::<u8, 3>, copies::<u16, 2>, copies::<u32, 8>, copies::<u64, 1>, copies::<u8, 0>]);
    keep([copies::<[u8; 2], 2>, copies::<[u8; 3], 2>, copies::<[u32; 5], 3>, copies::<(), 2>]);
    keep([
        assemblies::<u8, 3>,
        assemblies::<[u16; 3], 8>,
        assemblies::<u32, 0>,
        assemblies::<(), 2>,
    ]);
    keep([casts::<i8>, casts::<u16>, casts::<i32>, casts::<u64>, casts::<f32>, casts::<f64>]);
    keep([imports::<DLManagedTensor>, imports::<DLManagedTensorVersioned>, loans]);
    keep([arrays::<u32>, arrays::<[u8; 3]>, arrays::<()>]);
    keep([quantisation::<i8>, quantisation::<u8>, quantisation::<i16>]);
    keep([
        requantisation::<HalfEven>,
        requantisation::<Twice>,
        cast::<bool, f32>,
        cast::<f32, bool>,
        bit_casts,
    ]);
    keep([reductions::<i8>, reductions::<i16>, reductions::<i32>, reductions::<i64>]);
    keep([reductions::<u8>, reductions::<u16>, reductions::<u32>, reductions::<u64>]);
    keep([reductions::<f32>, reductions::<f64>]);
    keep([norms_and_options::<i16>, norms_and_options::<f32>, norms_and_options::<f64>]);
    keep([reduce::<bool, _>(All), reduce::<bool, _>(Max)]);
    keep([statistics::<u8>, statistics::<i32>, statistics::<i64>, statistics::<f32>]);
    keep([
        reduce::<i8, _>(RoundedMean),
        reduce::<u64, _>(RoundedMean),
        reduce::<u16, _>(ExactSumSquares),
    ]);
    keep([selections::<i8, usize>, selections::<f32, i64>]);
    keep([cameras, images::<u8>, images::<u16>, images::<f32>]);
    keep([programs::<f32>, programs::<f64>]);
    keep(Isa::available().all(Isa::force) && Isa::active() == Isa::Scalar);
    true
}

type Axes = [usize; 3];

fn constructors<T: Pod>() {
    keep(View::<T, 3>::new(unknown(), unknown()));
    keep(ViewMut::<T, 3>::new(unknown(), unknown()));
    keep(View::<T, 3>::from_bytes(unknown(), unknown(), unknown(), unknown()));
    keep(ViewMut::<T, 3>::from_bytes(unknown(), unknown(), unknown(), unknown()));
    let first = black_box(core::ptr::dangling_mut());
    // SAFETY: the shapes are all zeros, so the views have no elements.
    unsafe {
        keep(View::<T, 3>::from_raw_parts(first, unknown(), unknown()));
        keep(ViewMut::<T, 3>::from_raw_parts(first, unknown(), unknown()));
    }
}

/// The methods that both kinds of view have. `$view` is evaluated anew for each.
macro_rules! shared_geometry {
    ($view:expr) => {
        keep($view.permute(unknown()));
        keep($view.transpose());
        keep($view.reinterpret::<u64>());
        keep($view.flip(unknown()));
        keep($view.rotate90(unknown(), unknown()));
        keep($view.slice([Slice::new(unknown(), unknown(), unknown()); 3]));
        keep($view.slice(s![unknown::<usize>()..=unknown();unknown(), ..=unknown::<isize>(), ..]));
        keep($view.split_at(unknown(), unknown()));
        keep($view.reshape(unknown::<[usize; 4]>()));
        keep($view.index_axis(unknown(), unknown()));
        keep($view.insert_axis(unknown()));
        keep($view.pack::<3>());
        keep($view.unpack());
    };
}

fn geometry() -> Result<(), Error> {
    let view = source::<[u16; 2], 3>()?;
    shared_geometry!(view);
    keep(view.broadcast(unknown::<[usize; 4]>()));
    keep(view.windows(unknown(), unknown()));
    Ok(())
}

fn mutable_geometry() -> Result<(), Error> {
    shared_geometry!(destination::<[u16; 2], 3>()?);
    Ok(())
}

fn access() -> Result<(), Error> {
    let (view, mut target) = (source::<u16, 3>()?, destination::<u16, 3>()?);
    keep((view.len(), view.is_contiguous(), view.layout() == target.layout()));
    keep((view.get(unknown::<Axes>()), view.as_slice()));
    keep((view.iter().len(), view.iter().nth(unknown())));
    view.iter().for_each(keep);
    keep(view == target);
    keep((view.lanes(unknown())?.nth(unknown()), view.axis_iter(unknown())?.next()));
    target.lanes_mut(unknown())?.for_each(keep);
    target.axis_iter_mut(unknown())?.for_each(keep);
    keep(target.copy_within([Slice::new(unknown(), unknown(), unknown()); 3], unknown()));
    keep(target.get_mut(unknown::<Axes>()));
    keep(target.as_mut_slice());
    for element in &mut target {
        keep(element);
    }
    Ok(())
}

fn copies<T: Pod, const N: usize>() -> Result<(), Error> {
    let view = source::<T, N>()?;
    keep(view.copy_into_slice(unknown()));
    keep(view.copy_into_uninit(unknown()));
    view.copy_into(&mut destination::<T, N>()?)
}

fn maps<T: Copy + Default>() -> Result<(), Error> {
    let (view, mut target) = (source::<T, 3>()?, destination::<T, 3>()?);
    keep(view.map_into(&mut target, |&x| black_box(x)));
    keep(view.map_into_uninit(unknown(), |&x| (x, 0u32)));
    keep(view.zip_into(&source::<u8, 1>()?, &mut target, |&x, &y| black_box((x, y)).0));
    keep(
        view.zip3_into(&view, &source::<u8, 1>()?, &mut target, |&x, &y, &z| {
            black_box((x, y, z)).0
        }),
    );
    keep(target.zip_in_place(&view, |x, y| keep((x, y))));
    keep(target.flip_in_place(unknown()));
    target.map_in_place(|x| keep(x));
    target.fill(unknown());
    Ok(())
}

fn assemblies<T: Pod, const N: usize>() -> Result<(), Error> {
    let (view, mut target) = (source::<T, N>()?, destination::<T, N>()?);
    let (widths, mode) = black_box(([(0, 0); N], Pad::Edge));
    keep(view.pad_into(&mut target, widths, mode));
    keep(view.pad_into(unknown::<&mut [T]>(), widths, mode));
    concat_into(black_box(&[view][..]), &mut target, unknown())
}

fn casts<T: Element>() {
    keep([cast::<T, u8>, cast::<T, i32>, cast::<T, i64>, cast::<T, f32>, cast::<T, f64>]);
}

fn cast<T: Castable, U: Castable>() -> Result<(), Error> {
    source::<T, 3>()?.cast_into(&mut destination::<U, 3>()?)
}

fn bit_casts() -> Result<(), Error> {
    keep(source::<i32, 3>()?.wrapping_cast_into(&mut destination::<u8, 3>()?));
    source::<f32, 3>()?.swap_bytes_into(&mut destination::<f32, 3>()?)
}

fn requantisation<M: Rounding + Default>() -> Result<(), Error> {
    let (sums, mut codes) = (source::<i32, 3>()?, destination::<i8, 3>()?);
    let scales = [Scale::new(unknown(), unknown())?, Scale::nearest(unknown())?];
    keep(sums.requantize_into(&mut codes, unknown(), scales[0], unknown(), M::default()));
    sums.requantize_axis_into(
        &mut codes,
        unknown(),
        unknown(),
        black_box(&scales),
        unknown(),
        M::default(),
    )
}

fn imports<M: Abi>() -> Result<(), Error> {
    // SAFETY: the pointer is null.
    let mut handle = unsafe { Handle::<M>::from_raw(black_box(core::ptr::null_mut())) }?;
    keep((handle.is_contiguous(), handle.may_overlap(black_box(&handle)), handle.flags()));
    keep((handle.fixed_view::<f32, 3>(), handle.fixed_view::<bool, 2>()));
    handle.fixed_view_mut::<[u8; 3], 8>().map(keep)
}

fn loans() -> Result<(), Error> {
    keep(Borrowed::from_view(&source::<u16, 3>()?, unknown()));
    Borrowed::from_view_mut(destination::<f64, 8>()?, unknown()).map(keep)
}

/// A device whose every answer is unknown.
struct Opaque;

// SAFETY: the program is never run.
unsafe impl Device for Opaque {
    type Buffer = ();
    type Ref<'a, T: Pod> = ();
    type Mut<'a, T: Pod> = ();

    fn layout(&self, _: &()) -> Layout {
        black_box(Layout::new::<u8>())
    }

    fn is_exported(&self, _: &()) -> bool {
        unknown()
    }

    unsafe fn upload(&self, src: &[u8], _: &mut (), at: usize) -> Result<(), Fault> {
        keep((src, at));
        black_box(Ok(()))
    }

    unsafe fn download(&self, _: &(), at: usize, dst: &mut [MaybeUninit<u8>]) -> Result<(), Fault> {
        keep((dst, at));
        black_box(Ok(()))
    }

    unsafe fn lend<T: Pod>(&self, part: Option<(&(), Range<usize>)>) {
        keep(part);
    }

    unsafe fn lend_mut<T: Pod>(&self, part: Option<(&mut (), Range<usize>)>) {
        keep(part);
    }

    unsafe fn allocate(&self, _: Layout) -> Result<(), Fault> {
        black_box(Ok(()))
    }

    unsafe fn allocate_host(&self, _: Layout) -> Result<NonNull<u8>, Fault> {
        black_box(Err(Fault::OutOfMemory))
    }
}

fn arrays<T: Pod + Default>() -> Result<(), Error> {
    keep(Managed::<T, _>::new_on(&Opaque, unknown(), unknown()));
    let mut array = black_box(Managed::<T, _>::from_buffers(&Opaque, unknown(), ())?);
    keep((array.get(unknown()), array.set(unknown(), unknown()), array.try_clone()));
    keep((array.evict(unknown()), array.resize(unknown())));
    keep(array.host());
    keep(array.host_mut());
    keep(array.range(unknown::<Range<usize>>())?.host_overwrite());
    keep((array.device(), array.device_mut()));
    array.range(..=unknown::<usize>())?.device_overwrite()
}

fn quantisation<Q: Quantized + Default>() -> Result<(), Error> {
    let (values, mut codes) = (source::<f32, 3>()?, destination::<Q, 3>()?);
    keep(values.quantize_into(&mut codes, unknown(), unknown()));
    keep(values.quantize_axis_into(&mut codes, unknown(), unknown(), unknown()));
    let (codes, mut values) = (source::<Q, 3>()?, destination::<f32, 3>()?);
    keep(codes.dequantize_into(&mut values, unknown(), unknown()));
    codes.dequantize_axis_into(&mut values, unknown(), unknown(), unknown())
}

fn reductions<T: Element>() {
    keep([reduce::<T, _>(Min), reduce::<T, _>(Max), reduce::<T, _>(Sum), reduce::<T, _>(Prod)]);
    keep([reduce::<T, _>(ArgMin), reduce::<T, _>(ArgMax), reduce::<T, _>(Mean)]);
    keep(reduce::<T, _>(Var { ddof: unknown() }));
}

fn norms_and_options<T: Element>() {
    keep([reduce::<T, _>(L1), reduce::<T, _>(L2), reduce::<T, _>(MeanSquares)]);
    keep([reduce::<T, _>(LogSumExp), reduce::<T, _>(MinMax), reduce::<T, _>(SkipNan(Min))]);
    keep(reduce::<T, _>(SkipNan(Std { ddof: unknown() })));
    keep(reduce::<T, _>(Initial(SkipNan(Max), black_box(T::zeroed()))));
    keep(reduce::<T, _>(Last(SkipNan(ArgMax)).index_as::<u32>()));
}

fn statistics<T: Element>() -> Result<(), Error> {
    let (view, mut running) = (source::<T, 3>()?, black_box(Running::new()));
    keep([
        reduce::<T, _>(Stats),
        reduce::<T, _>(ArgMinMax),
        running.add(&view),
        running.merge(&black_box(running)),
    ]);
    keep(running.finish());
    Running::add_along(&mut destination::<_, 2>()?, &view, unknown())
}

fn selections<T: Element, I: IndexType>() -> Result<(), Error> {
    let (view, indices, mut target) =
        (source::<T, 3>()?, source::<I, 3>()?, destination::<T, 3>()?);
    keep(view.take_into(&mut target, unknown::<&[I]>(), unknown()));
    keep(view.take_along_into(&mut target, &indices, unknown()));
    keep(target.put_along(&indices, &view, unknown()));
    keep(view.top_k_into(&mut target, &mut destination::<I, 3>()?, Largest, unknown()));
    keep(view.top_k_into(unknown::<&mut [T]>(), unknown::<&mut [I]>(), Smallest, unknown()));
    keep(view.scan_into(&mut target, Exclusive(Max), unknown()));
    keep(view.scan_into(&mut destination::<_, 3>()?, Prod, unknown()));
    view.scan_into(&mut destination::<_, 3>()?, Reverse(Sum), unknown())
}

fn reduce<T, Op: Reduction<T> + Copy>(op: Op) -> Result<(), Error> {
    let view = source::<T, 3>()?;
    keep(view.reduce(op));
    view.reduce_into(&mut destination::<_, 2>()?, op, unknown())
}

fn programs<T: Float>() -> Result<(), Error> {
    let mut cache = ProgramCache::<T, 2, Bounded<2, 80, 3>>::with_build(|g, layouts| {
        let (x, y) = (g.input(unknown()), g.scalar(black_box(T::zeroed())));
        let x = (-x * y / y - y + y).abs().sqrt().recip().relu().clamp(y, x);
        let x = x.rsqrt().exp_m1().ln_1p().sin().cos().erf().pow(x).floor().ceil().round().sign();
        let x = x.gelu().gelu_tanh().silu().softplus();
        let x = x
            .lt(y)
            .select(x.le(y).gt(y), x.ge(y).eq(y).ne(y))
            .softmax(unknown())
            .log_softmax(unknown());
        let x = x
            .layer_norm(unknown(), black_box(T::zeroed()))
            .rms_norm(unknown(), black_box(T::zeroed()));
        let x = x.exp().ln().log2().tanh().sigmoid().reduce_axes(Sum, unknown());
        let x = x.permute(unknown()).slice(unknown()).reshape(unknown()).broadcast(unknown());
        Ok(g.call(&g.compile(x, layouts)?, black_box(&[x][..])))
    });
    let inputs = [source::<T, 3>()?; 2];
    let (cache, inputs) = black_box((&mut cache, &inputs[..]));
    keep(cache.run(inputs, &mut destination::<T, 3>()?, unknown()));
    let (mask, codes) = (View::new(black_box(&[true][..]), [1])?, source::<i16, 3>()?);
    keep(cache.run_in_place(&mut destination::<T, 3>()?, black_box(&[&mask, &codes]), unknown()));
    keep(cache.program(inputs).map(|program| program.scratch_len()));
    keep((cache.contains(inputs), cache.remove(inputs)));
    Ok(())
}

fn cameras() -> Result<(), Error> {
    let (plane, pairs, colour) =
        (source::<u8, 2>()?, source::<u8, 3>()?, black_box(Colour::BT601_FULL));
    keep([
        Frame::nv12(plane, pairs, colour),
        Frame::nv21(plane, plane, colour),
        Frame::i420(plane, plane, plane, colour),
    ]);
    keep([
        Frame::yuyv(pairs, colour),
        Frame::uyvy(plane, colour),
        Frame::rgb565_le(pairs),
        Frame::rgb565_be(plane),
    ]);
    let format = black_box(Format::nv12(unknown(), colour)).strip(unknown());
    keep([
        Frame::from_bytes(unknown(), format),
        Frame::from_padded_bytes(unknown(), format, unknown()),
    ]);
    keep(image::Orientation::from_exif(unknown()));
    Ok(())
}

fn images<T: Sample>() -> Result<(), Error> {
    keep(Frame::with_alpha(source::<T, 3>()?));
    let frame =
        black_box(Frame::new(source::<T, 3>()?)?.orient(unknown()).crop(unknown(), unknown())?);
    let (resize, format) = (black_box(Resize::none()), frame.format());
    keep((resize.shape(format), resize.scratch_len(format), resize.most_rows(format, unknown())));
    let mut resizer = black_box(resize.prepare(format, unknown())?);
    keep((
        resizer.next_rows(unknown()),
        resizer.to_source(unknown()),
        resizer.to_upright(unknown()),
    ));
    let normalize = black_box(Normalize::IMAGENET);
    keep(resizer.run(&frame, &mut destination::<T, 3>()?));
    keep(resizer.run_with(&frame, &mut image::chw::<f32>(unknown(), unknown())?, normalize));
    keep(resizer.push(unknown(), &frame, unknown::<&mut [T]>(), Unchanged));
    let quantize = Quantize::new(normalize, unknown(), unknown());
    resizer.push(unknown(), &frame, &mut destination::<i8, 3>()?, &quantize).map(keep)
}
