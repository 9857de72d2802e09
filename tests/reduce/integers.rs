//! Integers of up to 32 bits are summed exactly, and rounded once.

use num_bigint::BigInt;
use stridekit::reduce::{
    ExactSumSquares, L2, Mean, MeanSquares, RoundedMean, Running, Stats, Std, SumSquares, Summary,
    Var,
};
use stridekit::{Element, Error, View};

use crate::common::Rng;
use crate::common::numbers::Type;
use crate::common::numbers::Value::{self, Int};
use crate::common::reduction::{Source, on_each_route};
use crate::common::scale::{sample, scaled};
use crate::of;

/// `dividend / divisor` to so many binary `digits`, with ties to even.
fn nearest(dividend: BigInt, divisor: BigInt, digits: u32) -> f64 {
    if dividend < BigInt::ZERO {
        return -nearest(-dividend, divisor, digits);
    } else if dividend == BigInt::ZERO || divisor == BigInt::ZERO {
        return dividend.bits().min(1) as f64 / divisor.bits().min(1) as f64;
    }
    let (quotient, inexact) =
        ((&dividend << 300u32) / &divisor, (dividend << 300u32) % divisor != BigInt::ZERO);
    let dropped = quotient.bits() - u64::from(digits);
    let up = quotient.bit(dropped - 1)
        && (inexact || quotient.trailing_zeros() < Some(dropped - 1) || quotient.bit(dropped));
    libm::scalbn(
        (u64::try_from(quotient >> dropped).unwrap() + u64::from(up)) as f64,
        dropped as i32 - 300,
    )
}

struct Sums {
    count: i128,
    sum: i128,
    squares: u128,
    digits: u32,
}

impl Sums {
    fn of<T: Element>(values: &[Value]) -> Self {
        let ints = || values.iter().map(|value| value.int());
        let (count, digits) =
            (values.len() as i128, if size_of::<T::Real>() == 4 { 24 } else { 53 });
        Self {
            count,
            sum: ints().sum(),
            squares: ints().map(|x| x.unsigned_abs().pow(2)).sum(),
            digits,
        }
    }

    fn mean(&self) -> f64 {
        nearest(self.sum.into(), self.count.into(), self.digits)
    }

    fn squares_over(&self, divisor: i128) -> f64 {
        nearest(self.squares.into(), divisor.into(), self.digits)
    }

    fn variance(&self, ddof: i128) -> f64 {
        let spread = BigInt::from(self.squares) * self.count - BigInt::from(self.sum).pow(2);
        nearest(spread, (self.count * (self.count - ddof).max(0)).into(), self.digits)
    }

    fn root(&self, square: f64) -> f64 {
        if self.digits == 24 { (square as f32).sqrt().into() } else { square.sqrt() }
    }
}

fn same(actual: impl Into<f64>, expected: f64) -> bool {
    Value::Float(actual.into()).is(Value::Float(expected))
}

/// Each source has values anywhere, at the type's ends, or at one end.
fn on_each_source(element: Type, test: impl Fn(&Source)) {
    let ends = element.limits();
    on_each_route(element, |rng, _| Int(rng.bits().into()), &test);
    on_each_route(
        element,
        |rng, count| ends[usize::from(rng.below(count) == 0) ^ usize::from(!element.is_signed())],
        &test,
    );
}

fn check_moments<T: Element<Real: Default + Into<f64>>>(src: &Source) {
    src.check_that::<T, _>(Mean, |mean, all| same(mean, Sums::of::<T>(all).mean()));
    src.check_that::<T, _>(Var { ddof: 1 }, |variance, all| {
        same(variance, Sums::of::<T>(all).variance(1))
    });
}

#[test]
fn means_and_variances_are_rounded_once() {
    on_each_source(Type::I8, check_moments::<i8>);
    on_each_source(Type::U8, check_moments::<u8>);
    on_each_source(Type::I16, check_moments::<i16>);
    on_each_source(Type::U16, check_moments::<u16>);
    on_each_source(Type::I32, check_moments::<i32>);
    on_each_source(Type::U32, check_moments::<u32>);
}

#[test]
fn squares_are_exact_or_rounded_once() {
    on_each_source(Type::U8, |src| {
        src.check_that::<u8, _>(SumSquares, |sum, all| {
            same(sum, Sums::of::<u8>(all).squares_over(1))
        });
        src.check_that::<u8, _>(MeanSquares, |mean, all| {
            same(mean, Sums::of::<u8>(all).squares_over(all.len() as i128))
        });
    });
    on_each_source(Type::I16, |src| {
        let root = |all: &[Value], square: fn(&Sums) -> f64| {
            Sums::of::<i16>(all).root(square(&Sums::of::<i16>(all)))
        };
        src.check_that::<i16, _>(L2, |norm, all| {
            same(norm, root(all, |sums| sums.squares_over(1)))
        });
        src.check_that::<i16, _>(Std { ddof: 0 }, |std, all| {
            same(std, root(all, |sums| sums.variance(0)))
        });
        src.check_that::<i16, _>(MeanSquares, |mean, all| {
            same(mean, Sums::of::<i16>(all).squares_over(all.len() as i128))
        });
    });
    on_each_source(Type::U16, |src| {
        src.check_that::<u16, _>(ExactSumSquares, |sum, all| {
            u128::from(sum) == Sums::of::<u16>(all).squares
        })
    });
    on_each_source(Type::U32, |src| {
        src.check_that::<u32, _>(ExactSumSquares, |sum, all| sum == Sums::of::<u32>(all).squares);
        src.check_that::<u32, _>(SumSquares, |sum, all| {
            same(sum, Sums::of::<u32>(all).squares_over(1))
        });
    });
    assert_eq!(of::<u16, _>(ExactSumSquares, &[]), 0);
}

#[test]
#[cfg(target_pointer_width = "64")]
fn too_many_squares_for_their_type_are_refused() -> Result<(), Error> {
    let error =
        View::strided(&[1u16], [(1 << 32) + 1], [0], 0)?.reduce(ExactSumSquares).unwrap_err();
    assert_eq!(
        error.to_string(),
        "a result would take in more than 2^32 elements, and might not fit its type"
    );
    Ok(())
}

fn is_summary<T: Element<Real: Into<f64>, Sum: Into<i128>> + Into<i128>>(
    stats: Summary<T>,
    sums: &Sums,
    ends: [i128; 2],
) -> bool {
    same(stats.mean, sums.mean())
        && same(stats.variance, sums.variance(0))
        && same(stats.std, sums.root(sums.variance(0)))
        && (i128::from(stats.count), stats.sum.into() as u64) == (sums.count, sums.sum as u64)
        && [stats.min.into(), stats.max.into()] == ends
}

fn ends(all: &[Value]) -> [i128; 2] {
    let ints = || all.iter().map(|value| value.int());
    [ints().min().unwrap(), ints().max().unwrap()]
}

#[test]
fn statistics_are_exact() {
    fn check<T: Element<Real: Into<f64>, Sum: Into<i128>> + Into<i128>>(src: &Source) {
        src.check_that::<T, _>(Stats, |stats, all| {
            is_summary(stats, &Sums::of::<T>(all), ends(all))
        });
    }
    on_each_source(Type::I8, check::<i8>);
    on_each_source(Type::U16, check::<u16>);
    on_each_source(Type::U32, check::<u32>);
}

#[test]
fn running_sums_stay_exact_up_to_their_limit() {
    fn check<T: Element<Real: Into<f64>, Sum: Into<i128>> + Into<i128>>(values: &[T]) {
        let all = Vec::from_iter(values.iter().map(|&x| Int(x.into())));
        let (mut sums, mut running) = (Sums::of::<T>(&all), Running::new());
        values
            .chunks(3)
            .for_each(|piece| running.add(&View::new(piece, [piece.len()]).unwrap()).unwrap());
        let (first, once) = (running, Sums::of::<T>(&all[..1]));
        let mut single = Running::new();
        single.add(&View::new(&values[..1], [1]).unwrap()).unwrap();
        // Each round doubles the elements, and adds one, so that the counts are no powers of two.
        while running.count() < 1 << 61 {
            assert!(is_summary(running.finish().unwrap(), &sums, ends(&all)), "{running:?}");
            running.merge(&{ running }).unwrap();
            running.merge(&single).unwrap();
            sums = Sums {
                count: 2 * sums.count + 1,
                sum: 2 * sums.sum + once.sum,
                squares: 2 * sums.squares + once.squares,
                ..sums
            };
        }
        let before = running.finish();
        assert!(matches!(
            running.merge(&{ running }),
            Err(Error::TooManyElements { bits: 62, .. })
        ));
        assert!(running.finish() == before && first.count() == values.len() as u64);
    }
    let mut rng = Rng(1);
    for len in 1..scaled(30, 3) {
        check(&Vec::from_iter((0..len).map(|_| rng.bits() as u16)));
        check(&Vec::from_iter((0..len).map(|_| u32::MAX - (rng.bits() as u32 >> len))));
    }
}

fn rounded(sum: i128, count: i128) -> i128 {
    sum.signum() * ((2 * sum.abs() + count) / (2 * count))
}

#[test]
fn rounded_means_take_halves_away_from_zero() {
    macro_rules! check {
        ($($element:ident $t:ty),*) => {$(
            on_each_source(Type::$element, |src| {
                src.check_that::<$t, _>(RoundedMean, |mean, all| i128::from(mean) == rounded(all.iter().map(|x| x.int()).sum(), all.len() as i128));
            });
        )*};
    }
    check!(I8 i8, U8 u8, U16 u16, I32 i32, I64 i64, U64 u64);
    assert_eq!(
        [of(RoundedMean, &[-1i8, -2]), of(RoundedMean, &[1i8, 2]), of(RoundedMean, &[-1i8, 0, 0])],
        [-2, 2, 0]
    );
    assert!(matches!(
        View::<u8, 1>::new(&[], [0]).unwrap().reduce(RoundedMean),
        Err(Error::EmptyAxis { .. })
    ));
}

/// A vector divides by multiplying, which is nearest to wrong just beside a half, and for the largest sums.
#[test]
fn every_short_count_divides_exactly() {
    fn check<T: Element + TryFrom<i128> + Into<i128>>(count: i128, [least, most]: [i128; 2])
    where
        RoundedMean: stridekit::reduce::Reduction<T, Output = T>,
    {
        let means = (0..scaled(40, 6)).flat_map(|step| [least + step, most - 1 - step]);
        let sums = Vec::from_iter(
            means
                .flat_map(|mean| [-1, 0, 1].map(|off| mean * count + (count / 2 + off).max(0)))
                .chain([least * count, most * count]),
        );
        let element =
            |row: i128, sum: i128| T::try_from((sum + row).div_euclid(count)).ok().unwrap();
        let data = Vec::from_iter(
            (0..count).flat_map(|row| sums.iter().map(move |&sum| element(row, sum))),
        );
        let mut means = vec![data[0]; sums.len()];
        View::new(&data, [count as usize, sums.len()])
            .unwrap()
            .reduce_into(&mut means, RoundedMean, &[0])
            .unwrap();
        assert!(
            means.into_iter().map(Into::into).eq(sums.iter().map(|&sum| rounded(sum, count))),
            "{count}"
        );
    }
    for count in sample(1..=257, 3) {
        check::<u8>(count, [0, 255]);
        check::<i8>(count, [-128, 127]);
        check::<u16>(count, [0, 65_535]);
    }
}
