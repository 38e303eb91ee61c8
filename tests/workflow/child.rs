//! Runs tests of this executable in a child process.

use std::env;
use std::path::Path;
use std::process::Command;

/// A run of the tests whose names hold `filter`, as cargo would start it for a package in `folder`.
pub fn tests_in(folder: &Path, filter: &str) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.arg(filter).current_dir(folder).env_clear();
    // Windows has no sockets without it.
    command.envs(env::var_os("SYSTEMROOT").map(|value| ("SYSTEMROOT", value)));
    command
        .env("CARGO_MANIFEST_DIR", folder)
        .env("CARGO_PKG_NAME", env!("CARGO_PKG_NAME"));
    command
}

pub trait Expect {
    /// Runs at least one test, and all pass.
    fn passes(&mut self) -> Log;
    /// Runs at least one test, and one or more fail.
    fn fails(&mut self) -> Log;
}

impl Expect for Command {
    #[track_caller]
    fn passes(&mut self) -> Log {
        Log::of(self)
            .says("test result: ok.")
            .omits("running 0 tests")
    }

    #[track_caller]
    fn fails(&mut self) -> Log {
        Log::of(self).says("test result: FAILED.")
    }
}

/// All that a child printed.
pub struct Log(pub String);

impl Log {
    fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self(String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.0.contains(text), "expected {text:?} in:\n{}", self.0);
        self
    }

    #[track_caller]
    pub fn omits(self, text: &str) -> Self {
        assert!(
            !self.0.contains(text),
            "did not expect {text:?} in:\n{}",
            self.0
        );
        self
    }
}

/// The path, with `/` on every system, and the text of each file under `folder`.
pub fn files_under(folder: &Path) -> std::collections::BTreeMap<String, String> {
    let files = walkdir::WalkDir::new(folder)
        .into_iter()
        .map(Result::unwrap)
        .filter(|entry| entry.path().is_file());
    let name = |path: &Path| {
        path.strip_prefix(folder)
            .unwrap()
            .to_str()
            .unwrap()
            .replace('\\', "/")
    };
    files
        .map(|file| {
            (
                name(file.path()),
                std::fs::read_to_string(file.path()).unwrap(),
            )
        })
        .collect()
}
