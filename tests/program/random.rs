//! Random graphs against the same steps done one at a time, bit for bit.

use stridekit::DynViewMut;
use stridekit::program::{Input, Program, Unbounded};

use crate::common::geometry::Geometry;
use crate::common::heap::without_allocating;
use crate::common::scale::scaled;
use crate::common::{Rng, on_each_isa};
use crate::stepwise::{Stepwise, random_program};
use crate::{Number, Outcome, bits};

for_both_floats![
    small_graphs_give_the_bits_of_their_steps,
    #[cfg_attr(miri, ignore = "too large")]
    large_graphs_do_in_blocks_and_slabs
];

/// Checks one graph on inputs that broadcast to `shape`, and returns its steps.
fn check<T: Number>(seed: u64, shape: &[usize], dense_in_8: usize) -> String {
    let rng = &mut Rng(seed);
    let geometry = |rng: &mut Rng, shape: &[usize]| {
        if rng.below(8) < dense_in_8 {
            Geometry::dense(1, shape)
        } else {
            Geometry::scattered(rng, 1, shape)
        }
    };
    let input = |i| {
        let mut shape = shape.to_vec();
        if i > 0 && rng.below(2) == 0 {
            shape.drain(..rng.below(shape.len() + 1));
            shape.iter_mut().for_each(|len| *len = if rng.below(3) == 0 { 1 } else { *len });
        }
        Stepwise::laid_out(geometry(rng, &shape), || T::of(rng.signed_unit() * 3.0))
    };
    let inputs: Vec<_> = (0..1 + seed % 3).map(input).collect();
    let steps = 1 + rng.below(16);
    let (program, expected) = random_program(rng, &inputs, steps, true);
    assert_eq!(program.output_shape(), expected.shape, "seed {seed}");

    let views: Vec<_> = inputs.iter().map(Stepwise::view).collect();
    let guard = T::of(-77.0);
    let dst = Stepwise::laid_out(geometry(rng, &expected.shape), || guard);
    let mut right = dst.data.to_vec();
    let place = |data| DynViewMut::strided(data, &dst.shape, &dst.strides, dst.first).unwrap();
    expected.view().copy_into(&mut place(&mut right)).unwrap();
    on_each_isa(|isa| {
        let (mut actual, lead) = (dst.data.to_vec(), rng.below(16));
        let mut scratch = vec![guard; lead + program.scratch_len() + 32];
        let room = lead..lead + program.scratch_len();
        let mut target =
            DynViewMut::strided(&mut actual, &dst.shape, &dst.strides, dst.first).unwrap();
        without_allocating(|| program.run(&views, &mut target, &mut scratch[room.clone()]))
            .unwrap();
        let wrong = actual.iter().zip(&right).position(|(&a, &b)| bits(a) != bits(b));
        assert_eq!(wrong, None, "seed {seed} on {isa}:\n{program}");
        scratch.drain(room);
        assert!(scratch.iter().all(|&x| x == guard));
    });
    #[cfg(feature = "rayon")]
    {
        let mut actual = dst.data.to_vec();
        let mut target =
            DynViewMut::strided(&mut actual, &dst.shape, &dst.strides, dst.first).unwrap();
        program.par_run(&views, &mut target).unwrap();
        assert!(
            actual.iter().zip(&right).all(|(&a, &b)| bits(a) == bits(b)),
            "seed {seed} on threads:\n{program}"
        );
    }
    if expected.shape == inputs[0].shape {
        check_in_place(&program, &inputs, &expected, seed);
    }
    program.to_string()
}

fn check_in_place<T: Number>(
    program: &Program<T, Unbounded>,
    inputs: &[Stepwise<T>],
    expected: &Stepwise<T>,
    seed: u64,
) {
    let (x, views) = (&inputs[0], Vec::from_iter(inputs[1..].iter().map(Stepwise::view)));
    let others: Vec<_> = views.iter().map(|view| view as &dyn Input<T>).collect();
    let changed = |change: &dyn Fn(&mut DynViewMut<'_, T>) -> Outcome| {
        let mut data = x.data.to_vec();
        change(&mut DynViewMut::strided(&mut data, &x.shape, &x.strides, x.first).unwrap())
            .unwrap();
        Vec::from_iter(data.into_iter().map(bits))
    };
    let right = changed(&|x| expected.view().copy_into(x));
    let actual = changed(&|x| {
        program.run_in_place(x, &others, &mut vec![T::of(0.0); program.scratch_len_in_place()])
    });
    assert!(actual == right, "seed {seed} in place:\n{program}");
    #[cfg(feature = "rayon")]
    assert!(
        changed(&|x| program.par_run_in_place(x, &others)) == right,
        "seed {seed} in place on threads:\n{program}"
    );
}

fn small_graphs_give_the_bits_of_their_steps<T: Number>() -> Outcome {
    let mut rng = Rng(7);
    for seed in 0..scaled(3000, 10) {
        let len = |rng: &mut Rng| [0, 1, 2, 2, 3, 3, 3, 4, 5, 5, 8, 9, 17, 37][rng.below(14)];
        let shape: Vec<_> =
            (0..rng.below(4) + usize::from(seed % 8 == 0)).map(|_| len(&mut rng)).collect();
        check::<T>(seed, &shape, 3);
    }
    Ok(())
}

fn large_graphs_do_in_blocks_and_slabs<T: Number>() -> Outcome {
    const SHAPES: [&[usize]; 12] = [
        &[150, 150],
        &[3, 9001],
        &[7001, 3],
        &[1, 33, 20, 35],
        &[19, 1100],
        &[41, 41, 12],
        &[20_011],
        &[2, 25_003],
        &[3, 2, 70, 130],
        &[131_072],
        &[400, 5, 2, 32],
        &[2, 3, 17_000],
    ];
    let (count, mut sliced) = (600, 0);
    for seed in 0..count {
        let steps = check::<T>(seed as u64, SHAPES[seed % SHAPES.len()], 6);
        sliced += usize::from(steps.contains("for each"));
    }
    assert!(sliced >= count / 12, "only {sliced} graphs ran in slabs");
    Ok(())
}
