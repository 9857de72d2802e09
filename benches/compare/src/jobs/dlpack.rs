//! Building and dropping a managed tensor. The limit is a bare allocation of the size of ours.
//!
//! A result is the numbers of allocations and of frees, which must be 1, and then the metadata.

use std::hint::black_box;

use peers::dlpack::{ELEMENTS, Input, Path, bare_allocation, contender};
use peers::{Contender, with_rank};
use stridekit::ViewMut;
use stridekit::dlpack::{DLDevice, Metadata, Scalar, Versioned};

use crate::case::Case;
use crate::race::Race;

/// The constructor, by how much it checks. dlpark's checks as little as the first.
#[derive(Clone, Copy)]
pub enum Checks {
    /// `from_parts_unchecked`, with an owner of no size.
    Nothing,
    /// `from_parts`, with the same.
    Metadata,
    /// `export`. The owner has to hold the elements, so it is 16 bytes.
    Bounds,
    /// `export_view`, with the same. It copies from an array, and making the view is timed too.
    View,
}

pub fn case(checks: Checks, path: Path, rank: usize) -> Case {
    let constructor = match checks {
        Checks::Nothing => "unchecked",
        Checks::Metadata => "from_parts",
        Checks::Bounds => "export",
        Checks::View => "export_view",
    };
    let metadata = match path {
        Path::CopiedArray => "copied array",
        Path::BorrowedArray => "borrowed array",
        Path::CopiedSlice => "copied slice",
        Path::BorrowedSlice => "borrowed slice",
        Path::NarrowArray => "u32 array",
        Path::NarrowSlice => "u32 slice",
    };
    Case::new(format!("{constructor}, {metadata}, rank {rank}"), move |options| {
        let input = Input::new(rank);
        let (ours, bytes) =
            with_rank!(rank, [1, 2, 3, 4, 5, 16, 64], N => ours::<N>(checks, path, input));
        let limits = vec![bare_allocation(bytes)];
        let race = Race { ours, limits, expected: input.expected(), dst_shift: 0 };
        race.run(|| peers::dlpack::peers(path, input), options)
    })
}

fn ours<const N: usize>(
    checks: Checks,
    path: Path,
    input: Input,
) -> (Contender<'static, i64>, usize) {
    let Input { data, wide, narrow } = input;
    let wide_arrays = wide.map(|list| <&[i64; N]>::try_from(list).unwrap());
    let narrow_arrays = narrow.map(|list| <&[u32; N]>::try_from(list).unwrap());

    // Each path is written out for each constructor, as a caller's code would be.
    macro_rules! on_path {
        (|$metadata:ident| $handle:expr) => {
            match path {
                Path::CopiedArray => on_path!(strided, wide_arrays, $metadata, $handle),
                Path::BorrowedArray => on_path!(borrowed, wide_arrays, $metadata, $handle),
                Path::CopiedSlice => on_path!(strided, wide, $metadata, $handle),
                Path::BorrowedSlice => on_path!(borrowed, wide, $metadata, $handle),
                Path::NarrowArray => on_path!(strided, narrow_arrays, $metadata, $handle),
                Path::NarrowSlice => on_path!(strided, narrow, $metadata, $handle),
            }
        };
        ($kind:ident, $lists:ident, $metadata:ident, $handle:expr) => {
            entry(
                #[inline(always)]
                move || {
                    // On a line of their own, or arrays would become slices before they are hidden.
                    let (shape, strides) = (black_box($lists[0]), black_box($lists[1]));
                    let $metadata = Metadata::$kind(shape, strides);
                    $handle.unwrap()
                },
            )
        };
    }
    match checks {
        Checks::Nothing => on_path!(|metadata| {
            // SAFETY: the input's lists describe its data, which is never freed or used.
            unsafe {
                Versioned::from_parts_unchecked((), data, DLDevice::HOST, u8::DTYPE, metadata)
            }
        }),
        Checks::Metadata => on_path!(|metadata| {
            // SAFETY: as above.
            unsafe { Versioned::from_parts((), data, DLDevice::HOST, u8::DTYPE, metadata) }
        }),
        Checks::Bounds => on_path!(|metadata| Versioned::export([0u8; ELEMENTS], metadata)),
        Checks::View => {
            let shape = narrow_arrays[0].map(|len| len as usize);
            let len = shape.iter().product();
            entry(
                #[inline(always)]
                move || {
                    let handle = Versioned::export_view([0u8; ELEMENTS], |owner| {
                        ViewMut::new(&mut owner[..len], *black_box(&shape))
                    });
                    handle.unwrap()
                },
            )
        }
    }
}

/// The contender, and the bytes that it allocates.
fn entry(build: impl Fn() -> Versioned + 'static) -> (Contender<'static, i64>, usize) {
    let bytes = heap::usage(|| drop(black_box(build()))).bytes;
    (contender("stridekit", build, |handle| [handle.shape(), handle.strides().unwrap()]), bytes)
}
