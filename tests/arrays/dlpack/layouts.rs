//! Random layouts, against index arithmetic in `i128`.

use stridekit::dlpack::{Borrowed, Metadata, Versioned};

use super::producer::Offer;
use crate::common::Rng;
use crate::common::scale::scaled;

const CASES: usize = scaled(20_000, 40);
const LEN: i32 = 24;

/// Mostly small numbers, and some whose products wrap to small ones.
fn random_layout(rng: &mut Rng) -> (Vec<i64>, Vec<i64>, usize) {
    const HUGE: [i64; 6] = [i64::MIN, i64::MAX, 1 << 62, -(1 << 62), 1 << 32, 1 << 30];
    let rank = rng.below(4);
    let shape = (0..rank).map(|_| [0, 1, 1, 2, 2, 2, 3, 3, 5][rng.below(9)]).collect();
    let stride = |_| match rng.below(12) {
        0 => HUGE[rng.below(HUGE.len())],
        _ => rng.below(10) as i64 - 3,
    };
    (shape, (0..rank).map(stride).collect(), rng.below(LEN as usize + 1))
}

/// The position of each element, in row-major order.
fn positions(shape: &[i64], strides: &[i64], first: usize) -> Vec<i128> {
    shape.iter().zip(strides).fold(vec![first as i128], |outer, (&len, &stride)| {
        let steps = |at| (0..len).map(move |i| at + i128::from(i) * i128::from(stride));
        outer.into_iter().flat_map(steps).collect()
    })
}

#[test]
fn an_export_succeeds_exactly_when_its_elements_are_in_bounds_and_imports_agree() {
    let (mut rng, mut accepted) = (Rng(6), 0);
    for _ in 0..CASES {
        let (shape, strides, first) = random_layout(&mut rng);
        let case = format!("{shape:?} {strides:?} {first}");
        let (positions, byte_offset) = (positions(&shape, &strides, first), 4 * first as u64);
        let metadata = Metadata::strided(&shape, &strides).with_byte_offset(byte_offset);
        let export = |metadata| Versioned::export(Vec::from_iter(0..LEN), metadata);

        let in_bounds = positions.iter().all(|at| (0..LEN.into()).contains(at));
        let backwards = !positions.is_empty()
            && shape.iter().zip(&strides).any(|(&len, &stride)| len > 1 && stride < 0);
        assert_eq!(export(metadata).is_ok(), in_bounds && !backwards, "{case}");
        let exported = export(metadata.allow_negative_strides());
        assert_eq!(exported.is_ok(), in_bounds, "{case}");
        let Ok(exported) = exported else { continue };
        accepted += 1;

        // Each element is its own position.
        let expected = Vec::from_iter(positions.iter().map(|&at| at as i32));
        let view = exported.view::<i32>().unwrap();
        assert!(view.iter().eq(&expected), "{case}");
        let dense = expected.windows(2).all(|pair| pair[1] == pair[0] + 1);
        assert_eq!(exported.is_contiguous(), dense, "{case}");

        let mut storage = [0; 6];
        let lent = Borrowed::from_view(&view, &mut storage);
        assert_eq!(lent.is_ok(), !backwards, "{case}");
        assert!(lent.iter().all(|lent| lent.strides() == exported.strides()), "{case}");

        let bytes = (0..LEN).flat_map(i32::to_ne_bytes).collect();
        let offer = Offer { bytes, byte_offset, ..Offer::new(&shape, Some(&strides)) };
        assert_eq!(offer.elements(), expected, "{case}");
        let repeats = (0..expected.len()).any(|i| expected[..i].contains(&expected[i]));
        assert!(!repeats || offer.versioned().unwrap().view_mut::<i32>().is_err(), "{case}");
    }
    assert!((CASES / 4..CASES * 9 / 10).contains(&accepted), "{accepted} accepted");
}
