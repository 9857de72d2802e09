//! Casts, byte swaps, quantising and dequantising.

use core::any::type_name;
use core::hint::black_box;

use stridekit::bytemuck::{bytes_of, cast};
use stridekit::{Element, Quantized, View, ViewMut};

use crate::bench::{Bench, with_bench};
use crate::geometry::{Gap, Geometry, lengths};
use crate::oracle::Whole;
use crate::runner::Outcome;
use crate::support::noise;

cases![
    integers_widen_and_saturate,
    integers_wrap,
    floats_to_and_from_integers,
    bytes_swap,
    quantising,
    dequantising,
];

type Operation<'a, T, U> = &'a dyn Fn(&View<'_, T, 1>, &mut ViewMut<'_, U, 1>) -> Outcome;

/// Checks `operation` on runs of every length and misalignment, on the elements that `make` makes of noise.
#[inline(never)]
fn sweep<T: Element, U: Element>(
    bench: &mut Bench<'_>,
    make: &dyn Fn(u32) -> T,
    operation: Operation<'_, T, U>,
    expected: &dyn Fn(T) -> U,
) -> Outcome {
    for len in lengths(if size_of::<T>().min(size_of::<U>()) == 1 { 66 } else { 34 }) {
        let run = |step, gap| Geometry { shape: [len], strides: [step], gap };
        let ([start, end, near], other) = (Gap::few(len), Gap::few(len / 2 + 7)[2]);
        let (from_step, to_step) = [(-1, 1), (2, 1), (1, -1), (1, 2)][len / 2 % 4];
        let strided = (run(from_step, Gap::NONE[len % 2]), run(to_step, Gap::NONE[len % 2]));
        let dense = [(start, start), (end, end), (near, other)]
            .map(|(from, to)| (run(1, from), run(1, to)));
        for (i, (from, to)) in dense.into_iter().chain([strided]).enumerate() {
            let span = bench.src.span_mut(&from);
            (len * 4096 + i * 1024..).zip(&mut *span).for_each(|(i, x)| *x = make(noise(i)));
            let (view, origin) = (from.view(span)?, from.origin());
            bench.dst.check(
                &to,
                &(type_name::<T>(), from),
                &|dst| operation(&view, dst),
                &|index, actual| {
                    let x = span[origin.wrapping_add_signed(from.distance(index))];
                    bytes_of(&actual) == bytes_of(&expected(x))
                },
            )?;
        }
    }
    Ok(())
}

/// Integers of every magnitude, and often an extreme.
fn integer<T: Whole>(bits: u32) -> T {
    T::new(match bits % 8 {
        0 => T::LEAST,
        1 => T::MOST,
        _ => bits.cast_signed() >> (bits / 8 % 28),
    })
}

/// Quarters of every magnitude, so that many are ties, and often a number at or past some limit.
fn float(bits: u32) -> f32 {
    const AWKWARD: [f32; 16] = [
        f32::NAN,
        f32::INFINITY,
        f32::MAX,
        1e20,
        4_294_967_296.0,
        2_147_483_648.0,
        2_147_483_520.0,
        8_388_609.0,
        65535.5,
        32767.5,
        255.5,
        127.5,
        0.499_999_97,
        0.5,
        1e-30,
        0.0,
    ];
    match bits % 8 {
        0 => AWKWARD[(bits >> 4) as usize % 16],
        1 => -AWKWARD[(bits >> 4) as usize % 16],
        _ => (bits.cast_signed() >> (12 + bits / 8 % 16)) as f32 / 4.0,
    }
}

fn integers_widen_and_saturate() -> Outcome {
    fn check<T: Whole, U: Whole>(bench: &mut Bench<'_>) -> Outcome {
        sweep(bench, &integer::<T>, &|src, dst| src.cast_into(dst), &|x| {
            U::new(x.get().clamp(U::LEAST, U::MOST))
        })
    }
    fn to_each<T: Whole>(bench: &mut Bench<'_>) -> Outcome {
        [check::<T, i8>, check::<T, u8>, check::<T, i16>, check::<T, u16>, check::<T, i32>]
            .iter()
            .try_for_each(|check| check(bench))
    }
    with_bench(|bench| {
        [to_each::<i8>, to_each::<u8>, to_each::<i16>, to_each::<u16>, to_each::<i32>]
            .iter()
            .try_for_each(|check| check(bench))
    })
}

fn integers_wrap() -> Outcome {
    fn check<T: Whole, U: Whole>(bench: &mut Bench<'_>) -> Outcome {
        sweep(bench, &integer::<T>, &|src, dst| src.wrapping_cast_into(dst), &|x| U::new(x.get()))
    }
    with_bench(|bench| {
        [check::<i8, u16>, check::<u16, i8>, check::<i32, u8>, check::<i32, i16>]
            .iter()
            .try_for_each(|check| check(bench))
    })
}

fn floats_to_and_from_integers() -> Outcome {
    fn check<T: Whole>(bench: &mut Bench<'_>) -> Outcome {
        sweep(bench, &float, &|src, dst| src.cast_into(dst), &|x| {
            T::new((x as i32).clamp(T::LEAST, T::MOST))
        })?;
        sweep(bench, &integer::<T>, &|src, dst| src.cast_into(dst), &|x| x.get() as f32)
    }
    with_bench(|bench| {
        [check::<i8>, check::<u8>, check::<i16>, check::<u16>, check::<i32>]
            .iter()
            .try_for_each(|check| check(bench))
    })
}

fn bytes_swap() -> Outcome {
    with_bench(|bench| {
        sweep(bench, &|bits| bits as u16, &|src, dst| src.swap_bytes_into(dst), &u16::swap_bytes)?;
        sweep(bench, &|bits| bits, &|src, dst| src.swap_bytes_into(dst), &u32::swap_bytes)?;
        sweep(
            bench,
            &|bits| cast([bits, !bits >> 3]),
            &|src, dst| src.swap_bytes_into(dst),
            &u64::swap_bytes,
        )
    })
}

/// Scales and zero points: ties are exact; a reciprocal would round some the other way; one at each limit.
fn parameters<Q: Whole>() -> [(f32, Q); 3] {
    [(0.5, Q::LEAST.midpoint(Q::MOST) + 3), (0.3, Q::LEAST), (7.0, Q::MOST)]
        .map(|(scale, zero)| (black_box(scale), Q::new(zero)))
}

fn round_to_even(x: f32) -> i32 {
    let x = x.clamp(-1e6, 1e6);
    let (whole, rest) = (x as i32, (x - x as i32 as f32).abs());
    let away = rest > 0.5 || rest == 0.5 && whole % 2 != 0;
    whole + i32::from(away) * if x < 0.0 { -1 } else { 1 }
}

fn quantising() -> Outcome {
    fn check<Q: Whole + Quantized>(bench: &mut Bench<'_>) -> Outcome {
        parameters::<Q>().into_iter().try_for_each(|(scale, zero)| {
            sweep(
                bench,
                &|bits| float(bits) * if bits >> 9 & 1 == 0 { scale } else { 1.0 },
                &|src, dst| src.quantize_into(dst, scale, zero),
                &|x| Q::new((round_to_even(x / scale) + zero.get()).clamp(Q::LEAST, Q::MOST)),
            )
        })
    }
    with_bench(|bench| {
        [check::<i8>, check::<u8>, check::<i16>, check::<u16>]
            .iter()
            .try_for_each(|check| check(bench))
    })
}

fn dequantising() -> Outcome {
    fn check<Q: Whole + Quantized>(bench: &mut Bench<'_>) -> Outcome {
        parameters::<Q>().into_iter().try_for_each(|(scale, zero)| {
            sweep(
                bench,
                &integer::<Q>,
                &|src, dst| src.dequantize_into(dst, scale, zero),
                &|code| (code.get() - zero.get()) as f32 * scale,
            )
        })
    }
    with_bench(|bench| {
        [check::<i8>, check::<u8>, check::<i16>, check::<u16>]
            .iter()
            .try_for_each(|check| check(bench))
    })
}
