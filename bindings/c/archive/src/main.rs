//! Builds `FOLDER/TARGET/libstridekit.a`, which exports only `stridekit_*`.
//!
//! Usage: `archive BINDINGS FOLDER [TARGET=…] [CPU=…] [OPT=…]`
//!
//! Cargo's archive also exports the compiler's helpers, a `memcpy` and a libm, and a linker takes
//! those in place of the firmware's. So this links it into one object, where they can be local. It
//! uses only tools that come with Rust, and no crate, so that `rustc` alone compiles it.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// What the program supplies. Compiled Arm code calls the first two by other names.
const SUPPLIED: [&str; 4] = ["memcpy", "memmove", "memset", "memcmp"];

/// Nothing unwinds, and Arm's tables for that would bring in libgcc's unwinder.
const SCRIPT: &str = "SECTIONS { /DISCARD/ : { *(.ARM.exidx* .ARM.extab* .llvmbc .llvmcmd .llvm_addrsig .debug*) } }";

struct Build {
    bindings: PathBuf,
    folder: PathBuf,
    host: String,
    target: String,
    cpu: String,
    level: String,
}

fn main() -> ExitCode {
    match Build::from_arguments().and_then(|build| build.run()) {
        Ok(archive) => {
            println!("{}", archive.display());
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("stridekit: {error}");
            ExitCode::FAILURE
        }
    }
}

impl Build {
    fn from_arguments() -> Result<Self> {
        let arguments: Vec<String> = env::args().skip(1).collect();
        let [bindings, folder, settings @ ..] = &arguments[..] else {
            return Err("usage: archive BINDINGS FOLDER [TARGET=…] [CPU=…] [OPT=…]".into());
        };
        let setting = |name: &str, default: &str| {
            let given = settings.iter().find_map(|setting| setting.strip_prefix(name));
            given.filter(|value| !value.is_empty()).unwrap_or(default).to_owned()
        };
        let host = ask_rustc(&["--print", "host-tuple"])?;
        let build = Self {
            bindings: bindings.into(),
            folder: std::path::absolute(folder)?,
            target: setting("TARGET=", &host),
            cpu: setting("CPU=", ""),
            level: setting("OPT=", "3"),
            host,
        };
        build.check()?;
        Ok(build)
    }

    fn check(&self) -> Result<()> {
        let Self { target, cpu, level, .. } = self;
        if !["3", "s"].contains(&level.as_str()) {
            return Err(format!("OPT is 3 for speed or s for size, and not '{level}'").into());
        }
        let about = |what| ask_rustc(&["--print", what, "--target", target]);
        if ["apple", "windows", "wasm"].iter().any(|other| target.contains(other)) {
            return Err(format!("{target} does not use ELF: build it with `cargo build`").into());
        }
        if !Path::new(&about("target-libdir")?).is_dir() {
            return Err(format!("Rust lacks this target: run `rustup target add {target}`").into());
        }
        // rustc only warns of a name that it does not know.
        let is_named = |line: &str| line.split_whitespace().next() == Some(cpu);
        if !cpu.is_empty() && !about("target-cpus")?.lines().any(is_named) {
            let list = format!("rustc --print target-cpus --target {target}");
            return Err(format!("CPU '{cpu}' is not among those of `{list}`").into());
        }
        Ok(())
    }

    fn run(&self) -> Result<PathBuf> {
        let (compiled, out) = (self.compile()?, self.folder.join(&self.target));
        fs::create_dir_all(&out)?;
        let [object, draft, archive] =
            ["stridekit.o", "draft.a", "libstridekit.a"].map(|name| out.join(name));
        self.rename(&compiled, &draft)?;
        self.link(&draft, &object)?;
        fs::write(&draft, archive_of(&fs::read(&object)?))?;
        self.hide(&draft)?;
        // An archive that keeps its date does not make the firmware link again.
        if fs::read(&archive).ok() != Some(fs::read(&draft)?) {
            fs::copy(&draft, &archive)?;
        }
        [object, draft].iter().try_for_each(fs::remove_file)?;
        Ok(archive)
    }

    /// Returns Cargo's archive. Cargo notices a change of level or flags.
    fn compile(&self) -> Result<PathBuf> {
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
        cargo.args(["build", "--release", "--locked", "--manifest-path"]);
        cargo.arg(self.bindings.join("Cargo.toml")).arg("--target-dir").arg(&self.folder);
        cargo.env("CARGO_PROFILE_RELEASE_OPT_LEVEL", &self.level).env_remove("CARGO_BUILD_TARGET");
        let mut built = self.folder.clone();
        // The plain build for the host is shared with `cargo build`.
        if self.target != self.host || !self.cpu.is_empty() {
            let mut flags = env::var("RUSTFLAGS").unwrap_or_default();
            if !self.cpu.is_empty() {
                flags += &format!(" -Ctarget-cpu={}", self.cpu);
            }
            // The kernels are unrolled by hand. With no one caller to tell it the rank, LLVM would
            // also unroll the short loops over axes, which doubles a copy's flash.
            if self.target.starts_with("thumb") && self.level == "3" {
                flags += " -Cllvm-args=-unroll-runtime=false";
            }
            cargo.env("RUSTFLAGS", flags).env_remove("CARGO_ENCODED_RUSTFLAGS");
            cargo.args(["--target", &self.target]);
            built.push(&self.target);
        }
        output(&mut cargo)?;
        Ok(built.join("release/libstridekit.a"))
    }

    /// Copies Cargo's archive, with Arm's names for `memcpy` and `memmove` changed to those.
    fn rename(&self, compiled: &Path, copy: &Path) -> Result<()> {
        let mut objcopy = self.tool("rust-objcopy")?;
        for name in &SUPPLIED[..2] {
            objcopy
                .args(["", "4", "8"].map(|n| format!("--redefine-sym=__aeabi_{name}{n}={name}")));
        }
        output(objcopy.arg(compiled).arg(copy)).map(drop)
    }

    /// Links what the header's functions reach. Each function keeps a section of its own.
    fn link(&self, archive: &Path, object: &Path) -> Result<()> {
        let script = object.with_extension("ld");
        fs::write(&script, SCRIPT)?;
        let mut linker = self.tool("rust-lld")?;
        linker.args(["-flavor", "gnu", "--relocatable", "--unique", "--gc-sections"]);
        let header = fs::read_to_string(self.bindings.join("include/stridekit.h"))?;
        linker.args(functions(&header).map(|name| format!("--undefined={name}")));
        // Under another name, a call does not find the archive's own definitions. Like those it
        // would be weak, and bring nothing from a C library.
        for name in SUPPLIED {
            linker.args([format!("--wrap={name}"), format!("--undefined=__wrap_{name}")]);
        }
        linker.arg("--allow-multiple-definition");
        output(linker.arg("-T").arg(&script).arg(archive).arg("-o").arg(object))?;
        Ok(fs::remove_file(script)?)
    }

    /// Makes every other symbol local, and gives the calls that `link` renamed their names back.
    fn hide(&self, archive: &Path) -> Result<()> {
        let mut objcopy = self.tool("rust-objcopy")?;
        objcopy.args(["--wildcard", "--keep-global-symbol=stridekit_*", "--strip-unneeded"]);
        objcopy.args(SUPPLIED.map(|name| format!("--redefine-sym=__wrap_{name}={name}")));
        // Where only some objects have this note, GNU ld warns, and a C library for boards has none.
        if self.target.contains("-none") {
            objcopy.arg("--remove-section=.note.GNU-stack");
        }
        output(objcopy.arg(archive)).map(drop)
    }

    fn tool(&self, name: &str) -> Result<Command> {
        let sysroot = PathBuf::from(ask_rustc(&["--print", "sysroot"])?);
        let bin = sysroot.join("lib/rustlib").join(&self.host).join("bin");
        let path = bin.join(name).with_extension(env::consts::EXE_EXTENSION);
        if !path.is_file() {
            return Err(format!("{} is missing: use a Rust from rustup", path.display()).into());
        }
        let mut tool = Command::new(path);
        // They share rustc's LLVM, and only rustup's proxies say where that is.
        tool.env("LD_LIBRARY_PATH", sysroot.join("lib"));
        tool.env("DYLD_FALLBACK_LIBRARY_PATH", sysroot.join("lib"));
        Ok(tool)
    }
}

/// The functions that a header declares, each at the start of a line.
fn functions(header: &str) -> impl Iterator<Item = &str> {
    let declarations = header.lines().filter(|line| line.starts_with(['s', 'c']));
    let names = declarations.filter_map(|line| line.split_once('(')?.0.rsplit([' ', '*']).next());
    names.filter(|name| name.starts_with("stridekit_"))
}

/// An archive of one object, with an empty index that objcopy then fills.
fn archive_of(object: &[u8]) -> Vec<u8> {
    let mut archive = b"!<arch>\n".to_vec();
    for (name, bytes) in [("/", &[0; 4][..]), ("stridekit.o/", object)] {
        let (date, owner, group, mode, len) = (0, 0, 0, 644, bytes.len());
        let header = format!("{name:<16}{date:<12}{owner:<6}{group:<6}{mode:<8}{len:<10}`\n");
        archive.extend(header.as_bytes().iter().chain(bytes));
        archive.resize(archive.len().next_multiple_of(2), b'\n');
    }
    archive
}

fn ask_rustc(arguments: &[&str]) -> Result<String> {
    output(Command::new(env::var_os("RUSTC").unwrap_or("rustc".into())).args(arguments))
}

fn output(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let done = command.stderr(Stdio::inherit()).output();
    let done = done.map_err(|error| format!("cannot run {name}: {error}"))?;
    if !done.status.success() {
        return Err(format!("{name} failed").into());
    }
    Ok(String::from_utf8(done.stdout)?.trim().to_owned())
}
