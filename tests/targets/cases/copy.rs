//! Copies, against index arithmetic. A Cortex-M0 faults on any access that is not aligned.

use core::array::from_fn;
use core::fmt::Debug;

use stridekit::bytemuck::{self, Pod};
use stridekit::{View, ViewMut, s};

use crate::runner::Outcome;
use crate::support::{Aligned, noise, sweep};

cases![
    #[cfg_attr(miri, ignore = "too large")]
    every_width_takes_all_eight_orientations,
    byte_pixels_need_no_alignment,
    byte_rows_copy_between_any_two_alignments,
    channels_split_into_planes_and_join_again,
    eight_axes_reverse_their_order,
];

const PADDING: u8 = 0xA5;

fn every_width_takes_all_eight_orientations() -> Outcome {
    orientations::<u8>(37, 67)?;
    orientations::<u16>(35, 41)?;
    orientations::<u32>(19, 35)?;
    orientations::<u64>(17, 19)
}

#[inline(never)]
fn orientations<T: Pod + PartialEq + Debug>(rows: usize, cols: usize) -> Outcome {
    let (src, mut dst) = (Aligned::<3072>::noise(), Aligned([0; 3072]));
    let src = &bytemuck::cast_slice::<u8, T>(&src.0)[1..=rows * cols];
    let dst = &mut bytemuck::cast_slice_mut::<u8, T>(&mut dst.0)[..rows * cols];
    for orientation in 0..8 {
        let [flip_y, flip_x, swap] = [1, 2, 4].map(|bit| orientation & bit != 0);
        let step = |flip| if flip { -1 } else { 1 };
        let view = View::new(src, [rows, cols])?.slice(s![..;step(flip_y), ..;step(flip_x)])?;
        view.permute(if swap { [1, 0] } else { [0, 1] })?.copy_into_slice(dst)?;
        for (i, pixel) in dst.iter().enumerate() {
            let (y, x) = if swap { (i % rows, i / rows) } else { (i / cols, i % cols) };
            let y = if flip_y { rows - 1 - y } else { y };
            let x = if flip_x { cols - 1 - x } else { x };
            assert_eq!(*pixel, src[y * cols + x], "orientation {orientation}, pixel {i}");
        }
    }
    Ok(())
}

fn byte_pixels_need_no_alignment() -> Outcome {
    for offset in sweep((0..16).rev(), 16) {
        let (from, to) = (offset / 4, offset % 4);
        rotate_padded::<1>(from, to)?;
        rotate_padded::<2>(from, to)?;
        rotate_padded::<3>(from, to)?;
        rotate_padded::<4>(from, to)?;
        rotate_padded::<8>(from, to)?;
    }
    Ok(())
}

/// Rotates `K`-byte pixels at offset `from` to offset `to`: once as arrays, and once as an axis of
/// bytes that the planner is free to fold.
#[inline(never)]
fn rotate_padded<const K: usize>(from: usize, to: usize) -> Outcome {
    let (rows, cols) = (9, 18);
    let src = Aligned::<1400>::noise();
    for (padding, as_arrays) in [(1, true), (1, false), (2, true), (4, true), (4, false)] {
        let (src_pitch, dst_pitch) = (cols * K + padding, rows * K + padding);
        let (mut dst, mut expected) = (Aligned([PADDING; 1400]), [PADDING; 1400]);
        for i in 0..rows * cols {
            let (y, x) = (i / cols, i % cols);
            expected[to + (cols - 1 - x) * dst_pitch + y * K..][..K]
                .copy_from_slice(&src.0[from + y * src_pitch + x * K..][..K]);
        }

        let strides = |pitch: usize| [pitch as isize, K as isize];
        let frame = View::<[u8; K], 2>::from_bytes(&src.0, [rows, cols], strides(src_pitch), from)?;
        let mut screen =
            ViewMut::<[u8; K], 2>::from_bytes(&mut dst.0, [cols, rows], strides(dst_pitch), to)?;
        let turned = frame.rotate90(1, [0, 1])?;
        if as_arrays {
            turned.copy_into(&mut screen)?;
        } else {
            turned.unpack()?.copy_into(&mut screen.unpack()?)?;
        }
        assert!(dst.0 == expected, "{K} bytes, from {from} to {to}, padded by {padding}");
    }
    Ok(())
}

fn byte_rows_copy_between_any_two_alignments() -> Outcome {
    let src = Aligned::<256>::noise();
    for (offset, len) in sweep((0..16).flat_map(|offset| (0..70).map(move |len| (offset, len))), 61)
    {
        let (from, to) = (offset / 4, offset % 4);
        let (mut dst, mut expected) = (Aligned([PADDING; 256]), [PADDING; 256]);
        for row in 0..3 {
            expected[to + row * 76..][..len].copy_from_slice(&src.0[from + row * 72..][..len]);
        }
        View::<u8, 2>::strided(&src.0, [3, len], [72, 1], from)?
            .copy_into(&mut ViewMut::<u8, 2>::strided(&mut dst.0, [3, len], [76, 1], to)?)?;
        assert!(dst.0 == expected, "rows of {len}, from {from} to {to}");
    }
    Ok(())
}

fn channels_split_into_planes_and_join_again() -> Outcome {
    let (src, mut planar, mut joined) = (Aligned::<1024>::noise(), [0; 1024], [0; 1024]);
    for (channels, offset) in sweep((2..=5).flat_map(|c| (0..4).map(move |offset| (c, offset))), 5)
    {
        let (rows, cols) = (5, 37);
        let used = offset..offset + rows * cols * channels;
        let (src, planar) = (&src.0[used.clone()], &mut planar[used.clone()]);
        View::new(src, [rows, cols, channels])?.permute([2, 0, 1])?.copy_into_slice(planar)?;
        for (i, &byte) in src.iter().enumerate() {
            assert_eq!(planar[i % channels * rows * cols + i / channels], byte);
        }
        let joined = &mut joined[used];
        View::new(planar, [channels, rows, cols])?.permute([1, 2, 0])?.copy_into_slice(joined)?;
        assert!(joined == src, "{channels} channels at offset {offset}");
    }
    Ok(())
}

fn eight_axes_reverse_their_order() -> Outcome {
    let (src, mut dst) = (from_fn::<_, 256, _>(noise), [0; 256]);
    View::new(&src, [2; 8])?.permute([7, 6, 5, 4, 3, 2, 1, 0])?.copy_into_slice(&mut dst)?;
    assert!(dst == from_fn(|i| src[usize::from((i as u8).reverse_bits())]));
    Ok(())
}
