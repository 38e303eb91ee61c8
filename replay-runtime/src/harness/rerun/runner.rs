//! What this executable runs under: Cargo's `runner`, an emulator or a debugger.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::{env, fs, io};

use crate::host::processes::status_field;

/// This executable as a new process, under the same runner.
pub(super) fn child() -> io::Result<Command> {
    // A runner that is a debugger would want the terminal.
    match cargo_runner().filter(|_| !is_traced()) {
        Some(runner) => under(runner),
        None => in_place(),
    }
}

/// This executable in the place of this process, which keeps all that a runner has set up for it.
pub(crate) fn in_place() -> io::Result<Command> {
    under(emulator().unwrap_or_default())
}

/// Whether a debugger, or another tracer, is attached to this process.
pub(crate) fn is_traced() -> bool {
    status_field(process::id(), "TracerPid:").is_some_and(|tracer| tracer != 0)
}

fn under(mut words: Vec<OsString>) -> io::Result<Command> {
    words.push(env::current_exe()?.into());
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    Ok(command)
}

/// The words of `CARGO_TARGET_<TRIPLE>_RUNNER`. Wine starts a Windows program's children itself.
fn cargo_runner() -> Option<Vec<OsString>> {
    let is_runner = |name: &str| {
        let rest = name.strip_prefix("CARGO_TARGET_");
        rest.and_then(|rest| rest.strip_suffix("_RUNNER"))
            .is_some_and(is_own_triple)
    };
    let mut variables = env::vars_os().filter(|_| cfg!(unix));
    let (_, runner) = variables.find(|(name, _)| name.to_str().is_some_and(is_runner))?;
    let mut words = runner.to_str()?.split_whitespace();
    let program = locate(words.next()?);
    Some(Vec::from_iter(
        [program.into()].into_iter().chain(words.map(Into::into)),
    ))
}

/// Only a build script is told its triple, so this compares the parts that `cfg` has.
fn is_own_triple(triple: &str) -> bool {
    let triple = triple.to_lowercase();
    let has_processor = match env::consts::ARCH {
        "x86" => triple.starts_with("i686") || triple.starts_with("i586"),
        "arm" => triple.starts_with("arm") || triple.starts_with("thumb"),
        other => triple.starts_with(other),
    };
    let system = match env::consts::OS {
        "macos" => "darwin",
        other => other,
    };
    has_processor && triple.contains(system) && triple.contains("musl") == cfg!(target_env = "musl")
}

/// A runner's path is relative to where Cargo was started, and a test starts in its package.
fn locate(program: &str) -> PathBuf {
    let package = env::current_dir().unwrap_or_default();
    let started_in = env::var_os("PWD").map(PathBuf::from);
    let folders = started_in.as_deref().into_iter().chain(package.ancestors());
    let mut paths = folders.map(|folder| folder.join(program));
    let found = paths.find(|path| program.contains('/') && path.is_file());
    found.unwrap_or(program.into())
}

/// The command of an emulator, such as qemu or Valgrind, that this executable runs inside. They
/// hide themselves in the command line of the process, but not in that of a thread.
fn emulator() -> Option<Vec<OsString>> {
    let line = fs::read_to_string(format!("/proc/self/task/{}/cmdline", process::id())).ok()?;
    let words = Vec::from_iter(line.split_terminator('\0'));
    let emulator = &words[..words.len().checked_sub(env::args_os().len())?];
    let program = Path::new(emulator.first()?);
    // One that the kernel starts by itself is told the executable twice, or can't be seen from here.
    let executable = env::current_exe().ok()?;
    let is_told_twice = fs::canonicalize(emulator.last()?).is_ok_and(|last| last == executable);
    let is_hidden = program.is_absolute() && !program.exists();
    (!is_told_twice && !is_hidden).then(|| emulator.iter().map(Into::into).collect())
}
