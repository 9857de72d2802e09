//! Copies put every element in its place, and touch nothing else.

use std::mem::MaybeUninit;

use crate::common::geometry::Geometry;
use crate::common::scale::{sample, scaled};
use crate::common::strategy::{config, recipe, shape};
use crate::common::{Buffer, GUARD, TRAILER, assert_same_bytes, on_each_isa, on_every_isa};
use proptest::prelude::*;
use stridekit::bytemuck::Pod;
use stridekit::{View, ViewMut, s};

/// An element type, with the crate's copy and the oracle's.
#[derive(Clone, Copy, Debug)]
struct Element {
    size: usize,
    align: usize,
    copy: Copier,
    naive: Copier,
}

type Copier = fn(&Geometry, &[u8], &Geometry, &mut [u8]);

fn element<T: Pod>() -> Element {
    Element {
        size: size_of::<T>(),
        align: align_of::<T>(),
        copy: |src, from, dst, to| src.view::<T>(from).copy_into(&mut dst.view_mut(to)).unwrap(),
        naive: |src, from, dst, to| {
            src.zip(dst, |a, b| {
                to[b..][..size_of::<T>()].copy_from_slice(&from[a..][..size_of::<T>()])
            })
        },
    }
}

fn elements() -> Vec<Element> {
    macro_rules! bytes {
        ($($size:literal)*) => { vec![$(element::<[u8; $size]>()),*] };
    }
    let aligned = vec![element::<u16>(), element::<u32>(), element::<u64>(), element::<[u32; 3]>()];
    [bytes!(1 2 3 4 5 6 8 12 16 24 40 100 0), aligned].concat()
}

/// Byte arrays, which may lie at any address.
fn of_size(size: usize) -> Element {
    elements().into_iter().find(|element| element.size == size).unwrap()
}

fn check(element: Element, src: &Geometry, dst: &Geometry) {
    check_at(element, src, dst, &[dst.lead]);
}

/// Checks the copy with the destination moved to each of `leads` in turn.
fn check_at(element: Element, src: &Geometry, dst: &Geometry, leads: &[usize]) {
    let margin = leads.iter().copied().max().unwrap();
    let dst = dst.clone().after(margin);
    let from = Buffer::random(src.end());
    let mut expected = Buffer::filled(dst.end() + TRAILER, GUARD);
    (element.naive)(src, &from, &dst, &mut expected);

    let mut to = Buffer::filled(expected.len(), 0);
    for &lead in leads {
        let (dst, expected) = (dst.clone().after(lead), &expected[margin - lead..]);
        let to = &mut to[..expected.len()];
        on_every_isa(|isa| {
            to.fill(GUARD);
            (element.copy)(src, &from, &dst, to);
            assert_same_bytes(to, expected, format_args!("{isa}: {src:?} to {dst:?}"));
        });
    }
}

proptest! {
    #![proptest_config(config(1500))]

    #[test]
    fn any_layout_copies_to_any_other(
        element in prop::sample::select(elements()),
        shape in shape(8000),
        from in recipe(),
        to in recipe(),
    ) {
        let Element { size, align, .. } = element;
        check(element, &from.source(size, align, &shape), &to.destination(size, align, &shape));
    }

    #[test]
    fn machine_words_copy_from_any_layout_to_a_dense_one_and_back(
        size in prop::sample::select(&[1, 2, 3, 4, 8][..]),
        shape in shape(20_000),
        recipe in recipe(),
    ) {
        let dense = Geometry::dense(size, &shape);
        check(of_size(size), &recipe.source(size, 1, &shape), &dense);
        check(of_size(size), &dense, &recipe.destination(size, 1, &shape));
    }
}

#[test]
fn small_groups_are_rearranged_in_rows_of_any_length() {
    for (size, rows, columns) in
        sample(0..5 * 9 * 8, 3).map(|i| ([1, 2, 3, 4, 8][i % 5], 1 + i / 5 % 9, 2 + i / 45))
    {
        // Enough for the longest units, in rows that are shorter and longer than those.
        let count = 33 + rows * columns % 23;
        let count = if size * rows * columns < 64 && (rows + columns) % 3 != 0 {
            12 * count
        } else {
            count
        };
        let dense = |shape: [usize; 2], pad| {
            Geometry::padded(
                size,
                &[800usize.div_ceil(count).min(scaled(99, 2)), count, shape[0], shape[1]],
                pad,
            )
        };
        let dst = dense([rows, columns], 3);
        let mut repeated = dense([rows, 1], 0);
        (repeated.shape[3], repeated.strides[3]) = (columns, 0);
        let mut spaced = dense([columns, rows], 0).permuted(&[0, 1, 3, 2]);
        spaced.strides[..2].iter_mut().for_each(|stride| *stride *= -2);
        for src in [
            dense([columns, rows], 1).permuted(&[0, 1, 3, 2]),
            dense([rows, columns], 0).flipped(3),
            repeated,
            spaced,
        ] {
            check(of_size(size), &src, &dst);
        }
    }
}

#[test]
fn planes_of_about_one_register_are_split_and_merged() {
    for (size, channels) in sample(0..4 * 7, 9).map(|i| ([1, 2, 4, 8][i % 4], 2 + i / 4)) {
        for pixels in sample(15 / size..=33 / size + 1, 5) {
            // The padding keeps the matrices from being taken as groups.
            let planes = Geometry::padded(size, &[9, channels, pixels], 1);
            let interleaved =
                Geometry::padded(size, &[9, pixels, channels], 0).permuted(&[0, 2, 1]);
            check(of_size(size), &planes, &interleaved);
            check(of_size(size), &interleaved, &planes);
        }
    }
}

#[test]
fn three_channels_move_between_pixels_of_three_and_four() {
    for (size, len) in
        sample([1, 2, 4], 1).flat_map(|size| sample([16, 31, 70], 1).map(move |len| (size, len)))
    {
        let pixels = |step: isize| {
            Geometry::strided(size, &[2, len, 3], &[step * len as isize + 1, step, 1])
        };
        for (from, to) in [(4, 3), (3, 4), (4, 4)] {
            check(of_size(size), &pixels(from), &pixels(to));
            check(of_size(size), &pixels(from).flipped(2), &pixels(to));
        }
    }
}

#[test]
fn transposition_is_right_across_every_tile_edge() {
    for size in sample([2, 1, 3, 4, 8], 2) {
        let element = of_size(size);
        for rows in sample(0..=scaled(70, 34), 1) {
            for columns in sample(0..=scaled(70, 36), 1) {
                // Neighbouring sizes differ in which sides are padded.
                let (src_pad, dst_pad) = ((rows + columns) % 2 * 3, (rows + columns) % 3 * 5);
                let src = Geometry::padded(size, &[columns, rows], src_pad).permuted(&[1, 0]);
                let dst = Geometry::padded(size, &[rows, columns], dst_pad);
                check(element, &src.after(rows % 7), &dst.after(columns % 5));
            }
        }
    }
}

#[test]
fn every_rotation_and_mirror_is_right() {
    for element in sample(elements(), 1) {
        let Element { size, align, .. } = element;
        for shape in sample([[1, 40], [16, 32], [33, 17], [7, 9], [64, 64], [70, 131]], 1) {
            for turn in 0..8 {
                let mut src = Geometry::padded(size, &shape, align);
                for axis in (0..2).filter(|axis| turn >> axis & 1 == 1) {
                    src = src.flipped(axis);
                }
                let src = src.permuted(if turn < 4 { &[0, 1] } else { &[1, 0] });
                let dst = Geometry::padded(size, &src.shape, 3 * align);
                check(element, &src, &dst);
                check(element, &dst, &src);
            }
        }
    }
}

#[test]
fn channels_interleave_and_separate() {
    for size in sample([2, 1, 3, 4, 8], 2) {
        let element = of_size(size);
        for channels in sample(2..=scaled(9, 4), 1) {
            for pixels in sample((0..=70).chain([95, 96, 97, 128, 257, 1000]), 1) {
                let packed = Geometry::dense(size, &[pixels, channels]).permuted(&[1, 0]);
                let planes = Geometry::padded(size, &[channels, pixels], pixels % 3);
                for packed in [packed.clone(), packed.clone().flipped(0), packed.flipped(1)] {
                    check(element, &packed, &planes);
                    check(element, &planes, &packed);
                }
            }
        }
    }
}

#[test]
fn short_rows_of_three_channels_interleave_and_separate() {
    for size in sample([1, 2, 4, 8], 1) {
        for pixels in sample([32 / size - 1, 32 / size, 32 / size + 1], 1) {
            // No two rows join, and there are too many to be copied unplanned.
            let packed = Geometry::dense(size, &[9, pixels, 3]).permuted(&[0, 2, 1]);
            let planes = Geometry::padded(size, &[9, 3, pixels], 1);
            check(of_size(size), &packed, &planes);
            check(of_size(size), &planes, &packed);
        }
    }
}

#[test]
fn runs_copy_at_any_distance_within_a_page() {
    const PAGE: usize = 4096;
    const PITCH: usize = 2 * PAGE;
    let mut both: Vec<u8> = (0..4 * PITCH).map(|at| (at % 251) as u8).collect();
    let (from, to) = both.split_at_mut(2 * PITCH);
    on_each_isa(|isa| {
        for len in sample([2047, 2048, 2113, 5000], 1) {
            for distance in sample([0, 1, 16, 31, 32, 2048], 1) {
                for rows in [1, 2] {
                    let mut expected = vec![GUARD; to.len()];
                    to.copy_from_slice(&expected);
                    for start in (0..rows).map(|row| row * PITCH) {
                        expected[start + distance..][..len].copy_from_slice(&from[start..][..len]);
                    }
                    let (shape, strides) = ([rows, len], [PITCH as isize, 1]);
                    let mut dst = ViewMut::strided(to, shape, strides, distance).unwrap();
                    View::strided(from, shape, strides, 0).unwrap().copy_into(&mut dst).unwrap();
                    assert!(*to == expected, "{isa:?}: {rows} of {len} bytes, {distance} apart");
                }
            }
        }
    });
}

#[test]
fn some_channels_of_a_pixel_copy_without_the_others() {
    for size in sample([2, 1, 4], 1) {
        let element = of_size(size);
        for (channels, stored) in
            sample([(1, 2), (2, 3), (2, 4), (3, 4), (3, 3), (4, 4), (4, 5)], 1)
        {
            for pixels in sample([5, 31, 32, 16, 33, 70, 200], 1) {
                let shape = [3, pixels, channels];
                let pitch = (pixels * stored + 1) as isize;
                let sparse = Geometry::strided(size, &shape, &[pitch, stored as isize, 1]);
                let packed = Geometry::dense(size, &shape);
                let planes = Geometry::dense(size, &[channels, 3, pixels]).permuted(&[1, 2, 0]);
                for other in [packed.clone(), packed.clone().flipped(2), packed.flipped(1), planes]
                {
                    check(element, &sparse, &other);
                    check(element, &other, &sparse);
                }
            }
        }
    }
}

#[test]
fn rows_reverse_step_and_repeat() {
    for size in sample([2, 1, 3, 4, 8, 6, 12, 16], 2) {
        let element = of_size(size);
        for len in sample((0..=70).chain([127, 128, 129, 300]), 1) {
            let dense = Geometry::padded(size, &[2, len], 1);
            for step in [-4, -3, -2, -1, 0, 1, 2, 3, 4, 5, 8] {
                let stepped = Geometry::strided(size, &[2, len], &[8 * len as isize + 1, step]);
                check(element, &stepped, &dense);
                if step != 0 {
                    check(element, &dense, &stepped);
                }
            }
        }
    }
}

#[test]
#[cfg_attr(miri, ignore = "too large")]
fn every_alignment_of_both_sides_is_right() {
    let leads: Vec<_> = (0..64).collect();
    for size in [1, 2, 4, 8] {
        let dst = Geometry::dense(size, &[35, 64]);
        let transposed = Geometry::dense(size, &[64, 35]).permuted(&[1, 0]);
        for src in [transposed, dst.clone().flipped(0), dst.clone().flipped(1)] {
            check_at(of_size(size), &src, &dst, &leads);
            for &lead in &leads {
                check(of_size(size), &src.clone().after(lead), &dst);
            }
        }
    }
}

/// Copies a permutation of a row-major array. Both sides have `pad` bytes after each outer position.
fn check_large(size: usize, shape: &[usize], axes: &[usize], pad: usize, leads: &[usize]) {
    let src = Geometry::padded(size, shape, pad).permuted(axes);
    assert!(src.count() * size >= 1 << 20);
    check_at(of_size(size), &src, &Geometry::padded(size, &src.shape, pad), leads);
}

#[test]
#[cfg_attr(miri, ignore = "too large")]
fn transpositions_to_columns_that_share_cache_sets_are_right() {
    for (size, pitch) in [2, 4, 8]
        .into_iter()
        .flat_map(|size| [1024, 2048 - size, 2048 + size].map(|pitch| (size, pitch)))
    {
        for columns in [9, 16, 33, 95] {
            let src = Geometry::dense(size, &[pitch / size, columns]).permuted(&[1, 0]);
            check_at(of_size(size), &src, &Geometry::dense(size, &src.shape), &[0, 24]);
        }
    }
}

#[test]
#[cfg_attr(miri, ignore = "too large")]
fn transpositions_that_outgrow_the_inner_caches_are_right() {
    check_large(1, &[1024, 1024], &[1, 0], 0, &[0, 1, 16]);
    check_large(1, &[1088, 1931], &[1, 0], 0, &[7]);
    check_large(2, &[1023, 1101], &[1, 0], 1, &[0, 33]);
    check_large(3, &[720, 1280], &[1, 0], 8, &[5]);
    check_large(4, &[512, 1100], &[1, 0], 0, &[0, 1, 4, 32]);
    check_large(8, &[501, 600], &[1, 0], 3, &[8]);
    check_large(16, &[384, 377], &[1, 0], 0, &[0, 8]);
}

#[test]
#[cfg_attr(miri, ignore = "too large")]
fn permutations_that_outgrow_the_inner_caches_are_right() {
    check_large(1, &[720, 1280, 3], &[2, 0, 1], 0, &[3]);
    check_large(4, &[3, 500, 501], &[1, 2, 0], 0, &[0, 4]);
    check_large(2, &[33, 40, 24, 50], &[3, 2, 1, 0], 0, &[6]);
    check_large(4, &[8, 64, 40, 40], &[0, 2, 3, 1], 0, &[0, 16]);
    check_large(4, &[200, 210, 16], &[1, 0, 2], 0, &[0, 16]);
    check_large(8, &[500, 601], &[0, 1], 5, &[9]);
}

// From 5 MiB on, stores bypass the cache a line at a time, and panels meet inside lines.

#[test]
#[cfg_attr(miri, ignore = "too large")]
fn streamed_transpositions_are_right_with_round_pitches() {
    check_large(1, &[4096, 4100], &[1, 0], 0, &[17]);
    check_large(2, &[2048, 4100], &[1, 0], 0, &[62]);
    check_large(4, &[2048, 2048], &[1, 0], 0, &[0, 2, 20]);
    check_large(4, &[16, 263_001], &[1, 0], 0, &[4]);
    check_large(8, &[2048, 2500], &[1, 0], 0, &[24]);
    check_large(16, &[1024, 1031], &[1, 0], 0, &[0, 48]);
}

#[test]
#[cfg_attr(miri, ignore = "too large")]
fn transpositions_streamed_from_registers_are_right() {
    check_large(1, &[2368, 2301], &[1, 0], 0, &[0, 17]);
    check_large(2, &[1696, 1603], &[1, 0], 0, &[62]);
    check_large(4, &[1168, 1171], &[1, 0], 0, &[0, 4, 32]);
    check_large(4, &[170_000, 9], &[1, 0], 0, &[60]);
    check_large(8, &[24, 30_001], &[1, 0], 0, &[8]);
}

#[test]
#[cfg_attr(miri, ignore = "too large")]
fn long_runs_stream_from_any_alignment() {
    check_large(1, &[16_400, 1025], &[0, 1], 2, &[7]);
    check_large(4, &[30, 29, 5001], &[1, 0, 2], 0, &[0]);
}

#[test]
#[cfg_attr(miri, ignore = "too large")]
fn streamed_transpositions_are_right_with_odd_pitches() {
    check_large(1, &[4099, 4101], &[1, 0], 2, &[7]);
    check_large(2, &[2901, 2903], &[1, 0], 1, &[0]);
    check_large(3, &[2160, 2601], &[1, 0], 8, &[5]);
    check_large(4, &[2101, 2003], &[1, 0], 4, &[60]);
    check_large(8, &[240_001, 9], &[1, 0], 8, &[8]);
    check_large(8, &[9, 240_001], &[1, 0], 1, &[0]);
    check_large(40, &[650, 661], &[1, 0], 3, &[0, 63]);
}

#[test]
#[cfg_attr(miri, ignore = "too large")]
fn streamed_permutations_are_right() {
    check_large(4, &[9, 64, 90, 83], &[0, 2, 3, 1], 0, &[16]);
    check_large(4, &[16, 17, 32, 16, 31], &[4, 1, 0, 3, 2], 12, &[0]);
    check_large(8, &[8, 9, 12, 10, 16, 16], &[5, 3, 1, 4, 0, 2], 0, &[0, 40]);
}

#[test]
#[cfg_attr(miri, ignore = "too large")]
fn streamed_permutations_that_keep_the_last_axis_are_right() {
    check_large(8, &[11, 512, 12, 32], &[0, 2, 1, 3], 0, &[0, 33]);
    check_large(6, &[61, 63, 11, 10, 7], &[3, 1, 0, 2, 4], 2, &[10]);
    check_large(16, &[130, 131, 64], &[1, 0, 2], 1, &[0, 8]);
    check_large(100, &[60, 50, 57], &[1, 0, 2], 1, &[8]);
}

#[test]
#[cfg_attr(miri, ignore = "too large")]
fn large_rotations_are_right() {
    for (size, shape) in [(1, [1088, 1931]), (8, [1024, 2051])] {
        for axis in 0..2 {
            let src = Geometry::dense(size, &shape).flipped(axis).permuted(&[1, 0]);
            check(of_size(size), &src, &Geometry::dense(size, &src.shape).after(8 * axis));
        }
    }
}

fn copied<T: Pod, const N: usize>(view: View<T, N>) -> Vec<T> {
    let mut out = vec![T::zeroed(); view.len()];
    view.copy_into_slice(&mut out).unwrap();
    out
}

#[test]
fn a_cropped_transposition_is_not_taken_for_contiguous() {
    let view = View::new(&[10u8, 11, 12, 13, 14, 15], [2, 3]).unwrap();
    let cropped = view.permute([1, 0]).unwrap().slice(s![1.., ..]).unwrap();
    assert_eq!(copied(cropped), [11, 14, 12, 15]);
}

#[test]
fn rotation_follows_both_pitches_and_leaves_padding_alone() {
    let image: View<u8, 2> =
        View::from_bytes(&[1, 2, 3, 238, 238, 4, 5, 6], [2, 3], [5, 1], 0).unwrap();
    let mut frame = [9; 8];
    let mut dst = ViewMut::strided(&mut frame, [3, 2], [3, 1], 0).unwrap();
    image.rotate90(-1, [0, 1]).unwrap().copy_into(&mut dst).unwrap();
    assert_eq!(frame, [4, 1, 9, 5, 2, 9, 6, 3]);
}

#[test]
fn a_pitch_need_not_be_a_multiple_of_the_pixel() {
    let bytes: Vec<u8> = (0..14).collect();
    let image: View<[u8; 3], 2> = View::from_bytes(&bytes, [2, 2], [8, 3], 0).unwrap();
    let turned = copied(image.rotate90(-1, [0, 1]).unwrap());
    assert_eq!(turned, [[8, 9, 10], [0, 1, 2], [11, 12, 13], [3, 4, 5]]);
}

#[test]
fn a_permutation_is_not_confused_with_its_inverse() {
    let data: Vec<u8> = (0..12).collect();
    let view = View::new(&data, [2, 3, 2]).unwrap();
    assert_eq!(copied(view.permute([0, 2, 1]).unwrap()), [0, 2, 4, 1, 3, 5, 6, 8, 10, 7, 9, 11]);
    let cycled = view.permute([1, 2, 0]).unwrap();
    assert_eq!(cycled.shape(), [3, 2, 2]);
    assert_eq!(copied(cycled), [0, 6, 1, 7, 2, 8, 3, 9, 4, 10, 5, 11]);
}

#[test]
fn uninitialised_memory_comes_back_filled() {
    let view = View::new(&[1u16, 2, 3, 4, 5, 6], [2, 3]).unwrap().permute([1, 0]).unwrap();
    assert_eq!(view.copy_into_uninit(&mut [MaybeUninit::uninit(); 6]).unwrap(), [1, 4, 2, 5, 3, 6]);
}

#[test]
#[cfg_attr(miri, ignore = "too large")]
fn one_half_of_a_buffer_copies_onto_the_other() {
    on_each_isa(|isa| {
        let mut data: Vec<u32> = (0..40 * 80).collect();
        let (left, mut right) = ViewMut::new(&mut data, [40, 80]).unwrap().split_at(1, 40).unwrap();
        left.view().permute([1, 0]).unwrap().copy_into(&mut right).unwrap();
        let expected = |i: u32| if i % 80 < 40 { i } else { (i % 80 - 40) * 80 + i / 80 };
        assert!(data.iter().copied().eq((0..40 * 80).map(expected)), "{isa}");
    });
}

#[test]
#[cfg_attr(miri, ignore = "too large")]
fn the_lowest_and_highest_ranks_copy() {
    assert_eq!(copied(View::new(&[7u16], []).unwrap()), [7]);

    // Reversing twelve axes of length 2 reverses the bits of each index.
    let data: Vec<u16> = (0..1 << 12).collect();
    let shape: [usize; 64] = std::array::from_fn(|axis| if axis % 5 == 4 { 2 } else { 1 });
    let view = View::new(&data, shape).unwrap().permute(std::array::from_fn(|i| 63 - i)).unwrap();
    let expected: Vec<_> = data.iter().map(|x| x.reverse_bits() >> 4).collect();
    on_each_isa(|isa| assert!(copied(view) == expected, "{isa}"));
}
