//! The process in which an intercepted test really runs.

use std::fs::{self, File};
use std::process::{self, ExitCode};
use std::thread;

use super::handoff::{Assignment, Ending};
use super::output::BEGIN;
use crate::broker::BrokerBuilder;
use crate::exchange::{Error, ErrorKind};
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
    if assignment.test != test.name_in_crate() || !assignment.claim() {
        return Err(nested_in(&assignment.test));
    }
    let method = match assignment.proxy_port {
        Some(port) => Listener::bind(port).map(Method::Proxy),
        None => Ok(Method::Filter),
    };
    let judge = |method| {
        let broker = test.broker(builder)?;
        match assignment.take_key() {
            Some(key) => Authority::inherit(key),
            None => variables::add_own_root(&assignment.roots())?,
        }
        let session = Session::start(&broker, method)?;
        Ok(test.judge(&broker, || {
            let _session = session;
            body()
        }))
    };
    let Ok(parent_lock) = File::open(assignment.parent_lock()) else {
        let verdict = method.and_then(judge);
        let _ = fs::remove_dir_all(&assignment.folder);
        return verdict;
    };
    let Ok(method) = method else {
        exit_with(assignment, &Ending::PortTaken);
    };
    end_with_parent(parent_lock, assignment);
    divert_announcements(assignment.announcements());
    print!("{BEGIN}");
    let verdict = judge(method).unwrap_or_else(Verdict::from);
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
