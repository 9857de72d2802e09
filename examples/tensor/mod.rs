//! From a photo to a classifier's input, and from that to a file, for the `preprocess` and `batch` examples.

use std::path::Path;

use npyz::WriterBuilder;
use stridekit::image::{self, Frame, Normalize, Resize};
use stridekit::reduce::{Max, Mean, Min};
use stridekit::{Error, View};

pub const SHAPE: [usize; 3] = [3, 224, 224];
pub const LEN: usize = SHAPE[0] * SHAPE[1] * SHAPE[2];

/// torchvision's `Resize(256)`, `CenterCrop(224)`, `ToTensor()` and `Normalize(...)`, in one pass.
pub fn fill(frame: &Frame<'_>, tensor: &mut [f32]) -> Result<(), Error> {
    let resize = Resize::shorter(256).crop([224, 224]);
    let mut scratch = vec![0; resize.scratch_len(frame.format())];
    let mut resizer = resize.prepare(frame.format(), &mut scratch)?;
    resizer.run_with(frame, &mut image::chw(tensor, SHAPE)?, Normalize::IMAGENET)
}

/// Prints the range and the mean of each channel, over one tensor or several.
pub fn describe(tensors: &[f32]) -> Result<(), Error> {
    let planes = View::new(tensors, [tensors.len() / LEN, 3, LEN / 3])?;
    let [mut min, mut mean, mut max] = [[0f32; 3]; 3];
    planes.reduce_into(&mut min, Min, &[0, 2])?;
    planes.reduce_into(&mut mean, Mean, &[0, 2])?;
    planes.reduce_into(&mut max, Max, &[0, 2])?;
    println!("\n{:<8} {:>8} {:>8} {:>8}", "channel", "min", "mean", "max");
    for (c, channel) in ["red", "green", "blue"].into_iter().enumerate() {
        println!("{channel:<8} {:>8.4} {:>8.4} {:>8.4}", min[c], mean[c], max[c]);
    }
    Ok(())
}

pub fn is_npy(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("npy"))
}

/// Writes a file for NumPy. An error names it.
pub fn save(path: &Path, shape: &[usize], values: &[f32]) -> Result<(), String> {
    let write = || {
        let (mut bytes, shape) = (Vec::new(), Vec::from_iter(shape.iter().map(|&len| len as u64)));
        let options = npyz::WriteOptions::new().default_dtype().shape(&shape);
        let mut writer = options.writer(&mut bytes).begin_nd()?;
        writer.extend(values.iter().copied())?;
        writer.finish()?;
        std::fs::write(path, bytes)
    };
    write().map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    println!("\nsaved {}", path.display());
    Ok(())
}
