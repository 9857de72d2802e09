//! Stands in for libtest on bare metal, where Cargo builds every test file though few can run.
//!
//! A file that needs std starts with these lines, which leave it empty there:
//!
//! ```text
//! #![cfg_attr(target_os = "none", no_std, no_main)]
//! #![cfg(not(target_os = "none"))]
//! ```
//!
//! rustc links a crate named `test` into each test program. This one brings the board's start-up
//! code, and says that the file was skipped.
#![no_std]

/// Named by the `main` that rustc generates, which `no_main` leaves uncalled.
pub fn test_main_static(_: &[&()]) {}

/// The linker's choice of `main` for a program that has none.
#[unsafe(no_mangle)]
extern "C" fn report_skipped() -> ! {
    board::println!("skipped: needs std");
    board::exit(0)
}
