//! The manual's softmax and layer normalisation, on the inputs that such recipes get wrong.

use stridekit::program::{Graph, Input, Node, ProgramCache};
use stridekit::reduce::{Max, Mean, Std, Sum};
use stridekit::{DynView, Error, View, ViewMut, s};

use crate::{Outcome, evaluate, softmax};

#[test]
fn a_softmax_needs_an_input_with_an_axis() -> Outcome {
    let mut cache = ProgramCache::<f32, 4, _, _>::new(|g, layouts| {
        let [layout] = layouts else { return Err(Error::custom("a softmax takes one input")) };
        Ok(softmax(g.input(0), layout.rank().saturating_sub(1)))
    });
    let scalar = [View::new(&[1f32], [])?];
    assert_refused!(cache.run(&scalar[..0], &mut [0.0], &mut []), Error::Custom { .. });
    assert_refused!(cache.run(&scalar, &mut [0.0], &mut []), Error::AxisOutOfRange { .. });
    Ok(())
}

#[test]
fn a_softmax_of_nothing_is_empty() -> Outcome {
    for shape in [&[2, 0][..], &[0, 2], &[0, 0], &[0], &[3, 0, 2], &[1 << 20, 0]] {
        for axis in 0..shape.len() {
            let (inputs, graph) = ([DynView::<f32>::new(&[], shape)?], Graph::new());
            let program = graph.compile(softmax(graph.input(0), axis), &inputs)?;
            assert_eq!(program.output_shape(), shape);
            program.run(&inputs, &mut [0.0; 0], &mut [])?;
        }
    }
    Ok(())
}

#[test]
fn a_missing_maximum_is_refused_only_if_it_would_show() -> Outcome {
    let (inputs, graph) = ([View::<f32, 2>::new(&[], [2, 0])?], Graph::new());
    let (x, shares) = (graph.input(0), softmax(graph.input(0), 1));
    let (total, most) = (shares.reduce_axes(Sum, &[1]), x.reduce_axes(Max, &[1]));
    let called = graph.call(&graph.compile(shares, &inputs)?, &[x]).reduce_axes(Sum, &[1]);
    for total in [total, called] {
        assert_eq!(
            graph.compile(total + 1.0, &inputs)?.run_to_tensor(&inputs)?.as_slice(),
            [1.0; 2]
        );
    }
    for shows in [most, total + most, most.reduce(Sum), shares.reduce_axes(Max, &[1])] {
        assert_refused!(graph.compile(shows, &inputs), Error::EmptyAxis { axis: 1, .. });
    }
    Ok(())
}

#[test]
fn a_value_that_an_empty_one_also_reads_is_still_made() -> Outcome {
    let (column, none) = (View::new(&[1f32, 2.0], [2, 1])?, View::new(&[], [2, 0])?);
    let result = evaluate(&[column, none], |g| {
        let doubled = g.input(0) * 2.0;
        (doubled + 1.0) * doubled + (doubled + g.input(1)).reduce_axes_keepdims(Sum, &[1])
    })?;
    assert_eq!(result, [6.0, 20.0]);
    Ok(())
}

#[test]
fn a_result_for_an_empty_destination_is_refused() -> Outcome {
    let (row, bias) = (View::new(&[1f32; 4], [1, 4])?, View::new(&[1f32; 4], [4])?);
    let inputs: [&dyn Input<f32>; 2] = [&row, &bias];
    let mut add = ProgramCache::new(|g, _| Ok(g.input(0) + g.input(1)));
    let lost = add.run(&inputs, &mut ViewMut::new(&mut [0.0; 0], [0, 4])?, &mut []);
    assert_refused!(lost, Error::ShapeMismatch { axis: 0, expected: 1, actual: 0, .. });
    assert_refused!(add.run(&inputs, &mut [0.0; 0], &mut []), Error::LengthMismatch { .. });
    Ok(())
}

fn normalised(rows: &[f32], shape: [usize; 2]) -> Result<Vec<f32>, Error> {
    fn layer_norm(x: Node<'_, f32>) -> Node<'_, f32> {
        let x = x - x.slice(&s![.., ..1]);
        let std = x.reduce_axes_keepdims(Std { ddof: 0 }, &[1]);
        let deviation = (std.min(1e9) * std.min(1e9) + 1e-9).sqrt().max(std);
        (x - x.reduce_axes_keepdims(Mean, &[1])) / deviation
    }
    evaluate(&[View::new(rows, shape)?], |g| layer_norm(g.input(0)))
}

#[test]
fn a_constant_row_normalises_to_zero() -> Outcome {
    for value in [1013.3, 0.1, -273.15, 1e25, f32::MAX, 1e-40] {
        for len in [0, 1, 3, 768, 5001] {
            let result = normalised(&vec![value; 2 * len], [2, len])?;
            assert_eq!(result, vec![0.0; 2 * len], "{len} of {value}");
        }
    }
    Ok(())
}

#[test]
fn a_row_normalises_alike_at_any_level_and_spread() -> Outcome {
    for pair in [[1013.25, 1013.5], [16_777_214.0, 16_777_215.0], [-3e12, 3e12]] {
        let result = normalised(&pair.repeat(384), [1, 768])?;
        let right = [-1.0, 1.0].iter().cycle();
        assert!(result.iter().zip(right).all(|(x, right)| (x - right).abs() < 1e-5), "{pair:?}");
    }
    Ok(())
}
