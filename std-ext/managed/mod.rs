//! What managed arrays gain from a heap: `Vec`s, pools and counters, and a simulated device.

mod ledger;
mod manager;
mod pool;
mod simulated;
mod vec;

pub use ledger::Counters;
pub use manager::{Event, Manager};
pub use simulated::{Simulated, SimulatedBuffer};
