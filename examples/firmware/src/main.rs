//! Turns a camera's frame into a model's input, strip by strip, and finds the reddest pixel in it.
//!
//! The frame is 150 KB and the tensor 27 KB. Neither is ever in memory: RAM holds a few rows of each.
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
use stridekit::reduce::ArgMax;
use stridekit::{Error, View};

use tensor::{Row, SIDE};

#[entry]
fn main() -> ! {
    let mut model = Model { rows: 0, wrong: 0, most_red: i8::MIN, reddest: [0; 2] };
    if tensor::capture(|number, row| model.take(number, row)).is_err() {
        console::text(c"a frame or a buffer was refused\n");
        exit(1)
    }
    console::text(c"reddest pixel: row ");
    console::number(model.reddest[0]);
    console::text(c", column ");
    console::number(model.reddest[1]);
    console::text(c"\n");

    if model.rows != SIDE || model.wrong != 0 || !is_near_patch(model.reddest, 2) {
        console::text(c"the tensor does not match the scene\n");
        exit(1)
    }
    exit(0)
}

/// A self-test. Real firmware would run its model's first layer on each row, or send it on.
struct Model {
    rows: usize,
    wrong: usize,
    most_red: i8,
    reddest: [usize; 2],
}

impl Model {
    fn take(&mut self, number: usize, row: &Row) -> Result<(), Error> {
        let column = View::<i8, 1>::strided(row.as_flattened(), [SIDE], [3], 0)?.reduce(ArgMax)?;
        if let Some(&[red, ..]) = row.get(column).filter(|pixel| pixel[0] > self.most_red) {
            (self.most_red, self.reddest) = (red, [number, column]);
        }
        for (at, pixel) in (0..).map(|column| [number, column]).zip(row) {
            // RGB565 is up to seven levels off.
            let near =
                |(&code, level): (&i8, u8)| (code.cast_unsigned() ^ 0x80).abs_diff(level) <= 8;
            let is_right =
                is_near_patch(at, 6) || pixel.iter().zip(camera::gradient(in_frame(at))).all(near);
            self.wrong += usize::from(!is_right || number != self.rows);
        }
        self.rows += 1;
        Ok(())
    }
}

/// The frame's pixel under the centre of one of the tensor's.
fn in_frame([row, column]: [usize; 2]) -> [usize; 2] {
    [(10 * row + 5) / 4, 40 + (10 * column + 5) / 4]
}

fn is_near_patch(at: [usize; 2], pixels: usize) -> bool {
    in_frame(at).into_iter().zip(camera::PATCH).all(|(at, first)| at.abs_diff(first + 2) <= pixels)
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    exit(101)
}
