//! The CUDA device on a real GPU. `tests/cuda/bundle` builds this, with what it needs beside it.
//!
//! Every test is ignored unless asked for, and then fails if there is no GPU.

#[macro_use]
mod scenarios;
mod graphs;
mod kernel;
mod ordering;

use std::process::Command;

use scenarios::Outcome;
use stridekit::cuda::Cuda;
use stridekit::cuda::cudarc::driver::sys;

/// Long enough that a kernel is still running when a missing wait would read its data.
const LEN: usize = 1 << 24;

fn with_gpu(test: impl Fn(&Cuda) -> Outcome) -> Outcome {
    let gpu = Cuda::new(0)?;
    // SAFETY: the driver is loaded already, and the symbol is not called.
    let stand_in = unsafe { sys::culib().get::<*const ()>(b"stand_in_live") };
    assert!(stand_in.is_err(), "the stand-in is not hardware");
    test(&gpu)
}

fn python_consumes(library: &str) -> Outcome {
    with_gpu(|_| {
        let beside = |name| std::env::current_exe().map(|path| path.with_file_name(name));
        let mut python = Command::new("python3");
        python.arg(beside("consumer.py")?).arg(beside("libcuda_producer.so")?).arg(library);
        assert!(python.status()?.success());
        Ok(())
    })
}

#[test]
#[ignore = "needs a GPU and CuPy"]
fn python_cupy_reads_and_writes_an_export() -> Outcome {
    python_consumes("cupy")
}

#[test]
#[ignore = "needs a GPU and PyTorch"]
fn python_torch_reads_and_writes_an_export() -> Outcome {
    python_consumes("torch")
}
