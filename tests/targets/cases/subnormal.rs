//! Subnormal `f32` inputs and results, in runs long enough to be vectorised, against pinned hashes.
//!
//! Helium's float instructions flush subnormals to zero, and the compiler may use them for a plain
//! loop. So the data is made and the results are read as bits.

use stridekit::image::{Channels, Filter, Frame, Normalize, Quantize, Resize};
use stridekit::program::{Bounded, Graph, Node};
use stridekit::reduce::*;
use stridekit::scan::{Exclusive, Reverse, Scan};
use stridekit::select::{Largest, Smallest};
use stridekit::{Element, Error, View, bytemuck};

use crate::runner::Outcome;
use crate::support::{Fnv, noise};

// They would overflow the Cortex-M0's flash. RV32 has the same soft floats.
cases![; large:
    #[cfg_attr(miri, ignore = "too large")]
    reductions,
    #[cfg_attr(miri, ignore = "too large")]
    scans_and_rankings,
    #[cfg_attr(miri, ignore = "too large")]
    conversions,
    #[cfg(feature = "half")]
    bfloats,
    #[cfg_attr(miri, ignore = "too large")]
    images,
    #[cfg_attr(miri, ignore = "too large")]
    program_functions,
    #[cfg_attr(miri, ignore = "too large")]
    program_reductions,
];

const LEN: usize = 300;
const ROWS: [usize; 2] = [4, 75];
/// Subnormal, and large enough to keep some digits.
const TINY: f32 = f32::from_bits(0x0001_2345);

type Data = [f32; LEN];

/// Each makes the bits of an element from noise and its position.
const INPUTS: [fn(u32, usize) -> u32; 6] = [
    // Subnormals of both signs, and positive ones of every size.
    |bits, _| bits & 0x807F_FFFF,
    |bits, i| (bits & 0x007F_FFFF) >> (i % 23) | 1,
    // The least normal numbers, whose differences are subnormal; those whose squares are.
    |bits, _| bits & 0x807F_FFFF | 0x0080_0000,
    |bits, _| bits & 0x80FF_FFFF | 0x1C00_0000,
    // Factors near 1, and a subnormal one in each row.
    |bits, i| if i % 75 == 40 { bits & 0x007F_FFFF } else { bits & 0x0000_FFFF | 0x3F80_0000 },
    // From -96 to -104, whose exponentials are subnormal, and a zero in each row.
    |bits, i| if i % 75 == 9 { 0 } else { bits & 0x000F_FFFF | 0xC2C0_0000 },
];

struct Digest {
    hash: Fnv,
    has_subnormal: bool,
}

impl Digest {
    fn floats(&mut self, values: &[f32]) {
        for &bits in bytemuck::cast_slice::<f32, u32>(values) {
            let magnitude = bits & 0x7FFF_FFFF;
            self.has_subnormal |= (1..0x0080_0000).contains(&magnitude);
            self.hash.add(&[if magnitude > 0x7F80_0000 { u32::MAX } else { bits }]);
        }
    }

    fn others<T: Element>(&mut self, values: &[T]) {
        self.hash.add(values);
    }
}

type Operation = fn(&Data, &mut Digest) -> Outcome;

/// Of the results for each input, with or without its subnormals.
#[inline(never)]
fn digest(operation: Operation, flushed: bool) -> Result<Digest, Error> {
    let (mut digest, mut data) = (Digest { hash: Fnv::new(), has_subnormal: false }, [0u32; LEN]);
    for input in INPUTS {
        for (i, element) in data.iter_mut().enumerate() {
            let bits = input(noise(i), i);
            *element = if flushed && bits & 0x7F80_0000 == 0 { bits & 0x8000_0000 } else { bits };
        }
        operation(bytemuck::cast_ref(&data), &mut digest)?;
    }
    Ok(digest)
}

/// Names every operation whose hash is not the pinned one, or would not change if subnormals were flushed.
#[track_caller]
fn expect_all(operations: &[(&str, u32, Operation)]) -> Outcome {
    #[cfg(target_os = "none")]
    use board::println;

    let mut wrong = 0;
    for &(name, pinned, operation) in operations {
        let Digest { hash: Fnv(hash), has_subnormal } = digest(operation, false)?;
        if hash != pinned {
            println!("{name}: the hash is {hash:08X}, not {pinned:08X}");
            wrong += 1;
        } else if !has_subnormal && digest(operation, true)?.hash.0 == hash {
            println!("{name}: no subnormal shows in the results");
            wrong += 1;
        }
    }
    assert!(wrong == 0, "{wrong} operations are wrong");
    Ok(())
}

/// Reduces all of the data, its rows, its columns and pools of it, and hands on each set of results.
#[inline(never)]
fn reduce<Op: Reduction<f32, Output: Default>>(
    data: &Data,
    op: Op,
    add: &mut dyn FnMut(&[Op::Output]),
) -> Outcome {
    let mut results = [Op::Output::default(); 30];
    for shape in [[1, LEN, 1], [4, 75, 1], [1, 10, 30], [1, 100, 3], [30, 10, 1]] {
        let results = &mut results[..shape[0] * shape[2]];
        View::new(data, shape)?.reduce_into(results, op, &[1])?;
        add(results);
    }
    Ok(())
}

fn values(data: &Data, digest: &mut Digest, op: impl Reduction<f32, Output = f32>) -> Outcome {
    reduce(data, op, &mut |results| digest.floats(results))
}

fn positions(data: &Data, digest: &mut Digest, op: impl Reduction<f32, Output = usize>) -> Outcome {
    reduce(data, op, &mut |results| results.iter().for_each(|&at| digest.others(&[at as u32])))
}

fn add_summary(digest: &mut Digest, stats: &Summary<f32>) {
    digest.floats(&[stats.min, stats.max, stats.sum, stats.mean, stats.variance, stats.std]);
}

fn reductions() -> Outcome {
    expect_all(&[
        ("Min", 0x038C_7590, |x, d| values(x, d, Min)),
        ("Max", 0xBA9D_4103, |x, d| values(x, d, Max)),
        ("MinMax", 0xDFFB_7A86, |x, d| {
            reduce(x, MinMax, &mut |both| d.floats(both.as_flattened()))
        }),
        ("Initial Max", 0x3F0F_93F0, |x, d| values(x, d, Initial(Max, TINY))),
        ("SkipNan Min", 0x038C_7590, |x, d| values(x, d, SkipNan(Min))),
        ("ArgMin", 0x2534_1C47, |x, d| positions(x, d, ArgMin)),
        ("ArgMax", 0x7F89_7EED, |x, d| positions(x, d, ArgMax)),
        ("Last SkipNan ArgMax", 0x1302_30E3, |x, d| positions(x, d, Last(SkipNan(ArgMax)))),
        ("ArgMinMax", 0xA27B_8BFF, |x, d| {
            reduce(x, ArgMinMax, &mut |all| {
                all.as_flattened().iter().for_each(|&at| d.others(&[at as u32]))
            })
        }),
        ("Sum", 0x5258_B70D, |x, d| values(x, d, Sum)),
        ("Prod", 0xD019_7BA9, |x, d| values(x, d, Prod)),
        ("Mean", 0x09AF_0589, |x, d| values(x, d, Mean)),
        ("SkipNan Mean", 0x09AF_0589, |x, d| values(x, d, SkipNan(Mean))),
        ("Var", 0x34F6_42D3, |x, d| values(x, d, Var { ddof: 1 })),
        ("Std", 0x9099_C426, |x, d| values(x, d, Std { ddof: 0 })),
        ("SumSquares", 0xD050_CB7C, |x, d| values(x, d, SumSquares)),
        ("MeanSquares", 0x3D6A_3301, |x, d| values(x, d, MeanSquares)),
        ("L1", 0x7447_6D87, |x, d| values(x, d, L1)),
        ("L2", 0x5B9E_D6A4, |x, d| values(x, d, L2)),
        ("LogSumExp", 0x2DD4_ECFC, |x, d| values(x, d, LogSumExp)),
        ("Stats", 0xA068_A6DE, |x, d| {
            reduce(x, Stats, &mut |all| all.iter().for_each(|stats| add_summary(d, stats)))
        }),
        ("Running", 0x85C8_2290, |x, d| {
            let mut running = Running::new();
            x.chunks(100).try_for_each(|piece| running.add(&View::new(piece, [1, 1, 100])?))?;
            running.finish().map(|stats| add_summary(d, &stats))
        }),
    ])
}

fn scans_and_rankings() -> Outcome {
    fn scan(data: &Data, digest: &mut Digest, op: impl Scan<f32, Output = f32>) -> Outcome {
        let mut results = [0.0; LEN];
        for axis in 0..2 {
            View::new(data, ROWS)?.scan_into(&mut results, op, axis)?;
            digest.floats(&results);
        }
        Ok(())
    }
    expect_all(&[
        ("running Sum", 0x2DCD_C7F2, |x, d| scan(x, d, Sum)),
        ("reversed Sum", 0xB0AA_7036, |x, d| scan(x, d, Reverse(Exclusive(Sum)))),
        ("running Prod", 0xE7A4_4219, |x, d| scan(x, d, Prod)),
        ("running Min", 0x7E8C_A8A3, |x, d| scan(x, d, Min)),
        ("running Max", 0x1E76_0F3F, |x, d| scan(x, d, Max)),
        ("top-k", 0x0DD2_0490, |x, d| {
            let (view, mut values, mut positions) = (View::new(x, [LEN])?, [0.0; 7], [0u32; 7]);
            view.top_k_into(&mut values, &mut positions, Largest, 0)?;
            d.floats(&values);
            d.others(&positions);
            view.top_k_into(&mut values, &mut positions, Smallest, 0)?;
            d.floats(&values);
            d.others(&positions);
            Ok(())
        }),
    ])
}

/// Hands on what `convert` writes.
fn converted<U: Copy + Default>(
    convert: impl FnOnce(&mut [U; LEN]) -> Outcome,
    add: impl FnOnce(&[U]),
) -> Outcome {
    let mut results = [U::default(); LEN];
    convert(&mut results).map(|()| add(&results))
}

fn codes(data: &Data) -> [i8; LEN] {
    data.map(|x| x.to_bits() as i8)
}

fn conversions() -> Outcome {
    static SCALES: [f32; 75] = [TINY; 75];
    expect_all(&[
        ("to bool", 0x367D_F061, |x, d| {
            converted(
                |to| View::new(x, [LEN])?.cast_into(to),
                |to: &[bool]| d.others::<u8>(bytemuck::cast_slice(to)),
            )
        }),
        ("to f32", 0x757A_B756, |x, d| {
            converted(|to| View::new(x, [LEN])?.cast_into(to), |to| d.floats(to))
        }),
        ("to f64 and back", 0xF5CB_4EFC, |x, d| {
            let mut wide = [0f64; LEN];
            View::new(x, [LEN])?.cast_into(&mut wide)?;
            d.others(&wide);
            converted(|to| View::new(&wide, [LEN])?.cast_into(to), |to| d.floats(to))
        }),
        ("quantize", 0xC937_BD22, |x, d| {
            converted(|to| View::new(x, [LEN])?.quantize_into(to, TINY, 3i8), |to| d.others(to))
        }),
        ("quantize by a normal scale", 0xF831_952E, |x, d| {
            converted(
                |to| View::new(x, [LEN])?.quantize_into(to, f32::MIN_POSITIVE, 3i16),
                |to| d.others(to),
            )
        }),
        ("quantize along an axis", 0xC937_BD22, |x, d| {
            converted(
                |to| View::new(x, ROWS)?.quantize_axis_into(to, 1, &SCALES, &[3i8; 75]),
                |to| d.others(to),
            )
        }),
        ("dequantize", 0x53FB_2B58, |x, d| {
            converted(
                |to| View::new(&codes(x), [LEN])?.dequantize_into(to, TINY, 3),
                |to| d.floats(to),
            )
        }),
        ("dequantize along an axis", 0x53FB_2B58, |x, d| {
            converted(
                |to| View::new(&codes(x), ROWS)?.dequantize_axis_into(to, 1, &SCALES, &[3; 75]),
                |to| d.floats(to),
            )
        }),
    ])
}

/// A subnormal `bf16` is a subnormal `f32`, which no `f16` is.
#[cfg(feature = "half")]
fn bfloats() -> Outcome {
    expect_all(&[("bf16", 0x93E5_D5F8, |x, d| {
        let mut halves = [stridekit::half::bf16::ZERO; LEN];
        View::new(x, [LEN])?.cast_into(&mut halves)?;
        d.others(&halves);
        let halves = View::new(&halves, [LEN])?;
        d.floats(&[halves.reduce(Sum)?]);
        d.others(&[halves.reduce(Min)?]);
        converted(|to| halves.cast_into(to), |to| d.floats(to))
    })])
}

fn images() -> Outcome {
    const SCRATCH: usize = 40_000;
    const SHAPES: [[usize; 3]; 3] = [[5, 60, 1], [4, 25, 3], [3, 25, 4]];

    /// Four channels have alpha.
    #[inline(never)]
    fn resized(
        data: &Data,
        digest: &mut Digest,
        resize: Resize,
        normalize: Option<Normalize<1>>,
    ) -> Outcome {
        let (mut scratch, mut results) = ([0; SCRATCH], [0.0; LEN]);
        for shape in SHAPES {
            let view = View::new(data, shape)?;
            let frame = if shape[2] == 4 { Frame::with_alpha(view)? } else { Frame::new(view)? };
            let mut resizer = resize.prepare(frame.format(), &mut scratch)?;
            let results = &mut results[..resizer.shape().iter().product()];
            match normalize {
                Some(normalize) => resizer.run_with(&frame, results, normalize)?,
                None => resizer.run(&frame, results)?,
            }
            digest.floats(results);
        }
        Ok(())
    }
    const SMALLER: Resize = Resize::to([2, 19]);
    const SHIFT: Normalize<1> = Normalize { mean: [TINY], std: [1.5] };
    expect_all(&[
        ("box", 0x8BEA_5181, |x, d| resized(x, d, SMALLER.filter(Filter::Box), None)),
        ("bilinear", 0xA6DA_6219, |x, d| {
            resized(x, d, Resize::to([2, 37]).filter(Filter::Bilinear), None)
        }),
        ("bicubic", 0xAF67_9EFD, |x, d| resized(x, d, SMALLER.filter(Filter::Bicubic), None)),
        ("grey", 0x0EB9_48B8, |x, d| resized(x, d, Resize::none().channels(Channels::Grey), None)),
        ("normalise floats", 0x82E4_7C1F, |x, d| resized(x, d, Resize::none(), Some(SHIFT))),
        ("resize and normalise", 0x0662_B362, |x, d| resized(x, d, SMALLER, Some(SHIFT))),
        ("normalise bytes", 0x1E66_99DB, |x, d| {
            let (bytes, mut scratch) = (codes(x).map(i8::cast_unsigned), [0; SCRATCH]);
            let frame = Frame::new(View::new(&bytes, SHAPES[1])?)?;
            let mut resizer = Resize::none().prepare(frame.format(), &mut scratch)?;
            converted(
                |to| resizer.run_with(&frame, to, Normalize { mean: [0.5], std: [1e38] }),
                |to| d.floats(to),
            )
        }),
        ("quantise floats", 0xC937_BD22, |x, d| {
            let (frame, mut scratch) = (Frame::new(View::new(x, SHAPES[1])?)?, [0; SCRATCH]);
            let mut resizer = Resize::none().prepare(frame.format(), &mut scratch)?;
            let quantize = Quantize::new(Normalize::UNIT, TINY, 3i8);
            converted(|to| resizer.run_with(&frame, to, &quantize), |to| d.others(to))
        }),
    ])
}

#[inline(never)]
fn program(
    data: &Data,
    digest: &mut Digest,
    function: fn(Node<'_, f32>) -> Node<'_, f32>,
) -> Outcome {
    let mut scratch = [0.0; 2400];
    let (x, graph) = (View::new(data, ROWS)?, Graph::<f32, Bounded<3, 13, 2>>::default());
    let program = graph.compile(function(graph.input(0)), &[x.layout()])?;
    converted(|to| program.run(&[x], to, &mut scratch), |to| digest.floats(to))
}

/// Each is an operation named by its own text.
macro_rules! programs {
    ($x:ident: $(($function:expr, $pinned:expr)),* $(,)?) => {
        expect_all(&[$((stringify!($function), $pinned, |x, d| program(x, d, |$x| $function))),*])
    };
}

fn program_functions() -> Outcome {
    programs! { x:
        (x + TINY, 0xB37C_ACA3),
        (x - x.abs(), 0xCB60_EAC0),
        (-x * x, 0x8F25_8AF8),
        (x * 0.75 + x, 0xF247_8095),
        (x / 3.0, 0xB061_2034),
        (x.recip(), 0xFEB3_20EB),
        (x.sqrt(), 0x2A39_FFE5),
        (x.rsqrt(), 0xFABA_4390),
        (x.relu(), 0xB7A6_33CC),
        (x.min(TINY), 0xC3EE_A627),
        (x.max(TINY), 0x7FB0_FFF8),
        (x.clamp(-TINY, TINY), 0x4485_50FE),
        (x.lt(TINY) + x.ge(-TINY), 0x87D0_86A5),
        (x.gt(0.0) + x.le(-TINY), 0x05AB_1888),
        (x.eq(0.0) - x.ne(0.0), 0x9C2B_2305),
        (x.select(1.0, 2.0), 0x3E40_E365),
        (x.sign(), 0xB162_9865),
        (x.floor(), 0xA9CA_FF6D),
        (x.ceil(), 0x16E7_8185),
        (x.exp(), 0x8DB6_FD92),
        (x.exp_m1(), 0x8005_51A7),
        (x.ln(), 0xA65B_3A6A),
        (x.log2(), 0x58B8_EEBC),
        (x.ln_1p(), 0x5388_2B00),
        (x.pow(1.01), 0xE661_E3AC),
        (x.sin(), 0xD9D8_5210),
        (x.tanh(), 0x8B84_3BB1),
        (x.erf(), 0xE51F_C41F),
        (x.sigmoid(), 0xF5ED_5E78),
        (x.silu(), 0xDB70_AE56),
        (x.softplus(), 0xB635_262E),
        (x.gelu(), 0xA3B6_699D),
        (x.gelu_tanh(), 0xA90D_D983),
    }
}

/// No subnormal can show in a `log_softmax`, nor in `cos` or `round`.
fn program_reductions() -> Outcome {
    programs! { x:
        (x.reduce_axes_keepdims(Sum, &[1]) - x, 0x44C3_9612),
        (x.reduce_axes_keepdims(Sum, &[0]) - x, 0xACC9_82B2),
        (x.reduce_axes_keepdims(Max, &[1]) - x, 0xA007_BE70),
        (x.reduce_axes_keepdims(Mean, &[1]) - x, 0x55AF_CC07),
        ((x * x).reduce_axes_keepdims(Sum, &[1]).broadcast(&ROWS), 0xF9F8_79C0),
        // A softmax drops subnormal exponentials, so these are normal until they are divided.
        (x.lt(-100.0).select(-87.0, 0.0).softmax(1), 0x1B5F_A9BA),
        (x.lt(-100.0).select(-87.0, 0.0).softmax(0), 0x3620_5CF2),
        (x.layer_norm(1, 1e-5), 0x2291_165D),
        (x.layer_norm(0, TINY), 0x2ACC_78F4),
        (x.rms_norm(1, 1e-5), 0xE85A_5EDB),
        (x.rms_norm(0, TINY), 0x6A29_D72E),
    }
}
