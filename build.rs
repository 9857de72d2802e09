//! Tells the crate which instructions a Cortex-M has, since stable Rust does not show them to `cfg`.
//!
//! It reads what the compiler is given: the target's name, `target-cpu` and `target-feature`. The
//! assembler refuses an instruction that is named wrongly here, and `element/unflushed.rs` has it refuse a
//! Helium that is missed.

use std::env;

/// The cores that the compiler takes to have the DSP extension, beside those of `thumbv7em`.
const DSP_CORES: [&str; 3] = ["cortex-m33", "cortex-m35p", "star-mc1"];
const HELIUM_CORES: [&str; 4] = ["cortex-m52", "cortex-m55", "cortex-m85", "star-mc3"];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let target = env::var("TARGET").unwrap_or_default();
    if !target.starts_with("thumbv7em") && !target.starts_with("thumbv8m.main") {
        return;
    }
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default().replace('_', "-");
    let values =
        |option| flags.split('\x1f').filter_map(move |flag| Some(flag.split_once(option)?.1));

    let core = values("target-cpu=").next_back();
    let mut helium = core.is_some_and(|core| HELIUM_CORES.contains(&core));
    // Helium's cores are taken to have an FPU of double precision, unless some part of them is turned off.
    let (mut double, mut no_fpu) = (helium, false);
    let mut dsp = helium
        || target.starts_with("thumbv7em")
        || core.is_some_and(|core| DSP_CORES.contains(&core));
    for feature in values("target-feature=").flat_map(|list| list.split(',')) {
        double &= !feature.starts_with('-');
        match feature {
            "+mve" | "+mve.fp" => (dsp, helium) = (true, true),
            "-mve" => helium = false,
            "-vfp2sp" => no_fpu = true,
            "-fpregs" => (helium, no_fpu) = (false, true),
            "+dsp" => dsp = true,
            "-dsp" => (dsp, helium) = (false, false),
            _ => {}
        }
    }
    for (name, present) in
        [("dsp", dsp), ("helium", helium), ("double", double), ("no_fpu", no_fpu)]
    {
        if present {
            println!("cargo::rustc-cfg=stridekit_{name}");
        }
    }
}
