//! What compiling saves: work, and room in the scratch.

use stridekit::program::{Graph, Input, Node, Program};
use stridekit::reduce::{Mean, MeanSquares, Sum};
use stridekit::{DynView, View};

use crate::{Number, Outcome, noise, softmax};

for_both_floats![
    shared_subexpressions_are_computed_once_and_dead_ones_never,
    a_chain_needs_no_more_scratch_for_a_larger_input_or_more_steps,
    scratch_is_reused_between_steps,
    a_softmax_needs_room_for_only_a_few_rows,
    #[cfg_attr(miri, ignore = "too large")]
    scratch_does_not_grow_with_the_data,
];

fn compile<T: Number>(
    shape: [usize; 2],
    build: impl FnOnce(Node<'_, T>) -> Node<'_, T>,
) -> Program<T> {
    let (data, graph) = (vec![T::of(0.0); shape[0] * shape[1]], Graph::new());
    graph.compile(build(graph.input(0)), &[View::new(&data, shape).unwrap()]).unwrap()
}

#[test]
fn steps_are_printed_in_order() -> Outcome {
    let (data, graph) = (noise::<f32>(64 * 1024), Graph::<f32>::new());
    let x = View::new(&data, [64, 1024])?;
    let scale = graph.input(0).slice(&stridekit::s![1..2, ..]) + 0.5;
    let program = graph.compile(softmax(graph.input(0) * scale, 1), &[x])?;
    let expected = "\
v3 = view(input0, shape [1, 1024], strides [0, 4], offset 4096) + 0.5 -> scratch [1, 1024]
for each 16 of 64 rows:
  v4 = input0 * v3 -> scratch [16, 1024]
  v5 = max(v4, axes [1]) -> scratch [16, 1]
  v6 = v4 - v5
  v7 = exp(v6) -> scratch [16, 1024]
  v8 = sum(v7, axes [1]) -> scratch [16, 1]
  v9 = v7 / v8 -> output [64, 1024]
";
    assert_eq!(program.to_string(), expected);
    assert!(program.input_layouts().map(|layout| layout.shape()).eq([&[64, 1024]]));
    Ok(())
}

fn shared_subexpressions_are_computed_once_and_dead_ones_never<T: Number>() -> Outcome {
    let program = compile::<T>([3, 3], |x| {
        let _dead = x.tanh().reduce(Sum);
        let twice = || (x.permute(&[1, 0]).permute(&[1, 0]) + T::of(1.0)).exp();
        twice() * (x + T::of(1.0)).exp() - twice().reduce(Sum) / twice().reduce(Sum)
    });
    let steps = program.to_string();
    let counts = ["tanh", "view", " + ", "exp", "sum"].map(|name| steps.matches(name).count());
    assert_eq!(counts, [0, 0, 1, 1, 1], "{steps}");
    Ok(())
}

fn a_chain_needs_no_more_scratch_for_a_larger_input_or_more_steps<T: Number>() -> Outcome {
    let scratch = |shape, steps| {
        compile::<T>(shape, |x| (0..steps).fold(x, |y, _| y.tanh() * y.exp() + x)).scratch_len()
    };
    assert_eq!(scratch([1000, 1000], 12), scratch([100, 100], 2));
    assert!(scratch([100, 100], 2) * size_of::<T>() <= 2 * 4096 + 64);
    assert_eq!(compile::<T>([100, 100], |x| x + x).scratch_len(), 0);
    Ok(())
}

fn scratch_is_reused_between_steps<T: Number>() -> Outcome {
    let scratch = |steps| {
        compile::<T>([8, 8], |x| (0..steps).fold(x, |y, _| y - y.reduce(Sum))).scratch_len()
    };
    assert!((2 * 64..3 * 64).contains(&scratch(20)), "{}", scratch(20));
    Ok(())
}

fn a_softmax_needs_room_for_only_a_few_rows<T: Number>() -> Outcome {
    let bytes = compile::<T>([1024, 1024], |x| softmax(x, 1)).scratch_len() * size_of::<T>();
    assert!(bytes < 72 * 1024, "{bytes}");
    Ok(())
}

fn scratch_does_not_grow_with_the_data<T: Number>() -> Outcome {
    fn by_hand<T: Number>(x: Node<'_, T>, axis: usize) -> Node<'_, T> {
        let x = x - x.reduce_axes_keepdims(Mean, &[axis]);
        x / (x.reduce_axes_keepdims(MeanSquares, &[axis]) + T::of(1e-5)).sqrt()
    }
    type Record<T> = for<'g> fn(Node<'g, T>, Node<'g, T>, usize) -> Node<'g, T>;
    let graphs: [Record<T>; 12] = [
        |x, _, axis| x.softmax(axis),
        |x, _, axis| x.log_softmax(axis),
        |x, _, axis| softmax(x, axis),
        |x, mask, axis| mask.select(x * T::of(0.125), T::of(f64::NEG_INFINITY)).softmax(axis),
        |x, mask, axis| softmax(mask.select(x, T::of(f64::NEG_INFINITY)), axis),
        |x, mask, axis| (x + (mask - T::of(1.0)) * T::of(1e9)).softmax(axis),
        |x, mask, axis| x.layer_norm(axis, T::of(1e-5)) * mask,
        |x, mask, axis| x.rms_norm(axis, T::of(1e-5)) * mask,
        |x, mask, axis| by_hand(x, axis) * mask,
        |x, mask, _| (x * mask).reduce(Sum),
        |x, mask, axis| ((x - mask) * (x - mask)).reduce_axes(Sum, &[axis]),
        |x, _, _| x.gelu() * x.silu(),
    ];
    let (data, mask) = (vec![T::of(0.0); 6 << 20], vec![true; 3 << 20]);
    let shapes: [&[usize]; 9] = [
        &[100_000, 10],
        &[2, 12, 512, 512],
        &[3, 1, 5, 7, 11, 4096],
        &[40, 12_000],
        &[40, 24_000],
        &[40, 32_000],
        &[150_000],
        &[8, 150_000],
        &[2, 3, 1 << 20],
    ];
    for (shape, (number, graph)) in
        shapes.iter().flat_map(|shape| graphs.iter().enumerate().map(move |graph| (shape, graph)))
    {
        let (inner, g) = (&shape[shape.len().saturating_sub(2)..], Graph::new());
        let x = DynView::new(&data[..shape.iter().product()], shape)?;
        let inputs: [&dyn Input<T>; 2] =
            [&x, &DynView::new(&mask[..inner.iter().product()], inner)?];
        let program = g.compile(graph(g.input(0), g.input(1), shape.len() - 1), &inputs)?;
        let in_place = program.output_shape() == *shape;
        let bytes = if in_place { program.scratch_len_in_place() } else { program.scratch_len() }
            * size_of::<T>();
        assert!(bytes <= 256 << 10, "graph {number} of {shape:?} takes {bytes}:\n{program}");
    }
    Ok(())
}

#[test]
fn a_large_value_is_made_again_only_a_few_times() -> Outcome {
    let makings = |readers: usize| {
        let program = compile::<f32>([1, 30_000], |x| {
            (0..readers).map(|k| (x.tanh() * k as f32).reduce(Sum)).reduce(|a, b| a + b).unwrap()
        });
        program.to_string().matches("tanh").count()
    };
    assert_eq!([makings(2), makings(9)], [2, 1]);
    Ok(())
}

#[test]
fn a_huge_input_of_bytes_can_be_sliced() -> Outcome {
    let (huge, g) =
        ([View::new(&[3u8], [1])?.broadcast([isize::MAX as usize / 2])?], Graph::<f64>::new());
    let program = g.compile(g.input(0).slice(&stridekit::s![..2]) * 2.0, &huge)?;
    assert_eq!(program.run_to_tensor(&huge)?.as_slice(), [6.0; 2]);
    Ok(())
}
