//! How stridekit does each kind of job, what the right result is, and who else takes part.
//!
//! Views are built outside the timing, for every contender. Our validation and planning are inside.
//! Only [`dynamic`] times the building too.

pub mod cast;
pub mod copy;
pub mod dlpack;
pub mod dynamic;
pub mod managed;
pub mod map;
pub mod program;
pub mod reduce;
pub mod threads;

use peers::Layout;
use stridekit::View;

fn view<'a, T, const N: usize>(data: &'a [T], layout: &Layout) -> View<'a, T, N> {
    let shape = layout.shape[..].try_into().unwrap();
    let strides = layout.strides[..].try_into().unwrap();
    View::<T, N>::strided(data, shape, strides, layout.offset).unwrap()
}
