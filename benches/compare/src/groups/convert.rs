//! The families of conversions across layouts, of channels, of small matrices and of iterators.

use std::hint::black_box;

use peers::Layout;
use stridekit::half::f16;
use stridekit::requantize::{HalfUp, Scale};
use stridekit::{Castable, Error, View};

use crate::case::Case;
use crate::family::{Family, Target};
use crate::jobs::channels::{self, Size, matrices};
use crate::jobs::fused::{self, converted, per_channel};
use crate::jobs::{map, rows};

/// One that fits L2, and one that does not.
const IMAGES: [Size; 2] = [[200, 304], [1080, 1920]];

pub fn families() -> Vec<Family> {
    let sums = [300, 2048].map(fused::sum_with_transposed);
    let across = IMAGES.into_iter().flat_map(across_layouts).chain(sums);
    let affine = |x: f32, scale: f32, offset: f32| x * scale + offset;
    let operands = IMAGES.map(|[height, width]| {
        [
            per_channel::<u8, f32, 3>(height * width, move |x, a, b| affine(x.into(), a, b)),
            per_channel::<u8, f32, 4>(height * width, move |x, a, b| affine(x.into(), a, b)),
            per_channel::<f32, f32, 3>(height * width, affine),
        ]
    });
    macro_rules! of_each_size {
        ($($rows:literal x $columns:literal),*) => {[$(
            matrices::<u8, $rows, $columns>(),
            matrices::<u16, $rows, $columns>(),
            matrices::<f32, $rows, $columns>(),
            matrices::<f64, $rows, $columns>(),
        )*]};
    }
    let small = of_each_size!(2 x 2, 3 x 3, 3 x 4, 4 x 4, 7 x 2, 5 x 5, 6 x 7, 8 x 8, 9 x 9);
    let level = Target::Mean(1.0);
    vec![
        Family::new("Across layouts", Target::Mean(1.2), across),
        Family::new("Crop, turn and normalise", Target::Single(1.5), [fused::pipeline()]),
        Family::new("Channel moves, u8", level, IMAGES.into_iter().flat_map(channels::moves::<u8>)),
        Family::new("Channel moves, u16", level, channels::moves::<u16>(IMAGES[0])),
        Family::new("Channel moves, f32", level, channels::moves::<f32>(IMAGES[0])),
        Family::new("Per-channel operands", level, operands.into_iter().flatten()),
        Family::new("Small matrices", level, small),
        Family::new("Iterators", Target::Mean(0.9), rows::iterators()),
        Family::new("In place", level, rows::in_place()),
    ]
}

fn across_layouts([height, width]: Size) -> Vec<Case> {
    fn cast<T: Castable, U: Castable>(src: &View<T, 3>, dst: &mut [U]) -> Result<(), Error> {
        src.cast_into(dst)
    }
    const STEP: f32 = 3e7;
    let named = |name| format!("{name} {height}x{width}");
    let transposed = || Layout::dense(&[1, height, width]).permute(&[0, 2, 1]);
    let to_planes = || Layout::dense(&[height, width, 3]).permute(&[2, 0, 1]);
    let to_pixels = || Layout::dense(&[3, height, width]).permute(&[1, 2, 0]);
    let (inverted, scaled) = (|x: u8| !x, |x: u8| f32::from(x) / 255.0);
    let scale = |src: &View<u8, 3>, dst: &mut [f32]| src.map_into(dst, |&x| f32::from(x) / 255.0);
    let quantise = |src: &View<f32, 3>, dst: &mut [u8]| src.quantize_into(dst, black_box(STEP), 17);
    let code = |x: f32| ((x / STEP).round_ties_even() + 17.0) as u8;
    vec![
        converted(&named("map T"), transposed(), |src, dst| src.map_into(dst, |&x| !x), inverted),
        converted(&named("map rot90"), transposed().flip(2), scale, scaled),
        converted(&named("map HWC>CHW"), to_planes(), scale, scaled),
        converted(&named("cast T"), transposed(), cast, f16::from_f32),
        converted::<u16, f32>(&named("cast rot270"), transposed().flip(1), cast, f32::from),
        converted(&named("cast CHW>HWC"), to_pixels(), cast, |x: i16| x.clamp(0, 255) as u8),
        converted(&named("quantise CHW>HWC"), to_pixels(), quantise, code),
        converted(&named("quantise T"), transposed(), quantise, code),
        converted::<i16, i8>(
            &named("requantise HWC>CHW"),
            to_planes(),
            |src, dst| src.requantize_into(dst, 0, black_box(Scale::new(3 << 29, -7)?), 0, HalfUp),
            |x| ((i64::from(x) * (3 << 29) + (1 << 37)) >> 38).clamp(-128, 127) as i8,
        ),
        map::normalise_planes(height, width),
    ]
}
