//! PyTorch, in one child process. `pytorch.py` is the other end, and describes the requests.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use bytemuck::{cast_slice, cast_slice_mut};

use super::{EPSILON, Layer, Operands};
use crate::Contender;

static PROCESS: OnceLock<Mutex<Process>> = OnceLock::new();

/// Makes PyTorch a peer from now on. The child ends with this process, when its input closes.
pub fn start(python: &str) -> io::Result<()> {
    let mut child = Command::new(python)
        .args(["-c", include_str!("pytorch.py")])
        .env("OMP_NUM_THREADS", "1")
        // With these, glibc keeps what is freed, so a new result does not fault its pages in.
        .env("MALLOC_MMAP_MAX_", "0")
        .env("MALLOC_TRIM_THRESHOLD_", (1u64 << 32).to_string())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let requests = child.stdin.take().expect("a pipe");
    let replies = BufReader::new(child.stdout.take().expect("a pipe"));
    let mut process = Process { requests, replies };
    if process.line()? != "ready" {
        return Err(io::Error::other("it did not run the script"));
    }
    PROCESS.set(Mutex::new(process)).map_err(|_| io::Error::other("it is already running"))
}

pub fn is_started() -> bool {
    PROCESS.get().is_some()
}

/// The child holds one job, so this takes the place of any earlier contender.
pub fn layer<'a>(layer: Layer, operands: Operands<'_>) -> Option<Contender<'a, f32>> {
    let process = PROCESS.get()?;
    process.lock().unwrap().load(layer, operands).expect("PyTorch takes the inputs");
    let mut checked = false;
    Some(Contender::new("PyTorch", move |dst, calls| {
        let mut process = process.lock().unwrap();
        let elapsed = process.time(calls).expect("PyTorch runs the job");
        // Only the first result is checked, and a later copy would empty the child's caches.
        if !std::mem::replace(&mut checked, true) {
            process.fetch(dst).expect("PyTorch gives its result");
        }
        elapsed
    }))
}

struct Process {
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
}

impl Process {
    fn load(&mut self, layer: Layer, operands: Operands<'_>) -> io::Result<()> {
        let Operands { x, shape, inner_shape, mask, gain, bias } = operands;
        let lengths: Vec<_> = shape.iter().map(usize::to_string).collect();
        let (inner_rank, lengths) = (inner_shape.len(), lengths.join(" "));
        self.request(&format!("load {layer:?} {EPSILON} {inner_rank} {lengths}"))?;
        let arrays: [&[u8]; 4] =
            [cast_slice(x), cast_slice(mask), cast_slice(gain), cast_slice(bias)];
        for bytes in arrays {
            self.request(&bytes.len().to_string())?;
            self.requests.write_all(bytes)?;
        }
        Ok(())
    }

    fn time(&mut self, calls: u32) -> io::Result<Duration> {
        self.request(&format!("time {calls}"))?;
        self.line()?.parse().map(Duration::from_nanos).map_err(io::Error::other)
    }

    fn fetch(&mut self, dst: &mut [f32]) -> io::Result<()> {
        self.request("fetch")?;
        self.replies.read_exact(cast_slice_mut(dst))
    }

    fn request(&mut self, line: &str) -> io::Result<()> {
        self.requests.write_all(format!("{line}\n").as_bytes())
    }

    fn line(&mut self) -> io::Result<String> {
        let mut line = String::new();
        if self.replies.read_line(&mut line)? == 0 {
            return Err(io::Error::other("the process has ended"));
        }
        Ok(line.trim_end().to_owned())
    }
}
