//! Turns a camera's frame into a model's input, strip by strip, and finds the reddest pixel in it.
//!
//! The frame is 39 KB and is never in memory: RAM holds one strip and the tensor.
#![no_std]
#![no_main]

mod camera;
mod console;
mod tensor;

#[cfg(target_arch = "arm")]
use cortex_m_rt::entry;
#[cfg(target_arch = "riscv32")]
use riscv_rt::entry;
use semihosting::process::exit;
use stridekit::Error;

use tensor::Tensor;

#[entry]
fn main() -> ! {
    let mut tensor = Tensor::BLANK;
    let Ok(reddest @ [row, col]) = capture(&mut tensor) else {
        console::text(c"a view does not fit its buffer\n");
        exit(1)
    };
    console::text(c"reddest pixel: row ");
    console::number(row);
    console::text(c", column ");
    console::number(col);
    console::text(c"\n");

    if !is_correct(&tensor, reddest) {
        console::text(c"the tensor does not match the scene\n");
        exit(1)
    }
    exit(0)
}

fn capture(tensor: &mut Tensor) -> Result<[usize; 2], Error> {
    let mut strip = [0; camera::STRIP_ROWS * camera::PITCH];
    for top in (0..camera::HEIGHT).step_by(camera::STRIP_ROWS) {
        camera::read_strip(top, &mut strip);
        tensor.add_strip(top, &strip)?;
    }
    tensor.reddest()
}

/// A self-test, by index arithmetic. Real firmware would run its model here.
fn is_correct(tensor: &Tensor, reddest: [usize; 2]) -> bool {
    let in_frame = |[row, col]: [usize; 2]| [tensor::ROWS.end - 1 - col, tensor::COLS.start + row];
    in_frame(reddest) == camera::SPOT
        && tensor.pixels.iter().enumerate().all(|(i, pixel)| {
            let [r, g, b] = camera::scene(in_frame([i / tensor::WIDTH, i % tensor::WIDTH]));
            let bytes = [8 * r + r / 4, 4 * g + g / 16, 8 * b + b / 4];
            pixel.map(|value| value.cast_unsigned() ^ 0x80) == bytes
        })
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    exit(101)
}
