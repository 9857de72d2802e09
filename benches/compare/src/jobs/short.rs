//! Reductions over short axes, against loops that know their lengths.

use std::hint::black_box;

use peers::reduce::formulas::Formula;
use peers::reduce::short::{Global, Loop, Pools, Rows};
use peers::{Contender, Layout, limit, time};
use stridekit::bytemuck::{NoUninit, cast_slice};
use stridekit::reduce::Reduction;
use stridekit::{DynView, DynViewMut};

use crate::case::Case;
use crate::data::{Buffer, Sample};
use crate::race::Race;

/// A type of results, which two ways of adding may round differently.
pub trait Rough: NoUninit + Default + PartialEq {
    fn agrees(&self, other: &Self) -> bool {
        self == other
    }
}

macro_rules! rough {
    ($($exact:ty)*; $($float:ty)*) => {
        $(impl Rough for $exact {})*
        $(impl Rough for $float {
            fn agrees(&self, other: &Self) -> bool {
                (self - other).abs() <= 1e-4 * other.abs()
            }
        })*
    };
}
rough!(u8 i16 [i16; 2] i64 u64 usize; f32 f64);

/// A formula, and the reduction that does the same.
pub struct Pair<F, Op> {
    pub name: &'static str,
    pub op: Op,
    #[expect(dead_code, reason = "it names a type")]
    pub formula: F,
}

/// How the results lie in the destination.
#[derive(Clone, Copy, PartialEq)]
pub enum Placing {
    Transposed,
    /// In the first of this many elements.
    Stepped(usize),
}

impl<F, Op> Pair<F, Op>
where
    F: Formula<In: Sample, Out: Rough> + 'static,
    Op: Reduction<F::In, Output = F::Out> + 'static,
{
    /// The bytes in an element.
    pub fn size(&self) -> usize {
        size_of::<F::In>()
    }

    /// Dense rows of `len`, with about so many `bytes` in all.
    pub fn rows(&self, len: usize, bytes: usize) -> Case
    where
        F: Rows,
    {
        let layout = Layout::dense(&[bytes / size_of::<F::In>() / len, len]);
        self.case(format!("rows of {len}"), layout, &[1], F::rows(len))
    }

    /// So many images of `size`, in windows of a side and a step.
    pub fn pool(&self, window: [usize; 2], images: usize, size: [usize; 2], channels: usize) -> Case
    where
        F: Pools,
    {
        let ([side, step], [height, width]) = (window, size);
        let mut layout = Layout::dense(&[images, height, width, channels]);
        for axis in [1, 2] {
            layout.shape.push(side);
            layout.strides.push(layout.strides[axis]);
            layout.shape[axis] = (layout.shape[axis] - side) / step + 1;
            layout.strides[axis] *= step.cast_signed();
        }
        let label = format!("pool {side}/{step} {images}x{height}x{width}x{channels}");
        self.case(label, layout, &[4, 5], F::pool(window, channels, size))
    }

    /// The first `channels` of every `pitch`, over each image of so many `pixels`.
    pub fn global(&self, pixels: usize, pixel @ [channels, pitch]: [usize; 2], bytes: usize) -> Case
    where
        F: Global,
    {
        let images = (bytes / size_of::<F::In>() / pixels / pitch).max(1);
        let layout = Layout::dense(&[images, pixels, pitch]).crop(2, channels);
        let label = format!("global {images}x{pixels}x{channels} of {pitch}");
        self.case(label, layout, &[1], Box::new(move |src, dst| F::global(pixel, src, dst)))
    }

    /// The first `len` of every `pitch` rows of `inner` elements.
    pub fn groups(&self, group @ [len, pitch, inner]: [usize; 3], bytes: usize) -> Case
    where
        F: Pools,
    {
        let count = bytes / size_of::<F::In>() / pitch / inner;
        let layout = Layout::dense(&[count, pitch, inner]).crop(1, len);
        self.case(format!("{len} of {pitch} rows of {inner}"), layout, &[1], F::groups(group))
    }

    /// The `N` channels of each pixel of an image, which are either interleaved or `planar`.
    pub fn placed<const N: usize>(&self, size: [usize; 2], planar: bool, placing: Placing) -> Case {
        let [height, width] = size;
        let (layout, kind) = match planar {
            true => (Layout::dense(&[N, height, width]).permute(&[1, 2, 0]), "planes"),
            false => (Layout::dense(&[height, width, N]), "channels"),
        };
        let (steps, to) = match placing {
            Placing::Transposed => ([1, height], "columns".to_owned()),
            Placing::Stepped(step) => ([width * step, step], format!("steps of {step}")),
        };
        let body = crate::jobs::ways::plain!(|src, dst| {
            let (src, dst): (&[F::In], &mut [F::Out]) = (src, dst);
            for y in 0..height {
                let places = dst[y * steps[0]..].iter_mut().step_by(steps[1]).take(width);
                if planar {
                    let lines: [_; N] =
                        std::array::from_fn(|c| &src[(c * height + y) * width..][..width]);
                    places.zip(0..width).for_each(|(place, x)| *place = F::of(N, |c| lines[c][x]));
                } else {
                    let pixels = &src.as_chunks::<N>().0[y * width..][..width];
                    places.zip(pixels).for_each(|(place, pixel)| *place = F::of(N, |c| pixel[c]));
                }
            }
        });
        let plain = Box::new(move |src: &_, dst: &mut _| peers::widest(src, dst, body));
        let label = format!("{N} {kind} of {height}x{width} to {to}");
        self.placed_case(label, layout, &[2], plain, Some(steps))
    }

    fn case(&self, label: String, layout: Layout, axes: &'static [usize], plain: Loop<F>) -> Case {
        self.placed_case(label, layout, axes, plain, None)
    }

    /// With `steps`, the results are a matrix with those strides.
    fn placed_case(
        &self,
        label: String,
        layout: Layout,
        axes: &'static [usize],
        plain: Loop<F>,
        steps: Option<[usize; 2]>,
    ) -> Case {
        let op = self.op;
        let kept = (0..layout.rank()).filter(|axis| !axes.contains(axis));
        let shape: Vec<usize> = kept.map(|axis| layout.shape[axis]).collect();
        let count = shape.iter().product();
        Case::new(format!("{} {} {label}", F::In::NAME, self.name), move |options| {
            let data = &Buffer::random(layout.buffer_len, 0, F::In::moderate)[..];
            let src =
                &DynView::strided(data, &layout.shape, &layout.strides, layout.offset).unwrap();
            let (shape, plain) = (&shape[..], &plain);
            let (strides, len) = match steps {
                Some(steps) => {
                    (steps.map(usize::cast_signed).to_vec(), count * steps[0].min(steps[1]))
                }
                None => (Layout::dense(shape).strides, count),
            };
            let strides = &strides[..];
            let mut expected = vec![F::Out::default(); len];
            plain(data, &mut expected);
            let ours = Contender::new("stridekit", move |dst, calls| {
                let mut dst = DynViewMut::strided(dst, shape, strides, 0).unwrap();
                time(calls, || black_box(src).reduce_into(&mut dst, op, axes).unwrap())
            });
            let peers = || {
                let mut between = vec![F::Out::default(); count];
                let two_calls = Contender::new("two calls", move |dst, calls| {
                    let mut dst = DynViewMut::strided(dst, shape, strides, 0).unwrap();
                    time(calls, || {
                        black_box(src).reduce_into(&mut between, op, axes).unwrap();
                        DynView::new(&between, shape).unwrap().copy_into(&mut dst).unwrap();
                    })
                });
                let plain = Contender::new("loop", move |dst, calls| {
                    time(calls, || plain(black_box(data), dst))
                });
                [plain].into_iter().chain(steps.map(|_| two_calls)).collect()
            };
            let limits = limit::reads(cast_slice(data));
            Race { ours, limits, expected, dst_shift: 0 }.run_roughly(Rough::agrees, peers, options)
        })
    }
}
