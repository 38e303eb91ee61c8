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
    #[serde(skip)]
    pub(super) tests: usize,
    #[serde(skip)]
    pub(super) calls: usize,
    #[serde(skip)]
    pub(super) time: Duration,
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
    pub(crate) fn status(&self) -> Status {
        if self.findings.iter().any(Finding::fails) {
            Status::Findings
        } else {
            Status::Success
        }
    }
}

impl Finding {
    /// Going on without a call may well be meant.
    pub(super) fn fails(&self) -> bool {
        self.flaw.kind != FindingKind::Ignored
    }

    /// Whether an item of `accept_findings` names this finding: a kind, and then any part of the
    /// call or of the panic's place.
    pub(super) fn fits(&self, item: &str) -> bool {
        let (kind, part) = FindingKind::split(item);
        let mut texts = self.flaw.place.iter().chain([&self.trial.call]);
        kind == Some(self.flaw.kind) && texts.any(|text| text.contains(part))
    }
}

fn by_name<S: Serializer>(kind: &FindingKind, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(kind.as_str())
}
