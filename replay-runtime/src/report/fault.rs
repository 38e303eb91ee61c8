//! Everything that fails a run, and the report of each.

use super::layout::{Citation, Listing, Report, RunInfo, list_changes};
use super::miss::Miss;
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
        asked: usize,
    },
    /// Under `ordered`, the call for `entry` came before or after its turn.
    OutOfOrder {
        call: String,
        entry: usize,
        /// The entry that was due, or the later one that was used already.
        neighbour: Citation,
    },
    /// The call has an entry, but that follows other turns of a conversation.
    OtherConversation {
        call: String,
        entry: Citation,
        recorded_after: Option<Citation>,
        sent_after: Option<Citation>,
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
                asked,
            } => used_up(&last, recorded, asked, run).about(&call),
            Self::OutOfOrder {
                call,
                entry,
                neighbour,
            } => out_of_order(entry, &neighbour, run).about(&call),
            Self::OtherConversation {
                call,
                entry,
                recorded_after,
                sent_after,
            } => other_conversation(&entry, recorded_after, sent_after, run).about(&call),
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

fn used_up(last: &Citation, recorded: usize, asked: usize, run: &RunInfo) -> Report {
    let times = counted(recorded, "time");
    let headline = format!("cassette miss: this call was recorded {times}, asked for {asked}");
    Report::new(ErrorKind::Miss, headline)
        .and(format!("last      {last}"))
        .and(run.record("If the extra call is right, record again"))
        .and("If the number of calls varies, as in polling, set `allow_repeats`.")
}

fn out_of_order(entry: usize, neighbour: &Citation, run: &RunInfo) -> Report {
    let relation = if entry > neighbour.entry {
        "the next one is"
    } else {
        "it came after"
    };
    Report::new(
        ErrorKind::OutOfOrder,
        "this call is out of order, and `ordered` is set",
    )
    .and(format!(
        "it is entry {}, but {relation}\n    {neighbour}",
        entry + 1
    ))
    .and(run.record("If the new order is right, record again"))
}

fn other_conversation(
    entry: &Citation,
    recorded_after: Option<Citation>,
    sent_after: Option<Citation>,
    run: &RunInfo,
) -> Report {
    let place = |turn: Option<Citation>| match turn {
        Some(turn) => format!("after {turn}"),
        None => "with nothing before it".to_owned(),
    };
    let headline = "cassette miss: this call was recorded in another place of a conversation, \
                    such as a transaction or a stream";
    Report::new(ErrorKind::Miss, headline)
        .and(format!(
            "nearest   {entry}\n    - recorded {}\n    + sent     {}",
            place(recorded_after),
            place(sent_after)
        ))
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
        return report
            .and(run.record("If the code is right to make fewer calls, record again"))
            .and("If the number of calls varies, set `allow_unused`.");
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
