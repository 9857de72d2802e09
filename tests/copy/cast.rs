//! Casts, against `as`, 128-bit integers, and a search of every 16-bit float for the nearest.

use std::any::type_name;

use crate::common::geometry::Geometry;
use crate::common::scale::{sample, scaled};
use crate::common::{Buffer, GUARD, Rng, TRAILER, assert_same_bytes, on_each_isa};
use stridekit::bytemuck::{bytes_of, pod_read_unaligned};
use stridekit::{Element, Error, View};

/// A value of any element type, with nothing lost.
#[derive(Clone, Copy)]
enum Exact {
    Integer(i128),
    Float(f64),
}

trait Oracle: Element {
    fn exact(self) -> Exact;
    fn nearest(value: Exact) -> Self;
}

macro_rules! oracles {
    ($kind:ident, $($type:ty)*) => {$(
        impl Oracle for $type {
            fn exact(self) -> Exact {
                Exact::$kind(self.into())
            }
            fn nearest(value: Exact) -> Self {
                match value {
                    Exact::Integer(x) => x.clamp(Self::MIN as i128, Self::MAX as i128) as Self,
                    Exact::Float(x) => x as Self,
                }
            }
        }
    )*};
}

oracles!(Integer, i8 u8 i16 u16 i32 u32 i64 u64);
oracles!(Float, f32 f64);

fn check<T: Oracle, U: Oracle>(values: &[T]) {
    let expected: Vec<_> = values.iter().map(|x| U::nearest(x.exact())).collect();
    let is_nan = |x: U| matches!(x.exact(), Exact::Float(x) if x.is_nan());
    on_each_isa(|isa| {
        let mut actual = vec![U::zeroed(); values.len()];
        View::new(values, [values.len()]).unwrap().cast_into(&mut actual).unwrap();
        for ((x, &actual), &expected) in values.iter().zip(&actual).zip(&expected) {
            assert!(
                bytes_of(&actual) == bytes_of(&expected) || is_nan(actual) && is_nan(expected),
                "{isa}: {x:?} from {} to {} is {actual:?}, expected {expected:?}",
                type_name::<T>(),
                type_name::<U>(),
            );
        }
    });
}

/// Random bits, and what lies around each power of two and around the ties that follow it.
fn awkward<T: Oracle>() -> Vec<T> {
    let mut rng = Rng(1);
    let mut random = || pod_read_unaligned(&rng.bits().to_le_bytes()[..size_of::<T>()]);
    let mut values: Vec<T> = (0..scaled(500, 10)).map(|_| random()).collect();
    let mut floats = vec![0.0, 0.5, 1e-40, 1e-320, 1e39, f64::MAX, f64::INFINITY, f64::NAN];
    for power in sample(0..=64, 2).map(|exponent| 1i128 << exponent) {
        let ties =
            [8, 11, 24, 53].into_iter().flat_map(|bits| [power >> bits, 3 * (power >> bits)]);
        for x in ties.chain([0]).flat_map(|tie| [-1, 0, 1].map(|step| power + tie + step)) {
            values.extend([x, -x].map(|x| T::nearest(Exact::Integer(x))));
        }
        let power = power as f64;
        floats.extend([power - 0.5, power.next_down(), (power as f32).next_down().into()]);
    }
    values.extend(floats.iter().flat_map(|&x| [x, -x]).map(|x| T::nearest(Exact::Float(x))));
    values
}

macro_rules! pairs {
    ($($from:ty => $($to:ty),+;)*) => {$(
        let values = awkward::<$from>();
        $(check::<$from, $to>(&values);)+
    )*};
}

#[test]
fn integers_saturate() {
    pairs! {
        i8 => u8, u64;
        u8 => i8, i16;
        i32 => u8, i16, u32;
        u32 => i32;
        i64 => u16, u64;
        u64 => i8, i64, u64;
    }
}

#[test]
fn floats_truncate_and_saturate() {
    pairs! {
        f32 => i8, u8, i16, u16, i32, u32, i64, u64;
        f64 => i8, u16, i32, u32, u64;
    }
}

#[test]
fn floats_are_the_nearest() {
    pairs! {
        u8 => f32;
        u32 => f32;
        i64 => f32, f64;
        u64 => f32;
        f32 => f64;
        f64 => f32;
    }
}

fn check_layouts<T: Oracle, U: Oracle>() {
    let (mut rng, values) = (Rng(2), awkward::<T>());
    let numbers: Vec<_> = values.into_iter().filter(|x| x.partial_cmp(x).is_some()).collect();
    for _ in 0..scaled(150, 4) {
        let shape = [rng.below(4), 1 + rng.below(5), rng.below(40)];
        let src = Geometry::scattered(&mut rng, size_of::<T>(), &shape);
        let dst = Geometry::scattered(&mut rng, size_of::<U>(), &shape);
        let mut bytes = Buffer::random(src.end());
        let mut expected = Buffer::filled(dst.end() + TRAILER, GUARD);
        src.zip(&dst, |from, to| {
            let x = numbers[rng.below(numbers.len())];
            bytes[from..][..src.size].copy_from_slice(bytes_of(&x));
            expected[to..][..dst.size].copy_from_slice(bytes_of(&U::nearest(x.exact())));
        });
        on_each_isa(|isa| {
            let mut actual = Buffer::filled(expected.len(), GUARD);
            src.view::<T>(&bytes).cast_into(&mut dst.view_mut::<U>(&mut actual)).unwrap();
            assert_same_bytes(&actual, &expected, format_args!("{isa}: {src:?} to {dst:?}"));
        });
    }
}

#[test]
fn results_land_in_their_places() {
    check_layouts::<f32, u8>();
}

#[test]
fn a_destination_of_another_length_is_left_alone() -> Result<(), Error> {
    let mut out = [7u8; 3];
    let result = View::new(&[1f32; 4], [4])?.cast_into(&mut out);
    assert!(matches!(result, Err(Error::LengthMismatch { expected: 4, actual: 3, .. })));
    assert_eq!(out, [7; 3]);
    Ok(())
}

#[cfg(feature = "half")]
mod halves {
    use std::sync::LazyLock;

    use stridekit::half::{bf16, f16};

    use super::*;

    /// A format's magnitudes, indexed by their bits. The last, infinity, has the value that the next
    /// number would have, which is how IEEE 754 rounds to it.
    struct Ladder(Vec<f64>);

    static F16: LazyLock<Ladder> = LazyLock::new(|| Ladder::new(10, 15));
    static BF16: LazyLock<Ladder> = LazyLock::new(|| Ladder::new(7, 127));

    impl Ladder {
        fn new(mantissa_bits: i32, bias: i32) -> Self {
            let rung = |bits: i32| {
                let exponent = (bits >> mantissa_bits).max(1);
                let unit = f64::from_bits(((1023 + exponent - bias - mantissa_bits) as u64) << 52);
                f64::from(bits - ((exponent - 1) << mantissa_bits)) * unit
            };
            Self((0..=(2 * bias + 1) << mantissa_bits).map(rung).collect())
        }

        fn value(&self, bits: u16) -> f64 {
            let magnitude = match self.0.get(usize::from(bits & 0x7fff)..) {
                Some([x, _, ..]) => *x,
                Some([_]) => f64::INFINITY,
                _ => f64::NAN,
            };
            if bits >> 15 == 1 { -magnitude } else { magnitude }
        }

        fn tie_above(&self, bits: usize) -> f64 {
            (self.0[bits] + self.0[bits + 1]) / 2.0
        }

        fn nearest(&self, value: Exact) -> u16 {
            let negative = match value {
                Exact::Float(x) if x.is_nan() => return 0x7fff,
                Exact::Float(x) => x.is_sign_negative(),
                Exact::Integer(x) => x < 0,
            };
            // Integers are compared in integers, where `f64` would round them.
            let compare = |rung: f64| match value {
                Exact::Integer(x) if x.abs() >> 53 != 0 => x.abs().cmp(&(rung as i128)),
                Exact::Integer(x) => (x.abs() as f64).total_cmp(&rung),
                Exact::Float(x) => x.abs().total_cmp(&rung),
            };
            let below = self.0[1..self.0.len() - 1].partition_point(|&rung| compare(rung).is_ge());
            let up = compare(self.tie_above(below)).then((below % 2).cmp(&0)).is_gt();
            (below as u16 + u16::from(up)) | u16::from(negative) << 15
        }

        fn ties(&self) -> impl Iterator<Item = f64> {
            (0..self.0.len() - 1).flat_map(|bits| [self.tie_above(bits), -self.tie_above(bits)])
        }
    }

    macro_rules! formats {
        ($($type:ident: $ladder:ident),*) => {$(
            impl Oracle for $type {
                fn exact(self) -> Exact {
                    Exact::Float($ladder.value(self.to_bits()))
                }
                fn nearest(value: Exact) -> Self {
                    Self::from_bits($ladder.nearest(value))
                }
            }
        )*};
    }

    formats!(f16: F16, bf16: BF16);

    fn check_every_pattern<T: Oracle>(from_bits: fn(u16) -> T) {
        let values: Vec<_> = (0..=u16::MAX).map(from_bits).collect();
        check::<T, f32>(&values);
        check::<T, i16>(&values);
        check::<T, f16>(&values);
        check::<T, bf16>(&values);
    }

    #[test]
    #[cfg_attr(miri, ignore = "too large")]
    fn every_bit_pattern() {
        check_every_pattern(f16::from_bits);
        check_every_pattern(bf16::from_bits);
    }

    fn check_ties<U: Oracle>(ladder: &Ladder) {
        let doubles = ladder.ties().flat_map(|x| [x.next_down(), x, x.next_up()]);
        check::<f64, U>(&doubles.chain(awkward()).collect::<Vec<_>>());
        let singles = ladder.ties().map(|x| x as f32).flat_map(|x| [x.next_down(), x, x.next_up()]);
        let nan_by_its_last_bit = f32::from_bits(0x7f80_0001);
        let singles = singles.chain(awkward()).chain([nan_by_its_last_bit, f32::from_bits(!0)]);
        check::<f32, U>(&singles.collect::<Vec<_>>());
    }

    #[test]
    #[cfg_attr(miri, ignore = "too large")]
    fn every_tie_and_its_neighbours() {
        check_ties::<f16>(&F16);
        check_ties::<bf16>(&BF16);
    }

    #[test]
    #[cfg_attr(miri, ignore = "too large")]
    fn integers_round_once() {
        pairs! {
            u16 => f16;
            i32 => bf16;
            i64 => f16, bf16;
            u64 => bf16;
        }
    }

    #[test]
    #[cfg_attr(miri, ignore = "too large")]
    fn results_land_in_their_places() {
        check_layouts::<f32, f16>();
        check_layouts::<f16, f32>();
    }
}

#[test]
fn what_is_not_zero_is_true_and_true_is_one() -> Result<(), Error> {
    const LEN: usize = 7 * 11;
    let floats =
        [0.0, -0.0, 0.5, f32::NAN, f32::MIN_POSITIVE / 4.0, -256.0, f32::INFINITY].repeat(11);
    let expected = [false, false, true, true, true, true, true].repeat(11);
    let (mut truths, mut again, mut numbers) = ([false; LEN], [false; LEN], [9.0f64; LEN]);
    on_each_isa(|_| {
        View::new(&floats, [LEN]).unwrap().cast_into(&mut truths).unwrap();
        View::new(&truths, [LEN]).unwrap().cast_into(&mut again).unwrap();
        View::new(&truths, [LEN]).unwrap().cast_into(&mut numbers).unwrap();
        assert_eq!((&truths[..], &again[..]), (&expected[..], &expected[..]));
        assert_eq!(numbers, truths.map(|truth| f64::from(u8::from(truth))));
    });
    View::new(&[0, 256, i64::MIN], [3])?.wrapping_cast_into(&mut truths[..3])?;
    assert_eq!(truths[..3], [false, true, true]);
    Ok(())
}

#[test]
fn a_wrapping_cast_is_as() -> Result<(), Error> {
    let mut rng = Rng(7);
    let wide: [i32; 70] = std::array::from_fn(|i| rng.bits() as i32 >> (i % 32));
    let (mut bytes, mut unsigned, floats) = ([0i8; 70], [0u64; 70], wide.map(|x| x as f32));
    View::new(&wide, [70])?.wrapping_cast_into(&mut bytes)?;
    View::new(&wide, [70])?.wrapping_cast_into(&mut unsigned)?;
    assert_eq!((bytes, unsigned), (wide.map(|x| x as i8), wide.map(|x| x as u64)));
    View::new(&floats, [70])?.wrapping_cast_into(&mut bytes)?;
    assert_eq!(bytes, floats.map(|x| x as i8));
    Ok(())
}

#[test]
fn swapping_reverses_the_bytes_of_each_element() {
    fn check<T: Element>(rng: &mut Rng) {
        let [src, dst] = [(); 2].map(|()| Geometry::scattered(rng, size_of::<T>(), &[9, 70]));
        let (bytes, mut expected) =
            (Buffer::random(src.end()), Buffer::filled(dst.end() + TRAILER, GUARD));
        src.zip(&dst, |from, to| {
            (0..src.size).for_each(|i| expected[to + i] = bytes[from + src.size - 1 - i])
        });
        on_each_isa(|isa| {
            let mut actual = Buffer::filled(expected.len(), GUARD);
            src.view::<T>(&bytes).swap_bytes_into(&mut dst.view_mut(&mut actual)).unwrap();
            assert_same_bytes(&actual, &expected, format_args!("{isa}: {src:?} to {dst:?}"));
        });
    }
    let mut rng = Rng(8);
    for _ in 0..scaled(10, 1) {
        [check::<u8>, check::<i16>, check::<f32>, check::<f64>]
            .iter()
            .for_each(|check| check(&mut rng));
    }
}
