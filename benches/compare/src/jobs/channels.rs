//! Moving the channels of pixels, and small matrices, against loops that know their sizes and libyuv.

use std::array::from_fn;

use stridekit::{Error, Pad, View, concat_into, s};

use super::ways::{Ways, plain};
use crate::case::Case;
use crate::data::Sample;

/// The height and the width of an image.
pub type Size = [usize; 2];

/// Pixels of `FROM` channels become ones of `TO`, as `pixel` makes them.
fn moved<T: Sample, const FROM: usize, const TO: usize>(
    name: &str,
    [height, width]: Size,
    ours: impl Fn(View<T, 2>, &mut [T]) -> Result<(), Error> + 'static,
    pixel: impl Fn(&[T; FROM], usize) -> T + Copy + 'static,
) -> Ways<T, T> {
    let pixels = height * width;
    Ways::new(
        format!("{} {name} {height}x{width}", T::NAME),
        [pixels * FROM, pixels * TO],
        move |src, dst| ours(View::new(src, [pixels, FROM])?, dst),
        plain!(|src, dst| for (to, from) in
            dst.as_chunks_mut::<TO>().0.iter_mut().zip(src.as_chunks().0)
        {
            (0..TO).for_each(|c| to[c] = pixel(from, c));
        }),
    )
}

/// The same through a closure over whole pixels.
fn mapped<T: Sample, const FROM: usize, const TO: usize>(
    name: &str,
    size: Size,
    pixel: impl Fn(&[T; FROM], usize) -> T + Copy + 'static,
) -> Ways<T, T> {
    let ours = move |src: View<T, 2>, dst: &mut [T]| {
        src.pack::<FROM>()?
            .map_into(dst.as_chunks_mut::<TO>().0, move |from| from_fn(|c| pixel(from, c)))
    };
    moved::<T, FROM, TO>(&format!("{name}, closure"), size, ours, pixel)
}

/// Each way to change a pixel's channels, with the name that libyuv has for it on bytes.
pub fn moves<T: Sample>(size: Size) -> Vec<Case> {
    let full = T::from_bits(u32::MAX);
    let reversed = |src: View<T, 2>, dst: &mut [T]| src.flip(1)?.copy_into(dst);
    let opaque = move |p: &[T; 3], c: usize| p.get(c).copied().unwrap_or(full);
    let padded = move |src: View<T, 2>, dst: &mut [T]| {
        src.pad_into(dst, [(0, 0), (0, 1)], Pad::Constant(full))
    };
    let repeated = |src: View<T, 2>, dst: &mut [T]| src.broadcast([src.len(), 3])?.copy_into(dst);
    // A view with gaps may not be read as libyuv reads it, so only the loop is its match.
    let dropped = |src: View<T, 2>, dst: &mut [T]| src.slice(s![.., ..3])?.copy_into(dst);
    let both = |src: View<T, 2>, dst: &mut [T]| src.slice(s![.., 2..;-1])?.copy_into(dst);
    let all = [
        (moved::<T, 3, 3>("RGB>BGR", size, reversed, |p, c| p[2 - c]), "RAWToRGB24"),
        (moved::<T, 4, 4>("RGBA>ABGR", size, reversed, |p, c| p[3 - c]), "ARGBToBGRA"),
        (moved::<T, 3, 4>("RGB>RGBA", size, padded, opaque), "RGB24ToARGB"),
        (moved::<T, 1, 3>("grey>RGB", size, repeated, |p, _| p[0]), ""),
        (moved::<T, 4, 3>("RGBA>RGB", size, dropped, |p, c| p[c]), ""),
        (moved::<T, 4, 3>("RGBA>BGR", size, both, |p, c| p[2 - c]), ""),
        (mapped::<T, 3, 3>("RGB>BGR", size, |p, c| p[2 - c]), "RAWToRGB24"),
        (mapped::<T, 4, 4>("RGBA>BGRA", size, |p, c| p[[2, 1, 0, 3][c]]), "ARGBToABGR"),
        (mapped::<T, 3, 4>("RGB>RGBA", size, opaque), "RGB24ToARGB"),
        (mapped::<T, 4, 3>("RGBA>RGB", size, |p, c| p[c]), "ARGBToRGB24"),
        (mapped::<T, 4, 3>("RGBA>BGR", size, |p, c| p[2 - c]), "ARGBToRAW"),
        (stacked::<T, 2>(size), "MergeUVPlane"),
        (stacked::<T, 3>(size), "MergeRGBPlane"),
        (split::<T, 2>(size), "SplitUVPlane"),
        (split::<T, 3>(size), "SplitRGBPlane"),
    ];
    let with_libyuv = |(ways, name): (Ways<T, T>, _)| match peers::libyuv::named(name) {
        Some(libyuv) if size_of::<T>() == 1 => ways.or("libyuv", move |src, _, dst| {
            libyuv(
                stridekit::bytemuck::cast_slice(src),
                stridekit::bytemuck::cast_slice_mut(dst),
                size,
            );
            Ok(())
        }),
        _ => ways,
    };
    all.map(with_libyuv).map(Ways::case).into()
}

/// Separate planes become pixels.
fn stacked<T: Sample, const C: usize>([height, width]: Size) -> Ways<T, T> {
    let pixels = height * width;
    Ways::new(
        format!("{} stack {C} planes {height}x{width}", T::NAME),
        [pixels * C; 2],
        move |src, dst| {
            let planes: [_; C] =
                from_fn(|c| View::new(&src[c * pixels..][..pixels], [pixels, 1]).unwrap());
            concat_into(&planes, dst, 1)
        },
        plain!(|src, dst| {
            let planes: [_; C] = from_fn(|c| &src[c * pixels..][..pixels]);
            for (at, pixel) in dst.as_chunks_mut::<C>().0[..pixels].iter_mut().enumerate() {
                (0..C).for_each(|c| pixel[c] = planes[c][at]);
            }
        }),
    )
}

fn split<T: Sample, const C: usize>([height, width]: Size) -> Ways<T, T> {
    let pixels = height * width;
    Ways::new(
        format!("{} split {C} channels {height}x{width}", T::NAME),
        [pixels * C; 2],
        move |src, dst| View::new(src, [pixels, C])?.transpose().copy_into(dst),
        plain!(|src, dst| {
            let mut planes = dst.chunks_exact_mut(pixels);
            let planes: [_; C] = from_fn(|_| &mut planes.next().unwrap()[..pixels]);
            for (at, pixel) in src.as_chunks::<C>().0[..pixels].iter().enumerate() {
                (0..C).for_each(|c| planes[c][at] = pixel[c]);
            }
        }),
    )
}

/// The transposition of each of 256 KiB of matrices.
pub fn matrices<T: Sample, const ROWS: usize, const COLUMNS: usize>() -> Case {
    let count = (256 << 10) / (size_of::<T>() * ROWS * COLUMNS);
    let ways = Ways::<T, T>::new(
        format!("{} T {count} of {ROWS}x{COLUMNS}", T::NAME),
        [count * ROWS * COLUMNS; 2],
        move |src, dst| View::new(src, [count, ROWS, COLUMNS])?.permute([0, 2, 1])?.copy_into(dst),
        plain!(|src, dst| {
            let sources = src.as_chunks::<COLUMNS>().0.as_chunks::<ROWS>().0;
            for (to, from) in
                dst.as_chunks_mut::<ROWS>().0.as_chunks_mut::<COLUMNS>().0.iter_mut().zip(sources)
            {
                (0..COLUMNS).for_each(|x| (0..ROWS).for_each(|y| to[x][y] = from[y][x]));
            }
        }),
    );
    ways.case()
}
