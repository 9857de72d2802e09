//! fast_image_resize, pic-scale and yuv.

use std::sync::Arc;

use fast_image_resize::images::{Image, ImageRef};
use fast_image_resize::{FilterType, PixelType, ResizeAlg, ResizeOptions, Resizer};
use pic_scale::{ImageSize, ImageStore, ImageStoreMut, Resampling, ResamplingFunction, Scaler};
use yuv::{
    YuvBiPlanarImage, YuvConversionMode, YuvPackedImage, YuvPlanarImage, YuvRange,
    YuvStandardMatrix,
};

use super::{Method, Scaling, Step, Yuv};

pub fn fast_image_resize(Scaling { channels, from, to, method }: Scaling) -> Step {
    let options = ResizeOptions::new().resize_alg(match method {
        Method::Nearest => ResizeAlg::Nearest,
        Method::Box => ResizeAlg::Convolution(FilterType::Box),
        Method::Linear => ResizeAlg::Interpolation(FilterType::Bilinear),
        Method::Bilinear => ResizeAlg::Convolution(FilterType::Bilinear),
        Method::Bicubic => ResizeAlg::Convolution(FilterType::CatmullRom),
        Method::Lanczos => ResizeAlg::Convolution(FilterType::Lanczos3),
    });
    let pixel = [PixelType::U8, PixelType::U8x2, PixelType::U8x3, PixelType::U8x4][channels - 1];
    let (mut resizer, options) = (Resizer::new(), options.use_alpha(false));
    Box::new(move |src, dst| {
        let src = ImageRef::new(from[1] as u32, from[0] as u32, src, pixel).unwrap();
        let mut dst = Image::from_slice_u8(to[1] as u32, to[0] as u32, dst, pixel).unwrap();
        resizer.resize(&src, &mut dst, &options).unwrap();
    })
}

pub fn pic_scale(scaling: Scaling) -> Option<Step> {
    fn step<const N: usize>(
        plan: Arc<Resampling<u8, N>>,
        Scaling { from, to, .. }: Scaling,
    ) -> Step {
        let mut scratch = plan.alloc_scratch();
        Box::new(move |src, dst| {
            let src = ImageStore::borrow(src, from[1], from[0]).unwrap();
            let mut dst = ImageStoreMut::borrow(dst, to[1], to[0]).unwrap();
            plan.resample_with_scratch(&src, &mut dst, &mut scratch).unwrap();
        })
    }
    let scaler = Scaler::new(match scaling.method {
        Method::Nearest => ResamplingFunction::Nearest,
        Method::Box => ResamplingFunction::Box,
        Method::Linear => return None,
        Method::Bilinear => ResamplingFunction::Bilinear,
        Method::Bicubic => ResamplingFunction::CatmullRom,
        Method::Lanczos => ResamplingFunction::Lanczos3,
    });
    let [from, to] =
        [scaling.from, scaling.to].map(|[height, width]| ImageSize::new(width, height));
    Some(match scaling.channels {
        1 => step(scaler.plan_planar_resampling(from, to).unwrap(), scaling),
        2 => step(scaler.plan_cbcr_resampling(from, to).unwrap(), scaling),
        3 => step(scaler.plan_rgb_resampling(from, to).unwrap(), scaling),
        _ => step(scaler.plan_rgba_resampling(from, to, false).unwrap(), scaling),
    })
}

pub fn converter(yuv: Yuv, [height, width]: [usize; 2]) -> Step {
    let (len, [height, width]) = (height * width, [height as u32, width as u32]);
    let (range, matrix) = (YuvRange::Limited, YuvStandardMatrix::Bt601);
    Box::new(move |src, rgb| {
        let (y_plane, chroma) = src.split_at(len);
        match yuv {
            Yuv::Nv12 => {
                let image = YuvBiPlanarImage {
                    y_plane,
                    y_stride: width,
                    uv_plane: chroma,
                    uv_stride: width,
                    width,
                    height,
                };
                yuv::yuv_nv12_to_rgb(
                    &image,
                    rgb,
                    3 * width,
                    range,
                    matrix,
                    YuvConversionMode::Balanced,
                )
            }
            Yuv::I420 => {
                let ((u_plane, v_plane), half) = (chroma.split_at(len / 4), width / 2);
                let image = YuvPlanarImage {
                    y_plane,
                    y_stride: width,
                    u_plane,
                    u_stride: half,
                    v_plane,
                    v_stride: half,
                    width,
                    height,
                };
                yuv::yuv420_to_rgb(&image, rgb, 3 * width, range, matrix)
            }
            Yuv::Yuyv => {
                let image = YuvPackedImage { yuy: src, yuy_stride: 2 * width, width, height };
                yuv::yuyv422_to_rgb(&image, rgb, 3 * width, range, matrix)
            }
        }
        .unwrap();
    })
}
