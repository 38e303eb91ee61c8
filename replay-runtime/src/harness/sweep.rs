//! A test's part in `cargo cassette faults`: it takes its fault from a variable, and logs events.
//!
//! `replay-cli/src/faults/log.rs` reads the events, and says what their fields mean.

use std::backtrace::Backtrace;
use std::fs::File;
use std::io::Write;
use std::panic::{self, PanicHookInfo};
use std::path::Path;
use std::sync::Arc;
use std::{env, fmt};

use serde_json::{Value, json};

use crate::broker::{Broker, EventSink, InjectionPlan};
use crate::exchange::{Error, ErrorKind, shorten};

/// Holds a [`InjectionPlan`].
pub const FAULT_VARIABLE: &str = "CASSETTE_FAULT";
/// Names the file that gets a run's events.
pub const FAULT_LOG_VARIABLE: &str = "CASSETTE_FAULT_LOG";

/// The file that gets a run's events.
struct SweepLog(File);

/// Gives a test's broker the fault and the log that the variables name, if they do.
pub(super) fn join_sweep(
    broker: &Broker,
    is_locked: bool,
    expected_panic: Option<&str>,
) -> Result<(), Error> {
    let plan = env::var(FAULT_VARIABLE).ok().filter(|it| !it.is_empty());
    let plan: Option<InjectionPlan> = plan.map(|text| text.parse()).transpose()?;
    let log = env::var_os(FAULT_LOG_VARIABLE).map(SweepLog::open);
    let log = log.transpose()?.map(Arc::new);
    if plan.is_none() && log.is_none() {
        return Ok(());
    }
    if broker.goes_live() {
        let report = format!("{FAULT_VARIABLE} works only in replay. Unset it, or RECORD.");
        return Err(Error::new(ErrorKind::Settings, report));
    }
    let Some(log) = log else {
        broker.inject(plan, Box::new(drop));
        return Ok(());
    };
    log.write(json!({ "start": {
        "accept_findings": broker.settings().accept_findings,
        "is_locked": is_locked,
        "expects_panic": expected_panic.is_some(),
    }}));
    log_panics(log.clone());
    let sink: EventSink = Box::new(move |event| log.write(event));
    broker.inject(plan, sink);
    Ok(())
}

impl SweepLog {
    fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let file = File::options().create(true).append(true).open(path);
        file.map(Self).map_err(|error| {
            let report = format!("can't write to the file in {FAULT_LOG_VARIABLE}: {error}");
            Error::new(ErrorKind::Io, report)
        })
    }

    /// One write, so that the lines of two threads stay apart.
    fn write(&self, event: impl fmt::Display) {
        if let Err(error) = (&self.0).write_all(format!("{event}\n").as_bytes()) {
            eprintln!("cassette: can't write to the file in {FAULT_LOG_VARIABLE}: {error}");
        }
    }
}

/// The process runs only this test, so every panic in it is the test's.
fn log_panics(log: Arc<SweepLog>) {
    let previous = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        let payload = panic.payload();
        let message = payload.downcast_ref::<String>().map(String::as_str);
        let message = message.or(payload.downcast_ref::<&str>().copied());
        let message = shorten(message.unwrap_or_default(), 200);
        log.write(json!({ "panic": { "message": message, "places": places(panic) } }));
        previous(panic);
    }));
}

/// Where a panic happened and, if that is outside the workspace, the callers.
fn places(panic: &PanicHookInfo<'_>) -> Vec<Value> {
    let place = |file: &str, line: u32| json!({ "file": file, "line": line });
    let Some(location) = panic.location() else {
        return Vec::new();
    };
    let mut places = vec![place(location.file(), location.line())];
    if Path::new(location.file()).has_root() {
        // A backtrace shows its frames only as text: `at FILE:LINE:COLUMN`.
        let backtrace = format!("{:#}", Backtrace::force_capture());
        let callers = backtrace.lines().skip_while(|it| !it.contains("panicking"));
        places.extend(callers.filter_map(|line| {
            let (rest, _column) = line.trim().strip_prefix("at ")?.rsplit_once(':')?;
            let (file, line) = rest.rsplit_once(':')?;
            Some(place(file, line.parse().ok()?))
        }));
    }
    places
}
