//! The resizer's buffers and descriptors. The `image` target judges its values.

use std::ptr::{null, null_mut};

use c_interface::format::{Format, Resize};
use c_interface::orientation::Rect;
use c_interface::resizer::{Needs, stridekit_resizer_init, stridekit_resizer_needs};
use c_interface::status::STRIDEKIT_OK;
use c_interface::strips::{Rows, Strip, stridekit_resizer_push_i8};
use stridekit_fuzz::Choices;
use stridekit_fuzz::common::{Buffer, assert_same_bytes};

use crate::judge;

/// Larger buffers would only slow the search.
const MOST_BYTES: usize = 1 << 18;

fn describe(choices: &mut Choices<'_>) -> (Format, Resize) {
    let mut number = |least: usize, count: usize| {
        let right = least + choices.below(count);
        choices.mostly(right)
    };
    let mut crop =
        Rect { x: number(0, 3), y: number(0, 3), width: number(1, 9), height: number(1, 9) };
    if number(0, 4) != 0 {
        crop = Rect { x: 0, y: 0, width: 0, height: 0 };
    }
    let format = Format {
        width: number(1, 40),
        height: number(1, 40),
        encoding: number(1, 11) as u32,
        colour: number(1, 4) as u32,
        orientation: number(0, 9) as u32,
        crop,
    };
    let resize = Resize {
        width: number(1, 40),
        height: number(1, 40),
        fit: number(0, 3) as u32,
        filter: number(0, 6) as u32,
        channels: number(0, 4) as u32,
        layout: number(0, 3) as u32,
        shorter: number(0, 1),
        fill: 114,
    };
    (format, resize)
}

pub fn resize(choices: &mut Choices<'_>) {
    let ((format, resize), most) = (describe(choices), 2 + 2 * choices.below(4));
    let mut needs = Needs { scratch_size: 0, channels: 0, most_rows: 0 };
    // SAFETY: all three point at their structs.
    let accepted =
        unsafe { stridekit_resizer_needs(&mut needs, &format, &resize, most) } == STRIDEKIT_OK;
    if accepted
        && needs.scratch_size.max(resize.width * resize.height).max(format.width * format.height)
            > MOST_BYTES
    {
        return;
    }
    let short = usize::from(accepted && choices.one_in(16));
    let (mut scratch, mut resizer) = (Buffer::random(needs.scratch_size - short), null_mut());
    let (before, size) = (scratch.to_vec(), scratch.len());
    // SAFETY: the pointers are true, and the scratch is left alone while the resizer is used.
    let status = unsafe {
        stridekit_resizer_init(&mut resizer, &format, &resize, scratch.as_mut_ptr().cast(), size)
    };
    judge(status, accepted && short == 0, format_args!("a scratch that is {short} short"));
    if status != STRIDEKIT_OK {
        return assert_same_bytes(&scratch, &before, format_args!("a refused scratch"));
    }

    let turned = format.orientation > 4;
    let (lines, line) =
        if turned { (resize.width, resize.height) } else { (resize.height, resize.width) };
    let mut tensor = Buffer::random(
        needs.channels * line * if resize.layout == 2 { needs.most_rows } else { lines },
    );
    let (mut top, mut finished) = (0, 0);
    while top < format.height {
        // There is room for any encoding.
        let bytes = Buffer::random(4 * most * format.width);
        let right = [bytes.len(), top, most.min(format.height - top), 0, tensor.len()];
        let given @ [size, start, rows, pitch, count] = right.map(|n| choices.mostly(n));
        let strip = Strip {
            data: bytes.as_ptr().cast(),
            size: size.min(bytes.len()),
            top: start,
            rows,
            pitch,
        };
        let (before, count) = (tensor.to_vec(), count.min(tensor.len()));
        let mut written = Rows { first: 0, count: 0 };
        // SAFETY: the pointers are true, and no size is more than its buffer's.
        let status = unsafe {
            stridekit_resizer_push_i8(
                resizer,
                &strip,
                tensor.as_mut_ptr().cast(),
                count,
                &mut written,
                null(),
            )
        };
        if status == STRIDEKIT_OK {
            assert!(start == top && written.first + written.count <= lines);
            (top, finished) = (top + rows, finished + written.count);
        } else {
            assert_ne!(given, right, "status {status}");
            assert_same_bytes(&tensor, &before, format_args!("a refused strip"));
        }
    }
    assert_eq!(finished, lines);
}
