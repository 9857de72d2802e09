//! How stridekit does each kind of job, what the right result is, and who else takes part.
//!
//! Views are built outside the timing, for every contender. Our validation and planning are inside.
//! Only [`dynamic`] and the cases of [`ways`] time the building too.

pub mod cast;
pub mod channels;
pub mod copy;
pub mod dlpack;
pub mod dynamic;
pub mod fused;
pub mod image;
pub mod inference;
pub mod managed;
pub mod map;
pub mod program;
pub mod reduce;
pub mod rows;
pub mod select;
pub mod short;
pub mod stats;
pub mod threads;
mod ways;

use peers::{Contender, Layout, limit};
use stridekit::View;

/// The limit for reading the `T`s of `layout`, and going through so many `dense` arrays of `U`.
fn memcpy<'a, T, U>(layout: &Layout, dense: usize) -> Contender<'a, U> {
    limit::memcpy(layout.touched(size_of::<T>()) + dense * layout.count() * size_of::<U>())
}

fn view<'a, T, const N: usize>(data: &'a [T], layout: &Layout) -> View<'a, T, N> {
    let shape = layout.shape[..].try_into().unwrap();
    let strides = layout.strides[..].try_into().unwrap();
    View::<T, N>::strided(data, shape, strides, layout.offset).unwrap()
}
