//! The one line that a passing test gets about headers that differ from its recording.

use std::collections::BTreeSet;
use std::fmt;

use super::evidence::Evidence;
use crate::exchange::{Request, printable, shorten};

const MOST_NAMES: usize = 12;
const NAME_WIDTH: usize = 60;

/// The headers that differed in calls that were answered all the same.
#[derive(Clone, Debug, Default)]
pub(crate) struct HeaderNotes {
    names: BTreeSet<String>,
    first_call: String,
}

impl HeaderNotes {
    pub(crate) fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    pub(crate) fn add(&mut self, names: &[String], request: &Request, evidence: &mut Evidence<'_>) {
        if self.is_empty() {
            self.first_call = printable(&evidence.title(request)).into_owned();
        }
        for name in names {
            if !self.names.contains(name) {
                let shown = shorten(&evidence.mask(name.as_bytes()), NAME_WIDTH);
                self.names.insert(printable(&shown).into_owned());
            }
        }
    }
}

impl fmt::Display for HeaderNotes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = || self.names.iter().take(MOST_NAMES);
        let mut names: Vec<String> = shown().map(|name| format!("`{name}`")).collect();
        if self.names.len() > MOST_NAMES {
            names.push("…".into());
        }
        let subject = match &names[..] {
            [only] => format!("the header {only} differs"),
            all => format!("the headers {} differ", all.join(", ")),
        };
        let selectors: Vec<String> = shown().map(|name| format!("header:{name}")).collect();
        write!(
            f,
            "{subject} from the recording, first in {}. Record again, or set ignore = {selectors:?}",
            self.first_call
        )
    }
}
