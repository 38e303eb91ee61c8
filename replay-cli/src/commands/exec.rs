//! `cargo cassette exec`.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::process::ExitStatus;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use clap::Args;
use replay_runtime::http::{Listen, Proxy};
use replay_runtime::{Cassette, CassetteStore, Error, FileStore, Mode};
use tokio::process::Command;

use crate::failure::{Failure, Result, Status};
use crate::output::terminal;
use crate::project::files;
use crate::{session, signals};

const EXAMPLES: &str = "\
Examples:
  RECORD=1 cargo cassette exec api.json -- curl https://api.example.com/users
  cargo cassette exec api.json --strict -- python3 sync.py";

/// Run a program behind the proxy, HTTPS included
///
/// The cassette is saved only if the program succeeds. The exit code is the program's, or 1 if it
/// succeeded although a call missed or was refused. A program that ignores the proxy variables is
/// not intercepted.
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Exec {
    /// The cassette
    file: PathBuf,
    /// Fail if the program leaves a recorded call unused
    #[arg(long)]
    strict: bool,
    /// The program and its arguments
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

impl Exec {
    pub(crate) fn run(self) -> Result<Status> {
        let succeeded = Arc::new(AtomicBool::new(false));
        let store = SaveOnSuccess {
            file: files::store(&self.file)?,
            succeeded: succeeded.clone(),
        };
        // The program's arguments may hold a secret, so no report repeats them.
        let rerun = format!(
            "cargo cassette exec {} -- COMMAND",
            session::quoted(&self.file)
        );
        let mut builder = session::builder(store, &self.file, "exec")?.rerun(rerun);
        if !self.strict {
            builder = builder.allow_unused(true);
        }
        let broker = builder.build()?;
        let proxy = Listen::new().with_broker(broker.clone()).proxy()?;

        let exit = self.run_behind(&proxy)?;
        if exit.success() {
            succeeded.store(true, Ordering::SeqCst);
            return session::finish(&broker);
        }
        if let Err(fault) = broker.finish() {
            terminal::error(fault);
        }
        if matches!(broker.mode(), Mode::Record | Mode::Auto) {
            terminal::warning(format!(
                "{} was not written, since the program failed",
                self.file.display()
            ));
        }
        Ok(Status::Child(exit_code(exit)))
    }

    fn run_behind(&self, proxy: &Proxy) -> Result<ExitStatus> {
        let program = &self.command[0];
        let arguments = &self.command[1..];
        let failure = |error| Failure::misuse(format!("can't run {}: {error}", program.display()));
        signals::catching(async |mut signals| {
            let mut child = Command::new(executable(program))
                .args(arguments)
                .envs(proxy.env())
                .spawn()
                .map_err(failure)?;
            loop {
                tokio::select! {
                    exit = child.wait() => return exit.map_err(failure),
                    stop = signals.next() => signals::forward(stop, &child),
                }
            }
        })
    }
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
fn exit_code(exit: ExitStatus) -> u8 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&exit) {
        return u8::try_from(128 + signal).unwrap_or(1);
    }
    exit.code()
        .and_then(|code| code.try_into().ok())
        .unwrap_or(1)
}

/// Lets the broker give its verdict after a failed program too, without writing.
struct SaveOnSuccess {
    file: FileStore,
    succeeded: Arc<AtomicBool>,
}

impl CassetteStore for SaveOnSuccess {
    fn load(&self) -> Result<Option<Cassette>, Error> {
        self.file.load()
    }

    fn save(&self, cassette: &Cassette) -> Result<(), Error> {
        if self.succeeded.load(Ordering::SeqCst) {
            self.file.save(cassette)
        } else {
            Ok(())
        }
    }

    fn location(&self) -> String {
        self.file.location()
    }
}
