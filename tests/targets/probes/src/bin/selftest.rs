//! Checks the board itself. With no argument: that it counts instructions, and that its guarded
//! buffers can be used from end to end. With one such as `read-before-0` or `write-after-1`, it
//! touches the byte there, and the board must fault.
#![no_std]
#![no_main]

use core::arch::asm;

board::entry!(run);

fn run() -> bool {
    board::with_argument(|argument| match argument {
        Some(argument) => trespass(argument),
        None => counts_no_ops() & buffers_hold_bytes(),
    })
}

fn counts_no_ops() -> bool {
    // SAFETY: these instructions do nothing.
    let count = board::instructions(&mut || unsafe { asm!(".rept 500", "nop", ".endr") });
    board::println!("500 no-ops count as {count}");
    // A function with assembly in it may set up a frame.
    (500..=505).contains(&count)
}

fn buffers_hold_bytes() -> bool {
    board::with_buffers(|buffers| {
        buffers.into_iter().all(|buffer| {
            buffer.fill(7);
            core::hint::black_box(buffer).iter().all(|&byte| byte == 7)
        })
    })
}

/// Returns only if the access does not fault.
fn trespass(argument: &str) -> bool {
    board::with_buffers(|buffers| {
        let ends = buffers[usize::from(argument.ends_with('1'))].as_mut_ptr_range();
        let byte = if argument.contains("before") { ends.start.wrapping_sub(1) } else { ends.end };
        board::print!("{argument} ");
        // SAFETY: the byte is a guard's, which holds no value of the program's. A volatile access
        // to it ends the program in the fault handler, or else changes nothing that is ever read.
        unsafe {
            if argument.starts_with("write") {
                byte.write_volatile(0);
            } else {
                byte.read_volatile();
            }
        }
        false
    })
}
