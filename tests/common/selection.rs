//! What each selection must give, in row-major positions, straight from ONNX's specification.

use std::cmp::Ordering;

use super::numbers::Value;

fn counted(index: i64, len: usize) -> usize {
    (if index < 0 { index + len as i64 } else { index }) as usize
}

/// The elements before `axis`, along it and after it.
fn around(shape: &[usize], axis: usize) -> [usize; 3] {
    [shape[..axis].iter().product(), shape[axis], shape[axis + 1..].iter().product()]
}

/// Gather: the element that each result comes from.
pub fn taken(shape: &[usize], axis: usize, indices: &[i64]) -> Vec<usize> {
    let [outer, len, inner] = around(shape, axis);
    let starts =
        (0..outer).flat_map(|o| indices.iter().map(move |&i| (o * len + counted(i, len)) * inner));
    starts.flat_map(|start| start..start + inner).collect()
}

/// GatherElements and ScatterElements: the element that each of `indices`, which have the shape `own`, names.
pub fn named(shape: &[usize], axis: usize, own: &[usize], indices: &[i64]) -> Vec<usize> {
    let element = |(at, &index): (usize, &i64)| {
        (0..shape.len()).fold(0, |position, k| {
            let step = at / around(own, k)[2] % own[k];
            position * shape[k] + if k == axis { counted(index, shape[k]) } else { step }
        })
    };
    indices.iter().enumerate().map(element).collect()
}

/// The elements of each lane along `axis`.
pub fn lanes(shape: &[usize], axis: usize) -> Vec<Vec<usize>> {
    let [outer, len, inner] = around(shape, axis);
    let lane =
        |at: usize| (0..len).map(|step| (at / inner * len + step) * inner + at % inner).collect();
    (0..outer * inner).map(lane).collect()
}

/// TopK of all the `values`: NaN first, and ties in the order of their positions.
pub fn ranked(values: &[Value], largest: bool) -> Vec<usize> {
    let mut order: Vec<_> = (0..values.len()).collect();
    order.sort_by(|&a, &b| {
        let [a, b] = [values[a], values[b]];
        let rising = a.partial_cmp(&b).unwrap_or(Ordering::Equal);
        b.is_nan().cmp(&a.is_nan()).then(if largest { rising.reverse() } else { rising })
    });
    order
}
