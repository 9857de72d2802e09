//! What the fuzz targets share. Like `tests/common`, none of it uses the crate's own arithmetic.

mod choices;
mod claim;
#[path = "../../tests/common/mod.rs"]
pub mod common;
mod memory;

pub use choices::Choices;
pub use claim::{Claim, count, is_small};
pub use memory::{Output, check_reduction, numbers, reduced_elements};
