//! Loads a folder of photos of any sizes into one NCHW batch, as a data loader does.
//!
//! ```text
//! cargo run --release --features rayon --example batch [FOLDER | PHOTO]... [OUT.npy]
//! ```
//!
//! Each photo becomes what `preprocess` makes of it, straight in its slot of the batch. A folder gives its PNG
//! and JPEG files in the order of their names. With no photos it generates eight.
#![cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), not(tests_only)))]

mod photo;
mod tensor;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use image::{Rgb, RgbImage};
use rayon::prelude::*;
use stridekit::Tensor;
use stridekit::image::Orientation;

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
    let mut args: Vec<_> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let output = args.pop_if(|path| tensor::is_npy(path));
    let mut paths = Vec::new();
    for arg in args {
        if arg.is_dir() {
            paths.extend(
                photos_in(&arg)
                    .map_err(|error| format!("cannot read {}: {error}", arg.display()))?,
            );
        } else {
            paths.push(arg);
        }
    }

    // A photo is too small to share between threads, so each gets whole ones, and holds one at a time.
    let count = if paths.is_empty() { 8 } else { paths.len() };
    let mut batch = Tensor::<f32>::zeros(&[&[count][..], &SHAPE].concat())?;
    let fill = |(index, slot): (usize, &mut [f32])| {
        let (name, photo) = match paths.get(index) {
            Some(path) => (path.display().to_string(), photo::load(path)?),
            None => ("generated".to_owned(), generate(index as u32)),
        };
        let size = photo
            .frame()
            .and_then(|frame| tensor::fill(&frame, slot).map(|()| frame.format().size()));
        size.map(|[height, width]| format!("{index}: {name}, {width}x{height}"))
            .map_err(|error| format!("{name}: {error}"))
    };
    let lines: Result<Vec<_>, String> =
        batch.as_mut_slice().par_chunks_mut(LEN).enumerate().map(fill).collect();
    println!("{}\nbatch: f32 {:?}", lines?.join("\n"), batch.shape());

    tensor::describe(batch.as_slice())?;
    if let Some(path) = output {
        tensor::save(&path, batch.shape(), batch.as_slice())?;
    }
    Ok(())
}

/// What is hidden, such as macOS's `._photo.jpg`, is left out. So is any other kind of file, with a note.
fn photos_in(folder: &Path) -> Result<Vec<PathBuf>, Box<dyn Error>> {
    let mut paths =
        folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.retain(|path| {
        path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b"."))
    });
    paths.sort();
    let is_photo = |path: &PathBuf| {
        let extension = path.extension().unwrap_or_default();
        path.is_file()
            && ["png", "jpg", "jpeg"].iter().any(|known| extension.eq_ignore_ascii_case(known))
    };
    let (photos, others): (Vec<_>, Vec<_>) = paths.into_iter().partition(is_photo);
    others
        .iter()
        .for_each(|path| eprintln!("skipped {}: it is no .png or .jpg file", path.display()));
    if photos.is_empty() { Err("it has no PNG or JPEG file".into()) } else { Ok(photos) }
}

/// Two gradients and stripes, in a size that depends on `n`.
fn generate(n: u32) -> Photo {
    let (width, height) = (240 + 57 * n, 480 - 31 * n);
    let pixels = RgbImage::from_fn(width, height, |x, y| {
        Rgb([(x * 255 / width) as u8, (y * 255 / height) as u8, ((x + y) * (n + 1)) as u8])
    });
    Photo { pixels, orientation: Orientation::Upright }
}
