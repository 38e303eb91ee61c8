//! From the calls of a run to a cassette: learn every secret, replace each, normalise, and scan.
//!
//! This waits for the end of the run, since a value may be sent or received before anything names
//! it as a secret.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::exchange::{Exchange, UNSTORED};
use super::{generated, scan};
use crate::cassette::entry::{Entry, StoredRequest};
use crate::cassette::expiry;
use crate::cassette::migrate::Provenance;
use crate::cassette::model::Cassette;
use crate::exchange::{Error, ErrorKind, digest, shorten};
use crate::matching::{Matcher, Prepared};
use crate::secrets::Finding;
use crate::settings::Policy;
use crate::values::echoes::{self, CallId};
use crate::values::learned;
use crate::values::{Kind, placeholder};

/// Turns the calls of one run into a cassette.
pub(crate) struct Recording<'a> {
    pub(crate) policy: &'a Policy,
    pub(crate) matcher: Matcher,
    /// Calls that are not stored, but whose secrets may appear in those that are.
    pub(crate) unstored: Vec<Exchange>,
    /// Like those, but the test may know nothing of them.
    pub(crate) logins: Vec<Exchange>,
    /// Whether the run is that of a shared set-up.
    pub(crate) is_set_up: bool,
    /// Whether the test must replay what is kept of the old cassette, before that is saved.
    pub(crate) is_proved: bool,
}

impl<'a> Recording<'a> {
    pub(crate) fn new(policy: &'a Policy) -> Self {
        Self {
            policy,
            matcher: Matcher::new(policy),
            unstored: Vec::new(),
            logins: Vec::new(),
            is_set_up: false,
            is_proved: false,
        }
    }

    /// A cassette that may be stored. `log` gets each place that was replaced.
    pub(crate) fn record(
        &mut self,
        calls: Vec<Exchange>,
        log: Option<&mut Vec<Finding>>,
    ) -> Result<Cassette, Error> {
        let cassette = self.redact(calls, log)?;
        self.approve(cassette)
    }

    /// Scans a cassette, and seals it if the settings say so.
    pub(crate) fn approve(&mut self, mut cassette: Cassette) -> Result<Cassette, Error> {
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
        mut calls: Vec<Exchange>,
        mut log: Option<&mut Vec<Finding>>,
    ) -> Result<Cassette, Error> {
        self.name_origins(&mut calls)?;
        self.learn_secrets(&calls)?;
        let mut ids = BTreeMap::new();
        for (position, call) in calls.iter_mut().enumerate() {
            let own_ids = self.redact_call(position, call, log.as_deref_mut())?;
            if !own_ids.is_empty() {
                ids.insert(position, own_ids);
            }
        }
        // A digest can't have a hole.
        if self.policy.settings.sealed != Some(true) {
            super::session_names::hide(&mut calls);
        }
        generated::hide(&mut calls, ids, &mut self.matcher, self.policy)?;
        let entries = calls.into_iter().map(|call| self.entry(call));
        Ok(Cassette {
            entries: entries.collect::<Result<_, _>>()?,
            policy: self.policy.summary.clone(),
            ..Cassette::default()
        })
    }

    /// Puts names for the addresses in new requests, and reserves the placeholders of stored calls.
    fn name_origins(&mut self, calls: &mut [Exchange]) -> Result<(), Error> {
        if calls.iter().all(|call| call.was_stored) {
            return Ok(());
        }
        for call in calls.iter().filter(|call| call.was_stored) {
            let mut taken = placeholder::in_response(&call.response);
            taken.extend(
                call.request
                    .as_open()
                    .into_iter()
                    .flat_map(placeholder::in_request),
            );
            // A server that no replayed call went to is most likely that of the unused entries.
            for placeholder in taken.into_iter().filter(|own| own.kind != Kind::Loopback) {
                self.matcher.table.reserve(placeholder);
            }
        }
        for call in calls.iter_mut().filter(|call| !call.was_stored) {
            let StoredRequest::Open(request) = &mut call.request else {
                continue;
            };
            let substituted = self.matcher.substitute(request)?;
            if let Some(fresh) = &substituted.fresh {
                self.matcher.table.bind(fresh.placeholder, fresh);
            }
            if let Cow::Owned(named) = substituted.request {
                *request = named;
            }
        }
        Ok(())
    }

    fn learn_secrets(&mut self, calls: &[Exchange]) -> Result<(), Error> {
        let registry = &mut self.matcher.registry;
        registry.is_import = calls
            .iter()
            .any(|call| call.provenance == Provenance::Imported);
        for (position, call) in calls.iter().enumerate() {
            call.learn_secrets(position, registry, self.policy)?;
        }
        for call in &self.unstored {
            call.learn_secrets(UNSTORED, registry, self.policy)?;
        }
        for call in calls.iter().chain(&self.unstored) {
            call.learn_unstored_secrets(registry, self.policy)?;
        }
        let known = registry.len();
        for login in &self.logins {
            login.learn_secrets(UNSTORED, registry, self.policy)?;
        }
        registry.mark_bystanders(known);
        Ok(())
    }

    /// Leaves the request in its stored form, and gives the ids that this form leaves out.
    fn redact_call(
        &mut self,
        position: usize,
        call: &mut Exchange,
        mut log: Option<&mut Vec<Finding>>,
    ) -> Result<Vec<CallId>, Error> {
        let policy = self.policy;
        let is_live = call.is_live();
        let mut ids = Vec::new();
        if let StoredRequest::Open(request) = &mut call.request {
            let mut prepared =
                self.matcher
                    .prepare_learned(position, request, policy, log.as_deref_mut())?;
            if !call.provenance.keeps_uploads() {
                prepared = prepared.with_upload_as_digest(&self.matcher.registry)?;
            }
            let stored = prepared.under(call.provenance.key_rules()).to_stored()?;
            if is_live && echoes::may_have_ids(&stored) {
                ids = echoes::ids(prepared.request())?;
            }
            if is_live && self.matcher.registry.numbers_brought {
                call.learned.shapes = learned::secret_holes(&stored)?;
            }
            *request = stored;
        }
        let response = &mut call.response;
        self.matcher.table.origins.hide_in_response(response)?;
        let registry = &mut self.matcher.registry;
        registry.redact_response(position, response, policy, log)?;
        Ok(ids)
    }

    fn entry(&self, mut call: Exchange) -> Result<Entry, Error> {
        let policy = self.policy;
        let protocol = call.rules();
        let response = &mut call.response;
        let date_header = response.headers.text("date").to_owned();
        policy.pin_noise(protocol, response);
        expiry::stamp(response, &date_header, protocol, policy)?;
        if let Some(request) = call.request.as_open() {
            protocol.repair_length(request, response);
            call.match_digest = digest(&call.provenance.key(request, policy)?);
        }

        Ok(Entry {
            match_digest: call.match_digest,
            policy_digest: policy.digest.clone(),
            provider_version: policy.settings.version.clone(),
            provenance: call.provenance,
            placement: call.placement,
            learned: call.learned,
            is_accepted: call.is_accepted,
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
    let prepared = Prepared::from_redacted(request, entry.key_rules(), policy);
    if prepared.has_wildcard()? {
        let headline = format!(
            "{} sends a value that is named as a secret only later, so its digest would never \
             match in replay. Nothing was written.",
            shorten(&request.title(), 200)
        );
        let advice = "Get the value with `secret(\"NAME\")`, or add its field to `redact`.";
        return Err(Error::new(ErrorKind::Secret, headline).with_detail(advice));
    }
    let vary = request.rules().varies_on(&entry.response);
    let match_digest = prepared.digest(
        &entry.provenance.key(request, policy)?,
        &vary,
        entry.provenance.binding(),
    )?;
    entry.request = StoredRequest::sealed(request, policy)?;
    entry.match_digest = match_digest;
    Ok(())
}
