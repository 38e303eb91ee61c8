//! The usual reasons for a miss that lie in no single request.

use super::nearest::Candidate;
use crate::cassette::Entry;
use crate::cassette::set_up::part_of;
use crate::exchange::Request;

use crate::protocol::names::SERVER;

/// Why a call has missed.
#[derive(Clone, Copy)]
pub(crate) enum Cause {
    Migration,
    Retry,
    OtherConnection,
    OtherServer,
}

impl Cause {
    /// `asked` has the entries that have been used, in order.
    pub(super) fn migration(request: &Request, asked: &[usize], entries: &[Entry]) -> Option<Self> {
        request.rules().migration_part(request)?;
        let mut parts = asked.iter().rev().map(|own| part_of(&entries[*own]));
        let before = parts.find(|own| !own.as_ref().is_some_and(|own| own.is_frame()));
        before??.table().map(|_| Self::Migration)
    }

    /// `last` is the entry that answered the same call before.
    pub(super) fn retry(last: &Entry) -> Option<Self> {
        last.rules()
            .is_failure(last.response())
            .then_some(Self::Retry)
    }

    /// Whether only the place that a call was sent to differs.
    pub(super) fn misdirection(request: &Request, nearest: &Candidate) -> Option<Self> {
        let differs_only_in = |headers: &[&str]| {
            let mut places = nearest
                .mismatches
                .iter()
                .map(|own| own.difference.place.strip_prefix("header:"));
            places.len() > 0 && places.all(|name| name.is_some_and(|name| headers.contains(&name)))
        };
        if request.rules().allows_auto() {
            None
        } else if differs_only_in(&[SERVER]) {
            Some(Self::OtherServer)
        } else {
            differs_only_in(&["session", "settings"]).then_some(Self::OtherConnection)
        }
    }

    pub(super) fn explanation(self) -> &'static str {
        match self {
            Self::Migration => {
                "It looks like a migration that is new, or has changed since the recording."
            }
            Self::Retry => {
                "It is a retry: the recorded answer was a failure, and the code now tries more often."
            }
            Self::OtherConnection => {
                "It was sent on another connection than the one that has the state it was recorded \
                 with,\n  or that state was not set: a setting, a temporary table or a lock."
            }
            Self::OtherServer => {
                "It was sent to another server than the one that it was recorded with."
            }
        }
    }
}
