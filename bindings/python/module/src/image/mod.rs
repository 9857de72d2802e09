//! The functions of images.

mod arrow;
mod format;
mod interface;
mod options;
mod pil;
mod source;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use stridekit::dlpack::Scalar;
use stridekit::image::Channels;
use stridekit_python::dtype_name;
use stridekit_python_kernels::Number;
use stridekit_python_kernels::image::{Image, Job};

use self::format::Formatting;
use self::options::{Moments, Size, filtered, geometry};
use self::source::{Name, Source};
use crate::arguments::{Given, Object, Optional, choice, items, wrong_value};
use crate::call::Call;
use crate::dtype::Requested;
use crate::threads::Threads;

/// An image of another size, with the same type and channels.
///
/// x is (height, width) or (height, width, channels), with any strides: an array of uint8, uint16 or
/// float32 with up to four channels, or a PIL image. size is (height, width), or one integer for the
/// shorter side. filter is 'nearest', 'box', 'bilinear', 'bicubic' or 'lanczos'. With antialias, shrinking
/// weighs every pixel, as in Pillow; without, bilinear is OpenCV's INTER_LINEAR.
#[pyfunction]
#[pyo3(
    signature = (x, /, size, *, filter = None, antialias = Given::NOT, out = None, threads = None),
    text_signature = "(x, /, size, *, filter='bilinear', antialias=True, out=None, threads=1)"
)]
pub fn resize<'py>(
    x: &Object<'py>,
    size: &Object<'py>,
    filter: Optional<'_, 'py>,
    antialias: Given<'py>,
    out: Optional<'_, 'py>,
    threads: Optional<'_, 'py>,
) -> PyResult<Object<'py>> {
    let resize = filtered(Size::parse("size", size)?.resize(), filter, &antialias)?;
    let source = Source::import(Name("x", None), x, &Formatting::default(), resize)?;
    let (image, job) = (source.image(), Job { normalize: None, planar: false });
    let shape = source.shape(&image)?;
    let (library, threads) = (source.library, Threads::parse(threads)?);
    let call = Call { py: x.py(), library, inputs: &[&source.array], out, threads };
    let shape = &shape[..source.array.shape().len()];
    // SAFETY: a resize writes every element.
    unsafe { call.fill(shape, source.array.dtype(), &|out, threads| job.run(&image, out, threads)) }
}

/// An image, or a list of them, as a model's input: torchvision's Resize, CenterCrop, ToTensor and
/// Normalize, in that order and in one pass.
///
/// image is what resize() takes, or the bytes of a raw frame. A list of images of any sizes gives a batch.
///
/// resize is (height, width), or one integer for the shorter side. letterbox, in its place, fits the image
/// into that size between bars of 114. crop then takes the centre. For those two, one integer is a square.
/// filter and antialias are as for resize().
///
/// format says what the image holds, which becomes RGB: 'rgb', 'bgr', 'rgba' and 'bgra' (whose fourth
/// channel is dropped), 'grey', 'nv12', 'nv21', 'i420', 'yuyv', 'uyvy', 'rgb565_le' or 'rgb565_be'. YUV
/// needs a colour: 'bt601_limited', 'bt601_full', 'bt709_limited' or 'bt709_full'. Bytes need frame_size,
/// which is (height, width), and if rows are padded their pitch in bytes.
///
/// Each sample is divided by 255, or for uint16 by 65535, then has mean taken from it, and is divided by
/// std. Each of those is a number, or one for each channel. dtype is float32, float16 or bfloat16, or
/// uint8 for levels from 0 to 255 with no mean and std. layout is 'CHW' or 'HWC'.
#[pyfunction]
#[pyo3(
    signature = (
        image, /, *, resize = None, crop = None, letterbox = None, filter = None, antialias = Given::NOT,
        format = None, colour = None, frame_size = None, pitch = None, mean = None, std = None,
        dtype = None, layout = None, out = None, threads = None
    ),
    text_signature = "(image, /, *, resize=None, crop=None, letterbox=None, filter='bilinear', \
        antialias=True, format=None, colour=None, frame_size=None, pitch=None, mean=None, std=None, \
        dtype='float32', layout='CHW', out=None, threads=1)"
)]
#[expect(clippy::too_many_arguments, reason = "they are Python's keywords")]
pub fn to_tensor<'py>(
    image: &Object<'py>,
    resize: Optional<'_, 'py>,
    crop: Optional<'_, 'py>,
    letterbox: Optional<'_, 'py>,
    filter: Optional<'_, 'py>,
    antialias: Given<'py>,
    format: Optional<'_, 'py>,
    colour: Optional<'_, 'py>,
    frame_size: Optional<'_, 'py>,
    pitch: Optional<'_, 'py>,
    mean: Optional<'_, 'py>,
    std: Optional<'_, 'py>,
    dtype: Optional<'_, 'py>,
    layout: Optional<'_, 'py>,
    out: Optional<'_, 'py>,
    threads: Optional<'_, 'py>,
) -> PyResult<Object<'py>> {
    let resize = filtered(geometry(resize, letterbox, crop)?, filter, &antialias)?;
    let (formatting, moments) =
        (Formatting::parse(format, colour, frame_size, pitch)?, Moments::parse(mean, std)?);
    let (requested, threads) = (tensor_type(dtype, &moments)?, Threads::parse(threads)?);
    let planar = layout
        .map_or(Ok(true), |layout| choice("layout", layout, &[("CHW", true), ("HWC", false)]))?;

    let listed = items(image);
    let sources = match &listed {
        None => vec![Source::import(Name("image", None), image, &formatting, resize)?],
        Some(list) if list.is_empty() => {
            return Err(wrong_value("image", "a batch needs at least one image"));
        }
        Some(list) => (list.iter().enumerate())
            .map(|(index, image)| {
                Source::import(Name("image", Some(index)), image, &formatting, resize)
            })
            .collect::<PyResult<_>>()?,
    };
    let (images, [height, width, channels]) = alike(&sources, moments.channels())?;
    let job = Job { normalize: moments.normalize(channels)?, planar };
    let [a, b, c] = if planar { [channels, height, width] } else { [height, width, channels] };
    let shape = &[images.len(), a, b, c][usize::from(listed.is_none())..];

    let inputs = &Vec::from_iter(sources.iter().map(|source| &source.array));
    let call = Call {
        py: image.py(),
        library: requested.library(sources[0].library),
        inputs,
        out,
        threads,
    };
    let is_batch = listed.is_some();
    // SAFETY: a resize writes every element, and each slot of a batch has its image.
    unsafe {
        call.fill(shape, requested.dtype, &|out, threads| {
            if is_batch {
                job.run_batch(&images, out, threads)
            } else {
                job.run(&images[0], out, threads)
            }
        })
    }
}

fn tensor_type(dtype: Optional<'_, '_>, moments: &Moments) -> PyResult<Requested> {
    let requested =
        dtype.map_or(Ok(Requested::of(f32::DTYPE)), |dtype| Requested::parse(dtype, None))?;
    match Number::of(requested.dtype) {
        Some(Number::U8) if moments.channels().is_some() => {
            Err(wrong_value("dtype", "uint8 takes no mean or std"))
        }
        Some(Number::U8 | Number::F16 | Number::Bf16 | Number::F32) => Ok(requested),
        _ => Err(PyTypeError::new_err(format!(
            "dtype: expected float32, float16, bfloat16 or uint8, got {}",
            dtype_name(requested.dtype)
        ))),
    }
}

/// The images, and the one `[height, width, channels]` that they give. A grey one is repeated where another,
/// or else the `wanted` count, has three channels.
fn alike(sources: &[Source], wanted: Option<usize>) -> PyResult<(Vec<Image<'_>>, [usize; 3])> {
    let mut images = Vec::from_iter(sources.iter().map(Source::image));
    let shapes = sources.iter().zip(&images).map(|(source, image)| source.shape(image));
    let mut shapes = shapes.collect::<PyResult<Vec<_>>>()?;
    if wanted == Some(3) || shapes.iter().any(|shape| shape[2] == 3) {
        for (image, shape) in images.iter_mut().zip(&mut shapes).filter(|(_, shape)| shape[2] == 1)
        {
            (image.resize, shape[2]) = (image.resize.channels(Channels::Rgb), 3);
        }
    }
    let Some(index) = shapes.iter().position(|shape| *shape != shapes[0]) else {
        return Ok((images, shapes[0]));
    };
    let ([height, width, channels], model) = (shapes[index], shapes[0]);
    Err(wrong_value(
        sources[index].name,
        if channels == model[2] {
            format!(
                "gives {height}x{width}, and image[0] {}x{}. A batch needs one size: give crop, letterbox, or resize=(height, width)",
                model[0], model[1]
            )
        } else {
            format!("has {channels} channels, and image[0] {}", model[2])
        },
    ))
}
