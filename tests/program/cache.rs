//! What both caches promise, with the builds counted.

use std::cell::Cell;

use stridekit::program::{
    Bounded, CacheStats, CapturingCache, Graph, Input, LayoutRef, Node, ProgramCache, SharedCache,
};
use stridekit::reduce::Sum;
use stridekit::{Error, View, ViewMut, s};

use crate::common::heap::without_allocating;
use crate::common::scale::scaled;
use crate::{Number, Outcome, assert_bits, evaluate, noise, numbers, softmax};

for_both_floats![nothing_allocates_from_the_build_to_the_run];

#[test]
fn a_cloned_cache_keeps_its_programs_and_goes_its_own_way() -> Outcome {
    let (x, mut dst) = ([View::new(&[1f32, 2.0], [2])?], [0.0; 2]);
    let mut original = ProgramCache::new(|g, _| Ok(g.input(0) + 0.5));
    original.program(&x)?;
    let mut clone = original.clone();
    original.clear();
    clone.run(&x, &mut dst, &mut [])?;
    assert_eq!(dst, [1.5, 2.5]);
    assert_eq!([original.stats(), clone.stats()].map(counts), [[0, 1, 0], [1, 1, 0]]);
    Ok(())
}

#[test]
fn the_default_cache_is_small() {
    assert!(size_of::<ProgramCache<f32>>() <= 24 << 10, "{}", size_of::<ProgramCache<f32>>());
}

#[test]
fn the_default_cache_holds_four_full_programs() -> Outcome {
    let mut cache = ProgramCache::<f32>::new(|g, _| {
        let sum = (1..8).fold(g.input(0), |sum, input| sum + g.input(input));
        Ok((15..64).fold(sum, |x, _| -x))
    });
    let data = [1.0; 5];
    let keys = [2, 3, 4, 5].map(|len| [View::new(&data[..len], [1, 1, len, 1, 1, 1]).unwrap(); 8]);
    for key in keys.iter().chain(&keys) {
        let dst = &mut [0.0; 5][..key[0].len()];
        cache.run(key, dst, &mut [0.0; 64])?;
        assert!(dst.iter().all(|&x| x == -8.0));
    }
    assert_eq!(counts(cache.stats()), [4, 4, 0]);
    Ok(())
}

#[test]
fn programs_with_very_many_layouts_make_room_for_each_other() -> Outcome {
    let mut cache = ProgramCache::<f32>::new(|g, _| {
        Ok((0..25).fold(g.input(0), |x, _| x.slice(&s![1..])).reduce(Sum))
    });
    let data = [1.0; 50];
    for len in [30, 40, 50, 40, 30, 50] {
        let mut sum = [0.0];
        cache.run(&[View::new(&data[..len], [len])?], &mut sum, &mut [])?;
        assert_eq!(sum, [len as f32 - 25.0]);
    }
    assert_eq!((cache.len(), counts(cache.stats())), (2, [1, 5, 3]));
    Ok(())
}

#[test]
fn a_cache_whose_build_function_has_values_fits_in_a_field() -> Outcome {
    type Boxed =
        Box<dyn for<'g> FnMut(&'g Graph<f32>, &[LayoutRef<'_>]) -> Result<Node<'g, f32>, Error>>;
    struct Model {
        inline: CapturingCache<f32, f32>,
        boxed: ProgramCache<f32, 4, Bounded, Boxed>,
    }
    let (gain, x, mut dst) = (3.0, [View::new(&[2.0], [1])?], [[0.0]; 2]);
    let mut model = Model {
        inline: CapturingCache::capturing(gain, |&gain, g, _| Ok(g.input(0) * gain)),
        boxed: ProgramCache::new(Box::new(move |g, _| Ok(g.input(0) + gain))),
    };
    model.inline.run(&x, &mut dst[0], &mut [])?;
    model.boxed.run(&x, &mut dst[1], &mut [])?;
    assert_eq!(dst, [[6.0], [5.0]]);
    Ok(())
}

fn nothing_allocates_from_the_build_to_the_run<T: Number>() -> Outcome {
    let (data, mut dst, mut scratch) = (noise::<T>(12), [T::of(0.0); 12], [T::of(0.0); 64]);
    let x = View::new(&data, [3, 4])?;
    without_allocating(|| {
        let mut cache =
            ProgramCache::new(|g, layouts| Ok(softmax(g.input(0), layouts[0].rank() - 1)));
        cache.run(&[x], &mut dst, &mut scratch)?;
        cache.run(&[x.flip(0)?], &mut dst, &mut scratch)?;
        assert_refused!(cache.run(&[x], &mut dst, &mut []), Error::ScratchTooShort { .. });
        cache.run(&[x], &mut dst, &mut scratch)
    })?;
    assert_bits(&dst, &evaluate(&[x], |g| softmax(g.input(0), 1))?);
    Ok(())
}

fn counts(stats: CacheStats) -> [u64; 3] {
    [stats.hits, stats.misses, stats.evictions]
}

/// Views of 0 to 4 elements, each with a layout of its own.
fn prefixes<T>(data: &[T; 4]) -> [[View<'_, T, 1>; 1]; 5] {
    [0, 1, 2, 3, 4].map(|len| [View::new(&data[..len], [len]).unwrap()])
}

/// The suite, for a kind of cache that `cache!(capacity, build)` makes and `run_into!` runs.
macro_rules! suite {
    () => {
        for_both_floats![
            the_key_is_every_length_and_stride_in_order,
            a_hit_reads_the_new_data_at_any_offset,
            constants_passed_as_inputs_keep_their_sign,
            the_least_recently_used_is_evicted,
            a_length_that_keeps_changing_replaces_only_its_own_programs,
            a_few_sizes_in_turn_all_come_to_stay,
            a_failed_build_evicts_nothing,
            capacity_0_builds_every_time,
            programs_can_be_removed_and_composed,
        ];

        /// The sum of the result, which is all that tests of the bookkeeping need.
        macro_rules! run {
            ($cache:ident, $inputs:expr) => {{
                let mut sum = [T::of(0.0)];
                run_into!($cache, $inputs, &mut sum).map(|()| sum[0].into())
            }};
        }

        fn the_key_is_every_length_and_stride_in_order<T: Number>() -> Outcome {
            let builds = Cell::new(0);
            cache!(cache, 8, |g, _| {
                builds.set(builds.get() + 1);
                Ok(g.input(0) + T::of(1.0))
            });
            let (data, mut dst) = (numbers::<T, 8>([0, 1, 2, 3, 4, 5, 6, 7]), [T::of(0.0); 6]);
            let cases = [
                ([3, 1], [1, 2, 3, 4, 5, 6]),
                ([5, 1], [1, 2, 3, 6, 7, 8]),
                ([1, 2], [1, 3, 5, 2, 4, 6]),
            ];
            for (strides, expected) in cases.repeat(2) {
                run_into!(cache, &[View::strided(&data, [2, 3], strides, 0)?], &mut dst)?;
                assert_bits(&dst, &expected);
            }
            // The destination is no part of the key.
            let x = View::new(&data[..6], [2, 3])?;
            run_into!(cache, &[x], &mut ViewMut::strided(&mut dst, [2, 3], [-1, 2], 1)?)?;
            assert_bits(&dst, &[4, 1, 5, 2, 6, 3]);
            assert_eq!((builds.get(), counts(cache.stats())), (3, [4, 3, 0]));

            let (flipped, flat) = (x.flip(1)?, x.reshape([6])?);
            let lists: [&[&dyn Input<T>]; 5] =
                [&[&x, &flipped], &[&flipped, &x], &[&x, &x], &[&flat], &[&x.insert_axis(0)?]];
            for (list, misses) in lists.into_iter().zip(4..) {
                run_into!(cache, list, &mut dst)?;
                assert_eq!(builds.get(), misses);
            }
            Ok(())
        }

        fn a_hit_reads_the_new_data_at_any_offset<T: Number>() -> Outcome {
            cache!(cache, 1, |g, _| Ok(g.input(0).slice(&s![1..]) * T::of(2.0)));
            let (data, mut dst) = (noise::<T>(60), [T::of(0.0); 39]);
            for start in 0..20 {
                run_into!(
                    cache,
                    &[View::new(&data, [60])?.slice(s![start..start + 40])?],
                    &mut dst
                )?;
                assert!(dst.iter().zip(&data[start + 1..]).all(|(&twice, &x)| twice == x + x));
            }
            assert_eq!(counts(cache.stats()), [19, 1, 0]);
            Ok(())
        }

        fn constants_passed_as_inputs_keep_their_sign<T: Number>() -> Outcome {
            cache!(cache, 1, |g, _| Ok((g.input(0) + g.input(1)).recip()));
            let zeros = numbers::<T, 2>([0.0, -0.0]);
            let (plus, minus) = (View::new(&zeros[..1], [])?, View::new(&zeros[1..], [])?);
            assert_eq!(run!(cache, &[minus, plus])?, f64::INFINITY);
            assert_eq!(run!(cache, &[minus, minus])?, f64::NEG_INFINITY);
            assert_eq!(counts(cache.stats()), [1, 1, 0]);
            Ok(())
        }

        fn the_least_recently_used_is_evicted<T: Number>() -> Outcome {
            cache!(cache, 3, |g, _| Ok(g.input(0).reduce(Sum)));
            let (data, mut rng) = (numbers::<T, 4>([1; 4]), crate::common::Rng(3));
            let (keys, mut recent, mut expected) = (prefixes(&data), Vec::new(), [0; 3]);
            for _ in 0..scaled(500, 30) {
                let (key, action) = (rng.below(5), rng.below(12));
                let held = recent.contains(&key);
                recent.retain(|&other| other != key);
                match action {
                    0 => assert_eq!(cache.remove(&keys[key]).is_some(), held),
                    1 => drop(cache.program(&keys[key])?),
                    _ => assert_eq!(run!(cache, &keys[key])?, key as f64),
                }
                if action != 0 {
                    expected[usize::from(!held)] += 1;
                    recent.push(key);
                }
                expected[2] += recent.drain(..recent.len().saturating_sub(3)).count() as u64;
                // If this refreshed them, the next eviction would differ.
                (0..5)
                    .for_each(|key| assert_eq!(cache.contains(&keys[key]), recent.contains(&key)));
                assert_eq!((cache.len(), counts(cache.stats())), (recent.len(), expected));
            }
            Ok(())
        }

        fn a_length_that_keeps_changing_replaces_only_its_own_programs<T: Number>() -> Outcome {
            let data = vec![T::of(1.0); 512];
            let matrix = |rows, len| [View::new(&data[..rows * len], [rows, len]).unwrap()];
            for (step, others) in [(1, 3), (7, 2)] {
                cache!(cache, 4, |g, _| Ok(g.input(0).reduce(Sum)));
                let others = &[matrix(5, 100), matrix(7, 3), matrix(9, 9)][..others];
                others.iter().try_for_each(|other| run!(cache, other).map(drop))?;
                for len in (1..scaled(200, 30)).step_by(step) {
                    // Each layer of a decoder asks for it.
                    assert_eq!(
                        [run!(cache, &matrix(2, len))?, run!(cache, &matrix(2, len))?],
                        [2.0 * len as f64; 2]
                    );
                }
                assert!(others.iter().all(|other| cache.contains(other)));
            }
            Ok(())
        }

        fn a_few_sizes_in_turn_all_come_to_stay<T: Number>() -> Outcome {
            cache!(cache, 4, |g, _| Ok(g.input(0).reduce(Sum)));
            let data = numbers::<T, 4>([1; 4]);
            for stale in [[1, 1], [2, 2], [4, 1], [1, 3]] {
                run!(cache, &[View::new(&data[..stale[0] * stale[1]], stale)?])?;
            }
            let keys = &prefixes(&data)[1..];
            for _ in 0..5 {
                keys.iter().try_for_each(|key| run!(cache, key).map(drop))?;
            }
            assert!(keys.iter().all(|key| cache.contains(key)));
            Ok(())
        }

        fn a_failed_build_evicts_nothing<T: Number>() -> Outcome {
            cache!(cache, 1, |g, layouts| match layouts[0].shape() {
                [0] => Err(Error::custom("no samples")),
                _ => Ok(g.input(0).reshape(&[2]).reduce(Sum)),
            });
            let data = numbers::<T, 4>([1; 4]);
            let keys = prefixes(&data);
            assert_eq!(run!(cache, &keys[2])?, 2.0);
            assert_eq!(run!(cache, &keys[0]).unwrap_err().to_string(), "no samples");
            assert_refused!(run!(cache, &keys[3]), Error::LengthMismatch { .. });
            assert_eq!(run!(cache, &keys[2])?, 2.0);
            assert_eq!((cache.len(), counts(cache.stats())), (1, [1, 3, 0]));
            Ok(())
        }

        fn capacity_0_builds_every_time<T: Number>() -> Outcome {
            let builds = Cell::new(0);
            cache!(cache, 0, |g, _| {
                builds.set(builds.get() + 1);
                Ok(g.input(0).reduce(Sum))
            });
            let data = numbers::<T, 4>([1; 4]);
            let key = prefixes(&data)[3];
            assert_eq!([run!(cache, &key)?, run!(cache, &key)?], [3.0; 2]);
            assert_bits(cache.program(&key)?.run_to_tensor(&key)?.as_slice(), &[3]);
            assert!(cache.is_empty() && !cache.contains(&key));
            assert_eq!((builds.get(), counts(cache.stats())), (3, [0, 3, 0]));
            Ok(())
        }

        fn programs_can_be_removed_and_composed<T: Number>() -> Outcome {
            cache!(cache, 4, |g, _| Ok(g.input(0).reduce(Sum)));
            let data = numbers::<T, 4>([1, 2, 3, 4]);
            let (keys, graph) = (prefixes(&data), Graph::<T>::new());
            let sum = graph.call(&*cache.program(&keys[4])?, &[graph.input(0)]);
            let shares = graph.compile(graph.input(0) / sum, &keys[4])?.run_to_tensor(&keys[4])?;
            assert_bits(shares.as_slice(), &[0.1, 0.2, 0.3, 0.4]);

            assert_eq!([run!(cache, &keys[2])?, run!(cache, &keys[3])?], [3.0, 6.0]);
            let removed = cache.remove(&[keys[2][0].layout()]).unwrap();
            assert_bits(removed.run_to_tensor(&keys[2])?.as_slice(), &[3]);
            assert!(cache.remove(&keys[2]).is_none() && cache.contains(&[keys[3][0].layout()]));
            cache.clear();
            assert!(cache.is_empty() && !cache.contains(&keys[3]));
            assert_eq!(counts(cache.stats()), [0, 3, 0]);
            Ok(())
        }
    };
}

mod fixed {
    use super::*;

    macro_rules! cache {
        ($name:ident, $capacity:literal, $build:expr) => {
            let mut $name = ProgramCache::<T, $capacity, Bounded, _>::with_build($build);
        };
    }
    macro_rules! run_into {
        ($cache:ident, $inputs:expr, $dst:expr) => {
            $cache.run($inputs, $dst, &mut [T::of(0.0); 8])
        };
    }
    suite!();
}

mod shared {
    use super::*;

    macro_rules! cache {
        ($name:ident, $capacity:literal, $build:expr) => {
            let $name = SharedCache::<T, _>::lru($capacity, $build);
        };
    }
    macro_rules! run_into {
        ($cache:ident, $inputs:expr, $dst:expr) => {
            $cache.run($inputs, $dst)
        };
    }
    suite!();
}
