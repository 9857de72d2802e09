//! Reductions whose results are exact, against plain loops.

use core::array::from_fn;

use stridekit::reduce::*;
use stridekit::{Element, Error, View, s};

use crate::runner::Outcome;
use crate::support::{noise, sweep};

cases![
    #[cfg_attr(miri, ignore = "too large")]
    rows_and_columns_match_plain_loops,
    byte_runs_start_and_end_anywhere,
    nan_wins_wherever_it_is,
    zeros_are_ordered_but_tie_for_position,
    empty_axes_give_identities_or_errors,
    options_and_booleans,
    norms_of_whole_numbers_are_exact,
    integers_need_no_float,
    results_that_fit_survive_overflow_and_underflow,
    #[cfg(feature = "half")]
    halves_reduce_as_f32,
];

fn integers_need_no_float() -> Outcome {
    let data: [i16; 600] = from_fn(|i| noise(i) as i16 | i16::MIN);
    let mut means = [0; 40];
    for len in [2, 3, 15] {
        let rows = View::new(&data[..40 * len], [len, 40])?;
        rows.reduce_into(&mut means, RoundedMean, &[0])?;
        for (column, mean) in means.into_iter().enumerate() {
            let sum: i32 = (0..len).map(|row| i32::from(data[row * 40 + column])).sum();
            assert_eq!(i32::from(mean), (2 * sum - len as i32) / (2 * len as i32));
        }
    }
    let all = View::new(&data, [600])?;
    assert_eq!(
        all.reduce(ExactSumSquares)?,
        data.iter().map(|&x| u64::from(x.unsigned_abs()).pow(2)).sum()
    );
    assert_eq!(all.reduce(ArgMinMax)?, [all.reduce(ArgMin)?, all.reduce(ArgMax)?]);
    // This sum needs a long division on any target.
    assert_eq!(View::new(&[u64::MAX, u64::MAX - 3], [2])?.reduce(RoundedMean)?, u64::MAX - 1);
    Ok(())
}

fn rows_and_columns_match_plain_loops() -> Outcome {
    rows_and_columns(|bits| bits as u8, u64::from)?;
    rows_and_columns(|bits| bits as i8, i64::from)?;
    rows_and_columns(|bits| bits as i16, i64::from)?;
    rows_and_columns(|bits| bits, u64::from)?;
    // Whole numbers this small add exactly in any order.
    rows_and_columns(|bits| f32::from(bits as i8), f32::from)
}

#[inline(never)]
fn rows_and_columns<T: Element>(make: fn(u32) -> T, widen: fn(T) -> T::Sum) -> Outcome
where
    T::Sum: core::iter::Sum,
{
    let data: [T; 840] = from_fn(|i| make(noise(i)));
    let (mut mins, mut maxes) = ([data[0]; 70], [data[0]; 70]);
    let (mut firsts, mut sums) = ([[0; 70]; 2], [widen(data[0]); 70]);
    for (rows, cols, axis) in [(12, 70, 0), (12, 70, 1), (280, 3, 0), (70, 12, 1), (1, 840, 1)] {
        let view = View::new(&data, [rows, cols])?;
        let (outputs, len) = if axis == 0 { (cols, rows) } else { (rows, cols) };
        view.reduce_into(&mut mins[..outputs], Min, &[axis])?;
        view.reduce_into(&mut maxes[..outputs], Max, &[axis])?;
        view.reduce_into(&mut firsts[0][..outputs], ArgMin, &[axis])?;
        view.reduce_into(&mut firsts[1][..outputs], ArgMax, &[axis])?;
        view.reduce_into(&mut sums[..outputs], Sum, &[axis])?;
        for out in 0..outputs {
            let at = |i: usize| data[if axis == 0 { i * cols + out } else { out * cols + i }];
            let least = (0..len).fold(0, |best, i| if at(i) < at(best) { i } else { best });
            let most = (0..len).fold(0, |best, i| if at(i) > at(best) { i } else { best });
            assert_eq!(
                (mins[out], maxes[out], firsts[0][out], firsts[1][out], sums[out]),
                (at(least), at(most), least, most, (0..len).map(at).map(widen).sum()),
                "axis {axis} of {rows} x {cols}, output {out}"
            );
        }
    }
    Ok(())
}

fn byte_runs_start_and_end_anywhere() -> Outcome {
    let data: [i8; 80] = from_fn(|i| noise(i) as i8);
    for run in sweep((0..4).flat_map(|start| (start + 1..80).map(move |end| start..end)), 37) {
        let run = &data[run];
        let view = View::new(run, [run.len()])?;
        assert_eq!(view.reduce(Sum)?, run.iter().map(|&x| i64::from(x)).sum());
        assert_eq!(Some(&view.reduce(Min)?), run.iter().min());
        let backwards = run.iter().rev().position(|x| Some(x) == run.iter().max());
        assert_eq!(Some(view.flip(0)?.reduce(ArgMax)?), backwards);
    }
    Ok(())
}

fn nan_wins_wherever_it_is() -> Outcome {
    for (at, nan) in sweep((0..70).zip([f32::NAN, -f32::NAN].into_iter().cycle()), 23) {
        let mut data: [f32; 71] = from_fn(|i| f32::from(noise(i) as i16));
        (data[3], data[40]) = (f32::INFINITY, f32::NEG_INFINITY);
        (data[at], data[70]) = (nan, -nan);
        let view = View::new(&data, [71])?;
        assert_eq!((view.reduce(ArgMin)?, view.reduce(ArgMax)?), (at, at));
        let one_nan = view.slice(s![..70])?;
        assert!(one_nan.reduce(Min)?.is_nan() && one_nan.reduce(Max)?.is_nan(), "at {at}");
    }
    Ok(())
}

fn zeros_are_ordered_but_tie_for_position() -> Outcome {
    for (at, zero) in sweep((0..40).flat_map(|at| [(at, 0f32), (at, -0f32)]), 25) {
        let mut data = [zero; 40];
        data[at] = -zero;
        let view = View::new(&data, [40])?;
        assert_eq!(view.reduce(Min)?.to_bits(), (-0f32).to_bits());
        assert_eq!(view.reduce(Max)?.to_bits(), 0f32.to_bits());
        assert_eq!((view.reduce(ArgMin)?, view.reduce(ArgMax)?), (0, 0));
    }
    Ok(())
}

fn empty_axes_give_identities_or_errors() -> Outcome {
    let empty = View::<f32, 2>::new(&[], [3, 0])?;
    assert_eq!((empty.reduce(Sum)?.to_bits(), empty.reduce(Prod)?), (0, 1.0));
    assert!(empty.reduce(Mean)?.is_nan() && empty.reduce(Var { ddof: 0 })?.is_nan());
    assert!(matches!(empty.reduce(Min), Err(Error::EmptyAxis { axis: 1, .. })));
    Ok(())
}

fn options_and_booleans() -> Outcome {
    let mut data: [f32; 71] = from_fn(|i| f32::from(noise(i) as i8));
    (data[0], data[9], data[33], data[40], data[70]) = (f32::NAN, 200.0, -200.0, 200.0, f32::NAN);
    let view = View::new(&data, [71])?;
    assert_eq!(view.reduce(SkipNan(MinMax))?, [-200.0, 200.0]);
    assert_eq!(view.reduce(SkipNan(ArgMax))?, 9);
    assert_eq!(view.reduce(Last(SkipNan(ArgMax)))?, 40);
    assert_eq!(view.reduce(Last(ArgMin).index_as::<i64>())?, 70);
    assert_eq!(view.slice(s![1..9])?.reduce(Initial(Max, 150.0))?, 150.0);

    let flags: [bool; 71] = from_fn(|i| i == 69);
    let flags = View::new(&flags, [71])?;
    assert!(flags.reduce(Any)? && !flags.reduce(All)? && !flags.slice(s![..69])?.reduce(Max)?);
    Ok(())
}

fn norms_of_whole_numbers_are_exact() -> Outcome {
    let data: [i8; 100] = from_fn(|i| [-3, 4, 3, -4][i % 4]);
    let view = View::new(&data, [100])?;
    assert_eq!((view.reduce(L1)?, view.reduce(SumSquares)?), (350.0, 1250.0));
    assert_eq!(view.reduce(MeanSquares)?, 12.5);
    assert_eq!(view.slice(s![..;2])?.reduce(Std { ddof: 0 })?, 3.0);
    let huge = f32::from_bits((127 + 100) << 23);
    assert_eq!(View::new(&[3.0 * huge, -4.0 * huge], [2])?.reduce(L2)?, 5.0 * huge);
    Ok(())
}

fn results_that_fit_survive_overflow_and_underflow() -> Outcome {
    let factors: [f32; 64] = from_fn(|i| i as f32);
    assert_eq!(View::new(&factors, [64])?.reduce(Prod)?, 0.0);
    let factors: [f32; 64] = from_fn(|i| if i < 32 { 1.0 / 1024.0 } else { 1024.0 });
    assert_eq!(View::new(&factors, [64])?.reduce(Prod)?, 1.0);
    assert_eq!(View::new(&[f32::MAX, f32::MAX, f32::MIN], [3])?.reduce(Sum)?, f32::MAX);
    assert_eq!(View::new(&[2e38f32; 2], [2])?.reduce(Mean)?, 2e38);
    assert_eq!(View::new(&[1e25f32; 39], [39])?.reduce(Var { ddof: 0 })?, 0.0);
    assert_eq!(View::new(&[3e-24f32, -3e-24], [2])?.reduce(Std { ddof: 0 })?, 3e-24);
    let times = [0, 10, 20, 30].map(|ns| 1_800_000_000_000_000_000i64 + ns);
    assert_eq!(View::new(&times, [4])?.reduce(Var { ddof: 0 })?, 125.0);
    let small = View::new(&[0f32, -20.0], [2])?.reduce(LogSumExp)?;
    assert!((2.0611e-9..2.0612e-9).contains(&small));
    let nothing = View::new(&[f32::NAN; 2], [2])?.reduce(SkipNan(ArgMax));
    assert!(matches!(nothing, Err(Error::AllNan { count: 2, .. })));
    Ok(())
}

#[cfg(feature = "half")]
fn halves_reduce_as_f32() -> Outcome {
    use stridekit::half::{bf16, f16};

    let whole: [i8; 300] = from_fn(|i| noise(i) as i8 | 64);
    let view = View::new(&whole, [300])?;
    let halves: [f16; 300] = from_fn(|i| whole[i].into());
    assert_eq!(View::new(&halves, [300])?.reduce(Sum)?, view.reduce(Sum)? as f32);
    let halves: [bf16; 300] = from_fn(|i| whole[i].into());
    assert_eq!(View::new(&halves, [300])?.reduce(Min)?, view.reduce(Min)?.into());
    Ok(())
}
