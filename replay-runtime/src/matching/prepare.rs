//! The only path from a request to its key.
//!
//! 1. [`decode`] undoes content codings, and runs the user's normalisers.
//! 2. [`Matcher::substitute`] puts stable names for values that change between runs.
//! 3. [`Matcher::prepare`] replaces secrets.
//! 4. [`Prepared::key`] and [`Prepared::to_stored`] give it one spelling.
//!
//! Replay takes all steps at each call. Recording leaves the last two until the run ends, since a
//! value may be sent before anything shows it to be a secret. A stored request has been through
//! them all, and joins again at the third.

use std::borrow::Cow;

use super::codings;
use super::origins::Origins;
use super::{key, normalize, upload};
use crate::exchange::{Error, Request};
use crate::protocol::KeyRules;
use crate::secrets::{Finding, SecretRegistry, dummy_variants, format1};
use crate::settings::Policy;

/// A `normalize` closure of the user's.
pub(crate) type Normalizer = Box<dyn Fn(Request) -> Request + Send + Sync>;

/// The first step. It runs the user's closures, so no lock may be held.
pub(crate) fn decode<'r>(
    request: &'r Request,
    rules: KeyRules,
    normalizers: &[Normalizer],
) -> Result<Cow<'r, Request>, Error> {
    let mut decoded = codings::undo(request, rules)?;
    for normalizer in normalizers {
        decoded = Cow::Owned(normalizer(decoded.into_owned()));
    }
    Ok(decoded)
}

/// What one run has learned from its calls that bears on their keys.
pub(crate) struct Matcher {
    pub(crate) origins: Origins,
    pub(crate) registry: SecretRegistry,
    format1: format1::Redactor,
}

impl Matcher {
    pub(crate) fn new(policy: &Policy) -> Self {
        Self {
            origins: Origins::new(policy),
            registry: SecretRegistry::default(),
            format1: format1::Redactor::default(),
        }
    }

    /// The second step.
    pub(crate) fn substitute<'r>(
        &mut self,
        decoded: &'r Request,
    ) -> Result<Cow<'r, Request>, Error> {
        self.origins.hide_in_request(decoded)
    }

    /// The third step, for the request of the run's call number `call`.
    pub(crate) fn prepare<'r>(
        &mut self,
        call: usize,
        substituted: &'r Request,
        policy: &'r Policy,
    ) -> Result<Prepared<'r>, Error> {
        let request = self.registry.redact_call(call, substituted, policy)?;
        let request = upload::as_digest(request)?;
        let as_format1 = self
            .format1
            .redact_call(substituted, &self.registry, policy)?;
        Ok(Prepared {
            request,
            as_format1: Some(as_format1),
            policy,
        })
    }

    /// The third step, once every secret of the run has been learned. `log` gets what was replaced.
    pub(crate) fn prepare_learned<'r>(
        &mut self,
        call: usize,
        substituted: &'r Request,
        policy: &'r Policy,
        log: Option<&mut Vec<Finding>>,
    ) -> Result<Prepared<'r>, Error> {
        let request = self
            .registry
            .redact_request(call, substituted, policy, log)?;
        Ok(Prepared {
            request,
            as_format1: None,
            policy,
        })
    }
}

/// A request with no secret in it, which is the only thing that has a key.
pub(crate) struct Prepared<'r> {
    request: Cow<'r, Request>,
    /// The same call as format 1 redacted it, if it is to be looked up.
    as_format1: Option<Cow<'r, Request>>,
    policy: &'r Policy,
}

impl<'r> Prepared<'r> {
    /// A request from a cassette. It is redacted again, so that it still matches once a name in it
    /// has become known as a secret's.
    pub(crate) fn from_stored(stored: &'r Request, policy: &'r Policy) -> Result<Self, Error> {
        let request = SecretRegistry::default().redact_bound(stored, policy)?;
        let request = upload::as_digest(request)?;
        Ok(Self {
            request,
            as_format1: None,
            policy,
        })
    }

    /// The request of a recording as replay will see it. A large upload in which a secret could not
    /// be replaced stays, for the scan to refuse: its digest would never match.
    pub(crate) fn with_upload_as_digest(
        mut self,
        registry: &SecretRegistry,
    ) -> Result<Self, Error> {
        if self.request.body.len() > upload::LARGEST_KEPT && !registry.is_in(&self.request.body) {
            self.request = upload::as_digest(self.request)?;
        }
        Ok(self)
    }

    pub(crate) fn request(&self) -> &Request {
        &self.request
    }

    /// The parts that must be equal for two requests to match.
    pub(crate) fn key(&self) -> Result<Vec<u8>, Error> {
        key::of(&self.request, self.policy)
    }

    /// The keys to try when no entry has [`Self::key`].
    pub(super) fn other_keys(&self) -> Result<Vec<Vec<u8>>, Error> {
        let policy = self.policy;
        let mut keys = Vec::new();
        if let Some(old) = &self.as_format1 {
            for variant in [&**old, &*format1::without_dummies(old, policy)?] {
                // A sealed entry has the digest of the first. An open one was redacted on loading.
                keys.push(key::of_format1(variant, policy)?);
                keys.push(Prepared::from_stored(variant, policy)?.key()?);
            }
        }
        for variant in dummy_variants(&self.request, policy)? {
            keys.push(key::of(&variant, policy)?);
        }
        Ok(keys)
    }

    /// Whether the key holds a placeholder that any value matches.
    pub(crate) fn has_wildcard(&self) -> Result<bool, Error> {
        Ok(super::wildcard::is_pattern(&self.key()?))
    }

    /// The request as a cassette holds it.
    pub(crate) fn to_stored(&self) -> Result<Request, Error> {
        normalize::request(&self.request, self.policy)
    }
}
