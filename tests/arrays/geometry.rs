//! New views of the same memory reach the elements that NumPy's would.

use std::collections::HashSet;

use crate::common::geometry::{Geometry, RANK, extend};
use crate::common::scale::{sample, scaled};
use crate::common::strategy::{config, recipe, shape};
use crate::common::{Buffer, Rng};
use proptest::prelude::*;
use stridekit::{Error, Slice, View, ViewMut, s};

fn items<T: Copy, const N: usize>(view: Result<View<T, N>, Error>) -> Vec<T> {
    view.unwrap().iter().copied().collect()
}

fn offsets<T, const N: usize>(view: View<T, N>, base: &[u8]) -> Vec<usize> {
    view.iter().map(|x| std::ptr::from_ref(x).addr() - base.as_ptr().addr()).collect()
}

/// Python's `range(len)[start:stop:step]`.
fn python(len: usize, start: Option<isize>, stop: Option<isize>, step: isize) -> Vec<usize> {
    let bound = |at: isize| if at < 0 { at as i128 + len as i128 } else { at as i128 };
    let (start, stop) = (start.map(bound), stop.map(bound));
    let mut all: Vec<i128> = (0..len as i128).collect();
    if step > 0 {
        all.retain(|&i| start.is_none_or(|at| i >= at) && stop.is_none_or(|at| i < at));
    } else {
        all.retain(|&i| start.is_none_or(|at| i <= at) && stop.is_none_or(|at| i > at));
        all.reverse();
    }
    all.into_iter().step_by(step.unsigned_abs()).map(|i| i as usize).collect()
}

#[test]
fn every_small_or_extreme_slice_matches_python() {
    let numbers = || sample(-8..=8, 3).chain([isize::MIN, isize::MIN + 1, isize::MAX]);
    let bounds = || numbers().map(Some).chain([None]);
    for len in sample(0..=6, 1) {
        let data: Vec<usize> = (0..len).collect();
        let view = View::new(&data, [len]).unwrap();
        for (start, stop) in bounds().flat_map(|start| bounds().map(move |stop| (start, stop))) {
            for step in numbers().filter(|&step| step != 0) {
                let slice = Slice::new(start, stop, step);
                assert_eq!(items(view.slice([slice])), python(len, start, stop, step), "{slice:?}");
            }
        }
    }
}

#[test]
fn a_negative_step_walks_from_start_down_to_stop() {
    let view = View::new(&[11, 22, 33, 44, 55, 66, 77], [7]).unwrap();
    assert_eq!(items(view.slice(s![5..1;-2])), [66, 44]);
    assert_eq!(items(view.slice(s![1..5;-2])), []);
    assert_eq!(items(view.slice(s![6..isize::MIN;-3])), [77, 44, 11]);
    assert_eq!(items(view.slice(s![6..isize::MAX;-1])), []);
}

#[test]
fn every_kind_of_range_is_a_slice() {
    let view = View::new(&[0, 1, 2, 3, 4], [5]).unwrap();
    let cases: [([Slice; 1], &[i32]); 16] = [
        ([Slice::default()], &[0, 1, 2, 3, 4]),
        (s![..;2], &[0, 2, 4]),
        (s![1usize..3], &[1, 2]),
        (s![3isize..], &[3, 4]),
        (s![..-3], &[0, 1]),
        (s![1..=3], &[1, 2, 3]),
        (s![-2..=-1], &[3, 4]),
        (s![..=0], &[0]),
        (s![3..=0;-1], &[3, 2, 1, 0]),
        (s![..=-2;-1], &[4, 3]),
        (s![3..usize::MAX], &[3, 4]),
        (s![3..=usize::MAX], &[3, 4]),
        (s![usize::MAX..], &[]),
        (s![3..u32::MAX], &[3, 4]),
        (s![i64::MIN..-3], &[0, 1]),
        (s![(1u64 << 32)..], &[]),
    ];
    for (slices, expected) in cases {
        assert_eq!(items(view.slice(slices)), expected, "{slices:?}");
    }
}

#[test]
fn an_empty_result_does_not_move_the_pointer() -> Result<(), Error> {
    let view = View::new(&[0; 6], [2, 3])?;
    let reversed = view.slice(s![.., 0..0])?.flip(1)?.flip(0)?;
    assert_eq!((reversed.shape(), reversed.as_ptr()), ([2, 0], view.as_ptr()));

    let view = View::strided(&[0; 2], [1, 2], [1000, 1], 0)?;
    let past = view.slice(s![1..1, ..])?;
    assert_eq!((past.shape(), past.as_ptr()), ([0, 2], view.as_ptr()));

    let view = View::<i32, 2>::new(&[], [3, 0])?;
    let row = view.index_axis(0, 2)?;
    assert_eq!((row.shape(), row.as_ptr()), ([0], view.as_ptr()));
    Ok(())
}

#[test]
fn positive_turns_are_counter_clockwise() {
    let view = View::new(&[1, 2, 3, 4, 5, 6], [2, 3]).unwrap();
    let turned = [[1, 2, 3, 4, 5, 6], [3, 6, 2, 5, 1, 4], [6, 5, 4, 3, 2, 1], [4, 1, 5, 2, 6, 3]];
    for turns in (-5..=5).chain([i32::MIN, i32::MAX]) {
        let quarter = turns.rem_euclid(4) as usize;
        assert_eq!(items(view.rotate90(turns, [0, 1])), turned[quarter]);
        assert_eq!(items(view.rotate90(turns, [1, 0])), turned[(4 - quarter) % 4]);
    }
}

#[test]
fn broadcasting_aligns_last_axes_and_may_empty_one() -> Result<(), Error> {
    let column = View::new(&[1, 2], [2, 1])?;
    assert_eq!(items(column.broadcast([2, 2, 2])), [1, 1, 2, 2, 1, 1, 2, 2]);
    assert_eq!(column.broadcast([2, 0])?.shape(), [2, 0]);
    assert!(View::<i32, 1>::new(&[], [0])?.broadcast([2]).is_err());
    assert!(View::<i32, 1>::new(&[], [0])?.broadcast([1]).is_err());
    Ok(())
}

#[test]
fn windows_slide_along_one_axis() -> Result<(), Error> {
    let view = View::new(&[1, 2, 3, 4, 5, 6], [2, 3])?;
    assert_eq!(items(view.flip(1)?.windows(1, 2)), [3, 2, 2, 1, 6, 5, 5, 4]);
    assert_eq!(items(view.windows(0, 2)), [1, 4, 2, 5, 3, 6]);
    assert_eq!(view.windows(1, 3)?.shape(), [2, 1, 3]);
    assert_eq!(view.windows(1, 0)?.shape(), [2, 4, 0]);
    Ok(())
}

#[test]
fn channels_pack_into_pixels_and_back() -> Result<(), Error> {
    let mut data = [1u16, 2, 3, 0, 4, 5, 6, 0];
    let channels = View::new(&data, [2, 4])?.slice(s![..;-1, ..3])?;
    assert_eq!(items(channels.pack::<3>()), [[4, 5, 6], [1, 2, 3]]);
    assert_eq!(channels.pack::<3>()?.unpack()?.layout(), channels.layout());
    assert_eq!(items(channels.slice(s![.., 1..2])?.pack::<1>()), [[5], [2]]);
    assert_eq!(channels.slice(s![.., ..0])?.pack::<0>()?.unpack()?.shape(), [2, 0]);

    let mut pixels = ViewMut::new(&mut data, [2, 4])?.slice(s![.., ..3])?.pack::<3>()?;
    pixels[[0]] = [7, 8, 9];
    pixels.unpack()?[[1, 2]] = 10;
    assert_eq!(data, [7, 8, 9, 0, 4, 5, 10, 0]);
    Ok(())
}

#[test]
fn mutable_views_transform_like_shared_ones() -> Result<(), Error> {
    macro_rules! chain {
        ($view:expr) => {{
            let turned = $view.reshape([2, 3, 4])?.rotate90(1, [2, 0])?.permute([1, 2, 0])?;
            turned.flip(0)?.slice(s![1.., ..;2, ..])?.insert_axis(1)?.index_axis(3, 1)?
        }};
    }
    let mut data: Vec<i32> = (0..24).collect();
    let expected = items(Ok(chain!(View::new(&data, [24])?)));
    let (first, second) = chain!(ViewMut::new(&mut data, [24])?).split_at(0, 1)?;
    assert!(expected.len() > 1 && first.iter().chain(&second).eq(&expected));
    Ok(())
}

proptest! {
    #![proptest_config(config(500))]

    #[test]
    fn transforms_reach_the_right_elements_of_any_layout(
        shape in shape(500),
        recipe in recipe(),
        axes in Just([0, 1, 2, 3, 4, 5]).prop_shuffle(),
        (axis, at) in (0..3usize, any::<prop::sample::Index>()),
    ) {
        let model = recipe.source(3, 1, &extend(&shape, 1));
        let bytes = Buffer::filled(model.end(), 0);
        let view = model.view::<[u8; 3]>(&bytes);
        let all = model.offsets();
        let (len, inner) = (model.shape[axis], model.shape[axis + 1..].iter().product::<usize>());
        let select = |keep: &dyn Fn(usize) -> bool| -> Vec<usize> {
            (0..all.len()).filter(|i| keep(i / inner % len)).map(|i| all[i]).collect()
        };

        prop_assert_eq!(&offsets(view, &bytes), &all);
        prop_assert_eq!(view.is_contiguous(), all.windows(2).all(|pair| pair[1] == pair[0] + 3));
        prop_assert_eq!(offsets(view.permute(axes)?, &bytes), model.permuted(&axes).offsets());
        prop_assert_eq!(&offsets(view.insert_axis(axes[0] + 1)?, &bytes), &all);

        let mirror = |i: usize| all[i + (len - 1) * inner - 2 * (i / inner % len) * inner];
        prop_assert_eq!(offsets(view.flip(axis)?, &bytes), Vec::from_iter((0..all.len()).map(mirror)));

        let mid = at.index(len + 1);
        let (before, after) = view.split_at(axis, mid)?;
        prop_assert_eq!(offsets(before, &bytes), select(&|i| i < mid));
        prop_assert_eq!(offsets(after, &bytes), select(&|i| i >= mid));
        if mid < len {
            prop_assert_eq!(offsets(view.index_axis(axis, mid)?, &bytes), select(&|i| i == mid));
        }

        let mut slices = [Slice::ALL; RANK];
        slices[axis] = Slice::from(mid..).with_step(3);
        let stepped = select(&|i| i >= mid && (i - mid).is_multiple_of(3));
        prop_assert_eq!(offsets(view.slice(slices)?, &bytes), stepped);
    }
}

#[test]
fn reshape_succeeds_exactly_when_strides_can_express_it() {
    let (mut rng, bytes) = (Rng(1), [0u8; 2048]);
    let mut outcomes = [0; 2];
    let rounds = scaled(20_000, 40);
    for _ in 0..rounds {
        let old = [(); 3].map(|()| [1, 2, 3, 4, 6][rng.below(5)]);
        let mut model = Geometry::dense(1, &old);
        for stride in &mut model.strides {
            *stride *= [1, 1, 1, 1, -1, 2, 0][rng.below(7)];
        }
        let mut new = [1; 4];
        let mut left = model.count();
        while let Some(factor) = [2, 3].into_iter().find(|&factor| left.is_multiple_of(factor)) {
            new[rng.below(4)] *= factor;
            left /= factor;
        }

        // The only candidate for each stride is the distance to the next position of its axis.
        let all = model.offsets();
        let steps = Geometry::dense(1, &new).strides;
        let stride = |&step: &isize| all[step as usize % all.len()] as isize - all[0] as isize;
        let strides: Vec<_> = steps.iter().map(stride).collect();
        let candidate = Geometry::strided(1, &new, &strides).offsets();
        let possible = candidate.iter().zip(&all).all(|(a, b)| a + all[0] == b + candidate[0]);

        match model.view::<u8>(&bytes).reshape(new) {
            Ok(view) => assert_eq!((view.shape(), offsets(view, &bytes)), (new, all)),
            Err(error) => {
                assert!(!possible && matches!(error, Error::NeedsCopy { .. }), "{model:?} {new:?}")
            }
        }
        outcomes[usize::from(possible)] += 1;
    }
    assert!(outcomes.iter().all(|&count| count > rounds / 10), "{outcomes:?}");
}

#[test]
fn an_empty_view_takes_any_empty_shape() {
    let view = View::new(&[0; 6], [2, 3]).unwrap().permute([1, 0]).unwrap();
    assert_eq!(view.slice(s![.., ..0]).unwrap().reshape([5, 0, 7]).unwrap().shape(), [5, 0, 7]);
}

#[test]
fn accepted_views_stay_in_bounds_and_mutable_ones_never_overlap() {
    let (mut rng, mut bytes) = (Rng(1), [0u8; 60]);
    let mut accepted = 0;
    let rounds = scaled(30_000, 60);
    for _ in 0..rounds {
        let shape = [(); 3].map(|()| 1 + rng.below(3));
        let strides = [(); 3].map(|()| rng.below(41) as isize - 20);
        let offset = rng.below(64);

        let model = Geometry { size: 3, shape: shape.into(), strides: strides.into(), lead: 0 };
        let inside = offset >= model.first() && offset - model.first() + model.end() <= bytes.len();
        let touched: HashSet<_> = model.offsets().into_iter().flat_map(|at| at..at + 3).collect();

        let shared = View::<[u8; 3], 3>::from_bytes(&bytes, shape, strides, offset);
        assert_eq!(shared.is_ok(), inside, "{model:?} at {offset}");
        if ViewMut::<[u8; 3], 3>::from_bytes(&mut bytes, shape, strides, offset).is_ok() {
            assert!(inside && touched.len() == 3 * model.count(), "{model:?} at {offset}");
            accepted += 1;
        }
    }
    assert!(accepted > rounds / 15, "{accepted}");
}

#[test]
fn overlap_is_refused_only_for_mutable_views() {
    let mut data = [0; 8];
    // The last does not overlap, but is a documented false alarm.
    for (shape, strides) in [([2, 2], [0, 1]), ([2, 3], [2, 1]), ([2, 3], [3, 2])] {
        assert!(View::strided(&data, shape, strides, 0).is_ok());
        assert!(matches!(
            ViewMut::strided(&mut data, shape, strides, 0),
            Err(Error::Overlap { .. })
        ));
    }
    assert!(ViewMut::strided(&mut data, [1, 2, 2], [1, 4, 1], 0).is_ok());
}

#[test]
fn an_exhausted_inclusive_range_selects_nothing() {
    let mut range = 0..=2;
    range.by_ref().for_each(drop);
    assert!(View::new(&[1, 2, 3], [3]).unwrap().slice([range.into()]).unwrap().is_empty());
}
