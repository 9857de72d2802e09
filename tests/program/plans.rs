//! What compiling saves: work, and room in the scratch.

use stridekit::View;
use stridekit::program::{Graph, Node, Program};
use stridekit::reduce::Sum;

use crate::{Number, Outcome, noise, softmax};

for_both_floats![
    shared_subexpressions_are_computed_once_and_dead_ones_never,
    a_chain_needs_no_more_scratch_for_a_larger_input_or_more_steps,
    scratch_is_reused_between_steps,
    a_softmax_needs_room_for_only_a_few_rows,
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
