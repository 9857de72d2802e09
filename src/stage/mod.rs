//! Dense blocks in and out, over the copy engine.
//!
//! An operand that a kernel cannot read or write in place passes through a small dense block in L1.
//! Only `plain` sees an element type, so the rest is compiled once, with the crate.
//!
//! Elementwise work hands over its whole nest: `plan` decides, and `walk` owns the blocks. Reductions
//! and programs cut a [`Tile`] themselves, since only they know what else must share the stack.

mod plain;
mod plan;
mod thin;
mod tile;
mod walk;

pub use plain::is_plain;
pub use plan::Operand;
pub use thin::Thinning;
pub use tile::Tile;
pub use walk::{BLOCK_BYTES, Blocks, walk};

use crate::simd::{HAS_VECTORS, HOSTED};

/// Whether the target stages. Elsewhere there is no stack for a block, or no vector kernel to gain
/// from one. Callers test this first, so that firmware links no kernel for widths that it never uses.
pub const ENABLED: bool = HOSTED && HAS_VECTORS;
