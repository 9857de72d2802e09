//! A second look at the rare output that a pass could not vouch for.
//!
//! A pass writes such an output as an infinity or a NaN, and sets
//! [`doubtful`](super::drive::plan::Plan::doubtful). What follows is compiled once for each element
//! type, whatever the reduction or the route, and its order of operations depends only on the plan's
//! reduced loops.

pub mod tally;

pub mod product;
pub mod scaled;
