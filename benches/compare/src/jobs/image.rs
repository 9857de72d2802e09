//! Resizing and converting images, alone and as the whole way to a model's tensor.
//!
//! Libraries differ in their filters' details, so the picture is smooth, and each result must be near the
//! picture's own value at the centre of its pixel.

use std::hint::black_box;
use std::ops::Range;

use peers::image::{Method, Scaling, Step, Yuv, converters, normalise, scalers};
use peers::{Contender, limit, time};
use stridekit::image::{self, Colour, Filter, Format, Frame, Normalize, Resize};

use crate::case::Case;
use crate::race::Race;

/// The levels by which a result may differ.
const SLACK: u8 = 10;
const COLOUR: Colour = Colour::BT601_LIMITED;

/// The pixels of some channels of the picture, at `size`.
fn picture([height, width]: [usize; 2], channels: Range<usize>) -> Vec<u8> {
    let wave = |len: usize, turns: f64, size: f64| {
        let value = |at: usize, c: usize| {
            size * (turns * ((at as f64 + 0.5) / len as f64 + c as f64)).sin()
        };
        Vec::from_iter((0..len).flat_map(|at| channels.clone().map(move |c| value(at, c))))
    };
    let (across, mut bytes) = (wave(width, 5.0, 30.0), Vec::new());
    for down in wave(height, 4.0, 20.0).chunks(channels.len()) {
        bytes.extend(across.iter().zip(down.iter().cycle()).map(|(a, b)| (128.5 + a + b) as u8));
    }
    bytes
}

/// The picture, with its channels taken as Y, U and V.
fn encoded(yuv: Yuv, size @ [height, width]: [usize; 2]) -> (Vec<u8>, Format) {
    let (luma, half) = (picture(size, 0..1), [height / 2, width / 2]);
    match yuv {
        Yuv::Nv12 => ([luma, picture(half, 1..3)].concat(), Format::nv12(size, COLOUR)),
        Yuv::I420 => {
            ([luma, picture(half, 1..2), picture(half, 2..3)].concat(), Format::i420(size, COLOUR))
        }
        Yuv::Yuyv => {
            let bytes =
                luma.into_iter().zip(picture([height, width / 2], 1..3)).flat_map(<[u8; 2]>::from);
            (bytes.collect(), Format::yuyv(size, COLOUR))
        }
    }
}

/// The RGB of that.
fn decoded(size: [usize; 2]) -> Vec<u8> {
    let pixel = |yuv: &[u8]| {
        let [y, u, v] = [0, 1, 2].map(|c| f64::from(yuv[c]) - [16.0, 128.0, 128.0][c]);
        [1.596 * v, -0.392 * u - 0.813 * v, 2.017 * u].map(|tint| (1.164 * y + tint).round() as u8)
    };
    picture(size, 0..3).chunks(3).flat_map(pixel).collect()
}

fn resize(to: [usize; 2], method: Method) -> Resize {
    Resize::to(to).antialias(method != Method::Linear).filter(match method {
        Method::Nearest => Filter::Nearest,
        Method::Box => Filter::Box,
        Method::Linear | Method::Bilinear => Filter::Bilinear,
        Method::Bicubic => Filter::Bicubic,
        Method::Lanczos => Filter::Lanczos3,
    })
}

fn label([from, to]: [[usize; 2]; 2], method: Method) -> String {
    format!(
        "{}x{} to {}x{} {}",
        from[1],
        from[0],
        to[1],
        to[0],
        format!("{method:?}").to_lowercase()
    )
}

/// A race from `bytes` to bytes.
fn bytes_case(
    name: String,
    resize: Resize,
    make: impl Fn() -> ((Vec<u8>, Format), Vec<u8>) + 'static,
    steps: impl Fn() -> Vec<(&'static str, Step)> + 'static,
) -> Case {
    Case::new(name, move |options| {
        let ((bytes, format), expected) = make();
        let (bytes, mut scratch) = (&bytes[..], vec![0; resize.scratch_len(format)]);
        let (frame, mut resizer) = (
            Frame::from_bytes(bytes, format).unwrap(),
            resize.prepare(format, &mut scratch).unwrap(),
        );
        let ours = Contender::new("stridekit", move |dst, calls| {
            time(calls, || resizer.run(black_box(&frame), dst).unwrap())
        });
        let peer = |(name, mut step): (_, Step)| {
            Contender::new(name, move |dst, calls| time(calls, || step(black_box(bytes), dst)))
        };
        Race {
            ours,
            limits: vec![limit::memcpy(bytes.len() + expected.len())],
            expected,
            dst_shift: 0,
        }
        .run_roughly(
            |a, b| a.abs_diff(*b) <= SLACK,
            || steps().into_iter().map(peer).collect(),
            options,
        )
    })
}

pub fn resizing(scaling @ Scaling { channels, from, to, method }: Scaling) -> Case {
    let name =
        format!("{} {}", ["grey", "UV", "RGB", "RGBA"][channels - 1], label([from, to], method));
    let make = move || {
        ((picture(from, 0..channels), Format::new(from, channels)), picture(to, 0..channels))
    };
    bytes_case(name, resize(to, method), make, move || scalers(scaling))
}

/// Against the one `peer` of that name.
pub fn converting(yuv: Yuv, size: [usize; 2], peer: &'static str) -> Case {
    let name =
        format!("{} {}x{} to RGB, {peer}", format!("{yuv:?}").to_uppercase(), size[1], size[0]);
    let steps = move || converters(yuv, size).into_iter().filter(|step| step.0 == peer).collect();
    bytes_case(name, Resize::none(), move || (encoded(yuv, size), decoded(size)), steps)
}

/// From RGB, or from NV12, to normalised planes.
pub fn tensor(nv12: bool, from: [usize; 2], to: [usize; 2], method: Method) -> Case {
    Case::new(
        format!("{} {}, CHW", if nv12 { "NV12" } else { "RGB" }, label([from, to], method)),
        move |options| {
            let ((bytes, format), rgb) = match nv12 {
                true => (encoded(Yuv::Nv12, from), decoded(to)),
                false => ((picture(from, 0..3), Format::new(from, 3)), picture(to, 0..3)),
            };
            let (Normalize { mean, std }, len) = (Normalize::IMAGENET, to[0] * to[1]);
            let expected =
                (0..3 * len).map(|at| (at / len, f32::from(rgb[at % len * 3 + at / len])));
            let expected = expected.map(|(c, x)| (x / 255.0 - mean[c]) / std[c]).collect();

            let (bytes, resize) = (&bytes[..], resize(to, method));
            let mut scratch = vec![0; resize.scratch_len(format)];
            let (frame, mut resizer) = (
                Frame::from_bytes(bytes, format).unwrap(),
                resize.prepare(format, &mut scratch).unwrap(),
            );
            let ours = Contender::new("stridekit", move |dst, calls| {
                let mut planes = image::chw(dst, [3, to[0], to[1]]).unwrap();
                time(calls, || {
                    resizer.run_with(black_box(&frame), &mut planes, Normalize::IMAGENET).unwrap()
                })
            });
            let peer = |(name, mut step): (_, Step)| {
                let (mut rgb, scale, bias) = (
                    vec![0; 3 * len],
                    std.map(|std| 1.0 / (255.0 * std)),
                    [0, 1, 2].map(|c| -mean[c] / std[c]),
                );
                Contender::new(name, move |dst, calls| {
                    time(calls, || {
                        step(black_box(bytes), &mut rgb);
                        normalise(&rgb, dst, scale, bias);
                    })
                })
            };
            let steps = || {
                if nv12 {
                    from_nv12(from, to, method)
                } else {
                    scalers(Scaling { channels: 3, from, to, method })
                }
            };
            Race {
                ours,
                limits: vec![limit::memcpy(bytes.len() + 12 * len)],
                expected,
                dst_shift: 0,
            }
            .run_roughly(
                |a: &f32, b: &f32| (a - b).abs() <= f32::from(SLACK) / 255.0 / 0.22,
                || steps().into_iter().map(peer).collect(),
                options,
            )
        },
    )
}

/// Each library's scaler with each converter. They resize the planes to a small NV12, which is their fastest way.
fn from_nv12(from: [usize; 2], to: [usize; 2], method: Method) -> Vec<(&'static str, Step)> {
    let [luma, chroma] = [1, 2].map(|n| Scaling {
        channels: n,
        from: from.map(|side| side / n),
        to: to.map(|side| side / n),
        method,
    });
    let pipelines = |converter: usize| {
        scalers(luma).into_iter().zip(scalers(chroma)).map(
            move |((name, mut luma), (_, mut chroma))| {
                let ((other, mut convert), mut small) = (
                    converters(Yuv::Nv12, to).swap_remove(converter),
                    vec![0; to[0] * to[1] * 3 / 2],
                );
                let step: Step = Box::new(move |src, rgb| {
                    let ((y, uv), (small_y, small_uv)) =
                        (src.split_at(from[0] * from[1]), small.split_at_mut(to[0] * to[1]));
                    luma(y, small_y);
                    chroma(uv, small_uv);
                    convert(&small, rgb);
                });
                (&*format!("{name} + {other}").leak(), step)
            },
        )
    };
    (0..converters(Yuv::Nv12, to).len()).flat_map(pipelines).collect()
}
