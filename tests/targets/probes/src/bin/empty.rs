//! The start-up code alone, which the other flash figures are measured from.
#![no_std]
#![no_main]

board::entry!(run);

fn run() -> bool {
    probes::unknown()
}
