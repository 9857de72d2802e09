//! Passes that find the position of an extreme.

mod candidate;
mod index;

mod batches;
mod leaves;
mod positions;
mod rows;

mod direct;
mod table;

pub use direct::{walk_directly, walk_vector};
pub use index::IndexType;
pub(crate) use index::Position;
pub use table::pass;
