//! The test runner's side: starting a test's process, and taking over its verdict.

use std::cell::Cell;
use std::fs::{self, File};
use std::process::Command;
use std::{env, io};

use tempfile::TempDir;

use super::handoff::{Assignment, Ending};
use super::turns::Turns;
use crate::exchange::{Error, ErrorKind};
use crate::harness::rerun::output::{self, Exit};
use crate::harness::{Test, Verdict, announce};
use crate::intercept::session::has_filter;
use crate::intercept::variables;
use crate::net::{Authority, Listener};

/// A port that was free when we chose it may be taken when the child binds it.
const PORTS_TRIED: usize = 5;

/// A child that is ready to start.
struct Launch {
    command: Command,
    assignment: Assignment,
    /// Removed when this is dropped.
    _folder: TempDir,
}

pub(super) fn run(test: &Test, takes_turns: bool) -> Result<Verdict, Error> {
    thread_local! {
        static HOLDS_LOCK: Cell<bool> = const { Cell::new(false) };
    }

    // The lock of `#[serial]` is in the test's body, where it would exclude nobody. So we take it
    // here too, which takes a second call of the test function. That one gives the verdict.
    if let Some(under_lock) = test.under_lock
        && !HOLDS_LOCK.take()
    {
        HOLDS_LOCK.set(true);
        under_lock();
        return Ok(Verdict::Passed);
    }
    for _ in 0..PORTS_TRIED {
        if let Ending::Judged(verdict) =
            Launch::new(test.name_in_crate())?.run(test, takes_turns)?
        {
            return Ok(verdict);
        }
    }
    let report = "`intercept` can't find a free port on 127.0.0.1 for its proxy";
    Err(Error::new(ErrorKind::Io, report))
}

impl Launch {
    fn new(test: &str) -> Result<Self, Error> {
        let folder = TempDir::with_prefix("cassette-").map_err(variables::unwritable)?;
        let proxy = (!has_filter()).then(|| Listener::bind(0)).transpose()?;
        let proxy = proxy.map(|listener| listener.address());
        let assignment = Assignment {
            test: test.to_owned(),
            folder: folder.path().to_owned(),
            proxy_port: proxy.map(|address| address.port()),
        };
        let mut command = Command::new(env::current_exe().map_err(cannot_start)?);
        assignment.give_to(&mut command);
        variables::write_real_roots(&assignment.roots())?;
        variables::apply(&mut command, &assignment.roots(), proxy);
        Ok(Self {
            command,
            assignment,
            _folder: folder,
        })
    }

    fn run(mut self, test: &Test, takes_turns: bool) -> Result<Ending, Error> {
        #[cfg(unix)]
        if self.needs_no_child() {
            // A running process can't safely change its variables, so it starts again with them.
            use std::os::unix::process::CommandExt;
            let error = self.command.args(env::args_os().skip(1)).exec();
            return Err(cannot_start(error));
        }
        let assignment = self.assignment;
        variables::add_own_root(&assignment.roots())?;
        let key = Authority::get()?.key_pem();
        assignment.leave_key(&key).map_err(variables::unwritable)?;
        let lock = File::create(assignment.parent_lock()).map_err(variables::unwritable)?;
        lock.lock().map_err(variables::unwritable)?;
        let turns = takes_turns.then(|| Turns::link_at(&assignment.turns()));
        let _turns = turns.transpose().map_err(variables::unwritable)?;
        if test.is_doctest() {
            // A doctest has no name to select it by, but its process runs nothing else.
            self.command.args(env::args_os().skip(1));
            self.command.env("RUST_TEST_NOCAPTURE", "1");
        } else {
            let selection = ["--exact", "--nocapture", "--include-ignored"];
            self.command.arg(&assignment.test).args(selection);
        }
        let exit = output::run(self.command, None, output::is_captured(), &mut |text| {
            print!("{text}")
        })
        .map_err(cannot_start)?;
        if let Ok(lines) = fs::read_to_string(assignment.announcements()) {
            announce(&lines.trim_end());
        }
        let ending = assignment.read_ending();
        ending.ok_or_else(|| ended_early(&assignment.test, exit))
    }

    /// nextest has given the test a process already, and a debugger would not follow a child.
    #[cfg(unix)]
    fn needs_no_child(&self) -> bool {
        let Assignment {
            test, proxy_port, ..
        } = &self.assignment;
        let mode = env::var_os("NEXTEST_EXECUTION_MODE");
        if mode.is_some_and(|mode| mode == "process-per-test") {
            // The variables are inherited, so they may be about a test that has started this one.
            let is_own = env::var_os("NEXTEST_TEST_NAME").is_some_and(|name| name == **test);
            return is_own && proxy_port.is_none() && env::args_os().any(|word| word == "--exact");
        }
        crate::intercept::tree::is_traced() && selected_tests().is_ok_and(|count| count == 1)
    }
}

/// How many tests this process has been asked to run.
#[cfg(unix)]
fn selected_tests() -> io::Result<usize> {
    let mut list = Command::new(env::current_exe()?);
    let list = list.args(env::args_os().skip(1)).arg("--list").output()?;
    let list = String::from_utf8_lossy(&list.stdout);
    Ok(list.lines().filter(|line| line.ends_with(": test")).count())
}

fn cannot_start(error: io::Error) -> Error {
    let report = format!("`intercept` can't run the test executable again: {error}");
    Error::new(ErrorKind::Io, report)
}

fn ended_early(test: &str, exit: Exit) -> Error {
    let status = exit.status;
    let report = match exit.instead_of_the_test {
        None => format!("the test's process ended before the test did ({status})"),
        Some(output) => format!(
            "`intercept` ran the test executable again with `--exact {test}`, and it did not run \
             that test ({status}). The attribute must be on a `#[test]` itself.\n{output}"
        ),
    };
    Error::new(ErrorKind::Io, report)
}
