//! The flash of a `u16` rotation.
#![no_std]
#![no_main]

board::entry!(run);

fn run() -> bool {
    core::hint::black_box(probes::rotate::<2>()).is_ok()
}
