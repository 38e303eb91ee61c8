//! What each format can say, and what it implies of its entries.

use super::spelling;
use crate::exchange::{Error, Request};
use crate::matching::index::headers::Binding;
use crate::matching::{KeyRules, Prepared};
use crate::settings::Policy;

/// The version of a cassette's file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Format(pub(crate) u64);

impl Default for Format {
    fn default() -> Self {
        Self::NEWEST
    }
}

impl Format {
    pub(crate) const NEWEST: Self = Self(3);

    /// The provenance of an entry that states none. Only a person leaves out the digest.
    pub(in crate::cassette) fn implies(self, match_digest: &str) -> Provenance {
        match self.0 {
            1 => Provenance::Format1,
            _ if match_digest.is_empty() => Provenance::Imported,
            2 => Provenance::Format2,
            _ => Provenance::Recorded,
        }
    }

    /// Whether it has side files, placements and the dense layout.
    pub(in crate::cassette) fn is_dense(self) -> bool {
        self.0 >= 2
    }

    /// Whether it holds the connections that failed.
    #[cfg(feature = "intercept")]
    pub(crate) fn has_conditions(self) -> bool {
        self.0 >= 3
    }

    /// Whether it can hold protobuf as fields.
    pub(in crate::cassette) fn has_protobuf(self) -> bool {
        self.0 >= 3
    }

    /// Whether a conversation's number is given again once it has ended.
    pub(in crate::cassette) fn reuses_conversations(self) -> bool {
        self.0 >= 3
    }

    /// This format if it can say all of these, so that a file with nothing new is left alone.
    pub(in crate::cassette) fn or_newest(self, mut all: impl Iterator<Item = Provenance>) -> Self {
        let can_say = |provenance| match provenance {
            Provenance::Format1 => true,
            Provenance::Format2 | Provenance::Imported => self.0 >= 2,
            Provenance::Recorded => false,
        };
        if all.all(can_say) { self } else { Self::NEWEST }
    }
}

/// Where an entry comes from. New rules bind only new recordings, so that no old one breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Provenance {
    Recorded,
    /// From another tool, or written by hand.
    Imported,
    Format1,
    Format2,
}

impl Provenance {
    /// Those that a file can state, as an entry's `key_rules`.
    pub(in crate::cassette) const STATED: [Self; 3] =
        [Self::Format1, Self::Format2, Self::Imported];

    pub(in crate::cassette) fn name(self) -> &'static str {
        match self {
            Self::Recorded => "recorded",
            Self::Imported => "imported",
            Self::Format1 => "format-1",
            Self::Format2 => "format-2",
        }
    }

    pub(crate) fn key_rules(self) -> KeyRules {
        match self {
            Self::Recorded | Self::Format2 => KeyRules::Strict,
            Self::Imported | Self::Format1 => KeyRules::Loose,
        }
    }

    pub(crate) fn binding(self) -> Binding {
        match self {
            Self::Recorded => Binding::All,
            Self::Format2 => Binding::Choosing,
            Self::Imported | Self::Format1 => Binding::None,
        }
    }

    /// Whether other rules than today's chose its secrets, so that a `REDACTED` takes any value.
    pub(in crate::cassette) fn has_other_secrets(self) -> bool {
        self != Self::Recorded
    }

    /// Whether its request holds even a large upload.
    pub(in crate::cassette) fn keeps_uploads(self) -> bool {
        self == Self::Format1
    }

    /// What it is once today's rules have changed its request.
    pub(in crate::cassette) fn scrubbed(self) -> Self {
        match self {
            Self::Format1 => Self::Imported,
            other => other,
        }
    }

    /// The key that the digest of such an entry is taken of.
    pub(in crate::cassette) fn key(
        self,
        stored: &Request,
        policy: &Policy,
    ) -> Result<Vec<u8>, Error> {
        match self {
            Self::Format1 => spelling::key(stored, policy),
            _ => Prepared::from_redacted(stored, self.key_rules(), policy).key(),
        }
    }
}
