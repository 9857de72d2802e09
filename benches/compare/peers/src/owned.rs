//! Copying a strided source to a new allocation.

use std::hint::black_box;

use rten_tensor::TensorView;
use rten_tensor::prelude::*;

use crate::{Contender, Layout};

/// For a layout with no negative strides.
pub fn to_tensor<'a>(data: &'a [f32], layout: &Layout) -> Vec<Contender<'a, f32>> {
    let strides: Vec<usize> = layout.strides.iter().map(|&s| s.try_into().unwrap()).collect();
    let data = &data[layout.offset..];
    let src = TensorView::from_slice_with_strides(&layout.shape[..], data, &strides[..]).unwrap();
    vec![Contender::allocating(
        "rten to_tensor",
        move || black_box(&src).to_tensor(),
        |result, dst| dst.copy_from_slice(result.data().unwrap()),
    )]
}
