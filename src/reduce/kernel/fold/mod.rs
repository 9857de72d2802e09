//! Passes that join their elements with one operation.

mod traits;

mod finish;

mod batches;
mod leaves;
mod part;
pub mod powers;
mod rows;
mod scalar;
mod totals;
mod windows;

mod direct;
mod table;

pub use direct::walk_directly;
pub(crate) use finish::{Checked, Finish, Formula, put_by_lanes};
pub use table::pass;
pub(crate) use traits::{Fold, Joined};
pub use windows::LARGEST as LARGEST_WINDOW;
