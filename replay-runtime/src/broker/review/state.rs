//! A run's part in a review: where its proposals go, and what it has gathered for them.

use std::collections::BTreeMap;

use super::proposal::{ProposalKind, Proposals, Subject};
use crate::cassette::{Cassette, Entry, Exchange};
use crate::exchange::Error;
use crate::report::RunInfo;

/// What is fixed at the start of a run whose cassette can be reviewed.
#[derive(Clone)]
pub(crate) struct Review {
    pub(crate) subject: Subject,
    /// Where failed recordings are kept. A run that has no use for them has none.
    pub(crate) pending: Option<Proposals>,
    /// The folder of the `cargo cassette review` that started the run, if one did.
    pub(crate) session: Option<Proposals>,
}

/// What changes as calls are made.
#[derive(Default)]
pub(crate) struct ReviewState {
    /// The run replays a pending recording in the place of its cassette.
    pub(in crate::broker) tries_pending: bool,
    /// The entries that have been given another request, by their positions.
    pub(in crate::broker) changed: BTreeMap<usize, Entry>,
    /// The calls of a run under review, whose secrets a changed request may repeat.
    pub(in crate::broker) sent: Vec<Exchange>,
    /// What to tell the user of a failed recording.
    pub(in crate::broker) news: Vec<String>,
}

impl Review {
    /// Tells the session what could replace the cassette. Outside a session it does nothing.
    pub(in crate::broker) fn propose(
        &self,
        kind: ProposalKind,
        info: &RunInfo,
        report: &str,
        content: &Cassette,
    ) -> Result<(), Error> {
        if let Some(session) = &self.session {
            let test = (&self.subject, info.label.as_deref().unwrap_or_default());
            session.put(kind, test, report, (content, content.entries().len()))?;
        }
        Ok(())
    }

    /// Tells the session that only new answers can help.
    pub(in crate::broker) fn note_failure(&self, info: &RunInfo, report: &str) {
        // The run fails in any case, and its own report matters more.
        let _ = self.propose(ProposalKind::Failing, info, report, &Cassette::default());
    }

    /// The pending recording, and the answers of the failed runs before it.
    pub(in crate::broker) fn load_pending(&self) -> Option<(Cassette, Vec<Entry>)> {
        let pending = self.pending.as_ref()?.get(&self.subject.cassette)?;
        pending.load_all().ok()
    }
}
