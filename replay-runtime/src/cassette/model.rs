//! A cassette as plain data.

use super::entry::Entry;
use super::placement::{Placement, Usage};
use crate::settings::Summary;

/// The recorded calls of one test.
#[derive(Clone, Debug, Default)]
pub struct Cassette {
    pub(crate) entries: Vec<Entry>,
    pub(crate) policy: Summary,
    pub(crate) format: Format,
    /// It came from a recording, which has scanned it.
    pub(super) is_scanned: bool,
}

/// The version of a cassette's file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Format {
    One,
    #[default]
    Two,
}

impl Cassette {
    /// The calls, in the order they began.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// Keeps one of each repeatable entry, and puts them last. They are sorted, because chance
    /// decides which connection asks first.
    pub(crate) fn gather_repeatables(&mut self) {
        let is_repeatable = |entry: &mut Entry| entry.placement.usage == Usage::Repeatable;
        let mut repeatables: Vec<_> = self.entries.extract_if(.., is_repeatable).collect();
        repeatables.sort_by_cached_key(|entry| (entry.title(), entry.match_digest.clone()));
        repeatables.dedup_by(|later, first| later.match_digest == first.match_digest);
        self.entries.append(&mut repeatables);
    }

    pub(crate) fn placements(&self) -> impl Iterator<Item = &Placement> {
        self.entries.iter().map(|entry| &entry.placement)
    }
}

impl PartialEq for Cassette {
    fn eq(&self, other: &Self) -> bool {
        self.entries == other.entries && self.policy == other.policy && self.format == other.format
    }
}

impl Eq for Cassette {}
