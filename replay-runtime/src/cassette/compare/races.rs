//! Finding conversations that replay can't tell apart.

use std::collections::HashMap;

use crate::cassette::entry::Entry;
use crate::cassette::model::Cassette;
use crate::order::placement::{overlaps, previous_turns};

impl Cassette {
    /// A turn that two conversations reach alike and at the same time, where they get different
    /// answers, and after which their requests differ. In replay, either may get either answer.
    pub(crate) fn raced_turn(&self) -> Option<&Entry> {
        let paths = self.request_paths();
        let overlaps = overlaps(self.placements());
        let mut whole_paths = HashMap::new();
        for (placement, path) in self.placements().zip(&paths) {
            whole_paths.insert(placement.conversation, *path);
        }
        let whole_path = |entry: &Entry| whole_paths[&entry.placement.conversation];

        let mut latest_on_path = HashMap::new();
        for (position, entry) in self.entries.iter().enumerate() {
            if entry.placement.conversation.is_some()
                && overlaps[position]
                && let Some(rival) = latest_on_path.insert(paths[position], entry)
                && rival.response != entry.response
                && whole_path(rival) != whole_path(entry)
            {
                return Some(entry);
            }
        }
        None
    }

    /// For each entry, a number that it shares with those that follow the same requests and have
    /// the same one themselves.
    fn request_paths(&self) -> Vec<usize> {
        let mut numbers = HashMap::new();
        let mut paths: Vec<usize> = Vec::with_capacity(self.entries.len());
        for (entry, previous) in self.entries.iter().zip(previous_turns(self.placements())) {
            let step = (previous.map(|turn| paths[turn]), &entry.match_digest);
            let next_number = numbers.len();
            paths.push(*numbers.entry(step).or_insert(next_number));
        }
        paths
    }
}
