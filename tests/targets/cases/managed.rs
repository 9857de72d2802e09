//! Managed arrays over a firmware's own buffers: fast memory behind a DMA channel, and no heap.

use core::alloc::Layout;
use core::cell::Cell;
use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::ops::Range;

use stridekit::Error;
use stridekit::bytemuck::{self, Pod};
use stridekit::managed::{Device, Fault, Managed, Side};
use stridekit::reduce::Max;

use crate::runner::Outcome;

cases![
    a_range_goes_through_fast_memory_and_back,
    the_hosts_buffer_gets_what_the_device_wrote,
    a_bus_error_loses_nothing,
    an_overwrite_shows_nothing_of_the_last_user,
    buffers_that_do_not_fit_are_refused,
    a_device_that_cannot_allocate_says_so,
];

/// A DMA channel to tightly coupled memory. The emulated boards have none, so a loop moves the bytes.
#[derive(Default)]
struct Dma<'m> {
    moved: Cell<usize>,
    broken: Cell<bool>,
    memory: PhantomData<&'m mut [u32]>,
}

impl Dma<'_> {
    /// On a real board: clean the cache, start the channel, and wait for it.
    fn run(&self, src: &[u8], mut store: impl FnMut(usize, u8)) -> Result<(), Fault> {
        if self.broken.get() {
            store(0, 0xFF);
            return Err(Fault::Failed { operation: "DMA", code: 3 });
        }
        src.iter().enumerate().for_each(|(at, &byte)| store(at, byte));
        self.moved.set(self.moved.get() + src.len());
        Ok(())
    }
}

// SAFETY: a transfer is a loop that ends before it returns, and that fills its destination if it
// succeeds. Nothing is allocated.
unsafe impl<'m> Device for Dma<'m> {
    type Buffer = &'m mut [u32];
    type Ref<'a, T: Pod>
        = &'a [T]
    where
        Self: 'a;
    type Mut<'a, T: Pod>
        = &'a mut [T]
    where
        Self: 'a;

    fn layout(&self, buffer: &Self::Buffer) -> Layout {
        Layout::for_value(&**buffer)
    }

    unsafe fn upload(&self, src: &[u8], dst: &mut Self::Buffer, at: usize) -> Result<(), Fault> {
        let dst = &mut bytemuck::cast_slice_mut(dst)[at..];
        self.run(src, |i, byte| dst[i] = byte)
    }

    unsafe fn download(
        &self,
        src: &Self::Buffer,
        at: usize,
        dst: &mut [MaybeUninit<u8>],
    ) -> Result<(), Fault> {
        self.run(&bytemuck::cast_slice(src)[at..][..dst.len()], |i, byte| _ = dst[i].write(byte))
    }

    unsafe fn lend<'a, T: Pod>(
        &'a self,
        part: Option<(&'a Self::Buffer, Range<usize>)>,
    ) -> &'a [T] {
        part.map_or(&[], |(words, bytes)| {
            bytemuck::cast_slice(&bytemuck::cast_slice::<_, u8>(words)[bytes])
        })
    }

    unsafe fn lend_mut<'a, T: Pod>(
        &'a self,
        part: Option<(&'a mut Self::Buffer, Range<usize>)>,
    ) -> &'a mut [T] {
        part.map_or(&mut [], |(words, bytes)| {
            bytemuck::cast_slice_mut(&mut bytemuck::cast_slice_mut::<_, u8>(words)[bytes])
        })
    }
}

fn a_range_goes_through_fast_memory_and_back() -> Outcome {
    let mut samples: [i16; 200] = core::array::from_fn(|i| i as i16);
    let (mut fast, dma) = ([0; 100], Dma::default());
    let mut array = Managed::from_buffers(&dma, &mut samples, &mut fast)?;
    // More ranges than an array tells apart.
    for start in (0..200).step_by(10) {
        array.range(start..start + 3)?.device_mut()?.iter_mut().for_each(|x| *x *= 2);
    }
    assert_eq!(array.get(192)?, 384);
    assert_eq!(array.host()?.reduce(Max)?, 384);
    assert_eq!(dma.moved.get(), 2 * (60 + 1 + 60));
    drop(array);
    assert!((0..).zip(samples).all(|(i, x)| x == if i % 10 < 3 { 2 * i } else { i }));
    Ok(())
}

fn the_hosts_buffer_gets_what_the_device_wrote() -> Outcome {
    let (mut samples, mut fast, mut more, dma) = ([1u32, 2, 3], [0; 3], [0; 3], Dma::default());
    Managed::from_buffers(&dma, &mut samples, &mut fast)?.device_mut()?.reverse();
    assert_eq!(samples, [3, 2, 1]);

    let mut array = Managed::from_buffers(&dma, &mut samples, &mut more)?;
    array.device_mut()?.reverse();
    dma.broken.set(true);
    assert!(matches!(array.finish(), Err(Error::DeviceFailed { operation: "DMA", code: 3, .. })));
    Ok(())
}

fn a_bus_error_loses_nothing() -> Outcome {
    let (mut samples, mut fast, dma) = ([1u32, 2, 3], [0; 3], Dma::default());
    let mut array = Managed::from_buffers(&dma, &mut samples, &mut fast)?;
    array.device_mut()?.reverse();
    dma.broken.set(true);
    assert!(matches!(array.host_mut(), Err(Error::DeviceFailed { operation: "DMA", code: 3, .. })));
    assert!(array.evict(Side::Device).is_err() && array.is_current(Side::Device));
    dma.broken.set(false);
    assert!(array.host()?.iter().eq(&[3, 2, 1]));
    Ok(())
}

fn an_overwrite_shows_nothing_of_the_last_user() -> Outcome {
    let (mut samples, mut fast, dma) = ([1u8; 301], [u32::MAX; 80], Dma::default());
    let mut array = Managed::from_buffers(&dma, &mut samples, &mut fast)?;
    assert!(array.device_overwrite()?.iter().all(|&x| x == 0));
    drop(array);
    assert_eq!(bytemuck::cast_slice::<_, u8>(&fast)[300..302], [0, 0xFF]);
    Ok(())
}

fn buffers_that_do_not_fit_are_refused() -> Outcome {
    let (mut short, mut loose, dma) = ([0; 2], [0; 2], Dma::default());
    let too_short = Managed::from_buffers(&dma, &mut [0u8; 9], &mut short).err();
    assert!(matches!(too_short, Some(Error::OutOfBounds { end: 9, len: 8, .. })));
    let misaligned = Managed::from_buffers(&dma, &mut [0u64; 1], &mut loose).err();
    assert_eq!(
        matches!(misaligned, Some(Error::BufferAlignment { expected: 8, actual: 4, .. })),
        align_of::<u64>() > 4
    );
    Ok(())
}

fn a_device_that_cannot_allocate_says_so() -> Outcome {
    let (mut samples, mut fast, dma) = ([1u32, 2], [0; 2], Dma::default());
    let mut array = Managed::from_buffers(&dma, &mut samples, &mut fast)?;
    assert!(matches!(array.resize(3), Err(Error::AllocationFailed { bytes: 12, .. })));
    array.evict(Side::Device)?;
    assert!(matches!(array.device(), Err(Error::DeviceOutOfMemory { bytes: 8, .. })));
    assert_eq!(array.get(1)?, 2);
    Ok(())
}
