//! From the calls of a run to a cassette: learn every secret, replace each, normalise, and scan.
//!
//! This waits for the end of the run, since a value may be sent or received before anything names it as a secret.

use std::fmt::Write;

use super::{Cassette, Entry, Stored};
use crate::exchange::digest;
use crate::exchange::{Error, ErrorKind, Request, Response, counted, shorten};
use crate::matching::origins::Origins;
use crate::secrets::{Finding, SecretRegistry, placeholder};
use crate::settings::Policy;
use crate::syntax::find;

const MOST_FINDINGS_SHOWN: usize = 8;

/// One call, with its secrets still in it.
#[derive(Clone)]
pub(crate) struct Exchange {
    pub(crate) request: Stored,
    pub(crate) response: Response,
    /// The digest of a sealed request.
    pub(super) match_digest: String,
    /// What closures and filters were given. It is not stored, but its secrets may stand elsewhere.
    pub(crate) unnormalized: Option<Request>,
    pub(crate) unfiltered: Option<Response>,
}

impl Exchange {
    pub(crate) fn new(request: Request) -> Self {
        let (request, response) = (Stored::Open(request), Response::new());
        Self {
            request,
            response,
            match_digest: String::new(),
            unnormalized: None,
            unfiltered: None,
        }
    }

    pub(crate) fn teach(
        &self,
        index: usize,
        registry: &mut SecretRegistry,
        policy: &Policy,
    ) -> Result<(), Error> {
        let request = if let Stored::Open(request) = &self.request {
            Some(request)
        } else {
            None
        };
        registry.learn_from(index, request, &self.response, policy)
    }

    /// Teaches the secrets of what is not stored. Replay never learns them, so they count as named after the last call.
    pub(crate) fn teach_unstored(
        &self,
        registry: &mut SecretRegistry,
        policy: &Policy,
    ) -> Result<(), Error> {
        if self.unnormalized.is_none() && self.unfiltered.is_none() {
            return Ok(());
        }
        let response = self.unfiltered.as_ref();
        registry.learn_from(
            usize::MAX,
            self.unnormalized.as_ref(),
            response.unwrap_or(&Response::new()),
            policy,
        )
    }
}

impl From<Entry> for Exchange {
    fn from(
        Entry {
            request,
            response,
            match_digest,
            ..
        }: Entry,
    ) -> Self {
        Self {
            request,
            response,
            match_digest,
            unnormalized: None,
            unfiltered: None,
        }
    }
}

pub(crate) struct Recording<'a> {
    pub(super) policy: &'a Policy,
    origins: &'a Origins,
    pub(crate) registry: SecretRegistry,
    /// Calls that live responders made in turn. They are not stored, but their secrets may stand in those that are.
    pub(crate) nested: Vec<Exchange>,
}

impl<'a> Recording<'a> {
    pub(crate) fn new(policy: &'a Policy, origins: &'a Origins) -> Self {
        Self {
            policy,
            origins,
            registry: SecretRegistry::default(),
            nested: Vec::new(),
        }
    }

    /// A scanned cassette, and what was replaced in it.
    pub(super) fn logged(
        mut self,
        calls: Vec<Exchange>,
    ) -> Result<(Cassette, Vec<Finding>), Error> {
        let mut replaced = Vec::new();
        let cassette = self.redact(calls, Some(&mut replaced))?;
        replaced.dedup();
        Ok((self.approve(cassette)?, replaced))
    }

    pub(crate) fn redact(
        &mut self,
        calls: Vec<Exchange>,
        mut log: Option<&mut Vec<Finding>>,
    ) -> Result<Cassette, Error> {
        let (policy, registry) = (self.policy, &mut self.registry);
        calls
            .iter()
            .enumerate()
            .try_for_each(|(index, call)| call.teach(index, registry, policy))?;
        self.nested
            .iter()
            .try_for_each(|call| call.teach(usize::MAX, registry, policy))?;
        calls
            .iter()
            .chain(&self.nested)
            .try_for_each(|call| call.teach_unstored(registry, policy))?;
        let mut entries = Vec::with_capacity(calls.len());
        for (
            index,
            Exchange {
                mut request,
                mut response,
                mut match_digest,
                ..
            },
        ) in calls.into_iter().enumerate()
        {
            if let Stored::Open(open) = &mut request {
                *open = policy.normalized(&*registry.redact_request(
                    index,
                    open,
                    policy,
                    log.as_deref_mut(),
                )?)?;
                match_digest = digest(&policy.key(open)?);
            }
            self.origins.hide_in_response(&mut response)?;
            policy.pin_noise(request.rules(&response), &mut response);
            registry.redact_response(index, &mut response, policy, log.as_deref_mut())?;
            if let Stored::Open(open) = &request {
                open.rules().repair_length(open, &mut response);
            }
            let (policy_digest, provider_version) =
                (policy.digest.clone(), policy.settings.version.clone());
            entries.push(Entry {
                match_digest,
                policy_digest,
                provider_version,
                request,
                response,
                line: None,
            });
        }
        Ok(Cassette {
            entries,
            policy: policy.summary.clone(),
            is_scanned: false,
        })
    }

    /// Scans, and then seals: not even a digest is kept of a request that holds a secret.
    pub(crate) fn approve(&mut self, mut cassette: Cassette) -> Result<Cassette, Error> {
        let findings = cassette.scan(&mut self.registry, self.policy)?;
        if !findings.is_empty() {
            return Err(refusal(&findings, &cassette.entries, &mut self.registry));
        }
        for entry in cassette
            .entries
            .iter_mut()
            .filter(|_| self.policy.settings.sealed == Some(true))
        {
            let Stored::Open(request) = &entry.request else {
                continue;
            };
            if find(&self.policy.key(request)?, placeholder::ANY.as_bytes()).is_some() {
                let report = format!(
                    "{} sends a value that is named as a secret only later, so its digest would never match in replay. \
                     Nothing was written.\nGet the value with `secret(\"NAME\")`, or add its field to `redact`.",
                    shorten(&request.title(), 200)
                );
                return Err(Error::new(ErrorKind::Secret, report));
            }
            entry.request = Stored::sealed(request, self.policy);
        }
        Ok(Cassette {
            is_scanned: true,
            ..cassette
        })
    }
}

pub(super) fn refusal(
    findings: &[Finding],
    entries: &[Entry],
    registry: &mut SecretRegistry,
) -> Error {
    let mut distinct: Vec<&Finding> = Vec::new();
    for finding in findings {
        if distinct.len() < MOST_FINDINGS_SHOWN
            && !distinct
                .iter()
                .any(|shown| (shown.place(), shown.what()) == (finding.place(), finding.what()))
        {
            distinct.push(finding);
        }
    }
    let mut report = String::from("the cassette could leak a secret, so nothing was written\n");
    for finding in &distinct {
        let title = shorten(
            &registry.mask(entries[finding.entry()].title().as_bytes()),
            200,
        );
        let _ = write!(
            report,
            "\n  call {}: {title}\n  {finding}\n",
            finding.entry() + 1
        );
    }
    if findings.len() > distinct.len() {
        let _ = write!(
            report,
            "\n  and {}\n",
            counted(findings.len() - distinct.len(), "more place")
        );
    }
    Error::new(
        findings[0].kind,
        report + "\n  Settings go in `#[cassette(…)]` or in cassette.toml.",
    )
}
