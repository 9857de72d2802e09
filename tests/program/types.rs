//! Inputs and results of other types, against casting them apart.

use stridekit::program::{Graph, Input, InputElement, Mismatch, Node, ProgramCache, SharedCache};
use stridekit::reduce::{Max, Sum};
use stridekit::{Castable, Error, Tensor, View, s};

use crate::common::on_each_isa;
use crate::common::scale::scaled;
use crate::{Number, Outcome, assert_bits, evaluate, noise};

for_both_floats![integers_and_bools_are_read_as_their_casts];

fn graphs<T: Number>() -> [fn(Node<'_, T>) -> Node<'_, T>; 9] {
    [
        |x| x,
        |x| x.slice(&s![..;-1, 1..]),
        |x| x.permute(&[1, 0]) * T::of(0.5),
        |x| x * x - x.slice(&s![..1, ..]) + x.slice(&s![.., ..1]),
        |x| x.softmax(1),
        |x| x.layer_norm(1, T::of(1e-5)),
        |x| x.reduce_axes(Max, &[0]),
        |x| (x * x).reduce_axes(Sum, &[1]),
        |x| x.slice(&s![..2, ..3]).reshape(&[6]),
    ]
}

const SHAPES: &[[usize; 2]] = &[[2, 3], [5, 19], [700, 3], [70, 300], [2, 30_000]];

fn cast<U: Castable>(view: View<'_, impl Castable, 2>, zero: U) -> Result<Tensor<U>, Error> {
    let mut cast = Tensor::full(&view.shape(), zero)?;
    view.cast_into(&mut cast.view_mut())?;
    Ok(cast)
}

fn check_input<T: Number, U: Castable + InputElement<T>>(zero: U) -> Outcome {
    for &shape in &SHAPES[..scaled(SHAPES.len(), 2)] {
        let data: Vec<f64> =
            noise::<f64>(shape[0] * shape[1]).iter().map(|x| (x * 9.0).max(-3.0).round()).collect();
        let typed = cast(View::new(&data, shape)?, zero)?;
        let floats = cast(View::new(typed.as_slice(), shape)?, T::of(0.0))?;
        for graph in graphs::<T>() {
            let expected = evaluate(&[&floats], |g| graph(g.input(0)))?;
            on_each_isa(|_| {
                assert_bits(&evaluate(&[&typed], |g| graph(g.input(0))).unwrap(), &expected)
            });
        }
    }
    Ok(())
}

fn integers_and_bools_are_read_as_their_casts<T: Number>() -> Outcome {
    check_input::<T, _>(false)?;
    check_input::<T, _>(0u8)?;
    check_input::<T, _>(0i32)?;
    check_input::<T, _>(0i64)
}

#[cfg(feature = "half")]
#[test]
fn halves_are_read_and_written_as_their_casts() -> Outcome {
    use stridekit::half::{bf16, f16};
    use stridekit::program::OutputElement;

    fn check<U: Castable + OutputElement<f32> + Into<f32>>(zero: U) -> Outcome {
        check_input::<f32, _>(zero)?;
        let widened =
            |halves: &Tensor<U>| Vec::from_iter(halves.as_slice().iter().map(|&x| x.into()));
        for (&shape, graph) in SHAPES[..scaled(SHAPES.len(), 2)]
            .iter()
            .flat_map(|shape| graphs().map(|graph| (shape, graph)))
        {
            let (mut x, g) = (
                cast(View::new(&noise::<f32>(shape[0] * shape[1]), shape)?, zero)?,
                Graph::<f32>::new(),
            );
            let program = g.compile(graph(g.input(0)), &[&x])?;
            let (wide, mut scratch) =
                (program.run_to_tensor(&[&x])?, vec![0.0; program.scratch_len_in_place()]);
            let expected: Vec<f32> =
                widened(&cast(View::new(wide.as_slice(), [1, wide.len()])?, zero)?);
            let mut actual = Tensor::full(wide.shape(), zero)?;
            on_each_isa(|_| {
                program.run(&[&x], &mut actual.view_mut(), &mut scratch).unwrap();
                assert_bits(&widened(&actual), &expected);
            });
            if wide.shape() == shape {
                program.run_in_place(&mut x.view_mut(), &[], &mut scratch)?;
                assert_bits(&widened(&x), &expected);
            }
        }
        Ok(())
    }
    check(f16::ZERO)?;
    check(bf16::ZERO)
}

#[test]
fn the_type_is_part_of_the_key() -> Outcome {
    let (floats, signed, unsigned) =
        (View::new(&[-1f32], [1])?, View::new(&[-1i32], [1])?, View::new(&[u32::MAX], [1])?);
    let inputs: [(&dyn Input<f32>, f32); 3] =
        [(&floats, 1.0), (&signed, 1.0), (&unsigned, -4_294_967_296.0)];
    let (mut fixed, shared) =
        (ProgramCache::new(|g, _| Ok(-g.input(0))), SharedCache::lru(4, |g, _| Ok(-g.input(0))));
    for (input, expected) in inputs.repeat(2) {
        let mut dst = [[0.0]; 2];
        fixed.run(&[input], &mut dst[0], &mut [])?;
        shared.run(&[input], &mut dst[1])?;
        assert_eq!(dst, [[expected]; 2]);
    }
    assert_eq!([fixed.stats().misses, shared.stats().misses], [3; 2]);

    let (program, mut dst) = (fixed.remove(&[signed]).unwrap(), [7.0]);
    let refused = program.run(&[unsigned], &mut dst, &mut []);
    assert_refused!(refused, Error::LayoutMismatch { input: 0, what: Mismatch::Element, .. });
    assert_eq!(
        refused.unwrap_err().to_string(),
        "input 0 has another element type than the program was compiled for"
    );
    assert_eq!(dst, [7.0]);

    let g = Graph::<f32>::new();
    assert_refused!(
        g.compile(g.call(&program, &[g.input(0)]), &[floats]),
        Error::LayoutMismatch { .. }
    );
    assert_eq!(
        g.compile(g.call(&program, &[g.input(0)]), &[signed])?.run_to_tensor(&[signed])?.as_slice(),
        [1.0]
    );
    Ok(())
}
