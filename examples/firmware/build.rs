//! Gives the linker the target's memory map.

use std::{env, fs, path::PathBuf};

fn main() {
    let map = format!("memory/{}.x", env::var("TARGET").unwrap());
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap());
    fs::copy(&map, out.join("memory.x")).unwrap_or_else(|error| panic!("{map}: {error}"));
    println!("cargo::rustc-link-search={}", out.display());
    println!("cargo::rerun-if-changed={map}");
}
