//! libyuv's moves of byte channels, on dense images. Its names give the channels last byte first.

#[cfg(feature = "libyuv")]
use std::ffi::c_int;

/// A move between images of `[height, width]` pixels. Planes follow each other in one slice.
pub type Move = fn(&[u8], &mut [u8], [usize; 2]);

/// The move that libyuv has under `name`, if it is built in.
pub fn named(name: &str) -> Option<Move> {
    MOVES.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
}

/// Each is its name, and the bytes in a pixel of each image that it takes, the sources first.
macro_rules! moves {
    ($($name:ident($($src:ident: $from:literal),*; $($dst:ident: $to:literal),*) $(-> $status:ty)?;)*) => {
        #[cfg(feature = "libyuv")]
        #[link(name = "yuv")]
        unsafe extern "C" {$(
            fn $name($($src: *const u8, _: c_int,)* $($dst: *mut u8, _: c_int,)* width: c_int, height: c_int) $(-> $status)?;
        )*}

        const MOVES: &[(&str, Move)] = &[$(
            #[cfg(feature = "libyuv")]
            (stringify!($name), |mut src, mut dst, [height, width]| {
                $(let $src = src.split_off(..height * width * $from).unwrap().as_ptr();)*
                $(let $dst = dst.split_off_mut(..height * width * $to).unwrap().as_mut_ptr();)*
                let [height, width] = [height, width].map(|side| c_int::try_from(side).unwrap());
                // SAFETY: each image has that many rows of that pitch. The race checks the result.
                unsafe { $name($($src, width * $from,)* $($dst, width * $to,)* width, height) };
            }),
        )*];
    };
}

moves! {
    RAWToRGB24(src: 3; dst: 3) -> c_int;
    RGB24ToARGB(src: 3; dst: 4) -> c_int;
    ARGBToRGB24(src: 4; dst: 3) -> c_int;
    ARGBToRAW(src: 4; dst: 3) -> c_int;
    ARGBToABGR(src: 4; dst: 4) -> c_int;
    ARGBToBGRA(src: 4; dst: 4) -> c_int;
    MergeUVPlane(u: 1, v: 1; dst: 2);
    MergeRGBPlane(r: 1, g: 1, b: 1; dst: 3);
    SplitUVPlane(src: 2; u: 1, v: 1);
    SplitRGBPlane(src: 3; r: 1, g: 1, b: 1);
}
