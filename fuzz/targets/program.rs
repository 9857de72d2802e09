//! A graph is grown a node at a time, compiled and run. It must give the bits of its steps done one
//! at a time, in scratch that ends where the sanitizer is watching.
#![no_main]

#[path = "../../tests/program/number.rs"]
mod number;
#[path = "../../tests/program/stepwise.rs"]
mod stepwise;

use stridekit::DynViewMut;
use stridekit::program::{Graph, Unbounded};
use stridekit_fuzz::common::Rng;
use stridekit_fuzz::{Choices, common};

use number::{Number, bits};
use stepwise::{Pair, Stepwise, grow};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let choices = &mut Choices::new(bytes);
    if choices.one_in(3) { check::<f64>(choices) } else { check::<f32>(choices) }
});

/// An input that broadcasts to `shape`.
fn input<T: Number>(choices: &mut Choices<'_>, shape: &[usize]) -> Stepwise<T> {
    let mut shape = shape.to_vec();
    if choices.one_in(3) {
        shape.drain(..choices.below(shape.len() + 1));
        shape.iter_mut().for_each(|len| *len = choices.pick(&[*len, *len, 1]));
    }
    let (mut rng, odds) = (Rng(choices.byte().into()), choices.pick(&[1 << 30, 1 << 30, 3000, 30]));
    let specials = [0.0, -0.0, 1e-40, f64::INFINITY, f64::NAN];
    Stepwise::laid_out(choices.source(1, 1, &shape), || {
        T::of(specials.get(rng.below(odds)).copied().unwrap_or_else(|| rng.signed_unit() * 3.0))
    })
}

/// This has a kernel of its own, which single random steps seldom reach.
fn sum_of_products<'g, T: Number>(choices: &mut Choices<'_>, pairs: &[Pair<'g, T>]) -> Pair<'g, T> {
    let shape = &pairs.last().unwrap().1.shape;
    let fits = |pair: &&Pair<'g, T>| pair.1.shape == *shape || pair.1.shape.is_empty();
    let fitting: Vec<_> = pairs.iter().rev().filter(fits).collect();
    let [p, q, r, s] = [(); 4].map(|()| choices.pick(&fitting));
    let zip = |a: &Stepwise<T>, b: &Stepwise<T>, f: fn(T, T) -> T| {
        Stepwise::computed(a.view().zip(&b.view(), |&a, &b| f(a, b)).unwrap())
    };
    let (left, right) = (zip(&p.1, &q.1, T::mul), zip(&r.1, &s.1, T::mul));
    match choices.below(3) {
        0 => (p.0 * q.0 + r.0 * s.0, zip(&left, &right, T::add)),
        1 => (p.0 * q.0 - r.0, zip(&left, &r.1, T::sub)),
        _ => (p.0 - r.0 * s.0, zip(&p.1, &right, T::sub)),
    }
}

fn check<T: Number>(choices: &mut Choices<'_>) {
    // Slabs begin at 64 KiB.
    let most = choices.pick(&[100, 100, 100, 100, 1500, 1500, 1500, 30_000]);
    let mut shape = choices.shape(most);
    shape.truncate(4);
    let inputs: Vec<_> = (0..=choices.below(3)).map(|_| input::<T>(choices, &shape)).collect();

    let graph = Graph::<_, Unbounded>::default();
    let pairs = inputs.iter().enumerate().map(|(i, value)| (graph.input(i), value.clone()));
    let mut pairs: Vec<_> = pairs.rev().collect();
    // Each node has its own seed, so that a mutation changes one node.
    for _ in 0..choices.below(16) {
        if choices.one_in(8) {
            pairs.push(sum_of_products(choices, &pairs));
        } else {
            grow(&mut Rng(choices.below(1 << 16) as u64), &graph, &mut pairs, 1, true);
        }
    }
    let (node, expected) = pairs.pop().unwrap();
    let views: Vec<_> = inputs.iter().map(Stepwise::view).collect();
    let program = graph.compile(node, &views).unwrap();
    assert_eq!(program.output_shape(), expected.shape);

    let (guard, dst) = (T::of(-77.0), choices.layout(1, 1, &expected.shape));
    let (mut actual, lead) = (vec![guard; dst.end()], choices.below(16));
    let mut scratch = vec![guard; lead + program.scratch_len()];
    let mut right = actual.clone();
    let mut target =
        DynViewMut::strided(&mut actual, &dst.shape, &dst.strides, dst.first()).unwrap();
    if program.scratch_len() != 0 && choices.one_in(32) {
        assert!(program.run(&views, &mut target, &mut scratch[lead + 1..]).is_err());
    } else {
        program.run(&views, &mut target, &mut scratch[lead..]).unwrap();
        dst.offsets().into_iter().zip(expected.view()).for_each(|(at, &value)| right[at] = value);
    }
    let wrong = actual.iter().zip(&right).position(|(&a, &b)| bits(a) != bits(b));
    assert_eq!(wrong, None, "{shape:?} into {dst:?}:\n{program}");
    assert!(scratch[..lead].iter().all(|&x| x == guard));
}
