//! Copying a strided source to a row-major destination.

use std::hint::black_box;
use std::mem::MaybeUninit;

use ndarray::{Dim, Dimension};
use rten_tensor::prelude::*;
use rten_tensor::{SliceItem, SliceRange, TensorView};

use crate::plane::{self, Pixel};
use crate::{Contender, Layout, loops, time, with_rank};

/// An element type that the peers' copies are built for.
pub trait Element: Copy {
    /// Every peer that can copy this layout, of rank 1 to 6.
    fn peers<'a>(data: &'a [Self], layout: &'a Layout) -> Vec<Contender<'a, Self>>;
}

macro_rules! elements {
    ($($element:ty),*) => {$(
        impl Element for $element {
            #[inline(never)]
            fn peers<'a>(data: &'a [Self], layout: &'a Layout) -> Vec<Contender<'a, Self>> {
                peers(data, layout)
            }
        }
    )*};
}

elements!(u8, u16, f32, f64, [u8; 2], [u8; 3], [u8; 4]);

fn peers<'a, T: Pixel + Send + Sync>(data: &'a [T], layout: &'a Layout) -> Vec<Contender<'a, T>> {
    let mut all = vec![
        rten(data, layout),
        with_rank!(layout.rank(), [1, 2, 3, 4, 5, 6], N => assign::<T, Dim<[usize; N]>>(data, layout)),
    ];
    all.extend(loops::contenders(data, layout, |place, _, x| *place = x));
    all.extend(plane::contenders(data, layout));
    #[cfg(feature = "all")]
    all.extend(strided(data, layout));
    all
}

fn rten<'a, T: Copy>(data: &'a [T], layout: &'a Layout) -> Contender<'a, T> {
    let strides: Vec<usize> = layout.strides.iter().map(|stride| stride.unsigned_abs()).collect();
    let data = &data[layout.lowest()..];
    let src = TensorView::from_slice_with_strides(&layout.shape[..], data, &strides[..]).unwrap();

    if layout.strides.iter().any(|&stride| stride < 0) {
        // rten has no negative strides. Its way to reverse an axis is `slice_copy`.
        let range = |&stride: &isize| match stride {
            ..0 => SliceItem::from(SliceRange::new(-1, None, -1)),
            _ => SliceItem::from(..),
        };
        let ranges: Vec<SliceItem> = layout.strides.iter().map(range).collect();
        return Contender::allocating(
            "rten",
            move || black_box(&src).slice_copy(&ranges[..]),
            |result, dst| dst.copy_from_slice(result.data().unwrap()),
        );
    }
    Contender::new("rten", move |dst, calls| {
        // SAFETY: the two slices have one layout, and rten writes only initialised elements.
        let dst = unsafe { &mut *(dst as *mut [T] as *mut [MaybeUninit<T>]) };
        time(calls, || black_box(&src).copy_into_slice(dst).len())
    })
}

fn assign<'a, T: Copy, D: Dimension + 'a>(data: &'a [T], layout: &'a Layout) -> Contender<'a, T> {
    let src = layout.ndarray::<T, D>(data);
    Contender::new("ndarray", move |dst, calls| {
        let mut dst = layout.ndarray_dst::<T, D>(dst);
        time(calls, || black_box(&mut dst).assign(black_box(&src)))
    })
}

#[cfg(feature = "all")]
fn strided<'a, T>(data: &'a [T], layout: &'a Layout) -> [Contender<'a, T>; 2]
where
    T: Copy + Send + Sync + 'static,
{
    use strided_basic::{CopyPlan, Exec, RawStridedMut, RawStridedRef};

    let perm = Contender::new("strided-perm", move |dst, calls| {
        let (src, mut dst) = (layout.strided(data), layout.strided_dst(dst));
        time(calls, || strided_perm::copy_into(&mut dst, black_box(&src), Exec::serial()).unwrap())
    });
    // A plan is made to be reused, so compiling it is not timed.
    let basic = Contender::new("strided-basic", move |dst, calls| {
        let Layout { shape, strides, offset, .. } = layout;
        let dense = Layout::dense(shape).strides;
        let plan = CopyPlan::compile(shape, &dense, strides).unwrap();
        let src = RawStridedRef::new(data, shape, strides, *offset as isize).unwrap();
        let mut dst = RawStridedMut::new(dst, shape, &dense, 0).unwrap();
        time(calls, || plan.execute(&mut dst, black_box(&src), Exec::serial()).unwrap())
    });
    [perm, basic]
}
