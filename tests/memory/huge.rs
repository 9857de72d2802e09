//! More elements than 32 bits can count.
#![cfg(target_pointer_width = "64")]

use stridekit::View;
use stridekit::reduce::{ArgMin, Sum};
use stridekit::simd::Isa;

use crate::common::on_each_isa;

const HEIGHT: usize = 65_539;
const WIDTH: usize = 65_543;
/// Rows and columns repeat after this many. It is odd, so an offset that wraps finds another value.
const PERIOD: usize = 251;

/// The `PERIOD` different lines of `len` elements. None is 0.
fn lines(len: usize, element: fn(usize, usize) -> usize) -> Vec<Vec<u8>> {
    let line = |i| (0..len).map(|j| (1 + element(i, j) % PERIOD) as u8).collect();
    (0..PERIOD).map(line).collect()
}

fn assert_lines<'a>(actual: impl Iterator<Item = &'a [u8]>, expected: &[Vec<u8>]) {
    assert_eq!(actual.zip(expected.iter().cycle()).position(|(a, b)| a != b), None);
}

fn sums(lines: &[Vec<u8>], count: usize) -> Vec<u64> {
    let sums: Vec<_> = lines.iter().map(|line| line.iter().map(|&x| u64::from(x)).sum()).collect();
    sums.into_iter().cycle().take(count).collect()
}

#[test]
#[ignore = "needs 9 GB of memory"]
fn over_four_billion_elements_are_copied_and_reduced() -> Result<(), stridekit::Error> {
    const { assert!(HEIGHT * WIDTH > 1 << 32) };
    let (rows, columns) = (lines(WIDTH, |i, j| 7 * i + j), lines(HEIGHT, |j, i| 7 * i + j));
    let (mut data, mut out) = (vec![0; HEIGHT * WIDTH], vec![0; HEIGHT * WIDTH]);
    data.chunks_mut(WIDTH).zip(rows.iter().cycle()).for_each(|(to, row)| to.copy_from_slice(row));

    let image = View::new(&data, [HEIGHT, WIDTH])?;
    image.permute([1, 0])?.copy_into(&mut out)?;
    assert_lines(out.chunks(HEIGHT), &columns);
    image.flip(0)?.copy_into(&mut out)?;
    assert_lines(out.rchunks(WIDTH), &rows);
    // Reversed, all the elements are one row.
    image.flip(0)?.flip(1)?.copy_into(&mut out)?;
    let reversed: Vec<_> = rows.iter().map(|row| row.iter().rev().copied().collect()).collect();
    assert_lines(out.rchunks(WIDTH), &reversed);

    // The one zero is in the last row of a copy.
    let zero = HEIGHT * WIDTH - 1000;
    image.copy_into(&mut out)?;
    assert_lines(out.chunks(WIDTH), &rows);
    out[zero] = 0;
    let marked = View::new(&out, [HEIGHT, WIDTH])?;

    let expected = [sums(&columns, WIDTH), sums(&rows, HEIGHT)];
    on_each_isa(|isa| {
        assert_eq!(marked.reduce(ArgMin), Ok(zero), "{isa}");
        assert_eq!(image.reduce(Sum), Ok(expected[0].iter().sum()), "{isa}");
        // The scalar kernel walks down each column by itself, which takes minutes.
        for (axis, expected) in expected.iter().enumerate().skip(usize::from(isa == Isa::Scalar)) {
            let mut actual = vec![0; expected.len()];
            image.reduce_into(&mut actual, Sum, &[axis]).unwrap();
            assert!(actual == *expected, "{isa}, axis {axis}");
        }
    });
    Ok(())
}
