//! The guarded buffers as a source and a destination, and the check of what an operation wrote.

use core::any::type_name;
use core::fmt::Debug;
use core::ops::Range;

use stridekit::ViewMut;
use stridekit::bytemuck::{Pod, bytes_of_mut, cast_slice, cast_slice_mut};

use crate::geometry::Geometry;
use crate::memory::with_buffers;
use crate::runner::Outcome;
use crate::support::noise;

/// Every byte of the destination's buffer holds this between checks.
const UNTOUCHED: u8 = 0xA5;

/// The bytes beside a span that each check covers.
const MARGIN: usize = 32;

pub struct Bench<'a> {
    pub src: Source<'a>,
    pub dst: Sink<'a>,
}

pub struct Source<'a>(&'a mut [u8]);

pub struct Sink<'a>(&'a mut [u8]);

/// Runs `work` with a source full of noise, and then checks the destination's whole buffer.
pub fn with_bench(work: impl FnOnce(&mut Bench<'_>) -> Outcome) -> Outcome {
    with_buffers(|[src, dst]| {
        (0..).zip(cast_slice_mut(src)).for_each(|(i, word): (_, &mut u32)| *word = noise(i));
        dst.fill(UNTOUCHED);
        let mut bench = Bench { src: Source(src), dst: Sink(dst) };
        work(&mut bench)?;
        assert!(is_untouched(bench.dst.0), "a byte far from the destination was written");
        Ok(())
    })
}

fn is_untouched(bytes: &[u8]) -> bool {
    bytes.iter().all(|&byte| byte == UNTOUCHED)
}

fn widened(bytes: &Range<usize>, margin: usize, len: usize) -> Range<usize> {
    bytes.start.saturating_sub(margin)..len.min(bytes.end + margin)
}

impl Source<'_> {
    pub fn span<T: Pod, const N: usize>(&self, geometry: &Geometry<N>) -> &[T] {
        cast_slice(&self.0[geometry.bytes::<T>(self.0.len())])
    }

    pub fn span_mut<T: Pod, const N: usize>(&mut self, geometry: &Geometry<N>) -> &mut [T] {
        let bytes = geometry.bytes::<T>(self.0.len());
        cast_slice_mut(&mut self.0[bytes])
    }

    /// The span of a view of numbers, with its margins.
    pub fn surroundings<T: Pod, const N: usize>(&mut self, geometry: &Geometry<N>) -> &mut [T] {
        let bytes = widened(&geometry.bytes::<T>(self.0.len()), MARGIN, self.0.len());
        cast_slice_mut(&mut self.0[bytes])
    }
}

impl Sink<'_> {
    /// Has `operation` write a view. Each element must then be `right` for its index, and the bytes
    /// between and beside them must be as they were.
    #[inline(never)]
    pub fn check<U: Pod + Debug, const N: usize>(
        &mut self,
        to: &Geometry<N>,
        what: &dyn Debug,
        operation: &dyn Fn(&mut ViewMut<'_, U, N>) -> Outcome,
        right: &dyn Fn(&[usize; N], U) -> bool,
    ) -> Outcome {
        let (bytes, name) = (to.bytes::<U>(self.0.len()), type_name::<U>());
        let span: &mut [U] = cast_slice_mut(&mut self.0[bytes.clone()]);
        operation(&mut to.view_mut(span)?)?;
        to.for_each(&mut |index, at| {
            let actual = span[at];
            assert!(right(index, actual), "{actual:?} at {index:?}: {what:?} into {name} {to:?}");
            bytes_of_mut(&mut span[at]).fill(UNTOUCHED);
        });
        let around = &self.0[widened(&bytes, MARGIN, self.0.len())];
        assert!(is_untouched(around), "a gap was written: {what:?} into {name} {to:?}");
        Ok(())
    }
}
