//! What goes into a call, and the check of what comes out.

use std::sync::OnceLock;

use stridekit::DynViewMut;
use stridekit::bytemuck::Pod;

use crate::Choices;
use crate::common::geometry::Geometry;
use crate::common::numbers::{Type, Value};
use crate::common::oracle::Op;
use crate::common::{Buffer, GUARD, Rng, assert_same_bytes};

/// Numbers that are made once, since making them takes longer than any kernel.
fn pool(element: Type, ties: bool) -> &'static [u8] {
    const COUNT: usize = 30_011;
    static POOLS: [[OnceLock<Vec<u8>>; 2]; 10] = [const { [const { OnceLock::new() }; 2] }; 10];
    POOLS[element as usize][usize::from(ties)].get_or_init(|| {
        let (mut bytes, rng) = (vec![0; COUNT * element.size()], &mut Rng(1));
        for i in 0..COUNT {
            let value = if ties { Value::Int(rng.below(3) as i128) } else { element.factor(rng) };
            element.write(&mut bytes, i * element.size(), value);
        }
        bytes
    })
}

/// `len` bytes of numbers that are all different or mostly tied, with a few limits, zeros and NaNs.
pub fn numbers(choices: &mut Choices<'_>, element: Type, len: usize) -> Buffer {
    let (mut bytes, size) = (Buffer::filled(len, 0), element.size());
    let pool = &pool(element, choices.one_in(2))[choices.below(256) * size..];
    bytes.chunks_mut(pool.len()).for_each(|chunk| chunk.copy_from_slice(&pool[..chunk.len()]));
    let [least, greatest] = element.limits();
    while len >= size && choices.one_in(3) {
        let value = choices.pick(&[least, greatest, Value::Float(f64::NAN), Value::Float(-0.0)]);
        element.write(&mut bytes, choices.below(len / size) * size, value);
    }
    bytes
}

/// A destination. Its buffer ends with its last element, where the sanitizer is watching.
pub struct Output {
    pub geometry: Geometry,
    pub bytes: Buffer,
}

impl Output {
    pub fn new(geometry: Geometry) -> Self {
        Self { bytes: Buffer::filled(geometry.end(), GUARD), geometry }
    }

    pub fn of<T>(choices: &mut Choices<'_>, shape: &[usize]) -> Self {
        Self::new(choices.layout(size_of::<T>(), align_of::<T>(), shape))
    }

    pub fn view<T: Pod>(&mut self) -> DynViewMut<'_, T> {
        let Geometry { shape, strides, .. } = &self.geometry;
        DynViewMut::from_bytes(&mut self.bytes, shape, strides, self.geometry.first()).unwrap()
    }

    /// Requires what `write(position, element)` gives for each row-major position, and nothing else.
    pub fn expect(&self, write: &mut dyn FnMut(usize, &mut [u8])) {
        let mut expected = Buffer::filled(self.bytes.len(), GUARD);
        let mut position = 0;
        self.geometry.zip(&self.geometry, |at, _| {
            write(position, &mut expected[at..at + self.geometry.size]);
            position += 1;
        });
        assert_same_bytes(&self.bytes, &expected, format_args!("{:?}", self.geometry));
    }

    pub fn expect_untouched(&self) {
        assert!(self.bytes.iter().all(|&byte| byte == GUARD), "a refused call wrote");
    }
}

fn may_overflow(factors: &[Value]) -> bool {
    let sizes = factors.iter().map(|x| x.float().abs()).filter(|size| size.is_finite());
    sizes.map(|size| size.max(1.0)).product::<f64>() > 1e38
}

/// The elements at `src`, those of each output along `axes` in turn.
pub fn reduced_elements(
    element: Type,
    (src, bytes): (&Geometry, &[u8]),
    axes: &[usize],
) -> Vec<Value> {
    let mut order: Vec<_> = (0..src.shape.len()).collect();
    order.sort_by_key(|axis| axes.contains(axis));
    src.permuted(&order).offsets().into_iter().map(|at| element.read(bytes, at)).collect()
}

/// Requires `out` to hold `op` of the elements at `src` along `axes`, and nothing else.
pub fn check_reduction(
    op: Op,
    element: Type,
    (src, bytes): (&Geometry, &[u8]),
    axes: &[usize],
    out: &Output,
) {
    let values = reduced_elements(element, (src, bytes), axes);
    let count: usize = axes.iter().map(|&axis| src.shape[axis]).product();
    let places = out.geometry.offsets();
    out.expect(&mut |output, place| {
        place.copy_from_slice(&out.bytes[places[output]..][..place.len()]);
        let actual = op.output(element).read(place, 0);
        let values = &values[output * count..][..count];
        let expected = op.expect(element, values);
        let admitted = match op {
            // With no axes, even -0 is kept.
            Op::Sum | Op::Mean if element.is_float() && axes.is_empty() => actual.is(values[0]),
            // Rounding decides between 0 / 0 and infinity.
            Op::Var(ddof) if ddof >= count => !actual.float().is_finite(),
            // So does the order, where a zero may meet an overflow.
            Op::Prod if element.is_float() && may_overflow(values) => true,
            _ => expected.admits(actual),
        };
        assert!(
            admitted,
            "output {output} of {op:?} of {element:?} in {src:?} along {axes:?} is {actual:?}, \
             against {expected:?}"
        );
    });
}
