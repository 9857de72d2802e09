//! Reductions that read less than everything twice: `Any` and `All`, and both positions at once.

use proptest::prelude::*;
use stridekit::reduce::{All, Any, ArgMinMax, Initial, Max};
use stridekit::{Error, View};

use crate::common::geometry::{Geometry, RANK, extend};
use crate::common::numbers::Type;
use crate::common::numbers::Value::{Float, Int};
use crate::common::reduction::{Case, Source, routes};
use crate::common::selection::ranked;
use crate::common::strategy::{config, recipe, shape};
use crate::common::{Rng, on_each_isa};

/// About so many of each output's elements decide it.
fn check_booleans(geometry: &Geometry, axes: &[usize], deciding: usize, rng: &mut Rng) {
    let mut order: Vec<_> = (0..geometry.shape.len()).collect();
    order.sort_by_key(|axis| axes.contains(axis));
    let count: usize = axes.iter().map(|&axis| geometry.shape[axis]).product();
    let data = Vec::from_iter((0..geometry.end()).map(|_| rng.below(count) < deciding));
    let any = Vec::from_iter(
        geometry.permuted(&order).offsets().chunks(count).map(|all| all.iter().any(|&at| data[at])),
    );
    let inverse = Vec::from_iter(data.iter().map(|x| !x));
    let view = |data| {
        View::<bool, RANK>::strided(
            data,
            extend(&geometry.shape, 1),
            extend(&geometry.strides, 0),
            geometry.first(),
        )
        .unwrap()
    };
    on_each_isa(|isa| {
        let mut results = vec![false; any.len()];
        view(&data).reduce_into(&mut results, Any, axes).unwrap();
        assert_eq!(results, any, "{isa}: {geometry:?} along {axes:?}");
        view(&inverse).reduce_into(&mut results, All, axes).unwrap();
        assert!(
            results.iter().zip(&any).all(|(all, any)| all != any),
            "{isa}: {geometry:?} along {axes:?}"
        );
        view(&data).reduce_into(&mut results, Initial(Max, true), axes).unwrap();
        assert!(!results.contains(&false));
    });
}

proptest! {
    #![proptest_config(config(500))]

    #[test]
    fn any_and_all_agree_with_a_loop(
        shape in shape(20_000).prop_filter("has elements", |shape| !shape.contains(&0)),
        axes in prop::sample::subsequence(vec![0, 1, 2, 3, 4, 5], 1..=6),
        (from, deciding, seed) in (recipe(), prop::sample::select(&[0, 1, 1, 8][..]), any::<u64>()),
    ) {
        let axes: Vec<usize> = axes.into_iter().filter(|&axis| axis < shape.len()).collect();
        check_booleans(&from.source(1, 1, &shape), &axes, deciding, &mut Rng(seed));
    }
}

#[test]
fn any_and_all_agree_on_every_route() {
    let long: &[Case] =
        if cfg!(miri) { &[] } else { &[(&[3, 2, 150_000], &[7, 150_001, 1], &[1, 2])] };
    for &(shape, strides, axes) in routes().iter().chain(long) {
        (0..3).for_each(|deciding| {
            check_booleans(&Geometry::strided(1, shape, strides), axes, deciding, &mut Rng(1))
        });
    }
}

/// Read whole, each of these would take hours.
#[test]
#[cfg(target_pointer_width = "64")]
#[cfg_attr(miri, ignore = "too large")]
fn the_rest_is_not_read() -> Result<(), Error> {
    let (data, many) = (Vec::from_iter((0..8000).map(|at| at % 1000 == 999)), 1 << 44);
    for (shape, strides) in [
        ([1, 5000, many], [0, 1, 0]),
        ([3, 2000, many], [1000, 2, 0]),
        ([40, 4000, many], [1, 1, 0]),
        ([2, 1000, many], [1, 3, 0]),
    ] {
        let (view, mut results) = (
            View::strided(&data, shape, strides, usize::from(strides[1] == 2))?,
            vec![false; shape[0]],
        );
        view.reduce_into(&mut results, Any, &[1, 2])?;
        assert!(!results.contains(&false) && !view.reduce(All)?);
        #[cfg(feature = "rayon")]
        assert!(view.par_reduce(Any)?);
    }
    Ok(())
}

#[test]
fn both_positions_are_those_of_two_searches() {
    let slabs: &[Case] = &[
        (&[2, 140_001], &[140_001, 1], &[1]),
        (&[300, 270], &[-300, 1], &[0, 1]),
        (&[270, 300], &[1, 270], &[0, 1]),
    ];
    let mut rng = Rng(1);
    for &(shape, strides, axes) in routes().iter().chain(if cfg!(miri) { &[] } else { slabs }) {
        let count: usize = axes.iter().map(|&axis| shape[axis]).product();
        let admits =
            |found, all: &[_]| found == [false, true].map(|largest| ranked(all, largest)[0]);
        let mut source = |element: Type, odd: &[_], usual| {
            let geometry = Geometry::strided(element.size(), shape, strides);
            Source::new(element, geometry, axes, &mut |_, _| {
                odd.get(rng.below(count / 2 + 3)).copied().unwrap_or(usual)
            })
        };
        source(Type::U8, &[Int(0), Int(255)], Int(5)).check_that::<u8, _>(ArgMinMax, admits);
        source(Type::F32, &[Float(-0.0), Float(0.0)], Float(-1.0))
            .check_that::<f32, _>(ArgMinMax, admits);
        source(Type::F32, &[Float(f64::NAN), Float(9.0)], Float(1.0))
            .check_that::<f32, _>(ArgMinMax, admits);
    }
}
