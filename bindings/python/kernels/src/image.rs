//! Resizing and converting images, alone or into a batch.

use std::cell::Cell;
use std::sync::Mutex;

use rayon::prelude::*;
use stridekit::Error;
use stridekit::bytemuck::{NoUninit, Pod};
use stridekit::dlpack::Scalar;
use stridekit::half::{bf16, f16};
use stridekit::image::{Convert, Format, Frame, Normalize, Quantize, Resize, Resizer};
use stridekit::image::{Sample, Unchanged};

use crate::{Input, Number, Output, Temporary};

/// A thread keeps up to so many bytes of scratch for its next image.
const KEPT_SCRATCH: usize = 2 << 20;

/// What the elements of an image are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// Samples of `[height, width]` or `[height, width, channels]`: `u8`, `u16` or `f32`.
    Pixels {
        /// Whether the last channel weights the others.
        alpha: bool,
    },
    /// The bytes of a frame, dense and in row-major order, in any shape.
    Raw {
        /// The frame's size and encoding.
        format: Format,
        /// The bytes from row to row, if rows are padded.
        pitch: Option<usize>,
    },
}

/// One image.
#[derive(Clone)]
pub struct Image<'a> {
    /// Its samples or its bytes.
    pub elements: Input<'a>,
    /// What those are.
    pub encoding: Encoding,
    /// What to make of it.
    pub resize: Resize,
}

/// How resized images are written.
#[derive(Clone, Copy, Debug)]
pub struct Job {
    /// For up to four channels. Without it, a result of the samples' type has them unchanged, and any
    /// other has white as 1, or in bytes as 255.
    pub normalize: Option<Normalize<4>>,
    /// Whether a result is `[channels, height, width]`.
    pub planar: bool,
}

/// Evaluates an expression with an image's frame, of whichever type.
macro_rules! with_frame {
    ($image:expr, $frame:ident => $body:expr) => {
        match $image.elements.number()? {
            Number::U8 => {
                let $frame = $image.frame_of_bytes()?;
                $body
            }
            Number::U16 => {
                let $frame = $image.frame_of_pixels::<u16>()?;
                $body
            }
            Number::F32 => {
                let $frame = $image.frame_of_pixels::<f32>()?;
                $body
            }
            _ => Err(Error::custom("an image's samples are uint8, uint16 or float32")),
        }
    };
}

impl<'a> Image<'a> {
    /// The result's `[height, width, channels]`. This finds all that can be wrong with the image.
    pub fn shape(&self) -> Result<[usize; 3], Error> {
        with_frame!(self, frame => self.resize.shape(frame.format()))
    }

    fn scratch_len(&self) -> Result<usize, Error> {
        with_frame!(self, frame => Ok(self.resize.scratch_len(frame.format())))
    }

    fn frame_of_bytes(&self) -> Result<Frame<'a>, Error> {
        let Encoding::Raw { format, pitch } = self.encoding else { return self.frame_of_pixels() };
        let bytes =
            self.elements.dense_bytes().ok_or(Error::custom("a raw frame must be dense"))?;
        match pitch {
            Some(pitch) => Frame::from_padded_bytes(bytes, format, pitch),
            None => Frame::from_bytes(bytes, format),
        }
    }

    fn frame_of_pixels<T: Sample + Pod>(&self) -> Result<Frame<'a, T>, Error> {
        match self.encoding {
            Encoding::Pixels { alpha: false } => Frame::new(self.elements.view()?),
            Encoding::Pixels { alpha: true } => Frame::with_alpha(self.elements.view()?),
            Encoding::Raw { .. } => Err(Error::custom("a raw frame must be bytes")),
        }
    }
}

impl Job {
    /// Fills `out` from one image.
    pub fn run(&self, image: &Image<'_>, out: Output<'_>, threads: usize) -> Result<(), Error> {
        // Clearing new scratch takes a tenth of the time for a small photo.
        thread_local!(static SPARE: Cell<Option<Temporary>> = const { Cell::new(None) });
        let (len, spare) = (image.scratch_len()?, SPARE.take());
        let spare = spare.filter(|spare| spare.input().len() >= len);
        let mut scratch = spare.map_or_else(|| Temporary::new(&[len], u8::DTYPE), Ok)?;
        let filled = self.fill(image, out, scratch.bytes_mut(), threads);
        SPARE.set(Some(scratch).filter(|_| len <= KEPT_SCRATCH));
        filled
    }

    /// Fills each position of the first axis of `out` from an image, whose [shape](Image::shape) it has.
    pub fn run_batch(
        &self,
        images: &[Image<'_>],
        mut out: Output<'_>,
        threads: usize,
    ) -> Result<(), Error> {
        if let [image] = images {
            return self.run(image, out.pop_first(), threads);
        }
        // All that can fail comes before the first write.
        let mut len = 0;
        for image in images {
            len = len.max(image.scratch_len()?);
        }
        let scratches = (0..threads.min(images.len())).map(|_| Temporary::new(&[len], u8::DTYPE));
        let mut scratches = scratches.collect::<Result<Vec<_>, _>>()?;

        // Images differ in size, so a thread takes the next when it is free.
        let queue = Mutex::new(images.iter().map(|image| (image, out.pop_first())));
        let next = || queue.lock().ok()?.next();
        let work = |scratch: &mut Temporary| {
            std::iter::from_fn(next)
                .try_for_each(|(image, out)| self.fill(image, out, scratch.bytes_mut(), 1))
        };
        match &mut scratches[..] {
            [scratch] => work(scratch),
            scratches => scratches.par_iter_mut().try_for_each(work),
        }
    }

    fn fill(
        &self,
        image: &Image<'_>,
        out: Output<'_>,
        scratch: &mut [u8],
        threads: usize,
    ) -> Result<(), Error> {
        let to = out.number()?;
        let out = if self.planar { out.first_axis_last() } else { out };
        let unchanged = self.normalize.is_none() && to == image.elements.number()?;
        with_frame!(image, frame => {
            let resizer = image.resize.prepare(frame.format(), scratch)?;
            let run = Run { resizer, frame, out, threads };
            if unchanged { run.with(Unchanged) } else { run.converting(to, self.normalize) }
        })
    }
}

struct Run<'a, T> {
    resizer: Resizer<'a, T>,
    frame: Frame<'a, T>,
    out: Output<'a>,
    threads: usize,
}

impl<T: Sample> Run<'_, T> {
    fn converting(self, to: Number, normalize: Option<Normalize<4>>) -> Result<(), Error> {
        static BYTES: Quantize<u8, 1> = Quantize::unsigned(Normalize::UNIT, 1.0 / 255.0, 0);
        if to == Number::U8 && normalize.is_none() {
            return self.with(&BYTES);
        }
        match (normalize, self.resizer.shape()[2]) {
            (None, _) => self.normalizing(to, Normalize::UNIT),
            (Some(all), 1) => self.normalizing(to, first::<1>(all)),
            (Some(all), 2) => self.normalizing(to, first::<2>(all)),
            (Some(all), 3) => self.normalizing(to, first::<3>(all)),
            (Some(all), _) => self.normalizing(to, all),
        }
    }

    fn normalizing<const N: usize>(self, to: Number, normalize: Normalize<N>) -> Result<(), Error> {
        match to {
            Number::F16 => self.with::<f16>(normalize),
            Number::Bf16 => self.with::<bf16>(normalize),
            Number::F32 => self.with::<f32>(normalize),
            _ => Err(Error::custom("a normalised image is of 16- or 32-bit floats")),
        }
    }

    #[inline(never)]
    fn with<U: NoUninit + Send>(mut self, convert: impl Convert<T, U>) -> Result<(), Error> {
        // SAFETY: it is the destination of a resize.
        let mut out = unsafe { self.out.view::<U>() }?;
        if self.threads > 1 {
            self.resizer.par_run_with(&self.frame, &mut out, convert)
        } else {
            self.resizer.run_with(&self.frame, &mut out, convert)
        }
    }
}

fn first<const N: usize>(all: Normalize<4>) -> Normalize<N> {
    let [mean, std] = [all.mean, all.std].map(|list| std::array::from_fn(|channel| list[channel]));
    Normalize { mean, std }
}
