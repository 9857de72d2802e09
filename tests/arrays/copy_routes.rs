//! Each kind of layout takes the copy kernel that was written for it.
//!
//! Any kernel gives the right bytes, so a wrong choice would otherwise show only in a benchmark.

use crate::nest::Loop;
use crate::private::copy::route::{self, Amount, Route, Vectors};

/// What the choice needs of the library's module, so that one machine can test it for all.
pub mod simd {
    pub const BLOCK: usize = 16;
    pub const CACHED: bool = true;
    pub const HOSTED: bool = true;
    pub const LINE: usize = 64;

    pub trait Bytes {
        const SIZE: usize;
        const SHUFFLES: bool;
        const STREAMS: bool;
    }
}

struct Set<const SIZE: usize, const SHUFFLES: bool, const STREAMS: bool>;

impl<const SIZE: usize, const SHUFFLES: bool, const STREAMS: bool> simd::Bytes
    for Set<SIZE, SHUFFLES, STREAMS>
{
    const SIZE: usize = SIZE;
    const SHUFFLES: bool = SHUFFLES;
    const STREAMS: bool = STREAMS;
}

type Sse2 = Set<16, false, true>;
type Avx2 = Set<32, true, true>;
type Neon = Set<16, true, false>;

/// The source of a copy into row-major order: bytes in an element, then each axis's length and its
/// stride in elements.
type Source<'a> = (usize, &'a [(usize, isize)]);

/// The route, or else how few elements there are to choose one for.
fn choice<S: simd::Bytes>((size, axes): Source<'_>) -> Result<Route, Amount> {
    let (mut nest, mut pitch) = (Vec::new(), size);
    for &(len, stride) in axes.iter().rev() {
        nest.push(Loop::new(len, [pitch as isize, stride * size as isize]));
        pitch *= len;
    }
    let mut first = [std::ptr::null_mut(); 2];
    let (nest, width) = route::widen(&mut nest, &mut first, size);
    match route::amount(nest, width) {
        Amount::Many => Ok(route::choose(Vectors::of::<S>(), nest, &mut first, width)),
        amount => Err(amount),
    }
}

#[track_caller]
fn assert_takes(source: Source<'_>, [sse2, avx2, neon]: [Route; 3]) {
    assert_eq!(choice::<Sse2>(source), Ok(sse2), "SSE2, {source:?}");
    assert_eq!(choice::<Avx2>(source), Ok(avx2), "AVX2, {source:?}");
    assert_eq!(choice::<Neon>(source), Ok(neon), "NEON, {source:?}");
}

const CACHED: Route = Route::Transposition { sides: [1, 1], streamed: false };
const STREAMED: Route = Route::Transposition { sides: [1, 1], streamed: true };

#[test]
fn a_run_or_a_few_are_not_planned_for() {
    assert_eq!(choice::<Avx2>((4, &[(480, 1920), (640, 3), (3, 1)])), Err(Amount::One));
    assert_eq!(choice::<Avx2>((4, &[(8, 1), (8, 8)])), Err(Amount::Few));
    assert_eq!(choice::<Avx2>((1, &[(64, 4096), (1000, 1)])), Err(Amount::Few));
}

#[test]
fn crops_steps_and_repeats_go_by_rows() {
    assert_takes((1, &[(480, 4096), (640, 1)]), [Route::Rows; 3]);
    assert_takes((1, &[(480, -640), (640, 1)]), [Route::Rows; 3]);
    assert_takes((4, &[(240, 1280), (320, 2)]), [Route::Rows; 3]);
    assert_takes((4, &[(480, 0), (640, 1)]), [Route::Rows; 3]);
    assert_takes((4, &[(480, 1), (640, 0)]), [Route::Rows; 3]);
}

#[test]
fn reversed_rows_are_mirrored_where_bytes_can_be_shuffled() {
    let routes = [Route::Rows, Route::Mirror, Route::Mirror];
    for size in [1, 2, 4, 8] {
        assert_takes((size, &[(480, 640), (640, -1)]), routes);
        assert_takes((size, &[(480, -640), (640, -1)]), routes);
    }
    for size in [1, 2, 4] {
        assert_takes((size, &[(480, 1920), (640, -3), (3, 1)]), routes);
    }
}

#[test]
fn pixels_and_planes_take_the_channel_kernels() {
    for size in [1, 2, 4] {
        for count in 2..=8 {
            let step = count as isize;
            let to_planes = [(count, 1), (48, 64 * step), (64, step)];
            let to_pixels = [(48, 64), (64, 1), (count, 48 * 64)];
            for (axes, merges) in [(to_planes, false), (to_pixels, true)] {
                let expected = Ok(Route::Channels { merges });
                assert_eq!(choice::<Avx2>((size, &axes)), expected, "{size} {axes:?}");
                assert_eq!(choice::<Neon>((size, &axes)), expected, "{size} {axes:?}");
                assert_eq!(choice::<Sse2>((size, &axes)) == expected, count <= 4);
            }
        }
    }
}

#[test]
fn reordered_channels_and_small_matrices_are_shuffled_in_groups() {
    let assert_grouped = |source: Source<'_>, expected| {
        for route in [choice::<Avx2>(source), choice::<Neon>(source)] {
            let is_grouped = matches!(route, Ok(Route::Groups { loops, .. }) if loops == expected);
            assert!(is_grouped, "{route:?} for {source:?}");
        }
    };
    for size in [1, 2, 4] {
        assert_grouped((size, &[(480, 2000), (640, 3), (3, -1)]), 1);
        assert_grouped((size, &[(6400, 1), (3, 0)]), 1);
        assert_grouped((size, &[(1000, 9), (3, 1), (3, 3)]), 2);
        assert_grouped((size, &[(1000, 81), (9, 1), (9, 9)]), 2);
        assert_grouped((2 * size, &[(1000, 81), (9, 1), (9, 9)]), 2);
        // A shuffle would read the dropped channel.
        assert_takes((size, &[(640, 4), (3, -1)]), [Route::Rows; 3]);
    }
}

#[test]
fn many_matrices_keep_a_kernel_that_suits_their_sides() {
    let batch = |size, rows: usize, columns: usize| {
        choice::<Avx2>((
            size,
            &[(1000, (rows * columns) as isize), (columns, 1), (rows, columns as isize)],
        ))
    };
    assert_eq!(batch(1, 4, 32), Ok(Route::Channels { merges: true }));
    assert_eq!(batch(4, 40, 3), Ok(Route::Channels { merges: false }));
    assert_eq!(batch(4, 12, 12), Ok(CACHED));
}

#[test]
fn turned_images_and_matrices_are_transposed_in_tiles() {
    for size in [1, 2, 3, 4, 8, 16] {
        assert_takes((size, &[(300, 1), (200, 300)]), [CACHED; 3]);
        assert_takes((size, &[(300, -1), (200, 300)]), [CACHED; 3]);
        assert_takes((size, &[(300, 1), (200, -300)]), [CACHED; 3]);
    }
    assert_takes((1, &[(300, 3), (200, -900), (3, 1)]), [CACHED; 3]);
}

#[test]
fn short_axes_join_to_make_the_sides_of_a_transposition() {
    let reversed = [(6, 1), (6, 6), (6, 36), (6, 216)];
    assert_takes((1, &reversed), [Route::Transposition { sides: [2, 2], streamed: false }; 3]);
}

#[test]
fn only_large_copies_on_x86_bypass_the_cache() {
    assert_takes((4, &[(1024, 1), (1024, 1024)]), [CACHED; 3]);
    assert_takes((4, &[(2048, 1), (1024, 2048)]), [STREAMED, STREAMED, CACHED]);
    let runs = [Route::StreamedRuns, Route::StreamedRuns, Route::Rows];
    assert_takes((4, &[(2048, 4096), (2048, 1)]), runs);
    assert_takes((4, &[(1024, 4096), (2048, 1)]), [Route::Rows; 3]);
}
