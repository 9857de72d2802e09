//! The cases that every target runs, on every instruction set that it has.
//!
//! A case is a `fn() -> Outcome` that uses `core` alone and fits 16 KB of RAM. To add one, name it
//! in its module's `cases!`. To add a module, name it in `modules!` below.
#![cfg_attr(target_os = "none", no_std, no_main)]

#[macro_use]
mod runner;
mod support;

mod assemble;
mod convert;
mod copy;
mod dispatch;
mod dlpack;
mod image;
mod limits;
mod managed;
mod map;
mod program;
mod reduce;
mod same_bits;
mod select;
#[cfg(not(target_os = "none"))]
mod stack;
mod subnormal;

modules![
    assemble, convert, copy, dispatch, dlpack, image, limits, managed, map, program, reduce,
    same_bits, select, subnormal
];
