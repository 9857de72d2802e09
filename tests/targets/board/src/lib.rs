//! Start-up, output and measurement on the emulated boards. There is no allocator.
//!
//! The emulator exits with 0 for success, 1 for failure, 99 for a CPU fault and 101 for a panic.
#![no_std]

#[cfg_attr(target_arch = "aarch64", path = "cpu/aarch64.rs")]
#[cfg_attr(target_arch = "arm", path = "cpu/cortex_m.rs")]
#[cfg_attr(target_arch = "riscv32", path = "cpu/riscv.rs")]
mod cpu;
mod guarded;

use core::hint::black_box;
use core::panic::PanicInfo;

pub use guarded::{BUFFER_BYTES, GUARDED, with_buffers};
pub use semihosting::{print, println, process::exit};

/// Names the `fn() -> bool` that the board runs, which tells whether it succeeded.
#[macro_export]
macro_rules! entry {
    ($run:path) => {
        #[unsafe(export_name = "main")]
        extern "C" fn board_entry() -> ! {
            $crate::exit(if $run() { 0 } else { 1 })
        }
    };
}

/// Whether the board has only 16 KB of RAM and 1 MB of flash. The others have at least 512 KB and 4 MB.
pub const SMALL: bool = cfg!(microbit);

/// Gives `work` the program's first argument that is not an option.
pub fn with_argument<R>(work: impl FnOnce(Option<&str>) -> R) -> R {
    let arguments = semihosting::experimental::env::args::<128>().expect("a short command line");
    work((&arguments).flatten().skip(1).find(|argument| !argument.starts_with('-')))
}

/// The number of instructions that `work` executes, up to 5 million.
pub fn instructions(work: &mut dyn FnMut()) -> u32 {
    cpu::instructions(black_box(work)) - cpu::instructions(black_box(&mut || {}))
}

/// The most stack that [`stack_bytes`] can see.
pub const PAINTED_BYTES: usize = if cfg!(target_arch = "aarch64") { 32 * 1024 } else { 4096 };

/// The bytes of stack down to the deepest that `work` writes, its own frame included.
#[inline(never)]
pub fn stack_bytes(work: &mut dyn FnMut()) -> usize {
    const PAINT: u32 = 0xC5A3_96E1;
    const WORDS: usize = PAINTED_BYTES / 4;

    let work = black_box(work);
    let top = cpu::stack_pointer();
    // Plain loops, since a call here would put its frame in the paint.
    // SAFETY: no interrupt is enabled and these targets have no red zone, so nothing lives below
    // the stack pointer. The programs that call this leave more than `PAINTED_BYTES` of RAM free.
    unsafe {
        let mut depth = 0;
        while depth < WORDS {
            depth += 1;
            top.wrapping_sub(depth).write_volatile(PAINT);
        }
        work();
        while depth > 0 && top.wrapping_sub(depth).read_volatile() == PAINT {
            depth -= 1;
        }
        depth * 4
    }
}

fn fault() -> ! {
    exit(99)
}

#[panic_handler]
fn panic(info: &PanicInfo<'_>) -> ! {
    report_panic(info)
}

/// The linker keeps this only if some panic is reachable, which `run panics` relies on.
#[inline(never)]
fn report_panic(info: &PanicInfo<'_>) -> ! {
    println!("{info}");
    exit(101)
}
