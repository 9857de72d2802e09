//! `stridekit_blit`, `stridekit_scroll` and `stridekit_orient_rect`.

use c_interface::blit::stridekit_blit;
use c_interface::image::ImageMut;
use c_interface::orientation::{Rect, stridekit_orient_rect};
use c_interface::scroll::stridekit_scroll;
use stridekit_fuzz::common::{Buffer, assert_same_bytes};
use stridekit_fuzz::{Choices, Claim, count};

use crate::{judge, pass};

/// Where pixel `[x, y]` of an image lands under an Exif orientation.
fn landing(orientation: u32, [x, y]: [usize; 2], [width, height]: [usize; 2]) -> [usize; 2] {
    let (right, below) = (width - 1 - x, height - 1 - y);
    let places = [
        [x, y],
        [right, y],
        [right, below],
        [x, below],
        [y, x],
        [below, x],
        [below, right],
        [y, right],
    ];
    places[orientation as usize - 1]
}

/// An image with room for a rectangle of this size, and a corner for that. Any number may be wrong.
fn choose(
    choices: &mut Choices<'_>,
    [width, height]: [usize; 2],
    pixel: usize,
) -> (Buffer, ImageMut, [usize; 2]) {
    let [x, y, right, below] = [(); 4].map(|()| choices.pick(&[0, 0, 1, 7]));
    let (width, height) = (x + width + right, y + height + below);
    let pitch = width * pixel + choices.pick(&[0, 0, 1, 5, 64]);
    let mut bytes = Buffer::random(height.saturating_sub(1) * pitch + width * pixel);
    let size = if choices.one_in(32) { choices.below(bytes.len()) } else { bytes.len() };
    let [width, height, pitch, x, y] = [width, height, pitch, x, y].map(|n| choices.mostly(n));
    let image = ImageMut { data: bytes.as_mut_ptr().cast(), size, width, height, pitch };
    (bytes, image, [x, y])
}

fn is_inside(rect: Rect, ImageMut { width, height, .. }: ImageMut) -> bool {
    let ends_by = |start: usize, len, end| start.checked_add(len).is_some_and(|sum| sum <= end);
    ends_by(rect.x, rect.width, width) && ends_by(rect.y, rect.height, height)
}

fn is_valid(ImageMut { size, width, height, pitch, .. }: ImageMut, pixel: usize) -> bool {
    let (shape, strides) = (vec![height, width], vec![pitch as isize, pixel as isize]);
    let claim = Claim { size: pixel, shape, strides, offset: 0, in_bytes: true };
    (width.saturating_mul(pixel)..=isize::MAX as usize).contains(&pitch)
        && (claim.is_empty() || claim.fits(size, 1))
}

pub fn blit(choices: &mut Choices<'_>) {
    let (pixel, orientation) = (1 + choices.below(4), 1 + choices.below(8));
    let [width, height] = [(); 2].map(|()| choices.below(100));
    let turned = |[a, b]: [usize; 2]| if orientation > 4 { [b, a] } else { [a, b] };
    let (bytes, src, [x, y]) = choose(choices, [width, height], pixel);
    let (actual, dst, corner) = choose(choices, turned([width, height]), pixel);
    let [width, height, pixel] = [width, height, pixel].map(|n| choices.mostly(n));
    let (rect, orientation) = (Rect { x, y, width, height }, choices.mostly(orientation) as u32);
    let [across, down] = if orientation > 4 { [height, width] } else { [width, height] };

    let mut valid = (1..=8).contains(&orientation) && is_inside(rect, src);
    orient(rect, [src.width, src.height], orientation, valid);
    valid = valid
        && (1..=4).contains(&pixel)
        && count(&[width, height], pixel).is_some()
        && is_valid(src, pixel)
        && is_valid(dst, pixel)
        && is_inside(Rect { x: corner[0], y: corner[1], width: across, height: down }, dst);
    let (shared, mut expected) = (src.into(), actual.to_vec());
    let (to, from) = (pass(choices, &dst, &mut valid), pass(choices, &shared, &mut valid));
    let part = pass(choices, &rect, &mut valid);
    // SAFETY: each pointer is null, misaligned or true, and no size is more than its buffer's.
    let status =
        unsafe { stridekit_blit(to, corner[0], corner[1], from, part, pixel, orientation) };
    let call = format_args!("{width} by {height} of {pixel} bytes, orientation {orientation}");
    judge(status, valid, call);
    for i in 0..if valid { width * height } else { 0 } {
        let [column, row] = landing(orientation, [i % width, i / width], [width, height]);
        let from = (y + i / width) * src.pitch + (x + i % width) * pixel;
        let to = (corner[1] + row) * dst.pitch + (corner[0] + column) * pixel;
        expected[to..][..pixel].copy_from_slice(&bytes[from..][..pixel]);
    }
    assert_same_bytes(&actual, &expected, call);
}

pub fn scroll(choices: &mut Choices<'_>) {
    let (pixel, [width, height]) = (1 + choices.below(4), [(); 2].map(|()| choices.below(40)));
    let (actual, image, [x, y]) = choose(choices, [width, height], pixel);
    let corner = [(); 2].map(|()| choices.pick(&[0, 0, 1, 2, 7]));
    let [width, height, pixel, left, top] =
        [width, height, pixel, corner[0], corner[1]].map(|n| choices.mostly(n));
    let rect = Rect { x, y, width, height };
    let mut valid = (1..=4).contains(&pixel)
        && is_valid(image, pixel)
        && is_inside(rect, image)
        && is_inside(Rect { x: left, y: top, ..rect }, image);
    let (before, mut expected) = (actual.to_vec(), actual.to_vec());
    let (whole, part) = (pass(choices, &image, &mut valid), pass(choices, &rect, &mut valid));
    // SAFETY: each pointer is null, misaligned or true, and the size is no more than its buffer's.
    let status = unsafe { stridekit_scroll(whole, left, top, part, pixel) };
    let call = format_args!("a scroll of {width} by {height} of {pixel} bytes");
    judge(status, valid, call);
    for row in 0..if valid && width != 0 { height } else { 0 } {
        let from = &before[(y + row) * image.pitch + x * pixel..][..width * pixel];
        expected[(top + row) * image.pitch + left * pixel..][..width * pixel].copy_from_slice(from);
    }
    assert_same_bytes(&actual, &expected, call);
}

fn orient(rect: Rect, image: [usize; 2], orientation: u32, valid: bool) {
    let mut landed = rect;
    // SAFETY: both point to rectangles.
    let status =
        unsafe { stridekit_orient_rect(&mut landed, &rect, image[0], image[1], orientation) };
    judge(status, valid, format_args!("{image:?}, orientation {orientation}"));
    let Rect { x, y, width, height } = rect;
    if valid && width != 0 && height != 0 {
        let [a, b] =
            [[x, y], [x + width - 1, y + height - 1]].map(|at| landing(orientation, at, image));
        let expected = [0, 1].map(|i| (a[i].min(b[i]), a[i].abs_diff(b[i]) + 1));
        assert_eq!([(landed.x, landed.width), (landed.y, landed.height)], expected);
    }
}
