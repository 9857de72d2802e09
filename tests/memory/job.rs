//! A call of a kernel, apart from the memory that it runs on.

use std::sync::LazyLock;

use stridekit::bytemuck::Pod;
use stridekit::simd::Isa;
use stridekit::{Error, View, ViewMut};

use crate::common::geometry::{Geometry, RANK, extend};
use crate::common::{Buffer, on_each_isa, on_every_isa};

type Call = dyn Fn(&mut Place<'_>, &[Place<'_>]) -> Result<(), Error> + Sync;

pub struct Job {
    /// The destination, and then the sources.
    pub operands: Vec<Geometry>,
    call: Box<Call>,
    /// Whether it has other kernels for AVX-512 than for AVX2.
    pub widens: bool,
}

impl Job {
    pub fn new(
        operands: &[&Geometry],
        call: impl Fn(&mut Place<'_>, &[Place<'_>]) -> Result<(), Error> + Sync + 'static,
    ) -> Self {
        Self {
            operands: operands.iter().copied().cloned().collect(),
            call: Box::new(call),
            widens: false,
        }
    }

    pub fn on_each_isa(&self, test: impl FnMut(Isa)) {
        if self.widens { on_every_isa(test) } else { on_each_isa(test) }
    }

    pub fn run(&self, places: &mut [Place<'_>]) {
        let (dst, sources) = places.split_first_mut().unwrap();
        (self.call)(dst, sources).unwrap();
    }
}

/// An operand in memory. Unlike a slice, it makes no claim on the gaps between its elements.
pub struct Place<'a> {
    first: *mut u8,
    geometry: &'a Geometry,
}

impl<'a> Place<'a> {
    /// # Safety
    /// While the place lives, it alone may use the elements around `first`, which are initialised.
    pub unsafe fn new(first: *mut u8, geometry: &'a Geometry) -> Self {
        Self { first, geometry }
    }

    pub fn view<T: Pod>(&self) -> View<'_, T, RANK> {
        let (shape, strides) = self.lists::<T>();
        // SAFETY: the elements are this place's, and any bytes make a `T`.
        unsafe { View::from_raw_parts(self.first.cast(), shape, strides) }.unwrap()
    }

    pub fn view_mut<T: Pod>(&mut self) -> ViewMut<'_, T, RANK> {
        let (shape, strides) = self.lists::<T>();
        // SAFETY: as in `view`, and `&mut self` excludes other views.
        unsafe { ViewMut::from_raw_parts(self.first.cast(), shape, strides) }.unwrap()
    }

    fn lists<T>(&self) -> ([usize; RANK], [isize; RANK]) {
        assert_eq!(size_of::<T>(), self.geometry.size);
        (extend(&self.geometry.shape, 1), extend(&self.geometry.strides, 0))
    }
}

/// Fills `bytes` with noise that is a normal number as any float, since NaNs may differ.
pub fn scribble(bytes: &mut [u8]) {
    static NOISE: LazyLock<Vec<u8>> =
        LazyLock::new(|| Buffer::random(4099).iter().map(|byte| 0x38 | byte & 7).collect());
    bytes.chunks_mut(NOISE.len()).for_each(|chunk| chunk.copy_from_slice(&NOISE[..chunk.len()]));
}
