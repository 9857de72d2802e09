//! Under an operating system, a call takes at most 48 KiB of stack, and on WebAssembly 32 KiB.
//!
//! Each runs on a thread of 64 KiB, if the target has threads. `--nocapture` shows the depths. The
//! reductions are among those of the other modules, so that they are compiled only once.

use std::hint::black_box;

use stridekit::image::{self, Colour, Format, Frame, Normalize, Orientation, Resize};
use stridekit::program::{Build, Float, Graph, Input, Node, ProgramCache, ProgramRef};
use stridekit::reduce::{
    ArgMax, ArgMinMax, L2, Last, LogSumExp, Max, Mean, MinMax, Reduction, SkipNan, Stats, Sum,
    Summary, Var,
};
use stridekit::select::Largest;
use stridekit::simd::Isa;
use stridekit::{Element, Error, Pad, View, ViewMut, concat_into};

use crate::runner::Outcome;

cases![
    #[cfg_attr(any(miri, all(tests_only, debug_assertions)), ignore = "frames are instrumented")]
    calls_keep_to_the_bound
];

const BOUND: usize = if cfg!(target_family = "wasm") { 32 << 10 } else { 48 << 10 };
const PAINTED: usize = BOUND + (4 << 10);
const PAINT: usize = 0xA5C3_96E1;

fn calls_keep_to_the_bound() -> Outcome {
    let known = depth(&mut || {
        black_box(&mut [0u8; 20_000]);
    });
    assert!((20_000..21_000).contains(&known), "20,000 bytes were measured as {known}");
    copies()?;
    maps()?;
    reductions()?;
    awkward_destinations()?;
    selections()?;
    images()?;
    programs()
}

/// Paints the stack below the caller's frame, and returns the lowest address painted.
#[inline(never)]
fn paint() -> usize {
    let mut area = [PAINT; PAINTED / size_of::<usize>()];
    black_box(&mut area).as_ptr().expose_provenance()
}

/// The bytes of stack that `call` takes, up to `PAINTED`.
fn depth(call: &mut (dyn FnMut() + Send)) -> usize {
    let mut measure = || {
        let bottom = paint();
        black_box(&mut *call)();
        let mut at = bottom;
        // SAFETY: this is the thread's own stack, which `paint` has touched, so it is mapped. The
        // read is volatile, since no Rust value lies there any more.
        while at < bottom + PAINTED && unsafe { (at as *const usize).read_volatile() } == PAINT {
            at += size_of::<usize>();
        }
        bottom + PAINTED - at
    };
    if cfg!(target_family = "wasm") {
        return measure();
    }
    std::thread::scope(|scope| {
        let small = std::thread::Builder::new().stack_size(64 << 10);
        small.spawn_scoped(scope, measure).unwrap().join().unwrap()
    })
}

fn check(name: &str, call: &mut (dyn FnMut() -> Outcome + Send)) -> Outcome {
    let mut outcome = Ok(());
    require(name, depth(&mut || outcome = call()));
    outcome
}

fn require(name: &str, bytes: usize) {
    println!("{bytes:6} bytes: {name}");
    assert!(bytes <= BOUND, "{name} takes at least {bytes} bytes on {}", Isa::active());
}

fn transposed<T>(data: &[T], [rows, columns]: [usize; 2]) -> Result<View<'_, T, 2>, Error> {
    View::new(&data[..rows * columns], [columns, rows])?.permute([1, 0])
}

fn images() -> Outcome {
    let (bytes, mut floats) = (vec![7; 300 * 400 * 3], vec![0f32; 3 * 64 * 64]);
    for format in [Format::new([300, 400], 3), Format::nv12([300, 400], Colour::BT601_FULL)] {
        for (orientation, antialias) in
            [(Orientation::Upright, false), (Orientation::Clockwise, true)]
        {
            let frame = Frame::from_bytes(&bytes[..format.byte_len()], format.orient(orientation))?;
            let resize = Resize::to([64, 64]).antialias(antialias);
            let mut scratch = vec![0; resize.scratch_len(frame.format())];
            check("a frame to a tensor", &mut || {
                let mut resizer = resize.prepare(frame.format(), &mut scratch)?;
                resizer.run_with(&frame, &mut floats, Normalize::IMAGENET)?;
                resizer.run_with(
                    &frame,
                    &mut image::chw(&mut floats, [3, 64, 64])?,
                    Normalize::IMAGENET,
                )
            })?;
        }
    }
    Ok(())
}

fn copies() -> Outcome {
    // With each table of offsets, as channels, and on x86 past the cache in both ways.
    let streamed: &[_] =
        if cfg!(target_feature = "sse2") { &[[1141, 1152], [1024, 1283]] } else { &[] };
    for &shape @ [rows, columns] in [[67, 300], [300, 300], [3, 999]].iter().chain(streamed) {
        let (data, mut out) = (vec![1u32; rows * columns], vec![0; (rows + 2) * columns]);
        let (view, same) = (transposed(&data, shape)?, ..data.len());
        check("copy", &mut || view.copy_into(&mut out[same]))?;
        check("pad", &mut || view.pad_into(&mut out, [(1, 1), (0, 0)], Pad::Reflect))?;
        check("concat", &mut || concat_into(&[view], &mut out[same], 0))?;
        let column = View::new(&data[..rows * columns / 2], [rows * columns / 2, 1])?;
        check("channels", &mut || concat_into(&[column; 2], &mut out[..2 * column.len()], 1))?;
        #[cfg(feature = "alloc")]
        check("stack", &mut || stridekit::Tensor::stack(&[view], 0).map(drop))?;
    }
    Ok(())
}

fn maps() -> Outcome {
    const SHAPE: [usize; 2] = [150, 150];
    let (data, mut floats, mut codes) = (vec![1f32; 22_500], vec![0.0; 22_500], vec![0i8; 22_500]);
    let view = transposed(&data, SHAPE)?;
    check("map", &mut || view.map_into(&mut floats, |x| x * 2.0))?;
    // A tile of these has many columns, which take the copy engine's long table.
    let wide = transposed(&data, [2250, 10])?;
    check("wide map", &mut || wide.map_into(&mut floats, |x| x * 2.0))?;
    check("zip", &mut || view.zip_into(&view, &mut floats, |x, y| x + y))?;
    check("fill", &mut || ViewMut::new(&mut floats, SHAPE).map(|mut all| all.fill(1.0)))?;
    check("zip3", &mut || view.zip3_into(&view, &view, &mut floats, |x, y, z| x + y + z))?;
    check("flip", &mut || ViewMut::new(&mut codes, [50, 150, 3])?.flip_in_place(1))?;
    check("cast", &mut || view.cast_into(&mut codes))?;
    check("quantise", &mut || view.quantize_axis_into(&mut codes, 0, &[1.0; 150], &[0; 150]))
}

/// The shape and strides of a view whose last axis is reduced: along it, across it in place, as
/// channels, briefly, and across rows that are staged by the copy engine, in tiles, as channels
/// and as groups.
const ROUTES: [([usize; 2], [isize; 2]); 10] = [
    ([5, 5000], [5000, 1]),
    ([300, 90], [1, 300]),
    ([3, 5000], [1, 3]),
    ([19, 11], [11, 1]),
    ([500, 7], [9, 1]),
    ([500, 23], [23, 1]),
    ([500, 30], [60, 2]),
    ([500, 3], [3, 1]),
    ([1500, 3], [1, 0]),
    ([5, 2000], [4000, 2]),
];
const LEN: usize = 30_000;

fn reduction<T: Element, Op>(name: &str, value: T, op: Op, zero: Op::Output) -> Outcome
where
    Op: Reduction<T> + Sync,
{
    let data = vec![value; LEN];
    ROUTES.into_iter().try_for_each(|(shape, strides)| {
        let (view, mut out) =
            (View::<T, 2>::strided(&data, shape, strides, 0)?, vec![zero; shape[0]]);
        check(name, &mut || view.reduce_into(&mut out, op, &[1]))
    })
}

fn reductions() -> Outcome {
    reduction("sum", 1u8, Sum, 0)?;
    reduction("variance", 1i64, Var { ddof: 1 }, 0.0)?;
    // The greatest numbers overflow, and are reduced again.
    for value in [1.0, f32::MAX] {
        reduction("sum", value, Sum, 0.0)?;
        reduction("variance", value, Var { ddof: 1 }, 0.0)?;
        reduction("norm", value, L2, 0.0)?;
        reduction("log-sum-exp", value, LogSumExp, 0.0)?;
        reduction("mean", value, SkipNan(Mean), 0.0)?;
    }
    reduction("statistics", 1i16, Stats, Summary::default())?;
    reduction("statistics", f32::MAX, Stats, Summary::default())?;
    reduction("both positions", 1i16, ArgMinMax, [0; 2])?;
    reduction("extremes", 1f32, SkipNan(MinMax), [0.0; 2])?;
    reduction("position", 1f32, Last(SkipNan(ArgMax)), 0)
}

/// The copy engine places the outputs, on top of the brief route's buffers.
fn awkward_destinations() -> Outcome {
    let (data, mut out) = (vec![1f32; 200 * 300 * 4], vec![0.0; 200 * 300]);
    for (shape, strides) in [
        ([200, 300, 3], [900, 3, 1]),
        ([200, 300, 3], [1200, 4, 1]),
        ([5000, 3, 2], [6, 1, 3]),
        ([200, 300, 2], [1200, 2, 600]),
    ] {
        let view = View::strided(&data, shape, strides, 0)?;
        let mut dst =
            ViewMut::new(&mut out[..shape[0] * shape[1]], [shape[1], shape[0]])?.transpose();
        check("sum, transposed", &mut || view.reduce_into(&mut dst, Sum, &[2]))?;
        check("log-sum-exp, transposed", &mut || view.reduce_into(&mut dst, LogSumExp, &[2]))?;
    }
    Ok(())
}

fn selections() -> Outcome {
    let (data, mut out, mut positions) = (vec![1f32; LEN], vec![0.0; LEN], vec![0u32; 5 * 100]);
    let (view, words) = (View::new(&data, [300, 100])?, vec![1u16; LEN]);
    check("top-k", &mut || view.top_k_into(&mut out[..500], &mut positions, Largest, 0))?;
    check("scan", &mut || view.scan_into(&mut out, Sum, 0))?;
    let (planes, mut taken) =
        (View::new(&words, [2, 150, 100])?.permute([0, 2, 1])?, words.clone());
    check("take", &mut || planes.take_into(&mut taken, &[1i64, 0], 0))
}

fn softmax<T: Float>(x: Node<'_, T>) -> Node<'_, T> {
    let e = (x - x.reduce_axes_keepdims(Max, &[1])).exp();
    e / e.reduce_axes_keepdims(Sum, &[1])
}

/// With the default capacities, whose graphs and programs are several KiB each.
fn programs() -> Outcome {
    let (data, mut out, mut scratch) = (vec![1f32; LEN], vec![0.0; LEN], vec![0.0; 2 * LEN]);
    let (mut cache, mask) = (ProgramCache::new(|g, _| Ok(softmax(g.input(0)))), vec![true; LEN]);
    // The last are large enough to be folded, in rows that take each route.
    let folded = [3, 7, 23, 90].map(|len| ([LEN / len, len], [len.cast_signed(), 1]));
    for (shape, strides) in ROUTES.into_iter().chain(folded) {
        let inputs = [View::<f32, 2>::strided(&data, shape, strides, 0)?];
        let out = &mut out[..inputs[0].len()];
        check("cache, a miss", &mut || cache.run(&inputs, out, &mut scratch))?;
        check("cache, a hit", &mut || cache.run(&inputs, out, &mut scratch))?;
        cache.clear();
        // The result has room for a program, and is the caller's.
        let result = size_of::<ProgramRef<'_, f32>>();
        let bytes = depth(&mut || assert!(black_box(&cache.program(&inputs)).is_ok()));
        require("cache, a program", bytes - result);
        assert!(bytes < PAINTED);
        let graph = std::sync::Mutex::new(Graph::<f32>::new());
        check("compile", &mut || {
            let graph = graph.lock().unwrap();
            black_box(&graph.compile(softmax(graph.input(0)), &inputs))
                .as_ref()
                .map(drop)
                .map_err(|e| *e)
        })?;
        #[cfg(feature = "std")]
        {
            let shared = stridekit::program::SharedCache::lru(1, |g, _| Ok(softmax(g.input(0))));
            check("shared cache", &mut || shared.run_to_tensor(&inputs).map(drop))?;
        }
        // Each of these has a reduction or a conversion under the buffers of a chain.
        let builds: [Build<f32>; 4] = [
            |g, _| Ok((g.input(0).exp() + g.input(1)).reduce_axes(Var { ddof: 0 }, &[1])),
            |g, _| Ok((g.input(0) * g.input(1) + 3e38).reduce(Sum)),
            |g, _| Ok(g.input(1).select(g.input(0), 0.0).reduce_axes(Max, &[1])),
            |g, _| Ok((g.input(0) * g.input(1)).layer_norm(1, 0.0)),
        ];
        let mask = View::strided(&mask, shape, strides, 0)?;
        let inputs: [&dyn Input<f32>; 2] = [&inputs[0], &mask];
        for build in builds {
            let g = Graph::new();
            let program = g.compile(build(&g, &[])?, &inputs)?;
            let out = &mut out[..program.output_shape().iter().product()];
            let inputs = (View::<f32, 2>::strided(&data, shape, strides, 0)?, mask);
            check("a fold", &mut || {
                program.run(&[&inputs.0 as &dyn Input<f32>, &inputs.1], out, &mut scratch)
            })?;
        }
    }
    Ok(())
}
