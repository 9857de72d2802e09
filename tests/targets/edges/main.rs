//! Operations on data that lies hard against memory that faults, compared with plain loops.
//!
//! The cases are shared, like those of `../cases`. They have a binary of their own so that each
//! fits the Cortex-M0's flash. The emulated Linux targets leave them out for time, and have
//! `tests/memory`.
#![cfg_attr(target_os = "none", no_std, no_main)]
#![cfg(any(target_os = "none", all(unix, not(any(miri, tests_only)))))]

#[macro_use]
#[path = "../cases/runner.rs"]
mod runner;
#[expect(dead_code, reason = "only its noise is needed")]
#[path = "../cases/support.rs"]
mod support;

mod bench;
mod geometry;
mod memory;
mod oracle;
mod reduction;

mod convert;
mod copy;
mod limits;
mod pad;
mod pool;
mod reduce;

modules![convert, copy, limits, pad, pool, reduce];
