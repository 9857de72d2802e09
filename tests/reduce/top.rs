//! The best `k` along an axis.

use proptest::prelude::*;
use stridekit::bytemuck::Pod;
use stridekit::select::{Largest, Ranking, Smallest};
use stridekit::{Element, Error, View, ViewMut};

use crate::common::geometry::Geometry;
use crate::common::numbers::Type;
use crate::common::numbers::Value::{self, Float, Int};
use crate::common::reduction::Source;
use crate::common::selection::{lanes, ranked};
use crate::common::strategy::{Recipe, config, recipe, shape};
use crate::common::{Buffer, GUARD, Rng, on_each_isa};

fn check<T: Element + Pod>(
    src: &Source,
    k: usize,
    ranking: impl Ranking,
    largest: bool,
    to: &[Recipe; 2],
) {
    let (axis, mut shape) = (src.axes[0], src.geometry.shape.clone());
    shape[axis] = k;
    let places: [Geometry; 2] = [
        to[0].destination(size_of::<T>(), size_of::<T>(), &shape),
        to[1].destination(4, 4, &shape),
    ];
    let offsets = places.each_ref().map(Geometry::offsets);
    let mut expected = places.each_ref().map(|places| Buffer::filled(places.end(), GUARD));
    for (lane, all) in lanes(&shape, axis).into_iter().zip(src.outputs()) {
        for (at, position) in lane.into_iter().zip(ranked(all, largest)) {
            src.element.write(&mut expected[0], offsets[0][at], all[position]);
            Type::U32.write(&mut expected[1], offsets[1][at], Int(position as i128));
        }
    }
    on_each_isa(|isa| {
        let [mut values, mut positions] =
            places.each_ref().map(|places| Buffer::filled(places.end(), GUARD));
        src.view::<T>()
            .top_k_into(
                &mut places[0].view_mut(&mut values),
                &mut places[1].view_mut::<u32>(&mut positions),
                ranking,
                axis,
            )
            .unwrap();
        assert!(
            *positions == *expected[1] && *values == *expected[0],
            "{isa}: the best {k} of {src}"
        );
    });
}

/// Noise, few values, a rise or a fall, each with some of the values that are hard to order.
fn value(element: Type, style: usize, at: usize, rng: &mut Rng) -> Value {
    let [least, greatest] = element.limits();
    let odd = [least, greatest, Float(f64::NAN), Float(-0.0), Float(0.0), Float(-1e-45)];
    match (odd.get(rng.below([40, 4000][style / 4])), style % 4) {
        (Some(&odd), _) => odd,
        (_, 0) => element.factor(rng),
        (_, 1) => Int(rng.below(3) as i128),
        (_, 2) => Int((at / 3 + rng.below(2)) as i128),
        _ => Int(200 - at as i128 / 2),
    }
}

proptest! {
    #![proptest_config(config(1500))]

    #[test]
    fn any_layout_agrees_with_a_stable_sort(
        shape in shape(3000).prop_filter("has lanes", |shape| !shape.is_empty() && !shape.contains(&0)),
        (kind, style, seed) in (0..4usize, 0..8usize, any::<u64>()),
        (from, to) in (recipe(), [recipe(), recipe()]),
    ) {
        let (element, rng) = ([Type::F32, Type::F64, Type::U8, Type::I16][kind], &mut Rng(seed));
        let longest = (0..shape.len()).max_by_key(|&axis| shape[axis]).unwrap();
        let axis = if rng.below(4) == 0 { rng.below(shape.len()) } else { longest };
        let k = rng.below(shape[axis] + 1).min([3, 20, usize::MAX][rng.below(3)]);
        let geometry = from.source(element.size(), element.size(), &shape);
        let src = Source::new(element, geometry, &[axis], &mut |_, at| value(element, style, at, rng));
        match element {
            Type::F32 => check::<f32>(&src, k, Largest, true, &to),
            Type::F64 => check::<f64>(&src, k, Smallest, false, &to),
            Type::U8 => check::<u8>(&src, k, Smallest, false, &to),
            _ => check::<i16>(&src, k, Largest, true, &to),
        }
    }
}

#[test]
fn ties_go_to_the_first() -> Result<(), Error> {
    let (row, mut values, mut positions) =
        (View::new(&[7u8, 0, 9, 7, 9, 7], [6])?, [0; 3], [0u32; 3]);
    row.top_k_into(&mut values, &mut positions, Largest, 0)?;
    assert_eq!((values, positions), ([9, 9, 7], [2, 4, 0]));
    row.top_k_into(&mut values, &mut positions, Smallest, 0)?;
    assert_eq!((values, positions), ([0, 7, 7], [1, 0, 3]));
    Ok(())
}

#[test]
#[cfg_attr(miri, ignore = "too large")]
fn long_columns_are_searched_in_pieces() -> Result<(), Error> {
    let mut rng = Rng(1);
    let src = Source::new(Type::F32, Geometry::dense(4, &[2500, 19]), &[0], &mut |_, _| {
        Type::F32.factor(&mut rng)
    });
    let (mut values, mut positions) = ([0f32; 4 * 19], [0u32; 4 * 19]);
    src.view().top_k_into(&mut values, &mut positions, Largest, 0)?;
    for (column, all) in src.outputs().enumerate() {
        assert_eq!(
            [0, 1, 2, 3].map(|row| positions[row * 19 + column] as usize),
            ranked(all, true)[..4]
        );
    }
    Ok(())
}

#[test]
fn destinations_that_do_not_fit_are_refused() -> Result<(), Error> {
    let (rows, mut values, mut positions) = (View::new(&[1u8; 6], [2, 3])?, [7; 8], [7u32; 8]);
    let error = rows.top_k_into(&mut values, &mut positions, Smallest, 1).unwrap_err();
    assert_eq!(error.to_string(), "the best 4 were asked of axis 1, which has only 3");
    let mut refusal = |[a, b]: [usize; 2], axis| {
        rows.top_k_into(&mut values[..a], &mut positions[..b], Smallest, axis).unwrap_err()
    };
    assert!(matches!(refusal([4, 2], 1), Error::LengthMismatch { expected: 4, actual: 2, .. }));
    assert!(matches!(refusal([3, 3], 1), Error::LengthMismatch { .. }));
    assert!(matches!(refusal([2, 2], 2), Error::AxisOutOfRange { .. }));
    let error = rows.top_k_into(
        &mut ViewMut::new(&mut values[..3], [3, 1])?,
        &mut positions[..2],
        Smallest,
        1,
    );
    assert!(matches!(error, Err(Error::ShapeMismatch { axis: 0, .. })));
    #[cfg(target_pointer_width = "64")]
    {
        let error = View::strided(&[1u8], [1 << 33], [0], 0)?.top_k_into(
            &mut values,
            &mut positions,
            Smallest,
            0,
        );
        assert!(matches!(error, Err(Error::IndexOverflow { .. })));
    }
    assert_eq!((values, positions), ([7; 8], [7; 8]));
    Ok(())
}
