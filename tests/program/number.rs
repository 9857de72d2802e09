//! The two floats as one type.

use std::ops::{Add, Div, Mul, Neg, Sub};

use stridekit::Error;
use stridekit::program::{Float, Graph, Input, Node};

pub trait Number:
    Float
    + Into<f64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    fn of(value: f64) -> Self;
}

impl Number for f32 {
    fn of(value: f64) -> Self {
        value as f32
    }
}

impl Number for f64 {
    fn of(value: f64) -> Self {
        value
    }
}

/// The bits of a number, with every NaN alike.
pub fn bits<T: Number>(value: T) -> u64 {
    let value: f64 = value.into();
    if value.is_nan() { u64::MAX } else { value.to_bits() }
}

/// Compiles what `build` describes, and runs it once.
pub fn evaluate<T: Number>(
    inputs: &[impl Input<T>],
    build: impl FnOnce(&Graph<T>) -> Node<'_, T>,
) -> Result<Vec<T>, Error> {
    let graph = Graph::new();
    Ok(graph.compile(build(&graph), inputs)?.run_to_tensor(inputs)?.into_vec())
}
