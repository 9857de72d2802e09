//! Resizes that reach every kernel, and what they leave unread.

use stridekit::bytemuck::Pod;
use stridekit::image::{
    Channels, Colour, Filter, Frame, Normalize, Quantize, Resize, Resizer, Sample,
};
use stridekit::{Error, View, ViewMut};

use crate::common::geometry::Geometry;
use crate::common::on_every_isa;
use crate::job::{Job, Place};
use crate::pages::{Fenced, Side};

fn source<'a, T: Pod>(place: &'a Place<'_>) -> Result<View<'a, T, 3>, Error> {
    place.view().index_axis(5, 0)?.index_axis(4, 0)?.index_axis(3, 0)
}

fn target<'a, T: Pod>(place: &'a mut Place<'_>) -> Result<ViewMut<'a, T, 3>, Error> {
    place.view_mut().index_axis(5, 0)?.index_axis(4, 0)?.index_axis(3, 0)
}

/// Calls `run` with a resizer whose scratch ends at a protected page.
fn prepared<T: Sample>(
    resize: Resize,
    frame: &Frame<'_, T>,
    run: impl FnOnce(&mut Resizer<'_, T>) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut scratch = Fenced::new(resize.scratch_len(frame.format()), Side::End);
    run(&mut resize.prepare(frame.format(), scratch.elements())?)
}

fn planes(size: usize, [height, width, channels]: [usize; 3]) -> Geometry {
    Geometry::dense(size, &[channels, height, width]).permuted(&[1, 2, 0])
}

pub fn jobs() -> Vec<Job> {
    let (mut jobs, pixels) = (Vec::new(), |shape: [usize; 3]| Geometry::dense(1, &shape));
    let (plain, nearest) =
        (|size| Resize::to(size).antialias(false), |size| Resize::to(size).filter(Filter::Nearest));
    // Halved; sparse, to the last pixel; shrunk; enlarged; shorter than a tile; filtered down only.
    let resizes: [(_, _, &dyn Fn([usize; 2]) -> Resize); 7] = [
        ([4, 70], [2, 35], &plain),
        ([3, 231], [2, 33], &plain),
        ([3, 170], [2, 34], &nearest),
        ([11, 71], [2, 19], &Resize::to),
        ([2, 21], [3, 67], &Resize::to),
        ([3, 3], [2, 2], &Resize::to),
        ([5, 67], [2, 67], &Resize::to),
    ];
    for (channels, ([height, width], to, resize)) in
        (1..=4).flat_map(|channels| resizes.map(|case| (channels, case)))
    {
        let (resize, src, shape) =
            (resize(to), pixels([height, width, channels]), [to[0], to[1], channels]);
        let dst = if channels == 2 { planes(1, shape) } else { pixels(shape) };
        jobs.push(Job::new(&[&dst, &src], move |dst, src| {
            let frame = Frame::new(source::<u8>(&src[0])?)?;
            prepared(resize, &frame, |resizer| resizer.run(&frame, &mut target(dst)?))
        }));
    }

    // In place with an odd pixel at each end, and resized.
    for (to, layout) in [([3, 68], 0), ([3, 68], 1), ([2, 33], 0), ([2, 33], 2)] {
        let (shape, colour) = ([to[0], to[1], 3], Colour::BT601_FULL);
        let dst = [pixels(shape), planes(1, shape), planes(4, shape)][layout].clone();
        let (luma, chroma) = (pixels([3, 70, 1]), |samples| pixels([2, 35, samples]));
        for sources in [
            vec![pixels([3, 140, 1])],
            vec![luma.clone(), chroma(2)],
            vec![luma, chroma(1), chroma(1)],
        ] {
            jobs.push(Job::new(
                &Vec::from_iter([&dst].into_iter().chain(&sources)),
                move |dst, src| {
                    let frame = match src {
                        [y, u, v] => Frame::i420(source(y)?, source(u)?, source(v)?, colour),
                        [y, uv] => Frame::nv21(source(y)?, source(uv)?, colour),
                        _ => Frame::uyvy(source(&src[0])?.index_axis(2, 0)?, colour),
                    };
                    let frame = frame?.crop(0..3, if layout == 1 { 2..70 } else { 1..69 })?;
                    prepared(Resize::to(to), &frame, |resizer| match layout {
                        2 => {
                            resizer.run_with(&frame, &mut target::<f32>(dst)?, Normalize::IMAGENET)
                        }
                        _ => resizer.run(&frame, &mut target(dst)?),
                    })
                },
            ));
        }
    }

    // The kernels that decode, mix and convert.
    let shrink = Resize::to([2, 19]);
    jobs.push(Job::new(&[&pixels([2, 19, 3]), &pixels([3, 37, 2])], move |dst, src| {
        let (frame, codes) =
            (Frame::rgb565_be(source(&src[0])?)?, Quantize::new(Normalize::UNIT, 0.1, 0));
        prepared(shrink, &frame, |resizer| {
            resizer.run_with(&frame, &mut target::<i8>(dst)?, &codes)
        })
    }));
    #[cfg(feature = "half")]
    jobs.push(Job::new(&[&planes(2, [2, 19, 3]), &pixels([3, 37, 3])], move |dst, src| {
        let (frame, mut halves) =
            (Frame::new(source::<u8>(&src[0])?)?, target::<stridekit::half::f16>(dst)?);
        prepared(shrink, &frame, |resizer| resizer.run_with(&frame, &mut halves, Normalize::UNIT))
    }));
    jobs.extend([wide::<u8>(true), wide::<u16>(false), wide::<f32>(false), wide::<f32>(true)]);
    jobs.iter_mut().for_each(|job| job.widens = true);
    jobs
}

/// Four channels in wide lanes, to grey.
fn wide<T: Sample + Pod>(alpha: bool) -> Job {
    let [dst, src] = [[2, 19, 1], [3, 37, 4]].map(|shape| Geometry::dense(size_of::<T>(), &shape));
    Job::new(&[&dst, &src], move |dst, src| {
        let pixels = source::<T>(&src[0])?;
        let frame = if alpha { Frame::with_alpha(pixels) } else { Frame::new(pixels) }?;
        prepared(Resize::to([2, 19]).channels(Channels::Grey), &frame, |resizer| {
            resizer.run(&frame, &mut target(dst)?)
        })
    })
}

#[test]
#[cfg_attr(miri, ignore = "Miri has no protected pages")]
fn only_the_pixels_of_the_output_are_read() {
    // SAFETY: the call has no preconditions.
    let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    let mut memory = Fenced::filled(24 * 3 * page, 7u8, Side::Start);
    let bytes: &mut [u8] = memory.elements();
    // The output shows the middle page of rows 8 to 15, less a margin. It reads two rows of each four.
    for index in
        (0..24 * 3).filter(|index| index % 3 != 1 || ![9, 10, 13, 14].contains(&(index / 3)))
    {
        let first = bytes[index * page..].as_mut_ptr().cast();
        // SAFETY: this is a page of the mapping. Reading it is the fault that would fail the test.
        assert_eq!(unsafe { libc::mprotect(first, page, libc::PROT_NONE) }, 0);
    }
    let frame = Frame::new(View::new(bytes, [24, 3 * page / 4, 4]).unwrap()).unwrap();
    let resize = Resize::to([6, 3 * page / 8]).crop([2, page / 8 - 2]).antialias(false);
    on_every_isa(|_| {
        for frame in
            [frame, Frame::with_alpha(View::new(bytes, [24, 3 * page / 4, 4]).unwrap()).unwrap()]
        {
            let mut out = vec![0; 2 * (page / 8 - 2) * 4];
            prepared(resize, &frame, |resizer| resizer.run(&frame, &mut out)).unwrap();
            assert!(out.iter().all(|&byte| byte == 7));
        }
    });
}
