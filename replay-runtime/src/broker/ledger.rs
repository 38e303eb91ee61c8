//! The faults of a run, kept so that a caller who swallows an error can't make the test pass.

use std::collections::HashMap;
use std::hash::BuildHasher;

use crate::exchange::{Error, Request, counted};

const MOST_KEPT: usize = 5;

/// The reports of the first few faults, and a count of the others.
#[derive(Default)]
pub(super) struct Ledger {
    kept: Vec<Error>,
    others: usize,
    /// The fault of each call that has had one. A client may well try it again.
    by_call: HashMap<u64, Error>,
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

    /// Takes a fault back, since another one says the same.
    pub(super) fn retract(&mut self, fault: &Error) {
        self.kept.retain(|own| own != fault);
    }

    pub(super) fn of_call(&self, request: &Request) -> Option<&Error> {
        self.by_call.get(&self.name(request))
    }

    pub(super) fn attribute(&mut self, request: &Request, fault: &Error) {
        self.by_call.insert(self.name(request), fault.clone());
    }

    /// Headers are left out, since SDKs count their attempts in one.
    fn name(&self, request: &Request) -> u64 {
        let parts = (
            &request.protocol,
            &request.action,
            &request.target,
            &request.body,
        );
        self.by_call.hasher().hash_one(parts)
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
