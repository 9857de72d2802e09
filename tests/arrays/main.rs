//! Views and tensors, and arrays that come from other libraries, devices and files.
//!
//! Nothing here may force an instruction set, since `views` tests which one is the default.
#![cfg_attr(target_os = "none", no_std, no_main)]
#![cfg(not(target_os = "none"))]

#[path = "../common/mod.rs"]
mod common;

mod copy_routes;
mod debug;
#[cfg(feature = "alloc")]
mod dlpack;
#[cfg(feature = "alloc")]
mod dynamic;
mod errors;
mod geometry;
mod iterators;
#[cfg(feature = "std")]
mod managed;
#[cfg(feature = "ndarray")]
mod ndarray;
#[cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), not(tests_only)))]
mod photo;
mod planner;
mod recipes;
mod reduce_routes;
#[cfg(feature = "alloc")]
mod tensor;
mod traits;
mod views;

// The library's private modules, for `planner` and the routes. They look for each other at the crate's root.
#[allow(dead_code, unused_imports, unfulfilled_lint_expectations, reason = "a part is used")]
#[path = "../../src"]
mod private {
    pub mod copy {
        pub mod route;
    }
    pub mod error;
    pub mod layout;
    pub mod nest;
    pub mod reduce {
        pub mod drive {
            pub mod access;
            pub mod plan;
            pub mod route;
        }
        pub mod order;
    }
}
mod stage {
    pub const ENABLED: bool = true;
}
use copy_routes::simd;
use private::copy::route as copy;
use private::error::{self, Error};
use private::{layout, nest, reduce};

#[global_allocator]
static ALLOCATOR: common::heap::Capped = common::heap::Capped;
