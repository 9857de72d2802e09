//! DLPack in both directions. `tests/miri --test dlpack` is what shows that the pointers are sound.
#![cfg_attr(target_os = "none", no_std, no_main)]
#![cfg(not(target_os = "none"))]

mod common;

mod dlpack {
    mod borrowed;
    mod export;
    mod import;
    mod layouts;
    mod owners;
    mod producer;
}

#[global_allocator]
static ALLOCATOR: common::heap::Capped = common::heap::Capped;
