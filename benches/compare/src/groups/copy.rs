//! The families of copies.

use peers::Layout;
use stridekit::bytemuck::NoUninit;

use super::label::joined;
use crate::case::Case;
use crate::data::{Sample, Shifts};
use crate::family::{Family, Target};
use crate::jobs;

/// What the element of a copy has to be.
pub trait Element: Sample + peers::copy::Element + NoUninit {}

impl<T: Sample + peers::copy::Element + NoUninit> Element for T {}

pub fn families() -> Vec<Family> {
    let large = [transpose::<f32>(4096, 4096), transpose::<f64>(2048, 4096)];
    let other = [
        transpose::<f32>(64, 64),
        transpose::<f32>(256, 256),
        transpose::<f32>(1000, 1000),
        transpose::<f32>(1023, 1025),
        transpose::<f32>(4001, 4003),
        transpose::<f64>(128, 128),
        transpose::<f64>(1000, 1000),
    ];
    let narrow = [
        [256, 1000, 4096].map(|side| transpose::<u8>(side, side)),
        [256, 1000, 2048].map(|side| transpose::<u16>(side, side)),
    ];
    let rotation =
        [rotations::<u8>(), rotations::<[u8; 2]>(), rotations::<[u8; 3]>(), rotations::<[u8; 4]>()];
    let byte_channels =
        [2, 3, 4].map(|c| [to_planes::<u8>(1080, 1920, c), from_planes::<u8>(1080, 1920, c)]);
    let float_channels = [
        to_planes::<f32>(224, 224, 3),
        from_planes::<f32>(224, 224, 3),
        named::<f32>("NCHW>NHWC", &[8, 64, 56, 56], &[0, 2, 3, 1]),
        named::<f32>("NHWC>NCHW", &[8, 56, 56, 64], &[0, 3, 1, 2]),
    ];
    let high_rank = [
        permutation(&[8, 512, 12, 64], &[0, 2, 3, 1]),
        permutation(&[32, 32, 32, 32], &[3, 2, 1, 0]),
        permutation(&[16, 20, 24, 16, 20], &[4, 1, 3, 0, 2]),
        permutation(&[8, 8, 8, 8, 8, 8], &[5, 4, 3, 2, 1, 0]),
        permutation(&[4, 16, 2, 2, 64, 64], &[0, 1, 4, 2, 5, 3]),
    ];
    let runs = [
        named::<f32>("BSHD>BHSD", &[8, 512, 12, 64], &[0, 2, 1, 3]),
        named::<f32>("BSHD>BHSD", &[1, 128, 8, 32], &[0, 2, 1, 3]),
        mirror::<f32>(128, 128),
        mirror::<f32>(2048, 2048),
        mirror::<u8>(1080, 1920),
        halve(128),
        halve(2048),
        case::<f32>("broadcast 1x1024 to 1024x1024", Layout::dense(&[1, 1024]).broadcast(0, 1024)),
        case::<f32>("broadcast 1024x1 to 1024x1024", Layout::dense(&[1024, 1]).broadcast(1, 1024)),
    ];
    let tiny =
        [transpose::<f32>(3, 4), transpose::<f32>(8, 8), permutation(&[2, 3, 4], &[2, 0, 1])];
    vec![
        Family::new("Large transposition", Target::both(0.7, 2.5), large),
        Family::new("Other transposition", Target::ratio(1.8), other),
        Family::new("Narrow elements", Target::ratio(2.5), narrow.into_iter().flatten()),
        Family::new("Rotation", Target::ratio(2.0), rotation.into_iter().flatten()),
        Family::new("Channels, u8", Target::both(0.85, 4.0), byte_channels.into_iter().flatten()),
        Family::new("Channels, f32", Target::ratio(1.7), float_channels),
        Family::new("Rank 4 to 6", Target::ratio(1.7), high_rank),
        Family::new("Runs, flips, steps", Target::ratio(1.2), runs),
        Family::new("Tiny", Target::Ndarray { ratio: 1.0, floor: false }, tiny),
    ]
}

/// The transpositions of the TTC and HPTT papers; `data/README.md` has their source.
pub fn public_suite() -> Family {
    let numbers = |list: &str| list.split(' ').map(|n| n.parse().unwrap()).collect::<Vec<usize>>();
    let cases = include_str!("../../data/ttc57.csv").lines().skip(1).map(|line| {
        let (shape, axes) = line.split_once(',').unwrap();
        permutation(&numbers(shape), &numbers(axes))
    });
    Family::new("Public suite", Target::both(0.6, 2.0), cases)
}

fn case<T: Element>(label: &str, layout: Layout) -> Case {
    jobs::copy::case::<T>(label, layout, Shifts::default())
}

/// A permutation of a row-major source of this shape.
pub fn named<T: Element>(name: &str, shape: &[usize], axes: &[usize]) -> Case {
    case::<T>(&format!("{name} {}", joined(shape, "x")), Layout::dense(shape).permute(axes))
}

fn permutation(shape: &[usize], axes: &[usize]) -> Case {
    named::<f32>(&format!("perm({})", joined(axes, "")), shape, axes)
}

pub fn transpose<T: Element>(rows: usize, columns: usize) -> Case {
    named::<T>("T", &[rows, columns], &[1, 0])
}

pub fn to_planes<T: Element>(height: usize, width: usize, channels: usize) -> Case {
    named::<T>("HWC>CHW", &[height, width, channels], &[2, 0, 1])
}

fn from_planes<T: Element>(height: usize, width: usize, channels: usize) -> Case {
    named::<T>("CHW>HWC", &[channels, height, width], &[1, 2, 0])
}

/// Clockwise turns of a padded frame. The pitch is whole pixels, so that every peer can describe it.
fn rotations<T: Element>() -> [Case; 2] {
    let transposed = Layout::dense(&[1080, 1984]).crop(1, 1920).permute(&[1, 0]);
    [(90, 1), (270, 0)].map(|(degrees, axis)| {
        case::<T>(&format!("rot{degrees} 1080x1920 pitch 1984"), transposed.clone().flip(axis))
    })
}

fn mirror<T: Element>(rows: usize, columns: usize) -> Case {
    case::<T>(&format!("[:,::-1] {rows}x{columns}"), Layout::dense(&[rows, columns]).flip(1))
}

fn halve(side: usize) -> Case {
    let layout = Layout::dense(&[side, side]).step(0, 2).step(1, 2);
    case::<f32>(&format!("[::2,::2] {side}x{side}"), layout)
}
