//! Everything that fails a run, and the report of each.

use super::causes::Cause;
use super::layout::{Citation, Listing, Report, RunInfo, list_changes};
use super::miss::{DifferenceLines, Miss};
use super::order::Disorder;
use super::refusal::Refusal;
use crate::cassette::Change;
use crate::exchange::{Error, ErrorKind, counted, shorten};

/// Something that fails a run. `call` is the title of the call that it arose in.
pub(crate) enum Fault {
    /// There is no cassette to replay.
    MissingCassette,
    /// A call came after the run had ended.
    Ended,
    /// A guard refused a call.
    Refused { call: String, refusal: Refusal },
    /// No entry has the call's key.
    Miss(Miss),
    /// Every entry with the call's key has been used.
    UsedUp {
        call: String,
        last: Citation,
        recorded: usize,
        cause: Option<Cause>,
    },
    /// A call came before one that it must follow, or after one that it must precede.
    OutOfOrder { call: String, disorder: Disorder },
    /// The call has an entry, but that follows other turns of a conversation.
    OtherConversation {
        call: String,
        entry: Citation,
        recorded_after: Option<Citation>,
        sent_after: Option<Citation>,
        /// From the turn that it was recorded after to itself, if they have one title.
        differences: Option<Listing<DifferenceLines>>,
        /// Its conversation is a database's, which lives on one connection.
        is_of_session: bool,
    },
    /// The cassette was recorded under another `version`.
    VersionMismatch {
        call: String,
        recorded: Option<String>,
        now: Option<String>,
    },
    /// The cassette was recorded under other response settings.
    PolicyMismatch {
        call: String,
        changes: Listing<String>,
    },
    /// The test did not make these calls.
    Unused {
        entries: Listing<Citation>,
        /// The loopback host that seems to have made some of them.
        application: Option<String>,
    },
    /// `verify` found a breaking change.
    Drift(Vec<Change>),
    /// An error from code that knows neither the test nor the cassette.
    Other { call: Option<String>, error: Error },
}

impl Fault {
    pub(crate) fn into_error(self, run: &RunInfo) -> Error {
        self.report(run).into_error(run)
    }

    fn report(self, run: &RunInfo) -> Report {
        match self {
            Self::MissingCassette => {
                Report::new(ErrorKind::MissingCassette, "there is no cassette to replay")
                    .and(run.record("Record it, and commit the file"))
            }
            Self::Ended => Report::new(
                ErrorKind::NoBroker,
                "call refused: its test has already ended",
            )
            .and("Nothing was sent. Wait for a test's tasks and threads before it returns."),
            Self::Refused { call, refusal } => refusal.report(run).about(&call),
            Self::Miss(miss) => miss.report(run),
            Self::UsedUp {
                call,
                last,
                recorded,
                cause,
            } => used_up(&last, recorded, cause, run).about(&call),
            Self::OutOfOrder { call, disorder } => disorder.report(run).about(&call),
            Self::OtherConversation {
                call,
                entry,
                recorded_after,
                sent_after,
                differences,
                is_of_session,
            } => other_conversation(
                &entry,
                [recorded_after, sent_after],
                differences,
                is_of_session,
                run,
            )
            .about(&call),
            Self::VersionMismatch {
                call,
                recorded,
                now,
            } => version_mismatch(recorded, now, run).about(&call),
            Self::PolicyMismatch { call, changes } => policy_mismatch(&changes, run).about(&call),
            Self::Unused {
                entries,
                application,
            } => unused(&entries, application, run),
            Self::Drift(changes) => drift(changes, run),
            Self::Other { call, error } => {
                let report = Report::new(error.kind(), error.headline()).and(error.detail());
                match call {
                    Some(call) => report.about(&call),
                    None => report,
                }
            }
        }
    }
}

fn used_up(last: &Citation, recorded: usize, cause: Option<Cause>, run: &RunInfo) -> Report {
    let times = counted(recorded, "time");
    let headline = format!(
        "cassette miss: this call was recorded {times}, asked for {}",
        recorded + 1
    );
    Report::new(ErrorKind::Miss, headline)
        .and(format!("last      {last}"))
        .and(cause.map_or("", Cause::explanation))
        .and(run.record("If the extra call is right, record again"))
}

fn other_conversation(
    entry: &Citation,
    [recorded_after, sent_after]: [Option<Citation>; 2],
    differences: Option<Listing<DifferenceLines>>,
    is_of_session: bool,
    run: &RunInfo,
) -> Report {
    let cause = match (&recorded_after, &sent_after) {
        (Some(_), None) if is_of_session => {
            "It was sent on another connection than its transaction's, or outside it."
        }
        _ => "",
    };
    let place = |turn: Option<Citation>| match turn {
        Some(turn) => format!("after {turn}"),
        None => "with nothing before it".to_owned(),
    };
    let differences = differences.map_or_else(String::new, |own| {
        format!(
            "the call that it was recorded after → this one:{}",
            own.lines("difference")
        )
    });
    let headline = "cassette miss: this call was recorded in another place of a conversation, \
                    such as a transaction or a stream";
    Report::new(ErrorKind::Miss, headline)
        .and(format!(
            "nearest   {entry}\n    - recorded {}\n    + sent     {}",
            place(recorded_after),
            place(sent_after)
        ))
        .and(differences)
        .and(cause)
        .and(run.record("If the call is right where it is now, record again"))
}

fn version_mismatch(recorded: Option<String>, now: Option<String>, run: &RunInfo) -> Report {
    let show = |version: Option<String>| match version {
        Some(version) => format!("\"{}\"", shorten(&version, 60)),
        None => "none".to_owned(),
    };
    let headline = "the cassette was recorded under another provider `version`";
    Report::new(ErrorKind::VersionMismatch, headline)
        .and(format!(
            "recorded: {}\n  now:      {}",
            show(recorded),
            show(now)
        ))
        .and(run.record("Set `version` back, or record against the new one"))
}

fn policy_mismatch(changes: &Listing<String>, run: &RunInfo) -> Report {
    let evidence = match changes.total {
        0 => "its `policy_digest` differs".to_owned(),
        _ => format!("since then:{}", changes.lines("rule")),
    };
    let headline = "the cassette was recorded under another response policy";
    let scrub = "A rule that was added to cassette.toml can also be applied offline:\n    \
                 cargo cassette scrub";
    Report::new(ErrorKind::PolicyMismatch, headline)
        .and(evidence)
        .and(run.record("Change the settings back, or record again"))
        .and(scrub)
}

fn unused(entries: &Listing<Citation>, application: Option<String>, run: &RunInfo) -> Report {
    let calls = counted(entries.total, "recorded call");
    let report = Report::new(ErrorKind::Unused, format!("the test left {calls} unused"))
        .and(format!("never asked for:{}", entries.lines("entry")));
    let Some(host) = application else {
        return report.and(run.record("If the code is right to make fewer calls, record again"));
    };
    report
        .and(format!(
            "They were made while {host} was answering a call, and replay does not reach it. If \
             that is the application under test, let its calls through:
    \
             pass_through = [\"{host}\"]
  \
             If a recorded service has the same host, give the application another, such as \
             `localhost` for `127.0.0.1`."
        ))
        .and(run.record("Then record again"))
}

fn drift(mut changes: Vec<Change>, run: &RunInfo) -> Report {
    changes.sort_by_key(|change| !change.is_breaking());
    Report::new(
        ErrorKind::Drift,
        "the service no longer answers as it was recorded",
    )
    .and(list_changes(&changes))
    .and(run.record("Adapt the code to the changes marked breaking, then record again"))
}
