//! What each reduction is: its passes over the elements.

pub mod executor;
pub mod names;
pub mod reduction;

mod extremes;
mod means;
mod norms;
pub mod options;
mod positions;
mod totals;
mod variance;
