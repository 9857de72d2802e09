//! Prints in C what a Rust file exports, for `header/check` to compare with `stridekit.h`.

use std::error::Error;
use std::path::Path;

fn main() -> Result<(), Box<dyn Error>> {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    let source = std::env::args_os().nth(1).ok_or("usage: stridekit-header FILE")?;
    cbindgen::Builder::new()
        .with_config(cbindgen::Config::from_file(here.join("cbindgen.toml"))?)
        .with_src(source)
        .generate()?
        .write(std::io::stdout());
    Ok(())
}
