//! Converting while moving, against a plain loop and against our own two passes in either order.

use peers::Layout;
use stridekit::{Error, View, ViewMut, s};

use super::view;
use super::ways::{Ways, plain};
use crate::case::Case;
use crate::data::Sample;

pub const MOVE_FIRST: &str = "copy, then convert";
pub const MOVE_LAST: &str = "convert, then copy";

/// `convert` of a permutation of a dense array, whose axes may be reversed. `one` does one element.
pub fn converted<T: Sample, U: Sample>(
    name: &str,
    layout: Layout,
    convert: fn(&View<T, 3>, &mut [U]) -> Result<(), Error>,
    one: impl Fn(T) -> U + Copy + 'static,
) -> Case {
    let ([planes, rows, columns], count) = (layout.shape[..].try_into().unwrap(), layout.count());
    let ([plane, row, column], first) = (layout.strides[..].try_into().unwrap(), layout.offset);
    let at = move |p: usize, y: usize, x: usize| {
        first.wrapping_add_signed(p as isize * plane + y as isize * row + x as isize * column)
    };
    let [a, b, c] = [(); 3].map(|()| layout.clone());
    let ways = Ways::new(
        format!("{}>{} {name}", T::NAME, U::NAME),
        [count; 2],
        move |src, dst| convert(&view(src, &a), dst),
        plain!(|src, dst| for (line, places) in dst.chunks_exact_mut(columns).enumerate() {
            let (p, y) = (line / rows, line % rows);
            places.iter_mut().enumerate().for_each(|(x, place)| *place = one(src[at(p, y, x)]));
        }),
    );
    let ways = match ([planes, columns], [plane, row, column]) {
        ([3, _], [1, row, 3]) if row == 3 * columns as isize => ways.or_loop(
            "loop, known channels",
            plain!(|src, dst| {
                let (r, rest) = dst.split_at_mut(count / 3);
                let (g, b) = rest.split_at_mut(count / 3);
                for (((r, g), b), pixel) in r.iter_mut().zip(g).zip(b).zip(src.as_chunks::<3>().0) {
                    (*r, *g, *b) = (one(pixel[0]), one(pixel[1]), one(pixel[2]));
                }
            }),
        ),
        ([_, 3], [plane, 1, _]) if plane == rows as isize => ways.or_loop(
            "loop, known channels",
            plain!(|src, dst| {
                let [r, g, b] = [0, 1, 2].map(|c| &src[c * count / 3..][..count / 3]);
                for (((&r, &g), &b), pixel) in
                    r.iter().zip(g).zip(b).zip(dst.as_chunks_mut::<3>().0)
                {
                    (pixel[0], pixel[1], pixel[2]) = (one(r), one(g), one(b));
                }
            }),
        ),
        _ => ways,
    };
    let ways = ways.or(MOVE_FIRST, move |src, (moved, _), dst| {
        view::<T, 3>(src, &b).copy_into(moved)?;
        convert(&View::new(moved, [1, 1, count])?, dst)
    });
    let ways = ways.or(MOVE_LAST, move |src, (_, converted), dst| {
        convert(&View::new(src, [1, 1, count])?, converted)?;
        view::<U, 3>(converted, &c).copy_into(dst)
    });
    ways.case()
}

/// The README's crop, turn and scaling to planes.
pub fn pipeline() -> Case {
    const SIDE: usize = 224;
    fn planes(pixels: &[u8]) -> Result<View<'_, u8, 3>, Error> {
        View::new(pixels, [480, 640, 3])?
            .slice(s![128..352, 208..432, ..])?
            .rotate90(-1, [0, 1])?
            .permute([2, 0, 1])
    }
    let scaled = |&x: &u8| f32::from(x) / 255.0;
    let ways = Ways::new(
        "u8>f32 crop, turn, planes 224x224x3".to_owned(),
        [480 * 640 * 3, 3 * SIDE * SIDE],
        move |src, dst| planes(src)?.map_into(dst, scaled),
        plain!(
            |src, dst| for (line, places) in dst.as_chunks_mut::<SIDE>().0.iter_mut().enumerate() {
                let at = |x: usize| ((351 - x) * 640 + 208 + line % SIDE) * 3 + line / SIDE;
                places.iter_mut().enumerate().for_each(|(x, place)| *place = scaled(&src[at(x)]));
            }
        ),
    );
    let ways = ways.or(MOVE_FIRST, move |src, (moved, _), dst| {
        let moved = &mut moved[..dst.len()];
        planes(src)?.copy_into(moved)?;
        View::new(moved, [moved.len()])?.map_into(dst, scaled)
    });
    ways.reading(3 * SIDE * SIDE).case()
}

/// `a + bᵀ`, for two squares.
pub fn sum_with_transposed(side: usize) -> Case {
    let (count, add) = (side * side, |a: &f32, b: &f32| a + b);
    let ways = Ways::new(
        format!("f32 a+b.T {side}x{side}"),
        [2 * count, count],
        move |src, dst| {
            let both = View::new(src, [2, side, side])?;
            both.index_axis(0, 0)?.zip_into(&both.index_axis(0, 1)?.transpose(), dst, add)
        },
        plain!(|src, dst| for (y, (places, a)) in
            dst.chunks_exact_mut(side).zip(src.chunks_exact(side)).enumerate()
        {
            places
                .iter_mut()
                .zip(a)
                .enumerate()
                .for_each(|(x, (place, a))| *place = a + src[count + x * side + y]);
        }),
    );
    let ways = ways.or(MOVE_FIRST, move |src, _, dst| {
        View::new(&src[count..], [side, side])?.transpose().copy_into(dst)?;
        ViewMut::new(dst, [count])?
            .zip_in_place(&View::new(&src[..count], [count])?, |b, a| *b += a)
    });
    ways.case()
}

/// `one` of each sample of interleaved pixels, with a scale and an offset for its channel.
pub fn per_channel<T: Sample, U: Sample, const C: usize>(
    pixels: usize,
    one: impl Fn(T, f32, f32) -> U + Copy + 'static,
) -> Case {
    let parameters = || {
        std::hint::black_box(
            [0.25, 1.5].map(|base| std::array::from_fn::<f32, C, _>(|c| base + c as f32)),
        )
    };
    let ways = Ways::new(
        format!("{}>{} scale and offset {pixels}x{C}", T::NAME, U::NAME),
        [pixels * C; 2],
        move |src, dst| {
            let [scales, offsets] = parameters();
            let (scales, offsets) = (View::new(&scales, [C])?, View::new(&offsets, [C])?);
            View::new(src, [pixels, C])?.zip3_into(
                &scales,
                &offsets,
                dst,
                move |&x, &scale, &offset| one(x, scale, offset),
            )
        },
        plain!(|src, dst| {
            let [scales, offsets] = parameters();
            for (out, pixel) in dst.as_chunks_mut::<C>().0.iter_mut().zip(src.as_chunks::<C>().0) {
                (0..C).for_each(|c| out[c] = one(pixel[c], scales[c], offsets[c]));
            }
        }),
    );
    ways.case()
}
