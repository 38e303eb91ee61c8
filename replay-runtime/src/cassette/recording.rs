//! From the calls of a run to a cassette: learn every secret, replace each, normalise, and scan.
//!
//! This waits for the end of the run, since a value may be sent or received before anything names
//! it as a secret.

use super::entry::{Entry, StoredRequest};
use super::exchange::{Exchange, UNSTORED};
use super::model::Cassette;
use super::{expiry, scan};
use crate::exchange::{Error, ErrorKind, digest, shorten};
use crate::matching::{Matcher, Prepared};
use crate::protocol::KeyRules;
use crate::secrets::Finding;
use crate::settings::Policy;

/// Turns the calls of one run into a cassette.
pub(crate) struct Recording<'a> {
    pub(super) policy: &'a Policy,
    pub(crate) matcher: Matcher,
    /// Calls that are not stored, but whose secrets may appear in those that are.
    pub(crate) unstored: Vec<Exchange>,
}

impl<'a> Recording<'a> {
    pub(crate) fn new(policy: &'a Policy) -> Self {
        Self {
            policy,
            matcher: Matcher::new(policy),
            unstored: Vec::new(),
        }
    }

    /// A cassette that may be stored. `log` gets each place that was replaced.
    pub(crate) fn record(
        &mut self,
        calls: Vec<Exchange>,
        log: Option<&mut Vec<Finding>>,
    ) -> Result<Cassette, Error> {
        let mut cassette = self.redact(calls, log)?;
        // The scan comes first: not even a digest is kept of a request that holds a secret.
        scan::approve(&cassette.entries, &mut self.matcher.registry, self.policy)?;
        if self.policy.settings.sealed == Some(true) {
            for entry in &mut cassette.entries {
                seal(entry, self.policy)?;
            }
        }
        cassette.is_scanned = true;
        Ok(cassette)
    }

    /// A cassette that has not been scanned.
    pub(crate) fn redact(
        &mut self,
        calls: Vec<Exchange>,
        mut log: Option<&mut Vec<Finding>>,
    ) -> Result<Cassette, Error> {
        self.learn_secrets(&calls)?;
        let mut entries = Vec::with_capacity(calls.len());
        for (position, call) in calls.into_iter().enumerate() {
            entries.push(self.entry(position, call, log.as_deref_mut())?);
        }
        Ok(Cassette {
            entries,
            policy: self.policy.summary.clone(),
            ..Cassette::default()
        })
    }

    fn learn_secrets(&mut self, calls: &[Exchange]) -> Result<(), Error> {
        let registry = &mut self.matcher.registry;
        for (position, call) in calls.iter().enumerate() {
            call.learn_secrets(position, registry, self.policy)?;
        }
        for call in &self.unstored {
            call.learn_secrets(UNSTORED, registry, self.policy)?;
        }
        for call in calls.iter().chain(&self.unstored) {
            call.learn_unstored_secrets(registry, self.policy)?;
        }
        Ok(())
    }

    fn entry(
        &mut self,
        position: usize,
        mut call: Exchange,
        mut log: Option<&mut Vec<Finding>>,
    ) -> Result<Entry, Error> {
        let policy = self.policy;
        let protocol = call.rules();
        if let StoredRequest::Open(request) = &mut call.request {
            let mut prepared =
                self.matcher
                    .prepare_learned(position, request, policy, log.as_deref_mut())?;
            if call.key_rules != KeyRules::Format1 {
                prepared = prepared.with_upload_as_digest(&self.matcher.registry)?;
            }
            call.match_digest = digest(&prepared.key()?);
            *request = prepared.to_stored()?;
        }

        let response = &mut call.response;
        self.matcher.origins.hide_in_response(response)?;
        let stated_date = expiry::stated_date(response);
        policy.pin_noise(protocol, response);
        self.matcher
            .registry
            .redact_response(position, response, policy, log)?;
        expiry::stamp(response, stated_date, protocol, policy)?;
        if let Some(request) = call.request.as_open() {
            protocol.repair_length(request, response);
        }

        Ok(Entry {
            match_digest: call.match_digest,
            policy_digest: policy.digest.clone(),
            provider_version: policy.settings.version.clone(),
            key_rules: call.key_rules,
            placement: call.placement,
            request: call.request,
            response: call.response,
            line: None,
        })
    }
}

fn seal(entry: &mut Entry, policy: &Policy) -> Result<(), Error> {
    let Some(request) = entry.request() else {
        return Ok(());
    };
    if Prepared::from_stored(request, policy)?.has_wildcard()? {
        let headline = format!(
            "{} sends a value that is named as a secret only later, so its digest would never \
             match in replay. Nothing was written.",
            shorten(&request.title(), 200)
        );
        let advice = "Get the value with `secret(\"NAME\")`, or add its field to `redact`.";
        return Err(Error::new(ErrorKind::Secret, headline).with_detail(advice));
    }
    entry.request = StoredRequest::sealed(request, policy);
    Ok(())
}
