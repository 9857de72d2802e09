//! libyuv's scalers and conversions. It calls RGB in that byte order `RAW`.

use std::ffi::c_int;

use super::{Method, Scaling, Step, Yuv};

macro_rules! scalers {
    ($($name:ident)*) => {
        #[link(name = "yuv")]
        unsafe extern "C" {$(
            // Some give a status, which the check of the results makes needless.
            fn $name(src: *const u8, pitch: c_int, width: c_int, height: c_int, dst: *mut u8, pitch: c_int, width: c_int, height: c_int, filter: c_int);
        )*}
    };
}

scalers!(ScalePlane UVScale RGBScale ARGBScale);

#[link(name = "yuv")]
unsafe extern "C" {
    fn NV12ToRAW(
        y: *const u8,
        _: c_int,
        uv: *const u8,
        _: c_int,
        rgb: *mut u8,
        _: c_int,
        width: c_int,
        height: c_int,
    ) -> c_int;
    fn I420ToRAW(
        y: *const u8,
        _: c_int,
        u: *const u8,
        _: c_int,
        v: *const u8,
        _: c_int,
        rgb: *mut u8,
        _: c_int,
        width: c_int,
        height: c_int,
    ) -> c_int;
    fn YUY2ToARGB(
        yuyv: *const u8,
        _: c_int,
        bgra: *mut u8,
        _: c_int,
        width: c_int,
        height: c_int,
    ) -> c_int;
    fn ARGBToRAW(
        bgra: *const u8,
        _: c_int,
        rgb: *mut u8,
        _: c_int,
        width: c_int,
        height: c_int,
    ) -> c_int;
}

pub fn scaler(scaling @ Scaling { channels, from, to, method }: Scaling) -> Option<Step> {
    let filter = match method {
        Method::Nearest => 0,
        Method::Linear => 2,
        Method::Bilinear if scaling.enlarges() => 2,
        // For pixels of several bytes, its box is bilinear but at a few ratios.
        Method::Box if !scaling.enlarges() && (channels == 1 || from[1] == 2 * to[1]) => 3,
        _ => return None,
    };
    let scale = [ScalePlane, UVScale, RGBScale, ARGBScale][channels - 1];
    Some(Box::new(move |src, dst| {
        assert_eq!(
            [src.len(), dst.len()],
            [from, to].map(|[height, width]| height * width * channels)
        );
        let [[h, w], [rows, columns], [c, _]] =
            [from, to, [channels; 2]].map(|pair| pair.map(|n| n as c_int));
        // SAFETY: both images have that size.
        unsafe {
            scale(src.as_ptr(), w * c, w, h, dst.as_mut_ptr(), columns * c, columns, rows, filter)
        };
    }))
}

pub fn converter(yuv: Yuv, [height, width]: [usize; 2]) -> Step {
    let (len, [h, w], mut row) =
        (height * width, [height as c_int, width as c_int], vec![0; 4 * width]);
    Box::new(move |src, rgb| {
        assert_eq!(
            [src.len(), rgb.len()],
            [if yuv == Yuv::Yuyv { 2 * len } else { len * 3 / 2 }, 3 * len]
        );
        let (at, rgb) = (|offset: usize| src[offset..].as_ptr(), rgb.as_mut_ptr());
        // SAFETY: both images have that size, and `row` has one row of four bytes a pixel.
        unsafe {
            match yuv {
                Yuv::Nv12 => _ = NV12ToRAW(at(0), w, at(len), w, rgb, 3 * w, w, h),
                Yuv::I420 => {
                    _ = I420ToRAW(
                        at(0),
                        w,
                        at(len),
                        w / 2,
                        at(len * 5 / 4),
                        w / 2,
                        rgb,
                        3 * w,
                        w,
                        h,
                    )
                }
                // It has no one call for this. A row at a time stays in the cache.
                Yuv::Yuyv => (0..height).for_each(|y| {
                    YUY2ToARGB(at(2 * y * width), 0, row.as_mut_ptr(), 0, w, 1);
                    ARGBToRAW(row.as_ptr(), 0, rgb.add(3 * y * width), 0, w, 1);
                }),
            }
        }
    })
}
