//! Random graphs, with the value of each node worked out on its own. The fuzzer uses this too.

use std::rc::Rc;

use stridekit::program::{Graph, Node, Program, Unbounded};
use stridekit::reduce::{Max, Mean, MeanSquares, Min, Sum, SumSquares, Var};
use stridekit::{DynView, Error, Slice, Tensor};

use crate::common::Rng;
use crate::common::geometry::Geometry;
use crate::number::{Number, evaluate};

/// A value in memory of its own, or a view of one. Strides count elements.
#[derive(Clone)]
pub struct Stepwise<T> {
    pub data: Rc<[T]>,
    pub shape: Vec<usize>,
    pub strides: Vec<isize>,
    pub first: usize,
}

impl<T: Number> Stepwise<T> {
    pub fn laid_out(geometry: Geometry, mut value: impl FnMut() -> T) -> Self {
        let data = (0..geometry.end()).map(|_| value()).collect();
        Self { data, first: geometry.first(), shape: geometry.shape, strides: geometry.strides }
    }

    pub fn computed(tensor: Tensor<T>) -> Self {
        let Geometry { shape, strides, .. } = Geometry::dense(1, tensor.shape());
        Self { data: tensor.into_vec().into(), shape, strides, first: 0 }
    }

    pub fn view(&self) -> DynView<'_, T> {
        DynView::strided(&self.data, &self.shape, &self.strides, self.first).unwrap()
    }

    fn viewed_as(&self, view: DynView<'_, T>) -> Self {
        let size = size_of::<T>();
        let strides = view.layout().strides().iter().map(|bytes| bytes / size as isize).collect();
        let bytes =
            if view.is_empty() { 0 } else { view.as_ptr().addr() - self.data.as_ptr().addr() };
        Self { data: self.data.clone(), shape: view.shape().to_vec(), strides, first: bytes / size }
    }
}

const MOST_ELEMENTS: usize = 1 << 17;

pub type Pair<'g, T> = (Node<'g, T>, Stepwise<T>);

fn least<T: Number>(a: T, b: T) -> T {
    let negative = a.into().is_sign_negative();
    if a.into().is_nan() || a < b || (a == b && negative) { a } else { b }
}

fn binary<'g, T: Number>(
    rng: &mut Rng,
    a: &Pair<'g, T>,
    b: &Pair<'g, T>,
) -> Result<Pair<'g, T>, Error> {
    let (x, y) = (a.0, b.0);
    let lens = |pair: &Pair<'g, T>| pair.1.shape.clone().into_iter().rev().chain([1; 5]).take(5);
    // An empty axis counts as 1, since a reduction may remove it.
    if lens(a).zip(lens(b)).map(|(a, b)| a.max(b).max(1)).product::<usize>() > MOST_ELEMENTS {
        return Err(Error::custom("too large"));
    }
    let (node, f): (_, fn(T, T) -> T) = match rng.below(11) {
        0 | 1 => (x + y, |a, b| a + b),
        2 | 3 => (x - y, |a, b| a - b),
        4 => (x * y, |a, b| a * b),
        5 => (x / y, |a, b| a / b),
        6 => (x.min(y), least),
        7 => (x.le(y), |a, b| T::of(u8::from(a <= b).into())),
        8 => (x.gt(y).select(y, x * x), |a, b| if a > b { b } else { a * a }),
        9 => (y.select(x, T::of(-2.0)), |a, b| if b != T::of(0.0) { a } else { T::of(-2.0) }),
        _ => (x.max(y), |a, b| -least(-a, -b)),
    };
    Ok((node, Stepwise::computed(a.1.view().zip(&b.1.view(), |&a, &b| f(a, b))?)))
}

fn unary<'g, T: Number>(rng: &mut Rng, (node, value): &Pair<'g, T>) -> Result<Pair<'g, T>, Error> {
    let functions: [fn(Node<'_, T>) -> Node<'_, T>; 10] = [
        |x| -x,
        |x| x.abs(),
        |x| x.relu(),
        |x| x.recip(),
        |x| x.exp(),
        |x| x.tanh(),
        |x| x.sigmoid(),
        |x| x.abs().sqrt(),
        |x| x.abs().ln(),
        |x| x.abs().log2(),
    ];
    // The accuracy tests cover a function alone on adjacent elements.
    let function = functions[rng.below(functions.len())];
    let results = evaluate(&[value.view().to_tensor()?], |g| function(g.input(0)))?;
    Ok((function(*node), Stepwise::computed(Tensor::from_vec(results, &value.shape)?)))
}

/// A softmax or a normalisation, against the same on its own. The tests of layers cover that.
fn layer<'g, T: Number>(rng: &mut Rng, (node, value): &Pair<'g, T>) -> Result<Pair<'g, T>, Error> {
    type Layer<T> = fn(Node<'_, T>, usize) -> Node<'_, T>;
    let layers: [Layer<T>; 5] = [
        |x, axis| x.softmax(axis),
        |x, axis| x.log_softmax(axis),
        |x, axis| x.layer_norm(axis, T::of(1e-5)),
        |x, axis| x.rms_norm(axis, T::of(0.0)),
        |x, axis| {
            let e = (x - x.reduce_axes_keepdims(Max, &[axis])).exp();
            e / e.reduce_axes_keepdims(Sum, &[axis])
        },
    ];
    let (layer, rank) = (layers[rng.below(layers.len())], value.shape.len().max(1));
    let axis = rng.below(3 * rank).min(rank - 1);
    // Negated twice, so that a softmax is made in steps here, and by its kernel only there.
    let results = evaluate(&[value.view()], |g| -(-layer(g.input(0), axis)))?;
    Ok((layer(*node, axis), Stepwise::computed(Tensor::from_vec(results, &value.shape)?)))
}

fn reduction<'g, T: Number>(
    rng: &mut Rng,
    (node, value): &Pair<'g, T>,
) -> Result<Pair<'g, T>, Error> {
    let (view, rank) = (value.view(), value.shape.len());
    let axes: Vec<_> =
        (0..rank).filter(|&axis| rng.below(if axis == 0 { 6 } else { 2 }) == 0).collect();
    macro_rules! kept {
        ($op:expr) => {
            (node.reduce_axes_keepdims($op, &axes), view.reduce_axes_keepdims($op, &axes)?)
        };
    }
    let (node, tensor) = match rng.below(11) {
        7 => kept!(Mean),
        8 => kept!(MeanSquares),
        9 => kept!(SumSquares),
        10 => kept!(Min),
        6 => kept!(Var { ddof: 1 }),
        0 => (node.reduce(Sum), Tensor::full(&[], view.reduce(Sum)?)?),
        1 => (node.reduce_axes(Sum, &axes), view.reduce_axes(Sum, &axes)?),
        2 => kept!(Max),
        _ => kept!(Sum),
    };
    Ok((node, Stepwise::computed(tensor)))
}

fn rearranged<'g, T: Number>(
    rng: &mut Rng,
    (node, value): &Pair<'g, T>,
) -> Result<Pair<'g, T>, Error> {
    let (view, mut shape) = (value.view(), value.shape.clone());
    let mut axes: Vec<_> = (0..shape.len()).collect();
    (1..axes.len()).for_each(|i| axes.swap(i, rng.below(i + 1)));
    let (node, view) = match rng.below(5) {
        0 => (node.permute(&axes), view.permute(&axes)?),
        1 | 2 => {
            let cuts =
                [Slice::ALL.with_step(-1), Slice::ALL.with_step(2), (1..).into(), (-1..).into()];
            let slices: Vec<_> =
                axes.iter().map(|_| *cuts.get(rng.below(9)).unwrap_or(&Slice::ALL)).collect();
            (node.slice(&slices), view.slice(&slices)?)
        }
        3 if shape.len() < 4 => {
            shape.iter_mut().filter(|len| **len == 1).for_each(|len| *len = 2);
            shape.insert(0, 1 + rng.below(2));
            (node.broadcast(&shape), view.broadcast(&shape)?)
        }
        _ => {
            match (rng.below(3), &mut shape[..]) {
                (0, [.., a, b]) => (*a, *b) = (*b, *a),
                (1, [.., a, b]) => (*a, *b) = (*a * *b, 1),
                _ => shape.retain(|&len| len != 1),
            }
            let Ok(reshaped) = view.reshape(&shape) else {
                return Ok((
                    node.reshape(&shape),
                    Stepwise::computed(view.to_tensor()?.reshape(&shape)?),
                ));
            };
            (node.reshape(&shape), reshaped)
        }
    };
    Ok((node, value.viewed_as(view)))
}

/// Adds about `steps` nodes to `pairs`, each made mostly from recent ones.
pub fn grow<'g, T: Number>(
    rng: &mut Rng,
    graph: &'g Graph<T, Unbounded>,
    pairs: &mut Vec<Pair<'g, T>>,
    steps: usize,
    may_call: bool,
) {
    for _ in 0..steps {
        let recent = pairs.len() - 1 - rng.below(pairs.len().min(2));
        let (a, b) = (&pairs[recent], &pairs[rng.below(pairs.len())]);
        // A step that the views refuse is left out.
        let pair = match rng.below(18) {
            16 | 17 => layer(rng, a),
            0..=2 => binary(rng, a, b),
            3..=5 => binary(rng, b, a),
            6 => {
                let scalar = T::of([0.0, -0.0, 1.0, 0.3, -2.5][rng.below(5)]);
                let value = Stepwise::computed(Tensor::full(&[], scalar).unwrap());
                binary(rng, a, &(graph.scalar(scalar), value))
            }
            7 | 8 => unary(rng, a),
            9..=12 => reduction(rng, a),
            13 if may_call => {
                let (program, result) = random_program(rng, &[a.1.clone(), b.1.clone()], 3, false);
                let result = Stepwise::computed(result.view().to_tensor().unwrap());
                Ok((graph.call(&program, &[a.0, b.0]), result))
            }
            _ => rearranged(rng, a),
        };
        pairs.extend(pair.ok().filter(|(_, value)| value.view().len() <= MOST_ELEMENTS));
    }
}

pub fn random_program<T: Number>(
    rng: &mut Rng,
    inputs: &[Stepwise<T>],
    steps: usize,
    may_call: bool,
) -> (Program<T, Unbounded>, Stepwise<T>) {
    let graph = Graph::<_, Unbounded>::default();
    let mut pairs: Vec<_> =
        (0..inputs.len()).map(|i| (graph.input(i), inputs[i].clone())).rev().collect();
    grow(rng, &graph, &mut pairs, steps, may_call);
    let (node, value) = pairs.pop().unwrap();
    let views: Vec<_> = inputs.iter().map(Stepwise::view).collect();
    (graph.compile(node, &views).unwrap(), value)
}
