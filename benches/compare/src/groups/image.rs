//! The families of images.

use peers::image::{Method, Scaling, Yuv};

use crate::family::{Family, Target};
use crate::jobs::image::{converting, resizing, tensor};

const HD: [usize; 2] = [720, 1280];
const FULL_HD: [usize; 2] = [1080, 1920];
const PHOTO: [usize; 2] = [3024, 4032];

pub fn families() -> Vec<Family> {
    let level = Target::MeanAndFloor(1.0, 0.9);
    let mut tensors = Vec::new();
    for (nv12, from) in
        [false, true].into_iter().flat_map(|nv12| [HD, FULL_HD, PHOTO].map(|from| (nv12, from)))
    {
        for to in [[224, 224], [384, 384], [360, 640]] {
            tensors.extend(
                [Method::Linear, Method::Bilinear].map(|method| tensor(nv12, from, to, method)),
            );
        }
    }

    let resizes = |sizes: &[[[usize; 2]; 2]], methods: &[Method]| {
        let mut cases = Vec::new();
        for (&[from, to], channels) in sizes.iter().flat_map(|sizes| [(sizes, 3), (sizes, 1)]) {
            cases.extend(
                methods.iter().map(|&method| resizing(Scaling { channels, from, to, method })),
            );
        }
        cases
    };
    let filters = [
        Method::Nearest,
        Method::Box,
        Method::Bilinear,
        Method::Bicubic,
        Method::Lanczos,
        Method::Linear,
    ];
    let shrinking =
        resizes(&[[FULL_HD, [224, 224]], [FULL_HD, [480, 854]], [PHOTO, [600, 800]]], &filters);
    let enlarging = resizes(&[[[300, 451], [640, 962]], [HD, FULL_HD]], &filters[..5]);

    let conversions = |peer| {
        [Yuv::Nv12, Yuv::I420, Yuv::Yuyv]
            .into_iter()
            .flat_map(move |yuv| [[480, 640], FULL_HD].map(|size| converting(yuv, size, peer)))
    };
    let halvings = [[480, 640], FULL_HD].into_iter().flat_map(|from| {
        [1, 2, 3, 4].map(|channels| {
            resizing(Scaling { channels, from, to: from.map(|side| side / 2), method: Method::Box })
        })
    });
    vec![
        Family::new("Frame to tensor", Target::MeanAndFloor(1.5, 1.0), tensors),
        Family::new("Shrinking", level, shrinking),
        Family::new("Enlarging", level, enlarging),
        Family::new("YUV to RGB, against libyuv", level, conversions("libyuv")),
        Family::new("YUV to RGB, against yuv", Target::Survey, conversions("yuv")),
        Family::new("Halving", level, halvings),
    ]
}
