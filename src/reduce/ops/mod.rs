//! What each reduction is: its passes over the elements.

pub mod executor;
pub mod names;
pub mod reduction;

mod both_positions;
mod exact;
mod extremes;
mod logic;
mod means;
mod norms;
pub mod options;
mod positions;
mod rounded;
mod stats;
mod totals;
mod variance;

pub mod summation;
