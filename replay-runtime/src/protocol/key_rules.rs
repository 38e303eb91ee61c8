//! Which generation of rules an entry is matched by.

/// The rules for an entry's key. New rules bind only new recordings, so that no old one breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum KeyRules {
    /// Recorded in format 1, under the built-in lists of that day.
    Format1,
    /// Imported or written by hand. Its headers came from another client or from nowhere, so they
    /// count as in format 1.
    Foreign,
    /// Recorded in format 2.
    Format2,
}

impl KeyRules {
    pub(crate) const ALL: [Self; 3] = [Self::Format1, Self::Foreign, Self::Format2];

    /// Its name in a cassette.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Format1 => "format-1",
            Self::Foreign => "imported",
            Self::Format2 => "format-2",
        }
    }
}
