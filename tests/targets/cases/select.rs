//! Taking, putting, ranking and scanning, against plain loops.

use core::array::from_fn;

use stridekit::reduce::{Max, Sum};
use stridekit::scan::{Exclusive, Reverse};
use stridekit::select::Largest;
use stridekit::{Error, View, ViewMut};

use crate::runner::Outcome;
use crate::support::{Fnv, expect, noise};

cases![slices_and_elements_are_taken_and_put, the_best_come_first, scans_have_the_same_bits];

fn slices_and_elements_are_taken_and_put() -> Outcome {
    let data: [u16; 200] = from_fn(|i| noise(i) as u16);
    let (table, mut out) = (View::new(&data, [5, 40])?, [0; 120]);
    table.take_into(&mut out, &[-1i64, 0, 3], 0)?;
    assert!(out.chunks(40).zip([4, 0, 3]).all(|(row, index)| *row == data[40 * index..][..40]));
    table.transpose().take_into(&mut out, &[-1i64, 0, 3], 1)?;
    assert!((0..120).all(|at| out[at] == data[40 * [4, 0, 3][at % 3] + at / 3]));
    // Its low half is in range.
    assert!(matches!(
        table.take_into(&mut out[..40], &[1i64 << 32], 0),
        Err(Error::InvalidIndex { .. })
    ));

    let indices: [i64; 10] = from_fn(|i| i64::from(noise(i) % 3) - 3);
    let (list, mut copy) = (View::new(&indices, [5, 2])?, [0; 200]);
    table.take_along_into(&mut out[..10], &list, 1)?;
    ViewMut::new(&mut copy, [5, 40])?.put_along(&list, &View::new(&out[..10], [5, 2])?, 1)?;
    let named = |at: usize| indices[at / 40 * 2..][..2].contains(&(at as i64 % 40 - 40));
    assert!((0..200).all(|at| copy[at] == if named(at) { data[at] } else { 0 }));
    Ok(())
}

fn the_best_come_first() -> Outcome {
    let mut data: [f32; 300] = from_fn(|i| (noise(i) % 100) as f32);
    data[200] = f32::NAN;
    let (mut values, mut positions) = ([0.0; 7], [0u32; 7]);
    for view in [View::new(&data, [300])?, View::new(&data, [300])?.flip(0)?] {
        view.top_k_into(&mut values, &mut positions, Largest, 0)?;
        let key = |at: usize| (if view[[at]].is_nan() { u32::MAX } else { view[[at]] as u32 }, !at);
        for (rank, (&value, &at)) in values.iter().zip(&positions).enumerate() {
            assert_eq!((0..300).filter(|&other| key(other) > key(at as usize)).count(), rank);
            assert_eq!(value.to_bits(), view[[at as usize]].to_bits());
        }
    }
    Ok(())
}

fn scans_have_the_same_bits() -> Outcome {
    let data: [f32; 720] = from_fn(|i| f32::from_bits(noise(i) & 0x87FF_FFFF | 0x3800_0000));
    let (mut hash, mut out) = (Fnv::new(), [0.0; 720]);
    for (shape, axis) in [([2, 360], 1), ([80, 9], 0)] {
        View::new(&data, shape)?.scan_into(&mut out, Sum, axis)?;
        hash.add(&out);
        View::new(&data, shape)?.scan_into(&mut out, Reverse(Exclusive(Sum)), axis)?;
        hash.add(&out);
    }
    View::new(&[f32::MAX, f32::MAX, f32::MIN], [3])?.scan_into(&mut out[..3], Sum, 0)?;
    assert_eq!(out[..3], [f32::MAX, f32::INFINITY, f32::MAX]);
    let mut peaks = [0; 4];
    View::new(&[-3i8, 1, 0, 5], [4])?.scan_into(&mut peaks, Exclusive(Max), 0)?;
    assert_eq!(peaks, [-128, -3, 1, 1]);
    expect([hash.0], [0x8C2C_A22C])
}
