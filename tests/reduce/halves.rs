//! `f16` and `bf16` reduce as the `f32` numbers that they stand for.

use crate::common::numbers::Type;
use crate::common::numbers::Value::{self, Float, Int};
use crate::common::oracle::Op;
use crate::common::reduction::on_each_route;
use crate::common::scale::scaled;
use crate::common::{Rng, on_each_isa};
use stridekit::View;
use stridekit::half::{bf16, f16};
use stridekit::reduce::{ArgMax, Max, Mean, Min, Std, Sum, Var};

/// Whether `out` is right for elements whose bits `decode` reads.
fn gives(op: Op, bits: &[Value], decode: fn(u16) -> f64, out: Value) -> bool {
    let values: Vec<_> = bits.iter().map(|x| Float(decode(x.int() as u16))).collect();
    op.expect(Type::F32, &values).admits(out)
}

/// Any sign and mantissa under a few exponents around 1, and now and then one of `rare`.
fn bits(rare: &'static [u16]) -> impl Fn(&mut Rng, usize) -> Value {
    move |rng, count| {
        let usual = rng.bits() as u16 & 0x87FF | 0x3800;
        Int(rare.get(rng.below(3 * count + 9)).copied().unwrap_or(usual).into())
    }
}

#[test]
fn f16_reduces_by_every_route() {
    let decode = |bits| f16::from_bits(bits).to_f64();
    on_each_route(Type::U16, bits(&[0x7E00, 0x7C00, 0x0001]), |src| {
        src.check_that::<f16, _>(Sum, |out, all| gives(Op::Sum, all, decode, Float(out.into())));
        src.check_that::<f16, _>(Max, |out, all| gives(Op::Max, all, decode, Float(out.into())));
        src.check_that::<f16, _>(ArgMax, |out, all| {
            gives(Op::ArgMax, all, decode, Int(out as i128))
        });
        src.check_that::<f16, _>(Var { ddof: 0 }, |out, all| {
            gives(Op::Var(0), all, decode, Float(out.into()))
        });
    });
}

#[test]
fn bf16_reduces_by_every_route() {
    let decode = |bits| bf16::from_bits(bits).to_f64();
    on_each_route(Type::U16, bits(&[0x7FC0, 0xFF80, 0x0001]), |src| {
        src.check_that::<bf16, _>(Sum, |out, all| gives(Op::Sum, all, decode, Float(out.into())));
        src.check_that::<bf16, _>(Min, |out, all| gives(Op::Min, all, decode, Float(out.into())));
    });
}

#[test]
fn bf16_keeps_the_whole_range() {
    let (most, least) = (bf16::MAX, bf16::MIN_POSITIVE_SUBNORMAL);
    assert_eq!(crate::of(Sum, &[most, most, -most]), most.to_f32());
    assert_eq!(crate::of(Mean, &[most; 9]), most.to_f32());
    for size in [most, least] {
        assert_eq!(crate::of(Std { ddof: 0 }, &[size, -size]), size.to_f32());
    }
}

#[test]
fn every_f16_is_widened_exactly() {
    let all: Vec<_> = (0..=u16::MAX).step_by(scaled(1, 331)).map(f16::from_bits).collect();
    on_each_isa(|isa| {
        let mut wide = vec![0f32; all.len()];
        View::new(&all, [all.len()]).unwrap().reduce_into(&mut wide, Sum, &[]).unwrap();
        for (half, wide) in all.iter().zip(wide) {
            assert!(Float(wide.into()).is(Float(half.to_f64())), "{isa}: {half} became {wide}");
        }
    });
}

#[test]
fn bf16_has_the_range_of_f32() {
    let (most, tiny) = (bf16::MAX, bf16::from_f32(3e-24));
    assert_eq!(crate::of(Sum, &[most, most, -most]), most.to_f32());
    assert_eq!(crate::of(Std { ddof: 0 }, &[tiny, -tiny]), tiny.to_f32());
}

#[test]
fn sums_are_not_narrowed_on_the_way() {
    let mut sums = [0f32; 2];
    View::new(&[f16::ONE; 6000], [3000, 2]).unwrap().reduce_into(&mut sums, Sum, &[0]).unwrap();
    assert_eq!(sums, [3000.0; 2]);
    assert_eq!(
        View::new(&[f16::from_f32_const(40000.0); 3], [3]).unwrap().reduce(Mean),
        Ok(40000.0)
    );
}
