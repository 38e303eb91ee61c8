use super::recording::{Exchange, Recording, refusal};
use super::{Entry, format};
use crate::exchange::{Error, Request, Response};
use crate::matching::decoded;
use crate::matching::origins::Origins;
use crate::secrets::{Finding, SecretRegistry};
use crate::settings::{Policy, Settings, Summary};
use crate::syntax::{MAX_BODY, too_large};

/// The recorded calls of one test.
#[derive(Clone, Debug, Default)]
pub struct Cassette {
    pub(crate) entries: Vec<Entry>,
    pub(crate) policy: Summary,
    /// It came from a recording, which has scanned it.
    pub(super) is_scanned: bool,
}

impl Cassette {
    /// Reads a cassette's file. CRLF, a BOM, spacing and the order of keys make no difference.
    pub fn from_bytes(bytes: impl AsRef<[u8]>) -> Result<Self, Error> {
        format::read(bytes.as_ref(), "the cassette")
    }

    /// The cassette's file, unless it would hold something shaped like a secret or be past the size limit.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        if !self.is_scanned {
            let (policy, mut registry) = (
                Policy::new(self.policy.widen(Settings::default()), &[])?,
                SecretRegistry::default(),
            );
            let findings = self.scan(&mut registry, &policy)?;
            if !findings.is_empty() {
                return Err(refusal(&findings, &self.entries, &mut registry));
            }
        }
        format::write(self)
    }

    /// The calls, in the order they began.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// Makes the cassette that recording these calls would, and says what was replaced.
    pub fn from_exchanges(
        exchanges: impl IntoIterator<Item = (Request, Response)>,
        settings: &Settings,
    ) -> Result<(Self, Vec<Finding>), Error> {
        let policy = Policy::new(settings.clone(), &[])?;
        let (mut origins, mut calls) = (Origins::new(&policy), Vec::new());
        for (request, mut response) in exchanges {
            if response.body_len() > MAX_BODY {
                return Err(too_large());
            }
            request.rules().settle(&request, &mut response)?;
            let mut call =
                Exchange::new(origins.hide_in_request(&*decoded(&request)?)?.into_owned());
            call.unfiltered = policy.filters_anything().then(|| response.clone());
            policy.filter(&request, &mut response)?;
            calls.push(Exchange { response, ..call });
        }
        Recording::new(&policy, &origins).logged(calls)
    }

    /// Applies today's redaction and these settings, and says what was replaced. What the cassette's own test made
    /// `public` stays public.
    pub fn scrub(&self, settings: &Settings) -> Result<(Self, Vec<Finding>), Error> {
        let policy = Policy::new(self.policy.widen(settings.clone()), &[])?;
        let mut calls = Vec::new();
        for entry in &self.entries {
            let mut call = Exchange::from(entry.clone());
            call.unfiltered = policy.filters_anything().then(|| entry.response.clone());
            policy.filter(
                entry.request().unwrap_or(&Request::new("", "", "")),
                &mut call.response,
            )?;
            calls.push(call);
        }
        let (mut scrubbed, findings) =
            Recording::new(&policy, &Origins::new(&policy)).logged(calls)?;
        // A rule that came from the test's own options is not in `settings`, and still holds.
        scrubbed
            .policy
            .rules
            .extend(self.policy.rules.iter().cloned());
        scrubbed.policy.rules.sort();
        scrubbed.policy.rules.dedup();
        for (entry, old) in scrubbed.entries.iter_mut().zip(&self.entries) {
            entry.policy_digest = scrubbed.policy.digest();
            entry.provider_version = old.provider_version.clone();
        }
        Ok((scrubbed, findings))
    }

    /// Every place that holds a secret: under a well-known name, selected by `redact`, or shaped like a token.
    pub fn check(&self, settings: &Settings) -> Vec<Finding> {
        let checked = Policy::new(self.policy.widen(settings.clone()), &[]).and_then(|policy| {
            let (origins, calls) = (
                Origins::new(&policy),
                self.entries.iter().cloned().map(Exchange::from),
            );
            let (mut recording, mut findings) = (Recording::new(&policy, &origins), Vec::new());
            let redacted = recording.redact(calls.collect(), Some(&mut findings))?;
            for finding in &mut findings {
                finding.advice =
                    "`cargo cassette scrub` replaces it. If it was ever committed, revoke it too."
                        .into();
            }
            findings.extend(redacted.scan(&mut recording.registry, &policy)?);
            findings.sort_by_key(Finding::entry);
            Ok(findings)
        });
        checked.unwrap_or_else(|error| vec![Finding::unchecked(&error)])
    }

    pub(super) fn scan(
        &self,
        registry: &mut SecretRegistry,
        policy: &Policy,
    ) -> Result<Vec<Finding>, Error> {
        let mut findings = Vec::new();
        for (index, entry) in self.entries.iter().enumerate() {
            let labels = [entry.action(), entry.provider_version().unwrap_or("")];
            findings.extend(registry.scan(
                index,
                entry.request(),
                &entry.response,
                &labels,
                policy,
            )?);
        }
        Ok(findings)
    }
}

impl PartialEq for Cassette {
    fn eq(&self, other: &Self) -> bool {
        (&self.entries, &self.policy) == (&other.entries, &other.policy)
    }
}

impl Eq for Cassette {}
