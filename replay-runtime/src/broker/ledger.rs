//! The faults of a run, kept so that a caller who swallows an error can't make the test pass.

use crate::exchange::{Error, counted};

const MOST_KEPT: usize = 5;

/// The reports of the first few faults, and a count of the others.
#[derive(Default)]
pub(super) struct Ledger {
    kept: Vec<Error>,
    others: usize,
}

impl Ledger {
    /// Gives the error back, marked as noted.
    pub(super) fn add(&mut self, fault: Error) -> Error {
        let fault = fault.noted();
        if self.kept.len() < MOST_KEPT && !self.kept.contains(&fault) {
            self.kept.push(fault.clone());
        } else {
            self.others += 1;
        }
        fault
    }

    pub(super) fn count(&self) -> usize {
        self.kept.len() + self.others
    }

    /// All faults as one error, of the first one's kind.
    pub(super) fn verdict(&self) -> Result<(), Error> {
        let Some(first) = self.kept.first() else {
            return Ok(());
        };
        let mut reports: Vec<String> = self.kept.iter().map(Error::to_string).collect();
        if self.others > 0 {
            reports.push(format!("and {}", counted(self.others, "more fault")));
        }
        Err(Error::new(first.kind(), reports.join("\n\n")))
    }
}
