//! Alternates a GPU kernel and a CPU step on one array, and prints what moves.
//!
//! `cargo run --release --features cuda --example cuda_roundtrip`

use std::error::Error;
use std::process::ExitCode;

use stridekit::cuda::Cuda;
use stridekit::cuda::cudarc::driver::{LaunchConfig, PushKernelArg};
use stridekit::managed::{Event, Managed, Manager};
use stridekit::reduce::Max;

const LEN: u32 = 1 << 20;

fn main() -> ExitCode {
    run().map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run() -> Result<(), Box<dyn Error>> {
    let gpu = Cuda::new(0)?;
    let add = gpu.context().load_module(include_str!("add.ptx").into())?.load_function("add")?;
    let manager = Manager::with_callback(gpu.clone(), |event| {
        if let Event::Moved { to, bytes, .. } = event {
            println!("  moved {bytes} bytes to the {}", format!("{to:?}").to_lowercase());
        }
    });

    let mut array = Managed::<f32, _>::new(&manager, LEN as usize)?;
    array.host_overwrite()?.fill(1.0);
    for part in [LEN as usize, 256, 256] {
        println!("GPU: add 1 to all");
        let mut data = array.device_mut()?;
        let mut launch = gpu.stream().launch_builder(&add);
        launch.arg(&mut data).arg(&LEN).arg(&1f32);
        // SAFETY: these are the kernel's parameters, and it keeps within the length.
        unsafe { launch.launch(LaunchConfig::for_num_elems(LEN)) }?;

        println!("CPU: double the first {part}");
        array.range(..part)?.host_mut()?.map_in_place(|x| *x *= 2.0);
    }

    println!("CPU: read all, twice");
    let (largest, last) = (array.host()?.reduce(Max)?, array.host()?[[LEN as usize - 1]]);
    println!("the largest is {largest}, and the last is {last}");
    Ok(())
}
