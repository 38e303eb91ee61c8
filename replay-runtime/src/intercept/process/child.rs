//! The process in which an intercepted test really runs.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::process::{self, ExitCode};
use std::sync::Mutex;
use std::{env, panic, thread};

use super::handoff::{Assignment, BODY_ENDED, Ending};
use crate::broker::record::reuse;
use crate::broker::{BrokerBuilder, Mode};
use crate::exchange::Error;
use crate::harness::environment;
use crate::harness::rerun::selection::cannot_start;
use crate::harness::rerun::{self, output::BEGIN};
use crate::harness::{Test, Verdict, divert_announcements};
use crate::host::lock;
use crate::host::processes::status_field;
use crate::intercept::session::{Method, Session};
use crate::intercept::{roots, tree, variables};
use crate::net::{Authority, Listener};

/// The stack of a main thread on Linux.
const STACK_SIZE: usize = 8 << 20;

/// While a test's body runs, how many system call filters its threads have.
static FILTERS: Mutex<Option<u32>> = Mutex::new(None);

/// Whether this is the thread of a running intercepted test, or one that it has started.
pub(super) fn encloses_this_thread() -> bool {
    let filters = *lock(&FILTERS);
    filters.is_some_and(|filters| count_filters() >= filters)
}

fn count_filters() -> u32 {
    status_field("thread-self", "Seccomp_filters:").unwrap_or(0)
}

/// Returns only in a process that has taken its parent's place.
pub(super) fn run(
    test: &Test,
    assignment: &Assignment,
    builder: BrokerBuilder,
    body: fn() -> ExitCode,
) -> Result<Verdict, Error> {
    if environment::is_rerun_of(&test.id()) {
        return judge(test, assignment, builder, body, false);
    }
    let Ok(parent_lock) = File::open(assignment.parent_lock()) else {
        return run_in_place(test, assignment, builder, body);
    };
    let port = assignment.proxy_port;
    if port.is_some_and(|port| Listener::bind(port).is_err()) {
        exit_with(assignment, &Ending::PortTaken);
    }
    end_with_parent(parent_lock, assignment);
    divert_announcements(assignment.announcements());
    if assignment.has_input {
        let mut answers = String::new();
        let _ = io::stdin().read_to_string(&mut answers);
        reuse::receive(&answers);
    }
    print!("{BEGIN}");
    let verdict = judge(test, assignment, builder, body, true).unwrap_or_else(Verdict::from);
    exit_with(assignment, &Ending::Judged(verdict))
}

fn run_in_place(
    test: &Test,
    assignment: &Assignment,
    builder: BrokerBuilder,
    body: fn() -> ExitCode,
) -> Result<Verdict, Error> {
    let judge = || judge(test, assignment, builder, body, false);
    let caller = thread::current();
    if env::args_os()
        .skip(1)
        .any(|own| own == test.name_in_crate())
        || caller.name() == Some(test.name_in_crate())
    {
        let verdict = judge();
        let _ = fs::remove_dir_all(&assignment.folder);
        return verdict;
    }
    // The function's caller goes on, and a thread never loses its filter.
    let name = caller.name().unwrap_or("main").to_owned();
    let thread = thread::Builder::new().name(name).stack_size(STACK_SIZE);
    thread::scope(|scope| {
        let ending = thread.spawn_scoped(scope, judge).map_err(cannot_start)?;
        ending
            .join()
            .unwrap_or_else(|payload| panic::resume_unwind(payload))
    })
}

fn judge(
    test: &Test,
    assignment: &Assignment,
    builder: BrokerBuilder,
    body: fn() -> ExitCode,
    has_parent: bool,
) -> Result<Verdict, Error> {
    rerun::run(test, builder, |broker| {
        let method = match assignment.proxy_port.map(Listener::bind) {
            Some(listener) => Method::Proxy(listener?),
            None => Method::Filter,
        };
        match assignment.take_key() {
            Some(key) => Authority::inherit(key),
            None => roots::add_own(&assignment.roots())?,
        }
        let session = Session::start(broker, method)?;
        let body_lock = assignment.lock_body().map_err(variables::unwritable)?;
        *lock(&FILTERS) = Some(count_filters());
        let running = Running {
            body_lock,
            tells_parent: has_parent && broker.mode() != Mode::Replay,
        };
        Ok(test.judge(broker, || {
            let _running = running;
            let _session = session;
            body()
        }))
    })
}

/// A test's body, until it ends. Its rehearsals come later.
struct Running {
    body_lock: File,
    tells_parent: bool,
}

impl Drop for Running {
    fn drop(&mut self) {
        *lock(&FILTERS) = None;
        // Closing is not enough: a process that the test has forked may have the file open too.
        let _ = self.body_lock.unlock();
        if self.tells_parent {
            let line = format!("{BODY_ENDED}{}\n", reuse::to_pass_on());
            // Both streams may go into one pipe, and no other thread may write in between.
            let (mut output, _errors) = (io::stdout().lock(), io::stderr().lock());
            let _ = output.write_all(line.as_bytes());
        }
    }
}

/// The system releases a lock however its holder ends.
fn end_with_parent(lock: File, assignment: &Assignment) {
    let folder = assignment.folder.clone();
    thread::spawn(move || {
        if lock.lock().is_ok() {
            tree::kill_descendants();
            drop(lock);
            let _ = fs::remove_dir_all(folder);
            process::exit(1);
        }
    });
}

/// Leaves before this process's test runner adds a summary of its own.
fn exit_with(assignment: &Assignment, ending: &Ending) -> ! {
    if let Err(error) = assignment.write_ending(ending) {
        eprintln!("{}", variables::unwritable(error));
    }
    process::exit(0)
}
