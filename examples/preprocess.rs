//! Turns a photograph into the input of an image classifier, in one pass over its pixels.
//!
//! ```text
//! cargo run --release --example preprocess [PHOTO [OUT.npy]]
//! ```
//!
//! It turns a PNG or JPEG upright by its Exif orientation, resizes the shorter side to 256 with antialiased
//! bilinear, crops the central 224×224, and writes f32 channels-first, normalised for ImageNet. `tensor/mod.rs`
//! has those four lines. With no photo it uses a test card. With `OUT.npy` it saves the tensor for NumPy.
//!
//! The photo is read as 8-bit RGB, on white where it is transparent. A damaged file is an error.
#![cfg_attr(target_os = "none", no_std, no_main)]
#![cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), not(tests_only)))]

mod photo;
mod tensor;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use image::{Rgb, RgbImage};
use stridekit::image::Orientation;
use stridekit::simd::Isa;

use photo::Photo;
use tensor::{LEN, SHAPE};

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {}", error.to_string().trim().replace('\n', " "));
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<(), Box<dyn Error>> {
    let mut args = std::env::args_os().skip(1).map(PathBuf::from);
    let (source, output, None) = (args.next(), args.next(), args.next()) else {
        return Err("too many arguments; usage: preprocess [PHOTO [OUT.npy]]".into());
    };
    // As from `preprocess *.jpg` in a folder of two.
    if let Some(path) = output.as_deref().filter(|path| holds_other_data(path)) {
        return Err(format!("will not overwrite {}: it is no .npy file", path.display()).into());
    }
    let (name, photo) = match source {
        Some(path) => (path.display().to_string(), photo::load(&path)?),
        None => ("test card".to_owned(), test_card()),
    };

    let (frame, mut values) = (photo.frame()?, vec![f32::NAN; LEN]);
    let start = Instant::now();
    tensor::fill(&frame, &mut values)?;
    let (elapsed, [height, width]) = (start.elapsed(), frame.format().size());
    println!(
        "{name}: {width}x{height} RGB to f32 {SHAPE:?} in {elapsed:.0?}, on {}",
        Isa::active()
    );

    tensor::describe(&values)?;
    if let Some(path) = output {
        tensor::save(&path, &SHAPE, &values)?;
    }
    Ok(())
}

fn holds_other_data(path: &Path) -> bool {
    !tensor::is_npy(path) && path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0)
}

/// Two gradients and a checkerboard, so that every turn and flip gives another result.
fn test_card() -> Photo {
    let pixels = RgbImage::from_fn(640, 480, |x, y| {
        let square = if (x / 32 + y / 32) % 2 == 0 { 32 } else { 224 };
        Rgb([(x * 255 / 639) as u8, (y * 255 / 479) as u8, square])
    });
    Photo { pixels, orientation: Orientation::Upright }
}

#[test]
#[cfg_attr(miri, ignore = "writes files")]
fn only_a_tensor_is_overwritten() {
    let folder = std::env::temp_dir().join(format!("stridekit-preprocess-{}", std::process::id()));
    std::fs::create_dir_all(&folder).unwrap();
    let refused = ["second.jpg", "earlier.npy"].map(|name| {
        std::fs::write(folder.join(name), "data").unwrap();
        holds_other_data(&folder.join(name))
    });
    let new_is_refused = holds_other_data(&folder.join("new"));
    std::fs::remove_dir_all(folder).unwrap();
    assert_eq!((refused, new_is_refused), ([true, false], false));
}
