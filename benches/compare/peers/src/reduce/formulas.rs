//! What anyone would write to reduce a few elements. Each is inlined into loops that know how many.

/// One reduction of one type.
pub trait Formula {
    type In: Copy + 'static;
    type Out: Copy + 'static;

    /// The result for the `n` elements that `at` gives.
    fn of(n: usize, at: impl Fn(usize) -> Self::In) -> Self::Out;
}

#[inline(always)]
fn fold<T: Copy>(n: usize, at: impl Fn(usize) -> T, join: impl Fn(T, T) -> T) -> T {
    let mut all = at(0);
    for i in 1..n {
        all = join(all, at(i));
    }
    all
}

#[inline(always)]
fn sum<T: Copy + std::ops::Add<Output = T>>(n: usize, at: impl Fn(usize) -> T) -> T {
    fold(n, at, |a, b| a + b)
}

/// One instruction on x86, unlike `max`, which has to skip NaN.
#[inline(always)]
fn greatest<T: Copy + PartialOrd>(n: usize, at: impl Fn(usize) -> T) -> T {
    fold(n, at, |a, b| if a > b { a } else { b })
}

#[inline(always)]
fn first_greatest<T: Copy + PartialOrd>(n: usize, at: impl Fn(usize) -> T) -> usize {
    fold(n, |i| (i, at(i)), |old, new| if new.1 > old.1 { new } else { old }).0
}

#[inline(always)]
fn variance(n: usize, at: impl Fn(usize) -> f32) -> f32 {
    let mean = sum(n, &at) / n as f32;
    sum(n, |i| (at(i) - mean) * (at(i) - mean)) / n as f32
}

macro_rules! formulas {
    ($($name:ident: $in:ty => $out:ty, |$n:ident, $at:ident| $body:expr;)*) => {$(
        pub struct $name;

        impl Formula for $name {
            type In = $in;
            type Out = $out;

            #[inline(always)]
            fn of($n: usize, $at: impl Fn(usize) -> $in) -> $out {
                $body
            }
        }
    )*};
}

formulas! {
    SumF32: f32 => f32, |n, at| sum(n, at);
    MeanF32: f32 => f32, |n, at| sum(n, at) / n as f32;
    ProdF32: f32 => f32, |n, at| fold(n, at, |a, b| a * b);
    MaxF32: f32 => f32, |n, at| greatest(n, at);
    ArgMaxF32: f32 => usize, |n, at| first_greatest(n, at);
    L1F32: f32 => f32, |n, at| sum(n, |i| at(i).abs());
    SumSquaresF32: f32 => f32, |n, at| sum(n, |i| at(i) * at(i));
    L2F32: f32 => f32, |n, at| sum(n, |i| at(i) * at(i)).sqrt();
    VarF32: f32 => f32, |n, at| variance(n, at);
    StdF32: f32 => f32, |n, at| variance(n, at).sqrt();
    LogSumExpF32: f32 => f32, |n, at| {
        let max = greatest(n, &at);
        max + sum(n, |i| (at(i) - max).exp()).ln()
    };
    SumF64: f64 => f64, |n, at| sum(n, at);
    L2F64: f64 => f64, |n, at| sum(n, |i| at(i) * at(i)).sqrt();
    MaxU8: u8 => u8, |n, at| fold(n, at, u8::max);
    ArgMaxU8: u8 => usize, |n, at| first_greatest(n, at);
    SumU8: u8 => u64, |n, at| sum(n, |i| u32::from(at(i))).into();
    MeanU8: u8 => f32, |n, at| sum(n, |i| i32::from(at(i))) as f32 / n as f32;
    RoundedMeanU8: u8 => u8, |n, at| if n <= 256 {
        ((sum(n, |i| u16::from(at(i))) + n as u16 / 2) / n as u16) as u8
    } else {
        ((sum(n, |i| u32::from(at(i))) + n as u32 / 2) / n as u32) as u8
    };
    VarU8: u8 => f32, |n, at| variance(n, |i| at(i).into());
    MinI16: i16 => i16, |n, at| fold(n, at, i16::min);
    MinMaxI16: i16 => [i16; 2], |n, at| [fold(n, &at, i16::min), fold(n, &at, i16::max)];
    L2I16: i16 => f32, |n, at| sum(n, |i| f32::from(at(i)) * f32::from(at(i))).sqrt();
    SumI32: i32 => i64, |n, at| sum(n, |i| i64::from(at(i)));
}
