//! Float sums, moments and norms hash to one value on every target and instruction set.
//!
//! The hashes pin an order of additions that is free to change between releases. After such a
//! change, take the new ones from one target's failure; every other target must then agree.

use stridekit::reduce::{L2, LogSumExp, Mean, Prod, Reduction, Running, SkipNan, Stats, Sum, Var};
use stridekit::{Element, Error, View};

use crate::runner::Outcome;
use crate::support::{Fnv, expect, noise};

cases![
    #[cfg_attr(miri, ignore = "too large")]
    f32_results,
    #[cfg_attr(miri, ignore = "too large")]
    f64_results,
    #[cfg_attr(miri, ignore = "too large")]
    integer_means_and_variances,
    #[cfg_attr(miri, ignore = "too large")]
    norms_and_exponentials,
    #[cfg_attr(miri, ignore = "too large")]
    outputs_that_are_redone,
    #[cfg_attr(miri, ignore = "too large")]
    statistics_whole_and_in_pieces,
];

const LEN: usize = 6400;
const MOST_OUTPUTS: usize = 40;

/// The shape, strides, offset and reduced axes of a view of `LEN` elements.
type Problem = ([usize; 3], [isize; 3], usize, &'static [usize]);

/// Grouped by the route that a machine with a cache takes; a microcontroller takes one for all.
/// Rows overlap, as windows do, to make many leaves of little memory.
const PROBLEMS: &[Problem] = &[
    // Along: one leaf with a tail; several, backwards; enough for three levels of the cascade.
    ([1, 3, 203], [0, 203, 1], 0, &[2]),
    ([1, 2, 4301], [0, -301, -1], 6399, &[2]),
    ([1, 37, 531], [0, 3, 1], 0, &[0, 1, 2]),
    // Along, four outputs in step.
    ([1, 5, 2301], [0, 9, 1], 0, &[2]),
    // Across: one leaf, several in one run, several runs, and short rows.
    ([1, 17, 37], [0, 37, 1], 0, &[1]),
    ([1, 301, 17], [0, 19, 1], 5, &[1]),
    ([21, 25, 19], [1, 23, 2], 0, &[0, 1]),
    ([20, 30, 11], [2, 20, 1], 0, &[0, 1]),
    ([1, 40, 5], [0, 5, 1], 0, &[2]),
    // Brief: rows of one step and of several, with tails, and pools.
    ([1, 19, 11], [0, 11, 1], 0, &[2]),
    ([1, 9, 45], [0, 47, 1], 0, &[2]),
    ([13, 3, 3], [2, 40, 1], 0, &[1, 2]),
    ([2, 16, 3], [1000, 3, 1], 0, &[2]),
    ([10, 2, 3], [6, 3, 1], 7, &[1]),
    ([1, 20, 11], [0, 11, 1], 0, &[2]),
    // Interleaved: two to four channels, in one leaf and in several.
    ([1, 311, 3], [0, 3, 1], 0, &[1]),
    ([1, 2501, 2], [0, 2, 1], 1, &[1]),
    ([19, 261, 4], [12, 4, 1], 0, &[0, 1]),
    // Single: dealt to lanes, in turn, tiny runs, and runs of several leaves, dealt and in turn.
    ([2, 19, 299], [1, 11, 3], 0, &[1, 2]),
    ([1, 2, 33], [0, 2, 19], 0, &[2]),
    ([1, 90, 3], [0, 7, 1], 0, &[1, 2]),
    ([1, 1, 3001], [0, 0, 2], 9, &[2]),
    ([1, 1, 301], [0, 0, 21], 0, &[2]),
];

/// `LEN` elements made from noise at compile time, so that they lie in flash.
macro_rules! table {
    (|$bits:ident| $element:expr) => {
        &const {
            let (mut table, mut i) = ([0 as _; LEN], 0);
            while i < LEN {
                let $bits = noise(i);
                table[i] = $element;
                i += 1;
            }
            table
        }
    };
}

fn f32_results() -> Outcome {
    // Mixed signs over 16 binades; a mean 1e4 deviations from zero; subnormals.
    let wide = hash(table!(|bits| f32::from_bits(bits & 0x87FF_FFFF | 0x3800_0000)))?;
    let far = hash(table!(|bits| f32::from_bits(bits & 0xFFF | 0x461C_4000)))?;
    let tiny = hash(table!(|bits| f32::from_bits(bits & 0x80FF_FFFF)))?;
    expect([wide, far, tiny], [0xA2CC_16FE, 0x98F8_843E, 0x7108_69A8])
}

fn f64_results() -> Outcome {
    let wide = hash(table!(|bits| f64::from_bits(widen(bits) & !(0x7F << 56) | 0x3F << 56)))?;
    let far = hash(table!(|bits| f64::from_bits(widen(bits) >> 24 | 0x40C3_8800 << 32)))?;
    expect([wide, far], [0x27C8_DB28, 0x409C_1A42])
}

fn integer_means_and_variances() -> Outcome {
    expect(
        [hash(table!(|bits| bits as u8))?, hash(table!(|bits| widen(bits) as i64))?],
        [0x3F5A_F429, 0x9318_D48C],
    )
}

fn norms_and_exponentials() -> Outcome {
    let data: &[f32; LEN] = table!(|bits| f32::from_bits(bits & 0x80FF_FFFF | 0x3F00_0000));
    let mut hashes = [(); 3].map(|()| Fnv::new());
    for &(shape, strides, offset, axes) in PROBLEMS {
        let view = View::<f32, 3>::strided(data, shape, strides, offset)?;
        add(&mut hashes[0], view, L2, axes)?;
        add(&mut hashes[1], view, LogSumExp, axes)?;
        add(&mut hashes[2], view, SkipNan(Mean), axes)?;
    }
    expect(hashes.map(|hash| hash.0), [0xD336_F72F, 0x0541_D0A5, 0xAA7B_819F])
}

/// The sums, squares and products of these overflow on their way.
fn outputs_that_are_redone() -> Outcome {
    let huge = hash(table!(|bits| f32::from_bits(bits & 0x80FF_FFFF | 0x7D00_0000)))?;
    // Neighbours in memory undo each other's exponents.
    let data: &[f32; LEN] = &const {
        let (mut table, mut i) = ([0.0; LEN], 0);
        while i < LEN {
            table[i] = f32::from_bits(noise(i) & 0x8000_FFFF | [0x2000_0000, 0x5F00_0000][i % 2]);
            i += 1;
        }
        table
    };
    let mut products = Fnv::new();
    for &(shape, strides, offset, axes) in PROBLEMS {
        add(&mut products, View::<f32, 3>::strided(data, shape, strides, offset)?, Prod, axes)?;
    }
    expect([huge, products.0], [0xA0CB_D125, 0x29C0_7AB3])
}

fn statistics_whole_and_in_pieces() -> Outcome {
    #[inline(never)]
    fn hash<T: Element>(data: &[T; LEN]) -> Result<u32, Error> {
        let (mut hash, mut running) = (Fnv::new(), Running::new());
        for &(shape, strides, offset, _) in PROBLEMS {
            let view = View::<T, 3>::strided(data, shape, strides, offset)?;
            running.add(&view)?;
            for stats in [view.reduce(Stats)?, running.finish()?] {
                hash.add(&[stats.mean, stats.variance, stats.std]);
                hash.add(&[stats.min, stats.max]);
                hash.add(&[stats.sum]);
            }
        }
        Ok(hash.0)
    }
    let far = hash(table!(|bits| f32::from_bits(bits & 0xFFF | 0x461C_4000)))?;
    let huge = hash(table!(|bits| f32::from_bits(bits & 0x80FF_FFFF | 0x7D00_0000)))?;
    expect([far, huge, hash(table!(|bits| bits as i16))?], [0xAB8F_DEFD, 0x2E5C_A965, 0x29AF_CCF5])
}

const fn widen(bits: u32) -> u64 {
    (bits as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

/// Of every problem's sums, means and variances.
#[inline(never)]
fn hash<T: Element>(data: &[T; LEN]) -> Result<u32, Error> {
    let mut hash = Fnv::new();
    for &(shape, strides, offset, axes) in PROBLEMS {
        let view = View::<T, 3>::strided(data, shape, strides, offset)?;
        add(&mut hash, view, Sum, axes)?;
        add(&mut hash, view, Mean, axes)?;
        add(&mut hash, view, Var { ddof: 1 }, axes)?;
    }
    Ok(hash.0)
}

#[inline(never)]
fn add<T, Op>(hash: &mut Fnv, view: View<'_, T, 3>, op: Op, axes: &[usize]) -> Outcome
where
    Op: Reduction<T, Output: Element>,
{
    let count = view.len() / axes.iter().map(|&axis| view.shape()[axis]).product::<usize>();
    let mut outputs = [stridekit::bytemuck::Zeroable::zeroed(); MOST_OUTPUTS];
    view.reduce_into(&mut outputs[..count], op, axes)?;
    hash.add(&outputs[..count]);
    Ok(())
}
