//! The flash of a `u16` rotation at two ranks.
#![no_std]
#![no_main]

board::entry!(run);

fn run() -> bool {
    probes::keep(probes::rotate::<3>());
    core::hint::black_box(probes::rotate::<2>()).is_ok()
}
