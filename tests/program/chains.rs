//! The chains that have kernels of their own, and those too long for one, against plain arithmetic.

use stridekit::program::{Graph, Input, Node, Unbounded};
use stridekit::{DynView, DynViewMut, Slice, View};

use crate::common::on_each_isa;
use crate::common::scale::scaled;
use crate::{Number, Outcome, assert_bits, evaluate, noise, numbers};

for_both_floats![
    common_chains_are_right_at_every_length_and_alignment_and_in_place,
    rotary_embeddings_turn_each_pair,
    comparisons_and_select_follow_ieee_754,
    a_chain_may_have_any_number_of_maps_operands_and_live_values,
];

/// What the chains below need beside arithmetic, on numbers as on nodes.
trait Choose: Copy {
    fn relu(self) -> Self;
    fn select(self, then: Self, otherwise: Self) -> Self;
}

impl<T: Number> Choose for T {
    fn relu(self) -> T {
        if self > T::of(0.0) { self } else { T::of(0.0) }
    }
    fn select(self, then: T, otherwise: T) -> T {
        if self == T::of(0.0) { otherwise } else { then }
    }
}

fn common_chains_are_right_at_every_length_and_alignment_and_in_place<T: Number>() -> Outcome {
    type Chain<T> = (for<'g> fn([Node<'g, T>; 6]) -> Node<'g, T>, fn([T; 6]) -> T);
    // `x` and `y` are matrices, `r` is a row, `c` and `d` are columns, and `m` is a row with zeros.
    macro_rules! chains {
        (|$x:ident, $y:ident, $r:ident, $c:ident, $d:ident, $m:ident| $($chain:expr),*) => {{
            #[allow(unused_variables)]
            let all: Vec<Chain<T>> = vec![$((|[$x, $y, $r, $c, $d, $m]| $chain, |[$x, $y, $r, $c, $d, $m]| $chain)),*];
            all
        }};
    }
    let chains = chains!(
        |x, y, r, c, d, m| x + r,
        x - y,
        x * r,
        x - c,
        c * x,
        x / c,
        (x + r).relu(),
        (x + c).relu(),
        x * r + m,
        x * c + d,
        x * c + y,
        m.select(x, d),
        m.select(x * c, d),
        x * c * r,
        x / c * r,
        x * c * r + m,
        x / c * r + m,
        (x - d) * c * r + m,
        (x - d) / c * r + m,
        (x - c - d) * c,
        (x - c - d) * c * r + m,
        x * r + y * m,
        x * r - y * m,
        x * y + r * c,
        x * c + y * d,
        (x * y) + (x * y) * r,
        r - x * y,
        c / (x + y),
        c.select(r, x - y),
        m.select(y, x) * x
    );
    let shapes =
        [[1, 17], [5, 16], [4, 33], [3, 100], [7, 64], [6, 197], [2, 777], [700, 3], [600, 31]];
    for (at, &[rows, len]) in shapes[..scaled(shapes.len(), 2)].iter().enumerate() {
        let (data, count) = (noise::<T>(2 * rows * len + 40), rows * len);
        let mask: Vec<T> = data[..len].iter().map(|&x| x.relu()).collect();
        let (x, y) = (&data[at..][..count], &data[count + 23..][..count]);
        let [r, c, d] = [&data[5..][..len], &data[7..][..rows], &data[11..][..rows]];
        let views = [
            (x, [rows, len]),
            (y, [rows, len]),
            (r, [1, len]),
            (c, [rows, 1]),
            (d, [rows, 1]),
            (&mask, [1, len]),
        ];
        let views = views.map(|(data, shape)| View::new(data, shape).unwrap());
        let others: Vec<_> = views[1..].iter().map(|view| view as &dyn Input<T>).collect();
        for (node, plain) in &chains {
            let one =
                |i: usize| plain([x[i], y[i], r[i % len], c[i / len], d[i / len], mask[i % len]]);
            let (expected, graph) = (Vec::from_iter((0..count).map(one)), Graph::new());
            let program =
                graph.compile(node([0, 1, 2, 3, 4, 5].map(|input| graph.input(input))), &views)?;
            let mut scratch = vec![T::of(0.0); program.scratch_len_in_place()];
            on_each_isa(|_| {
                let mut room = data.clone();
                program.run(&views, &mut room[3 * at..][..count], &mut scratch).unwrap();
                assert_bits(&room[3 * at..][..count], &expected);
                room.clone_from(&data);
                let mut x = DynViewMut::new(&mut room[at..][..count], &[rows, len]).unwrap();
                program.run_in_place(&mut x, &others, &mut scratch).unwrap();
                assert_bits(&room, &[&data[..at], &expected, &data[at + count..]].concat());
            });
        }
    }
    Ok(())
}

fn rotary_embeddings_turn_each_pair<T: Number>() -> Outcome {
    let sizes = [[1, 1, 1], [2, 3, 9], [3, 5, 32], [2, 1, 150], [90, 7, 20]];
    for (&[tokens, heads, half], interleaved) in
        sizes[..scaled(5, 2)].iter().flat_map(|size| [(size, false), (size, true)])
    {
        let (data, angles) =
            (noise::<T>(tokens * heads * half * 2 + 1), noise::<T>(tokens * half * 3));
        let (data, (cos, sin)) = (&data[1..], angles.split_at(tokens * half));
        let shape = |heads, pair| {
            if interleaved { [tokens, heads, half, pair] } else { [tokens, heads, pair, half] }
        };
        let views = [(data, shape(heads, 2)), (cos, shape(1, 1)), (sin, shape(1, 2))];
        let views = views.map(|(data, shape)| DynView::new(data, &shape).unwrap());
        let one = |i: usize| {
            let (token, within) = (i / (heads * half * 2), i % (half * 2));
            let (pair, other) = if interleaved {
                (within / 2, within ^ 1)
            } else {
                (within % half, (within + half) % (2 * half))
            };
            data[i] * cos[token * half + pair]
                + data[i - within + other] * sin[token * half * 2 + within]
        };
        let (expected, g, mut flip) =
            (Vec::from_iter((0..data.len()).map(one)), Graph::new(), [Slice::ALL; 4]);
        flip[2 + usize::from(interleaved)] = Slice::ALL.with_step(-1);
        let program =
            g.compile(g.input(0) * g.input(1) + g.input(0).slice(&flip) * g.input(2), &views)?;
        assert!(program.scratch_len_in_place() * size_of::<T>() < 80 << 10);
        on_each_isa(|_| {
            assert_bits(program.run_to_tensor(&views).unwrap().as_slice(), &expected);
            let (mut own, mut scratch) =
                (data.to_vec(), vec![T::of(0.0); program.scratch_len_in_place()]);
            let mut x = DynViewMut::new(&mut own, &shape(heads, 2)).unwrap();
            program.run_in_place(&mut x, &[&views[1], &views[2]], &mut scratch).unwrap();
            assert_bits(&own, &expected);
        });
    }
    Ok(())
}

fn comparisons_and_select_follow_ieee_754<T: Number>() -> Outcome {
    let values =
        numbers::<T, 8>([f64::NEG_INFINITY, -1.0, -0.0, 0.0, 1e-45, 1.0, f64::INFINITY, f64::NAN]);
    let inputs = [View::new(&values, [8, 1])?, View::new(&values, [1, 8])?];
    let truth = |holds: bool| T::of(u8::from(holds).into());
    macro_rules! check {
        ($(|$a:ident, $b:ident| $node:expr, $plain:expr;)*) => {$(
            let expected: Vec<T> = values.iter().flat_map(|&$a| values.map(|$b| $plain)).collect();
            let run = || evaluate(&inputs, |g| { let ($a, $b) = (g.input(0), g.input(1)); $node });
            on_each_isa(|_| assert_bits(&run().unwrap(), &expected));
        )*};
    }
    check! {
        |a, b| a.lt(b), truth(a < b);
        |a, b| a.le(b), truth(a <= b);
        |a, b| a.gt(b), truth(a > b);
        |a, b| a.ge(b), truth(a >= b);
        |a, b| a.eq(b), truth(a == b);
        |a, b| a.ne(b), truth(a != b);
        |a, b| a.select(b, T::of(5.0)), if a != T::of(0.0) { b } else { T::of(5.0) };
        |a, b| b.select(T::of(5.0), a), if b != T::of(0.0) { T::of(5.0) } else { a };
    }
    Ok(())
}

fn a_chain_may_have_any_number_of_maps_operands_and_live_values<T: Number>() -> Outcome {
    let (rows, len) = scaled((37, 45), (2, 9));
    let data = noise::<T>(rows * len + 30);
    for (count, turned) in [(5, true), (12, false), (12, true), (30, false), (30, true)] {
        let view = |at: usize| match turned {
            true => View::new(&data[at..][..rows * len], [len, rows]).unwrap().transpose(),
            false => View::new(&data[at..][..rows * len], [rows, len]).unwrap(),
        };
        let (views, g) = (Vec::from_iter((0..count).map(view)), Graph::<T, Unbounded>::default());
        // All the squares are alive at once.
        let squares = Vec::from_iter((0..count).map(|at| g.input(at) * g.input(at)));
        let total = squares.into_iter().rev().reduce(|total, square| square - total).unwrap();
        let one = |index: [usize; 2]| {
            views.iter().rev().map(|x| x[index] * x[index]).reduce(|total, square| square - total)
        };
        let expected: Vec<T> = (0..rows * len).map(|i| one([i / len, i % len]).unwrap()).collect();
        let program = g.compile(total, &views)?;
        on_each_isa(|_| assert_bits(program.run_to_tensor(&views).unwrap().as_slice(), &expected));
    }
    Ok(())
}
