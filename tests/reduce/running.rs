//! Statistics of elements that come in pieces. `range` and `integers` hold them to exact arithmetic.

use stridekit::reduce::{Running, Stats, Summary};
use stridekit::{Error, View, ViewMut};

use crate::common::Rng;
use crate::common::scale::scaled;
use crate::of;

fn one_by_one(values: impl Iterator<Item = f32>) -> Running<f32> {
    let mut running = Running::new();
    values.for_each(|value| running.add(&View::new(&[value], [1]).unwrap()).unwrap());
    running
}

#[test]
fn many_pieces_do_not_drift() -> Result<(), Error> {
    // These differ only in their last place, and an `f32` sum of them would soon stand still.
    let (count, low) = (scaled(300_000, 30), 16_000_001f32);
    let stats = one_by_one((0..count).map(|at| low + (at % 3) as f32)).finish()?;
    assert_eq!((stats.count, stats.min, stats.max), (count as u64, low, low + 2.0));
    assert!(
        (stats.variance * 1.5 - 1.0).abs() < 1e-5 && (stats.mean - low - 1.0).abs() <= 1.0,
        "{stats:?}"
    );
    assert!((stats.sum / count as f32 / low - 1.0).abs() < 1e-6);

    let equal = one_by_one(std::iter::repeat_n(0.1, scaled(10_000, 20))).finish()?;
    assert_eq!((equal.mean, equal.variance, equal.std), (0.1, 0.0, 0.0));
    Ok(())
}

#[test]
fn a_piece_may_overflow_where_the_whole_does_not() -> Result<(), Error> {
    let mut running = one_by_one([3e19, -3e19].into_iter());
    assert_eq!((running.finish()?.variance, running.finish()?.std), (f32::INFINITY, 3e19));
    running.add(&View::new(&[0.0; 98], [98])?)?;
    assert!((running.finish()?.variance / 1.8e37 - 1.0).abs() < 1e-5);
    let stats = one_by_one([f32::MAX, f32::MAX, -f32::MAX].into_iter()).finish()?;
    assert_eq!((stats.sum, stats.mean), (f32::MAX, f32::MAX / 3.0));
    Ok(())
}

#[test]
fn nan_and_infinities_show_as_in_each_reduction() -> Result<(), Error> {
    const INF: f32 = f32::INFINITY;
    let cases = [
        ([1.0, f32::NAN, 2.0], "NaN NaN NaN NaN NaN NaN"),
        ([1.0, INF, 2.0], "1.0 inf inf inf NaN NaN"),
        ([-INF, INF, 2.0], "-inf inf NaN NaN NaN NaN"),
        ([-0.0, 0.0, -0.0], "-0.0 0.0 0.0 0.0 0.0 0.0"),
    ];
    for (values, expected) in cases {
        for stats in [of(Stats, &values), one_by_one(values.into_iter()).finish()?] {
            let fields = [stats.min, stats.max, stats.sum, stats.mean, stats.variance, stats.std];
            assert_eq!(fields.map(|field| format!("{field:?}")).join(" "), expected);
        }
    }
    Ok(())
}

#[test]
fn a_sample_that_misleads_costs_no_accuracy() {
    // Every sampled element is an outlier.
    let count = scaled(16_000, 1600);
    let data = Vec::from_iter(
        (0..count).map(|at| if at % (count / 16) == 0 { 1e4 + 1.0 } else { 1e4f32 }),
    );
    let (stats, share) = (of(Stats, &data), 16.0 / count as f32);
    assert!((stats.variance / (share * (1.0 - share)) - 1.0).abs() < 1e-5, "{stats:?}");
}

#[test]
fn each_channel_has_its_own() -> Result<(), Error> {
    let mut rng = Rng(1);
    let data = Vec::from_iter(
        (0..scaled(4 * 700, 4 * 9) * 3).map(|at| (at % 3 * 1000 + rng.below(50)) as u16),
    );
    let batches = View::new(&data, [4, data.len() / 12, 3])?;
    let mut channels = [Running::new(); 3];
    for batch in batches.axis_iter(0)? {
        Running::add_along(&mut ViewMut::new(&mut channels, [3])?.flip(0)?, &batch, &[0])?;
    }
    for (channel, running) in channels.iter().rev().enumerate() {
        assert_eq!(running.finish()?, batches.index_axis(2, channel)?.reduce(Stats)?);
    }
    let before = channels.map(|running| running.count());
    assert!(matches!(
        Running::add_along(&mut channels, &batches, &[1]),
        Err(Error::LengthMismatch { .. })
    ));
    assert_eq!(channels.map(|running| running.count()), before);
    Ok(())
}

#[test]
fn no_elements_have_no_statistics() -> Result<(), Error> {
    let (none, mut running) = (View::<f32, 1>::new(&[], [0])?, Running::new());
    assert!(matches!(none.reduce(Stats), Err(Error::EmptyAxis { .. })));
    running.add(&none)?;
    running.merge(&Running::default())?;
    assert_eq!(
        running.finish().unwrap_err().to_string(),
        "no elements have been added, so there are no statistics"
    );
    running.merge(&one_by_one([3.0].into_iter()))?;
    running.merge(&Running::new())?;
    assert_eq!(running.finish()?, of(Stats, &[3.0]));
    Ok(())
}

/// Its sample misleads, or its squares overflow. Alone among many, it is read again by itself.
#[test]
fn an_odd_row_has_the_same_statistics_among_others() -> Result<(), Error> {
    let mut data = Vec::from_iter((0..40 * 100).map(|at| (at * 37 % 101) as f32));
    data[..100].fill(0.0);
    data[0] = 1.0;
    data[700..800].iter_mut().for_each(|x| *x *= 1e30);
    let mut together = [Summary::default(); 40];
    View::new(&data, [40, 100])?.reduce_into(&mut together, Stats, &[1])?;
    for (row, summary) in data.chunks(100).zip(together) {
        assert_eq!(View::new(row, [100])?.reduce(Stats)?, summary);
    }
    assert!((together[0].variance / 0.0099 - 1.0).abs() < 1e-5 && together[7].std.is_finite());
    Ok(())
}
