//! The test runner's side: starting a test's process, and taking over its verdict.

use std::cell::Cell;
use std::env;
use std::fs::{self, File};
use std::net::SocketAddr;
use std::process::Command;
use std::sync::Mutex;

#[cfg(target_os = "linux")]
use replay_seccomp::take_variables;
use tempfile::TempDir;

use super::handoff::{Assignment, BODY_ENDED, Ending};
use crate::broker::BrokerBuilder;
use crate::exchange::{Error, ErrorKind};
use crate::harness::rerun::output;
use crate::harness::rerun::selection::{Selection, Start};
use crate::harness::{Test, Verdict, announce};
use crate::host::lock;
use crate::intercept::roots::{self, Roots};
use crate::intercept::session::has_filter;
use crate::intercept::variables;
use crate::net::{Authority, Listener};

/// A port that was free when we chose it may be taken when the child binds it.
const PORTS_TRIED: usize = 5;

/// Held for the one test that is live. Tests that share a service often take turns on a `static`
/// lock, which excludes nobody once each has a process.
static TURN: Mutex<()> = Mutex::new(());

/// What the service has answered to shared set-ups, a line from each child that has recorded one.
static SET_UPS: Mutex<String> = Mutex::new(String::new());

/// A child that is ready to start.
pub(super) struct Launch {
    pub(super) assignment: Assignment,
    roots: Roots,
    proxy: Option<SocketAddr>,
    /// Removed when this is dropped.
    _folder: TempDir,
}

/// Makes this process the test's own, if it runs no other test and can still change its variables.
pub(super) fn take_own_process(
    test: &Test,
    builder: &BrokerBuilder,
) -> Result<Option<Launch>, Error> {
    if !is_alone_under_nextest(test) || !has_filter() {
        return Ok(None);
    }
    let launch = Launch::new(test, builder)?;
    let mut variables = Command::new("");
    launch.prepare(&mut variables);
    Ok(take_variables(&variables, test.name_in_crate()).then_some(launch))
}

/// Only Linux has the filter, so no other system gets here.
#[cfg(not(target_os = "linux"))]
fn take_variables(_: &Command, _: &str) -> bool {
    false
}

fn is_alone_under_nextest(test: &Test) -> bool {
    let mode = env::var_os("NEXTEST_EXECUTION_MODE");
    let name = env::var_os("NEXTEST_TEST_NAME");
    // The variables are inherited, so they may be about a test that has started this one.
    !Assignment::is_inherited()
        && mode.is_some_and(|mode| mode == "process-per-test")
        && name.is_some_and(|name| name == test.name_in_crate())
        && env::args_os().any(|word| word == "--exact")
}

pub(super) fn run(test: &Test, builder: &BrokerBuilder) -> Result<Verdict, Error> {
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
            Launch::new(test, builder)?.run(test, builder.takes_turns())?
        {
            return Ok(verdict);
        }
    }
    let report = "`intercept` can't find a free port on 127.0.0.1 for its proxy";
    Err(Error::new(ErrorKind::Io, report))
}

impl Launch {
    fn new(test: &Test, builder: &BrokerBuilder) -> Result<Self, Error> {
        let folder = TempDir::with_prefix("cassette-").map_err(variables::unwritable)?;
        let proxy = (!has_filter()).then(|| Listener::bind(0)).transpose()?;
        let proxy = proxy.map(|listener| listener.address());
        let assignment = Assignment {
            test: test.id(),
            folder: folder.path().to_owned(),
            proxy_port: proxy.map(|address| address.port()),
            has_input: false,
        };
        let roots = Roots::write(assignment.roots(), builder.may_dial())?;
        Ok(Self {
            assignment,
            roots,
            proxy,
            _folder: folder,
        })
    }

    fn prepare(&self, command: &mut Command) {
        self.assignment.give_to(command);
        self.roots.give_to(command);
        variables::apply(command, self.proxy);
    }

    fn run(mut self, test: &Test, takes_turns: bool) -> Result<Ending, Error> {
        #[cfg(unix)]
        if self.needs_no_child(test) {
            return Err(self.start_again());
        }
        let assignment = &self.assignment;
        roots::add_own(&assignment.roots())?;
        let key = Authority::get()?.key_pem();
        assignment.leave_key(&key).map_err(variables::unwritable)?;
        let alive = File::create(assignment.parent_lock()).map_err(variables::unwritable)?;
        alive.lock().map_err(variables::unwritable)?;

        let mut turn = takes_turns.then(|| lock(&TURN));
        let input = Some(lock(&SET_UPS).clone()).filter(|answers| !answers.is_empty());
        self.assignment.has_input = input.is_some();
        let selection = Selection::of(test);
        let exit = selection.run(Start {
            prepare: &|command| self.prepare(command),
            input: input.map(String::into_bytes),
            takes_errors: output::is_captured(),
            print: &mut |text| {
                let Some((text, answers)) = text.split_once(BODY_ENDED) else {
                    return print!("{text}");
                };
                print!("{text}");
                if answers != "\n" {
                    lock(&SET_UPS).push_str(answers);
                }
                // Rehearsals run side by side.
                turn.take();
            },
        })?;
        drop(turn);

        if let Ok(lines) = fs::read_to_string(self.assignment.announcements()) {
            announce(&lines.trim_end());
        }
        match (self.assignment.read_ending(), &exit.instead_of_the_test) {
            (Some(ending), _) => Ok(ending),
            (None, Some(output)) => Err(selection.unreached(&exit, output, "intercept")),
            (None, None) => {
                let status = exit.status;
                let report = format!("the test's process ended before the test did ({status})");
                Err(Error::new(ErrorKind::Io, report))
            }
        }
    }
}

#[cfg(unix)]
mod in_place {
    use std::env;
    use std::os::unix::process::CommandExt;

    use super::{Assignment, Error, Launch, Test, is_alone_under_nextest};
    use crate::harness::rerun::runner;
    use crate::harness::rerun::selection::{cannot_start, selected_tests};

    impl Launch {
        /// nextest has given the test a process already, and a debugger would not follow a child.
        pub(super) fn needs_no_child(&self, test: &Test) -> bool {
            let is_debugged =
                || runner::is_traced() && selected_tests().is_ok_and(|all| all.len() <= 1);
            (is_alone_under_nextest(test) && self.proxy.is_none())
                || (!Assignment::is_inherited() && is_debugged())
        }

        /// A process with other threads can't safely change its variables, so it starts again.
        pub(super) fn start_again(&self) -> Error {
            cannot_start(runner::in_place().map_or_else(
                |error| error,
                |mut command| {
                    self.prepare(&mut command);
                    command.args(env::args_os().skip(1)).exec()
                },
            ))
        }
    }
}
