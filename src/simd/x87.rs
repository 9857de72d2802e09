//! Refuses 32-bit x86 without SSE2, whose floats are the x87's.
//!
//! No `cfg` tells those from soft floats, which are right. Kernels and UEFI have soft ones, and
//! every operating system's target has the x87's.

#[cfg(all(
    target_arch = "x86",
    not(any(target_feature = "sse2", target_os = "none", target_os = "uefi"))
))]
compile_error!(
    "stridekit needs SSE2 on 32-bit x86: the x87 keeps extra bits between operations, so `exp`, \
     quantising and sums would be wrong. Use an i686 target, or `-Ctarget-feature=+sse2`."
);
