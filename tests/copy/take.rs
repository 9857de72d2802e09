//! Taking and putting by indices.

use proptest::prelude::*;
use stridekit::bytemuck::bytes_of;
use stridekit::reduce::IndexType;
use stridekit::{Error, View, ViewMut};

use crate::common::geometry::Geometry;
use crate::common::selection::{named, taken};
use crate::common::strategy::{Recipe, config, recipe};
use crate::common::{Buffer, GUARD, Rng, TRAILER, assert_same_bytes};

trait Index: IndexType + stridekit::bytemuck::Pod + TryFrom<i64> {}
impl<I: IndexType + stridekit::bytemuck::Pod + TryFrom<i64>> Index for I {}

/// Random positions of an axis of `len`, from either end if `I` allows, laid out by a recipe.
fn indices<I: Index>(
    rng: &mut Rng,
    len: usize,
    how: &Recipe,
    shape: &[usize],
) -> (Geometry, Buffer, Vec<i64>) {
    let geometry = how.source(size_of::<I>(), size_of::<I>(), shape);
    let (mut bytes, mut values) = (Buffer::filled(geometry.end(), 0x7F), vec![0; geometry.end()]);
    for at in geometry.offsets() {
        let either = rng.below(2 * len) as i64 - len as i64;
        values[at] = if I::try_from(either).is_ok() { either } else { !either };
        bytes[at..at + size_of::<I>()]
            .copy_from_slice(bytes_of(&I::try_from(values[at]).ok().unwrap()));
    }
    let values = geometry.offsets().into_iter().map(|at| values[at]).collect();
    (geometry, bytes, values)
}

/// `call` must make each pair's `[destination, source]` equal in turn, and change nothing else.
fn check(
    dst: &Geometry,
    src: &Geometry,
    pairs: impl Iterator<Item = [usize; 2]>,
    call: impl Fn(&mut [u8], &[u8]) -> Result<(), Error>,
) {
    let from = Buffer::random(src.end());
    let [mut actual, mut expected] = [(); 2].map(|()| Buffer::filled(dst.end() + TRAILER, GUARD));
    let (places, elements) = (dst.offsets(), src.offsets());
    for [place, element] in pairs {
        expected[places[place]..][..src.size]
            .copy_from_slice(&from[elements[element]..][..src.size]);
    }
    call(&mut actual, &from).unwrap();
    assert_same_bytes(&actual, &expected, format_args!("{src:?} to {dst:?}"));
}

fn check_all<const W: usize, I: Index>(
    shape: [usize; 3],
    listed: [usize; 2],
    axis: usize,
    [from, to, by]: &[Recipe; 3],
    rng: &mut Rng,
) {
    let src = from.source(W, 1, &shape);
    let (geometry, bytes, values) = indices::<I>(rng, shape[axis], by, &listed);
    let dst = to.destination(W, 1, &[&shape[..axis], &listed, &shape[axis + 1..]].concat());
    check(&dst, &src, (0..).zip(taken(&shape, axis, &values)).map(Into::into), |to, from| {
        src.view_of::<[u8; W], 3>(from).take_into(
            &mut dst.view_mut_of::<_, 4>(to),
            &geometry.view_of::<I, 2>(&bytes),
            axis,
        )
    });

    let mut own = shape.map(|len| if rng.below(3) == 0 { rng.below(len + 1) } else { len });
    own[axis] = listed[0];
    let (geometry, bytes, values) = indices::<I>(rng, shape[axis], by, &own);
    let (list, elements) = (geometry.view::<I>(&bytes), named(&shape, axis, &own, &values));
    let dst = to.destination(W, 1, &own);
    check(&dst, &src, (0..).zip(elements.clone()).map(Into::into), |to, from| {
        src.view::<[u8; W]>(from).take_along_into(&mut dst.view_mut(to), &list, axis)
    });
    let (dst, src) = (to.destination(W, 1, &shape), from.source(W, 1, &own));
    check(&dst, &src, elements.into_iter().zip(0..).map(Into::into), |to, from| {
        dst.view_mut::<[u8; W]>(to).put_along(&list, &src.view(from), axis)
    });
}

proptest! {
    #![proptest_config(config(1500))]

    #[test]
    fn any_layouts_agree_with_the_specification(
        lens in prop::array::uniform5(prop_oneof![1 => 0..=1usize, 8 => 1..=6usize]),
        (long, extra) in (0..5usize, 0..if cfg!(miri) { 40 } else { 300usize }),
        (axis, kind, seed) in (0..3usize, 0..4usize, any::<u64>()),
        recipes in [recipe(), recipe(), recipe()],
    ) {
        let mut lens = lens;
        lens[long] += extra;
        lens[axis] = lens[axis].max(1);
        let check = [check_all::<1, usize>, check_all::<3, i32>, check_all::<4, i64>, check_all::<8, u32>][kind];
        check([lens[0], lens[1], lens[2]], [lens[3], lens[4]], axis, &recipes, &mut Rng(seed));
    }
}

#[test]
fn negative_indices_count_from_the_end() -> Result<(), Error> {
    let (table, mut out) = (View::new(&[10, 11, 12, 20, 21, 22], [2, 3])?, [0; 6]);
    table.take_into(&mut out, &[-1, 0, -3], 1)?;
    assert_eq!(out, [12, 10, 10, 22, 20, 20]);
    table.take_into(&mut out[..2], &View::new(&[1usize], [])?, 1)?;
    assert_eq!(out[..2], [11, 21]);
    Ok(())
}

#[test]
fn an_index_out_of_range_is_named_and_nothing_is_written() -> Result<(), Error> {
    fn refused<I: IndexType>(indices: [I; 3], text: &str) {
        let (row, mut out) = (View::new(&[10, 11, 12], [3]).unwrap(), [7; 3]);
        let results = [
            row.take_into(&mut out, &indices, 0),
            row.take_along_into(&mut out, &indices, 0),
            ViewMut::new(&mut out, [3]).unwrap().put_along(&indices, &row, 0),
        ];
        for error in results.map(Result::unwrap_err) {
            assert!(
                matches!(error, Error::InvalidIndex { axis: 0, len: 3, index, .. } if index.get().to_string() == text)
            );
            assert_eq!(
                error.to_string(),
                format!("index {text} is out of range for axis 0 of length 3")
            );
        }
        assert_eq!(out, [7; 3]);
    }
    refused([0, 3, 4], "3");
    refused([-3, 2, -4], "-4");
    refused([0, 1, i64::MIN], "-9223372036854775808");
    refused([0, 1, 1i64 << 32], "4294967296");
    refused([0, 1, u32::MAX], "4294967295");
    refused([0, 1, usize::MAX], &usize::MAX.to_string());

    // An empty axis has no index, and an empty result does not excuse one.
    let none = View::<u8, 2>::new(&[], [0, 2])?;
    assert!(matches!(none.take_into(&mut [0; 2], &[0], 0), Err(Error::InvalidIndex { .. })));
    assert!(matches!(none.take_into(&mut [], &[2], 1), Err(Error::InvalidIndex { .. })));
    none.take_into(&mut [], &[0usize; 0], 0)
}

#[test]
fn shapes_that_do_not_fit_are_refused() -> Result<(), Error> {
    let (table, mut out) = (View::new(&[1u8; 6], [2, 3])?, [7; 6]);
    assert!(matches!(
        table.take_into(&mut out, &[0], 2),
        Err(Error::AxisOutOfRange { axis: 2, .. })
    ));
    assert!(matches!(
        table.take_into(&mut out, &[0], 0),
        Err(Error::LengthMismatch { expected: 3, .. })
    ));
    assert!(matches!(
        table.take_into(&mut ViewMut::new(&mut out, [6])?, &[0, 1], 0),
        Err(Error::RankMismatch { .. })
    ));
    assert!(matches!(table.take_along_into(&mut out, &[0; 6], 0), Err(Error::RankMismatch { .. })));
    let tall = View::new(&[0; 6], [3, 2])?;
    assert!(matches!(
        table.take_along_into(&mut out, &tall, 1),
        Err(Error::ShapeMismatch { axis: 0, expected: 2, actual: 3, .. })
    ));
    assert!(matches!(
        ViewMut::new(&mut out, [2, 3])?.put_along(&tall, &table, 0),
        Err(Error::ShapeMismatch { .. })
    ));
    let many = 1 << (usize::BITS / 2);
    let (wide, repeated) =
        (View::strided(&[1u8], [1, many], [0; 2], 0)?, View::strided(&[0], [many], [0], 0)?);
    assert!(matches!(wide.take_into(&mut [], &repeated, 0), Err(Error::Overflow { .. })));
    assert_eq!(out, [7; 6]);
    Ok(())
}

#[test]
#[cfg_attr(miri, ignore = "too large")]
fn long_rows_of_a_table_are_whole() -> Result<(), Error> {
    // Enough of them to be requested ahead.
    let (table, indices): (Vec<u32>, Vec<u32>) =
        ((0..7 * 1001).collect(), (0..1100).map(|i| i * i % 7).collect());
    let mut rows = vec![0; 1100 * 1001];
    View::new(&table, [7, 1001])?.take_into(&mut rows, &indices, 0)?;
    assert!(
        rows.chunks(1001)
            .zip(indices)
            .all(|(row, index)| row.iter().copied().eq(index * 1001..(index + 1) * 1001))
    );
    Ok(())
}

#[test]
fn columns_of_dense_rows_are_taken_at_every_width() -> Result<(), Error> {
    fn check<const W: usize>() -> Result<(), Error> {
        // Long enough for the next row to be requested.
        let table: Vec<[u8; W]> =
            (0..900u32).map(|i| core::array::from_fn(|k| (i >> k) as u8)).collect();
        let indices: Vec<i32> = (0..41).map(|i| i * i % 600 - 300).collect();
        let mut columns = vec![[0; W]; 3 * 41];
        View::new(&table, [3, 300])?.take_into(&mut columns, &indices, 1)?;
        let expected = table
            .chunks(300)
            .flat_map(|row| indices.iter().map(|i| row[i.rem_euclid(300) as usize]));
        assert!(columns.into_iter().eq(expected), "{W}");
        Ok(())
    }
    [check::<1>, check::<2>, check::<3>, check::<4>, check::<8>]
        .iter()
        .try_for_each(|check| check())
}

#[test]
#[cfg(feature = "alloc")]
fn new_tensors_have_the_shapes_of_the_results() -> Result<(), Error> {
    let (table, indices) =
        (View::new(&[10, 11, 12, 20, 21, 22], [2, 3])?, View::new(&[2, 0], [2, 1])?);
    let (slices, elements) = (table.take(&indices, 1)?, table.take_along(&indices, 1)?);
    assert_eq!((slices.shape(), slices.as_slice()), (&[2, 2, 1][..], &[12, 10, 22, 20][..]));
    assert_eq!((elements.shape(), elements.as_slice()), (&[2, 1][..], &[12, 20][..]));
    assert!(matches!(table.take(&[3], 1), Err(Error::InvalidIndex { .. })));
    Ok(())
}
