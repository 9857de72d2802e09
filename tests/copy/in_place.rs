//! Moving a view's elements within it, against the same from a copy of the memory.

use stridekit::bytemuck::Pod;
use stridekit::{Error, Slice, ViewMut, s};

use crate::common::geometry::{Geometry, extend};
use crate::common::scale::scaled;
use crate::common::{Buffer, Rng, TRAILER, assert_same_bytes, on_each_isa};

/// Requires `run` to give the elements of `to` the old values of `from`, which lie within `whole`.
fn check(
    whole: &Geometry,
    from: &Geometry,
    to: &Geometry,
    run: impl Fn(&mut [u8]) -> Result<(), Error>,
) {
    let [old, mut expected] = [(); 2].map(|()| Buffer::random(whole.end() + TRAILER));
    from.zip(to, |from, to| {
        expected[to..][..whole.size].copy_from_slice(&old[from..][..whole.size])
    });
    on_each_isa(|isa| {
        let mut actual = Buffer::random(old.len());
        run(&mut actual).unwrap();
        assert_same_bytes(&actual, &expected, format_args!("{isa}: {from:?} to {to:?}"));
    });
}

fn random<T>(rng: &mut Rng) -> Geometry {
    let mut shape =
        vec![rng.below(scaled(90, 30)), 1 + rng.below(scaled(130, 20)), 1 + rng.below(4)];
    shape.rotate_left(rng.below(3));
    Geometry::scattered(rng, size_of::<T>(), &shape)
}

fn check_flip<T: Pod>(rng: &mut Rng) {
    let (whole, axis) = (random::<T>(rng), rng.below(3));
    check(&whole, &whole.clone().flipped(axis), &whole, |bytes| {
        whole.view_mut::<T>(bytes).flip_in_place(axis)
    });
}

fn check_shift<T: Pod>(rng: &mut Rng) {
    let whole = random::<T>(rng);
    // Mostly a little less than all of an axis, so that the two overlap.
    let shape: Vec<_> = whole
        .shape
        .iter()
        .map(|&len| len - [rng.below(3).min(len), rng.below(len + 1)][rng.below(4) / 3])
        .collect();
    let [from, to]: [Vec<_>; 2] = [(); 2].map(|()| {
        whole.shape.iter().zip(&shape).map(|(all, len)| rng.below(all - len + 1)).collect()
    });
    let part = |corner: &[usize]| {
        let part = Geometry { shape: shape.clone(), ..whole.clone() };
        let offset: isize =
            corner.iter().zip(&whole.strides).map(|(&at, stride)| at as isize * stride).sum();
        let lead = whole.first().wrapping_add_signed(offset).wrapping_sub(part.first());
        let is_empty = part.count() == 0;
        part.after(if is_empty { 0 } else { lead })
    };
    let slices: Vec<_> =
        from.iter().zip(&shape).map(|(&at, len)| Slice::from(at..at + len)).collect();
    check(&whole, &part(&from), &part(&to), |bytes| {
        whole.view_mut::<T>(bytes).copy_within(extend(&slices, Slice::ALL), extend(&to, 0))
    });
}

#[test]
fn any_axis_of_any_layout_is_flipped() {
    let mut rng = Rng(1);
    for _ in 0..scaled(60, 2) {
        check_flip::<u8>(&mut rng);
        check_flip::<[u8; 3]>(&mut rng);
        check_flip::<u32>(&mut rng);
    }
}

#[test]
fn any_part_is_copied_over_any_other() {
    let mut rng = Rng(2);
    for _ in 0..scaled(100, 2) {
        check_shift::<u8>(&mut rng);
        check_shift::<[u16; 3]>(&mut rng);
    }
}

#[test]
fn values_that_own_memory_are_flipped() -> Result<(), Error> {
    let mut words = ["a", "b", "c", "d", "e", "f"].map(String::from);
    ViewMut::new(&mut words, [2, 3])?.flip_in_place(1)?;
    assert_eq!(words, ["c", "b", "a", "f", "e", "d"]);
    Ok(())
}

#[test]
fn bad_arguments_change_nothing() -> Result<(), Error> {
    let mut data = [1, 2, 3, 4, 5, 6];
    let mut view = ViewMut::new(&mut data, [2, 3])?;
    assert!(matches!(view.flip_in_place(2), Err(Error::AxisOutOfRange { axis: 2, rank: 2, .. })));
    let mut refusal = |from, to| view.copy_within(from, to).unwrap_err().to_string();
    assert_eq!(refusal(s![.., 1..], [0, 2]), "index 3 is out of range for axis 1 of length 3");
    assert_eq!(refusal(s![.., ..0], [0, 4]), "index 4 is out of range for axis 1 of length 3");
    assert!(refusal(s![.., 1..], [usize::MAX, 0]).ends_with("for axis 0 of length 2"));
    assert_eq!(
        refusal(s![.., ..;-1], [0, 0]),
        "the slice of axis 1 has a step of -1, and must have one of 1"
    );
    assert_eq!(data, [1, 2, 3, 4, 5, 6]);
    Ok(())
}
