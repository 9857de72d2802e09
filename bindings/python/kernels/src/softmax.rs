//! Softmax, from programs that are cached by axis and layout.

use std::cell::OnceCell;
use std::thread::LocalKey;

use stridekit::half::{bf16, f16};
use stridekit::program::{
    Float, Graph, InputElement, LayoutRef, Node, OutputElement, SharedCache, Unbounded,
};
use stridekit::{Element, Error, MAX_RANK};

use crate::{Input, Number, Output};

/// The layouts that a thread remembers, for each axis and precision.
const PROGRAMS: usize = 16;

type Build<T> =
    dyn for<'g> Fn(&'g Graph<T, Unbounded>, &[LayoutRef<'_>]) -> Result<Node<'g, T>, Error>;
type Caches<T> = [OnceCell<Box<SharedCache<T, Box<Build<T>>>>>; MAX_RANK];

// Caches that all threads shared could be locked at a fork, and stay so in the child.
thread_local! {
    static SINGLE: Caches<f32> = const { [const { OnceCell::new() }; MAX_RANK] };
    static DOUBLE: Caches<f64> = const { [const { OnceCell::new() }; MAX_RANK] };
}

/// The softmax of floats along `axis`, in their own type. 16-bit floats are computed as `f32`.
pub fn softmax(x: &Input<'_>, axis: usize, out: Output<'_>, threads: usize) -> Result<(), Error> {
    match x.number()? {
        Number::F16 => run::<f32, f16>(&SINGLE, x, axis, out, threads),
        Number::Bf16 => run::<f32, bf16>(&SINGLE, x, axis, out, threads),
        Number::F32 => run::<f32, f32>(&SINGLE, x, axis, out, threads),
        Number::F64 => run::<f64, f64>(&DOUBLE, x, axis, out, threads),
        _ => Err(Error::custom("a softmax is of floats")),
    }
}

fn run<T: Float, U: Element + InputElement<T> + OutputElement<T>>(
    caches: &'static LocalKey<Caches<T>>,
    x: &Input<'_>,
    axis: usize,
    out: Output<'_>,
    threads: usize,
) -> Result<(), Error> {
    // SAFETY: it is the destination of a program.
    let (inputs, mut out) = ([x.view::<U>()?], unsafe { out.view::<U>() }?);
    caches.with(|caches| {
        let cache = caches[axis].get_or_init(|| {
            let build: Box<Build<T>> = Box::new(move |g, _| Ok(g.input(0).softmax(axis)));
            Box::new(SharedCache::lru(PROGRAMS, build))
        });
        if threads > 1 {
            cache.program(&inputs)?.par_run(&inputs, &mut out)
        } else {
            cache.run(&inputs, &mut out)
        }
    })
}
