//! The process in which an intercepted test really runs.

use std::fs::{self, File};
use std::process::{self, ExitCode};
use std::thread;

use super::handoff::{Assignment, Ending};
use super::turns::Turn;
use crate::broker::{Broker, BrokerBuilder};
use crate::exchange::{Error, ErrorKind};
use crate::harness::environment;
use crate::harness::rerun::{self, output::BEGIN};
use crate::harness::{Test, Verdict, divert_announcements};
use crate::intercept::session::{Method, Session};
use crate::intercept::{tree, variables};
use crate::net::{Authority, Listener};

/// Returns only in a process that has taken its parent's place.
pub(super) fn run(
    test: &Test,
    assignment: &Assignment,
    builder: BrokerBuilder,
    body: fn() -> ExitCode,
) -> Result<Verdict, Error> {
    // A doctest runs from its start, and each of its other cassettes has a process of its own.
    if test.is_doctest() && assignment.test != test.name_in_crate() && Broker::current().is_none() {
        return Ok(Verdict::Passed);
    }
    // A process that runs the test again takes over from the one that had the assignment.
    let is_first = assignment.test == test.name_in_crate() && assignment.claim();
    let is_rerun = !is_first && environment::is_rerun();
    if !is_first && !is_rerun {
        return Err(nested_in(&assignment.test));
    }

    let judge = |port: Option<u16>| {
        let has_turns = is_first && assignment.turns().exists();
        let turn = has_turns.then(|| Turn::wait_at(&assignment.turns()));
        let turn = turn.transpose().map_err(variables::unwritable)?;
        rerun::run(test, builder, |broker| {
            let method = match port.map(Listener::bind) {
                Some(listener) => Method::Proxy(listener?),
                None => Method::Filter,
            };
            match assignment.take_key() {
                Some(key) => Authority::inherit(key),
                None => variables::add_own_root(&assignment.roots())?,
            }
            let session = Session::start(broker, method)?;
            Ok(test.judge(broker, || {
                // The turn ends with the test's body, so rehearsals run side by side.
                let _turn = turn;
                let _session = session;
                body()
            }))
        })
    };
    let port = assignment.proxy_port;
    if is_rerun {
        return judge(port);
    }
    let Ok(parent_lock) = File::open(assignment.parent_lock()) else {
        let verdict = judge(port);
        let _ = fs::remove_dir_all(&assignment.folder);
        return verdict;
    };
    if port.is_some_and(|port| Listener::bind(port).is_err()) {
        exit_with(assignment, &Ending::PortTaken);
    }
    end_with_parent(parent_lock, assignment);
    divert_announcements(assignment.announcements());
    print!("{BEGIN}");
    let verdict = judge(port).unwrap_or_else(Verdict::from);
    exit_with(assignment, &Ending::Judged(verdict))
}

fn nested_in(outer: &str) -> Error {
    let report = format!(
        "`intercept` can't be nested, and this test runs inside {outer}. Give one of the two \
         `intercept = false`."
    );
    Error::new(ErrorKind::Settings, report)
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
