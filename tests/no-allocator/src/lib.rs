//! Links the host's default build, vector kernels included, with no `std` and no allocator.
//!
//! The build fails if anything below stridekit names `alloc`, which would need a global allocator,
//! or `std`, which would bring a second panic handler.
#![no_std]

use stridekit::reduce::Sum;
use stridekit::{Error, View};

fn work(input: &[f32; 256]) -> Result<f32, Error> {
    let (mut turned, mut halved) = ([0.0; 256], [0.0; 256]);
    View::new(input, [16, 16])?.rotate90(1, [0, 1])?.copy_into(&mut turned)?;
    View::new(&turned, [256])?.map_into(&mut halved, |x| x / 2.0)?;
    View::new(&halved, [256])?.reduce(Sum)
}

/// Keeps a copy, a map and a reduction in the archive.
#[unsafe(no_mangle)]
pub extern "C" fn no_allocator_work(input: &[f32; 256]) -> f32 {
    work(input).unwrap_or(f32::NAN)
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    loop {
        core::hint::spin_loop();
    }
}
