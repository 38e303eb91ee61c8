//! The last look at the entries that would be stored.

use std::fmt::Write;

use crate::cassette::entry::Entry;
use crate::exchange::{Error, counted, shorten};
use crate::secrets::{Finding, SecretRegistry};
use crate::settings::Policy;

const MOST_FINDINGS_SHOWN: usize = 8;

/// Every place that keeps these entries from being stored.
pub(crate) fn findings(
    entries: &[Entry],
    registry: &mut SecretRegistry,
    policy: &Policy,
) -> Result<Vec<Finding>, Error> {
    let mut findings = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        let labels = [entry.action(), entry.provider_version().unwrap_or("")];
        findings.extend(registry.scan(index, entry.request(), &entry.response, &labels, policy)?);
    }
    Ok(findings)
}

/// Refuses entries that could leak a secret.
pub(crate) fn approve(
    entries: &[Entry],
    registry: &mut SecretRegistry,
    policy: &Policy,
) -> Result<(), Error> {
    let findings = findings(entries, registry, policy)?;
    let Some(first) = findings.first() else {
        return Ok(());
    };
    let shown = first_distinct(&findings);
    let mut detail = String::new();
    for finding in &shown {
        let title = registry.mask(entries[finding.entry()].title().as_bytes());
        let title = shorten(&title, 200);
        let number = finding.entry() + 1;
        let _ = write!(detail, "  call {number}: {title}\n  {finding}\n\n");
    }
    if findings.len() > shown.len() {
        let rest = counted(findings.len() - shown.len(), "more place");
        let _ = write!(detail, "  and {rest}\n\n");
    }
    detail += "  Settings go in `#[cassette(…)]` or in cassette.toml.";
    let headline = "the cassette could leak a secret, so nothing was written";
    Err(Error::new(first.kind, headline).with_detail(detail))
}

fn first_distinct(findings: &[Finding]) -> Vec<&Finding> {
    let mut distinct: Vec<&Finding> = Vec::new();
    for finding in findings {
        let is_same =
            |other: &&Finding| other.place() == finding.place() && other.what() == finding.what();
        if distinct.len() < MOST_FINDINGS_SHOWN && !distinct.iter().any(is_same) {
            distinct.push(finding);
        }
    }
    distinct
}
