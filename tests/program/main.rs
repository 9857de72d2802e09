//! Programs and their caches.
#![cfg_attr(target_os = "none", no_std, no_main)]
#![cfg(not(target_os = "none"))]

/// Makes a test for `f32` and one for `f64` of each function.
macro_rules! for_both_floats {
    ($($(#[$attribute:meta])* $test:ident),* $(,)?) => {$(
        mod $test {
            #[test]
            $(#[$attribute])*
            fn f32() -> crate::Outcome {
                super::$test::<f32>()
            }
            #[test]
            $(#[$attribute])*
            fn f64() -> crate::Outcome {
                super::$test::<f64>()
            }
        }
    )*};
}

macro_rules! assert_refused {
    ($result:expr, $pattern:pat) => {
        let error = $result.err();
        assert!(matches!(error, Some($pattern)), "{error:?}");
    };
}

#[path = "../common/mod.rs"]
mod common;

mod accuracy;
mod cache;
mod chains;
mod folds;
mod graphs;
mod layers;
mod lengths;
mod number;
mod plans;
mod random;
mod recipes;
mod shared;
mod stepwise;
mod types;

use number::{Number, bits, evaluate};
use stridekit::Error;
use stridekit::program::{Float, Node};
use stridekit::reduce::{Max, Sum};

#[global_allocator]
static HEAP: common::heap::Capped = common::heap::Capped;

type Outcome = Result<(), Error>;

fn numbers<T: Number, const N: usize>(values: [impl Into<f64>; N]) -> [T; N] {
    values.map(|value| T::of(value.into()))
}

fn noise<T: Number>(len: usize) -> Vec<T> {
    let mut rng = common::Rng(len as u64);
    (0..len).map(|_| T::of(rng.signed_unit() * 4.0)).collect()
}

#[track_caller]
fn assert_bits<T: Number>(actual: &[T], expected: &[impl Into<f64> + Copy]) {
    assert_eq!(actual.len(), expected.len());
    for (at, (&actual, &expected)) in actual.iter().zip(expected).enumerate() {
        let expected = T::of(expected.into());
        assert_eq!(bits(actual), bits(expected), "element {at} is {actual:?}, not {expected:?}");
    }
}

fn softmax<T: Float>(x: Node<'_, T>, axis: usize) -> Node<'_, T> {
    let e = (x - x.reduce_axes_keepdims(Max, &[axis])).exp();
    e / e.reduce_axes_keepdims(Sum, &[axis])
}
