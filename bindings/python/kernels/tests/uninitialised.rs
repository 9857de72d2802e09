//! Every kernel, into uninitialised memory, as the module calls it.
//!
//! `tests/miri python` finds a result that is read before it is written, or is never written.

use stridekit::bytemuck::Pod;
use stridekit::dlpack::{DLDataType, DLDevice, Metadata, Scalar, Versioned};
use stridekit::half::f16;
use stridekit::image::{Colour, Filter, Format, Normalize, Resize};
use stridekit::{Error, Pad};
use stridekit_python_kernels::image::{Encoding, Image, Job};
use stridekit_python_kernels::{Input, Output, Quantifier, Reduction, Temporary};
use stridekit_python_kernels::{cast, cumsum, decide, moves, reduce, softmax, top_k};

const NAN: f32 = f32::NAN;
const ROWS: usize = 3;
/// Enough for a vector and a tail.
const COLUMNS: usize = 37;
const SHAPE: [usize; 2] = [ROWS, COLUMNS];

/// A tensor that owns `values`. The strides count elements, from the one at `start`.
fn strided<T: Scalar>(values: Vec<T>, start: usize, shape: &[usize], strides: &[i64]) -> Versioned {
    let first = values.as_ptr().wrapping_add(start).cast_mut().cast();
    let metadata = Metadata::strided(shape, strides).allow_negative_strides();
    // SAFETY: each caller's layout lies within its values, which stay in place and are only read.
    unsafe { Versioned::from_parts(values, first, DLDevice::HOST, T::DTYPE, metadata) }.unwrap()
}

/// A matrix of `f(row, column)`: with padded rows, transposed, and reversed with gaps.
fn layouts<T: Scalar + Copy>(f: impl Fn(usize, usize) -> T) -> [Versioned; 3] {
    let (rows, columns) = (ROWS as i64, COLUMNS as i64);
    [(0, [columns + 1, 1]), (0, [1, rows]), (2 * columns, [2 * columns + 1, -2])].map(
        |(start, [down, across])| {
            let mut values = vec![f(0, 0); 3 * ROWS * COLUMNS];
            for (row, column) in table(SHAPE, |row, column| (row, column)) {
                let at = start + row as i64 * down + column as i64 * across;
                values[at as usize] = f(row, column);
            }
            strided(values, start as usize, &SHAPE, &[down, across])
        },
    )
}

fn table<T>([rows, columns]: [usize; 2], f: impl Fn(usize, usize) -> T) -> Vec<T> {
    (0..rows * columns).map(|at| f(at / columns, at % columns)).collect()
}

/// From -20 to 20, and no two of a row or a column alike.
fn number(row: usize, column: usize) -> f32 {
    ((row * 11 + column * 7) % 41) as f32 - 20.0
}

/// The lanes of a matrix of `f` along `axis`.
fn lanes(axis: usize, f: impl Fn(usize, usize) -> f32) -> Vec<Vec<f32>> {
    let at = |lane, step| if axis == 0 { f(step, lane) } else { f(lane, step) };
    (0..SHAPE[1 - axis]).map(|lane| (0..SHAPE[axis]).map(|step| at(lane, step)).collect()).collect()
}

/// The row-major elements that `kernel` writes to new memory.
fn filled_as<T: Pod>(
    dtype: DLDataType,
    shape: &[usize],
    kernel: impl FnOnce(Output<'_>) -> Result<(), Error>,
) -> Vec<T> {
    assert_eq!(dtype.size(), Some(size_of::<T>()));
    let len = shape.iter().product();
    let mut values = Vec::<T>::with_capacity(len);
    let (first, metadata) = (values.as_mut_ptr().cast(), Metadata::contiguous(shape));
    // SAFETY: the vector has room for these elements, outlives the tensor, and is not used meanwhile.
    unsafe {
        let tensor = Versioned::from_parts((), first, DLDevice::HOST, dtype, metadata).unwrap();
        kernel(Output::new(&tensor)).unwrap();
    }
    // SAFETY: a kernel that succeeds has written every element, which is the promise under test.
    unsafe { values.set_len(len) };
    values
}

fn filled<T: Pod + Scalar>(
    shape: &[usize],
    kernel: impl FnOnce(Output<'_>) -> Result<(), Error>,
) -> Vec<T> {
    filled_as(T::DTYPE, shape, kernel)
}

#[track_caller]
fn assert_near(actual: &[f32], expected: &[f32]) {
    let near = |(a, e): (&f32, &f32)| {
        a == e || a.is_nan() && e.is_nan() || (a - e).abs() <= 1e-4 * e.abs().max(1e-2)
    };
    let agree = actual.len() == expected.len() && actual.iter().zip(expected).all(near);
    assert!(agree, "{actual:?} is not {expected:?}");
}

fn reduced(reduction: Reduction, lane: &[f32]) -> f32 {
    let numbers = || lane.iter().copied().filter(|x| !x.is_nan());
    let count = numbers().count() as f32;
    let mean = numbers().sum::<f32>() / count;
    let position = |of| lane.iter().position(|&x| x == reduced(of, lane)).unwrap() as f32;
    match reduction {
        Reduction::Min => numbers().fold(NAN, f32::min),
        Reduction::Max => numbers().fold(NAN, f32::max),
        Reduction::Sum => numbers().sum(),
        Reduction::Prod => numbers().product(),
        Reduction::Mean => mean,
        Reduction::Var { ddof } => {
            numbers().map(|x| (x - mean) * (x - mean)).sum::<f32>() / (count - ddof as f32)
        }
        Reduction::Std { ddof } => reduced(Reduction::Var { ddof }, lane).sqrt(),
        Reduction::ArgMin => position(Reduction::Min),
        Reduction::ArgMax => position(Reduction::Max),
        Reduction::LogSumExp => numbers().map(f32::exp).sum::<f32>().ln(),
    }
}

fn check_reductions(reductions: &[Reduction], skips_nan: bool, f: impl Fn(usize, usize) -> f32) {
    let tensors = layouts(&f);
    for axis in 0..2 {
        let (lanes, shape) = (lanes(axis, &f), [SHAPE[1 - axis]]);
        for &reduction in reductions {
            let expected = Vec::from_iter(lanes.iter().map(|lane| reduced(reduction, lane)));
            for x in &tensors {
                let run = |out: Output<'_>| {
                    reduce((reduction, skips_nan), &Input::new(x), &[axis], out, 1)
                };
                let actual = match reduction {
                    Reduction::ArgMin | Reduction::ArgMax => {
                        filled::<i64>(&shape, run).iter().map(|&at| at as f32).collect()
                    }
                    _ => filled(&shape, run),
                };
                assert_near(&actual, &expected);
            }
        }
    }
}

#[test]
fn reductions() {
    use Reduction::*;
    let all = [Min, Max, Sum, Prod, Mean, Var { ddof: 1 }, Std { ddof: 0 }, ArgMin, ArgMax];
    let small = |row, column| number(row, column) / 8.0;
    check_reductions(&all, false, small);
    check_reductions(&[LogSumExp], false, small);
    check_reductions(&all, true, |r, c| if (r + c) % 5 == 0 { NAN } else { small(r, c) });
    // A lane of nothing but NaN takes a second pass.
    check_reductions(&[Min, Max], true, |r, c| if r == 1 || c == 2 { NAN } else { small(r, c) });
}

#[test]
fn reductions_of_integers() {
    let [_, _, x] = layouts(|row, column| number(row, column) as i8);
    let (x, lanes) = (&Input::new(&x), lanes(1, number));
    let expected = |op| Vec::from_iter(lanes.iter().map(|lane| reduced(op, lane)));
    let sums = filled::<i64>(&[ROWS, 1], |out| reduce((Reduction::Sum, false), x, &[1], out, 1));
    assert_near(&Vec::from_iter(sums.iter().map(|&sum| sum as f32)), &expected(Reduction::Sum));
    for op in [Reduction::Mean, Reduction::Var { ddof: 0 }, Reduction::LogSumExp] {
        assert_near(&filled(&[ROWS], |out| reduce((op, false), x, &[1], out, 1)), &expected(op));
    }
}

#[test]
fn results_of_no_elements() {
    use Reduction::*;
    let x = Temporary::new(&[2, 0], f32::DTYPE).unwrap();
    let x = &x.input();
    let results = [(Sum, 0.0), (Prod, 1.0), (Mean, NAN), (Std { ddof: 0 }, NAN)];
    for (op, expected) in results.into_iter().chain([(LogSumExp, f32::NEG_INFINITY)]) {
        for skips_nan in [false, op != LogSumExp] {
            let actual = filled(&[2], |out| reduce((op, skips_nan), x, &[1], out, 1));
            assert_near(&actual, &[expected; 2]);
        }
    }
    for (quantifier, expected) in [(Quantifier::Any, 0), (Quantifier::All, 1)] {
        let actual = filled_as::<u8>(bool::DTYPE, &[2], |out| decide(quantifier, x, &[1], out, 1));
        assert_eq!(actual, [expected; 2]);
    }
    let border = (&[(0, 1), (1, 1)][..], Pad::Constant(&1f32.to_ne_bytes()[..]));
    assert_eq!(filled::<f32>(&[3, 2], |out| moves::pad(x, border, out, 1)), [1.0; 6]);
}

#[test]
fn truths() {
    let byte = |row, column| [0, 7 * u8::from(column == 30), 2][row];
    let check = |x: &Versioned| {
        for (quantifier, expected) in [(Quantifier::Any, [0, 1, 1]), (Quantifier::All, [0, 0, 1])] {
            let run = |out: Output<'_>| decide(quantifier, &Input::new(x), &[1], out, 1);
            assert_eq!(filled_as::<u8>(bool::DTYPE, &[ROWS], run), expected);
        }
    };
    layouts(byte).iter().for_each(check);
    layouts(|row, column| f32::from(byte(row, column))).iter().for_each(check);

    // This is taken a piece at a time, and the first piece decides it.
    let long = strided(vec![3u8], 0, &[1 << 20], &[0]);
    let run = |out: Output<'_>| decide(Quantifier::Any, &Input::new(&long), &[0], out, 1);
    assert_eq!(filled_as::<u8>(bool::DTYPE, &[], run), [1]);
}

#[test]
fn casts() {
    for x in &layouts(number) {
        let run = |out: Output<'_>| cast(&Input::new(x), out, 1);
        assert_eq!(filled::<i16>(&SHAPE, run), table(SHAPE, |r, c| number(r, c) as i16));
        assert_eq!(
            filled::<f16>(&SHAPE, run),
            table(SHAPE, |r, c| f16::from_f32_const(number(r, c)))
        );
        let truths = table(SHAPE, |r, c| u8::from(number(r, c) != 0.0));
        assert_eq!(filled_as::<u8>(bool::DTYPE, &SHAPE, run), truths);
    }
    let mut untidy = Temporary::new(&[3], bool::DTYPE).unwrap();
    untidy.bytes_mut().copy_from_slice(&[0, 1, 200]);
    assert_eq!(filled::<f64>(&[3], |out| cast(&untidy.input(), out, 1)), [0.0, 1.0, 1.0]);
}

#[test]
fn along_an_axis() {
    let (floats, integers) = (layouts(number), layouts(|r, c| number(r, c) as i16));
    for (axis, len) in SHAPE.into_iter().enumerate() {
        let lanes = lanes(axis, number);
        let each = |shape, f: &dyn Fn(&[f32], usize) -> f32| {
            table(shape, |r, c| if axis == 0 { f(&lanes[c], r) } else { f(&lanes[r], c) })
        };
        let sums = each(SHAPE, &|lane, at| lane[..=at].iter().sum());
        let shares =
            each(SHAPE, &|lane, at| (lane[at] - reduced(Reduction::LogSumExp, lane)).exp());
        for (x, whole) in floats.iter().zip(&integers) {
            let (x, whole) = (&Input::new(x), &Input::new(whole));
            assert_eq!(filled::<f32>(&SHAPE, |out| cumsum(x, axis, out, 1)), sums);
            let wide = filled::<i64>(&SHAPE, |out| cumsum(whole, axis, out, 1));
            assert!(wide.iter().zip(&sums).all(|(&wide, &sum)| wide as f32 == sum));
            assert_near(&filled(&SHAPE, |out| softmax(x, axis, out, 1)), &shares);
        }

        for (k, largest) in [(1, true), (2, false), (len, true)] {
            let shape = if axis == 0 { [k, COLUMNS] } else { [ROWS, k] };
            let ranked = lanes.iter().map(|lane| {
                let mut ranked = Vec::from_iter(lane.iter().copied().zip(0i64..));
                ranked.sort_by_key(|&(x, _)| if largest { -x } else { x } as i32);
                ranked
            });
            let ranked = Vec::from_iter(ranked);
            let best = table(shape, |r, c| if axis == 0 { ranked[c][r] } else { ranked[r][c] });
            for x in &floats {
                let mut positions = Vec::new();
                let values = filled(&shape, |values| {
                    positions = filled(&shape, |positions| {
                        top_k(&Input::new(x), (axis, largest), [values, positions], 1)
                    });
                    Ok(())
                });
                assert_eq!(Vec::from_iter(values.into_iter().zip(positions)), best);
            }
        }
    }
}

#[test]
fn takes() {
    let (indices, positions) = (strided(vec![-1i32, 9, 0, 9, 1], 0, &[3], &[2]), [2, 0, 1]);
    let last = Temporary::of(&[(ROWS * COLUMNS - 1) as u64], &[]).unwrap();
    for x in &layouts(number) {
        let (x, indices) = (&Input::new(x), &Input::new(&indices));
        let rows = filled::<f32>(&SHAPE, |out| moves::take(x, indices, 0, out, 1));
        assert_eq!(rows, table(SHAPE, |r, c| number(positions[r], c)));
        let columns = filled::<f32>(&[ROWS, 3], |out| moves::take(x, indices, 1, out, 1));
        assert_eq!(columns, table([ROWS, 3], |r, c| number(r, [COLUMNS - 1, 0, 1][c])));

        let room = &mut None;
        let flat = moves::flatten(x, room).unwrap();
        let corner = filled::<f32>(&[], |out| moves::take(&flat, &last.input(), 0, out, 1));
        assert_eq!(corner, [number(ROWS - 1, COLUMNS - 1)]);
    }
}

#[test]
fn borders() {
    let (widths, shape) = ([(1, 2), (2, 1)], [ROWS + 3, COLUMNS + 3]);
    let (tensors, constant) = (layouts(number), 99f32.to_ne_bytes());
    for mode in [Pad::Constant(&constant[..]), Pad::Edge, Pad::Reflect, Pad::Wrap] {
        let origin = |at: usize, axis: usize| {
            let (at, last) = (at as isize - widths[axis].0 as isize, SHAPE[axis] as isize - 1);
            let origin = match mode {
                Pad::Edge => at.clamp(0, last),
                Pad::Reflect => last - (last - at.abs()).abs(),
                Pad::Wrap => at.rem_euclid(last + 1),
                _ => at,
            };
            (0..=last).contains(&origin).then_some(origin as usize)
        };
        let expected =
            table(shape, |r, c| origin(r, 0).zip(origin(c, 1)).map_or(99.0, |(r, c)| number(r, c)));
        for x in &tensors {
            let run = |out: Output<'_>| moves::pad(&Input::new(x), (&widths, mode), out, 1);
            assert_eq!(filled::<f32>(&shape, run), expected);
        }
    }
}

#[test]
fn joins() {
    let tensors = layouts(number);
    let parts = tensors.each_ref().map(|x| Input::new(x));
    for (axis, shape) in [[3 * ROWS, COLUMNS], [ROWS, 3 * COLUMNS]].into_iter().enumerate() {
        let joined = filled::<f32>(&shape, |out| moves::concatenate(&parts, axis, out, 1));
        assert_eq!(joined, table(shape, |r, c| number(r % ROWS, c % COLUMNS)));
    }
    let planes = parts.map(|part| part.insert_axis(2));
    let pixels = filled::<f32>(&[ROWS, COLUMNS, 3], |out| moves::concatenate(&planes, 2, out, 1));
    assert_eq!(pixels, table([ROWS, 3 * COLUMNS], |r, c| number(r, c / 3)));
}

const ORANGE: [u8; 3] = [255, 102, 0];
const BARS: u8 = 51;

/// An orange image, upside down and with a gap after each pixel.
fn orange([height, width]: [usize; 2]) -> Versioned {
    let values = [255u8, 102, 0, 9].repeat(height * width);
    strided(values, 4 * width * (height - 1), &[height, width, 3], &[-4 * width as i64, 4, 1])
}

fn pixels(x: &Versioned, resize: Resize) -> Image<'_> {
    Image { elements: Input::new(x), encoding: Encoding::Pixels { alpha: false }, resize }
}

#[test]
fn an_image() {
    let (x, job) = (orange([6, 22]), Job { normalize: None, planar: false });
    let to = Resize::to([3, 17]);
    for resize in [to, to.antialias(false), to.filter(Filter::Nearest), Resize::none()] {
        let image = pixels(&x, resize);
        let shape = image.shape().unwrap();
        let bytes = filled::<u8>(&shape, |out| job.run(&image, out, 1));
        assert_eq!(bytes, ORANGE.repeat(shape[0] * shape[1]));
    }
    // A crop pads the side that is too short.
    let image = pixels(&x, Resize::none().crop([8, 2]));
    let halves = filled::<f16>(&[8, 2, 3], |out| job.run(&image, out, 1));
    let level = |r, c: usize| if (1..7).contains(&r) { ORANGE[c % 3] } else { 0 };
    assert_eq!(halves, table([8, 6], |r, c| f16::from_f32_const(f32::from(level(r, c)) / 255.0)));
}

#[test]
fn a_batch_between_bars() {
    let (wide, tall, resize) = (orange([6, 12]), orange([4, 2]), Resize::letterbox([8, 8], BARS));
    let white = Temporary::of(&[&[255u8; 16][..], &[128; 8]].concat(), &[24]).unwrap();
    let format = Format::nv12([4, 4], Colour::BT601_FULL);
    let frame =
        Image { elements: white.input(), encoding: Encoding::Raw { format, pitch: None }, resize };
    let images = [pixels(&wide, resize), pixels(&tall, resize), frame];
    let job = Job { normalize: Some(Normalize { mean: [0.5; 4], std: [0.25; 4] }), planar: true };
    let expected = table([3 * 3, 8 * 8], |plane, at| {
        let level = match plane / 3 {
            2 => 255,
            image if (2..6).contains(&[at / 8, at % 8][image]) => ORANGE[plane % 3],
            _ => BARS,
        };
        (f32::from(level) / 255.0 - 0.5) / 0.25
    });
    assert_near(&filled(&[3, 3, 8, 8], |out| job.run_batch(&images, out, 1)), &expected);
    let alone = filled(&[1, 3, 8, 8], |out| job.run_batch(&images[..1], out, 1));
    assert_near(&alone, &expected[..3 * 8 * 8]);
}

/// Long rows move as a whole, so even Miri can do a job that is large enough to cut.
#[test]
#[cfg_attr(miri, ignore = "crossbeam needs -Zmiri-tree-borrows -Zmiri-ignore-leaks")]
fn on_two_threads() {
    const LONG: usize = 256 << 10;
    let rows = [vec![1u8; LONG], vec![2; LONG]].concat();
    let (x, indices) = (Temporary::of(&rows, &[2, LONG]).unwrap(), [0i64, 1, -2, -1]);
    let (x, indices) = (x.input(), Temporary::of(&indices, &[4]).unwrap());
    let take = |out: Output<'_>| moves::take(&x, &indices.input(), 0, out, 2);
    let join = |out: Output<'_>| moves::concatenate(&[x.clone(), x.clone()], 0, out, 2);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2);
    let both = || [filled::<u8>(&[4, LONG], take), filled(&[4, LONG], join)];
    for result in pool.build_scoped(|thread| thread.run(), |pool| pool.install(both)).unwrap() {
        assert!(result == rows.repeat(2));
    }
}
