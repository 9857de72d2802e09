//! Sizes at the edge of `usize`, which on the 32-bit targets are sizes that a caller can mistype.

use core::hint::black_box;

use stridekit::reduce::{Mean, Sum};
use stridekit::{Error, Slice, View, ViewMut};

use crate::runner::Outcome;

cases![
    a_count_that_wraps_to_zero_is_refused,
    an_extent_that_wraps_into_the_buffer_is_refused,
    four_gibibytes_fit_only_a_64_bit_target,
    extreme_steps_and_bounds_select_what_numpy_does,
    #[cfg_attr(miri, ignore = "too large")]
    integer_sums_pass_32_bits,
    misaligned_words_are_refused,
];

/// Its square wraps to 0.
const ROOT: usize = 1 << (usize::BITS / 2);

fn a_count_that_wraps_to_zero_is_refused() -> Outcome {
    let shape = black_box([ROOT, ROOT]);
    assert!(matches!(View::<u8, 2>::new(&[], shape), Err(Error::Overflow { .. })));
    assert!(matches!(View::new(&[0u8], [1])?.broadcast(shape), Err(Error::Overflow { .. })));
    assert!(View::<u8, 1>::new(&[], [0])?.reshape(shape).is_err());
    Ok(())
}

fn an_extent_that_wraps_into_the_buffer_is_refused() -> Outcome {
    let quarter = black_box(1 << (usize::BITS - 2));
    let mut data = [0u32; 8];
    // Four steps of this many bytes, or one of this many words, come back to the start.
    assert!(View::<u8, 1>::from_bytes(&[0; 8], [5], [quarter], 0).is_err());
    assert!(View::<u32, 1>::strided(&data, [2], [quarter], 0).is_err());
    assert!(View::<u32, 1>::strided(&data, [2], [isize::MIN], 0).is_err());
    assert!(View::<u32, 1>::strided(&data, [2], [1], quarter as usize).is_err());
    assert!(View::<u32, 1>::strided(&data, [2], [1], usize::MAX).is_err());
    assert!(ViewMut::<u32, 2>::strided(&mut data, [2, 2], [quarter, 1], 0).is_err());
    Ok(())
}

fn four_gibibytes_fit_only_a_64_bit_target() -> Outcome {
    let fits = usize::BITS == 64;
    assert_eq!(View::new(&[0u8], [1])?.broadcast([65_536, 65_536]).is_ok(), fits);
    // Here the count fits 32 bits and the bytes do not.
    assert_eq!(View::new(&[0u32], [1])?.broadcast([32_768, 32_768]).is_ok(), fits);
    assert_eq!(View::new(&[0u8], [1])?.broadcast([0x7FFF_FFFF])?.len(), 0x7FFF_FFFF);
    Ok(())
}

fn extreme_steps_and_bounds_select_what_numpy_does() -> Outcome {
    let view = View::new(&[1u32, 2, 3], [3])?;
    let (min, max) = black_box((isize::MIN, isize::MAX));
    assert!(view.slice([Slice::new(None, None, max)])?.iter().eq(&[1]));
    assert!(view.slice([Slice::new(None, None, min)])?.iter().eq(&[3]));
    assert!(view.slice([Slice::new(Some(max), Some(min), -1)])?.iter().eq(&[3, 2, 1]));
    assert!(view.slice([Slice::from(1..usize::MAX)])?.iter().eq(&[2, 3]));
    Ok(())
}

fn integer_sums_pass_32_bits() -> Outcome {
    let words = View::new(&[u32::MAX; 100], [100])?;
    assert_eq!(words.reduce(Sum)?, 429_496_729_500);
    assert_eq!(words.reduce(Mean)?, 4_294_967_295.0);
    let halves = View::new(&[i16::MIN; 700], [700])?.broadcast([200, 700])?;
    assert_eq!(halves.reduce(Sum)?, -4_587_520_000);
    // Long enough to overflow a 16-bit partial sum that is emptied too late.
    assert_eq!(View::new(&[u8::MAX; 4000], [4000])?.reduce(Sum)?, 1_020_000);
    assert_eq!(View::new(&[i8::MIN; 4000], [4000])?.reduce(Sum)?, -512_000);
    Ok(())
}

fn misaligned_words_are_refused() -> Outcome {
    let bytes = crate::support::Aligned([0; 32]);
    let words = |stride, offset| View::<u32, 1>::from_bytes(&bytes.0, [2], [stride], offset);
    assert!(matches!(words(4, 2), Err(Error::MisalignedAddress { .. })));
    assert!(matches!(words(6, 0), Err(Error::MisalignedStride { .. })));
    words(8, 4).map(drop)
}
