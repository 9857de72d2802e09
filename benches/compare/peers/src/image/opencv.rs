//! OpenCV's `resize`, through its C interface.

use std::ffi::c_int;

use super::{Method, Scaling, Step};
use crate::opencv::linked::{Header, cvInitMatHeader};

#[link(name = "opencv_imgproc")]
unsafe extern "C" {
    fn cvResize(src: *const Header, dst: *mut Header, interpolation: c_int);
    fn cvSetNumThreads(threads: c_int);
}

pub fn scaler(scaling @ Scaling { channels, from, to, method }: Scaling) -> Option<Step> {
    const AREA: c_int = 3;
    // Only `AREA` antialiases, so its users take that for bilinear too.
    let interpolation = match (method, scaling.enlarges()) {
        (Method::Nearest, _) | (Method::Box, true) => 0,
        (Method::Linear, _) | (Method::Bilinear, true) => 1,
        (Method::Box | Method::Bilinear, false) => AREA,
        (Method::Bicubic, true) => 2,
        (Method::Lanczos, true) => 4,
        (Method::Bicubic | Method::Lanczos, false) => return None,
    };
    // SAFETY: it takes any number.
    unsafe { cvSetNumThreads(1) };
    Some(Box::new(move |src, dst| {
        let mut headers = [[0; 8]; 2];
        let images =
            [(src.as_ptr(), src.len(), from), (dst.as_mut_ptr().cast_const(), dst.len(), to)];
        // SAFETY: each header describes its image of bytes, and only the second is written.
        unsafe {
            for (header, (data, len, [height, width])) in headers.iter_mut().zip(images) {
                assert_eq!(len, height * width * channels);
                let [rows, columns, code, pitch] =
                    [height, width, (channels - 1) << 3, width * channels].map(|n| n as c_int);
                cvInitMatHeader(header, rows, columns, code, data.cast(), pitch);
            }
            let [src, dst] = &mut headers;
            cvResize(src, dst, interpolation);
        }
    }))
}
