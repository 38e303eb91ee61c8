//! What a sweep has found.

use std::time::Duration;

use replay_runtime::__cli::FindingKind;
use serde::{Serialize, Serializer};

use crate::failure::Status;

/// The results of all runs.
#[derive(Default, Serialize)]
pub(crate) struct Results {
    /// How many runs had an injection.
    pub(super) runs: usize,
    pub(super) findings: Vec<Finding>,
    /// The findings that `accept_findings` names.
    pub(super) accepted: Vec<Finding>,
    /// The tests that fail with no injection.
    pub(super) skipped: Vec<String>,
    /// The runs that show less than they should.
    pub(super) undecided: Vec<Undecided>,
    pub(super) left_out: LeftOut,
    #[serde(skip)]
    pub(super) tests: usize,
    #[serde(skip)]
    pub(super) calls: usize,
    #[serde(skip)]
    pub(super) time: Duration,
}

/// How many calls only `--every-call` fails.
#[derive(Default, Serialize)]
pub(super) struct LeftOut {
    pub(super) alike: usize,
    pub(super) to_application: usize,
}

/// One run with an injection.
#[derive(Clone, Serialize)]
pub(super) struct Trial {
    pub(super) test: String,
    pub(super) call: String,
    #[serde(rename = "fault")]
    pub(super) injection: &'static str,
    /// The command that makes this run again.
    pub(super) reproduce: String,
}

/// An injection that the code has mishandled.
#[derive(Serialize)]
pub(super) struct Finding {
    #[serde(flatten)]
    pub(super) trial: Trial,
    #[serde(flatten)]
    pub(super) flaw: Flaw,
}

/// What the code did wrong.
#[derive(Serialize)]
pub(super) struct Flaw {
    #[serde(serialize_with = "by_name")]
    pub(super) kind: FindingKind,
    /// What happened, in a few words.
    pub(super) detail: String,
    /// The source line of a panic.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) place: Option<String>,
}

/// A run that gave no verdict.
#[derive(Serialize)]
pub(super) struct Undecided {
    #[serde(flatten)]
    pub(super) trial: Trial,
    pub(super) reason: String,
}

impl Results {
    /// A test that could not be swept may hide any finding.
    pub(crate) fn status(&self) -> Status {
        if self.findings.iter().any(Finding::fails) || !self.skipped.is_empty() {
            Status::Findings
        } else {
            Status::Success
        }
    }
}

impl Finding {
    /// Going on without a call may well be meant, and a client with no timeout may be the test's own.
    pub(super) fn fails(&self) -> bool {
        !matches!(
            self.flaw.kind,
            FindingKind::Ignored | FindingKind::NoTimeout
        )
    }

    pub(super) fn is_among(&self, accepted: &[String]) -> bool {
        let texts = Vec::from_iter(self.flaw.place.iter().chain([&self.trial.call]));
        is_accepted(accepted, self.flaw.kind, &texts)
    }
}

/// Whether an item of `accept_findings` names a finding: its kind, and then any part of one of `texts`.
pub(super) fn is_accepted(items: &[String], kind: FindingKind, texts: &[&String]) -> bool {
    let mut items = items.iter().map(|item| FindingKind::split(item));
    items.any(|(own, part)| own == Some(kind) && texts.iter().any(|text| text.contains(part)))
}

fn by_name<S: Serializer>(kind: &FindingKind, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(kind.as_str())
}
