//! Running a reduction on bytes, and checking it against the oracle.

use std::fmt::Debug;

use stridekit::bytemuck::Pod;
use stridekit::reduce::Reduction;
use stridekit::{Error, View};

use super::geometry::{Geometry, RANK};
use super::numbers::{Type, Value};
use super::oracle::Op;
use super::{Buffer, GUARD, Rng, TRAILER, on_each_isa};

/// Calls the crate. Each suite has its own, so that it builds only the kernels that it needs.
pub type Runner = fn(Op, &Source, &Geometry, &mut [u8]) -> Result<(), Error>;

/// Elements in a buffer, and the axes to reduce them along.
pub struct Source {
    pub element: Type,
    pub geometry: Geometry,
    pub axes: Vec<usize>,
    bytes: Buffer,
    /// The elements of each output in turn.
    values: Vec<Value>,
}

impl Source {
    /// Takes each element from `value(output, position)`. The gaps hold NaN, or all ones.
    pub fn new(
        element: Type,
        geometry: Geometry,
        axes: &[usize],
        value: &mut dyn FnMut(usize, usize) -> Value,
    ) -> Self {
        let mut order: Vec<_> = (0..geometry.shape.len()).collect();
        order.sort_by_key(|axis| axes.contains(axis));
        let offsets = geometry.permuted(&order).offsets();
        let count: usize = axes.iter().map(|&axis| geometry.shape[axis]).product();
        let mut bytes = Buffer::filled(geometry.end(), 0xFF);
        for (i, &at) in offsets.iter().enumerate() {
            element.write(&mut bytes, at, value(i / count, i % count));
        }
        let values = offsets.iter().map(|&at| element.read(&bytes, at)).collect();
        Self { element, geometry, axes: axes.to_vec(), bytes, values }
    }

    pub fn view<T: Pod>(&self) -> View<'_, T, RANK> {
        self.geometry.view(&self.bytes)
    }

    /// The elements of each output, if there are any.
    pub fn outputs(&self) -> impl ExactSizeIterator<Item = &[Value]> {
        self.values.chunks(self.axes.iter().map(|&axis| self.geometry.shape[axis]).product())
    }

    /// The body of a [`Runner`].
    #[inline(never)]
    pub fn reduce<T: Pod, R: Reduction<T, Output: Pod>>(
        &self,
        op: R,
        dst: &Geometry,
        bytes: &mut [u8],
    ) -> Result<(), Error> {
        self.view::<T>().reduce_into(&mut dst.view_mut(bytes), op, &self.axes)
    }

    /// Reduces on every instruction set, requires them to agree, and asks `admits` about each result
    /// and its elements.
    #[track_caller]
    pub fn check_that<T: Pod, R: Reduction<T, Output: Default + Debug>>(
        &self,
        op: R,
        admits: impl Fn(R::Output, &[Value]) -> bool,
    ) {
        let outputs: usize = self.result_shape().iter().product();
        let mut results = Vec::new();
        on_each_isa(|isa| {
            let mut all = vec![R::Output::default(); outputs];
            self.view::<T>().reduce_into(&mut all, op, &self.axes).unwrap();
            results.push((isa, all));
        });
        let name = std::any::type_name::<R>();
        for (output, values) in self.outputs().enumerate() {
            let first = results[0].1[output];
            assert!(admits(first, values), "output {output} of {name} of {self} is {first:?}");
            for (isa, all) in &results[1..] {
                // As text, zeros have signs and all NaNs are equal.
                let [first, other] = [first, all[output]].map(|result| format!("{result:?}"));
                assert_eq!(first, other, "{isa}: output {output} of {name} of {self}");
            }
        }
    }

    /// The shape of the results, with length 1 on the reduced axes.
    pub fn result_shape(&self) -> Vec<usize> {
        let lens = self.geometry.shape.iter().enumerate();
        lens.map(|(axis, &len)| if self.axes.contains(&axis) { 1 } else { len }).collect()
    }

    pub fn dense_destination(&self, op: Op) -> Geometry {
        Geometry::dense(op.output(self.element).size(), &self.result_shape())
    }

    /// The results in row-major order. Panics if anything else was written.
    pub fn results(&self, run: Runner, op: Op, dst: &Geometry) -> Result<Vec<Value>, Error> {
        let mut bytes = Buffer::filled(dst.end() + TRAILER, GUARD);
        let outcome = run(op, self, dst, &mut bytes).map(|()| {
            let take = |at: usize| {
                let value = op.output(self.element).read(&bytes, at);
                bytes[at..at + dst.size].fill(GUARD);
                value
            };
            dst.offsets().into_iter().map(take).collect()
        });
        assert!(bytes.iter().all(|&byte| byte == GUARD), "{op:?} of {self} wrote outside {dst:?}");
        outcome
    }

    pub fn check(&self, run: Runner, ops: &[Op]) {
        for &op in ops {
            self.check_into(run, op, &self.dense_destination(op));
        }
    }

    /// Every instruction set must satisfy the oracle, and all with the same bits.
    pub fn check_into(&self, run: Runner, op: Op, dst: &Geometry) {
        let mut outcomes = Vec::new();
        on_each_isa(|isa| outcomes.push((isa, self.results(run, op, dst))));

        let count: usize = self.axes.iter().map(|&axis| self.geometry.shape[axis]).product();
        if count == 0 && Op::SELECTIONS.contains(&op) {
            for (isa, outcome) in outcomes {
                let refused = matches!(outcome, Err(Error::EmptyAxis { .. }));
                assert!(refused, "{isa}: {op:?} of {self} gave {outcome:?}");
            }
            return;
        }
        let results: Vec<_> = outcomes.into_iter().map(|(isa, all)| (isa, all.unwrap())).collect();
        for output in 0..dst.count() {
            let expected = op.expect(self.element, &self.values[output * count..][..count]);
            let first = results[0].1[output];
            for (isa, all) in &results {
                let actual = all[output];
                assert!(
                    expected.admits(actual) && actual.is(first),
                    "{isa}: output {output} of {op:?} of {self} is {actual:?}, against \
                     {expected:?} and the first instruction set's {first:?}"
                );
            }
        }
    }
}

impl std::fmt::Display for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?} in {:?} along {:?}", self.element, self.geometry, self.axes)
    }
}

/// A shape, its strides in elements, and the axes to reduce.
pub type Case = (&'static [usize], &'static [isize], &'static [usize]);

/// Runs of adjacent elements. A float leaf is 2048 of them, and four leaves fill a cascade level.
pub const ALONG: &[Case] = &[
    (&[32], &[1], &[0]),
    (&[3, 2048], &[2050, 1], &[1]),
    (&[2, 2049], &[2049, -1], &[1]),
    (&[8192], &[1], &[0]),
    (&[43_111], &[1], &[0]),
    (&[9001], &[-1], &[0]),
    (&[70, 45], &[47, 1], &[0, 1]),
    (&[45, 70], &[1, -47], &[1, 0]),
    (&[5, 3, 333], &[-1000, 333, -1], &[0, 2]),
    // Four outputs in step, with some left over: one leaf each, several, and several runs.
    (&[9, 531], &[533, 1], &[1]),
    (&[5, 4200], &[-7, 1], &[1]),
    (&[3, 6, 520], &[3, 521, -1], &[0, 2]),
    // Tails too short for a vector: after the leaves of four outputs, and after four streams.
    (&[5, 2051], &[2051, 1], &[1]),
    (&[32_771], &[1], &[0]),
    // More rows of one leaf, and more runs of one output, than a kernel takes at once.
    (&[133, 130], &[3, 1], &[1]),
    (&[133, 130], &[3, 1], &[0, 1]),
    // One run as four streams, over more than one window of 128 leaves.
    (&[280_000], &[1], &[0]),
];

/// Adjacent outputs. A leaf is 128 or 256 rows, and a strip at most 16 KiB.
pub const ACROSS: &[Case] = &[
    (&[7, 4], &[5, 1], &[0]),
    (&[8, 33], &[33, -1], &[0]),
    (&[129, 67], &[-67, 1], &[0]),
    (&[257, 35], &[70, 1], &[0]),
    (&[1300, 33], &[65, 1], &[0]),
    (&[4200, 5], &[70, 1], &[0]),
    (&[3, 16_387], &[16_387, 1], &[0]),
    (&[2, 2, 8193], &[17_000, 8193, 1], &[0, 1]),
    (&[18, 9, 40], &[40, -800, 1], &[0, 1]),
    (&[3, 21, 70], &[1500, 70, 1], &[1]),
];

/// Outputs that are not adjacent, and so are transposed first: whole, or 8 rows at a time.
pub const STAGED: &[Case] = &[
    (&[4100, 2], &[2, 1], &[1]),
    (&[1000, 3], &[3, -1], &[1]),
    (&[301, 4], &[-4, 1], &[1]),
    (&[100, 9], &[11, 1], &[1]),
    (&[770, 31], &[31, 1], &[1]),
    (&[300, 37], &[80, 2], &[0]),
    (&[50, 3, 5], &[24, 7, 1], &[1, 2]),
    (&[40, 70], &[70, 0], &[0]),
    (&[150, 95], &[95, -1], &[1]),
    (&[90, 6], &[6, 1], &[1]),
];

/// A few interleaved channels, each with an output.
pub const INTERLEAVED: &[Case] = &[
    (&[255, 2], &[2, 1], &[0]),
    (&[256, 2], &[2, 1], &[0]),
    (&[9001, 3], &[3, 1], &[0]),
    (&[4097, 2], &[2, -1], &[0]),
    (&[333, 4], &[-4, 1], &[0]),
    (&[300, 7], &[7, 1], &[0]),
    (&[261, 16], &[16, 1], &[0]),
    (&[2100, 9], &[9, 1], &[0]),
    (&[140, 64], &[64, 1], &[0]),
    (&[18, 257, 3], &[120, 3, 1], &[0, 1]),
    (&[3, 270, 3], &[811, 3, 1], &[1]),
];

/// Few elements for each output: adjacent outputs, gathered ones, and rows read along themselves.
pub const BRIEF: &[Case] = &[
    (&[7, 19, 9], &[200, 10, 1], &[1]),
    (&[3, 43, 23], &[1000, 23, 1], &[1]),
    (&[5, 70, 3], &[-211, 3, 1], &[1]),
    (&[37, 37], &[111, 3], &[1]),
    (&[19, 255], &[1, 67], &[1]),
    (&[21, 200], &[401, -2], &[1]),
    (&[131, 8], &[8, 1], &[1]),
    (&[35, 15], &[-15, 1], &[1]),
    (&[3, 63], &[64, 1], &[1]),
    (&[17, 127], &[127, 1], &[1]),
    (&[2, 70, 13], &[13, 26, 1], &[2]),
    // More outputs than a block holds, in one row and in several.
    (&[1100, 9], &[10, 1], &[1]),
    (&[400, 2, 3], &[7, 3, 1], &[1]),
    // Windows, pools, and several runs that are each dealt to lanes.
    (&[40, 12], &[1, 1], &[1]),
    (&[9, 21, 2, 2], &[100, 2, 50, 1], &[2, 3]),
    (&[9, 21, 3, 3], &[50, 1, 50, 1], &[2, 3]),
    (&[4, 11, 35], &[400, 35, 1], &[0, 2]),
    (&[5, 11, 35], &[400, 35, 1], &[0, 2]),
];

/// Short rows and windows that fill whole vectors.
pub const POOLED: &[Case] = &[
    // Split in registers: rows of 2 to 4, windows of 2 and 3, and rows that fill only half a vector.
    (&[3, 37, 2, 2], &[200, 2, 90, 1], &[2, 3]),
    (&[2, 35, 3, 3], &[160, 2, 80, 1], &[2, 3]),
    (&[2, 33, 3, 3], &[330, 3, -110, 1], &[2, 3]),
    (&[5, 17, 2, 3], &[90, 2, 45, 1], &[2, 3]),
    // Transposed in registers, with one to three columns left over.
    (&[2, 19, 2, 5], &[250, 6, 120, 1], &[2, 3]),
    (&[23, 14], &[3, 1], &[1]),
    // Adjacent: in pairs, in flight along a row and down the rows, and half vectors.
    (&[5, 37, 2, 2], &[74, 1, 400, 37], &[2, 3]),
    (&[2, 200, 3, 3], &[300, 1, 300, 1], &[2, 3]),
    (&[9, 3, 33], &[100, 33, 1], &[1]),
    (&[6, 3, 17], &[51, 17, 1], &[1]),
    // Covered: thinned in one step and in two, overlapping, a vector for each unit, and over several blocks.
    (&[45, 3, 2, 2], &[6, 1, 300, 3], &[2, 3]),
    (&[2, 45, 3, 2], &[300, 6, 1, 3], &[3]),
    (&[31, 2, 3, 3], &[4, 1, 130, 2], &[2, 3]),
    (&[41, 5, 7], &[35, 7, 1], &[1]),
    (&[1400, 2, 2], &[4, 2, 1], &[1]),
    (&[2, 40, 2, 5], &[300, 3, 150, 1], &[2, 3]),
    // Staged: pixels with and without a gap, over several blocks, and steps.
    (&[2100, 5], &[5, 1], &[1]),
    (&[2, 150, 3], &[700, 4, 1], &[2]),
    (&[130, 2], &[3, 1], &[1]),
    (&[3, 140], &[300, 2], &[0]),
    // Compacted, with tails, over several leaves and pieces.
    (&[2, 2811, 3], &[12_000, 4, 1], &[1]),
    (&[2, 8301], &[25_000, 3], &[1]),
];

/// Layouts with nothing for a vector to hold.
pub const SINGLE: &[Case] = &[
    (&[], &[], &[]),
    (&[31], &[1], &[0]),
    (&[9000], &[2], &[0]),
    (&[2, 2100], &[7000, -3], &[1]),
    (&[1100], &[65], &[0]),
    (&[300], &[0], &[0]),
    (&[300, 3], &[4, 1], &[0, 1]),
    (&[3, 5, 2, 7], &[-100, 19, 1, 2], &[0, 1, 2, 3]),
];

/// Calls `test` with a source of `value(rng, count)` for each case of each route.
pub fn on_each_route(
    element: Type,
    value: impl Fn(&mut Rng, usize) -> Value,
    test: impl Fn(&Source),
) {
    let mut rng = Rng(1);
    for (shape, strides, axes) in routes() {
        let count = axes.iter().map(|&axis| shape[axis]).product();
        let geometry = Geometry::strided(element.size(), shape, strides);
        test(&Source::new(element, geometry, axes, &mut |_, _| value(&mut rng, count)));
    }
}

/// The cases of every route, or under Miri three small ones: along, across and brief.
pub fn routes() -> Vec<Case> {
    if cfg!(miri) {
        return vec![(&[70], &[1], &[0]), (&[17, 17], &[17, -1], &[0]), (&[9, 5], &[5, 1], &[1])];
    }
    [ALONG, ACROSS, STAGED, BRIEF, POOLED, INTERLEAVED, SINGLE].concat()
}
