//! Running another program for the user.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::process::{Command, ExitStatus};

use crate::failure::{Failure, Result, Status};

/// `words` are a program and its arguments.
pub(crate) fn command(words: &[OsString]) -> Command {
    let mut command = Command::new(executable(&words[0]));
    command.args(&words[1..]);
    command
}

/// Lets `command` take this process's place, so that Ctrl-C and other signals are its own.
pub(crate) fn hand_over(mut command: Command) -> Result<Status> {
    #[cfg(unix)]
    let exit = Err(std::os::unix::process::CommandExt::exec(&mut command));
    #[cfg(not(unix))]
    let exit = command.status();
    let program = command.get_program().display();
    let exit = exit.map_err(|error| Failure::misuse(format!("can't run {program}: {error}")))?;
    Ok(Status::Child(exit_code(exit)))
}

/// On Windows, `Command` looks only for an `.exe`, and programs such as npm are `.cmd` files.
fn executable(program: &OsStr) -> PathBuf {
    #[cfg(windows)]
    if let Ok(found) = which::which(program) {
        return found;
    }
    program.into()
}

/// As a shell gives it.
pub(crate) fn exit_code(exit: ExitStatus) -> u8 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&exit) {
        return u8::try_from(128 + signal).unwrap_or(1);
    }
    exit.code()
        .and_then(|code| code.try_into().ok())
        .unwrap_or(1)
}
