//! The settings that a server has told its client of, such as the time zone.

use std::collections::BTreeMap;

use crate::wire::postgres::messages::Backend;

/// What one client has been told.
#[derive(Default)]
pub(super) struct Reported {
    values: BTreeMap<String, String>,
    /// The old values of those that have changed since the session was last idle.
    before: BTreeMap<String, String>,
}

impl Reported {
    pub(super) fn note(&mut self, messages: &[Backend]) {
        for message in messages {
            if let Backend::ParameterStatus { name, value } = message
                && let Some(old) = self.values.insert(name.clone(), value.clone())
            {
                self.before.entry(name.clone()).or_insert(old);
            }
        }
    }

    pub(super) fn settle(&mut self) {
        self.before.clear();
    }

    /// What a server says as it rolls back. A ROLLBACK is answered without asking it.
    pub(super) fn roll_back(&mut self) -> Vec<Backend> {
        let mut changed = std::mem::take(&mut self.before);
        changed.retain(|name, old| {
            self.values.insert(name.clone(), old.clone()).as_ref() != Some(old)
        });
        changed
            .into_iter()
            .map(|(name, value)| Backend::ParameterStatus { name, value })
            .collect()
    }
}
