//! A case that is written out by hand: our call, and the other ways to the same result.

use std::hint::black_box;

use peers::{Contender, limit, time, widest};
use stridekit::Error;

use crate::case::Case;
use crate::data::{Buffer, Sample};
use crate::race::Race;

/// Room between two passes: as many `T`s as the source has, and as many `U`s as the result.
pub type Between<'a, T, U> = (&'a mut [T], &'a mut [U]);

type Way<T, U> = dyn Fn(&[T], Between<'_, T, U>, &mut [U]) -> Result<(), Error>;

pub struct Ways<T, U> {
    name: String,
    /// The elements in the source and in the result.
    lens: [usize; 2],
    /// The elements of the source that are read.
    read: usize,
    /// Ours, the plain loop that gives the expected result, and the rest.
    ways: Vec<(&'static str, Box<Way<T, U>>)>,
}

impl<T: Sample, U: Sample> Ways<T, U> {
    /// `plain` should be `#[inline(always)]`, to be compiled for our instruction set.
    pub fn new(
        name: String,
        lens: [usize; 2],
        ours: impl Fn(&[T], &mut [U]) -> Result<(), Error> + 'static,
        plain: impl Fn(&[T], &mut [U]) + Copy + 'static,
    ) -> Self {
        let none = Self { name, lens, read: lens[0], ways: Vec::new() };
        none.or("stridekit", move |src, _, dst| ours(src, dst)).or_loop("loop", plain)
    }

    pub fn or(
        mut self,
        name: &'static str,
        way: impl Fn(&[T], Between<'_, T, U>, &mut [U]) -> Result<(), Error> + 'static,
    ) -> Self {
        self.ways.push((name, Box::new(way)));
        self
    }

    pub fn or_loop(
        self,
        name: &'static str,
        plain: impl Fn(&[T], &mut [U]) + Copy + 'static,
    ) -> Self {
        self.or(name, move |src, _, dst| {
            widest(src, dst, plain);
            Ok(())
        })
    }

    pub fn reading(self, read: usize) -> Self {
        Self { read, ..self }
    }

    pub fn case(self) -> Case {
        let Self { name, lens: [from, to], read, ways } = self;
        Case::new(name, move |options| {
            let data = &Buffer::random(from, 0, T::from_bits)[..];
            let mut all = Vec::from_iter(ways.iter().map(|(name, way)| {
                let (mut early, mut late) = (vec![T::default(); from], vec![U::default(); to]);
                Contender::new(name, move |dst, calls| {
                    time(calls, || {
                        way(black_box(data), (&mut early, &mut late), black_box(dst)).unwrap()
                    })
                })
            }));
            let (ours, mut expected) = (all.remove(0), vec![U::default(); to]);
            (all[0].run)(&mut expected, 1);
            let limits = vec![limit::memcpy(read * size_of::<T>() + to * size_of::<U>())];
            Race { ours, limits, expected, dst_shift: 0 }.run(|| all, options)
        })
    }
}

/// A closure of the source and the destination that is inlined into the caller's instruction set.
macro_rules! plain {
    (|$src:ident, $dst:ident| $body:expr) => {
        $crate::jobs::ways::identity(
            #[inline(always)]
            move |$src, $dst| $body,
        )
    };
}
pub(crate) use plain;

/// An attribute on a closure is allowed only in an argument.
pub fn identity<T, U, F: Fn(&[T], &mut [U])>(f: F) -> F {
    f
}
