//! Compiling a plain loop for the instruction set that stridekit uses.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static NARROWED: AtomicBool = AtomicBool::new(false);

/// Keeps every loop to the target's own instructions from now on.
pub fn keep_to_baseline() {
    NARROWED.store(true, Relaxed);
}

/// Runs `body`, which should be `#[inline(always)]`, with x86-64-v3 where the CPU has it. The slices
/// are arguments so that the compiler knows that they do not overlap. Called as an `FnOnce`, a large `Fn`
/// would stay behind a shim that is not inlined, and so be built for the baseline.
#[inline(always)]
pub fn widest<T, U>(src: &[T], dst: &mut [U], body: impl Fn(&[T], &mut [U])) {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx2,bmi1,bmi2,f16c,fma,lzcnt,movbe,popcnt")]
        fn v3<T, U>(src: &[T], dst: &mut [U], body: impl Fn(&[T], &mut [U])) {
            body(src, dst);
        }
        macro_rules! detected {
            ($($feature:tt)*) => { $(is_x86_feature_detected!($feature))&&* };
        }
        if !NARROWED.load(Relaxed)
            && detected!("avx2" "bmi1" "bmi2" "f16c" "fma" "lzcnt" "movbe" "popcnt")
        {
            // SAFETY: the CPU has those features.
            return unsafe { v3(src, dst, body) };
        }
    }
    body(src, dst);
}
