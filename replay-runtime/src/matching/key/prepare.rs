//! The only path from a request to its key.
//!
//! 1. [`decode`] undoes content codings, and runs the user's normalisers.
//! 2. [`Matcher::substitute`] puts stable names for addresses that change between runs.
//! 3. [`Matcher::prepare`] replaces secrets.
//! 4. [`Prepared::read`] puts placeholders for the values that the client made up.
//! 5. [`Prepared::key`] and [`Prepared::to_stored`] give it one spelling.
//!
//! Replay takes all steps at each call. Recording leaves all but the first until the run ends,
//! since a value may be sent before anything shows it to be a secret. A stored request has been
//! through them all, and joins again at the third.

use std::borrow::Cow;

use super::prepared::Prepared;
use super::{codings, upload};
use crate::exchange::{Error, Request, Response};
use crate::matching::index::indexed::Indexed;
use crate::matching::index::lookup::Match;
use crate::protocol::KeyRules;
use crate::protocol::parts::Repairs;
use crate::secrets::{Finding, SecretRegistry, format1};
use crate::settings::Policy;
use crate::values::origins::{self, Origins};
use crate::values::{Fresh, Kind, Placeholder, ValueTable, echoes, generated, responses};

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
    pub(crate) table: ValueTable,
    pub(crate) registry: SecretRegistry,
    /// Set if the cassette has entries of format 1.
    format1: Option<format1::Redactor>,
}

/// A request after the second step.
pub(crate) struct Substituted<'r> {
    pub(crate) request: Cow<'r, Request>,
    /// Its own host, if that is new to the run.
    pub(crate) fresh: Option<Fresh>,
}

impl Matcher {
    pub(crate) fn new(policy: &Policy) -> Self {
        Self {
            origins: Origins::new(policy),
            table: ValueTable::new(),
            registry: SecretRegistry::default(),
            format1: None,
        }
    }

    /// A matcher for replay. What the entries hold as it is was not generated.
    pub(crate) fn replaying(entries: &[impl Indexed], policy: &Policy) -> Result<Self, Error> {
        let mut matcher = Self::new(policy);
        let has_format1 = entries
            .iter()
            .any(|entry| entry.key_rules() == KeyRules::Format1);
        matcher.format1 = has_format1.then(format1::Redactor::default);
        let settings = &policy.generated;
        if settings.reaches_fields() {
            for entry in entries {
                generated::note_mentions(entry.response(), &mut matcher.table, settings)?;
            }
        }
        if settings.has_ports {
            for request in entries.iter().filter_map(Indexed::request) {
                origins::note_fixed(request, &mut matcher.table);
            }
        }
        Ok(matcher)
    }

    /// The second step.
    pub(crate) fn substitute<'r>(
        &mut self,
        decoded: &'r Request,
    ) -> Result<Substituted<'r>, Error> {
        let repairs = match self.format1 {
            Some(_) => Repairs::Format1,
            None => Repairs::All,
        };
        let (request, fresh) = self
            .origins
            .hide_in_request(decoded, &mut self.table, repairs)?;
        Ok(Substituted { request, fresh })
    }

    /// The third step, for the request of the run's call number `call`.
    pub(crate) fn prepare<'r>(
        &mut self,
        call: usize,
        substituted: &'r Request,
        policy: &'r Policy,
    ) -> Result<Prepared<'r>, Error> {
        let redacted = self.registry.redact_call(call, substituted, policy)?;
        let mut prepared = Prepared::new(upload::as_digest(redacted)?, KeyRules::Format2, policy);
        if let Some(format1) = &mut self.format1 {
            prepared.as_format1 = Some(format1.redact_call(substituted, &self.registry, policy)?);
        }
        Ok(prepared)
    }

    /// The third step, once every secret of the run has been learned. `log` gets what was replaced.
    pub(crate) fn prepare_learned<'r>(
        &mut self,
        call: usize,
        substituted: &'r Request,
        policy: &'r Policy,
        log: Option<&mut Vec<Finding>>,
    ) -> Result<Prepared<'r>, Error> {
        let redacted = self
            .registry
            .redact_request(call, substituted, policy, log)?;
        Ok(Prepared::new(redacted, KeyRules::Format2, policy))
    }

    /// From now on `placeholder` stands for this value.
    pub(crate) fn bind(&mut self, placeholder: Placeholder, fresh: &Fresh) {
        self.table.bind(placeholder, fresh);
        if placeholder.kind == Kind::Loopback {
            self.origins.bind(placeholder, fresh);
        }
    }

    /// Binds the placeholders of the entry that answers a call to the values that were sent.
    pub(crate) fn accept(
        &mut self,
        found: &Match,
        entry: &impl Indexed,
        sent: &Request,
    ) -> Result<(), Error> {
        for (placeholder, fresh) in &found.bindings {
            self.bind(*placeholder, fresh);
        }
        if entry.key_rules() == KeyRules::Format2
            && entry.request().is_none_or(echoes::may_have_echoes)
        {
            echoes::bind(entry.request(), sent, &mut self.table)?;
        }
        Ok(())
    }

    /// Gives a stored response this run's values in the place of its placeholders.
    pub(crate) fn restore(&self, response: &mut Response) -> Result<(), Error> {
        self.origins.restore(response)?;
        responses::restore(response, &self.table)
    }
}
