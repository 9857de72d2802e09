//! Building and dropping a managed tensor with dlpark, and the bare allocation under it.

use std::alloc::{self, Layout};
use std::ffi::c_void;
use std::hint::black_box;
use std::{ptr, slice};

use dlpark::allocation::Initialized;
use dlpark::ffi::{DLDataType, DLManagedTensorVersioned};
use dlpark::metadata::{Dynamic, Fixed};
use dlpark::{Managed, OpaqueContext};

use crate::{Contender, time, with_rank};

/// The most elements that a case has. They are bytes.
pub const ELEMENTS: usize = 16;

/// How the shape and the strides get into a tensor.
#[derive(Clone, Copy, PartialEq)]
pub enum Path {
    CopiedArray,
    BorrowedArray,
    CopiedSlice,
    BorrowedSlice,
    /// Copied from arrays of `u32`.
    NarrowArray,
    /// Copied from slices of `u32`.
    NarrowSlice,
}

/// The input of every contender. Its lists are leaked, so that they can be borrowed safely.
#[derive(Clone, Copy)]
pub struct Input {
    pub data: *mut c_void,
    /// The shape and the strides.
    pub wide: [&'static [i64]; 2],
    pub narrow: [&'static [u32]; 2],
}

impl Input {
    /// Row-major, with length 2 on up to four axes and 1 on the rest.
    pub fn new(rank: usize) -> Self {
        let shape: Vec<u32> = (0..rank).map(|axis| if axis < 4 { 2 } else { 1 }).collect();
        let strides = (1..=rank).map(|next| shape[next..].iter().product()).collect();
        let narrow = [shape, strides].map(|list: Vec<u32>| &*list.leak());
        let wide = narrow.map(|list| &*Vec::from_iter(list.iter().map(|&x| i64::from(x))).leak());
        Self { data: vec![0u8; ELEMENTS].leak().as_mut_ptr().cast(), wide, narrow }
    }

    /// What [`contender`] must write: one allocation, one free, the shape and the strides.
    pub fn expected(&self) -> Vec<i64> {
        [&[1, 1], self.wide[0], self.wide[1]].concat()
    }
}

/// Times `build` and the drop of its handle, whose shape and strides `read` gives.
pub fn contender<'a, H>(
    name: &'static str,
    build: impl Fn() -> H + 'a,
    read: impl Fn(&H) -> [&[i64]; 2] + 'a,
) -> Contender<'a, i64> {
    Contender::new(name, move |dst, calls| {
        let usage = heap::usage(|| {
            let handle = black_box(build());
            let lists = read(&handle).into_iter().flatten();
            dst[2..].iter_mut().zip(lists).for_each(|(place, &value)| *place = value);
        });
        (dst[0], dst[1]) = (usage.allocations as i64, usage.frees as i64);
        time(calls, || drop(black_box(build())))
    })
}

/// Allocates `bytes` and frees them.
pub fn bare_allocation(bytes: usize) -> Contender<'static, i64> {
    assert_ne!(bytes, 0);
    let layout = Layout::from_size_align(bytes, align_of::<i64>()).unwrap();
    Contender::new("allocation", move |_, calls| {
        // SAFETY: the size is not 0, and the memory is freed with its own layout.
        time(calls, || unsafe {
            let pointer = black_box(alloc::alloc(layout));
            assert!(!pointer.is_null());
            alloc::dealloc(pointer, layout);
        })
    })
}

pub fn peers(path: Path, input: Input) -> Vec<Contender<'static, i64>> {
    let rank = input.wide[0].len();
    vec![with_rank!(rank, [1, 2, 3, 4, 5, 16, 64], N => dlpark::<N>(path, input))]
}

/// An owner that costs nothing.
struct Nobody;

// SAFETY: there is nothing to drop.
unsafe impl OpaqueContext for Nobody {
    #[inline]
    fn into_raw(self) -> *mut c_void {
        ptr::null_mut()
    }

    #[inline]
    unsafe fn drop_raw(_: *mut c_void) {}
}

type Handle = Managed<DLManagedTensorVersioned>;

fn dlpark<const N: usize>(path: Path, input: Input) -> Contender<'static, i64> {
    let Input { data, wide, narrow } = input;
    let wide_arrays = wide.map(|list| <&[i64; N]>::try_from(list).unwrap());
    let narrow_arrays = narrow.map(|list| <&[u32; N]>::try_from(list).unwrap());
    macro_rules! entry {
        ($lists:ident, |$shape:ident, $strides:ident| $tensor:expr) => {{
            contender(
                "dlpark",
                #[inline(always)]
                move || {
                    let ($shape, $strides) = (black_box($lists[0]), black_box($lists[1]));
                    finish($tensor, data)
                },
                read,
            )
        }};
    }
    match path {
        Path::CopiedArray => {
            entry!(wide_arrays, |a, b| Fixed::new(a, b).initialize(Nobody).unwrap())
        }
        Path::NarrowArray => {
            entry!(narrow_arrays, |a, b| Fixed::new(a, b).initialize(Nobody).unwrap())
        }
        Path::CopiedSlice => entry!(wide, |a, b| Dynamic::new(a, b).initialize(Nobody).unwrap()),
        Path::NarrowSlice => entry!(narrow, |a, b| Dynamic::new(a, b).initialize(Nobody).unwrap()),
        Path::BorrowedArray => entry!(wide_arrays, |a, b| {
            // SAFETY: the lists are static.
            unsafe { Fixed::borrowed(a, b).prepare_unchecked() }.unwrap().initialize(Nobody)
        }),
        Path::BorrowedSlice => entry!(wide, |a, b| {
            // SAFETY: the lists are static.
            unsafe { Dynamic::borrowed(a, b).prepare_unchecked() }.unwrap().initialize(Nobody)
        }),
    }
}

#[inline(always)]
fn finish<S>(mut tensor: Initialized<DLManagedTensorVersioned, S>, data: *mut c_void) -> Handle {
    tensor.set_data(data).set_dtype(DLDataType::of::<u8>());
    // SAFETY: the input's lists describe its data, which is never freed.
    unsafe { tensor.finish() }
}

fn read(handle: &Handle) -> [&[i64]; 2] {
    // SAFETY: the handle keeps its struct alive, and both lists have `ndim` values.
    unsafe {
        let tensor = &(*handle.as_ptr()).dl_tensor;
        [tensor.shape, tensor.strides].map(|list| slice::from_raw_parts(list, tensor.ndim as usize))
    }
}
