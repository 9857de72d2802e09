//! A program as a contender. Finding it in its cache is timed too.

use std::hint::black_box;

use peers::{Contender, time};
use stridekit::program::{Graph, Input, Node, ProgramCache};

pub type AnyInput<'a> = Box<dyn Input<f32> + 'a>;

/// A dense view of `$data` as an [`AnyInput`].
macro_rules! dense {
    ($data:expr, $shape:expr) => {
        peers::with_rank!($shape.len(), [1, 2, 3, 4], N => {
            let view = stridekit::View::<_, N>::new($data, $shape[..].try_into().unwrap());
            Box::new(view.unwrap()) as $crate::jobs::inference::cached::AnyInput<'_>
        })
    };
}
pub(super) use dense;

/// Every case gets its scratch here, so that none can ask for too much.
pub fn scratch(len: usize) -> Vec<f32> {
    assert!(len * size_of::<f32>() <= 256 << 10, "{len} floats of scratch are over 256 KiB");
    vec![0.0; len]
}

/// A hit in a `ProgramCache`.
pub fn hit<'a>(
    inputs: &'a [AnyInput<'a>],
    record: impl Fn(&Graph<f32>) -> Node<'_, f32> + 'a,
) -> Contender<'a, f32> {
    let inputs: Vec<&dyn Input<f32>> = inputs.iter().map(|input| &**input).collect();
    let mut cache = ProgramCache::new(move |g, _| Ok(record(g)));
    let mut scratch = scratch(cache.program(&inputs).unwrap().scratch_len());
    Contender::new("stridekit", move |dst, calls| {
        time(calls, || cache.run(black_box(&inputs), black_box(&mut *dst), &mut scratch).unwrap())
    })
}
