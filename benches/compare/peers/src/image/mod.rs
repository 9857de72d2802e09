//! The steps of an image pipeline, as other libraries offer them. Images are dense, and sizes are
//! `[height, width]`. Whatever a library lets its caller prepare once is prepared outside the step.

#[cfg(feature = "image")]
mod crates;
#[cfg(feature = "libyuv")]
mod libyuv;
#[cfg(feature = "opencv")]
mod opencv;

use crate::widest;

/// Fills its second argument from its first.
pub type Step = Box<dyn FnMut(&[u8], &mut [u8])>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Method {
    Nearest,
    Box,
    /// Bilinear with no antialiasing.
    Linear,
    Bilinear,
    Bicubic,
    Lanczos,
}

#[derive(Clone, Copy)]
pub struct Scaling {
    pub channels: usize,
    pub from: [usize; 2],
    pub to: [usize; 2],
    pub method: Method,
}

impl Scaling {
    pub fn enlarges(&self) -> bool {
        self.to[1] > self.from[1]
    }
}

/// BT.601 with limited range, with the planes in one slice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Yuv {
    Nv12,
    I420,
    Yuyv,
}

/// Each library's way to do this, where it has one.
pub fn scalers(
    #[allow(unused, reason = "no peer may be built")] scaling: Scaling,
) -> Vec<(&'static str, Step)> {
    let all: [(_, Option<Step>); _] = [
        #[cfg(feature = "image")]
        ("fast_image_resize", Some(crates::fast_image_resize(scaling))),
        #[cfg(feature = "image")]
        ("pic-scale", crates::pic_scale(scaling)),
        #[cfg(feature = "libyuv")]
        ("libyuv", libyuv::scaler(scaling)),
        #[cfg(feature = "opencv")]
        ("OpenCV", opencv::scaler(scaling)),
    ];
    all.into_iter().filter_map(|(name, step)| Some((name, step?))).collect()
}

/// Each library's way from `yuv` of an even size to RGB.
#[allow(unused_variables, reason = "no peer may be built")]
pub fn converters(yuv: Yuv, size: [usize; 2]) -> Vec<(&'static str, Step)> {
    vec![
        #[cfg(feature = "image")]
        ("yuv", crates::converter(yuv, size)),
        #[cfg(feature = "libyuv")]
        ("libyuv", libyuv::converter(yuv, size)),
    ]
}

/// From RGB bytes to planes of `x * scale + bias`. Splitting a block of bytes first is faster than one loop.
pub fn normalise(rgb: &[u8], planes: &mut [f32], scale: [f32; 3], bias: [f32; 3]) {
    const BLOCK: usize = 512;
    widest(
        rgb,
        planes,
        #[inline(always)]
        |rgb, planes| {
            let (len, mut split) = (planes.len() / 3, [[0; BLOCK]; 3]);
            for (block, pixels) in rgb.as_chunks::<3>().0.chunks(BLOCK).enumerate() {
                let [reds, greens, blues] = &mut split;
                for (((red, green), blue), pixel) in
                    reds.iter_mut().zip(greens).zip(blues).zip(pixels)
                {
                    [*red, *green, *blue] = *pixel;
                }
                for c in 0..3 {
                    let plane = &mut planes[c * len + block * BLOCK..][..pixels.len()];
                    for (value, &byte) in plane.iter_mut().zip(&split[c]) {
                        *value = f32::from(byte).mul_add(scale[c], bias[c]);
                    }
                }
            }
        },
    );
}
