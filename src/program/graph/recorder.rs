//! Recording expressions.
#![forbid(unsafe_code)]

use core::cell::RefCell;
use core::fmt;
use core::marker::PhantomData;

use super::node::{NO_LIST, Node, Record};
use crate::Error;
use crate::layout::Dims;
use crate::program::capacity::{Axes, Bounded, Capacity, INPUTS, List, NODES};
use crate::program::compile::Plan;
use crate::program::compiled::Program;
use crate::program::float::{Constant, Float};
use crate::program::input::{AsLayout, LayoutRef};
use crate::program::ir::{
    Expr, Id, NO_OPERANDS, NONE, Op, Operands, Options, Recorded, at, ids, inconsistent, only,
};

/// A record of operations on inputs whose layouts are not known yet.
///
/// Recording never fails on the spot. A node that cannot be made holds the error, as does each node
/// made from it, and [`compile`](Self::compile) returns that.
///
/// [`new`](Self::new) gives the default capacity, and `Graph::<T, C>::default()` any other.
///
/// ```
/// use stridekit::{View, program::Graph, reduce::Sum};
///
/// let x = View::new(&[1f32, 3.0, 2.0, 6.0], [2, 2])?;
///
/// let graph = Graph::new();
/// let shares = graph.input(0) / graph.input(0).reduce_axes_keepdims(Sum, &[1]);
/// let program = graph.compile(shares, &[x.layout()])?;
///
/// let (mut dst, mut scratch) = ([0.0; 4], vec![0.0; program.scratch_len()]);
/// program.run(&[x], &mut dst, &mut scratch)?;
/// assert_eq!(dst, [0.25, 0.75, 0.25, 0.75]);
/// # Ok::<(), stridekit::Error>(())
/// ```
pub struct Graph<T, C: Capacity = Bounded> {
    // Never borrowed while a caller's code runs.
    exprs: RefCell<C::Nodes<Expr<C>>>,
    element: PhantomData<T>,
}

impl<T, C: Capacity> Record for Graph<T, C> {
    fn record(&self, op: &Recorded, operands: Operands, list: Dims<'_>) -> Result<Id, Error> {
        let mut exprs = self.exprs.try_borrow_mut().map_err(|_| inconsistent())?;
        let id = ids(&exprs).end;
        exprs.add(NODES, Expr { op: *op, operands, list: Axes::copy_of(list)? })?;
        Ok(id)
    }
}

impl<T: Float> Graph<T> {
    /// An empty graph with room for 8 inputs and 64 nodes of up to 6 axes.
    pub fn new() -> Self {
        Self::default()
    }
}

impl<T: Float, C: Capacity> Default for Graph<T, C> {
    fn default() -> Self {
        Self { exprs: RefCell::default(), element: PhantomData }
    }
}

impl<T: Float, C: Capacity> Graph<T, C> {
    /// The input at `index` of the list that a program is compiled for and run on.
    pub fn input(&self, index: usize) -> Node<'_, T> {
        Node::new(self, self.record(&Recorded::Input(index), NO_OPERANDS, NO_LIST))
    }

    /// A constant of rank 0. Operators also take a plain `T`.
    pub fn scalar(&self, value: T) -> Node<'_, T> {
        Node::new(self, self.record(&Recorded::Scalar(Constant::new(value)), NO_OPERANDS, NO_LIST))
    }

    /// The result of `program` on `arguments`, with the bits that [`Program::run`] would give.
    ///
    /// Compiling fails unless the arguments have the layouts and types that `program` was compiled for; one
    /// that is computed counts as row-major. The program's operations are copied into this graph,
    /// where they fuse with their neighbours. Its operations and views take a node each here, as
    /// does each argument, and the call up to two more.
    pub fn call<P: Capacity>(
        &self,
        program: &Program<T, P>,
        arguments: &[Node<'_, T>],
    ) -> Node<'_, T> {
        Node::new(self, self.inline(program, arguments))
    }

    fn inline<P: Capacity>(
        &self,
        program: &Program<T, P>,
        arguments: &[Node<'_, T>],
    ) -> Result<Id, Error> {
        let plan = program.plan();
        let (expected, actual) = (plan.core.inputs.len(), arguments.len());
        if expected != actual {
            return Err(Error::InputCount { expected, actual });
        }
        // The checks are consecutive nodes, each of which needs the one before.
        let (mut first, mut last) = (NONE, NONE);
        for ((input, argument), layout) in (0..actual).zip(arguments).zip(program.input_layouts()) {
            let operands = [argument.id_in(self)?, last, NONE];
            last = self.record(&Recorded::Expect(input, layout.stored), operands, layout.dims())?;
            first = first.min(last);
        }
        let mut nodes = P::Nodes::<Id>::default();
        for (_, value) in plan.values() {
            let operands = value.operands.map(|id| nodes.get(id as usize).copied().unwrap_or(NONE));
            let id = if let Op::Input(input, _) = value.op {
                first.wrapping_add(input as Id)
            } else {
                let options =
                    if let Op::Reduce(_) = value.op { plan.options(value) } else { Options::NONE };
                self.record(&Recorded::Planned(value.op, options), operands, plan.dims(value))?
            };
            nodes.add(NODES, id)?;
        }
        let mut result = *at(&nodes, plan.core.output)?;
        if !at(&plan.core.values, plan.core.output)?.op.computes() {
            result = self.record(
                &Recorded::Planned(Op::Copy, Options::NONE),
                only(result),
                plan.output_dims(),
            )?;
        }
        self.record(&Recorded::After, [result, last, NONE], NO_LIST)
    }

    /// Plans the work for `output`, on inputs that have exactly `layouts`.
    ///
    /// Shapes are checked here. Equal subexpressions are computed once, and nodes that `output` does
    /// not need are neither checked nor computed. The graph can be compiled again.
    ///
    /// # Errors
    /// - What the same operation on views would return, such as [`Error::Broadcast`].
    ///   [`Error::EmptyAxis`] is left out where only empty values read the reduction.
    /// - [`Error::InputCount`] if an input has no layout, and that or [`Error::LayoutMismatch`] if a
    ///   [`call`](Self::call) has other arguments than its program takes.
    /// - [`Error::ForeignNode`] if a node is of another graph.
    /// - [`Error::Capacity`] if there are too many inputs, nodes or axes, and on the heap
    ///   [`Error::AllocationFailed`].
    pub fn compile(
        &self,
        output: Node<'_, T>,
        layouts: &[impl AsLayout],
    ) -> Result<Program<T, C>, Error> {
        let mut program = Program::unplanned();
        self.compile_into(&mut program, output, layouts, None)?;
        Ok(program)
    }

    fn compile_into(
        &self,
        program: &mut Program<T, C>,
        output: Node<'_, T>,
        layouts: &[impl AsLayout],
        model: Option<Plan<'_, C>>,
    ) -> Result<(), Error> {
        let exprs = self.exprs.try_borrow().map_err(|_| inconsistent())?;
        program.compile(&exprs, output.id_in(self)?, layouts, model)
    }

    /// Has `build` describe a program for `inputs` in a new graph, and plans an unplanned `program` as that.
    /// A `model` that differs only in lengths makes that quicker.
    #[inline(never)] // The graph is gone before the program runs.
    pub(crate) fn build(
        program: &mut Program<T, C>,
        inputs: &mut dyn Iterator<Item = LayoutRef<'_>>,
        model: Option<Plan<'_, C>>,
        build: impl for<'g> FnOnce(&'g Self, &[LayoutRef<'_>]) -> Result<Node<'g, T>, Error>,
    ) -> Result<(), Error> {
        let mut layouts = C::Inputs::default();
        layouts.add_all(INPUTS, inputs)?;
        let graph = Self::default();
        graph.compile_into(program, build(&graph, &layouts)?, &layouts, model)
    }
}

impl<T, C: Capacity> fmt::Debug for Graph<T, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let nodes = self.exprs.try_borrow().map_or(0, |exprs| exprs.len());
        f.debug_struct("Graph").field("nodes", &nodes).finish_non_exhaustive()
    }
}
