//! Kernels touch their operands' elements and no other byte. See docs/testing.md.
#![cfg_attr(target_os = "none", no_std, no_main)]
#![cfg(unix)]

#[path = "../common/mod.rs"]
mod common;

/// Makes a test of each list of jobs.
macro_rules! for_each_kind {
    ($check:ident) => {
        for_each_kind!($check: copies, maps, conversions, assemblies, reductions, selections, images, programs);

        #[test]
        #[cfg_attr(any(miri, not(target_feature = "sse2")), ignore = "only x86 streams")]
        fn streamed_copies() {
            crate::jobs::streamed_copies().iter().for_each($check);
        }
    };
    ($check:ident: $($kind:ident),*) => {$(
        #[test]
        #[cfg_attr(miri, ignore = "Miri has no protected pages, and these take too long")]
        fn $kind() {
            crate::jobs::$kind().iter().for_each($check);
        }
    )*};
}

mod fenced;
mod huge;
mod images;
mod job;
mod jobs;
mod pages;
mod siblings;
