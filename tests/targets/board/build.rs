//! Gives the linker the target's memory map.

use std::{env, fs, path::PathBuf};

fn main() {
    let target = env::var("TARGET").unwrap();
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap());
    let map = fs::read_to_string(format!("memory/{target}.x"))
        .unwrap_or_else(|error| panic!("no emulated board for {target}: {error}"));
    // A test file that needs std is empty here, and so has no `main` of its own.
    fs::write(out.join("memory.x"), map + "PROVIDE(main = report_skipped);\n").unwrap();

    println!("cargo::rustc-link-search={}", out.display());
    println!("cargo::rerun-if-changed=memory");
    println!("cargo::rustc-check-cfg=cfg(microbit, an547)");
    match target.as_str() {
        "thumbv6m-none-eabi" => println!("cargo::rustc-cfg=microbit"),
        "thumbv8m.main-none-eabihf" => println!("cargo::rustc-cfg=an547"),
        _ => {}
    }
}
