//! Passes that join their elements with one operation.

mod traits;

mod batches;
mod leaves;
mod rows;
mod totals;

mod direct;
mod table;

pub use direct::walk_directly;
pub use table::pass;
pub(crate) use traits::{Finish, Fold, Joined};
