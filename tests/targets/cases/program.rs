//! Programs with no heap, and results that hash to one value on every target and instruction set.

use stridekit::program::{AsLayout, Bounded, Float, Graph, Node, ProgramCache};
use stridekit::reduce::{Max, Sum};
use stridekit::{Error, View, ViewMut};

use crate::runner::Outcome;
use crate::support::{Fnv, expect, noise};

cases![
    a_cached_softmax_in_two_layouts,
    layers_of_masked_integers_in_place,
    #[cfg_attr(miri, ignore = "too large")]
    functions_of_f32,
    #[cfg_attr(miri, ignore = "too large")]
    functions_of_f64,
    #[cfg_attr(miri, ignore = "too large")]
    further_functions_of_f32,
    #[cfg_attr(miri, ignore = "too large")]
    further_functions_of_f64,
];

const ROWS: usize = 6;
const COLUMNS: usize = 37;

fn a_cached_softmax_in_two_layouts() -> Outcome {
    let mut cache = ProgramCache::<f32, 2, Bounded<1, 6, 2>>::with_build(|g, _| {
        let x = g.input(0);
        let e = (x - x.reduce_axes_keepdims(Max, &[1])).exp();
        Ok(e / e.reduce_axes_keepdims(Sum, &[1]))
    });
    let scores: [f32; ROWS * COLUMNS] = core::array::from_fn(|i| (noise(i) >> 20) as f32 / 256.0);
    let by_rows = View::new(&scores, [ROWS, COLUMNS])?;
    let by_columns = View::new(&scores, [COLUMNS, ROWS])?.permute([1, 0])?;

    let (mut hash, mut shares) = (Fnv::new(), [0.0; ROWS * COLUMNS]);
    let mut scratch = [0.0; if cfg!(target_os = "none") { 64 } else { 512 }];
    for x in [by_rows, by_columns, by_rows] {
        let mut dst = ViewMut::new(&mut shares, [ROWS, COLUMNS])?.flip(1)?;
        cache.run(&[x], &mut dst, &mut scratch)?;
        for row in shares.chunks(COLUMNS) {
            assert!((row.iter().sum::<f32>() - 1.0).abs() < 1e-5);
        }
        hash.add(&shares);
    }
    assert_eq!((cache.stats().hits, cache.stats().misses), (1, 2));
    expect([hash.0], [0xD946_2FD0])
}

fn layers_of_masked_integers_in_place() -> Outcome {
    type Layer = fn(Node<'_, f32>, usize) -> Node<'_, f32>;
    let layers: [Layer; 5] = [
        |x, axis| x.softmax(axis),
        |x, axis| x.log_softmax(axis),
        |x, axis| x.layer_norm(axis, 1e-5),
        |x, axis| x.rms_norm(axis, 1e-5),
        |x, axis| (x * x).reduce_axes_keepdims(Sum, &[axis]) - x,
    ];
    let shape = [3, 2 * COLUMNS];
    let codes: [i16; ROWS * COLUMNS] = core::array::from_fn(|i| (noise(i) >> 22) as i16);
    let mask: [bool; 2 * COLUMNS] = core::array::from_fn(|i| i % 5 != 0);
    let (codes, mask) = (View::new(&codes, shape)?, View::new(&mask, [2 * COLUMNS])?);
    let (mut hash, mut scratch) =
        (Fnv::new(), [0.0; if cfg!(target_os = "none") { 700 } else { 1200 }]);
    for (layer, axis) in layers.into_iter().flat_map(|layer| [(layer, 0), (layer, 1)]) {
        let mut data = [0.01f32; ROWS * COLUMNS];
        let (mut x, g) =
            (ViewMut::new(&mut data, shape)?, Graph::<f32, Bounded<3, 13, 2>>::default());
        let output = layer(g.input(2).select(g.input(0) * g.input(1), -3.0), axis);
        let program = g.compile(output, &[&x as &dyn AsLayout, &codes, &mask])?;
        program.run_in_place(&mut x, &[&codes, &mask], &mut scratch)?;
        hash.add(&data);
    }
    expect([hash.0], [0xF942_559E])
}

fn any_f32(i: usize) -> f32 {
    f32::from_bits(noise(i) % 0x7F80_0000)
}

fn any_f64(i: usize) -> f64 {
    f64::from_bits(u64::from(noise(i) % 0x7FF0_0000) << 32 | u64::from(noise(i + 999)))
}

fn functions_of_f32() -> Outcome {
    expect(functions(|i| noise(i).cast_signed() as f32 / 2e7, any_f32)?, [0x1AC4_CA32, 0xCDE7_7E1E])
}

fn functions_of_f64() -> Outcome {
    let moderate = |i| f64::from(noise(i).cast_signed()) / 2.8e6;
    expect(functions(moderate, any_f64)?, [0x232E_1ED1, 0xAA21_6FCA])
}

fn further_functions_of_f32() -> Outcome {
    let spread = |i| (noise(i).cast_signed() >> (i % 10)) as f32 / 2e7;
    expect(
        further_functions(spread, any_f32)?,
        [0xFA77_BFBC, 0x577D_CD0D, 0x7B5B_A68D, 0x0AC0_9BEF],
    )
}

fn further_functions_of_f64() -> Outcome {
    let spread = |i| f64::from(noise(i).cast_signed() >> (i % 13)) / 2.8e6;
    expect(
        further_functions(spread, any_f64)?,
        [0xDD93_F256, 0x07B0_C59C, 0x6F87_DF36, 0x541C_3AFC],
    )
}

type Function<T> = fn(Node<'_, T>) -> Node<'_, T>;

/// The hashes of functions on `moderate` numbers, for which exp spans its range, and on `positive` ones.
fn functions<T: Float>(
    moderate: fn(usize) -> T,
    positive: fn(usize) -> T,
) -> Result<[u32; 2], Error> {
    let (exponential, others): ([Function<T>; 4], [Function<T>; 4]) = (
        [|x| x.exp(), |x| x.sigmoid(), |x| x.tanh(), |x| x.recip().tanh()],
        [|x| x.ln(), |x| x.log2(), |x| x.sqrt(), |x| (-x).abs().recip().max(x).relu()],
    );
    Ok([hash(exponential, moderate)?, hash(others, positive)?])
}

/// The same for the other functions, on numbers that are `spread` from near 0 to the ends of that range.
fn further_functions<T: Float>(
    spread: fn(usize) -> T,
    positive: fn(usize) -> T,
) -> Result<[u32; 4], Error> {
    Ok([
        hash([|x| x.gelu(), |x| x.gelu_tanh(), |x| x.silu(), |x| x.softplus()], spread)?,
        hash([|x| x.erf(), |x| x.exp_m1(), |x| x.sin(), |x| x.abs().pow(x)], spread)?,
        hash([|x| x.floor(), |x| x.ceil(), |x| x.round(), |x| x.sign()], spread)?,
        hash([|x| x.sin(), |x| x.cos(), |x| x.ln_1p(), |x| x.rsqrt()], positive)?,
    ])
}

#[inline(never)]
fn hash<T: Float>(functions: [Function<T>; 4], argument: fn(usize) -> T) -> Result<u32, Error> {
    const LEN: usize = 75;
    let (mut hash, mut results, mut scratch) = (Fnv::new(), [T::zeroed(); LEN], [T::zeroed(); LEN]);
    for function in functions {
        let graph = Graph::<T, Bounded<1, 6, 1>>::default();
        let layout = View::new(&results, [LEN])?.layout();
        let program = graph.compile(function(graph.input(0)), &[layout])?;
        for batch in 0..8 {
            let arguments: [T; LEN] = core::array::from_fn(|i| argument(batch * LEN + i));
            program.run(&[View::new(&arguments, [LEN])?], &mut results, &mut scratch)?;
            hash.add(&results);
        }
    }
    Ok(hash.0)
}
