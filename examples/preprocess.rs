//! Turns a photograph into the input of an image classifier, in one pass over its pixels.
//!
//! ```text
//! cargo run --release --example preprocess [PHOTO [OUT.npy]]
//! ```
//!
//! It takes the central 224×224 pixels of a PNG or JPEG, turns them 90° clockwise, and writes f32
//! channels-first as `(x / 255 - mean) / std`. With no photo it uses a test card. With `OUT.npy` it
//! saves the `[3, 224, 224]` tensor for NumPy.
//!
//! The photo is first read as a viewer shows it: upright by its Exif orientation, on white where it
//! is transparent, and as 8-bit RGB. A damaged file is an error.
#![cfg_attr(target_os = "none", no_std, no_main)]
#![cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), not(tests_only)))]

mod photo;

use std::error::Error;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use image::{Rgb, RgbImage};
use stridekit::reduce::{Max, Mean, Min};
use stridekit::simd::Isa;
use stridekit::{View, s};

const SIDE: usize = 224;
/// The mean and the standard deviation of red, green and blue in ImageNet.
const CHANNELS: [(f32, f32); 3] = [(0.485, 0.229), (0.456, 0.224), (0.406, 0.225)];

/// One value for each channel.
#[derive(Default)]
struct Statistics {
    min: [f32; 3],
    mean: [f32; 3],
    max: [f32; 3],
}

fn preprocess(photo: &RgbImage, tensor: &mut [f32]) -> Result<(), stridekit::Error> {
    let (height, width) = (photo.height() as usize, photo.width() as usize);
    let (top, left) = ((height - SIDE) / 2, (width - SIDE) / 2);

    // These only describe the pixels. Nothing moves until `zip_into`.
    let planes = View::new(photo.as_raw(), [height, width, 3])?
        .slice(s![top..top + SIDE, left..left + SIDE, ..])?
        .rotate90(-1, [0, 1])?
        .permute([2, 0, 1])?;
    let channels = View::new(&CHANNELS, [3, 1, 1])?;
    planes.zip_into(&channels, tensor, |&x, &(mean, std)| (f32::from(x) / 255.0 - mean) / std)
}

fn statistics(tensor: &[f32]) -> Result<Statistics, stridekit::Error> {
    let planes = View::new(tensor, [3, SIDE, SIDE])?;
    let mut statistics = Statistics::default();
    planes.reduce_into(&mut statistics.min, Min, &[1, 2])?;
    planes.reduce_into(&mut statistics.mean, Mean, &[1, 2])?;
    planes.reduce_into(&mut statistics.max, Max, &[1, 2])?;
    Ok(statistics)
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
    let mut args = std::env::args_os().skip(1).map(PathBuf::from);
    let (source, output, None) = (args.next(), args.next(), args.next()) else {
        return Err("too many arguments; usage: preprocess [PHOTO [OUT.npy]]".into());
    };
    // As from `preprocess *.jpg` in a folder of two.
    if let Some(path) = output.as_deref().filter(|path| holds_other_data(path)) {
        return Err(format!("will not overwrite {}: it is no .npy file", path.display()).into());
    }
    let (name, photo) = match source {
        Some(path) => (path.display().to_string(), photo::load(&path, SIDE)?),
        None => ("test card".to_owned(), test_card()),
    };
    let (width, height) = photo.dimensions();

    let (mut tensor, mut plain_tensor) = (vec![0.0; 3 * SIDE * SIDE], vec![0.0; 3 * SIDE * SIDE]);
    let (result, convert_time) = timed(|| preprocess(black_box(&photo), &mut tensor));
    result?;
    let (stats, stats_time) = timed(|| statistics(black_box(&tensor)));
    let stats = stats?;

    let ((), plain_convert_time) = timed(|| plain_preprocess(black_box(&photo), &mut plain_tensor));
    let (plain_stats, plain_stats_time) = timed(|| plain_statistics(black_box(&plain_tensor)));
    // The means add in different orders, so only they may differ in their last bits.
    let means_agree = stats.mean.iter().zip(plain_stats.mean).all(|(a, b)| (a - b).abs() < 1e-4);
    let extremes_agree = (stats.min, stats.max) == (plain_stats.min, plain_stats.max);
    if tensor != plain_tensor || !extremes_agree || !means_agree {
        return Err("stridekit and the plain loop disagree".into());
    }

    println!("{name}: {width}x{height} RGB to f32 [3, {SIDE}, {SIDE}], equal to a plain loop's");
    println!("instruction set: {}", Isa::active());
    println!("\n{:<8} {:>8} {:>8} {:>8}", "channel", "min", "mean", "max");
    for (c, channel) in ["red", "green", "blue"].into_iter().enumerate() {
        println!("{channel:<8} {:>8.4} {:>8.4} {:>8.4}", stats.min[c], stats.mean[c], stats.max[c]);
    }
    println!("\n{:<24} {:>11} {:>11}", "step", "stridekit", "plain loop");
    println!("{:<24} {convert_time:>11.1?} {plain_convert_time:>11.1?}", "crop, turn, normalise");
    println!("{:<24} {stats_time:>11.1?} {plain_stats_time:>11.1?}", "min, mean, max");

    if let Some(path) = output {
        save(&path, &tensor)
            .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
        println!("\nsaved {}", path.display());
    }
    Ok(())
}

fn holds_other_data(path: &Path) -> bool {
    let is_npy = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("npy"));
    !is_npy && path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0)
}

fn save(path: &Path, tensor: &[f32]) -> std::io::Result<()> {
    use npyz::WriterBuilder;

    let mut bytes = Vec::new();
    let options = npyz::WriteOptions::new().default_dtype().shape(&[3, SIDE as u64, SIDE as u64]);
    let mut writer = options.writer(&mut bytes).begin_nd()?;
    writer.extend(tensor.iter().copied())?;
    writer.finish()?;
    std::fs::write(path, bytes)
}

/// Two gradients and a checkerboard, so that every turn and flip gives another result.
fn test_card() -> RgbImage {
    RgbImage::from_fn(640, 480, |x, y| {
        let square = if (x / 32 + y / 32) % 2 == 0 { 32 } else { 224 };
        Rgb([(x * 255 / 639) as u8, (y * 255 / 479) as u8, square])
    })
}

/// The result of `step`, and its least time over enough runs to warm the caches.
fn timed<R>(mut step: impl FnMut() -> R) -> (R, Duration) {
    let mut least = Duration::MAX;
    for _ in 0..50 {
        let start = Instant::now();
        black_box(step());
        least = least.min(start.elapsed());
    }
    (step(), least)
}

fn plain_preprocess(photo: &RgbImage, tensor: &mut [f32]) {
    let (height, width) = (photo.height() as usize, photo.width() as usize);
    let (top, left) = ((height - SIDE) / 2, (width - SIDE) / 2);
    let pixels = photo.as_raw();
    for (c, (mean, std)) in CHANNELS.into_iter().enumerate() {
        for i in 0..SIDE {
            for j in 0..SIDE {
                let x = pixels[((top + SIDE - 1 - j) * width + left + i) * 3 + c];
                tensor[(c * SIDE + i) * SIDE + j] = (f32::from(x) / 255.0 - mean) / std;
            }
        }
    }
}

fn plain_statistics(tensor: &[f32]) -> Statistics {
    let mut statistics = Statistics::default();
    for (c, plane) in tensor.chunks_exact(SIDE * SIDE).enumerate() {
        let (mut min, mut sum, mut max) = (f32::INFINITY, 0.0, f32::NEG_INFINITY);
        for &x in plane {
            (min, sum, max) = (min.min(x), sum + f64::from(x), max.max(x));
        }
        statistics.min[c] = min;
        statistics.mean[c] = (sum / plane.len() as f64) as f32;
        statistics.max[c] = max;
    }
    statistics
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
