//! The peers that know only images: `transpose` and `fast_transpose`, looped over any outer axes.

use std::hint::black_box;

use fast_transpose::{FlipMode, FlopMode, TransposeError};

use crate::{Contender, Layout, time};

type Status = Result<(), TransposeError>;
type Transpose<C> = fn(&[C], usize, &mut [C], usize, usize, usize, FlipMode, FlopMode) -> Status;
type Mirror<C> = fn(&[C], usize, &mut [C], usize, usize, usize) -> Status;

/// An element as `fast_transpose` sees it, with that crate's own function for each job.
pub trait Pixel: Copy + 'static {
    type Channel;
    const CHANNELS: usize = size_of::<Self>() / size_of::<Self::Channel>();
    const TRANSPOSE: Transpose<Self::Channel>;
    /// Reverses each row.
    const FLIP: Mirror<Self::Channel>;
    /// Reverses the order of the rows.
    const FLOP: Mirror<Self::Channel>;
    const ROTATE_180: Mirror<Self::Channel>;

    fn channels(pixels: &[Self]) -> &[Self::Channel];
    fn channels_mut(pixels: &mut [Self]) -> &mut [Self::Channel];
}

macro_rules! pixels {
    ($($pixel:ty, $channel:ty $(, $flat:ident, $flat_mut:ident)?:
        $transpose:ident, $flip:ident, $flop:ident, $rotate:ident;)*) => {$(
        impl Pixel for $pixel {
            type Channel = $channel;
            const TRANSPOSE: Transpose<$channel> = fast_transpose::$transpose;
            const FLIP: Mirror<$channel> = fast_transpose::$flip;
            const FLOP: Mirror<$channel> = fast_transpose::$flop;
            const ROTATE_180: Mirror<$channel> = fast_transpose::$rotate;

            fn channels(pixels: &[Self]) -> &[$channel] {
                pixels$(.$flat())?
            }
            fn channels_mut(pixels: &mut [Self]) -> &mut [$channel] {
                pixels$(.$flat_mut())?
            }
        }
    )*};
}

pixels! {
    u8, u8: transpose_plane, flip_plane, flop_plane, rotate180_plane;
    u16, u16: transpose_plane16, flip_plane16, flop_plane16, rotate180_plane16;
    f32, f32: transpose_plane_f32, flip_plane_f32, flop_plane_f32, rotate180_plane_f32;
    f64, f64: transpose_arbitrary, flip_arbitrary, flop_arbitrary, rotate180_arbitrary;
    [u8; 2], u8, as_flattened, as_flattened_mut: transpose_plane_with_alpha,
        flip_plane_with_alpha, flop_plane_with_alpha, rotate180_plane_with_alpha;
    [u8; 3], u8, as_flattened, as_flattened_mut: transpose_rgb, flip_rgb, flop_rgb, rotate180_rgb;
    [u8; 4], u8, as_flattened, as_flattened_mut: transpose_rgba,
        flip_rgba, flop_rgba, rotate180_rgba;
}

/// A layout whose last two axes are an image in the source, turned or mirrored.
#[derive(Clone)]
struct Planes {
    /// The lowest buffer position of each image.
    starts: Vec<usize>,
    width: usize,
    height: usize,
    pitch: usize,
    transposed: bool,
    reverse_x: bool,
    reverse_y: bool,
}

impl Planes {
    fn find(layout: &Layout) -> Option<Self> {
        let layout = layout.merged();
        let outer = layout.rank().checked_sub(2)?;
        let transposed = layout.strides[outer].abs() == 1;
        let (x, y) = if transposed { (outer, outer + 1) } else { (outer + 1, outer) };
        let (width, height) = (layout.shape[x], layout.shape[y]);
        let pitch = layout.strides[y].unsigned_abs();
        if layout.strides[x].abs() != 1 || pitch < width {
            return None;
        }
        let (reverse_x, reverse_y) = (layout.strides[x] < 0, layout.strides[y] < 0);
        let back =
            usize::from(reverse_x) * (width - 1) + usize::from(reverse_y) * (height - 1) * pitch;
        let starts: Vec<usize> = layout.outer(outer).positions().map(|at| at - back).collect();
        // `fast_transpose` wants the padding after the last row too.
        let fits = starts.iter().all(|start| start + pitch * height <= layout.buffer_len);
        fits.then_some(Self { starts, width, height, pitch, transposed, reverse_x, reverse_y })
    }

    /// Calls `job` with the source and the destination of each image.
    fn contender<'a, T>(
        &self,
        name: &'static str,
        data: &'a [T],
        job: impl Fn(&[T], &mut [T]) + 'a,
    ) -> Contender<'a, T> {
        let Self { starts, width, height, pitch, .. } = self.clone();
        Contender::new(name, move |dst, calls| {
            time(calls, || {
                for (&start, dst) in starts.iter().zip(dst.chunks_exact_mut(width * height)) {
                    job(black_box(&data[start..][..pitch * height]), dst);
                }
            })
        })
    }
}

/// Those of the two that can copy this layout.
pub fn contenders<'a, T: Pixel>(data: &'a [T], layout: &Layout) -> Vec<Contender<'a, T>> {
    let Some(planes) = Planes::find(layout) else { return Vec::new() };
    let Planes { width, height, pitch, reverse_x, reverse_y, .. } = planes;
    let src_stride = pitch * T::CHANNELS;

    if !planes.transposed {
        let mirror = match (reverse_x, reverse_y) {
            (true, false) => T::FLIP,
            (false, true) => T::FLOP,
            (true, true) => T::ROTATE_180,
            (false, false) => return Vec::new(),
        };
        return vec![planes.contender("fast_transpose", data, move |src, dst| {
            let (src, dst) = (T::channels(src), T::channels_mut(dst));
            mirror(src, src_stride, dst, width * T::CHANNELS, width, height).unwrap();
        })];
    }

    let flip = if reverse_y { FlipMode::Flip } else { FlipMode::NoFlip };
    // It is `Flop` that keeps the source's columns in their order.
    let flop = if reverse_x { FlopMode::NoFlop } else { FlopMode::Flop };
    let mut fast = planes.contender("fast_transpose", data, move |src, dst| {
        let (src, dst) = (T::channels(src), T::channels_mut(dst));
        T::TRANSPOSE(src, src_stride, dst, height * T::CHANNELS, width, height, flip, flop)
            .unwrap();
    });
    if reverse_x {
        // With `NoFlop`, version 0.2.7 puts the last block's columns in the wrong order.
        const WIDEST_BLOCK: usize = 16;
        fast.excused = planes.starts.len() * WIDEST_BLOCK * height;
    }
    let mut all = vec![fast];
    if pitch == width && !reverse_x && !reverse_y {
        all.push(planes.contender("transpose", data, move |src, dst| {
            transpose::transpose(src, dst, width, height);
        }));
    }
    all
}
