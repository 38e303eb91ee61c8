//! The setting `generated`, which lists kinds of values beside selectors.

use super::selector::Selectors;
use crate::exchange::Error;

/// Which values the client makes up.
pub(crate) struct Generated {
    pub(crate) has_uuids: bool,
    pub(crate) has_times: bool,
    /// Whether every loopback port changes between runs, and not only a high one.
    pub(crate) has_ports: bool,
    pub(crate) has_selectors: bool,
    pub(crate) selectors: Selectors,
}

impl Generated {
    pub(super) fn parse(items: &[String]) -> Result<Self, Error> {
        let has = |kind: &str| items.iter().any(|item| item == kind);
        let mut selectors = items.to_vec();
        selectors.retain(|item| !matches!(item.as_str(), "uuid" | "time" | "port"));
        Ok(Self {
            has_uuids: has("uuid"),
            has_times: has("time"),
            has_ports: has("port"),
            has_selectors: !selectors.is_empty(),
            selectors: Selectors::parse("generated", &selectors)?,
        })
    }

    /// Whether the fields of requests must be searched.
    pub(crate) fn reaches_fields(&self) -> bool {
        self.has_uuids || self.has_times || self.has_selectors
    }
}
