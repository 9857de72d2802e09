//! Picking elements by their positions, and the positions of the best.
//!
//! The methods are [`take_into`](crate::ViewOf::take_into), [`take_along_into`](crate::ViewOf::take_along_into),
//! [`put_along`](crate::ViewMutOf::put_along) and [`top_k_into`](crate::ViewOf::top_k_into). They do what ONNX's
//! Gather, GatherElements, ScatterElements and TopK do.

// Each imports only from those above it.
mod indices;

mod heap;
mod moves;

mod along;
mod take;
mod top;

pub use indices::Indices;
#[cfg(feature = "alloc")]
pub(crate) use indices::check as check_indices;
pub use top::{Largest, Ranking, Smallest};
