//! Loads images of different sizes into one NCHW batch, as a data loader does.
//!
//! ```text
//! cargo run --release --features std,rayon --example batch [IMAGE]...
//! ```
//!
//! It decodes PNG or JPEG files, takes the central 224×224 pixels of each, mirrors every other one,
//! and writes `(x / 255 - mean) / std` straight into that image's slot. Then the whole pool reduces
//! the batch per channel. With no files it generates eight images.
//!
//! Each file is first read as a viewer shows it: upright by its Exif orientation, on white where it
//! is transparent, and as 8-bit RGB. A damaged file is an error.
#![cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), not(tests_only)))]

mod photo;

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;

use image::{Rgb, RgbImage};
use rayon::prelude::*;
use stridekit::reduce::{Max, Mean, Min};
use stridekit::{Tensor, View, s};

const SIDE: usize = 224;
/// The mean and the standard deviation of red, green and blue in ImageNet.
const CHANNELS: [(f32, f32); 3] = [(0.485, 0.229), (0.456, 0.224), (0.406, 0.225)];

/// The minimum, the mean and the maximum, each for the three channels.
type Statistics = [[f32; 3]; 3];

fn normalise(&x: &u8, &(mean, std): &(f32, f32)) -> f32 {
    (f32::from(x) / 255.0 - mean) / std
}

/// One pass over the pixels: the views only describe them.
fn fill_slot(image: &RgbImage, mirror: bool, slot: &mut [f32]) -> Result<(), stridekit::Error> {
    let (height, width) = (image.height() as usize, image.width() as usize);
    let (top, left) = ((height - SIDE) / 2, (width - SIDE) / 2);
    let pixels = View::new(image.as_raw(), [height, width, 3])?;
    let crop = pixels.slice(s![top..top + SIDE, left..left + SIDE, ..])?;
    let planes = if mirror { crop.flip(1)? } else { crop }.permute([2, 0, 1])?;
    planes.zip_into(&View::new(&CHANNELS, [3, 1, 1])?, slot, normalise)
}

/// An image is too small to share between threads, so each gets whole images.
fn collate(images: &[RgbImage]) -> Result<Tensor<f32>, stridekit::Error> {
    let mut batch = Tensor::zeros(&[images.len(), 3, SIDE, SIDE])?;
    let slots = batch.as_mut_slice().par_chunks_mut(3 * SIDE * SIDE);
    slots.enumerate().try_for_each(|(n, slot)| fill_slot(&images[n], n % 2 == 1, slot))?;
    Ok(batch)
}

fn statistics(batch: &Tensor<f32>) -> Result<Statistics, stridekit::Error> {
    let [mut min, mut mean, mut max] = Statistics::default();
    batch.view().par_reduce_into(&mut min, Min, &[0, 2, 3])?;
    batch.view().par_reduce_into(&mut mean, Mean, &[0, 2, 3])?;
    batch.view().par_reduce_into(&mut max, Max, &[0, 2, 3])?;
    Ok([min, mean, max])
}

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
    let paths: Vec<_> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let images: Vec<_> = if paths.is_empty() {
        (0..8).map(generate).collect()
    } else {
        paths.par_iter().map(|path| photo::load(path, SIDE)).collect::<Result<_, _>>()?
    };

    let batch = collate(&images)?;
    let statistics @ [min, mean, max] = statistics(&batch)?;
    if !(0..3).all(|c| agrees_with_plain_loop(&images, &batch, statistics, c)) {
        return Err("stridekit and the plain loop disagree".into());
    }

    let sizes: Vec<_> = images.iter().map(|i| format!("{}x{}", i.width(), i.height())).collect();
    println!("images: {}", sizes.join(", "));
    println!("batch: f32 {:?}, equal to a plain loop's", batch.shape());
    println!("\n{:<8} {:>8} {:>8} {:>8}", "channel", "min", "mean", "max");
    for (c, channel) in ["red", "green", "blue"].into_iter().enumerate() {
        println!("{channel:<8} {:>8.4} {:>8.4} {:>8.4}", min[c], mean[c], max[c]);
    }
    Ok(())
}

/// Two gradients and stripes, so that a wrong crop or flip gives another result.
fn generate(n: u32) -> RgbImage {
    let (width, height) = (240 + 57 * n, 480 - 31 * n);
    RgbImage::from_fn(width, height, |x, y| {
        Rgb([(x * 255 / width) as u8, (y * 255 / height) as u8, ((x + y) * (n + 1)) as u8])
    })
}

/// Checks channel `c` of the batch and of its statistics.
fn agrees_with_plain_loop(
    images: &[RgbImage],
    batch: &Tensor<f32>,
    [min, mean, max]: Statistics,
    c: usize,
) -> bool {
    let (mut least, mut sum, mut most) = (f32::INFINITY, 0.0, f32::NEG_INFINITY);
    for (n, image) in images.iter().enumerate() {
        let (top, left) =
            ((image.height() as usize - SIDE) / 2, (image.width() as usize - SIDE) / 2);
        for (i, j) in (0..SIDE * SIDE).map(|at| (at / SIDE, at % SIDE)) {
            let x = left + if n % 2 == 1 { SIDE - 1 - j } else { j };
            let value = normalise(&image[(x as u32, (top + i) as u32)][c], &CHANNELS[c]);
            if batch.get(&[n, c, i, j]) != Some(&value) {
                return false;
            }
            (least, sum, most) = (least.min(value), sum + f64::from(value), most.max(value));
        }
    }
    // The means add in different orders, so only they may differ in their last bits.
    let plain_mean = (sum / (images.len() * SIDE * SIDE) as f64) as f32;
    (least, most) == (min[c], max[c]) && (plain_mean - mean[c]).abs() < 1e-4
}
