//! The deepest stack of each operation at rank 8, over several types and layouts.
#![no_std]
#![no_main]

use core::any::type_name;
use core::cell::RefCell;
use core::hint::black_box;
use core::mem::MaybeUninit;

use board::println;
use stridekit::bytemuck::{Pod, Zeroable, cast_slice_mut};
use stridekit::image::{
    Channels, Colour, Filter, Format, Frame, Normalize, Orientation, Quantize, Resize, Sample,
};
use stridekit::program::{Bounded, ProgramCache};
use stridekit::reduce::*;
use stridekit::requantize::{Scale, Twice};
use stridekit::scan::Scan;
use stridekit::select::Largest;
use stridekit::{Element, Error, Pad, Slice, View, ViewMut, concat_into};

board::entry!(run);

/// The bytes of stack for any call, and for a program's cache hit and miss. AArch64 has 64-bit frames,
/// and its copies and maps hold tiles of vectors.
const BOUNDS: [usize; 3] =
    if cfg!(target_arch = "aarch64") { [4096, 2560, 4352] } else { [1024, 1536, 3584] };
const BOUND: usize = BOUNDS[0];

const LEN: usize = 384;

/// Shapes, strides and reduced axes, chosen to reach different kernels.
const LAYOUTS: &[([usize; 8], [isize; 8], &[usize])] = &[
    // Contiguous; transposed; channels last to first; folded runs of three.
    ([1, 1, 1, 1, 1, 1, 6, 64], [0, 0, 0, 0, 0, 0, 64, 1], &[7]),
    ([1, 1, 1, 1, 1, 1, 8, 48], [0, 0, 0, 0, 0, 0, 1, 8], &[7]),
    ([1, 1, 1, 1, 1, 3, 2, 64], [0, 0, 0, 0, 0, 1, 192, 3], &[6, 7]),
    ([1, 1, 1, 1, 1, 8, 16, 3], [0, 0, 0, 0, 0, 3, 24, 1], &[5]),
    // No two axes merge; overlapping rows, which make several leaves; no reduced axis.
    ([2, 2, 2, 2, 2, 2, 2, 3], [1, 3, 7, 13, 29, 59, 61, 67], &[0, 2, 4, 7]),
    ([1, 1, 1, 1, 1, 1, 8, 48], [0, 0, 0, 0, 0, 0, 5, 1], &[6, 7]),
    ([1, 1, 1, 1, 1, 1, 8, 48], [0, 0, 0, 0, 0, 0, 48, 1], &[]),
];

/// Each type stands for those that accumulate as it does.
macro_rules! reduction {
    ($op:expr) => {
        [
            reduce::<i8, _>($op),
            reduce::<u16, _>($op),
            reduce::<i32, _>($op),
            reduce::<u64, _>($op),
            reduce::<f32, _>($op),
            reduce::<f64, _>($op),
        ]
    };
}

macro_rules! floats {
    ($op:expr) => {
        [reduce::<f32, _>($op), reduce::<f64, _>($op)]
    };
}

fn run() -> bool {
    println!("the bound is {BOUND}");
    let control = board::stack_bytes(&mut || _ = black_box(&mut [0u8; 512]));
    assert!((512..600).contains(&control), "a buffer of 512 bytes measures {control}");

    let copies = [copy::<u8>(), copy::<u16>(), copy::<[u8; 3]>(), copy::<u32>(), copy::<u64>()];
    report("copy", &copies)
        & report("map", &[map::<u8>(), map::<f64>()])
        & report("zip", &[zip::<u8>(), zip::<f64>()])
        & report("zip3", &[zip3::<u8>(), zip3::<f64>()])
        & report("in place", &in_place())
        & report("fill", &[fill::<u8>(), fill::<f64>()])
        & report("concat", &[concat::<u8>(), concat::<u64>()])
        & report("pad", &[pad::<u8>(), pad::<u64>()])
        & report("cast", &[cast::<f32, u8>(), cast::<u64, f32>(), cast::<f64, i64>()])
        & report("affine", &affine())
        & report("integers", &integers())
        & report("Min", &reduction!(Min))
        & report("Max", &reduction!(Max))
        & report("ArgMin", &reduction!(ArgMin))
        & report("ArgMax", &reduction!(ArgMax))
        & report("Sum", &reduction!(Sum))
        & report("Prod", &reduction!(Prod))
        & report("Mean", &reduction!(Mean))
        & report("Var", &reduction!(Var { ddof: 1 }))
        & report("Std", &floats!(Std { ddof: 1 }))
        & report("MinMax", &[reduce::<i8, _>(MinMax), reduce::<f32, _>(MinMax)])
        & report("L2", &floats!(L2))
        & report("LogSumExp", &floats!(LogSumExp))
        & report("SkipNan Std", &floats!(SkipNan(Std { ddof: 1 })))
        & report("SkipNan Last", &floats!(SkipNan(Last(ArgMax))))
        & report("RoundedMean", &[reduce::<i8, _>(RoundedMean), reduce::<u64, _>(RoundedMean)])
        & report("squares", &[reduce::<i16, _>(ExactSumSquares), reduce::<u32, _>(SumSquares)])
        & report("ArgMinMax", &[reduce::<f32, _>(ArgMinMax)])
        & report(
            "Stats",
            &[stats::<i16>(), stats::<u32>(), stats::<i64>(), stats::<f32>(), stats::<f64>()],
        )
        & report(
            "Running",
            &[running::<i16>(), running::<i64>(), running::<f32>(), running::<f64>()],
        )
        & report("take, put", &indexed())
        & report("top-k", &[top::<i8>(), top::<f64>()])
        & report("scan", &[scan::<i8>(Sum), scan::<f32>(Sum), scan::<f64>(Prod)])
        & images()
        & softmax()
}

/// An element type, and the most bytes of stack that it took.
type Depth = (&'static str, usize);

fn report(operation: &str, depths: &[Depth]) -> bool {
    let within = depths.iter().all(|&(_, bytes)| bytes <= BOUND);
    board::print!("{:4} {operation:12}", if within { "ok" } else { "OVER" });
    for (element, bytes) in depths {
        board::print!(" {element:>4} {bytes:4}");
    }
    println!();
    within
}

/// Measures `call` on each layout. Its destination has length 1 on the axes that it `reduces`.
///
/// The source is bytes of 0x3F, and then of 0x7F, which make floats so large that outputs are redone.
/// Zeros would take short cuts through the soft-float routines.
#[inline(never)]
fn deepest<T: Pod, U: Zeroable + Copy>(reduces: bool, call: &dyn Call<T, U>) -> Depth {
    let (mut src, mut dst) = ([T::zeroed(); LEN], [U::zeroed(); LEN]);
    let cases = LAYOUTS.iter().flat_map(|&layout| [(0x3F, layout), (0x7F, layout)]);
    let depths = cases.map(|(byte, (mut shape, strides, axes))| {
        cast_slice_mut::<T, u8>(&mut src).fill(byte);
        let src = View::strided(&src, shape, strides, 0).unwrap();
        axes.iter().filter(|_| reduces).for_each(|&axis| shape[axis] = 1);
        let mut dst = ViewMut::new(&mut dst[..shape.iter().product()], shape).unwrap();
        let mut succeeded = false;
        let bytes = board::stack_bytes(&mut || {
            succeeded = black_box(call)(black_box(&src), &mut dst, axes).is_ok();
        });
        assert!(succeeded);
        bytes
    });
    (type_name::<T>(), depths.max().unwrap())
}

trait Call<T, U>: Fn(&View<'_, T, 8>, &mut ViewMut<'_, U, 8>, &[usize]) -> Result<(), Error> {}

impl<T, U, F> Call<T, U> for F where
    F: Fn(&View<'_, T, 8>, &mut ViewMut<'_, U, 8>, &[usize]) -> Result<(), Error>
{
}

fn copy<T: Pod>() -> Depth {
    deepest::<T, T>(false, &|src, dst, _| src.copy_into(dst))
}

fn map<T: Pod + Into<f64>>() -> Depth {
    deepest::<T, f32>(false, &|src, dst, _| src.map_into(dst, |&x| x.into() as f32))
}

fn zip<T: Pod + PartialOrd>() -> Depth {
    deepest::<T, bool>(false, &|src, dst, _| src.zip_into(black_box(src), dst, |a, b| a < b))
}

fn zip3<T: Pod + PartialOrd>() -> Depth {
    deepest::<T, bool>(false, &|src, dst, _| {
        src.zip3_into(black_box(src), black_box(src), dst, |a, b, c| a < b || b < c)
    })
}

fn in_place() -> [Depth; 3] {
    [
        deepest::<u8, u8>(false, &|src, dst, _| dst.zip_in_place(src, |x, y| *x ^= y)),
        deepest::<u32, u32>(false, &|_, dst, _| dst.flip_in_place(black_box(7))),
        deepest::<u16, u16>(false, &|_, dst, _| {
            static FIRST: [Slice; 8] = [Slice::new(None, Some(2), 1); 8];
            dst.copy_within(*black_box(&FIRST), black_box([0; 8]))
        }),
    ]
}

fn integers() -> [Depth; 4] {
    let scales = &[Scale::new(3 << 29, -9).unwrap(); 64];
    [
        deepest::<i32, i8>(false, &|src, dst, _| src.requantize_into(dst, 0, scales[0], 0, Twice)),
        deepest::<i32, i8>(false, &|src, dst, _| {
            src.requantize_axis_into(dst, 7, 0, &scales[..src.shape()[7]], 0, Twice)
        }),
        deepest::<i32, u8>(false, &|src, dst, _| src.wrapping_cast_into(dst)),
        deepest::<f64, f64>(false, &|src, dst, _| src.swap_bytes_into(dst)),
    ]
}

fn fill<T: Pod>() -> Depth {
    deepest::<T, T>(false, &|_, dst, _| {
        dst.fill(black_box(T::zeroed()));
        Ok(())
    })
}

fn concat<T: Pod>() -> Depth {
    deepest::<T, T>(false, &|src, dst, _| {
        concat_into(black_box(core::slice::from_ref(src)), dst, 7)
    })
}

/// The destination has the source's shape, so a lone element is padded out to that.
fn pad<T: Pod>() -> Depth {
    let element = [T::zeroed()];
    let one = View::new(&element, [1; 8]).unwrap();
    deepest::<T, T>(false, &|_, dst, _| {
        let widths = dst.shape().map(|len| (len / 2, (len - 1) / 2));
        black_box(&one).pad_into(dst, widths, black_box(Pad::Reflect))
    })
}

fn cast<T: Element, U: Element>() -> Depth {
    deepest::<T, U>(false, &|src, dst, _| src.cast_into(dst))
}

fn affine() -> [Depth; 4] {
    let (scales, scale) = (&[0.3; 64], black_box(0.3));
    [
        deepest::<f32, u8>(false, &|src, dst, _| src.quantize_into(dst, scale, 0)),
        deepest::<f32, u8>(false, &|src, dst, _| {
            let len = src.shape()[7];
            src.quantize_axis_into(dst, 7, &scales[..len], &[0; 64][..len])
        }),
        deepest::<i8, f32>(false, &|src, dst, _| src.dequantize_into(dst, scale, 0)),
        deepest::<i8, f32>(false, &|src, dst, _| {
            let len = src.shape()[7];
            src.dequantize_axis_into(dst, 7, &scales[..len], &[0; 64][..len])
        }),
    ]
}

fn reduce<T: Element, Op: Reduction<T, Output: Pod> + Copy>(op: Op) -> Depth {
    let to_one = deepest::<T, u8>(false, &|src, _, _| src.reduce(op).map(probes::keep));
    to_one.max(deepest::<T, Op::Output>(true, &|src, dst, axes| src.reduce_into(dst, op, axes)))
}

fn stats<T: Element>() -> Depth {
    let summary = RefCell::new([Summary::default()]);
    deepest::<T, u8>(false, &|src, _, _| {
        src.reduce_into(&mut *summary.borrow_mut(), Stats, black_box(&[0, 1, 2, 3, 4, 5, 6, 7]))
    })
}

fn running<T: Element>() -> Depth {
    let running = RefCell::new(Running::new());
    deepest::<T, u8>(false, &|src, _, _| running.borrow_mut().add(src))
        .max(deepest::<T, u8>(false, &|_, _, _| running.borrow().finish().map(probes::keep)))
}

fn indexed() -> [Depth; 3] {
    let (list, ones) = (View::new(&[-1i64], [1; 8]).unwrap(), View::new(&[1u32], [1; 8]).unwrap());
    static LAST: [i64; 64] = [-1; 64];
    [
        deepest::<u16, u16>(false, &|src, dst, _| src.take_into(dst, &LAST[..src.shape()[7]], 7)),
        deepest::<u32, u32>(false, &|src, _, _| {
            src.take_along_into(black_box(&mut [0]), black_box(&list), 7)
        }),
        deepest::<u32, u32>(false, &|_, dst, _| dst.put_along(black_box(&list), &ones, 7)),
    ]
}

fn top<T: Element>() -> Depth {
    let positions = RefCell::new([0u32; LEN]);
    deepest::<T, T>(false, &|src, dst, _| {
        src.top_k_into(dst, &mut positions.borrow_mut()[..src.len()], Largest, 7)
    })
}

fn scan<T: Element>(op: impl Scan<T>) -> Depth {
    deepest(false, &|src: &View<'_, T, 8>, dst: &mut ViewMut<'_, _, 8>, _: &[usize]| {
        src.scan_into(dst, op, 7)
    })
}

/// The RAM that docs/programs.md states for a small cache.
#[inline(never)]
fn softmax() -> bool {
    let mut cache = ProgramCache::<f32, 2, Bounded<1, 6, 2>>::with_build(|g, _| {
        let x = g.input(0);
        let e = (x - x.reduce_axes_keepdims(Max, &[1])).exp();
        Ok(e / e.reduce_axes_keepdims(Sum, &[1]))
    });
    let (src, mut dst, mut scratch) = ([0.0; 8 * 48], [0.0; 8 * 48], [0.0; 80]);
    let x = [View::new(&src, [8, 48]).unwrap()];
    let mut dst = ViewMut::new(&mut dst, [8, 48]).unwrap().flip(1).unwrap();
    let mut run = || black_box(&mut cache).run(black_box(&x), &mut dst, &mut scratch).unwrap();
    let [miss, hit] = [(); 2].map(|()| board::stack_bytes(&mut run));
    let program = cache.program(&x).map(|program| (size_of_val(&*program), program.scratch_len()));
    let ((program, scratch), cache) = (program.unwrap(), size_of_val(&cache));

    let [_, most_hit, most_miss] = BOUNDS;
    let within = cache <= 1536 && hit <= most_hit && miss <= most_miss;
    let verdict = if within { "ok" } else { "OVER" };
    println!(
        "{verdict:4} softmax      program {program}, cache {cache} of 1536, scratch {}",
        scratch * 4
    );
    println!(
        "                  stack of a hit {hit} of {most_hit}, of a miss {miss} of {most_miss}"
    );
    within
}

/// Preparing, running and pushing, on every way through the driver. The resizer itself is the caller's.
#[inline(never)]
fn images() -> bool {
    fn deepest<T: Sample>(name: &'static str, frames: &[Frame<'_, T>]) -> [Depth; 3] {
        static CODES: Quantize<i8, 1> = Quantize::new(Normalize::UNIT, 1.0 / 255.0, -128);
        let resizes = [
            Resize::none().crop([4, 4]),
            Resize::to([2, 3]),
            Resize::letterbox([4, 4], 9),
            Resize::to([30, 3]).crop([4, 3]),
        ];
        let filters = [(Filter::Box, Channels::Bgr), (Filter::Lanczos3, Channels::Grey)];
        let (mut scratch, mut floats, mut codes, mut depths) =
            ([0; 5000], [0f32; 48], [0; 48], [0; 3]);
        for (frame, resize) in
            frames.iter().flat_map(|frame| resizes.iter().map(move |resize| (frame, resize)))
        {
            for (orientation, (filter, channels)) in [Orientation::Upright, Orientation::Clockwise]
                .into_iter()
                .flat_map(|turn| filters.map(|filter| (turn, filter)))
            {
                let (frame, resize) = black_box((
                    frame.orient(orientation),
                    resize.filter(filter).channels(channels),
                ));
                let (format, mut lent, mut prepared) =
                    (frame.format(), Some(&mut scratch[..]), MaybeUninit::uninit());
                let preparing = board::stack_bytes(&mut || {
                    prepared.write(resize.prepare(format, lent.take().unwrap_or_default()));
                });
                // SAFETY: the measured call has written it.
                let resizer = unsafe { prepared.assume_init_mut() }.as_mut().unwrap();
                let floats = &mut floats[..resizer.shape().iter().product()];
                let running = board::stack_bytes(&mut || {
                    assert!(resizer.run_with(&frame, floats, Normalize::UNIT).is_ok())
                });
                let pushing = board::stack_bytes(&mut || {
                    assert!(resizer.push(0, &frame, &mut codes, &CODES).is_ok())
                });
                depths = [
                    depths[0].max(preparing - size_of_val(resizer)),
                    depths[1].max(running),
                    depths[2].max(pushing),
                ];
            }
        }
        depths.map(|bytes| (name, bytes))
    }
    let (colour, pixels) = (Colour::BT709_LIMITED, [12, 6, 4]);
    let raw = |format: Format| Frame::from_bytes(&[7; 144][..format.byte_len()], format).unwrap();
    let bytes = [
        raw(Format::nv12([12, 6], colour)),
        raw(Format::yuyv([12, 6], colour)),
        raw(Format::rgb565_le([12, 6])),
        Frame::with_alpha(View::strided(&[7; 4], pixels, [0, 0, 1], 0).unwrap()).unwrap(),
    ];
    let depths = [
        deepest("u8", &bytes),
        deepest(
            "u16",
            &[Frame::with_alpha(View::strided(&[7u16; 4], pixels, [0, 0, 1], 0).unwrap()).unwrap()],
        ),
        deepest(
            "f32",
            &[Frame::new(View::strided(&[0.5f32; 4], pixels, [0, 0, 1], 0).unwrap()).unwrap()],
        ),
    ];
    (0..)
        .zip(["prepare", "resize", "push"])
        .fold(true, |within, (call, name)| within & report(name, &depths.map(|each| each[call])))
}
