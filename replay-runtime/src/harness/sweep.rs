//! A test's part in `cargo cassette faults`: it takes its plan from a variable, and logs events.

use std::backtrace::Backtrace;
use std::ffi::OsString;
use std::fs::File;
use std::io::Write;
use std::panic::{self, PanicHookInfo};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use std::{env, process, thread};

use super::announce::panic_message;
use crate::broker::event::{Event, Panic, SourceLine, Start};
use crate::broker::{Broker, InjectionPlan, Orders};
use crate::exchange::{Error, ErrorKind, shorten};

/// Holds an [`InjectionPlan`].
pub const PLAN_VARIABLE: &str = "CASSETTE_FAULT";
/// Names the file that gets a run's events.
pub const LOG_VARIABLE: &str = "CASSETTE_FAULT_LOG";

/// Holds the milliseconds for which an injected timeout leaves its client waiting.
pub const PATIENCE_VARIABLE: &str = "CASSETTE_FAULT_PATIENCE";
/// If it is set, the calls to the test's own servers are logged too.
pub const OWN_SERVERS_VARIABLE: &str = "CASSETTE_FAULT_OWN_SERVERS";

/// The file that gets a run's events.
struct SweepLog(File);

/// Gives a test's broker the plan and the log that the variables name, if they do.
pub(super) fn join_sweep(
    broker: &Broker,
    is_locked: bool,
    expected_panic: Option<&str>,
) -> Result<(), Error> {
    let plan = env::var(PLAN_VARIABLE).ok().filter(|text| !text.is_empty());
    let plan: Option<InjectionPlan> = plan.map(|text| text.parse()).transpose()?;
    let log = env::var_os(LOG_VARIABLE).map(SweepLog::open);
    let log = log.transpose()?.map(Arc::new);
    if plan.is_none() && log.is_none() {
        return Ok(());
    }
    if broker.goes_live() {
        let report = format!("{PLAN_VARIABLE} works only in replay. Unset it, or RECORD.");
        return Err(Error::new(ErrorKind::Settings, report));
    }
    if let Some(log) = &log {
        log.write(Event::Start(Start {
            accept_findings: broker.settings().accept_findings.clone(),
            is_locked,
            expects_panic: expected_panic.is_some(),
        }));
        log_panics(log.clone());
    }
    let patience = env::var(PATIENCE_VARIABLE)
        .ok()
        .and_then(|own| own.parse().ok());
    broker.inject(Orders {
        plan,
        log: Box::new(move |event| {
            if let Some(log) = &log {
                log.write(event);
            }
        }),
        patience: patience.map(Duration::from_millis),
        lists_own_calls: env::var_os(OWN_SERVERS_VARIABLE).is_some(),
    });
    Ok(())
}

impl SweepLog {
    fn open(path: OsString) -> Result<Self, Error> {
        let file = File::options().create(true).append(true).open(&path);
        if file.is_ok() {
            exit_once_removed(path.into());
        }
        file.map(Self).map_err(|error| {
            let report = format!("can't write to the file in {LOG_VARIABLE}: {error}");
            Error::new(ErrorKind::Io, report)
        })
    }

    /// One write, so that the lines of two threads stay apart.
    fn write(&self, event: Event) {
        if let Err(error) = (&self.0).write_all(format!("{event}\n").as_bytes()) {
            eprintln!("cassette: can't write to the file in {LOG_VARIABLE}: {error}");
        }
    }
}

/// The command line removes the log when it stops a run. It can't kill a test that Cargo's runner
/// has started as another user, as `sudo` does.
fn exit_once_removed(log: PathBuf) {
    thread::spawn(move || {
        while log.try_exists().unwrap_or(true) {
            crate::host::pause(crate::host::durations::PARENT_CHECK);
        }
        process::exit(1);
    });
}

/// The process runs only this test, so every panic in it is the test's.
fn log_panics(log: Arc<SweepLog>) {
    let previous = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        let message = shorten(panic_message(panic.payload()), 200);
        let places = places(panic);
        log.write(Event::Panic(Panic { message, places }));
        previous(panic);
    }));
}

/// Where a panic happened and, if that is outside the workspace, the callers.
fn places(panic: &PanicHookInfo<'_>) -> Vec<SourceLine> {
    let place = |file: &str, line: u32| SourceLine {
        file: file.into(),
        line: line as usize,
    };
    let Some(location) = panic.location() else {
        return Vec::new();
    };
    let mut places = vec![place(location.file(), location.line())];
    if Path::new(location.file()).has_root() {
        // A backtrace shows its frames only as text: `at FILE:LINE:COLUMN`.
        let backtrace = format!("{:#}", Backtrace::force_capture());
        let callers = backtrace
            .lines()
            .skip_while(|line| !line.contains("panicking"));
        places.extend(callers.filter_map(|line| {
            let (rest, _column) = line.trim().strip_prefix("at ")?.rsplit_once(':')?;
            let (file, line) = rest.rsplit_once(':')?;
            Some(place(file, line.parse().ok()?))
        }));
    }
    places
}
